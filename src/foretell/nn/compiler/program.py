"""One compiled program: loaded from the cache on disk, or else compiled and stored there."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, final

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from foretell.core.task import Device
from foretell.nn.compiler import cache, keys
from foretell.nn.compiler.settings import compiler_options, find_device, outside_jax_cache, quiet_log


def is_array(leaf: object) -> bool:
    return isinstance(leaf, np.ndarray | np.generic | jax.Array)


def placed_like(arrays: Sequence[Any], device: Any) -> list[Any]:
    """Stand-ins for arrays of these shapes and types on the device, to compile for."""
    sharding = jax.sharding.make_single_device_sharding(device)  # type: ignore[no-untyped-call, unused-ignore]
    return [jax.ShapeDtypeStruct(each.shape, each.dtype, sharding=sharding) for each in arrays]  # type: ignore[no-untyped-call]


@final
class _ArrayType(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any


@final
class Call(NamedTuple):
    """A function and its arguments, less the values in their arrays: all that decides which program runs."""

    function: Callable[..., Any]
    structure: Any  # the tree of the arguments
    leaves: tuple[Any, ...]  # with an _ArrayType in place of each array

    @staticmethod
    def of(function: Callable[..., Any], structure: Any, leaves: Sequence[Any]) -> Call:
        described = tuple(_ArrayType(leaf.shape, leaf.dtype) if is_array(leaf) else leaf for leaf in leaves)
        return Call(function, structure, described)

    def with_arrays(self, *arrays: Any) -> Any:
        """Calls the function, with these arrays in their places."""
        remaining = iter(arrays)
        leaves = [next(remaining) if isinstance(leaf, _ArrayType) else leaf for leaf in self.leaves]
        return self.function(*jax.tree.unflatten(self.structure, leaves))


@final
class _Link(NamedTuple):
    """What it takes to load a program. Stored under the key of a call, it spares tracing that call again."""

    program_key: bytes
    in_tree: Any
    out_tree: Any


@final
class Program:
    """A call on a device. It is built when first needed, by one thread while the others wait."""

    def __init__(self, call: Call, device: Device) -> None:
        self._call = call
        self._device = find_device(device)
        self._building = threading.Lock()
        self._executable: Any = None

    def executable(self) -> Any:
        with self._building:
            if self._executable is None:
                with quiet_log():
                    self._executable = self._build()
            return self._executable

    def _build(self) -> Any:
        call_key = keys.of_call(self._call, self._device)
        executable = self._load_without_tracing(call_key)
        if executable is not None:
            return executable

        lowered = self._lower()
        link = _Link(keys.of_program(lowered.as_text(), self._device), lowered.in_tree, lowered.out_tree)
        executable = self._load(link)
        if executable is None:
            with outside_jax_cache():
                executable = lowered.compile(compiler_options(self._device))
            serialized, _, _ = serialize(executable)
            cache.write(link.program_key, serialized)
        if call_key is not None:
            _store_link(call_key, link)
        return executable

    def _lower(self) -> Any:
        arrays = placed_like([leaf for leaf in self._call.leaves if isinstance(leaf, _ArrayType)], self._device)
        # With the unused arrays left out, calls that read different ones could have the same text, and so the same key.
        return jax.jit(self._call.with_arrays, keep_unused=True).lower(*arrays)

    def _load_without_tracing(self, call_key: bytes | None) -> Any:
        if call_key is None:
            return None
        stored = cache.read(call_key)
        if stored is None:
            return None
        return self._load(pickle.loads(stored))

    def _load(self, link: _Link) -> Any:
        stored = cache.read(link.program_key)
        if stored is None:
            return None
        device = self._device
        return deserialize_and_load(stored, link.in_tree, link.out_tree, device.client, execution_devices=[device])


def _store_link(call_key: bytes, link: _Link) -> None:
    """A result that holds modules gets no link, since their structure does not come back the same from a pickle."""
    pickled = pickle.dumps(link)
    if pickle.loads(pickled) == link:
        cache.write(call_key, pickled)
