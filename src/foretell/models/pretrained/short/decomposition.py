"""A window taken apart into two seasons, rival levels and slopes, and noise, all in units of the series' range."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.models.pretrained.short.seasons import LONGEST_DECAY, PROFILES, SHRUNK, TINY, Season, season

# In steps. Each set runs from the last few values to all of them, and the network chooses.
LEVEL_MEMORIES = (0.01, 1.5, 4, 12, 40, 200)
SLOPE_MEMORIES = (2, 6, 20, 70, 1000)
ERROR_MEMORIES = (6, 48, 1000)
# The rows of `Decomposition.levels`: with no season taken out, then with each profile of each season.
RAW_LEVEL = 0
FIRST_SEASON_LEVELS = 1
SECOND_SEASON_LEVELS = FIRST_SEASON_LEVELS + len(PROFILES)
_LINE_MEMORIES = slice(1, 4)  # those of SLOPE_MEMORIES that also get a fitted line
_NOISE_MEMORY = ERROR_MEMORIES.index(48)
_RAW_NOISE_SHARE = 0.02  # of the raw changes, so that an exact season still leaves a unit to divide by
_NARROWEST = 64  # columns, so that every lag of the summary can be sliced from the shortest series
_FARTHEST_ZERO = 1e4  # ranges; float32 would lose the series beside a larger number
_FILLING_PASSES = 3  # the seasons and the gaps are each estimated from the other


@final
@dataclass(frozen=True, eq=False)
class ScaledWindow:
    """Series less their last value, over their range."""

    origin: Floats  # (series,) the last value, in the user's units, as are the next two
    low: Floats  # (series,) the lowest value less the origin
    high: Floats  # (series,)
    extent: Floats  # (series,) the range, or 1 for a constant
    values: Floats  # (series, ages) with gaps filled, and zeros before the series starts
    seen: Bools  # (series, ages)
    inside: Floats  # (series, ages) 1 from the series' start on
    lengths: Ints  # (series,)
    last_value: Floats  # (series,) over the range
    height: Floats  # (series,) the same, but NaN where the values are of both signs

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def ages(self) -> Floats:
        return np.arange(self.width, dtype=np.float32)

    def mean(self, array: Floats, weights: Floats) -> Floats:
        """Of an array that has lost as many columns as the lag that made it, by weights of (ages, memories)."""
        lag = self.width - array.shape[1]
        totals = np.cumsum(weights, axis=0)[np.maximum(self.lengths - lag - 1, 0)]
        return np.asarray((array * self.inside[:, lag:]) @ weights[: self.width - lag] / totals)

    def error_mean(self, array: Floats) -> Floats:
        """By weights that fade slowly, so that an old shock is not forgotten: (series, ERROR_MEMORIES)."""
        weights = np.asarray((1 + self.ages[:, None] / np.array(ERROR_MEMORIES, np.float32)) ** -2, np.float32)
        return self.mean(array, weights)


@final
@dataclass(frozen=True, eq=False)
class Decomposition:
    window: ScaledWindow
    periods: tuple[int, int]
    first_season: Season  # the shorter
    second_season: Season
    less_first_season: Floats  # (series, ages)
    adjusted: Floats  # (series, ages) less both seasons
    changes: Floats  # (series, ages - 1) of `adjusted`
    raw_moves: Floats  # (series, ages - 1) the absolute changes of the values themselves
    error: Floats  # (series, ERROR_MEMORIES) the mean size of `changes`
    raw_error: Floats  # (series, ERROR_MEMORIES) the mean of `raw_moves`
    noise: Floats  # (series,) a typical step once the seasons are out
    levels: Floats  # (series, rivals, LEVEL_MEMORIES)
    level_ages: Floats  # (series, LEVEL_MEMORIES)
    slopes: Floats  # (series, slopes) none, then by SLOPE_MEMORIES, then of fitted lines


def slope_column(memory: int) -> int:
    """Where in `Decomposition.slopes` the mean change over this memory is."""
    return 1 + SLOPE_MEMORIES.index(memory)


def change(array: Floats, lag: int) -> Floats:
    return array[:, :-lag] - array[:, lag:]


def decompose(rows: Floats, periods: tuple[int, int]) -> Decomposition:
    """The rows are (series, steps), oldest first, with NaN for gaps. Their last column has none."""
    window = _window(rows, periods)
    first_period, second_period = periods
    first = season(window.values, window.seen, window.lengths, window.height, first_period)
    less_first = (window.values - first.fitted) * window.inside
    second = season(less_first, window.seen, window.lengths, window.height, second_period)
    adjusted = (less_first - second.fitted) * window.inside

    changes = change(adjusted, 1)
    raw_moves = np.abs(change(window.values, 1))
    error = window.error_mean(np.abs(changes))
    raw_error = window.error_mean(raw_moves)
    level_weights = _fading(window.ages, LEVEL_MEMORIES)
    levels = [
        window.mean(window.values, level_weights)[:, None],
        _rival_levels(window.mean(less_first, level_weights), first),
        _rival_levels(window.mean(adjusted, level_weights), second),
    ]
    return Decomposition(
        window=window,
        periods=periods,
        first_season=first,
        second_season=second,
        less_first_season=less_first,
        adjusted=adjusted,
        changes=changes,
        raw_moves=raw_moves,
        error=error,
        raw_error=raw_error,
        noise=error[:, _NOISE_MEMORY] + _RAW_NOISE_SHARE * raw_error[:, _NOISE_MEMORY] + 10 * TINY,
        levels=np.concatenate(levels, axis=1),
        level_ages=window.mean(np.broadcast_to(window.ages, window.values.shape), level_weights),
        slopes=_slopes(window, changes),
    )


def _window(rows: Floats, periods: tuple[int, int]) -> ScaledWindow:
    count, steps = rows.shape
    width = max(steps, _NARROWEST)
    origin = rows[:, -1]
    centred = np.full((count, width), np.nan)
    np.subtract(rows[:, ::-1], origin[:, None], out=centred[:, :steps])
    low = np.fmin.reduce(centred, axis=1)
    high = np.fmax.reduce(centred, axis=1)
    extent = np.where(high > low, high - low, 1.0)
    values = (centred / extent[:, None]).astype(np.float32)
    seen = ~np.isnan(values)
    values[~seen] = 0
    lengths = width - seen[:, ::-1].argmax(axis=1)
    inside = (np.arange(width) < lengths[:, None]).astype(np.float32)
    last_value = np.clip(origin / extent, -_FARTHEST_ZERO, _FARTHEST_ZERO).astype(np.float32)
    one_sign = (origin + low >= 0) | (origin + high <= 0)
    height = np.where(one_sign, last_value, np.nan)
    gappy = seen.sum(axis=1) < lengths
    if gappy.any():
        values[gappy] = _filled(values[gappy], seen[gappy], lengths[gappy], height[gappy], periods)
    return ScaledWindow(origin, low, high, extent, values, seen, inside, lengths, last_value, height)


def _filled(values: Floats, seen: Bools, lengths: Ints, height: Floats, periods: tuple[int, int]) -> Floats:
    """Gaps bridged by straight lines with the seasons laid over them."""
    first_period, second_period = periods
    inside = np.arange(values.shape[1]) < lengths[:, None]
    gaps = inside & ~seen
    seen_at = np.flatnonzero(seen)
    gaps_at = np.flatnonzero(gaps)

    def fill(seasonal: Floats) -> None:
        values[gaps] = np.interp(gaps_at, seen_at, (values - seasonal)[seen]) + seasonal[gaps]

    fill(np.zeros_like(values))
    for _ in range(_FILLING_PASSES):
        first = season(values, seen, lengths, height, first_period).fitted
        second = season((values - first) * inside, seen, lengths, height, second_period).fitted
        fill(first + second)
    return values


def _rival_levels(level: Floats, part: Season) -> Floats:
    """The smoothed levels that each rival profile would have left, from those that the shrunk one did."""
    weights = _fading(np.arange(part.period, dtype=np.float32), LEVEL_MEMORIES)
    shifts = (part.profiles[:, SHRUNK, None] - part.profiles) @ (weights / weights.sum(axis=0))
    return np.asarray(level[:, None] + shifts)


def _slopes(window: ScaledWindow, changes: Floats) -> Floats:
    weights = _fading(window.ages, SLOPE_MEMORIES)
    # Weights that rise before they fade give the slope of a fitted line, which the last value's noise hardly moves.
    line_weights = weights[:, _LINE_MEMORIES] * (window.ages[:, None] + 1)
    flat = np.zeros((len(changes), 1), np.float32)
    return np.concatenate([flat, window.mean(changes, weights), window.mean(changes, line_weights)], axis=1)


def _fading(ages: Floats, memories: tuple[float, ...]) -> Floats:
    """Exponential weights: (ages, memories)."""
    decay = ages[:, None] / np.array(memories, np.float32)
    return np.where(decay < LONGEST_DECAY, np.exp(-np.minimum(decay, LONGEST_DECAY)), 0)
