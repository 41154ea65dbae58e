"""Months that are listed under a year which does not start in January."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Ints
from foretell.tables.cells import Cells, as_text, distinct


def span_starts(column: pa.Array | pa.ChunkedArray) -> Ints:
    """2023 for a cell such as 2023-24, 2023/2024 or FY2023-24. Any other gives -1."""
    values, codes = distinct(column)
    found = pc.extract_regex(as_text(values), r"^(?:FY ?)?(?P<a>[12][0-9]{3}) ?[-/–] ?(?:[12][0-9])?(?P<b>[0-9]{2})$")
    start, end = (part.cast(pa.int64()).fill_null(-1).to_numpy() for part in found.flatten())
    return np.where((start + 1) % 100 == end, start, -1)[codes]


def calendar_years(cells: Cells, name: str, years: Ints, months: Ints) -> Ints:
    """The year that each month lies in. `years` are the numbers in the column `name`, and -1 for other cells."""
    starts = span_starts(cells.columns[name])
    if (starts < 0).mean() > 0.5:
        if (first := _first_month(years, months)) > 1:
            cause = f"runs from month {first} past December, and could start or end in that year. Write it as 2023-24."
            raise cells.error(name, int((years >= 0).argmax()), cause)
        return years
    if (first := _first_month(starts, months)) == 1:
        cause = "spans two years, and the order of the months does not show where it starts. Sort the rows by time."
        raise cells.error(name, int((starts >= 0).argmax()), cause)
    return np.where(starts < 0, -1, starts + (months < first))


def _first_month(years: Ints, months: Ints) -> int:
    """Where rows are in order, either way, and January follows December under one year: the month that opens it."""
    years, months = years[months > 0], months[months > 0]
    steps, changes = np.diff(months), np.diff(years) != 0
    wraps = np.abs(steps) == 11
    ordered = (np.abs(steps) <= 1) | wraps
    if (wraps & ~changes).sum() <= (wraps & changes).sum() or ordered.mean() < 0.9:
        return 1
    if (turns := np.flatnonzero(changes & (np.abs(steps) == 1))).size:
        return int(np.median(np.maximum(months[turns], months[turns + 1])))
    # One year's rows start over at January for each series, so only a lone series shows anything.
    return int(months[0 if (steps == -11).any() else -1]) if len(months) <= 12 else 1
