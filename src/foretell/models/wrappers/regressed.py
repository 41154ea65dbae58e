"""Known-ahead columns for a model that forecasts from the target alone."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.task import Task
from foretell.models.tabular.effects import Effects
from foretell.models.unfit import Unfit
from foretell.models.windows.encoder import Encoder
from foretell.models.windows.training import FEWEST_WINDOWS, TrainingWindows, block_length, default_lookback
from foretell.models.wrappers.dates import with_dates


@final
@dataclass(frozen=True, kw_only=True)
class Regressed(Model):
    """A regression on the known-ahead columns and holidays, and another model for what that leaves unexplained."""

    model: Model
    month_days: bool = False  # the day of the month as one more column, for paydays and billing runs

    @property
    def abilities(self) -> Abilities:
        return replace(self.model.abilities, known=True)

    @property
    def held_out_views(self) -> int:
        return self.model.held_out_views

    def fit(self, history: History, task: Task) -> Fitted:
        regression = _Regression.learn(history, task.horizon, self.month_days)
        if regression is None:
            return Unfit(self)
        return _FittedRegressed(regression, self.model.fit(regression.split(history, 0)[0], task))

    def restore(self, state: State) -> Fitted:
        if not state:
            return Unfit(self)
        regression = _Regression(Encoder(**state["encoder"]), Effects(**state["effects"]), self.month_days)
        return _FittedRegressed(regression, self.model.restore(state["rest"]))


@final
@dataclass(frozen=True, eq=False)
class _Regression:
    encoder: Encoder
    effects: Effects
    month_days: bool

    @staticmethod
    def learn(history: History, horizon: int, month_days: bool) -> _Regression | None:
        single = with_dates(history.univariate(), 0, month_days)
        encoder = Encoder.learn(single, "window", calendar=False)
        cuts = TrainingWindows.of(
            single, encoder, default_lookback(single, horizon), block_length(single, horizon)
        ).wholes()
        if len(cuts) < FEWEST_WINDOWS:
            return None
        return _Regression(encoder, Effects.learn(cuts, encoder.widths(single)["known"], single.seasons), month_days)

    def split(self, history: History, horizon: int) -> tuple[History, Floats]:
        """Each target as a view of its own with the effects taken out, and the effects ahead: (views, steps, 1)."""
        single = history.univariate()
        latest, index = with_dates(single, horizon, self.month_days).latest(whole_training=True)
        encoded = self.encoder.encode(latest, self.encoder.scales_of(latest), latest.lengths, horizon)
        rows = encoded.rows
        amounts = self.effects.of(rows.values, encoded.names, rows.owners(), rows.positions())
        effects = rows.with_values(amounts[:, None] * rows.per_row(encoded.unit))
        return single.less(effects), effects.at(index[:, None], single.lengths[:, None] + np.arange(horizon))


@final
@dataclass(frozen=True, eq=False)
class _FittedRegressed(Fitted):
    regression: _Regression
    rest: Fitted

    def predict(self, history: History, task: Task) -> Forecast:
        unexplained, effects = self.regression.split(history, task.horizon)
        forecast = self.rest.predict(unexplained, task)
        return Forecast(forecast.quantiles + effects[..., None], forecast.mean + effects).regrouped(history.width)

    def update(self, history: History, task: Task) -> Fitted:
        regression = _Regression.learn(history, task.horizon, self.regression.month_days) or self.regression
        return _FittedRegressed(regression, self.rest.update(regression.split(history, 0)[0], task))

    def state(self) -> State:
        regression = self.regression
        return {"encoder": regression.encoder.state(), "effects": asdict(regression.effects), "rest": self.rest.state()}

    def networks(self) -> tuple[NetworkCard, ...]:
        return self.rest.networks()
