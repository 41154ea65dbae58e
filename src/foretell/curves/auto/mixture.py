"""Quantiles of a mixture of Student's t distributions, one on each warp of y."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import stdtr, stdtrit

from foretell.core.arrays import Floats
from foretell.curves.auto.warps import YWarps

_HALVINGS = 24  # of the bracket round a quantile, which leave less than a ten-millionth of it
_TABLE_ROWS = 4001  # enough that a straight line between two rows is right to five decimals
_TABLE_TAIL = 1e-10  # the probability that the table leaves out at each end


def mixture_quantiles(
    y_warps: YWarps, weights: Floats, centre: Floats, scale: Floats, freedom: int, levels: Sequence[float]
) -> Floats:
    """(rows, levels) in y's units, from a t on each warp: `centre` and `scale` are (rows, warps)."""
    centre = centre[:, None]
    scale = scale[:, None]
    of_each_warp = y_warps.restored(centre + scale * stdtrit(freedom, levels)[:, None])[..., weights > 0]
    if of_each_warp.shape[-1] == 1:
        return of_each_warp[..., 0]
    # The answer lies among the warps' own quantiles. Those may be orders of magnitude apart, so bisect their asinh.
    low = np.arcsinh(of_each_warp.min(axis=-1) / y_warps.unit)
    high = np.arcsinh(of_each_warp.max(axis=-1) / y_warps.unit)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        t = (y_warps.warped(np.sinh(middle) * y_warps.unit) - centre) / scale
        too_low = np.interp(t, *_tabulated_cdf(freedom)) @ weights < levels
        low = np.where(too_low, middle, low)
        high = np.where(too_low, high, middle)
    return np.asarray(np.sinh((low + high) / 2) * y_warps.unit)


@lru_cache(maxsize=32)
def _tabulated_cdf(freedom: int) -> tuple[Floats, Floats]:
    """Values of t and the probability below each. Bisection is slower when it asks SciPy at every step."""
    reach = np.arcsinh(-stdtrit(freedom, _TABLE_TAIL))
    t = np.sinh(np.linspace(-reach, reach, _TABLE_ROWS))  # close in the middle, and far apart in the tails
    return t, stdtr(freedom, t)
