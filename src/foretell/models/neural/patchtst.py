"""PatchTST: Nie, Nguyen, Sinthong and Kalagnanam, "A Time Series is Worth 64 Words" (ICLR 2023)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, final

import equinox as eqx
import numpy as np
from jaxtyping import Array

from foretell.core.spec import Between
from foretell.models.neural.sequence import SequenceModel
from foretell.nn.layers import Dense, Dropout, LayerNorm
from foretell.nn.layers.readout import Readout
from foretell.nn.layers.sequence import Embedding, Patches, SelfAttention
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Rate, Width

MOST_PATCHES = 8  # side by side; overlapping nearly doubles them, and attention costs the square of their number


@final
@dataclass(frozen=True, kw_only=True)
class PatchTST(SequenceModel):
    """A transformer over patches that overlap by half, each target on its own. It norms layers, not batches."""

    width: Width = 16
    heads: Annotated[int, Between(1, 64)] = 4
    blocks: Annotated[int, Between(1, 64)] = 2
    hidden: Width = 64
    dropout: Rate = 0.1

    mixes_targets: ClassVar[bool] = False

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        width = self.width
        size = self.patches(shape, MOST_PATCHES).size
        patches = Patches(size, stride=math.ceil(size / 2))
        count = patches.count(shape.lookback)
        blocks = tuple(
            _Block(
                SelfAttention(width, self.heads, rng),
                LayerNorm(width),
                Dense(width, self.hidden, rng, "gelu"),
                Dense(self.hidden, width, rng),
                LayerNorm(width),
            )
            for _ in range(self.blocks)
        )
        embedding = Embedding(size * shape.channels, width, count, rng)
        readout = Readout(count * width, shape, rng, shortcut=self.has_shortcut)
        return _Transformer(patches, embedding, Dropout(self.dropout), blocks, readout)


@final
class _Block(eqx.Module):
    attend: SelfAttention
    attended_norm: LayerNorm
    widen: Dense
    narrow: Dense
    norm: LayerNorm


@final
class _Transformer(Network):
    patches: Patches
    embedding: Embedding
    dropout: Dropout
    blocks: tuple[_Block, ...]
    readout: Readout

    def __call__(self, window: Window, noise: Noise | None) -> Array:
        x = self.dropout(self.embedding(self.patches(window.sequence())), noise)
        for block in self.blocks:
            x = block.attended_norm(x + self.dropout(block.attend(x), noise))
            x = block.norm(x + self.dropout(block.narrow(block.widen(x)), noise))
        return self.readout(x.reshape(len(x), -1), window)
