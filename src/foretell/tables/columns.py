"""Columns of numbers from a table that has no time, as a curve needs them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, final

from foretell.core.arrays import Floats
from foretell.errors import DataError, listed
from foretell.tables.cells.numbers import numeric_among, read_column
from foretell.tables.journal import Journal
from foretell.tables.native import Native, native_of
from foretell.tables.opening.sources import open_cells
from foretell.tables.options import ReadOptions


@final
@dataclass(frozen=True, eq=False)
class Numbers:
    columns: dict[str, Floats]  # of one length, under the names asked for, with NaN for a missing value
    notes: tuple[str, ...]
    native: Native  # call it with a pandas frame to get one in the library that the data came in
    source: str


def read_numbers(data: Any, names: tuple[str, ...] = (), options: ReadOptions | None = None) -> Numbers:
    """The named columns, or else all that hold numbers."""
    options = options or ReadOptions()
    journal = Journal()
    cells = open_cells(data, options, journal)
    names = names or tuple(numeric_among(cells, list(cells.columns), options))
    if not names:
        raise DataError(f"{cells.source} has no column of numbers. Its columns are {listed(cells.columns)}.")
    columns = {name: read_column(cells, cells.find(name, "named"), options, journal).copy() for name in names}
    return Numbers(columns, tuple(journal.notes), native_of(data), cells.source)
