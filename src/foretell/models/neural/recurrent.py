"""Simple recurrent networks, LSTMs and GRUs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, final

import numpy as np
from jaxtyping import Array

from foretell.core.spec import Between
from foretell.models.neural.sequence import SequenceModel
from foretell.nn.cells import Cell
from foretell.nn.layers import Dense, Dropout, dense_stack
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.readout import Readout
from foretell.nn.recurrent import Bidirectional, Recurrence
from foretell.nn.sequence import Patches
from foretell.nn.training import Activation, Rate, Width, Widths


@final
@dataclass(frozen=True, kw_only=True)
class Recurrent(SequenceModel):
    """Recurrent layers over the window, and dense layers over their last state."""

    cell: Cell = "lstm"
    units: Width | Annotated[tuple[Width, ...], Between(1, 16)] = 64  # several make a stack
    stacked: Annotated[int, Between(1, 16)] = 1  # how many times `units` repeats
    bidirectional: bool = False
    dense: Widths = ()
    activation: Activation | tuple[Activation, ...] = "relu"  # of the dense layers
    dropout: Rate = 0.0  # before the output layer

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        patches, layer = self.patches(shape, 12), Bidirectional if self.bidirectional else Recurrence
        width, layers = patches.size * shape.channels, []
        for units in ((self.units,) if isinstance(self.units, int) else self.units) * self.stacked:
            layers.append(layer(self.cell, width, units, rng))
            width = units * (1 + self.bidirectional)
        dense = dense_stack(width, self.dense, self.activation, rng)
        readout = Readout((width, *self.dense)[-1], shape, rng, shortcut=self.has_shortcut)
        return _Recurrent(patches, tuple(layers), dense, Dropout(self.dropout), readout)


@final
class _Recurrent(Network):
    patches: Patches
    recurrent: tuple[Recurrence | Bidirectional, ...]
    dense: tuple[Dense, ...]
    dropout: Dropout
    readout: Readout

    def __call__(self, window: Window, noise: Noise | None) -> Array:
        x = self.patches(window.sequence())
        for layer in self.recurrent:
            x, state = layer(x)
        x = state[0]
        for dense in self.dense:
            x = dense(x)
        return self.readout(self.dropout(x, noise), window)
