"""The forward pass, written once for NumPy (prediction) and JAX (training).

A trunk sums up the series. For each step ahead, a decoder then weighs rival seasonal profiles, levels and slopes,
adds a correction of its own, and spreads the quantiles around the result.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, final

import numpy as np

from foretell.core.forecast import LEVELS, MEDIAN, SCORES

Array: TypeAlias = Any  # NumPy's or JAX's
Weights: TypeAlias = Mapping[str, Array]  # "<layer>.weight", (inputs, outputs), and "<layer>.bias"

# Row `i` adds the gap between levels `i` and `i + 1` of a normal to every quantile beyond it, seen from the median.
_GAPS, _LEVELS = np.arange(len(LEVELS) - 1)[:, None], np.arange(len(LEVELS))
_OUTWARDS = (np.diff(SCORES)[:, None] * (1.0 * (_GAPS < _LEVELS) - (_GAPS < MEDIAN))).astype(np.float32)


@final
class Inputs(NamedTuple):
    """In the network's units."""

    summary: Array  # (series, features)
    levels: Array  # (series, profiles, memories) smoothed levels, with each rival profile taken out
    ages: Array  # (series, memories) how many steps each level lags the cutoff
    slopes: Array  # (series, slopes)
    details: Array  # (series, steps, features)
    seasonal: Array  # (series, steps, profiles)
    steps: Array  # (series, steps) counting from 1


def heads(inputs: Inputs) -> dict[str, int]:
    """The decoder's outputs, in order, and their sizes."""
    _, profiles, memories = inputs.levels.shape
    slopes = inputs.slopes.shape[1]
    return {"profile": profiles, "level": memories, "slope": slopes, "shift": 1, "scale": 1, "gaps": len(_OUTWARDS)}


def layers(weights: Weights) -> list[str]:
    """Their names, in the order they run."""
    trunk, decoder = (
        [f"{block}.{part}" for block in _block_names(weights, stack) for part in ("inner", "outer")]
        for stack in ("trunk", "decoder")
    )
    return ["summary", *trunk, "details", "gain", "offset", *decoder, "output"]


def quantiles(weights: Weights, inputs: Inputs) -> Array:
    """(series, steps, LEVELS), ordered."""
    return decode(weights, encode(weights, inputs.summary), inputs)


def encode(weights: Weights, summary: Array) -> Array:
    return _normalised(_blocks(weights, "trunk", _dense(weights, "summary", summary)))


def decode(weights: Weights, code: Array, inputs: Inputs) -> Array:
    xp = code.__array_namespace__()
    count, steps = inputs.steps.shape
    details = _dense(weights, "details", inputs.details.reshape(count * steps, -1)).reshape(count, steps, -1)
    hidden = details * (1 + _dense(weights, "gain", code)[:, None]) + _dense(weights, "offset", code)[:, None]
    hidden = _blocks(weights, "decoder", hidden.reshape(count * steps, -1))
    outputs = _dense(weights, "output", hidden).reshape(count, steps, -1)
    profile, level, slope, shift, scale, gaps = xp.split(outputs, np.cumsum([*heads(inputs).values()])[:-1], axis=-1)

    profile, level, slope = _shares(profile), _shares(level), _shares(slope)
    centre = xp.sum(profile * inputs.seasonal, axis=-1) + xp.sum((profile @ inputs.levels) * level, axis=-1)
    reach = inputs.steps + xp.sum(level * inputs.ages[:, None], axis=-1)
    centre = centre + reach * xp.sum(slope * inputs.slopes[:, None], axis=-1)
    spread = xp.exp(xp.clip(scale, -12, 8)) * inputs.steps[..., None] ** 0.3
    return centre[..., None] + spread * (shift + xp.exp(xp.clip(gaps, -12, 5)) @ _OUTWARDS)


def _dense(weights: Weights, layer: str, values: Array) -> Array:
    return values @ weights[f"{layer}.weight"] + weights[f"{layer}.bias"]


def _block_names(weights: Weights, stack: str) -> list[str]:
    count = sum(name.startswith(stack) and name.endswith("inner.bias") for name in weights)
    return [f"{stack}.{block}" for block in range(count)]


def _blocks(weights: Weights, stack: str, hidden: Array) -> Array:
    xp = hidden.__array_namespace__()
    for block in _block_names(weights, stack):
        inner = _dense(weights, f"{block}.inner", _normalised(hidden) if stack == "trunk" else hidden)
        hidden = hidden + _dense(weights, f"{block}.outer", xp.where(inner > 0, inner, 0))
    return hidden


def _normalised(hidden: Array) -> Array:
    xp = hidden.__array_namespace__()
    return hidden * (1 / xp.sqrt(xp.mean(hidden * hidden, axis=-1, keepdims=True) + 1e-6))


def _shares(scores: Array) -> Array:
    xp = scores.__array_namespace__()
    powers = xp.exp(xp.clip(scores, -25, 25))
    return powers * (1 / xp.sum(powers, axis=-1, keepdims=True))
