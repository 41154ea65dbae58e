"""Numbers such as -999 that stand for a missing value."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.errors import counted
from foretell.tables.cells import Journal
from foretell.tables.rows import Rows

Markers: TypeAlias = tuple[tuple[str, float], ...]  # pairs of a column and a number

_NEGATIVE = (-99999, -9999.9, -9999, -999.99, -999.9, -999, -200, -99.99, -99.9, -99)
_POSITIVE = (999.9, 9999, 9999.9, 99999, 999999)  # not 99 or 999, which are prices


def without_markers(rows: Rows, before: Markers, journal: Journal) -> Markers:
    """Blanks the markers in `rows.values`, those found `before` among them, and returns them all."""
    found = dict.fromkeys(before)
    for column, values in zip(rows.columns, rows.values.T, strict=True):
        if column.categories is None and column not in rows.schema.static:
            found |= dict.fromkeys((column.name, marker) for marker in _markers_in(values, rows.series))
        for marker in (marker for name, marker in found if name == column.name):
            if (marked := values == marker).any():
                values[marked] = np.nan
                journal.note(
                    f"{column.name!r}: {counted(marked.sum(), 'cell')} of {marker:g} taken as missing. "
                    "Give --missing none if they are values."
                )
    return tuple(found)


def _markers_in(values: Floats, series: Ints) -> list[float]:
    """The customary numbers that recur in a column and lie far outside its other values.

    The other values are those in the first half of each series that has the number, or all before it first appears
    there, so that what follows a backtest's cutoff has no say in how the values before it are read.
    """
    suspects = np.flatnonzero((values <= max(_NEGATIVE)) | (values >= min(_POSITIVE)))
    suspects = suspects[np.isin(values[suspects], _NEGATIVE + _POSITIVE)]
    found = []
    for marker, count in zip(*np.unique(values[suspects], return_counts=True), strict=True):
        rows = suspects[values[suspects] == marker]
        owners, first = np.unique(series[rows], return_index=True)
        starts, stops = np.searchsorted(series, owners), np.searchsorted(series, owners, side="right")
        edges = np.zeros(len(values) + 1, np.int8)
        edges[starts] += 1
        edges[np.maximum((starts + stops) // 2, rows[first])] -= 1
        early = np.cumsum(edges[:-1], dtype=np.int8) > 0
        early[suspects] = False
        others = values[early & ~np.isnan(values)]
        if count > 1 and len(others) >= 3 and _far_outside(marker, others):
            found.append(float(marker))
    return found


def _far_outside(marker: float, others: Floats) -> bool:
    if marker > 0:
        return bool(marker / 5 > np.abs(others).max())
    lowest = others.min()
    return bool(lowest >= 0 or (lowest > marker / 2 and lowest - marker > 2.5 * np.minimum(others, 1e100).std()))
