"""The forward pass.

Each coming cycle attends to the past ones. Several heads then each copy a weighted mean of them, at the series' own
resolution. For each step, a decoder mixes those copies with some fixed profiles, moves the mix by how the present
stands above what was copied, adds trends and last year's course, and spreads the quantiles around the result.
"""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.models.pretrained.layers import (
    QUANTILE_GAPS,
    Array,
    Weights,
    block_names,
    dense,
    feed_forward,
    quantile_offsets,
    relu,
    rms_norm,
    softmax,
    split_outputs,
    spread,
)
from foretell.models.pretrained.long.reading.offsets import LAST_STEP, OFFSETS
from foretell.models.pretrained.long.reading.tokens import RELATIONS

DECODER_LAYERS = ("details", "gain", "offset", "decoder", "output")  # the prefixes of their weights
CHANNELS = ("value", "square", "smoothed", "step size", "last year")  # what a head copies of each past step
PROFILES = (
    "last cycle",
    "week's median",
    "month's median",
    "position's recent median",
    "position's median",
    "level",
    "last value",
)
TRENDS = 5
CORRECTIONS = 5
ROUGHNESS_HEADS = 2  # whose copied step sizes the decoder sees; the others' would say the same
_SAME_POSITION = RELATIONS.index("same position")
_LEVEL = PROFILES.index("level")
_GATE_SHARPNESS = 2  # so that a gate can shut altogether in few steps of training
_SLOPE_BELOW_FLOOR = 0.1  # zeros are easier to hit at a bend, but with no slope a forecast could not learn to rise
_LAST_STEP_FLAG = np.eye(OFFSETS, dtype=np.float32)[LAST_STEP]


@final
class Inputs(NamedTuple):
    """In the network's units. `ahead` runs over some coming cycles, and `phases` over some steps in each."""

    summary: Array  # (series, features)
    past: Array  # (series, cycles, features)
    present: Array  # (series, cycles) 1 for a cycle that has any value
    coming: Array  # (series, ahead, features)
    relations: Array  # (series, ahead, RELATIONS, cycles)
    copy_offsets: Array  # (series, ahead, cycles, OFFSETS)
    profile_offsets: Array  # (series, PROFILES, OFFSETS)
    channels: Array  # (series, phases, CHANNELS, cycles)
    profiles: Array  # (series, ahead, phases, PROFILES)
    trends: Array  # (series, ahead, phases, TRENDS)
    last_year: Array  # (series, ahead, phases, 4) its value, level and anomaly, and 1 if it is known
    details: Array  # (series, ahead, phases, features)
    scale: Array  # (series, ahead, phases) a first guess at the size of the error
    noise: Array  # (series,)
    floor: Array  # (series,)


@final
class Encoded(NamedTuple):
    """All that the decoder needs. The candidates are the heads' copies and then the profiles."""

    code: Array  # (series, ahead, width)
    details: Array  # (series, ahead, phases, features)
    candidates: Array  # (series, ahead, phases, candidates)
    offsets: Array  # (series, ahead, candidates, OFFSETS)
    smoothing: Array  # (series, ahead, phases, heads) what smoothing would add to each copy
    year_corrections: Array  # (series, ahead, phases, 3)
    trends: Array  # (series, ahead, phases, TRENDS)
    scale: Array  # (series, ahead, phases)
    noise: Array  # (series,)
    floor: Array  # (series,)


def output_sizes(heads: int) -> dict[str, int]:
    """The decoder's outputs, in order."""
    return {
        "candidates": heads + len(PROFILES),
        "offsets": OFFSETS,
        "corrections": CORRECTIONS,
        "trends": TRENDS,
        "shift": 1,
        "scale": 1,
        "gaps": QUANTILE_GAPS,
    }


def details_width(inputs: Inputs, heads: int) -> int:
    """As `_details` makes them: the candidates, a smoothing and a variance for each head, last year and the floor."""
    return int(heads + len(PROFILES) + 2 * heads + 2 + ROUGHNESS_HEADS + inputs.details.shape[-1])


def layer_names(weights: Weights) -> list[str]:
    """In the order they run."""

    def stack(name: str, parts: tuple[str, ...] = ()) -> list[str]:
        return [f"{block}.{part}" for block in block_names(weights, name) for part in (*parts, "inner", "outer")]

    return [
        *("summary", *stack("trunk")),
        *("past", "past_summary", *stack("cycles")),
        *("coming", "coming_summary", *stack("attention", ("query", "key", "value", "position", "result"))),
        *("copy.query", "copy.key", "copy.relations", "copy.offsets", *stack("review")),
        *("details", "gain", "offset", *stack("decoder"), "output"),
    ]


def quantiles(weights: Weights, inputs: Inputs) -> Array:
    """(series, ahead, phases, LEVELS), ordered."""
    return decode(weights, encode(weights, inputs))


def encode(weights: Weights, inputs: Inputs) -> Encoded:
    xp = weights["summary.bias"].__array_namespace__()
    summary = rms_norm(_blocks(weights, "trunk", dense(weights, "summary", inputs.summary)))
    past = dense(weights, "past", inputs.past) + dense(weights, "past_summary", summary)[:, None]
    past = rms_norm(_blocks(weights, "cycles", past))
    coming = dense(weights, "coming", inputs.coming) + dense(weights, "coming_summary", summary)[:, None]
    for block in block_names(weights, "attention"):
        coming = coming + _attend(weights, block, rms_norm(coming), past, inputs)
        coming = coming + feed_forward(weights, block, rms_norm(coming))

    shares = _copy_shares(weights, rms_norm(coming), past, inputs)
    count, ahead, _, _ = shares.shape
    copies = _copies(shares, inputs)
    copy_offsets = shares @ inputs.copy_offsets
    seen_offsets = _compressed(copy_offsets / inputs.noise[:, None, None, None]).reshape(count, ahead, -1)
    coming = _blocks(weights, "review", coming + dense(weights, "copy.offsets", seen_offsets))

    profile_offsets = xp.broadcast_to(inputs.profile_offsets[:, None], (count, ahead, len(PROFILES), OFFSETS))
    year_value, year_level, year_anomaly, year_known = xp.split(inputs.last_year, 4, axis=-1)
    year_step = (year_value - _mean(copies["last year"])) * year_known
    candidates = xp.concatenate([copies["value"], inputs.profiles], axis=-1)
    smoothing = copies["smoothed"] - copies["value"]
    return Encoded(
        code=rms_norm(coming),
        details=_details(inputs, copies, candidates, [smoothing, year_step]),
        candidates=candidates,
        offsets=xp.concatenate([copy_offsets, profile_offsets], axis=2),
        smoothing=smoothing,
        year_corrections=xp.concatenate([year_step, year_level, year_anomaly], axis=-1),
        trends=inputs.trends,
        scale=inputs.scale,
        noise=inputs.noise,
        floor=inputs.floor,
    )


def decode(weights: Weights, encoded: Encoded) -> Array:
    xp = weights["output.bias"].__array_namespace__()
    heads = encoded.smoothing.shape[-1]
    gain = 1 + dense(weights, "gain", encoded.code)[:, :, None]
    hidden = dense(weights, "details", encoded.details) * gain + dense(weights, "offset", encoded.code)[:, :, None]
    for block in block_names(weights, "decoder"):
        hidden = hidden + feed_forward(weights, block, hidden)
    outputs = split_outputs(dense(weights, "output", hidden), output_sizes(heads))

    noise = encoded.noise[:, None, None, None]
    shares = softmax(outputs["candidates"])
    mix = _dot(shares, encoded.candidates)
    # The nearer a step, the more it starts from the last value.
    nearness = 2 * xp.log(noise / encoded.scale[..., None])
    offset_shares = _shares_or_none(_GATE_SHARPNESS * outputs["offsets"] + nearness * _LAST_STEP_FLAG)
    trend_shares = _shares_or_none(_GATE_SHARPNESS * outputs["trends"])
    level = encoded.candidates[..., heads + _LEVEL, None]
    corrections = [_dot(shares[..., :heads], encoded.smoothing), encoded.year_corrections, mix - level]
    scale = spread(outputs["scale"]) * encoded.scale[..., None]
    # Corrections fade where the forecast is sure, or their own errors would be larger than its.
    correction = scale / (noise + scale) * _dot(outputs["corrections"], xp.concatenate(corrections, axis=-1))
    centre = mix + _dot(offset_shares, shares @ encoded.offsets) + _dot(trend_shares, encoded.trends) + correction
    unbounded = centre + scale * (outputs["shift"] + quantile_offsets(outputs["gaps"]))
    return unbounded + (1 - _SLOPE_BELOW_FLOOR) * relu(encoded.floor[:, None, None, None] - unbounded)


def _blocks(weights: Weights, stack: str, hidden: Array) -> Array:
    for block in block_names(weights, stack):
        hidden = hidden + feed_forward(weights, block, rms_norm(hidden))
    return hidden


def _by_head(values: Array, heads: int) -> Array:
    """From (series, tokens, width) to (series, heads, tokens, width / heads)."""
    return values.reshape(*values.shape[:2], heads, -1).swapaxes(1, 2)


def _scores(weights: Weights, block: str, coming: Array, past: Array, heads: int) -> Array:
    """(series, heads, ahead, cycles)."""
    queries = _by_head(dense(weights, f"{block}.query", coming), heads)
    keys = _by_head(dense(weights, f"{block}.key", past), heads)
    return queries @ keys.swapaxes(2, 3) * keys.shape[-1] ** -0.5


def _attend(weights: Weights, block: str, coming: Array, past: Array, inputs: Inputs) -> Array:
    position_bias = dense(weights, f"{block}.position", coming).swapaxes(1, 2)[..., None]
    heads = position_bias.shape[1]
    same_position = inputs.relations[:, None, :, _SAME_POSITION]
    scores = _scores(weights, block, coming, past, heads) + position_bias * same_position
    values = _by_head(dense(weights, f"{block}.value", past), heads)
    results = softmax(scores, inputs.present[:, None, None]) @ values
    return dense(weights, f"{block}.result", results.swapaxes(1, 2).reshape(coming.shape))


def _copy_shares(weights: Weights, coming: Array, past: Array, inputs: Inputs) -> Array:
    """How much of each past cycle each head copies: (series, ahead, heads, cycles)."""
    relation_weights = dense(weights, "copy.relations", coming).reshape(*coming.shape[:2], -1, len(RELATIONS))
    heads = relation_weights.shape[2]
    scores = _scores(weights, "copy", coming, past, heads).swapaxes(1, 2) + relation_weights @ inputs.relations
    return softmax(scores, inputs.present[:, None, None])


def _copies(shares: Array, inputs: Inputs) -> dict[str, Array]:
    """Each channel's weighted means: (series, ahead, phases, heads)."""
    count, ahead, heads, cycles = shares.shape
    means = shares.reshape(count, ahead * heads, cycles) @ inputs.channels.reshape(count, -1, cycles).swapaxes(1, 2)
    by_channel = means.reshape(count, ahead, heads, -1, len(CHANNELS)).transpose(4, 0, 1, 3, 2)
    return dict(zip(CHANNELS, by_channel, strict=True))


def _details(inputs: Inputs, copies: dict[str, Array], candidates: Array, corrections: list[Array]) -> Array:
    """The inputs' own details, and how the copies differ and spread. Factors and floors bring each to unit size."""
    xp = candidates.__array_namespace__()
    per_noise = 1 / inputs.noise[:, None, None, None]
    consensus = _mean(copies["value"])
    above_floor = 0.3 * xp.minimum(consensus - inputs.floor[:, None, None, None], 1e3)
    sizes = xp.concatenate([candidates - consensus, *corrections, above_floor], axis=-1)
    variances = relu(copies["square"] - copies["value"] ** 2)
    details = [
        _compressed(sizes * per_noise),
        0.3 * xp.log(variances * per_noise**2 + 0.003),
        0.6 * xp.log(copies["step size"][..., :ROUGHNESS_HEADS] * per_noise + 0.02),
        inputs.details,
    ]
    return xp.concatenate(details, axis=-1)


def _compressed(sizes: Array) -> Array:
    """Like `squashed`, but bounded by 5 and with a cheap gradient."""
    xp = sizes.__array_namespace__()
    return sizes / xp.sqrt(1 + xp.abs(sizes) + sizes * sizes / 25)


def _shares_or_none(scores: Array) -> Array:
    """A softmax with one more choice, of score zero, whose share is left out."""
    xp = scores.__array_namespace__()
    return softmax(xp.concatenate([scores, xp.zeros_like(scores[..., :1])], axis=-1))[..., :-1]


def _dot(left: Array, right: Array) -> Array:
    return left.__array_namespace__().sum(left * right, axis=-1, keepdims=True)


def _mean(values: Array) -> Array:
    return values.__array_namespace__().mean(values, axis=-1, keepdims=True)
