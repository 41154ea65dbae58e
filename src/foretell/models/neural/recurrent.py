"""Simple recurrent networks, LSTMs and GRUs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, final

import numpy as np
from jaxtyping import Array

from foretell.core.spec import Between
from foretell.models.neural.sequence import MOST_RECURRENT_STEPS, SequenceModel
from foretell.nn.layers import Dense, Dropout, dense_stack, stack_width
from foretell.nn.layers.cells import Cell
from foretell.nn.layers.readout import Readout
from foretell.nn.layers.recurrent import Bidirectional, Recurrence
from foretell.nn.layers.sequence import Patches
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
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
        patches = self.patches(shape, MOST_RECURRENT_STEPS)
        width = patches.size * shape.channels
        stack = (self.units,) if isinstance(self.units, int) else self.units
        layers: list[Recurrence | Bidirectional] = []
        for units in stack * self.stacked:
            if self.bidirectional:
                layers.append(Bidirectional(self.cell, width, units, rng))
                width = 2 * units
            else:
                layers.append(Recurrence(self.cell, width, units, rng))
                width = units
        dense = dense_stack(width, self.dense, self.activation, rng)
        readout = Readout(stack_width(width, self.dense), shape, rng, shortcut=self.has_shortcut)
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
        x, *_ = state  # the last output
        for dense in self.dense:
            x = dense(x)
        return self.readout(self.dropout(x, noise), window)
