"""Views that end in a gap. To hold the last value through it would leave the season and the trend behind."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.history import History


def trailing_gaps(history: History) -> Ints:
    """The steps from each view's last value, of any target, to its cutoff; its whole length if it has no value."""
    gaps = np.zeros_like(history.lengths)
    open_ended = np.flatnonzero(np.isnan(history.window(1)).all(axis=(1, 2)) & (history.lengths > 0))
    if len(open_ended):
        latest, series = history.take(open_ended).latest()
        rows, lengths = latest.targets(), history.lengths[open_ended]
        seen = np.maximum.accumulate(np.where(np.isnan(rows.values).all(axis=1), -1, np.arange(len(rows.values))))
        ends = rows.offsets[series] + lengths - 1
        gaps[open_ended] = np.minimum(ends - seen[ends], lengths)
    return gaps


def bridged(forecast: Callable[[History, int], Floats], history: History, horizon: int, longest: int) -> Floats:
    """`forecast(history, horizon)`, shaped (views, steps, ...). Across a gap of up to `longest` steps it is made from
    the last value instead, that much further ahead.
    """
    values, gaps = forecast(history, horizon), trailing_gaps(history)
    if len(views := np.flatnonzero((gaps > 0) & (gaps <= longest))):
        gaps = gaps[views]
        # Whatever is learned of a series still comes from its whole training part.
        rewound = history.take(views).rewound(gaps)
        further = forecast(rewound, horizon + (1 << int(gaps.max() - 1).bit_length()))  # few lengths, few programs
        values[views] = further[np.arange(len(views))[:, None], gaps[:, None] + np.arange(horizon)]
    return values
