"""How often to difference each series, by the tests of Hyndman and Athanasopoulos (2021), chapter 9.

Arrays are time first, with NaN in gaps.
"""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.models.local.averaging import total
from foretell.models.local.seasonality import Season, moving_mean

_STRONG_SEASON = 0.64  # the share of the detrended variance that the season explains
_CYCLES = 7  # averaged for the season at a time, since one that changes is just what a difference is for
_KPSS_LIMIT = 0.347  # the test's 10% point; its 5% point leaves more short trends to a mean, and forecast worse
_KPSS_LAGS = 3 / 13  # times the root of the count, for the long-run variance
_FEWEST_DIFFERENCES = 4  # that a difference must leave
_FLAT = 1e-9  # of a series' range; what varies less than this is constant but for rounding


def differenced(values: Floats, times: Ints, period: int) -> Floats:
    """Each series so many times, with NaN where a difference needs a value that is not there."""
    for done in range(times.max()):
        changes = np.full_like(values, np.nan)
        changes[period:] = values[period:] - values[:-period]
        values = np.where(times > done, changes, values)
    return values


def seasonal_differences(values: Floats, lengths: Ints, period: int) -> Ints:
    """One where the season is strong and each of its phases has been seen, and otherwise none."""
    season = Season.of(values, lengths, period)
    cycles = season.cycles
    counts = np.tile(np.ceil(lengths / period).astype(np.int64), season.period)
    pattern = moving_mean(cycles.reshape(len(cycles), -1), counts, _CYCLES, _CYCLES // 2).reshape(cycles.shape)
    squares = total(total(cycles**2))
    strength = 1 - ratio(total(total((cycles - pattern) ** 2)), squares, 1.0)
    is_strong = (strength > _STRONG_SEASON) & (squares > _FLAT**2 * lengths)
    has_every_phase = ~np.isnan(cycles).all(axis=0).any(axis=0)
    return np.asarray(season.known & is_strong & has_every_phase & _can_spare(values, period), dtype=np.int64)


def ordinary_differences(values: Floats, seasonal: Ints) -> Ints:
    """One where values that have had their `seasonal` differences fail the KPSS test, and otherwise none.

    The textbook goes on to a second. On the validation windows of M3 that raised MASE by up to 4%.
    """
    statistic = _kpss(values)
    # A constant gives no reason to expect it back once it moves, so it is a walk that has not moved yet.
    is_constant = np.isnan(statistic) & (seasonal == 0)
    return np.asarray(((statistic > _KPSS_LIMIT) | is_constant) & _can_spare(values, 1), dtype=np.int64)


def _can_spare(values: Floats, period: int) -> Bools:
    return np.asarray(np.sum(~np.isnan(values[period:] - values[:-period]), axis=0) >= _FEWEST_DIFFERENCES)


def _kpss(values: Floats) -> Floats:
    """Kwiatkowski, Phillips, Schmidt and Shin's statistic, which is large if the mean wanders. NaN for a constant."""
    seen = ~np.isnan(values)
    count = seen.sum(axis=0)
    centred = np.where(seen, values - ratio(total(values), count), 0.0)
    lags = (_KPSS_LAGS * np.sqrt(count)).astype(np.int64)
    long_run = total(centred**2)
    is_flat = long_run <= _FLAT**2 * count
    for lag in range(1, lags.max() + 1):
        long_run += 2 * np.maximum(1 - lag / (lags + 1), 0) * total(centred[lag:] * centred[:-lag])
    return np.where(is_flat, np.nan, ratio(total(seen * np.cumsum(centred, axis=0) ** 2), count * long_run))
