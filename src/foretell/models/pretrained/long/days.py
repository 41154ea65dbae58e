"""A second opinion on the level of the coming days, from a forecast of the daily means.

At its own steps the network reads nine weeks. Of daily means it reads over a year, and sees slow swings more plainly.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, observed_mean, ratio
from foretell.core.forecast import DECILES, Forecast
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.long.folding import DAYS_IN_WEEK, WEEKS_IN_YEAR, Folding
from foretell.models.pretrained.long.predict import predict

# The daily forecast's share grows from nothing at the cutoff to this after so many days. On the leaderboards'
# validation windows it did harm on the first day, and later gained 1.3% at this share and 1% at 0.45.
SHARE = 0.7
RISING_DAYS = 3
LEAST_COVERAGE = 0.75  # of a day's steps; the mean of fewer depends on which hours are missing
LARGEST_GAP = 0.2  # between the two opinions, in widths of the 80% interval, so that a sure forecast stays as it is


def with_daily_level(
    quantiles: Floats, weights: Weights, folding: Folding, history: History, skipped: Ints, progress: Callable[[], None]
) -> Floats:
    """The forecast (views, horizon, LEVELS), moved toward the daily one. A step moves as far as it is unsure."""
    count, horizon, _ = quantiles.shape
    day = folding.period
    if folding.positions not in DAYS_IN_WEEK or horizon <= day:
        return quantiles
    weekly = Folding(folding.positions, 1, WEEKS_IN_YEAR, slow=True)
    means = _daily_means(history, day, weekly.context + weekly.year * weekly.period)
    usable = np.flatnonzero(~np.isnan(means[:, -1]) & (skipped == 0))
    if not len(usable):
        return quantiles
    days = horizon // day
    daily = predict(weights, weekly, History.of(Panel.of(*means[usable])), skipped[usable], days, progress)

    def by_day(values: Floats) -> Floats:
        return observed_mean(values[usable, : days * day].reshape(len(usable), days, day), axis=2)

    widths = np.ptp(quantiles[..., DECILES], axis=-1)
    gaps = np.zeros((count, days))
    difference = Forecast.from_quantiles(daily).mean - by_day(Forecast.from_quantiles(quantiles).mean)
    gaps[usable] = np.nan_to_num(ratio(difference, by_day(widths))).clip(-LARGEST_GAP, LARGEST_GAP)

    days_ahead = (np.arange(horizon) + 0.5) / day
    from_noon = np.clip(days_ahead - 0.5, 0, days - 1)
    before = from_noon.astype(np.int64)
    after = np.minimum(before + 1, days - 1)
    by_step = gaps[:, before] + (from_noon - before) * (gaps[:, after] - gaps[:, before])
    shares = SHARE * np.minimum(days_ahead / RISING_DAYS, 1)
    return np.asarray(quantiles + (shares * by_step * widths)[..., None])


def _daily_means(history: History, day: int, most_days: int) -> Floats:
    """Of days that end at each view's cutoff, the oldest first: (views, days)."""
    days = min(math.ceil(history.lengths.max() / day), most_days)
    latest, index = history.latest()
    earliest = latest.lengths.copy()
    np.minimum.at(earliest, index, history.lengths)
    # One table serves all the views of a series. It is summed forward from a start that the earliest of them sets.
    width = int((latest.lengths - earliest).max()) + days * day
    values = latest.window(width)[..., 0]
    seen = ~np.isnan(values)
    edges = (width + history.lengths - latest.lengths[index])[:, None] - day * np.arange(days, -1, -1)

    def daily_sums(array: Floats | Bools) -> Floats:
        running = np.pad(np.cumsum(array, axis=1), ((0, 0), (1, 0)))
        return np.asarray(np.diff(running[index[:, None], edges], axis=1))

    counts = daily_sums(seen)
    return np.where(counts >= LEAST_COVERAGE * day, ratio(daily_sums(np.where(seen, values, 0)), counts), np.nan)
