"""How far each value lies from the level just before it, once the season is out, and how far is too far."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import (
    Bools,
    Floats,
    Ints,
    first_positive,
    observed_mean,
    observed_median,
    observed_quantiles,
    ratio,
)

LEVEL_STEPS = 5  # the level is their median, which two odd values cannot move
LEVEL_LAG = 3  # steps by which that median trails a steady trend
FEWEST_VALUES = 8  # in the training part; with fewer, nothing can be called unusual
MOST_CYCLES = 20  # the latest, from which a season's shape is taken
OVERFIT = 1.0  # over the count of cycles: the share by which their median shape hides their noise
LONGEST_SHAPE = 2016  # a week of five-minute steps
# Logs are taken of the value plus an offset, in medians of the values above zero. It grows with the share of zeros,
# so that a zero is a great fall only where zeros are rare.
OFFSET_OF_MEDIAN = 0.05
OFFSET_PER_ZEROS = 2.0
# The yardstick is the largest departure in a typical block of the training part, so a series that is spiky by nature
# has a long one. Up to a third of the blocks may hold an event without moving it.
BLOCKS = 12
LONGEST_BLOCK = 500
TYPICAL_BLOCK = 0.67
# The threshold is this many yardsticks, plus the second over the count of values. For normal noise that is six to seven
# standard deviations from twenty values on.
YARDSTICKS = 2.6
FEW_VALUES = 60.0
RARE_ZEROS = 0.05  # a share at which two in a row come by chance once in 400 steps
STILL_CHANGE = 0.25  # the threshold of a series that seldom moves, as a share of its level
SPARSE_SALE = 30.0  # times the median sale; lumpy demand often brings several times it


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Departures:
    """Arrays are (series, time) or (series,). Where a series is never negative, they are on the scale of logs."""

    adjusted: Floats  # without the season; NaN in gaps and at steps that are always closed
    season: Floats
    expected: Floats  # from the values before each
    drift: Floats  # for each step
    threshold: Floats  # infinite where nothing can be judged
    offset: Floats  # added before the log; NaN where there is no log
    persistent: Bools  # the last value foretells better than the level, as in a random walk, so a jump tends to last
    still: Bools  # most values repeat the one before, as list prices do

    @staticmethod
    def of(values: Floats, trained: Ints, seasons: tuple[int, ...], sparse: Bools) -> Departures:
        """All that is learned comes from the first `trained` values of each series."""
        in_training = np.arange(values.shape[1]) < trained[:, None]
        training = np.where(in_training, values, np.nan)
        offset, median_positive = _log_offsets(training)
        logs = np.log(np.maximum(values, 0) + offset[:, None])
        scaled = np.where(np.isnan(offset)[:, None], values, logs)

        season, cycles = _best_season(np.where(in_training, scaled, np.nan), trained, seasons)
        adjusted = scaled - season
        adjusted[(values == 0) & _mostly_zero(training, trained, seasons[0]) & ~sparse[:, None]] = np.nan
        filled = _filled(adjusted)
        level = _trailing_median(filled, observed_median(np.where(in_training, filled, np.nan)[:, :FEWEST_VALUES]))
        # The first values are compared with those after them, which a trend has moved, so they get half the benefit.
        level[:, :LEVEL_STEPS] = (level + filled)[:, :LEVEL_STEPS] / 2
        misses = np.where(in_training, adjusted - level, np.nan)
        trend = np.nan_to_num(observed_median(misses))
        sizes = np.abs(misses - trend[:, None])
        changes = np.diff(filled, axis=1, prepend=np.nan)
        moves = np.where(np.isnan(sizes), np.nan, np.abs(changes - trend[:, None] / LEVEL_LAG))

        count = (~np.isnan(sizes)).sum(axis=1)
        least = np.where(np.isnan(offset), STILL_CHANGE * np.abs(observed_median(training)), np.log1p(STILL_CHANGE))
        yardstick = _yardstick(sizes, trained) * (1 + OVERFIT / cycles)
        still = ~(yardstick > 1e-9 * least)
        threshold = np.where(still, least, yardstick * (YARDSTICKS + ratio(FEW_VALUES, count)))
        threshold = np.where(sparse, np.maximum(threshold, np.log1p(SPARSE_SALE * median_positive / offset)), threshold)
        adjusted = adjusted - _improbable_zeros(values, training) * np.nan_to_num(threshold)[:, None]
        return Departures(
            adjusted=adjusted,
            season=season,
            expected=level + trend[:, None],
            drift=trend / LEVEL_LAG,
            threshold=np.where((count >= FEWEST_VALUES) & (threshold > 0), threshold, np.inf),
            offset=offset,
            persistent=observed_median(moves) < observed_median(sizes),
            still=still | (observed_median(moves) == 0),
        )


def _improbable_zeros(values: Floats, training: Floats) -> Bools:
    """Each zero that follows another, where zeros are rare. Among small counts, one alone is not far enough out."""
    rare = (training == 0).sum(axis=1) < RARE_ZEROS * (~np.isnan(training)).sum(axis=1)
    positive = ~(training < 0).any(axis=1)
    repeated = np.zeros(values.shape, dtype=bool)
    repeated[:, 1:] = (values[:, 1:] == 0) & (values[:, :-1] == 0)
    return np.asarray(repeated & (rare & positive)[:, None])


def _log_offsets(training: Floats) -> tuple[Floats, Floats]:
    """NaN for a series that goes below zero or never above it. Also the median of the values above zero."""
    median = observed_median(np.where(training > 0, training, np.nan))
    seen = (~np.isnan(training)).sum(axis=1)
    zero_share = ratio((training == 0).sum(axis=1), seen, 0.0)
    # One entry with a wrong sign is a wild value like any other.
    signed = (training < 0).sum(axis=1) > np.maximum(1, 0.01 * seen)
    return np.where(signed, np.nan, median * (OFFSET_OF_MEDIAN + OFFSET_PER_ZEROS * zero_share)), median


def _best_season(training: Floats, trained: Ints, seasons: tuple[int, ...]) -> tuple[Floats, Floats]:
    """At each time, the shape of whichever season leaves the smallest changes, or none; and its count of cycles."""
    best = np.zeros_like(training)
    best_cycles = np.full(len(training), np.inf)
    least = _roughness(training)
    for season in seasons:
        if not 1 < season <= min(LONGEST_SHAPE, trained.max() // 2):
            continue
        shape = _season_shape(training, trained, season)
        cycles = np.clip(trained / season, 2, MOST_CYCLES)
        roughness = _roughness(training - shape) * (1 + OVERFIT / cycles)
        better = (roughness < least) & (trained >= 2 * season)
        best[better] = shape[better]
        best_cycles[better] = cycles[better]
        least = np.where(better, roughness, least)
    return best, best_cycles


def _roughness(values: Floats) -> Floats:
    """Roots, so that one wild value does not decide."""
    return observed_mean(np.sqrt(np.abs(np.diff(values, axis=1))), axis=1) ** 2


def _cycles(training: Floats, trained: Ints, season: int) -> Floats:
    """The last cycles of each training part: (series, cycles, season)."""
    count = min(-(-training.shape[1] // season), MOST_CYCLES)
    positions = trained[:, None] + np.arange(-count * season, 0)
    values = np.take_along_axis(training, positions.clip(0), axis=1)
    return np.where(positions < 0, np.nan, values).reshape(len(training), count, season)


def _repeated(cycle: Floats, trained: Ints, length: int) -> Floats:
    """A cycle of `_cycles` at each time."""
    return np.take_along_axis(cycle, (np.arange(length) - trained[:, None]) % cycle.shape[1], axis=1)


def _season_shape(training: Floats, trained: Ints, season: int) -> Floats:
    """Medians throughout, so that an event in one cycle is no part of it."""
    cycles = _cycles(training, trained, season)
    slope = np.nan_to_num(observed_median(np.diff(cycles, axis=1).reshape(len(cycles), -1))) / season
    cycles = cycles - slope[:, None, None] * np.arange(season)
    shape = np.zeros((len(cycles), season))
    for _ in range(2):
        levels = observed_median(cycles - shape[:, None])
        swings = (cycles - levels[..., None]).swapaxes(1, 2)
        # Of two middle values the one nearer zero is taken, since their mean would keep half of an event.
        low, high = observed_quantiles(swings, (0.5 - 1e-9, 0.5 + 1e-9))
        two_only = (~np.isnan(swings)).sum(axis=2) <= 2
        shape = np.nan_to_num(np.where(two_only, np.clip(0, low, high), (low + high) / 2))
    return _repeated(shape, trained, training.shape[1])


def _mostly_zero(training: Floats, trained: Ints, season: int) -> Bools:
    """The steps of the season that are closed as a rule, while others are open."""
    if not 1 < season <= LONGEST_SHAPE or not (training == 0).any():
        return np.zeros(training.shape, dtype=bool)
    usual = observed_quantiles(_cycles(training, trained, season).swapaxes(1, 2), (0.75,))[0]
    closed = (usual == 0) & (usual > 0).any(axis=1, keepdims=True)
    return _repeated(closed.astype(float), trained, training.shape[1]).astype(bool)


def _filled(values: Floats) -> Floats:
    last_seen = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[1])), axis=1)
    return np.take_along_axis(values, last_seen, axis=1)


def _trailing_median(values: Floats, start: Floats) -> Floats:
    """Of the five values before each, by a network of comparisons. Before a series starts, they are `start`."""
    padded = np.column_stack([np.repeat(start[:, None], LEVEL_STEPS, axis=1), values])
    a, b, c, d, e = (padded[:, lag : lag + values.shape[1]] for lag in range(LEVEL_STEPS))
    second = np.maximum(np.minimum(a, b), np.minimum(c, d))
    third = np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.maximum(np.minimum(second, third), np.minimum(np.maximum(second, third), e))


def _yardstick(sizes: Floats, trained: Ints) -> Floats:
    block = np.clip(trained // BLOCKS, 1, LONGEST_BLOCK)
    numbers = np.arange(sizes.shape[1]) // block[:, None]
    starts = np.flatnonzero(np.diff(numbers, axis=1, prepend=-1))
    largest = np.full((len(sizes), numbers.max() + 1), np.nan)
    largest[starts // sizes.shape[1], numbers.ravel()[starts]] = np.fmax.reduceat(sizes.ravel(), starts)
    return first_positive(observed_quantiles(largest, (TYPICAL_BLOCK,))[0], 0.0)
