"""What the calendar does to a series, under the default model."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

from foretell.core.calendar import Calendar
from foretell.models.regression.dates import Almanac, Days
from tests.everyday import assert_near, forecast, generator, noted, table, times, weekly_pattern, yearly_pattern


def from_easter(days):
    return np.array([(day.date() - easter(day.year)).days for day in days])


RECURRING = {
    "a fixed date": ("2024-10-25", lambda days: np.where(days.strftime("%m-%d") == "10-31", 2.5, 1)),
    "a summer stop": ("2024-07-28", lambda days: np.where((days.month == 8) & (days.day <= 14), 0.3, 1)),
    "a closed date": ("2024-04-24", lambda days: np.where(days.strftime("%m-%d") == "05-01", 0, 1)),
    "the month's last day": ("2024-02-20", lambda days: np.where(days.is_month_end, 1.8, 1)),
    "its last working day": ("2024-03-20", lambda days: np.where(days == days + pd.offsets.BMonthEnd(0), 1.8, 1)),
    "its first Friday": ("2024-02-25", lambda days: np.where((days.day <= 7) & (days.day_of_week == 4), 1.6, 1)),
    "a payday before a weekend": (
        "2024-06-05",
        lambda days: np.where((days.day <= 15) & ((days + pd.offsets.BDay()).day > 15) & (days.day_of_week < 5), 2, 1),
    ),
    "Easter Saturday": ("2024-03-22", lambda days: np.where(from_easter(days) == -1, 2, 1)),
}


@pytest.mark.parametrize("kind", RECURRING)
def test_a_day_that_recurs_is_forecast_on_its_date(kind):
    end, factor = RECURRING[kind]
    days = times(end, 1500)
    result = forecast(table(days, weekly_pattern(days) * factor(days)), 21)
    assert_near(result, lambda ahead: weekly_pattern(ahead) * factor(ahead), 0.06, 0.3)


def test_a_date_is_learned_from_two_years_of_many_series():
    days = times("2024-12-15", 800)
    rng = generator()

    def expected(days):
        return weekly_pattern(days) * np.where(days.strftime("%m-%d") == "12-24", 2, 1)

    shops = pd.concat(table(days, expected(days), 0.15, rng, shop=f"s{number}") for number in range(12))
    assert_near(forecast(shops), expected, 0.05, 0.3)


def test_a_holiday_acts_on_the_days_around_it():
    def expected(days):
        offsets = from_easter(days)
        return weekly_pattern(days) * np.select([offsets == -3, offsets == -2, offsets == 2], [1.8, 0.2, 1.4], 1)

    days = times("2024-03-24", 1500)
    assert_near(forecast(table(days, expected(days)), holidays="DE"), expected, 0.05, 0.25)


def test_a_holiday_changes_the_shape_of_an_hourly_day():
    calendar = holidays.US(years=range(2022, 2026))

    def expected(hours):
        working = (hours.day_of_week < 5) & ~np.isin(hours.date, list(calendar))
        return 100 + 150 * working * np.clip(np.sin((hours.hour - 6) / 14 * np.pi), 0, None)

    hours = times("2024-07-02 23:00", 9000, "h")
    assert_near(forecast(table(hours, expected(hours)), holidays="US"), expected, 0.07)


def test_a_holiday_keeps_its_identity_when_it_is_estimated_or_shares_its_day():
    calendar = Calendar(unit="day", country="AE")
    names = Almanac(calendar, calendar.ticks(np.array(["2021-01-01", "2035-12-31"], "M8[us]"))).holidays
    assert "Eid al-Fitr" in names
    assert not any("estimated" in name or ";" in name for name in names)


def test_a_run_up_to_easter_moves_between_months():
    days = pd.date_range("2012-01-01", "2024-12-31")
    offsets = from_easter(days)
    months = pd.Series(np.where((offsets >= -10) & (offsets <= -1), 18.0, 10.0), days).resample("MS").sum()
    data = table(months.index[:-12], months[:-12], 0.015)
    assert_near(forecast(data, holidays="DE"), months[-12:], 0.025, 0.08)


@pytest.mark.parametrize(("counted", "frequency"), [(range(5), "MS"), ((5,), "MS"), (range(7), "ME"), (range(5), "QS")])
def test_a_period_is_as_large_as_the_days_that_it_holds(counted, frequency):
    days = pd.date_range("2009-01-01", "2024-12-31")
    periods = pd.Series(100.0 * days.day_of_week.isin(counted), days).resample(frequency).sum()
    data = table(periods.index[:-8], periods[:-8], 0.004)
    assert_near(forecast(data, 8), periods[-8:], 0.007, 0.018)


def test_series_that_ignore_the_calendar_get_no_date_effects():
    rng = generator()
    for when, pattern in ((times("2024-06-30", 1200), weekly_pattern), (times("2024-06", 100, "MS"), yearly_pattern)):
        fitted = forecast(table(when, pattern(when), 0.1, rng)).forecaster.predictor.fitted
        assert fitted.state()["regression"]["terms"] == []


@pytest.mark.parametrize(("country", "word"), [("UA", "few or no holidays"), ("GB", "Easter Monday")])
def test_a_calendar_that_lacks_days_gets_a_note(country, word):
    days = times("2024-06-30", 400)
    assert noted(forecast(table(days, weekly_pattern(days)), model="linear", holidays=country), word)


@pytest.mark.parametrize("country", ["US", "GB-ENG", "DE-Augsburg", "FR", "CN"])
def test_a_whole_calendar_gets_none(country):
    days = times("2024-06-30", 400)
    assert not noted(forecast(table(days, weekly_pattern(days)), model="linear", holidays=country), "calendar")


def test_days_are_counted_into_the_period_that_holds_them():
    calendar = Calendar(unit="month")
    almanac = Almanac(calendar, calendar.ticks(np.array(["2024-02-01", "2024-03-01", "2024-04-01"], "M8[us]")))
    assert almanac.count(Days("any", 0)).tolist() == [29, 31, 30]
    assert almanac.count(Days("working", 1)).tolist() == [21, 21, 22]
    assert almanac.count(Days("days from Easter", 0, -2, 4)).tolist() == [0, 3, 4]
