"""Views of one target, in batches of bounded size that the network can read."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.history import History
from foretell.core.ragged import batches_by_length
from foretell.models.pretrained.features import context

MOST_VALUES = 200_000  # in a batch's window; larger ones fall out of the processor's cache
MOST_VIEWS = 1024


def rewound(history: History, views: Ints, steps: Ints) -> History:
    """Some of the views, each with its cutoff that many steps earlier."""
    return history.cut(views, history.lengths[views] - steps, history.trained[views])


def batches(history: History) -> list[Ints]:
    """The views that have any rows, beside others of a like length."""
    widths = np.minimum(history.lengths, context(history.seasons))
    filled = np.flatnonzero(widths)
    return [filled[batch] for batch in batches_by_length(widths[filled], MOST_VALUES, MOST_VIEWS)]


def window(history: History) -> Floats:
    """As much of each view as the network reads: (views, steps)."""
    return history.window(min(int(history.lengths.max()), context(history.seasons)))[..., 0]
