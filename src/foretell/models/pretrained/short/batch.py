"""Examples for the training loop, alike for pretraining and fine-tuning. This file imports JAX."""

from __future__ import annotations

from typing import final

import equinox as eqx
import jax
import numpy as np

from foretell.core.arrays import Floats, Ints, first_positive, observed_mean, ratio
from foretell.core.forecast import DECILES, MEDIAN
from foretell.models.pretrained.layers import Array, Weights
from foretell.models.pretrained.short.features import read
from foretell.models.pretrained.short.network import Inputs, decode, encode
from foretell.nn.loop import Examples
from foretell.nn.losses import losses
from foretell.nn.noise import Noise
from foretell.nn.training import Loss

STEPS = 10  # ahead, in each example; neighbouring steps teach much the same, and each costs a pass of the decoder
_WIDTH_OVER_ERROR = 3  # an 80% interval is about three mean absolute errors wide
_LEAST_SCALE = 0.5  # in the network's units, so that a season that repeats exactly does not drown the other examples
_LARGEST_ACTUAL = 1e4  # in the network's units, so that its square is finite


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
        code = batch.inputs.summary if self.encoded else encode(network, batch.inputs.summary)
        predicted = decode(network, code, batch.inputs)
        # Errors count as in MASE, but no example may drown the others. A weight that came from the actual value
        # would bend the quantiles, so the expected error stands in for it.
        deciles = jax.lax.stop_gradient(predicted[..., DECILES])
        expected_error = (deciles[..., -1] - deciles[..., 0]).mean(axis=1) / _WIDTH_OVER_ERROR
        size = (batch.scale + expected_error)[:, None] / 2
        if self.objective != "quantile":
            predicted = predicted[..., MEDIAN, None]
        per_step = losses(self.objective, predicted / size[..., None], batch.actual / size)
        return (per_step * batch.counted[..., None]).mean(axis=1)


def sampled_steps(horizons: Ints, rng: np.random.Generator, skew: float = 1.0) -> Ints:
    """A step from each of STEPS slices of each horizon. A skew above 1 narrows the slices near the cutoff."""
    shares = (np.arange(STEPS) + rng.random((len(horizons), STEPS))) / STEPS
    return np.asarray(1 + horizons[:, None] * shares**skew, np.int64)


def training_batch(rows: Floats, seasons: tuple[int, ...], steps: Ints, actual: Floats) -> TrainingBatch:
    """From rows as `read` takes them, and what came some steps after each: (examples, steps), NaN where unknown."""
    features = read(rows, seasons)
    scaled = ratio(actual - features.origin[:, None], features.unit[:, None])
    season = seasons[0]
    naive_error = observed_mean(np.abs(rows[:, season:] - rows[:, :-season]), axis=1)
    scale = np.maximum(first_positive(ratio(naive_error, features.unit), 1.0), _LEAST_SCALE)
    return TrainingBatch(
        inputs=features.inputs(steps),
        actual=np.clip(np.nan_to_num(scaled), -_LARGEST_ACTUAL, _LARGEST_ACTUAL).astype(np.float32),
        counted=(~np.isnan(scaled)).astype(np.float32),
        scale=scale.astype(np.float32),
    )
