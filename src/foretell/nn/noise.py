"""Random numbers for dropout. A counter through an integer hash costs a fraction of `jax.random` to compile and run."""

from __future__ import annotations

import math
from typing import final

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, UInt32

_GOLDEN_STEP = np.uint32(0x9E3779B9)  # 2**32 over the golden ratio, the usual step between seeds
_LARGEST_BITS = 2**32 - 1


@final
class Noise:
    """The randomness of one training step. Each draw differs from the one before."""

    def __init__(self, seed: UInt32[Array, ""]) -> None:
        self._seed = seed.astype(jnp.uint32)

    def fork(self, step: Int[Array, ""]) -> Noise:
        """Separate noise for one iteration of a compiled loop."""
        return Noise(_mix(self._seed ^ _mix(step.astype(jnp.uint32) + 1)))

    def keep(self, shape: tuple[int, ...], chance: float) -> Bool[Array, "..."]:
        """A mask in which each element is true with this chance."""
        self._seed = _mix(self._seed + _GOLDEN_STEP)
        bits = _mix(jnp.arange(math.prod(shape), dtype=jnp.uint32) + self._seed)
        return (bits < np.uint32(chance * _LARGEST_BITS)).reshape(shape)


def _mix(bits: Array) -> Array:
    """The finaliser of MurmurHash3."""
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return bits ^ (bits >> 16)
