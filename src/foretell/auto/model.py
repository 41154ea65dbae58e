"""The default model.

A history passes through the shape of days off, the regression, the screening of oddities, the leads between series and
the calendar's alignment, and the ensemble forecasts what is left.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

from foretell.auto.candidates import Effort, candidates, has_trees
from foretell.auto.ensemble import restore_ensemble
from foretell.auto.relevance import relevant_columns
from foretell.auto.second_opinion import SecondOpinion
from foretell.core.arrays import even_indices
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.task import Task
from foretell.models.oddities.screening import Screening
from foretell.models.pretrained.chronos import require_chronos
from foretell.models.regression.learning import Search
from foretell.models.related.leads import Leads
from foretell.models.wrappers import Adapted, Adapter, Wrapped
from foretell.models.wrappers.aligned import Aligned
from foretell.models.wrappers.days_off import DaysOff
from foretell.models.wrappers.regressed import Effects

MOST_SERIES = 20_000  # to learn from; the members would sample more than this anyway
SEARCH = Search(dates=True)


@final
@dataclass(frozen=True, kw_only=True)
class Auto(Model):
    """An ensemble of the models that suit the data's shape, weighed on held-out errors. The default.

    The effects of known columns and dates are taken out first, so that a promotion or Christmas is no wild value. Then
    oddities are screened out, and the ensemble forecasts what is left. Series that run ahead of others move those.
    """

    effort: Effort = "balanced"

    @property
    def abilities(self) -> Abilities:
        return Abilities(covariates=True, dates=True, chooses=True, counts=True, screens=True)

    def fit(self, history: History, task: Task) -> Fitted:
        if self.effort == "best":
            require_chronos()  # before any training, not after
        sample = _Sampled().adapt(history, 0).history
        days_off = DaysOff.learn(sample)
        sample = days_off.adapt(sample, 0).history
        regression = SEARCH.learn(sample, task)
        remainder = Screening().adapt(regression.adapt(sample, 0).history, 0).history
        passed = relevant_columns(remainder, task.horizon)
        if has_trees(remainder, self.effort):  # they may find more in them
            passed += sorted(regression.columns)
        remainder = remainder.with_only(passed)
        aligned = Aligned().adapt(remainder, 0).history
        ensemble = candidates(aligned, task.horizon, self.effort).fit(aligned, task)
        fitted = _around(ensemble, days_off, Effects(SEARCH, regression, tuple(passed)), Leads.learn(remainder))
        return SecondOpinion.on(fitted, history, task) if self.effort == "best" else fitted

    def restore(self, state: State) -> Fitted:
        if "members" in state:  # format version 1, in which each member had its own regression
            return restore_ensemble(state)
        rest = state["rest"]
        fitted = _around(
            restore_ensemble(rest), DaysOff.restore(state), Effects.restore(SEARCH, state), Leads.restore(rest)
        )
        return SecondOpinion.restore(fitted, state["second_opinion"]) if "second_opinion" in state else fitted


def _around(ensemble: Fitted, days_off: DaysOff, effects: Effects, leads: Leads) -> Fitted:
    fitted = ensemble
    for adapter in reversed((_Sampled(), days_off, effects, Screening(), leads, Aligned())):
        fitted = Wrapped(adapter, fitted)
    return fitted


@final
@dataclass(frozen=True)
class _Sampled(Adapter):
    """Only some of very many series are learned from, and all are forecast."""

    def adapt(self, history: History, horizon: int) -> Adapted:
        if horizon or len(history) <= MOST_SERIES:
            return Adapted(history)
        return Adapted(history.take(even_indices(len(history), MOST_SERIES)).compact())
