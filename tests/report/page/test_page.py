import re

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.report.charts.forecasts import with_tests
from foretell.report.draw.terminal import sketch
from foretell.report.page import download
from foretell.report.page.lists import fitting
from foretell.report.plots import lead_chart
from foretell.report.tracks import Tracks
from tests.report import runs
from tests.report.runs import Page

pytestmark = pytest.mark.filterwarnings("error")
PACKED = ("href", "data-rows", "data-layout", "data-values")
NOISE = np.random.default_rng(0).normal(size=120)


def test_the_words_and_key_numbers_stand_without_a_script(tmp_path):
    result = runs.one_series()
    page = Page(result, tmp_path, command="foretell forecast 'a b.csv'")
    first, scores = result.frame.iloc[0], result.scores.set_index("model")
    assert f"for Jan 2024 is {first.forecast:.0f} (80% chance of {first.lo80:.0f} to {first.hi80:.0f})" in page.text
    gain = 1 - scores.mae["theta"] / scores.mae["seasonal-naive"]
    assert f"{gain:.0%} less than that of “same as last season”" in page.text
    rise = result.frame["forecast"].mean() / runs.monthly()["sales"][-12:].mean() - 1
    assert f"{rise:.0%} above the last 12 months" in page.text
    for part in ("Error by step ahead", "Leaderboard", "Season: sales", "foretell forecast 'a b.csv'", ft.__version__):
        assert part in page.text
    assert sum(attributes.get("role") == "img" for _, attributes in page.tags) == 6
    np.testing.assert_allclose(page.download()["hi95"], result.frame["hi95"])


def test_a_weak_baseline_does_not_flatter_the_model(tmp_path):
    walk = runs.monthly(120).assign(sales=100 + NOISE.cumsum())
    page = Page(ft.backtest(walk, 1, model="drift", test_size=60), tmp_path)
    assert page.card("Error on held-out data")[1].endswith("“same as last value”")
    assert "no better than" in page.text


def test_a_tie_with_a_baseline_is_called_level(tmp_path):
    result = ft.forecast(runs.monthly(), 3, model=ft.SeasonalNaive())
    page = Page(result, tmp_path)
    assert "level with seasonal naive's" in result.summary
    assert "level with that of “same as last season”" in page.text
    assert "level with the same stretch 12 months earlier" in page.text


def test_errors_over_a_long_horizon_are_averaged_in_stretches():
    result = ft.backtest(np.arange(400.0), 120, model="naive", test_size=120, level=None)
    line = result.plot(kind="errors").charts[0].marks[0]
    np.testing.assert_allclose([line.x, line.y], [np.arange(1.5, 120, 2)] * 2)


def test_names_stay_text_and_nothing_is_fetched(tmp_path):
    page = Page(runs.panel(), tmp_path)
    assert set(runs.AWKWARD) <= set(page.pieces)
    assert [tag for tag, _ in page.tags].count("script") == 1
    links = [attributes[name] for _, attributes in page.tags for name in ("href", "src") if name in attributes]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert "'=1+1" in set(page.download()["store"])


def test_the_largest_and_the_worst_forecast_come_first(tmp_path):
    page = Page(runs.panel(), tmp_path)
    names = page.listed().index.tolist()
    assert names[:2] == [runs.AWKWARD[0], "store 33"]
    assert len(set(names)) == 40


def test_ten_thousand_series_stay_under_ten_megabytes(tmp_path):
    names = [f"{'a very long name, ' * 10}{i}" for i in range(10_000)]
    result = ft.forecast(runs.stores(names, 30), 6, model="seasonal-naive")
    page = Page(result, tmp_path)
    assert page.path.stat().st_size < 10_000_000
    assert len(page.listed()) == page.packed("layout")["count"] == 10_000
    np.testing.assert_allclose(page.download()["forecast"], result.frame["forecast"], rtol=1e-5)


def test_thirty_thousand_series_all_open_from_under_ten_megabytes(tmp_path):
    result = ft.forecast(runs.stores(range(30_000), 60), 12, id="store", model="seasonal-naive")
    page = Page(result, tmp_path)
    assert page.path.stat().st_size < 10_000_000
    assert page.packed("layout")["count"] == 30_000


@pytest.mark.parametrize(
    ("limit", "size", "said"),
    [
        ("MOST_BYTES", 0.8, r"show less of the past\. (?!Charts)"),
        ("MOST_BYTES", 0.3, r"Charts are here for the first \d+ series"),
        ("MOST_ROW_BYTES", 0.05, r"leaves out \d+ series of the 800"),
    ],
)
def test_a_list_that_is_too_large_says_what_it_leaves_out(tmp_path, monkeypatch, limit, size, said):
    monkeypatch.setattr(download, "_MOST_EXACT_CELLS", 0)
    monkeypatch.setattr(download, "_MOST_CELLS", 0)
    result = ft.forecast(runs.stores(range(800), 60), 3, id="store", model="seasonal-naive")

    def packed_size(page):
        listing = next(attributes for _, attributes in page.tags if "data-rows" in attributes)
        return sum(len(listing[f"data-{part}"]) for part in ("rows", "layout", "values"))

    most = int(size * packed_size(Page(result, tmp_path)))
    monkeypatch.setattr(fitting, limit, most)
    page = Page(result, tmp_path)
    assert re.search(said, page.text)
    assert packed_size(page) <= most or limit == "MOST_ROW_BYTES"


def test_series_that_the_backtest_left_out_open_without_test_forecasts():
    frame = runs.stores(["old", "new"], 48)[:-46]
    tracks = Tracks(ft.forecast(frame, 6, model="theta", ended="keep").findings)
    chart = with_tests(tracks, "theta", tracks.find("new")).chart(0)
    assert [len(runs.mark(chart, label).x) for label in ("Actual", "Forecast", "Test forecast")] == [2, 6, 0]


def test_a_table_too_large_to_carry_is_left_out_and_the_page_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_MOST_EXACT_CELLS", 10)
    monkeypatch.setattr(download, "MOST_BYTES", 100)
    assert "12 rows is too large for this page" in Page(runs.one_series(), tmp_path).text


@pytest.mark.parametrize("row", [50, 85])
def test_a_planted_spike_is_the_one_anomaly(row, tmp_path):
    frame = runs.monthly()
    frame.loc[row, "sales"] += 90
    result = ft.forecast(frame, 6, model="theta")
    assert result.findings.anomalies.actual.tolist() == ft.anomalies(frame).frame["actual"].tolist()
    assert result.findings.anomalies.actual.tolist() == [frame["sales"][row]]
    assert f"{frame['month'][row]:%b %Y}" in Page(result, tmp_path).text


def test_ordinary_noise_is_no_anomaly():
    findings = runs.one_series().findings
    assert len(findings.anomalies) == 0


def test_a_backtest_and_a_curve_get_the_parts_that_apply(tmp_path):
    page = Page(runs.backtest(), tmp_path)
    assert "Of the 2 models, theta did best" in page.text
    assert "The next values" not in page.text
    assert len(page.download()) == len(runs.backtest().frame)
    page = Page(runs.curve(), tmp_path)
    assert "20 known points gives 25 estimates of effect" in page.text
    np.testing.assert_allclose(page.download()["estimate"], runs.curve().frame["estimate"])


def hourly(**more):
    return pd.DataFrame({"at": pd.date_range("2024-03-28", periods=120, freq="h", **more), "load": 9 + NOISE})


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ([5.0], {}),
        ([1.0, 2.0, 4.0], {}),
        (np.zeros(40), {}),
        (np.full(40, -7.5), {}),
        (1e15 + 1e3 * NOISE, {}),
        (1e-12 * NOISE, {}),
        (np.where(NOISE > 0, NOISE, np.nan), {}),
        (np.append(NOISE, [np.nan] * 30), {}),
        (np.where(NOISE > 1.5, 1.0, 0.0), {}),
        (NOISE, {"horizon": 1}),
        (NOISE, {"horizon": 400}),
        (NOISE, {"level": None, "backtest": False}),
        (NOISE, {"quantiles": [0.1, 0.5, 0.99]}),
        (NOISE, {"level": [50, 90, 99.5], "point": "mean"}),
        (runs.monthly(), {"totals": True}),
        (runs.monthly(14), {}),
        (hourly(tz="Europe/Berlin"), {}),
        (hourly().assign(other=np.where(np.arange(120) < 30, NOISE, np.nan)), {"target": ["load", "other"]}),
        (runs.stores(["a", "b", "c"])[30:-5], {"totals": True}),
        (runs.stores(["a", "b", "c"])[34:], {"level": None}),
    ],
)
def test_any_result_can_be_drawn(data, options, tmp_path):
    data = data if isinstance(data, pd.DataFrame) else np.array(data)
    result = ft.forecast(data, model="theta", **options)
    page = Page(result, tmp_path)
    drawn = [value for _, attributes in page.tags for name, value in attributes.items() if name not in PACKED]
    assert not re.search(r"(?<![a-z])(nan|inf)(?![a-z])", f"{page.text} {drawn} {result.plot().svg}", re.IGNORECASE)
    assert len(page.download()) == len(result.frame)
    assert len(sketch(lead_chart(result.findings)).plain.splitlines()) == 12
