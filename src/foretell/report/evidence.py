"""Charts of a backtest's scores: the error by step, the coverage of intervals, and what each covariate adds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foretell.core.arrays import Floats, observed_mean
from foretell.core.text import shortened
from foretell.evaluate.backtest import BASELINES, Backtest
from foretell.evaluate.findings import Findings
from foretell.evaluate.importance import Importance
from foretell.evaluate.metrics import group_means
from foretell.report.axes import named_axis, value_axis
from foretell.report.chart import COLOURS, DASHES, GREY, INK, Bars, Chart, Dots, Line, Mark, spanning
from foretell.report.text import model_name

MOST_BARS = 15
MOST_STEPS = 60  # on a line of errors; a longer horizon is averaged in stretches, or its lines hide each other
_PROMISES = (20.0, 40.0, 60.0, 80.0, 90.0, 95.0)


def baselines(findings: Findings) -> dict[str, str]:
    """Their labels and their names in plain words, first the one that a reader would think of."""
    seasonal = {"seasonal-naive": "Same as last season"} if findings.history.season > 1 else {}
    return seasonal | {"naive": "Same as last value"}


def error_by_step(findings: Findings, backtest: Backtest) -> list[Chart]:
    """Nothing for a horizon of one step. Errors of several series are scaled, so that the largest does not decide."""
    split, history = backtest.split, findings.history
    if split.horizon == 1:
        return []
    alone, size = len(history) * history.width == 1, -(-split.horizon // MOST_STEPS)
    stretch = np.arange(split.horizon) // size
    steps = group_means(np.arange(1.0, split.horizon + 1), stretch, int(stretch[-1]) + 1)
    how = ", scaled to each series" * (not alone) + f", over {size} steps at a time" * (size > 1)

    def errors(model: str) -> Floats:
        error = np.abs(split.actual - backtest.predictions[model].point(findings.output.point))
        return group_means(error if alone else error / split.views.scale()[:, None], stretch[:, None], len(steps))

    rivals = zip(baselines(findings).items(), ((INK, "6 4"), (GREY, "1 4")), strict=False)
    marks: list[Mark] = [
        Line(name, steps, errors(label), colour, 1.5, dash)
        for (label, name), (colour, dash) in rivals
        if label not in backtest.models
    ]
    marks = [*_lines(steps, {model: errors(model) for model in backtest.models}), *marks]
    return [
        Chart(
            title="Error by step ahead",
            caption=f"Mean absolute error{how}. Lower is better.",
            x=value_axis(steps, f"{history.calendar.period.capitalize()}s ahead", place=0, margin=0),
            y=spanning(marks, zero=True),
            marks=marks,
            small=True,
        )
    ]


def coverage(findings: Findings, backtest: Backtest) -> list[Chart]:
    """Nothing where no intervals were asked for."""
    if not findings.output.scored_levels:
        return []
    promised, actual = np.unique([*_PROMISES, *findings.output.scored_levels]), backtest.split.actual

    def held(model: str, level: float) -> Floats:
        low, high = backtest.predictions[model].interval(level)
        return 100 * observed_mean(np.where(np.isnan(actual), np.nan, (low <= actual) & (actual <= high)))

    observed = {model: np.array([held(model, level) for level in promised]) for model in backtest.models}
    lines, ends = _lines(promised, observed), np.array([0.0, 100.0])
    seen = actual[~np.isnan(actual)]
    small_counts = bool((seen == seen.round()).all() and np.median(np.abs(seen)) < 5)
    return [
        Chart(
            title="Promised and observed coverage",
            caption="How often each range held the actual value. On the dashed line it kept its promise."
            + " Small counts often lie on a range's very edge, so more of them are held." * small_counts,
            x=value_axis(ends, "Promised", unit="%", margin=0),
            y=value_axis(ends, "Observed", unit="%", margin=0),
            marks=[Line("", ends, ends, GREY, 1, "4 4"), *lines, *(Dots("", m.x, m.y, m.colour) for m in lines)],
            small=True,
        )
    ]


def importance(found: Sequence[Importance]) -> list[Chart]:
    charts, models = [], dict.fromkeys(each.model for each in found if each.model not in BASELINES)
    for model in models:
        every = [each for each in found if each.model == model]
        shown = every[:MOST_BARS][::-1]
        rises = 100 * np.array([each.importance for each in shown])
        charts.append(
            Chart(
                title="What each column adds" + f": {model_name(model, models)}" * (len(models) > 1),
                caption="How much held-out error rises when the column is shuffled. Near zero, it adds nothing."
                + f" These are the first {len(shown)} of {len(every):,}." * (len(shown) < len(every)),
                x=value_axis(np.append(1.12 * rises, [0, 5]), "Rise in error", unit="%", margin=0, place=-1),
                y=named_axis([shortened(each.column, 20) for each in shown], most=MOST_BARS),
                marks=[Bars("", rises, np.arange(len(shown), dtype=float), sideways=True)],
                height=26 * len(shown) + 8,
            )
        )
    return charts


def _lines(x: Floats, values: dict[str, Floats]) -> list[Line]:
    return [
        Line(model_name(model, values), x, y, COLOURS[index % len(COLOURS)], 2.2, DASHES[index % len(DASHES)])
        for index, (model, y) in enumerate(values.items())
    ]
