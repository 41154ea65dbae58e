"""Series of about one length, side by side, with what every test of them needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, observed_mean, observed_median
from foretell.evaluate.anomalies.baseline import Baseline
from foretell.evaluate.anomalies.seasons import Cycle

# A level is a median of blocks. Longer ones show more of a long event, and shorter ones follow a wandering level.
LEVEL_BLOCKS = 64  # in the series, unless they would then be longer than a season
LEVEL_STEPS = 4  # that a block may have where the season is shorter
# Habits are judged by each block's peak. A block holds a season if it can, so that a nightly job is in every one.
HABIT_BLOCKS = 12  # the fewest in a series
HABIT_STEPS = 14  # that a block may have where the season is shorter
SHORTEST_BLOCK = 2

FEWEST_CHANGES = 10  # for the smallest of them to show how finely a series is measured
FINE = 0.01  # of its size: how finely a series is taken to be measured where it does not show that
RESOLUTIONS = 2.5  # that any value may be out, since small counts are skewed and rounded values jump
LUMPY_RESOLUTIONS = 6.0  # in a series that is mostly zero, whose few values say little of how large one may be
ROUNDING = 0.1  # of the resolution
NEGLIGIBLE = 0.03  # of the median change from step to step; it sets the limit only where there is no noise


@final
@dataclass(frozen=True, eq=False)
class Batch:
    values: Floats  # (series, time), ending together
    cycles: Sequence[Cycle]  # that fit twice, shortest first
    strictness: float  # every limit is multiplied by it

    @property
    def length(self) -> int:
        return int(self.values.shape[1])

    @property
    def main_cycle(self) -> Cycle | None:
        return self.cycles[0] if self.cycles else None

    @property
    def level_block(self) -> int:
        return int(np.clip(self.length // LEVEL_BLOCKS, SHORTEST_BLOCK, max(self._season, LEVEL_STEPS)))

    @property
    def habit_block(self) -> int:
        return int(np.clip(self.length // HABIT_BLOCKS, SHORTEST_BLOCK, max(self._season, HABIT_STEPS)))

    @cached_property
    def baseline(self) -> Baseline:
        whole = [each.period for each in self.cycles if each.level_steps == each.period <= self.length // 3]
        return Baseline.of(self.values, self.cycles, max(whole, default=self._season))

    @cached_property
    def size(self) -> Floats:
        """(series, 1) the median value, or the mean where that is 0."""
        sizes = np.abs(self.values)
        median = observed_median(sizes)
        return np.where(median > 0, median, observed_mean(sizes, axis=1))[:, None]

    @cached_property
    def resolution(self) -> Floats:
        """(series, 1) the least change that means anything, such as 1 for counts."""
        changes = np.abs(np.diff(self.values, axis=1))
        smallest = np.fmin.reduce(np.where(changes > 0, changes, np.nan), axis=1, keepdims=True)
        is_whole = ~(self.values % 1 > 0).any(axis=1, keepdims=True)
        assumed = np.where(is_whole, 1.0, FINE * self.size)
        is_shown = (changes > 0).sum(axis=1, keepdims=True) >= FEWEST_CHANGES
        negligible = NEGLIGIBLE * observed_median(changes)[:, None]
        return np.asarray(np.fmax(np.where(is_shown, smallest, assumed), negligible))

    @cached_property
    def least_departure(self) -> Floats:
        """(series, 1) what is never odd, even where there is no noise."""
        is_lumpy = observed_median(np.abs(self.values))[:, None] == 0
        return np.where(is_lumpy, LUMPY_RESOLUTIONS, RESOLUTIONS) * self.resolution

    @cached_property
    def never_negative(self) -> Bools:
        """(series, 1)"""
        return np.asarray(~(self.values < 0).any(axis=1, keepdims=True))

    def without_rounding(self, differences: Floats, unit: Floats | float = 1.0) -> Floats:
        """With 0 for those that are far below the resolution, so that a series that holds still is seen to."""
        return np.where(np.abs(differences) * unit < ROUNDING * self.resolution, 0, differences)

    @property
    def _season(self) -> int:
        return self.cycles[0].period if self.cycles else 1


@final
class Ranges(NamedTuple):
    """Where each value should have been. Arrays are (series, time), in its units."""

    expected: Floats
    low: Floats
    high: Floats

    def missed(self, values: Floats) -> Bools:
        return (values < self.low) | (values > self.high)

    def where(self, kept: Bools, other: Ranges) -> Ranges:
        return Ranges(*(np.where(kept, ours, theirs) for ours, theirs in zip(self, other, strict=True)))
