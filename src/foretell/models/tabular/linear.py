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
from foretell.models.regression import version_1
from foretell.models.regression.learning import Search
from foretell.models.tabular.ridge import TARGET, Design, Sample, fit_ridge
from foretell.models.unfit import Unfit
from foretell.models.windows.encoder import TARGET_BOUND, Encoder
from foretell.models.windows.gaps import bridged
from foretell.models.windows.training import (
    FEWEST_WINDOWS,
    TrainingWindows,
    block_length,
    default_lookback,
    enough_values,
)
from foretell.models.wrappers.regressed import Effects

MOST_VALUES = 12_000_000  # in all the training windows together, which bounds memory
VALUES_AT_ONCE = 1_000_000  # the same when predicting
LEAST_OBSERVED = 0.6  # of a window's steps ahead; a value that only fills a gap is nothing to learn from
VALIDATION_SHARE = 0.25  # of the windows, the latest, by which the penalty is chosen


@final
@dataclass(frozen=True, kw_only=True)
class Linear(Model):
    """Ridge regression on past values and covariates, shrunk toward the simple forecast that suits the data."""

    lookback: Annotated[int, Between(1, 2048)] | None = None
    calendar: bool = False  # weekday, weekend, hour and month as inputs

    @property
    def abilities(self) -> Abilities:
        return Abilities(covariates=True, dates=True, quantiles=False)

    def fit(self, history: History, task: Task) -> Fitted:
        passed = tuple(column.name for column in (*history.schema.past, *history.schema.static))
        effects = Effects(self._search, self._search.learn(history, task), passed)
        return effects.fit_around(_Autoregression(lookback=self.lookback), history, task)

    def restore(self, state: State) -> Fitted:
        if not state:
            return Unfit(self)
        if "regression" not in state:
            return _restored(self, state, version_1.Effects(**state["effects"]))
        inner = _Autoregression(lookback=self.lookback)
        return Effects.restore(self._search, state).around(inner, inner.restore(state["rest"]))

    @property
    def _search(self) -> Search:
        return Search(calendar=self.calendar, longest_season=self.lookback)


@final
@dataclass(frozen=True, kw_only=True)
class _Autoregression(Model):
    """The part of `Linear` that reads the window, once known columns are out."""

    lookback: int | None

    def fit(self, history: History, task: Task) -> Fitted:
        history = history.univariate()
        encoder = Encoder.learn(history, "window", calendar=False)
        lookback = self.lookback or default_lookback(history, task.horizon)
        steps = block_length(history, task.horizon)
        columns = encoder.columns(history)
        seasons = tuple(season for season in history.seasons if 1 < season <= lookback)
        design = Design(lookback, steps, seasons, columns.past_count)

        windows = TrainingWindows.of(history, encoder, lookback, steps)
        windows = windows.where(windows.ages >= steps).wholes()
        windows = windows.where(even_indices(len(windows), MOST_VALUES // ((lookback + steps) * columns.width) + 1))
        rows = windows.gather()
        usable = rows[:, lookback:, columns.observed].mean(axis=(1, 2)) > LEAST_OBSERVED
        if usable.sum() < FEWEST_WINDOWS:
            return Unfit(self)
        sample = Sample(rows, windows.encoded.static[windows.owners], np.sqrt(windows.chances()) * usable)
        task.progress("Linear", 0, 0)
        return _FittedRidge(self, encoder, design, fit_ridge(design, sample, *windows.split(VALIDATION_SHARE)))

    def restore(self, state: State) -> Fitted:
        return _restored(self, state, None) if state else Unfit(self)


def _restored(model: Model, state: State, effects: version_1.Effects | None) -> Fitted:
    design = Design(**state["design"] | {"seasons": tuple(state["design"]["seasons"])})
    return _FittedRidge(model, Encoder(**state["encoder"]), design, state["ridge"], effects)


@final
@dataclass(frozen=True, eq=False)
class _FittedRidge(Fitted):
    model: Model
    encoder: Encoder
    design: Design
    ridge: Floats
    effects: version_1.Effects | None = None  # format version 1 took known columns out window by window

    @property
    def window_length(self) -> int:
        return self.design.lookback

    def predict(self, history: History, task: Task) -> Forecast:
        values = bridged(partial(self._values, task), history.univariate(), task.horizon, self.design.lookback)
        return Forecast.point(values).regrouped(history.width)

    def update(self, history: History, task: Task) -> Fitted:
        return self.model.fit(history, task)

    def state(self) -> State:
        state = {"encoder": self.encoder.state(), "design": asdict(self.design), "ridge": self.ridge}
        return state if self.effects is None else state | {"effects": asdict(self.effects)}

    def _values(self, task: Task, history: History, horizon: int) -> Floats:
        scales = self.encoder.scales_of(history)
        size = max(VALUES_AT_ONCE // (self.design.lookback + horizon), 1)
        batches = (slice(start, start + size) for start in range(0, len(history), size))
        return np.concatenate([self._predict(history.take(each), scales[each], horizon, task) for each in batches])

    def _predict(self, history: History, scales: Floats, horizon: int, task: Task) -> Floats:
        lookback = self.design.lookback
        block = self.design.steps
        steps = math.ceil(horizon / block) * block
        encoded = self.encoder.encode(history, scales, lookback, steps)
        rows = encoded.rows.values.reshape(len(history), lookback + steps, -1)
        effects = np.zeros(1, np.float32)
        if self.effects is not None:
            effects = self.effects.of(rows, encoded.names, np.arange(len(rows))[:, None], np.arange(rows.shape[1]))
        rows[..., TARGET] -= effects
        for start in range(0, steps, block):
            window = rows[:, start : start + lookback + block]
            forecast = self.design.predict(self.ridge, window, encoded.static)
            window[:, lookback:, TARGET] = forecast.clip(-TARGET_BOUND, TARGET_BOUND)
            task.progress("Linear", 0, 0)
        rows[..., TARGET] += effects
        values = encoded.restored(rows[:, lookback : lookback + horizon, encoded.columns.targets, None])[..., 0]
        return np.where(enough_values(rows, 1, lookback)[:, None], values, np.nan)
