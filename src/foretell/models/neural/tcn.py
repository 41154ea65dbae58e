"""A temporal convolutional network.

Bai, Kolter and Koltun, "An Empirical Evaluation of Generic Convolutional and Recurrent Networks for Sequence Modeling"
(2018). There the dilation doubles from block to block. A forecast reads only the last step, which never looks at the
steps that a dilation skips, so here each block drops every other step instead: the same numbers for less work.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, final

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array

from foretell.core.spec import Between
from foretell.models.neural.sequence import SequenceModel
from foretell.nn.layers import Dense, Dropout
from foretell.nn.layers.readout import Readout
from foretell.nn.layers.sequence import Convolution, Patches
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Rate, Width

MOST_PATCHES = 24  # more keep detail, and the time of a step grows with their number


@final
@dataclass(frozen=True, kw_only=True)
class TCN(SequenceModel):
    """Residual blocks of causal convolutions, each reaching twice as far back. Its weights are not normed."""

    filters: Width = 32
    kernel: Annotated[int, Between(2, 256)] = 3
    blocks: Annotated[int, Between(1, 64)] | None = None  # None takes the fewest that reach the whole window
    dropout: Rate = 0.0

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        patches = self.patches(shape, MOST_PATCHES)
        width = patches.size * shape.channels
        blocks = []
        for _ in range(self.blocks or self._blocks_to_reach(patches.count(shape.lookback))):
            block = _Block(
                Convolution(width, self.filters, self.kernel, rng, "relu", causal=True),
                Convolution(self.filters, self.filters, self.kernel, rng, "relu", causal=True),
                None if width == self.filters else Dense(width, self.filters, rng),
            )
            blocks.append(block)
            width = self.filters
        readout = Readout(width, shape, rng, shortcut=self.has_shortcut)
        return _Convolutional(patches, tuple(blocks), Dropout(self.dropout), readout)

    def _blocks_to_reach(self, steps: int) -> int:
        """With n blocks, the last step sees `first_reach * (2**n - 1)` steps before it."""
        first_reach = 2 * (self.kernel - 1)
        return max(math.ceil(math.log2((steps - 1) / first_reach + 1)), 1)


@final
class _Block(eqx.Module):
    first: Convolution
    second: Convolution
    projection: Dense | None  # of the block's input, where that is not as wide as its output


@final
class _Convolutional(Network):
    patches: Patches
    blocks: tuple[_Block, ...]
    dropout: Dropout
    readout: Readout

    def __call__(self, window: Window, noise: Noise | None) -> Array:
        x = self.patches(window.sequence())
        for block in self.blocks:
            change = self.dropout(block.second(self.dropout(block.first(x), noise)), noise)
            kept = x if block.projection is None else block.projection(x)
            x = _every_other(jax.nn.relu(kept + change))
        return self.readout(x[:, -1], window)


def _every_other(x: Array) -> Array:
    """Steps counted from the last, which is kept."""
    _, steps, _ = x.shape
    return jax.lax.slice_in_dim(x, (steps - 1) % 2, steps, stride=2, axis=1)
