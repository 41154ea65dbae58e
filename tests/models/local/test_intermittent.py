import os
from pathlib import Path

import numpy as np
import pytest

from foretell.core.forecast import DECILES, LEVELS
from foretell.models.local.intermittent import Intermittent
from tests.models.series import cut, forecast


def test_steady_counts_get_their_own_mean_and_whole_quantiles():
    counts = np.random.default_rng(0).poisson(0.6, (400, 200))
    result = forecast(Intermittent(), *counts)
    assert result.mean.mean() == pytest.approx(0.6, rel=0.03)
    assert (result.quantiles % 1 == 0).all()
    # The deciles of that Poisson distribution.
    assert np.median(result.quantiles[..., DECILES], axis=(0, 1, 2)).tolist() == [0, 0, 0, 0, 0, 1, 1, 1, 2]


def test_lumpy_demand_has_a_mean_above_its_median():
    result = forecast(Intermittent(), np.tile([0, 0, 12.5, 0, 0], 20))
    assert (result.median == 0).all()
    assert (result.quantiles[..., -1] == 12.5).all()
    np.testing.assert_allclose(result.mean, 2.5, rtol=0.05)


def test_demand_that_has_stopped_fades_but_a_gap_is_not_a_zero():
    sales = np.tile([0.0, 2.0], 20)
    going, stopped, unknown = (
        forecast(Intermittent(), np.r_[sales, after]).mean[0, 0, 0] for after in ([], np.zeros(40), np.full(40, np.nan))
    )
    assert stopped < going / 5
    assert unknown == going


def test_thousands_of_cutoffs_each_get_their_own_forecast():
    counts = np.random.default_rng(0).poisson(1, 2_500)
    together = forecast(Intermittent(), cut(counts, range(100, 2_500), trained=100), horizon=1)
    assert together.mean[1_900].item() == forecast(Intermittent(), counts[:2_000], horizon=1).mean.item()


@pytest.mark.skipif("FORETELL_DATA" not in os.environ, reason="needs the real data sets")
def test_car_parts_are_forecast_better_than_by_zeros_or_their_own_history():
    path = Path(os.environ["FORETELL_DATA"], "benchmark/intermittent/carparts.csv")
    parts = np.genfromtxt(path, delimiter=",", skip_header=1)[:, -51:]
    past, actual = np.split(parts[~np.isnan(parts).any(axis=1)], [39], axis=1)
    levels, scale = np.array(LEVELS[DECILES]), np.abs(np.diff(past)).mean(axis=1)

    def losses(quantiles):
        errors = actual[..., None] - quantiles
        loss = 2 * np.maximum(levels * errors, (levels - 1) * errors).mean(axis=(1, 2))
        return np.array([loss.mean(), (loss[scale > 0] / scale[scale > 0]).mean()])

    ours = losses(forecast(Intermittent(), *past).quantiles[:, :, 0, DECILES])
    assert (ours < losses(0.0)).all()
    assert (ours < losses(np.quantile(past, levels, axis=1).T[:, None])).all()
