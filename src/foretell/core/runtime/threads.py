"""The default executor: this machine's cores. JAX and NumPy release the interpreter while they work."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Generic, final

import numpy  # noqa: F401 (it loads the BLAS that is limited here)
from threadpoolctl import OpenBLASController, ThreadpoolController

from foretell.core.runtime.process import shared
from foretell.core.task import Done, Each, Item, Progress, Serial, ignore, silent


def cores() -> int:
    """Those that this process may use, where the system tells; otherwise all."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _blas_libraries(*, per_thread: bool) -> ThreadpoolController:
    """Those in which each thread has a limit of its own, or those with one limit for the whole process."""
    blas = ThreadpoolController().select(user_api="blas")
    paths = []
    for library in blas.info():
        is_per_thread = library["internal_api"] == "mkl" or library.get("threading_layer") == "openmp"
        if is_per_thread == per_thread:
            paths.append(library["filepath"])
    return blas.select(filepath=paths)


# Finding them takes over a millisecond, which is much of a small prediction.
_PER_THREAD_BLAS = _blas_libraries(per_thread=True)
_PROCESS_BLAS = _blas_libraries(per_thread=False)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The jobs are the parallelism, and a matrix product on one thread adds up in one order on any machine."""
    with _process_blas_limited(), _PER_THREAD_BLAS.limit(limits=1):
        yield


@shared
@contextmanager
def _process_blas_limited() -> Iterator[None]:
    # threadpoolctl heeds only the thread that last set OpenBLAS's limit, and the last call to end may be on another.
    limit = _PROCESS_BLAS.limit(limits=1)
    OpenBLASController.clear_controlling_thread()
    try:
        yield
    finally:
        limit.restore_original_limits()
        OpenBLASController.clear_controlling_thread()


@final
class Threads:
    """Runs at most `workers` jobs at once, however deeply they nest, and stops them all when one run is cut short."""

    def __init__(self, workers: int | None = None, progress: Progress = silent) -> None:
        self._workers = workers or cores()
        self._free_cores = self._workers
        self._changed = threading.Condition()
        self._this_thread = threading.local()
        self._stopped = threading.Event()
        self._progress = progress

    def progress(self, label: str, done: int, total: int) -> None:
        """A job's sign of life, and the place where it learns that it should stop."""
        if self._stopped.is_set():
            raise KeyboardInterrupt
        self._progress(label, done, total)

    def map(self, function: Callable[[Item], Done], items: Sequence[Item], each: Each[Done] = ignore) -> list[Done]:
        if len(items) < 2 or self._workers == 1:
            return Serial().map(function, items, each)

        batch = _Batch(deque(enumerate(items)), function, each)
        nested = getattr(self._this_thread, "in_job", False)
        helpers = min(self._workers, len(items)) - nested
        pool = ThreadPoolExecutor(helpers)
        try:
            for _ in range(helpers):
                pool.submit(self._help, batch)
            if nested:
                self._take_part(batch)
            while len(batch.results) < len(items):
                batch.collect()
            return [batch.results[index] for index in range(len(items))]
        except BaseException:
            batch.waiting.clear()
            if not nested:
                self._stopped.set()
            raise
        finally:
            pool.shutdown(wait=nested)

    def _run_next(self, batch: _Batch[Item, Done]) -> bool:
        """On a thread that has a core. False once no job is left."""
        try:
            index, item = batch.waiting.popleft()
        except IndexError:
            return False
        outcome: Future[Done] = Future()
        try:
            if self._stopped.is_set():
                raise KeyboardInterrupt
            with _PER_THREAD_BLAS.limit(limits=1):
                outcome.set_result(batch.function(item))
        except BaseException as error:
            batch.waiting.clear()
            outcome.set_exception(error)
        batch.finished.put((index, outcome))
        return True

    def _help(self, batch: _Batch[Item, Done]) -> None:
        """Joins in once a core is free, if any job is left by then."""
        with self._changed:
            self._changed.wait_for(lambda: self._free_cores or not batch.waiting)
            if not batch.waiting:
                return
            self._free_cores -= 1
            batch.helpers += 1
        self._this_thread.in_job = True
        while self._run_next(batch):
            pass
        with self._changed:
            self._free_cores += 1
            batch.helpers -= 1
            self._changed.notify_all()

    def _take_part(self, batch: _Batch[Item, Done]) -> None:
        """A job runs the jobs inside it itself, since each further thread would keep a heap of freed memory."""
        try:
            while self._run_next(batch):
                while not batch.finished.empty():
                    batch.collect()
        finally:
            batch.waiting.clear()
            with self._changed:
                self._changed.notify_all()
                if batch.helpers:  # it lends out its core while it waits for them
                    self._free_cores += 1
                    self._changed.wait_for(lambda: self._free_cores and not batch.helpers)
                    self._free_cores -= 1


@final
@dataclass(eq=False)
class _Batch(Generic[Item, Done]):
    """The jobs of one call of `map`."""

    waiting: deque[tuple[int, Item]]
    function: Callable[[Item], Done]
    each: Each[Done]
    finished: SimpleQueue[tuple[int, Future[Done]]] = field(default_factory=SimpleQueue)
    results: dict[int, Done] = field(default_factory=dict)
    helpers: int = 0  # other threads that are at work on it

    def collect(self) -> None:
        """Waits for a job to finish. A failure is raised at once, not when its turn comes."""
        index, outcome = self.finished.get()
        self.results[index] = outcome.result()
        self.each(index, self.results[index])
