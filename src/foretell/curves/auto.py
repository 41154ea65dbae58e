"""The default curve: a Bayesian average of simple forms and Gaussian processes, over warps of x and y.

Its priors were set on generated curves (benchmarks/curves.py).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, final

import numpy as np

from foretell.core.arrays import Bools, Floats
from foretell.core.task import Task
from foretell.curves.average import Average
from foretell.curves.model import Curve, CurveModel, Points
from foretell.errors import counted

MOST_POINTS = 20_000  # by here the noise in a new y dwarfs what more points could tell
_STRAY_CHANCE = 0.005  # that a point has nothing to do with the curve


@final
@dataclass(frozen=True, kw_only=True)
class AutoCurve(CurveModel):
    """For curves: lines, simple shapes and Gaussian processes, averaged by their evidence."""

    robust: bool = True  # whether a point far from all the rest may be given no weight

    quick: ClassVar[bool] = True

    def fit(self, points: Points, task: Task) -> Curve:
        used = points.sample(MOST_POINTS, task.seed)
        if not np.ptp(used.y):
            return _Flat(float(used.y[0]))
        notes = [f"The curve was fitted to a random {len(used):,} of the {len(points):,} points."]
        notes *= len(used) < len(points)
        curve, kept = Average.of(used, task), np.ones(len(used), bool)
        for _ in range(3 if self.robust and len(used) >= 8 else 0):
            suspects = _suspects(curve, used.take(kept))
            fewer = kept.copy()
            fewer[kept] = ~suspects
            if not suspects.any() or fewer.mean() < 0.87 or not np.ptp(used.y[fewer]):
                break
            without = Average.of(used.take(fewer), task)
            if without.evidence + _as_strays(used.y[kept & ~fewer], used.y[fewer]) < curve.evidence:
                break
            curve, kept = without, fewer
        if not kept.all():
            first = used.take(~kept)
            where = ", ".join(f"{value:g}" for value in first.x[0])
            notes.append(
                f"Gave no weight to {counted(len(first), 'point')} far from the rest (first {first.y[0]:g} at {where})"
                "; --model 'curve(robust=False)' keeps all."
            )
        return replace(curve, remarks=tuple(notes))


def _suspects(curve: Average, points: Points) -> Bools:
    """A point at an end of the data is never one: nothing tells it from a bend."""
    misfits = curve.misfits(points)
    far = np.abs(misfits - np.median(misfits))
    usual = 1.48 * np.median(far)  # a normal's standard deviation
    far[points.ends] = 0
    # Among few points, a stray drags the curve and makes its neighbours look odd too.
    return np.asarray(far > max(4 * usual, 1.5, 0.8 * far.max() if len(points) <= 60 else 0))


def _as_strays(y: Floats, others: Floats) -> float:
    """The log density of these values as strays: a Cauchy distribution as wide as the other values."""
    width = np.ptp(others) / 2
    return float(
        np.sum(np.log(_STRAY_CHANCE / np.pi / width) - 2 * np.log(np.hypot(1, (y - np.median(others)) / width)))
    )


@final
@dataclass(frozen=True, eq=False)
class _Flat(Curve):
    value: float

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        return np.full((len(x), len(levels)), self.value)
