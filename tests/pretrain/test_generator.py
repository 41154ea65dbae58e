import jax
import numpy as np
import pytest

from pretrain.generator.business import generate
from pretrain.generator.frequencies import FREQUENCIES
from pretrain.generator.sampler import Sampler, autoregression, stochastic_cycle
from pretrain.run import RECIPES

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("frequency", FREQUENCIES.values(), ids=FREQUENCIES)
def test_series_are_finite_and_follow_from_the_seed(frequency):
    past = frequency.lengths[0]
    first, again, other = (
        generate(Sampler(np.random.default_rng(s), past + 20, 128), frequency, past) for s in (0, 0, 1)
    )
    assert first.shape == (past + 20, 128)
    assert np.isfinite(first).all()
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_monthly_series_are_of_many_kinds():
    frequency = FREQUENCIES["monthly"]
    values = generate(Sampler(np.random.default_rng(0), 120, 2000), frequency, 120)
    monthly, yearly = (np.abs(values[lag:] - values[:-lag]).mean(axis=0) for lag in (1, 12))
    kinds = {
        "strongly seasonal": yearly < 0.7 * monthly,
        "trending or wandering": yearly > 2 * monthly,
        "signed": (values < 0).any(axis=0),
        "often zero": (values == 0).mean(axis=0) > 0.2,
    }
    assert all(0.01 < kind.mean() < 0.6 for kind in kinds.values())


def test_autoregressions_have_the_variance_and_correlations_of_theory():
    shocks, ones = Sampler(np.random.default_rng(0), 200, 2000).normal(200), np.ones(2000, np.float32)
    lags = np.arange(8)
    for path, expected in (
        (autoregression(shocks, 5 * ones), np.exp(-lags / 5)),
        (stochastic_cycle(shocks, 10 * ones, 30 * ones), np.exp(-lags / 30) * np.cos(2 * np.pi * lags / 10)),
    ):
        np.testing.assert_allclose([np.mean(path[lag:] * path[: 200 - lag]) for lag in lags], expected, atol=0.06)


def test_examples_are_finite_and_their_features_of_modest_size():
    examples = RECIPES["short"].examples(np.random.default_rng(0), 8192)
    assert all(np.isfinite(array).all() and array.dtype == np.float32 for array in jax.tree.leaves(examples))
    assert max(np.abs(examples.inputs.summary).max(), np.abs(examples.inputs.details).max()) < 20
    assert examples.counted.mean() > 0.95
