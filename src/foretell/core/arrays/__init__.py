"""Names for NumPy arrays, and the reductions over missing values that NumPy only does with a warning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Axis: TypeAlias = int | tuple[int, ...] | None

LARGEST = 1e100  # of any value that is taken in, so that squares and their sums stay finite
ROUNDING_ERROR = 1e-12  # values that differ by less than this share of their size count as equal
_FENCE = 3.0  # times the range of the middle 96% of the values; few distributions reach so far outside it
_LARGE_BUCKET = 1 << 20  # rows; from here on, unused memory costs more than a compile


def ratio(top: Any, bottom: Any, otherwise: float = np.nan) -> Floats:
    """`top / bottom` where the bottom is positive."""
    result = np.full(np.broadcast_shapes(np.shape(top), np.shape(bottom)), otherwise)
    np.divide(top, bottom, out=result, where=np.asarray(bottom) > 0)
    return result


def beyond_rounding(errors: Any, sizes: Any) -> Floats:
    """Errors in values of these sizes, with 0 for one that comes of floating-point arithmetic alone."""
    return np.where(np.abs(errors) <= ROUNDING_ERROR * sizes, 0.0, errors)


def observed_mean(values: Floats, axis: Axis = None) -> Floats:
    """The mean of the values that are not NaN, or NaN where there are none."""
    seen = ~np.isnan(values)
    return ratio(np.sum(values, axis=axis, where=seen), seen.sum(axis=axis))


def observed_quantiles(values: Floats, levels: Sequence[float]) -> Floats:
    """Along the last axis, NaN aside, and NaN where there is no value: (levels, ...). Each is one of the values."""
    ordered = np.sort(values, axis=-1)
    last = np.maximum((~np.isnan(values)).sum(axis=-1, keepdims=True) - 1, 0)
    ranks = np.round(last * np.asarray(levels)).astype(np.int64)
    return np.moveaxis(np.take_along_axis(ordered, ranks, axis=-1), -1, 0)


def observed_median(values: Floats) -> Floats:
    """Along the last axis, NaN aside, and NaN where there is no value."""
    ordered = np.sort(values, axis=-1)
    count = (~np.isnan(values)).sum(axis=-1, keepdims=True)
    middles = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2], axis=-1)
    return np.asarray(np.take_along_axis(ordered, middles, axis=-1).mean(axis=-1))


def fenced(values: Floats) -> Floats:
    """Along the last axis, values far outside the rest are pulled in, so that one slip spoils no mean."""
    low, high = observed_quantiles(values, (0.02, 0.98))[..., None]
    reach = first_positive(_FENCE * (high - low), np.inf)
    return np.asarray(values.clip(low - reach, high + reach))


def first_positive(*choices: Any) -> Floats:
    """Element by element, the first choice that is above zero; the last choice where none is."""
    result = np.asarray(choices[-1], dtype=float)
    for choice in reversed(choices[:-1]):
        result = np.where(np.asarray(choice) > 0, choice, result)
    return result


def even_indices(count: int, most: int) -> Ints:
    """At most `most` indices below `count`, evenly spaced, ascending, and ending with the last."""
    return np.unique(np.linspace(count - 1, 0, min(count, most)).round().astype(np.int64))


def padded(values: NDArray[Any], length: int, dtype: type | None = None) -> Any:
    """With rows of zeros added, up to `length` rows."""
    result = np.zeros((length, *values.shape[1:]), dtype or values.dtype)
    result[: len(values)] = values
    return result


def bucket_size(count: int, least: int) -> int:
    """The size to pad `count` rows to, so that data of a new size seldom compiles again: `least` times a power of 4."""
    size = least
    while size < count:
        size *= 4 if size < _LARGE_BUCKET else 2
    return size
