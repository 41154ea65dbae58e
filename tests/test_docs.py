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
from foretell.catalog import CLASSES
from foretell.cli.commands import run
from foretell.models.neural import NeuralModel
from tests import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OTHER_PAGES = [ROOT / "CHANGELOG.md", ROOT / "pretrain" / "README.md"]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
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


@pytest.mark.parametrize("page", PAGES + OTHER_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_pages_that_the_code_names_exist():
    sources = [
        path for folder in ("src", "benchmarks", "examples", "pretrain") for path in (ROOT / folder).rglob("*.py")
    ]
    named = {page for path in sources for page in re.findall(r"\b[\w/]+/[\w.-]+\.md\b", path.read_text("utf-8"))}
    assert "docs/accuracy.md" in named
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_option_that_a_page_names_exists(page):
    """Also those in examples that need files or a server, and so are not run."""
    text = page.read_text("utf-8").replace("\\\n", "")
    flags = {
        name: {flag for each in command.params for flag in each.opts + each.secondary_opts}
        for name, command in reference.COMMANDS.items()
    }
    for command, rest in re.findall(r"^(?:\$ )?foretell (\w+) (-.*|\S+ -.*)", text, re.MULTILINE):
        assert set(FLAG.findall(rest)) <= flags[command], rest
    if page.name not in ("accuracy.md", "speed.md"):  # those name the benchmarks' options too
        named = {flag for code in re.findall(r"`([^`]+)`", prose(page)) for flag in FLAG.findall(code)}
        assert named <= set().union(*flags.values(), ["--help", "--install-completion"])


@pytest.mark.parametrize("name", reference.PARTS)
def test_the_generated_parts_are_as_the_code_has_them(name):
    assert text_of(name) == reference.regenerated(name), "Run `python -m tests.reference`."


def listed_fields(text):
    """Each field in code marks, with the text of its default."""
    return {name: default.replace('"', "'") for name, default in re.findall(r"`(\w+)(?:=([^`]+))?`", text)}


def first_cells(name, heading):
    """The first column of the table under this heading."""
    _, _, rest = text_of(name).partition(f"# {heading}\n")
    section, _, _ = rest.partition("\n#")
    return " ".join(re.findall(r"^\| (`[^|]*)", section, re.MULTILINE))


@pytest.mark.parametrize("name", CLASSES)
def test_exactly_the_fields_of_a_class_are_listed_with_their_defaults(name):
    kind = CLASSES[name].load()
    defaults = {field.name: "" if field.default is MISSING else repr(field.default) for field in fields(kind)}
    if isinstance(getattr(kind, "training", None), ft.Training):  # too long to spell out
        defaults["training"] = ""
    row = re.search(rf"^\| `{name}` \| ([^|]*)", text_of("models.md").partition("## Fields")[2], re.MULTILINE)
    listed = listed_fields(first_cells("models.md", "Training") if kind is ft.Training else row[1] if row else "")
    if issubclass(kind, NeuralModel):
        shared = listed_fields(first_cells("models.md", "Of every network"))
        listed = {field: default for field, default in shared.items() if field in defaults} | listed
    assert listed == defaults


def test_the_python_reference_has_every_name():
    text = text_of("python.md")
    assert [name for name in set(ft.__all__) - set(CLASSES) if not re.search(rf"`{name}\b", text)] == []


def test_the_python_reference_has_exactly_the_members_of_a_result():
    members = {name for name in dir(ft.Result) if not name.startswith("_")} | {"table", "forecaster"}
    assert set(re.findall(r"`(\w+)", first_cells("python.md", "`Result`"))) == members


@pytest.mark.parametrize(
    ("heading", "owner"), [("Functions", ft), ("`Result`", ft.Result), ("`Forecaster`", ft.Forecaster)]
)
def test_the_python_reference_has_the_real_signatures(heading, owner):
    calls = re.findall(r"`(\w+)\((.*?)\)`", first_cells("python.md", heading))
    assert calls
    for name, written in calls:
        real = [each for each in inspect.signature(getattr(owner, name)).parameters.values() if each.name != "self"]
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in real])
        assert f"({written})" == re.sub(r"\*\*\w+", "...", str(bare)).replace("'", '"'), name
