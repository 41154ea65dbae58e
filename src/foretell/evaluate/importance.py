"""How much each covariate matters: the rise in held-out error when its values are shuffled. It suits any model.

The model is the one that was trained before the held-out part. Values are shuffled within each series, and a static
column's among the series. The error is the mean absolute one, scaled to each series. Holidays are not measured.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Ints, even_indices, observed_mean, ratio
from foretell.core.history import History
from foretell.core.task import Task
from foretell.evaluate.backtest import Backtest
from foretell.predict.bounds import Limits
from foretell.predict.prediction import Point
from foretell.predict.split import Split

# Each shuffle costs a forecast of every view, so these four trade the noise of the estimate against time.
MOST_SERIES = 64
MOST_VIEWS = 128
MOST_SHUFFLES = 4  # of one column
ENOUGH_SHUFFLES = 12  # of all columns together


@final
@dataclass(frozen=True)
class Importance:
    model: str
    column: str
    role: str  # "known", "past" or "static"
    importance: float  # 0.25 is an error a quarter higher without it; near 0, or below, it adds nothing


def importances(backtest: Backtest, task: Task, point: Point, limits: Limits) -> list[Importance]:
    """For each model, the column that matters most first. The models are those trained before the held-out part."""
    split = backtest.split
    schema = split.views.schema
    roles = {column.name: role for role in ("known", "past", "static") for column in getattr(schema, role)}
    if not roles:
        return []
    task = replace(task, horizon=split.horizon)
    chosen = _sample_views(split, task.seed)
    views = split.views.take(chosen).compact()
    actual = split.actual[chosen]
    scale = views.scale()[:, None]
    shuffles = int(np.clip(ENOUGH_SHUFFLES // len(roles), 1, MOST_SHUFFLES))

    def error(model: str, history: History) -> float:
        forecast = backtest.predictors[model].predict(history, task, limits).point(point)
        return float(observed_mean(np.abs(actual - forecast) / scale))

    found: list[Importance] = []
    for model in backtest.models:
        intact = error(model, views)
        rng = np.random.default_rng(task.seed)
        columns = []
        for name, role in roles.items():
            shuffled = np.mean([error(model, views.shuffled(name, rng)) for _ in range(shuffles)])
            columns.append(Importance(model, name, role, float(ratio(shuffled - intact, intact))))
        found += sorted(columns, key=lambda column: -np.nan_to_num(column.importance))
    return found


def _sample_views(split: Split, seed: int) -> Ints:
    """Of the views that have a value to score."""
    scored = np.flatnonzero(~np.isnan(split.actual).all(axis=(1, 2)))
    series = np.unique(split.views.series[scored])
    kept_series = series[even_indices(len(series), MOST_SERIES)]
    candidates = scored[np.isin(split.views.series[scored], kept_series)]
    # Drawn at random, since evenly spaced cutoffs could all fall at one hour of the day.
    return np.sort(np.random.default_rng(seed).permutation(candidates)[:MOST_VIEWS])
