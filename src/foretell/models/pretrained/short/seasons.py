"""A series folded by its season, which is what lets one set of weights serve every period.

Phase `j` holds the ages that leave `j` when divided by the period. Padding a series with more missing history changes
nothing.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints

TINY = np.float32(1e-6)  # of a series' range
LONGEST_DECAY = 30  # memories; a weight past this would be a subnormal number, and those are slow

# The rival estimates of the coming cycle, in the order of `Season.profiles`.
PROFILES = (
    "shrunk",
    "smoothed",
    "additive",
    "multiplicative, short memory",
    "multiplicative, middle memory",
    "multiplicative, long memory",
    "last cycle",
    "median of the recent cycles",
    "extrapolated",
)
SHRUNK = PROFILES.index("shrunk")  # the profile of `Season.fitted`
RECENT_CYCLES = 3  # the fewest whose median ignores one odd cycle
STATISTICS = 20

_MEMORIES = np.array([1.3, 3.5, 12.0], np.float32)  # cycles: for a shape that changes fast, slowly and hardly at all
_SHORT = slice(0, 1)  # of _MEMORIES
_MIDDLE = slice(1, 2)
_LONG = slice(2, 3)
_FEWEST_REPEATS = 1.25  # cycles; one is fitted exactly, so trust starts only a little past it
_CHOICE_SHARPNESS = 10  # a 10% lower error gives the additive or the multiplicative form nine tenths of the weight
_SIZE_RANGE = (0.05, 20)  # of a past level over today's, so that a level near zero does not blow up its season
_CHANGE_LAGS = (1, 2, 4)  # cycles


@final
@dataclass(frozen=True, eq=False)
class Season:
    """All zeros for a series that is shorter than the period."""

    profiles: Floats  # (series, PROFILES, period)
    fitted: Floats  # (series, ages) the seasonal part of the past, shrunk as far as it is in doubt
    recent: Floats  # (series, RECENT_CYCLES, period) what the last cycles had beyond `fitted`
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
        shapes = (len(PROFILES), period), (width,), (RECENT_CYCLES, period), (period,), (STATISTICS,)
        return Season(*(np.zeros((count, *shape), np.float32) for shape in shapes))
    cycles = _folded_cycles(values, seen, lengths, height, period)
    fit = _fit(cycles)
    shrinkage = _shrinkage(cycles, fit)
    recent = _recent_cycles(cycles, fit, lengths)
    smoothed = _smoothed(fit.profile)
    trust = shrinkage.trust[:, None, None]
    fitted = fit.fitted * trust
    profiles = [
        fit.profile * trust,
        smoothed,
        fit.additive[:, _MIDDLE],
        fit.multiplicative,
        cycles.detrended[:, :1],
        recent.median[:, None],
        2 * fit.multiplicative[:, _SHORT] - fit.multiplicative[:, _MIDDLE],  # the shape goes on changing as it has
    ]
    return Season(
        profiles=np.concatenate(profiles, axis=1),
        fitted=fitted.reshape(count, -1)[:, :width],
        recent=(cycles.detrended[:, :RECENT_CYCLES] - fitted[:, :RECENT_CYCLES]) * recent.present,
        roughness=_roughness(cycles, fit),
        statistics=_statistics(cycles, fit, shrinkage, recent, smoothed),
    )


@final
class _Cycles(NamedTuple):
    """Arrays of (series, cycles, period)."""

    detrended: Floats
    observed: Floats  # the same, with zeros in the gaps
    mask: Floats
    size: Floats  # the level over today's
    weight: Floats  # by the long memory; a series' weights add up to 1
    memory_weights: Floats  # (memories, cycles)
    usable: Bools  # (series,) whether it has a whole cycle

    def mean(self, array: Floats) -> Floats:
        return np.asarray(np.einsum("scp,scp->s", array, self.weight))


def _folded_cycles(values: Floats, seen: Bools, lengths: Ints, height: Floats, period: int) -> _Cycles:
    count, width = values.shape
    cycles = max(math.ceil(width / period), RECENT_CYCLES)

    def folded(array: Floats | Bools) -> Floats:
        padded = np.zeros((count, cycles * period), np.float32)
        padded[:, :width] = array
        return padded.reshape(count, cycles, period)

    usable = lengths >= period
    inside = np.arange(width) < lengths[:, None]
    trend = _trend(values, np.maximum(lengths, period), period)
    mask = folded(seen & usable[:, None])
    detrended = folded(values - trend) * folded(inside & usable[:, None])
    memory_weights = np.exp(-np.minimum(np.arange(cycles, dtype=np.float32) / _MEMORIES[:, None], LONGEST_DECAY))
    weight = mask * memory_weights[_LONG, :, None]
    weight /= weight.sum(axis=(1, 2), keepdims=True) + TINY
    size = folded(_relative_size(trend, height))
    return _Cycles(detrended, detrended * mask, mask, size, weight, memory_weights, usable)


@final
class _Fit(NamedTuple):
    """A blend of an additive and a multiplicative season, by how well each fits."""

    additive: Floats  # (series, memories, period)
    multiplicative: Floats  # (series, memories, period) at today's level
    log_error_ratio: Floats  # (series,) the additive form's error over the multiplicative one's
    multiplicative_share: Floats  # (series, 1, 1)
    profile: Floats  # (series, 1, period)
    fitted: Floats  # (series, cycles, period)
    errors: Floats  # (series, cycles, period) absolute


def _fit(cycles: _Cycles) -> _Fit:
    totals = cycles.memory_weights @ cycles.observed
    additive = _centred(totals / (cycles.memory_weights @ cycles.mask + TINY))
    multiplicative = _centred(totals / (cycles.memory_weights @ (cycles.mask * cycles.size) + TINY))
    additive_error = cycles.mean(np.abs(cycles.observed - additive[:, _LONG]))
    multiplicative_error = cycles.mean(np.abs(cycles.observed - multiplicative[:, _LONG] * cycles.size))
    log_error_ratio = log_ratio(additive_error, multiplicative_error)
    share = (0.5 + 0.5 * np.tanh(_CHOICE_SHARPNESS * log_error_ratio))[:, None, None]
    profile = (1 - share) * additive[:, _LONG] + share * multiplicative[:, _LONG]
    fitted = (1 - share) * additive[:, _LONG] + share * multiplicative[:, _LONG] * cycles.size
    errors = np.abs(cycles.observed - fitted)
    return _Fit(additive, multiplicative, log_error_ratio, share, profile, fitted, errors)


@final
class _Shrinkage(NamedTuple):
    """Arrays of (series,)."""

    repeats: Floats  # the effective number of cycles
    doubt: Floats  # the profile's sampling variance over its whole variance
    trust: Floats  # the share of the profile to keep


def _shrinkage(cycles: _Cycles, fit: _Fit) -> _Shrinkage:
    """James and Stein's: the share of the profile's variance that its own sampling error does not explain."""
    period = cycles.weight.shape[2]
    repeats = 1 / (period * cycles.mean(cycles.weight) + TINY) * cycles.usable
    spare_repeats = repeats - _FEWEST_REPEATS
    doubt = cycles.mean(fit.errors**2) / (np.maximum(spare_repeats, 0.01) * cycles.mean(fit.fitted**2) + TINY**2)
    trust = np.clip(1 - doubt, 0, 1) * np.clip(spare_repeats, 0, 1)
    return _Shrinkage(repeats, doubt, trust)


@final
class _RecentCycles(NamedTuple):
    """Each is (series, period) at today's level, with the profile standing in before the series starts."""

    last: Floats
    second_last: Floats
    third_last: Floats
    median: Floats
    present: Bools  # (series, RECENT_CYCLES, period)


def _recent_cycles(cycles: _Cycles, fit: _Fit, lengths: Ints) -> _RecentCycles:
    period = cycles.weight.shape[2]
    share = fit.multiplicative_share
    rescaled = cycles.detrended[:, :RECENT_CYCLES] / (1 - share + share * cycles.size[:, :RECENT_CYCLES] + TINY)
    ages = np.arange(RECENT_CYCLES * period).reshape(RECENT_CYCLES, period)
    present = ages < lengths[:, None, None]
    last, second_last, third_last = np.moveaxis(np.where(present, rescaled, fit.profile), 1, 0)
    median = np.maximum(np.minimum(last, second_last), np.minimum(np.maximum(last, second_last), third_last))
    return _RecentCycles(last, second_last, third_last, median, present)


def _roughness(cycles: _Cycles, fit: _Fit) -> Floats:
    error = cycles.mean(fit.errors)[:, None]
    by_phase = (fit.errors * cycles.weight).sum(axis=1) / (cycles.weight.sum(axis=1) + TINY)
    # A tenth of the mean error goes on both sides, so that a phase with no error has a modest log.
    return log_ratio(by_phase + 0.1 * error, 1.1 * error)


def _statistics(cycles: _Cycles, fit: _Fit, shrinkage: _Shrinkage, recent: _RecentCycles, smoothed: Floats) -> Floats:
    """The factors, floors and clips here only bring each to about unit size."""
    amplitude = cycles.mean(np.abs(cycles.observed))
    drift = fit.multiplicative[:, _SHORT] - fit.multiplicative[:, _LONG]
    sizes = [
        cycles.mean(fit.errors),
        np.sqrt(cycles.mean(fit.errors**2)),
        *(np.abs(part).mean(axis=(1, 2)) for part in (fit.profile, fit.profile - smoothed, drift)),
        np.abs(fit.profile).max(axis=(1, 2)),
        *np.abs(cycles.detrended[:, :RECENT_CYCLES]).mean(axis=2).T,
        np.abs(recent.last - recent.second_last).mean(axis=1),
        np.abs(recent.last - recent.median).mean(axis=1),
        np.abs(recent.second_last - recent.third_last).mean(axis=1),
        *(_mean_change(cycles, lag) for lag in _CHANGE_LAGS),
    ]
    statistics = [
        *(log_ratio(size + 0.003 * amplitude, amplitude) / 2 for size in sizes),
        np.clip(5 * fit.log_error_ratio, -3, 3),
        shrinkage.trust,
        np.clip(np.log(shrinkage.doubt + TINY), -8, 3) / 3,
        np.log1p(shrinkage.repeats),
        np.ones(len(amplitude)),
    ]
    return np.asarray(np.stack(statistics, axis=1, dtype=np.float32) * cycles.usable[:, None])


def _mean_change(cycles: _Cycles, lag: int) -> Floats:
    """The mean distance between cycles that lie `lag` apart. It rises with the lag when the season drifts."""
    weight = cycles.weight[:, :-lag] * cycles.mask[:, lag:]
    total = np.einsum("scp,scp->s", np.abs(cycles.observed[:, :-lag] - cycles.observed[:, lag:]), weight)
    return np.asarray(total / (weight.sum(axis=(1, 2)) + TINY))


def _trend(values: Floats, lengths: Ints, period: int) -> Floats:
    """The centred mean of one cycle, carried on in a straight line where the cycle would overhang either end."""
    count, width = values.shape
    sums = np.zeros((count, width + 1), np.float32)
    np.cumsum(values, axis=1, out=sums[:, 1:])
    means = (sums[:, period:] - sums[:, :-period]) / period
    rows = np.arange(count)
    oldest = lengths - period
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
    level = np.abs(trend + np.nan_to_num(height)[:, None]) + 0.01  # of the range, so that it is never zero
    size = np.clip(level / level[:, :1], *_SIZE_RANGE)
    size[np.isnan(height)] = 1
    return size


def _centred(profiles: Floats) -> Floats:
    return np.asarray(profiles - profiles.mean(axis=-1, keepdims=True))


def _smoothed(profiles: Floats) -> Floats:
    """Without the harmonics that a few cycles of a long season cannot tell from noise."""
    period = profiles.shape[-1]
    harmonics = np.arange(period // 2 + 1, dtype=np.float32)
    halved_harmonic = 0.6 * period**0.45 + 0.4  # the second of 12 steps, the fourth of 52, the ninth of 365
    gains = 1 / (1 + (harmonics / halved_harmonic) ** 4)
    return np.fft.irfft(np.fft.rfft(profiles) * gains, period)
