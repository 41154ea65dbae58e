"""The scaled rows that a network reads, as models/windows/encoder.py makes them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.core.history import LEAST_SCALE
from foretell.core.panel import Column, Schema
from foretell.deploy.program import statistics
from foretell.deploy.program.memory import Recalled
from foretell.deploy.program.statistics import first_positive, or_else
from foretell.models.neural.fitted import FittedNeural
from foretell.models.windows.encoder import CENTRE, COVARIATE_BOUND, FAR_LEVEL, TARGET_BOUND, UNIT, Encoder


def arranged(targets: Array, covariates: Array, width: int) -> Float[Array, "views rows columns"]:
    """One view with all the targets, or one for each where the network takes a `width` of 1."""
    by_view = targets.reshape(len(targets), -1, width).swapaxes(0, 1)
    return jnp.concatenate([by_view, jnp.broadcast_to(covariates, (len(by_view), *covariates.shape))], axis=-1)


def scales(
    encoder: Encoder, views: Array, width: int, season: int, recalled: Recalled
) -> Float[Array, "views 2 columns"]:
    """The centre and the unit of each column."""
    targets, covariates = jnp.split(views, [width], axis=-1)
    centre, unit = _target_scales(encoder, targets, season)
    if encoder.scaler == "window":
        unit = recalled.get("unit", unit.ravel()).reshape(unit.shape)
    varies = statistics.highest(covariates) > statistics.lowest(covariates)
    deviations = jnp.where(varies, statistics.deviation(covariates), encoder.pooled.astype(views.dtype))
    centres = jnp.concatenate([centre, jnp.where(encoder.flags, 0, statistics.mean(covariates))], axis=-1)
    units = jnp.concatenate([unit, jnp.where(encoder.flags, 1, deviations)], axis=-1)
    own = or_else(jnp.stack([centres, units], axis=1), 0)
    stored = recalled.scales
    if stored is None:
        return own
    is_near = jnp.abs(own[:, CENTRE] - stored[:, CENTRE]) <= FAR_LEVEL * stored[:, UNIT]  # false where it is NaN
    if encoder.scaler == "window":
        is_near &= np.arange(own.shape[-1]) >= width
    return jnp.where(is_near[:, None], stored, own)


def rows(
    network: FittedNeural, schema: Schema, views: Array, scales: Array, future: Array, dates: Array, fills_gaps: bool
) -> Float[Array, "views lookback+steps features"]:
    shape = network.shape
    categories = network.encoder.categories
    width = shape.targets
    steps = len(dates) - shape.lookback
    _, _, columns = views.shape
    held = jnp.concatenate([future, jnp.repeat(future[-1:], steps - len(future), axis=0)])
    ahead = jnp.pad(held, ((0, 0), (columns - len(schema.known), 0)), constant_values=jnp.nan)
    raw = jnp.concatenate([views[:, -shape.lookback :], jnp.broadcast_to(ahead, (len(views), *ahead.shape))], axis=1)
    filled = statistics.filled(raw) if fills_gaps else raw
    scaled = (filled - scales[:, None, CENTRE]) / first_positive(scales[:, None, UNIT], 1.0)
    targets, past, known = jnp.split(scaled, [width, width + len(categories["past"])], axis=-1)
    parts = [
        or_else(targets, 0).clip(-TARGET_BOUND, TARGET_BOUND),
        ~jnp.isnan(raw[..., :width]),
        *_features(schema.past, categories["past"], past),
        *_features(schema.known, categories["known"], known),
        jnp.broadcast_to(dates, (len(views), *dates.shape)),
    ]
    return jnp.concatenate([part.astype(np.float32) for part in parts], axis=-1)


def static_features(encoder: Encoder, schema: Schema, static: Array) -> Float[Array, " features"]:
    centre, unit = encoder.static_scale.astype(static.dtype)
    is_text = np.array([column.categories is not None for column in schema.static], dtype=bool)
    values = jnp.where(is_text, static, (static - centre) / unit)
    features = _features(schema.static, encoder.categories["static"], values)
    return jnp.concatenate([part.astype(np.float32) for part in (static[:0], *features)])


def _target_scales(encoder: Encoder, targets: Array, season: int) -> tuple[Array, Array]:
    low = statistics.lowest(targets)
    high = statistics.highest(targets)
    if encoder.scaler == "none":
        return jnp.zeros_like(low), jnp.ones_like(low)
    if encoder.scaler == "minmax":
        return low, high - low
    mean = statistics.mean(targets)
    unit = statistics.deviation(targets)
    if encoder.scaler == "window":  # as `History.scale`
        changes = [statistics.mean_change(targets, lag) for lag in dict.fromkeys((season, 1))]
        unit = jnp.maximum(first_positive(*changes, jnp.abs(mean), 1.0), LEAST_SCALE * unit)
    return jnp.where(high > low, mean, low), jnp.where(high > low, unit, 0)


def _features(columns: Sequence[Column], kept: Sequence[list[str] | None], values: Array) -> list[Array]:
    """`kept` may go on past `columns`, for the extremes."""
    features = []
    for place, (column, labels) in enumerate(zip_longest(columns, kept)):
        cells = values[..., place, None]
        if labels is None:
            features.append(or_else(cells, 0).clip(-COVARIATE_BOUND, COVARIATE_BOUND))
        else:
            code_of = {label: code for code, label in enumerate(column.categories or ())}
            features.append(cells == np.array([code_of.get(label, np.nan) for label in labels], values.dtype))
    return features
