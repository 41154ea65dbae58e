"""A page's figures against its table's, and against the data's."""

import re

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from tests.report import runs
from tests.report.runs import Page, assert_written

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
IDS = ["region", "shop", "product"]
FALLING = runs.monthly(48).assign(sales=5e5 * 0.7 ** np.arange(48.0) * RNG.lognormal(0, 0.01, 48))
RARE = runs.stores(list("abcde"), 48).assign(sales=RNG.poisson(0.4, 240) * RNG.integers(1, 6, 240))
CASES = {
    "one series": (runs.monthly(), {}),
    "means": (runs.monthly(), {"point": "mean", "level": [95, 50]}),
    "quantiles": (runs.monthly(), {"quantiles": [0.05, 0.5, 0.9]}),
    "no range": (runs.monthly(), {"level": None}),
    "falling": (FALLING, {"transform": "log", "horizon": 24}),
    "totals": (runs.monthly(), {"totals": True}),
    "quarters": (runs.monthly(95), {"per": "quarter"}),
    "some times": (runs.monthly(), {"future": pd.DataFrame({"month": pd.to_datetime(["2024-04", "2024-09"])})}),
    "explained": (runs.monthly(), {"explain": True}),
    "unlike series": (runs.unlike_series(), {"model": "seasonal-naive"}),
    "rare sales": (RARE, {"model": "auto", "effort": "fast"}),
    "two targets": (runs.stores(["a", "b"]).assign(returns=3 + RNG.random(72)), {"target": ["sales", "returns"]}),
    "subtotals": (runs.products(), {"id": IDS, "subtotals": True}),
    "subtotals by quarter": (runs.products(), {"id": IDS, "subtotals": True, "per": "quarter"}),
    "subtotals' totals": (runs.products(), {"id": IDS, "subtotals": True, "totals": True}),
}


def by_series(result, per):
    """The table's rows by their time in a reader's words, under the names that the page gives their series."""
    frame = result.frame
    keys = frame[[name for name in ("store", *IDS, "target") if name in frame]]
    names = keys.apply(" / ".join, axis=1) if keys.size else pd.Series("sales", frame.index)
    when = frame["month"].dt.to_period("Q").dt.strftime("Q%q %Y") if per else frame["month"].dt.strftime("%b %Y")
    groups = frame.assign(when=when).groupby(names.replace("(all) / (all) / (all)", "Total"))
    return {name: rows.set_index("when") for name, rows in groups}


def columns_of(heading):
    level = re.fullmatch(r"(\d+)% range", heading)
    if level:
        return [f"lo{level[1]}", f"hi{level[1]}"]
    return re.findall(r"q0\.\d+", heading.replace("Quantile ", "q")) or ["forecast"]


@pytest.mark.parametrize(("data", "options"), CASES.values(), ids=CASES)
def test_every_forecast_on_the_page_is_the_tables_and_is_written_one_way(data, options, tmp_path):
    result = ft.forecast(data, **{"model": "theta", "horizon": None if "future" in options else 7} | options)
    page = Page(result, tmp_path)
    series = by_series(result, options.get("per"))
    lead = result.plot().charts[0].title
    rows = series[lead]
    assert len(page.download()) == len(result.frame)

    hovered = page.readings()
    del hovered["Actual"]
    for label, texts in hovered.items():
        assert list(texts) == rows.index.tolist()
        for when, text in texts.items():
            assert_written(text, *rows.loc[when, columns_of(label)])
    first = rows.index[0]
    headline = re.search(rf"forecast for [^.]*?{first} is (\S+?)(?: \(\d+% chance of (.*?)\))?\. ", page.text)
    assert headline[1] == hovered["Forecast"][first]
    assert [headline[2]] == ([texts[first] for texts in hovered.values()][1:2] or [None])
    assert f">{headline[1]}</dd>" in page.path.read_text(encoding="utf-8")
    if len(rows) > 1:
        assert_written(page.card("Average" if len(series) == 1 else f"{lead}, average")[0], rows["forecast"].mean())

    if len(series) == 1 or "subtotals" in options:
        table = page.table("Forecast").set_index("Quarter" if "per" in options else "month")
        assert table["Forecast"].to_dict() == hovered["Forecast"]
        for (when, heading), text in table.stack().items():
            assert_written(text, *rows.loc[when, columns_of(heading)])
    if len(series) > 1:
        listed = page.listed()
        assert sorted(listed.index) == sorted(series)
        assert listed.loc[lead].iloc[1:3].tolist() == [headline[1], headline[2]]
        for name, cells in listed.iterrows():
            assert_written(" to ".join(cells.iloc[1:3]), *series[name].iloc[0][["forecast", "lo80", "hi80"]])


def test_the_scores_on_the_page_are_the_tables_in_sample_too(tmp_path):
    result = runs.backtest()
    html = Page(result, tmp_path).path.read_text(encoding="utf-8")
    for title, in_sample in (("Leaderboard", False), ("In-sample scores", True)):
        scores = result.scores_by("all", in_sample=in_sample).set_index("model")
        for model in ("theta", "drift"):
            row = re.search(rf"<h3>{title}</h3>.*?>{model}</td><td>(.*?)</td><td>(.*?)</td>", html, re.DOTALL)
            assert_written(" to ".join(row.groups()), *scores.loc[model, ["mae", "rmse"]])


def test_the_list_gives_each_error_in_units_and_an_endless_share_where_nothing_sold(tmp_path):
    result = runs.sold_nothing()
    listed = Page(result, tmp_path).listed()
    for name, error in result.scores_by("series").query("model == 'theta'").set_index("store")["mae"].items():
        assert_written(listed["Held-out error"][name], error)
    assert listed.index[listed["Of the actual values"] == "∞"].tolist() == ["part 14", "part 25"]
    assert listed.index[1] == "part 14"


def test_series_are_not_added_up_without_subtotals(tmp_path):
    levels = {"Cairo": 30.0, "Lima": 20.0, "Oslo": -5.0}
    cities = runs.stores(list(levels), 48)
    cities["sales"] = cities["store"].map(levels) + np.random.default_rng(0).normal(0, 0.1, len(cities))
    page = Page(ft.forecast(cities, 3, model="theta"), tmp_path)
    assert "added up" not in page.text
    for city, level in levels.items():
        assert float(page.card(city)[0]) == pytest.approx(level, abs=0.3)
        assert float(page.listed()["Recent level"][city]) == pytest.approx(level, abs=0.3)


def test_a_total_invents_no_values_for_series_that_have_none(tmp_path):
    frame = runs.stores(list("abc"), 48)
    frame.loc[(frame["store"] == "a") & (frame["month"] >= "2023-01"), "sales"] = np.nan
    result = ft.forecast(frame, 12, model="theta", subtotals=True)
    page = Page(result, tmp_path)
    sums = frame.groupby("month")["sales"].sum()
    assert_written(page.readings()["Actual"]["Dec 2025"], sums.iloc[-1])
    rise = result.frame.query("store == '(all)'")["forecast"].mean() / sums[-12:].mean() - 1
    assert page.card("Total, average")[1] in (
        f"{rise:.0%} above the last 12 months",
        f"{-rise:.0%} below the last 12 months",
    )


def test_medians_of_rare_sales_are_not_passed_off_as_a_fall(tmp_path):
    page = Page(ft.forecast(RARE, 12, effort="fast"), tmp_path)
    assert "below the last" not in page.text
    assert "--point mean" in page.text
    assert "Model: auto." in page.text
    assert page.table("MASE")["Model"].tolist().count("auto") == 1


def test_a_series_with_no_recent_value_has_no_recent_level(tmp_path):
    frame = runs.stores(list("abcd"), 48)
    frame.loc[(frame["store"] == "a") & (frame["month"] >= "2024-01"), "sales"] = np.nan
    result = ft.forecast(
        frame, 3, model="theta", future=pd.DataFrame({"month": [pd.Timestamp("2026-01")]}), ended="keep"
    )
    assert Page(result, tmp_path).listed()["Recent level"]["a"] == "–"


@pytest.mark.parametrize(("last", "day"), [("23:00", "30 Jan 2024"), ("13:00", "30 Jan 2024"), ("00:00", None)])
def test_hourly_data_is_headlined_by_a_days_peak_and_total(last, day, tmp_path):
    times = pd.date_range(end=f"2024-01-29 {last}", periods=500, freq="h")
    load = pd.DataFrame(
        {"at": times, "load": 900 - 2 * (times.hour - 17.0) ** 2 + np.random.default_rng(0).normal(0, 0.2, 500)}
    )
    result = ft.forecast(load, 48, model="seasonal-naive")
    page = Page(result, tmp_path)
    forecast = result.frame.set_index("at")["forecast"]
    rows = forecast["2024-01-30":"2024-01-30"] if day else forecast[:24]
    day = day or "the day to 30 Jan 2024 00:00"
    peak, remark = page.card(f"Peak of {day}")
    assert_written(peak, rows.max())
    assert "17:00; 80% chance of" in remark
    assert_written(page.card(f"Total of {day}")[0], rows.sum())


def test_a_curves_small_estimates_keep_their_digits_and_its_years_have_no_comma(tmp_path):
    years = np.arange(1990, 2021)
    users = np.exp(0.45 * (years - 2000)) * np.random.default_rng(0).lognormal(0, 0.05, len(years))
    result = ft.fit_curve(pd.DataFrame({"year": years, "users": users}), x="year", y="users", at="1990:2022")
    page = Page(result, tmp_path)
    table = page.table("Estimate").set_index("year")
    assert table.index.tolist() == list(page.readings()["Estimate"]) == list(map(str, range(1990, 2023)))
    assert "2,000" not in [label for _, label in result.plot().charts[0].x.ticks]
    for (_, cells), (_, row) in zip(table.iterrows(), result.frame.iterrows(), strict=True):
        assert_written(" to ".join(cells[:2]), *row[["estimate", "lo80", "hi80"]])
        assert float(cells["Estimate"].replace(",", "")) == pytest.approx(row["estimate"], rel=0.05)


@pytest.mark.parametrize("frequency", ["QS", "QE"])
def test_quarters_are_named_as_quarters(frequency, tmp_path):
    frame = runs.monthly(16).assign(month=pd.date_range("2020-01", periods=16, freq=frequency))
    page = Page(ft.forecast(frame, 4, model="theta"), tmp_path)
    assert "Q1 2024 to Q4 2024" in page.text
    assert not re.search(r"\b(Jan|Mar|Apr|Jun|Jul|Sep|Oct|Dec)\b", page.text)
    assert ft.forecast(frame[:4], 2, model="naive").plot().charts[0].x.ticks[1][1] == "Q2"


def test_rounding_is_no_error(tmp_path):
    constant = runs.monthly(60).assign(sales=7.3)
    line = pd.DataFrame({"x": np.arange(20.0), "y": 0.1 + 0.3 * np.arange(20)})
    issued = ft.forecast(constant[:48], 6, model="theta").frame.assign(forecast=np.nextafter(7.3, 8))
    results = [
        ft.forecast(constant, 6, model="theta"),
        ft.backtest(constant, 6, models=["theta", "ets"]),
        ft.forecast(runs.stores(list("ab")).assign(sales=0.1), 6, model="theta", totals=True),
        ft.score(issued, constant),
    ]
    for result in results:
        assert not re.search(r"\de-\d", Page(result, tmp_path).text + result.summary)
    assert Page(ft.fit_curve(line, x="x", y="y"), tmp_path).card("Average error")[1] == "a straight line&#39;s is 0"


def test_the_page_says_why_its_figures_are_not_in_a_table_of_paths(tmp_path):
    page = Page(ft.forecast(runs.monthly(), 6, model="theta", paths=20), tmp_path)
    assert "The table has 20 possible paths in place of these figures" in page.text


def test_the_page_of_totals_promises_no_steps(tmp_path):
    page = Page(ft.forecast(runs.monthly(), 72, model="theta", totals=True), tmp_path)
    assert len(page.table("Forecast")) == len(page.download()) == 1
    assert "1 row" in page.pieces
    assert "the first" not in page.text


@pytest.mark.parametrize(
    ("values", "model", "headline", "card"),
    [
        (runs.monthly()["sales"], "theta", "Clearly better than a simple guess", r"\d+% less"),
        (100 + np.random.default_rng(1).normal(size=96), "theta", "No better than the usual level", "No gain"),
        (100 + np.random.default_rng(0).normal(size=96).cumsum(), "seasonal-naive", "No better than a", r"\d+% more"),
    ],
)
def test_the_verdict_comes_first_and_its_card_agrees(values, model, headline, card, tmp_path):
    page = Page(ft.forecast(runs.monthly().assign(sales=values), 6, model=model), tmp_path)
    assert page.pieces[page.pieces.index("Repeat it") + 1].startswith(headline)
    assert re.fullmatch(card, page.card("Error on held-out data")[0])


def test_a_range_that_missed_too_often_is_in_the_verdict(tmp_path):
    frame = runs.monthly()
    frame.loc[72:, "sales"] += np.random.default_rng(0).normal(0, 25, 24)
    page = Page(ft.backtest(frame, 1, model="theta", test_size=24), tmp_path)
    assert "its ranges were too narrow" in page.text
    assert f"range held only {page.card('The 80% range')[0]}" in page.text


def test_each_series_stands_once_in_the_tree_under_a_subtotal_that_its_siblings_add_up_to(tmp_path):
    page = Page(runs.subtotals(), tmp_path)
    rows = page.packed("rows")
    tree = pd.DataFrame({part: rows["tree"][part] for part in ("parents", "splits")})
    tree["forecast"] = [by_series(runs.subtotals(), None)[name]["forecast"].iloc[0] for name in rows["names"]]
    assert (len(tree), tree["parents"].tolist().count(-1)) == (21, 1)
    sums = tree[1:].groupby(["parents", "splits"])["forecast"].sum()
    np.testing.assert_allclose(sums, tree["forecast"][sums.index.get_level_values("parents")])
