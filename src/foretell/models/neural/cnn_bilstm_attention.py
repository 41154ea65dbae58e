"""Convolutions, a bidirectional LSTM and attention over time."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, final

import numpy as np
from jaxtyping import Array

from foretell.core.spec import Between
from foretell.models.neural.sequence import SequenceModel
from foretell.nn.layers import Dense, Dropout, dense_stack, stack_width
from foretell.nn.layers.readout import Readout
from foretell.nn.layers.recurrent import Bidirectional
from foretell.nn.layers.sequence import Convolution, MaxPool, Patches, TimeAttention
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Activation, Rate, Width, Widths

MOST_PATCHES = 24  # more keep detail and cost time; the default three poolings leave the LSTM 3 of them


@final
@dataclass(frozen=True, kw_only=True)
class CNNBiLSTMAttention(SequenceModel):
    """Convolutions shorten the window, a bidirectional LSTM reads it, and attention weighs its steps."""

    filters: Widths = (64, 128, 256)
    kernel: Annotated[int, Between(1, 256)] = 3
    pool: Annotated[int, Between(1, 256)] = 2
    units: Width = 128
    dense: Widths = (64,)
    activation: Activation = "relu"
    convolution_dropout: Rate = 0.2
    dropout: Rate = 0.5  # of the LSTM's inputs, and before the output layer

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        patches = self.patches(shape, MOST_PATCHES)
        pool = MaxPool(self.pool)
        steps = patches.count(shape.lookback)
        width = patches.size * shape.channels
        convolutions = []
        for filters in self.filters:
            convolutions.append(Convolution(width, filters, self.kernel, rng, self.activation))
            steps = pool.count(steps)
            width = filters
        flat = steps * 2 * self.units  # the LSTM's outputs in both directions
        return _Attentive(
            patches,
            tuple(convolutions),
            pool,
            Dropout(self.convolution_dropout),
            Bidirectional("lstm", width, self.units, rng, self.dropout),
            TimeAttention(steps, rng),
            dense_stack(flat, self.dense, self.activation, rng),
            Dropout(self.dropout),
            Readout(stack_width(flat, self.dense), shape, rng, shortcut=self.has_shortcut),
        )


@final
class _Attentive(Network):
    patches: Patches
    convolutions: tuple[Convolution, ...]
    pool: MaxPool
    convolution_dropout: Dropout
    lstm: Bidirectional
    attend: TimeAttention
    dense: tuple[Dense, ...]
    dropout: Dropout
    readout: Readout

    def __call__(self, window: Window, noise: Noise | None) -> Array:
        x, _ = self._attended(window, noise)
        x = x.reshape(len(x), -1)
        for dense in self.dense:
            x = dense(x)
        return self.readout(self.dropout(x, noise), window)

    def attention(self, window: Window) -> Array:
        _, weights = self._attended(window, None)
        return weights.mean(axis=-1)

    def _attended(self, window: Window, noise: Noise | None) -> tuple[Array, Array]:
        x = self.patches(window.sequence())
        for convolution in self.convolutions:
            x = self.convolution_dropout(self.pool(convolution(x)), noise)
        x, _ = self.lstm(x, noise)
        x, weights = self.attend(x)
        return x, weights
