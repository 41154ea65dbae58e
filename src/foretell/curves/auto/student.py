"""Student's t, and mixtures of it over the warps of y. Importing SciPy would take longer than fitting the curve."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from foretell.core.arrays import Floats
from foretell.curves.auto.warps import YWarps

_HALVINGS = 24  # of the bracket round a quantile, which leave less than a ten-millionth of it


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
    y_warps: YWarps, weights: Floats, centre: Floats, scale: Floats, freedom: int, levels: Sequence[float]
) -> Floats:
    """(rows, levels) in y's units, from a t on each warp: `centre` and `scale` are (rows, warps)."""
    centre = centre[:, None]
    scale = scale[:, None]
    of_each_warp = y_warps.restored(centre + scale * t_quantiles(levels, freedom)[:, None])[..., weights > 0]
    if of_each_warp.shape[-1] == 1:
        return of_each_warp[..., 0]
    # The answer lies among the warps' own quantiles. Those may be orders of magnitude apart, so bisect their asinh.
    low = np.arcsinh(of_each_warp.min(axis=-1) / y_warps.unit)
    high = np.arcsinh(of_each_warp.max(axis=-1) / y_warps.unit)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        t = (y_warps.warped(np.sinh(middle) * y_warps.unit) - centre) / scale
        too_low = np.interp(t, *_table(freedom)) @ weights < levels
        low = np.where(too_low, middle, low)
        high = np.where(too_low, high, middle)
    return np.asarray(np.sinh((low + high) / 2) * y_warps.unit)
