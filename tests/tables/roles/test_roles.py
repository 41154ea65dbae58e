import numpy as np
import pandas as pd
import pytest

from foretell.errors import DataError
from tests.tables.samples import long, noted, planned, times_of, values_of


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


@pytest.mark.parametrize(
    "other", ["Café\u00a0Nord", " Café  Nord ", "Cafe\u0301 Nord", "Ｃafé Nord\u200b", "CAFÉ NORD"]
)
def test_an_id_that_was_typed_in_two_ways_is_one_series(read, other):
    frame = long(["Café Nord", "Sud"])
    typed = frame.assign(store=frame["store"].mask(frame.index.isin([0, 5]), other))
    future = pd.DataFrame({"store": [other, "sud"], "date": "2024-01-07"})
    table = read(typed, future=future)
    assert table.frame.equals(frame)
    assert noted(table, f"took {other!r} as 'Café Nord'")
    assert list(table.outlook.series) == [0, 1]


def test_ids_in_another_letter_case_stay_apart_where_they_share_times(read):
    table = read(long(["ab", "AB"]), future="store,date\nab,2024-01-07\n")
    assert list(table.panel.names) == ["AB", "ab"]
    assert noted(table, "kept apart")
    assert list(table.outlook.history.names) == ["ab"]


def test_the_lines_of_an_order_are_no_series(read):
    rng = np.random.default_rng(0)
    days = pd.DatetimeIndex(np.sort(rng.choice(pd.date_range("2023-01-01", "2023-12-30"), 500)))
    orders = pd.DataFrame({"order_id": [f"A{n}" for n in range(500)], "date": days, "sales": 2.5})
    orders.loc[499, "date"] = pd.Timestamp("2023-12-30")
    lines = orders.loc[orders.index.repeat(3)]
    table = read(lines, frequency="monthly", duplicates="sum")
    assert values_of(table) == list(lines.set_index("date")["sales"].resample("MS").sum())


def test_a_refusal_names_the_ids_that_were_guessed(read):
    rng = np.random.default_rng(0)
    days = rng.choice(pd.date_range("2023-01-01", "2023-12-30"), 900)
    orders = pd.DataFrame({"customer": [f"C{n % 300}" for n in range(900)], "date": days, "sales": 2.5})
    with pytest.raises(DataError, match=r"told apart by 'customer'.*--id none"):
        read(orders)


@pytest.mark.parametrize(
    ("names", "freq", "fields"),
    [
        (("an", "luna"), "MS", ("year", "month")),
        (("Year", "Q"), "QS", ("year", "quarter")),
        (("year", "month", "D"), "D", ("year", "month", "day")),
        (("date", "slot"), "h", ("date", "hour")),
    ],
)
def test_a_count_that_may_be_a_part_of_the_time_is_not_guessed_to_be_an_id(read, names, freq, fields):
    times = pd.date_range("1990-01-01", periods=120, freq=freq)
    frame = pd.DataFrame({name: getattr(times, field) for name, field in zip(names, fields, strict=True)})
    text = frame.assign(level=0.5, note="x").to_csv(index=False)
    with pytest.raises(DataError, match=" ".join(f"--time {name}" for name in names) + f", or --id {names[-1]}"):
        read(text, target="level")
    assert list(times_of(read(text, time=names))) == list(times)
