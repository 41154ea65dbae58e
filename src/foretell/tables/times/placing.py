"""Gives each row a tick: chooses the calendar, and deals with the times that are not on it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import DAY, EVERY_DAY, HOUR, Calendar, Times
from foretell.errors import DataError, OptionError, listed
from foretell.tables.cells import Journal, counted
from foretell.tables.options import ReadOptions
from foretell.tables.rows import Rows
from foretell.tables.times.dates import Stamps
from foretell.tables.times.frequency import asked_calendar, infer_calendar

_EVIDENCE = 300_000  # rows that are enough to show a frequency
_UNEVEN = (
    "To add up events by period, give --frequency (such as daily or monthly) with --duplicates sum; "
    "for readings, --duplicates mean. If only rows without a sale are absent, give --gaps zero."
)


@final
@dataclass(frozen=True)
class Placed:
    rows: Rows
    ticks: Ints  # (rows,)
    calendar: Calendar


def place(rows: Rows, options: ReadOptions, journal: Journal, like: Calendar | None = None) -> Placed:
    """`rows` are sorted by series and time."""
    if not rows.valued.any():
        raise DataError(f"{rows.cells.source} has no value in {listed(rows.schema.targets)}. Choose another --target.")
    _refuse_lone_time(rows, options)
    own = _own_calendar(rows, options)
    asked = None if options.frequency is None else asked_calendar(options.frequency)
    if asked is not None and asked.dated != rows.stamps.dated:
        have = "has dates" if rows.stamps.dated else "has no dates. Give --season for the length of its cycle"
        raise OptionError(f"--frequency {options.frequency!r} does not fit {rows.cells.source}, which {have}.")
    if asked is not None and (own is None or _step(own) != _step(asked)):
        calendar = _anchored(asked, rows.stamps)
        ticks = calendar.ticks(_on_clock(calendar, rows.stamps))[rows.stamps.codes]
        return _without_unfinished(Placed(rows, ticks, calendar), own, options, journal)
    if asked is not None and own is not None and own.unit == "day" and own.weekdays != asked.weekdays:
        own = (
            replace(asked, clock=own.clock + own.offset)
            if asked.weekdays != EVERY_DAY
            else replace(asked, offset=own.clock)
        )
    calendar = _as_trained(own, like, rows) if like is not None else own
    if calendar is None:
        row = int(np.flatnonzero(rows.same)[:1].sum()) + (len(rows) > 1)
        raise rows.error(row, f"and the times around it are not evenly spaced. {_UNEVEN}")
    return _snapped(rows, replace(calendar, zone=rows.stamps.zone), options, journal)


def nearest_ticks(calendar: Calendar, stamps: Stamps) -> tuple[Ints, Bools]:
    """The tick of each distinct time, and whether the time is near enough to count as on it."""
    times = _on_clock(calendar, stamps)
    if not calendar.dated:
        ticks = calendar.ticks(times)
        return ticks, calendar.instants(ticks) == times
    if calendar.unit == "month":
        ticks = calendar.ticks(times)
        return ticks, calendar.instants(ticks).astype("M8[M]") == times.astype("M8[M]")
    if calendar.duration >= DAY:  # the date counts, and not the clock
        times = times.astype("M8[D]") + np.timedelta64((calendar.offset + calendar.clock) % DAY, "us")
    ticks = calendar.ticks(times + np.timedelta64(calendar.duration // 2, "us"))
    return ticks, np.abs((calendar.instants(ticks) - times).astype(np.int64)) <= 0.3 * calendar.duration


def _on_clock(calendar: Calendar, stamps: Stamps) -> Times:
    return stamps.instants if calendar.elapsed else stamps.values


def _step(calendar: Calendar) -> tuple[str, int]:
    return calendar.unit, calendar.every


def _own_calendar(rows: Rows, options: ReadOptions) -> Calendar | None:
    stamps = rows.stamps
    codes = stamps.codes[-_EVIDENCE:]
    valued = np.zeros(len(stamps.values), bool)
    valued[stamps.codes[rows.valued] if not rows.valued.all() else slice(None)] = True
    local = stamps.values[codes]
    instants = local if stamps.offsets is None else stamps.instants[codes]
    same = rows.same[len(rows) - len(codes) :]
    return infer_calendar(
        local, instants, same, stamps.values[valued][-10 * _EVIDENCE :], sparse=options.gaps is not None
    )


def _anchored(calendar: Calendar, stamps: Stamps) -> Calendar:
    """Times that all keep one offset within the step, such as half past, keep it."""
    calendar = replace(
        calendar, zone=stamps.zone, elapsed=stamps.zone is not None and calendar.dated and calendar.duration <= HOUR
    )
    if calendar.unit not in ("month", "step") and calendar.weekdays == EVERY_DAY:
        offsets = np.unique(_on_clock(calendar, stamps).view(np.int64) % calendar.duration)
        return replace(calendar, offset=int(offsets[0])) if len(offsets) == 1 else calendar
    return calendar


def _as_trained(own: Calendar | None, like: Calendar, rows: Rows) -> Calendar:
    """A table may be too short to show its frequency, but it must not show another."""
    if own is not None and (_step(own), own.weekdays, own.per_day) == (_step(like), like.weekdays, like.per_day):
        return (
            own
            if len(rows.stamps.values) > 24 or not _lies_on(like, rows.stamps)
            else replace(like, elapsed=own.elapsed)
        )
    trained = replace(like, elapsed=like.elapsed and rows.stamps.zone is not None)
    if like.dated == rows.stamps.dated:
        ticks, near = nearest_ticks(trained, rows.stamps)
        steps = np.diff(ticks[rows.stamps.codes])[rows.same]
        distinct = len(np.unique(ticks)) >= 0.9 * len(ticks)
        if near.mean() >= 0.95 and distinct and (len(steps) < 2 or (steps == 1).any()):
            return trained
    found = "are uneven" if own is None else f"are {own.name}"
    raise DataError(
        f"The times of {rows.cells.source} {found}, but the model was trained on times that are {like.name}. Give it data like that."
    )


def _lies_on(calendar: Calendar, stamps: Stamps) -> bool:
    times = _on_clock(calendar, stamps)
    return bool((calendar.instants(calendar.ticks(times)) == times).all())


def _snapped(rows: Rows, calendar: Calendar, options: ReadOptions, journal: Journal) -> Placed:
    """Rows on days that the calendar skips are left out, and times a little off it are moved onto it."""
    stamps = rows.stamps
    ticks, near = nearest_ticks(calendar, stamps)
    if not near.all():
        shut = (
            ~np.is_busday(stamps.values.astype("M8[D]"), weekmask=calendar.weekdays) if calendar.dated else near & False
        )
        dropped = (~near)[stamps.codes] & (shut[stamps.codes] | ~rows.valued)
        if (lost := dropped & rows.valued).any():
            first = int(lost.argmax())
            journal.note(
                f"Left out {counted(lost.sum(), 'row')} on weekdays that otherwise have no values, first {rows.where(first)}. "
                "--frequency daily keeps every day."
            )
        if (empty := dropped & ~rows.valued).any():
            journal.note(
                f"Skipped {counted(empty.sum(), 'row')} with no value outside the {calendar.period}s, first {rows.where(int(empty.argmax()))}."
            )
        if (astray := (~near)[stamps.codes] & ~dropped).any():
            raise rows.error(
                int(astray.argmax()),
                f"is off the grid of the other times ({calendar.name}). Correct the row. {_UNEVEN}",
            )
        rows = rows.take(np.flatnonzero(~dropped))
        return _snapped(rows, calendar, options, journal)
    if (moved := calendar.instants(ticks) != _on_clock(calendar, stamps)).any():
        row = int(moved[stamps.codes].argmax())
        journal.note(
            f"Moved {counted(moved[stamps.codes].sum(), 'time')} onto the grid ({calendar.name}), "
            f"first {rows.where(row)} to {calendar.label(int(ticks[stamps.codes[row]]))}."
        )
    return Placed(rows, ticks[stamps.codes], calendar)


def _refuse_lone_time(rows: Rows, options: ReadOptions) -> None:
    """A row or two, further from all the others than those are from each other, have a mistyped time."""
    times = np.sort(rows.stamps.values).astype(np.int64)
    if len(times) < 8 or options.gaps == "missing":
        return
    strays = min(3, len(times) // 8)
    span = times[-1 - strays] - times[strays]
    reach = max(span * 1.5, 60 * span / (len(times) - 2 * strays))
    far = (rows.stamps.values.astype(np.int64) - times[-1 - strays] > reach) | (
        times[strays] - rows.stamps.values.astype(np.int64) > reach
    )
    if far.any():
        row = int(far[rows.stamps.codes].argmax())
        own = rows.series == rows.series[row]
        if own.sum() > far[rows.stamps.codes][own].sum():
            raise rows.error(
                row, "lies far from all the other times. Correct the row, or give --gaps missing if it is right."
            )


def _without_unfinished(placed: Placed, own: Calendar | None, options: ReadOptions, journal: Journal) -> Placed:
    """A sum over part of the first or the last period would look like a collapse."""
    rows, ticks, calendar = placed.rows, placed.ticks, placed.calendar
    if options.duplicates != "sum" or not calendar.dated:
        return placed
    valued = np.flatnonzero(rows.valued)
    series, times = rows.series[valued], _on_clock(calendar, rows.stamps)[rows.stamps.codes[valued]]
    breaks = np.flatnonzero(np.diff(series))
    regular = own is not None and own.duration < calendar.duration
    dense = regular and own is not None and (np.diff(own.ticks(times))[np.diff(series) == 0] <= 1).mean() > 0.9
    drop = np.zeros(len(rows), bool)
    for way, word in ((1, "last"), (-1, "first")):
        edges = times[np.append(breaks, -1) if way == 1 else np.append(0, breaks + 1)]
        if not dense:
            edges = np.full_like(edges, times.max() if way == 1 else times.min())
        if regular and own is not None:
            beyond = replace(own, elapsed=False).instants(own.ticks(edges) + way)
        else:  # a silence half as long again as the longest between events
            silence = np.diff(np.unique(times)).max(initial=np.timedelta64(0, "us"))
            beyond = edges + way * (silence * 1.5)
        partial = calendar.ticks(beyond) == calendar.ticks(edges)
        edge_ticks = np.full(rows.series.max() + 1, np.iinfo(np.int64).min)
        edge_ticks[np.unique(series)[partial]] = calendar.ticks(edges)[partial]
        if (cut := ticks == edge_ticks[rows.series]).any() and (rows.valued & ~(drop | cut)).any():
            drop |= cut
            journal.note(
                f"Left out the {word} {calendar.period}, {calendar.label(int(ticks[cut][0]))}: the rows cover only part of it."
            )
    kept = np.flatnonzero(~drop)
    return replace(placed, rows=rows.take(kept), ticks=ticks[kept]) if drop.any() else placed
