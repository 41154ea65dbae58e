import numpy as np
import pandas as pd
import pytest

from foretell.errors import DataError
from tests.tables.samples import csv, dates, next_times, noted, times_of, values_of


@pytest.mark.parametrize(
    ("start", "freq", "name", "seasons"),
    [
        ("2020-01-01", "MS", "monthly", (12,)),
        ("2020-01-15", pd.DateOffset(months=1), "monthly", (12,)),
        ("2020-01-31", "ME", "monthly", (12,)),
        ("2020-01-31", "BME", "monthly", (12,)),
        ("2020-01-01", "BMS", "monthly", (12,)),
        ("2020-02-01", "QS-FEB", "quarterly", (4,)),
        ("2020-03-31", "QE", "quarterly", (4,)),
        ("1960-06-30", "YE-JUN", "yearly", (1,)),
        ("1850-01-01", "5YS", "every 5 years", (1,)),
        *((f"2020-01-0{day}", "7D", "weekly", (52,)) for day in range(1, 8)),
        ("2020-01-03", "14D", "every 2 weeks", (26,)),
        ("2020-01-03", "28D", "every 4 weeks", (13,)),
        ("2020-01-03", "30D", "every 30 days", (1,)),
        ("2020-01-01", "D", "daily", (7, 365)),
        ("2020-01-01 09:00", "D", "daily", (7, 365)),
        ("1969-12-01", "B", "trading days", (5,)),
        ("2020-01-01", pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"), "open days (Sun to Thu)", (5,)),
        ("2020-01-01", pd.offsets.CustomBusinessDay(weekmask="Tue Thu Sat"), "open days (Tue, Thu, Sat)", (3,)),
        ("2020-01-01", pd.offsets.CustomBusinessDay(weekmask="Sat Sun"), "open days (Sat, Sun)", (2,)),
        ("2020-01-01", pd.offsets.CustomBusinessDay(weekmask="Mon Thu"), "open days (Mon, Thu)", (2,)),
        ("2020-01-01 09:00", "bh", "hourly", (8, 40)),
        ("2020-01-01 00:30", "h", "hourly", (24, 168)),
        ("2020-01-01", "15min", "every 15 minutes", (96, 672)),
        ("2020-01-01", "6h", "every 6 hours", (4, 28)),
        ("2020-01-01", "100ms", "every 100 milliseconds", (600, 36000)),
    ],
)
def test_future_times_keep_the_habit_of_the_past_despite_gaps(read, start, freq, name, seasons):
    times = pd.date_range(start, periods=80, freq=freq)
    table = read(csv(times[:66].delete([7, 30])))
    assert (table.panel.calendar.name, table.panel.seasons) == (name, seasons)
    assert list(times_of(table)) == list(times[:66])
    assert list(next_times(table, 14)) == list(times[66:])
    assert [index for index, value in enumerate(values_of(table)) if value is None] == [7, 30]


def test_trading_days_skip_weekends_and_keep_holidays_as_gaps(read):
    days = dates("2024-11-01", 61, "B")
    table = read(csv([day for day in days if day not in ("2024-12-25", "2025-01-01")] + ["2024-11-10"]))
    assert values_of(table).count(None) == 2
    assert noted(table, "Left out 1 row")
    assert set(next_times(table, 20).day_of_week) == {0, 1, 2, 3, 4}
    assert read(csv(days), frequency="daily").panel.calendar.name == "daily"


def test_a_shop_that_has_begun_to_open_at_weekends_keeps_those_rows(read):
    table = read(csv(dates("2022-01-03", 500, "B") + dates("2023-12-02", 30, "D")))
    assert (table.panel.calendar.name, len(values_of(table)) - values_of(table).count(None)) == ("daily", 530)


def test_weeks_moved_by_a_holiday_and_a_sensor_that_drifts_are_put_on_the_grid(read):
    weeks = pd.date_range("2024-01-05", periods=30, freq="7D")
    table = read(csv(weeks - pd.to_timedelta(1 * (np.arange(30) == 12), "D")))
    assert list(times_of(table)) == list(weeks)
    assert noted(table, "Moved 1 time")
    minutes = pd.date_range("2024-01-05", periods=200, freq="5min")
    drift = pd.to_timedelta(np.random.default_rng(0).integers(-4, 5, 200), "s")
    assert list(times_of(read(csv(minutes + drift)))) == list(minutes)


@pytest.mark.parametrize("year", ["2042", "2025", "1024"])
def test_a_mistyped_year_is_named(read, year):
    cells = dates("2024-05-01", 500, "min", "%Y-%m-%d %H:%M")
    cells[99] = year + cells[99][4:]
    with pytest.raises(DataError, match=f"line 101.*{year}-05-01 01:39"):
        read(csv(cells))


def test_a_vast_grid_is_refused_before_it_is_made(read):
    cells = [time for year in ("2004", "2024") for time in dates(year, 50, "s", "%Y-%m-%d %H:%M:%S")]
    with pytest.raises(DataError, match=r"line 52.*over the limit"):
        read(csv(cells))


def test_events_at_uneven_times_are_summed_on_request(read):
    seconds = np.sort(np.random.default_rng(1).integers(0, 40 * 86400, 70))
    orders = pd.Series(5.0, pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s"))
    text = csv(orders.index, orders)
    with pytest.raises(DataError, match=r"--frequency.*--duplicates sum"):
        read(text)
    expected = orders.resample("D").sum()
    table = read(text, frequency="daily", duplicates="sum")
    assert 0 in values_of(table)
    assert values_of(table) == list(expected)


def test_scattered_days_are_events_too(read):
    days = np.sort(np.random.default_rng(0).choice(dates("2024-01-01", 200, "D"), 50, replace=False))
    with pytest.raises(DataError, match=r"--duplicates sum.*--gaps missing"):
        read(csv(days))
    assert read(csv(days), gaps="missing").panel.calendar.name == "daily"


def test_an_unfinished_month_is_left_out_of_a_sum(read):
    text = csv(dates("2024-01-20", 112, "D"), [1] * 112)
    table = read(text, frequency="monthly", duplicates="sum")
    assert values_of(table) == [29, 31, 30]
    assert noted(table, "last month, 2024-05-01")
    assert noted(table, "first month, 2024-01-01")
    assert values_of(read(text, frequency="MS", duplicates="mean")) == [1] * 5
    assert values_of(read(csv(dates("2024-01-01", 65, "B"), [1] * 65), frequency="M", duplicates="sum")) == [23, 21, 21]
    with pytest.raises(DataError, match=r"same month.*--duplicates"):
        read(text, frequency="monthly")


def test_small_counts_without_zeros_are_refused_until_the_gaps_are_explained(read):
    days = np.array(dates("2024-01-01", 90, "D"))
    sold = np.random.default_rng(2).poisson(0.6, 90)
    sold[[0, -1]] = 1
    text = csv(days[sold > 0], sold[sold > 0])
    with pytest.raises(DataError, match=r"--gaps zero.*--gaps missing"):
        read(text)
    assert values_of(read(text, gaps="zero")) == list(sold)
    assert values_of(read(text, gaps="missing")) == [count or None for count in sold]


def test_series_that_stop_early_are_named_and_zero_gaps_end_them_together(read):
    days = dates("2024-01-01", 10, "D")
    text = csv([f"a,{day}" for day in days] + [f"b,{day}" for day in days[:7]], header="item,date,sales")
    assert noted(read(text), "stop earlier: 'b' (to 2024-01-07)")
    table = read(text, gaps="zero")
    assert list(table.panel.lengths) == [10, 10]
    assert values_of(table)[-3:] == [0, 0, 0]


def test_opening_hours_on_a_few_weekdays_survive_a_holiday_and_a_stray_evening(read):
    hours = pd.date_range("2024-01-01", periods=24 * 77, freq="h")
    hours = hours[hours.day_of_week.isin([1, 3, 5]) & (hours.hour >= 9) & (hours.hour < 15)]
    past = hours[:180]
    table = read(csv([*past[past.normalize() != "2024-01-18"], pd.Timestamp("2024-02-02 19:00")]))
    assert table.panel.seasons == (6, 18)
    assert list(next_times(table, 18)) == list(hours[180:])


def test_weeks_that_move_from_mondays_to_fridays_are_not_two_open_days(read):
    with pytest.raises(DataError, match=r"evenly spaced|off the grid"):
        read(csv(dates("2023-01-02", 30, "7D") + dates("2023-08-04", 30, "7D")))
