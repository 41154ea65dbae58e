"""A run's findings, with the notes on whatever a user should know about it."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from foretell.api.options.running import at_rest
from foretell.cluster.executor import Cluster
from foretell.core.arrays import Bools
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.holidays import coverage_notes
from foretell.core.task import Task
from foretell.core.text.remarks import Remark, notes_of
from foretell.errors import listed
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings, Output
from foretell.models.oddities.screening import unscreened_remarks
from foretell.predict.prediction import Prediction
from foretell.predict.predictor import Predictor
from foretell.tables.subtotals import ALL
from foretell.tables.table import Table

_MOST_SCREENED = 200_000  # values, which take a few hundredths of a second


def gather_findings(
    table: Table,
    task: Task,
    output: Output,
    *,
    label: str,
    predictor: Predictor,
    prediction: Prediction | None = None,
    wanted: Bools | None = None,
    backtest: Backtest | None = None,
    hierarchy: Hierarchy | None = None,
) -> Findings:
    """To be called while the task runs, since it reads the clock and the cluster."""
    if prediction:
        history = table.outlook.history
        notes = list(table.notes)
    else:
        history = History.of(table.panel)
        notes = table.reading_notes
    notes += predictor.fitted.notes
    notes += _holiday_notes(history, task.horizon if prediction else 0)
    if task.overdue:
        notes.append("The time limit ran out, so training may have stopped early.")
    if prediction:
        notes += _prediction_notes(prediction, history, output, label, hierarchy)
        if (output.columns or output.paths) and not predictor.calibrated:
            notes.append("The intervals are unchecked: no data was held out to test them on.")
        notes += _notes_of(prediction.forecast.remarks, hierarchy)
        notes += _notes_of(_unscreened(history, predictor), hierarchy)
    elif backtest:
        for model in backtest.models:
            notes += _prediction_notes(backtest.predictions[model], backtest.split.views, output, model, hierarchy)
            notes += _notes_of(backtest.predictions[model].forecast.remarks, hierarchy)
            if output.columns and not backtest.predictors[model].calibrated:
                notes.append(f"The intervals of {model} are its own: the training part is too short to calibrate on.")
    if backtest:
        notes += _backtest_notes(backtest)
        if not output.adds_up:  # otherwise the scores are of the sums, which come later
            notes += scale_notes(backtest)
    return Findings(
        source=table.source,
        reading=table.summary,
        notes=tuple(dict.fromkeys(notes)),
        history=history,
        task=at_rest(task),
        output=output,
        label=label,
        predictor=predictor,
        prediction=prediction,
        wanted=wanted,
        backtest=backtest,
        hierarchy=hierarchy,
        ray_workers=frozenset(task.executor.workers) if isinstance(task.executor, Cluster) else None,
    )


def _prediction_notes(
    prediction: Prediction, history: History, output: Output, model: str, hierarchy: Hierarchy | None
) -> list[str]:
    notes = []
    fell_back = prediction.fell_back.any(axis=1)
    if fell_back.any():
        names = listed(np.unique(history.names[fell_back]), 5)
        notes.append(
            f"Too few recent values for {model}, so seasonal naive (or, in under a season, naive) stands in: {names}."
        )
    if hierarchy is not None:  # a subtotal has no bounds of its own
        leaves = np.flatnonzero(~hierarchy.is_subtotal[history.series])
        prediction = prediction.take(leaves)
        history = history.take(leaves)
    return notes + _bound_notes(prediction, history, output)


def _bound_notes(prediction: Prediction, history: History, output: Output) -> list[str]:
    levels = [0.5, *output.columns.values()]
    outer = prediction.forecast.at([min(levels), max(levels)])
    floors, ceilings, running = prediction.bounds
    floored = outer[..., 0].min(axis=1) < floors
    capped = outer[..., 1].max(axis=1) > ceilings
    limits = output.limits

    def note(where: Bools, what: str, why: str, option: str) -> list[str]:
        whose = f" for {listed(np.unique(history.names[where.any(axis=1)]), 3)}" if history.schema.ids else ""
        return [f"The forecast or its {what}{whose} {why}; --{option} none lifts that."] if where.any() else []

    floor = "at 0, since the values have never been negative" if limits.floor == "auto" else f"at {limits.floor}"
    ceiling = "at a full scale, or a capacity that was hit again and again"
    if capped.any() and np.ptp(ceilings[capped]) == 0:
        value = f"at {ceilings[capped][0]:g}"
        ceiling = f"{value}, a ceiling that the values plainly have" if limits.ceiling == "auto" else value
    return [
        *note(floored & ~running, "lower bounds were floored", floor.removesuffix(".0"), "floor"),
        *note(floored & running, "lower bounds were floored", "at the last value, as in a running total", "floor"),
        *note(capped, "upper bounds were capped", ceiling, "ceiling"),
    ]


def _notes_of(remarks: Iterable[Remark], hierarchy: Hierarchy | None) -> list[str]:
    """A subtotal is not in the file, so no option can name it. Its parts have remarks of their own."""
    return notes_of(remark for remark in remarks if hierarchy is None or ALL not in remark.option)


def _unscreened(history: History, predictor: Predictor) -> Iterable[Remark]:
    """None where known columns or holidays may be what explains a spike, or where looking would slow a quick model."""
    explained = history.schema.known or history.calendar.country
    if predictor.model.abilities.screens or explained or history.lengths.sum() * history.width > _MOST_SCREENED:
        return []
    return unscreened_remarks(history)


def _holiday_notes(history: History, horizon: int) -> list[str]:
    calendar = history.calendar
    if calendar.country is None or not calendar.dated:
        return []
    first, last = calendar.times(np.array([history.starts.min(), history.cutoffs.max() + horizon]))
    return coverage_notes(calendar.country, first, last)


def _backtest_notes(backtest: Backtest) -> list[str]:
    views = backtest.split.views
    notes = list(backtest.split.notes)
    if views.schema.known:
        names = listed((column.name for column in views.schema.known), 5)
        notes.append(f"The backtest took {names} as known exactly in advance.")
    return notes


def scale_notes(backtest: Backtest) -> list[str]:
    has_scale = (backtest.scale > 0).all(axis=1)
    undefined = len(np.unique(backtest.split.views.series[~has_scale]))
    if not undefined:
        return []
    cause = "have too few sums, or that seasonal naive fits" if backtest.in_steps else "seasonal naive fits"
    return [f"MASE is undefined for {undefined:,} series that {cause} exactly, and leaves them out."]
