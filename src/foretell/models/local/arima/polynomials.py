"""Polynomials in the backshift operator, for many series at once: (lags, batch), starting with the 1 at lag zero.

All of it is element by element, so zeros that pad one polynomial to another's length change no bit of a result.
"""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints, padded
from foretell.models.local.averaging import total


def convolved(polynomial: Floats, values: Floats) -> Floats:
    """The polynomial applied along the first axis, with zeros before the first row."""
    result = values.copy()
    for lag in np.flatnonzero(polynomial[1 : len(values)].any(axis=1)) + 1:
        result[lag:] += polynomial[lag] * values[:-lag]
    return result


def reciprocal(polynomial: Floats, length: int) -> Floats:
    """The first terms of one over the polynomial."""
    result = np.zeros((length + len(polynomial), polynomial.shape[1]))
    result[0] = 1
    for lag in range(length):
        result[lag + 1 : lag + len(polynomial)] -= polynomial[1:] * result[lag]
    return result[:length]


def product(first: Floats, second: Floats) -> Floats:
    whole = convolved(first, padded(second, len(first) + len(second) - 1))
    return whole[: np.flatnonzero(whole.any(axis=1))[-1] + 1]


def spaced(polynomial: Floats, period: int) -> Floats:
    """With each lag a period long."""
    result = np.zeros(((len(polynomial) - 1) * period + 1, polynomial.shape[1]))
    result[::period] = polynomial
    return result


def differences(times: Ints, period: int) -> Floats:
    """The polynomial that takes the difference over a period so many times."""
    result: Floats = np.ones((1, len(times)))
    for done in range(times.max()):
        result = product(np.stack([np.ones(len(times)), np.where(times > done, -1.0, 0.0)]), result)
    return spaced(result, period)


def from_partials(partials: Floats) -> Floats:
    """By Levinson's recursion. Any partial autocorrelations between -1 and 1 give roots outside the unit circle."""
    result = padded(np.ones((1, partials.shape[1])), len(partials) + 1)
    for order, partial in enumerate(partials, 1):
        result[: order + 1] -= partial * result[order::-1]
    return np.asarray(result)


def autocovariances(ar: Floats, ma: Floats, count: int) -> Floats:
    """Of a stationary process whose shocks have a variance of one, from lag zero on."""
    reach = len(ma) - 1
    one_sided = _of_autoregression(ar, count + reach)
    two_sided = np.concatenate([one_sided[reach:0:-1], one_sided])
    both_ways = convolved(ma, convolved(ma, two_sided)[::-1])[::-1]
    return both_ways[reach : reach + count]


def _of_autoregression(ar: Floats, count: int) -> Floats:
    """Levinson's recursion backwards gives the best predictor of each lower order, and each of those the next lag."""
    result = np.zeros((count, ar.shape[1]))
    result[0] = 1
    predictors = [ar]
    while len(predictors[0]) > 1:
        higher = predictors[0]
        unexplained = 1 - higher[-1] ** 2
        result[0] /= unexplained
        predictors.insert(0, (higher - higher[-1] * higher[::-1])[:-1] / unexplained)
    order = len(ar) - 1
    for lag in range(1, count if order else 0):
        used = min(lag, order)
        result[lag] = -total(predictors[used][:0:-1] * result[lag - used : lag])
    return result
