"""Charts laid out as one image, for a file or a notebook. Lengths are in pixels."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, final

from foretell.core.text import shortened
from foretell.report.draw.chart import GREY, INK, Chart, Mark
from foretell.report.draw.svg import FONT_SIZE, FONTS, KEY_WIDTH, LINE_HEIGHT, Plot, key, label, tag, text_width
from foretell.tables.files import PICTURE_SUFFIXES, check_destination, written_whole

MOST_CHARTS = 24  # more make a picture too tall to take in
WIDTH = 920
_MARGIN = 22
_OVERHANG = 12  # right of a plot, for the half of its last label that sticks out
_FOOTNOTE_HEIGHT = 20

# The heights of plots: the more there are, the less each gets.
_HEIGHT_ALONE = 330
_HEIGHT = 220
_HEIGHT_IN_GRID = 160

_TITLE_SIZE = 17
_SMALL_TITLE_SIZE = 14
_TITLE_BASELINE = 14.0
_CAPTION_SIZE = 12.5
_LEGEND_ROW_HEIGHT = 22
_LEGEND_GAP = 16  # between entries
_LEGEND_BASELINE = 10  # below the top of an entry
_LONGEST_LEGEND_NAME = 40  # in cells


@final
@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """An image that shows itself in a notebook and saves as PNG or SVG."""

    svg: str
    charts: Sequence[Chart] = ()  # what it shows, with the numbers

    @staticmethod
    def framing(content: str, width: float, height: float, charts: Sequence[Chart] = ()) -> Picture:
        paper = tag("rect", width="100%", height="100%", fill="white")
        size = {"width": width, "height": height, "viewBox": f"0 0 {width:g} {height:g}"}
        svg = tag("svg", paper + content, xmlns="http://www.w3.org/2000/svg", font_family=FONTS, **size)
        return Picture(svg, charts)

    @staticmethod
    def of(charts: Sequence[Chart], footnote: str = "") -> Picture:
        parts = []
        top = float(_MARGIN)
        explained: set[str] = set()
        for row in _rows(charts):
            width = (WIDTH - _MARGIN) / len(row) - _MARGIN
            headings = [_heading(chart, width, explained) for chart in row]
            above = max(heading.height for heading in headings)
            height = _plot_height(row, len(charts))
            for column, (chart, heading) in enumerate(zip(row, headings, strict=True)):
                left = Plot(chart).left
                plot = Plot(chart, width - left - _OVERHANG, height)
                place = f"translate({_MARGIN + column * (width + _MARGIN):g} {top:g})"
                parts.append(tag("g", heading.svg + plot.svg(x=left, y=above, width=plot.width), transform=place))
            below = max(Plot(chart).bottom for chart in row)
            top += above + height + below + _MARGIN
        if footnote:
            parts.append(label(footnote, _MARGIN, top + FONT_SIZE / 3, font_size=FONT_SIZE, fill=GREY))
            top += _FOOTNOTE_HEIGHT
        return Picture.framing("".join(parts), WIDTH, top, charts)

    def png(self, scale: float = 2) -> bytes:
        from vl_convert import svg_to_png

        return svg_to_png(self.svg, scale=scale)

    def save(self, path: str | os.PathLike[str] | None) -> Self:
        """Writes a .png or .svg file, whole or not at all. Without a path it writes nothing."""
        if path is not None:
            path = check_destination(path, PICTURE_SUFFIXES)
            with written_whole(path) as temporary:
                temporary.write_bytes(self.png() if path.suffix.lower() == ".png" else self.svg.encode())
        return self

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"Picture({', '.join(repr(chart.title) for chart in self.charts)})"


class _Heading(NamedTuple):
    svg: str
    height: float


def _plot_height(row: Sequence[Chart], chart_count: int) -> int:
    if row[0].height:
        return row[0].height
    if chart_count == 1:
        return _HEIGHT_ALONE
    if row[0].small and chart_count > len(row):
        return _HEIGHT_IN_GRID
    return _HEIGHT


def _rows(charts: Sequence[Chart]) -> list[list[Chart]]:
    """Small charts go in pairs, but three share a row so that none is left over."""
    rows: list[list[Chart]] = []
    abreast = 3 if sum(chart.small for chart in charts) == 3 else 2
    for chart in charts:
        if rows and chart.small and rows[-1][0].small and len(rows[-1]) < abreast:
            rows[-1].append(chart)
        else:
            rows.append([chart])
    return rows


def _heading(chart: Chart, width: float, explained: set[str]) -> _Heading:
    """The title, caption and legend. A legend is left out if earlier ones have `explained` all of its labels."""
    size = _SMALL_TITLE_SIZE if chart.small else _TITLE_SIZE
    baseline = _TITLE_BASELINE
    first, *rest = list(_wrapped(chart.title, _cells(width, size))) or [""]
    parts = [label(first, 0, baseline, font_size=size, font_weight="bold", fill=INK)]
    if rest:  # a model's spec and a series' name may not fit on one line
        baseline += LINE_HEIGHT
        second = shortened(" ".join(rest), _cells(width, size))
        parts.append(label(second, 0, baseline, font_size=size, font_weight="bold", fill=INK))
    for line in _wrapped(chart.caption, _cells(width, _CAPTION_SIZE)):
        baseline += LINE_HEIGHT
        parts.append(label(line, 0, baseline, font_size=_CAPTION_SIZE, fill=GREY))
    labels = {mark.label for mark in chart.legend}
    if not labels <= explained:
        explained.update(labels)
        legend, baseline = _legend(chart.legend, width, baseline)
        parts.append(legend)
    return _Heading("".join(parts), baseline + LINE_HEIGHT)


def _legend(marks: Sequence[Mark], width: float, baseline: float) -> tuple[str, float]:
    """In rows under the text at `baseline`. With it comes the baseline of its last row."""
    entries = []
    x = width  # so that the first entry starts a row
    for mark in marks:
        name = shortened(mark.label, _LONGEST_LEGEND_NAME)
        room = KEY_WIDTH + text_width(name, FONT_SIZE) + _LEGEND_GAP
        if x + room > width:
            x = 0
            baseline += _LEGEND_ROW_HEIGHT
        entry = key(mark) + label(name, KEY_WIDTH + 1, _LEGEND_BASELINE, font_size=FONT_SIZE, fill=INK)
        entries.append(tag("g", entry, transform=f"translate({x:g} {baseline - _LEGEND_BASELINE:g})"))
        x += room
    return "".join(entries), baseline


def _cells(width: float, font_size: float) -> int:
    """How many letters fit."""
    return int(width / text_width("x", font_size))


def _wrapped(text: str, cells: int) -> Iterator[str]:
    widest = cells * text_width("x", 1)
    line = ""
    for word in text.split():
        if line and text_width(f"{line} {word}", 1) > widest:
            yield line
            line = ""
        line = f"{line} {shortened(word, cells)}".lstrip()
    if line:
        yield line
