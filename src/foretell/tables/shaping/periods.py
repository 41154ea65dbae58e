"""Which of a table's column names are periods of time."""

from __future__ import annotations

import re
from typing import TypeAlias

import pyarrow as pa

from foretell.tables.cells.dates import looks_dated
from foretell.tables.cells.formats import month_numbers
from foretell.tables.cells.kinds import kind_of
from foretell.tables.cells.words import YEAR
from foretell.tables.times.parts import CLOCK_TIME, whole_numbers

Periods: TypeAlias = dict[str, str]  # by a column's name, its period as a cell of a time column would have it

_FEWEST_STEPS = 6  # columns such as V2, V3 and so on that make a row a series; fewer may be different measures
_AROUND_YEAR = re.compile(r"^(?:[XYy]|YR)(?=[12]\d{3})| \[YR\d{4}\]$|(?<=^\d{4})(?:\.0|年)$")
_PACKED_DATE = re.compile(YEAR + "([01][0-9]([0-3][0-9])?)?")
_NUMBERED = re.compile(r"(?P<prefix>\D*)(?P<number>[0-9]{1,9})")


def months_among(names: list[str]) -> Periods:
    """Months by name, all twelve by number, or the four quarters."""
    numbered = zip(names, whole_numbers(pa.array(names)), strict=True)
    numbers = {name: number for name, number in numbered if 1 <= number <= 12}
    if len(set(numbers.values())) < len(numbers):
        return {}
    if len(numbers) == 4 and all(re.match("(?i)[qt]", name) for name in numbers):
        return {name: f"Q{number}" for name, number in numbers.items()}
    all_named = month_numbers(pa.array(list(numbers), pa.string())).all()
    if all_named or len(numbers) == 12:
        return {name: f"{number:02}" for name, number in numbers.items()}
    return {}


def clocks_among(names: list[str]) -> Periods:
    return {name: name for name in filter(re.compile(CLOCK_TIME).fullmatch, names)}


def dates_among(names: list[str]) -> Periods:
    """R writes a year as X1960, and the World Bank as 1960 [YR1960]."""
    plain = {name: _AROUND_YEAR.sub("", name) for name in names}
    packed = {name: text for name, text in plain.items() if _PACKED_DATE.fullmatch(text)}
    written = {name: text for name, text in plain.items() if kind_of(text) == "date"}
    if len(written) > len(packed) and looks_dated(pa.array(list(written.values()))):
        return written
    return packed


def steps_among(names: list[str]) -> Periods:
    """The last names, if they count on by one. Where all do, as from V1, the first is the ids'."""
    run: list[str] = []  # from the last name backwards
    expected = None
    for name in reversed(names[1:]):
        found = _NUMBERED.fullmatch(name)
        if found is None:
            break
        number = int(found["number"])
        if expected is not None and (found["prefix"], number) != expected:
            break
        run.append(name)
        expected = (found["prefix"], number - 1)
    if len(run) < _FEWEST_STEPS:
        return {}
    return {name: str(step) for step, name in enumerate(reversed(run), 1)}
