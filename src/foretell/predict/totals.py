"""The sum over the horizon. Means add up; medians and quantiles do not."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, ratio
from foretell.core.forecast import SCORES, Forecast

# Between two steps' errors. They always share the error in the level, and never all of it.
LEAST_CORRELATION = 0.15
MOST_CORRELATION = 0.8
SKEW_SPREAD = 2.0  # times the gap from median to mean, for counts whose outer quantiles coincide
MOST_VARIATION = 2.0  # deviation over mean, beyond which Wilson and Hilferty's approximation fails


def summed(forecast: Forecast, never_negative: Bools, counted: Bools | bool = True) -> Forecast:
    """A forecast of one step: the sum of the `counted` steps, before calibration.

    Errors that grow along the horizon are errors that persist, so the growth sets their correlation. The sum is taken
    as gamma-distributed where it cannot be negative (by Wilson and Hilferty's cube), and as normal elsewhere.
    """
    spread = (forecast.quantiles[..., -1] - forecast.quantiles[..., 0]) / (SCORES[-1] - SCORES[0])
    spread = np.maximum(spread, SKEW_SPREAD * np.abs(forecast.mean - forecast.median))
    first_share = ratio(spread[:, 0] ** 2, (spread**2).mean(axis=1), 1.0)
    correlation = np.clip(1 - first_share, LEAST_CORRELATION, MOST_CORRELATION)
    spread = spread * counted
    mean = (forecast.mean * counted).sum(axis=1)
    deviation = np.sqrt(correlation * spread.sum(axis=1) ** 2 + (1 - correlation) * (spread**2).sum(axis=1))

    variation = np.minimum(ratio(deviation, mean, 0.0), MOST_VARIATION)[..., None]
    gamma = mean[..., None] * np.maximum(1 - variation**2 / 9 + SCORES * variation / 3, 0) ** 3
    normal = mean[..., None] + deviation[..., None] * SCORES
    is_gamma = never_negative & (mean > 0)
    return Forecast(np.where(is_gamma[..., None], gamma, normal)[:, None], mean[:, None])
