"""Findings as tables under the user's own column names."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats
from foretell.core.history import History
from foretell.evaluate.backtest import Backtest, By
from foretell.evaluate.findings import Findings, Output
from foretell.predict.predictor import Prediction
from foretell.tables.table import Table


def forecast_frame(findings: Findings, table: Table) -> pd.DataFrame:
    """With totals, a row for each series, dated at the last step that it sums."""
    output, history = findings.output, findings.history
    prediction = findings.totals if output.totals else findings.prediction
    assert prediction is not None
    steps = np.arange(1, findings.task.horizon + 1)[-prediction.forecast.horizon :]
    return _beside(_keys(table, history, steps), _values(prediction, output))


def backtest_frame(backtest: Backtest, table: Table, output: Output) -> pd.DataFrame:
    parts = {"train": backtest.training_fit, "test": backtest} if backtest.training_fit else {"test": backtest}
    frames = []
    for model in backtest.models:
        for name, part in parts.items():
            views, steps = part.split.views, np.arange(1, part.split.horizon + 1)
            shape = (len(views), views.width, len(steps))
            cutoffs = table.times(views.series[:, None, None], np.broadcast_to(views.cutoffs[:, None, None], shape))
            marks = {"cutoff": cutoffs, "model": model} | ({"in_sample": name == "train"} if len(parts) > 1 else {})
            values = {"actual": _flat(part.split.actual)} | _values(part.predictions[model], output)
            # A forecast past the end of its part has nothing to be compared with.
            ends = views.trained if name == "train" else table.panel.lengths[views.series]
            inside = np.broadcast_to((views.lengths[:, None] + steps <= ends[:, None])[:, None], shape)
            frames.append(_beside(_keys(table, views, steps), marks | values)[inside.ravel()])
    return pd.concat(frames, ignore_index=True)


def score_frame(backtest: Backtest, table: Table, output: Output, by: By) -> pd.DataFrame:
    """A row for each model, the baselines too, and for each cutoff, step or series."""
    split = backtest.split
    keys = pd.DataFrame(index=range(backtest.groups(by)[1]))
    if by == "step":
        keys["step"] = np.arange(1, split.horizon + 1)
    elif by == "cutoff":
        # Where each series has its own cutoffs, the latest stands for them all.
        latest = pd.Series(split.views.cutoffs).groupby(split.rounds).max()
        keys["cutoff"] = table.times(split.views.series[:1], latest.to_numpy())
    elif by == "series":
        keys = _keys(table, split.views.training()[0], np.zeros(1, np.int64)).drop(columns=table.panel.schema.time)
    frames = [
        _beside(keys, {"model": model} | backtest.scores(model, by, output.point, output.scored_levels))
        for model in backtest.predictions
    ]
    return pd.concat(frames, ignore_index=True)


def _keys(table: Table, views: History, steps: Any) -> pd.DataFrame:
    """Ids, time and target, by series, then target, then step."""
    shape = (len(views), views.width, len(steps))
    keys = table.keys(views.series[:, None, None], np.broadcast_to(views.cutoffs[:, None, None] + steps, shape))
    if views.width == 1:
        return keys
    codes = np.broadcast_to(np.arange(views.width)[:, None], shape).ravel()
    return _beside(keys, {"target": pd.array(views.schema.targets, dtype="str").take(codes)})


def _values(prediction: Prediction, output: Output) -> dict[str, Any]:
    quantiles = prediction.at(list(output.columns.values()))
    columns = {name: _flat(quantiles[..., index]) for index, name in enumerate(output.columns)}
    return {"forecast": _flat(prediction.point(output.point))} | columns


def _flat(values: Floats) -> Floats:
    return values.swapaxes(1, 2).ravel()


def _beside(keys: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """A user's column that has one of our names, such as an id called "model", gets an underscore after it."""
    theirs = {name + "_" * (name in columns): keys[name] for name in keys.columns}
    return pd.DataFrame(theirs | columns, index=keys.index, copy=False)
