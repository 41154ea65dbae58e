"""What `Pretrained` does on the series that its long network takes."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from foretell.core.calendar import Calendar
from foretell.core.forecast import LEVELS
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.errors import ModelFileError
from foretell.models.pretrained import Pretrained
from foretell.models.pretrained.long import predict
from foretell.models.pretrained.short import predict as short
from foretell.nn.training import Training
from tests.models.series import forecast

pytestmark = pytest.mark.filterwarnings("error")

HOURLY = Calendar(unit="hour")
DAILY = Calendar(unit="day")
WEEKLY = Calendar(unit="week")


def history_of(calendar, *series):
    return History.of(replace(Panel.of(*series, seasons=calendar.seasons), calendar=calendar))


def quantiles(calendar, values, horizon):
    return forecast(Pretrained(), history_of(calendar, values), horizon=horizon).quantiles[0, :, 0]


def median(calendar, values, horizon):
    return quantiles(calendar, values, horizon)[:, LEVELS.index(0.5)]


def traffic(days, steps_a_day=24):
    """Two rush hours on working days, and one broad afternoon at weekends."""
    day, step = np.divmod(np.arange(days * steps_a_day), steps_a_day)
    hour = step * 24 / steps_a_day
    working = 80 * np.exp(-((hour - 8) ** 2) / 3) + 60 * np.exp(-((hour - 17) ** 2) / 5)
    return 20 + np.where(day % 7 < 5, working, 45 * np.exp(-((hour - 14) ** 2) / 20))


def noise(count, size, seed=0):
    return np.random.default_rng(seed).normal(0, size, count)


@pytest.mark.parametrize("minutes", [60, 15, 5, 1])
@pytest.mark.parametrize("cutoff_hour", [0, 13])
def test_each_weekday_keeps_its_own_shape_at_any_resolution(minutes, cutoff_hour):
    day = 1440 // minutes
    clean = traffic(44, day)
    cutoff = 36 * day + cutoff_hour * day // 24
    predicted = median(Calendar(unit="minute", every=minutes), clean[:cutoff] + noise(cutoff, 3), 7 * day)
    # The same time last week is 2.4 away, and the mean day 9. Minutes are read for three weeks only.
    assert np.abs(predicted - clean[cutoff : cutoff + 7 * day]).mean() < (1.8 if minutes == 1 else 1.2)


def test_the_next_minutes_of_a_random_walk_start_from_its_last_value_with_honest_intervals():
    walks = 5000 + np.random.default_rng(0).normal(size=(100, 8 * 1440 + 10)).cumsum(axis=1)
    past = walks[:, :-10]
    actual = walks[:, -10:]
    predicted = forecast(Pretrained(), history_of(Calendar(unit="minute"), *past), horizon=10)
    assert np.abs(predicted.median[..., 0] - actual).mean() < 1.1 * np.abs(past[:, -1:] - actual).mean()
    low, high = np.moveaxis(predicted.at([0.1, 0.9])[:, :, 0], -1, 0)
    assert 0.7 < np.mean((low < actual) & (actual < high)) < 0.92


def test_a_job_at_one_minute_of_the_day_is_not_smoothed_away():
    values = 10 + 50 * (np.arange(30 * 288) % 288 == 100) + noise(30 * 288, 1)
    predicted = median(Calendar(unit="minute", every=5), values, 288)
    assert predicted[100] > 50
    assert np.delete(predicted, 100).max() < 14


@pytest.mark.parametrize("age", [5, 30, 168])
@pytest.mark.parametrize("size", [300, 1e6])
def test_a_wild_value_is_not_replayed(age, size):
    values = traffic(49) + noise(49 * 24, 3)
    wild = np.where(np.arange(len(values))[::-1] == age, size, values)
    assert np.abs(median(HOURLY, wild, 168) - median(HOURLY, values, 168)).mean() < 1.5


@pytest.mark.parametrize(("calendar", "year", "length"), [(DAILY, 364, 10), (WEEKLY, 52, 3)], ids=["daily", "weekly"])
def test_one_event_a_year_ago_is_not_taken_for_a_season(calendar, year, length):
    values = 100 + noise(int(1.6 * year), 5)
    values[-year + 2 : -year + 2 + length] += 60
    assert median(calendar, values, 2 * length + 2).max() < 100 + 60 / 3


def test_a_vacation_that_came_at_this_time_before_is_expected():
    days = np.arange(3 * 364 + 60)
    clean = (100 - 30 * (days % 7 > 4)) * np.where(np.abs(days % 364 - 30) < 14, 0.6, 1)
    past = clean[:-60] + noise(3 * 364, 2)
    assert np.abs(median(DAILY, past, 60) - clean[-60:]).mean() < 5


def test_a_daily_trend_goes_on_for_a_year():
    line = 100 + 0.5 * np.arange(1100.0)
    predicted = median(DAILY, line[:735] + noise(735, 3), 365)
    assert abs(predicted[-1] - line[-1]) < 0.25 * 0.5 * 365


def test_closed_days_stay_at_zero_and_open_ones_do_not_sink():
    hours = np.arange(10 * 168)
    is_open = hours // 24 % 7 < 5
    values = is_open * np.exp(3 + np.convolve(noise(len(hours), 0.1), np.ones(12), "same"))
    predicted = median(HOURLY, values, 20 * 24)
    assert np.abs(predicted[~is_open[:480]]).mean() < 0.5
    assert np.abs(predicted[is_open[:480]].mean() - np.exp(3)) < 3


@pytest.mark.parametrize("gap", [1, 23, 24, 200])
def test_a_gap_at_the_end_is_forecast_across(gap):
    values = traffic(30) + noise(720, 3)
    after = quantiles(HOURLY, np.r_[values, np.full(gap, np.nan)], 30)
    np.testing.assert_allclose(after, quantiles(HOURLY, values, gap + 30)[gap:], rtol=1e-4)


def test_a_few_values_after_a_long_gap_are_not_taken_for_certain():
    values = np.r_[traffic(30) + noise(720, 3), np.full(2000, np.nan), 21, 21]
    assert np.isfinite(quantiles(HOURLY, np.r_[values, 25], 5)).all()
    assert np.ptp(quantiles(HOURLY, np.r_[values, 25], 5)[0]) > 1


@pytest.mark.parametrize("level", [0.0, -3.5, 1e12])
@pytest.mark.parametrize("calendar", [HOURLY, DAILY, WEEKLY], ids=lambda calendar: calendar.name)
def test_a_constant_stays_constant(calendar, level):
    assert (quantiles(calendar, np.full(500, level), 30) == level).all()


@pytest.mark.parametrize("factor", [1e-30, 7, 1e30])
def test_units_do_not_matter(factor):
    values = traffic(400) + noise(9600, 3)
    np.testing.assert_allclose(
        quantiles(HOURLY, factor * values, 48) / factor, quantiles(HOURLY, values, 48), rtol=1e-4
    )


def test_batches_change_no_forecast(monkeypatch):
    values = traffic(400) + noise(9600, 3)
    history = history_of(HOURLY, values, values[:100], np.r_[values[:700], np.nan, np.nan], values[:130])
    whole = forecast(Pretrained(), history, horizon=100).quantiles
    monkeypatch.setattr(predict, "MOST_FORECASTS", 30)
    np.testing.assert_allclose(forecast(Pretrained(), history, horizon=100).quantiles, whole, atol=0.02)  # of 100


def test_a_long_horizon_takes_little_more_memory_than_its_forecast():
    history = history_of(HOURLY, *[traffic(70) + noise(1680, 3, seed) for seed in range(30)])
    tracemalloc.start()
    predicted = forecast(Pretrained(), history, horizon=10_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5 * predicted.quantiles.nbytes
    assert 15 < predicted.median.min() < predicted.median.max() < 110


def test_a_model_saved_without_the_long_network_forecasts_with_the_short_one():
    history = history_of(HOURLY, traffic(30) + noise(720, 3))
    task = Task(horizon=30)
    fitted = Pretrained().fit(history, task)
    state = fitted.state()
    whole = fitted.predict(history, task).quantiles
    np.testing.assert_array_equal(Pretrained().restore(state).predict(history, task).quantiles, whole)

    old = Pretrained().restore({"weights": state["weights"], "epochs": {}}).predict(history, task).quantiles
    expected = short.predict(fitted.parts["short"].single_precision(), history, np.zeros(1, int), 30, lambda: None)
    np.testing.assert_array_equal(old[:, :, 0], expected)
    assert np.abs(old - whole).max() > 1
    with pytest.raises(ModelFileError, match="do not fit"):
        Pretrained().restore(state | {"long_weights": state["weights"]})


def test_fine_tuning_learns_what_no_generated_series_does():
    # Each hour undoes the same hour of the day before.
    days = np.random.default_rng(0).normal(size=(20, 61, 24))
    for day in range(1, 61):
        days[:, day] = 0.4 * days[:, day] - 0.9 * days[:, day - 1]
    history = history_of(HOURLY, *days[:, :-1].reshape(20, -1))
    task = Task(horizon=24)
    tuning = Pretrained(training=Training(steps=150, learning_rate=2e-3))
    fitted = tuning.fit(history, task)
    tuned = fitted.predict(history, task)
    errors = [
        np.abs(each.median[..., 0] - days[:, -1]).mean()
        for each in (tuned, forecast(Pretrained(), history, horizon=24))
    ]
    assert errors[0] < 0.8 * errors[1]
    np.testing.assert_array_equal(tuning.restore(fitted.state()).predict(history, task).quantiles, tuned.quantiles)
    assert [bool(card.epochs) for card in fitted.networks()] == [False, True]
