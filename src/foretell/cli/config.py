"""--config: a command's options from a TOML file. What a key may hold follows from the option's declaration."""

from __future__ import annotations

import datetime
import os
import tomllib
from collections.abc import Mapping
from inspect import Parameter
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from foretell.cli.options import Group, is_argument, kind_of, metavar_of
from foretell.errors import OptionError, did_you_mean, listed
from foretell.tables.locations import relative_to, split_url

_PATHS = {"FILE", "DATA", "MODEL", "FORECAST"}  # the names in the help of values that are paths
_PLURALS = {"models": "model"}  # Python's other name for an option that repeats
_RIVALS = {"level": "quantiles", "quantiles": "level", "model": "effort", "effort": "model"}  # which cannot go together
_RIVALS |= {"per": "totals", "totals": "per"}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def with_config(given: Mapping[str, Any], name: str, command: str, commands: Mapping[str, Group]) -> dict[str, Any]:
    """The options `given` on the command line, and those of the file that they do not overrule."""
    path = Path(name)
    settings = _settings(_load(path), path, command, commands)
    overruled = {
        _RIVALS[option] for option, value in given.items() if option in _RIVALS and value not in ("auto", False)
    }
    if "data" in given and not any(map(split_url, given["data"])):
        overruled.add("query")
    return {option: value for option, value in settings.items() if option not in overruled} | dict(given)


def _load(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig"))  # Notepad may add a byte order mark
    except OSError as error:
        raise OptionError(f"Cannot read --config {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise OptionError(f"{path} is not UTF-8, as TOML must be. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise OptionError(
            f"{path} is not TOML: {error}. Write lines such as horizon = 12, with text in quotes, and a path that has "
            "backslashes in single quotes."
        ) from None


def _settings(document: dict[str, Any], path: Path, command: str, commands: Mapping[str, Group]) -> dict[str, Any]:
    """The keys at the top of the file, and over them those of the table that is named for the command."""
    tables = {key: value for key, value in document.items() if isinstance(value, dict)}
    for key in tables:
        if key not in commands:
            hint = did_you_mean(key, commands) or " Options go at the top, or under the name of a command."
            raise OptionError(f"{path}: [{key}] is not a command.{hint}")
    shared = {key: value for key, value in document.items() if key not in tables}
    settings = {}
    for key, value in [*shared.items(), *tables.get(command, {}).items()]:
        keys = _keys(commands[command])
        if key not in keys:
            raise OptionError(f"{path}: {_unknown(key, command, commands)}")
        option = keys[key]
        converted = _converted(value, option, f"{path}: {key}", path.expanduser().parent)
        settings[option.name] = not converted if option.name == f"no_{key}" else converted
    return settings


def _keys(options: Group) -> Group:
    """The options under each name that they have. Python has backtest=False for --no-backtest."""
    keys = {name: option for name, option in options.items() if name != "config"}
    if "data" in keys and not is_argument(keys["data"]):  # demo would write over the file that the others read
        del keys["data"]
    keys |= {name.removeprefix("no_"): option for name, option in keys.items()}
    for plural, name in _PLURALS.items():
        if name in keys and get_origin(kind_of(keys[name])) is list:
            keys[plural] = keys[name]
    return keys


def _unknown(key: str, command: str, commands: Mapping[str, Group]) -> str:
    takers = [name for name, options in commands.items() if key in _keys(options)]
    if takers:
        return f"`foretell {command}` does not take {key!r}. Leave it out, or put it under [{takers[0]}]."
    hint = did_you_mean(key, _keys(commands[command])) or f" `foretell {command} --help` lists them."
    return f"there is no option {key!r}.{hint}"


def _converted(value: Any, option: Parameter, place: str, folder: Path) -> Any:
    """As the command line would give it."""
    kind = kind_of(option)
    metavar = metavar_of(option)
    if get_origin(kind) is list:
        (item_kind,) = get_args(kind)
        items = value if isinstance(value, list) else [value]
        return [_located(_checked(item, item_kind, place), metavar, folder) for item in items]
    takes_numbers = any(map(str.isdigit, metavar)) and kind is str  # as --level 80,95 and --at 1:50 do
    if takes_numbers and isinstance(value, list):
        return ",".join(_checked(item, str, place) for item in value) or "none"
    if "%" in metavar and isinstance(value, float):  # a share, which Python takes as it is
        return value
    return _located(_checked(value, kind, place), metavar, folder)


def _checked(value: Any, kind: Any, place: str) -> Any:
    """The message does not quote the value, which may be a URL with a password."""
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise OptionError(f"{place} must be one of {listed(get_args(kind))}.")
        return value
    if type(value) is kind:
        return value
    if kind is float and type(value) is int:
        return float(value)
    if kind is str and type(value) in (int, float, datetime.date, datetime.datetime):
        return str(value)
    raise OptionError(f"{place} must be {_WANTED[kind]}, not {_described(value)}.")


def _described(value: Any) -> str:
    kinds = {**_WANTED, float: "a number with a decimal point", list: "a list", dict: "a table"}
    return kinds.get(type(value), "a date or a time")


def _located(value: Any, metavar: str, folder: Path) -> Any:
    """A value that may be a path or something else, as that of --at may, is a path if there is such a file."""
    if _PATHS.isdisjoint(metavar.split("|")):
        return value
    path = relative_to(folder, value)
    return path if metavar in _PATHS or os.path.isfile(path) else value  # noqa: PTH113 (Path raises on a long spec)
