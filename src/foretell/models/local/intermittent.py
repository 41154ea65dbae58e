"""Sparse counts and lumpy demand: the chance of a sale, and the sizes that sales have had."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.core.forecast import LEVELS, Forecast
from foretell.core.model import Abilities
from foretell.models.local import LocalModel, Shard

_MEMORY = 365  # values
_VIEWS_AT_ONCE = 1_000
# A value weighs as a power of its age plus this lead. That follows a change quickly and still remembers rare events,
# which no single rate of exponential smoothing does.
_LEAD = 6
_CHANCE_POWER, _SIZE_POWER = -1.5, -1.0


@final
@dataclass(frozen=True, kw_only=True)
class Intermittent(LocalModel):
    """For sales that are often zero: the recent chance of a sale, and the sizes that sales have had.

    Its quantiles are values that the series has taken, so counts stay whole.
    """

    shard_size: ClassVar[int] = 200_000

    @property
    def abilities(self) -> Abilities:
        return Abilities(trend=False, season=False, counts=True)

    def forecast(self, shard: Shard) -> Forecast:
        flat, origins = shard.values.ravel(), shard.series * shard.values.shape[1]
        seen = np.append(np.flatnonzero(~np.isnan(flat)), 0)  # the extra entry keeps an empty shard indexable
        first, stop = np.searchsorted(seen[:-1], [origins, origins + shard.lengths])
        parts = []
        for start in range(0, len(origins), _VIEWS_AT_ONCE):
            shard.pulse()
            views = slice(start, start + _VIEWS_AT_ONCE)
            recent = stop[views, None] - 1 - np.arange(np.clip((stop - first)[views].max(), 1, _MEMORY))
            positions = seen.take(recent, mode="clip")
            values = np.where(recent >= first[views, None], flat[positions], np.nan)
            parts.append(_distribution(values, np.abs(positions[:, :1] - positions), shard.horizon))
        return Forecast.joined(parts)


def _distribution(values: Floats, ages: Ints, horizon: int) -> Forecast:
    """The same forecast for every step, from (views, newest first) with NaN where a view has no more."""
    seen, age = ~np.isnan(values), ages + float(_LEAD)
    zero, sale = values == 0, seen & (values != 0)
    recency, sizes = age**_CHANCE_POWER, sale * age**_SIZE_POWER
    chance = ratio(_sum(sale * recency), _sum(seen * recency))
    weights = chance * ratio(sizes, _sum(sizes), 0.0) + (1 - chance) * ratio(zero, _sum(zero), 0.0)

    order = np.argsort(values, axis=1)
    below = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    ranks = np.column_stack([np.argmax(below >= level, axis=1) for level in LEVELS])
    quantiles = np.take_along_axis(values, np.take_along_axis(order, ranks, axis=1), axis=1)
    mean = values[:, :1] + _sum(weights * np.nan_to_num(values - values[:, :1]))
    return Forecast(quantiles[:, None, None].repeat(horizon, axis=1), mean[:, None].repeat(horizon, axis=1))


def _sum(values: Floats | Bools) -> Floats:
    """Each view's sum, added in order so that padding does not change a bit of it: (views, 1)."""
    return np.cumsum(values, axis=1, dtype=float)[:, -1:]
