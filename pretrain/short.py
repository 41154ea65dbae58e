"""The short network's first weights, and its examples: generated series, each cut at one place."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, Floats
from foretell.models.pretrained.short.batch import TrainingBatch, sampled_steps, training_batch
from foretell.models.pretrained.short.features import context, sample_inputs
from foretell.models.pretrained.short.network import output_sizes
from pretrain.generator.business import generate
from pretrain.generator.frequencies import random_frequency
from pretrain.generator.sampler import Sampler
from pretrain.plan import Layer, Plan, decoder_layers, random_weights, residual_blocks

PLAN = Plan(
    rounds=100, series=65_536, passes=2, batch_size=1024, width=256, blocks=3, decoder_width=96, decoder_blocks=1
)
GROUP = 256  # series that share a frequency and a width; more are quicker to make, and mix less well
FAR_SHARE = 0.04  # of the groups have a horizon several times the usual, so that far steps stay sane
GAPPY_SHARE = 0.2  # of the groups; filling gaps is slow
NEAR_SKEW = 1.4  # the first steps are in every horizon, so they are drawn more often


def initial(plan: Plan) -> dict[str, Floats]:
    inputs = sample_inputs()
    layers = {
        "summary": Layer(inputs.summary.shape[-1], plan.width),
        **decoder_layers(plan, inputs.details.shape[-1], sum(output_sizes(inputs).values())),
        **residual_blocks("trunk", plan.blocks, plan.width),
        **residual_blocks("decoder", plan.decoder_blocks, plan.decoder_width),
    }
    return random_weights(layers, plan.seed)


def group(rng: np.random.Generator) -> TrainingBatch:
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
