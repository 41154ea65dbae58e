"""How much each covariate matters: the rise in held-out error when its values are shuffled. It suits any model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import even_indices, observed_mean, ratio
from foretell.core.history import History
from foretell.core.task import Task
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Output

MOST_SERIES = 64
MOST_VIEWS = 128
MOST_SHUFFLES = 4  # of one column
ENOUGH_SHUFFLES = 12  # of all columns together, since each costs a forecast


@final
@dataclass(frozen=True)
class Importance:
    model: str
    column: str
    role: str  # "known", "past" or "static"
    importance: float  # 0.25 is an error a quarter higher without it; near 0, or below, it adds nothing


def importances(backtest: Backtest, task: Task, output: Output) -> list[Importance]:
    """For each model, the column that matters most first. The models are those trained before the held-out part."""
    split, schema = backtest.split, backtest.split.views.schema
    roles = {column.name: role for role in ("known", "past", "static") for column in getattr(schema, role)}
    if not roles:
        return []
    scored = np.flatnonzero(~np.isnan(split.actual).all(axis=(1, 2)))
    series = np.unique(split.views.series[scored])
    scored = scored[np.isin(split.views.series[scored], series[even_indices(len(series), MOST_SERIES)])]
    # Drawn at random, since evenly spaced cutoffs could all fall at one hour of the day.
    chosen = np.sort(np.random.default_rng(task.seed).permutation(scored)[:MOST_VIEWS])
    views = split.views.take(chosen).compact()
    actual, scale = split.actual[chosen], views.scale()[:, None]
    repeats = int(np.clip(ENOUGH_SHUFFLES // len(roles), 1, MOST_SHUFFLES))

    def error(model: str, history: History) -> float:
        forecast = backtest.predictors[model].predict(history, task, output.floor).point(output.point)
        return float(observed_mean(np.abs(actual - forecast) / scale))

    found: list[Importance] = []
    for model in backtest.models:
        intact, rng = error(model, views), np.random.default_rng(task.seed)
        errors = {name: np.mean([error(model, views.shuffled(name, rng)) for _ in range(repeats)]) for name in roles}
        each = [Importance(model, name, roles[name], float(ratio(errors[name] - intact, intact))) for name in roles]
        found += sorted(each, key=lambda column: -np.nan_to_num(column.importance))
    return found
