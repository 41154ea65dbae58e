"""The bounded part of a series that a smoothing model is estimated on and then run over."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, first_positive, ratio
from foretell.models.local import Shard

_FEWEST = 4  # values to estimate from
_WINDOW = 300  # rows to estimate from, unless the season asks for more
_SEASONS, _FEWEST_SEASONS, _LONGEST_WINDOW = 12, 4, 5_000
_REACH = 10_000  # rows that one estimate serves; cutoffs further from the training part get another


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Segments:
    """Stretches side by side, time first. Each starts with a value and opens with the rows to estimate from.

    A series has one stretch unless its cutoffs lie very far apart. Where a view's stretch lies depends on nothing but
    its own rows and the training part, so other views do not change its forecast.
    """

    values: Floats  # (time, stretches) NaN in gaps and after the end
    trained: Ints  # (stretches,) rows to estimate from
    index: Ints  # (views,) each view's stretch
    lengths: Ints  # (views,) rows of the stretch up to the cutoff; zero for a view that lies before it
    season: int
    horizon: int

    @staticmethod
    def of(shard: Shard) -> Segments:
        window = max(_WINDOW, min(_SEASONS * shard.season, _LONGEST_WINDOW), _FEWEST_SEASONS * shard.season)
        width, flat = shard.values.shape[1], shard.values.ravel()
        trained, origins = shard.trained[shard.series], shard.series * width
        stops = np.maximum(trained + (shard.lengths - trained) // _REACH * _REACH, np.minimum(trained, window))
        _, first, index = np.unique(shard.series * (width + 1) + stops, return_index=True, return_inverse=True)

        # From here on, positions count through `flat`.
        origin, cutoffs = origins[first], origins + shard.lengths
        seen = np.concatenate([[-1], np.flatnonzero(~np.isnan(flat)), [len(flat)]])
        stop = np.maximum(seen[np.searchsorted(seen, origin + stops[first]) - 1] + 1, origin)
        start = np.minimum(seen[np.searchsorted(seen, np.maximum(stop - window, origin))], stop)
        end = stop.copy()
        np.maximum.at(end, index, np.where((stop > start)[index], cutoffs, 0))
        positions = start + np.arange(max(1, (end - start).max()))[:, None]
        return Segments(
            values=np.where(positions < end, flat.take(positions, mode="clip"), np.nan),
            trained=stop - start,
            index=index,
            lengths=np.maximum(np.minimum(cutoffs, end[index]) - start[index], 0),
            season=shard.season,
            horizon=shard.horizon,
        )

    @cached_property
    def training(self) -> Floats:
        """The rows to estimate from: (time, stretches)."""
        rows = np.arange(max(1, self.trained.max()))
        return np.where(rows[:, None] < self.trained, self.values[: len(rows)], np.nan)

    @cached_property
    def count(self) -> Ints:
        """Values to estimate from: (stretches,)."""
        return np.asarray(np.sum(~np.isnan(self.training), axis=0))

    @cached_property
    def lowest(self) -> Floats:
        return np.asarray(np.nan_to_num(np.fmin.reduce(self.training)))

    @cached_property
    def scale(self) -> Floats:
        return first_positive(np.fmax.reduce(self.training) - self.lowest, np.abs(self.lowest), 1.0)

    @cached_property
    def proportional(self) -> Bools:
        """Where ratios mean something: values are above zero, and move by enough to tell a product from a sum."""
        moves = np.fmax.reduce(self.training) > 1.03 * self.lowest
        return np.asarray(moves & (self.lowest > 1e-4 * self.scale))

    @property
    def answered(self) -> Bools:
        """The views that have enough to go on."""
        return (self.count[self.index] >= _FEWEST) & (self.lengths > 0)

    @property
    def positions(self) -> Ints:
        """Where in its stretch each forecast lies: (views, steps)."""
        return self.lengths[:, None] + np.arange(self.horizon)

    @cached_property
    def ahead(self) -> Ints:
        """How far each forecast lies past the last value, which a gap may precede: (views, steps)."""
        rows = np.arange(len(self.values))[:, None]
        last = np.maximum.accumulate(np.where(np.isnan(self.values), 0, rows))[self.lengths - 1, self.index]
        return np.clip(self.lengths - 1 - last, 0, _WINDOW)[:, None] + np.arange(1, self.horizon + 1)


def total(values: Floats) -> Floats:
    """The sum over the first axis, gaps aside. It adds in order, so rows of padding do not change a bit of it."""
    filled = np.array(values, dtype=float, order="C")
    filled[np.isnan(filled)] = 0
    # NumPy adds whole rows one after another, but a lone column in pairs.
    return np.asarray(filled.sum(axis=0) if filled.size > len(filled) else filled.cumsum(axis=0)[-1])


def shares(scores: Floats) -> Floats:
    """Weights over the first axis in proportion to `exp(scores)`. NaN where no score is finite."""
    usable = np.where(np.isfinite(scores), scores, np.nan)
    weights = np.nan_to_num(np.exp(usable - np.fmax.reduce(usable)))
    return ratio(weights, total(weights))
