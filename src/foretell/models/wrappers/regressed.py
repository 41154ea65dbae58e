"""Known-ahead columns, holidays and dates for any model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.calendar import DAY
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.task import Task
from foretell.models.regression import version_1
from foretell.models.regression.adapter import Regression
from foretell.models.regression.learning import Search
from foretell.models.unfit import Unfit
from foretell.models.windows.encoder import Encoder
from foretell.models.wrappers import Adapted, Adapter, Wrapped, Wrapper
from foretell.models.wrappers.aligned import Aligned

# Effects that were learned in spring are wrong by autumn. On daily load, rentals and smog with three months to learn
# from, learning them again at each forecast of the next nine cut the loss by 6 to 30%.
OUTGROWN = 1.1  # times the steps that were learned from
ENOUGH_VALUES = 20_000  # from which effects are settled, and take too long to learn at every forecast
CAUGHT_UP = (
    "The history is much longer than the model learned from, so the effects of known columns and dates were estimated "
    "again for this forecast. --update --save keeps them."
)


@final
@dataclass(frozen=True, kw_only=True)
class Regressed(Wrapper):
    """A regression on the known-ahead columns and holidays, and another model for what that leaves unexplained."""

    month_days: bool = False  # also the effects of dates: paydays, Christmas, the working days in a month

    @property
    def abilities(self) -> Abilities:
        return replace(self.model.abilities, known=True, dates=True)

    def fit(self, history: History, task: Task) -> Fitted:
        inner = self.model.abilities
        passed = history.schema.covariates if inner.covariates or inner.known else ()
        effects = Effects(self._search, self._search.learn(history, task), tuple(column.name for column in passed))
        return effects.fit_around(self.model, history, task)

    def restore(self, state: State) -> Fitted:
        if not state:
            return Unfit(self)
        inner = self.model.restore(state["rest"])
        if "regression" in state:
            return Effects.restore(self._search, state).around(self.model, inner)
        effects = version_1.Effects(**state["effects"])
        return Wrapped(version_1.AddedEffects(Encoder(**state["encoder"]), effects, self.month_days), inner)

    @property
    def _search(self) -> Search:
        return Search(dates=self.month_days)


@final
@dataclass(frozen=True, eq=False)
class Effects(Adapter):
    search: Search  # by which the regression is learned again from more data
    regression: Regression
    passed: tuple[str, ...]  # the covariates that the model inside gets
    is_provisional: bool = False  # learned for one forecast, and not kept

    def fit_around(self, model: Model, history: History, task: Task) -> Wrapped:
        remainder = _alignment(model).adapt(self.adapt(history, 0).history, 0).history
        return self.around(model, model.fit(remainder, task))

    def around(self, model: Model, fitted: Fitted) -> Wrapped:
        return Wrapped(self, Wrapped(_alignment(model), fitted))

    def relearned(self, history: History, task: Task) -> Adapter:
        return replace(self, regression=self.search.learn(history, task))

    def is_outgrown(self, history: History) -> bool:
        """Even where trees inside have learned what the old regression left: that cut hourly losses by 2 to 20%."""
        learned = self.regression
        calendar = history.calendar
        has_dates = self.search.dates and calendar.dated and calendar.duration >= DAY
        if not (history.schema.known or calendar.country or has_dates):
            return False
        has_all_series = len(history) * history.width >= len(learned.names)
        has_grown = bool(np.median(history.lengths) >= OUTGROWN * learned.steps)
        return has_all_series and has_grown and 0 < learned.steps * len(learned.names) < ENOUGH_VALUES

    def caught_up(self, history: History, task: Task) -> Adapter:
        return replace(self, regression=self.search.learn(history, task), is_provisional=True)

    @property
    def notes(self) -> tuple[str, ...]:
        return (CAUGHT_UP,) if self.is_provisional and (self.regression.terms or self.regression.gates) else ()

    def adapt(self, history: History, horizon: int) -> Adapted:
        adapted = self.regression.adapt(history, horizon)
        return replace(adapted, history=adapted.history.with_only(self.passed))

    def covariates(self, inner: frozenset[str] | None) -> frozenset[str] | None:
        return self.regression.columns | (frozenset(self.passed) if inner is None else inner)

    def state(self, inner: State) -> State:
        return {"regression": self.regression.state(), "passed": self.passed, "rest": inner}

    @staticmethod
    def restore(search: Search, state: State) -> Effects:
        return Effects(search, Regression.restore(state["regression"]), tuple(state["passed"]))


def _alignment(model: Model) -> Aligned:
    return Aligned(years=model.abilities.season and not model.abilities.dates)
