"""A curve model under the rules that every result obeys, and its scores on points that it has not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices, first_positive
from foretell.core.task import Task
from foretell.curves.findings import Estimates, HeldOut
from foretell.curves.model import Curve, CurveModel, Points
from foretell.curves.monotone import Monotone, directions

BASELINES = ("straight-line", "mean")
LEAVE_ONE_OUT = 30  # points, up to which each is left out in turn; half as many where three columns make a fit slow
ONE_SPLIT = 1000  # points, beyond which one held-out part says enough
_MOST_HELD_OUT = 5000
_MOST_PLACES = 4096  # along one x; the curve between them is a straight line


@final
@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything that decides a curve but the points."""

    model: CurveModel
    monotone: object  # as the user gave it: a direction left to the data is found again in each fold
    floor: float | str
    columns: Mapping[str, float]  # the names of the bounds, and their quantiles

    def fit(self, points: Points, task: Task) -> Estimator:
        signs = directions(self.monotone, points)
        curve = self.model.fit(points, task)
        floors: dict[float | str, float] = {"auto": 0.0 if points.y.min() >= 0 else -np.inf, "none": -np.inf}
        floor = floors[self.floor] if isinstance(self.floor, str) else self.floor
        return Estimator(curve, Monotone.of(curve, signs, points) if any(signs) else None, floor, self.columns)


@final
@dataclass(frozen=True, eq=False)
class Estimator:
    curve: Curve
    monotone: Monotone | None
    floor: float
    columns: Mapping[str, float]

    def at(self, x: Floats) -> Estimates:
        levels = sorted({0.5, *self.columns.values()})
        values = np.maximum(self._quantiles(x, levels), self.floor)
        middle = levels.index(0.5)
        values[:, middle:] = np.maximum.accumulate(values[:, middle:], axis=1)
        values[:, middle::-1] = np.minimum.accumulate(values[:, middle::-1], axis=1)
        bounds = {name: values[:, levels.index(level)] for name, level in self.columns.items()}
        return Estimates(x, values[:, middle], bounds)

    def _quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        if self.monotone:
            return self.monotone.quantiles(x, levels)
        if x.shape[1] > 1 or len(x) <= 2 * _MOST_PLACES:
            return self.curve.quantiles(x, levels)
        asked = np.sort(x[:, 0])
        places = np.union1d(asked[even_indices(len(x), _MOST_PLACES)], np.linspace(asked[0], asked[-1], _MOST_PLACES))
        values = self.curve.quantiles(places[:, None], levels)
        return np.column_stack([np.interp(x[:, 0], places, column) for column in values.T])


def hold_out(recipe: Recipe, points: Points, task: Task, label: str, levels: Sequence[float]) -> HeldOut:
    """Each fold is fitted from the start, so no choice of form, scale or direction has seen what it is scored on."""
    method, folds = _folds(len(points), points.x.shape[1], task.seed)
    done = task.executor.map(partial(_fold, recipe, points, task), folds)
    index = np.concatenate(folds)
    order = np.argsort(index)
    held, table = points.take(index[order]), np.concatenate(done)[order].T
    bounds = dict(zip(recipe.columns, table[3:], strict=True))
    scores = {}
    for at, (name, estimate) in enumerate(zip((label, *BASELINES), table[:3], strict=True)):
        size = np.abs(estimate - held.y)
        unit = float(first_positive(size.max(), 1.0))
        scores[name] = {"rmse": unit * float(np.sqrt(np.mean((size / unit) ** 2))), "mae": float(size.mean())}
        for level in levels:
            inside = (bounds[f"lo{level:g}"] <= held.y) & (held.y <= bounds[f"hi{level:g}"])
            scores[name][f"coverage{level:g}"] = np.nan if at else 100 * float(inside.mean())
    return HeldOut(method, held.y, Estimates(held.x, table[0], bounds), scores)


def _folds(count: int, columns: int, seed: int) -> tuple[str, list[Ints]]:
    if count <= (LEAVE_ONE_OUT if columns <= 2 else LEAVE_ONE_OUT // 2):
        return "leave-one-out", list(np.arange(count)[:, None])
    order = np.random.default_rng(seed).permutation(count)
    if count <= ONE_SPLIT:
        return "5-fold cross-validation", list(np.array_split(order, 5))
    size = min(count // 5, _MOST_HELD_OUT)
    return f"a random {size:,} points held out", [order[:size]]


def _fold(recipe: Recipe, points: Points, task: Task, held: Ints) -> Floats:
    """The estimates of the model and of the BASELINES, and then the model's bounds: (held, 3 + bounds)."""
    rest, x = points.take(np.delete(np.arange(len(points)), held)), points.x[held]
    estimator = recipe.fit(rest, task)
    estimates = estimator.at(x)
    centre, unit, mean = rest.x.mean(axis=0), first_positive(np.ptp(rest.x, axis=0), 1.0), rest.y.mean()
    line = mean + (x - centre) / unit @ np.linalg.lstsq((rest.x - centre) / unit, rest.y - mean)[0]
    baselines = np.maximum([line, np.full(len(x), mean)], estimator.floor)
    return np.column_stack([estimates.estimate, *baselines, *estimates.bounds.values()])
