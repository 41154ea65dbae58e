import pandas as pd
import pytest

from foretell.errors import DataError
from tests.tables.samples import csv, dates, times_of, values_of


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
