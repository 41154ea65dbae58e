"""Compiles functions of modules and arrays, once for each mix of shapes, and keeps the result on disk.

JAX has a persistent cache of its own. This one starts a warm run sooner, because it finds a program from the call
alone, where JAX must first trace and lower the function: whole runs that train a small network took 15 to 29% less CPU
time. It also serves callers in Python, whose JAX settings are not foretell's to change.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import jax
import numpy as np
from numpy.typing import NDArray

from foretell.core.task import Device
from foretell.nn.compiler.pairs import Pair
from foretell.nn.compiler.program import Call, Program, is_array, on_each, placed_like
from foretell.nn.compiler.settings import (
    INLINE_OPTIONS,
    Devices,
    find_device,
    inline_cpu,
    outside_jax_cache,
    own_settings,
)

Out = TypeVar("Out")
Tree = TypeVar("Tree")

_MOST_PROGRAMS = 256  # held in memory; one that has dropped out is loaded from disk again

_program = lru_cache(maxsize=_MOST_PROGRAMS)(Program)
_lookup = threading.Lock()  # `lru_cache` alone would let two threads each make, and so compile, the same program


def run(function: Callable[..., Out], *arguments: Any, device: Device | Pair = "auto") -> Out:
    """Calls a module-level function, compiled once for each mix of array shapes and other (hashable) arguments.

    The result's arrays are NumPy's.
    """
    return to_host(run_on_device(function, *arguments, device=device))


def run_on_device(function: Callable[..., Out], *arguments: Any, device: Device | Pair = "auto") -> Out:
    """As `run`, but the result stays on the device, to go into another call."""
    leaves, structure = jax.tree.flatten(arguments)
    with _lookup:
        program = _program(Call.of(function, structure, leaves))
    arrays = [leaf for leaf in leaves if is_array(leaf)]
    with own_settings():
        result: Out = program.executable(_devices(device))(*arrays)
    return result


def specialised(function: Callable[..., Any], *examples: Any) -> Callable[..., NDArray[Any]]:
    """A function of arrays like these, compiled for the CPU with all that it closes over as constants.

    A call costs far less than one of `run`, and may use float64. The program holds weights, so it is not kept on disk.
    """
    with own_settings(), jax.enable_x64(True), outside_jax_cache():
        executable = jax.jit(function).lower(*placed_like(examples, inline_cpu())).compile(INLINE_OPTIONS)

    def call(*arrays: Any) -> NDArray[Any]:
        # Of `own_settings`, these alone bear on a program that is already compiled.
        with (
            jax.enable_x64(True),
            jax.debug_nans(False),
            jax.debug_infs(False),
            jax.transfer_guard_host_to_device("allow"),
        ):
            return np.asarray(executable(*arrays))

    return call


def to_device(tree: Tree, device: Device | Pair) -> Tree:
    with own_settings():
        moved: Tree = jax.device_put(tree, on_each(*_devices(device)))
    return moved


def to_host(tree: Tree) -> Tree:
    """With NumPy arrays in place of JAX's."""
    with jax.transfer_guard("allow"):
        moved: Tree = jax.device_get(tree)
    return moved


def _devices(device: Device | Pair) -> Devices:
    return device if isinstance(device, Pair) else (find_device(device),)
