"""Convolutions, a bidirectional LSTM and attention over time."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, final

import numpy as np
from jaxtyping import Array

from foretell.core.spec import Between
from foretell.models.neural.sequence import SequenceModel
from foretell.nn.layers import Dense, Dropout, dense_stack
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.readout import Readout
from foretell.nn.recurrent import Bidirectional
from foretell.nn.sequence import Convolution, MaxPool, Patches, TimeAttention
from foretell.nn.training import Activation, Rate, Width, Widths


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
        patches, pool = self.patches(shape, 24), MaxPool(self.pool)
        steps, width, convolutions = patches.count(shape.lookback), patches.size * shape.channels, []
        for filters in self.filters:
            convolutions.append(Convolution(width, filters, self.kernel, rng, self.activation))
            steps, width = pool.count(steps), filters
        flat = steps * 2 * self.units
        return _Attentive(
            patches,
            tuple(convolutions),
            pool,
            Dropout(self.convolution_dropout),
            Bidirectional("lstm", width, self.units, rng, self.dropout),
            TimeAttention(steps, rng),
            dense_stack(flat, self.dense, self.activation, rng),
            Dropout(self.dropout),
            Readout((flat, *self.dense)[-1], shape, rng, shortcut=self.has_shortcut),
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
        return self._attended(window, None)[1].mean(axis=-1)

    def _attended(self, window: Window, noise: Noise | None) -> tuple[Array, Array]:
        x = self.patches(window.sequence())
        for convolution in self.convolutions:
            x = self.convolution_dropout(self.pool(convolution(x)), noise)
        x, weights = self.attend(self.lstm(x, noise)[0])
        return x, weights
