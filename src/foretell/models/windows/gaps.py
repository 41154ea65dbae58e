"""Views that end in a gap. To hold the last value through it would leave the season and the trend behind."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.history import History


def trailing_gaps(history: History) -> Ints:
    """The steps from each view's last value, of any target, to its cutoff; its whole length if it has no value."""
    gaps = np.zeros_like(history.lengths)
    in_a_gap = np.flatnonzero(np.isnan(history.window(1)).all(axis=(1, 2)) & (history.lengths > 0))
    if len(in_a_gap):
        latest, series = history.take(in_a_gap).latest()
        rows = latest.targets()
        lengths = history.lengths[in_a_gap]
        blank = np.isnan(rows.values).all(axis=1)
        last_seen = np.maximum.accumulate(np.where(blank, -1, np.arange(len(rows.values))))
        ends = rows.offsets[series] + lengths - 1
        gaps[in_a_gap] = np.minimum(ends - last_seen[ends], lengths)
    return gaps


def bridged(forecast: Callable[[History, int], Floats], history: History, horizon: int, longest: int) -> Floats:
    """`forecast(history, horizon)`, shaped (views, steps, ...). Across a gap of up to `longest` steps it is made from
    the last value instead, that much further ahead.
    """
    values = forecast(history, horizon)
    gaps = trailing_gaps(history)
    views = np.flatnonzero((gaps > 0) & (gaps <= longest))
    if len(views):
        gaps = gaps[views]
        extra_steps = 1 << int(gaps.max() - 1).bit_length()  # a power of two: few lengths, few programs
        further = forecast(history.take(views).rewound(gaps), horizon + extra_steps)
        values[views] = further[np.arange(len(views))[:, None], gaps[:, None] + np.arange(horizon)]
    return values
