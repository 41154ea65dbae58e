"""Examples for the training loop, alike for pretraining and fine-tuning. This file imports JAX."""

from __future__ import annotations

from typing import final

import equinox as eqx
import jax
import numpy as np

from foretell.core.arrays import Floats, Ints, ratio
from foretell.core.forecast import DECILES, MEDIAN
from foretell.models.pretrained.layers import Array, Weights
from foretell.models.pretrained.long.features import Features
from foretell.models.pretrained.long.network import Encoded, Inputs, decode, encode
from foretell.nn.loop import Examples
from foretell.nn.losses import losses
from foretell.nn.noise import Noise
from foretell.nn.training import Loss

# Neighbouring steps teach much the same, and each costs a pass of the decoder, so an example has only some.
CYCLES_AHEAD = 5
PHASES = 12
_LARGEST_ACTUAL = 300  # in the network's units, so that its square is modest
_WIDTH_OVER_DEVIATION = 2.5  # of an 80% interval
# A step's error is weighed against the expected error of that step, of its cycle and of the whole example. The first
# keeps the next few steps sharp; the others count errors in the series' own units, as a score does.
_STEP_SHARE = 0.4
_CYCLE_SHARE = 0.4
_EXAMPLE_SHARE = 0.1
_FIRST_GUESS_SHARE = 0.1
_LEAST_SIZE = 0.004  # in the network's units, so that an exact series does not drown the others


@final
class TrainingBatch(Examples):
    inputs: Inputs | Encoded  # encoded where only the decoder learns
    actual: Array  # (examples, ahead, phases) in the network's units
    counted: Array  # (examples, ahead, phases) 1, or 0 where there is nothing to learn
    objective: Loss = eqx.field(static=True, default="quantile")

    def loss(self, network: Weights, index: Array, noise: Noise | None) -> Array:
        batch = jax.tree.map(lambda array: array[index], self)
        encoded = batch.inputs if isinstance(batch.inputs, Encoded) else encode(network, batch.inputs)
        predicted = decode(network, encoded)
        size = _expected_size(jax.lax.stop_gradient(predicted), encoded.scale)
        if self.objective != "quantile":
            predicted = predicted[..., MEDIAN, None]
        per_step = losses(self.objective, predicted / size[..., None], batch.actual / size)
        return (per_step * batch.counted[..., None]).mean(axis=(1, 2))


def _expected_size(quantiles: Array, first_guess: Array) -> Array:
    """A weight that came from the actual value would bend the quantiles, so the forecast's own width stands in."""
    deciles = quantiles[..., DECILES]
    deviation = (deciles[..., -1] - deciles[..., 0]) / _WIDTH_OVER_DEVIATION
    return (
        _STEP_SHARE * deviation
        + _CYCLE_SHARE * deviation.mean(axis=2, keepdims=True)
        + _EXAMPLE_SHARE * deviation.mean(axis=(1, 2), keepdims=True)
        + _FIRST_GUESS_SHARE * first_guess
        + _LEAST_SIZE
    )


def training_batch(features: Features, steps: Ints, actual: Floats) -> TrainingBatch:
    """The steps ahead are the same phases of some cycles: (examples, ahead, phases). NaN is an unknown value."""
    cycles = features.cycles
    cycles_ahead, phases = cycles.folding.place(steps)
    scaled = ratio(actual - cycles.origin[:, None, None], cycles.unit[:, None, None])
    return TrainingBatch(
        inputs=features.inputs(cycles_ahead[:, :, 0], phases[:, 0]),
        actual=np.clip(np.nan_to_num(scaled), -_LARGEST_ACTUAL, _LARGEST_ACTUAL).astype(np.float32),
        counted=(~np.isnan(scaled)).astype(np.float32),
    )


def stratified(rng: np.random.Generator, count: int, strata: int) -> Floats:
    """A number from each of so many equal parts of the range from 0 to 1: (count, strata)."""
    return (np.arange(strata) + rng.random((count, strata))) / strata
