"""How a model's held-out errors moved together, over steps and across series.

An error has a lasting part, which carries over from step to step, and a passing part, which does not. Each series has
its own share of the two, and each part has its own common factors: shops may share their good years and not their good
days.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.model import State
from foretell.core.text.checksums import checksums
from foretell.predict.prediction import Prediction
from foretell.predict.sums.dependence.errors import Errors, growth_of
from foretell.predict.sums.dependence.factors import learn_factors
from foretell.predict.sums.dependence.persistence import (
    PRIOR_LASTING,
    PRIOR_PER_GROWTH,
    PRIOR_PROCESSES,
    learn_persistence,
)
from foretell.predict.sums.dependence.processes import PROCESSES
from foretell.predict.sums.marginals import Marginals
from foretell.predict.sums.reconciliation import learn_shortfalls


@final
class Traits(NamedTuple):
    """Of some views: (views, targets, ...)."""

    lasting_share: Floats
    lasting_loadings: Floats
    passing_loadings: Floats
    shortfall: Floats

    def take(self, views: Ints) -> Traits:
        return Traits(*(each[views] for each in self))


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Dependence:
    processes: dict[str, float]  # their shares of the lasting part
    # A series that was not held out has this lasting share, plus so much for the growth of its intervals.
    lasting: float
    per_growth: float
    ids: Ints  # checksums of the names of those that were, sorted
    lasting_shares: Floats  # (ids, targets), NaN after a horizon of one step
    # These have a last row for any other series.
    lasting_loadings: Floats  # (ids + 1, targets, factors)
    passing_loadings: Floats
    shortfalls: Floats  # (ids + 1, targets) of subtotals, against their parts' sums

    @staticmethod
    def prior(width: int) -> Dependence:
        return Dependence(
            processes=dict(PRIOR_PROCESSES),
            lasting=PRIOR_LASTING,
            per_growth=PRIOR_PER_GROWTH,
            ids=np.zeros(0, np.uint32),
            lasting_shares=np.zeros((0, width), np.float32),
            lasting_loadings=np.zeros((1, width, 1), np.float32),
            passing_loadings=np.zeros((1, width, 1), np.float32),
            shortfalls=np.zeros((1, width), np.float32),
        )

    @staticmethod
    def learn(prediction: Prediction, views: History, actual: Floats, hierarchy: Hierarchy | None = None) -> Dependence:
        """Subtotals move with their parts as a matter of course, so the factors are learned without them."""
        # A forecast with nothing to compare it with may be from a later cutoff, which must teach nothing.
        scored = np.flatnonzero(~np.isnan(actual - prediction.forecast.mean).all(axis=(1, 2)))
        if not len(scored):
            return Dependence.prior(views.width)
        errors = Errors.of(prediction, views, actual, scored)
        processes, lasting, per_growth, lasting_shares = learn_persistence(errors)
        is_leaf = np.ones(len(errors.ids), bool)
        shortfalls = np.zeros((len(errors.ids) + 1, views.width), np.float32)
        if hierarchy is not None:
            shortfalls[errors.series] = learn_shortfalls(hierarchy, errors.views, errors.in_units)[errors.views.series]
            is_leaf[errors.series] = ~hierarchy.is_subtotal[errors.views.series]
        if not is_leaf.any():
            return Dependence.prior(views.width)
        lasting_loadings, passing_loadings = learn_factors(errors, is_leaf, lasting_shares)
        return Dependence(
            processes=processes,
            lasting=lasting,
            per_growth=per_growth,
            ids=errors.ids,
            lasting_shares=lasting_shares.astype(np.float32),
            lasting_loadings=lasting_loadings,
            passing_loadings=passing_loadings,
            shortfalls=shortfalls,
        )

    def traits(self, history: History, marginals: Marginals) -> Traits:
        wanted = checksums(history.names)
        is_known = np.isin(wanted, self.ids)
        rows = np.where(is_known, np.searchsorted(self.ids, wanted), len(self.ids))
        shares = np.clip(self.lasting + self.per_growth * growth_of(marginals.variance), 0, 1)
        own = np.append(self.lasting_shares, np.full((1, history.width), np.nan), axis=0)[rows]
        return Traits(
            np.where(np.isnan(own), shares, own),
            self.lasting_loadings[rows],
            self.passing_loadings[rows],
            self.shortfalls[rows],
        )

    def state(self) -> State:
        return asdict(self)

    @staticmethod
    def restore(state: State) -> Dependence:
        dependence = Dependence(**state)
        if not dependence.processes or not dependence.processes.keys() <= PROCESSES.keys():
            raise ValueError("its errors follow an unknown process")
        rows, width = dependence.lasting_shares.shape
        shapes = {each.shape[:-1] for each in (dependence.lasting_loadings, dependence.passing_loadings)}
        if rows != len(dependence.ids) or shapes | {dependence.shortfalls.shape} != {(rows + 1, width)}:
            raise ValueError("its series and their errors differ in number")
        return dependence
