"""The settings that JAX runs foretell's programs with. The caller's own neither reach them nor are left changed."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias

import jax
from jaxlib.utils import absl_set_min_log_level
from jaxlib.xla_client import make_cpu_client

from foretell.core.runtime.process import environment, shared
from foretell.core.task import Device
from foretell.errors import OptionError

Devices: TypeAlias = tuple[Any, ...]  # JAX's: one, or a pair

_CPU_OPTIONS: dict[str, Any] = {
    # At LLVM's higher levels the loops over a recurrent cell's gates run several times slower, and compile slower.
    "xla_backend_optimization_level": 1,
    "xla_cpu_prefer_vector_width": 512,  # bits: the widest vectors that a processor may have
    # This pass makes each sum two or three kernels, and every kernel takes as long to compile.
    "xla_disable_hlo_passes": "tree_reduction_rewriter",
}
_A_YEAR = 365 * 24 * 3600
_PAIR_OPTIONS = _CPU_OPTIONS | {
    "xla_cpu_multi_thread_eigen": False,  # the other core is taken
    # XLA would end the process where one device waits a minute for the other, as it may across a laptop's sleep.
    "xla_cpu_collective_call_warn_stuck_seconds": _A_YEAR,
    "xla_cpu_collective_call_terminate_timeout_seconds": _A_YEAR,
}
# Kernels that reuse memory wait for each other. Many that are ready at once go to a pool of threads, and to wake it
# doubled the time of a small network's forecast.
INLINE_OPTIONS: dict[str, Any] = _CPU_OPTIONS | {"xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"}

# XLA's log levels, by their names in `jax_logging_level` and by their values in TF_CPP_MIN_LOG_LEVEL.
_EVERYTHING = 0
_FATAL_ONLY = 3
_LOG_LEVEL_BY_NAME = {"DEBUG": 0, "INFO": 0, "WARNING": 1, "ERROR": 2, "CRITICAL": 3}
_LOG_LEVEL_BY_VALUE = {"1": 1, "2": 2, "3": 3}
_FIRST_LOG_LEVEL = _LOG_LEVEL_BY_VALUE.get(os.environ.get("TF_CPP_MIN_LOG_LEVEL", ""), _EVERYTHING)


def compiler_options(devices: Devices) -> dict[str, Any] | None:
    if devices[0].platform != "cpu":
        return None
    return _CPU_OPTIONS if len(devices) == 1 else _PAIR_OPTIONS


@cache
def find_device(name: Device) -> Any:
    try:
        with _modest_start():
            return jax.devices(None if name == "auto" else name)[0]
    except RuntimeError:
        raise OptionError(
            "JAX finds no GPU. For an NVIDIA card, install the cuda extra (`pip install '.[cuda]'` in a checkout of "
            "foretell); otherwise leave out --device."
        ) from None


@cache
def inline_cpu() -> Any:
    """A CPU that runs programs on the calling thread.

    JAX's own hands each to another thread, which can take as long as a small network does. Its switch for that holds
    for the whole process, so this device has a client to itself.
    """
    find_device("cpu")  # tracing starts JAX, which has to be done modestly
    return make_cpu_client(asynchronous=False).devices()[0]


@contextmanager
def own_settings() -> Iterator[None]:
    """Put this around whatever traces or runs a network, or moves its arrays. It holds for this thread alone."""
    with (
        jax.default_matmul_precision("highest"),  # a GPU would multiply in TF32
        # The rest are JAX's defaults. Any other value would change the numbers, or refuse the program.
        jax.enable_x64(False),
        jax.numpy_rank_promotion("allow"),
        jax.numpy_dtype_promotion("standard"),
        jax.softmax_custom_jvp(False),
        jax.disable_jit(False),
        jax.no_tracing(False),
        jax.check_tracer_leaks(False),
        jax.debug_nans(False),  # training that diverges has an error of its own, and an ensemble goes on without it
        jax.debug_infs(False),
        jax.transfer_guard("allow"),
        jax.set_mesh(None),
    ):
        yield


@shared
@contextmanager
def quiet_log() -> Iterator[None]:
    """Loading a compiled program logs a false error about CPU features (jax-ml/jax 38445). True errors are raised."""
    absl_set_min_log_level(_FATAL_ONLY)
    try:
        yield
    finally:
        absl_set_min_log_level(_LOG_LEVEL_BY_NAME.get(jax.config.values["jax_logging_level"], _FIRST_LOG_LEVEL))


@shared
@contextmanager
def outside_jax_cache() -> Iterator[None]:
    """Keeps what is compiled out of JAX's persistent cache, which the caller may have switched on.

    A program that came out of that cache would lose its machine code on the way into foretell's, and fail when it ran.
    The switch itself will not do, since JAX reads it once in a process.
    """
    option = "jax_persistent_cache_min_compile_time_secs"
    before = jax.config.values[option]
    jax.config.update(option, math.inf)  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        jax.config.update(option, before)  # type: ignore[no-untyped-call]


@shared
@contextmanager
def _modest_start() -> Iterator[None]:
    """JAX reads this when it first looks for devices, and would otherwise take three quarters of a GPU's memory."""
    preallocate = os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    with environment(XLA_PYTHON_CLIENT_PREALLOCATE=preallocate), quiet_log():
        yield
