import numpy as np
import pytest

from foretell.core.forecast import SCORES
from foretell.models.local.naive import Drift, Naive, SeasonalNaive
from tests.models.series import forecast

GAP = np.nan


def deviations(result):
    return (result.quantiles[..., -1] - result.mean).ravel() / SCORES[-1]


@pytest.mark.parametrize("values", [[5.0], [0.0], [-2.0, -2.0], [GAP, 3.0, GAP]])
@pytest.mark.parametrize("model", [Naive(), SeasonalNaive()], ids=str)
def test_one_value_is_enough_for_a_forecast_with_a_spread(model, values):
    result = forecast(model, values, season=4)
    assert (result.mean == np.nanmax(values)).all()
    assert (deviations(result) > 0).all()


def test_no_value_gives_no_forecast_and_one_gives_no_drift():
    assert np.isnan(forecast(Naive(), [GAP, GAP]).quantiles).all()
    assert np.isnan(forecast(Drift(), [GAP, 1.0]).quantiles).all()


def test_the_spread_counts_the_steps_that_a_gap_hides():
    result = forecast(Naive(), [0, 1, 0, GAP, GAP, GAP, 2, GAP, GAP], horizon=2)
    np.testing.assert_allclose(deviations(result), np.sqrt([3, 4]))


def test_each_phase_repeats_its_last_value_or_else_the_very_last():
    result = forecast(SeasonalNaive(), [1, 2, GAP, 4, 5, GAP, GAP, 8, 9], season=4, horizon=5)
    assert result.mean.ravel().tolist() == [2, 9, 8, 9, 2]


def test_drift_measures_its_slope_in_time_and_not_in_values():
    assert forecast(Drift(), [GAP, 1, GAP, GAP, 7, GAP], horizon=2).mean.ravel().tolist() == [11, 13]
