import numpy as np
import pytest

from foretell.predict.sums.dependence.processes import PROCESSES, fit_mixture, mixed_correlation, mixed_draws

HORIZON = 20
SEASON = 7
PAIRS = np.triu_indices(HORIZON, 1)
EARLY, LATE = np.add(PAIRS, 1)


@pytest.mark.parametrize("name", PROCESSES)
def test_draws_have_the_correlation_that_is_fitted(name):
    draws = mixed_draws({name: 1.0}, np.random.default_rng(0), 1, HORIZON, 20_000, SEASON)[0]
    np.testing.assert_allclose(draws.std(axis=1), 1, atol=0.03)
    np.testing.assert_allclose(np.corrcoef(draws)[PAIRS], PROCESSES[name].correlation(EARLY, LATE, SEASON), atol=0.03)


@pytest.mark.parametrize("shares", [{"walk": 1.0}, {"level": 0.2, "season": 0.3}, {"spell4": 0.5, "trend": 0.3}])
def test_a_mixture_is_found_from_its_correlations(shares):
    found = fit_mixture(mixed_correlation(shares, EARLY, LATE, SEASON), EARLY, LATE, SEASON)
    assert found == pytest.approx(shares, abs=0.03)


def test_errors_that_do_not_last_have_no_process():
    assert fit_mixture(np.zeros(len(EARLY)), EARLY, LATE, SEASON) == {}
