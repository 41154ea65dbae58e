"""A run's findings, with the notes on whatever a user should know about it."""

from __future__ import annotations

import numpy as np

from foretell.api.running import at_rest
from foretell.cluster.executor import Cluster
from foretell.core.history import History
from foretell.core.task import Task
from foretell.errors import listed
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings, Output
from foretell.predict.predictor import Prediction, Predictor
from foretell.tables.table import Table


def gather_findings(
    table: Table,
    task: Task,
    output: Output,
    *,
    label: str,
    predictor: Predictor,
    calibrated: bool,
    prediction: Prediction | None = None,
    backtest: Backtest | None = None,
) -> Findings:
    """To be called while the task runs, since it reads the clock and the cluster."""
    history = History.of(table.panel)
    notes = [*table.notes, *predictor.fitted.notes]
    if task.overdue:
        notes.append("The time limit ran out, so training may have stopped early.")
    if prediction:
        notes += _prediction_notes(prediction, history, output, label)
        if output.columns and not calibrated:
            notes.append("The intervals are unchecked: no data was held out to test them on.")
    elif backtest:
        for model in backtest.models:
            notes += _prediction_notes(backtest.predictions[model], backtest.split.views, output, model)
    if backtest:
        notes += _backtest_notes(backtest)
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
        backtest=backtest,
        ray_workers=frozenset(task.executor.workers) if isinstance(task.executor, Cluster) else None,
    )


def _prediction_notes(prediction: Prediction, history: History, output: Output, model: str) -> list[str]:
    notes = []
    fell_back = prediction.fell_back.any(axis=1)
    if fell_back.any():
        names = listed(np.unique(history.names[fell_back]), 5)
        notes.append(
            f"Too few recent values for {model}, so seasonal naive (or, in under a season, naive) stands in: {names}."
        )
    lowest_quantile = min([0.5, *output.columns.values()])
    lowest = prediction.forecast.at([lowest_quantile])[..., 0]
    floored = (lowest < prediction.floors[:, None]).any(axis=(1, 2))
    if floored.any():
        why = "at 0, since the values have never been negative" if output.floor == "auto" else f"at {output.floor:g}"
        whose = f" for {listed(np.unique(history.names[floored]), 3)}" if history.schema.ids else ""
        notes.append(f"The forecast or its lower bounds were floored{whose} {why}; --floor none lifts that.")
    return notes


def _backtest_notes(backtest: Backtest) -> list[str]:
    views = backtest.split.views
    notes = list(backtest.split.notes)
    if views.schema.known:
        names = listed((column.name for column in views.schema.known), 5)
        notes.append(f"The backtest took {names} as known exactly in advance.")
    has_scale = (backtest.scale > 0).all(axis=1)
    undefined = len(np.unique(views.series[~has_scale]))
    if undefined:
        notes.append(
            f"MASE is undefined for {undefined:,} series that seasonal naive fits exactly, and leaves them out."
        )
    return notes
