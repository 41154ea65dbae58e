"""Rows put into periods of a length that the user asked for."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.calendar import EVERY_DAY, HOUR, Calendar, Times
from foretell.tables.cells import Journal
from foretell.tables.options import ReadOptions
from foretell.tables.rows import Placed, Rows


def pooled(rows: Rows, asked: Calendar, own: Calendar | None, options: ReadOptions, journal: Journal) -> Placed:
    """`own` is the calendar that the rows follow, if any."""
    zone = rows.stamps.zone
    calendar = replace(asked, zone=zone, elapsed=zone is not None and asked.duration <= HOUR)
    times = rows.stamps.on(calendar)
    if calendar.dated and calendar.unit != "month" and calendar.weekdays == EVERY_DAY:
        offsets = times.view(np.int64) % calendar.duration
        if np.ptp(offsets) == 0:  # times that are all at half past stay so
            calendar = replace(calendar, offset=int(offsets[0]))
    placed = Placed(rows, calendar.ticks(times)[rows.stamps.codes], calendar)
    if (calendar.instants(calendar.ticks(times)) != times).any():
        journal.note(f"Each row is counted in the {calendar.period} that holds it.")
    return _without_unfinished(placed, own, journal) if options.duplicates == "sum" and calendar.dated else placed


def _without_unfinished(placed: Placed, own: Calendar | None, journal: Journal) -> Placed:
    """A sum over part of the first or the last period would look like a collapse."""
    rows, ticks, calendar = placed.rows, placed.ticks, placed.calendar
    series, times = rows.series[rows.valued], rows.stamps.on(calendar)[rows.stamps.codes[rows.valued]]
    owners, firsts = np.unique(series, return_index=True)
    own_times = None if own is None else rows.stamps.on(own)[rows.stamps.codes[rows.valued]]
    regular = own and own_times is not None and (np.diff(own.ticks(own_times)) > 1).sum() < 0.1 * len(times)
    drop = np.zeros(len(rows), bool)
    for way, word, ends in ((1, "last", np.append(firsts[1:], 0) - 1), (-1, "first", firsts)):
        if own and own_times is not None and regular:
            edges = times[ends]
            beyond = edges + (own.instants(own.ticks(own_times[ends]) + way) - own_times[ends])
        else:  # events: a series that is quiet has not ended
            edges = np.full(len(ends), times.max() if way == 1 else times.min())
            beyond = edges + way * _silence(times)
        partial = calendar.ticks(beyond) == calendar.ticks(edges)
        edge_ticks = np.full(rows.series.max() + 1, np.iinfo(np.int64).min)
        edge_ticks[owners[partial]] = calendar.ticks(edges)[partial]
        if (cut := ticks == edge_ticks[rows.series]).any() and (rows.valued & ~(drop | cut)).any():
            drop |= cut
            period = f"{word} {calendar.period}, {calendar.label(int(ticks[cut][0]))}"
            journal.note(f"Left out the {period}: the rows cover only part of it.")
    return placed.take(np.flatnonzero(~drop)) if drop.any() else placed


def _silence(times: Times) -> Times:
    """A time without an event that is too long to be chance."""
    gaps = np.diff(np.unique(times), prepend=times.min())
    return np.asarray(gaps.max() * (1 if gaps.max() == np.median(gaps) else 1.5))
