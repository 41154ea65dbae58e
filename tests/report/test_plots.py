import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

import foretell as ft
from foretell.core.card import LayerCard, NetworkCard
from foretell.core.model import Fitted
from foretell.report.draw.diagram import diagram
from foretell.report.draw.terminal import sketch
from foretell.report.plots import lead_chart, plot
from foretell.report.text import model_name, number
from tests.report import runs
from tests.report.runs import mark

CARD = NetworkCard(
    "Tiny",
    (LayerCard("window", "Input", (50, 1)), LayerCard("cell", "LSTM", (64,), {"kernel": np.zeros((65, 256))})),
    {"loss": [100.0, 10.0, 1.0], "val_loss": [90.0, 20.0, 5.0], "mse": [3.0, 2.0, 1.5], "mae": [0.9, 0.8, 0.7]},
)


def texts(picture):
    return [node.text for node in ElementTree.fromstring(picture.svg).findall(".//{*}text")]


def dated(result, each):
    """A mark's values by date."""
    times = result.findings.history.calendar.times(each.x.astype(int))
    return pd.Series(each.y, times).dropna()


def test_the_fan_draws_the_numbers_of_the_table():
    result = runs.one_series()
    (chart,), frame = result.plot().charts, result.frame
    forecast = dated(result, mark(chart, "Forecast"))
    assert (forecast.index == frame["month"]).all()
    np.testing.assert_allclose(forecast, frame["forecast"])
    for level in (80, 95):
        band = mark(chart, f"{level}%")
        np.testing.assert_allclose([band.low[:12], band.high[:12]], frame[[f"lo{level}", f"hi{level}"]].T)


def test_a_backtest_draws_training_and_test_forecasts_on_their_true_dates():
    result = runs.backtest()
    charts = result.plot().charts
    assert [chart.title for chart in charts] == ["theta: sales", "drift: sales"]
    for chart, (_, rows) in zip(charts, result.frame.groupby("model", sort=False), strict=True):
        assert "not one long forecast" in chart.caption
        for label, inside in (("Training part (in sample)", True), ("Test forecast, one step ahead", False)):
            drawn, table = dated(result, mark(chart, label)), rows[rows["in_sample"] == inside]
            assert (drawn.index == table["month"]).all()
            np.testing.assert_allclose(drawn, table["forecast"])


def test_each_panel_of_a_backtest_bears_its_model_however_long_the_names():
    column = "Monthly number of international airline passengers, in thousands"
    models = ["naive", "drift", "theta", "Prepared(model=Theta(), transform='log')", "Auto(effort='fast')"]
    words = " ".join(texts(ft.backtest(runs.monthly().rename(columns={"sales": column}), 3, models=models).plot()))
    for name in (*models[:-1], "auto"):
        assert f"{name}: Monthly" in words


def test_forecasts_from_different_cutoffs_are_not_joined():
    (chart,) = ft.backtest(runs.monthly(), 6, model="drift", test_size=24, step=2).plot().charts
    line = mark(chart, "Test forecast")
    assert np.isnan(line.y).tolist() == ([False] * 6 + [True]) * 4
    assert (np.diff(line.x[~np.isnan(line.y)]) == 1).all()


def test_a_panel_draws_its_largest_series_and_says_so():
    picture = runs.panel().plot()
    assert [chart.title for chart in picture.charts] == runs.AWKWARD
    assert set(runs.AWKWARD) <= set(texts(picture))
    assert any(text.startswith("The largest 6 of 40 series") for text in texts(picture))


def test_series_are_chosen_by_id_or_by_target():
    frame = runs.stores([1, 2]).assign(returns=lambda frame: frame["sales"] / 50)
    result = ft.forecast(frame, 3, id="store", target=["sales", "returns"], model="naive")
    assert [chart.title for chart in result.plot(series=2).charts] == ["2 / sales", "2 / returns"]
    (chart,) = result.plot(series="1 / returns").charts
    rows = result.frame.query("store == 1 and target == 'returns'")
    np.testing.assert_allclose(mark(chart, "Forecast").y, rows["forecast"])
    assert len(result.plot(series=np.array([1, 2])).charts) == 4
    with pytest.raises(ft.OptionError, match=r"no series '1 / return'.*Did you mean '1 / returns'"):
        result.plot(series="1 / return")


def test_files_follow_the_extension_and_no_font_warns(tmp_path, capfd):
    result = ft.forecast(runs.stores([*runs.AWKWARD, "bell\x07 \U0010fffd"]), 3, model="naive")
    result.plot(tmp_path / "a.PNG"), result.plot(tmp_path / "a.svg")
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert capfd.readouterr() == ("", "")
    with pytest.raises(ft.OptionError, match=r"\.png, \.svg"):
        result.plot(tmp_path / "a.jpg")
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("attention", "no attention"),
        ("training", "no network"),
        ("importance", "no other columns"),
        ("pie", "'errors'"),
    ],
)
def test_a_kind_that_does_not_apply_is_refused(kind, cause):
    with pytest.raises(ft.OptionError, match=cause):
        runs.one_series().plot(kind=kind)


def test_the_season_and_the_trend_are_those_of_the_data():
    trend, season = ft.forecast(runs.monthly()[4:], 3, model="naive").plot(kind="season").charts
    np.testing.assert_allclose(season.marks[0].y, 100 * runs.SEASON, atol=1.5)
    assert "Peak: Jul. Low: Nov." in season.caption
    np.testing.assert_allclose(mark(trend, "Trend").y[6:-6], 200 + np.arange(10, 90), atol=4)


def test_errors_and_coverage_are_those_of_the_scores():
    result = runs.one_series()
    by_step, coverage = result.plot(kind="errors").charts
    np.testing.assert_allclose(mark(by_step, "theta").y, result.scores_by("step").query("model == 'theta'")["mae"])
    held = mark(coverage, "theta")
    assert held.y[held.x == 80] == pytest.approx(result.scores["coverage80"][0])


def test_a_network_shows_its_training_and_its_attention():
    class Attentive(Fitted):
        def predict(self, history, task):
            raise AssertionError("a picture of a network makes no forecast")

        def networks(self):
            return (CARD,)

        def attention(self, history):
            return np.tile([0.2, 0.3, 0.5], (len(history), 1))

    findings = runs.one_series().findings
    findings = replace(findings, predictor=replace(findings.predictor, fitted=Attentive()), backtest=None)
    loss, mse, mae = plot(findings, "training").charts
    assert [chart.title for chart in (loss, mse, mae)] == ["Loss by epoch", "MSE by epoch", "MAE by epoch"]
    assert loss.y.describe(mark(loss, "Validation").y) == ["90", "20", "5"]
    np.testing.assert_allclose(mark(mae, "Training").y, CARD.epochs["mae"])
    np.testing.assert_allclose(plot(findings, "attention").charts[0].marks[0].y, [20, 30, 50])


def test_a_diagram_has_every_layer_and_shape():
    assert {"Input", "50 × 1", "LSTM", "64", "16,640 parameters"} <= set(texts(diagram(CARD)))
    assert "941 more layers" in texts(diagram(replace(CARD, layers=CARD.layers * 500)))


def test_a_curve_draws_its_points_line_and_band():
    result = runs.curve()
    (chart,) = result.plot().charts
    line = mark(chart, "Estimate")
    np.testing.assert_allclose(np.interp(result.frame["dose"], line.x, line.y), result.frame["estimate"], rtol=0.01)
    assert len(mark(chart, "Known").x) == 20
    assert (mark(chart, "95%").low < line.y).all()


def test_a_long_series_makes_a_small_picture_with_its_spike():
    values = np.random.default_rng(0).normal(size=200_000)
    values[1234] = 50
    picture = ft.forecast(values, 5, model="naive", backtest=False, level=None).plot(kind="season")
    assert len(picture.svg) < 80_000
    assert "50.00" in picture.charts[0].readings(500)["rows"][0][1].values()


@pytest.mark.parametrize("ascii_only", [False, True])
def test_the_terminal_chart_fills_its_box_and_rises_with_the_data(ascii_only):
    result = ft.forecast(np.arange(40.0), 10, model="drift")
    lines = sketch(lead_chart(result.findings), 50, 10, ascii_only=ascii_only).plain.splitlines()
    assert [cell_len(line) for line in lines] == [50] * 10
    assert "".join(lines).isascii() == ascii_only
    assert lines[-1].split() == ["step", "1", "step", "50"]
    ends = [len(line.rstrip()) for line in lines[:-1]]
    assert ends == sorted(set(ends), reverse=True)


def test_a_notebook_gets_the_words_the_chart_and_the_table():
    for result in (runs.panel(), runs.backtest(), runs.curve()):
        shown = result._repr_html_()
        assert "data:image/svg+xml" in shown
        assert "<table" in shown
        assert "<script" not in shown


def test_a_picture_loads_no_heavy_library():
    code = "import sys, foretell.report.plots; print({'jax', 'jinja2', 'vl_convert'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_long_specs_keep_names_of_their_own():
    labels = [f"Prepared(model={kind}(lookback=24, calendar=True), cap=30)" for kind in ("MLP", "Linear")]
    assert len({model_name(label, labels) for label in labels}) == 2


@pytest.mark.parametrize("slip", [1e30, 50_000, -9999])
@pytest.mark.parametrize("kind", ["forecast", "backtest", "season"])
def test_a_wild_past_value_runs_off_the_chart_and_the_caption_gives_it(kind, slip):
    frame = runs.monthly()
    highest = frame["sales"].max()
    frame.loc[len(frame) - 40, "sales"] = slip
    picture = ft.forecast(frame, 6, model="Auto(effort='fast')").plot(kind=kind)
    chart = picture.charts[0]
    assert 0 <= chart.y.low < chart.y.high < 2 * highest
    assert f"Off the chart: {number(slip)} ({frame['month'].iloc[-40]:%b %Y})" in chart.caption
    assert picture.png(scale=0.2)


def test_rare_sales_and_one_series_of_several_keep_their_own_scales_and_captions():
    frames = [runs.monthly().assign(shop=name) for name in "abcd"]
    frames[0].loc[60, "sales"] = 1e6
    frames[1]["sales"] = 0.0
    frames[1].loc[60, "sales"] = 5
    charts = {
        chart.title: chart for chart in ft.forecast(pd.concat(frames), 6, model="naive", level=None).plot().charts
    }
    assert [title for title, chart in charts.items() if chart.caption] == ["a"]
    assert charts["b"].y.high >= 5


def test_an_explained_forecast_has_its_parts_drawn(tmp_path):
    result = ft.forecast(runs.monthly(), 6, model="theta", explain=True)
    whole, parts = result.plot(kind="explanation").charts
    np.testing.assert_allclose(whole.marks[1].y, result.frame["from_level"])
    np.testing.assert_allclose(parts.marks[0].y, result.frame["from_year"])
    assert [chart.title for chart in result.plot().charts] == ["sales", parts.title]
    result.report(tmp_path / "page.html")
    assert "the largest part of the forecast is the time of year" in (tmp_path / "page.html").read_text("utf-8")
    (bars,) = ft.forecast(runs.monthly(), 1, model="theta", explain=True).plot(kind="explanation").charts
    assert bars.marks[0].x.sum() == pytest.approx(result.frame["forecast"][0], rel=0.05)
    with pytest.raises(ft.OptionError, match="--explain"):
        runs.one_series().plot(kind="explanation")
