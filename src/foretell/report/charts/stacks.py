"""One chart over time for each of many series, defined once and worked out for all of them together.

A picture takes its few charts from a stack. A page carries the stack's values, and draws one when it is opened.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, beyond_rounding
from foretell.core.calendar import Calendar
from foretell.report.charts.scales import actual_of, off_the_chart, usual_range_of
from foretell.report.draw.axes import Axis, describer, time_axis, value_axis
from foretell.report.draw.chart import Band, Chart, Line, Mark, heights
from foretell.report.text import dates

FROM_ACTUAL = (math.nan, math.nan)  # as a mark's origin: each chart's last actual value
# A shared y axis spans whole steps, this many or up to twice as many. Fewer steps make fewer axes for a page to carry,
# and leave more of a chart empty.
_FEWEST_AXIS_STEPS = 10


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Stack:
    """The marks' arrays are (charts, points), with NaN for `x` where a chart has no such point.

    Marks that have the very same `x` are read together, as a forecast and its bounds are.
    """

    titles: Sequence[str]
    captions: Sequence[str]
    calendar: Calendar
    firsts: Ints  # the ticks at the left edge
    lasts: Ints
    marks: Sequence[Mark]  # one is the line of actual values
    places: Ints  # of the last digit of each chart's values
    shaded: Floats  # from this x to the right edge; NaN for none
    shade_name: str = ""
    shows_wild: bool = False  # otherwise wild actual values run off the chart
    shares_axes: bool = False  # each y axis is a little wider than it need be, and then serves many charts

    def __len__(self) -> int:
        return len(self.titles)

    def chart(self, index: int) -> Chart:
        marks = [
            mark for mark in self.marks_of(index) if not np.isnan(heights(mark)[0]).all() or isinstance(mark, Line)
        ]
        return Chart(
            title=self.titles[index],
            caption=self.full_captions[index],
            x=self.x_axis(index),
            y=replace(self.y_axis(index), describe=describer(int(self.places[index]))),
            marks=marks,
            shaded=self.shade(index),
        )

    def marks_of(self, index: int) -> list[Mark]:
        actual = actual_of(self.marks)
        end = (float(actual.x[index, -1]), float(actual.y[index, -1]))
        marks: list[Mark] = []
        for mark in self.marks:
            kept = (index, ~np.isnan(mark.x[index]))
            if isinstance(mark, Band):
                own: Mark = replace(mark, x=mark.x[kept], low=mark.low[kept], high=mark.high[kept])
            else:
                own = replace(mark, x=mark.x[kept], y=mark.y[kept])
            marks.append(replace(own, origin=end) if isinstance(own, Line | Band) and own.origin else own)
        return marks

    def x_axis(self, index: int) -> Axis:
        return time_axis(self.calendar, int(self.firsts[index]), int(self.lasts[index]))

    def y_axis(self, index: int) -> Axis:
        return value_axis(self.extents[index], zero=True)

    def shade(self, index: int) -> tuple[float, str] | None:
        return None if np.isnan(self.shaded[index]) else (float(self.shaded[index]), self.shade_name)

    @cached_property
    def full_captions(self) -> list[str]:
        """With any wild values, which run off the chart."""
        actual = actual_of(self.marks)
        low, high = self._usual
        captions = list(self.captions)
        for index in np.flatnonzero(((actual.y < low[:, None]) | (actual.y > high[:, None])).any(axis=1)).tolist():
            remark = off_the_chart(
                actual.x[index], actual.y[index], low[index], high[index], partial(dates, self.calendar)
            )
            captions[index] = f"{captions[index]} {remark}".lstrip()
        return captions

    @cached_property
    def extents(self) -> Floats:
        """What each y axis spans: (charts, low and high)."""
        floor, ceiling = self._usual
        values = np.concatenate([each for mark in self.marks for each in heights(mark)], axis=1)
        values[(values < floor[:, None]) | (values > ceiling[:, None])] = np.nan
        low = np.nan_to_num(np.fmin.reduce(values, axis=1))
        high = np.nan_to_num(np.fmax.reduce(values, axis=1))
        if not self.shares_axes:
            return np.column_stack([low, high])
        spread = beyond_rounding(high - low, np.abs(high))
        step = 2 ** np.floor(np.log2(np.where(spread > 0, spread, 1) / _FEWEST_AXIS_STEPS))
        widened = np.column_stack([np.floor(low / step) * step, np.ceil(high / step) * step])
        return np.where(spread[:, None] > 0, widened, high[:, None])

    @cached_property
    def _usual(self) -> tuple[Floats, Floats]:
        if self.shows_wild:
            return np.full(len(self), -np.inf), np.full(len(self), np.inf)
        return usual_range_of(self.marks)
