"""A forecast distribution for every view, step and target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.text.remarks import Remark

# Every model speaks in these quantiles, so that any two can be averaged. Others are interpolated.
LEVELS: tuple[float, ...] = (0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975)
MEDIAN = LEVELS.index(0.5)
DECILES = slice(LEVELS.index(0.1), LEVELS.index(0.9) + 1)


def normal_scores(levels: Sequence[float]) -> Floats:
    return np.array([NormalDist().inv_cdf(round(level, 14)) for level in levels])  # so that 0.5 - 0.4 is 0.1


SCORES = normal_scores(LEVELS)


def interpolation(scores: Floats) -> Floats:
    """The (LEVELS, scores) matrix that reads quantiles off straight lines in the normal score, tails included."""
    left = np.clip(np.searchsorted(SCORES, scores, side="right") - 1, 0, len(LEVELS) - 2)
    share = (scores - SCORES[left]) / (SCORES[left + 1] - SCORES[left])
    rows = np.arange(len(LEVELS))[:, None]
    return np.asarray((rows == left) * (1 - share) + (rows == left + 1) * share)


# The mean of a distribution is that of its quantiles at evenly spaced levels.
_MEAN_WEIGHTS = interpolation(normal_scores([(i + 0.5) / 1000 for i in range(1000)])).mean(axis=1)


@final
@dataclass(frozen=True, eq=False)
class Forecast:
    """In the user's units. NaN stands where a model had nothing to say, until a fallback fills it in."""

    quantiles: Floats  # (views, steps, targets, LEVELS)
    mean: Floats  # (views, steps, targets)
    remarks: tuple[Remark, ...] = ()

    @staticmethod
    def from_quantiles(quantiles: Floats) -> Forecast:
        """Orders the quantiles, and takes the mean from the distribution that they outline."""
        ordered = np.sort(quantiles, axis=-1)
        median = ordered[..., MEDIAN]
        return Forecast(ordered, median + ((ordered - median[..., None]) * _MEAN_WEIGHTS).sum(axis=-1))

    @staticmethod
    def normal(mean: Floats, deviation: Floats) -> Forecast:
        return Forecast(mean[..., None] + deviation[..., None] * SCORES, mean)

    @staticmethod
    def point(values: Floats) -> Forecast:
        """A forecast with no spread. Calibration gives it one."""
        return Forecast(np.broadcast_to(values[..., None], (*values.shape, len(LEVELS))), values)

    @staticmethod
    def joined(parts: Sequence[Forecast]) -> Forecast:
        """The views of several forecasts, one after another."""
        if len(parts) == 1:
            return parts[0]
        quantiles = np.concatenate([part.quantiles for part in parts])
        mean = np.concatenate([part.mean for part in parts])
        return Forecast(quantiles, mean, tuple(remark for part in parts for remark in part.remarks))

    def __len__(self) -> int:
        return len(self.mean)

    @property
    def horizon(self) -> int:
        return int(self.mean.shape[1])

    @property
    def median(self) -> Floats:
        return self.quantiles[..., MEDIAN]

    def at(self, levels: Sequence[float]) -> Floats:
        """Any quantiles: (views, steps, targets, levels)."""
        median = self.median[..., None]
        weights = interpolation(normal_scores(levels))
        used = np.flatnonzero(weights.any(axis=1))  # a copy of every level can be the largest array of a run
        offsets = self.quantiles[..., used]
        offsets -= median
        quantiles = offsets @ weights[used]
        quantiles += median
        return quantiles

    def take(self, views: Ints | slice) -> Forecast:
        return Forecast(self.quantiles[views], self.mean[views], self.remarks)

    def where(self, kept: Bools, other: Forecast) -> Forecast:
        """This forecast in the cells that are `kept`, (views, steps, targets), and the other elsewhere."""
        return Forecast(
            np.where(kept[..., None], self.quantiles, other.quantiles), np.where(kept, self.mean, other.mean)
        )

    def regrouped(self, targets: int) -> Forecast:
        """The forecast of `History.univariate()`, with each series' targets side by side again."""
        shape = (len(self) // targets, targets, self.horizon)
        return Forecast(
            self.quantiles.reshape(*shape, len(LEVELS)).swapaxes(1, 2), self.mean.reshape(shape).swapaxes(1, 2)
        )
