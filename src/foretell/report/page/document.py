"""A page as plain data, and its rendering as one HTML file that asks nothing of the network."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeAlias, final

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from foretell.core.text import printable
from foretell.report.draw.chart import Chart
from foretell.report.draw.picture import Picture
from foretell.report.draw.svg import Plot, key
from foretell.report.page.download import Download, address
from foretell.tables.files import PAGE_SUFFIXES, check_destination, written_whole

MOST_READINGS = 500  # places on one chart that answer to hovering
LONGEST_NAME = 80  # cells of a user's name in a title or a sentence
_MOST_ASIDE = 450  # characters of notes; more would run on far below the words beside them
_MOST_NOTEBOOK_ROWS = 24  # two years of months
# Of a plot area, in pixels.
_CHART_HEIGHT = 300
_SMALL_CHART_HEIGHT = 190


@final
@dataclass(frozen=True)
class Figure:
    """A key number at the top of the page."""

    name: str
    value: str
    remark: str = ""


@final
@dataclass(frozen=True)
class Trust:
    """The verdict, which stands above everything else."""

    tone: Literal["good", "doubtful", "poor"]
    headline: str
    reason: str


Passage: TypeAlias = Iterator[str | Figure]  # the sentences of a paragraph, and the key numbers that go with them


@final
@dataclass(frozen=True)
class Grid:
    title: str
    names: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    words: int = 1  # the columns at the left that hold text, not numbers
    strong: int = 0  # the rows at the top that stand out
    tall: bool = False  # on a screen it shows every row, without scrolling


@final
@dataclass(frozen=True)
class Facts:
    pairs: dict[str, str]


@final
@dataclass(frozen=True, kw_only=True)
class Listing:
    """A list to search and sort. Beyond its first rows, the script makes it from what is `packed`."""

    names: Sequence[str]
    first_rows: Sequence[Sequence[str]]
    count: int
    is_tree: bool
    caption: str
    download: Download
    stencil: Chart  # of the chart that a series opens
    packed: dict[str, str]  # in base64


@final
@dataclass(frozen=True)
class Network:
    name: str
    diagram: Picture
    layers: Grid
    folded: bool  # shown on request, where it is only one part of the model


Block: TypeAlias = Chart | Grid | Facts | Listing | Network | Download


@final
@dataclass(frozen=True, kw_only=True)
class Document:
    title: str
    subtitle: str
    trust: Trust | None = None
    lead: Sequence[Chart] = ()  # between the key numbers and the words, so that the first sheet has a chart
    passages: Sequence[Sequence[str | Figure]]
    notes: Sequence[str]
    sections: dict[str, Sequence[Block]]  # by heading; an empty one is left out

    @property
    def paragraphs(self) -> list[str]:
        return [" ".join(part for part in passage if isinstance(part, str)) for passage in self.passages if passage]

    @property
    def figures(self) -> list[Figure]:
        return [part for passage in self.passages for part in passage if isinstance(part, Figure)]

    @property
    def has_long_notes(self) -> bool:
        return sum(map(len, self.notes)) > _MOST_ASIDE

    @property
    def has_list(self) -> bool:
        return any(isinstance(block, Listing) for blocks in self.sections.values() for block in blocks)

    def save(self, path: str | os.PathLike[str]) -> None:
        path = check_destination(path, PAGE_SUFFIXES)
        with written_whole(path) as temporary:
            temporary.write_bytes(_templates().get_template("page.html").render(page=self).encode())


def notebook(lines: Sequence[str], picture: Picture, frame: pd.DataFrame) -> str:
    """A few lines, the chart and the table's two ends, as HTML with no script and no styles that could spread."""
    table = frame.to_html(
        index=False, max_rows=_MOST_NOTEBOOK_ROWS, border=0, float_format=lambda value: f"{value:,.6g}"
    )
    parts: Any = _templates().get_template("parts.html").module
    return str(parts.notebook(lines, address("image/svg+xml", picture.svg.encode()), table))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    templates.globals |= {"plot": _plot, "key": key, "readings": _readings, "kind": lambda block: type(block).__name__}
    return templates


def _plot(chart: Chart) -> Plot:
    usual_height = _SMALL_CHART_HEIGHT if chart.small else _CHART_HEIGHT
    return Plot(chart, height=chart.height or usual_height)


def _readings(chart: Chart) -> Markup:
    """JSON for an attribute in single quotes."""
    text = json.dumps(chart.readings(MOST_READINGS), ensure_ascii=False, separators=(",", ":"))
    return Markup(printable(text).replace("&", "&amp;").replace("<", "&lt;").replace("'", "&#39;"))
