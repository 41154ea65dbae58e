"""Seasons are places on the local clock and the calendar, for every model."""

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.core.history import History
from foretell.models.wrappers.aligned import Aligned
from tests.everyday import assert_near, forecast, table, times

MODELS = ["seasonal-naive", "theta", "ets", "linear", "trees", "pretrained", "Auto(effort='fast')"]


def office(when):
    return np.where((when.hour >= 9) & (when.hour < 17), 400.0, 100.0)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("end", ["2024-03-09 20:00", "2024-03-10 12:00", "2024-11-02 23:00", "2024-11-04 05:00"])
def test_office_hours_stay_where_they_are_when_the_clocks_change(model, end):
    hours = times(end, 700, "h", tz="America/New_York")
    result = forecast(table(hours, office(hours), 0.02), 48, model=model)
    assert result.frame["t"].diff().dropna().eq(pd.Timedelta(hours=1)).all()
    assert_near(result, office, 0.05, 0.3)


@pytest.mark.parametrize(
    ("zone", "end"), [("Europe/London", "2024-10-27 01:15Z"), ("Australia/Lord_Howe", "2024-10-05 09:00Z")]
)
def test_short_steps_across_a_change_of_any_size(zone, end):
    when = times(end, 1500, "15min").tz_convert(zone)
    assert_near(forecast(table(when, office(when), 0), 120, model="seasonal-naive"), office, 1e-9)


def test_a_backtest_across_a_clock_change_is_exact_for_an_exact_season():
    hours = times("2024-04-05", 600, "h", tz="Europe/Paris")
    tested = ft.backtest(table(hours, office(hours), 0), 24, model="seasonal-naive", test_size=240, step=5)
    assert tested.scores["mae"][0] == 0


def peak(weeks):
    return np.where(weeks.isocalendar().week.to_numpy() == 47, 300.0, 100.0)


@pytest.mark.parametrize("model", [*MODELS, "Regressed(model=theta)"])
@pytest.mark.parametrize("day", ["W-MON", "W-SUN"])
def test_a_peak_keeps_its_week_after_a_week_53(model, day):
    weeks = times("2021-10-20", 280, day)
    assert_near(forecast(table(weeks, peak(weeks), 0.02), 13, model=model), peak, 0.07, 0.45)


def test_a_week_53_within_the_horizon_does_not_move_what_follows():
    def january(weeks):
        return np.where(weeks.isocalendar().week.to_numpy() == 3, 300.0, 100.0)

    weeks = times("2020-12-07", 200, "W-MON")
    assert_near(forecast(table(weeks, january(weeks), 0), 10, model="seasonal-naive"), january, 1e-9)


def test_a_series_with_no_yearly_peak_keeps_its_week_53():
    weeks = times("2020-12-14", 200, "W-MON")
    frame = forecast(table(weeks, np.arange(200.0), 0), 6, model="ets").frame
    np.testing.assert_allclose(frame["forecast"], np.arange(200, 206), atol=0.3)


def test_a_season_of_365_days_skips_the_leap_day():
    def christmas(days):
        return np.where(days.strftime("%m-%d") == "12-25", 10.0, 100.0)

    days = times("2024-12-15", 900)
    assert_near(forecast(table(days, christmas(days), 0), model="seasonal-naive", season=365), christmas, 1e-9)


def test_a_week_53_is_left_out_only_once():
    weeks = times("2021-10-20", 280, "W-MON")
    once = Aligned().adapt(History.of(ft.read(table(weeks, peak(weeks))).panel), 0).history
    assert once.lengths.tolist() == [279]
    assert Aligned().adapt(once, 0).history is once
