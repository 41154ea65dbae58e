"""Compiles functions of modules and arrays, and keeps the result in a private cache on disk.

JAX's own cache is a global setting that belongs to the caller, and its writes are not atomic, so it is not used.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import platform
import tempfile
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import jax
import jaxlib
import numpy as np
import platformdirs
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from foretell.core.task import Device
from foretell.errors import OptionError

Out = TypeVar("Out")
CACHED_PROGRAMS = 400
_DIGEST = hashlib.sha256().digest_size


@cache
def find_device(name: Device) -> Any:
    try:
        return jax.devices(None if name == "auto" else name)[0]
    except RuntimeError:
        raise OptionError(
            "JAX finds no GPU. For an NVIDIA card, install the cuda extra (`pip install '.[cuda]'` in a checkout of "
            "foretell); otherwise leave out --device."
        ) from None


def run(function: Callable[..., Out], *arguments: Any, device: Device = "auto") -> Out:
    """Calls a module-level function, compiled once for each mix of array shapes and other (hashable) arguments."""
    leaves, structure = jax.tree.flatten(arguments)
    arrays = [leaf for leaf in leaves if _is_array(leaf)]
    signature = tuple(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) if _is_array(leaf) else leaf for leaf in leaves)
    with _lookup:
        program = _program(function, structure, signature, device)
    result: Out = program.executable()(*arrays)
    return result


def _is_array(leaf: object) -> bool:
    return isinstance(leaf, np.ndarray | np.generic | jax.Array)


class _Program:
    def __init__(self, function: Callable[..., Any], structure: Any, signature: tuple[Any, ...], device: Device):
        self._function, self._structure, self._signature = function, structure, signature
        self._device = find_device(device)
        self._building = threading.Lock()
        self._executable: Any = None

    def executable(self) -> Any:
        with self._building:
            if self._executable is None:
                self._executable = self._build()
            return self._executable

    def _call(self, *arrays: Any) -> Any:
        given = iter(arrays)
        leaves = [next(given) if isinstance(leaf, jax.ShapeDtypeStruct) else leaf for leaf in self._signature]
        return self._function(*jax.tree.unflatten(self._structure, leaves))

    def _build(self) -> Any:
        here = jax.sharding.SingleDeviceSharding(self._device)
        shapes = [leaf.update(sharding=here) for leaf in self._signature if isinstance(leaf, jax.ShapeDtypeStruct)]
        # A GPU would multiply in TF32, and a caller who turned on 64 bits would get other numbers.
        with jax.default_matmul_precision("highest"), jax.enable_x64(False):
            lowered = jax.jit(self._call).lower(*shapes)
        machine = f"{jaxlib.__version__} {self._device.device_kind} {_processor()} {os.environ.get('XLA_FLAGS')}"
        name = hashlib.sha256((machine + lowered.as_text()).encode()).hexdigest()
        if stored := _read(name):
            return deserialize_and_load(
                stored, lowered.in_tree, lowered.out_tree, self._device.client, execution_devices=[self._device]
            )
        compiled = lowered.compile()
        _write(name, serialize(compiled)[0])
        return compiled


_lookup = threading.Lock()
_program = lru_cache(maxsize=256)(_Program)


def _processor() -> str:
    """Machine code is for one kind of processor, and a home folder may be shared by several."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    return f"{platform.machine()} {[name for name, present in features.items() if present]}"


def _folder() -> Path:
    """The cache holds code, so a folder that anyone else can write to is not used."""
    folder = Path(os.environ.get("FORETELL_CACHE") or platformdirs.user_cache_path("foretell")) / "compiled"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        raise PermissionError(folder)
    return folder


def _read(name: str) -> bytes | None:
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "3":
        return None  # the caller started JAX with its log on, where loading would print a false error
    with contextlib.suppress(OSError):
        stored = (_folder() / name).read_bytes()
        if stored[:_DIGEST] == hashlib.sha256(stored[_DIGEST:]).digest():
            return stored[_DIGEST:]
    return None


def _write(name: str, program: bytes) -> None:
    with contextlib.suppress(OSError):
        folder = _folder()
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(hashlib.sha256(program).digest() + program)
        Path(file.name).replace(folder / name)
        for stale in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)[:-CACHED_PROGRAMS]:
            stale.unlink()
