"""The days of the week and the hours of the day at which a market or a shop has values."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Ints
from foretell.core.calendar import DAY, EVERY_DAY, SECOND, TRADING_DAYS, Calendar, Times, weekday_of

# Each of these trades a gap taken for a closing against a closing taken for gaps.
_MOST_SHARE_IF_CLOSED = 0.1  # a closed weekday's values, against the fullest weekday's
_MOST_STRAYS = 2  # or, in a short table, this many,
_WEEKS_PER_STRAY = 4  # if it has this many weeks for each
_RECENT = np.timedelta64(28, "D")
_RECENT_DAYS_IF_OPENED = 3  # a weekday that has had values this often of late has opened
_WEEKS_TO_SHOW_WEEKEND = 1  # a weekend's absence is believed at once
_WEEKS_TO_SHOW_SEVERAL = 2.5  # weekdays that never have a value
_WEEKS_TO_SHOW_OTHERS = 5
_SPARSE_SHARE = 0.6  # where the open weekdays have values in fewer of the weeks, another may lack them by chance
_WEEKS_BEYOND_CHANCE = 20

_FEWEST_SESSIONS = 4  # days that it takes to show opening hours
_LEAST_SESSION_FILL = 0.5  # the share of the steps within those hours that have values
_LONGEST_SESSION = 0.8 * DAY  # longer hours, on every day of the week, are round the clock with gaps


def open_weekdays(observed: Times) -> str:
    """The weekdays that have values, if the others hardly ever do."""
    days = np.unique(observed.astype("M8[D]"))
    counts = _count_by_weekday(days)
    strays = min(counts.max() // _WEEKS_PER_STRAY, _MOST_STRAYS)
    closed = counts <= max(_MOST_SHARE_IF_CLOSED * counts.max(), strays)
    closed &= _count_by_weekday(days[days > days[-1] - _RECENT]) < _RECENT_DAYS_IF_OPENED
    mask = "".join("0" if is_closed else "1" for is_closed in closed)

    weeks = (days[-1] - days[0]).astype(int) / 7
    if weeks < _weeks_to_show(mask, has_strays=bool(counts[closed].any())):
        return EVERY_DAY
    is_sparse = np.mean(counts[~closed] / weeks) < _SPARSE_SHARE
    if is_sparse and counts.max() < _WEEKS_BEYOND_CHANCE:
        return EVERY_DAY
    return mask


def with_sessions(calendar: Calendar, observed: Times) -> Calendar:
    """Without the nights and closed days, if there are values at the same hours of every day that has any."""
    weekdays = open_weekdays(observed)
    observed = observed[np.is_busday(observed.astype("M8[D]"), weekmask=weekdays)]  # a stray day may have other hours
    days = observed.astype("M8[D]")
    sessions = len(np.unique(days))
    step = calendar.duration
    if sessions < _FEWEST_SESSIONS or DAY % step != 0 or step < SECOND:
        return calendar
    clocks = (observed - days).astype(np.int64)
    opens = int(clocks.min())
    per_day = int(np.ptp(clocks)) // step + 1
    if len(observed) < _LEAST_SESSION_FILL * sessions * per_day or ((clocks - opens) % step != 0).any():
        return calendar
    if per_day * step > _LONGEST_SESSION and weekdays == EVERY_DAY:
        return calendar
    return replace(calendar, offset=0, clock=opens, per_day=per_day, weekdays=weekdays, elapsed=False)


def _weeks_to_show(mask: str, has_strays: bool) -> float:
    if mask == TRADING_DAYS:
        return _WEEKS_TO_SHOW_WEEKEND
    return _WEEKS_TO_SHOW_SEVERAL if mask.count("0") > 1 and not has_strays else _WEEKS_TO_SHOW_OTHERS


def _count_by_weekday(days: Times) -> Ints:
    return np.bincount(weekday_of(days), minlength=7)
