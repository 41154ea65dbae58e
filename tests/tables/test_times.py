import numpy as np
import pandas as pd
import pytest

from foretell.errors import DataError, OptionError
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
        ("2020-01-01", pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"), "trading days", (5,)),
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


@pytest.mark.parametrize(
    ("freq", "form"),
    [
        *(("D", form) for form in ("%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%Y/%m/%d")),
        *(("D", form) for form in ("%d-%b-%y", '"%B %d, %Y"', '"%a, %d %b %Y"', "%d%b%Y", "%Y-%m-%dT00:00:00")),
        *(("MS", form) for form in ("%Y-%m", "%b-%y", "%B %Y", "%m/%Y", "%YM%m", "%Y%m", "%Y.%m", "%Y %b")),
        *(("MS", form) for form in ("%d/%m/%Y", "%m/%d/%Y", "%m.%Y", "%y-%b")),
        *(("h", form) for form in ("%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%dT%H%M%S")),
        ("W-MON", "%G-W%V"),
        ("YS", "%Y"),
    ],
)
def test_dates_as_people_write_them(read, freq, form):
    times = pd.date_range("1998-01-12", periods=40, freq=freq)
    assert list(times_of(read(csv(times.strftime(form))))) == list(times)


@pytest.mark.parametrize(
    ("cells", "first", "name"),
    [
        (["2023Q3", "2023Q4", "2024Q1"], "2023-07-01", "quarterly"),
        (["Q3 2023", "Q4 2023", "Q1 2024"], "2023-07-01", "quarterly"),
        (["2023年第3季度", "2023年第4季度", "2024年第1季度"], "2023-07-01", "quarterly"),
        (["2024年1月30日", "2024年1月31日", "2024年2月1日"], "2024-01-30", "daily"),
        (["2023年12月", "2024年1月", "2024年2月"], "2023-12-01", "monthly"),
        (["2024年1月30日 9时", "2024年1月30日 10时", "2024年1月30日 11时"], "2024-01-30 09:00", "hourly"),
        (["févr. 2024", "mars 2024", "avr. 2024"], "2024-02-01", "monthly"),
        (["1. März 2024", "2. März 2024", "3. März 2024"], "2024-03-01", "daily"),
        (["1 de enero de 2024", "2 de enero de 2024", "3 de enero de 2024"], "2024-01-01", "daily"),
        (["March 1st 2024", "March 2nd 2024", "March 3rd 2024"], "2024-03-01", "daily"),
        (["Nov-49", "Dec-49", "Jan-50"], "1949-11-01", "monthly"),
        (["1949.0", "1949.083", "1949.167", "1949.25"], "1949-01-01", "monthly"),
        ([f"{year}-{(year + 1) % 100:02}" for year in range(1995, 2015)], "1995-01-01", "yearly"),
        (["-31536000", "0", "31536000", "63072000", "94694400", "126230400"], "1969-01-01", "yearly"),
        (["2019", "2020*", "2021 (est.)"], "2019-01-01", "yearly"),
        (["2024-01-01/2024-01-07", "2024-01-08/2024-01-14"], "2024-01-01", "weekly"),
        ([f"13.01.2024 0{hour}:00 - 13.01.2024 0{hour + 1}:00" for hour in range(3)], "2024-01-13", "hourly"),
        *(
            ([form.format(2020 + n // 4, n % 4 + 1) for n in range(6)], "2020-01-01", "quarterly")
            for form in ("{}.{}", "{}{}", "{}:0{}")
        ),
        (["2020.08", "2020.09", "2020.1", "2020.11", "2020.12", "2021.01"], "2020-08-01", "monthly"),
        (["Mo, 29.01.2024", "Di, 30.01.2024", "Mi, 31.01.2024"], "2024-01-29", "daily"),
        (["lundi 29 janvier 2024", "mardi 30 janvier 2024", "mercredi 31 janvier 2024"], "2024-01-29", "daily"),
        (["2024/1/3 上午 11:00:00", "2024/1/3 下午 12:00:00", "2024/1/3 下午 01:00:00"], "2024-01-03 11:00", "hourly"),
        (dates("2024-01-03", 3, "h", "%a %b %d %H:%M:%S %Y"), "2024-01-03", "hourly"),
        (dates("2024-01-03", 3, "h", "%d/%b/%Y:%H:%M:%S"), "2024-01-03", "hourly"),
        (dates("2024-01-01", 72, "h", "%d.%m.%Y %H:%M"), "2024-01-01", "hourly"),
        (dates("2024-01-01", 72, "h", "%m/%d/%Y %H:%M"), "2024-01-01", "hourly"),
        (["45292", "45293", "45294"], "2024-01-01", "daily"),
        (["1704067200", "1704070800", "1704074400"], "2024-01-01", "hourly"),
        (["1704067200000", "1704153600000", "1704240000000"], "2024-01-01", "daily"),
        (["2024-01-01 23:00", "2024-01-01 24:00", "2024-01-02 01:00"], "2024-01-01 23:00", "hourly"),
    ],
)
def test_other_ways_to_write_a_time(read, cells, first, name):
    table = read(csv(cells, header="date;sales", separator=";"))
    assert (times_of(table)[0], table.panel.calendar.name) == (pd.Timestamp(first), name)
    assert len(values_of(table)) == len(cells)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_datetimes_of_any_resolution_give_one_series_and_come_back_in_it(read, unit):
    times = pd.date_range("2024-01-01", periods=5, freq="h", unit=unit)
    assert times_of(read(pd.Series(range(5), times))).equals(times)
    assert times_of(read(pd.Series(range(5), times))).unit == unit


@pytest.mark.parametrize("freq", ["M", "Q", "Y", "W", "D"])
def test_periods_come_back_as_periods(read, freq):
    periods = pd.period_range("2020-01-01", periods=9, freq=freq, name="when")
    assert list(read(pd.Series(range(9), periods)).frame["when"]) == list(periods)


def test_day_or_month_first_is_refused_where_both_fit(read):
    text = csv(["03/01/2024", "03/02/2024", "03/03/2024", "03/04/2024"])
    with pytest.raises(DataError, match=r"line 2.*'03/01/2024'.*--date-format '%d/%m/%Y' or --date-format '%m/%d/%Y'"):
        read(text)
    assert read(text, date_format="%d/%m/%Y").panel.calendar.name == "monthly"
    assert read(text, date_format="%m/%d/%Y").panel.calendar.name == "daily"


def test_one_slip_does_not_turn_a_column_round(read):
    cells = dates("2020-01-01", 36, "MS", "%m/%d/%Y")
    cells[20] = "21/01/2021"
    with pytest.raises(DataError, match=r"line 22.*'21/01/2021'"):
        read(csv(cells))


def test_dates_without_a_clear_year_are_refused_with_an_option_that_works(read):
    text = csv([f"{year}-{month:02}" for year in (1, 2, 3) for month in range(1, 13)])
    with pytest.raises(DataError, match="--date-format '%y-%m'"):
        read(text)
    table = read(text, date_format="%y-%m")
    assert (table.panel.calendar.name, len(values_of(table))) == ("monthly", 36)
    with pytest.raises(DataError, match="no clear year"):
        read(csv(dates("2024-01-01", 90, "D", "%b-%d")))


def test_unreadable_dates_are_never_passed_over(read):
    text = csv([f"Week {week} of 2024" for week in range(9, 0, -1)], range(9), header="period,sales")
    with pytest.raises(DataError, match=r"--date-format.*--time none"):
        read(text)
    assert values_of(read(text, date_format="Week %V %G")) == list(range(8, -1, -1))
    assert values_of(read(text, time="none")) == list(range(9))


@pytest.mark.parametrize("cell", ["2024-02-30", "2024-13-01", "", "tomorrow"])
def test_a_row_with_a_value_and_no_time_is_named(read, cell):
    cells = dates("2024-01-01", 30, "D")
    cells[10] = cell
    with pytest.raises(DataError, match=f"line 12.*{cell!r}"):
        read(csv(cells))


@pytest.mark.parametrize(
    ("header", "form", "freq"),
    [
        ("year,month,day,hour", "%Y,%m,%d,%H", "h"),
        ("Date,Time", "%d/%m/%Y,%H.%M.%S", "3h"),
        ("date,hr", "%Y-%m-%d,%H", "h"),
        ("DATE,HOUR", "%Y%m%d,%H%M", "30min"),
        ("Year,Month", "%Y,%B", "MS"),
        ("Monat,Jahr", "%m,%Y", "MS"),
        ("年,月,日", "%Y,%m,%d", "D"),
        ("year,week", "%G,%V", "W-MON"),
        ("YEAR,DOY", "%Y,%j", "D"),
    ],
)
def test_a_time_split_over_columns(read, header, form, freq):
    times = pd.date_range("2020-12-28", periods=40, freq=freq)
    table = read(csv(times.strftime(form), header=f"{header},sales"))
    assert table.panel.schema.time == "time"
    assert list(times_of(table)) == list(times)


def test_columns_named_as_the_time_are_taken_from_the_year_down(read):
    table = read(csv(dates("2020-11-01", 5, "MS", "%Y,%m"), header="a,b,sales"), time=["a", "b"])
    assert list(next_times(table, 1)) == [pd.Timestamp("2021-04-01")]


@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
@pytest.mark.parametrize("freq", ["h", "15min"])
def test_no_hour_is_lost_or_invented_at_a_clock_change(read, start, freq):
    times = pd.date_range(start, periods=200, freq=freq, tz="Europe/Paris")
    local = csv(times.tz_localize(None), range(200))
    for table in (
        read(pd.Series(range(200), times)),
        read(csv(times, range(200)), timezone="Europe/Paris"),
        read(local, timezone="Europe/Paris"),
        read(csv(times.tz_localize(None)[::-1], range(199, -1, -1)), timezone="Europe/Paris"),
    ):
        assert times_of(table).equals(times)
        assert values_of(table) == list(range(200))
    with_offsets = read(csv(times, range(200)))
    assert list(times_of(with_offsets)) == list(times)
    assert times_of(with_offsets)[-1].utcoffset() == times[-1].utcoffset()


@pytest.mark.parametrize("freq", ["D", "MS", "B"])
def test_days_and_months_in_a_zone_stay_at_midnight(read, freq):
    times = pd.date_range("2024-02-01", periods=330, freq=freq, tz="America/New_York")
    assert next_times(read(pd.Series(1.0, times[:60])), 100).equals(times[60:160])
    assert list(times_of(read(csv(times[:60])))) == list(times[:60].tz_localize(None))


def test_without_a_zone_the_repeated_hour_is_averaged(read):
    times = pd.date_range("2024-10-27", periods=6, freq="h", tz="Europe/Paris").tz_localize(None)
    table = read(csv(times, [1, 2, 3, 5, 6, 7]))
    assert values_of(table) == [1, 2, 4, 6, 7]
    assert noted(table, "clocks went back")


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
    assert noted(read(text), "each is forecast from its own end: 'b'")
    table = read(text, gaps="zero")
    assert list(table.panel.lengths) == [10, 10]
    assert values_of(table)[-3:] == [0, 0, 0]


def test_steps_are_the_users_own(read):
    table = read("t,y\n10,1\n20,2\n40,4\n50,5\n")
    assert values_of(table) == [1, 2, None, 4, 5]
    assert list(table.times(np.zeros(1, int), table.panel.ends + 1)) == [60]
    assert list(read("time,y\n0.0,1\n0.1,2\n0.2,3\n").frame["step"]) == [1, 2, 3]


@pytest.mark.parametrize(
    "options", [{"frequency": "often"}, {"date_format": "dd/mm"}, {"timezone": "Paris"}, {"holidays": "Atlantis"}]
)
def test_bad_options_about_time_are_named(read, options):
    with pytest.raises(OptionError, match="--" + next(iter(options)).replace("_", "-")):
        read(csv(dates("2024-01-01", 5, "D")), **options)
