"""One compiled program: loaded from the cache on disk, or else compiled and stored there."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, final

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from foretell.nn.compiler import cache, keys
from foretell.nn.compiler.pairs import AXIS
from foretell.nn.compiler.settings import Devices, compiler_options, outside_jax_cache, quiet_log


def is_array(leaf: object) -> bool:
    return isinstance(leaf, np.ndarray | np.generic | jax.Array)


def on_each(*devices: Any) -> Any:
    """The sharding that gives each of these devices a whole array."""
    if len(devices) == 1:
        return jax.sharding.make_single_device_sharding(*devices)  # type: ignore[no-untyped-call, unused-ignore]
    return jax.NamedSharding(jax.sharding.Mesh(devices, (AXIS,)), jax.P())  # type: ignore[no-untyped-call, unused-ignore]


def placed_like(arrays: Sequence[Any], *devices: Any) -> list[Any]:
    """Stand-ins for arrays of these shapes and types on the devices, to compile for."""
    sharding = on_each(*devices)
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
    """A call, for any devices. It is built when first needed, by one thread while the others wait."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._building = threading.Lock()
        self._executables: dict[Devices, Any] = {}

    def executable(self, devices: Devices) -> Any:
        with self._building:
            if devices not in self._executables:
                with quiet_log():
                    self._executables[devices] = self._build(devices)
            return self._executables[devices]

    def _build(self, devices: Devices) -> Any:
        call_key = keys.of_call(self._call, devices)
        executable = _load_without_tracing(call_key, devices)
        if executable is not None:
            return executable

        lowered = self._lower(devices)
        link = _Link(keys.of_program(lowered.as_text(), devices), lowered.in_tree, lowered.out_tree)
        executable = _load(link, devices)
        if executable is None:
            with outside_jax_cache():
                executable = lowered.compile(compiler_options(devices))
            serialized, _, _ = serialize(executable)
            cache.write(link.program_key, serialized)
        if call_key is not None:
            _store_link(call_key, link)
        return executable

    def _lower(self, devices: Devices) -> Any:
        arrays = placed_like([leaf for leaf in self._call.leaves if isinstance(leaf, _ArrayType)], *devices)
        function: Callable[..., Any] = self._call.with_arrays
        if len(devices) > 1:  # each runs the whole function, which must leave both with the same result
            whole = on_each(*devices)
            function = jax.shard_map(
                function, mesh=whole.mesh, in_specs=whole.spec, out_specs=whole.spec, check_vma=False
            )
        # With the unused arrays left out, calls that read different ones could have the same text, and so the same key.
        return jax.jit(function, keep_unused=True).lower(*arrays)


def _load_without_tracing(call_key: bytes | None, devices: Devices) -> Any:
    if call_key is None:
        return None
    stored = cache.read(call_key)
    if stored is None:
        return None
    return _load(pickle.loads(stored), devices)


def _load(link: _Link, devices: Devices) -> Any:
    stored = cache.read(link.program_key)
    if stored is None:
        return None
    return deserialize_and_load(stored, link.in_tree, link.out_tree, devices[0].client, execution_devices=devices)


def _store_link(call_key: bytes, link: _Link) -> None:
    """A result that holds modules gets no link, since their structure does not come back the same from a pickle."""
    pickled = pickle.dumps(link)
    if pickle.loads(pickled) == link:
        cache.write(call_key, pickled)
