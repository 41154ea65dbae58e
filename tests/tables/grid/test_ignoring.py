import re
import shlex

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.tables.options import ReadOptions
from foretell.tables.read import read_table


def series(start="2019-01-01", periods=48, freq="MS", tz=None, **columns):
    times = pd.date_range(start, periods=periods, freq=freq, tz=tz)
    values = 100 + np.random.default_rng(0).normal(size=periods)
    return pd.DataFrame({**columns, "time": times, "sales": values})


def shops(**keywords):
    pairs = [("east", "a=1"), ("east", "b"), ("North West", "c")]
    return pd.concat([series(region=region, shop=shop, **keywords) for region, shop in pairs], ignore_index=True)


def missing(data, **options):
    frame = ft.read(data, **options).frame
    return frame[frame.isna().any(axis=1)]


def span(frame):
    return [str(time).removesuffix(" 00:00:00") for time in frame["time"].iloc[[0, -1]]]


@pytest.mark.parametrize(
    ("freq", "ignore", "first", "last"),
    [
        ("D", "2020-02..2020-03", "2020-02-01", "2020-03-31"),
        ("D", "2020-02", "2020-02-01", "2020-02-29"),
        ("D", "2020", "2020-01-01", "2020-12-31"),
        ("D", "2020q2..2020-Q3", "2020-04-01", "2020-09-30"),
        ("D", "2020-W01", "2019-12-30", "2020-01-05"),
        ("D", "..2019-01-03", "2019-01-01", "2019-01-03"),
        ("D", "0001 .. 2019-01-03", "2019-01-01", "2019-01-03"),
        ("B", "2020-02..2020-05", "2020-02-03", "2020-05-29"),
        ("W-SUN", "2020-02..2020-03", "2020-02-02", "2020-03-29"),
        ("MS", "2020-02-15..2020-05-15", "2020-03-01", "2020-05-01"),
        ("ME", "2020-03..2021-06", "2020-03-31", "2021-06-30"),
        ("BME", "2020-02..2020-05", "2020-02-28", "2020-05-29"),
        ("QS", "2020-03..2021-06", "2020-04-01", "2021-04-01"),
        ("h", "2019-01-02", "2019-01-02", "2019-01-02 23:00:00"),
        ("15min", "2019-01-02T08..2019-01-02 09", "2019-01-02 08:00:00", "2019-01-02 09:45:00"),
        ("15min", "2019-01-02T08:10..2019-01-02T09:00", "2019-01-02 08:15:00", "2019-01-02 09:00:00"),
    ],
)
def test_an_end_covers_all_of_the_period_that_it_names(freq, ignore, first, last):
    data = series(periods=800, freq=freq)
    blanked = missing(data, ignore=ignore)
    assert span(blanked) == [first, last]
    assert len(blanked) == data["time"].between(first, last).sum()
    assert data["sales"].notna().all()


@pytest.mark.parametrize(
    ("ignore", "hours"),
    [
        ("2020-10-25", 25),
        ("2020-03-29", 23),
        ("2020-10-25T02:00", 2),
        ("2020-10-25T01", 1),
        ("2020-10-25T02:00+01:00", 1),
        ("2020-10-25T00:00Z..2020-10-25T03:00", 3),
        ("2020-03-29T01:00..2020-03-29T02:30", 1),
    ],
)
def test_times_are_on_the_local_clock(ignore, hours):
    assert len(missing(series("2020-03-01", 6000, "h", "Europe/Berlin"), ignore=ignore)) == hours


def test_undated_series_go_by_their_steps():
    assert list(missing(np.arange(30.0), ignore=["3..5", "9"])["step"]) == [3, 4, 5, 9]
    own = pd.DataFrame({"step": range(100, 200, 5), "value": 1.0})
    assert list(missing(own, ignore="108..120")["step"]) == [110, 115, 120]


@pytest.mark.parametrize(
    ("name", "chosen"),
    [("east / a=1", ["a=1"]), ("EAST / B", ["b"]), ("east", ["a=1", "b"]), ("c", ["c"]), ("sales", ["c", "a=1", "b"])],
)
def test_one_series(name, chosen):
    assert list(missing(shops(), id=["region", "shop"], ignore=f"{name}=2020-03")["shop"]) == chosen


def test_one_target():
    frame = ft.read(shops().assign(cost=1.0), id="shop", ignore=["cost=2020-03", "b / sales=2020-04"]).frame
    assert frame[["sales", "cost"]].isna().sum().tolist() == [1, 3]


def test_series_that_are_dated_differently_go_by_their_own_dates():
    data = pd.concat([series(freq="W-MON", shop="a"), series(freq="W-FRI", shop="b")])
    assert span(missing(data, ignore="2019-03-01..2019-03-04")) == ["2019-03-04", "2019-03-01"]


def test_a_sum_is_missing_if_some_of_it_is():
    options = {"frequency": "monthly", "duplicates": "sum"}
    blanked = missing(series(periods=365, freq="D"), ignore="2019-03-30..2019-04-02", **options)
    assert span(blanked) == ["2019-03-01", "2019-04-01"]


def test_a_gap_that_would_be_zero_is_missing():
    assert len(missing(series().drop(index=15), gaps="zero", ignore="2020-03..2020-05")) == 3


def test_the_notes_say_what_was_done():
    table = ft.read(shops(), id="shop", ignore=["2020-03..2020-04", "b=2020-04..2020-05", "c=..", "1999"])
    assert table.notes == (
        "--ignore '1999' covers no value of the table.",
        "Took 53 values as missing, by --ignore: 2020-03-01 to 2020-04-01, 2020-04-01 to 2020-05-01 of 'b', "
        "2019-01-01 to 2022-12-01 of 'c'.",
        "Left out 1 series with no value outside --ignore: 'c'.",
    )
    assert list(ft.forecast(table, 1, model="naive").frame["shop"]) == ["a=1", "b"]


@pytest.mark.parametrize("run", [ft.forecast, ft.backtest])
def test_what_is_ignored_reaches_no_forecast_or_score(run):
    data = series().rename(columns={"sales": "load percent"})
    data["load percent"] = data["load percent"].clip(upper=99.9)
    inside = data["time"].between("2022-03", "2022-05")
    wild = run(data.assign(**{"load percent": data["load percent"].mask(inside, -5e6)}), ignore="2022-03..2022-05")
    blank = run(data.assign(**{"load percent": data["load percent"].mask(inside)}))
    pd.testing.assert_frame_equal(wild.frame, blank.frame)
    pd.testing.assert_frame_equal(wild.scores, blank.scores)


def test_the_forecast_starts_after_the_last_row_and_allows_for_the_gap():
    data = shops()
    result = ft.forecast(data, 3, id="shop", model="theta", ignore="2022-01..")
    longer = ft.forecast(data[data["time"] < "2022"], id="shop", model="theta", future=result.frame[["shop", "time"]])
    assert span(result.frame) == ["2023-01-01", "2023-03-01"]
    pd.testing.assert_frame_equal(result.frame, longer.frame)


def test_a_series_whose_end_is_ignored_has_not_ended():
    frame = ft.forecast(shops(), 1, id="shop", model="naive", ignore="b=2021..").frame
    assert list(frame["time"].astype(str)) == ["2023-01-01"] * 3


def test_known_columns_stay_as_they_are():
    data = series().assign(price=np.arange(48.0) % 5)
    data.loc[45:, "sales"] = np.nan
    result = ft.forecast(data, known="price", model="linear", ignore="2022-06..")
    assert span(result.frame) == ["2022-10-01", "2022-12-01"]


def test_a_saved_model_remembers_and_takes_more_or_none(tmp_path):
    data = shops()
    ft.fit(data, id="shop", model="naive", ignore=["2022-12", "b=2022-11"]).save(tmp_path / "m")
    model = ft.load(tmp_path / "m")

    def last_used(data, **options):
        first = model.predict(data, 1, **options).frame["forecast"].iloc[0]
        return int(np.abs(series()["sales"] - first).argmin())

    assert last_used(data) == 46
    assert last_used(data[data["shop"] != "b"]) == 46
    assert last_used(data, ignore="2022-11") == 45
    assert last_used(data, ignore="none") == 47
    model.update(data, ignore="2022-11").save(tmp_path / "m")
    model = ft.load(tmp_path / "m")
    assert last_used(data) == 45


def test_a_part_of_a_table_need_not_have_the_series_and_passes_the_stretch_on():
    data = shops()
    first = read_table(data[data["shop"] != "b"], ReadOptions(id="shop", ignore="b=2020"), is_part=True)
    assert read_table(data[data["shop"] == "b"], like=first.layout).decisions["ignored"] == 12


def with_event(data, rows):
    data = data.reset_index(drop=True)
    data.loc[rows, "sales"] *= 5
    return data


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (with_event(series(periods=100), [60, 61, 62]), {}),
        (with_event(series(periods=100, freq="ME"), [99]), {}),
        (with_event(series(periods=100), [60, 61, 62]), {"model": "theta"}),
        (with_event(series(periods=400, freq="h", tz="Asia/Tokyo"), [300, 301]), {}),
        (with_event(shops(periods=100), [60, 260, 261]), {"id": ["region", "shop"]}),
        (with_event(shops(periods=100), [160]).assign(cost=1.0), {"id": "shop", "target": ["sales", "cost"]}),
        (with_event(series(periods=100), [60])[["sales"]], {}),
        (with_event(pd.concat([series(freq=f"W-{day}", shop=day) for day in ("MON", "FRI")]), [30, 80, 81]), {}),
    ],
)
def test_the_option_in_a_note_blanks_the_event_that_it_names(data, options):
    result = ft.forecast(data, 2, **({"model": "Auto(effort='fast')"} | options))
    (note,) = [note for note in result.notes if "--ignore" in note]
    pasted = shlex.split(re.search("--ignore.*", note)[0])
    assert set(pasted[::2]) == {"--ignore"}
    table = ft.read(result.table, ignore=pasted[1::2])
    assert table.decisions["ignored"] == (data["sales"] > 200).sum()
    assert table.frame["sales"].max() < 200


@pytest.mark.parametrize(
    ("ignore", "said"),
    [
        ("2021..2020", "ends before it starts"),
        ("2020-13..", "'2020-13' is not a time"),
        ("2021-02-30", "is not a time"),
        ("03/04/2020..", "with the year first"),
        ("2020-2021", "is not a time"),
        ("2020-W54", "is not a time"),
        ("", "names no time"),
        ("2020-03-01T00:00Z..", "no zone"),
        ("Nort West / c=2020", "Did you mean 'North West / c'"),
        ("..", "leaves no value"),
    ],
)
def test_refusals(ignore, said):
    with pytest.raises(ft.OptionError, match=said):
        ft.read(shops(), id=["region", "shop"], ignore=ignore)


def test_dates_are_refused_for_undated_data():
    with pytest.raises(ft.OptionError, match="no dates"):
        ft.read(np.arange(30.0), ignore="2020-03..")
