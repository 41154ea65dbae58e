"""The mean and the variance of a process after each cutoff, from one pass of its filter."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foretell.core.arrays import Floats, Ints, padded
from foretell.models.local.arima.filter import UNKNOWN, FullCovariance, Process, states
from foretell.models.local.arima.polynomials import convolved, reciprocal


def forecast(
    process: Process, values: Floats, series: Ints, lengths: Ints, horizon: int, pulse: Callable[[], None]
) -> tuple[Floats, Floats]:
    """For views of `values`, (time, series) with NaN in gaps: (views, steps) each. A shock's variance is one.

    The variance is NaN where a forecast rests on a level that has not been seen, as of a month that is always missing.
    """
    responses = reciprocal(process.integrated, horizon)
    # What each entry of the state adds at each step: (series, steps, size).
    loadings = sliding_window_view(np.pad(responses.T, ((0, 0), (process.size - 1, 0))), process.size, axis=1)[
        ..., ::-1
    ]
    shocks = convolved(process.ma, responses) ** 2
    least = np.cumsum(shocks, axis=0).T[series]  # what a past that is wholly known would leave
    variance = least - shocks.T[series]  # the state holds the first shock
    mean = np.empty_like(variance)

    rows = padded(values[: lengths.max()], lengths.max() + 1)
    by_length = np.argsort(lengths, kind="stable")
    views_by_row = np.split(by_length, np.searchsorted(lengths[by_length], np.arange(1, len(rows))))
    covariance = FullCovariance(process)
    expected = states(process, covariance, np.nan_to_num(rows)[:, None], ~np.isnan(rows), pulse)
    for views, state in zip(views_by_row, expected, strict=True):
        if len(views):
            owners = series[views]
            loading = np.ascontiguousarray(loadings[owners])
            matrix = np.ascontiguousarray(covariance.matrix.transpose(2, 0, 1)[owners])
            mean[views] = (loading * state[:, 0].T[owners, None]).sum(axis=-1)
            variance[views] += (loading @ matrix * loading).sum(axis=-1)
    return mean, np.where(variance < UNKNOWN * least, variance, np.nan)
