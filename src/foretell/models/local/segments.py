"""The bounded part of a series that a smoothing model is estimated on and then run over."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, first_positive
from foretell.core.arrays.ragged import position_keys
from foretell.models.local import Shard

_FEWEST_VALUES = 4  # with fewer, a level and a slope leave almost no errors to measure
# The window is the rows to estimate from. A longer one steadies the estimate, but is slower and leans on older rows.
WINDOW = 300  # unless the season asks for more
_SEASONS = 12  # cycles that the window grows to hold, up to _LONGEST_WINDOW rows
_LONGEST_WINDOW = 5_000
_FEWEST_SEASONS = 4  # cycles that it holds however long they are, since a pattern's noise is how it varies between them
_REACH = 10_000  # rows that one estimate serves; cutoffs further from the training part get another
_LONGEST_GAP = 300  # rows of a gap before the cutoff that widen the intervals; it bounds the steps worked out
_LEAST_RANGE = 1.03  # the highest value over the lowest; within less, a product and a sum look the same
_NEARLY_ZERO = 1e-4  # of the scale; the logarithm of a value below it would dwarf all the others


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Segments:
    """Segments side by side, time first. Each starts with a value and opens with the rows to estimate from.

    A series has one segment unless its cutoffs lie very far apart. Where a view's segment lies depends on nothing but
    its own rows and the training part, so other views do not change its forecast.
    """

    values: Floats  # (time, segments) NaN in gaps and after the end
    trained: Ints  # (segments,) rows to estimate from
    series: Ints  # (segments,) the shard's series that each lies in
    starts: Ints  # (segments,) and its first row there
    index: Ints  # (views,) each view's segment
    lengths: Ints  # (views,) rows of the segment up to the cutoff; zero for a view that lies before it
    season: int
    horizon: int

    @staticmethod
    def of(shard: Shard, window: int = WINDOW) -> Segments:
        window = max(window, min(_SEASONS * shard.season, _LONGEST_WINDOW), _FEWEST_SEASONS * shard.season)
        # Where each view's estimate ends: with the training part, or a whole number of reaches from there.
        trained = shard.trained[shard.series]
        reaches = (shard.lengths - trained) // _REACH
        stops = np.maximum(trained + reaches * _REACH, np.minimum(trained, window))
        _, first_view, index = np.unique(position_keys(shard.series, stops), return_index=True, return_inverse=True)

        # From here on, positions count through `flat`.
        flat = shard.values.ravel()
        origins = shard.series * shard.values.shape[1]
        cutoffs = origins + shard.lengths
        start, stop = _windows(flat, origins[first_view], (origins + stops)[first_view], window)
        end = stop.copy()  # becomes the segment's last cutoff, unless it has nothing to estimate from
        np.maximum.at(end, index, np.where((stop > start)[index], cutoffs, 0))
        positions = start + np.arange(max(1, (end - start).max()))[:, None]
        return Segments(
            values=np.where(positions < end, flat.take(positions, mode="clip"), np.nan),
            trained=stop - start,
            series=shard.series[first_view],
            starts=start - origins[first_view],
            index=index,
            lengths=np.maximum(np.minimum(cutoffs, end[index]) - start[index], 0),
            season=shard.season,
            horizon=shard.horizon,
        )

    def columns(self, known: Floats) -> Floats:
        """From a shard's known columns to (time + horizon, columns, segments)."""
        rows = np.minimum(self.starts + np.arange(len(self.values) + self.horizon)[:, None], known.shape[1] - 1)
        return np.ascontiguousarray(known[self.series, rows].swapaxes(1, 2), dtype=float)

    @cached_property
    def training(self) -> Floats:
        """The rows to estimate from: (time, segments)."""
        rows = np.arange(max(1, self.trained.max()))
        return np.where(rows[:, None] < self.trained, self.values[: len(rows)], np.nan)

    @cached_property
    def count(self) -> Ints:
        """Values to estimate from: (segments,)."""
        return np.asarray(np.sum(~np.isnan(self.training), axis=0))

    @cached_property
    def lowest(self) -> Floats:
        """The least value to estimate from: (segments,)."""
        return np.asarray(np.nan_to_num(np.fmin.reduce(self.training)))

    @cached_property
    def scale(self) -> Floats:
        """The range of the values to estimate from, or a constant's size: (segments,)."""
        return first_positive(np.fmax.reduce(self.training) - self.lowest, np.abs(self.lowest), 1.0)

    @cached_property
    def proportional(self) -> Bools:
        """Where ratios mean something: values are above zero, and move by enough to tell a product from a sum."""
        moves = np.fmax.reduce(self.training) > _LEAST_RANGE * self.lowest
        return np.asarray(moves & (self.lowest > _NEARLY_ZERO * self.scale))

    @property
    def answered(self) -> Bools:
        """The views that have enough to go on."""
        return (self.count[self.index] >= _FEWEST_VALUES) & (self.lengths > 0)

    @property
    def positions(self) -> Ints:
        """Where in its segment each forecast lies: (views, steps)."""
        return self.lengths[:, None] + np.arange(self.horizon)

    @cached_property
    def ahead(self) -> Ints:
        """How far each forecast lies past the last value, which a gap may precede: (views, steps)."""
        rows = np.arange(len(self.values))[:, None]
        last = np.maximum.accumulate(np.where(np.isnan(self.values), 0, rows))[self.lengths - 1, self.index]
        gap = np.clip(self.lengths - 1 - last, 0, _LONGEST_GAP)
        return gap[:, None] + np.arange(1, self.horizon + 1)


def _windows(flat: Floats, origins: Ints, limits: Ints, window: int) -> tuple[Ints, Ints]:
    """The start and stop of the last `window` rows from each origin to its limit, with no gap at either end."""
    seen = np.concatenate([[-1], np.flatnonzero(~np.isnan(flat)), [len(flat)]])  # so that every search finds an entry
    last_seen = seen[np.searchsorted(seen, limits) - 1]
    stop = np.maximum(last_seen + 1, origins)
    first_seen = seen[np.searchsorted(seen, np.maximum(stop - window, origins))]
    return np.minimum(first_seen, stop), stop
