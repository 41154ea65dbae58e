"""Months that are listed under a year which does not start in January."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Ints
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import AnyArray, as_text, distinct

_SPAN = r"^(?:FY ?)?(?P<start>[12][0-9]{3}) ?[-/–] ?(?:[12][0-9])?(?P<end>[0-9]{2})$"
_JANUARY = 1
_NEW_YEAR_STEP = -11  # in the month's number, from December to January
_LEAST_ORDERED = 0.9  # of the steps between rows that go to a neighbouring month; the rest may start another series


def span_starts(column: AnyArray) -> Ints:
    """2023 for a cell such as 2023-24, 2023/2024 or FY2023-24. Any other gives -1."""
    values, codes = distinct(column)
    found = pc.extract_regex(as_text(values), _SPAN)
    start, end = (part.cast(pa.int64()).fill_null(-1).to_numpy() for part in found.flatten())
    return np.where((start + 1) % 100 == end, start, -1)[codes]


def calendar_years(cells: Cells, name: str, years: Ints, months: Ints) -> Ints:
    """The year that each month lies in. `years` are the numbers in the column `name`, and -1 for other cells."""
    starts = span_starts(cells.columns[name])
    mostly_single_years = (starts < 0).mean() > 0.5
    if mostly_single_years:
        first = _first_month(years, months)
        if first > _JANUARY:
            cause = f"runs from month {first} past December, and could start or end in that year. Write it as 2023-24."
            raise cells.error(name, int((years >= 0).argmax()), cause)
        return years
    first = _first_month(starts, months)
    if first == _JANUARY:
        cause = "spans two years, and the order of the months does not show where it starts. Sort the rows by time."
        raise cells.error(name, int((starts >= 0).argmax()), cause)
    in_second_year = months < first
    return np.where(starts < 0, -1, starts + in_second_year)


def _first_month(years: Ints, months: Ints) -> int:
    """Where rows are in order, either way, and January follows December under one year: the month that opens it."""
    years = years[months > 0]
    months = months[months > 0]
    steps = np.diff(months)
    year_changes = np.diff(years) != 0
    wraps = np.abs(steps) == abs(_NEW_YEAR_STEP)
    ordered = (np.abs(steps) <= 1) | wraps
    if (wraps & ~year_changes).sum() <= (wraps & year_changes).sum() or ordered.mean() < _LEAST_ORDERED:
        return _JANUARY
    turns = np.flatnonzero(year_changes & (np.abs(steps) == 1))
    if turns.size:
        return int(np.median(np.maximum(months[turns], months[turns + 1])))
    # One year's rows start over at January for each series, so only a lone series shows anything.
    if len(months) > 12:
        return _JANUARY
    oldest_first = (steps == _NEW_YEAR_STEP).any()
    return int(months[0] if oldest_first else months[-1])
