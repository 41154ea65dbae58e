import numpy as np
import pandas as pd
import pytest

from foretell.errors import DataError, OptionError
from tests.tables.samples import csv, dates, next_times, noted, times_of, values_of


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


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Yr;Mn", "%Y;%m"),
        ("yr;mth", "%Y;%m"),
        ("Y;M", "%Y;%m"),
        ("Calendar Year;Month No", "%Y;%m"),
        ("Year;Per", "%Y;%b"),
        ("Date", "%Y,%m"),
        ("Zeitraum", "%m,%Y"),
    ],
)
def test_months_under_short_names_or_with_a_comma_are_one_series(read, header, form):
    table = read(csv(dates("2015-01-01", 60, "MS", form), header=f"{header};level", separator=";"), target="level")
    assert list(times_of(table)) == list(pd.date_range("2015-01-01", periods=60, freq="MS"))


def test_times_in_an_unknown_form_are_not_passed_over(read):
    with pytest.raises(DataError, match=r"column 'Когда'.*--date-format.*--time none"):
        read(csv(dates("2015-01-01", 60, "MS", "м%m %Y г."), header="Когда,level"))


@pytest.mark.parametrize("mark", ", '")
def test_years_that_a_spreadsheet_gave_a_mark_for_thousands(read, mark):
    years = [f"{year:,}".replace(",", mark) for year in range(1995, 2005)]
    assert list(times_of(read(csv(years, header="Year;level", separator=";"))).year) == list(range(1995, 2005))
    months = [f"{year};{month}" for year in years for month in range(1, 13)]
    table = read(csv(months, header="Yr;Mn;level", separator=";"))
    assert list(times_of(table)) == list(pd.date_range("1995", periods=120, freq="MS"))
