"""Generated series, cut into a past and a sample of steps ahead, as the network reads them."""

from __future__ import annotations

import jax
import numpy as np

from foretell.models.pretrained.features import context
from foretell.models.pretrained.lessons import TrainingBatch, lessons, sampled_steps
from pretrain.dice import Dice
from pretrain.generator import clock, generate

BATCH = 256  # series that share a clock and a width


def generated(rng: np.random.Generator, count: int) -> TrainingBatch:
    batches = [_batch(rng) for _ in range(count // BATCH)]
    joined: TrainingBatch = jax.tree.map(lambda *parts: np.concatenate(parts), *batches)
    return joined


def _batch(rng: np.random.Generator) -> TrainingBatch:
    kind = clock(rng)
    width = min(round(np.exp(rng.uniform(*np.log(kind.lengths)))), context(kind.seasons))
    horizon = kind.horizon * (int(rng.integers(2, 12)) if rng.random() < 0.04 else 1)
    dice = Dice(rng, width + horizon, BATCH)
    values = generate(dice, kind, width).astype(float)

    past = Dice(rng, width, BATCH)
    shortest = 2 if width < 16 else 0.7 * width if width < context(kind.seasons) else width
    missing = past.time < width - np.round(past.uniform(shortest, width))
    if rng.random() < 0.2:
        missing |= past.spell(width / 4) & past.chance(0.3)
        missing |= rng.random(missing.shape) < past.chance(0.3) * past.between(0.005, 0.5)
    missing[-1] = False
    window = np.where(missing, np.nan, values[:width]).T

    steps = sampled_steps(np.full(BATCH, horizon), rng, skew=1.4)
    return lessons(window, kind.seasons, steps, np.take_along_axis(values[width:].T, steps - 1, axis=1))
