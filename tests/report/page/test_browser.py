import shutil

import pandas as pd
import pytest

from tests.report import runs

pytestmark = pytest.mark.browser

# Without these, Chromium itself goes online when it starts.
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert path, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*FLAGS, "--disable-sync", "--no-first-run"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's page. The test fails on any console message, error, dialog or request beyond the file."""
    path, events, contexts = tmp_path / "page.html", [], []

    def opened(result, width=1100, **options):
        result.report(path)
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: events.append(happening))
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert events == []


def point_at(page, plot, share):
    plot.hover(position={"x": share * (plot.bounding_box()["width"] - 1), "y": 40})
    return page.get_by_role("tooltip").inner_text()


@pytest.mark.parametrize("run", [runs.one_series, runs.panel, runs.backtest, runs.curve])
def test_a_page_fits_a_phone_and_answers_to_hover(visit, run):
    page = visit(run(), 360)
    assert any(character.isdigit() for character in point_at(page, page.locator(".plot").first, 0.9))
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_hovering_shows_the_values_of_the_table(visit):
    page, last = visit(runs.one_series()), runs.one_series().frame.iloc[-1]
    tip = point_at(page, page.locator(".plot").first, 1).split("\n")
    assert tip[:5] == [
        "Dec 2024",
        "Forecast",
        f"{last.forecast:.0f}",
        "80% range",
        f"{last.lo80:.0f} to {last.hi80:.0f}",
    ]


def test_the_list_can_be_searched_sorted_and_opened(visit):
    page = visit(runs.panel())
    names = page.locator(".listing tbody th button")
    assert names.count() == 20
    page.get_by_role("button", name="Show more").click()
    assert set(runs.AWKWARD) < set(names.all_inner_texts())

    page.get_by_role("button", name="Held-out error").click()
    assert names.first.inner_text() == "store 33"
    page.get_by_role("button", name="Recent level").click()
    assert names.first.inner_text() == runs.AWKWARD[0]

    for wanted, name in (("北京", runs.AWKWARD[0]), ("<SCRIPT", runs.AWKWARD[1])):
        page.get_by_role("searchbox").fill(wanted)
        assert names.all_inner_texts() == [name]
    names.first.click()
    assert page.locator(".detail h3").first.inner_text() == runs.AWKWARD[1]
    assert "Jun 2025" in point_at(page, page.locator(".detail .plot").first, 1)


def test_the_download_is_the_forecast(visit):
    page = visit(runs.one_series())
    with page.expect_download() as download:
        page.get_by_role("link", name="Download forecast.csv").click()
    assert pd.read_csv(download.value.path())["forecast"].tolist() == pytest.approx(runs.one_series().frame["forecast"])


def test_charts_and_the_list_show_without_javascript(visit):
    page = visit(runs.panel(), java_script_enabled=False)
    assert page.locator(".plot > svg").first.bounding_box()["width"] > 800
    assert page.locator(".listing tbody tr:visible").count() == 20
    assert not page.get_by_role("searchbox").is_visible()
