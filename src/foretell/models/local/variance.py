"""How large a smoothing model's errors are, and how they grow with the size of the series."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.models.local.averaging import TINY, log_likelihood, softmax, total
from foretell.models.local.seasonality import moving_mean
from foretell.models.local.segments import Segments

_POWERS = np.array([0.0, 0.5, 1.0])  # additive errors, errors like those of counts, and multiplicative errors
_TEMPERING = 0.1  # of the evidence for a power, which a few large changes would otherwise decide
_LEVEL_ROWS = 6  # averaged for the level around a row: fewer are noisier, and more lag behind a change
_OLDEST_WEIGHT = 0.1  # in estimation, a row's weight rises in a line from about this to one more, so all rows count
_RECENCY = 3  # a squared error weighs as its position to this power, so the later half gives 15/16 of the variance


@final
@dataclass(frozen=True, eq=False)
class ErrorVariance:
    """Errors in proportion to a power of the expected value: additive at zero, multiplicative at one."""

    segments: Segments
    power: Floats  # (segments,)
    weights: Floats  # (time, segments) of the training part's squared errors; they average one, and are zero in gaps

    @staticmethod
    def of(segments: Segments, season: Floats, power: float | None = None) -> ErrorVariance:
        """Given the season's multipliers, (period, segments). A power that is not given is estimated."""
        seen = ~np.isnan(segments.training)
        rows = np.arange(len(seen))
        multipliers = season[rows % len(season)]
        adjusted = np.where(segments.proportional, segments.training / segments.scale, 1.0) / multipliers
        level = moving_mean(adjusted, segments.trained, _LEVEL_ROWS, _LEVEL_ROWS // 2)
        expected = np.where(seen, level * multipliers, np.nan)

        changes = np.diff(adjusted, axis=0, prepend=np.nan) * multipliers
        chosen = _estimated_power(changes, expected) if power is None else power
        powers = np.where(segments.proportional, chosen, 0.0)

        weights = np.where(seen, expected ** (-2 * powers), 0.0)
        weights *= _OLDEST_WEIGHT + ratio(rows[:, None] + 1, segments.trained, 0.0)
        return ErrorVariance(segments, powers, ratio(weights * segments.count, total(weights), 0.0))

    def one_step(self, fitted: Floats, mean: Floats, parameters: Floats | float) -> Floats:
        """The variance of a one-step error at the size of each forecast in `mean`: (views, steps).

        `fitted` holds the one-step forecasts, (time, segments), which took so many `parameters` to make.
        """
        segments = self.segments
        index = segments.index
        floor = np.where(segments.proportional, segments.lowest, 1.0)
        sizes = np.fmax((fitted + segments.values) / 2, floor)
        squares = ((segments.values - fitted) / sizes**self.power) ** 2
        recency = np.arange(1.0, len(fitted) + 1)[:, None] ** _RECENCY
        weights = np.where(np.isnan(segments.values), 0.0, recency)

        last = np.maximum(segments.lengths, segments.trained[index]) - 1
        variance = ratio(np.nancumsum(squares * weights, axis=0)[last, index], np.cumsum(weights, axis=0)[last, index])
        freedom = np.maximum(segments.count - parameters, 1)
        variance *= (segments.count / freedom)[index]
        return variance[:, None] * np.fmax(mean, floor[index, None]) ** (2 * self.power[index, None])

    def growth(self, carried: Floats) -> Floats:
        """Each forecast's variance over a one-step error's: (..., views, steps).

        `carried` is what the errors of the steps before it add, in the same unit. On top of that, the drift is known
        no better than the mean of the steps seen.
        """
        segments = self.segments
        return 1 + carried * (1 + ratio(segments.ahead, segments.count[segments.index, None]))


def _estimated_power(changes: Floats, expected: Floats) -> Floats:
    """The mean of _POWERS by how likely each makes the changes from row to row: (segments,)."""
    squares = changes**2
    log_sizes = np.where(np.isnan(squares), np.nan, np.log(expected))
    count = np.sum(~np.isnan(log_sizes), axis=0)
    log_sizes -= ratio(total(log_sizes), count)  # with a geometric mean of one, the powers' losses can be compared
    losses = np.stack([total(squares * np.exp(-2 * power * log_sizes)) for power in _POWERS])
    return total(softmax(log_likelihood(losses + TINY, _TEMPERING * count)) * _POWERS[:, None])
