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
from foretell.core.text import printable
from foretell.report.draw.chart import GREY, INK, Band, Bars, Chart, Dots, Line, Mark, extremes

FONTS = "'Helvetica Neue', Helvetica, Arial, 'Liberation Sans', 'Noto Sans CJK SC', sans-serif"
FONT_SIZE = 12
LINE_HEIGHT = 18
KEY_WIDTH = 24
MOST_POINTS = 2000  # on one line: a lowest and a highest for each pixel across

AXIS_COLOUR = "#aab2bb"
_TICK_COLOUR = "#ccd2d8"
_GRID_COLOUR = "#e3e7eb"
_SHADE_COLOUR = "#f3f5f7"

# In font sizes: the width of a letter, and how much less the narrow ones take.
_LETTER_WIDTH = 0.58
_NARROWER_BY = 0.28
_NARROW_LETTERS = " ,.:'()fijlrt"

_KEY_HEIGHT = 12
_KEY_DARKENING = 1.6  # a band's sample is small, and on the chart a band has others under it
_TO_BASELINE = FONT_SIZE // 3  # from the middle of a line of text
_TEXT_GAP = 5  # between a text and the edge that it stands by
FAR = 100_000  # pixels off the chart, from where a line is as good as upright; renderers fail on much more
_TICK_LENGTH = 4
_Y_LABEL_GAP = 8
_X_LABELS_HEIGHT = 24
_SECOND_LINE_HEIGHT = 14  # of an x label
_BAR_HALF_WIDTH = 0.36  # of the distance between bars
LONE_BANDS_ACROSS = 250  # half-widths of a lone interval that make up the x axis


def tag(name: str, content: str = "", **attributes: Any) -> str:
    """An element whose attributes are escaped, with hyphens for underscores. Empty ones are left out."""
    pairs = "".join(_attribute(key, value) for key, value in attributes.items() if value != "")
    return f"<{name}{pairs}>{content}</{name}>" if content else f"<{name}{pairs}/>"


def label(text: str, x: float | str, y: float, **attributes: Any) -> str:
    return tag("text", html.escape(printable(text), quote=False), x=x, y=y, **attributes)


def text_width(text: str, size: float) -> float:
    """A generous guess in pixels, since the font is the reader's."""
    narrow = sum(map(text.count, _NARROW_LETTERS))
    return size * (_LETTER_WIDTH * cell_len(text) - _NARROWER_BY * narrow)


def key(mark: Mark) -> str:
    """A mark's sample for a legend."""
    middle = _KEY_HEIGHT // 2
    if isinstance(mark, Line):
        return tag("path", d=f"M1 {middle}H{KEY_WIDTH - 4}", **_line_style(mark))
    if isinstance(mark, Dots):
        return tag("circle", cx=KEY_WIDTH / 2, cy=middle, r=mark.radius, **_dot_style(mark))
    opacity = _KEY_DARKENING * mark.opacity if isinstance(mark, Band) else 1
    return tag("rect", x=2, width=KEY_WIDTH - 6, height=_KEY_HEIGHT, rx=2, fill=mark.colour, fill_opacity=opacity)


@final
@dataclass(frozen=True, eq=False)
class Plot:
    """Labels stand outside the area, so whatever holds it leaves the margins `left` and `bottom` free."""

    chart: Chart
    width: float = 1000
    height: float = 300

    @property
    def left(self) -> int:
        widest = max((text_width(text, FONT_SIZE) for _, text in self.chart.y.ticks), default=0)
        margin = round(widest) + FONT_SIZE
        if self.chart.y.title:
            margin += LINE_HEIGHT
        return margin

    @property
    def bottom(self) -> int:
        margin = _X_LABELS_HEIGHT
        if any("\n" in text for _, text in self.chart.x.ticks):
            margin += _SECOND_LINE_HEIGHT
        if self.chart.x.title:
            margin += LINE_HEIGHT
        return margin

    def svg(self, **attributes: Any) -> str:
        """A child for each axis and then one for each mark, which is how a page's script finds them."""
        content = "".join([self.x_axis(), self.y_axis(), *map(self._mark, self.chart.marks), *self._titles()])
        return tag("svg", content, height=self.height, overflow="visible", font_size=FONT_SIZE, fill=GREY, **attributes)

    def _shade(self) -> Iterator[str]:
        if self.chart.shaded:
            edge, name = self.chart.shaded
            start = float(np.clip(self.chart.x.share(edge), 0, 1))
            yield tag("rect", x=f"{start:.2%}", width=f"{1 - start:.2%}", height=self.height, fill=_SHADE_COLOUR)
            yield label(name, "100%", -_TEXT_GAP, text_anchor="end", font_size=11)

    def x_axis(self) -> str:
        """With the shade. Its grid lines run down only where bars lie sideways."""
        height = self.height
        top = 0 if self._is_sideways else height
        parts = list(self._shade())
        for at, text in self.chart.x.ticks:
            x = self._across(at)
            parts.append(tag("line", x1=x, x2=x, y1=top, y2=height + _TICK_LENGTH, stroke=_TICK_COLOUR))
            for row, line in enumerate(text.split("\n")):
                parts.append(label(line, x, height + LINE_HEIGHT + _SECOND_LINE_HEIGHT * row, text_anchor="middle"))
        return tag("g", "".join(parts))

    def y_axis(self) -> str:
        lines = []
        labels = []
        for at, text in self.chart.y.ticks:
            y = round(float(self._y(at)), 1)
            lines.append(tag("line", x2="100%", y1=y, y2=y))
            labels.append(label(text, -_Y_LABEL_GAP, y + _TO_BASELINE))
        grid = "" if self._is_sideways else tag("g", "".join(lines), stroke=_GRID_COLOUR)
        base = tag("line", x2="100%", y1=self.height, y2=self.height, stroke=AXIS_COLOUR)
        return tag("g", grid + base + "".join(labels), text_anchor="end")

    @property
    def _is_sideways(self) -> bool:
        return any(isinstance(mark, Bars) and mark.sideways for mark in self.chart.marks)

    def _titles(self) -> Iterator[str]:
        chart = self.chart
        if chart.x.title:
            yield label(chart.x.title, "50%", self.height + self.bottom - _TEXT_GAP, text_anchor="middle")
        if chart.y.title:
            baseline = FONT_SIZE - self.left
            yield label(chart.y.title, -self.height / 2, baseline, text_anchor="middle", transform="rotate(-90)")

    def _mark(self, mark: Mark) -> str:
        if isinstance(mark, Dots):
            return self._dots(mark)
        if isinstance(mark, Line):
            path = "".join(f"M{self._points(x, y)}h0" for x, y in self._pieces(mark, mark.y))
            return self._stretched(tag("path", d=path, vector_effect="non-scaling-stroke", **_line_style(mark)))
        if isinstance(mark, Band):
            path = "".join(self._outline(*piece) for piece in self._pieces(mark, mark.low, mark.high))
            return self._stretched(tag("path", d=path, fill=mark.colour, fill_opacity=mark.opacity))
        bars = self._stretched(tag("path", d="".join(self._bars(mark)), fill=mark.colour))
        return bars + "".join(self._bar_labels(mark)) if mark.sideways else bars

    def _stretched(self, shape: str) -> str:
        """A path cannot be in percent, so it is drawn in pixels and scaled to the width that there is."""
        box = f"0 0 {self.width:g} {self.height:g}"
        return tag("svg", shape, viewBox=box, preserveAspectRatio="none", width="100%", height=self.height)

    def _dots(self, dots: Dots) -> str:
        kept = extremes(dots.y, MOST_POINTS)
        points = zip(dots.x[kept].tolist(), self._y(dots.y[kept]).clip(0, self.height).round(1).tolist(), strict=True)
        circles = (tag("circle", cx=self._across(x), cy=y, r=dots.radius) for x, y in points if not np.isnan(y))
        return tag("g", "".join(circles), **_dot_style(dots))

    def _pieces(self, mark: Line | Band, *heights: Floats) -> Iterator[Floats]:
        """The mark's points between its gaps, thinned: (x and each height, points)."""
        kept = np.unique(np.concatenate([extremes(values, MOST_POINTS) for values in heights]))
        points = np.stack([mark.x, *heights], dtype=float)[:, kept]
        if mark.origin:
            x, y = mark.origin
            points = np.column_stack([[x, *(y for _ in heights)], points])
        gaps = np.isnan(points).any(axis=0)
        edges = np.flatnonzero(np.diff(gaps, prepend=True, append=True)).reshape(-1, 2)
        return (points[:, start:stop] for start, stop in edges)

    def _outline(self, x: Floats, low: Floats, high: Floats) -> str:
        if len(x) == 1:  # a lone interval has no area of its own
            half_width = (self.chart.x.high - self.chart.x.low) / LONE_BANDS_ACROSS
            x = x + np.array([-half_width, half_width])
            low = low.repeat(2)
            high = high.repeat(2)
        return f"M{self._points(np.concatenate([x, x[::-1]]), np.concatenate([high, low[::-1]]))}Z"

    def _bars(self, bars: Bars) -> Iterator[str]:
        places = bars.y if bars.sideways else bars.x
        lengths = bars.x if bars.sideways else bars.y
        for place, length in zip(places, np.nan_to_num(lengths), strict=True):
            sides = place + _BAR_HALF_WIDTH * np.array([-1, -1, 1, 1])
            ends = np.array([0, length, length, 0])
            corners = self._points(ends, sides) if bars.sideways else self._points(sides, ends)
            yield f"M{corners}Z"

    def _bar_labels(self, bars: Bars) -> Iterator[str]:
        for x, y, text in zip(bars.x, bars.y, self.chart.x.describe(bars.x.astype(float)), strict=True):
            yield label(text, self._across(np.fmax(x, 0)), float(self._y(y)) + _TO_BASELINE, dx=_TEXT_GAP, fill=INK)

    def _points(self, x: Floats, y: Floats) -> str:
        pixels = np.column_stack([self.chart.x.share(x) * self.width, self._y(y).clip(-FAR, FAR)]).round(1)
        return " ".join(f"{value:g}" for value in pixels.ravel().tolist())

    def _across(self, x: float) -> str:
        return f"{self.chart.x.share(x):.2%}"

    def _y(self, values: Any) -> Any:
        return (1 - self.chart.y.share(values)) * self.height


def _attribute(name: str, value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else html.escape(printable(value))
    return f' {name.replace("_", "-")}="{text}"'


def _line_style(line: Line) -> dict[str, Any]:
    ends = {"stroke_linecap": "round", "stroke_linejoin": "round"}
    return {"fill": "none", "stroke": line.colour, "stroke_width": line.width, "stroke_dasharray": line.dash, **ends}


def _dot_style(dots: Dots) -> dict[str, Any]:
    return {"fill": "none", "stroke": dots.colour, "stroke_width": 2} if dots.hollow else {"fill": dots.colour}
