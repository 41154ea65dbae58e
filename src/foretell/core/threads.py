"""The default executor: this machine's cores. JAX and NumPy release the interpreter while they work."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import final

from foretell.core.task import Done, Item, Progress, silent


def cores() -> int:
    """Those that this process may use, where the system tells; otherwise all."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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

    def map(self, function: Callable[[Item], Done], items: Sequence[Item]) -> list[Done]:
        if len(items) < 2 or self._workers == 1:
            return [function(item) for item in items]

        def run(item: Item) -> Done:
            with self._slots:
                if self._stopped.is_set():
                    raise KeyboardInterrupt
                self._this_thread.in_job = True
                return function(item)

        nested = getattr(self._this_thread, "in_job", False)
        if nested:
            self._slots.release()  # a job that waits for others lends them its core
        pool = ThreadPoolExecutor(self._workers)
        try:
            jobs = [pool.submit(run, item) for item in items]
            for job in as_completed(jobs):
                job.result()  # a failure is raised at once, not when its turn comes
            return [job.result() for job in jobs]
        except BaseException:
            if not nested:
                self._stopped.set()
            raise
        finally:
            pool.shutdown(wait=nested, cancel_futures=True)
            if nested:
                self._slots.acquire()
