"""Puts a season's steps where the local clock and the calendar have them.

Models count steps, so a clock change, a week 53 or a leap day would move everything after it. Here a skipped hour
becomes a gap, and an hour, week or day too many is left out and forecast as its neighbour is.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, observed_mean
from foretell.core.arrays.ragged import offsets_of
from foretell.core.calendar import HOUR, Calendar, weekday_of
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.panel import Placing
from foretell.models.wrappers import Adapted, Adapter

THURSDAY = 3  # an ISO week belongs to the year of this day
LEAP_WEEK = 53
FEWEST_REPEATS = 4  # steps of a second year, to compare with the first
YEARS = 12  # the latest, by which a series shows whether it follows the calendar
# A series is aligned if a year before it is this much nearer than a step beside that. Otherwise a step's shift does
# not matter, and leaving a value out would only lose it.
SHARPER = 0.9
PRESENT = np.array(["2025-01-01"], "M8[us]")  # where ticks stay as they are, so that they keep about their dates


@final
@dataclass(frozen=True)
class Aligned(Adapter):
    years: bool = True  # leap days and weeks too, unless other columns are tied to the dates

    def adapt(self, history: History, horizon: int) -> Adapted:
        calendar = history.calendar
        if history.is_regridded:  # by a model further out
            return Adapted(history)
        if calendar.elapsed and HOUR % calendar.duration == 0:
            return _on_local_clock(history, horizon)
        has_leaps = (calendar.period, history.season) in (("week", 52), ("day", 365))
        if self.years and has_leaps and not (history.schema.known or calendar.country):
            return _without_leaps(history, horizon)
        return Adapted(history)


def _on_local_clock(history: History, horizon: int) -> Adapted:
    calendar = history.calendar
    ticks = _all_ticks(history, horizon)
    local = calendar.times(ticks).astype("M8[us]").astype(np.int64)
    clock = replace(calendar, elapsed=False, offset=int(local[-1] % calendar.duration))
    places = (local - clock.offset) // calendar.duration
    if np.ptp(places - ticks) == 0:
        return Adapted(history)
    first_time = places > np.maximum.accumulate(np.append(places[0] - 1, places[:-1]))

    def placed(series: Ints, wanted: Ints) -> tuple[Ints, Bools]:
        index = (wanted - ticks[0]).clip(0, len(ticks) - 1)
        return places[index] + wanted - ticks[index], first_time[index]

    return _regridded(history, horizon, clock, placed)


def _without_leaps(history: History, horizon: int) -> Adapted:
    calendar = history.calendar
    present = calendar.ticks(PRESENT)
    ticks = _all_ticks(history, horizon)
    ticks = np.arange(min(ticks[0], present[0]), max(ticks[-1], present[0]) + 1)
    is_leap = _is_leap(calendar, ticks)
    before = offsets_of(is_leap)[:-1]
    shifts = before - before[present - ticks[0]]

    def placed(follows: Bools, series: Ints, wanted: Ints) -> tuple[Ints, Bools]:
        index = (wanted - ticks[0]).clip(0, len(ticks) - 1)
        return wanted - follows[series] * shifts[index], ~(follows[series] & is_leap[index])

    training, _ = history.training()
    follows = _follows_the_calendar(training, partial(placed, np.ones(len(training), dtype=bool)))
    return _regridded(history, horizon, calendar, partial(placed, follows)) if follows.any() else Adapted(history)


def _all_ticks(history: History, horizon: int) -> Ints:
    last = history.starts + np.maximum(history.lengths, history.trained) + horizon
    return np.arange(history.starts.min() - 2, last.max() + 1)


def _is_leap(calendar: Calendar, ticks: Ints) -> Bools:
    days = calendar.times(ticks).astype("M8[D]")
    if calendar.unit == "week":
        thursdays = days + (THURSDAY - weekday_of(days)).astype("m8[D]")
        return np.asarray((thursdays - thursdays.astype("M8[Y]")).astype(np.int64) // 7 + 1 == LEAP_WEEK)
    months = days.astype("M8[M]")
    month = months.astype(np.int64) % 12 + 1
    day = (days - months).astype(np.int64) + 1
    return np.asarray((month == 2) & (day == 29))


def _follows_the_calendar(training: History, placed: Placing) -> Bools:
    """Whether each series' changes repeat sharply by the calendar, and no better by the count of steps."""
    season = training.season
    length = min(int(training.lengths.max()), YEARS * season)
    if length < season + FEWEST_REPEATS:
        return np.zeros(len(training), dtype=bool)

    def error(history: History, lag: int) -> Floats:
        changes = np.diff(history.window(length), axis=1)
        errors = np.abs(changes[:, lag:] - changes[:, :-lag]) / history.scale()[:, None]
        return observed_mean(errors, axis=(1, 2))

    aligned = _regridded(training, 0, training.calendar, placed).history
    by_calendar = error(aligned, season)
    beside = np.minimum(error(aligned, season - 1), error(aligned, season + 1))
    by_steps = error(training, season) * (training.scale() / aligned.scale()).mean(axis=1)
    return np.asarray((by_calendar < SHARPER * beside) & (SHARPER * by_calendar <= by_steps))


def _regridded(history: History, horizon: int, calendar: Calendar, placed: Placing) -> Adapted:
    """Series are numbered as in `history.training()`."""
    regridded = history.regridded(calendar, placed)
    if not horizon:
        return Adapted(regridded)
    _, series = history.training()
    places, kept = placed(series[:, None], history.cutoffs[:, None] + 1 + np.arange(horizon))
    steps = np.maximum(places - regridded.cutoffs[:, None] - 1, 0)
    views = np.broadcast_to(np.arange(len(history))[:, None], steps.shape)
    length = max(int(steps.max()) + 1, horizon)

    def forward(actual: Floats) -> Floats:
        moved = np.full((len(actual), length, actual.shape[2]), np.nan)
        moved[views[kept], steps[kept]] = actual[kept]
        return moved

    def back(forecast: Forecast) -> Forecast:
        return Forecast(forecast.quantiles[views, steps], forecast.mean[views, steps])

    return Adapted(regridded, forward, back, horizon=length)
