"""What every model that forecasts each series alone must do."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.runtime.threads import Threads
from foretell.core.task import Task
from foretell.models.local.arima import ARIMA
from foretell.models.local.ets import ETS
from foretell.models.local.intermittent import Intermittent
from foretell.models.local.naive import Drift, Naive, SeasonalNaive
from foretell.models.local.theta import Theta
from tests.models.series import cut, forecast, seasonal

pytestmark = pytest.mark.filterwarnings("error")

MODELS = [Naive(), SeasonalNaive(), Drift(), Theta(), ETS(), ARIMA(), Intermittent()]


@pytest.fixture(params=MODELS, ids=str)
def model(request):
    return request.param


class Elsewhere:
    def map(self, function, items):
        return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))) for item in items]


def gappy(length, seed):
    values = seasonal(length, seed=seed)
    values[np.random.default_rng(seed).random(length) < 0.15] = np.nan
    return values


def test_a_series_is_forecast_the_same_alone_and_among_others(model):
    series = [seasonal(150), gappy(90, 1), seasonal(40, seed=2) - 120, seasonal(9), [4.0], [np.nan] * 3, np.zeros(30)]
    together = forecast(model, *series, season=12).quantiles
    for values, among in zip(series, together, strict=True):
        np.testing.assert_allclose(forecast(model, values, season=12).quantiles[0], among, rtol=1e-12)


def test_each_cutoff_is_forecast_as_if_nothing_followed(model):
    values, lengths = gappy(120, 3), [80, 81, 97, 120]
    together = forecast(model, cut(values, lengths, trained=80, season=12))
    for view, length in enumerate(lengths):
        poisoned = np.where(np.arange(120) < length, values, -1e9)
        alone = forecast(model, cut(poisoned, [length, 120], trained=80, season=12))
        np.testing.assert_array_equal(alone.quantiles[0], together.quantiles[view])
        np.testing.assert_array_equal(alone.mean[0], together.mean[view])
    assert np.isfinite(together.quantiles).all()


def test_cutoffs_inside_the_training_part_follow_their_own_rows(model):
    values = np.repeat([10.0, 50.0], 60) + np.random.default_rng(0).normal(0, 0.1, 120)
    mean = forecast(model, cut(values, [0, 55, 120], trained=120), horizon=1).mean[:, 0, 0]
    assert np.isnan(mean[0])
    np.testing.assert_allclose(mean[1:], [10, 50], rtol=0.2)


def test_cutoffs_far_apart_in_a_long_series_follow_its_level(model):
    values = np.repeat([10.0, 30.0, 20.0, 60.0], 50_000) + np.random.default_rng(0).normal(0, 0.1, 200_000)
    lengths = [30_300, 60_000, 120_100, 190_200]
    together = forecast(model, cut(values, lengths, trained=60_000), horizon=1).mean[:, 0, 0]
    np.testing.assert_allclose(together, [10, 30, 20, 60], atol=0.5)
    assert forecast(model, cut(values, lengths[2:3], trained=60_000), horizon=1).mean.item() == pytest.approx(
        together[2], rel=1e-12
    )


@pytest.mark.parametrize("factor", [1e-9, 1e12])
def test_the_forecast_scales_with_the_series(model, factor):
    values = seasonal(70)
    scaled = forecast(model, values * factor, season=12).quantiles / factor
    np.testing.assert_allclose(scaled, forecast(model, values, season=12).quantiles, rtol=1e-5)


@pytest.mark.parametrize("season", [4, 5, 7, 24, 52, 96])
def test_a_small_season_on_a_high_level_keeps_its_phase_across_gaps(model, season):
    whole = 1e9 + np.sin(2 * np.pi * np.arange(7 * season + 1) / season)
    values = whole[: 6 * season + 1].copy()
    values[[0, 2 * season, 2 * season + 1, -2, -1]] = np.nan
    error = forecast(model, values, season=season, horizon=season).mean.ravel() - whole[-season:]
    assert np.abs(error).max() < (0.02 if model.abilities.season else 2.5)


def test_a_steady_trend_goes_on(model):
    mean = forecast(model, 3.0 * np.arange(60) - 50, season=12).mean.ravel()
    if model.abilities.trend:
        np.testing.assert_allclose(mean, 3.0 * np.arange(60, 72) - 50, atol=0.5)
    else:
        assert mean.max() <= 127


@pytest.mark.parametrize("constant", [0.0, 7.0, -0.1, 1e15])
def test_a_constant_continues(model, constant):
    np.testing.assert_allclose(forecast(model, np.full(40, constant), season=12).median, constant, rtol=1e-9)


def test_odd_series_get_finite_and_ordered_forecasts(model):
    rng = np.random.default_rng(0)
    series = [
        np.r_[np.zeros(40), 100],
        np.r_[np.ones(40), 1e6, np.ones(3)],
        np.r_[seasonal(40), np.full(900, np.nan)],
        np.r_[seasonal(30), np.full(40, np.nan), seasonal(30)],
        np.where(np.arange(90) % 12 < 2, seasonal(90), np.nan),
        np.linspace(100, 0.1, 50),
        np.exp(rng.normal(0, 2, 80)),
        rng.poisson(0.2, 80),
        -seasonal(50),
        [1, 3, 2, 5, 4],
    ]
    for values, quantiles in zip(series, forecast(model, *series, season=12).quantiles, strict=True):
        assert np.abs(quantiles).max() < 50 * np.nanmax(np.abs(values))
        assert (np.diff(quantiles) >= 0).all()


def test_a_series_that_stops_being_positive_after_training_is_still_followed(model):
    values = np.r_[seasonal(60), np.zeros(40), -seasonal(20), seasonal(60)]
    assert np.abs(forecast(model, cut(values, range(60, 181), trained=60, season=12)).quantiles).max() < 5_000


def test_several_targets_are_forecast_each_as_if_alone(model):
    columns = [seasonal(50), gappy(50, 1)]
    both = forecast(model, np.column_stack(columns), season=12).quantiles[0]
    np.testing.assert_array_equal(both.swapaxes(0, 1), forecast(model, *columns, season=12).quantiles[:, :, 0])


def test_shards_pickle_report_progress_and_come_back_in_order(model, monkeypatch):
    history = History.of(Panel.of(*(seasonal(length, seed=length) for length in (30, 60, 20, 50, 40))))
    task, calls = Task(horizon=3), []
    fitted = model.restore(model.fit(history, task).state())
    expected = fitted.predict(history, task).quantiles
    monkeypatch.setattr(type(model), "shard_series", 2)
    threaded = replace(task, executor=Threads(2), progress=lambda *call: calls.append(call[1:]))
    for sharded in (replace(task, executor=Elsewhere()), threaded):
        np.testing.assert_allclose(fitted.predict(history, sharded).quantiles, expected, rtol=1e-11)
    assert set(calls) == {(0, 3), (1, 3), (2, 3), (1, 1)}
