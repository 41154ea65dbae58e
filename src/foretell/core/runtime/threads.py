"""The default executor: this machine's cores. JAX and NumPy release the interpreter while they work."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import final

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
        self._slots = threading.Semaphore(self._workers)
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

        def run(item: Item) -> Done:
            with self._slots:
                if self._stopped.is_set():
                    raise KeyboardInterrupt
                self._this_thread.in_job = True
                with _PER_THREAD_BLAS.limit(limits=1):
                    return function(item)

        nested = getattr(self._this_thread, "in_job", False)
        if nested:
            self._slots.release()  # a job that waits for others lends them its core
        pool = ThreadPoolExecutor(self._workers)
        try:
            jobs = {pool.submit(run, item): index for index, item in enumerate(items)}
            for job in as_completed(jobs):
                each(jobs[job], job.result())  # a failure is raised at once, not when its turn comes
            return [job.result() for job in jobs]
        except BaseException:
            if not nested:
                self._stopped.set()
            raise
        finally:
            pool.shutdown(wait=nested, cancel_futures=True)
            if nested:
                self._slots.acquire()
