"""The recurrent encoder-decoder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np
from jaxtyping import Array

from foretell.models.neural.sequence import MOST_RECURRENT_STEPS, SequenceModel
from foretell.nn.layers import Dense, Dropout
from foretell.nn.layers.cells import Cell
from foretell.nn.layers.readout import Shortcut
from foretell.nn.layers.recurrent import Recurrence
from foretell.nn.layers.sequence import Patches
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Rate, Width


@final
@dataclass(frozen=True, kw_only=True)
class Seq2Seq(SequenceModel):
    """An encoder reads the window. A decoder goes on from its state, and reads its output and what is known ahead."""

    cell: Cell = "lstm"
    units: Width = 48
    dropout: Rate = 0.0  # before the output layer
    calendar: bool = True

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        patches = self.patches(shape, MOST_RECURRENT_STEPS)
        return _EncoderDecoder(
            patches,
            Recurrence(self.cell, patches.size * shape.channels, self.units, rng),
            Recurrence(self.cell, self.units + shape.ahead, self.units, rng),
            Dropout(self.dropout),
            Dense(self.units, shape.targets * shape.outputs, rng, gain=shape.output_gain),
            Shortcut(shape, rng) if self.has_shortcut else None,
        )


@final
class _EncoderDecoder(Network):
    patches: Patches
    encoder: Recurrence
    decoder: Recurrence
    dropout: Dropout
    output: Dense
    shortcut: Shortcut | None

    def __call__(self, window: Window, noise: Noise | None) -> Array:
        _, state = self.encoder(self.patches(window.sequence()))
        last_output, *_ = state
        x, _ = self.decoder(window.future(), state=state, context=last_output)
        forecast: Array = self.output(self.dropout(x, noise)).reshape(-1, *window.shape.result)
        return forecast if self.shortcut is None else forecast + self.shortcut(window)
