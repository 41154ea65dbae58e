"""Calibration, doubt and bounds, as predict/ applies them. Forecasts here are (steps, targets, quantiles)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, final

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.core.arrays import first_positive
from foretell.core.forecast import LEVELS, Forecast, interpolation, normal_scores
from foretell.core.panel import Column, Schema
from foretell.deploy.program import statistics
from foretell.deploy.program.memory import Recalled
from foretell.nn.losses import middle_output
from foretell.predict.bounds import FEWEST_HITS, RECENT, Limits
from foretell.predict.calibration import Calibration
from foretell.predict.experience import BLANK, HORIZON_POWER, NEW_CATEGORY, PER_RANGE, SLIGHT, WIDEST, Experience
from foretell.predict.prediction import Point


@final
class Bounds(NamedTuple):
    """Each is (targets,). A capacity or a running total comes from the profile, for as long as the window agrees."""

    floors: Array
    ceilings: Array
    running: Array | None  # None where there can be no running total

    @staticmethod
    def of(targets: Array, recalled: Recalled, limits: Limits) -> Bounds:
        largest = statistics.highest(targets)
        never_negative = ~(targets < 0).any(axis=0) & (recalled.get("never_negative", 1) > 0)
        floors = jnp.where(never_negative, jnp.zeros_like(largest), -jnp.inf)
        ceilings = recalled.get("ceiling", jnp.full_like(largest, jnp.inf))
        ceilings = jnp.where(largest <= ceilings, ceilings, jnp.inf)
        running = None
        if limits.floor != "auto":
            floors = jnp.full_like(floors, -jnp.inf if limits.floor == "none" else limits.floor)
            ceilings = jnp.maximum(ceilings, floors)
        elif recalled.statistics:
            never_fell = ~(targets < statistics.highest_so_far(targets)).any(axis=0)
            running = never_fell & (recalled.get("running", 0) > 0)
            floors = jnp.where(running, largest, floors)
        if limits.ceiling != "auto":
            ceilings = jnp.full_like(floors, jnp.inf if limits.ceiling == "none" else limits.ceiling)
            floors = jnp.minimum(floors, ceilings)
        return Bounds(floors, ceilings, running)

    def clip(self, values: Array) -> Array:
        values = values.clip(self.floors[:, None], self.ceilings[:, None])
        if self.running is None:
            return values
        rising = statistics.highest_so_far(values.reshape(len(values), -1)).reshape(values.shape)
        return jnp.where(self.running[:, None], rising, values)


def may_be_bounded(targets: Array, forecast: Array) -> Array:
    """Whether predict/bounds.py could find a running total in these rows, or a capacity that the forecast passes.

    It sets one value aside as a slip, so this allows for one fall, and for one value above the capacity.
    """
    recent = targets[-(RECENT + 1) :]
    falls = (recent[1:] < recent[:-1]).sum(axis=0)
    largest = statistics.highest(recent)
    second = statistics.highest(jnp.where(recent < largest, recent, jnp.nan))
    is_often_hit = (recent >= second).sum(axis=0) > FEWEST_HITS
    return ((falls <= 1) | (is_often_hit & (forecast > second).any(axis=0))).any()


def point(quantiles: Array, kind: Point) -> Float[Array, "steps targets"]:
    median: Array = middle_output(quantiles)
    if kind == "median" or quantiles.shape[-1] == 1:
        return median
    # The mean is linear in ordered quantiles, so their weights can be read off the means of single steps up.
    steps_up = Forecast.from_quantiles(np.triu(np.ones((len(LEVELS) + 1, len(LEVELS)))))
    weights = -np.diff(steps_up.mean).astype(quantiles.dtype)
    return median + (quantiles - median[..., None]) @ weights


def calibrated(quantiles: Array, calibration: Calibration, recalled: Recalled) -> Array:
    _, learned, _ = calibration.factors.shape
    factors = calibration.factors[:, np.minimum(np.arange(len(quantiles)), learned - 1), None]
    by_level = np.concatenate([factors, np.ones_like(factors[..., :1]), factors[..., ::-1]], axis=-1)
    dense, sparse = by_level.astype(quantiles.dtype)
    is_sparse = recalled.get("kind", 0) > 0
    median = middle_output(quantiles)[..., None]
    return jnp.sort(median + (quantiles - median) * jnp.where(is_sparse[..., None], sparse, dense), axis=-1)


def doubt(
    experience: Experience, schema: Schema, history: Array, future: Array, static: Array
) -> Float[Array, " steps"]:
    """The factor by which each step's intervals widen, for a longer horizon and for covariates that are strange."""
    beyond = np.maximum(np.arange(1, len(future) + 1) / experience.horizon, 1) ** HORIZON_POWER
    factors = jnp.asarray(beyond, history.dtype)
    for place, column in enumerate(schema.past, len(schema.targets)):
        factors = jnp.maximum(factors, _strangeness(experience, column, history[-1, place]))
    for place, column in enumerate(schema.known):
        values = future[:, place]
        factors = jnp.maximum(factors, jnp.where(jnp.isnan(values), BLANK, _strangeness(experience, column, values)))
    for place, column in enumerate(schema.static):
        factors = jnp.maximum(factors, _strangeness(experience, column, static[place]))
    return jnp.minimum(factors, WIDEST)


def at_levels(quantiles: Array, widening: Array, levels: Sequence[float]) -> Array:
    median: Array = middle_output(quantiles)[..., None]
    weights = interpolation(normal_scores(levels)).astype(quantiles.dtype)
    return median + widening[:, None, None] * (quantiles - median) @ weights


def _strangeness(experience: Experience, column: Column, values: Array) -> Array:
    ordinary = jnp.ones_like(values)
    if column.categories is not None:
        is_new = (values < 0) | (values >= len(column.categories))
        return jnp.where(is_new, NEW_CATEGORY, ordinary)
    if column.name not in experience.ranges:
        return ordinary
    low, high = experience.ranges[column.name]
    excess = jnp.maximum(low - values, values - high) / float(first_positive(high - low, abs(high), 1.0))
    return jnp.where(excess > SLIGHT, 1 + PER_RANGE * excess, ordinary)
