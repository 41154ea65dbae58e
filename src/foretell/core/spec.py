"""Definitions that print as the text that makes them."""

from __future__ import annotations

import math
import types
from collections.abc import Hashable
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Literal, Union, cast, final, get_args, get_origin, get_type_hints

from foretell.errors import OptionError


@final
@dataclass(frozen=True)
class Between:
    """The bounds of a number, both included, or of a tuple's length: `Annotated[int, Between(1, 4096)]`."""

    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A frozen dataclass whose fields are checked against their annotations.

    `repr` writes every field out and `str` only those that differ from the default. The spec parser reads both.
    """

    def __post_init__(self) -> None:
        for name, hint in _hints(cast(Hashable, type(self))).items():
            value = _as_tuples(getattr(self, name))
            if not _fits(value, hint):
                raise OptionError(f"{type(self).__name__}: {name} must be {_in_words(hint)}, not {value!r}.")
            object.__setattr__(self, name, value)

    def __str__(self) -> str:
        changed = [field.name for field in fields(self) if getattr(self, field.name) != field.default]
        return f"{type(self).__name__}({', '.join(f'{name}={_brief(getattr(self, name))}' for name in changed)})"


@cache
def _hints(spec: type[Spec]) -> dict[str, Any]:
    hints = get_type_hints(spec, include_extras=True)
    return {field.name: hints[field.name] for field in fields(spec)}


def _as_tuples(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_as_tuples, value))
    return value.item() if getattr(value, "shape", None) == () else value  # a NumPy scalar prints as a call


def _brief(value: object) -> str:
    if isinstance(value, tuple):
        items = ", ".join(map(_brief, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    return str(value) if isinstance(value, Spec) else repr(value)


def _fits(value: Any, hint: Any) -> bool:
    origin = get_origin(hint)
    arguments = get_args(hint)
    if origin is Annotated:
        size = len(value) if isinstance(value, tuple) else value
        kind, bounds = arguments
        return _fits(value, kind) and bool(bounds.low <= size <= bounds.high)
    if origin in (Union, types.UnionType):
        return any(_fits(value, choice) for choice in arguments)
    if origin is Literal:
        return any(type(value) is type(choice) and value == choice for choice in arguments)
    if origin is tuple:
        return isinstance(value, tuple) and all(_fits(item, arguments[0]) for item in value)
    if hint is float:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    return type(value) is int if hint is int else isinstance(value, hint)


def _in_words(hint: Any) -> str:
    origin = get_origin(hint)
    arguments = get_args(hint)
    if origin is Annotated:
        bounds = f"{arguments[1].low:,} to {arguments[1].high:,}"
        if get_origin(arguments[0]) is tuple:
            return f"{_in_words(arguments[0])} ({bounds} of them)"
        return f"{_in_words(arguments[0])} from {bounds}"
    if origin in (Union, types.UnionType):
        return " or ".join(map(_in_words, arguments))
    if origin is Literal:
        return f"one of {', '.join(map(repr, arguments))}"
    if origin is tuple:
        return f"a tuple, each item {_in_words(arguments[0])}"
    plain = {int: "a whole number", float: "a number", bool: "True or False", str: "text", types.NoneType: "None"}
    return plain.get(hint, f"a {hint.__name__}(...)")
