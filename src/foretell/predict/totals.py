"""The sum over the horizon. Means add up; medians and quantiles do not."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, ratio
from foretell.core.forecast import SCORES, Forecast

LEAST_CORRELATION = 0.15


def summed(forecast: Forecast, never_negative: Bools, counted: Bools | bool = True) -> Forecast:
    """A forecast of one step: the sum of the `counted` steps, before calibration.

    Errors that grow along the horizon are errors that persist, so the growth sets their correlation. The sum is taken
    as gamma-distributed where it cannot be negative (by Wilson and Hilferty's cube), and as normal elsewhere.
    """
    spread = (forecast.quantiles[..., -1] - forecast.quantiles[..., 0]) / (SCORES[-1] - SCORES[0])
    spread = np.maximum(spread, 2 * np.abs(forecast.mean - forecast.median))
    correlation = np.clip(1 - ratio(spread[:, 0] ** 2, (spread**2).mean(axis=1), 1.0), LEAST_CORRELATION, 0.8)
    spread, mean = spread * counted, (forecast.mean * counted).sum(axis=1)
    deviation = np.sqrt(correlation * spread.sum(axis=1) ** 2 + (1 - correlation) * (spread**2).sum(axis=1))
    relative = np.minimum(ratio(deviation, mean, 0.0), 2.0)[..., None]
    gamma = mean[..., None] * np.maximum(1 - relative**2 / 9 + SCORES * relative / 3, 0) ** 3
    normal = mean[..., None] + deviation[..., None] * SCORES
    return Forecast(np.where((never_negative & (mean > 0))[..., None], gamma, normal)[:, None], mean[:, None])
