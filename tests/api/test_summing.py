"""--subtotals, --per, --totals and --paths, as a user meets them."""

import itertools
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import foretell as ft
from foretell.cli.commands import run
from tests.sums import ALL, IDS, assert_adds_up, sales

QUICK = {"model": "theta", "id": IDS}
BOUNDS = ["lo95", "lo80", "hi80", "hi95"]
OVER_STEPS = [{}, {"per": "quarter"}, {"totals": True}]
REQUESTS = [
    over | {"subtotals": subtotals, "paths": paths}
    for over, subtotals, paths in itertools.product(OVER_STEPS, (False, True), (0, 5))
    if over or subtotals or paths
]


def total_of(frame):
    return frame[(frame[IDS] == ALL).all(axis=1)]


def noted(result, words):
    return any(words in note for note in result.notes)


def test_every_grouping_gets_a_row_and_a_nested_column_keeps_its_parent():
    frame = ft.forecast(sales(), 3, subtotals=True, **QUICK).frame
    places = [(ALL, ALL), ("A", ALL), ("A", "a1"), ("A", "a2"), ("B", ALL), ("B", "b1")]
    expected = [(*place, product) for place in places for product in (ALL, "tea", "urn")]
    assert list(frame[IDS].drop_duplicates().itertuples(index=False, name=None)) == expected
    assert list(frame) == [*IDS, "time", "forecast", "lo80", "hi80", "lo95", "hi95"]


@pytest.mark.parametrize("request_", REQUESTS, ids=str)
def test_each_request_works_in_forecast_predict_and_backtest(request_, tmp_path):
    result = ft.forecast(sales(), 7, **request_, **QUICK)
    result.save(tmp_path / "model")
    assert_frame_equal(ft.load(tmp_path / "model").predict(sales()).frame, result.frame)
    tested = ft.backtest(sales(), 7, in_sample=True, **request_, **QUICK)
    paths = ["path"] if request_["paths"] else []
    for each, by in ((result, ["time"]), (tested, ["time", "cutoff", "in_sample"])):
        frame = each.frame
        values = frame[["value"] if paths else BOUNDS].to_numpy()
        assert (values >= 0).all() and (values == values.round()).all() and (np.diff(values) >= 0).all()
        assert not frame.duplicated([*IDS, *by, *paths]).any()
        if request_["subtotals"]:
            assert_adds_up(frame, "value" if paths else "forecast", [*by, *paths])
        assert np.isfinite(each.scores[["mae", "quantile_loss"]]).all(axis=None)
        each.write(tmp_path / "plan.xlsx")
        if not paths:
            each.report(tmp_path / "page.html")
        assert not re.search(r"\bnan\b", each.plot().svg + each.summary)


def test_the_same_figure_comes_from_months_quarters_and_the_total():
    forecaster = ft.fit(sales(60), 12, subtotals=True, **QUICK)
    totals = [total_of(forecaster.predict(**over).frame)["forecast"].sum() for over in (*OVER_STEPS, {"per": "year"})]
    assert totals == pytest.approx([totals[0]] * 4, rel=1e-12)


def test_a_begun_period_counts_its_actual_values_and_an_unfinished_one_is_left_out():
    table = sales().query("shop == 'a1' and product == 'tea'")[["time", "units"]]
    months = ft.forecast(table, 6, model="theta", point="mean").frame["forecast"].to_numpy()
    result = ft.forecast(table, 6, model="theta", per="quarter")
    assert result.frame["time"].astype(str).tolist() == ["2024-07-01", "2024-10-01"]
    assert result.frame["forecast"].tolist() == pytest.approx(
        [table["units"][-2:].sum() + months[0], months[1:4].sum()]
    )
    assert noted(result, "already begun") and noted(result, "last 2 months of the horizon")


@pytest.mark.parametrize(
    ("times", "horizon", "per", "first", "steps"),
    [
        (pd.date_range("2024-01-01", "2024-03-06"), 14, "week", "2024-03-04", [7, 7]),
        (pd.date_range("2023-10-01", "2024-01-31"), 60, "month", "2024-02-01", [29, 31]),
        (pd.bdate_range("2024-01-01", "2024-05-15"), 40, "month", "2024-05-01", [23, 20]),
        (pd.date_range("2023-01-01", "2024-02-25", freq="W"), 9, "month", "2024-03-01", [5, 4]),
        (pd.date_range("2020-03-31", periods=18, freq="QE"), 6, "year", "2024-01-01", [4, 4]),
        (pd.date_range("2024-03-01", "2024-03-26", freq="h", tz="Europe/Paris"), 320, "week", "2024-03-25", [167, 168]),
    ],
)
def test_periods_are_the_calendars(times, horizon, per, first, steps):
    frame = ft.forecast(pd.DataFrame({"time": times, "y": 1.0}), horizon, model="naive", per=per).frame
    assert frame["time"][0] == pd.Timestamp(first, tz=times.tz)
    assert frame["forecast"].tolist() == frame["hi95"].tolist() == steps


def test_intervals_of_sums_are_those_of_the_paths():
    forecaster = ft.fit(sales(), 6, subtotals=True, **QUICK)
    sums = total_of(forecaster.predict(paths=4000).frame).groupby("path")["value"].sum()
    total = total_of(forecaster.predict(totals=True).frame).iloc[0]
    width = total["hi80"] - total["lo80"]
    assert sums.quantile([0.1, 0.9]).tolist() == pytest.approx([total["lo80"], total["hi80"]], abs=0.05 * width)
    assert sums.mean() == pytest.approx(total["forecast"], abs=0.03 * width)


def test_paths_follow_the_seed_and_not_the_row_order_or_the_workers():
    def paths(table, **options):
        return ft.forecast(table, 4, subtotals=True, paths=3, **QUICK, **options).frame

    first = paths(sales(), workers=1)
    assert list(first) == [*IDS, "time", "path", "value"]
    assert first["path"][:5].tolist() == [1, 1, 1, 1, 2]
    assert_frame_equal(paths(sales().sample(frac=1, random_state=0), workers=2), first)
    assert not paths(sales(), seed=1)["value"].equals(first["value"])


@pytest.mark.parametrize("over", OVER_STEPS[1:], ids=str)
def test_scores_are_of_the_sums(over):
    table = sales(60)
    tested = ft.backtest(table, 3, test_size=12, subtotals=True, **over, **QUICK)
    quarters = table.set_index("time")["units"].resample("QS").sum()
    assert total_of(tested.frame)["actual"].tolist() == quarters[-4:].tolist()
    errors = (tested.frame["actual"] - tested.frame["forecast"]).abs()
    assert tested.scores["mae"][0] == pytest.approx(errors.mean())
    assert tested.scores_by("cutoff")["cutoff"][:4].tolist() == sorted(set(tested.frame["cutoff"]))
    assert re.search("Backtest of (sums by quarter|totals of 3 months) with subtotals", tested.summary)


@pytest.mark.parametrize("over", OVER_STEPS, ids=str)
def test_nothing_after_a_cutoff_reaches_its_sums(over):
    table = sales(72)
    table.loc[table.index % 72 == 62, "units"] = np.nan  # a gap just before the cutoff, in every series
    table.loc[63, "units"] = np.nan
    poisoned = table.assign(
        units=table["units"].mask(table["time"] >= "2025-05", 7 * table["units"][::-1].to_numpy() + 0.5)
    )
    poisoned.loc[table["units"].isna(), "units"] = np.nan
    for make in (ft.forecast, lambda *given, **options: ft.backtest(*given, test_size=12, step=1, **options)):
        early = []
        for data in (table, poisoned):
            backtest = make(data, 4, subtotals=True, **over, **QUICK).findings.backtest
            views = backtest.steps.views
            before = views.calendar.times(views.cutoffs) < np.datetime64("2025-05")
            early.append(backtest.predictions["theta"].at([0.1, 0.9])[before])
        assert len(early[0]) > 18
        np.testing.assert_array_equal(*early)


def test_several_targets_are_each_added_up():
    table = sales().assign(profit=lambda table: table["units"] * 0.37 - 20)
    frame = ft.forecast(table, 4, target=["units", "profit"], subtotals=True, per="quarter", **QUICK).frame
    assert_adds_up(frame, by=["time", "target"])
    assert (frame.query("target == 'units'")["hi80"] % 1 == 0).all()
    assert frame.query("target == 'profit'")["forecast"].min() < 0


def test_a_target_that_one_series_never_has_spoils_no_subtotal():
    table = sales().assign(online=lambda table: table["units"].mask(table["shop"] == "a1"))
    frame = ft.forecast(table, 2, target=["units", "online"], subtotals=True, **QUICK).frame
    is_blank = (frame["shop"] == "a1") & (frame["target"] == "online")
    assert frame[["forecast", "hi80"]].isna().eq(is_blank, axis=0).all(axis=None)
    assert_adds_up(frame[~is_blank], by=["time", "target"])


def test_a_planned_promotion_in_one_shop_shows_in_its_subtotals():
    table = sales(200, "D").query("product == 'tea'").drop(columns="product")
    table["units"] *= np.where(table["shop"] == "a1", 5, 1)
    table["promo"] = np.where(np.random.default_rng(1).random(len(table)) < 0.15, 1, 0)
    is_future = table["time"] > "2020-07-15"
    table.loc[is_future, "promo"] = np.where((table["shop"] == "a1") & (table["time"] == "2020-07-17"), 1, 0)[is_future]
    table["units"] *= 1 + table["promo"]
    table["kind"] = np.where(table["shop"] == "a1", "mall", "street")
    future = table[is_future].drop(columns=["units", "kind"])
    options = {"future": future, "static": "kind", "effort": "fast", "id": IDS[:2]}
    frame = ft.forecast(table[~is_future], subtotals=True, **options).frame
    assert_adds_up(frame, ids=IDS[:2])
    day = frame[frame["time"] == "2020-07-17"].set_index(IDS[:2])["forecast"]
    assert day[[("A", "a1"), ("A", "a2"), (ALL, ALL)]].tolist() == pytest.approx([2000, 200, 2400], rel=0.08)


def test_a_series_that_lacks_a_known_value_is_named_and_other_times_for_one_are_refused():
    table = sales().assign(price=2.0)
    table.loc[table["time"] > "2024-06", "units"] = np.nan
    with pytest.raises(ft.DataError, match="for 'B / b1 / urn'; the first missing is at 2024-08"):
        ft.forecast(table[:-1], 2, model="linear", id=IDS, known="price", subtotals=True)
    future = table.loc[table["time"] > "2024-06", [*IDS, "time"]][:-1]
    with pytest.raises(ft.DataError, match="other times for some series"):
        ft.forecast(table.dropna().drop(columns="price"), future=future, subtotals=True, **QUICK)


def test_a_future_of_some_times_gives_subtotals_for_those():
    future = pd.DataFrame({"time": pd.to_datetime(["2024-10-01", "2024-12-01"])})
    frame = ft.forecast(sales(), future=future, subtotals=True, **QUICK).frame
    assert frame["time"].unique().tolist() == future["time"].tolist()
    assert_adds_up(frame)


def test_a_late_series_is_carried_and_an_ended_one_is_left_out_of_the_subtotals():
    table = sales().query(
        "not (shop == 'a1' and time >= '2024-08') and not (shop == 'b1' and product == 'tea' and time > '2022')"
    )
    result = ft.forecast(table, 4, subtotals=True, per="quarter", **QUICK)
    assert_adds_up(result.frame)
    assert total_of(result.frame)["forecast"].tolist() == pytest.approx([1205, 1205], rel=0.12)
    assert noted(result, "Values are missing from that quarter") and noted(result, "series that are forecast alone")
    kept = ft.forecast(table, 4, subtotals=True, ended="keep", **QUICK).frame
    assert total_of(kept)["forecast"].mean() == pytest.approx(602, rel=0.12)


def test_a_series_that_begins_inside_the_backtest_does_not_swell_the_others():
    table = sales().query("not (shop == 'a2' and product == 'tea' and time < '2023-11')")
    frame = ft.backtest(table, 3, test_size=12, subtotals=True, **QUICK).frame
    assert_adds_up(frame, "actual", ["time", "cutoff"])
    assert total_of(frame)["forecast"].between(350, 450).all()


def test_a_saved_model_adds_up_new_series_and_its_options_can_be_turned_off(tmp_path):
    ft.forecast(sales(), 6, subtotals=True, per="quarter", **QUICK).save(tmp_path / "model")
    loaded = ft.load(tmp_path / "model")
    other = sales(seed=1).replace({"b1": "c1", "B": "C"})
    assert_adds_up(loaded.predict(other).frame)
    assert_adds_up(loaded.update(other).predict(horizon=12).frame)
    assert len(loaded.predict(other, subtotals=False, per=None).frame) == 6 * 6
    assert len(loaded.predict(other, totals=True).frame) == 18
    assert_adds_up(ft.fit(sales(), 6, **QUICK).predict(subtotals=True).frame)


def test_a_ceiling_is_each_series_own():
    result = ft.forecast(sales(), 3, subtotals=True, ceiling=150, **QUICK)
    frame = result.frame
    assert noted(result, "capped for 'A / a1 / tea', 'A / a2 / tea', 'B / b1 / tea' at 150")
    assert_adds_up(frame)
    assert total_of(frame)["forecast"].between(449, 455).all()


def test_guessed_ids_gain_the_columns_that_they_lie_within():
    result = ft.forecast(sales(), 2, model="naive", subtotals=True)
    assert list(result.frame)[:3] == IDS
    assert noted(result, "Took 'state' as ids too")
    assert "in 6 series" in result.summary
    ignoring = ft.forecast(sales(), 2, model="naive", subtotals=True, ignore="A / a1 / tea=2021-01..2021-02")
    assert ignoring.table.to_pandas()["units"].isna().sum() == 2


def test_ids_that_are_numbers_become_text_in_any_library():
    table = pl.DataFrame(
        {"store": np.repeat([10, 9], 20), "year": np.tile(np.arange(2000, 2020), 2), "y": np.arange(40.0)}
    )
    frame = ft.forecast(table, 1, model="naive", id="store", subtotals=True).frame
    assert frame["store"].to_list() == [ALL, "9", "10"]
    assert frame["forecast"].to_list() == pytest.approx([58, 39, 19])


def crossed(columns):
    rows = itertools.product(*["xy"] * columns, range(2000, 2008))
    return pd.DataFrame(rows, columns=[*"abcdefg"[:columns], "year"]).assign(y=1.0)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (crossed(7), {"subtotals": True, "id": list("abcdefg")}, "more than 64 ways"),
        (ft.demo_data(), {"subtotals": True}, "id columns, and there are none"),
        (sales().replace({"b1": "Total"}), {"subtotals": True}, "'Total', a total that --subtotals would count twice"),
        (
            pd.concat([sales(), sales(start="2000").replace({"tea": "x", "urn": "y"})]),
            {"subtotals": True},
            "same times",
        ),
        (ft.demo_data(), {"per": "week"}, "shorter than a step"),
        (np.arange(30.0), {"per": "year"}, "has no dates"),
        (ft.demo_data(), {"per": "year", "horizon": 11}, "does not reach the end of a year.*--horizon 12 or more"),
        (ft.demo_data(), {"per": "decade"}, "must be 'week'"),
        (ft.demo_data(), {"per": "year", "totals": True}, "Give one of them"),
        (ft.demo_data(), {"paths": -1}, "must be a whole number"),
        (ft.demo_data(), {"paths": 100_000, "horizon": 1000}, "Lower --paths"),
    ],
)
def test_what_cannot_be_added_up_is_refused(table, options, message):
    with pytest.raises(ft.ForetellError, match=message):
        ft.forecast(table, model="naive", **options)


def test_a_backtest_with_no_whole_sum_is_refused_and_a_forecast_says_that_it_has_no_scores():
    with pytest.raises(ft.OptionError, match="nothing to score"):
        ft.backtest(ft.demo_data(), 12, model="naive", test_size=6, totals=True)
    result = ft.forecast(ft.demo_data()[:24], 12, model="naive", totals=True)
    assert result.scores is None and noted(result, "There are no scores")


@pytest.mark.parametrize("option", [{"subtotals": True}, {"paths": 10}])
def test_a_folder_is_refused_what_needs_all_its_series_together(option, tmp_path):
    with pytest.raises(ft.OptionError, match="one partition at a time"):
        ft.forecast_folder(tmp_path, tmp_path / "out.csv", **option)


def test_the_command_gives_what_python_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales().to_csv("sales.csv", index=False)
    options = "sales.csv --model theta --horizon 4 --subtotals --per quarter"
    assert run(f"forecast {options} --save model --out plan.parquet".split()) == 0
    expected = ft.forecast("sales.csv", 4, model="theta", subtotals=True, per="quarter").frame
    assert_frame_equal(pd.read_parquet("plan.parquet"), expected)
    assert run(f"backtest {options} --out tested.csv".split()) == 0
    assert (
        run(["predict", "model", "sales.csv", "--no-subtotals", "--per", "none", "--paths", "2", "--out", "p.csv"]) == 0
    )
    assert len(pd.read_csv("p.csv")) == 6 * 4 * 2
