"""The Executor on Ray."""

from __future__ import annotations

import math
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, final

from foretell.cluster.jobs import Outcome, packed
from foretell.core.task import Device, Done, Each, Item, Progress, Serial, ignore, silent
from foretell.errors import OptionError

_POLL_SECONDS = 0.2  # between reports of progress, which is also where an interrupted run stops
_current: ContextVar[Cluster] = ContextVar("the executor of the job that this worker is running")


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Cluster:
    """Runs at most `slots` jobs at once. Ray runs a job again if its worker dies.

    A job that waits for others still holds a process, so each gets a share of the slots for the jobs inside it, and
    runs them itself if that share is one. Sent to a worker, this becomes the executor with that job's share.
    """

    slots: int
    on_gpu: bool = False
    nested: bool = False
    watcher: Progress = silent
    workers: set[str] = field(default_factory=set)  # the ids of those that have taken part

    def __reduce__(self) -> tuple[Any, ...]:
        return _executor_here, ()

    def progress(self, label: str, done: int, total: int) -> None:
        self.watcher(label, done, total)

    def map(self, function: Callable[[Item], Done], items: Sequence[Item], each: Each[Done] = ignore) -> list[Done]:
        if not items or (self.nested and min(self.slots, len(items)) == 1):
            return Serial().map(function, items, each)
        import ray

        # A waiting job lends out its core but not its GPU.
        share = 1 if self.on_gpu else math.ceil(self.slots / len(items))
        remote = _remote(self.on_gpu)
        shared_function = ray.put(packed(function))
        waiting = deque(enumerate(items))
        running: dict[Any, int] = {}  # the index of each job under way, by Ray's reference to its outcome
        results: dict[int, Done] = {}
        try:
            while len(results) < len(items):
                while waiting and len(running) < self.slots:
                    index, item = waiting.popleft()
                    running[remote.remote(shared_function, packed(item), share)] = index
                finished, _ = ray.wait(list(running), timeout=_POLL_SECONDS)
                for reference in finished:
                    index = running.pop(reference)
                    results[index] = Outcome.opened(ray.get(reference), self.workers)
                    each(index, results[index])
                self.progress("Jobs on Ray", len(results), len(items))
        finally:
            for abandoned in running:
                ray.cancel(abandoned, force=True)
        return [results[index] for index in range(len(items))]


@contextmanager
def on_cluster(address: str, workers: int | None, device: Device, progress: Progress) -> Iterator[Cluster]:
    """The executor for one call. It runs a job for each of the cluster's cores, or its GPUs, unless told otherwise."""
    from foretell.cluster.connection import connected

    with connected(address, workers):
        import ray

        on_gpu = device == "gpu"
        available = int(ray.cluster_resources().get("GPU" if on_gpu else "CPU", 0))
        may_grow = workers is not None and address != "local"
        if not (available or may_grow):
            raise OptionError(
                f"The Ray cluster has no {'GPU' if on_gpu else 'core'} to run jobs on. If it adds nodes on "
                "demand, give --workers."
            )
        yield Cluster(slots=workers or available, on_gpu=on_gpu, watcher=progress)


def _executor_here() -> Cluster:
    return _current.get(Cluster(slots=1, nested=True))


@cache
def _remote(on_gpu: bool) -> Any:
    import ray

    if on_gpu:
        # JAX keeps a GPU, and its memory, until the process ends. Ray takes `max_calls` here, and not in `.options()`.
        return ray.remote(num_gpus=1, max_calls=1)(_run)
    return ray.remote(_run)


def _run(function: bytes, item: bytes, slots: int) -> bytes:
    executor = Cluster(slots=slots, nested=True)
    _current.set(executor)
    return Outcome.of(lambda: pickle.loads(function)(pickle.loads(item)), executor.workers)
