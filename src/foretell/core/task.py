"""What a fit is for, and the means it may use."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, TypeAlias, TypeVar, final

Item = TypeVar("Item")
Done = TypeVar("Done")

Device: TypeAlias = Literal["auto", "cpu", "gpu"]
Progress: TypeAlias = Callable[[str, int, int], None]  # what is running, units done, units in all
Each: TypeAlias = Callable[[int, Done], None]  # a job's index, and its result


def ignore(index: int, result: object) -> None:
    """For results that are not wanted before all are in."""


class Executor(Protocol):
    """Runs independent jobs. The jobs must not depend on the number of workers, so that results do not either."""

    def map(self, function: Callable[[Item], Done], items: Sequence[Item], each: Each[Done] = ignore) -> list[Done]:
        """The results in the order of `items`. A job may call `map` in turn. Jobs and results must pickle.

        `each` is called in the caller's thread as soon as a job is done.
        """
        ...


@final
class Serial:
    """One job after another, on the caller's thread."""

    def map(self, function: Callable[[Item], Done], items: Sequence[Item], each: Each[Done] = ignore) -> list[Done]:
        results = []
        for index, item in enumerate(items):
            results.append(function(item))
            each(index, results[-1])
        return results


def silent(label: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


@final
@dataclass(frozen=True, kw_only=True)
class Task:
    horizon: int
    seed: int = 0
    device: Device = "auto"
    deadline: float | None = None  # as `time.time()`; training stops here with what it has
    training_share: float = 1.0  # of a network's steps or epochs; less gives a first look at it
    workers: int = 1  # jobs that run at once, for sharing out the time
    executor: Executor = field(default_factory=Serial)
    progress: Progress = silent  # call it often: it also raises once the run has been interrupted

    @property
    def overdue(self) -> bool:
        return self.deadline is not None and time.time() > self.deadline

    def with_time_share(self, share: float) -> Task:
        """The same task with only this share of the time that is left."""
        now = time.time()
        return self if self.deadline is None else replace(self, deadline=now + share * (self.deadline - now))

    def for_job(self, index: int, count: int) -> Task:
        """The task for one of several like jobs, which leaves as much time to those that have yet to start."""
        return self.with_time_share(1 / math.ceil((count - index) / self.workers))
