"""The series as a whole, and its latest steps at their own resolution, as a fixed row of numbers.

The factors, floors and clips here only bring each number to about unit size.
"""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, Floats
from foretell.models.pretrained.encodings import hat_basis, squashed
from foretell.models.pretrained.long.folding import MOST_CYCLES, WEEK
from foretell.models.pretrained.long.reading.cycles import MONTH, NO_FLOOR, Cycles, sampled
from foretell.models.pretrained.long.reading.errors import Errors
from foretell.models.pretrained.long.reading.last_year import LastYear, likeness
from foretell.models.pretrained.long.reading.offsets import LAST_CYCLE, STATES, Offsets
from foretell.models.pretrained.long.reading.statistics import (
    earlier,
    fading_weights,
    log_size,
    observed_quantiles,
    row_means,
    weighted_means,
)

# The latest steps are a week of cycles or so. More would steady their statistics, and take longer.
_LATEST_CYCLES = 8
_FEWEST_LATEST_STEPS = 192
_BLOCKS = 13  # means of the latest steps, each over a longer span than the last, that reach two cycles back
_LEAST_BLOCK_REACH = 48  # steps
_SINGLE_STEPS = 8  # that are given one by one
_GAP_FLAGS = 4
# How a series' changes grow with the lag tells noise from a walk and from a trend.
_STEP_LAGS = np.array([1, 2, 3, 4, 5, 6, 10])  # at least
_CYCLE_SHARE_LAGS = np.array([0, 0, 0, 1 / 12, 1 / 6, 1 / 3, 1 / 2])
_CYCLE_LAGS = (1, 2, 3, 5, 7, 14, 28)
_CYCLE_MEMORIES = (8, 100)
_SINGLE_CYCLES = 10  # whose means are given one by one
_LARGEST_SURPRISE = 4  # in units of a step's noise, so that one wild value does not decide a correlation
_VALUE_LEVELS = (0, 0.03, 0.1, 0.3, 0.7, 0.9, 0.97, 1)
_RESIDUAL_LEVELS = (0.03, 0.1, 0.3, 0.7, 0.9, 0.97)
_LENGTH_KNOTS = np.array([2, 4, 8, 16, 32, 64])
_PERIOD_KNOTS = np.array([4, 7, 12, 24, 96, 288, 1440])
_POSITION_KNOTS = np.array([1, 7, 13, 24])


def summary(cycles: Cycles, errors: Errors, offsets: Offsets, profile_offsets: Floats, year: LastYear) -> Floats:
    """(series, features)."""
    count = len(cycles.values)
    noise = errors.noise[:, None]
    parts = [
        log_size(errors.faded.reshape(count, -1) / noise),
        log_size(noise),
        squashed(profile_offsets[..., :STATES].reshape(count, -1) / noise),
        *_latest_values(cycles, errors),
        *_step_statistics(cycles, errors),
        *_level_statistics(cycles, noise, offsets),
        *_distribution(cycles, noise),
        *_shape(cycles),
        likeness(year, cycles),
    ]
    return np.concatenate(parts, axis=1, dtype=np.float32)


def _latest(array: Floats | Bools) -> Floats:
    """(series, ages), from (series, cycles, phases)."""
    steps = max(_LATEST_CYCLES * array.shape[2], _FEWEST_LATEST_STEPS)
    return np.asarray(array.reshape(len(array), -1)[:, :steps], np.float32)


def _latest_values(cycles: Cycles, errors: Errors) -> list[Floats]:
    values = _latest(cycles.values)
    residuals = _latest(cycles.residuals)
    step_noise = errors.step_noise[:, None]
    reach = max(2 * cycles.folding.period, _LEAST_BLOCK_REACH)
    stops = np.maximum(np.geomspace(1, reach, _BLOCKS).round(), np.arange(_BLOCKS) + 1)
    starts = np.concatenate([[0], stops[:-1]])
    ages = np.arange(reach)[:, None]
    blocks = (((ages >= starts) & (ages < stops)) / (stops - starts)).astype(np.float32)
    return [
        squashed(residuals[:, :reach] @ blocks / errors.noise[:, None]),
        squashed(values[:, :reach] @ blocks),
        squashed(np.diff(residuals[:, : _SINGLE_STEPS + 1]) / step_noise),
        squashed((values[:, 1:_SINGLE_STEPS] - values[:, :1]) / step_noise),
        1 - _latest(cycles.seen)[:, 1:_GAP_FLAGS],
    ]


def _step_statistics(cycles: Cycles, errors: Errors) -> list[Floats]:
    """Each over the last part of a cycle, and over all the latest steps."""
    values = _latest(cycles.values)
    residuals = _latest(cycles.residuals)
    seen = _latest(cycles.seen)
    period = cycles.folding.period
    weights = fading_weights(seen.shape[1], (max(period / 6, 4), seen.shape[1]))

    def mean(array: Floats | Bools, lag: int) -> Floats:
        """Of an array that has lost as many columns as the lag that made it."""
        pairs = seen[:, lag:] * seen[:, :-lag] if lag else seen
        return weighted_means(np.asarray(array, np.float32), pairs, weights[lag:])

    lags = np.maximum((period * _CYCLE_SHARE_LAGS).round().astype(int), _STEP_LAGS)
    changes = [mean(np.abs(residuals[:, lag:] - residuals[:, :-lag]), lag) for lag in lags]
    surprises = -np.diff(residuals) / errors.step_noise[:, None]
    clipped = np.clip(surprises, -_LARGEST_SURPRISE, _LARGEST_SURPRISE)
    variance = mean(clipped**2, 1) + 1e-3
    covariances = [mean(clipped[:, lag:] * clipped[:, :-lag], lag + 1) for lag in (1, 2)]
    return [
        *(log_size(change / errors.noise[:, None]) for change in changes),
        *(2 * np.clip(covariance / variance, -1, 1) for covariance in covariances),
        log_size(variance),
        log_size(mean(surprises**2, 1)) / 2,
        4 * mean(surprises > 0, 1) - 2,
        2 * mean(np.abs(np.diff(values)) < 1e-5, 1),  # standing still
        2 * mean(np.abs(values - cycles.floor[:, None]) < 1e-3, 0),  # at zero
        3 * (1 - seen @ weights / weights.sum(axis=0)),
    ]


def _level_statistics(cycles: Cycles, noise: Floats, offsets: Offsets) -> list[Floats]:
    # Only a week has enough repeats in the window for its medians not to swallow the level.
    means = row_means(cycles.residuals) if cycles.folding.positions == WEEK else cycles.means
    present = cycles.coverage > 0
    weights = fading_weights(cycles.count, _CYCLE_MEMORIES)
    changes = [
        weighted_means(np.abs(means - earlier(means, lag)), cycles.coverage * earlier(cycles.coverage, lag), weights)
        for lag in _CYCLE_LAGS
    ]
    latest = ((means - means[:, :1]) * present)[:, 1:_SINGLE_CYCLES]
    weeks = np.zeros((len(means), MOST_CYCLES // WEEK), np.float32)
    levels = ((cycles.levels - offsets.now[:, LAST_CYCLE, None]) * present)[:, WEEK // 2 :: WEEK]
    weeks[:, : levels.shape[1]] = levels
    return [*(log_size(change / noise) for change in changes), squashed(latest / noise), squashed(weeks / noise)]


def _distribution(cycles: Cycles, noise: Floats) -> list[Floats]:
    def quantiles(array: Floats, levels: tuple[float, ...]) -> Floats:
        month = np.where(sampled(cycles.seen[:, :MONTH]), sampled(array[:, :MONTH]), np.nan)
        return observed_quantiles(month.reshape(len(month), -1), levels).T

    floor = cycles.floor[:, None]
    has_floor = floor > NO_FLOOR
    return [
        squashed(quantiles(cycles.values, _VALUE_LEVELS)),
        squashed(quantiles(cycles.residuals, _RESIDUAL_LEVELS) / noise),
        squashed(np.maximum(floor, -100)),
        has_floor.astype(np.float32),
        squashed(np.minimum(cycles.steps[:, :1] - floor, 100) / noise) / 2,
    ]


def _shape(cycles: Cycles) -> list[Floats]:
    """The length and the folding."""
    lengths = cycles.count - (cycles.coverage[:, ::-1] > 0).argmax(axis=1)
    return [
        hat_basis(lengths, _LENGTH_KNOTS),
        hat_basis(np.full_like(lengths, cycles.folding.period), _PERIOD_KNOTS),
        hat_basis(np.full_like(lengths, cycles.folding.positions), _POSITION_KNOTS),
    ]
