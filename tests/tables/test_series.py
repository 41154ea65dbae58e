import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import foretell as ft
from foretell.errors import DataError, ModelFileError, OptionError
from foretell.tables.layout import Layout
from tests.tables.samples import csv, dates, next_times, noted, values_of


def long(ids=("a", "b"), steps=6, start="2024-01-01", freq="D", names=("store", "date", "sales")):
    index = pd.MultiIndex.from_product([ids, pd.date_range(start, periods=steps, freq=freq)], names=names[:2])
    return pd.DataFrame({names[2]: np.arange(len(index)) + 100.0}, index).reset_index()


def planned(frame):
    return frame.assign(price=frame["date"].dt.day + 100.0 * (frame["store"] == "b"), event=frame["date"].dt.day_name())


@pytest.mark.parametrize("ids", [["007", "7", "NA"], [2, 10, 33], ["=1+1", "null", "été"]])
@pytest.mark.parametrize("form", ["csv", "frame", "category"])
def test_shuffled_rows_give_the_same_series_under_the_same_ids(read, ids, form):
    frame = long(ids).sample(frac=1, random_state=0)
    data = {"csv": frame.to_csv(index=False), "frame": frame, "category": frame.astype({"store": "category"})}[form]
    result = read(data).frame
    assert result.astype({"store": object}).equals(long(ids).astype({"store": object}))
    assert (result["store"].dtype == "category") == (form == "category")


@pytest.mark.parametrize("names", [("unique_id", "ds", "y"), ("item_id", "timestamp", "target")])
def test_the_peers_columns_need_no_options(read, names):
    frame = long(names=names).assign(price=1.5)
    for data in (frame, frame.set_index(list(names[:2])), frame.to_csv(index=False)):
        schema = read(data).panel.schema
        assert (*schema.ids, schema.time, *schema.targets) == names


def test_several_columns_can_name_a_series(read):
    frame = pd.concat([long([1, 2], names=("a", "date", "sales")).assign(kind=kind, note="x") for kind in "pq"])
    table = read(frame.to_csv(index=False))
    assert sorted(table.panel.names) == ["p / 1", "p / 2", "q / 1", "q / 2"]


def test_a_code_that_varies_along_one_series_is_no_id(read):
    frame = long(["a"], 60).drop(columns="store").assign(weather_code=np.random.default_rng(0).integers(0, 3, 60))
    assert read(frame, target="sales").panel.schema.ids == ()


def test_series_over_different_periods_are_told_apart_in_any_order(read):
    frame = pd.concat([long(["a"], 20), long(["b"], 20, "2025-01-01")]).sample(frac=1, random_state=0)
    assert list(read(frame).panel.lengths) == [20, 20]


@pytest.mark.parametrize("unit", ["D", "s"])
def test_orders_are_summed_over_their_customers(read, unit):
    random = np.random.default_rng(0)
    times = np.datetime64("2024-01-01", "s") + random.integers(0, 60 * 86400, 300).astype("m8[s]")
    frame = pd.DataFrame(
        {"date": times.astype(f"M8[{unit}]"), "customer_id": random.integers(0, 150, 300), "paid": 2.5}
    )
    table = read(frame, target="paid", frequency="daily", duplicates="sum")
    assert (len(table.panel), sum(values_of(table))) == (1, 750)


def test_short_series_among_long_ones_are_kept(read):
    frame = pd.concat([long([f"s{steps}"], steps, freq="MS") for steps in (1, 2, 30, 5)])
    assert list(read(frame).panel.lengths) == [1, 2, 30, 5]


@pytest.mark.parametrize("freqs", [("W-MON", "W-FRI"), ("MS", "ME"), ("QS-JAN", "QS-FEB"), ("YE-JUN", "YS")])
def test_each_series_keeps_its_own_way_of_dating_a_period(read, freqs):
    frames = [planned(long([name], 9, freq=freq)) for name, freq in zip("ab", freqs, strict=True)]
    future = pd.concat([frame[6:] for frame in frames]).drop(columns="sales")
    table = read(pd.concat([frame[:6] for frame in frames]), future=future)
    assert list(table.panel.lengths) == [6, 6]
    assert table.frame.drop(columns="sales").equals(pd.concat(frames, ignore_index=True).drop(columns="sales"))


def test_one_duplicate_among_thousands_of_series_is_found(read):
    frame = long([f"s{index:04}" for index in range(2000)])
    twin = frame.iloc[[7001]]
    merged = read(pd.concat([frame, twin]))
    assert values_of(merged) == list(frame["sales"])
    assert noted(merged, "Merged 1 row identical")
    conflict = pd.concat([frame, twin.assign(sales=1.0)]).to_csv(index=False)
    with pytest.raises(DataError, match=r"line 12002.*'2024-01-06' of series 's1166'.*line 7003.*--duplicates"):
        read(conflict)
    for how, expected in {"sum": 7102, "mean": 3551, "first": 7101, "last": 1, "min": 1, "max": 7101}.items():
        assert read(conflict, duplicates=how).frame.query("store == 's1166'")["sales"].iloc[-1] == expected


def test_where_several_columns_could_be_the_target_they_are_listed(read):
    frame = long(["a"]).drop(columns="store").assign(cost=1.0)
    with pytest.raises(DataError, match=r"'sales', 'cost'.*--target"):
        read(frame.to_csv())
    with pytest.raises(DataError, match=r"'date', 'sales', 'cost'. Did you mean 'sales'"):
        read(frame, target="sale")
    assert read(frame, target=["cost", "SALES"]).panel.schema.targets == ("cost", "sales")
    assert read(frame, target="*").panel.schema.targets == ("sales", "cost")


def test_future_rows_are_joined_by_id_and_time_whatever_their_order(read):
    future = planned(long(["b", "c", "a"], 5, "2024-01-05")).drop(columns="sales").sample(frac=1, random_state=0)
    table = read(planned(long()), future=future.to_csv(index=False))
    assert table.future_steps == 3
    assert noted(table, "the data lacks: 'c'")
    assert table.frame.drop(columns="sales").equals(planned(long(steps=9)).drop(columns="sales"))
    assert list(table.panel.lengths) == [6, 6]
    table.require_future(3)
    with pytest.raises(DataError, match=r"'price', 'event' cover 3 of the 4 steps.*2024-01-10"):
        table.require_future(4)


def test_a_missing_future_row_is_named(read):
    future = planned(long(steps=3, start="2024-01-07")).drop(columns="sales", index=4)
    table = read(planned(long()), future=future)
    with pytest.raises(DataError, match=r"for 'b'.*2024-01-08"):
        table.require_future(table.future_steps)
    with pytest.raises(DataError, match="no column 'price'"):
        read(planned(long()), known="price", future=future.drop(columns="price"))


def test_a_future_without_ids_serves_every_series_and_its_dates_follow_the_datas(read):
    frame = planned(long(steps=31))
    text = frame.assign(date=frame["date"].dt.strftime("%d/%m/%Y")).to_csv(index=False)
    table = read(text, target="sales", future="date,price\n01/02/2024,7\n02/02/2024,8\n")
    assert table.panel.known.at(np.array([[0], [1]]), np.array([31, 32]))[..., 0].tolist() == [[7, 8], [7, 8]]


def test_a_market_holiday_needs_no_future_row(read):
    frame = planned(long(["a"], 17, "2024-12-02", "B")).drop(columns="store")
    table = read(frame[:15], target="sales", future="date,price\n2024-12-23,1\n2024-12-24,2\n2024-12-26,3\n")
    assert table.future_steps == 4
    table.require_future(4)


def test_trailing_rows_without_a_target_are_the_future(read):
    frame = planned(long())
    frame.loc[frame["date"] > "2024-01-04", "sales"] = np.nan
    table = read(frame, target="sales", known="price", past="event")
    assert (table.future_steps, list(table.panel.lengths), list(table.panel.past.lengths)) == (2, [4, 4], [4, 4])
    assert table.panel.known.values[:, 0].tolist() == list(frame["price"])
    assert list(next_times(read(frame, target="sales"), 1)) == [pd.Timestamp("2024-01-05")]


def test_static_columns_are_one_value_a_series(read):
    frame = long().assign(area=[None, 5, 5, 5, 5, 5, *[9] * 6], region=["south"] * 6 + ["north"] * 6)
    panel = read(frame[::-1], static=["area", "region"]).panel
    assert panel.static.tolist() == [[5, 1], [9, 0]]
    assert panel.schema.static[1].categories == ("north", "south")
    with pytest.raises(DataError, match="'area' changes within series 'a'"):
        read(frame.fillna(4), static="area")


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


def test_a_table_can_be_read_again_with_other_columns(read):
    table = pickle.loads(pickle.dumps(read(planned(long()).to_csv(index=False), every_column=True)))
    assert "daily" in repr(table)
    assert read(table, target="price", past="sales").panel.schema.targets == ("price",)


def test_new_data_is_read_as_the_training_data_was(read):
    trained = read(planned(long(steps=30, freq="W-WED")), target="sales", known=["price", "event"], holidays="us")
    like = Layout.from_json(json.loads(json.dumps(trained.layout.to_json())))
    assert like == trained.layout
    table = read(planned(long(["new"], 1, "2025-01-01")).to_csv(index=False), like=like)
    assert (table.panel.calendar, table.panel.seasons) == (trained.panel.calendar, (52,))
    assert [column.name for column in table.panel.schema.known] == ["price", "event"]
    with pytest.raises(DataError, match="no column 'price'"):
        read(long(), like=like)
    for freq in ("D", "MS"):
        with pytest.raises(DataError, match="trained on times that are weekly"):
            read(planned(long(freq=freq)), like=like)
    mondays = read(planned(long(freq="W-MON")), like=like)
    assert next_times(mondays, 1)[0].day_name() == "Monday"


def test_a_models_date_format_settles_a_short_new_file(read):
    like = read(csv(dates("2024-01-01", 31, "D", "%d/%m/%Y"))).layout
    assert list(next_times(read(csv(["01/02/2024", "02/02/2024"]), like=like), 1)) == [pd.Timestamp("2024-02-03")]


@pytest.mark.parametrize(
    "damage",
    [
        {"schema": None},
        {"seasons": []},
        {"calendar": {"unit": "eon"}},
        {"calendar": {"every": 0}},
        {"options": {"x": 1}},
    ],
)
def test_a_damaged_layout_is_refused(read, damage):
    with pytest.raises(ModelFileError):
        Layout.from_json(read(long()).layout.to_json() | damage)


@pytest.mark.parametrize(
    "options",
    [
        {"season": 0},
        {"gaps": "fill"},
        {"encoding": "hex"},
        {"separator": ";;"},
        {"target": "a", "known": "a"},
        {"targets": "a"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(OptionError):
        ft.read([1, 2, 3], **options)
