"""The season of series that have no dates."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, even_indices, observed_mean, ratio
from foretell.core.ragged import Ragged

_MOST_SERIES, _MOST_STEPS = 100, 4096


def infer_seasons(targets: Ragged) -> tuple[int, ...]:
    """From the first half of each series alone, which precedes a backtest's cutoffs. `(1,)` unless a cycle is plain."""
    series = even_indices(len(targets), _MOST_SERIES)
    halves = np.minimum(targets.lengths[series] // 2, _MOST_STEPS)
    positions = np.arange(halves.max())
    if len(positions) < 10:
        return (1,)
    values = targets.at(series[:, None], np.where(positions < halves[:, None], positions, -1))[..., :8]
    values = values.transpose(0, 2, 1).reshape(-1, len(positions))  # (series, steps)
    values = ratio(values, np.fmax.reduce(np.abs(values), axis=1, keepdims=True))
    # Changes show a cycle under any trend; the values less a line show a slow cycle under noise.
    for signal in (np.diff(values, axis=1), _less_line(values)):
        if season := _cycle(signal):
            return (season,)
    return (1,)


def _centred(values: Floats) -> Floats:
    return values - observed_mean(values, axis=1)[:, None]


def _less_line(values: Floats) -> Floats:
    steps = _centred(np.where(np.isnan(values), np.nan, np.arange(values.shape[1])))
    slopes = ratio(observed_mean(steps * _centred(values), axis=1), observed_mean(steps**2, axis=1), 0.0)
    return _centred(values) - slopes[:, None] * steps


def _cycle(signal: Floats) -> int | None:
    """The shortest lag at which the autocorrelation comes back up about as high as it ever does, and does so twice."""

    def products(values: Floats) -> Floats:
        return np.fft.irfft(np.abs(np.fft.rfft(values, 2 * values.shape[1])) ** 2)[:, : values.shape[1]]

    seen = ~np.isnan(signal)
    pairs = products(seen.astype(float)).round()
    covariance = ratio(products(np.nan_to_num(_centred(signal))), np.where(pairs >= pairs[:, :1] / 4, pairs, 0))
    correlation = observed_mean(ratio(covariance, np.where(covariance[:, :1] > 1e-24, covariance[:, :1], 0)), axis=0)
    lags = np.arange(2, int(signal.shape[1] / 2.7) + 1)
    here = correlation[lags]
    enough = max(0.45, 4 / np.sqrt(max(seen.sum(), 1)))
    peaks = (here > correlation[lags - 1]) & (here >= correlation[lags + 1]) & (here > enough)
    peaks &= (here - np.fmin.accumulate(correlation)[lags] > 0.5) & (correlation[2 * lags] > 0.6 * here)
    if not peaks.any():
        return None
    first = lags[peaks & (here >= 0.8 * here[peaks].max())][0]
    # Noise blurs a broad peak, and its multiples tell the lags around it apart.
    near = lags[np.abs(lags - first) <= first // 8]
    multiples = np.arange(1, min(6, int(0.75 * len(correlation)) // near[-1]) + 1)
    return int(near[np.nan_to_num(correlation[near[:, None] * multiples]).sum(axis=1).argmax()])
