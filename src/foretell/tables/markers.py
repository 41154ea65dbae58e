"""Numbers such as -999 that stand for a missing value."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints

_CUSTOMARY = (
    -99999,
    -9999.9,
    -9999,
    -999.99,
    -999.9,
    -999,
    -200,
    -99.99,
    -99.9,
    -99,
    999.9,
    9999,
    9999.9,
    99999,
    999999,
)


def markers_in(values: Floats, series: Ints) -> list[float]:
    """The customary numbers that recur in a column, sorted by series and time, and lie far outside its other values.

    The other values are taken from the first half of each series, or from before the number first appears in it, so
    that what follows a backtest's cutoff has no say in how the values before it are read.
    """
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    possible = [marker for marker in _CUSTOMARY if low <= marker <= high]
    if not possible:
        return []
    suspects = np.flatnonzero((values <= -99) | (values >= 999.9))
    suspects = suspects[np.isin(values[suspects], possible)]
    found = []
    for marker in possible:
        rows = suspects[values[suspects] == marker]
        if len(rows) < 2:
            continue
        owners, first = np.unique(series[rows], return_index=True)
        starts, stops = np.searchsorted(series, owners), np.searchsorted(series, owners, side="right")
        edges = np.zeros(len(values) + 1, np.int8)
        edges[starts] += 1
        edges[np.maximum((starts + stops) // 2, rows[first])] -= 1
        early = np.cumsum(edges[:-1], dtype=np.int8) > 0
        early[suspects] = False
        others = values[early & ~np.isnan(values)]
        if len(others) >= 3 and _far_outside(marker, others):
            found.append(float(marker))
    return found


def _far_outside(marker: float, others: Floats) -> bool:
    if marker > 0:
        return bool(marker > 5 * np.abs(others).max())
    lowest = others.min()
    return bool(lowest >= 0 or (lowest > marker / 2 and lowest - marker > 2.5 * np.clip(others, None, 1e100).std()))
