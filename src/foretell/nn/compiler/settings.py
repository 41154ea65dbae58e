"""The device that a program runs on, and the options that it is compiled with."""

from __future__ import annotations

from functools import cache
from typing import Any

import jax

from foretell.core.task import Device
from foretell.errors import OptionError

_CPU_OPTIONS = {
    # At LLVM's higher levels the loops over a recurrent cell's gates run several times slower, and compile slower.
    "xla_backend_optimization_level": 1,
    "xla_cpu_prefer_vector_width": 512,  # bits: the widest vectors that a processor may have
    # This pass makes each sum two or three kernels, and every kernel takes as long to compile.
    "xla_disable_hlo_passes": "tree_reduction_rewriter",
}


def compiler_options(device: Any) -> dict[str, Any] | None:
    return _CPU_OPTIONS if device.platform == "cpu" else None


@cache
def find_device(name: Device) -> Any:
    try:
        return jax.devices(None if name == "auto" else name)[0]
    except RuntimeError:
        raise OptionError(
            "JAX finds no GPU. For an NVIDIA card, install the cuda extra (`pip install '.[cuda]'` in a checkout of "
            "foretell); otherwise leave out --device."
        ) from None
