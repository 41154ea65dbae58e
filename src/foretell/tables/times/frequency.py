"""The calendar that a table's times follow, despite gaps and a few strays."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import (
    DAY,
    DURATIONS,
    EVERY_DAY,
    HOUR,
    SECOND,
    TRADING_DAYS,
    Calendar,
    Times,
    Unit,
    weekday_of,
)
from foretell.errors import OptionError

_MONDAY = 4 * DAY  # the first of 1970
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_ROUND_STEPS = [1000 * step for step in (1, 2, 5, 10, 20, 50, 100, 200, 250, 500)]
_ROUND_STEPS += [unit * step for unit in (SECOND, 60 * SECOND) for step in (1, 2, 3, 5, 10, 15, 20, 30)]
_ROUND_STEPS += [HOUR * step for step in (1, 2, 3, 4, 6, 8, 12)]
_SPELLINGS: dict[str, tuple[Unit, int]] = {
    "us|microseconds?": ("microsecond", 1),
    "milliseconds?": ("millisecond", 1),
    "s|secs?|seconds?|secondly": ("second", 1),
    "t|mins?|minutes?|minutely": ("minute", 1),
    "h|hrs?|hours?|hourly": ("hour", 1),
    "d|days?|daily|b|(?:business|trading|week|working)(?:[- _]?days?)|business|trading": ("day", 1),
    "w|weeks?|weekly": ("week", 1),
    "b?m[se]?|mo|months?|monthly": ("month", 1),
    "b?q[se]?|quarters?|quarterly": ("month", 3),
    "b?[ya][se]?|years?|yearly|annual(?:ly)?": ("month", 12),
    "steps?": ("step", 1),
}


def asked_calendar(text: str) -> Calendar:
    """From pandas' aliases, such as 15min, W-SUN and ME, or from words, such as "every 2 weeks"."""
    spelling = re.sub(r"(?<![A-Za-z])ms$", "millisecond", text.strip()).lower()
    found = re.fullmatch(r"(?:every )?([1-9][0-9]{0,2})? ?(.+?)(?:-([a-z]{3}))?", spelling)
    sizes = [size for pattern, size in _SPELLINGS.items() if found and re.fullmatch(pattern, found[2])]
    if not (found and sizes) or (sizes[0][0] == "week" and found[3] not in (None, *_WEEKDAYS)):
        raise OptionError(
            f"--frequency {text!r} is not known. "
            "Try 15min, hourly, daily, B (trading days), weekly, monthly, quarterly or yearly."
        )
    (unit, size), count, word = sizes[0], int(found[1] or 1), found[2]
    calendar = Calendar(unit=unit, every=size * count)
    if unit == "week":
        return replace(calendar, offset=(_MONDAY + _WEEKDAYS.index(found[3] or "mon") * DAY) % calendar.duration)
    if unit == "month" and re.fullmatch("b?[mqya]e", word):
        return replace(calendar, day=31, offset=calendar.every - 1)
    if unit == "day" and not re.fullmatch("d|days?|daily", word):
        return Calendar(unit="day", weekdays=TRADING_DAYS)
    return calendar if unit in ("month", "step") else _fixed(calendar.duration, 0)


def infer_calendar(local: Times, instants: Times, same: Bools, valued: Times, sparse: bool = False) -> Calendar | None:
    """None where the times are uneven.

    `local` and `instants` are sorted within each series, and `same` says which neighbours are of one series.
    `valued` has every distinct local time that has a value. `sparse` says that many absent rows are expected.
    """
    if local.dtype.kind != "M":
        steps = _steps(local, same)
        every = int(np.gcd.reduce(steps)) or 1
        return Calendar(every=every, offset=int(local[0] % every))
    steps = _steps(instants, same)
    if not steps.size:
        return _of_single_times(valued)
    if np.quantile(steps, 0.1) >= 25 * DAY and (monthly := _monthly(local, same, steps)):
        return monthly
    days = local.astype("M8[D]")
    if len(_steps(days, same)) >= 0.9 * len(steps):
        return _daily(local, same, valued, sparse)
    # In a zone, a grid is either of real time or of the clock, as for readings at six and twelve all year.
    for times in (instants, local):
        if grid := _grid(times.view(np.int64), _steps(times, same), sparse and times is local):
            calendar = replace(_fixed(*grid), elapsed=times is not local)
            return _sessions(calendar, valued) or calendar
    return None


def open_weekdays(valued: Times) -> str:
    """The weekdays that have values, if the others hardly ever do."""
    days = np.unique(valued.astype("M8[D]"))
    counts = np.bincount(weekday_of(days), minlength=7)
    weeks = (days[-1] - days[0]).astype(int) / 7
    closed = (counts <= 0.1 * counts.max()) | ((counts == 1) & (counts.max() >= 4))
    # A day that has had values for the last few weeks has opened.
    closed &= np.bincount(weekday_of(days[days > days[-1] - np.timedelta64(28, "D")]), minlength=7) < 3
    mask = "".join("0" if shut else "1" for shut in closed)
    # A weekend's absence is believed at once, and any other day's after some weeks.
    proven = weeks >= (1 if mask == TRADING_DAYS else 5) and closed.sum() <= 3
    chance = np.mean(counts[~closed] / max(weeks, 1)) < 0.6 and counts.max() < 20
    return mask if proven and not chance else EVERY_DAY


def _steps(times: Times, same: Bools) -> Ints:
    steps = np.diff(times).astype(np.int64)
    return np.asarray(steps[same & (steps > 0)])


def _commonest(values: Ints) -> tuple[int, float]:
    """The value, and its share."""
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]), float(counts.max() / len(values))


def _fixed(step: int, offset: int) -> Calendar:
    unit = next(unit for unit, duration in DURATIONS.items() if step % duration == 0)
    return Calendar(unit=unit, every=step // DURATIONS[unit], offset=offset % step)


def _grid(times: Ints, steps: Ints, sparse: bool, unit: int = 1) -> tuple[int, int] | None:
    """The step and offset that all the times keep, or nearly all, or that all keep nearly."""
    finest, (usual, share) = int(np.gcd.reduce(steps)), _commonest(steps)
    # Where most steps are longer than the finest, the rows are events, or sales with the zeros left out.
    if (steps == finest).mean() >= (0.4 if len(steps) >= 10 else 0.15) or (sparse and finest == usual):
        return finest, int(times[0])
    nearest = min(_ROUND_STEPS, key=lambda step: abs(np.log(step / np.median(steps)))) if unit == 1 else usual
    for step in (usual, nearest) if share >= 0.5 else (nearest,):
        offset, on_it = _commonest(times % step)
        if on_it < 0.5 and unit == 1:
            phase = np.angle(np.exp(2j * np.pi * (times % step) / step).mean()) / (2 * np.pi)
            offset = 0 if abs(phase) < 0.1 else round(phase * 60) * step // 60
        away = np.abs((times - offset + step // 2) % step - step // 2)
        if (away <= 0.2 * step).mean() >= 0.9 and (np.abs(steps - step) <= 0.4 * step).mean() >= 0.5:
            return step, offset
    return (finest, int(times[0])) if sparse or (len(steps) < 10 and finest * 2 >= usual) else None


def _monthly(local: Times, same: Bools, steps: Ints) -> Calendar | None:
    months = local.astype("M8[M]").astype(np.int64)
    apart = _steps(months, same)
    if not apart.size:
        return None
    every = _commonest(apart)[0]
    every = every if (apart % every == 0).mean() >= 0.9 else int(np.gcd.reduce(apart))
    days = local.astype("M8[D]")
    day_numbers = (days - local.astype("M8[M]")).astype(np.int64) + 1
    base = Calendar(
        unit="month",
        every=every,
        offset=_commonest(months % every)[0],
        clock=_commonest((local - days).astype(np.int64))[0],
    )
    rolls: tuple[Any, ...] = (None, "backward", "forward")
    habits = [
        replace(base, day=day, roll=roll)
        for roll in rolls
        for day in (31, 1, _commonest(day_numbers)[0], int(day_numbers.max()))
    ]
    ticks = base.ticks(local[-2000:])
    shares = [(habit.instants(ticks).astype("M8[D]") == days[-2000:]).mean() for habit in habits]
    if max(shares) >= 0.75 or (len(steps) == len(apart) and _commonest(steps)[1] < 0.9):
        return habits[int(np.argmax(shares))]
    return None


def _daily(local: Times, same: Bools, valued: Times, sparse: bool) -> Calendar | None:
    """For times at least a day apart, whose clock may wander."""
    days = local.astype("M8[D]")
    clock, steady = _commonest((local - days).astype(np.int64))
    grid = _grid(days.astype(np.int64), _steps(days, same), sparse, unit=DAY)
    if grid is None or (steady < 0.3 and np.quantile(_steps(local, same), 0.1) < 0.75 * DAY):
        return None
    clock = clock if steady >= 0.3 else 0
    if grid[0] == 1 and (weekdays := open_weekdays(valued)) != EVERY_DAY:
        return Calendar(unit="day", weekdays=weekdays, clock=clock)
    return _fixed(grid[0] * DAY, grid[1] * DAY + clock)


def _sessions(calendar: Calendar, valued: Times) -> Calendar | None:
    """For a market or a shop, which has values at the same hours of every day that it opens."""
    days = valued.astype("M8[D]")
    count, step = len(np.unique(days)), calendar.duration
    if count < 4 or DAY % step or step < SECOND:
        return None
    clocks = (valued - days).astype(np.int64)
    opens, per_day, weekdays = int(clocks.min()), int(np.ptp(clocks)) // step + 1, open_weekdays(valued)
    full = len(valued) >= 0.5 * count * per_day and ((clocks - opens) % step == 0).all()
    if full and (per_day * step <= 0.8 * DAY or weekdays != EVERY_DAY):
        return replace(calendar, offset=0, clock=opens, per_day=per_day, weekdays=weekdays, elapsed=False)
    return None


def _of_single_times(valued: Times) -> Calendar | None:
    """Where no series has two times, all that shows is how round they are."""
    for unit, calendar in (("M", Calendar(unit="month")), ("D", Calendar(unit="day")), ("h", Calendar(unit="hour"))):
        if (valued == valued.astype(f"M8[{unit}]")).all():
            return calendar
    return None
