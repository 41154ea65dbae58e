"""How many decimals a column of numbers is shown with."""

from __future__ import annotations

import math

import numpy as np

from foretell.core.arrays import Floats

FIGURES = 4  # significant ones, of a column's smaller values
_SMALLER_VALUES = 0.25  # the quantile that stands for them, so that one value near 0 does not decide
_MOST_DECIMALS = 8
# Beyond these, numbers are easier to read with an exponent.
_LARGEST_PLAIN = 1e15
_SMALLEST_PLAIN = 1e-5


def decimals_for(values: Floats, figures: int = FIGURES) -> int | None:
    """None where they need an exponent."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes):
        return 0
    if sizes.max() >= _LARGEST_PLAIN or np.median(sizes) < _SMALLEST_PLAIN:
        return None
    small = float(np.quantile(sizes, _SMALLER_VALUES, method="lower"))
    return min(max(figures - 1 - math.floor(math.log10(small)), 0), _MOST_DECIMALS)
