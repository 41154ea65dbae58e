"""What crosses between processes: a job on its way to a worker, and its outcome on the way back."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, final

from threadpoolctl import threadpool_limits

from foretell.errors import ForetellError


def packed(value: object) -> bytes:
    """Ray's own format would hand arrays over as read-only views, where a thread gets arrays that it can write to."""
    from ray import cloudpickle

    return bytes(cloudpickle.dumps(value))


@final
@dataclass(frozen=True)
class Outcome:
    value: Any
    error: ForetellError | None  # as a value, since Ray would put a traceback into its message
    workers: frozenset[str]  # the ids of all that took part, in nested jobs too

    @staticmethod
    def of(job: Callable[[], Any], nested_workers: set[str]) -> bytes:
        """Runs a job in this worker. By its end, `nested_workers` holds those that ran jobs for it."""
        import ray

        value = None
        error = None
        with threadpool_limits(limits=1, user_api="blas"):  # as on one machine, so that sums have the same order
            try:
                value = job()
            except ForetellError as raised:
                error = raised
        this_worker = ray.get_runtime_context().get_worker_id()
        return packed(Outcome(value, error, frozenset({this_worker, *nested_workers})))

    @staticmethod
    def opened(outcome: bytes, workers: set[str]) -> Any:
        """The job's result, or its error raised here. Those who took part are added to `workers`."""
        done: Outcome = pickle.loads(outcome)
        workers |= done.workers
        if done.error:
            raise done.error
        return done.value
