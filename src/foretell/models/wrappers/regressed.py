"""Known-ahead columns for a model that forecasts from the target alone."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, State
from foretell.core.task import Task
from foretell.models.tabular.effects import Effects
from foretell.models.unfit import Unfit
from foretell.models.windows.encoder import Encoder
from foretell.models.windows.training import FEWEST_WINDOWS, TrainingWindows, block_length, default_lookback
from foretell.models.wrappers import Adapted, Adapter, Wrapped, Wrapper
from foretell.models.wrappers.dates import with_dates


@final
@dataclass(frozen=True, kw_only=True)
class Regressed(Wrapper):
    """A regression on the known-ahead columns and holidays, and another model for what that leaves unexplained."""

    month_days: bool = False  # the day of the month as one more column, for paydays and billing runs

    @property
    def abilities(self) -> Abilities:
        return replace(self.model.abilities, known=True)

    def fit(self, history: History, task: Task) -> Fitted:
        regression = _Regression.learn(history, task.horizon, self.month_days)
        if regression is None:
            return Unfit(self)
        return Wrapped.fit(regression, self.model, history, task)

    def restore(self, state: State) -> Fitted:
        if not state:
            return Unfit(self)
        regression = _Regression(Encoder(**state["encoder"]), Effects(**state["effects"]), self.month_days)
        return Wrapped(regression, self.model.restore(state["rest"]))


@final
@dataclass(frozen=True, eq=False)
class _Regression(Adapter):
    encoder: Encoder
    effects: Effects
    month_days: bool

    @staticmethod
    def learn(history: History, horizon: int, month_days: bool) -> _Regression | None:
        single = with_dates(history.univariate(), 0, month_days)
        encoder = Encoder.learn(single, "window", calendar=False)
        lookback = default_lookback(single, horizon)
        windows = TrainingWindows.of(single, encoder, lookback, block_length(single, horizon)).wholes()
        if len(windows) < FEWEST_WINDOWS:
            return None
        return _Regression(encoder, Effects.learn(windows, encoder.widths(single)["known"], single.seasons), month_days)

    def relearned(self, history: History, task: Task) -> Adapter:
        return _Regression.learn(history, task.horizon, self.month_days) or self

    def adapt(self, history: History, horizon: int) -> Adapted:
        """Each target as a view of its own, with the effects taken out."""
        single = history.univariate()
        latest, index = with_dates(single, horizon, self.month_days).latest(whole_training=True)
        encoded = self.encoder.encode(latest, self.encoder.scales_of(latest), latest.lengths, horizon)
        rows = encoded.rows
        amounts = self.effects.of(rows.values, encoded.names, rows.owners(), rows.positions())
        effects = rows.with_values(amounts[:, None] * rows.per_row(encoded.unit))
        ahead = effects.at(index[:, None], single.lengths[:, None] + np.arange(horizon))

        def forward(actual: Floats) -> Floats:
            return actual.swapaxes(1, 2).reshape(ahead.shape) - ahead

        def back(forecast: Forecast) -> Forecast:
            return Forecast(forecast.quantiles + ahead[..., None], forecast.mean + ahead).regrouped(history.width)

        return Adapted(single.less(effects), forward, back)

    def state(self, inner: State) -> State:
        return {"encoder": self.encoder.state(), "effects": asdict(self.effects), "rest": inner}
