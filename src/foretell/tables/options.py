"""What a user may say about how to read a table. Light enough for `--help` to import."""

from __future__ import annotations

import codecs
import re
import zoneinfo
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypedDict, final

from foretell.errors import OptionError, did_you_mean, listed

DUPLICATES = ("sum", "mean", "first", "last", "min", "max")
GAPS = ("missing", "zero")
ENDED = ("omit", "keep")
COVARIATES = ("past", "known", "static")
ROLES = ("time", "id", "target", *COVARIATES)
NO_COLUMN = "none"  # as --time or --id, says that the table has none
NO_STRETCH = "none"  # as --ignore, forgets those of a saved model
FILE_COLUMN = "file"  # as --id, makes each file a series
ALL_COLUMNS = "*"  # as --target, takes every column of numbers
_LONGEST_SEASON = 1_000_000  # steps; a longer one is taken for a slip
_UTC_OFFSET = r"(UTC)?[+-]([01]\d|2[0-3]):[0-5]\d"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}


class CellKeywords(TypedDict, total=False):
    query: str | None
    sheet: str | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    missing: str | float | Sequence[str | float]


class ReadKeywords(CellKeywords, total=False):
    time: str | Sequence[str]
    target: str | Sequence[str]
    id: str | Sequence[str]
    known: str | Sequence[str]
    past: str | Sequence[str]
    static: str | Sequence[str]
    date_format: str | None
    timezone: str | None
    frequency: str | None
    duplicates: str | None
    gaps: str | None
    ended: str | None
    holidays: str | None
    season: int | Sequence[int]
    ignore: str | Sequence[str]


@final
@dataclass(frozen=True, kw_only=True)
class Roles:
    """The columns in each role. They start as the user named them, and reading fills in the rest."""

    time: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    static: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for role in ROLES:
            object.__setattr__(self, role, _distinct_texts(getattr(self, role)))
        _refuse_two_roles(self)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that has a role."""
        return tuple(name for role in ROLES for name in getattr(self, role))


@final
@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user asked for; the rest is worked out from the table. A lone value serves where a tuple is meant."""

    time: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    static: tuple[str, ...] = ()
    query: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    frequency: str | None = None
    duplicates: str | None = None
    gaps: str | None = None
    ended: str | None = None
    holidays: str | None = None
    missing: tuple[str, ...] = ()
    season: tuple[int, ...] = ()
    ignore: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            object.__setattr__(self, name, _normalised(name, value))
        _one_of("duplicates", self.duplicates, DUPLICATES)
        _one_of("gaps", self.gaps, GAPS)
        _one_of("ended", self.ended, ENDED)
        _one_of("decimal", self.decimal, (".", ","))
        _check_separator(self.separator)
        _check_encoding(self.encoding)
        _check_timezone(self.timezone)
        _refuse_two_roles(self)

    @property
    def roles(self) -> Roles:
        """The columns that the user named."""
        return Roles(**{role: getattr(self, role) for role in ROLES})

    def overlaid(self, other: ReadOptions) -> ReadOptions:
        """With whatever `other` says in place of what these say. Its stretches to ignore are added to these."""
        said = {name: value for name, value in vars(other).items() if value}
        if NO_STRETCH not in other.ignore:
            said["ignore"] = (*self.ignore, *other.ignore)
        return replace(self, **said)

    def for_other_files(self) -> ReadOptions:
        """Without what is true only of how one file was saved, or one database queried."""
        return replace(self, query=None, sheet=None, encoding=None, separator=None, decimal=None, date_format=None)


def _normalised(option: str, value: Any) -> Any:
    """An option's value in the type that its field declares."""
    if option in (*ROLES, "missing", "ignore"):
        return _distinct_texts(value)
    if option == "season":
        return _seasons(_several(value))
    if value is None:
        return None
    if option == "separator":
        return _SEPARATORS.get(str(value), str(value))
    return str(value)


def _check_separator(separator: str | None) -> None:
    if separator is None:
        return
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise OptionError(f"--separator {separator!r} must be one character, such as ',' or ';', or 'tab'.")


def _check_encoding(encoding: str | None) -> None:
    try:
        "".encode(codecs.lookup(encoding or "utf-8").name)  # also refuses codecs that are not for text, such as hex
    except (LookupError, ValueError):
        raise OptionError(f"--encoding {encoding!r} is not known. Try utf-8, cp1252 or gbk.") from None


def _check_timezone(timezone: str | None) -> None:
    if timezone is None or re.fullmatch(_UTC_OFFSET, timezone):
        return
    try:
        zoneinfo.ZoneInfo(timezone)
    except (KeyError, ValueError, OSError):
        hint = did_you_mean(timezone, zoneinfo.available_timezones()) or " Try Europe/Paris or +05:30."
        raise OptionError(f"--timezone {timezone!r} is not known.{hint}") from None


def _refuse_two_roles(roles: Roles | ReadOptions) -> None:
    first_roles: dict[str, str] = {}
    for role in ROLES:
        for name in getattr(roles, role):
            first = first_roles.setdefault(name, role)
            describes_series = first == "id" and role == "static"  # as a store's name does
            if first != role and not describes_series and name != NO_COLUMN:
                raise OptionError(f"{name!r} is given as both --{first} and --{role}. Give it one role.")


def _distinct_texts(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, _several(value))))


def _several(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _seasons(values: tuple[Any, ...]) -> tuple[int, ...]:
    for value in values:
        if not isinstance(value, Integral) or not 1 <= int(value) <= _LONGEST_SEASON:
            raise OptionError(
                f"--season {value!r} must be a whole number of steps from 1 (no season) to {_LONGEST_SEASON:,}."
            )
    return tuple(dict.fromkeys(map(int, values)))


def _one_of(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise OptionError(f"--{option} {value!r} must be one of {listed(choices)}.")
