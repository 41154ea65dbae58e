"""Compiles functions of modules and arrays, once for each mix of shapes, and keeps the result on disk."""

from __future__ import annotations

import io
import os
import pickle
import platform
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, final

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from foretell.core.task import Device
from foretell.errors import OptionError
from foretell.nn import cache as disk

Out = TypeVar("Out")

CPU_OPTIONS = {
    # At LLVM's higher levels the loops over a recurrent cell's gates run several times slower, and compile slower.
    "xla_backend_optimization_level": 1,
    "xla_cpu_prefer_vector_width": 512,
    # This pass makes each sum two or three kernels, and every kernel takes as long to compile.
    "xla_disable_hlo_passes": "tree_reduction_rewriter",
}
_LIBRARIES = ("jax", "jaxlib", "equinox", "optax", "numpy")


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
    signature = tuple(_Slot(leaf.shape, leaf.dtype) if _is_array(leaf) else leaf for leaf in leaves)
    with _lookup:
        program = _program(function, structure, signature, device)
    result: Out = program.executable()(*arrays)
    return result


def _is_array(leaf: object) -> bool:
    return isinstance(leaf, np.ndarray | np.generic | jax.Array)


@final
class _Slot(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any


@final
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
        leaves = [next(given) if isinstance(leaf, _Slot) else leaf for leaf in self._signature]
        return self._function(*jax.tree.unflatten(self._structure, leaves))

    def _build(self) -> Any:
        """A program is filed under its text. A note under the call leads to it without tracing that text again."""
        options = CPU_OPTIONS if self._device.platform == "cpu" else None
        machine = f"{_machine()} {self._device.device_kind} {options} {os.environ.get('XLA_FLAGS')}".encode()
        call = _OwnCall.key(machine, _SOURCES, self._function, self._structure, self._signature)
        if call and (note := disk.read(call)) and (loaded := self._load(*pickle.loads(note))):
            return loaded
        lowered = self._lower()
        name = disk.digest(machine + lowered.as_text().encode())
        executable = self._load(name, lowered.in_tree, lowered.out_tree)
        if executable is None:
            executable = lowered.compile(options)
            disk.write(name, serialize(executable)[0])
        found = name, lowered.in_tree, lowered.out_tree
        # A result that holds modules gets no note, since their structure does not come back the same from a pickle.
        if call and pickle.loads(pickled := pickle.dumps(found)) == found:
            disk.write(call, pickled)
        return executable

    def _lower(self) -> Any:
        here = jax.sharding.make_single_device_sharding(self._device)  # type: ignore[no-untyped-call, unused-ignore]
        slots = [leaf for leaf in self._signature if isinstance(leaf, _Slot)]
        shapes = [jax.ShapeDtypeStruct(*slot, sharding=here) for slot in slots]  # type: ignore[no-untyped-call]
        # A GPU would multiply in TF32, and a caller who turned on 64 bits would get other numbers.
        with jax.default_matmul_precision("highest"), jax.enable_x64(False):
            return jax.jit(self._call).lower(*shapes)

    def _load(self, name: bytes, in_tree: Any, out_tree: Any) -> Any:
        # If the caller started JAX with its log on, loading would print a false error.
        stored = disk.read(name) if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "3" else None
        if stored is None:
            return None
        return deserialize_and_load(stored, in_tree, out_tree, self._device.client, execution_devices=[self._device])


_lookup = threading.Lock()
_program = lru_cache(maxsize=256)(_Program)


@final
class _OwnCall(pickle.Pickler):
    """Spells out a call, unless it involves code that could change while the sources and versions stay the same."""

    @staticmethod
    def key(*parts: object) -> bytes | None:
        spelled = io.BytesIO()
        pickler = _OwnCall(spelled)
        pickler.fast = True  # or the bytes would depend on which equal parts are one object
        try:
            pickler.dump(parts)
        except (pickle.PicklingError, AttributeError, TypeError):
            return None
        return spelled.getvalue()

    def persistent_id(self, part: Any) -> None:
        code = isinstance(part, type | FunctionType)
        if code and part.__module__.partition(".")[0] not in ("foretell", "builtins", "copyreg", *_LIBRARIES):
            raise pickle.PicklingError


@cache
def _machine() -> str:
    """Machine code is for one kind of processor, and a home folder may be shared by several."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    present = [name for name in features if features[name]]
    return f"{platform.machine()} {platform.python_version()} {present} {[version(name) for name in _LIBRARIES]}"


# Size and time of change, which is also how Python knows that its bytecode is current.
_FILES = {path: path.stat() for path in sorted(Path(__file__).parents[1].rglob("*.py"))}
_SOURCES = repr([(path, status.st_size, status.st_mtime_ns) for path, status in _FILES.items()])
