"""Layers that move along a sequence without recurrence: patches, convolution, pooling, interpolation, attention."""

from __future__ import annotations

import math
from typing import final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.nn.layers import ACTIVATIONS, Dense, Layer, glorot, zeros
from foretell.nn.training import Activation

POSITION_GAIN = 0.1  # positions start small, so that at first the values count for more than where they stand


@final
class Patches(Layer):
    """Runs of `size` steps as one step each. The last run ends at the cutoff, and zeros fill out the first."""

    size: int = eqx.field(static=True)
    stride: int = eqx.field(static=True)

    @property
    def kind(self) -> str:
        return f"Patches ({self.size})" if self.size > 1 else ""

    def count(self, steps: int) -> int:
        return math.ceil(max(steps - self.size, 0) / self.stride) + 1

    def forward(self, x: Float[Array, "batch steps channels"]) -> Float[Array, "batch patches size*channels"]:
        batch, steps, _ = x.shape
        count = self.count(steps)
        covered = (count - 1) * self.stride + self.size
        x = jnp.pad(x, ((0, 0), (covered - steps, 0), (0, 0)))
        if self.stride != self.size:  # otherwise the reshape alone makes the patches
            starts = self.stride * np.arange(count)
            x = x[:, starts[:, None] + np.arange(self.size)]
        return x.reshape(batch, count, -1)


@final
class Embedding(Layer):
    """A linear map of each step, plus a learned vector for its position."""

    linear: Dense
    positions: Float[Array, "steps width"]

    def __init__(self, inputs: int, width: int, steps: int, rng: np.random.Generator) -> None:
        self.linear = Dense(inputs, width, rng)
        self.positions = glorot(rng, steps, width, gain=POSITION_GAIN)

    def forward(self, x: Float[Array, "batch steps inputs"]) -> Float[Array, "batch steps width"]:
        return self.linear.forward(x) + self.positions


@final
class Convolution(Layer):
    """With "same" or causal padding. One product over shifted copies, as `lax.conv` is slow in a loop on the CPU."""

    kernel: Float[Array, "size inputs filters"]
    bias: Float[Array, " filters"]
    activation: Activation = eqx.field(static=True)
    causal: bool = eqx.field(static=True)  # whether a step's output reads only that step and earlier ones

    def __init__(
        self,
        inputs: int,
        filters: int,
        size: int,
        rng: np.random.Generator,
        activation: Activation,
        *,
        causal: bool = False,
    ) -> None:
        self.kernel = glorot(rng, size, inputs, filters)
        self.bias = zeros(filters)
        self.activation = activation
        self.causal = causal

    @property
    def kind(self) -> str:
        return f"Convolution ({self.activation})"

    def forward(self, x: Float[Array, "batch steps inputs"]) -> Float[Array, "batch steps filters"]:
        batch, steps, _ = x.shape
        size, _, filters = self.kernel.shape
        after = 0 if self.causal else size // 2
        padded = jnp.pad(x, ((0, 0), (size - 1 - after, after), (0, 0)))
        shifted = jnp.concatenate([padded[:, shift : shift + steps] for shift in range(size)], axis=-1)
        rows = shifted.reshape(batch * steps, -1) @ self.kernel.reshape(-1, filters) + self.bias
        return ACTIVATIONS[self.activation](rows).reshape(batch, steps, -1)


@final
class MaxPool(Layer):
    """Where `size` does not divide the steps, the oldest are left out. Keras would leave out the newest."""

    size: int = eqx.field(static=True)

    def count(self, steps: int) -> int:
        return max(steps // self.size, 1)

    def forward(self, x: Float[Array, "batch steps channels"]) -> Float[Array, "batch pooled channels"]:
        batch, steps, channels = x.shape
        count = self.count(steps)
        return x[:, -count * self.size :].reshape(batch, count, -1, channels).max(axis=2)


@final
class Interpolation(Layer):
    """Straight lines between knots that stand `spacing` steps apart, the first of them at the first step."""

    spacing: int = eqx.field(static=True)

    def knots(self, steps: int) -> int:
        """How many it takes for every step to have a knot at or before it, and one after it unless it is a knot."""
        return steps if self.spacing == 1 else math.ceil(steps / self.spacing) + 1

    def forward(self, x: Float[Array, "batch knots channels"], steps: int) -> Float[Array, "batch steps channels"]:
        if self.spacing == 1:
            return x
        batch, _, channels = x.shape
        shares = np.arange(min(self.spacing, steps), dtype=np.float32)[:, None] / self.spacing
        lines = x[:, :-1, None] * (1 - shares) + x[:, 1:, None] * shares
        return lines.reshape(batch, -1, channels)[:, :steps]


@final
class TimeAttention(Layer):
    """For each channel, a dense layer and a softmax over time. Gives the weighted sequence, and the weights."""

    weight: Float[Array, "steps steps"]
    bias: Float[Array, " steps"]

    def __init__(self, steps: int, rng: np.random.Generator) -> None:
        self.weight = glorot(rng, steps, steps)
        self.bias = zeros(steps)

    @property
    def kind(self) -> str:
        return "Attention"

    def forward(self, x: Float[Array, "batch steps channels"]) -> tuple[Array, Float[Array, "batch steps channels"]]:
        by_step = x.swapaxes(0, 1)  # as a recurrent layer leaves it in memory
        scores = self.weight.T @ by_step.reshape(len(by_step), -1) + self.bias[:, None]
        weights = jax.nn.softmax(scores, axis=0).reshape(by_step.shape)
        return (by_step * weights).swapaxes(0, 1), weights.swapaxes(0, 1)


@final
class SelfAttention(Layer):
    """Scaled dot-product attention with several heads."""

    project: Dense  # queries, keys and values, side by side
    output: Dense
    heads: int = eqx.field(static=True)

    def __init__(self, width: int, heads: int, rng: np.random.Generator) -> None:
        inner = math.ceil(width / heads) * heads
        self.project = Dense(width, 3 * inner, rng)
        self.output = Dense(inner, width, rng)
        self.heads = heads

    def forward(self, x: Float[Array, "batch steps width"]) -> Float[Array, "batch steps width"]:
        batch, steps, _ = x.shape
        projected = self.project.forward(x).reshape(batch, steps, 3, self.heads, -1)
        query, key, value = projected.transpose(2, 0, 3, 1, 4)  # each (batch, heads, steps, head width)
        scores = query @ key.swapaxes(2, 3) / math.sqrt(key.shape[-1])
        attended = jax.nn.softmax(scores, axis=-1) @ value
        return self.output.forward(attended.swapaxes(1, 2).reshape(batch, steps, -1))
