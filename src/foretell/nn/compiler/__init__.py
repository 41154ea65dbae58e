"""Compiles functions of modules and arrays, once for each mix of shapes, and keeps the result on disk.

JAX has a persistent cache of its own. This one starts a warm run sooner, because it finds a program from the call
alone, where JAX must first trace and lower the function: whole runs that train a small network took 15 to 29% less CPU
time (docs/speed.md). It also serves callers in Python, whose JAX settings are not foretell's to change.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import jax

from foretell.core.task import Device
from foretell.nn.compiler.program import Call, Program, is_array
from foretell.nn.compiler.settings import find_device, own_settings

Out = TypeVar("Out")
Tree = TypeVar("Tree")

_MOST_PROGRAMS = 256  # held in memory; one that has dropped out is loaded from disk again

_program = lru_cache(maxsize=_MOST_PROGRAMS)(Program)
_lookup = threading.Lock()  # `lru_cache` alone would let two threads each make, and so compile, the same program


def run(function: Callable[..., Out], *arguments: Any, device: Device = "auto") -> Out:
    """Calls a module-level function, compiled once for each mix of array shapes and other (hashable) arguments.

    The result's arrays are NumPy's.
    """
    return to_host(run_on_device(function, *arguments, device=device))


def run_on_device(function: Callable[..., Out], *arguments: Any, device: Device = "auto") -> Out:
    """As `run`, but the result stays on the device, to go into another call."""
    leaves, structure = jax.tree.flatten(arguments)
    with _lookup:
        program = _program(Call.of(function, structure, leaves), device)
    arrays = [leaf for leaf in leaves if is_array(leaf)]
    with own_settings():
        result: Out = program.executable()(*arrays)
    return result


def to_device(tree: Tree, device: Device) -> Tree:
    with own_settings():
        moved: Tree = jax.device_put(tree, find_device(device))
    return moved


def to_host(tree: Tree) -> Tree:
    """With NumPy arrays in place of JAX's."""
    with jax.transfer_guard("allow"):
        moved: Tree = jax.device_get(tree)
    return moved
