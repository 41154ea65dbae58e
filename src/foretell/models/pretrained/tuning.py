"""Fine-tuning on the user's series. This file imports JAX.

Only a network's decoder learns. The rest is large enough to learn each series by heart, and leaving it out is faster.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple, Protocol, TypeAlias, final

import jax
import numpy as np

from foretell.core.arrays import Floats, Ints, bucket_size, padded
from foretell.core.history import History
from foretell.core.task import Task
from foretell.models.pretrained.layers import Weights
from foretell.nn.engine import Pool, Trained, train
from foretell.nn.loop import Examples
from foretell.nn.training import Loss, Training

FEWEST_CUTOFFS = 8  # to learn from at all
FEWEST_DRAWN = 1024  # cutoffs, where there are that many; also the least that examples are padded to
MOST_VALUES = 30_000_000  # in all their windows, which bounds the time to read them
MOST_JOBS = 8  # on a cluster, each gets a copy of the series
USES_PER_CUTOFF = 2  # more would save reading time, and learn each by heart
MEMORY_HORIZONS = 10  # cutoffs this far back are drawn about a third as often as the latest
# Steps and rate grow with the root of the number of horizons in the data, so that little data moves the weights little.
STEPS_FACTOR = 4
STEPS_RANGE = (20, 400)
RATE_FACTOR = 2e-5
RATE_RANGE = (5e-5, 2e-3)


class Tunable(Protocol):
    """What fine-tuning needs to know of a network."""

    fewest_values: int  # before a cutoff
    context: int  # steps that it reads
    most_cutoffs: int
    batch_size: int
    halved: bool  # whether a batch is shared between two cores
    pace: float  # times the usual learning rate
    least_memory: int  # steps back that cutoffs are drawn from, however short the horizon

    def learns(self, weight: str) -> bool: ...

    def batches(self, pasts: History) -> list[Ints]:
        """The views in groups that can be read at once."""

    def sampled_steps(self, horizons: Ints, rng: np.random.Generator) -> Ints:
        """The steps ahead to learn after each cutoff: (cutoffs, ...). Those past its horizon do not count."""

    def examples(self, weights: Weights, pasts: History, steps: Ints, actual: Floats, loss: Loss) -> Examples:
        """Already through the layers that do not learn."""


@final
class _Cutoffs(NamedTuple):
    series: Ints
    ages: Ints  # steps back from that series' end
    chances: Floats  # how often to draw each

    def take(self, index: Ints) -> _Cutoffs:
        return _Cutoffs(self.series[index], self.ages[index], self.chances[index])

    def views(self, history: History) -> History:
        return history.take(self.series).rewound(self.ages)


_Batch: TypeAlias = tuple[_Cutoffs, Ints]  # with the steps ahead to learn after each


def tune(
    network: Tunable,
    weights: dict[str, Floats],
    history: History,
    training: Training,
    share: float,
    task: Task,
    rng: np.random.Generator,
) -> Trained[dict[str, Floats]] | None:
    """Goes on from these weights for a share of the steps. None if the series are too short to learn from."""
    available = np.maximum(history.lengths - network.fewest_values, 0)  # cutoffs in each series
    if not available.any():
        return None
    training = training.filled(batch_size=network.batch_size, **_defaults(network, int(available.sum()), task.horizon))
    most_cutoffs = _wanted_cutoffs(network, history, training)
    if training.steps:
        training = replace(training, steps=math.ceil(share * training.steps))
    memory = max(MEMORY_HORIZONS * task.horizon, network.least_memory)
    cutoffs = _drawn_cutoffs(available, memory, max(int(share * most_cutoffs), FEWEST_DRAWN), rng)
    pasts = cutoffs.views(history)
    usable = np.flatnonzero(~np.isnan(pasts.window(1).ravel()))
    if len(usable) < FEWEST_CUTOFFS:
        return None

    batches = [usable[batch] for batch in network.batches(pasts.take(usable))]
    steps = network.sampled_steps(np.minimum(cutoffs.ages, task.horizon), rng)
    read = partial(_read, network, weights, history, training.loss, task)
    # As many as a whole share would take, so that one program serves the first training and those that follow.
    room = bucket_size(min(most_cutoffs, int(available.sum())), FEWEST_DRAWN)
    examples = _in_jobs(read, [(cutoffs.take(batch), steps[batch]) for batch in batches], room, task)
    pool = _pool(cutoffs.take(np.concatenate(batches)), available, training.held_out, task.horizon)
    decoder = {name: array for name, array in weights.items() if network.learns(name)}
    trained = train(decoder, examples, pool, training, task, rng, "Pretrained", halved=network.halved)
    return replace(trained, network=weights | trained.network)


def _defaults(network: Tunable, cutoffs: int, horizon: int) -> dict[str, float]:
    """Neighbouring cutoffs forecast the same values, so it is the number of whole horizons that bears training."""
    horizons = cutoffs / horizon
    return {
        "steps": int(np.clip(STEPS_FACTOR * horizons**0.5, *STEPS_RANGE)),
        "learning_rate": network.pace * float(np.clip(RATE_FACTOR * horizons**0.5, *RATE_RANGE)),
        "clip": 1.0,
    }


def _wanted_cutoffs(network: Tunable, history: History, training: Training) -> int:
    widest = min(int(history.lengths.max()), network.context)
    wanted = min(network.most_cutoffs, MOST_VALUES // widest)
    if training.steps:
        wanted = min(wanted, training.steps * (training.batch_size or 1) // USES_PER_CUTOFF)
    return max(wanted, FEWEST_DRAWN)


def _drawn_cutoffs(available: Ints, least_memory: int, wanted: int, rng: np.random.Generator) -> _Cutoffs:
    """Every series counts the same, and recent cutoffs count most. If there are too many, they are drawn so."""
    memory = max(least_memory, wanted / len(available) / 2)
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


def _in_jobs(read: Callable[[list[_Batch]], list[Examples]], batches: list[_Batch], room: int, task: Task) -> Examples:
    per_job = math.ceil(len(batches) / MOST_JOBS)
    jobs = [batches[start : start + per_job] for start in range(0, len(batches), per_job)]
    examples: Examples = jax.tree.map(partial(_stacked, room), *chain.from_iterable(task.executor.map(read, jobs)))
    return examples


def _read(
    network: Tunable, weights: Weights, history: History, loss: Loss, task: Task, batches: list[_Batch]
) -> list[Examples]:
    parts = []
    for cutoffs, steps in batches:
        task.progress("Pretrained", 0, 0)
        flat_steps = steps.reshape(len(steps), -1)
        ages = cutoffs.ages[:, None] - flat_steps
        values = history.take(cutoffs.series.repeat(ages.shape[1])).rewound(ages.ravel()).window(1)
        actual = np.where((ages >= 0) & (flat_steps <= task.horizon), values.reshape(ages.shape), np.nan)
        parts.append(network.examples(weights, cutoffs.views(history), steps, actual.reshape(steps.shape), loss))
    return parts


def _stacked(room: int, *parts: Floats) -> Floats:
    result: Floats = padded(np.concatenate(parts), room, np.float32)
    return result
