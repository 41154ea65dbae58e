"""Views of one target, in batches of bounded size that a network can read."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import batches_by_length
from foretell.core.history import History

MOST_VALUES = 200_000  # in a batch's window; larger ones fall out of the processor's cache
MOST_VIEWS = 1024  # in a batch, since the features of a very short view are larger than its window


def batches(history: History, context: int) -> list[Ints]:
    """The views that have any rows, beside others of a like length."""
    widths = np.minimum(history.lengths, context)
    filled = np.flatnonzero(widths)
    return [filled[batch] for batch in batches_by_length(widths[filled], MOST_VALUES, MOST_VIEWS)]


def window(history: History, context: int) -> Floats:
    """The last rows of each view, but no more than the longest has: (views, steps)."""
    return history.window(min(int(history.lengths.max()), context))[..., 0]
