"""At steps under a day, a holiday changes the day's shape: it has no rush hour, as a Sunday has none.

A regression would have to learn each hour from a few holidays. The Sundays before already show that shape, so only one
number is learned for each holiday: how far it goes toward them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints, even_indices, observed_median, ratio
from foretell.core.arrays.ragged import Ragged
from foretell.core.calendar import DAY, EVERY_DAY, Calendar, weekday_of
from foretell.core.forecast import SCORES, Forecast
from foretell.core.history import History
from foretell.core.holidays import holidays_between, rest_day
from foretell.core.model import State
from foretell.core.task import Task
from foretell.models.wrappers import Adapted, Adapter

WEEK = 7
WEEKS = 5  # before a day, whose median is its usual course; fewer are noisier, and more lag behind the season
MOST_SERIES = 200  # to learn from; they all share their holidays, so more add little
# Some holidays stop everything and some are hardly kept, so with no evidence a share is a half, give or take as much.
PRIOR_SHARE = 0.5
PRIOR_DAYS = 0.5  # holidays' worth of evidence for that
LIKE_THE_REST = 0.15  # the same for one holiday's being as the others; little, since each is kept alike every year
DOUBT_SEEN = 0.2  # the deviation of the share of a holiday that has come before
DOUBT_UNSEEN = 0.35


@final
@dataclass(frozen=True, eq=False)
class DaysOff(Adapter):
    shares: dict[str, float]  # of each holiday that was seen
    usual: float | None  # of any other; None where there is nothing to do

    @staticmethod
    def learn(history: History) -> DaysOff:
        if not _applies(history.calendar):
            return NO_DAYS_OFF
        sample = history.take(even_indices(len(history), MOST_SERIES))
        rows = sample.targets()
        series, positions, names = _holiday_rows(sample)
        usual, resting = _courses(sample, rows, series, positions, positions)
        scale = sample.scale()[series]
        gaps = (resting - usual) / scale
        departures = (rows.at(series, positions) - usual) / scale
        both = ~np.isnan(gaps + departures)
        days = _days(sample.calendar, sample.starts[series] + positions)
        _, first, index = np.unique(days, return_index=True, return_inverse=True)
        products = np.bincount(index, np.sum(gaps * departures, axis=1, where=both))
        sizes = np.bincount(index, np.sum(gaps**2, axis=1, where=both))
        if not sizes.any():
            return DaysOff({}, PRIOR_SHARE)
        # A holiday on a weekend hardly differs from one, and so counts for little.
        weights = np.minimum(sizes / np.median(sizes[sizes > 0]), 1)
        found = ratio(products, sizes, 0.0).clip(0, 1)

        def shrunk(chosen: Ints, prior: float, days: float) -> float:
            return float((weights[chosen] @ found[chosen] + days * prior) / (weights[chosen].sum() + days))

        overall = shrunk(np.arange(len(first)), PRIOR_SHARE, PRIOR_DAYS)
        seen = np.unique(names[first][sizes > 0]).tolist()
        shares = {name: shrunk(np.flatnonzero(names[first] == name), overall, LIKE_THE_REST) for name in seen}
        return DaysOff(shares, overall)

    def relearned(self, history: History, task: Task) -> Adapter:
        return self if self.usual is None else DaysOff.learn(history)

    def adapt(self, history: History, horizon: int) -> Adapted:
        if self.usual is None or not _applies(history.calendar):
            return Adapted(history)
        latest, index = history.latest(whole_training=True)
        rows = latest.targets()
        series, positions, names = _holiday_rows(latest)
        usual, resting = _courses(latest, rows, series, positions, positions)
        values = rows.values.copy()
        places = rows.offsets[series] + positions
        # Never past the usual course, or a holiday that is not kept would make a peak, or a value below zero.
        worked = values[places] - self._shares(names)[:, None] * np.nan_to_num(resting - usual)
        values[places] = worked.clip(np.fmin(values[places], usual), np.fmax(values[places], usual))
        inner = history.with_targets(rows.with_values(values), index)

        names = _names(history.calendar, history.cutoffs[:, None] + 1 + np.arange(horizon))
        views, steps = np.nonzero(names != "")
        lengths = history.lengths[views]
        usual, resting = _courses(latest, rows, index[views], lengths + steps, lengths)
        gaps = np.nan_to_num(resting - usual)
        shifts = np.zeros((len(history), horizon, history.width))
        shifts[views, steps] = self._shares(names[views, steps])[:, None] * gaps
        doubts = np.where(np.isin(names[views, steps], list(self.shares)), DOUBT_SEEN, DOUBT_UNSEEN)[:, None] * gaps

        def back(forecast: Forecast) -> Forecast:
            quantiles = forecast.quantiles + shifts[..., None]
            median = (forecast.median + shifts)[views, steps, :, None]
            widths = np.hypot(quantiles[views, steps] - median, doubts[..., None] * SCORES)
            quantiles[views, steps] = median + np.sign(SCORES) * widths
            return Forecast(quantiles, forecast.mean + shifts)

        return Adapted(inner, forward=lambda actual: actual - shifts, back=back)

    def _shares(self, names: NDArray[np.str_]) -> Floats:
        distinct, index = np.unique(names, return_inverse=True)
        return np.array([self.shares.get(name, self.usual) for name in distinct.tolist()], float)[index]

    def state(self, inner: State) -> State:
        return inner if self.usual is None else inner | {"days_off": {"shares": self.shares, "usual": self.usual}}

    @staticmethod
    def restore(state: State) -> DaysOff:
        return DaysOff(**state["days_off"]) if "days_off" in state else NO_DAYS_OFF


NO_DAYS_OFF = DaysOff({}, None)


def _applies(calendar: Calendar) -> bool:
    within_days = calendar.dated and calendar.duration < DAY and DAY % calendar.duration == 0
    return bool(calendar.country and within_days and calendar.weekdays == EVERY_DAY and calendar.per_day is None)


def _days(calendar: Calendar, ticks: Ints) -> NDArray[np.datetime64]:
    return calendar.times(ticks).astype("M8[D]")


def _names(calendar: Calendar, ticks: Ints) -> NDArray[np.str_]:
    """Of the holiday at each tick, or empty."""
    if not (ticks.size and calendar.country):
        return np.full(ticks.shape, "")
    days = _days(calendar, ticks)
    by_name = holidays_between(calendar.country, days.min(), days.max()).by_name
    named = {day: name for name, dates in by_name.items() for day in dates.tolist()}
    distinct, index = np.unique(days, return_inverse=True)
    return np.array([named.get(day, "") for day in distinct.tolist()])[index].reshape(ticks.shape)


def _holiday_rows(history: History) -> tuple[Ints, Ints, NDArray[np.str_]]:
    """The view, the position and the holiday's name of each row that lies on one."""
    ticks = np.arange(history.starts.min(), history.cutoffs.max() + 1)
    names = _names(history.calendar, ticks)
    on_holiday = np.flatnonzero(names != "")
    positions = ticks[on_holiday] - history.starts[:, None]
    views, chosen = np.nonzero((positions >= 0) & (positions < history.lengths[:, None]))
    return views, positions[views, chosen], names[on_holiday][chosen]


def _courses(history: History, rows: Ragged, series: Ints, positions: Ints, stops: Ints) -> tuple[Floats, Floats]:
    """The usual value at each position's time of day, on its weekday and on the day of rest: (positions, targets).

    Only rows before `stops` are read.
    """
    calendar = history.calendar
    assert calendar.country
    day = DAY // calendar.duration
    weekdays = weekday_of(_days(calendar, history.starts[series] + positions))

    def median_at(anchors: Ints) -> Floats:
        latest = anchors - WEEK * day * ((anchors - stops) // (WEEK * day) + 1)
        earlier = rows.at(series[:, None], latest[:, None] - WEEK * day * np.arange(WEEKS))
        return observed_median(earlier.swapaxes(1, 2))

    return median_at(positions), median_at(positions + day * (rest_day(calendar.country) - weekdays))
