"""Ways to turn a number of any size into network inputs of about unit size."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints


def squashed(sizes: Floats) -> Floats:
    """Linear near zero and logarithmic far from it, with the sign kept."""
    return np.asarray(np.arcsinh(sizes) / 2)


def hat_basis(counts: Ints | Floats, knots: Ints | Floats) -> Floats:
    """A positive number as shares of the two knots beside it on a log scale: (..., knots)."""
    position = np.interp(np.log(counts), np.log(knots), np.arange(len(knots))).astype(np.float32)
    distances = np.abs(position[..., None] - np.arange(len(knots), dtype=np.float32))
    return np.asarray(np.maximum(1 - distances, 0))
