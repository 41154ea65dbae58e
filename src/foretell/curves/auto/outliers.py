"""Points that have nothing to do with the curve: suspected by their residuals, and then judged by the evidence."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, Floats
from foretell.core.task import Task
from foretell.curves.auto.average import Average
from foretell.curves.model import Points

_OUTLIER_PRIOR = 0.005  # the chance that a point is one
_FEWEST_POINTS = 8  # among fewer, an odd point may as well be the curve's shape
_LEAST_KEPT = 0.87  # of the points: just under seven in eight, so that one of the fewest may go
_ROUNDS = 3  # a large outlier can hide a smaller one, but each round fits the whole curve again
_MAD_TO_DEVIATION = 1.48  # a normal's standard deviation over its median absolute deviation
# A suspect's residual lies beyond both of these. Lower limits would catch milder outliers, and cost more fits.
_ROBUST_DEVIATIONS = 4  # in the residuals' own robust standard deviations
_NOISE_DEVIATIONS = 1.5  # in those of the fitted noise; low, because an outlier inflates that
# Among few points, an outlier drags the curve and makes its neighbours look odd too, so only the worst are suspects.
_FEW_POINTS = 60
_SHARE_OF_WORST = 0.8


def without_outliers(curve: Average, points: Points, task: Task) -> tuple[Average, Points]:
    """From the curve through all the points: the curve without the outliers, and those."""
    kept = np.ones(len(points), bool)
    if len(points) < _FEWEST_POINTS:
        return curve, points.take(~kept)
    for _ in range(_ROUNDS):
        suspects = np.zeros_like(kept)
        suspects[kept] = _suspects(curve, points.take(kept))
        rest = kept & ~suspects
        if not suspects.any() or rest.mean() < _LEAST_KEPT or not np.ptp(points.y[rest]):
            break
        refitted = Average.of(points.take(rest), task)
        if refitted.evidence + _outlier_evidence(points.y[suspects], points.y[rest]) < curve.evidence:
            break
        curve = refitted
        kept = rest
    return curve, points.take(~kept)


def _suspects(curve: Average, points: Points) -> Bools:
    """A point at an end of the data is never one: nothing tells it from a bend."""
    residuals = curve.studentised_residuals(points)
    distances = np.abs(residuals - np.median(residuals))
    deviation = _MAD_TO_DEVIATION * np.median(distances)
    distances[points.ends] = 0
    limit = max(_ROBUST_DEVIATIONS * deviation, _NOISE_DEVIATIONS)
    if len(points) <= _FEW_POINTS:
        limit = max(limit, _SHARE_OF_WORST * distances.max())
    return np.asarray(distances > limit)


def _outlier_evidence(y: Floats, others: Floats) -> float:
    """The log density of these values as outliers: a Cauchy distribution as wide as the other values."""
    width = np.ptp(others) / 2
    distances = (y - np.median(others)) / width
    # hypot, because the square of a wild value may overflow.
    return float(np.sum(np.log(_OUTLIER_PRIOR / np.pi / width) - 2 * np.log(np.hypot(1, distances))))
