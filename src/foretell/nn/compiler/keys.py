"""The keys of the cache on disk. Whatever could change a program is part of its key."""

from __future__ import annotations

import io
import os
import pickle
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any, final

import jax
import numpy as np

from foretell.nn.compiler.settings import Devices, compiler_options

_PACKAGE_FOLDER = Path(__file__).parents[2]
_LIBRARIES = ("jax", "jaxlib", "equinox", "optax", "numpy")
# The packages whose code cannot change unless a version or one of foretell's source files does.
_TRACKED_PACKAGES = ("foretell", "builtins", "copyreg", *_LIBRARIES)
# `own_settings` cannot override them all. Those of JAX's own cache do not bear on a program, and nor do Pallas's,
# which exist only after some imports.
_JAX_SETTINGS = [name for name in jax.config.values if "cache" not in name and "pallas" not in name]


def of_program(text: str, devices: Devices) -> bytes:
    """From the lowered program, which takes tracing to get."""
    return (_conditions(devices) + text).encode()


def of_call(call: object, devices: Devices) -> bytes | None:
    """From the call alone. None if it involves other code, such as a user's network, which may have been edited."""
    key = io.BytesIO()
    pickler = _TrackedCodePickler(key)
    pickler.fast = True  # or the bytes would depend on which equal parts are one object
    try:
        pickler.dump((_conditions(devices), _SOURCES, call))
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return key.getvalue()


@final
class _TrackedCodePickler(pickle.Pickler):
    """Refuses a class or a function from any other package."""

    def persistent_id(self, part: Any) -> None:
        if not isinstance(part, type | FunctionType):
            return
        package, _, _ = part.__module__.partition(".")
        if package not in _TRACKED_PACKAGES:
            raise pickle.PicklingError


def _conditions(devices: Devices) -> str:
    values = jax.config.values
    settings = [values[name] for name in _JAX_SETTINGS]
    kinds = [device.device_kind for device in devices]
    return f"{_machine()} {kinds} {compiler_options(devices)} {settings} {os.environ.get('XLA_FLAGS')}"


@cache
def _machine() -> str:
    """Machine code is for one kind of processor, and a home folder may be shared by several."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    present = [name for name in features if features[name]]
    versions = [version(name) for name in _LIBRARIES]
    return f"{platform.machine()} {platform.python_version()} {present} {versions}"


def _source_stamps() -> str:
    """Each file's size and time of change, which is also how Python knows that its bytecode is current."""
    stamps = []
    for path in sorted(_PACKAGE_FOLDER.rglob("*.py")):
        status = path.stat()
        stamps.append((path, status.st_size, status.st_mtime_ns))
    return repr(stamps)


_SOURCES = _source_stamps()  # at import, since a file that is edited later is not the code that runs
