"""Training, written once for every network: epochs, schedules, validation and stopping."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, final

import jax
import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import offsets_of
from foretell.core.task import Task
from foretell.errors import TrainingError
from foretell.nn.compiler import to_host
from foretell.nn.compiler.pairs import cpu_pair
from foretell.nn.compiler.settings import find_device
from foretell.nn.layers.recurrent import Recurrence
from foretell.nn.loop import LOSS, METRICS, NO_EXAMPLE, Examples, Loop, Rule
from foretell.nn.training import Training
from foretell.nn.weights import Net

# Training by steps is logged and validated in this many parts, which stand for epochs. More would draw a finer curve,
# and validate more often.
STEP_EPOCHS = 25
LONGEST_STEP_EPOCH = 4096  # steps; an epoch's batches are drawn at once, so this bounds their memory
LEAST_STRETCH = 256  # steps run as one where nothing is checked between epochs; a call takes as long as 50 small ones
WARM_UP_SHARE = 0.05  # of the steps: the rate starts low while the optimiser has few gradients to go by
DIVERGED_FACTOR = 1000  # times the first loss; far more than noisy batches add
WORST_LOSS = 1e38  # stands for a validation loss that is not a number; near the largest float32
# The recurrent layers' weights times the examples in a batch. Between these, two devices were 1.2 to 2 times as fast as
# one. Below, they gain no more than they lose in meeting. Above, XLA itself shares each product among all the cores.
LEAST_TO_HALVE = 100_000
MOST_TO_HALVE = 8_000_000
# For what neither the user nor the model has chosen.
_DEFAULTS = {"steps": 1000, "batch_size": 256, "learning_rate": 2e-3, "schedule": "cosine"}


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
    epochs: dict[str, list[float]]  # each metric's value in each epoch


@final
class _Epoch(NamedTuple):
    batches: Ints  # (steps, batch size)
    seeds: Ints  # (steps,) of the noise


def train(
    network: Net,
    examples: Examples,
    pool: Pool,
    training: Training,
    task: Task,
    rng: np.random.Generator,
    label: str,
    *,
    halved: bool = False,
) -> Trained[Net]:
    """Trains from the weights given. What `training` leaves open gets a plain default; see `Training.filled`.

    On a CPU, `halved` gives each of two cores half of a batch. Recurrent networks get that unasked, where they gain.
    """
    training = training.filled(**_DEFAULTS).shortened(task.training_share)
    total_steps, epochs = _plan(pool, training, rng)
    halved = halved or gains_by_halving(network, training.batch_size or 1)
    on_cpu = find_device(task.device).platform == "cpu"
    with cpu_pair() if halved and on_cpu else nullcontext(task.device) as device:
        loop = Loop(network, Rule(training.optimizer, training.weight_decay, training.clip), device)
        trainer = _Trainer(loop, examples, training, task, label, total_steps)
        validation = pool.validation if pool.validation is not None and len(pool.validation) else None
        is_watched = validation is not None or training.patience or training.plateau_patience
        for stretch in _stretches(epochs, 1 if is_watched else LEAST_STRETCH, rng):
            trainer.run_epochs(stretch)
            if validation is not None:
                trainer.validate(validation)
            if trainer.should_stop():
                break
        task.progress(label, total_steps, total_steps)
        return trainer.result()


def gains_by_halving(network: Any, batch_size: int) -> bool:
    """Whether two CPU devices train its recurrent layers sooner. Sizes alone decide, so the cores change no result."""
    layers = jax.tree.leaves(network, is_leaf=lambda part: isinstance(part, Recurrence))
    weights = sum(layer.kernel.size + layer.recurrent_kernel.size for layer in layers if isinstance(layer, Recurrence))
    return bool(LEAST_TO_HALVE <= weights * batch_size <= MOST_TO_HALVE)


@final
class _Trainer(Generic[Net]):
    """One run of training, an epoch at a time."""

    def __init__(
        self, loop: Loop[Net], examples: Examples, training: Training, task: Task, label: str, total_steps: int
    ) -> None:
        self._training = training
        self._task = task
        self._label = label
        self._total_steps = total_steps
        self._loop = loop
        self._examples = self._loop.place(examples)
        self._patience: _Patience[Net] = _Patience(training)
        self._log: dict[str, list[float]] = defaultdict(list)
        self._steps_done = 0
        self._first_loss = math.nan

    def run_epochs(self, epochs: list[_Epoch]) -> None:
        batches = np.concatenate([epoch.batches for epoch in epochs])
        steps = self._steps_done + np.arange(len(batches))
        rates = _learning_rates(self._training, steps, self._total_steps) * self._patience.rate_factor
        metrics = self._take_steps(batches, rates, np.concatenate([epoch.seeds for epoch in epochs]))
        if not self._steps_done:
            self._first_loss = metrics[0, LOSS]
        self._steps_done += len(metrics)

        batch_sizes = (batches[: len(metrics)] != NO_EXAMPLE).sum(axis=1)
        starts = offsets_of(np.array([len(epoch.batches) for epoch in epochs]))
        starts = starts[starts < len(metrics)]
        means = np.add.reduceat(metrics * batch_sizes[:, None], starts) / np.add.reduceat(batch_sizes, starts)[:, None]
        for name, column in zip(METRICS, np.nan_to_num(means).T, strict=True):
            self._log[name] += column.tolist()

    def validate(self, index: Ints) -> None:
        loss = self._loop.score(self._examples, index)[LOSS]
        self._log["val_loss"].append(float(np.nan_to_num(loss, nan=WORST_LOSS)))

    def should_stop(self) -> bool:
        """Call it once after each stretch of epochs."""
        watched = self._log.get("val_loss", self._log["loss"])
        self._patience.record(watched[-1], self._loop.network)
        return self._patience.exhausted or self._task.overdue

    def result(self) -> Trained[Net]:
        network = self._patience.best_network
        if network is None:
            if self._loss_exploded():
                raise self._divergence()
            network = self._loop.network
        network = to_host(network)
        if not all(np.isfinite(weights).all() for weights in jax.tree.leaves(network)):
            raise self._divergence()
        return Trained(network, dict(self._log))

    def _take_steps(self, batches: Ints, rates: Floats, seeds: Ints) -> Floats:
        """The METRICS of each step taken. The deadline may cut them short, but there is at least one."""
        metrics = np.empty((0, len(METRICS)))
        while len(metrics) < len(batches):
            remaining = slice(len(metrics), None)
            latest = self._loop.advance(self._examples, batches[remaining], rates[remaining], seeds[remaining])
            if not np.isfinite(latest[:, LOSS]).all():
                raise self._divergence()
            metrics = np.concatenate([metrics, latest])
            self._task.progress(self._label, self._steps_done + len(metrics), self._total_steps)
            if self._task.overdue:
                break
        return metrics

    def _loss_exploded(self) -> bool:
        """Whether the last epoch is far worse than the first step, and worse than the first epoch."""
        losses = self._log["loss"]
        baseline = max(self._first_loss, 1)  # a first batch may happen to fit; 1 is a usual loss on scaled values
        return losses[-1] > max(DIVERGED_FACTOR * baseline, losses[0])

    def _divergence(self) -> TrainingError:
        return TrainingError(
            f"Training diverged ({self._label}): the loss grew without bound at "
            f"learning_rate={self._training.learning_rate:g}. Lower the learning rate, set clip=1, or use a scaler."
        )


@final
class _Patience(Generic[Net]):
    """Early stopping, and a lower rate on a plateau."""

    def __init__(self, training: Training) -> None:
        self._training = training
        self._lowest_loss = math.inf
        self._epochs_since_lowest = 0
        self.rate_factor = 1.0
        self.best_network: Net | None = None  # kept for early stopping alone

    @property
    def exhausted(self) -> bool:
        return self._epochs_since_lowest == self._training.patience

    def record(self, loss: float, network: Net) -> None:
        training = self._training
        if loss < self._lowest_loss:
            self._lowest_loss = loss
            self._epochs_since_lowest = 0
            if training.patience:
                self.best_network = network
            return
        self._epochs_since_lowest += 1
        if training.plateau_patience and self._epochs_since_lowest % training.plateau_patience == 0:
            self.rate_factor *= training.plateau_factor


def _plan(pool: Pool, training: Training, rng: np.random.Generator) -> tuple[int, Iterator[Ints]]:
    """The number of steps in all, and each epoch's batches: (steps, batch size)."""
    batch_size = training.batch_size
    assert batch_size is not None
    if training.steps is not None:
        return training.steps, _sampled_epochs(pool, batch_size, training.steps, rng)
    assert training.epochs is not None
    steps = training.epochs * math.ceil(len(pool.training) / batch_size)
    return steps, _shuffled_epochs(pool, batch_size, training.epochs, rng)


def _stretches(epochs: Iterator[Ints], least_steps: int, rng: np.random.Generator) -> Iterator[list[_Epoch]]:
    """Epochs that are run as one."""
    stretch = []
    steps = 0
    for batches in epochs:
        stretch.append(_Epoch(batches, rng.integers(2**32, size=len(batches))))
        steps += len(batches)
        if steps >= least_steps:
            yield stretch
            stretch = []
            steps = 0
    if stretch:
        yield stretch


def _shuffled_epochs(pool: Pool, batch_size: int, epochs: int, rng: np.random.Generator) -> Iterator[Ints]:
    padding = np.full(-len(pool.training) % batch_size, NO_EXAMPLE)
    for _ in range(epochs):
        yield np.concatenate([rng.permutation(pool.training), padding]).reshape(-1, batch_size)


def _sampled_epochs(pool: Pool, batch_size: int, steps: int, rng: np.random.Generator) -> Iterator[Ints]:
    chances = np.ones(len(pool.training)) if pool.chances is None else pool.chances
    cumulative = np.cumsum(chances, dtype=float)
    epoch_steps = min(math.ceil(steps / STEP_EPOCHS), LONGEST_STEP_EPOCH)
    for start in range(0, steps, epoch_steps):
        draws = rng.random((min(epoch_steps, steps - start), batch_size)) * cumulative[-1]
        yield pool.training[np.searchsorted(cumulative[:-1], draws, side="right")]


def _learning_rates(training: Training, steps: Ints, total_steps: int) -> Floats:
    rates = np.full(len(steps), training.learning_rate, dtype=float)
    if training.schedule == "constant":
        return rates
    warm_up = np.minimum((steps + 1) / (WARM_UP_SHARE * total_steps), 1)
    decay = (1 + np.cos(np.pi * steps / total_steps)) / 2
    return np.asarray(rates * warm_up * decay)
