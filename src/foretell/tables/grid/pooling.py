"""Rows put into periods of a length that the user asked for."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import EVERY_DAY, HOUR, Calendar, Times
from foretell.tables.grid.placed import Placed
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions
from foretell.tables.values.rows import Rows

End: TypeAlias = Literal["first", "last"]

_MOST_GAPS = 0.1  # of the steps between rows; with more, the rows are events, and the next was not due one step later
_USUAL_WAITS = 0.97  # the next row was due within the time that this share of the rows took to follow
_SILENCE_MARGIN = 1.5  # times the longest wait between events; more would keep more unfinished periods


def pooled(rows: Rows, asked: Calendar, own: Calendar | None, options: ReadOptions, journal: Journal) -> Placed:
    """`own` is the calendar that the rows follow, if any."""
    zone = rows.stamps.zone
    calendar = replace(asked, zone=zone, elapsed=zone is not None and asked.duration <= HOUR)
    times = rows.stamps.on(calendar)
    if calendar.dated and calendar.unit != "month" and calendar.weekdays == EVERY_DAY:
        offsets = times.view(np.int64) % calendar.duration
        if np.ptp(offsets) == 0:  # times that are all at half past stay so
            calendar = replace(calendar, offset=int(offsets[0]))
    ticks = calendar.ticks(times)
    if (calendar.instants(ticks) != times).any():
        journal.note(f"Each row is counted in the {calendar.period} that holds it.")
    placed = Placed(rows, ticks[rows.stamps.codes], calendar)
    if options.duplicates == "sum" and calendar.dated:
        return _without_unfinished(placed, own, journal)
    return placed


def _without_unfinished(placed: Placed, own: Calendar | None, journal: Journal) -> Placed:
    """A sum over part of the first or the last period would look like a collapse."""
    rows = placed.rows
    calendar = placed.calendar
    if own is not None and not _has_few_gaps(rows, own):
        own = None
    _, firsts = np.unique(rows.series[rows.observed], return_index=True)
    lasts = np.append(firsts[1:], rows.observed.sum()) - 1
    ends: dict[End, Ints] = {"last": lasts, "first": firsts}
    dropped = np.zeros(len(rows), bool)
    for end, positions in ends.items():
        unfinished = _in_unfinished_period(placed, own, end, positions)
        leaves_values = (rows.observed & ~(dropped | unfinished)).any()
        if unfinished.any() and leaves_values:
            dropped |= unfinished
            label = calendar.label(int(placed.ticks[unfinished][0]))
            journal.note(f"Left out the {end} {calendar.period}, {label}: the rows cover only part of it.")
    return placed.take(np.flatnonzero(~dropped)) if dropped.any() else placed


def _observed_times(rows: Rows, calendar: Calendar) -> Times:
    return rows.stamps.on(calendar)[rows.stamps.codes[rows.observed]]


def _has_few_gaps(rows: Rows, own: Calendar) -> bool:
    waits = _waits(rows, own)
    return bool((waits > 1).sum() <= _MOST_GAPS * len(waits))


def _waits(rows: Rows, own: Calendar) -> Ints:
    """The steps from each time of a series to its next."""
    waits = np.diff(own.ticks(_observed_times(rows, own)))
    in_series = np.diff(rows.series[rows.observed]) == 0
    return np.asarray(waits[in_series & (waits > 0)])


def _in_unfinished_period(placed: Placed, own: Calendar | None, end: End, positions: Ints) -> Bools:
    """The rows of each series' first or last period, if one more row was due within it.

    `positions` are those of each series' first or last among the observed rows. `own` is None for events.
    """
    rows = placed.rows
    calendar = placed.calendar
    times = _observed_times(rows, calendar)
    direction = 1 if end == "last" else -1
    if own is None:  # a series that is quiet has not ended, so the table's end counts for all
        edges = np.full(len(positions), times.max() if end == "last" else times.min())
        due = edges + direction * _longest_silence(times)
    else:
        edges = times[positions]
        own_edges = _observed_times(rows, own)[positions]
        wait = np.quantile(np.append(_waits(rows, own), 1), _USUAL_WAITS, method="lower")
        due = edges + (own.instants(own.ticks(own_edges) + direction * wait) - own_edges)
    edge_ticks = calendar.ticks(edges)
    unfinished = calendar.ticks(due) == edge_ticks
    series = rows.series[rows.observed][positions]
    no_tick = np.iinfo(np.int64).min
    unfinished_ticks = np.full(rows.series.max() + 1, no_tick)
    unfinished_ticks[series[unfinished]] = edge_ticks[unfinished]
    return np.asarray(placed.ticks == unfinished_ticks[rows.series])


def _longest_silence(times: Times) -> Times:
    """A time without an event that is too long to be chance."""
    waits = np.diff(np.unique(times), prepend=times.min())
    is_regular = waits.max() == np.median(waits)
    return np.asarray(waits.max() if is_regular else waits.max() * _SILENCE_MARGIN)
