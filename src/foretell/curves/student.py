"""Student's t, and mixtures of it over the warps of y. Importing SciPy would take longer than fitting the curve."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from foretell.core.arrays import Floats
from foretell.curves.warps import Heights

_HALVINGS = 24


@lru_cache(maxsize=32)
def _table(freedom: int) -> tuple[Floats, Floats]:
    """Values of t and the chance below each. Over asinh(t) the density is smooth, and its tails are short."""
    steps = np.linspace(-1, 1, 4001) * min(3 + 24 / freedom, 24)
    t = np.sinh(steps)
    density = np.cosh(steps) * np.exp(-(freedom + 1) / 2 * np.log1p(t**2 / freedom))
    below = np.cumsum(density) - density / 2
    return t, below / density.sum()


def t_quantiles(levels: Sequence[float], freedom: int) -> Floats:
    t, below = _table(freedom)
    lower = np.interp(np.minimum(levels, np.subtract(1, levels)), below[:2001], t[:2001])
    return np.asarray(lower * np.sign(np.subtract(0.5, levels)))


def mixture_quantiles(
    heights: Heights, chances: Floats, centre: Floats, scale: Floats, freedom: int, levels: Sequence[float]
) -> Floats:
    """(rows, levels) in y's units, from a t on each warp: `centre` and `scale` are (rows, warps)."""
    centre, scale = centre[:, None], scale[:, None]
    each = heights.restored(centre + scale * t_quantiles(levels, freedom)[:, None])[..., chances > 0]
    if each.shape[-1] == 1:
        return each[..., 0]
    # The answer lies among the warps' own quantiles, which may be orders of magnitude apart.
    low, high = np.arcsinh(each.min(axis=-1) / heights.unit), np.arcsinh(each.max(axis=-1) / heights.unit)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        t = (heights.warped(np.sinh(middle) * heights.unit) - centre) / scale
        short = np.interp(t, *_table(freedom)) @ chances < levels
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return np.asarray(np.sinh((low + high) / 2) * heights.unit)
