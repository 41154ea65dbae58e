"""The short network as fine-tuning sees it. This file imports JAX."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.history import History
from foretell.models.pretrained import views
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.short.batch import TrainingBatch, sampled_steps, training_batch
from foretell.models.pretrained.short.network import ENCODER_LAYERS, encode
from foretell.nn.training import Loss


@final
@dataclass
class TunableShort:
    context: int
    fewest_values: int = 4
    most_cutoffs: int = 65_536  # each takes about 5 kB
    batch_size: int = 128
    halved: bool = False  # its products are large enough for XLA to share
    pace: float = 1.0
    least_memory: int = 0

    def learns(self, weight: str) -> bool:
        return not weight.startswith(ENCODER_LAYERS)

    def batches(self, pasts: History) -> list[Ints]:
        return views.batches(pasts, self.context)

    def sampled_steps(self, horizons: Ints, rng: np.random.Generator) -> Ints:
        return sampled_steps(horizons, rng)

    def examples(self, weights: Weights, pasts: History, steps: Ints, actual: Floats, loss: Loss) -> TrainingBatch:
        batch = training_batch(views.window(pasts, self.context), pasts.seasons, steps, actual)
        inputs = batch.inputs._replace(summary=encode(weights, batch.inputs.summary))
        return replace(batch, inputs=inputs, objective=loss, encoded=True)
