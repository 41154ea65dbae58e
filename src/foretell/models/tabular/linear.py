"""Ridge regression of each step ahead on the window, shared by all series and solved in closed form."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, final

import numpy as np

from foretell.core.arrays import Floats, even_indices
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.spec import Between
from foretell.core.task import Task
from foretell.models.tabular.effects import Effects
from foretell.models.tabular.ridge import Design, Sample, fit_ridge
from foretell.models.unfit import Unfit
from foretell.models.windows.encoder import Encoder
from foretell.models.windows.gaps import bridged
from foretell.models.windows.training import (
    FEWEST_WINDOWS,
    TrainingWindows,
    block_length,
    default_lookback,
    enough_values,
)

MOST_VALUES = 12_000_000  # in all the training windows together


@final
@dataclass(frozen=True, kw_only=True)
class Linear(Model):
    """Ridge regression on past values and covariates, shrunk toward the simple forecast that suits the data."""

    lookback: Annotated[int, Between(1, 2048)] | None = None
    calendar: bool = False  # weekday, weekend, hour and month as inputs

    @property
    def abilities(self) -> Abilities:
        return Abilities(covariates=True, quantiles=False)

    def fit(self, history: History, task: Task) -> Fitted:
        history = history.univariate()
        encoder = Encoder.learn(history, "window", self.calendar)
        lookback, steps = self.lookback or default_lookback(history, task.horizon), block_length(history, task.horizon)
        widths = encoder.widths(history)
        seasons = tuple(season for season in history.seasons if 1 < season <= lookback)
        design = Design(lookback, steps, seasons, widths["past"])

        cuts = TrainingWindows.of(history, encoder, lookback, steps)
        cuts = cuts.where(cuts.ages >= steps).wholes()
        cuts = cuts.where(even_indices(len(cuts), MOST_VALUES // ((lookback + steps) * cuts.encoded.rows.width) + 1))
        if len(cuts) < FEWEST_WINDOWS:
            return Unfit(self)
        effects, rows = Effects.learn(cuts, widths["known"] + widths["calendar"], seasons), cuts.gather()
        rows[..., 0] -= effects.of(rows, cuts.encoded.names, cuts.owners[:, None], np.arange(rows.shape[1]))
        # A value that only fills a gap is nothing to learn from.
        weights = cuts.chances() ** 0.5 * (rows[:, lookback:, 1].mean(axis=1) > 0.8)
        sample = Sample(rows, cuts.encoded.static[cuts.owners], weights)
        task.progress("Linear", 0, 0)
        return _FittedLinear(self, encoder, design, effects, fit_ridge(design, sample, *cuts.split(0.25)))

    def restore(self, state: State) -> Fitted:
        if not state:
            return Unfit(self)
        design = Design(**state["design"] | {"seasons": tuple(state["design"]["seasons"])})
        return _FittedLinear(self, Encoder(**state["encoder"]), design, Effects(**state["effects"]), state["ridge"])


@final
@dataclass(frozen=True, eq=False)
class _FittedLinear(Fitted):
    model: Linear
    encoder: Encoder
    design: Design
    effects: Effects
    ridge: Floats

    def predict(self, history: History, task: Task) -> Forecast:
        values = bridged(partial(self._values, task), history.univariate(), task.horizon, self.design.lookback)
        return Forecast.point(values).regrouped(history.width)

    def update(self, history: History, task: Task) -> Fitted:
        return self.model.fit(history, task)

    def state(self) -> State:
        parts = {"design": asdict(self.design), "effects": asdict(self.effects), "ridge": self.ridge}
        return {"encoder": self.encoder.state()} | parts

    def _values(self, task: Task, history: History, horizon: int) -> Floats:
        scales, size = self.encoder.scales_of(history), max(1_000_000 // (self.design.lookback + horizon), 1)
        batches = (slice(start, start + size) for start in range(0, len(history), size))
        return np.concatenate([self._predict(history.take(each), scales[each], horizon, task) for each in batches])

    def _predict(self, history: History, scales: Floats, horizon: int, task: Task) -> Floats:
        lookback, block = self.design.lookback, self.design.steps
        steps = math.ceil(horizon / block) * block
        encoded = self.encoder.encode(history, scales, lookback, steps)
        rows = encoded.rows.values.reshape(len(history), lookback + steps, -1)
        effects = self.effects.of(rows, encoded.names, np.arange(len(rows))[:, None], np.arange(rows.shape[1]))
        rows[..., 0] -= effects
        for start in range(0, steps, block):
            window = rows[:, start : start + lookback + block]
            window[:, lookback:, 0] = self.design.predict(self.ridge, window, encoded.static).clip(-1e15, 1e15)
            task.progress("Linear", 0, 0)
        rows[..., 0] += effects
        values = encoded.restored(rows[:, lookback : lookback + horizon, :1, None])[..., 0]
        return np.where(enough_values(rows, 1, lookback)[:, None], values, np.nan)
