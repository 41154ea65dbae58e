import uuid
from datetime import datetime, timedelta

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from foretell.errors import DataError
from tests.tables.resaved import FRAME, MONTHS, SALES, saved
from tests.tables.samples import long, next_times, noted, times_of, values_of


def test_a_table_goes_back_in_the_library_it_came_in(read):
    frame = pl.from_pandas(long()).with_columns(pl.col("date").cast(pl.Date))
    assert read(frame).frame.equals(frame)
    assert read(frame.lazy()).frame.equals(frame)
    assert read(frame.with_columns(pl.col("store").cast(pl.Categorical))).frame["store"].dtype == pl.Categorical
    arrow = pa.Table.from_pandas(long())
    assert read(arrow).frame.to_pylist() == arrow.to_pylist()


@pytest.mark.parametrize("make", [list, tuple, np.array, pd.Series, pl.Series, pa.array])
def test_a_bare_sequence_counts_steps_from_one(read, make):
    assert read(make([4.0, 5.0, 7.0])).frame.to_dict("list") == {"step": [1, 2, 3], "value": [4, 5, 7]}


def test_a_series_indexed_by_years_is_yearly(read):
    assert list(next_times(read(pd.Series([1.0, 2, 3], [2020, 2021, 2022])), 1)) == [pd.Timestamp("2023")]


def test_the_callers_data_is_left_as_it_was(read):
    values = np.array([1.0, 2, 3, 4, -999, 5, -999, 6])
    table = read(values)
    assert values[4] == -999
    values[0] = 77
    assert values_of(table)[:5] == [1, 2, 3, 4, None]


def as_parquet(table):
    return saved(lambda stream: pq.write_table(table, stream))


@pytest.mark.parametrize("name", ["year", None])
@pytest.mark.parametrize("save", [pd.DataFrame.copy, pd.DataFrame.to_parquet, pa.Table.from_pandas])
def test_a_range_of_years_as_the_index_is_kept(read, save, name):
    frame = pd.DataFrame({"sales": SALES}, pd.RangeIndex(1997, 2021, name=name))
    assert list(next_times(read(save(frame)), 1)) == [pd.Timestamp("2021")]


def test_periods_that_went_through_arrow_are_times(read):
    assert list(times_of(read(pa.Table.from_pandas(FRAME.assign(date=MONTHS.to_period()))))) == list(MONTHS)


@pytest.mark.parametrize(
    ("unit", "first", "step"), [("days", 0, 1), ("minutes", 0, 15), ("seconds", 1990, 1), ("milliseconds", 0, 250)]
)
def test_durations_are_steps_and_never_dates(read, unit, first, step):
    steps = first + step * np.arange(24)
    frame = pd.DataFrame({"elapsed": pd.to_timedelta(steps, unit), "sales": SALES})
    for data in (frame[::-1], frame.to_parquet(), pl.from_pandas(frame)):
        table = read(data)
        assert table.to_pandas().to_dict("list") == {"elapsed": list(steps), "sales": SALES}
        assert noted(table, f"counted in {unit}")


def test_the_futures_durations_are_counted_as_the_datas(read):
    hours = pd.DataFrame({"elapsed": pd.to_timedelta(np.arange(25), "h"), "price": np.arange(25.0)})
    table = read(hours[:24].assign(sales=SALES), future=hours[24:], target="sales")
    assert (table.future_steps, table.panel.known.values[-1, 0]) == (1, 24)


def test_a_duration_beside_a_date_is_the_time_of_day_only_by_its_name(read):
    hours = pd.date_range("2024-01-01 12:00", periods=24, freq="h")
    frame = pd.DataFrame({"date": hours.date, "time": hours - hours.normalize(), "sales": SALES})
    assert list(times_of(read(frame))) == list(hours)
    assert list(times_of(read(FRAME.assign(wait=pd.to_timedelta(np.arange(24), "h"))))) == list(MONTHS)


KEYS = [uuid.UUID(int=2**127 + number // 6) for number in range(12)]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (pa.array([key.bytes for key in KEYS], pa.uuid()), [str(key) for key in KEYS[::6]]),
        (pa.array([key.bytes for key in KEYS], pa.binary(16)), [f"0x{key.hex}" for key in KEYS[::6]]),
        (pa.array([b"a"] * 6 + [b"b"] * 6, pa.large_binary()), ["a", "b"]),
        (pc.run_end_encode(pa.array(long()["store"].tolist())), ["a", "b"]),
    ],
)
def test_ids_of_other_arrow_types_become_text(read, ids, expected):
    table = pa.Table.from_pandas(long()).set_column(0, "store", ids)
    assert list(read(table).panel.names) == expected


def test_uuids_and_intervals_in_pandas_become_text(read):
    assert list(read(long().assign(store=KEYS)).panel.names) == [str(key) for key in KEYS[::6]]
    ages = pd.cut([20] * 6 + [50] * 6, [0, 30, 60])
    assert list(read(long().assign(store=ages)).panel.names) == ["(0, 30]", "(30, 60]"]


def test_unused_columns_of_any_type_do_no_harm(read):
    shapes = pa.array([b"\xff\x01"] * 24)
    odd = {
        "shape": shapes,
        "kind": shapes.dictionary_encode(),
        "tags": [[1]] * 24,
        "raw": pa.array(["{}"] * 24, pa.json_()),
    }
    table = pa.table({"date": MONTHS, "sales": SALES, **odd})
    assert values_of(read(table)) == values_of(read(as_parquet(table))) == SALES
    assert values_of(read(FRAME.assign(band=pd.cut(SALES, 3), month=pd.Categorical(MONTHS.to_period())))) == SALES


def test_polars_gets_the_same_instants_back_from_an_offset_that_it_has_no_zone_for(read):
    hours = pd.date_range("2024", periods=24, freq="h", tz="+05:30")
    frame = read(pl.DataFrame({"time": [hour.isoformat() for hour in hours], "sales": SALES})).frame
    assert frame["time"].to_list() == list(hours)


@pytest.mark.parametrize("zone", [dateutil.tz.tzlocal(), dateutil.tz.tzoffset("IST", timedelta(hours=5.5))])
def test_a_zone_without_a_name_keeps_its_clock(read, zone):
    hours = pd.date_range("2024-01-10", periods=24, freq="h", tz=zone)
    assert list(map(str, times_of(read(pd.Series(SALES, hours))))) == list(map(str, hours))


def test_datetimes_whose_offsets_change_keep_their_clock(read):
    def with_offsets(freq, start):
        times = pd.date_range(start, periods=24, freq=freq, tz="Europe/Berlin")
        return times, pd.DataFrame({"time": [datetime.fromisoformat(str(time)) for time in times], "sales": SALES})

    days, frame = with_offsets("D", "2024-03-20")
    assert list(times_of(read(frame))) == list(days.tz_localize(None))
    hours, frame = with_offsets("h", "2024-03-30 12:00")
    assert str(times_of(read(frame))[-1]) == str(hours[-1]) == "2024-03-31 12:00:00+02:00"


@pytest.mark.parametrize("value", [1e200, -1.7e308])
def test_a_value_too_large_to_square_is_refused_unless_it_marks_a_gap(read, value):
    frame = FRAME.assign(sales=[*SALES[:5], value, *SALES[6:]])
    for data in (frame, frame.to_csv(index=False)):
        with pytest.raises(DataError, match=r"column 'sales'.*too large.*--missing"):
            read(data)
        assert values_of(read(data, missing=(str(value),))) == [*SALES[:5], None, *SALES[6:]]


def test_years_that_nanoseconds_cannot_hold_are_kept(read):
    rows = "".join(f"{1660 + index}-01-01,{sales}\n" for index, sales in enumerate(SALES))
    assert list(times_of(read("date,sales\n" + rows)).year) == list(range(1660, 1684))
