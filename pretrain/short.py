"""The short network's examples: generated series, cut into a past and a sample of steps ahead."""

from __future__ import annotations

import jax
import numpy as np

from foretell.core.arrays import Bools
from foretell.models.pretrained.short.batch import TrainingBatch, sampled_steps, training_batch
from foretell.models.pretrained.short.features import context
from pretrain.generator.business import generate
from pretrain.generator.frequencies import random_frequency
from pretrain.generator.sampler import Sampler

GROUP = 256  # series that share a frequency and a width; more are quicker to make, and mix less well
FAR_SHARE = 0.04  # of the groups have a horizon several times the usual, so that far steps stay sane
GAPPY_SHARE = 0.2  # of the groups; filling gaps is slow
NEAR_SKEW = 1.4  # the first steps are in every horizon, so they are drawn more often


def examples(rng: np.random.Generator, count: int) -> TrainingBatch:
    groups = [_group(rng) for _ in range(count // GROUP)]
    joined: TrainingBatch = jax.tree.map(lambda *parts: np.concatenate(parts), *groups)
    return joined


def _group(rng: np.random.Generator) -> TrainingBatch:
    frequency = random_frequency(rng)
    widest = context(frequency.seasons)
    width = min(round(np.exp(rng.uniform(*np.log(frequency.lengths)))), widest)
    horizon = frequency.horizon
    if rng.random() < FAR_SHARE:
        horizon *= int(rng.integers(2, 12))
    values = generate(Sampler(rng, width + horizon, GROUP), frequency, width).astype(float)
    rows = np.where(_missing(Sampler(rng, width, GROUP), widest), np.nan, values[:width]).T
    steps = sampled_steps(np.full(GROUP, horizon), rng, NEAR_SKEW)
    actual = np.take_along_axis(values[width:].T, steps - 1, axis=1)
    return training_batch(rows, frequency.seasons, steps, actual)


def _missing(draw: Sampler, widest: int) -> Bools:
    """Late starts and gaps: (steps, series)."""
    width = draw.steps
    if width < 16:
        shortest = 2.0
    elif width < widest:
        shortest = 0.7 * width
    else:
        shortest = width
    missing = draw.time < width - np.round(draw.uniform(shortest, width))
    if draw.rng.random() < GAPPY_SHARE:
        missing |= draw.spell(width / 4) & draw.bernoulli(0.3)
        missing |= draw.rng.random(missing.shape) < draw.bernoulli(0.3) * draw.log_uniform(0.005, 0.5)
    missing[-1] = False
    return missing
