"""The parts that the networks are made of, written once for NumPy (prediction) and JAX (training)."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from foretell.core.forecast import LEVELS, MEDIAN, SCORES

Array: TypeAlias = Any  # NumPy's or JAX's
Weights: TypeAlias = Mapping[str, Array]  # "<layer>.weight", (inputs, outputs), and "<layer>.bias"

QUANTILE_GAPS = len(LEVELS) - 1
# Whatever goes into an exponential is clipped, so that no input gives an infinity or a zero.
_LARGEST_SCORE = 25
_LOG_SPREAD_RANGE = (-12, 8)
_LOG_GAP_RANGE = (-12, 5)
_EPSILON = 1e-6


def dense(weights: Weights, layer: str, values: Array) -> Array:
    """Over the last axis. The other axes are joined for it, as one large product is quicker than many small ones."""
    rows = values.reshape(-1, values.shape[-1])
    outputs = rows @ weights[f"{layer}.weight"]
    outputs += weights[f"{layer}.bias"]
    return outputs.reshape(*values.shape[:-1], -1)


def relu(values: Array) -> Array:
    return values.__array_namespace__().maximum(values, 0)


def feed_forward(weights: Weights, block: str, values: Array) -> Array:
    """What a residual block adds to its input."""
    return dense(weights, f"{block}.outer", relu(dense(weights, f"{block}.inner", values)))


def block_names(weights: Weights, stack: str) -> list[str]:
    """A stack has as many blocks as there are weights for."""
    count = sum(name.startswith(f"{stack}.") and name.endswith(".inner.bias") for name in weights)
    return [f"{stack}.{block}" for block in range(count)]


def rms_norm(values: Array) -> Array:
    xp = values.__array_namespace__()
    return values * (1 / xp.sqrt(xp.mean(values * values, axis=-1, keepdims=True) + _EPSILON))


def softmax(scores: Array, allowed: Array | None = None) -> Array:
    """`allowed` is 0 for a choice that gets no share."""
    xp = scores.__array_namespace__()
    powers = xp.exp(xp.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE))
    if allowed is not None:
        powers = powers * allowed
    return powers * (1 / xp.sum(powers, axis=-1, keepdims=True))


def output_slices(sizes: Mapping[str, int]) -> dict[str, slice]:
    """Where named parts of these sizes lie, one after another."""
    stops = accumulate(sizes.values())
    return {name: slice(stop - size, stop) for (name, size), stop in zip(sizes.items(), stops, strict=True)}


def split_outputs(outputs: Array, sizes: Mapping[str, int]) -> dict[str, Array]:
    """The last axis in named parts of these sizes."""
    xp = outputs.__array_namespace__()
    ends = np.cumsum(list(sizes.values()))
    return dict(zip(sizes, xp.split(outputs, ends[:-1], axis=-1), strict=True))


def spread(log_spread: Array) -> Array:
    xp = log_spread.__array_namespace__()
    return xp.exp(xp.clip(log_spread, *_LOG_SPREAD_RANGE))


def quantile_offsets(log_gaps: Array) -> Array:
    """Ordered distances from the median, (..., LEVELS). Zeros give those of a standard normal."""
    xp = log_gaps.__array_namespace__()
    return xp.exp(xp.clip(log_gaps, *_LOG_GAP_RANGE)) @ _OUTWARDS


def _outwards() -> Array:
    """Row `i` adds the gap between levels `i` and `i + 1` of a normal to every quantile beyond it, from the median."""
    gaps = np.arange(QUANTILE_GAPS)[:, None]
    levels = np.arange(len(LEVELS))
    signs = (gaps < levels).astype(float) - (gaps < MEDIAN)
    return (np.diff(SCORES)[:, None] * signs).astype(np.float32)


_OUTWARDS = _outwards()
