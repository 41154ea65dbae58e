"""From a spec's text to the model. The text is parsed, never evaluated."""

from __future__ import annotations

import ast
import re
import warnings
from dataclasses import MISSING, fields
from typing import Any, get_args, get_type_hints

from foretell.catalog.registry import CLASSES, PRESETS, Entry, wrapped_fields
from foretell.core.spec import Spec
from foretell.errors import OptionError, did_you_mean, listed

LONGEST_SPEC = 20_000  # characters
DEEPEST_SPEC = 16  # brackets within brackets
_EXAMPLE = "Give a preset's name, such as 'ets', or a model as Python prints it: MLP(hidden=(8, 8), lookback=12)."


def parse(text: str) -> Spec:
    """A preset's name, or a model as Python prints it. A preset may stand for its class: `gru(lookback=24)`."""
    if len(text) > LONGEST_SPEC:
        raise OptionError(f"The model spec has {len(text):,} characters, and the limit is {LONGEST_SPEC:,}.")
    return _from_text(text, 0)


def _from_text(text: str, depth: int) -> Spec:
    # The name is cut off first, because a hyphen in it would be read as a minus.
    name, bracket, rest = text.strip().partition("(")
    entry = _find(name)
    if not bracket:
        return _make(entry, [], depth)
    try:
        with warnings.catch_warnings(action="ignore"):
            call = ast.parse(f"_({rest}", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:  # the last two: the parser's own limits
        cause = error.msg if isinstance(error, SyntaxError) else "it is malformed"
        raise OptionError(f"The model spec {_quoted(text)} cannot be read: {cause}. {_EXAMPLE}") from None
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise OptionError(f"The model spec {_quoted(text)} goes on after its closing bracket. {_EXAMPLE}")
    return _from_call(entry, call, depth)


def _find(name: str) -> Entry:
    entries = {_folded(known): entry for known, entry in (CLASSES | PRESETS).items()}
    if entry := CLASSES.get(name) or entries.get(_folded(name)):
        return entry
    # Of a preset and a class that differ only in case, the later is offered.
    choices = [*PRESETS, *CLASSES] if name[:1].isupper() else [*CLASSES, *PRESETS]
    raise OptionError(
        f"There is no model {_quoted(name)}.{did_you_mean(name[:100], choices)} `foretell models` lists them."
    )


def _from_call(entry: Entry, call: ast.Call, depth: int) -> Spec:
    if call.args:
        raise OptionError(f"{entry.name}: each value needs its field's name before it, as in MLP(hidden=(8, 8)).")
    return _make(entry, call.keywords, depth)


def _make(entry: Entry, keywords: list[ast.keyword], depth: int) -> Spec:
    found = entry.load()
    kind = type(found) if isinstance(found, Spec) else found
    names, hints = _names(kind), get_type_hints(kind)
    if inner := wrapped_fields(found):
        names, hints = names + inner, get_type_hints(type(found.model)) | hints
    given: dict[str, Any] = {}
    for keyword in keywords:
        name = keyword.arg or "**"
        if name not in names:
            raise OptionError(f"{kind.__name__} has no field {_quoted(name)}.{_remedy(name[:100], names)}")
        if name in given:
            raise OptionError(f"{kind.__name__}: {name} is given twice. Leave one out.")
        given[name] = _value(keyword.value, f"{kind.__name__}: {name}", _holds_specs(hints[name]), depth + 1)
    for field in fields(kind):
        if found is kind and field.default is field.default_factory is MISSING and field.name not in given:
            raise OptionError(f"{kind.__name__} needs a value for {field.name}: {kind.__name__}({field.name}=...).")
    return entry.make(**given)


def _value(node: ast.expr, place: str, holds_specs: bool, depth: int) -> Any:
    if depth > DEEPEST_SPEC:
        raise OptionError(f"The model spec nests brackets more than {DEEPEST_SPEC} deep, which is the limit.")
    match node:
        case ast.Tuple(items) | ast.List(items):
            return tuple(_value(item, place, holds_specs, depth + 1) for item in items)
        case ast.Call(ast.Name(name)):
            return _from_call(_find(name), node, depth)
        case ast.Constant(str(text)) | ast.Name(text):  # a shell takes the quotes off "gru"
            return _from_text(text, depth) if holds_specs else text
        case ast.Constant(None | bool() as plain):
            return plain
        case ast.Constant(int() | float() as number) if abs(number) < 1e300:
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)) if abs(number) < 1e300:
            return -number
    if holds_specs:
        raise OptionError(f"{place} must hold models. Put a preset's name in quotes, as in 'seasonal-naive'.")
    raise OptionError(f"{place} must be a plain number, text, True, False, None or a tuple: a spec is not evaluated.")


def _names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def _remedy(name: str, names: list[str]) -> str:
    if "training" in names and name in _names(CLASSES["Training"].load()):
        return f" Put it in training=Training({name}=...)."
    return f"{did_you_mean(name, names)} Its fields are {listed(names, 30)}." if names else " It has none."


def _holds_specs(hint: Any) -> bool:
    return any(map(_holds_specs, get_args(hint))) or (isinstance(hint, type) and issubclass(hint, Spec))


def _folded(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.casefold())


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")
