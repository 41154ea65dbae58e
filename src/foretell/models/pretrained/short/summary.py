"""What the trunk reads: a decomposed series as a fixed row of numbers, whatever its length, period and units.

The factors, floors and clips here only bring each number to about unit size.
"""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, Floats
from foretell.models.pretrained.encodings import hat_basis, squashed
from foretell.models.pretrained.short.decomposition import (
    FIRST_SEASON_LEVELS,
    RAW_LEVEL,
    SECOND_SEASON_LEVELS,
    Decomposition,
    change,
    slope_column,
)
from foretell.models.pretrained.short.seasons import PROFILES, SHRUNK, TINY, log_ratio

# How many of the latest values are given one by one. More would show more, and widen the first layer.
_RAW_VALUES = 24
_PARTLY_ADJUSTED_VALUES = 12
_ADJUSTED_VALUES = 40
_CHANGES = 24
_SEASONAL_CHANGES = 12
_FITTED_VALUES = 2
_GAP_FLAGS = 8
# Older values are given as means of blocks: (steps in a block, blocks). The last pair spans the usual context.
_BLOCKS = ((4, 20), (16, 14), (64, 16))
_CYCLE_BLOCKS = 10
_LEVELS = [
    RAW_LEVEL,
    FIRST_SEASON_LEVELS + PROFILES.index("multiplicative, short memory"),
    FIRST_SEASON_LEVELS + PROFILES.index("last cycle"),
    SECOND_SEASON_LEVELS + SHRUNK,
]
_AMPLITUDE_PROFILES = slice(PROFILES.index("smoothed"), PROFILES.index("multiplicative, middle memory"))
_ERROR_LAGS = (2, 3, 4, 6, 12, 24, 48)  # how errors grow with the lag tells noise from a walk and from a trend
_CORRELATION_LAGS = (1, 2, 3, 4)
_DRIFT_MEMORY = 70  # steps; a change is a surprise as far as it differs from the slope over this memory
_LARGEST_SURPRISE = 3  # in units of noise, so that one wild value does not decide a correlation
_LENGTH_KNOTS = np.array([2, 3, 4, 6, 9, 14, 20, 32, 48, 80, 140, 300, 1000])
_PERIOD_KNOTS = np.array([1, 4, 5, 7, 12, 24, 52, 168, 365])


def summary(parts: Decomposition) -> Floats:
    """(series, features)."""
    per_noise = 1 / parts.noise[:, None]
    surprises = (parts.changes - parts.slopes[:, slope_column(_DRIFT_MEMORY), None]) * per_noise
    clipped = np.clip(surprises, -_LARGEST_SURPRISE, _LARGEST_SURPRISE)
    sizes = [
        *_latest_values(parts, per_noise),
        *_block_means(parts, per_noise),
        *_levels_and_bounds(parts, per_noise),
        np.abs(surprises * parts.window.inside[:, 1:]).max(axis=1, keepdims=True),
        parts.window.error_mean(clipped * np.abs(clipped)) * 4,  # the skew
    ]
    statistics = [
        *_error_growth(parts, per_noise),
        *_surprise_statistics(parts, surprises, clipped),
        *_recording_statistics(parts),
        parts.first_season.statistics,
        parts.second_season.statistics,
    ]
    return np.concatenate([squashed(np.concatenate(sizes, axis=1)), *statistics], axis=1, dtype=np.float32)


def _latest_values(parts: Decomposition, per_noise: Floats) -> list[Floats]:
    window = parts.window

    def before_last(array: Floats, count: int) -> Floats:
        return array[:, 1 : 1 + count]

    def less_last(array: Floats, count: int) -> Floats:
        return (before_last(array, count) - array[:, :1]) * before_last(window.inside, count)

    cycle_before = np.arange(_SEASONAL_CHANGES) + parts.first_season.period
    earlier = window.values[:, np.minimum(cycle_before, window.width - 1)]
    seasonal_changes = (window.values[:, :_SEASONAL_CHANGES] - earlier) * (cycle_before < window.lengths[:, None])
    return [
        before_last(window.values, _RAW_VALUES) * per_noise,
        less_last(parts.less_first_season, _PARTLY_ADJUSTED_VALUES) * per_noise,
        less_last(parts.adjusted, _ADJUSTED_VALUES) * per_noise,
        2 * parts.changes[:, :_CHANGES] * before_last(window.inside, _CHANGES) * per_noise,
        seasonal_changes * per_noise,
    ]


def _block_means(parts: Decomposition, per_noise: Floats) -> list[Floats]:
    window = parts.window
    sums = np.zeros((len(window.values), window.width + 1), np.float32)
    np.cumsum((parts.adjusted - parts.adjusted[:, :1]) * window.inside, axis=1, out=sums[:, 1:])

    def blocks(size: int, number: int) -> Floats:
        edges = np.minimum(size * np.arange(number + 1), window.lengths[:, None])
        means = np.diff(np.take_along_axis(sums, edges, axis=1)) / np.maximum(np.diff(edges), 1).astype(np.float32)
        return np.asarray(means * per_noise / size**0.25)

    cycle = max(parts.first_season.period, 2)
    return [blocks(size, number) for size, number in (*_BLOCKS, (cycle, _CYCLE_BLOCKS))]


def _levels_and_bounds(parts: Decomposition, per_noise: Floats) -> list[Floats]:
    window = parts.window
    seasons = (parts.first_season, parts.second_season)
    levels = parts.levels[:, _LEVELS] - parts.adjusted[:, None, :1]
    moved = (parts.raw_moves > TINY) & window.seen[:, 1:] & window.seen[:, :-1]
    smallest_move = np.where(moved, parts.raw_moves, 1).min(axis=1)  # shows rounding
    bounds = [window.low / window.extent, window.high / window.extent, window.last_value, smallest_move]
    amplitudes = [np.abs(part.profiles[:, _AMPLITUDE_PROFILES]).mean(axis=(1, 2)) for part in seasons]
    unbounded = [
        np.stack(bounds, axis=1, dtype=np.float32),
        np.stack(amplitudes, axis=1),
        *(part.fitted[:, :_FITTED_VALUES] for part in seasons),
    ]
    return [
        levels.reshape(len(levels), -1) * per_noise,
        8 * parts.slopes[:, 1:] * per_noise,  # without the first, which is flat
        np.clip(np.concatenate(unbounded, axis=1) * per_noise, -1000, 1000),
        np.clip(window.last_value, -30, 30)[:, None] * 2,
    ]


def _error_growth(parts: Decomposition, per_noise: Floats) -> list[Floats]:
    window = parts.window

    def log_over_noise(error: Floats) -> Floats:
        return log_ratio(error * per_noise + 0.02, 1)

    def at_lag(array: Floats, lag: int) -> Floats:
        if lag >= window.width:
            return np.zeros_like(parts.error)
        error = window.error_mean(np.abs(change(array, lag)))
        return np.asarray(log_over_noise(error) * (window.lengths > lag)[:, None])

    return [
        log_over_noise(parts.error),
        log_over_noise(parts.raw_error) / 2,
        *(at_lag(parts.adjusted, lag) / 2 for lag in _ERROR_LAGS),
        *(at_lag(window.values, lag) / 2 for lag in parts.periods),
        log_over_noise(window.error_mean(np.abs(change(parts.changes, 1)))),
    ]


def _surprise_statistics(parts: Decomposition, surprises: Floats, clipped: Floats) -> list[Floats]:
    """Their variance, the weight of their tails, and their autocorrelations."""
    window = parts.window
    variance = window.error_mean(clipped**2)

    def correlation(lag: int) -> Floats:
        if lag >= clipped.shape[1]:
            return np.zeros_like(variance)
        return 2 * window.error_mean(clipped[:, :-lag] * clipped[:, lag:]) / (variance + 0.01)

    first_period, _ = parts.periods
    return [
        log_ratio(variance + 1e-4, 1) / 3,
        log_ratio(window.error_mean(surprises**2) + 1e-4, variance + 1e-4),
        *(correlation(lag) for lag in (*_CORRELATION_LAGS, first_period)),
    ]


def _recording_statistics(parts: Decomposition) -> list[Floats | Bools]:
    """How often the series stands still, is zero, rises or is missing; and its length and periods."""
    window = parts.window

    def share(flags: Bools) -> Floats:
        return window.error_mean(flags.astype(np.float32))

    periods = hat_basis(np.array(parts.periods), _PERIOD_KNOTS).ravel()
    return [
        2 * share(parts.raw_moves <= TINY),
        2 * share(np.abs(window.values + window.last_value[:, None]) <= TINY),
        2 * share(parts.changes > 0) - 1,
        3 * share(~window.seen),
        ~window.seen[:, 1 : 1 + _GAP_FLAGS],
        np.isnan(window.height)[:, None],
        hat_basis(window.lengths, _LENGTH_KNOTS),
        np.broadcast_to(periods, (len(window.values), len(periods))),
    ]
