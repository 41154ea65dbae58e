"""The cap, the extremes and the transform, as models/wrappers/prepared.py has them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, final

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from foretell.core.panel import Schema
from foretell.deploy.program import statistics
from foretell.deploy.program.memory import Recalled
from foretell.models.wrappers import prepared as wrapper
from foretell.models.wrappers.prepared import LARGEST_LOG, MARGIN, Transform


@final
class Prepared(NamedTuple):
    targets: Array  # (rows, targets)
    covariates: Array  # (rows, past + known), where the past columns end with any extremes
    transforms: list[tuple[Transform, Array]]  # each with its shift, in the order that they were applied

    def restored(self, values: Array) -> Array:
        """Of (steps, targets, outputs)."""
        for transform, shift in reversed(self.transforms):
            if transform == "log":
                values = jnp.exp(jnp.minimum(values, LARGEST_LOG)) - shift[:, None]
            else:
                values = jnp.maximum(values, 0) ** 2 - shift[:, None]
        return values


def prepared(history: Array, schema: Schema, stages: Sequence[wrapper.Prepared], recalled: Recalled) -> Prepared:
    width = len(schema.targets)
    targets, past, known = jnp.split(history, [width, width + len(schema.past)], axis=1)
    numeric = np.flatnonzero([column.categories is None for column in schema.past])
    numbers = past[:, numeric]
    extremes: list[Array] = []
    transforms = []
    for stage, settings in enumerate(stages):
        given = targets
        if settings.cap:
            median = recalled.get(f"median.{stage}", statistics.median(given))
            targets = jnp.minimum(targets, statistics.first_positive(settings.cap * median, jnp.inf))
        if settings.extremes:
            by_column = jnp.concatenate([targets, numbers, *extremes], axis=1).T
            extremes.append(jnp.stack([statistics.lowest(by_column), statistics.highest(by_column)], axis=1))
        if settings.transform:
            shift = _shift(given, settings.transform, stage, recalled)
            targets = jnp.log(targets + shift) if settings.transform == "log" else jnp.sqrt(targets + shift)
            transforms.append((settings.transform, shift))
    return Prepared(targets, jnp.concatenate([past, *extremes, known], axis=1), transforms)


def _shift(values: Array, transform: Transform, stage: int, recalled: Recalled) -> Array:
    """What brings every value into the transform's domain."""
    lowest = statistics.or_else(statistics.lowest(values), 0)
    lowest = jnp.minimum(lowest, recalled.get(f"lowest.{stage}", lowest))
    deviation = recalled.get(f"deviation.{stage}", statistics.deviation(values))
    in_domain = lowest > 0 if transform == "log" else lowest >= 0
    return jnp.where(in_domain, 0, MARGIN * statistics.first_positive(deviation, 1.0) - lowest)
