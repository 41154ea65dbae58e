"""The stand-in for a model that had too little to learn from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, Model
from foretell.core.task import Task


@final
@dataclass(frozen=True)
class Unfit(Fitted):
    """It has nothing to say, so every series falls back to a simpler model. Its state is empty."""

    model: Model

    def predict(self, history: History, task: Task) -> Forecast:
        return Forecast.point(np.full((len(history), task.horizon, history.width), np.nan))

    def update(self, history: History, task: Task) -> Fitted:
        return self.model.fit(history, task)
