"""What crosses between processes: a job on its way to a worker, and its outcome on the way back."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, final

from foretell.core.runtime.process import environment
from foretell.core.runtime.threads import one_blas_thread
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
        with one_blas_thread(), _own_gpus_only():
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


def _own_gpus_only() -> AbstractContextManager[None]:
    """Ray shows a task only the GPUs that it was given, but a task that was given none sees them all."""
    import ray

    if ray.get_gpu_ids():
        return nullcontext()
    return environment(CUDA_VISIBLE_DEVICES="", HIP_VISIBLE_DEVICES="")
