"""Sparse counts, whose quantiles are whole numbers."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, ratio
from foretell.core.forecast import Forecast
from foretell.core.history import History

RECENT = 120  # steps that show what kind of series this is
SPARSE = 0.2  # the share of zeros from which a series is intermittent


def sparse(history: History, *, whole: bool = False) -> Bools:
    """Whether each series is often zero and never below it, and if asked, all whole numbers: (views, targets)."""
    values = history.window(RECENT)
    odd = (values < 0) | (whole & (np.abs(values - np.round(values)) > 0))
    return np.asarray((ratio((values == 0).sum(axis=1), (~np.isnan(values)).sum(axis=1)) >= SPARSE) & ~odd.any(axis=1))


def as_counts(forecast: Forecast, history: History) -> Forecast:
    """A mean of members' quantiles falls between whole numbers, and a lower bound of 0.1 would miss every zero."""
    counts = sparse(history, whole=True)[:, None, :, None]
    if not counts.any():
        return forecast
    return Forecast(np.where(counts, np.round(forecast.quantiles) + 0.0, forecast.quantiles), forecast.mean)
