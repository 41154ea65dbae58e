"""A chart as plain data: marks on two axes. It is defined once, and drawn for a file, a page or a terminal."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.report.draw.axes import Axis, value_axis

# Okabe and Ito's colours, which colour-blind readers can tell apart. Lines that share a chart differ in dashes too.
BLUE = "#0072b2"
RED = "#d55e00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
ORANGE = "#e69f00"
SKY = "#56b4e9"
_LINE_STYLES = ((BLUE, ""), (RED, "7 4"), (GREEN, "2 4"), (PURPLE, "9 4 2 4"), (ORANGE, "4 4"), (SKY, "12 4"))

INK = "#25303b"
GREY = "#66717d"
PALE_GREY = "#9aa4ae"
BOLD = 2.2  # the width in pixels of the line that a chart is about

EVERYTHING = (-math.inf, math.inf)

# Bands lie one on another and add up, so each is paler than it will look.
_LONE_BAND_OPACITY = 0.17
_WIDEST_BAND_OPACITY = 0.13
_BAND_OPACITY_RISE = 0.07  # from the widest to the narrowest


@final
@dataclass(frozen=True, eq=False)
class Line:
    label: str
    x: Floats | Ints  # ascending, as for every mark
    y: Floats  # NaN breaks the line
    colour: str = INK
    width: float = 1.5
    dash: str = ""
    origin: tuple[float, float] | None = None  # where it is drawn from, although that point is not one of its own
    scaled: tuple[float, float] = EVERYTHING  # values beyond these do not count for the axis, and run off the chart


@final
@dataclass(frozen=True, eq=False)
class Band:
    label: str
    x: Floats | Ints
    low: Floats
    high: Floats
    colour: str = BLUE
    opacity: float = 0.16
    origin: tuple[float, float] | None = None


@final
@dataclass(frozen=True, eq=False)
class Dots:
    label: str
    x: Floats | Ints
    y: Floats
    colour: str = INK
    radius: float = 3
    hollow: bool = False
    scaled: tuple[float, float] = EVERYTHING  # a dot that lies off the chart is drawn at its edge


@final
@dataclass(frozen=True, eq=False)
class Bars:
    """From zero, one unit apart: upwards to `y`, or `sideways` to `x`."""

    label: str
    x: Floats | Ints
    y: Floats
    colour: str = BLUE
    sideways: bool = False


Mark: TypeAlias = Line | Band | Dots | Bars


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Chart:
    title: str
    caption: str = ""  # how to read it
    x: Axis
    y: Axis
    marks: Sequence[Mark]  # from the bottom up; one without a label has no key and no value on hover
    read: Sequence[Mark] = ()  # what hovering shows, where that is not the marks that are drawn
    shaded: tuple[float, str] | None = None  # from this x to the right edge, and what that part is
    small: bool = False  # it shares a row with another
    height: int | None = None  # in pixels, where its content decides

    @property
    def legend(self) -> list[Mark]:
        """Lines, and then bands from the narrowest. The title names a mark that stands alone."""
        named: list[Mark] = [mark for mark in self.marks if mark.label and not isinstance(mark, Band)]
        named += [mark for mark in self.marks[::-1] if isinstance(mark, Band)]
        return named if len(named) > 1 else []

    def readings(self, most: int) -> dict[str, Any]:
        """What hovering shows: about `most` places across the chart, their names, and each mark's value at each."""
        named = self.read or self.legend or [mark for mark in self.marks if mark.label]
        kept = [mark.x[extremes(heights(mark)[0], most)] for mark in named if not isinstance(mark, Band)]
        places = np.unique(np.concatenate([np.empty(0), *kept], dtype=float))
        columns = [_at(mark.x, values, places) for mark in named for values in heights(mark)]
        texts = self.y.describe(np.column_stack(columns)) if columns else []
        by_column = (
            {place: text for place, text in enumerate(texts[index :: len(columns)]) if not np.isnan(values[place])}
            for index, values in enumerate(columns)
        )
        rows = []
        for mark in named:
            ends = list(islice(by_column, len(heights(mark))))
            rows.append([mark.label, {place: " to ".join(end[place] for end in ends) for place in ends[0]}])
        return {"at": self.x.share(places).round(4).tolist(), "names": self.x.describe(places), "rows": rows}


def _at(x: Floats | Ints, values: Floats, places: Floats) -> Floats:
    """A mark's values at these places, and NaN where it has none."""
    seen = ~np.isnan(values)
    _, where, index = np.intersect1d(places, x[seen], return_indices=True)
    found = np.full(len(places), np.nan)
    found[where] = values[seen][index]
    return found


def line_style(index: int) -> tuple[str, str]:
    """The colour and the dash of one of several lines on a chart."""
    return _LINE_STYLES[index % len(_LINE_STYLES)]


def band_opacity(index: int, count: int) -> float:
    """Of bands laid one on another, the widest first."""
    if count == 1:
        return _LONE_BAND_OPACITY
    return _WIDEST_BAND_OPACITY + _BAND_OPACITY_RISE * index / (count - 1)


def diagonal(ends: Floats) -> Line:
    """Where y equals x."""
    return Line("", ends, ends, GREY, width=1, dash="4 4")


def spanning(marks: Sequence[Mark], title: str = "", *, unit: str = "", zero: bool = False) -> Axis:
    """The y axis that holds these marks. With `zero` it holds 0 too, as it does anyway if they come near it."""
    values = [each for mark in marks for each in _scaled_heights(mark)]
    if zero:
        values.append(np.zeros(1))
    return value_axis(np.concatenate(values), title, unit=unit, zero=True)


def extremes(values: Floats, most: int) -> Ints:
    """The indices of about `most` values that draw the same line: both ends, and each bin's lowest and highest."""
    if len(values) <= most:
        return np.arange(len(values))
    size = math.ceil(2 * len(values) / most)
    bins = np.pad(values, (0, -len(values) % size), constant_values=np.nan).reshape(-1, size)
    gaps = np.isnan(bins)
    starts = np.arange(0, len(values), size)
    lows = np.where(gaps, np.inf, bins).argmin(axis=1)
    highs = np.where(gaps, -np.inf, bins).argmax(axis=1)
    return np.unique(np.concatenate([[0, len(values) - 1], starts + lows, starts + highs]))


def _scaled_heights(mark: Mark) -> tuple[Floats, ...]:
    if not isinstance(mark, Line | Dots):
        return heights(mark)
    low, high = mark.scaled
    return (mark.y[(low <= mark.y) & (mark.y <= high)],)


def heights(mark: Mark) -> tuple[Floats, ...]:
    """A band has two at each x, and other marks one."""
    return (mark.low, mark.high) if isinstance(mark, Band) else (mark.y,)
