import jax
import numpy as np
import pytest

from pretrain import long
from pretrain.generator import operations
from pretrain.generator.operations.paths import autoregression
from pretrain.generator.operations.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("source", operations.SOURCES, ids=lambda source: source.__name__)
@pytest.mark.parametrize("steps_a_day", [1, 5, 24, 96])
def test_every_source_is_finite_and_keeps_its_word_about_zero(source, steps_a_day):
    for seed in range(20):
        signal = source(Timeline.starting_anywhere(np.random.default_rng(seed), 70, steps_a_day))
        assert signal.values.shape == (70 * steps_a_day,)
        assert np.isfinite(signal.values).all()
        assert not signal.positive or signal.values.min() > -1e-3


def test_series_follow_from_the_seed():
    first, again, other = (operations.generate(np.random.default_rng(seed), 70, 24) for seed in (0, 0, 1))
    assert np.array_equal(first, again, equal_nan=True)
    assert not np.array_equal(first, other, equal_nan=True)


def test_hourly_series_are_of_many_kinds():
    rng = np.random.default_rng(0)
    values = np.stack([operations.generate(rng, 70, 24) for _ in range(500)])
    hourly, daily, weekly = (np.nanmean(np.abs(values[:, lag:] - values[:, :-lag]), axis=1) for lag in (1, 24, 168))
    kinds = {
        "weekdays differ": weekly < 0.8 * daily,
        "wandering": weekly > 1.3 * daily,
        "smooth": hourly < 0.2 * daily,
        "signed": (values < 0).any(axis=1),
        "often zero": (values == 0).mean(axis=1) > 0.2,
        "with gaps": np.isnan(values).any(axis=1),
    }
    assert all(0.02 < kind.mean() < 0.6 for kind in kinds.values())


def test_an_autoregression_has_the_variance_and_correlations_of_theory():
    path = autoregression(np.random.default_rng(0).normal(size=200_000), 5)
    lags = np.arange(8)
    covariances = [np.mean(path[lag:] * path[: len(path) - lag]) for lag in lags]
    np.testing.assert_allclose(covariances, np.exp(-lags / 5), atol=0.03)


@pytest.mark.parametrize("setting", long.SETTINGS, ids=lambda setting: f"{setting.folding.period}-{setting.business}")
def test_examples_are_finite_and_their_features_of_modest_size(setting, monkeypatch):
    monkeypatch.setattr(long, "_random_setting", lambda rng: setting)
    examples = long.group(np.random.default_rng(0))
    inputs = examples.inputs
    assert all(np.isfinite(array).all() and array.dtype == np.float32 for array in jax.tree.leaves(examples))
    assert max(np.abs(part).max() for part in (inputs.summary, inputs.past, inputs.coming, inputs.details)) < 20
    assert examples.counted.mean() > 0.7
