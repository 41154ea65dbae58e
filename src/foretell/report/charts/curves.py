"""Charts of a curve through points."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.text import shortened
from foretell.curves.findings import CurveFindings, Estimates, HeldOut
from foretell.errors import counted
from foretell.report.draw.axes import value_axis
from foretell.report.draw.chart import BLUE, BOLD, INK, Band, Chart, Dots, Line, Mark, band_opacity, diagonal, spanning
from foretell.report.draw.picture import MOST_CHARTS
from foretell.report.text import model_name

_MANY_POINTS = 100  # from here on, large dots hide each other
_LONGEST_AXIS_TITLE = 50  # in cells


class Range(NamedTuple):
    name: str
    low: Floats
    high: Floats


def ranges(findings: CurveFindings, estimates: Estimates) -> list[Range]:
    """The narrowest first. Quantiles that were asked for give one range, between the outer two."""
    bounds = estimates.bounds
    if not findings.levels and len(bounds) > 1:
        lowest, *_, highest = bounds
        return [Range(f"{lowest} to {highest}", bounds[lowest], bounds[highest])]
    return [Range(f"{level:g}% range", bounds[f"lo{level:g}"], bounds[f"hi{level:g}"]) for level in findings.levels]


def along_columns(findings: CurveFindings) -> list[Chart]:
    """The points, the line and its ranges, along each x column."""
    return [_along(findings, column) for column in range(min(len(findings.x_names), MOST_CHARTS))]


def left_out(held_out: HeldOut) -> Chart:
    dots = _scatter("Estimate", held_out.actual, held_out.estimates.estimate, BLUE)
    axis = value_axis(np.concatenate([dots.x, dots.y]), "Actual")
    return Chart(
        title="Points left out, and their estimates",
        caption="Each was estimated by a curve that had not seen it. On the dashed line the estimate is exact.",
        x=axis,
        y=replace(axis, title="Estimate"),
        marks=[diagonal(np.array([axis.low, axis.high])), dots],
        small=True,
        height=260,
    )


def _along(findings: CurveFindings, column: int) -> Chart:
    points = findings.points
    name = findings.x_names[column]
    line = findings.lines[column]
    x = line.x[:, column]
    widest_first = ranges(findings, line)[::-1]
    marks: list[Mark] = [
        Band(each.name, x, each.low, each.high, BLUE, band_opacity(index, len(widest_first)))
        for index, each in enumerate(widest_first)
    ]
    marks.append(Line("Estimate", x, line.estimate, BLUE, width=BOLD))
    marks.append(_scatter("Known", points.x[:, column], points.y, INK))
    several = len(findings.x_names) > 1
    if several:
        caption = "The line holds the other columns at their medians; the points do not."
    else:
        caption = f"Fitted to {counted(len(points), 'point')}. Model: {model_name(findings.label)}."
    return Chart(
        title=f"{findings.y_name} by {name}",
        caption=caption,
        x=value_axis(x, shortened(name, _LONGEST_AXIS_TITLE), margin=0.02),
        y=spanning(marks),
        marks=marks,
        small=several,
    )


def _scatter(label: str, x: Floats, y: Floats, colour: str) -> Dots:
    order = np.argsort(x, kind="stable")
    return Dots(label, x[order], y[order], colour, radius=3.5 if len(x) < _MANY_POINTS else 1.6)
