"""The layers that every network shares. They take whole batches, and lay out their weights as Keras does.

Weights start as NumPy arrays: drawing them with JAX would compile a program for each shape.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.errors import OptionError
from foretell.nn.noise import Noise
from foretell.nn.training import Activation

MOST_PARAMETERS = 100_000_000  # 400 MB in float32, and training holds several copies
NORM_EPSILON = 1e-5  # added to a variance before its root is divided by; PyTorch's default

ACTIVATIONS: dict[Activation, Callable[[Array], Array]] = {
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
    "gelu": jax.nn.gelu,
    "silu": jax.nn.silu,
    "sigmoid": jax.nn.sigmoid,
    "softplus": jax.nn.softplus,
    "linear": lambda x: x,
}

# While set, every layer that runs appends itself and its output. Layer tables are read off this.
trace: ContextVar[list[tuple[Layer, Any]] | None] = ContextVar("trace", default=None)
# How many more weights the network being built may have.
allowance: ContextVar[int] = ContextVar("allowance")


def reserve(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Refuses weights of this shape, before they are made, if they take the network past the limit."""
    left = allowance.get(MOST_PARAMETERS) - math.prod(shape)
    if left < 0:
        raise OptionError(
            f"The network has more than {MOST_PARAMETERS:,} weights, which is the limit. Use fewer or smaller layers, "
            "or a shorter lookback or horizon."
        )
    if allowance.get(None) is not None:
        allowance.set(left)
    return shape


def glorot(rng: np.random.Generator, *shape: int, gain: float = 1.0) -> Any:
    """Glorot-uniform weights shaped (..., inputs, outputs)."""
    *kernel, inputs, outputs = shape
    fan_in_and_out = math.prod(kernel) * (inputs + outputs)
    bound = gain * math.sqrt(6 / max(fan_in_and_out, 1))  # Glorot and Bengio (2010)
    return (rng.random(reserve(shape), dtype=np.float32) * 2 - 1) * bound


def zeros(*shape: int) -> Any:
    return np.zeros(reserve(shape), np.float32)


class Layer(eqx.Module):
    """A row of the layer table."""

    @property
    def kind(self) -> str:
        """Its name in the table. A layer that does nothing has an empty one, and is left out."""
        return type(self).__name__

    @abstractmethod
    def forward(self, *inputs: Any, **options: Any) -> Any: ...

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        output = self.forward(*inputs, **options)
        calls = trace.get()
        if calls is not None:
            calls.append((self, output))
        return output


@final
class Dense(Layer):
    weight: Float[Array, "inputs outputs"]
    bias: Float[Array, " outputs"]
    activation: Activation = eqx.field(static=True)

    def __init__(
        self, inputs: int, outputs: int, rng: np.random.Generator, activation: Activation = "linear", gain: float = 1.0
    ) -> None:
        self.weight = glorot(rng, inputs, outputs, gain=gain)
        self.bias = zeros(outputs)
        self.activation = activation

    @property
    def kind(self) -> str:
        return "Dense" if self.activation == "linear" else f"Dense ({self.activation})"

    def forward(self, x: Float[Array, "... inputs"]) -> Float[Array, "... outputs"]:
        *leading, inputs = x.shape
        rows = x.reshape(math.prod(leading), inputs)  # XLA's CPU kernels are fastest on plain matrices
        return ACTIVATIONS[self.activation](rows @ self.weight + self.bias).reshape(*leading, -1)


@final
class Dropout(Layer):
    """Does nothing without noise, which is how prediction runs."""

    rate: float = eqx.field(static=True)

    @property
    def kind(self) -> str:
        return f"Dropout ({self.rate:g})" if self.rate else ""

    def forward(self, x: Float[Array, "..."], noise: Noise | None) -> Float[Array, "..."]:
        if noise is None or not self.rate:
            return x
        return jnp.where(noise.keep(x.shape, 1 - self.rate), x / (1 - self.rate), 0)


@final
class LayerNorm(Layer):
    scale: Float[Array, " width"]
    bias: Float[Array, " width"]

    def __init__(self, width: int) -> None:
        self.scale = zeros(width) + 1
        self.bias = zeros(width)

    def forward(self, x: Float[Array, "... width"]) -> Float[Array, "... width"]:
        centred = x - x.mean(axis=-1, keepdims=True)
        variance = (centred**2).mean(axis=-1, keepdims=True)
        return centred * jax.lax.rsqrt(variance + NORM_EPSILON) * self.scale + self.bias


def dense_stack(
    inputs: int, widths: Sequence[int], activation: Activation | Sequence[Activation], rng: np.random.Generator
) -> tuple[Dense, ...]:
    """Dense layers that feed each other, with one activation for all or one for each."""
    activations = [activation] * len(widths) if isinstance(activation, str) else activation
    if len(activations) != len(widths):
        raise OptionError(
            f"There are {len(widths)} layers but {len(activations)} activations. Give one, or one for each."
        )
    layers = []
    for width, name in zip(widths, activations, strict=True):
        layers.append(Dense(inputs, width, rng, name))
        inputs = width
    return tuple(layers)


def stack_width(inputs: int, widths: Sequence[int]) -> int:
    """The width of what comes out of a `dense_stack`, which may have no layers."""
    return widths[-1] if widths else inputs
