"""Gives each row a tick: chooses the calendar, and deals with the times that are not on it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import DAY, EVERY_DAY, Calendar
from foretell.errors import DataError, OptionError, counted, listed
from foretell.tables.cells.stamps import Stamps
from foretell.tables.grid.anchors import Anchors
from foretell.tables.grid.frequency import infer_calendar
from foretell.tables.grid.frequency_names import named_calendar
from foretell.tables.grid.placed import Placed
from foretell.tables.grid.pooling import pooled
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions
from foretell.tables.values.rows import Rows

# Enough to show a frequency, and the days and hours that it skips. They bound the work on a large table.
_SAMPLE_ROWS = 300_000
_SAMPLE_TIMES = 3_000_000
_MOST_DRIFT = 0.3  # in steps, from a tick; nearer to half a step, a time could belong to either tick
# For new data to be on a model's calendar, a few slips aside, these shares of its times must be:
_LEAST_NEAR_TICKS = 0.95
_LEAST_OWN_TICKS = 0.9  # not shared with another time, as those of a finer frequency would be
# A mistyped time is one of a few at either end, and far from the others by both of the last two measures.
_MOST_STRAYS = 3
_TIMES_PER_STRAY = 8
_FAR_IN_SPANS = 1.5  # of the other times; less would refuse a real gap, and more would miss a mistyped year
_FAR_IN_STEPS = 60  # so that a short series may have a long gap
_IF_UNEVEN = (
    "To add up events by period, give --frequency (such as daily or monthly) with --duplicates sum; "
    "for readings, --duplicates mean. If rows are only absent, give --gaps zero or --gaps missing."
)


def place(rows: Rows, options: ReadOptions, journal: Journal, like: Calendar | None) -> Placed:
    """`rows` are sorted by series and time. `like` is the calendar that a model was trained on."""
    if not rows.observed.any():
        raise DataError(f"{rows.cells.source} has no value in {listed(rows.schema.targets)}. Choose another --target.")
    if options.gaps != "missing":
        _refuse_lone_time(rows)
    calendar = _own_calendar(rows, sparse=options.gaps is not None)
    if options.frequency is not None:
        asked = _asked_calendar(options.frequency, rows, like)
        if calendar is None or not _same_step(calendar, asked):
            return pooled(rows, asked, calendar, options, journal)
        calendar = _on_asked_weekdays(calendar, asked)
    if like is not None:
        calendar = _as_trained(calendar, like, rows)
    if calendar is None:
        row = int(rows.same_series.argmax()) + 1 if len(rows) > 1 else 0
        raise rows.error(row, f"and the times around it are not evenly spaced. {_IF_UNEVEN}")

    zone = rows.stamps.zone
    calendar = replace(calendar, zone=zone, elapsed=calendar.elapsed and zone is not None)
    if rows.schema.ids and not _lies_on(calendar, rows.stamps):
        times = rows.stamps.on(calendar)[rows.stamps.codes]
        anchors = Anchors.of(calendar, rows.series, times)
        if anchors is not None:
            return Placed(rows, anchors.ticks(rows.series, times), calendar, anchors)
    return _snapped(_without_rows_off_grid(rows, calendar, journal), calendar, journal)


def nearest_ticks(calendar: Calendar, stamps: Stamps) -> tuple[Ints, Bools]:
    """The tick of each distinct time, and whether the time is near enough to count as on it."""
    times = stamps.on(calendar)
    if calendar.unit in ("step", "month"):
        ticks = calendar.ticks(times)
        precision = "M8[M]" if calendar.dated else "i8"
        return ticks, calendar.instants(ticks).astype(precision) == times.astype(precision)
    if calendar.duration >= DAY:  # the date counts, and not the clock
        times = times.astype("M8[D]") + np.timedelta64(_time_of_day(calendar), "us")
    ticks = calendar.ticks(times + np.timedelta64(calendar.duration // 2, "us"))
    drift = np.abs((calendar.instants(ticks) - times).astype(np.int64))
    return ticks, drift <= _MOST_DRIFT * calendar.duration


def on_skipped_days(calendar: Calendar, stamps: Stamps) -> Bools:
    """For each distinct time."""
    if calendar.weekdays == EVERY_DAY:
        return np.zeros(len(stamps.values), bool)
    return ~np.is_busday(stamps.values.astype("M8[D]"), weekmask=calendar.weekdays)


def _same_step(one: Calendar, other: Calendar) -> bool:
    return one.unit == other.unit and one.every == other.every


def _time_of_day(calendar: Calendar) -> int:
    return (calendar.clock + calendar.offset) % DAY


def _lies_on(calendar: Calendar, stamps: Stamps) -> bool:
    times = stamps.on(calendar)
    return bool((calendar.instants(calendar.ticks(times)) == times).all())


def _own_calendar(rows: Rows, sparse: bool) -> Calendar | None:
    stamps = rows.stamps
    observed = stamps if rows.observed.all() else stamps.take(np.flatnonzero(rows.observed))
    # The last series may be too short to show anything, so the sample is the rows up to the last step.
    stop = len(rows)
    if len(rows) > 1:
        stop -= int(rows.same_series[::-1].argmax())
    start = max(0, stop - _SAMPLE_ROWS)
    codes = stamps.codes[start:stop]
    local = stamps.values[codes]
    instants = local if stamps.offsets is None else stamps.instants[codes]
    return infer_calendar(local, instants, rows.same_series[start : stop - 1], observed.values[-_SAMPLE_TIMES:], sparse)


def _asked_calendar(frequency: str, rows: Rows, like: Calendar | None) -> Calendar:
    asked = named_calendar(frequency)
    if asked.dated != rows.stamps.dated:
        cause = "has dates" if rows.stamps.dated else "has no dates. Give --season for the length of its cycle"
        raise OptionError(f"--frequency {frequency!r} does not fit {rows.cells.source}, which {cause}.")
    if like is not None and not _same_step(asked, like):
        raise OptionError(f"The model was trained on times that are {like.name}. Leave out --frequency.")
    return asked


def _on_asked_weekdays(own: Calendar, asked: Calendar) -> Calendar:
    """Every day or trading days, as was asked, at the table's own time of day."""
    if own.unit != "day" or own.weekdays == asked.weekdays:
        return own
    if asked.weekdays == EVERY_DAY:
        return replace(asked, offset=_time_of_day(own))
    return replace(asked, clock=_time_of_day(own))


def _as_trained(own: Calendar | None, like: Calendar, rows: Rows) -> Calendar:
    """A table may be too short to show its frequency or its anchor, but it must not show another frequency."""
    if own is not None and own.name == like.name and own.weekdays == like.weekdays and own.per_day == like.per_day:
        trained = replace(like, elapsed=own.elapsed)
        return trained if _lies_on(trained, rows.stamps) else own
    if like.dated == rows.stamps.dated and _could_follow(like, rows):
        return like
    raise DataError(
        f"The times of {rows.cells.source} are {own.name if own else 'uneven'}, but the model was trained on times "
        f"that are {like.name}. Give it data like that, or train another."
    )


def _could_follow(calendar: Calendar, rows: Rows) -> bool:
    ticks, near = nearest_ticks(calendar, rows.stamps)
    steps = np.diff(ticks[rows.stamps.codes])[rows.same_series]
    is_finer = len(np.unique(ticks)) < _LEAST_OWN_TICKS * len(ticks)
    is_coarser = len(steps) > 1 and not (steps == 1).any()
    return bool(near.mean() >= _LEAST_NEAR_TICKS and not is_finer and not is_coarser)


def _without_rows_off_grid(rows: Rows, calendar: Calendar, journal: Journal) -> Rows:
    """Without the rows on days that the calendar skips, and those off it that have no value anyway."""
    _, near = nearest_ticks(calendar, rows.stamps)
    if near.all():
        return rows
    off_grid = ~near[rows.stamps.codes]
    on_closed_days = on_skipped_days(calendar, rows.stamps)[rows.stamps.codes] & rows.observed
    empty = off_grid & ~rows.observed
    wrong = off_grid & ~on_closed_days & ~empty
    if wrong.any():
        cause = f"is off the grid of the other times ({calendar.name}). Correct the row. {_IF_UNEVEN}"
        raise rows.error(int(wrong.argmax()), cause)
    if on_closed_days.any():
        journal.note(
            f"Left out {counted(on_closed_days.sum(), 'row')} on days of the week that otherwise have no values, "
            f"first {rows.where(int(on_closed_days.argmax()))}. --frequency daily keeps every day."
        )
    if empty.any():
        journal.note(
            f"Skipped {counted(empty.sum(), 'row')} with no value outside the {calendar.period}s, "
            f"first {rows.where(int(empty.argmax()))}."
        )
    return rows.take(np.flatnonzero(~(on_closed_days | empty)))


def _snapped(rows: Rows, calendar: Calendar, journal: Journal) -> Placed:
    """Times a little off the grid are moved onto it."""
    ticks, _ = nearest_ticks(calendar, rows.stamps)
    placed = Placed(rows, ticks[rows.stamps.codes], calendar)
    moved = calendar.instants(ticks) != rows.stamps.on(calendar)
    if moved.any():
        moved_rows = moved[rows.stamps.codes]
        row = int(moved_rows.argmax())
        journal.note(
            f"Moved {counted(moved_rows.sum(), 'time')} onto the grid ({calendar.name}), "
            f"first {rows.where(row)} to {calendar.label(int(placed.ticks[row]))}."
        )
    return placed


def _refuse_lone_time(rows: Rows) -> None:
    """A row or two, further from all the others than those are from each other, have a mistyped time."""
    times = rows.stamps.values.astype(np.int64)
    strays = min(_MOST_STRAYS, len(times) // _TIMES_PER_STRAY)
    if strays == 0:
        return
    ranks = [strays, len(times) - 1 - strays]
    low, high = np.partition(times, ranks)[ranks]
    others = len(times) - 2 * strays
    reach = (high - low) * max(_FAR_IN_SPANS, _FAR_IN_STEPS / others)
    far = (times - high > reach) | (low - times > reach)
    if not far.any():
        return
    far_rows = far[rows.stamps.codes]
    row = int(far_rows.argmax())
    if not far_rows[rows.series == rows.series[row]].all():  # a short series may lie apart as a whole
        raise rows.error(row, "lies far from all the others. Correct the row, or give --gaps missing if it is right.")
