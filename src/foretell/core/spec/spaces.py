"""Values that are left open for a search, and the definitions that hold them."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, final

from foretell.errors import OptionError

if TYPE_CHECKING:
    from foretell.core.spec import Spec

Value = TypeVar("Value")

_WIDE = 10  # times its low end; in so wide a range it is the order of magnitude that matters


@final
@dataclass(frozen=True, init=False, repr=False)
class Choice:
    """Any one of these: `Choice(16, 32)`."""

    options: tuple[Any, ...]

    def __init__(self, *options: Any) -> None:
        if not options:
            raise OptionError("Choice needs values to choose from, as in Choice(16, 32).")
        object.__setattr__(self, "options", as_tuples(options))

    def __repr__(self) -> str:
        return f"Choice({', '.join(map(brief, self.options))})"


@final
@dataclass(frozen=True, repr=False)
class Range:
    """Any number from `low` to `high`: `Range(8, 128)`. Unless `log` says otherwise, a wide one is on a log scale."""

    low: float
    high: float
    log: bool | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name in ("low", "high"):
            end = as_tuples(getattr(self, name))
            if type(end) not in (int, float) or not math.isfinite(end):
                raise OptionError(f"{self} needs two numbers, as in Range(8, 128). For other values, use Choice.")
            object.__setattr__(self, name, end)
        if self.low >= self.high:
            raise OptionError(f"{self} is empty. Give the lower end first, or one value in place of the range.")
        if self.log and self.low <= 0:
            raise OptionError(f"{self} cannot be on a log scale, which has no 0. Raise its low end, or leave out log.")

    @property
    def is_logarithmic(self) -> bool:
        return 0 < _WIDE * self.low <= self.high if self.log is None else bool(self.log)

    def __repr__(self) -> str:
        log = "" if self.log is None else f", log={self.log}"
        return f"Range({self.low!r}, {self.high!r}{log})"


@final
@dataclass(frozen=True, repr=False)
class Space:
    """What a model's class gives in place of a model when a field is open: `MLP(lookback=Range(8, 128))`."""

    kind: type[Spec]
    fields: Mapping[str, Any]
    untuned: Spec  # with the defaults in place of what is open

    def __repr__(self) -> str:
        declared = dataclasses.fields(self.kind)
        shown = [each.name for each in declared if self.fields.get(each.name, each.default) != each.default]
        return f"{self.kind.__name__}({', '.join(f'{name}={brief(self.fields[name])}' for name in shown)})"


def is_open(value: Any) -> bool:
    return any(map(is_open, value)) if isinstance(value, list | tuple) else isinstance(value, Choice | Range | Space)


def closed(value: Value | Space | Choice) -> Value:
    if isinstance(value, Space | Choice):
        raise OptionError(
            f"{value} leaves values open, and only `foretell tune` searches them. Use that, or give one value in place "
            "of each Choice and Range."
        )
    return value


def settled(value: Any, pick: Callable[[str, Choice | Range], Any], path: str = "") -> Any:
    """With what `pick` gives in place of each Choice and Range. It is told a path, which no other of them has."""
    if isinstance(value, Space):
        return value.kind(**{name: settled(each, pick, f"{path}.{name}") for name, each in value.fields.items()})
    if isinstance(value, tuple):
        return tuple(settled(item, pick, f"{path}[{index}]") for index, item in enumerate(value))
    if isinstance(value, Choice):
        option = pick(path, value)
        return settled(option, pick, f"{path}({value.options.index(option)})")
    return pick(path, value) if isinstance(value, Range) else value


def untuned(value: Any) -> Any:
    """Where there is no default to go back to, the first option or the low end stands in."""
    if isinstance(value, Space):
        return value.untuned
    if isinstance(value, tuple):
        return tuple(map(untuned, value))
    if isinstance(value, Choice):
        return untuned(value.options[0])
    return value.low if isinstance(value, Range) else value


def untuned_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are wholly left to the search."""
    return {name: untuned(value) for name, value in fields.items() if not _is_wholly_open(value)}


def _is_wholly_open(value: Any) -> bool:
    if isinstance(value, Space):
        return not untuned_fields(value.fields)
    if isinstance(value, tuple):
        return is_open(value) and all(map(_is_wholly_open, filter(is_open, value)))
    return isinstance(value, Choice | Range)


def as_tuples(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(as_tuples, value))
    return value.item() if getattr(value, "shape", None) == () else value  # a NumPy scalar prints as a call


def brief(value: object) -> str:
    """As it is written in a spec, without the defaults of any model in it."""
    if isinstance(value, tuple):
        items = ", ".join(map(brief, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    return repr(value) if isinstance(value, str) else str(value)
