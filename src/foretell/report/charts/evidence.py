"""Charts of a backtest's scores: the error by step, the coverage of intervals, and what each covariate adds."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.text import shortened
from foretell.evaluate.backtest import BASELINES, Backtest
from foretell.evaluate.findings import Findings
from foretell.evaluate.importance import Importance
from foretell.evaluate.metrics import group_means
from foretell.report.draw.axes import Axis, named_axis, value_axis
from foretell.report.draw.chart import BOLD, GREY, INK, Bars, Chart, Dots, Line, Mark, diagonal, line_style, spanning
from foretell.report.record import baselines
from foretell.report.text import model_name

MOST_BARS = 15  # more make a chart too tall to take in
MOST_STEPS = 60  # on a line of errors; a longer horizon is averaged in groups, or its lines hide each other
_BASELINE_STYLES = ((INK, "6 4"), (GREY, "1 4"))  # colour and dash; the first baseline stands out more
_PROMISES = (20.0, 40.0, 60.0, 80.0, 90.0, 95.0)  # the intervals whose coverage is always drawn
_SMALL_COUNT = 5  # a median below this makes ties with an interval's edge common
_BAR_HEIGHT = 26  # in pixels, with the gap
_BARS_PADDING = 8
_ROOM_FOR_LABELS = 1.12  # times the longest bar
_LEAST_RISE_SHOWN = 5  # in percent, so that columns that add nothing do not get long bars
_LONGEST_COLUMN_NAME = 20  # in cells


def error_by_step(findings: Findings, backtest: Backtest) -> list[Chart]:
    """Nothing for a horizon of one step. Errors of several series are scaled, so that the largest does not decide."""
    split = backtest.split
    history = findings.history
    if split.horizon == 1:
        return []
    group_size = math.ceil(split.horizon / MOST_STEPS)
    groups = np.arange(split.horizon) // group_size
    steps = group_means(np.arange(1.0, split.horizon + 1), groups, int(groups[-1]) + 1)
    measure = "Mean absolute error"
    scale: Floats | float = 1.0
    if len(history) * history.width > 1:
        scale = split.views.scale()[:, None]
        measure += ", scaled to each series"
    if group_size > 1:
        measure += f", over {group_size} steps at a time"

    def errors(model: str) -> Floats:
        errors = backtest.absolute_errors(model, findings.output.point)
        return group_means(errors / scale, groups[:, None], len(steps))

    marks = _lines(steps, {model: errors(model) for model in backtest.models})
    for (label, name), (colour, dash) in zip(baselines(findings).items(), _BASELINE_STYLES, strict=False):
        if label not in backtest.models:
            marks.append(Line(name, steps, errors(label), colour, dash=dash))
    chart = Chart(
        title="Error by step ahead",
        caption=f"{measure}. Lower is better.",
        x=value_axis(steps, f"{history.calendar.period.capitalize()}s ahead", place=0, margin=0),
        y=spanning(marks, zero=True),
        marks=marks,
        small=True,
    )
    return [chart]


def coverage(findings: Findings, backtest: Backtest) -> list[Chart]:
    """Nothing where no intervals were asked for."""
    if not findings.output.scored_levels:
        return []
    promised = np.unique([*_PROMISES, *findings.output.scored_levels])
    observed = {model: np.array([backtest.coverage(model, level) for level in promised]) for model in backtest.models}
    lines = _lines(promised, observed)
    dots = [Dots("", line.x, line.y, line.colour) for line in lines]
    caption = "How often each range held the actual value. On the dashed line it kept its promise."
    if _are_small_counts(backtest.split.actual):
        caption += " Small counts often lie on a range's very edge, so more of them are held."
    ends = np.array([0.0, 100.0])
    marks: list[Mark] = [diagonal(ends), *lines, *dots]
    chart = Chart(
        title="Promised and observed coverage",
        caption=caption,
        x=value_axis(ends, "Promised", unit="%", margin=0),
        y=value_axis(ends, "Observed", unit="%", margin=0),
        marks=marks,
        small=True,
    )
    return [chart]


def importance(found: Sequence[Importance]) -> list[Chart]:
    """A chart for each model."""
    models = dict.fromkeys(each.model for each in found if each.model not in BASELINES)
    charts = []
    for model in models:
        title = "What each column adds"
        if len(models) > 1:
            title += f": {model_name(model, models)}"
        charts.append(_importance_chart(title, [each for each in found if each.model == model]))
    return charts


def _importance_chart(title: str, columns: Sequence[Importance]) -> Chart:
    shown = columns[:MOST_BARS]
    rises = 100 * np.array([each.importance for each in shown])
    spanned = np.append(_ROOM_FOR_LABELS * rises, [0, _LEAST_RISE_SHOWN])
    caption = "How much held-out error rises when the column is shuffled. Near zero, it adds nothing."
    if len(shown) < len(columns):
        caption += f" These are the first {len(shown)} of {len(columns):,}."
    return sideways_bars(
        title=title,
        caption=caption,
        names=[shortened(each.column, _LONGEST_COLUMN_NAME) for each in shown],
        lengths=rises,
        x=value_axis(spanned, "Rise in error", unit="%", margin=0, place=-1),
    )


def sideways_bars(*, title: str, caption: str, names: Sequence[str], lengths: Floats, x: Axis) -> Chart:
    """The first at the top, although the y axis runs upwards."""
    return Chart(
        title=title,
        caption=caption,
        x=x,
        y=named_axis(names[::-1], most=MOST_BARS),
        marks=[Bars("", lengths[::-1], np.arange(len(names), dtype=float), sideways=True)],
        height=_BAR_HEIGHT * len(names) + _BARS_PADDING,
    )


def _are_small_counts(values: Floats) -> bool:
    seen = values[~np.isnan(values)]
    return bool((seen == seen.round()).all() and np.median(np.abs(seen)) < _SMALL_COUNT)


def _lines(x: Floats, by_model: dict[str, Floats]) -> list[Line]:
    lines = []
    for index, (model, y) in enumerate(by_model.items()):
        colour, dash = line_style(index)
        lines.append(Line(model_name(model, by_model), x, y, colour, width=BOLD, dash=dash))
    return lines
