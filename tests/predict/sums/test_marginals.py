import numpy as np
import pytest

from foretell.core.forecast import LEVELS, SCORES, Forecast
from foretell.predict.bounds import Bounds
from foretell.predict.prediction import Prediction
from foretell.predict.sums.marginals import Marginals

SKEWED = 1e6 + np.exp(SCORES)
SPARSE = np.array([0.0] * 9 + [1, 1, 2, 4])


def marginals(quantiles, whole):
    forecast = Forecast.from_quantiles(quantiles.reshape(1, 1, 1, -1))
    bounds = Bounds(np.zeros((1, 1)), np.full((1, 1), np.inf), np.zeros((1, 1), bool))
    return Marginals.of(Prediction(forecast, bounds, np.zeros((1, 1), bool)), np.full((1, 1), whole))


def drawn(distribution):
    rng = np.random.default_rng(0)
    return distribution.values(rng.standard_normal((1, 1, 1, 400_000), dtype=np.float32), rng).ravel()


def test_draws_have_the_quantiles_and_the_moments():
    distribution = marginals(SKEWED, whole=False)
    values = drawn(distribution)
    np.testing.assert_allclose(np.quantile(values, LEVELS) - 1e6, SKEWED - 1e6, rtol=0.02)
    assert values.mean() == pytest.approx(distribution.mean.item(), abs=0.01)
    assert values.var() == pytest.approx(distribution.variance.item(), rel=0.02)


@pytest.mark.parametrize("mean", [0.1, 0.4, 1.5])
def test_sparse_counts_take_any_mean_and_stay_whole_and_mostly_zero(mean):
    values = drawn(marginals(SPARSE, whole=True).with_means(np.full((1, 1, 1), mean)))
    assert values.mean() == pytest.approx(mean, rel=0.02)
    assert (values == values.round()).all()
    assert (values == 0).mean() > 0.7


def test_sales_too_rare_for_any_quantile_still_come():
    values = drawn(marginals(np.zeros(len(LEVELS)), whole=True).with_rare_values(np.full((1, 1, 1), 0.02)))
    assert values.mean() == pytest.approx(0.02, rel=0.05)
    assert (values == 0).mean() > 0.975
