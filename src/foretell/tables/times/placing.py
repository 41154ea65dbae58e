"""Gives each row a tick: chooses the calendar, and deals with the times that are not on it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import DAY, EVERY_DAY, Calendar
from foretell.errors import DataError, OptionError, counted, listed
from foretell.tables.cells import Journal
from foretell.tables.options import ReadOptions
from foretell.tables.rows import Placed, Rows
from foretell.tables.times.anchors import Anchors
from foretell.tables.times.dates import Stamps
from foretell.tables.times.frequency import asked_calendar, infer_calendar
from foretell.tables.times.pooling import pooled

_EVIDENCE = 300_000  # rows that are enough to show a frequency
_IF_UNEVEN = (
    "To add up events by period, give --frequency (such as daily or monthly) with --duplicates sum; "
    "for readings, --duplicates mean. If rows are only absent, give --gaps zero or --gaps missing."
)


def place(rows: Rows, options: ReadOptions, journal: Journal, like: Calendar | None) -> Placed:
    """`rows` are sorted by series and time. `like` is the calendar that a model was trained on."""
    if not rows.valued.any():
        raise DataError(f"{rows.cells.source} has no value in {listed(rows.schema.targets)}. Choose another --target.")
    if options.gaps != "missing":
        _refuse_lone_time(rows)
    calendar = _own_calendar(rows, sparse=options.gaps is not None)
    if options.frequency is not None:
        asked = asked_calendar(options.frequency)
        if asked.dated != rows.stamps.dated:
            cause = "has dates" if rows.stamps.dated else "has no dates. Give --season for the length of its cycle"
            raise OptionError(f"--frequency {options.frequency!r} does not fit {rows.cells.source}, which {cause}.")
        if like is not None and _step(asked) != _step(like):
            raise OptionError(f"The model was trained on times that are {like.name}. Leave out --frequency.")
        if calendar is None or _step(calendar) != _step(asked):
            return pooled(rows, asked, calendar, options, journal)
        if calendar.unit == "day" and calendar.weekdays != asked.weekdays:
            clock = (calendar.clock + calendar.offset) % DAY
            calendar = replace(asked, offset=clock) if asked.weekdays == EVERY_DAY else replace(asked, clock=clock)
    if like is not None:
        calendar = _as_trained(calendar, like, rows)
    if calendar is None:
        row = int(rows.same.argmax()) + 1 if len(rows) > 1 else 0
        raise rows.error(row, f"and the times around it are not evenly spaced. {_IF_UNEVEN}")
    calendar = replace(calendar, zone=rows.stamps.zone, elapsed=calendar.elapsed and rows.stamps.zone is not None)
    if len(rows.schema.ids) and not _lies_on(calendar, rows.stamps):
        times = rows.stamps.on(calendar)[rows.stamps.codes]
        if anchors := Anchors.of(calendar, rows.series, times):
            return Placed(rows, anchors.ticks(rows.series, times), calendar, anchors)
    return _snapped(_without_idle_rows(rows, calendar, journal), calendar, journal)


def nearest_ticks(calendar: Calendar, stamps: Stamps) -> tuple[Ints, Bools]:
    """The tick of each distinct time, and whether the time is near enough to count as on it."""
    times = stamps.on(calendar)
    if calendar.unit in ("step", "month"):
        ticks, grain = calendar.ticks(times), "M8[M]" if calendar.dated else "i8"
        return ticks, calendar.instants(ticks).astype(grain) == times.astype(grain)
    if calendar.duration >= DAY:  # the date counts, and not the clock
        times = times.astype("M8[D]") + np.timedelta64((calendar.offset + calendar.clock) % DAY, "us")
    ticks = calendar.ticks(times + np.timedelta64(calendar.duration // 2, "us"))
    return ticks, np.abs((calendar.instants(ticks) - times).astype(np.int64)) <= 0.3 * calendar.duration


def on_skipped_days(calendar: Calendar, stamps: Stamps) -> Bools:
    """For each distinct time."""
    if calendar.weekdays == EVERY_DAY:
        return np.zeros(len(stamps.values), bool)
    return ~np.is_busday(stamps.values.astype("M8[D]"), weekmask=calendar.weekdays)


def _step(calendar: Calendar) -> tuple[str, int]:
    return calendar.unit, calendar.every


def _lies_on(calendar: Calendar, stamps: Stamps) -> bool:
    times = stamps.on(calendar)
    return bool((calendar.instants(calendar.ticks(times)) == times).all())


def _own_calendar(rows: Rows, sparse: bool) -> Calendar | None:
    stamps = rows.stamps
    valued = stamps.values if rows.valued.all() else stamps.take(np.flatnonzero(rows.valued)).values
    # The last series may be too short to show anything, so the evidence is the rows around the last step.
    end = len(rows) - (int(rows.same[::-1].argmax()) if len(rows) > 1 else 0)
    start = max(0, end - _EVIDENCE)
    local = stamps.values[stamps.codes[start:end]]
    instants = local if stamps.offsets is None else stamps.instants[stamps.codes[start:end]]
    return infer_calendar(local, instants, rows.same[start : end - 1], valued[-10 * _EVIDENCE :], sparse)


def _as_trained(own: Calendar | None, like: Calendar, rows: Rows) -> Calendar:
    """A table may be too short to show its frequency or its habit, but it must not show another frequency."""
    if own is not None and (own.name, own.weekdays, own.per_day) == (like.name, like.weekdays, like.per_day):
        return replace(like, elapsed=own.elapsed) if _lies_on(replace(like, elapsed=own.elapsed), rows.stamps) else own
    if like.dated == rows.stamps.dated:
        ticks, near = nearest_ticks(like, rows.stamps)
        steps = np.diff(ticks[rows.stamps.codes])[rows.same]
        distinct = len(np.unique(ticks)) >= 0.9 * len(ticks)
        if near.mean() >= 0.95 and distinct and (len(steps) < 2 or (steps == 1).any()):
            return like
    raise DataError(
        f"The times of {rows.cells.source} are {own.name if own else 'uneven'}, but the model was trained on times "
        f"that are {like.name}. Give it data like that, or train another."
    )


def _without_idle_rows(rows: Rows, calendar: Calendar, journal: Journal) -> Rows:
    """Without the rows on days that the calendar skips, and those off it that have no value anyway."""
    near = nearest_ticks(calendar, rows.stamps)[1]
    if near.all():
        return rows
    off = ~near[rows.stamps.codes]
    lost, empty = on_skipped_days(calendar, rows.stamps)[rows.stamps.codes] & rows.valued, off & ~rows.valued
    if (astray := off & ~lost & ~empty).any():
        cause = f"is off the grid of the other times ({calendar.name}). Correct the row. {_IF_UNEVEN}"
        raise rows.error(int(astray.argmax()), cause)
    if lost.any():
        journal.note(
            f"Left out {counted(lost.sum(), 'row')} on days of the week that otherwise have no values, "
            f"first {rows.where(int(lost.argmax()))}. --frequency daily keeps every day."
        )
    if empty.any():
        first = rows.where(int(empty.argmax()))
        journal.note(
            f"Skipped {counted(empty.sum(), 'row')} with no value outside the {calendar.period}s, first {first}."
        )
    return rows.take(np.flatnonzero(~(lost | empty)))


def _snapped(rows: Rows, calendar: Calendar, journal: Journal) -> Placed:
    """Times a little off the grid are moved onto it."""
    ticks, codes = nearest_ticks(calendar, rows.stamps)[0], rows.stamps.codes
    if (moved := calendar.instants(ticks) != rows.stamps.on(calendar)).any():
        row = int(moved[codes].argmax())
        journal.note(
            f"Moved {counted(moved[codes].sum(), 'time')} onto the grid ({calendar.name}), "
            f"first {rows.where(row)} to {calendar.label(int(ticks[codes[row]]))}."
        )
    return Placed(rows, ticks[codes], calendar)


def _refuse_lone_time(rows: Rows) -> None:
    """A row or two, further from all the others than those are from each other, have a mistyped time."""
    times = rows.stamps.values.astype(np.int64)
    if not (strays := min(3, len(times) // 8)):
        return
    ranks = [strays, len(times) - 1 - strays]
    low, high = np.partition(times, ranks)[ranks]
    reach = (high - low) * max(1.5, 60 / (len(times) - 2 * strays))
    if (far := (times - high > reach) | (low - times > reach)).any():
        far = far[rows.stamps.codes]
        row = int(far.argmax())
        if not far[rows.series == rows.series[row]].all():  # a short series may lie apart as a whole
            raise rows.error(
                row, "lies far from all the others. Correct the row, or give --gaps missing if it is right."
            )
