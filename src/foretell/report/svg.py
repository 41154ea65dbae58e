"""A chart's plot area as SVG.

Heights are in pixels and places across are in percent, so the same drawing fills a phone or a sheet of paper with
text of one size, and needs no script.
"""

from __future__ import annotations

import html
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, final

import numpy as np
from rich.cells import cell_len

from foretell.core.arrays import Floats
from foretell.report.chart import GREY, INK, Band, Bars, Chart, Dots, Line, Mark, extremes
from foretell.report.text import printable

FONTS = "'Helvetica Neue', Helvetica, Arial, 'Liberation Sans', 'Noto Sans CJK SC', sans-serif"
KEY_WIDTH = 24
MOST_POINTS = 2000  # on one line: a lowest and a highest for each pixel across


def tag(name: str, content: str = "", **attributes: Any) -> str:
    """An element whose attributes are escaped, with hyphens for underscores. Empty ones are left out."""
    pairs = (
        f' {key.replace("_", "-")}="{f"{value:.6g}" if isinstance(value, float) else html.escape(printable(value))}"'
        for key, value in attributes.items()
        if value != ""
    )
    return f"<{name}{''.join(pairs)}" + (f">{content}</{name}>" if content else "/>")


def label(text: str, x: float | str, y: float, **attributes: Any) -> str:
    return tag("text", html.escape(printable(text), quote=False), x=x, y=y, **attributes)


def text_width(text: str, size: float) -> float:
    """A generous guess in pixels, since the font is the reader's."""
    return size * (0.58 * cell_len(text) - 0.28 * sum(map(text.count, " ,.:'()fijlrt")))


def key(mark: Mark) -> str:
    """A mark's sample for a legend, 12 pixels high."""
    if isinstance(mark, Line):
        return tag("path", d=f"M1 6H{KEY_WIDTH - 4}", **_stroke(mark))
    if isinstance(mark, Dots):
        return tag("circle", cx=KEY_WIDTH / 2, cy=6, r=mark.radius, **_dot(mark))
    opacity = 1.6 * mark.opacity if isinstance(mark, Band) else 1
    return tag("rect", x=2, width=KEY_WIDTH - 6, height=12, rx=2, fill=mark.colour, fill_opacity=opacity)


@final
@dataclass(frozen=True, eq=False)
class Plot:
    """Labels stand outside the area, so whatever holds it leaves the margins `left` and `bottom` free."""

    chart: Chart
    width: float = 1000
    height: float = 300

    @property
    def left(self) -> int:
        widest = max((text_width(text, 12) for _, text in self.chart.y.ticks), default=0)
        return round(widest) + 12 + 18 * bool(self.chart.y.title)

    @property
    def bottom(self) -> int:
        return 24 + 14 * any("\n" in text for _, text in self.chart.x.ticks) + 18 * bool(self.chart.x.title)

    def svg(self, **attributes: Any) -> str:
        chart = self.chart
        content = "".join([*self._frame(), *map(self._mark, chart.marks)])
        return tag("svg", content, height=self.height, overflow="visible", font_size=12, fill=GREY, **attributes)

    def _frame(self) -> Iterator[str]:
        chart, height = self.chart, self.height
        if chart.shaded:
            start = float(np.clip(chart.x.share(chart.shaded[0]), 0, 1))
            yield tag("rect", x=f"{start:.2%}", width=f"{1 - start:.2%}", height=height, fill="#f3f5f7")
            yield label(chart.shaded[1], "100%", -5, text_anchor="end", font_size=11)
        sideways = any(isinstance(mark, Bars) and mark.sideways for mark in chart.marks)
        for at, text in chart.y.ticks:
            y = round(float(self._y(at)), 1)
            yield "" if sideways else tag("line", x2="100%", y1=y, y2=y, stroke="#e3e7eb")
            yield label(text, -8, y + 4, text_anchor="end")
        yield tag("line", x2="100%", y1=height, y2=height, stroke="#aab2bb")
        for at, text in chart.x.ticks:
            x = self._across(at)
            yield tag("line", x1=x, x2=x, y1=0 if sideways else height, y2=height + 4, stroke="#ccd2d8")
            for row, line in enumerate(text.split("\n")):
                yield label(line, x, height + 18 + 14 * row, text_anchor="middle")
        if chart.x.title:
            yield label(chart.x.title, "50%", height + self.bottom - 5, text_anchor="middle")
        if chart.y.title:
            yield label(chart.y.title, -height / 2, 12 - self.left, text_anchor="middle", transform="rotate(-90)")

    def _mark(self, mark: Mark) -> str:
        if isinstance(mark, Dots):
            kept = extremes(mark.y, MOST_POINTS)
            points = zip(mark.x[kept].tolist(), self._y(mark.y[kept]).round(1).tolist(), strict=True)
            dots = (tag("circle", cx=self._across(x), cy=y, r=mark.radius) for x, y in points if not np.isnan(y))
            return tag("g", "".join(dots), **_dot(mark))
        values = ""
        if isinstance(mark, Line):
            path = "".join(f"M{self._points(x, y)}h0" for x, y in self._pieces(mark, mark.y))
            shape = tag("path", d=path, vector_effect="non-scaling-stroke", **_stroke(mark))
        elif isinstance(mark, Band):
            path = "".join(self._outline(*piece) for piece in self._pieces(mark, mark.low, mark.high))
            shape = tag("path", d=path, fill=mark.colour, fill_opacity=mark.opacity)
        else:
            shape = tag("path", d="".join(self._bars(mark)), fill=mark.colour)
            values = "".join(self._lengths(mark)) if mark.sideways else ""
        box = f"0 0 {self.width:g} {self.height:g}"
        return tag("svg", shape, viewBox=box, preserveAspectRatio="none", width="100%", height=self.height) + values

    def _pieces(self, mark: Line | Band, *heights: Floats) -> Iterator[Floats]:
        """The mark's points between its gaps, thinned: (x and each height, points)."""
        kept = np.unique(np.concatenate([extremes(values, MOST_POINTS) for values in heights]))
        points = np.stack([mark.x, *heights], dtype=float)[:, kept]
        if mark.origin:
            points = np.column_stack([[mark.origin[0], *[mark.origin[1]] * len(heights)], points])
        gaps = np.isnan(points).any(axis=0)
        edges = np.flatnonzero(np.diff(gaps, prepend=True, append=True)).reshape(-1, 2)
        return (points[:, start:stop] for start, stop in edges)

    def _outline(self, x: Floats, low: Floats, high: Floats) -> str:
        if len(x) == 1:  # a lone interval has no area of its own
            reach = (self.chart.x.high - self.chart.x.low) / 250
            x, low, high = x + np.array([-reach, reach]), low.repeat(2), high.repeat(2)
        return f"M{self._points(np.concatenate([x, x[::-1]]), np.concatenate([high, low[::-1]]))}Z"

    def _bars(self, bars: Bars) -> Iterator[str]:
        places, lengths = (bars.y, bars.x) if bars.sideways else (bars.x, bars.y)
        for place, length in zip(places, np.nan_to_num(lengths), strict=True):
            corners = place + np.array([-0.36, -0.36, 0.36, 0.36]), np.array([0, length, length, 0])
            yield f"M{self._points(*(corners[::-1] if bars.sideways else corners))}Z"

    def _lengths(self, bars: Bars) -> Iterator[str]:
        for x, y, text in zip(bars.x, bars.y, self.chart.x.describe(bars.x.astype(float)), strict=True):
            yield label(text, self._across(np.fmax(x, 0)), float(self._y(y)) + 4, dx=5, fill=INK)

    def _points(self, x: Floats, y: Floats) -> str:
        pixels = np.column_stack([self.chart.x.share(x) * self.width, self._y(y)]).round(1)
        return " ".join(f"{value:g}" for value in pixels.ravel().tolist())

    def _across(self, x: float) -> str:
        return f"{self.chart.x.share(x):.2%}"

    def _y(self, values: Any) -> Any:
        return (1 - self.chart.y.share(values)) * self.height


def _stroke(line: Line) -> dict[str, Any]:
    ends = {"stroke_linecap": "round", "stroke_linejoin": "round"}
    return {"fill": "none", "stroke": line.colour, "stroke_width": line.width, "stroke_dasharray": line.dash, **ends}


def _dot(dots: Dots) -> dict[str, Any]:
    return {"fill": "none", "stroke": dots.colour, "stroke_width": 2} if dots.hollow else {"fill": dots.colour}
