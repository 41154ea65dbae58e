"""A series folded by its season, which is what lets one set of weights serve every period.

Time runs backwards here: column 0 is the latest value and a column's index is its age. Phase `j` holds the ages that
leave `j` when divided by the period, and padding a series with more missing history changes nothing.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints

TINY = np.float32(1e-6)  # of a series' range
PROFILES = 9
STATISTICS = 20
_MEMORIES = np.array([1.3, 3.5, 12.0], np.float32)  # cycles


@final
@dataclass(frozen=True, eq=False)
class Season:
    """All zeros for a series that is shorter than the period."""

    profiles: Floats  # (series, PROFILES, period) rival estimates of the coming cycle; the first is that of `fitted`
    fitted: Floats  # (series, ages) the seasonal part of the past, shrunk as far as it is in doubt
    recent: Floats  # (series, 3, period) what the last cycles had beyond `fitted`
    roughness: Floats  # (series, period) the log of each phase's error over the mean error
    statistics: Floats  # (series, STATISTICS) free of scale

    @property
    def period(self) -> int:
        return int(self.profiles.shape[2])


def log_ratio(top: Floats, bottom: Floats | float) -> Floats:
    return np.asarray(np.log((top + TINY) / (bottom + TINY)))


def season(values: Floats, seen: Bools, lengths: Ints, height: Floats, period: int) -> Season:
    """Values are (series, ages) with gaps filled. `height` is how far 0 lies above the true zero; NaN if signs mix."""
    count, width = values.shape
    if period == 1 or lengths.max() < period:
        shapes = (PROFILES, period), (width,), (3, period), (period,), (STATISTICS,)
        return Season(*(np.zeros((count, *shape), np.float32) for shape in shapes))
    cycles = max(-(-width // period), 3)

    def folded(array: Floats | Bools) -> Floats:
        padded = np.zeros((count, cycles * period), np.float32)
        padded[:, :width] = array
        return padded.reshape(count, cycles, period)

    usable = lengths >= period
    trend = _trend(values, np.maximum(lengths, period), period)
    mask = folded(seen & usable[:, None])
    swings = folded(values - trend) * folded((np.arange(width) < lengths[:, None]) & usable[:, None])
    observed = swings * mask
    size = folded(_relative_size(trend, height))
    weights = np.exp(-np.minimum(np.arange(cycles, dtype=np.float32) / _MEMORIES[:, None], 30))  # (memories, cycles)
    totals = weights @ observed
    added, scaled = (_centred(totals / (weights @ base + TINY)) for base in (mask, mask * size))

    weight = mask * weights[-1, :, None]
    weight /= weight.sum(axis=(1, 2), keepdims=True) + TINY

    def mean(array: Floats) -> Floats:
        return np.asarray(np.einsum("scp,scp->s", array, weight))

    added_error = mean(np.abs(observed - added[:, -1:]))
    scaled_error = mean(np.abs(observed - scaled[:, -1:] * size))
    share = (0.5 + 0.5 * np.tanh(10 * log_ratio(added_error, scaled_error)))[:, None, None]
    fitted = (1 - share) * added[:, -1:] + share * scaled[:, -1:] * size
    profile = (1 - share) * added[:, -1:] + share * scaled[:, -1:]
    errors = np.abs(observed - fitted)
    error, amplitude = mean(errors), mean(np.abs(observed))

    # James and Stein's shrinkage: the share of the profile's variance that its own sampling error does not explain.
    repeats = 1 / (period * mean(weight) + TINY) * usable
    doubt = mean(errors**2) / (np.maximum(repeats - 1.25, 0.01) * mean(fitted**2) + TINY**2)
    trust = np.clip(1 - doubt, 0, 1) * np.clip(repeats - 1.25, 0, 1)
    fitted *= trust[:, None, None]

    last = swings[:, :3] / (1 - share + share * size[:, :3] + TINY)
    present = np.arange(3 * period).reshape(3, period) < lengths[:, None, None]
    first, second, third = np.moveaxis(np.where(present, last, profile), 1, 0)
    middle = np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))
    smooth = _smoothed(profile)
    onward = 2 * scaled[:, :1] - scaled[:, 1:2]  # a shape that keeps changing the way it has been
    rivals = [profile * trust[:, None, None], smooth, added[:, 1:2], scaled, swings[:, :1], middle[:, None], onward]

    by_phase = (errors * weight).sum(axis=1) / (weight.sum(axis=1) + TINY)
    relative = [
        error,
        np.sqrt(mean(errors**2)),
        *(np.abs(part).mean(axis=(1, 2)) for part in (profile, profile - smooth, scaled[:, :1] - scaled[:, 2:])),
        np.abs(profile).max(axis=(1, 2)),
        *np.abs(swings[:, :3]).mean(axis=2).T,
        np.abs(first - second).mean(axis=1),
        np.abs(first - middle).mean(axis=1),
        np.abs(second - third).mean(axis=1),
        *(_change(observed, weight, mask, lag) for lag in (1, 2, 4)),
    ]
    statistics = [
        *(log_ratio(part + 0.003 * amplitude, amplitude) / 2 for part in relative),
        np.clip(5 * log_ratio(added_error, scaled_error), -3, 3),
        trust,
        np.clip(np.log(doubt + TINY), -8, 3) / 3,
        np.log1p(repeats),
        np.ones(count),
    ]
    return Season(
        np.concatenate(rivals, axis=1),
        fitted.reshape(count, -1)[:, :width],
        (swings[:, :3] - fitted[:, :3]) * present,
        log_ratio(by_phase + 0.1 * error[:, None], 1.1 * error[:, None]),
        np.stack(statistics, axis=1, dtype=np.float32) * usable[:, None],
    )


def _trend(values: Floats, lengths: Ints, period: int) -> Floats:
    """The centred mean of one cycle, carried on in a straight line where the cycle would overhang either end."""
    count, width = values.shape
    sums = np.zeros((count, width + 1), np.float32)
    np.cumsum(values, axis=1, out=sums[:, 1:])
    means = (sums[:, period:] - sums[:, :-period]) / period
    rows, oldest = np.arange(count), lengths - period
    span = np.minimum(oldest, period)
    steps = np.maximum(span, 1).astype(np.float32)
    new_slope = (means[rows, span] - means[:, 0]) / steps
    old_slope = (means[rows, oldest] - means[rows, oldest - span]) / steps
    half = period // 2
    trend = np.zeros_like(values)
    trend[:, half : half + means.shape[1]] = means
    trend[:, :half] = means[:, :1] + new_slope[:, None] * np.arange(-half, 0, dtype=np.float32)
    overhang = np.arange(width, dtype=np.float32) - (oldest + half).astype(np.float32)[:, None]
    return np.where(overhang > 0, means[rows, oldest, None] + old_slope[:, None] * overhang, trend)


def _relative_size(trend: Floats, height: Floats) -> Floats:
    """The level at each age over the level now: how a season that grows with the series has grown."""
    level = np.abs(trend + np.nan_to_num(height)[:, None])
    size = np.clip((level + 0.01) / (level[:, :1] + 0.01), 0.05, 20)
    size[np.isnan(height)] = 1
    return size


def _centred(profiles: Floats) -> Floats:
    return np.asarray(profiles - profiles.mean(axis=-1, keepdims=True))


def _smoothed(profiles: Floats) -> Floats:
    """Without the harmonics that a few cycles of a long season cannot tell from noise."""
    period = profiles.shape[-1]
    harmonics = np.arange(period // 2 + 1, dtype=np.float32)
    kept = 1 / (1 + (harmonics / (0.6 * period**0.45 + 0.4)) ** 4)
    return np.fft.irfft(np.fft.rfft(profiles) * kept, period)


def _change(swings: Floats, weight: Floats, mask: Floats, lag: int) -> Floats:
    """The mean distance between cycles that lie `lag` apart. It rises with the lag when the season drifts."""
    both = weight[:, :-lag] * mask[:, lag:]
    total = np.einsum("scp,scp->s", np.abs(swings[:, :-lag] - swings[:, lag:]), both)
    return np.asarray(total / (both.sum(axis=(1, 2)) + TINY))
