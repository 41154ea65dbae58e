"""What each value would have been: the trend, the seasons, and the level on both sides of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, first_positive, observed_mean, observed_median, observed_quantiles
from foretell.evaluate.anomalies.seasons import Cycle, season_of
from foretell.evaluate.rows import block_medians, filled, lagged, per_step, side_medians

LOG_OFFSET = 0.1  # of the series' mean, added before a log; with less, its smallest values would seem the wildest
FENCE = 10.0  # times the range of the middle values; a slip is pulled in to here before anything is learned
STEADY = 0.5  # the usual change over the scatter of the changes, from which a series has a trend
_MIDDLE = (0.05, 0.95)
# Values that have the fullest say in their own season, as with two cycles, hide about a third of their noise.
_HIDDEN_NOISE = 0.5


@final
@dataclass(frozen=True, eq=False)
class Scale:
    """Logs for a series whose swings grow with its level, and its own units for any other. Arrays are (series, 1)."""

    in_logs: Bools
    offset: Floats

    @staticmethod
    def of(values: Floats, lag: int) -> Scale:
        """Whichever makes the changes over `lag` steps likelier, as in Box and Cox's method.

        A change's level is a third value. Were it one of its own two, spikes would look like a rising level.
        """
        mean = observed_mean(values, axis=1)[:, None]
        offset = LOG_OFFSET * first_positive(mean, 1.0)
        if 3 * lag > values.shape[1]:
            lag = 1
        changes = values - lagged(values, lag)
        levels = np.maximum(lagged(values, -lag), 0) + offset
        unknown = np.isnan(changes + levels)
        changes[unknown] = np.nan
        levels[unknown] = np.nan
        usual_level = np.exp(observed_mean(np.log(levels), axis=1))
        grows = _mean_deviation(changes / levels) * usual_level < _mean_deviation(changes)
        return Scale((grows & ~(values < 0).any(axis=1))[:, None], offset)

    def forward(self, values: Floats) -> Floats:
        return np.where(self.in_logs, np.log(np.maximum(values, 0) + self.offset), values)

    def back(self, scaled: Floats) -> Floats:
        return np.where(self.in_logs, np.exp(scaled * self.in_logs) - self.offset, scaled)

    def unit(self, values: Floats) -> Floats:
        """What a small step on this scale is worth near these values."""
        return np.where(self.in_logs, np.maximum(values, 0) + self.offset, 1.0)


@final
@dataclass(frozen=True, eq=False)
class Baseline:
    scale: Scale
    pattern: Floats  # (series, time) the trend and the seasons, on that scale
    adjusted: Floats  # the values on that scale, less the pattern
    noise_factor: Floats  # (series, 1) how much larger the noise is than what the pattern leaves

    @staticmethod
    def of(values: Floats, cycles: Sequence[Cycle], lag: int) -> Baseline:
        """The cycles come shortest first, and changes over `lag` steps are free of them."""
        inside = _fenced(values)
        scale = Scale.of(inside, lag)
        scaled = scale.forward(inside)
        pattern = _slope(scaled, lag)[:, None] * np.arange(values.shape[1])
        noise_factor = np.ones(len(values))
        for cycle in cycles:
            season = season_of(scaled - pattern, cycle)
            pattern = pattern + season.values
            noise_factor += _HIDDEN_NOISE * season.own_share
        return Baseline(scale, pattern, scale.forward(values) - pattern, noise_factor[:, None])

    def value_at(self, level: Floats) -> Floats:
        return self.scale.back(self.pattern + level)


@final
@dataclass(frozen=True, eq=False)
class Expectation:
    """What the level before each value foretells, and the level after it. Arrays are (series, time), in its units.

    A value that lies between the two is never odd. So a lasting shift or a turn of the trend blames no value near it.
    """

    lower: Floats  # NaN at a value that has too few others on both sides; in a gap, by the last level
    upper: Floats
    middle: Floats

    @staticmethod
    def of(baseline: Baseline, block: int, count: int) -> Expectation:
        """Each level is the median of `count` blocks of so many steps."""
        medians = block_medians(baseline.adjusted, block)
        before, after = side_medians(medians, count)
        doubt = _doubt(before, after, count + 1)
        # Near an end, the level of the outermost blocks stands in for the side that is missing.
        first, last = _outermost_levels(medians, before, after, count)
        lower = np.fmin.reduce([before, after, first, last]) - doubt
        upper = np.fmax.reduce([before, after, first, last]) + doubt
        lower, upper = (np.where(np.isnan(medians), filled(level), level) for level in (lower, upper))
        length = baseline.adjusted.shape[1]
        levels = (lower, upper, (lower + upper) / 2)
        return Expectation(*(baseline.value_at(per_step(level, block, length)) for level in levels))


def _outermost_levels(medians: Floats, before: Floats, after: Floats, count: int) -> tuple[Floats, Floats]:
    """The first level at the blocks that have none before them, and the last at those with none after; else NaN."""
    starts = np.isnan(medians).argmin(axis=1)[:, None]
    places = np.arange(medians.shape[1])
    first = np.where(np.isnan(before) & (places < starts + count), np.take_along_axis(after, starts, axis=1), np.nan)
    last = np.where(np.isnan(after) & (places >= len(places) - count), before[:, -1:], np.nan)
    return first, last


def _doubt(before: Floats, after: Floats, distance: int) -> Floats:
    """At an end or by a gap there is one level. The other may lie as far from it as is usual, or as it last moved."""
    usual = np.nan_to_num(observed_median(np.abs(after - before)))[:, None]
    moves = np.where(np.isnan(after), before - lagged(before, distance), after - lagged(after, -distance))
    return np.where(np.isnan(before) | np.isnan(after), np.fmax(usual, np.abs(moves)), 0)


def _mean_deviation(values: Floats) -> Floats:
    return observed_mean(np.abs(values - observed_median(values)[:, None]), axis=1)


def _slope(values: Floats, lag: int) -> Floats:
    """For each step; 0 unless it is steady, since a made-up slope would make a still series move."""
    changes = values - lagged(values, lag)
    usual = observed_median(changes)
    return np.where(np.abs(usual) > STEADY * _mean_deviation(changes), usual / lag, 0)


def _fenced(values: Floats) -> Floats:
    low, high = observed_quantiles(values, _MIDDLE)[..., None]
    reach = first_positive(FENCE * (high - low), np.inf)
    return np.asarray(values.clip(low - reach, high + reach))
