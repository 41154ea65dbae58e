"""From a spec's text to the model. The text is parsed, never evaluated."""

from __future__ import annotations

import ast
import re
from dataclasses import MISSING, fields
from typing import Any, get_args, get_type_hints

from foretell.catalog.plugins import plugins
from foretell.catalog.registry import CLASSES, PRESETS, Source, wrapped_fields
from foretell.core.runtime.process import warnings_ignored
from foretell.core.spec import Spec
from foretell.core.spec.spaces import Choice, Range, Space, closed
from foretell.core.text import shortened
from foretell.errors import OptionError, did_you_mean, listed

# A spec may come from a file. These are far beyond any real one, and keep the work and the recursion bounded.
LONGEST_SPEC = 20_000  # characters
DEEPEST_SPEC = 16  # brackets within brackets
_LARGEST_NUMBER = 1e300  # leaves out infinity, and whole numbers too large to be a float
_LONGEST_MATCHED = 100  # characters of an unknown name that are compared with the known ones
_LONGEST_QUOTE = 80  # characters
_MOST_FIELDS_LISTED = 30  # more than any model has
_SOURCE_NAME = "<model spec>"  # stands for a file's name, and for a module's in a warning
_EXAMPLE = "Give a preset's name, such as 'ets', or a model as Python prints it: MLP(hidden=(8, 8), lookback=12)."


def parse(text: str) -> Spec:
    """A preset's name, or a model as Python prints it. A preset may stand for its class: `gru(lookback=24)`."""
    return closed(parse_space(text))


def parse_space(text: str) -> Spec | Space | Choice:
    """As `parse`, but Choice and Range may leave values open."""
    if len(text) > LONGEST_SPEC:
        raise OptionError(f"The model spec has {len(text):,} characters, and the limit is {LONGEST_SPEC:,}.")
    return _from_text(text, 0)


def _from_text(text: str, depth: int) -> Spec | Space | Choice:
    # The name is cut off first, because a hyphen in it would be read as a minus.
    name, bracket, rest = text.strip().partition("(")
    if name == "Range" or (name == "Choice" and not bracket):
        raise OptionError(f"{name} goes in a model's field, as in mlp(lookback={name}(8, 128)).")
    if not bracket:
        return _make(_find(name), [], depth)
    entry = None if name == "Choice" else _find(name)
    try:
        with warnings_ignored(_SOURCE_NAME):  # Python warns of odd escapes and numbers, which a spec need not avoid
            call = ast.parse(f"_({rest}", _SOURCE_NAME, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:  # the last two: the parser's own limits
        cause = error.msg if isinstance(error, SyntaxError) else "it is malformed"
        raise OptionError(f"The model spec {_quoted(text)} cannot be read: {cause}. {_EXAMPLE}") from None
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise OptionError(f"The model spec {_quoted(text)} goes on after its closing bracket. {_EXAMPLE}")
    if entry is None:
        return _choice(call, "Choice", True, depth)
    return _from_call(entry, call, depth)


def presets() -> dict[str, Source]:
    """foretell's own, and then those of other packages, which cannot take one of its names."""
    return PRESETS | {plugin.preset: plugin for plugin in plugins() if _find_own(plugin.preset) is None}


def _find(name: str) -> Source:
    entry = _find_own(name) or _find_plugin(name)
    if entry is not None:
        return entry
    # Of a preset and a class that differ only in case, the later is offered.
    classes = [*CLASSES, "Choice", "Range"]
    choices = [*presets(), *classes] if name[:1].isupper() else [*classes, *presets()]
    suggestion = did_you_mean(name[:_LONGEST_MATCHED], choices)
    remedy = "" if suggestion else " If it is another package's, install that package."
    raise OptionError(f"There is no model {_quoted(name)}.{suggestion} `foretell models` lists them.{remedy}")


def _find_own(name: str) -> Source | None:
    entries = {_folded(known): entry for known, entry in (CLASSES | PRESETS).items()}
    return CLASSES.get(name) or entries.get(_folded(name))


def _find_plugin(name: str) -> Source | None:
    """By its class's name as Python prints it, or else by that or its preset's in any letter case."""
    found = [plugin for plugin in plugins() if plugin.name == name]
    found = found or [plugin for plugin in plugins() if _folded(name) in map(_folded, (plugin.preset, plugin.name))]
    if len({(plugin.module, plugin.name) for plugin in found}) > 1:
        packages = listed(dict.fromkeys(plugin.package for plugin in found))
        raise OptionError(f"More than one model is registered as {_quoted(name)}, by {packages}. Uninstall one.")
    return found[0] if found else None


def _from_call(entry: Source, call: ast.Call, depth: int) -> Spec | Space:
    if call.args:
        raise OptionError(f"{entry.name}: each value needs its field's name before it, as in MLP(hidden=(8, 8)).")
    return _make(entry, call.keywords, depth)


def _make(entry: Source, keywords: list[ast.keyword], depth: int) -> Spec | Space:
    found = entry.load()
    kind = type(found) if isinstance(found, Spec) else found
    names = _field_names(kind)
    hints = get_type_hints(kind)
    inner_names = wrapped_fields(found)
    if inner_names:
        names += inner_names
        hints = get_type_hints(type(found.model)) | hints
    given: dict[str, Any] = {}
    for keyword in keywords:
        name = keyword.arg or "**"  # `**values` has no name
        if name not in names:
            raise OptionError(f"{kind.__name__} has no field {_quoted(name)}.{_remedy(name[:_LONGEST_MATCHED], names)}")
        if name in given:
            raise OptionError(f"{kind.__name__}: {name} is given twice. Leave one out.")
        given[name] = _value(keyword.value, f"{kind.__name__}: {name}", _holds_specs(hints[name]), depth + 1)
    if not entry.is_ready_made:
        _check_required_fields(kind, given)
    return entry.make(**given)


def _check_required_fields(kind: Any, given: dict[str, Any]) -> None:
    for field in fields(kind):
        has_default = field.default is not MISSING or field.default_factory is not MISSING
        if not has_default and field.name not in given:
            raise OptionError(f"{kind.__name__} needs a value for {field.name}: {kind.__name__}({field.name}=...).")


def _value(node: ast.expr, place: str, holds_specs: bool, depth: int) -> Any:
    if depth > DEEPEST_SPEC:
        raise OptionError(f"The model spec nests brackets more than {DEEPEST_SPEC} deep, which is the limit.")
    match node:
        case ast.Tuple(items) | ast.List(items):
            return tuple(_value(item, place, holds_specs, depth + 1) for item in items)
        case ast.Call(ast.Name("Choice")):
            return _choice(node, place, holds_specs, depth)
        case ast.Call(ast.Name("Range")):
            return _range(node, place, depth)
        case ast.Call(ast.Name(name)):
            return _from_call(_find(name), node, depth)
        case ast.Constant(str(text)) | ast.Name(text):  # a shell takes the quotes off "gru"
            return _from_text(text, depth) if holds_specs else text
        case ast.Constant(None | bool() as plain):
            return plain
        case ast.Constant(int() | float() as number) if abs(number) < _LARGEST_NUMBER:
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)) if abs(number) < _LARGEST_NUMBER:
            return -number
    if holds_specs:
        raise OptionError(f"{place} must hold models. Put a preset's name in quotes, as in 'seasonal-naive'.")
    raise OptionError(f"{place} must be a plain number, text, True, False, None or a tuple: a spec is not evaluated.")


def _choice(call: ast.Call, place: str, holds_specs: bool, depth: int) -> Choice:
    if call.keywords:
        raise OptionError(f"{place}: Choice takes only the values to choose from, as in Choice(16, 32).")
    return Choice(*(_value(option, place, holds_specs, depth + 1) for option in call.args))


def _range(call: ast.Call, place: str, depth: int) -> Range:
    ends = [_value(end, place, False, depth + 1) for end in call.args]
    keywords = {str(each.arg): _value(each.value, place, False, depth + 1) for each in call.keywords}
    if len(ends) != 2 or keywords not in ({}, {"log": True}, {"log": False}):
        raise OptionError(f"{place}: Range takes two ends, as in Range(8, 128), and log=True or log=False if you like.")
    return Range(*ends, **keywords)


def _field_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def _remedy(name: str, names: list[str]) -> str:
    if "training" in names and name in _field_names(CLASSES["Training"].load()):
        return f" Put it in training=Training({name}=...)."
    if not names:
        return " It has none."
    return f"{did_you_mean(name, names)} Its fields are {listed(names, _MOST_FIELDS_LISTED)}."


def _holds_specs(hint: Any) -> bool:
    """Whether a field with this annotation takes a model or a Training, alone or within a tuple or a union."""
    if any(_holds_specs(part) for part in get_args(hint)):
        return True
    return isinstance(hint, type) and issubclass(hint, Spec)


def _folded(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.casefold())


def _quoted(text: str) -> str:
    return repr(shortened(text, _LONGEST_QUOTE))
