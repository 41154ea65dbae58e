"""What the networks that read their window step by step share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from foretell.core.spec import Between
from foretell.models.neural import MANY_WINDOWS, NeuralModel
from foretell.nn.layers.sequence import Patches
from foretell.nn.network import WindowShape

MOST_RECURRENT_STEPS = 12  # a recurrent layer runs them one after another, so its time grows with their number
LONGEST_SEASON_PATCH = 4  # times the size that would do; a longer patch would leave the sequence too few steps

# A window costs these networks more than it does dense layers, so they see fewer than a NeuralModel's default gives,
# at a higher rate.
PASSES = 4
FEWEST_STEPS = 300
MOST_STEPS = 1500
LEARNING_RATE = 4e-3
SMALL_BATCH = 32
LARGE_BATCH = 64


@dataclass(frozen=True, kw_only=True)
class SequenceModel(NeuralModel):
    """Each None suits the data, unless `training.follows_keras`."""

    patch: Annotated[int, Between(1, 16_384)] | None = None  # values read as one step
    shortcut: bool | None = None  # whether a linear forecast from the window is added to the network's

    @property
    def has_shortcut(self) -> bool:
        if self.shortcut is None:
            return not self.training.follows_keras
        return self.shortcut

    def patches(self, shape: WindowShape, most_steps: int) -> Patches:
        """They do not overlap. `most_steps` bounds their number where `patch` is left open."""
        size = min(self.patch or self._default_patch(shape, most_steps), shape.lookback)
        return Patches(size, size)

    def default_training(self, windows: int) -> dict[str, Any]:
        batch_size = LARGE_BATCH if windows > MANY_WINDOWS else SMALL_BATCH
        steps = int(np.clip(PASSES * windows / batch_size, FEWEST_STEPS, MOST_STEPS))
        return {"steps": steps, "batch_size": batch_size, "learning_rate": LEARNING_RATE}

    def _default_patch(self, shape: WindowShape, most_steps: int) -> int:
        """The least size that keeps the sequence short enough, or a season if one is not much longer."""
        least = math.ceil(shape.lookback / most_steps)
        if self.training.follows_keras or least == 1:
            return 1
        seasons = [season for season in shape.seasons if least <= season <= LONGEST_SEASON_PATCH * least]
        return min(seasons, default=least)
