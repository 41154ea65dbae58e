"""A chart's scale, which one wild value in the past must not set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.report.draw.chart import Chart, Dots, Line, Mark, heights, spanning
from foretell.report.text import number

ACTUAL = "Actual"  # the label of the line that may have wild values
OFF_THE_CHART = "Off the chart"  # starts what is added to a caption
RARE = 0.02  # of the values at each extreme may be wild, and always one
WILD = 3.0  # times the range of all the rest, beyond it; a nearer value leaves the rest a quarter of the chart
STILL = 0.1  # of its size: the range that is allowed to a series that has none


def with_usual_scale(chart: Chart) -> Chart:
    """Wild actual values run off the chart, and the caption says so. Forecasts and their ranges always fit."""
    actual = actual_of(chart.marks)
    low, high = usual_range_of(chart.marks)
    remark = off_the_chart(actual.x, actual.y, float(low), float(high), chart.x.describe)
    if not remark:
        return chart
    scaled = (float(low), float(high))
    marks: list[Mark] = [
        replace(mark, scaled=scaled) if isinstance(mark, Line | Dots) else mark for mark in chart.marks
    ]
    return replace(chart, marks=marks, y=spanning(marks), caption=f"{chart.caption} {remark}".lstrip())


def actual_of(marks: Sequence[Mark]) -> Line:
    return next(mark for mark in marks if isinstance(mark, Line) and mark.label == ACTUAL)


def off_the_chart(x: Floats | Ints, y: Floats, low: float, high: float, describe: Callable[[Floats], list[str]]) -> str:
    """What a caption says of the values beyond this range, if there are any."""
    wild = np.flatnonzero((y < low) | (y > high))
    if not len(wild):
        return ""
    farthest = wild[np.abs(y[wild] - np.clip(y[wild], low, high)).argmax()]
    value = f"{number(y[farthest])} ({describe(x[[farthest]].astype(float))[0]})"
    if len(wild) > 1:
        value = f"{len(wild):,} values, as far as {value}"
    return f"{OFF_THE_CHART}: {value}."


def usual_range_of(marks: Sequence[Mark]) -> tuple[Floats, Floats]:
    actual = actual_of(marks)
    others = [mark for mark in marks if mark is not actual and not isinstance(mark, Dots)]
    return usual_range(actual.y, *(values for mark in others for values in heights(mark)))


def usual_range(values: Floats, *others: Floats) -> tuple[Floats, Floats]:
    """Along the last axis. Beyond it a value is wild. It holds all the `others`."""
    counts = (~np.isnan(values)).sum(axis=-1)
    rare = np.maximum((RARE * counts).astype(np.int64), 1)
    ranks = np.stack([rare, counts - 1 - rare], axis=-1).clip(0, values.shape[-1] - 1)
    rest = np.concatenate([np.take_along_axis(np.sort(values, axis=-1), ranks, axis=-1), *others], axis=-1)
    low = np.fmin.reduce(rest, axis=-1)
    high = np.fmax.reduce(rest, axis=-1)
    reach = WILD * np.where(high > low, high - low, STILL * np.abs(high))
    can_tell = (counts > 2 * rare + 1) & (reach > 0)
    return np.where(can_tell, low - reach, -np.inf), np.where(can_tell, high + reach, np.inf)
