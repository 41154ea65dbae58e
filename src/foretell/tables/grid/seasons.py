"""A panel's seasons and holidays. Series that have no dates show their season in their values."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices, observed_mean, ratio
from foretell.core.arrays.ragged import Ragged
from foretell.core.holidays import public_holidays
from foretell.core.panel import Panel
from foretell.errors import OptionError
from foretell.tables.layout import Layout
from foretell.tables.options import ReadOptions

_NO_SEASON = (1,)
# The sample, which bounds the work on a large panel.
_MOST_SERIES = 100
_MOST_TARGETS = 8
_MOST_STEPS = 4096
_FEWEST_STEPS = 10  # fewer could show a cycle by chance

_LEAST_PAIRS = 0.25  # at a lag, against those at lag 0; with fewer, the correlation is too noisy to use
_LEAST_VARIANCE = 1e-24  # of values scaled to 1; less is rounding in a constant series
_FEWEST_CYCLES = 2.7  # in the sample, so that twice the season's lag still has enough pairs
# What makes a peak of the autocorrelation a season. Lower values would find weaker seasons, and more in noise.
_LEAST_PEAK = 0.45
_STANDARD_ERRORS = 4  # of the autocorrelation of noise
_LEAST_RISE = 0.5  # from the lowest before it, since a trend is high at every lag
_LEAST_ECHO = 0.6  # at twice the lag, against the peak
_NEAR_HIGHEST = 0.8  # the first peak that comes this near the highest is the season, and later ones are its multiples
# Noise blurs a broad peak, and its multiples tell the lags around it apart.
_BLUR = 1 / 8  # of the lag, to either side
_MOST_MULTIPLES = 6


def with_cycles(panel: Panel, options: ReadOptions, like: Layout | None, source: str) -> Panel:
    """With its seasons, and the country whose holidays it follows."""
    calendar = panel.calendar
    if options.holidays is not None:
        if not calendar.dated:
            raise OptionError(f"--holidays needs dates, and {source} has none.")
        public_holidays(options.holidays, range(0))  # refuses an unknown code before any work is done
        calendar = replace(calendar, country=options.holidays.upper())
    if options.season:
        seasons = options.season
    elif like is not None:
        seasons = like.seasons
    elif calendar.dated:
        seasons = calendar.seasons
    else:
        seasons = _infer_seasons(panel.targets)
    return replace(panel, calendar=calendar, seasons=seasons)


def _infer_seasons(targets: Ragged) -> tuple[int, ...]:
    """From the first half of each series alone, which precedes a backtest's cutoffs. `(1,)` unless a cycle is plain."""
    series = even_indices(len(targets), _MOST_SERIES)
    halves = np.minimum(targets.lengths[series] // 2, _MOST_STEPS)
    steps = np.arange(halves.max())
    if len(steps) < _FEWEST_STEPS:
        return _NO_SEASON
    positions = np.where(steps < halves[:, None], steps, -1)  # outside a series, which gives NaN
    values = targets.at(series[:, None], positions)[..., :_MOST_TARGETS]
    values = values.transpose(0, 2, 1).reshape(-1, len(steps))  # (series, steps)
    values = ratio(values, np.fmax.reduce(np.abs(values), axis=1, keepdims=True))
    # Changes show a cycle under any trend; the values less a line show a slow cycle under noise.
    for signal in (np.diff(values, axis=1), _detrended(values)):
        season = _season_of(signal)
        if season is not None:
            return (season,)
    return _NO_SEASON


def _centred(values: Floats) -> Floats:
    return values - observed_mean(values, axis=1)[:, None]


def _detrended(values: Floats) -> Floats:
    steps = _centred(np.where(np.isnan(values), np.nan, np.arange(values.shape[1])))
    centred = _centred(values)
    slopes = ratio(observed_mean(steps * centred, axis=1), observed_mean(steps**2, axis=1), 0.0)
    return centred - slopes[:, None] * steps


def _lagged_products(values: Floats) -> Floats:
    """For each series and lag, the sum of the products of values that far apart."""
    length = values.shape[1]
    power = np.abs(np.fft.rfft(values, 2 * length)) ** 2
    return np.fft.irfft(power)[:, :length]


def _autocorrelation(signal: Floats) -> Floats:
    """At each lag, averaged over the series."""
    pairs = _lagged_products((~np.isnan(signal)).astype(float)).round()
    pairs = np.where(pairs >= _LEAST_PAIRS * pairs[:, :1], pairs, 0)
    covariance = ratio(_lagged_products(np.nan_to_num(_centred(signal))), pairs)
    variance = covariance[:, :1]
    return observed_mean(ratio(covariance, np.where(variance > _LEAST_VARIANCE, variance, 0)), axis=0)


def _season_of(signal: Floats) -> int | None:
    """The shortest lag at which the autocorrelation comes back up about as high as it ever does, and does so twice."""
    correlation = _autocorrelation(signal)
    lags = np.arange(2, int(signal.shape[1] / _FEWEST_CYCLES) + 1)
    heights = correlation[lags]
    count = max((~np.isnan(signal)).sum(), 1)
    peaks = (heights > correlation[lags - 1]) & (heights >= correlation[lags + 1])
    peaks &= heights > max(_LEAST_PEAK, _STANDARD_ERRORS / np.sqrt(count))
    peaks &= heights - np.fmin.accumulate(correlation)[lags] > _LEAST_RISE
    peaks &= correlation[2 * lags] > _LEAST_ECHO * heights
    if not peaks.any():
        return None
    first = lags[peaks & (heights >= _NEAR_HIGHEST * heights[peaks].max())][0]
    return _best_by_multiples(lags[np.abs(lags - first) <= _BLUR * first], correlation)


def _best_by_multiples(lags: Ints, correlation: Floats) -> int:
    longest_lag = int((1 - _LEAST_PAIRS) * len(correlation))
    multiples = np.arange(1, min(_MOST_MULTIPLES, longest_lag // lags[-1]) + 1)
    totals = np.nan_to_num(correlation[lags[:, None] * multiples]).sum(axis=1)
    return int(lags[totals.argmax()])
