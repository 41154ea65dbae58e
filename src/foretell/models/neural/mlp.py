"""The multilayer perceptron."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import final

import numpy as np
from jaxtyping import Array

from foretell.models.neural import NeuralModel
from foretell.nn.layers import Dense, Dropout, dense_stack, stack_width
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Activation, Rate, Widths


@final
@dataclass(frozen=True, kw_only=True)
class MLP(NeuralModel):
    """Dense layers over the flattened window."""

    hidden: Widths = (128, 128)
    activation: Activation | tuple[Activation, ...] = "relu"
    dropout: Rate = 0.0

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        hidden = dense_stack(shape.flat, self.hidden, self.activation, rng)
        output = Dense(stack_width(shape.flat, self.hidden), math.prod(shape.result), rng, gain=shape.output_gain)
        return _Perceptron(hidden, Dropout(self.dropout), output)


@final
class _Perceptron(Network):
    hidden: tuple[Dense, ...]
    dropout: Dropout
    output: Dense

    def __call__(self, window: Window, noise: Noise | None) -> Array:
        x = window.flat()
        for layer in self.hidden:
            x = self.dropout(layer(x), noise)
        forecast: Array = self.output(x)
        return forecast
