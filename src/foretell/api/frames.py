"""Findings as tables under the user's own column names."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.calendar import Calendar
from foretell.core.history import History
from foretell.evaluate.backtest import Backtest, By
from foretell.evaluate.explanation.parts import Explanation
from foretell.evaluate.findings import Findings, Output
from foretell.evaluate.ranking import Ranking
from foretell.predict.prediction import Prediction
from foretell.tables.table import Table


def forecast_frame(findings: Findings, table: Table) -> pd.DataFrame:
    history = findings.history
    assert findings.prediction is not None and findings.wanted is not None
    keys = _keys(table, history, np.arange(1, findings.task.horizon + 1))
    return _rows(keys, {}, findings.prediction, findings.explanation, findings.output, findings.wanted)


def backtest_frame(findings: Findings, table: Table) -> pd.DataFrame:
    backtest = findings.backtest
    assert backtest is not None
    frames = []
    for model in backtest.models:
        if backtest.training_fit:
            frames.append(_backtest_rows(backtest.training_fit, model, table, findings, in_sample=True))
            frames.append(_backtest_rows(backtest, model, table, findings, in_sample=False))
        else:
            frames.append(_backtest_rows(backtest, model, table, findings, in_sample=None))
    return pd.concat(frames, ignore_index=True)


def score_frame(backtest: Backtest, table: Table, output: Output, by: By) -> pd.DataFrame:
    """A row for each model, the baselines too, and for each cutoff, step or series."""
    keys = _score_keys(backtest, table, by)
    frames = [
        beside(keys, {"model": model} | backtest.scores(model, by, output.point, output.scored_levels))
        for model in backtest.predictions
    ]
    scores = pd.concat(frames, ignore_index=True)
    if by == "all" and len(backtest.models) > 1:
        scores["rank"] = scores["model"].map(Ranking.of(backtest, output.point).rank)
    return scores


def best_first(scores: pd.DataFrame) -> pd.DataFrame:
    """Overall scores as they are shown, where several models were ranked."""
    return scores.sort_values("rank", kind="stable") if "rank" in scores else scores


def series_keys(table: Table, views: History) -> pd.DataFrame:
    """Ids and target, by series and then target."""
    return _keys(table, views, np.zeros(1, np.int64)).drop(columns=table.panel.schema.time)


def dated_on(table: Table, calendar: Calendar) -> Table:
    """The table, to give the times of ticks that may count periods."""
    return replace(table, panel=replace(table.panel, calendar=calendar))


def with_targets(keys: pd.DataFrame, targets: tuple[str, ...], codes: Ints) -> pd.DataFrame:
    """With a column that names each row's target, if there are several."""
    if len(targets) == 1:
        return keys
    return beside(keys, {"target": pd.Index(targets).array.take(codes.ravel())})


def free_name(name: str, ours: Collection[str]) -> str:
    """A user's column that has one of our names, such as an id called "model", gets an underscore after it."""
    return f"{name}_" if name in ours else name


def _backtest_rows(
    backtest: Backtest, model: str, table: Table, findings: Findings, *, in_sample: bool | None
) -> pd.DataFrame:
    """`in_sample` is None where the table has no such column."""
    output = findings.output
    views = backtest.split.views
    steps = np.arange(1, backtest.split.horizon + 1)
    shape = (len(views), views.width, len(steps))
    origins = np.broadcast_to(backtest.steps.views.cutoffs[:, None, None], shape)
    columns: dict[str, Any] = {"cutoff": table.times(views.series[:, None, None], origins), "model": model}
    if in_sample is not None:
        columns["in_sample"] = in_sample
    columns["actual"] = _flat(backtest.split.actual)
    prediction = backtest.predictions[model]
    # A forecast past the end of its part has nothing to be compared with. A sum over steps is then NaN already.
    if output.totals or output.per:
        inside = ~np.isnan(prediction.forecast.mean[..., 0])
    else:
        ends = views.trained if in_sample else table.panel.lengths[views.series]
        inside = views.lengths[:, None] + steps <= ends[:, None]
    explanation = findings.backtest_explanations.get((backtest, model))
    return _rows(_keys(table, views, steps), columns, prediction, explanation, output, inside)


def _rows(
    keys: pd.DataFrame,
    before: dict[str, Any],
    prediction: Prediction,
    explanation: Explanation | None,
    output: Output,
    kept: Bools,
) -> pd.DataFrame:
    """Of the `kept` steps of each view. Paths come by series, then target, then path, then step."""
    views, steps, width = prediction.forecast.mean.shape
    if prediction.paths is None:
        parts = {name: _flat(values) for name, values in explanation.columns.items()} if explanation else {}
        frame = beside(keys, before | _values(prediction, output) | parts)
        return frame if kept.all() else frame[kept.repeat(width, axis=0).ravel()].reset_index(drop=True)
    shape = (views, width, output.paths, steps)
    is_kept = np.broadcast_to(kept[:, None, None], shape)
    rows = np.broadcast_to(np.arange(len(keys)).reshape(views, width, 1, steps), shape)[is_kept]
    numbers = np.broadcast_to(np.arange(1, output.paths + 1)[:, None], shape)[is_kept]
    frame = beside(keys, before | {"path": 0, "value": 0.0}).take(rows).reset_index(drop=True)
    return frame.assign(path=numbers, value=np.moveaxis(prediction.paths, 1, -1)[is_kept])


def _score_keys(backtest: Backtest, table: Table, by: By) -> pd.DataFrame:
    split = backtest.split
    if by == "series":
        training, _ = split.views.training()
        return series_keys(table, training)
    _, count = backtest.groups(by)
    keys = pd.DataFrame(index=range(count))
    if by == "step":
        keys["step"] = np.arange(1, split.horizon + 1)
    elif by == "cutoff":
        # Where each series has its own cutoffs, the latest stands for them all.
        latest = pd.Series(backtest.steps.views.cutoffs).groupby(split.rounds).max()
        keys["cutoff"] = table.times(split.views.series[:1], latest.to_numpy())
    return keys


def _keys(table: Table, views: History, steps: Ints) -> pd.DataFrame:
    """Ids, time and target, by series, then target, then step."""
    shape = (len(views), views.width, steps.shape[-1])
    keys = dated_on(table, views.calendar).keys(
        views.series[:, None, None], np.broadcast_to(views.cutoffs[:, None, None] + steps, shape)
    )
    return with_targets(keys, views.schema.targets, np.broadcast_to(np.arange(views.width)[:, None], shape))


def _values(prediction: Prediction, output: Output) -> dict[str, Any]:
    quantiles = prediction.at(list(output.columns.values()))
    columns = {name: _flat(quantiles[..., index]) for index, name in enumerate(output.columns)}
    return {"forecast": _flat(prediction.point(output.point))} | columns


def _flat(values: Floats) -> Floats:
    """From (views, steps, targets) to the order of `_keys`."""
    return values.swapaxes(1, 2).ravel()


def beside(keys: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    theirs = {free_name(name, columns): keys[name] for name in keys.columns}
    return pd.DataFrame(theirs | columns, index=keys.index, copy=False)
