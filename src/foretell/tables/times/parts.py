"""Finds the columns that hold a part of the time, such as the year, the month or the time of day."""

from __future__ import annotations

import re
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Ints
from foretell.core.text import folded
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import AnyArray, as_text, distinct, is_text, matching, mostly
from foretell.tables.cells.formats import month_numbers
from foretell.tables.cells.samples import Samples
from foretell.tables.cells.words import (
    DATE_NAMES,
    END_YEAR,
    FIRST_YEAR,
    GROUPED_YEAR,
    PART_NAMES,
    STEP_NAMES,
    TIME_NAMES,
    YEAR,
    words_of,
)
from foretell.tables.times.fiscal import span_starts

CLOCK_TIME = r"(?i)[0-9]{1,2}(:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?|\.[0-9]{2}\.[0-9]{2}|h[0-9]{2}| ?[ap]m)( ?[-+a-z].*)?"
BARE_CLOCK = r"([01][0-9]|2[0-4])(?:([0-5][0-9])([0-5][0-9])| ?- ?[0-2][0-9])"  # 133000, or the hour 13 - 14
DATE_PARTS = ("year", "month", "day")
CLOCK_PARTS = ("hour", "minute", "second")

_WHOLE_NUMBER = r"^(?i:[qtmw]|qtr|week|kw)? ?(?P<number>[0-9]{1,4})(?:\.0+|[年月日时])?$"
_RANGES = {
    "year": (0, 9999),
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (1, 53),
    "day": (1, 31),
    "yearday": (1, 366),
    "hour": (0, 2400),  # 1330 is half past one
    "minute": (0, 59),
    "second": (0, 60),
}
_WORDED = r".*\pL.*"  # as Jan and Q1 are
_PREFIXED = {"month": "M[01][0-9]", "quarter": "Q0?[1-4]"}
_CLOCK_NAMES = TIME_NAMES | PART_NAMES["hour"]
_INITIALS = {"y": "year", "m": "month", "d": "day"}
_PART_OF_WORD = {word: part for part, words in PART_NAMES.items() for word in words}
_QUALIFIED = re.compile(
    r"(calendar|cal)?_?(?P<part>year|yr|quarter|qtr|month|mth|week|wk)_?(no|nr|num|number|name|id|of_?year)?"
)
_AROUND_NAME = re.compile(r"^#|\W+$")
_UNNAMED = re.compile(r"column_[0-9]+")
# The share of a column's cells that must be in its part's range. The rest may be totals.
_LEAST_IN_RANGE = 0.7
_LEAST_YEARS_IN_RANGE = 0.05  # a year may be written once for all its months
_LEADING_COLUMNS = 3  # further right, a column of clock times is something like the time of sunrise


def part_columns(cells: Cells, names: list[str]) -> dict[str, str]:
    """Columns by the part of a time, such as "month", that both their name and their values show them to be."""
    parts: dict[str, str] = {}
    may_say_part: set[str] = set()
    for name in names:
        word = _part_word(cells, name, parts, may_say_part)
        part = _PART_OF_WORD.get(word)
        if part and part not in parts and _is_in_range(cells, name, part):
            parts[part] = name
            if part == "year":
                may_say_part = Samples.of(cells, names).wholly(_WORDED)
    return parts


def counted_to(cells: Cells, name: str) -> int:
    """How many numbers a column has, if they are all those from 0 or 1 on, as with months or hours. Otherwise 0."""
    values, _ = distinct(cells.columns[name])
    numbers = np.sort(whole_numbers(values))
    return len(numbers) if numbers[0] in (0, 1) and (np.diff(numbers) == 1).all() else 0


def clock_columns(cells: Cells, names: list[str], parts: dict[str, str]) -> list[str]:
    """The one that holds the time of day, or else those of the hour, the minute and the second."""
    for position, name in enumerate(names):
        named = not _CLOCK_NAMES.isdisjoint(words_of(name)) or folded(name) in STEP_NAMES
        may_be_clock = named or position < _LEADING_COLUMNS
        if may_be_clock and is_text(cells.columns[name]) and mostly(cells.sample(name), CLOCK_TIME):
            return [name]
        may_be_bare_clock = (named or folded(name) == "hours") and position > 0
        if may_be_bare_clock and _is_bare_clock(cells, name):
            return [name]
    if "hour" not in parts:
        return []
    return [parts[part] for part in CLOCK_PARTS if part in parts]


def whole_numbers(column: AnyArray) -> Ints:
    """Of cells such as 3, 3.0, March, Q3, M03 or 3月. Any other gives -1."""
    values, codes = distinct(column)
    text = as_text(values)
    ungrouped = pc.replace_substring_regex(text, f"^{GROUPED_YEAR}$", r"\1\2")
    (digits,) = pc.extract_regex(ungrouped, _WHOLE_NUMBER).flatten()
    numbers = digits.cast(pa.int64()).fill_null(-1).to_numpy()
    months = month_numbers(text)
    return np.where(months > 0, months, numbers)[codes]


def _part_word(cells: Cells, name: str, parts: dict[str, str], may_say_part: set[str]) -> str:
    """What to look a column up by among the names of the parts. `parts` are those to its left."""
    word = _AROUND_NAME.sub("", folded(name)).replace(" ", "_")
    qualified = _QUALIFIED.fullmatch(word)
    if qualified:
        word = qualified["part"]
    if word in ("mm", "mn"):
        return "minute" if "month" in parts or "hour" in parts else "month"
    if word in _INITIALS and _has_initials(cells):
        return _INITIALS[word]
    if _UNNAMED.fullmatch(word):
        return _part_by_position(cells, name, parts)
    if word in DATE_NAMES:  # as in a column `period` of M01 to M12
        for part, pattern in _PREFIXED.items():
            if mostly(cells.sample_text(name), pattern):
                return part
    if "year" in parts and name in may_say_part:
        return _part_by_cells(cells.sample_text(name)) or word
    return word


def _part_by_cells(text: pa.Array) -> str:
    """Months and quarters that say so themselves, as Jan and Q1 do."""
    if ((month_numbers(text) > 0) | matching(text, "[0-9]{1,2}月")).all():
        return "month"
    return "quarter" if matching(text, _PREFIXED["quarter"]).all() else ""


def _has_initials(cells: Cells) -> bool:
    """Whether the columns Y and M stand side by side, with years in the first. Alone, y is more often the target."""
    names = list(cells.columns)
    pairs = [year for year, month in pairwise(names) if folded(year) == "y" and folded(month) == "m"]
    return bool(pairs) and mostly(cells.sample_text(pairs[0]), YEAR)


def _is_in_range(cells: Cells, name: str, part: str) -> bool:
    values = whole_numbers(cells.sample(name))
    least_share = _LEAST_IN_RANGE
    if part == "year":
        values = np.maximum(values, span_starts(cells.sample(name)))
        least_share = _LEAST_YEARS_IN_RANGE
    lowest, highest = _RANGES[part]
    return bool(((values >= lowest) & (values <= highest)).mean() > least_share)


def _part_by_position(cells: Cells, name: str, parts: dict[str, str]) -> str:
    """Without names: years that repeat in the first column, then months, and days if the months repeat too."""
    leading = list(islice(cells.columns, len(DATE_PARTS)))
    if leading[: len(parts) + 1] != [*parts.values(), name]:
        return ""
    coarser = [whole_numbers(cells.sample(column)) for column in list(parts.values()) or [name]]
    years = coarser[0]
    repeat = len(np.unique(np.column_stack(coarser), axis=0)) < len(years) / 2
    if repeat and FIRST_YEAR < np.median(years) < END_YEAR:
        return DATE_PARTS[len(parts)]
    return ""


def _is_bare_clock(cells: Cells, name: str) -> bool:
    """Clock times written as digits are whole minutes and come again each day, unlike amounts and packed dates."""
    text = cells.sample_text(name)
    if not (mostly(text, BARE_CLOCK) and mostly(text, ".*00|.*-.*")):
        return False
    values, _ = distinct(cells.columns[name])
    return 1 < len(values) <= len(cells) / 2
