"""How large a smoothing model's errors are, and how they grow with the size of the series."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.models.local.seasonality import moving_mean
from foretell.models.local.segments import Segments, shares, total

_POWERS = np.array([0.0, 0.5, 1.0])
_TEMPER = 0.1  # of the evidence for a power, which a few large changes would otherwise decide
_RECENCY = 3  # in the variance, a squared error weighs as its position to this power


@final
@dataclass(frozen=True, eq=False)
class Noise:
    """Errors in proportion to a power of the expected value: additive at zero, multiplicative at one."""

    segments: Segments
    power: Floats  # (stretches,)
    weights: Floats  # (time, stretches) of the training part's squared errors; they average one, and are zero in gaps

    @staticmethod
    def of(segments: Segments, season: Floats, power: float | None = None) -> Noise:
        """Judged by the changes from row to row, given the season's multipliers: (period, stretches)."""
        seen = ~np.isnan(segments.training)
        cycle = season[np.arange(len(seen)) % len(season)]
        adjusted = np.where(segments.proportional, segments.training / segments.scale, 1.0) / cycle
        sizes = np.where(seen, moving_mean(adjusted, segments.trained, 6, 3) * cycle, np.nan)
        powers = np.full(len(segments.trained), power or 0.0)
        if power is None:
            squares = (np.diff(adjusted, axis=0, prepend=np.nan) * cycle) ** 2
            logs = np.where(np.isnan(squares), np.nan, np.log(sizes))
            count = np.sum(~np.isnan(logs), axis=0)
            logs -= ratio(total(logs), count)
            losses = np.stack([total(squares * np.exp(-2 * choice * logs)) for choice in _POWERS])
            powers = total(shares(-_TEMPER * count / 2 * np.log(losses + 1e-300)) * _POWERS[:, None])
        powers = np.where(segments.proportional, powers, 0.0)
        weights = np.where(seen, sizes ** (-2 * powers), 0.0)
        weights *= 0.1 + ratio(np.arange(1, len(seen) + 1)[:, None], segments.trained, 0.0)  # recent rows count more
        return Noise(segments, powers, ratio(weights * segments.count, total(weights), 0.0))

    def variance(self, fitted: Floats, mean: Floats, parameters: Floats | float) -> Floats:
        """The variance of a one-step error at each forecast's size: (views, steps).

        `fitted` holds the one-step forecasts, (time, stretches), which took so many `parameters` to make.
        """
        segments, index = self.segments, self.segments.index
        floor = np.where(segments.proportional, segments.lowest, 1.0)
        squares = ((segments.values - fitted) / np.fmax((fitted + segments.values) / 2, floor) ** self.power) ** 2
        weights = ~np.isnan(segments.values) * np.arange(1.0, len(fitted) + 1)[:, None] ** _RECENCY
        last = np.maximum(segments.lengths, segments.trained[index]) - 1, index
        variance = ratio(np.nancumsum(squares * weights, axis=0)[last], np.cumsum(weights, axis=0)[last])
        variance *= (segments.count / np.maximum(segments.count - parameters, 1))[index]
        return variance[:, None] * np.fmax(mean, floor[index, None]) ** (2 * self.power[index, None])

    def growth(self, wandering: Floats) -> Floats:
        """Each forecast's variance over a one-step error's, given what the errors before it add: (..., views, steps).

        On top of that wandering, the drift is known no better than the mean of the steps seen.
        """
        segments = self.segments
        return 1 + wandering * (1 + ratio(segments.ahead, segments.count[segments.index, None]))
