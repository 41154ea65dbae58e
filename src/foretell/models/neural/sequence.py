"""What the networks that read their window step by step share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from foretell.core.spec import Between
from foretell.models.neural import NeuralModel
from foretell.nn.network import WindowShape
from foretell.nn.sequence import Patches


@dataclass(frozen=True, kw_only=True)
class SequenceModel(NeuralModel):
    """Trained by epochs it is the plain network that Keras would build. Otherwise each None suits the data."""

    patch: Annotated[int, Between(1, 16_384)] | None = None  # values read as one step
    shortcut: bool | None = None  # whether a linear forecast from the window is added to the network's

    @property
    def has_shortcut(self) -> bool:
        return not self.training.epochs if self.shortcut is None else self.shortcut

    def patches(self, shape: WindowShape, most: int) -> Patches:
        """Left open, they make a sequence of at most `most` steps, each of them a season where that is enough."""
        least = 1 if self.training.epochs else math.ceil(shape.lookback / most)
        fitting = [season for season in shape.seasons if least <= season <= 4 * least and least > 1]
        size = min(self.patch or min(fitting, default=least), shape.lookback)
        return Patches(size, size)

    def default_training(self, windows: int) -> dict[str, Any]:
        size = 64 if windows > 2000 else 32
        return {"steps": int(np.clip(4 * windows / size, 300, 1500)), "batch_size": size, "learning_rate": 4e-3}
