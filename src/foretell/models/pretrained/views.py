"""Views of one target, in batches of bounded size that the network can read."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.history import History
from foretell.models.pretrained.features import context

MOST_VALUES = 200_000  # in a batch's window; larger ones fall out of the processor's cache
MOST_VIEWS = 1024


def rewound(history: History, views: Ints, steps: Ints) -> History:
    """Some of the views, each with its cutoff that many steps earlier."""
    return history.cut(views, history.lengths[views] - steps, history.trained[views])


def trailing_gaps(history: History) -> Ints:
    """The steps from each view's last value to its cutoff; its whole length if it has no value."""
    gaps = np.zeros_like(history.lengths)
    open_ended = np.flatnonzero(np.isnan(history.window(1)[:, 0, 0]) & (history.lengths > 0))
    if len(open_ended):
        latest, series = history.take(open_ended).latest()
        rows, lengths = latest.targets(), history.lengths[open_ended]
        seen = np.maximum.accumulate(np.where(np.isnan(rows.values[:, 0]), -1, np.arange(len(rows.values))))
        ends = rows.offsets[series] + lengths - 1
        gaps[open_ended] = np.minimum(ends - seen[ends], lengths)
    return gaps


def batches(history: History) -> list[Ints]:
    """The views that have any rows, beside others of a like length."""
    widths = np.minimum(history.lengths, context(history.seasons))
    order = np.argsort(-widths, kind="stable")[: np.count_nonzero(widths)]
    parts = []
    while len(order):
        size = np.clip(MOST_VALUES // widths[order[0]], 1, MOST_VIEWS)
        parts.append(order[:size])
        order = order[size:]
    return parts


def window(history: History) -> Floats:
    """As much of each view as the network reads: (views, steps)."""
    return history.window(min(int(history.lengths.max()), context(history.seasons)))[..., 0]
