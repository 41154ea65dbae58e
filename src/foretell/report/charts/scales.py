"""A chart's scale, which one wild value in the past must not set."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats
from foretell.report.draw.chart import Chart, Dots, Line, Mark, heights, spanning
from foretell.report.text import number

ACTUAL = "Actual"  # the label of the line that may have wild values
OFF_THE_CHART = "Off the chart"  # starts what is added to a caption
RARE = 0.02  # of the values at each extreme may be wild, and always one
WILD = 3.0  # times the range of all the rest, beyond it; a nearer value leaves the rest a quarter of the chart
STILL = 0.1  # of its size: the range that is allowed to a series that has none


def with_usual_scale(chart: Chart) -> Chart:
    """Wild actual values run off the chart, and the caption says so. Forecasts and their ranges always fit."""
    actual = next(mark for mark in chart.marks if isinstance(mark, Line) and mark.label == ACTUAL)
    drawn = [
        values for mark in chart.marks if mark is not actual and not isinstance(mark, Dots) for values in heights(mark)
    ]
    low, high = usual_range(actual.y, *drawn)
    wild = np.flatnonzero((actual.y < low) | (actual.y > high))
    if not len(wild):
        return chart
    marks: list[Mark] = [
        replace(mark, scaled=(low, high)) if isinstance(mark, Line | Dots) else mark for mark in chart.marks
    ]
    farthest = wild[np.abs(actual.y[wild] - np.clip(actual.y[wild], low, high)).argmax()]
    value = f"{number(actual.y[farthest])} ({chart.x.describe(actual.x[[farthest]].astype(float))[0]})"
    if len(wild) > 1:
        value = f"{len(wild):,} values, as far as {value}"
    return replace(chart, marks=marks, y=spanning(marks), caption=f"{chart.caption} {OFF_THE_CHART}: {value}.".lstrip())


def usual_range(values: Floats, *others: Floats) -> tuple[float, float]:
    """Beyond it a value is wild. It holds all the `others`."""
    ordered = np.sort(values[~np.isnan(values)])
    rare = max(int(RARE * len(ordered)), 1)
    rest = np.concatenate([ordered[rare:-rare], *others])
    if len(ordered) <= 2 * rare + 1 or not np.nan_to_num(rest).any():
        return -np.inf, np.inf
    low = float(np.nanmin(rest))
    high = float(np.nanmax(rest))
    reach = WILD * (high - low or STILL * abs(high))
    return low - reach, high + reach
