"""Definitions that print as the text that makes them."""

from __future__ import annotations

import math
import types
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, cast, final, get_args, get_origin, get_type_hints

from foretell.core.spec.spaces import Choice, Range, Space, as_tuples, brief, is_open, untuned, untuned_fields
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

    if not TYPE_CHECKING:  # a type checker would take this for the signature of every model

        def __new__(cls, *_, **given):
            """With a Choice or a Range in a field, the result is a Space. So no model ever has to allow for one."""
            return _space(cls, given) if any(map(is_open, given.values())) else super().__new__(cls)

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(type(self), field.name, getattr(self, field.name)))

    def __str__(self) -> str:
        changed = [field.name for field in fields(self) if getattr(self, field.name) != field.default]
        return f"{type(self).__name__}({', '.join(f'{name}={brief(getattr(self, name))}' for name in changed)})"


@cache
def _hints(spec: type[Spec]) -> dict[str, Any]:
    hints = get_type_hints(spec, include_extras=True)
    return {field.name: hints[field.name] for field in fields(spec)}


def _checked(kind: type[Spec], name: str, value: Any) -> Any:
    hint = _hints(cast(Hashable, kind))[name]
    value = as_tuples(value)
    if not _fits(value, hint):
        raise OptionError(f"{kind.__name__}: {name} must be {_in_words(hint)}, not {value!r}.")
    return value


def _space(kind: type[Spec], given: dict[str, Any]) -> Space:
    hints = _hints(cast(Hashable, kind))
    values = {}
    for name, value in given.items():
        if name not in hints:
            raise TypeError(f"{kind.__name__} has no field {name!r}.")
        value = _checked(kind, name, value)
        values[name] = _with_fractions(value) if _fits(_with_fractions(value), hints[name]) else value
    try:
        start = kind(**untuned_fields(values))
    except (OptionError, TypeError):  # a field has no default, or one that does not go with the other fields
        start = kind(**{name: untuned(value) for name, value in values.items()})
    return Space(kind, values, start)


def _with_fractions(value: Any) -> Any:
    """Range(0, 1) is of whole numbers only in a field that takes no others."""
    if isinstance(value, Range):
        return replace(value, low=float(value.low), high=float(value.high))
    if isinstance(value, Choice):
        return Choice(*_with_fractions(value.options))
    return tuple(map(_with_fractions, value)) if isinstance(value, tuple) else value


def _fits(value: Any, hint: Any) -> bool:
    if isinstance(value, Choice):
        return all(_fits(option, hint) for option in value.options)
    if isinstance(value, Range):
        return _fits(value.low, hint) and _fits(value.high, hint)
    if isinstance(value, Space):
        return _fits(value.untuned, hint)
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
