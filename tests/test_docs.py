"""The manual's examples run, its links lead somewhere, and its references leave nothing out."""

import inspect
import re
import shlex
import sys
from dataclasses import MISSING, fields
from pathlib import Path
from types import ModuleType

import pytest

import foretell as ft
from foretell.api.options.keywords import Keywords
from foretell.catalog import CLASSES, PRESETS
from foretell.cli.commands import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def examples(page):
    """Each block to run, with blank lines before it so that a traceback gives the page's own line numbers."""
    text = page.read_text("utf-8")
    return [
        (block[1], "\n" * text.count("\n", 0, block.start(2)) + block[2])
        for block in BLOCK.finditer(text)
        if block[1] in ("python", "console")
    ]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order_in_an_empty_folder(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)  # dataclasses look their module up
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page, "exec"), vars(module))
            continue
        for line in re.findall(r"^\$ (.*)", code.replace("\\\n", ""), re.MULTILINE):
            program, *arguments = shlex.split(line, comments=True)
            assert program == "foretell", f"Only foretell is run here. Mark this block as sh: {line}"
            assert run(arguments) == 0, f"{line}\n{capsys.readouterr().err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_every_preset_is_listed():
    assert [name for name in PRESETS if f"`{name}`" not in text_of("models.md")] == []


@pytest.mark.parametrize("name", CLASSES)
def test_every_field_is_listed_with_its_default(name):
    text = text_of("curves.md" if "Curve" in name else "models.md").replace('"', "'")
    for field in fields(CLASSES[name].load()):
        default = "" if field.default is MISSING or field.name == "training" else re.escape(repr(field.default))
        assert re.search(rf"`{field.name}\b.*{default}", text), field.name


def test_the_python_reference_has_every_name_and_parameter():
    text = text_of("python.md")
    names = {*ft.__all__, *Keywords.__annotations__} - set(CLASSES)
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []
    for function in (
        ft.forecast,
        ft.fit,
        ft.backtest,
        ft.score,
        ft.anomalies,
        ft.read,
        ft.fit_curve,
        ft.describe,
        ft.Forecaster.predict,
    ):
        written = re.search(rf"`{function.__name__}\((.*?)\)`", text)[1]
        parameters = [name for name in inspect.signature(function).parameters if name not in ("self", "keywords")]
        assert re.findall(r"(?:^|, )([a-z_]+)", written) == parameters
