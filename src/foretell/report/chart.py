"""A chart as plain data: marks on two axes. It is defined once, and drawn for a file, a page or a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.report.axes import Axis, value_axis

# Okabe and Ito's colours, which colour-blind readers can tell apart. Lines that share a chart differ in dashes too.
BLUE, RED, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
INK, GREY = "#25303b", "#66717d"
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, SKY)
DASHES = ("", "7 4", "2 4", "9 4 2 4", "4 4", "12 4")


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
        named = self.legend or [mark for mark in self.marks if mark.label]
        kept = [mark.x[extremes(_heights(mark)[0], most)] for mark in named if not isinstance(mark, Band)]
        places = np.unique(np.concatenate([np.empty(0), *kept], dtype=float))
        rows = []
        for mark in named:
            seen = np.flatnonzero(~np.isnan(_heights(mark)[0]))
            _, where, index = np.intersect1d(places, mark.x[seen], return_indices=True)
            texts = zip(*(self.y.describe(values[seen[index]]) for values in _heights(mark)), strict=True)
            rows.append([mark.label, dict(zip(where.tolist(), map(" to ".join, texts), strict=True))])
        return {"at": self.x.share(places).round(4).tolist(), "names": self.x.describe(places), "rows": rows}


def spanning(marks: Sequence[Mark], title: str = "", *, unit: str = "", zero: bool = False) -> Axis:
    """The y axis that holds these marks."""
    values = [np.zeros(int(zero)), *(values for mark in marks for values in _heights(mark))]
    return value_axis(np.concatenate(values), title, unit=unit, zero=True)


def extremes(values: Floats, most: int) -> Ints:
    """The indices of about `most` values that draw the same line: both ends, and each stretch's lowest and highest."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-2 * len(values) // most)
    stretches = np.pad(values, (0, -len(values) % size), constant_values=np.nan).reshape(-1, size)
    gaps, starts = np.isnan(stretches), np.arange(0, len(values), size)
    lows, highs = np.where(gaps, np.inf, stretches).argmin(axis=1), np.where(gaps, -np.inf, stretches).argmax(axis=1)
    return np.unique(np.concatenate([[0, len(values) - 1], starts + lows, starts + highs]))


def _heights(mark: Mark) -> tuple[Floats, ...]:
    return (mark.low, mark.high) if isinstance(mark, Band) else (mark.y,)
