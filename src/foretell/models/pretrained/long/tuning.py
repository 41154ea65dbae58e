"""The long network as fine-tuning sees it. This file imports JAX."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.history import History
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.long.batch import TrainingBatch, stratified, training_batch
from foretell.models.pretrained.long.features import read
from foretell.models.pretrained.long.folding import FEWEST_CYCLES, Folding
from foretell.models.pretrained.long.known import with_known
from foretell.models.pretrained.long.network import DECODER_LAYERS, Inputs, encode
from foretell.models.pretrained.long.predict import batch_size, has_enough_values
from foretell.nn.training import Loss

# In an example. Reading a cutoff takes far longer than a step, but the steps take the memory.
STEPS = 24
MOST_CYCLES_AHEAD = 3
# A cutoff takes as long to read as to forecast. On hourly validation windows, twice as many gained nothing on up to 14
# series, and up to 2% on more. Half as many lost 1%.
MOST_CUTOFFS = 2048
MANY_SERIES = 16
MEMORY_CYCLES = 364  # from the last few weeks alone it would learn their luck


@final
class TunableLong:
    batch_size = 64
    halved = True  # its step is many small kernels, and so takes 0.6 of the time
    pace = 2.0  # from 1 to 3 scored alike on the validation windows, and known columns need the faster

    def __init__(self, folding: Folding, known: Sequence[str], series: int) -> None:
        self.most_cutoffs = MOST_CUTOFFS * (2 if series >= MANY_SERIES else 1)
        self.known = known
        self.folding = folding
        self.context = folding.context
        self.least_memory = MEMORY_CYCLES * folding.period
        self.fewest_values = FEWEST_CYCLES * folding.period

    def learns(self, weight: str) -> bool:
        return weight.startswith(DECODER_LAYERS)

    def batches(self, pasts: History) -> list[Ints]:
        count = math.ceil(len(pasts) / batch_size(self.folding, STEPS))
        return list(np.array_split(np.arange(len(pasts)), count))

    def sampled_steps(self, horizons: Ints, rng: np.random.Generator) -> Ints:
        period = self.folding.period
        ahead = min(math.ceil(horizons.max() / period), MOST_CYCLES_AHEAD)
        cycles = np.ceil(horizons / period)[:, None] * stratified(rng, len(horizons), ahead)
        in_cycle = np.minimum(horizons, period)[:, None] * stratified(rng, len(horizons), STEPS // ahead)
        return np.asarray(1 + cycles.astype(int)[..., None] * period + in_cycle.astype(int)[:, None])

    def examples(self, weights: Weights, pasts: History, steps: Ints, actual: Floats, loss: Loss) -> TrainingBatch:
        features = read(self.folding.window(pasts, steps), self.folding)
        batch = training_batch(features, steps, np.where(has_enough_values(features)[:, None, None], actual, np.nan))
        assert isinstance(batch.inputs, Inputs)
        encoded = with_known(encode(weights, batch.inputs), pasts, self.known, steps, self.folding.period)
        return replace(batch, inputs=encoded, objective=loss)
