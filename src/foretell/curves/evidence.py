"""Bayesian linear regression in closed form, for many sets of features and several warps of y at once.

The intercept has a flat prior and the noise Jeffreys's. The weights are normal, with the noise's variance times a ratio
that is summed out over a grid. Every candidate curve is a case of this, so their evidence can be compared.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, final

import numpy as np

from foretell.core.arrays import Floats, Ints

RATIOS = np.geomspace(0.1, 1e10, 23)  # of signal to noise, in variance
_RATIO_PRIOR = np.minimum(RATIOS / 3, (RATIOS / 300) ** -0.25).clip(max=1)
_LOG_RATIO_PRIOR = np.log(_RATIO_PRIOR / _RATIO_PRIOR.sum())


def log_sum(logs: Floats, axis: Any = None) -> Floats:
    return np.asarray(np.logaddexp.reduce(logs.ravel() if axis is None else logs, axis=axis or 0))


def thinned(logs: Floats, most: int) -> tuple[Ints, Floats]:
    """Which of these log weights to keep, and what to add to each so that it also stands for those left out.

    This is priority sampling (Duffield, Lund and Thorup, 2007): the heaviest stay as they are, and sums are unbiased.
    """
    if len(logs) <= most:
        return np.arange(len(logs)), np.zeros(len(logs))
    priority = logs - np.log1p(-np.random.default_rng(0).random(len(logs)))
    order = np.argsort(-priority, kind="stable")
    return order[:most], np.maximum(priority[order[most]] - logs[order[:most]], 0)


@final
@dataclass(frozen=True, eq=False)
class Posterior:
    """Variances are the squared scales of Student's t. The weights are along the features' principal directions."""

    evidence: Floats  # (candidates, warps), as a logarithm
    centre: Floats  # (candidates, 1, features)
    directions: Floats  # (candidates, features, features)
    intercept: Floats  # (candidates, 1, warps)
    weights: Floats  # (candidates, features, warps)
    doubt: Floats  # (candidates, features, warps), the variance of the weights
    noise: Floats  # (candidates, 1, warps), the variance at a precision of 1
    signal: Floats  # (candidates, 1, warps), the prior variance of a weight

    @staticmethod
    def of(features: Floats, precision: Floats, z: Floats) -> Posterior:
        """From features (candidates, points, features), each point's relative precision, and z (points, warps)."""
        count, total, root = len(z), precision.sum(), np.sqrt(precision)[:, None]
        centre, intercept = (precision @ features / total)[:, None], precision @ z / total
        design, target = (features - centre) * root, (z - intercept) * root
        across = design.swapaxes(1, 2)
        strengths, directions = np.linalg.eigh(across @ design)
        seen = directions.swapaxes(1, 2) @ (across @ target)
        gains = strengths.clip(0)[:, None] * RATIOS[:, None]  # (candidates, ratios, features)
        shrinkage = RATIOS[:, None] / (1 + gains)
        whole = (target**2).sum(axis=0)
        left = np.maximum(whole - shrinkage @ seen**2, 1e-12 * whole + 1e-300)  # (candidates, ratios, warps)
        volume = np.log1p(gains).sum(axis=2) + np.log(total) - np.log(precision).sum()
        logs = (_LOG_RATIO_PRIOR - volume / 2)[..., None] - (count - 1) / 2 * np.log(left)
        best = logs.max(axis=1, keepdims=True)
        chances = np.exp(logs - best)
        mass = chances.sum(axis=1, keepdims=True)
        noises = chances / mass * left / (count - 1)
        return Posterior(
            evidence=(best + np.log(mass))[:, 0],
            centre=centre,
            directions=directions,
            intercept=np.broadcast_to(intercept, mass.shape),
            weights=seen * (shrinkage.swapaxes(1, 2) @ (chances / mass)),
            doubt=shrinkage.swapaxes(1, 2) @ noises,
            noise=noises.sum(axis=1, keepdims=True),
            signal=(RATIOS @ noises)[:, None],
        )

    @staticmethod
    def joined(parts: Sequence[Posterior]) -> Posterior:
        return Posterior(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})

    def take(self, candidates: Ints) -> Posterior:
        return Posterior(**{name: values[candidates] for name, values in vars(self).items()})

    def at(self, features: Floats) -> tuple[Floats, Floats]:
        """The curve and the variance that its weights give it, both (candidates, rows, warps)."""
        turned = (features - self.centre) @ self.directions
        return self.intercept + turned @ self.weights, turned**2 @ self.doubt
