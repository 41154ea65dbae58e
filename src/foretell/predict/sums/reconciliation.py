"""Means that add up: those nearest, by weighted least squares, to the forecasts of the leaves and of the subtotals.

This is MinT (Wickramasuriya and others, 2019) with its covariance shrunk all the way to a diagonal, and with bounds.
docs/sums.md has what was measured of the alternatives.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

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
MOST_ROUNDS = 20  # of finding which leaves lie on a bound; a few are usual


def error_weights(hierarchy: Hierarchy, variances: Floats, shortfalls: Floats | float = 0.0) -> Floats:
    """From the variances of the leaves' forecasts to how much each series' forecast is doubted: (series, ...).

    A subtotal is believed more than its parts' sum, by the root of their effective number. Their forecasts come from
    one model and share its biases, which do not average out as their noise does. But it is believed less by its
    `shortfalls`.
    """
    summed = hierarchy.added(variances)
    return summed * (ratio(np.sqrt(summed), hierarchy.added(np.sqrt(variances)), 0.0) + PER_SHORTFALL * shortfalls)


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
    shape = (len(hierarchy.leaves), *means.shape[1:])
    low, high = (np.broadcast_to(bound, shape).reshape(shape[0], -1) for bound in (low, high))
    means = means.reshape(len(means), -1)
    weights = weights.reshape(means.shape)
    summing = hierarchy.matrix[np.flatnonzero(heeded)]
    base = means[hierarchy.leaves]
    freedom = weights[hierarchy.leaves]
    unbounded = base
    pulls = np.zeros_like(means[heeded])
    # Newton's method on the dual problem: solve with the leaves that pass a bound held there, until those are settled.
    for _ in range(MOST_ROUNDS):
        bounded = unbounded.clip(low, high)
        is_free = bounded == unbounded
        gaps = means[heeded] - summing @ np.where(is_free, base, bounded)
        pulls = _solve(summing, freedom * is_free, weights[heeded], gaps, pulls)
        unbounded = base + freedom * (summing.T @ pulls)
        if np.array_equal(is_free, unbounded.clip(low, high) == unbounded):
            break
    return unbounded.clip(low, high).reshape(shape)


def _solve(summing: csr_array, freedom: Floats, weights: Floats, gaps: Floats, start: Floats) -> Floats:
    """`(summing · freedom · summing' + weights) x = gaps`, with the two diagonals of each column.

    Conjugate gradients never form that matrix, whose factors are dense where the id columns cross.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    # Scaled to a diagonal of ones. A subtotal whose parts are all certain gets a scale of zero, and so no say.
    deviations = np.sqrt(summing @ freedom + weights)
    scale = ratio(1.0, deviations, 0.0)
    transposed = summing.T.tocsr()

    def product(flat: Floats) -> Floats:
        pulls = scale * flat.reshape(gaps.shape)
        return np.ravel(scale * (summing @ (freedom * (transposed @ pulls)) + weights * pulls))

    operator = LinearOperator((gaps.size, gaps.size), product, dtype=float)
    solution, _ = cg(operator, np.ravel(scale * gaps), x0=np.ravel(deviations * start), rtol=TOLERANCE)
    return np.asarray(scale * solution.reshape(gaps.shape))
