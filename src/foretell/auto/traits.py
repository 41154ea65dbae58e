"""Quick tests of what kind of series these are."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foretell.core.arrays import Floats, even_indices, observed_mean, ratio
from foretell.core.history import History
from foretell.models.wrappers.dates import MONTH_DAYS, month_days

SAMPLE = 200  # series
LAGS, NEIGHBOUR_LAGS, LEADS = 24, 8, (1, 4, 8)


def multiplicative(history: History) -> bool:
    """Whether the values are positive and their changes grow with their level, so that logs would even them out."""
    if not (history.targets().reduce(np.fmin) > 0).all():
        return False
    sample, season = history.take(even_indices(len(history), SAMPLE)).univariate(), history.season
    recent = sample.window(min(int(sample.lengths.max()), 1000) + season + 1)[..., 0]
    levels, changes = recent[:, season:] + recent[:, :-season], np.abs(recent[:, season:] - recent[:, :-season])
    high = levels > observed_mean(levels, axis=1)[:, None]
    above, below = (observed_mean(np.where(side, changes, np.nan), axis=1) for side in (high, ~high))
    return bool((above > 1.1 * below).mean() >= 0.5)


def follows_the_month(history: History) -> bool:
    """Whether, in many daily series, some day of the month stands out from the same weekday before and after it."""
    calendar, week = history.calendar, history.calendar.weekdays.count("1")
    if (calendar.unit, calendar.every) != ("day", 1) or history.lengths.max() < 100:
        return False
    sample = history.take(even_indices(len(history), SAMPLE)).univariate()
    values = sample.window(min(int(sample.lengths.max()), 1500))[..., 0]
    excess = values[:, week:-week] - (values[:, : -2 * week] + values[:, 2 * week :]) / 2
    days = month_days(calendar, sample.cutoffs[:, None] + np.arange(week + 1 - values.shape[1], 1 - week))
    standard = ratio(excess, np.sqrt(observed_mean(excess**2, axis=1))[:, None])
    seen = ~np.isnan(standard)
    cells, size = (np.arange(len(days))[:, None] * len(MONTH_DAYS) + days)[seen], len(days) * len(MONTH_DAYS)
    scores = ratio(np.bincount(cells, standard[seen], size), np.sqrt(np.bincount(cells, minlength=size)), 0.0)
    return bool((np.abs(scores).reshape(len(days), -1).max(axis=1) > 4.5).mean() >= 0.25)


def deterministic(history: History) -> bool:
    """Whether what followed the most similar past moments foretells far more than any straight-line rule does."""
    if len(history) * history.width > 8 or history.lengths.min() < 300:
        return False
    length = min(int(history.lengths.min()), 1200)
    return all(_repeats(values, history.season) for values in history.univariate().window(length)[..., 0])


def _repeats(values: Floats, season: int) -> bool:
    lags = LAGS + (season if season < len(values) // 8 else 0)
    windows = sliding_window_view(values - observed_mean(values), lags + LEADS[-1])
    windows = windows[~np.isnan(windows).any(axis=1)]
    if len(windows) < 200 or len(np.unique(values)) < 20:
        return False
    behind, ahead = windows[:, :lags], windows[:, lags - 1 + np.array(LEADS)]
    linear = np.abs(ahead - behind @ np.linalg.lstsq(behind, ahead)[0]).mean(axis=0)
    states, order = behind[:, -NEIGHBOUR_LAGS:], np.arange(len(windows))
    distances = (states**2).sum(axis=1) - 2 * states @ states.T
    distances[np.abs(order[:, None] - order) <= NEIGHBOUR_LAGS + LEADS[-1]] = np.inf  # they share values
    nearest = np.argpartition(distances, 2, axis=1)[:, :2]
    return bool((np.abs(ahead - ahead[nearest].mean(axis=1)).mean(axis=0) < 0.6 * linear).any())
