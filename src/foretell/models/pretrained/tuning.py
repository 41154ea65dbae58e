"""Fine-tuning on the user's series. This file imports JAX.

Only the decoder learns. The trunk is large enough to learn each series by heart, and leaving it out is also faster.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import chain

import jax
import numpy as np

from foretell.core.arrays import Floats, Ints, bucket_size, padded
from foretell.core.history import History
from foretell.core.task import Task
from foretell.models.pretrained import views
from foretell.models.pretrained.features import context
from foretell.models.pretrained.lessons import TrainingBatch, lessons, sampled_steps
from foretell.models.pretrained.network import Weights, encode
from foretell.nn.engine import Pool, Trained, train
from foretell.nn.training import Training

FEWEST_VALUES = 4  # before a cut
FEWEST_CUTS = 8
MOST_CUTS = 65_536  # each takes about 5 kB
MOST_VALUES = 30_000_000  # in all their windows
MOST_JOBS = 8  # on a cluster, each gets a copy of the series
BATCH_SIZE = 128


def tune(
    weights: dict[str, Floats], history: History, training: Training, share: float, task: Task, rng: np.random.Generator
) -> Trained[dict[str, Floats]] | None:
    """Goes on from these weights for a share of the steps. None if the series are too short to learn from."""
    room = np.maximum(history.lengths - FEWEST_VALUES, 0)
    training = training.filled(**_defaults(int(room.sum()), task.horizon))
    training = replace(training, steps=training.steps and math.ceil(share * training.steps))
    wanted = min(training.steps * (training.batch_size or 1) // 2, MOST_CUTS) if training.steps else MOST_CUTS
    wanted = min(wanted, MOST_VALUES // min(int(history.lengths.max()), context(history.seasons)))
    series, ages, chances = _cuts(room, task.horizon, max(wanted, 1024), rng)
    pasts = views.rewound(history, series, ages)
    usable = np.flatnonzero(~np.isnan(pasts.window(1)[:, 0, 0]))
    if len(usable) < FEWEST_CUTS:
        return None

    batches = [usable[batch] for batch in views.batches(pasts.take(usable))]
    steps = sampled_steps(np.minimum(ages, task.horizon), rng)
    cuts = [(series[batch], ages[batch], steps[batch]) for batch in batches]
    size = math.ceil(len(cuts) / MOST_JOBS)
    jobs = [cuts[start : start + size] for start in range(0, len(cuts), size)]
    parts = chain.from_iterable(task.executor.map(partial(_lessons, weights, history, task), jobs))
    order = np.concatenate(batches)
    examples = replace(jax.tree.map(_stacked, *parts), objective=training.loss, encoded=True)
    series, ages, chances = series[order], ages[order], chances[order]

    # The held-out cuts are each series' latest, and no other cut forecasts a value that they do.
    reserved = np.round(training.held_out * np.minimum(room, np.bincount(series, minlength=len(room))))[series]
    later = ages <= reserved
    earlier = np.where(reserved > 0, ages >= reserved + task.horizon, True)
    if not earlier.any():
        earlier, later = np.ones_like(later), np.zeros_like(later)
    pool = Pool(np.flatnonzero(earlier), chances[earlier], np.flatnonzero(later))
    decoder = {name: array for name, array in weights.items() if not name.startswith(("summary", "trunk"))}
    trained = train(decoder, examples, pool, training, task, rng, "Pretrained")
    return replace(trained, network=weights | trained.network)


def _defaults(cuts: int, horizon: int) -> dict[str, float]:
    """Neighbouring cuts forecast the same values, so it is the number of whole horizons that bears training."""
    horizons = cuts / horizon
    return {
        "steps": int(np.clip(4 * horizons**0.5, 20, 400)),
        "batch_size": BATCH_SIZE,
        "learning_rate": float(np.clip(2e-5 * horizons**0.5, 5e-5, 2e-3)),
        "clip": 1.0,
    }


def _cuts(room: Ints, horizon: int, wanted: int, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    """Each cut's series, its steps back from that series' end, and how often to draw it.

    Every series counts the same, and recent cuts count most. If there are too many, they are drawn by those chances.
    """
    memory = max(10 * horizon, wanted / len(room) / 2)
    if room.sum() <= wanted:
        series = np.repeat(np.arange(len(room)), room)
        ages = np.cumsum(room)[series] - np.arange(len(series))
        chances = np.exp(-ages / memory)
        return series, ages, chances / np.bincount(series, chances)[series]
    series = rng.choice(np.flatnonzero(room), wanted)
    drawn = 1 - memory * np.log1p(rng.random(wanted) * np.expm1(-room[series] / memory))
    return series, np.minimum(drawn.astype(np.int64), room[series]), np.ones(wanted)


def _lessons(
    weights: Weights, history: History, task: Task, batches: list[tuple[Ints, Ints, Ints]]
) -> list[TrainingBatch]:
    parts = []
    for series, ages, steps in batches:
        task.progress("Pretrained", 0, 0)
        actual = views.rewound(history, series.repeat(steps.shape[1]), (ages[:, None] - steps).ravel()).window(1)
        window = views.window(views.rewound(history, series, ages))
        read = lessons(window, history.seasons, steps, actual.reshape(steps.shape))
        parts.append(replace(read, inputs=read.inputs._replace(summary=encode(weights, read.inputs.summary))))
    return parts


def _stacked(*parts: Floats) -> Floats:
    stacked = np.concatenate(parts)
    result: Floats = padded(stacked, bucket_size(len(stacked), 1024), np.float32)
    return result
