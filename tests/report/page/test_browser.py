import base64
import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.report.charts.forecasts import with_tests
from foretell.report.draw.svg import Plot
from foretell.report.page import download
from foretell.report.page.lists.packing import CHART_HEIGHT
from foretell.report.tracks import Tracks
from tests.report import runs
from tests.report.runs import assert_written

pytestmark = pytest.mark.browser
only_chromium = pytest.mark.parametrize("reader", ["chromium"], indirect=True)  # for what needs its own protocol


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def reader(request, tmp_path_factory):
    from tests.report.page import browsers

    downloads = tmp_path_factory.mktemp("downloads")
    with getattr(browsers, request.param)(downloads) as driver:
        driver.set_window_size(1100, 900)
        yield browsers.Reader(driver, downloads)


@pytest.fixture
def visit(reader, tmp_path):
    """Opens a result's page. The test fails on any console message, error or request beyond the file."""
    driver = reader.driver
    events = []
    on_message = driver.script.add_console_message_handler(events.append)
    on_error = driver.script.add_javascript_error_handler(events.append)

    def opened(result, *, scripted=True):
        result.report(tmp_path / "page.html")
        driver.get((tmp_path / "page.html").as_uri())
        if scripted and reader.all(".listing"):
            reader.wait(lambda: reader.all(".series"))
        return reader

    yield opened
    requests = driver.execute_script("return performance.getEntriesByType('resource').map((each) => each.name)")
    driver.script.remove_console_message_handler(on_message)
    driver.script.remove_javascript_error_handler(on_error)
    assert (events, requests) == ([], [])


@pytest.fixture
def phone(reader):
    size = {"width": 360, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    reader.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    yield
    reader.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@only_chromium
@pytest.mark.parametrize("run", [runs.one_series, runs.panel, runs.subtotals, runs.backtest, runs.curve])
def test_a_page_fits_a_phone_and_answers_to_hover(visit, phone, run):
    page = visit(run())
    assert re.search(r"\d", page.point_at(".plot", 0.9)[-1])
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360


def test_hovering_shows_the_values_of_the_table(visit):
    last = runs.one_series().frame.iloc[-1]
    tip = visit(runs.one_series()).point_at(".plot", 1)
    assert tip[:5] == [
        "Dec 2024",
        "Forecast",
        f"{last.forecast:.0f}",
        "80% range",
        f"{last.lo80:.0f} to {last.hi80:.0f}",
    ]


def test_hovering_over_a_curve_snaps_to_its_points(visit):
    page = visit(runs.curve())
    estimates = runs.curve().frame.set_index("dose")["estimate"]
    for share in (0.13, 0.37, 0.61):
        dose, known, _, estimate, value, *_ = page.point_at(".plot", share)
        assert (known, estimate) == ("Known", "Estimate")
        assert_written(value, estimates[int(dose)])


def test_search_ignores_case_and_accents_and_says_when_nothing_matches(visit):
    page = visit(runs.panel())
    assert len(page.rows()) == 20
    page.click(".more button")
    assert set(runs.AWKWARD) < set(page.rows())
    searches = {"北京": runs.AWKWARD[0], "<SCRIPT": runs.AWKWARD[1], "paulo sao": "São Paulo", "lodz": "Łódź"}
    for wanted, name in (searches | {"ZÜR": "Zurich"}).items():
        page.search(wanted)
        assert list(page.rows()) == [name]
    page.search("<b>Oslo")
    assert (page.rows(), page.texts("output")) == ({}, ["No series matches “<b>Oslo”."])


def test_sorting_by_any_error_puts_the_worst_first(visit):
    page = visit(runs.sold_nothing())
    for heading in ("Held-out error", "Of the actual values"):
        page.click("thead button", heading)
        assert list(page.rows())[:2] == ["part 14", "part 25"]
    assert page.rows()["part 14"]["Of the actual values"] == "∞"
    page.click("thead button", "Recent level")
    assert next(iter(page.rows())) == "part 0"
    page.click("thead button", "Series")
    assert list(page.rows())[:3] == ["part 0", "part 1", "part 2"]
    page.click("thead button", "Series")
    assert next(iter(page.rows())) == "part 29"


def test_the_last_of_thousands_opens_with_the_values_of_the_table(visit):
    result = ft.forecast(runs.stores([f"part {number}" for number in range(3000)]), 6, model="seasonal-naive")
    page = visit(result)
    page.search("part 2998")
    page.click(".name")
    rows = result.frame.query("store == 'part 2998'")
    assert page.texts(".detail h3") == ["part 2998"]
    assert_written(page.rows()["part 2998"]["Forecast for Jan 2025"], rows["forecast"].iloc[0])
    when, _, forecast, _, narrow, _, wide = page.point_at(".detail .plot", 1)
    assert when == "Jun 2025"
    assert_written(f"{forecast} to {narrow} to {wide}", *rows.iloc[-1][["forecast", "lo80", "hi80", "lo95", "hi95"]])
    page.click(".name")
    assert not page.all(".detail")


def drawn(svg):
    """A plot's words, and the numbers of each of its paths."""
    root = ElementTree.fromstring(svg)
    paths = [np.array(re.findall(r"-?[\d.]+", path.get("d", "")), float) for path in root.findall(".//{*}path")]
    return [text.text for text in root.findall(".//{*}text")], paths, len(root.findall(".//{*}circle"))


@pytest.mark.parametrize("options", [{"horizon": 6}, {"horizon": 1}, {"horizon": 6, "totals": True}])
def test_an_opened_chart_is_the_one_that_python_draws(visit, options):
    result = ft.forecast(runs.unlike_series(), model="seasonal-naive", **options)
    page = visit(result)
    tracks = Tracks(result.findings)
    stack = replace(with_tests(tracks, "seasonal-naive", np.arange(len(tracks))), shares_axes=True)
    for index, name in enumerate(stack.titles):
        page.click(".name", name)
        chart = replace(stack.chart(index), marks=stack.marks_of(index))
        words, paths, dots = drawn(page.all(".detail .plot > svg")[0].get_property("outerHTML"))
        their_words, their_paths, their_dots = drawn(Plot(chart, height=CHART_HEIGHT).svg())
        assert (words, dots, page.texts(".detail .caption")) == (their_words, their_dots, [chart.caption])
        # The page has the values as they are written, and both round to a tenth of a pixel.
        half_digit = CHART_HEIGHT * 0.5 * 10.0 ** stack.places[index] / (chart.y.high - chart.y.low)
        for path, theirs in zip(paths, their_paths, strict=True):
            np.testing.assert_allclose(path, theirs, atol=half_digit + 0.11)
        readings = page.driver.execute_script("return document.querySelector('.detail .plot').readings")
        expected = chart.readings(500)
        assert readings["names"] == expected["names"]
        shown = {label: {int(at): text for at, text in texts.items()} for label, texts in readings["rows"]}
        assert [shown[label] for label in ("Forecast", "80% range")] == [
            dict(expected["rows"])[label] for label in ("Forecast", "80% range")
        ]
        page.click(".name", name)


def test_subtotals_are_a_tree_whose_branches_add_up(visit):
    page = visit(runs.subtotals())
    assert list(page.rows()) == ["Total", "north", "south", "tea", "jam"]
    assert page.texts(".split") == ["By region", "By product"]
    page.click("[aria-label='Parts of south / (all) / (all)']")
    names = page.texts(".series .name")
    assert names[:7] == ["Total", "north", "south", "c", "d", "tea", "jam"]
    cells = page.texts(".series td:nth-child(3)")
    total, north, south, c, d, tea, jam = (float(cell.replace(",", "")) for cell in cells[:7])
    assert [north + south, c + d, tea + jam] == pytest.approx([total, south, south], abs=1.5)
    page.click(".name", "d")
    assert page.texts(".detail h3") == ["south / d / (all)"]
    page.search("d jam")
    assert list(page.rows()) == ["south / d / jam"]
    page.search("")
    page.click("[type=checkbox]")
    assert page.texts("output") == ["Showing 20 of 21 series."]


def test_the_series_of_a_score_and_of_anomalies_open_too(visit):
    frame = runs.stores(["a", "b", "c"], 48)
    frame.loc[(frame["store"] == "b") & (frame["month"] == "2025-12"), "sales"] = 5000
    scored = ft.score(ft.forecast(frame[frame["month"] < "2025-07"], 6, model="theta").frame, frame)
    for result, label in ((scored, "Outside the 95% range"), (ft.anomalies(frame), "Odd value")):
        page = visit(result)
        assert next(iter(page.rows())) == "b"
        page.click(".name", "b")
        tip = page.point_at(".detail .plot", 1)
        assert (tip[:3], tip[tip.index(label) + 1]) == (["Dec 2025", "Actual", "5,000"], "5,000")


@pytest.mark.parametrize("name", ["forecast.csv", "forecast.zip"])
def test_the_download_beside_the_list_is_the_table(visit, monkeypatch, name):
    if name.endswith(".zip"):
        monkeypatch.setattr(download, "MOST_PLAIN_BYTES", 100)
    page = visit(runs.panel())
    assert page.all(".listing .download a")
    saved = pd.read_csv(page.download(name))
    assert saved["forecast"].tolist() == pytest.approx(runs.panel().frame["forecast"].tolist(), rel=1e-12)


@pytest.mark.parametrize("run", [runs.one_series, runs.panel, runs.subtotals, runs.backtest, runs.curve])
def test_in_print_the_first_sheet_has_the_chart_and_no_heading_is_left_alone(visit, run):
    page = visit(run())
    headings = page.texts("h2, h3")
    pdf = base64.b64decode(page.driver.print_page())
    text = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True).stdout
    sheets = [sheet.strip().splitlines() for sheet in text.decode().split("\f") if sheet.strip()]
    assert page.texts("main > figure .legend span")[-1] in " ".join(sheets[0])
    assert page.texts("main > figure .plot text")[-1] in " ".join(sheets[0]).split()
    assert not [sheet[-1] for sheet in sheets if sheet[-1].strip() in headings]


@only_chromium
def test_charts_and_the_list_show_without_javascript(visit, reader):
    reader.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        page = visit(runs.panel(), scripted=False)
    finally:
        reader.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    assert page.all(".plot > svg")[0].rect["width"] > 800
    assert len(page.all(".listing tbody tr")) == 20
    assert not page.all("[type=search]")[0].is_displayed()
