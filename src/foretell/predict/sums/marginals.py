"""Each step's quantiles as a distribution that paths can be drawn from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.core.forecast import MEDIAN, SCORES, interpolation
from foretell.predict.bounds import Bounds
from foretell.predict.prediction import Prediction

FARTHEST = 4.5  # a normal score that is passed three times in a million
KNOTS = np.array([-FARTHEST, *SCORES, FARTHEST])
_MIDDLE = MEDIAN + 1
_LOWEST_QUANTILE = 1
_TO_KNOTS = interpolation(KNOTS)

# Moments are linear or quadratic in the knots' values, with weights that a sum over a fine grid of scores gives.
_GRID = np.linspace(-FARTHEST, FARTHEST, 1801)
_DENSITY = np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum()
_HATS = np.stack([np.interp(_GRID, KNOTS, unit) for unit in np.eye(len(KNOTS))])
_MEAN_WEIGHTS = _HATS @ _DENSITY
_SLOPE_WEIGHTS = _HATS @ (_GRID * _DENSITY)
_SQUARE_WEIGHTS = (_HATS * _DENSITY) @ _HATS.T

# Scores are placed among the knots by a table, which is several times as quick as a search.
_CELLS_A_UNIT = 2048
_CELL_MIDDLES = (np.arange(2 * FARTHEST * _CELLS_A_UNIT) + 0.5) / _CELLS_A_UNIT - FARTHEST
_LEFT_KNOTS = np.searchsorted(KNOTS, _CELL_MIDDLES) - 1
_SHARES = (_CELL_MIDDLES - KNOTS[_LEFT_KNOTS]) / np.diff(KNOTS)[_LEFT_KNOTS]


@final
@dataclass(frozen=True, eq=False)
class Marginals:
    """A value is a function of a normal score: straight lines between the values at the `KNOTS`."""

    knots: Floats  # (views, steps, targets, KNOTS)
    bounds: Bounds
    whole: Bools  # (views, targets) counts, whose paths are whole numbers

    @staticmethod
    def of(prediction: Prediction, whole: Bools) -> Marginals:
        median = prediction.forecast.median[..., None]
        knots = median + (prediction.forecast.quantiles - median) @ _TO_KNOTS
        return Marginals(prediction.bounds.clip(knots), prediction.bounds, whole)

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.knots[..., _MIDDLE] + self._offsets @ _MEAN_WEIGHTS)

    @cached_property
    def variance(self) -> Floats:
        offsets = self._offsets
        variance = ((offsets @ _SQUARE_WEIGHTS) * offsets).sum(axis=-1) - (offsets @ _MEAN_WEIGHTS) ** 2
        # A whole number with a mean of 0.1 varies at least as much as a coin that falls one way a tenth of the time.
        fraction = self.mean % 1
        return np.asarray(np.maximum(variance, np.where(self.whole[:, None], fraction * (1 - fraction), 0)))

    @cached_property
    def slope(self) -> Floats:
        """Of the value on its score. It is the deviation for a normal, and less than that for a skewed value."""
        return np.asarray(self._offsets @ _SLOPE_WEIGHTS)

    def take(self, views: Ints) -> Marginals:
        floors, ceilings, running = self.bounds
        return Marginals(self.knots[views], Bounds(floors[views], ceilings[views], running[views]), self.whole[views])

    @property
    def at_floor(self) -> Bools:
        """Whether the least value has a chance of its own, as zero does for sparse demand: (views, steps, targets)."""
        return np.asarray(self.knots[..., _LOWEST_QUANTILE] <= self.bounds.floors[:, None])

    def with_means(self, means: Floats) -> Marginals:
        """Shifted to have these means; or at a floor, stretched away from it, so that zeros stay zeros."""
        shifted = self._with_knots(self.knots + np.where(self.at_floor, 0, means - self.mean)[..., None])
        floors = self.bounds.floors[:, None]
        base = np.where(np.isfinite(floors), floors, shifted.mean)
        heights = shifted.knots - base[..., None]
        wanted = np.where(np.isfinite(floors), means - base, 0)
        knots = base[..., None] + heights * ratio(wanted, shifted.mean - base, 1.0)[..., None]
        return self._with_knots(knots).with_rare_values(means)

    def with_rare_values(self, means: Floats) -> Marginals:
        """With the same quantiles, and at a floor, with what they lack of these means beyond the last of them.

        A sale that is too rare to show in any step's quantiles is still to be expected in a sum of many.
        """
        knots = self.knots.copy()
        knots[..., -1] += np.where(self.at_floor, np.maximum(means - self.mean, 0), 0) / _MEAN_WEIGHTS[-1]
        return self._with_knots(knots)

    def quantiles(self) -> Floats:
        """At the `LEVELS`: (views, steps, targets, levels)."""
        return self.knots[..., _LOWEST_QUANTILE:-1]

    def values(self, scores: Floats, rng: np.random.Generator) -> Floats:
        """At scores of (views, steps, targets, paths)."""
        cells = ((scores + np.float32(FARTHEST)) * np.float32(_CELLS_A_UNIT)).astype(np.intp)
        left = _LEFT_KNOTS.take(cells, mode="clip")
        share = _SHARES.take(cells, mode="clip")
        left += len(KNOTS) * np.arange(self.mean.size).reshape(*self.mean.shape, 1)
        values = self.knots.take(left)
        values += share * (self.knots.take(left + 1) - values)
        if self.whole.any():
            # Rounded up or down by lot, which keeps the mean.
            values = np.where(self.whole[:, None, :, None], np.floor(values + rng.random(values.shape)), values)
        return self.bounds.clip(values)

    @property
    def _offsets(self) -> Floats:
        """From the median, so that a large level costs no precision."""
        return self.knots - self.knots[..., _MIDDLE, None]

    def _with_knots(self, knots: Floats) -> Marginals:
        return replace(self, knots=self.bounds.clip(knots))
