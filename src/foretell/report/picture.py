"""Charts laid out as one image, for a file or a notebook."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self, final

from foretell.core.text import shortened
from foretell.report.chart import GREY, INK, Chart
from foretell.report.svg import FONTS, KEY_WIDTH, Plot, key, label, tag, text_width
from foretell.tables.files import PICTURE_SUFFIXES, check_destination, written_whole

WIDTH = 920
_MARGIN = 22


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
        return Picture(
            tag("svg", paper + content, xmlns="http://www.w3.org/2000/svg", font_family=FONTS, **size), charts
        )

    @staticmethod
    def of(charts: Sequence[Chart], footnote: str = "") -> Picture:
        parts, top, keys = [], float(_MARGIN), set[str]()
        for row in _rows(charts):
            width = (WIDTH - _MARGIN) / len(row) - _MARGIN
            headings = [_heading(chart, width, keys) for chart in row]
            above, height = max(depth for _, depth in headings), row[0].height or _height(row, len(charts))
            for column, (chart, (heading, _)) in enumerate(zip(row, headings, strict=True)):
                left = Plot(chart).left
                plot = Plot(chart, width - left - 12, height)
                place = f"translate({_MARGIN + column * (width + _MARGIN):g} {top:g})"
                parts.append(tag("g", heading + plot.svg(x=left, y=above, width=plot.width), transform=place))
            top += above + height + max(Plot(chart).bottom for chart in row) + _MARGIN
        if footnote:
            parts.append(label(footnote, _MARGIN, top + 4, font_size=12, fill=GREY))
        return Picture.framing("".join(parts), WIDTH, top + 20 * bool(footnote), charts)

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


def _height(row: Sequence[Chart], count: int) -> int:
    return 330 if count == 1 else 160 if row[0].small and count > len(row) else 220


def _rows(charts: Sequence[Chart]) -> list[list[Chart]]:
    rows: list[list[Chart]] = []
    abreast = 3 if sum(chart.small for chart in charts) == 3 else 2
    for chart in charts:
        if rows and chart.small and rows[-1][0].small and len(rows[-1]) < abreast:
            rows[-1].append(chart)
        else:
            rows.append([chart])
    return rows


def _heading(chart: Chart, width: float, keys: set[str]) -> tuple[str, float]:
    """The title, caption and legend, and how much height they take. A legend of `keys` already shown is left out."""
    size, y = 14 if chart.small else 17, 14.0
    title = shortened(chart.title, int(width / text_width("x", size)))
    parts = [label(title, 0, y, font_size=size, font_weight="bold", fill=INK)]
    for line in _wrapped(chart.caption, int(width / text_width("x", 12.5))):
        y += 18
        parts.append(label(line, 0, y, font_size=12.5, fill=GREY))
    x = width
    legend = [] if keys.issuperset(mark.label for mark in chart.legend) else chart.legend
    keys.update(mark.label for mark in legend)
    for mark in legend:
        name = shortened(mark.label, 40)
        room = KEY_WIDTH + text_width(name, 12) + 16
        x, y = (0, y + 22) if x + room > width else (x, y)
        entry = key(mark) + label(name, KEY_WIDTH + 1, 10, font_size=12, fill=INK)
        parts.append(tag("g", entry, transform=f"translate({x:g} {y - 10:g})"))
        x += room
    return "".join(parts), y + 18


def _wrapped(text: str, cells: int) -> Iterator[str]:
    line = ""
    for word in text.split():
        if line and text_width(f"{line} {word}", 1) > text_width("x", cells):
            yield line
            line = ""
        line = f"{line} {shortened(word, cells)}".lstrip()
    if line:
        yield line
