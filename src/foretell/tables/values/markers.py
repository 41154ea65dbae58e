"""Numbers such as -999 that stand for a missing value."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.errors import counted
from foretell.tables.journal import Journal
from foretell.tables.values.rows import Rows

Markers: TypeAlias = tuple[tuple[str, float], ...]  # pairs of a column and a number

_NEGATIVE = (-99999, -9999.9, -9999, -999.99, -999.9, -999, -200, -99.99, -99.9, -99)
_POSITIVE = (999.9, 9999, 9999.9, 99999, 999999)  # not 99 or 999, which are prices
_FEWEST_OTHERS = 3  # values that it takes to show a column's range
# How far a marker lies from the other values. Less would blank real extremes, and more would leave markers as values.
_TIMES_LARGEST = 5  # for a positive one
_TIMES_LOWEST = 2  # for a negative one among negative values, together with the next
_DEVIATIONS_BELOW = 2.5
_LARGEST_TO_SQUARE = 1e100  # so that a standard deviation does not overflow


def blank_markers(rows: Rows, before: Markers, journal: Journal) -> Markers:
    """Blanks the markers in `rows.values`, those found `before` among them, and returns them all."""
    found = dict.fromkeys(before)
    columns = rows.columns
    known: dict[str, dict[float, None]] = {}
    for name, marker in before:
        known.setdefault(name, {})[marker] = None
    for index in np.flatnonzero(_are_customary(rows.values).any(axis=0)):
        column = columns[index]
        values = rows.values[:, index]
        own_markers = known.get(column.name, {})
        if column.categories is None and column not in rows.schema.static:
            own_markers |= dict.fromkeys(_markers_in(values, rows.series))
        for marker in own_markers:
            found[column.name, marker] = None
            marked = values == marker
            if marked.any():
                values[marked] = np.nan
                journal.note(
                    f"{column.name!r}: {counted(marked.sum(), 'cell')} of {marker:g} taken as missing. "
                    "Give --missing none if they are values."
                )
    return tuple(found)


def _are_customary(values: Floats) -> Bools:
    """Which values are numbers that people use as markers."""
    suspect = (values <= max(_NEGATIVE)) | (values >= min(_POSITIVE))
    suspect[suspect] = np.isin(values[suspect], _NEGATIVE + _POSITIVE)
    return suspect


def _markers_in(values: Floats, series: Ints) -> list[float]:
    """The customary numbers that recur in a column and lie far outside its other values."""
    suspects = np.flatnonzero(_are_customary(values))
    found = []
    for marker in np.unique(values[suspects]):
        rows = suspects[values[suspects] == marker]
        if len(rows) == 1:
            continue
        early = _early_rows(series, rows)
        early[suspects] = False
        others = values[early & ~np.isnan(values)]
        if len(others) >= _FEWEST_OTHERS and _is_far_outside(marker, others):
            found.append(float(marker))
    return found


def _early_rows(series: Ints, marked_rows: Ints) -> Bools:
    """The first half of each series that has a marked row, or all before its first if that is more.

    What follows a backtest's cutoff thus has no say in how the values before it are read.
    """
    owners, firsts = np.unique(series[marked_rows], return_index=True)
    starts = np.searchsorted(series, owners)
    stops = np.searchsorted(series, owners, side="right")
    early_stops = np.maximum((starts + stops) // 2, marked_rows[firsts])
    edges = np.zeros(len(series) + 1, np.int8)
    edges[starts] += 1
    edges[early_stops] -= 1
    return np.cumsum(edges[:-1], dtype=np.int8) > 0


def _is_far_outside(marker: float, others: Floats) -> bool:
    if marker > 0:
        return bool(marker / _TIMES_LARGEST > np.abs(others).max())
    lowest = others.min()
    if lowest >= 0:
        return True
    if lowest <= marker / _TIMES_LOWEST:
        return False
    deviation = np.minimum(others, _LARGEST_TO_SQUARE).std()
    return bool(lowest - marker > _DEVIATIONS_BELOW * deviation)
