"""The default model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

from foretell.auto.candidates import Effort, candidates, has_trees
from foretell.auto.ensemble import restore_ensemble
from foretell.auto.relevance import relevant_columns
from foretell.core.arrays import even_indices
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.task import Task
from foretell.models.oddities.screening import Screening
from foretell.models.regression.learning import Search
from foretell.models.wrappers import Adapted, Adapter, Wrapped
from foretell.models.wrappers.aligned import Aligned
from foretell.models.wrappers.regressed import Effects

MOST_SERIES = 20_000  # to learn from; the members would sample more than this anyway
CHRONOS_VIEWS = 128  # held out, since Chronos-2 is slow to ask
SEARCH = Search(dates=True)


@final
@dataclass(frozen=True, kw_only=True)
class Auto(Model):
    """An ensemble of the models that suit the data's shape, weighed on held-out errors. The default.

    The effects of known columns and dates are taken out first, so that a promotion or Christmas is no wild value. Then
    oddities are screened out, and the ensemble forecasts what is left.
    """

    effort: Effort = "balanced"

    @property
    def abilities(self) -> Abilities:
        return Abilities(covariates=True, dates=True, chooses=True, counts=True, screens=True)

    @property
    def held_out_views(self) -> int:
        return CHRONOS_VIEWS if self.effort == "best" else super().held_out_views

    def fit(self, history: History, task: Task) -> Fitted:
        sample = _Sampled().adapt(history, 0).history
        regression = SEARCH.learn(sample, task)
        remainder = Screening().adapt(regression.adapt(sample, 0).history, 0).history
        passed = relevant_columns(remainder, task.horizon)
        if self.effort == "best" or has_trees(remainder, self.effort):  # Chronos-2 or trees may find more in them
            passed += sorted(regression.columns)
        aligned = Aligned().adapt(remainder.with_only(passed), 0).history
        ensemble = candidates(aligned, task.horizon, self.effort).fit(aligned, task)
        return _around(ensemble, Effects(SEARCH, regression, tuple(passed)))

    def restore(self, state: State) -> Fitted:
        if "members" in state:  # format version 1, in which each member had its own regression
            return restore_ensemble(state)
        return _around(restore_ensemble(state["rest"]), Effects.restore(SEARCH, state))


def _around(ensemble: Fitted, effects: Effects) -> Fitted:
    return Wrapped(_Sampled(), Wrapped(effects, Wrapped(Screening(), Wrapped(Aligned(), ensemble))))


@final
@dataclass(frozen=True)
class _Sampled(Adapter):
    """Only some of very many series are learned from, and all are forecast."""

    def adapt(self, history: History, horizon: int) -> Adapted:
        if horizon or len(history) <= MOST_SERIES:
            return Adapted(history)
        return Adapted(history.take(even_indices(len(history), MOST_SERIES)).compact())
