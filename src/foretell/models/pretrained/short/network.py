"""The forward pass.

A trunk sums up the series. For each step ahead, a decoder then weighs rival seasonal profiles, levels and slopes,
adds a correction of its own, and spreads the quantiles around the result.
"""

from __future__ import annotations

from typing import NamedTuple, final

from foretell.models.pretrained.layers import (
    QUANTILE_GAPS,
    Array,
    Weights,
    block_names,
    dense,
    feed_forward,
    quantile_offsets,
    rms_norm,
    softmax,
    split_outputs,
    spread,
)

ENCODER_LAYERS = ("summary", "trunk")  # the prefixes of their weights
# Before any learning the spread grows as the steps ahead to this power: between white noise (0) and a walk (0.5).
_SPREAD_GROWTH = 0.3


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


def output_sizes(inputs: Inputs) -> dict[str, int]:
    """The decoder's outputs, in order."""
    _, profiles, memories = inputs.levels.shape
    slopes = inputs.slopes.shape[1]
    return {"profile": profiles, "level": memories, "slope": slopes, "shift": 1, "scale": 1, "gaps": QUANTILE_GAPS}


def layer_names(weights: Weights) -> list[str]:
    """In the order they run."""

    def stack(name: str) -> list[str]:
        return [f"{block}.{part}" for block in block_names(weights, name) for part in ("inner", "outer")]

    return ["summary", *stack("trunk"), "details", "gain", "offset", *stack("decoder"), "output"]


def quantiles(weights: Weights, inputs: Inputs) -> Array:
    """(series, steps, LEVELS), ordered."""
    return decode(weights, encode(weights, inputs.summary), inputs)


def encode(weights: Weights, summary: Array) -> Array:
    hidden = dense(weights, "summary", summary)
    for block in block_names(weights, "trunk"):
        hidden = hidden + feed_forward(weights, block, rms_norm(hidden))
    return rms_norm(hidden)


def decode(weights: Weights, code: Array, inputs: Inputs) -> Array:
    xp = code.__array_namespace__()
    outputs = split_outputs(_decoder_outputs(weights, code, inputs), output_sizes(inputs))
    profile_shares = softmax(outputs["profile"])
    level_shares = softmax(outputs["level"])
    slope_shares = softmax(outputs["slope"])

    seasonal = xp.sum(profile_shares * inputs.seasonal, axis=-1)
    level = xp.sum((profile_shares @ inputs.levels) * level_shares, axis=-1)
    steps_from_level = inputs.steps + xp.sum(level_shares * inputs.ages[:, None], axis=-1)
    slope = xp.sum(slope_shares * inputs.slopes[:, None], axis=-1)
    centre = seasonal + level + steps_from_level * slope
    scale = spread(outputs["scale"]) * inputs.steps[..., None] ** _SPREAD_GROWTH
    return centre[..., None] + scale * (outputs["shift"] + quantile_offsets(outputs["gaps"]))


def _decoder_outputs(weights: Weights, code: Array, inputs: Inputs) -> Array:
    count, steps = inputs.steps.shape
    details = dense(weights, "details", inputs.details)
    gain = 1 + dense(weights, "gain", code)[:, None]
    hidden = details * gain + dense(weights, "offset", code)[:, None]
    hidden = hidden.reshape(count * steps, -1)
    for block in block_names(weights, "decoder"):
        hidden = hidden + feed_forward(weights, block, hidden)
    return dense(weights, "output", hidden).reshape(count, steps, -1)
