"""A history without the effects of its known columns and holidays, so that a promotion is no anomaly and no season."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.history import History
from foretell.core.task import Task
from foretell.models.regression.adapter import Regression
from foretell.models.regression.learning import Search


@final
@dataclass(frozen=True, eq=False)
class KnownEffects:
    """They describe the history that they were learned from, and reach no forecast and no score."""

    regression: Regression | None

    @staticmethod
    def of(history: History, task: Task) -> KnownEffects:
        """From one view of each series."""
        has_any = history.schema.known or history.calendar.country
        return KnownEffects(Search().learn(history, task) if has_any else None)

    def remainder(self, history: History) -> History:
        """With a gap where a column says that there could be no value, as on a closed day."""
        return self.regression.adapt(history, 0).history if self.regression else history

    def restored(self, history: History, views: Ints, positions: Ints, targets: Ints, values: Floats) -> Floats:
        """Values of the remainder, (cells, any), with the effects at those cells put back."""
        if self.regression is None or not len(views):
            return values
        just_before = history.cut(views, positions, history.trained[views])
        remove = self.regression.adapt(just_before, 1).forward
        shape = (len(views), 1, history.width)
        cells = (np.arange(len(views)), 0, targets)
        # Removing is linear, so two values show how to undo it.
        step = np.maximum(np.abs(values).max(axis=1), 1.0)
        at_zero = remove(np.zeros(shape))[cells]
        slope = (remove(np.broadcast_to(step[:, None, None], shape))[cells] - at_zero) / step
        return np.asarray((values - at_zero[:, None]) / slope[:, None])
