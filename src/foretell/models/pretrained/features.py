"""What the network reads: a series of any period, length and units, as a fixed set of numbers of about unit size.

Nothing here is learned, so it runs in NumPy for training too. As in `seasons`, a column's index is its age.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.models.pretrained.network import Inputs
from foretell.models.pretrained.seasons import TINY, Season, log_ratio, season

_NARROWEST = 64
_LEVEL_MEMORIES = np.array([0.01, 1.5, 4, 12, 40, 200], np.float32)  # steps
_SLOPE_MEMORIES = np.array([2, 6, 20, 70, 1000], np.float32)
_ERROR_MEMORIES = np.array([6, 48, 1000], np.float32)
_STEP_KNOTS = np.array([1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 64, 128, 400])
_LENGTH_KNOTS = np.array([2, 3, 4, 6, 9, 14, 20, 32, 48, 80, 140, 300, 1000])
_PERIOD_KNOTS = np.array([1, 4, 5, 7, 12, 24, 52, 168, 365])


def periods(seasons: tuple[int, ...]) -> tuple[int, int]:
    """The two that the network folds by, shorter first; 1 stands for none."""
    kept = sorted([period for period in dict.fromkeys(seasons) if period > 1][:2])
    first, second, *_ = *kept, 1, 1
    return first, second


def context(seasons: tuple[int, ...]) -> int:
    """How many steps back the network reads."""
    return max(1024, 4 * max(periods(seasons)))


@final
@dataclass(frozen=True, eq=False)
class Reading:
    """Series, read once for any number of steps ahead. The network's units are `(value - origin) / unit`."""

    origin: Floats  # (series,) the last value
    unit: Floats  # (series,) a typical step once the seasons are out; zero for a constant series
    summary: Floats  # (series, features)
    levels: Floats  # (series, profiles, memories)
    ages: Floats  # (series, memories)
    slopes: Floats  # (series, slopes)
    _seasons: tuple[Season, Season]  # in units of the series' range, as are the next two
    _noise: Floats  # (series,)
    _height: Floats  # (series,)

    def inputs(self, steps: Ints) -> Inputs:
        """For steps ahead that count from 1: (series, steps)."""
        rows, noise = np.arange(len(steps))[:, None], self._noise[:, None, None]
        ahead = steps.astype(np.float32)
        profiles, details = [], [_hats(steps, _STEP_KNOTS), np.log(ahead)[..., None] / 3]
        for part in self._seasons:
            phase = -steps % part.period
            usual = part.profiles[:, 0]
            beside = usual[rows[..., None], (phase[..., None] + np.array([-1, 1])) % part.period]
            here = part.profiles[rows, :, phase]
            turn = phase.astype(np.float32) * np.float32(2 * np.pi / part.period)
            shape = here[..., 0] / (np.abs(usual).mean(axis=1, keepdims=True) + noise[..., 0] / 10)
            timing = [np.sin(turn), np.cos(turn), np.log1p(ahead / part.period), part.roughness[rows, phase], shape / 2]
            rivals = np.concatenate([here[..., 1:], beside], axis=-1) - here[..., :1]
            sizes = np.concatenate([here[..., :1], rivals, part.recent[rows, :, phase]], axis=-1)
            details += [_squashed(sizes / noise), np.stack(timing, axis=-1) * np.float32(part.period > 1)]
            profiles.append(here / noise)
        short, long = profiles
        seasonal = np.concatenate([np.zeros_like(short[..., :1]), short, short[..., :1] + long], axis=-1)
        expected = short[..., 0] + long[..., 0] + self.levels[:, 1 + short.shape[-1], 2, None]
        height = (np.nan_to_num(self._height) / self._noise)[:, None]
        growth = np.clip(expected / (np.abs(height - self.levels[:, 0, 3, None]) + 2 * np.abs(height) + 1), -2, 2)
        extras = [expected, np.clip(expected + height, -100, 100), 3 * growth, self.slopes[:, 3, None] * ahead]
        details.append(_squashed(np.stack(extras, axis=-1)))
        described = np.concatenate(details, axis=-1, dtype=np.float32)
        return Inputs(self.summary, self.levels, self.ages, self.slopes, described, seasonal, ahead)


def read(window: Floats, seasons: tuple[int, ...]) -> Reading:
    """The window is (series, steps), oldest first, with NaN for gaps. Its last column has none."""
    count, origin = len(window), window[:, -1]
    centred = np.full((count, max(window.shape[1], _NARROWEST)), np.nan)
    np.subtract(window[:, ::-1], origin[:, None], out=centred[:, : window.shape[1]])
    low, high = np.fmin.reduce(centred, axis=1), np.fmax.reduce(centred, axis=1)
    extent = np.where(high > low, high - low, 1.0)
    values = (centred / extent[:, None]).astype(np.float32)
    seen = ~np.isnan(values)
    values[~seen] = 0
    width = values.shape[1]
    lengths = width - seen[:, ::-1].argmax(axis=1)
    inside = (np.arange(width) < lengths[:, None]).astype(np.float32)
    distance = np.clip(origin / extent, -1e4, 1e4).astype(np.float32)
    height = np.where((origin + low >= 0) | (origin + high <= 0), distance, np.nan)

    short_period, long_period = pair = periods(seasons)
    if (gappy := seen.sum(axis=1) < lengths).any():
        values[gappy] = _filled(values[gappy], seen[gappy], lengths[gappy], height[gappy], pair)
    short = season(values, seen, lengths, height, short_period)
    partly = (values - short.fitted) * inside
    long = season(partly, seen, lengths, height, long_period)
    adjusted = (partly - long.fitted) * inside

    ages = np.arange(width, dtype=np.float32)
    level_weights, slope_weights = _fading(ages, _LEVEL_MEMORIES), _fading(ages, _SLOPE_MEMORIES)
    error_weights = (1 + ages[:, None] / _ERROR_MEMORIES) ** -2

    def mean(array: Floats, weights: Floats = error_weights) -> Floats:
        """Of an array that has lost as many columns as the lag that made it: (series, memories)."""
        lag = width - array.shape[1]
        totals = np.cumsum(weights, axis=0)[np.maximum(lengths - lag - 1, 0)]
        return np.asarray((array * inside[:, lag:]) @ weights[: width - lag] / totals)

    def change(array: Floats, lag: int) -> Floats:
        return array[:, :-lag] - array[:, lag:]

    raw_moves, moves = np.abs(change(values, 1)), change(adjusted, 1)
    raw_error, error = mean(raw_moves), mean(np.abs(moves))
    noise = error[:, 1] + 0.02 * raw_error[:, 1] + 10 * TINY
    per_noise = 1 / noise[:, None]

    def level_rivals(series: Floats, part: Season) -> Floats:
        """The smoothed levels that each rival profile would have left."""
        weights = _fading(np.arange(part.period, dtype=np.float32), _LEVEL_MEMORIES)
        shifts = (part.profiles[:, :1] - part.profiles) @ (weights / weights.sum(axis=0))
        return np.asarray(mean(series, level_weights)[:, None] + shifts)

    plain = mean(values, level_weights)[:, None]
    levels = np.concatenate([plain, level_rivals(partly, short), level_rivals(adjusted, long)], axis=1)
    level_ages = mean(np.broadcast_to(ages, values.shape), level_weights)
    # Weights that rise before they fade give the slope of a fitted line, which the last value's noise hardly moves.
    fitted_slopes = mean(moves, slope_weights[:, 1:4] * (ages[:, None] + 1))
    slopes = np.concatenate([np.zeros((count, 1), np.float32), mean(moves, slope_weights), fitted_slopes], axis=1)

    def error_ratio(array: Floats, lag: int) -> Floats:
        if lag >= width:
            return np.zeros_like(error)
        return np.asarray(log_ratio(mean(np.abs(change(array, lag))) * per_noise + 0.02, 1) * (lengths > lag)[:, None])

    surprises = (moves - slopes[:, 4:5]) * per_noise
    damped = np.clip(surprises, -3, 3)
    energy = mean(damped**2)

    def correlation(lag: int) -> Floats:
        return (
            np.zeros_like(error) if lag >= width - 1 else 2 * mean(damped[:, :-lag] * damped[:, lag:]) / (energy + 0.01)
        )

    sums = np.zeros((count, width + 1), np.float32)
    np.cumsum((adjusted - adjusted[:, :1]) * inside, axis=1, out=sums[:, 1:])

    def blocks(size: int, number: int) -> Floats:
        edges = np.minimum(size * np.arange(number + 1), lengths[:, None])
        means = np.diff(np.take_along_axis(sums, edges, axis=1)) / np.maximum(np.diff(edges), 1).astype(np.float32)
        return np.asarray(means * per_noise / size**0.25)

    rows = np.arange(count)[:, None]
    year_ago = np.arange(12) + short_period
    seasonal_moves = (values[:, :12] - values[rows, np.minimum(year_ago, width - 1)]) * (year_ago < lengths[:, None])
    largest = np.abs(surprises * inside[:, 1:]).max(axis=1)
    smallest = np.where((raw_moves > TINY) & seen[:, 1:] & seen[:, :-1], raw_moves, 1).min(axis=1)
    bounds = np.stack([low / extent, high / extent, distance, smallest], axis=1, dtype=np.float32)
    amplitudes = np.stack([np.abs(part.profiles[:, 1:4]).mean(axis=(1, 2)) for part in (short, long)], axis=1)
    now = np.concatenate([short.fitted[:, :2], long.fitted[:, :2]], axis=1)
    sizes = [
        values[:, 1:25] * per_noise,
        (partly[:, 1:13] - partly[:, :1]) * inside[:, 1:13] * per_noise,
        (adjusted[:, 1:41] - adjusted[:, :1]) * inside[:, 1:41] * per_noise,
        2 * moves[:, :24] * inside[:, 1:25] * per_noise,
        seasonal_moves * per_noise,
        *(blocks(size, number) for size, number in ((4, 20), (16, 14), (64, 16), (max(short_period, 2), 10))),
        (levels[:, [0, 4, 7, 10]] - adjusted[:, None, :1]).reshape(count, -1) * per_noise,
        8 * slopes[:, 1:] * per_noise,
        np.clip(np.concatenate([bounds, amplitudes, now], axis=1) * per_noise, -1000, 1000),
        np.clip(distance, -30, 30)[:, None] * 2,
        largest[:, None],
        mean(damped * np.abs(damped)) * 4,
    ]
    lags = (2, 3, 4, 6, 12, 24, 48)
    statistics = [
        log_ratio(error * per_noise + 0.02, 1),
        log_ratio(raw_error * per_noise + 0.02, 1) / 2,
        *(error_ratio(adjusted, lag) / 2 for lag in lags),
        *(error_ratio(values, lag) / 2 for lag in pair),
        log_ratio(mean(np.abs(change(moves, 1))) * per_noise + 0.02, 1),
        log_ratio(energy + 1e-4, 1) / 3,
        log_ratio(mean(surprises**2) + 1e-4, energy + 1e-4),
        *(correlation(lag) for lag in (1, 2, 3, 4, short_period)),
        2 * mean((raw_moves <= TINY).astype(np.float32)),
        2 * mean((np.abs(values + distance[:, None]) <= TINY).astype(np.float32)),
        2 * mean((moves > 0).astype(np.float32)) - 1,
        3 * mean((~seen).astype(np.float32)),
        ~seen[:, 1:9],
        np.isnan(height)[:, None],
        _hats(lengths, _LENGTH_KNOTS),
        np.broadcast_to(_hats(np.array(pair), _PERIOD_KNOTS).ravel(), (count, 2 * len(_PERIOD_KNOTS))),
        short.statistics,
        long.statistics,
    ]
    summary = np.concatenate([_squashed(np.concatenate(sizes, axis=1)), *statistics], axis=1, dtype=np.float32)
    unit = (high - low) * noise
    return Reading(
        origin, unit, summary, levels * per_noise[:, None], level_ages, slopes * per_noise, (short, long), noise, height
    )


def _filled(values: Floats, seen: Bools, lengths: Ints, height: Floats, pair: tuple[int, int]) -> Floats:
    """Gaps bridged by straight lines with the seasons laid over them."""
    inside = np.arange(values.shape[1]) < lengths[:, None]
    gaps = inside & ~seen
    known, wanted = np.flatnonzero(seen), np.flatnonzero(gaps)
    fitted = np.zeros_like(values)
    for _ in range(3):
        values[gaps] = np.interp(wanted, known, (values - fitted)[seen]) + fitted[gaps]
        fitted = season(values, seen, lengths, height, pair[0]).fitted
        fitted = fitted + season((values - fitted) * inside, seen, lengths, height, pair[1]).fitted
    values[gaps] = np.interp(wanted, known, (values - fitted)[seen]) + fitted[gaps]
    return values


def _fading(ages: Floats, memories: Floats) -> Floats:
    """Exponential weights, (ages, memories), cut to zero before they become slow subnormal numbers."""
    decay = ages[:, None] / memories
    return np.asarray(np.exp(-np.minimum(decay, 30)) * (decay < 30))


def _squashed(sizes: Floats) -> Floats:
    return np.asarray(np.arcsinh(sizes) / 2)


def _hats(counts: Ints, knots: Ints) -> Floats:
    """A count as shares of the two knots beside it on a log scale: (..., knots)."""
    position = np.interp(np.log(counts), np.log(knots), np.arange(len(knots))).astype(np.float32)
    return np.asarray(np.maximum(1 - np.abs(position[..., None] - np.arange(len(knots), dtype=np.float32)), 0))
