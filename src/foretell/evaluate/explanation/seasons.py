"""The seasons in a forecast that has no covariates and no holidays.

A short season is read from the model's own forecast, run on for a few cycles. No model can be trusted to run on for
two years of days, so the time of year in daily or finer data is read from the history.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foretell.core.arrays import Floats, Ints, observed_mean, observed_median
from foretell.core.calendar import DAY, HOUR, Calendar
from foretell.core.history import History
from foretell.evaluate.rows import clock_places, filled
from foretell.models.local.seasonality import Season

YEAR = "year"
CYCLES = 2  # of the longest season that a forecast runs on for; one alone could not be told from a trend
FEWEST_STEPS = 8  # that it runs on for, since two cycles of a very short season are too few values to split
WEEKS_OF_DAYS = 5  # in daily data, so that the median of each weekday passes over two special dates
LONGEST_SEASON = 2016  # steps, as in a week of five minutes; a longer one would take too long to run on for
MOST_YEARS = 6  # the latest, from which the time of year is read
_WEEKS = 52
_DAYS_A_WEEK = 7
_YEAR_DAYS = (350, 380)  # a season between these is a year, whether of 52 weeks, 365 days or 12 months
_LEVEL_DAYS = 15  # whose median is the level; what stands out from it belongs to its date


@final
@dataclass(frozen=True)
class Seasons:
    names: tuple[str, ...]  # of them all, shortest first
    periods: dict[str, int]  # of those that are read from the forecast, shortest first
    week: int  # in steps, where the time of year is read from the history; otherwise 0
    is_daily: bool

    @staticmethod
    def of(history: History) -> Seasons:
        calendar = history.calendar
        longest = int(history.lengths.max())
        periods = _named(calendar, sorted(season for season in history.seasons if season > 1))
        week = _week_steps(calendar)
        has_years = week > 0 and longest >= CYCLES * _WEEKS * week
        has_year_part = has_years and (YEAR in periods or history.seasons == calendar.seasons)
        names = (*periods, YEAR) if has_year_part and YEAR not in periods else tuple(periods)
        if week:
            periods.pop(YEAR, None)
        seen = {name: period for name, period in periods.items() if period <= min(longest, LONGEST_SEASON)}
        return Seasons(names, seen, week if has_year_part else 0, calendar.unit == "day" and calendar.every == 1)

    def horizon(self, least: int) -> int:
        """The steps to forecast, in whole cycles."""
        period = max(self.periods.values(), default=1)
        cycles = WEEKS_OF_DAYS if self.is_daily and "week" in self.periods else CYCLES
        return period * max(cycles, -(-max(least, FEWEST_STEPS) // period))

    def parts(self, path: Floats, history: History, horizon: int) -> dict[str, Floats]:
        """Each is (views, horizon, targets). `path` is the forecast, and `history` is free of covariates' effects."""
        views, steps, targets = path.shape
        rows = path.swapaxes(1, 2).reshape(views * targets, steps)
        places = _local_places(history, steps).repeat(targets, axis=0)
        on_clock = np.full(rows.shape, np.nan)
        np.put_along_axis(on_clock, places, rows, axis=1)
        parts = dict.fromkeys(self.names, np.zeros_like(rows))
        for name, part in self._short_parts(filled(on_clock)).items():
            parts[name] = np.take_along_axis(part, places, axis=1)
        if self.week:
            parts[YEAR] = _time_of_year(history.univariate(), self.week, steps)
        if self.week and self.is_daily:
            parts[YEAR] = parts[YEAR] + _special_dates(rows - sum(parts[name] for name in self.periods))
        return {name: part.reshape(views, targets, steps)[..., :horizon].swapaxes(1, 2) for name, part in parts.items()}

    def _short_parts(self, rows: Floats) -> dict[str, Floats]:
        """A longer season is what repeats beyond the one before it. The shortest also takes what does not repeat.

        The week of daily data does not, since a day that stands out there is a special date.
        """
        if not self.periods:
            return {}
        count, steps = rows.shape
        cycles = Season.of(rows.T, np.full(count, steps), max(self.periods.values())).cycles
        swings = cycles.reshape(-1, count)[:steps].T
        shortest, *longer = self.periods
        if self.is_daily and shortest == "week" and not longer:
            return {shortest: _repeating(swings, self.periods[shortest])}
        parts = {}
        shorter = _repeating(swings, self.periods[shortest], robust=False)
        for name in longer:
            parts[name] = _repeating(swings - shorter, self.periods[name])
            shorter = shorter + parts[name]
        return {shortest: swings - sum(parts.values())} | parts


def _local_places(history: History, steps: int) -> Ints:
    """Of the steps ahead, from 0: (views, steps)."""
    ticks = history.cutoffs[:, None] + 1 + np.arange(steps)
    places = clock_places(history.calendar, ticks)
    return np.asarray((places - places[:, :1]).clip(0, steps - 1))


def _named(calendar: Calendar, periods: list[int]) -> dict[str, int]:
    """By the span of time that each covers, or else as "season", with its steps if there are several."""
    week = _week_steps(calendar)
    spans = {week: "week", week // calendar.weekdays.count("1"): "day"}
    named = {}
    for period in periods:
        duration = period * calendar.duration if calendar.dated else 0
        days = period * _DAYS_A_WEEK / week if week else duration / DAY
        name = spans.get(period, "season" if len(periods) == 1 else f"season_{period}")
        if duration == HOUR:
            name = "hour"
        if _YEAR_DAYS[0] < days < _YEAR_DAYS[1] and YEAR not in named:
            name = YEAR
        named[name] = period
    return named


def _week_steps(calendar: Calendar) -> int:
    """0 unless a day is a whole number of steps."""
    if not calendar.dated or (DAY % calendar.duration and not calendar.per_day):
        return 0
    return calendar.weekdays.count("1") * (calendar.per_day or DAY // calendar.duration)


def _repeating(swings: Floats, period: int, *, robust: bool = True) -> Floats:
    """The usual cycle, about zero, at each step."""
    steps = swings.shape[1]
    padded = np.pad(swings, ((0, 0), (0, -steps % period)), constant_values=np.nan)
    by_phase = padded.reshape(len(swings), -1, period).swapaxes(1, 2)
    cycle = observed_median(by_phase) if robust else observed_mean(by_phase, axis=2)
    return np.asarray((cycle - cycle.mean(axis=1, keepdims=True))[:, np.arange(steps) % period])


def _special_dates(rows: Floats) -> Floats:
    reach = _LEVEL_DAYS // 2
    padded = np.pad(rows, ((0, 0), (reach, reach)), mode="symmetric")
    return np.asarray(rows - np.median(sliding_window_view(padded, _LEVEL_DAYS, axis=1), axis=2))


def _time_of_year(single: History, week: int, steps: int) -> Floats:
    """The usual distance from the trend in each week of the year, joined by lines: (views, steps)."""
    effects = np.zeros((len(single), _WEEKS))
    years = np.minimum(single.lengths // (_WEEKS * week), MOST_YEARS)
    for count in np.unique(years[years >= CYCLES]).tolist():
        views = np.flatnonzero(years == count)
        values = single.take(views).window(count * _WEEKS * week).reshape(len(views), -1, week)
        swings = (values - observed_mean(values, axis=2)[..., None]).swapaxes(1, 2)
        levels = observed_median(values - observed_median(swings)[:, None])  # which a special date does not move
        season = Season.of(np.nan_to_num(filled(levels)).T, np.full(len(views), count * _WEEKS), _WEEKS)
        effects[views] = season.latest().T
    weeks, share = np.divmod((np.arange(steps) + 0.5) / week - 0.5, 1)
    before = weeks.astype(np.int64) % _WEEKS
    return np.asarray((1 - share) * effects[:, before] + share * effects[:, (before + 1) % _WEEKS])
