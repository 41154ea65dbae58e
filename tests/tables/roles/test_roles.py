import numpy as np
import pandas as pd
import pytest

from foretell.errors import DataError
from tests.tables.samples import long, noted, planned, values_of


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
