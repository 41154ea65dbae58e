"""Means that add up: those nearest, by weighted least squares, to the forecasts of the leaves and of the subtotals.

This is MinT (Wickramasuriya and others, 2019) with its covariance shrunk all the way to a diagonal, and with bounds.
On earlier windows of three hierarchies, a covariance shrunk less far did 1 to 3% worse on two, and about as well on
the third: a held-out part has too few errors to learn one from.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, final

import numpy as np

from foretell.core.arrays import Bools, Floats, ratio
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOLERANCE = 1e-9  # of the solver. The means add up exactly whatever it is, since only the leaves' are solved for.
# A subtotal may do this much worse than its parts' sum by chance. On earlier windows of three hierarchies, 1 to 1.2
# here and 4 to 10 below did alike.
BY_CHANCE = 1.2
PER_SHORTFALL = 4.0  # times the parts' variance
MOST_SHORTFALL = 100.0  # it then has no say to speak of
MOST_ROUNDS = 50  # of finding which leaves lie on a bound; a few are usual
MOST_HALVINGS = 20


def error_weights(hierarchy: Hierarchy, variances: Floats, shortfalls: Floats | float = 0.0) -> Floats:
    """From the variance of each series' forecast to how much that forecast is doubted. Both are (series, ...).

    A subtotal is believed more than its parts' sum, by the root of their effective number. Their forecasts come from
    one model and share its biases, which do not average out as their noise does. It is believed less if it fell short
    of that sum on held-out data, or is now less sure than the sum could be with all its parts in step.
    """
    independent = hierarchy.added(variances[hierarchy.leaves])
    in_step = hierarchy.added(np.sqrt(variances[hierarchy.leaves])) ** 2
    shortfalls = np.maximum(shortfalls, ratio(variances, in_step, 1.0) - 1)
    return np.asarray(independent * (np.sqrt(ratio(independent, in_step, 0.0)) + PER_SHORTFALL * shortfalls))


def learn_shortfalls(hierarchy: Hierarchy, views: History, errors: Floats) -> Floats:
    """By what share each series' squared error was clearly larger than that of its parts' sum: (series, targets).

    A subtotal does worse where its parts are each told more than it is, such as their own promotions. `errors` are
    held-out ones, (views, steps, targets).
    """
    cutoffs, rounds = np.unique(views.cutoffs, return_inverse=True)
    own = np.full((len(hierarchy), len(cutoffs), *errors.shape[1:]), np.nan)
    own[views.series, rounds] = errors
    of_parts = hierarchy.added(own[hierarchy.leaves])
    both = ~np.isnan(own + of_parts)
    # From absolute errors, which one wild value sways less.
    own_size, parts_size = (np.sum(np.abs(each), axis=(1, 2), where=both) for each in (own, of_parts))
    return np.asarray(np.clip(ratio(own_size, parts_size, 1.0) ** 2 - BY_CHANCE, 0, MOST_SHORTFALL))


def reconciled(
    hierarchy: Hierarchy, means: Floats, weights: Floats, heeded: Bools, low: Floats, high: Floats
) -> Floats:
    """The leaves' means, (leaves, ...), from those of all the series.

    A leaf moves in proportion to its weight, and stays between `low` and `high`. Only `heeded` subtotals have a say.
    """
    leaves = hierarchy.leaves
    shape = (len(leaves), *means.shape[1:])
    means = means.reshape(len(means), -1)
    weights = weights.reshape(means.shape)
    problem = _Problem(
        summing=hierarchy.matrix[np.flatnonzero(heeded)],
        leaf_means=means[leaves],
        leaf_weights=weights[leaves],
        subtotal_means=means[heeded],
        subtotal_weights=weights[heeded],
        low=np.broadcast_to(low, shape).reshape(len(leaves), -1),
        high=np.broadcast_to(high, shape).reshape(len(leaves), -1),
    )
    return problem.solution().reshape(shape)


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class _Problem:
    """Solved in its dual form, for the pull of each subtotal on its leaves. Each column is a problem of its own."""

    summing: csr_array  # (subtotals, leaves)
    leaf_means: Floats
    leaf_weights: Floats
    subtotal_means: Floats
    subtotal_weights: Floats
    low: Floats
    high: Floats

    def solution(self) -> Floats:
        """By Newton's method: solve with the leaves that pass a bound held there, until those are settled."""
        pulls = np.zeros_like(self.subtotal_means)
        for _ in range(MOST_ROUNDS):
            leaves, is_free = self._pulled(pulls)
            gaps = self.subtotal_means - self.summing @ np.where(is_free, self.leaf_means, leaves)
            proposed = self._solve(self.leaf_weights * is_free, gaps, pulls)
            next_leaves, next_is_free = self._pulled(proposed)
            if np.array_equal(is_free, next_is_free) and np.array_equal(leaves[~is_free], next_leaves[~is_free]):
                return next_leaves
            pulls = self._toward(proposed, pulls)
        leaves, _ = self._pulled(pulls)
        return leaves

    def _pulled(self, pulls: Floats) -> tuple[Floats, Bools]:
        """The leaves' means, and which are not held by a bound."""
        unbounded = self.leaf_means + self.leaf_weights * (self._spreading @ pulls)
        bounded = unbounded.clip(self.low, self.high)
        return bounded, bounded == unbounded

    def _toward(self, proposed: Floats, pulls: Floats) -> Floats:
        """As far as improves the objective. Whole steps can go round in a circle."""
        before = self._objective(pulls)
        for _ in range(MOST_HALVINGS):
            is_worse = self._objective(proposed) < before - TOLERANCE * np.abs(before)
            if not is_worse.any():
                break
            proposed = np.where(is_worse, (proposed + pulls) / 2, proposed)
        return proposed

    def _objective(self, pulls: Floats) -> Floats:
        """Of each column, to be made largest."""
        leaves, _ = self._pulled(pulls)
        moved = ratio((leaves - self.leaf_means) ** 2, 2 * self.leaf_weights, 0.0)
        unmet = pulls * (self.subtotal_means - self.summing @ leaves - self.subtotal_weights * pulls / 2)
        return np.asarray(moved.sum(axis=0) + unmet.sum(axis=0))

    def _solve(self, freedom: Floats, gaps: Floats, start: Floats) -> Floats:
        """`(summing · freedom · summing' + subtotal_weights) pulls = gaps`, with the two diagonals of each column.

        Conjugate gradients never form that matrix, whose factors are dense where the id columns cross.
        """
        from scipy.sparse.linalg import LinearOperator, cg

        # Scaled to a diagonal of ones. A subtotal whose parts are all certain gets a scale of zero, and so no say.
        deviations = np.sqrt(self.summing @ freedom + self.subtotal_weights)
        scale = ratio(1.0, deviations, 0.0)

        def product(flat: Floats) -> Floats:
            pulls = scale * flat.reshape(gaps.shape)
            moved = self.summing @ (freedom * (self._spreading @ pulls))
            return np.ravel(scale * (moved + self.subtotal_weights * pulls))

        operator = LinearOperator((gaps.size, gaps.size), product, dtype=float)
        solution, _ = cg(operator, np.ravel(scale * gaps), x0=np.ravel(deviations * start), rtol=TOLERANCE)
        return np.asarray(scale * solution.reshape(gaps.shape))

    @cached_property
    def _spreading(self) -> csr_array:
        return self.summing.T.tocsr()
