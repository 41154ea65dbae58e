import numpy as np
import pandas as pd
import polars as pl
import pytest

import foretell as ft

CUTOFF = "2024-05-20"


def sales():
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", "2024-08-15")
    shops = {("north", "007"): 100, ("north", "=1+1"): 1000, ("south", "Zürich"): 30}
    frames = [
        pd.DataFrame(
            {"region": region, "shop": shop, "day": days, "units": size * rng.normal(1 + days.day_of_week / 10, 0.1)}
        )
        for (region, shop), size in shops.items()
    ]
    return pd.concat(frames, ignore_index=True)


def issue(horizon=14, data=None, **options):
    data = sales() if data is None else data
    return ft.forecast(
        data[data["day"] <= CUTOFF], horizon, model="theta", backtest=False, id=["region", "shop"], **options
    )


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "json", "jsonl"])
def test_every_format_is_read_back_and_set_beside_the_data(tmp_path, suffix):
    issued = issue()
    issued.write(tmp_path / f"plan.{suffix}")
    frame = ft.score(tmp_path / f"plan.{suffix}", sales()).frame
    assert list(frame) == [*issued.frame, "actual", "error", "outside"]
    assert frame["shop"].unique().tolist() == ["=1+1", "007", "Zürich"]
    expected = frame[["shop", "day"]].merge(issued.frame.merge(sales()))
    assert frame["actual"].tolist() == expected["units"].tolist()
    assert frame["error"].to_numpy() == pytest.approx((expected["units"] - expected["forecast"]).to_numpy())


def test_the_scores_are_those_worked_out_by_hand():
    months = pd.date_range("2022-01-01", periods=28, freq="MS")
    data = pd.DataFrame({"month": months, "y": [*range(10, 34), 40, 30, 20, np.nan]})
    bounds = {"lo80": 33, "hi80": 37, "lo95": 25, "hi95": 45}
    plan = pd.DataFrame({"month": pd.date_range("2024-01-01", periods=5, freq="MS"), "forecast": 35.0, **bounds})
    plan.loc[0, "hi80"] = 40
    result = ft.score(plan, data)
    assert result.frame["error"].tolist() == [5, -5, -15]
    assert result.frame["outside"].fillna(0).tolist() == [0, 80, 95]
    scores = result.scores.set_index("model")
    assert scores["mae"].to_dict() == pytest.approx({"forecast": 25 / 3, "naive": 23 / 3, "seasonal-naive": 29 / 3})
    assert scores["bias"].to_dict() == pytest.approx({"forecast": -5, "naive": -3, "seasonal-naive": 7})
    assert scores.loc["forecast", ["coverage80", "coverage95"]].tolist() == pytest.approx([100 / 3, 200 / 3])
    assert "Scored 3 of the 5 rows" in result.summary
    assert "It ran high by 5.00 on average" in result.summary
    assert "no better than repeating the past" in result.summary
    assert result.scores_by("step").query("model == 'forecast'")["mae"].tolist() == [5, 5, 15]


def test_the_baselines_are_those_of_a_backtest():
    data = sales().query("day <= '2024-06-03'")
    tested = ft.backtest(data, 14, model="theta", test_size=14, id=["region", "shop"]).scores
    assert ft.score(issue(), data).scores["mae"].to_numpy() == pytest.approx(tested["mae"].to_numpy())


def test_series_come_in_order_of_their_error_in_units():
    data = sales()
    data.loc[(data["shop"] == "Zürich") & (data["day"] > CUTOFF), "units"] += 50
    result = ft.score(issue(), data)
    assert result.scores_by("series")["shop"][:3].tolist() == ["=1+1", "Zürich", "007"]
    assert "Most wrong: north / =1+1" in result.summary


def test_several_targets_are_found_in_the_data_and_scored_apart(tmp_path):
    data = sales().assign(money=lambda frame: 1000 * frame["units"], other=1.0)
    issue(data=data, target=["money", "units"]).write(tmp_path / "plan.csv")
    result = ft.score(tmp_path / "plan.csv", data)
    errors = result.scores.query("model == 'forecast'").set_index("target")["mae"]
    assert errors["money"] == pytest.approx(1000 * errors["units"], rel=1e-3)


def test_quantiles_make_intervals_and_parts_are_kept():
    result = ft.score(issue(quantiles=[0.1, 0.5, 0.9, 0.99], explain=True).frame, sales())
    frame = result.frame
    assert "from_week" in frame
    assert ((frame["actual"] < frame["q0.1"]) | (frame["actual"] > frame["q0.9"])).tolist() == frame[
        "outside"
    ].notna().tolist()
    assert [name for name in result.scores if name.startswith("coverage")] == ["coverage80"]


@pytest.mark.parametrize("subtotals", [False, True])
def test_sums_by_period_are_recognised_and_scored_when_whole(tmp_path, subtotals):
    issue(110, per="month", subtotals=subtotals).write(tmp_path / "plan.xlsx")
    result = ft.score(tmp_path / "plan.xlsx", sales())
    monthly = sales().groupby(["shop", pd.Grouper(key="day", freq="MS")])["units"].sum()
    own = result.frame.query("shop == '007'")
    assert own["day"].dt.month.tolist() == [5, 6, 7]
    assert own["actual"].to_numpy() == pytest.approx(monthly["007"]["2024-05":"2024-07"].to_numpy())
    assert result.scores["wape"].max() < 30


def test_subtotals_are_of_the_series_that_were_forecast_and_count_once():
    plan = issue(subtotals=True).frame
    opened_since = sales().query("shop == '007' and day > '2024-05-25'").assign(shop="new")
    result = ft.score(plan, pd.concat([sales(), opened_since]))
    total = result.frame.query("region == '(all)'")
    assert total["actual"].to_numpy() == pytest.approx(sales().groupby("day")["units"].sum()[total["day"]].to_numpy())
    assert result.scores["rows"].tolist() == [42, 42, 42]
    with pytest.raises(ft.DataError, match="not the sums of its other rows"):
        ft.score(plan.query("shop != '007'"), sales())


@pytest.mark.parametrize("horizon", [2, 14])
def test_totals_are_refused_until_their_horizon_is_given(horizon):
    issued = issue(horizon, totals=True)
    with pytest.raises(ft.OptionError, match="--totals --horizon N"):
        ft.score(issued.frame, sales())
    ahead = sales()[sales()["day"] > CUTOFF].groupby("shop").head(horizon).groupby("shop")["units"].sum()
    for result in (ft.score(issued.frame, sales(), totals=True, horizon=horizon), ft.score(issued, sales())):
        assert result.frame.set_index("shop")["actual"].to_dict() == pytest.approx(ahead.to_dict())


def test_totals_of_some_steps_alone_are_refused():
    future = pd.DataFrame({"day": pd.to_datetime(["2024-05-22", "2024-05-25"])})
    with pytest.raises(ft.OptionError, match="only some of the steps"):
        ft.score(issue(None, totals=True, future=future), sales())


def test_one_step_is_not_taken_for_a_sum():
    frame = ft.score(issue(1).frame, sales()).frame
    assert sorted(frame["actual"]) == sorted(sales().query("'2024-05-20' < day < '2024-05-22'")["units"])


def test_paths_are_scored_by_their_median_and_ranges():
    paths = issue(paths=50).frame
    frame = ft.score(paths, sales()).frame.set_index(["shop", "day"]).sort_index()
    assert frame["forecast"].to_numpy() == pytest.approx(paths.groupby(["shop", "day"])["value"].median().to_numpy())
    assert frame["hi80"].to_numpy() == pytest.approx(paths.groupby(["shop", "day"])["value"].quantile(0.9).to_numpy())


def test_data_of_the_new_month_alone_is_scored_without_baselines():
    months = pd.date_range("2020-01-01", periods=49, freq="MS")
    data = pd.DataFrame({"item": np.repeat([1, 2], 49), "month": np.tile(months, 2), "y": np.arange(98.0)})
    plan = ft.forecast(data.query("month < '2024-01-01'"), 3, model="drift", id="item").frame
    result = ft.score(plan, data.query("month >= '2024-01-01'"))
    assert sorted(result.frame["actual"]) == [48, 97]
    assert result.scores["rows"].tolist() == [2, 0, 0]
    assert any("no baseline" in note for note in result.notes)


def test_gaps_and_series_that_the_data_lacks_are_left_out_and_named():
    data = sales().query("shop != '007' and not (shop == 'Zürich' and '2024-05-22' < day < '2024-05-24')")
    result = ft.score(issue(), data)
    assert len(result.frame) == 27
    assert any("lacks 1 series" in note and "007" in note for note in result.notes)


def test_times_with_a_zone_match_across_a_change_of_the_clocks(tmp_path):
    times = pd.date_range("2024-10-01", "2024-10-29", freq="h", tz="Europe/Berlin")
    data = pd.DataFrame({"time": times, "load": np.arange(len(times), dtype=float)})
    ft.forecast(data[:-72], 72, model="drift").write(tmp_path / "plan.csv")
    frame = ft.score(tmp_path / "plan.csv", data).frame
    assert frame["time"].tolist() == times[-72:].tolist()
    assert frame["error"].abs().max() < 1e-6


def test_undated_series_and_other_libraries():
    data = pl.DataFrame({"y": np.arange(40.0)})
    frame = ft.score(ft.forecast(data[:30], 5, model="naive").frame, data).frame
    assert frame["error"].to_list() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("forecast", "data", "message"),
    [
        (sales, sales, "no column 'forecast'"),
        (lambda: issue().frame, lambda: sales().query(f"day <= '{CUTOFF}'"), "no value for any row"),
        (lambda: ft.backtest(ft.demo_data(), model="naive").frame, ft.demo_data, "backtest's table"),
        (lambda: pd.concat([issue().frame] * 2), sales, "two rows for one series"),
        (lambda: issue().frame.query("shop == '007'").iloc[:, 2:], sales, "has no ids"),
    ],
)
def test_what_cannot_be_scored_is_refused(forecast, data, message):
    with pytest.raises(ft.DataError, match=message):
        ft.score(forecast(), data())


@pytest.mark.parametrize("options", [{}, {"subtotals": True, "per": "week"}, {"totals": True}, {"level": None}])
def test_the_plot_and_the_page_lead_with_the_series_that_went_most_wrong(tmp_path, options):
    result = ft.score(issue(**options), sales())
    titles = [chart.title for chart in result.plot().charts]
    assert titles.index("north / =1+1") < titles.index("south / Zürich")
    result.report(tmp_path / "page.html")
    assert "The series that went most wrong" in (tmp_path / "page.html").read_text("utf-8")
