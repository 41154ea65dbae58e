"""A second opinion on the level of the coming days, from a forecast of the daily means.

At its own steps the network reads nine weeks. Of daily means it reads over a year, and sees slow swings more plainly.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, fenced, ratio
from foretell.core.forecast import DECILES, Forecast
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.long.folding import DAYS_IN_WEEK, WEEKS_IN_YEAR, Folding
from foretell.models.pretrained.long.predict import predict

# The daily forecast has no say in the first day, and this share from the third on. On the leaderboards' validation
# windows it did harm on the first day, and later gained 1.3% at this share and 1% at 0.45.
SHARE = 0.7
RISING_DAYS = (1, 2.5)
LEAST_COVERAGE = 0.75  # of a day's steps; the mean of fewer depends on which hours are missing
LARGEST_GAP = 0.2  # between the two opinions, in widths of the 80% interval, so that a sure forecast stays as it is

# From the steps to skip after each cutoff, and a horizon, to (views, horizon, LEVELS).
Forecasting: TypeAlias = Callable[[Ints, int], Floats]


def with_daily_level(
    fine: Forecasting,
    weights: Weights,
    folding: Folding,
    history: History,
    skipped: Ints,
    horizon: int,
    progress: Callable[[], None],
) -> Floats:
    """The `fine` forecast, moved toward the daily one. A step moves as far as it is unsure.

    Whole days are forecast, from the one before the first that is wanted, so a step is the same in any horizon.
    """
    day = folding.period
    if folding.positions not in DAYS_IN_WEEK or not len(history) or skipped.max() + horizon <= day:
        return fine(skipped, horizon)
    first_days = np.maximum(skipped // day - 1, 0)
    starts = skipped - first_days * day
    days = math.ceil((starts.max() + horizon) / day)
    by_day = fine(first_days * day, days * day).reshape(len(history), days, day, -1)

    weekly = Folding(folding.positions, 1, WEEKS_IN_YEAR, slow=True)
    means = _daily_means(history, day, weekly.context + weekly.year * weekly.period)
    means[fenced(means) != means] = np.nan  # a day with a wild value
    # A view with no last day keeps its place in the batch, or it would change the last bits of the others.
    usable = ~np.isnan(means[:, -1:])
    means[~usable[:, 0], -1] = 0
    daily = predict(weights, weekly, History.of(Panel.of(*means)), first_days, days, progress)
    widths = np.ptp(by_day[..., DECILES], axis=-1)
    difference = Forecast.from_quantiles(daily).mean - Forecast.from_quantiles(by_day.mean(axis=2)).mean
    gaps = usable * np.nan_to_num(ratio(difference, widths.mean(axis=2))).clip(-LARGEST_GAP, LARGEST_GAP)
    by_day += (_moves(gaps, first_days, day) * widths)[..., None]
    quantiles = by_day.reshape(len(history), days * day, -1)
    if not starts.any():
        return quantiles[:, :horizon]
    return np.asarray(quantiles[np.arange(len(history))[:, None], starts[:, None] + np.arange(horizon)])


def _moves(gaps: Floats, first_days: Ints, day: int) -> Floats:
    """(views, days, steps). In the first half of each day its gap takes over from that of the day before."""
    time_of_day = np.arange(day) / day
    before = np.column_stack([gaps[:, :1], gaps[:, :-1]])[..., None]
    by_step = before + np.minimum(2 * time_of_day, 1) * (gaps[..., None] - before)
    days_ahead = (first_days[:, None] + np.arange(gaps.shape[1]))[..., None] + time_of_day
    return np.asarray(np.interp(days_ahead, RISING_DAYS, (0, SHARE)) * by_step)


def _daily_means(history: History, day: int, most_days: int) -> Floats:
    """Of days that end at each view's cutoff, the oldest first: (views, days)."""
    days = min(math.ceil(history.lengths.max() / day), most_days)
    latest, index = history.latest()
    earliest = latest.lengths.copy()
    np.minimum.at(earliest, index, history.lengths)
    # One table of running sums serves all the views of a series. They start afresh every `day` rows from the series'
    # own start, so that no view's last bits depend on which other views there are.
    first_blocks = earliest // day - days
    blocks = int((latest.lengths // day - first_blocks).max()) + 1
    window = latest.window(blocks * day)[..., 0]
    places = (first_blocks * day - latest.lengths + blocks * day)[:, None] + np.arange(blocks * day)
    values = np.take_along_axis(np.pad(window, ((0, 0), (0, blocks * day))), places, axis=1).reshape(-1, blocks, day)
    ends = (history.lengths // day - first_blocks[index])[:, None] + np.arange(-days, 1)

    def daily_sums(array: Floats | Bools) -> Floats:
        running = np.pad(np.cumsum(array, axis=2), ((0, 0), (0, 0), (1, 0)))
        heads = running[index[:, None], ends, history.lengths[:, None] % day]
        return np.asarray(running[index[:, None], ends[:, :-1], -1] - heads[:, :-1] + heads[:, 1:])

    counts = daily_sums(~np.isnan(values))
    return np.where(counts >= LEAST_COVERAGE * day, ratio(daily_sums(np.nan_to_num(values)), counts), np.nan)
