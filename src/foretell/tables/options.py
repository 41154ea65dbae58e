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
COVARIATES = ("past", "known", "static")
ROLES = ("time", "id", "target", *COVARIATES)
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}


class CellKeywords(TypedDict, total=False):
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
    holidays: str | None
    season: int | Sequence[int]


@final
@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is left out is worked out from the table. A lone value serves where a tuple is meant."""

    time: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    static: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    frequency: str | None = None
    duplicates: str | None = None
    gaps: str | None = None
    holidays: str | None = None
    missing: tuple[str, ...] = ()
    season: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if name in (*ROLES, "missing"):
                value = tuple(dict.fromkeys(map(str, _several(value))))
            elif name == "season":
                value = _seasons(_several(value))
            elif value is not None:
                value = _SEPARATORS.get(str(value), str(value)) if name == "separator" else str(value)
            object.__setattr__(self, name, value)
        _one_of("duplicates", self.duplicates, DUPLICATES)
        _one_of("gaps", self.gaps, GAPS)
        _one_of("decimal", self.decimal, (".", ","))
        self._check_text()
        self._check_roles()

    @property
    def named(self) -> tuple[str, ...]:
        """Every column that was given a role."""
        return tuple(name for role in ROLES for name in getattr(self, role))

    def overlaid(self, other: ReadOptions) -> ReadOptions:
        """With whatever `other` says in place of what these say."""
        return replace(self, **{name: value for name, value in vars(other).items() if value})

    def for_other_files(self) -> ReadOptions:
        """Without what is true only of how one file was saved."""
        return replace(self, sheet=None, encoding=None, separator=None, decimal=None, date_format=None)

    def _check_text(self) -> None:
        separator = self.separator
        if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
            raise OptionError(f"--separator {separator!r} must be one character, such as ',' or ';', or 'tab'.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise OptionError(f"--encoding {self.encoding!r} is not known. Try utf-8, cp1252 or gbk.") from None
        if self.timezone is not None and not re.fullmatch(r"(UTC)?[+-]([01]\d|2[0-3]):[0-5]\d", self.timezone):
            try:
                zoneinfo.ZoneInfo(self.timezone)
            except (KeyError, ValueError, OSError):
                hint = did_you_mean(self.timezone, zoneinfo.available_timezones()) or " Try Europe/Paris or +05:30."
                raise OptionError(f"--timezone {self.timezone!r} is not known.{hint}") from None

    def _check_roles(self) -> None:
        seen: dict[str, str] = {}
        for role in ROLES:
            for name in getattr(self, role):
                # An id may also describe its series, as a store's name does.
                if seen.setdefault(name, role) != role and (seen[name], role) != ("id", "static") and name != "none":
                    raise OptionError(f"{name!r} is given as both --{seen[name]} and --{role}. Give it one role.")


def _several(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _seasons(values: tuple[Any, ...]) -> tuple[int, ...]:
    for value in values:
        if not isinstance(value, Integral) or not 1 <= int(value) <= 1_000_000:
            raise OptionError(f"--season {value!r} must be a whole number of steps from 1 (no season) to 1,000,000.")
    return tuple(dict.fromkeys(map(int, values)))


def _one_of(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise OptionError(f"--{option} {value!r} must be one of {listed(choices)}.")
