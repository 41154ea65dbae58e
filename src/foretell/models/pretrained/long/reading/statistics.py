"""Small statistics of rows that may have gaps. A floor in a divisor only keeps an empty row from giving NaN."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foretell.core.arrays import Floats

TINY = np.float32(1e-6)
_LEAST_RATIO = np.float32(0.02)  # so that a size of zero has a modest log


def observed_quantiles(values: Floats, levels: Sequence[float]) -> Floats:
    """Over the last axis, without its NaNs: (levels, ...). It is `np.nanquantile` with no Python loop over rows."""
    ordered = np.sort(values, axis=-1)  # NaN comes last
    width = ordered.shape[-1]
    last = np.maximum(width - 1 - np.count_nonzero(np.isnan(ordered), axis=-1), 0)
    positions = np.multiply.outer(np.array(levels, np.float32), last.astype(np.float32))
    below = positions.astype(np.int32)
    row_starts = np.arange(0, ordered.size, width).reshape(last.shape)
    low = ordered.take(row_starts + below)
    high = ordered.take(row_starts + np.minimum(below + 1, last))
    return np.asarray(low + (positions - np.floor(positions)) * (high - low))


def observed_median(values: Floats) -> Floats:
    (median,) = observed_quantiles(values, [0.5])
    return np.asarray(median)


def filled(values: Floats, otherwise: Floats) -> Floats:
    return np.where(np.isnan(values), otherwise, values)


def row_means(values: Floats) -> Floats:
    """Over the last axis. On short rows a product is several times quicker than `mean`."""
    width = values.shape[-1]
    means = values.reshape(-1, width) @ np.full(width, 1 / width, np.float32)
    return means.reshape(values.shape[:-1])


def weighted_means(values: Floats, seen: Floats, weights: Floats) -> Floats:
    """(..., ages) by weights of (ages, means). `seen` is how far each value counts."""
    return np.asarray((values * seen) @ weights / (seen @ weights + TINY))


def moving_weights(count: int, newest: int, oldest: int) -> Floats:
    """For `weighted_means`: column `i` covers the ages from `i + newest` to `i + oldest`."""
    distances = np.arange(count)[:, None] - np.arange(count)
    return ((distances >= newest) & (distances <= oldest)).astype(np.float32)


def fading_weights(count: int, memories: Sequence[float]) -> Floats:
    """(ages, memories). They fade as a power, so that an old shock is not forgotten."""
    return np.asarray((1 + np.arange(count)[:, None] / np.array(memories)) ** -2, np.float32)


def earlier(values: Floats, lag: int) -> Floats:
    """Each value's predecessor `lag` places along axis 1, and zero where there is none."""
    result = np.zeros_like(values)
    result[:, :-lag] = values[:, lag:]
    return result


def log_size(ratios: Floats) -> Floats:
    """A ratio of sizes as an input of about unit size."""
    return np.asarray(np.log(ratios + _LEAST_RATIO) / 2)
