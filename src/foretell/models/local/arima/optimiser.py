"""BFGS for many small problems at once, each of which stops by itself. SciPy's would take them one at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio

Objective: TypeAlias = Callable[[Ints, Floats], Floats]  # the value of each of these problems at each of these points

_NUDGE = 1e-4  # for a gradient by differences: a larger one is biased, and a smaller one shows the rounding
_LONGEST_STEP = 0.5  # in any parameter, so that a first guess at the curvature cannot leap past a valley
_RETREAT = 0.3  # after a step that failed, the next is at most this share of it
_MOST_STEPS = 100


def minimise(
    objective: Objective, start: Floats, free: Bools, curvature: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """The best points and their values. `start` and `free` are (problems, parameters).

    `curvature` guesses each problem's second derivatives. A problem stops once a step promises less than `tolerance`.
    """
    points = start.copy()
    active = np.arange(len(points))
    values, gradients = _with_gradients(objective, active, points, free)
    inverses = np.eye(points.shape[1]) / curvature[:, None, None]
    reaches = np.full(len(points), _LONGEST_STEP)
    for _ in range(_MOST_STEPS):
        steps = -_times(inverses[active], gradients[active])
        steps *= np.minimum(ratio(reaches[active], np.abs(steps).max(axis=1, initial=0), 1.0), 1)[:, None]
        is_promising = -(steps * gradients[active]).sum(axis=1) > tolerance
        active = active[is_promising]
        steps = steps[is_promising]
        if not len(active):
            break
        tried, tried_gradients = _with_gradients(objective, active, points[active] + steps, free[active])
        inverses[active] = _updated(inverses[active], steps, tried_gradients - gradients[active])
        is_better = tried < values[active]
        longer = np.minimum(reaches[active] / _RETREAT, _LONGEST_STEP)
        reaches[active] = np.where(is_better, longer, _RETREAT * np.abs(steps).max(axis=1))
        moved = active[is_better]
        points[moved] += steps[is_better]
        values[moved] = tried[is_better]
        gradients[moved] = tried_gradients[is_better]
    return points, values


def _with_gradients(objective: Objective, problems: Ints, points: Floats, free: Bools) -> tuple[Floats, Floats]:
    """In one call of the objective."""
    owners, parameters = np.nonzero(free)
    nudged = points[owners] + _NUDGE * np.eye(points.shape[1])[parameters]
    found = objective(np.concatenate([problems, problems[owners]]), np.concatenate([points, nudged]))
    values, nudged_values = np.split(found, [len(problems)])
    gradients = np.zeros_like(points)
    gradients[owners, parameters] = (nudged_values - values[owners]) / _NUDGE
    return values, np.where(np.isfinite(gradients), gradients, 0.0)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices * vectors[:, None]).sum(axis=-1))


def _updated(inverses: Floats, steps: Floats, changes: Floats) -> Floats:
    """The inverse Hessians after the gradients changed so over these steps; as they were where that curves down."""
    weights = ratio(1.0, (steps * changes).sum(axis=1), 0.0)[:, None]
    expected = _times(inverses, changes)
    stretch = 1 + weights * (changes * expected).sum(axis=1, keepdims=True)
    half = (weights * steps)[:, :, None] * (stretch * steps / 2 - expected)[:, None]
    return np.asarray(inverses + (half + half.swapaxes(1, 2)))
