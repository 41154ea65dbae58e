"""Examples for the engine, alike for pretraining and fine-tuning. This file imports JAX."""

from __future__ import annotations

from typing import final

import equinox as eqx
import jax
import numpy as np

from foretell.core.arrays import Floats, Ints, first_positive, observed_mean, ratio
from foretell.core.forecast import DECILES, MEDIAN
from foretell.models.pretrained.features import read
from foretell.models.pretrained.network import Array, Inputs, Weights, decode, encode
from foretell.nn.loop import Examples
from foretell.nn.losses import losses
from foretell.nn.noise import Noise
from foretell.nn.training import Loss

STEPS = 10  # ahead, in each example


@final
class TrainingBatch(Examples):
    inputs: Inputs
    actual: Array  # (examples, steps) in the network's units
    counted: Array  # (examples, steps) 1, or 0 where there is nothing to learn
    scale: Array  # (examples,) the scale of MASE, in the network's units
    objective: Loss = eqx.field(static=True, default="quantile")
    encoded: bool = eqx.field(static=True, default=False)  # the summaries have been through the trunk already

    def loss(self, network: Weights, index: Array, noise: Noise | None) -> Array:
        batch = jax.tree.map(lambda array: array[index], self)
        summary = batch.inputs.summary
        predicted = decode(network, summary if self.encoded else encode(network, summary), batch.inputs)
        # Errors count as in MASE, but no example may drown the others. A weight that came from the actual value
        # would bend the quantiles, so the expected error stands in for it.
        deciles = jax.lax.stop_gradient(predicted[..., DECILES])
        expected = (deciles[..., -1] - deciles[..., 0]).mean(axis=1) / 3
        size = (batch.scale + expected)[:, None] / 2
        if self.objective != "quantile":
            predicted = predicted[..., MEDIAN, None]
        each = losses(self.objective, predicted / size[..., None], batch.actual / size)
        return (each * batch.counted[..., None]).mean(axis=1)


def sampled_steps(horizons: Ints, rng: np.random.Generator, skew: float = 1.0) -> Ints:
    """A step from each of STEPS slices of each horizon. A skew above 1 narrows the slices near the cutoff."""
    shares = (np.arange(STEPS) + rng.random((len(horizons), STEPS))) / STEPS
    return np.asarray(1 + horizons[:, None] * shares**skew, np.int64)


def lessons(window: Floats, seasons: tuple[int, ...], steps: Ints, actual: Floats) -> TrainingBatch:
    """From windows as `read` takes them, and what came some steps after each: (examples, steps), NaN where unknown."""
    reading = read(window, seasons)
    scaled = ratio(actual - reading.origin[:, None], reading.unit[:, None])
    change = observed_mean(np.abs(window[:, seasons[0] :] - window[:, : -seasons[0]]), axis=1)
    scale = np.maximum(first_positive(ratio(change, reading.unit), 1.0), 0.5)
    answers, counted = np.clip(np.nan_to_num(scaled), -1e4, 1e4), ~np.isnan(scaled)
    return TrainingBatch(reading.inputs(steps), answers.astype("f"), counted.astype("f"), scale.astype("f"))
