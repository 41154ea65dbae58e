"""The calendar that a table's times follow, despite gaps and a few strays."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import DAY, DURATIONS, EVERY_DAY, HOUR, SECOND, Calendar, Times
from foretell.tables.cells.formats import MINUTE
from foretell.tables.grid.opening_hours import open_weekdays, with_sessions

MONTH_END = 31  # as a calendar's `day`

_ROUND_STEPS = (
    *(count * DURATIONS["millisecond"] for count in (1, 2, 5, 10, 20, 50, 100, 200, 250, 500)),
    *(count * SECOND for count in (1, 2, 3, 5, 10, 15, 20, 30)),
    *(count * MINUTE for count in (1, 2, 3, 5, 10, 15, 20, 30)),
    *(count * HOUR for count in (1, 2, 3, 4, 6, 8, 12)),
)

# The shares below trade two mistakes: a looser one puts events on a grid, and a stricter one refuses a regular table
# for its gaps and slips.
_NEARLY_ALL = 0.9
_SHORT_STEP_QUANTILE = 0.1  # stands for the shortest step, without the strays
_FEW_STEPS = 10  # too few for their shares to say much
# Where most steps are longer than the finest, the rows are events, or sales with the zeros left out.
_LEAST_FINEST_SHARE = 0.4
_LEAST_FINEST_SHARE_OF_FEW = 0.15
_LEAST_NEXT_OPEN_SHARE = 0.6  # on a few weekdays, events fall on the next one by chance more often
_MOST_JITTER = 0.2  # of a time from its tick, in steps. The step between two such times may be out by twice that
_LEAST_PHASE = 0.1  # in steps; times that are nearer on average to the round ones are meant to be on them
_PHASES = 60  # to which any other offset is rounded, as to a minute of the hour

_SHORTEST_MONTH = 25 * DAY  # February, less a date that is moved off a weekend
_LEAST_ANCHOR_SHARE = 0.75  # of the dates that one day of the month explains; holidays move the rest
_ANCHOR_SAMPLE = 2000  # rows that each such day is tried on
_LEAST_CLOCK_SHARE = 0.3  # of daily times at one time of day, for it to be the calendar's
_SHORTEST_DAY = 0.75 * DAY  # between daily times whose clock wanders


class _Grid(NamedTuple):
    step: int
    offset: int


class _Mode(NamedTuple):
    value: int
    share: float


def infer_calendar(local: Times, instants: Times, same_series: Bools, observed: Times, sparse: bool) -> Calendar | None:
    """None where the times are uneven.

    `local` and `instants` are sorted within each series, and `same_series` says which neighbours are of one series.
    `observed` has every distinct local time that has a value. `sparse` says that many absent rows are expected.
    """
    if local.dtype.kind != "M":
        every = int(np.gcd.reduce(_steps(local, same_series))) or 1
        return Calendar(every=every, offset=int(local[0] % every))
    steps = _steps(instants, same_series)
    if not steps.size:
        return _of_single_times(observed)
    if np.quantile(steps, _SHORT_STEP_QUANTILE) >= _SHORTEST_MONTH:
        monthly = _monthly(local, same_series, steps)
        if monthly is not None:
            return monthly
    steps_to_other_days = _steps(local.astype("M8[D]"), same_series)
    if len(steps_to_other_days) >= _NEARLY_ALL * len(steps):
        return _daily(local, same_series, observed, sparse)
    # In a zone, a grid is either of real time or of the clock, as for readings at six and twelve all year.
    for times in (instants, local):
        on_clock = times is local
        grid = _grid(times.view(np.int64), _steps(times, same_series), sparse and on_clock, in_days=False)
        if grid is not None:
            calendar = replace(fixed_calendar(grid.step, grid.offset), elapsed=not on_clock)
            return with_sessions(calendar, observed)
    return None


def fixed_calendar(step: int, offset: int) -> Calendar:
    """Of steps of one length in microseconds, counted in the longest unit that divides it."""
    unit = next(unit for unit, duration in DURATIONS.items() if step % duration == 0)
    return Calendar(unit=unit, every=step // DURATIONS[unit], offset=offset % step)


def _steps(times: Times, same_series: Bools) -> Ints:
    """Between the distinct times of each series."""
    steps = np.diff(times).astype(np.int64)
    return np.asarray(steps[same_series & (steps > 0)])


def _mode(values: Ints) -> _Mode:
    distinct, counts = np.unique(values, return_counts=True)
    return _Mode(int(distinct[counts.argmax()]), float(counts.max() / len(values)))


def _grid(times: Ints, steps: Ints, sparse: bool, in_days: bool) -> _Grid | None:
    """The grid that all the times keep, or nearly all, or that all keep nearly. In days, or else in microseconds."""
    finest = int(np.gcd.reduce(steps))
    usual = _mode(steps)
    few = len(steps) < _FEW_STEPS
    exact = _Grid(finest, int(times[0]))
    least_share = _LEAST_FINEST_SHARE_OF_FEW if few else _LEAST_FINEST_SHARE
    if (steps == finest).mean() >= least_share or (sparse and finest == usual.value):
        return exact
    for step in _likely_steps(steps, usual, in_days):
        offset = _mode(times % step).value if in_days else _likely_offset(times, step)
        if _keep_nearly(times, steps, _Grid(step, offset)):
            return _Grid(step, offset)
    if sparse or (few and usual.value <= 2 * finest):
        return exact
    return None


def _likely_steps(steps: Ints, usual: _Mode, in_days: bool) -> list[int]:
    if in_days:
        return [usual.value]
    median = np.median(steps)
    nearest_round = min(_ROUND_STEPS, key=lambda step: abs(np.log(step / median)))
    return [usual.value, nearest_round] if usual.share >= 0.5 else [nearest_round]


def _likely_offset(times: Ints, step: int) -> int:
    """The one that most times have, or else their circular mean."""
    offsets = times % step
    usual = _mode(offsets)
    if usual.share >= 0.5:
        return usual.value
    phase = np.angle(np.exp(2j * np.pi * offsets / step).mean()) / (2 * np.pi)
    if abs(phase) < _LEAST_PHASE:
        return 0
    return int(round(phase * _PHASES) * step // _PHASES)


def _keep_nearly(times: Ints, steps: Ints, grid: _Grid) -> bool:
    """Whether nearly all the times are near a tick, and most of the steps are about one tick long."""
    half = grid.step // 2
    jitter = np.abs((times - grid.offset + half) % grid.step - half)
    near = jitter <= _MOST_JITTER * grid.step
    single = np.abs(steps - grid.step) <= 2 * _MOST_JITTER * grid.step
    return bool(near.mean() >= _NEARLY_ALL and single.mean() >= 0.5)


def _monthly(local: Times, same_series: Bools, steps: Ints) -> Calendar | None:
    months = local.astype("M8[M]").astype(np.int64)
    months_apart = _steps(months, same_series)
    if not months_apart.size:
        return None
    every = _mode(months_apart).value
    if (months_apart % every == 0).mean() < _NEARLY_ALL:
        every = int(np.gcd.reduce(months_apart))
    clocks = (local - local.astype("M8[D]")).astype(np.int64)
    calendar = Calendar(unit="month", every=every, offset=_mode(months % every).value, clock=_mode(clocks).value)
    calendar, share = _on_best_day(calendar, local)
    # Dates that wander within their months are monthly too, unless they are a fixed time apart, as four weeks are.
    one_a_month = len(steps) == len(months_apart)
    if share >= _LEAST_ANCHOR_SHARE or (one_a_month and _mode(steps).share < _NEARLY_ALL):
        return calendar
    return None


def _on_best_day(calendar: Calendar, local: Times) -> tuple[Calendar, float]:
    """With the day of the month, and the roll off weekends, that give most of the dates; and their share."""
    days = local.astype("M8[D]")
    day_numbers = (days - local.astype("M8[M]")).astype(np.int64) + 1
    likely_days = (MONTH_END, 1, _mode(day_numbers).value, int(day_numbers.max()))
    rolls: tuple[Any, ...] = (None, "backward", "forward")
    candidates = [replace(calendar, day=day, roll=roll) for roll in rolls for day in likely_days]
    ticks = calendar.ticks(local[-_ANCHOR_SAMPLE:])
    shares = [(each.instants(ticks).astype("M8[D]") == days[-_ANCHOR_SAMPLE:]).mean() for each in candidates]
    best = int(np.argmax(shares))
    return candidates[best], float(shares[best])


def _daily(local: Times, same_series: Bools, observed: Times, sparse: bool) -> Calendar | None:
    """For times at least a day apart, whose clock may wander."""
    days = local.astype("M8[D]")
    grid = _grid(days.astype(np.int64), _steps(days, same_series), sparse, in_days=True)
    weekdays = open_weekdays(observed)
    is_daily = grid is not None and grid.step == 1
    has_closed_days = weekdays != EVERY_DAY and (is_daily or _follow_open_days(days, same_series, weekdays))
    clock, share = _mode((local - days).astype(np.int64))
    if share < _LEAST_CLOCK_SHARE:
        if np.quantile(_steps(local, same_series), _SHORT_STEP_QUANTILE) < _SHORTEST_DAY:
            return None
        clock = 0
    if has_closed_days:
        return Calendar(unit="day", weekdays=weekdays, clock=clock)
    return None if grid is None else fixed_calendar(grid.step * DAY, grid.offset * DAY + clock)


def _follow_open_days(days: Times, same_series: Bools, weekdays: str) -> bool:
    """Whether a series' next row is mostly on the next open day. That of a weekly series, on any weekday, is not."""
    if weekdays.count("1") == 1:
        return False
    steps = _steps(Calendar(unit="day", weekdays=weekdays).ticks(days), same_series)
    return bool(steps.size and (steps == 1).mean() >= _LEAST_NEXT_OPEN_SHARE)


def _of_single_times(observed: Times) -> Calendar | None:
    """Where no series has two times, all that shows is how round they are."""
    calendars = {"M8[M]": Calendar(unit="month"), "M8[D]": Calendar(unit="day"), "M8[h]": Calendar(unit="hour")}
    for precision, calendar in calendars.items():
        if (observed == observed.astype(precision)).all():
            return calendar
    return None
