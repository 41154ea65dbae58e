"""Charts of a curve through points."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.text import shortened
from foretell.curves.findings import CurveFindings, Estimates, HeldOut
from foretell.errors import counted
from foretell.report.draw.axes import describer, plain_axis, value_axis
from foretell.report.draw.chart import BLUE, BOLD, INK, Band, Chart, Dots, Line, Mark, band_opacity, diagonal, spanning
from foretell.report.draw.picture import MOST_CHARTS
from foretell.report.text import Range, model_name, precision, table_ranges

_MANY_POINTS = 100  # from here on, large dots hide each other
_LONGEST_AXIS_TITLE = 50  # in cells


def ranges(findings: CurveFindings) -> list[Range]:
    quantiles = [] if findings.levels else [float(name.removeprefix("q")) for name in findings.asked.bounds]
    return table_ranges(findings.levels, quantiles)


def place_of(findings: CurveFindings) -> int:
    """Of the last digit, wherever a value of the curve is written."""
    return int(precision(np.concatenate([findings.points.y, findings.asked.estimate])))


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
    known = _scatter("Known", points.x[:, column], points.y, INK)
    marks = [*_estimated(findings, findings.lines[column], column), known]
    several = len(findings.x_names) > 1
    if several:
        caption = "The line holds the other columns at their medians; the points do not."
        read: list[Mark] = [known]
    else:
        caption = f"Fitted to {counted(len(points), 'point')}. Model: {model_name(findings.label)}."
        read = [known, *reversed(_estimated(findings, findings.asked, column))]
    return Chart(
        title=f"{findings.y_name} by {name}",
        caption=caption,
        x=plain_axis(findings.lines[column].x[:, column], shortened(name, _LONGEST_AXIS_TITLE), margin=0.02),
        y=replace(spanning(marks), describe=describer(place_of(findings))),
        marks=marks,
        read=read,
        small=several,
    )


def _estimated(findings: CurveFindings, estimates: Estimates, column: int) -> list[Mark]:
    """The bands, the widest first, and the line."""
    order = np.argsort(estimates.x[:, column], kind="stable")
    x = estimates.x[order, column]
    widest_first = ranges(findings)[::-1]
    bounds = {name: values[order] for name, values in estimates.bounds.items()}
    bands = [
        Band(each.name, x, bounds[each.low], bounds[each.high], BLUE, band_opacity(index, len(widest_first)))
        for index, each in enumerate(widest_first)
    ]
    return [*bands, Line("Estimate", x, estimates.estimate[order], BLUE, width=BOLD)]


def _scatter(label: str, x: Floats, y: Floats, colour: str) -> Dots:
    order = np.argsort(x, kind="stable")
    return Dots(label, x[order], y[order], colour, radius=3.5 if len(x) < _MANY_POINTS else 1.6)
