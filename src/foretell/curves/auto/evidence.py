"""Bayesian linear regression in closed form, for many sets of features and several warps of y at once.

The intercept has a flat prior and the noise Jeffreys's. The coefficients are normal, with the noise's variance times a
ratio that is summed out over a grid. Every candidate curve is a case of this, so their evidence can be compared.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints

RATIOS = np.geomspace(0.1, 1e10, 23)  # of signal to noise, in variance: from mostly noise to an exact law
# The prior is flat over the ratios of ordinary data. It falls quickly below them, and slowly above, so that an exact
# law can still be believed.
_LOW_RATIO = 3
_HIGH_RATIO = 300
_TAIL_POWER = -0.25
_RATIO_PRIOR = np.minimum(RATIOS / _LOW_RATIO, (RATIOS / _HIGH_RATIO) ** _TAIL_POWER).clip(max=1)
_LOG_RATIO_PRIOR = np.log(_RATIO_PRIOR / _RATIO_PRIOR.sum())

_ROUNDING = 1e-12  # of the sum of squares: a smaller residual is lost in the subtraction that gives it
_TINY = 1e-300  # so that even a constant's residual has a logarithm


def log_sum(logs: Floats, axis: int | None = None) -> Floats:
    """The logarithm of the sum of `exp(logs)`."""
    if axis is None:
        return log_sum(logs.ravel(), axis=0)
    return np.asarray(np.logaddexp.reduce(logs, axis=axis))


def thinned(logs: Floats, most: int) -> tuple[Ints, Floats]:
    """Which of these log weights to keep, and what to add to each so that it also stands for those left out.

    This is priority sampling (Duffield, Lund and Thorup, 2007): the heaviest stay as they are, and sums are unbiased.
    """
    if len(logs) <= most:
        return np.arange(len(logs)), np.zeros(len(logs))
    priority = logs - np.log1p(-np.random.default_rng(0).random(len(logs)))
    order = np.argsort(-priority, kind="stable")
    kept = order[:most]
    threshold = priority[order[most]]
    return kept, np.maximum(threshold - logs[kept], 0)


@final
@dataclass(frozen=True, eq=False)
class Posterior:
    """Variances are the squared scales of Student's t. Coefficients are along the features' principal directions."""

    evidence: Floats  # (candidates, warps), as a logarithm
    centre: Floats  # (candidates, 1, features)
    directions: Floats  # (candidates, features, features)
    intercept: Floats  # (candidates, 1, warps)
    coefficients: Floats  # (candidates, features, warps)
    coefficient_variance: Floats  # (candidates, features, warps)
    noise: Floats  # (candidates, 1, warps), the variance at a precision of 1
    signal: Floats  # (candidates, 1, warps), the prior variance of a coefficient

    @staticmethod
    def of(features: Floats, precision: Floats, z: Floats) -> Posterior:
        """From features (candidates, points, features), each point's relative precision, and z (points, warps)."""
        freedom = len(z) - 1
        total_precision = precision.sum()
        centre = (precision @ features / total_precision)[:, None]
        intercept = precision @ z / total_precision
        root_precision = np.sqrt(precision)[:, None]
        design = (features - centre) * root_precision
        target = (z - intercept) * root_precision

        # Along the principal directions, one decomposition solves the ridge regression of every ratio.
        transposed = design.swapaxes(1, 2)
        eigenvalues, directions = np.linalg.eigh(transposed @ design)
        projections = directions.swapaxes(1, 2) @ (transposed @ target)
        gains = eigenvalues.clip(0)[:, None] * RATIOS[:, None]  # (candidates, ratios, features)
        shrinkage = RATIOS[:, None] / (1 + gains)
        squares = (target**2).sum(axis=0)
        residual = np.maximum(squares - shrinkage @ projections**2, _ROUNDING * squares + _TINY)
        log_determinant = np.log1p(gains).sum(axis=2) + np.log(total_precision) - np.log(precision).sum()

        # The ratio is summed out. These are (candidates, ratios, warps).
        log_joint = (_LOG_RATIO_PRIOR - log_determinant / 2)[..., None] - freedom / 2 * np.log(residual)
        best = log_joint.max(axis=1, keepdims=True)
        joint = np.exp(log_joint - best)
        mass = joint.sum(axis=1, keepdims=True)
        ratio_weights = joint / mass
        weighted_noise = ratio_weights * residual / freedom
        return Posterior(
            evidence=(best + np.log(mass))[:, 0],
            centre=centre,
            directions=directions,
            intercept=np.broadcast_to(intercept, mass.shape),
            coefficients=projections * (shrinkage.swapaxes(1, 2) @ ratio_weights),
            coefficient_variance=shrinkage.swapaxes(1, 2) @ weighted_noise,
            noise=weighted_noise.sum(axis=1, keepdims=True),
            signal=(RATIOS @ weighted_noise)[:, None],
        )

    @staticmethod
    def joined(parts: Sequence[Posterior]) -> Posterior:
        return Posterior(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})

    def take(self, candidates: Ints) -> Posterior:
        return Posterior(**{name: values[candidates] for name, values in vars(self).items()})

    def at(self, features: Floats) -> tuple[Floats, Floats]:
        """The curve and the variance that its coefficients give it, both (candidates, rows, warps)."""
        rotated = (features - self.centre) @ self.directions
        return self.intercept + rotated @ self.coefficients, rotated**2 @ self.coefficient_variance
