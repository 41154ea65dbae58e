"""Sums and weights over the first axis, with which the smoothing models average their candidates by likelihood."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints, ratio

TINY = 1e-300  # added to a loss, so that a perfect fit has a finite logarithm


def total(values: Floats) -> Floats:
    """The sum over the first axis, gaps aside. It adds in order, so rows of padding do not change a bit of it."""
    filled = np.array(values, dtype=float, order="C")
    filled[np.isnan(filled)] = 0
    # NumPy adds whole rows one after another, but a lone column in pairs.
    return np.asarray(filled.sum(axis=0) if filled.size > len(filled) else filled.cumsum(axis=0)[-1])


def log_likelihood(loss: Floats, count: Floats | Ints) -> Floats:
    """Of `count` normal errors whose squares add up to `loss`, up to a term that depends on the count alone."""
    return np.asarray(-count / 2 * np.log(loss))


def softmax(scores: Floats) -> Floats:
    """Weights over the first axis in proportion to `exp(scores)`. NaN where no score is finite."""
    usable = np.where(np.isfinite(scores), scores, np.nan)
    weights = np.nan_to_num(np.exp(usable - np.fmax.reduce(usable)))
    return ratio(weights, total(weights))
