import numpy as np
import pytest
from scipy.optimize import lsq_linear

from foretell.core.hierarchy import Hierarchy, column_sets
from foretell.predict.sums.reconciliation import error_weights, reconciled

CODES = np.array([[shop // 3, shop, product] for shop in range(9) for product in range(4)])
HIERARCHY, _ = Hierarchy.of(CODES, column_sets(CODES, 64))


def forecasts(seed):
    """Of series whose sizes differ a thousandfold, and which disagree."""
    rng = np.random.default_rng(seed)
    sizes = HIERARCHY.added(rng.lognormal(0, 2, (len(CODES), 3)))
    return sizes * rng.uniform(0.2, 1.5, sizes.shape), error_weights(HIERARCHY, sizes)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("low", "high"), [(-np.inf, np.inf), (0.0, np.inf), (0.0, 5.0)])
def test_it_is_weighted_least_squares_within_the_bounds(seed, low, high):
    means, weights = forecasts(seed)
    found = reconciled(HIERARCHY, means, weights, HIERARCHY.is_subtotal, low, high)
    for column, (mean, deviation) in enumerate(zip(means.T, np.sqrt(weights.T), strict=True)):
        design = HIERARCHY.matrix.toarray() / deviation[:, None]
        expected = lsq_linear(design, mean / deviation, (low, high), method="bvls", tol=1e-14).x
        np.testing.assert_allclose(found[:, column], expected, atol=1e-5)


def test_a_leaf_that_is_certain_stays_and_a_subtotal_that_is_not_heeded_moves_nothing():
    means, _ = forecasts(0)
    variances = np.ones(means.shape)
    variances[HIERARCHY.leaves[:4]] = 0
    weights = error_weights(HIERARCHY, variances)
    found = reconciled(HIERARCHY, means, weights, HIERARCHY.is_subtotal, -np.inf, np.inf)
    assert (found == means[HIERARCHY.leaves]).all(axis=1).tolist() == [True] * 4 + [False] * 32
    none = np.zeros(len(HIERARCHY), bool)
    np.testing.assert_array_equal(reconciled(HIERARCHY, means, weights, none, 0.0, np.inf), means[HIERARCHY.leaves])
