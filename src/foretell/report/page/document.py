"""A page as plain data, and its rendering as one HTML file that asks nothing of the network."""

from __future__ import annotations

import base64
import io
import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, final

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from foretell.core.text import printable
from foretell.errors import counted
from foretell.report.draw.chart import Chart
from foretell.report.draw.picture import Picture
from foretell.report.draw.svg import Plot, key
from foretell.tables.files import PAGE_SUFFIXES, check_destination, written_whole
from foretell.tables.write import csv_text

MOST_DOWNLOAD_BYTES = 3_300_000  # before base64, which adds a third
MOST_READINGS = 500  # places on one chart that answer to hovering
LONGEST_NAME = 80  # cells of a user's name in a title or a sentence
_MOST_PLAIN_CELLS = MOST_DOWNLOAD_BYTES // 10  # at ten bytes a cell; a larger table is not worth trying unzipped
_MOST_ZIPPED_CELLS = 1_500_000  # past this, even rounded numbers would not fit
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
@dataclass(frozen=True)
class Listing:
    """A list to search and sort. Its rows are rendered ahead, since their size decides how many there are."""

    names: Sequence[str]
    rows: Sequence[Markup]
    details: Sequence[Markup]  # the charts of the first rows
    caption: str


@final
@dataclass(frozen=True)
class Network:
    name: str
    diagram: Picture
    layers: Grid
    folded: bool  # shown on request, where it is only one part of the model


@final
@dataclass(frozen=True)
class Download:
    name: str
    address: str  # empty where the table is too large to carry
    remark: str

    @staticmethod
    def of(frame: pd.DataFrame, stem: str) -> Download:
        """The table as CSV. A large one is rounded and zipped, and one too large for that is left out."""
        rows = counted(len(frame), "row")
        if frame.size <= _MOST_PLAIN_CELLS:
            content = csv_text(frame, for_excel=True).encode()
            if len(content) <= MOST_DOWNLOAD_BYTES:
                return Download(f"{stem}.csv", _address("text/csv", content), rows)
        if frame.size <= _MOST_ZIPPED_CELLS:
            content = _rounded_and_zipped(frame, f"{stem}.csv")
            if len(content) <= MOST_DOWNLOAD_BYTES:
                remark = f"{rows}, rounded to six significant digits. --out writes them in full."
                return Download(f"{stem}.zip", _address("application/zip", content), remark)
        return Download("", "", f"The table of {rows} is too large for this page and is left out. --out writes it.")


Block: TypeAlias = Chart | Grid | Facts | Listing | Network | Download


@final
@dataclass(frozen=True, kw_only=True)
class Document:
    title: str
    subtitle: str
    passages: Sequence[Sequence[str | Figure]]
    notes: Sequence[str]
    sections: dict[str, Sequence[Block]]  # by heading; an empty one is left out

    @property
    def paragraphs(self) -> list[str]:
        return [" ".join(part for part in passage if isinstance(part, str)) for passage in self.passages if passage]

    @property
    def figures(self) -> list[Figure]:
        return [part for passage in self.passages for part in passage if isinstance(part, Figure)]

    def save(self, path: str | os.PathLike[str]) -> None:
        path = check_destination(path, PAGE_SUFFIXES)
        with written_whole(path) as temporary:
            temporary.write_bytes(_templates().get_template("page.html").render(page=self).encode())


def notebook(lines: Sequence[str], picture: Picture, frame: pd.DataFrame) -> str:
    """A few lines, the chart and the table's two ends, as HTML with no script and no styles that could spread."""
    table = frame.to_html(
        index=False, max_rows=_MOST_NOTEBOOK_ROWS, border=0, float_format=lambda value: f"{value:,.6g}"
    )
    return str(macros().notebook(lines, _address("image/svg+xml", picture.svg.encode()), table))


def macros() -> Any:
    """The templates of the page's parts, as functions."""
    return _templates().get_template("parts.html").module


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


def _rounded_and_zipped(frame: pd.DataFrame, name: str) -> bytes:
    numbers = frame.select_dtypes("float")
    rounded = frame.copy()
    rounded[numbers.columns] = numbers.map(lambda value: float(f"{value:.6g}"))
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), csv_text(rounded, for_excel=True), zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
