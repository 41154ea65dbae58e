"""Training, written once for every network: epochs, schedules, validation and stopping."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, final

import jax
import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.task import Task
from foretell.errors import TrainingError
from foretell.nn.loop import METRICS, Examples, Loop, Rule
from foretell.nn.training import Training
from foretell.nn.weights import Net

ROUNDS = 25  # training by steps is logged and validated in this many parts, which stand for epochs
LONGEST_ROUND = 4096


@final
@dataclass(frozen=True, eq=False)
class Pool:
    """Which examples to learn from, as the indices that `Examples.loss` takes."""

    training: Ints
    chances: Floats | None = None  # relative; how often each is drawn when training by steps
    validation: Ints | None = None


@final
@dataclass(frozen=True, eq=False)
class Trained(Generic[Net]):
    network: Net  # of NumPy arrays
    epochs: dict[str, list[float]]


def train(
    network: Net, examples: Examples, pool: Pool, training: Training, task: Task, rng: np.random.Generator, label: str
) -> Trained[Net]:
    """Trains from the weights given. What `training` leaves open gets a plain default; see `Training.filled`."""
    training = training.filled(steps=1000, batch_size=256, learning_rate=2e-3, schedule="cosine")
    size = training.batch_size or 1
    total = training.steps or (training.epochs or 1) * math.ceil(len(pool.training) / size)
    loop = Loop(network, Rule(training.optimizer, training.weight_decay, training.clip), task.device)
    examples = loop.place(examples)
    watch: _Watch[Net] = _Watch(training)
    epochs: dict[str, list[float]] = defaultdict(list)
    done, first_loss = 0, math.nan

    for batches in _shuffled(pool, size, training.epochs, rng) if training.epochs else _drawn(pool, size, total, rng):
        rates = _rates(training, done + np.arange(len(batches)), total) * watch.factor
        seeds = rng.integers(2**32, size=len(batches))
        log = np.empty((0, len(METRICS)))
        while len(log) < len(batches) and not (task.overdue and len(log)):
            at = len(log)
            log = np.concatenate([log, loop.advance(examples, batches[at:], rates[at:], seeds[at:])])
            if not np.isfinite(log[at:, 0]).all():
                raise _diverged(training, label)
            task.progress(label, done + len(log), total)
        first_loss = first_loss if done else log[0, 0]
        done += len(log)
        means = np.average(log, axis=0, weights=(batches[: len(log)] >= 0).sum(axis=1))
        for name, value in zip(METRICS, np.nan_to_num(means), strict=True):
            epochs[name].append(float(value))
        if pool.validation is not None and len(pool.validation):
            epochs["val_loss"].append(float(np.nan_to_num(loop.score(examples, pool.validation)[0], nan=1e38)))
        if watch.stops(epochs.get("val_loss", epochs["loss"])[-1], loop.network) or task.overdue:
            break

    task.progress(label, total, total)
    trained = jax.tree.map(np.asarray, loop.network if watch.best is None else watch.best)
    finite = all(np.isfinite(weights).all() for weights in jax.tree.leaves(trained))
    if not finite or (watch.best is None and epochs["loss"][-1] > 1000 * max(first_loss, epochs["loss"][0] / 1e3, 1)):
        raise _diverged(training, label)
    return Trained(trained, dict(epochs))


@final
class _Watch(Generic[Net]):
    """Early stopping, and a lower rate on a plateau."""

    def __init__(self, training: Training) -> None:
        self._training, self._lowest, self._stale = training, math.inf, 0
        self.factor = 1.0
        self.best: Net | None = None

    def stops(self, loss: float, network: Net) -> bool:
        training = self._training
        if loss < self._lowest:
            self._lowest, self._stale = loss, 0
            self.best = network if training.patience else None
            return False
        self._stale += 1
        if training.plateau_patience and self._stale % training.plateau_patience == 0:
            self.factor *= training.plateau_factor
        return self._stale == training.patience


def _shuffled(pool: Pool, size: int, epochs: int, rng: np.random.Generator) -> Iterator[Ints]:
    filler = np.full(-len(pool.training) % size, -1)
    for _ in range(epochs):
        yield np.concatenate([rng.permutation(pool.training), filler]).reshape(-1, size)


def _drawn(pool: Pool, size: int, steps: int, rng: np.random.Generator) -> Iterator[Ints]:
    bounds = np.cumsum(np.ones(len(pool.training)) if pool.chances is None else pool.chances, dtype=float)
    length = min(math.ceil(steps / ROUNDS), LONGEST_ROUND)
    for start in range(0, steps, length):
        draws = rng.random((min(length, steps - start), size)) * bounds[-1]
        yield pool.training[np.searchsorted(bounds[:-1], draws, side="right")]


def _rates(training: Training, steps: Ints, total: int) -> Floats:
    rate = np.full(len(steps), training.learning_rate, dtype=float)
    if training.schedule == "constant":
        return rate
    warm_up = np.minimum((steps + 1) / (0.05 * total), 1)
    return np.asarray(rate * warm_up * (1 + np.cos(np.pi * steps / total)) / 2)


def _diverged(training: Training, label: str) -> TrainingError:
    return TrainingError(
        f"Training diverged ({label}): the loss grew without bound at learning_rate={training.learning_rate:g}. "
        "Lower the learning rate, set clip=1, or use a scaler."
    )
