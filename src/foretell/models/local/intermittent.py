"""Sparse counts and lumpy demand: the chance of a sale, and the sizes that sales have had."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.core.forecast import LEVELS, Forecast
from foretell.core.model import Abilities
from foretell.models.local import LocalModel, Shard

_MEMORY = 365  # the latest values that count: a year of days. Each view sorts them, so more would be slower
_VIEWS_AT_ONCE = 1_000  # bounds the memory, since each view holds its own copy of those values
# A value weighs as a power of its age plus this offset. That follows a change quickly and still remembers rare events,
# which no single rate of exponential smoothing does.
_AGE_OFFSET = 6  # keeps the newest few values from taking nearly all the weight
_CHANCE_POWER = -1.5
_SIZE_POWER = -1.0  # sizes fade more slowly than the chance, as only the rows with a sale tell of them


@final
@dataclass(frozen=True, kw_only=True)
class Intermittent(LocalModel):
    """For sales that are often zero: the recent chance of a sale, and the sizes that sales have had.

    Its quantiles are values that the series has taken, so counts stay whole.
    """

    shard_size: ClassVar[int] = 200_000  # smaller than a baseline's, since each view costs a sort

    @property
    def abilities(self) -> Abilities:
        return Abilities(trend=False, season=False, counts=True)

    def forecast(self, shard: Shard) -> Forecast:
        flat = shard.values.ravel()
        origins = shard.series * shard.values.shape[1]
        seen = np.flatnonzero(~np.isnan(flat))
        first, stop = np.searchsorted(seen, [origins, origins + shard.lengths])  # each view's part of `seen`
        counts = stop - first
        seen = np.append(seen, 0)  # the extra entry keeps an empty shard indexable
        parts = []
        for start in range(0, len(origins), _VIEWS_AT_ONCE):
            shard.pulse()
            views = slice(start, start + _VIEWS_AT_ONCE)
            depth = np.clip(counts[views].max(), 1, _MEMORY)
            newest_first = stop[views, None] - 1 - np.arange(depth)
            positions = seen.take(newest_first, mode="clip")
            values = np.where(newest_first >= first[views, None], flat[positions], np.nan)
            ages = np.abs(positions[:, :1] - positions)
            parts.append(_distribution(values, ages, shard.horizon))
        return Forecast.joined(parts)


def _distribution(values: Floats, ages: Ints, horizon: int) -> Forecast:
    """The same forecast for every step, from (views, newest first) with NaN where a view has no more."""
    weights = _probabilities(values, ages)
    order = np.argsort(values, axis=1)
    cumulative = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    ranks = np.column_stack([np.argmax(cumulative >= level, axis=1) for level in LEVELS])
    quantiles = np.take_along_axis(values, np.take_along_axis(order, ranks, axis=1), axis=1)
    newest = values[:, :1]
    mean = newest + _sum(weights * np.nan_to_num(values - newest))  # about a value, so that a constant stays exact
    return Forecast(quantiles[:, None, None].repeat(horizon, axis=1), mean[:, None].repeat(horizon, axis=1))


def _probabilities(values: Floats, ages: Ints) -> Floats:
    """That each past value comes next. The sales share the chance of a sale, and the zeros share the rest."""
    seen = ~np.isnan(values)
    zero = values == 0
    sale = seen & ~zero
    age = ages + float(_AGE_OFFSET)
    recency = age**_CHANCE_POWER
    chance = ratio(_sum(sale * recency), _sum(seen * recency))
    size_weights = sale * age**_SIZE_POWER
    return chance * ratio(size_weights, _sum(size_weights), 0.0) + (1 - chance) * ratio(zero, _sum(zero), 0.0)


def _sum(values: Floats | Bools) -> Floats:
    """Each view's sum, added in order so that padding does not change a bit of it: (views, 1)."""
    return np.cumsum(values, axis=1, dtype=float)[:, -1:]
