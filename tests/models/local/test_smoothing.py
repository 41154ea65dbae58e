"""Theta and ETS on series whose true process is known."""

import numpy as np
import pytest

from foretell.errors import OptionError
from foretell.models.local.ets import ETS
from foretell.models.local.theta import Theta
from tests.models.series import forecast, seasonal

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("model", [Theta(), ETS()], ids=str)


def width(result):
    return (result.quantiles[..., -1] - result.quantiles[..., 0])[..., 0]


@both
def test_it_nears_the_best_forecast_of_a_wandering_level_and_its_intervals_cover(model):
    errors = np.random.default_rng(0).normal(size=(300, 106))
    levels = 0.4 * errors.cumsum(axis=1)
    past, actual = np.split(levels + 0.6 * errors, [100], axis=1)
    result = forecast(model, *past, horizon=6)
    assert np.abs(result.mean[..., 0] - actual).mean() < 1.04 * np.abs(levels[:, 99:100] - actual).mean()
    low, high = np.moveaxis(result.at([0.1, 0.9])[:, :, 0], -1, 0)
    assert np.mean((low < actual) & (actual < high)) == pytest.approx(0.8, abs=0.04)


@both
def test_it_finds_little_season_in_noise(model):
    result = forecast(model, *np.random.default_rng(0).normal(size=(100, 48)), season=12)
    assert result.mean.std(axis=1).mean() < 0.3  # the plain mean of each phase would vary by 0.5


@both
def test_it_follows_a_season_that_changes(model):
    angle = 2 * np.pi * np.arange(156) / 12
    truth = np.sin(angle + np.linspace(0, np.pi / 2, 156))
    values = truth[:144] + np.random.default_rng(0).normal(0, 0.2, 144)
    assert np.abs(forecast(model, values, season=12).mean.ravel() - truth[144:]).mean() < 0.3


@both
def test_a_gap_at_the_end_is_the_same_as_a_longer_horizon(model):
    values = seasonal(60)
    late = forecast(model, np.r_[values, np.full(5, np.nan)], season=12, horizon=7)
    np.testing.assert_allclose(late.quantiles, forecast(model, values, season=12).quantiles[:, 5:], rtol=1e-9)


@both
def test_three_values_are_too_few(model):
    assert np.isnan(forecast(model, [1, 2, np.nan, 4]).quantiles).all()


def test_a_trend_can_be_fixed():
    values = np.arange(40) + np.random.default_rng(0).normal(0, 0.3, 40)
    none, damped, linear = (np.diff(forecast(ETS(trend=t), values).mean.ravel()) for t in ("none", "damped", "linear"))
    assert (none == 0).all()
    assert (np.diff(damped) < 0).all()
    np.testing.assert_allclose(linear, 1, atol=0.03)


def test_a_season_can_be_fixed():
    def swing(season):
        mean = forecast(ETS(season=season, trend="linear"), seasonal(72), season=12, horizon=48).mean.reshape(4, 12)
        return mean[:, 3] - mean[:, 9]

    assert (swing("none") < 0).all()
    np.testing.assert_allclose(np.diff(swing("additive")), 0, atol=1e-9)
    assert (np.diff(swing("multiplicative")) > 1).all()


def test_only_a_multiplicative_error_swells_with_the_season():
    additive, multiplicative = (
        width(forecast(ETS(error=error), seasonal(72), season=12))[0] for error in ("additive", "multiplicative")
    )
    assert multiplicative[3] > 1.2 * multiplicative[9]
    assert additive[3] < additive[9]


@pytest.mark.parametrize("model", [ETS(error="multiplicative"), ETS(season="multiplicative")], ids=str)
def test_multiplicative_forms_leave_negative_series_to_another_model(model):
    assert not model.abilities.negatives
    assert np.isnan(forecast(model, seasonal(48) - 110, season=12).mean).all()


def test_an_unknown_form_is_refused():
    with pytest.raises(OptionError, match="trend must be one of"):
        ETS(trend="cubic")
