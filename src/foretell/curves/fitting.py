"""A curve model under the rules that every result obeys, and its scores on points that it has not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, beyond_rounding, even_indices, first_positive
from foretell.core.task import Task
from foretell.curves.findings import Estimates, HeldOut
from foretell.curves.model import Curve, CurveModel, Points
from foretell.curves.monotone import Monotone, directions
from foretell.evaluate.metrics import covered

BASELINES = ("straight-line", "mean")
# Every fold is a whole fit, so the more points there are, the fewer the folds.
_LEAVE_ONE_OUT = 30  # points, up to which each is left out in turn
_MANY_COLUMNS = 3  # from here a fit is slow, so that limit is halved
_FOLDS = 5
_ONE_SPLIT = 1000  # points, beyond which one of the folds says enough
_MOST_HELD_OUT = 5000  # more would take time and hardly move a score
_MOST_PLACES = 4096  # along one x, by rank and again evenly; between so many, a straight line is as good as the curve
_SOLVED = 1000  # how much more than a sum a solved system of equations may be off by rounding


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
        monotone = Monotone.of(curve, signs, points) if any(signs) else None
        return Estimator(curve, monotone, self._floor(points), self.columns)

    def _floor(self, points: Points) -> float:
        if not isinstance(self.floor, str):
            return self.floor
        if self.floor == "auto" and points.y.min() >= 0:
            return 0.0
        return -np.inf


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
        # Quantiles that cross are put in order from the median outward, so the estimate itself never moves.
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
    by_fold = task.executor.map(partial(_fold, recipe, points, task), folds)
    index = np.concatenate(folds)
    order = np.argsort(index)
    held = points.take(index[order])
    estimates, bound_rows = np.split(np.concatenate(by_fold)[order].T, [1 + len(BASELINES)])
    bounds = dict(zip(recipe.columns, bound_rows, strict=True))

    coverage = {f"coverage{level:g}": _coverage(bounds, level, held.y) for level in levels}
    own, *baselines = estimates
    scores = {label: _errors(own, held.y) | coverage}
    for name, estimate in zip(BASELINES, baselines, strict=True):
        scores[name] = _errors(estimate, held.y) | dict.fromkeys(coverage, np.nan)
    return HeldOut(method, held.y, Estimates(held.x, own, bounds), scores)


def _errors(estimate: Floats, actual: Floats) -> dict[str, float]:
    sizes = beyond_rounding(np.abs(estimate - actual), _SOLVED * np.abs(actual).max())
    unit = float(first_positive(sizes.max(), 1.0))  # lest the squares overflow or vanish
    return {"rmse": unit * float(np.sqrt(np.mean((sizes / unit) ** 2))), "mae": float(sizes.mean())}


def _coverage(bounds: Mapping[str, Floats], level: float, actual: Floats) -> float:
    """In percent."""
    return float(covered(actual, bounds[f"lo{level:g}"], bounds[f"hi{level:g}"]).mean())


def _folds(count: int, columns: int, seed: int) -> tuple[str, list[Ints]]:
    """The method in words, and the points that each fold holds out."""
    limit = _LEAVE_ONE_OUT if columns < _MANY_COLUMNS else _LEAVE_ONE_OUT // 2
    if count <= limit:
        return "leave-one-out", list(np.arange(count)[:, None])
    order = np.random.default_rng(seed).permutation(count)
    if count <= _ONE_SPLIT:
        return f"{_FOLDS}-fold cross-validation", list(np.array_split(order, _FOLDS))
    size = min(count // _FOLDS, _MOST_HELD_OUT)
    return f"a random {size:,} points held out", [order[:size]]


def _fold(recipe: Recipe, points: Points, task: Task, held: Ints) -> Floats:
    """A row for each held point: the estimates of the model and of the BASELINES, and then the model's bounds."""
    rest = points.take(np.delete(np.arange(len(points)), held))
    x = points.x[held]
    estimator = recipe.fit(rest, task)
    estimates = estimator.at(x)
    baselines = np.maximum([_straight_line(rest, x), np.full(len(x), rest.y.mean())], estimator.floor)
    return np.column_stack([estimates.estimate, *baselines, *estimates.bounds.values()])


def _straight_line(points: Points, x: Floats) -> Floats:
    """The least-squares line through the points, at x."""
    centre = points.x.mean(axis=0)
    unit = first_positive(np.ptp(points.x, axis=0), 1.0)
    mean = points.y.mean()
    slopes = np.linalg.lstsq((points.x - centre) / unit, points.y - mean)[0]
    return np.asarray(mean + (x - centre) / unit @ slopes)
