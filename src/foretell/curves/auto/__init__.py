"""The default curve: a Bayesian average of simple forms and Gaussian processes, over warps of x and y.

`bases`, `shapes` and `processes` are the candidates. `screening` shortlists them by their `evidence`, and `average`
fits and mixes those that remain. The priors were set on generated curves (benchmarks/curves.py).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.task import Task
from foretell.curves.auto.average import Average
from foretell.curves.auto.outliers import without_outliers
from foretell.curves.model import Curve, CurveModel, Points
from foretell.errors import counted

MOST_POINTS = 20_000  # by here the noise in a new y dwarfs what more points could tell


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
        notes = []
        if len(used) < len(points):
            notes.append(f"The curve was fitted to a random {len(used):,} of the {len(points):,} points.")
        curve = Average.of(used, task)
        if self.robust:
            curve, outliers = without_outliers(curve, used, task)
            if len(outliers):
                notes.append(_outlier_note(outliers))
        return replace(curve, remarks=tuple(notes))


def _outlier_note(outliers: Points) -> str:
    where = ", ".join(f"{value:g}" for value in outliers.x[0])
    return (
        f"Gave no weight to {counted(len(outliers), 'point')} far from the rest (first {outliers.y[0]:g} at {where})"
        "; --model 'curve(robust=False)' keeps all."
    )


@final
@dataclass(frozen=True, eq=False)
class _Flat(Curve):
    value: float

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        return np.full((len(x), len(levels)), self.value)
