"""Fine-tuning on the user's series. This file imports JAX.

Only the decoder learns. The trunk is large enough to learn each series by heart, and leaving it out is also faster.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple, final

import jax
import numpy as np

from foretell.core.arrays import Floats, Ints, bucket_size, padded
from foretell.core.history import History
from foretell.core.task import Task
from foretell.models.pretrained import views
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.short.batch import TrainingBatch, sampled_steps, training_batch
from foretell.models.pretrained.short.features import context
from foretell.models.pretrained.short.network import ENCODER_LAYERS, encode
from foretell.nn.engine import Pool, Trained, train
from foretell.nn.training import Training

FEWEST_VALUES = 4  # before a cutoff
FEWEST_CUTOFFS = 8  # to learn from at all
FEWEST_DRAWN = 1024  # cutoffs, where there are that many; also the least that examples are padded to
MOST_CUTOFFS = 65_536  # each takes about 5 kB
MOST_VALUES = 30_000_000  # in all their windows, which bounds the time to read them
MOST_JOBS = 8  # on a cluster, each gets a copy of the series
USES_PER_CUTOFF = 2  # more would save reading time, and learn each by heart
MEMORY_HORIZONS = 10  # cutoffs this far back are drawn about a third as often as the latest
BATCH_SIZE = 128
# Steps and rate grow with the root of the number of horizons in the data, so that little data moves the weights little.
STEPS_FACTOR = 4
STEPS_RANGE = (20, 400)
RATE_FACTOR = 2e-5
RATE_RANGE = (5e-5, 2e-3)


@final
class _Cutoffs(NamedTuple):
    series: Ints
    ages: Ints  # steps back from that series' end
    chances: Floats  # how often to draw each

    def take(self, index: Ints) -> _Cutoffs:
        return _Cutoffs(self.series[index], self.ages[index], self.chances[index])

    def views(self, history: History) -> History:
        return history.take(self.series).rewound(self.ages)


def tune(
    weights: dict[str, Floats], history: History, training: Training, share: float, task: Task, rng: np.random.Generator
) -> Trained[dict[str, Floats]] | None:
    """Goes on from these weights for a share of the steps. None if the series are too short to learn from."""
    available = np.maximum(history.lengths - FEWEST_VALUES, 0)  # cutoffs in each series
    training = training.filled(**_defaults(int(available.sum()), task.horizon))
    if training.steps:
        training = replace(training, steps=math.ceil(share * training.steps))
    cutoffs = _drawn_cutoffs(available, task.horizon, _wanted_cutoffs(history, training), rng)
    pasts = cutoffs.views(history)
    usable = np.flatnonzero(~np.isnan(pasts.window(1).ravel()))
    if len(usable) < FEWEST_CUTOFFS:
        return None

    batches = [usable[batch] for batch in views.batches(pasts.take(usable), context(history.seasons))]
    steps = sampled_steps(np.minimum(cutoffs.ages, task.horizon), rng)
    examples = _examples(weights, history, task, [(cutoffs.take(batch), steps[batch]) for batch in batches])
    examples = replace(examples, objective=training.loss, encoded=True)
    pool = _pool(cutoffs.take(np.concatenate(batches)), available, training.held_out, task.horizon)
    decoder = {name: array for name, array in weights.items() if not name.startswith(ENCODER_LAYERS)}
    trained = train(decoder, examples, pool, training, task, rng, "Pretrained")
    return replace(trained, network=weights | trained.network)


def _defaults(cutoffs: int, horizon: int) -> dict[str, float]:
    """Neighbouring cutoffs forecast the same values, so it is the number of whole horizons that bears training."""
    horizons = cutoffs / horizon
    return {
        "steps": int(np.clip(STEPS_FACTOR * horizons**0.5, *STEPS_RANGE)),
        "batch_size": BATCH_SIZE,
        "learning_rate": float(np.clip(RATE_FACTOR * horizons**0.5, *RATE_RANGE)),
        "clip": 1.0,
    }


def _wanted_cutoffs(history: History, training: Training) -> int:
    widest = min(int(history.lengths.max()), context(history.seasons))
    wanted = min(MOST_CUTOFFS, MOST_VALUES // widest)
    if training.steps:
        wanted = min(wanted, training.steps * (training.batch_size or 1) // USES_PER_CUTOFF)
    return max(wanted, FEWEST_DRAWN)


def _drawn_cutoffs(available: Ints, horizon: int, wanted: int, rng: np.random.Generator) -> _Cutoffs:
    """Every series counts the same, and recent cutoffs count most. If there are too many, they are drawn so."""
    memory = max(MEMORY_HORIZONS * horizon, wanted / len(available) / 2)
    if available.sum() <= wanted:
        series = np.repeat(np.arange(len(available)), available)
        ages = np.cumsum(available)[series] - np.arange(len(series))
        chances = np.exp(-ages / memory)
        return _Cutoffs(series, ages, chances / np.bincount(series, chances)[series])
    series = rng.choice(np.flatnonzero(available), wanted)
    # From an exponential distribution that is cut off at the series' start.
    drawn = 1 - memory * np.log1p(rng.random(wanted) * np.expm1(-available[series] / memory))
    return _Cutoffs(series, np.minimum(drawn.astype(np.int64), available[series]), np.ones(wanted))


def _pool(cutoffs: _Cutoffs, available: Ints, held_out_share: float, horizon: int) -> Pool:
    """The held-out cutoffs are each series' latest, and no other cutoff forecasts a value that they do."""
    drawn = np.bincount(cutoffs.series, minlength=len(available))
    reserved = np.round(held_out_share * np.minimum(available, drawn))[cutoffs.series]
    held_out = cutoffs.ages <= reserved
    learned = (reserved == 0) | (cutoffs.ages >= reserved + horizon)
    if not learned.any():
        learned = np.ones_like(held_out)
        held_out = np.zeros_like(held_out)
    return Pool(np.flatnonzero(learned), cutoffs.chances[learned], np.flatnonzero(held_out))


def _examples(weights: Weights, history: History, task: Task, batches: list[tuple[_Cutoffs, Ints]]) -> TrainingBatch:
    """From batches of cutoffs, each with the steps ahead to learn."""
    per_job = math.ceil(len(batches) / MOST_JOBS)
    jobs = [batches[start : start + per_job] for start in range(0, len(batches), per_job)]
    parts = chain.from_iterable(task.executor.map(partial(_encoded_batches, weights, history, task), jobs))
    examples: TrainingBatch = jax.tree.map(_stacked, *parts)
    return examples


def _encoded_batches(
    weights: Weights, history: History, task: Task, batches: list[tuple[_Cutoffs, Ints]]
) -> list[TrainingBatch]:
    parts = []
    for cutoffs, steps in batches:
        task.progress("Pretrained", 0, 0)
        up_to_steps = history.take(cutoffs.series.repeat(steps.shape[1]))
        up_to_steps = up_to_steps.rewound((cutoffs.ages[:, None] - steps).ravel())
        actual = up_to_steps.window(1).reshape(steps.shape)
        rows = views.window(cutoffs.views(history), context(history.seasons))
        batch = training_batch(rows, history.seasons, steps, actual)
        code = encode(weights, batch.inputs.summary)
        parts.append(replace(batch, inputs=batch.inputs._replace(summary=code)))
    return parts


def _stacked(*parts: Floats) -> Floats:
    stacked = np.concatenate(parts)
    result: Floats = padded(stacked, bucket_size(len(stacked), FEWEST_DRAWN), np.float32)
    return result
