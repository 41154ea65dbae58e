"""Rows that fall on one tick of one series."""

from __future__ import annotations

from dataclasses import replace
from shlex import quote

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.calendar import DAY, HOUR, weekday_of
from foretell.errors import DataError, counted
from foretell.tables.grid.placed import Placed
from foretell.tables.journal import Journal
from foretell.tables.options import FILE_COLUMN, ReadOptions
from foretell.tables.values.rows import Rows

# When clocks go back: in the small hours of a Sunday in the autumn of either hemisphere.
_SUNDAY = 6
_END_OF_NIGHT = 4 * HOUR
_AUTUMN_MONTHS = (3, 4, 9, 10, 11)


def merge_duplicates(placed: Placed, options: ReadOptions, journal: Journal) -> Placed:
    """`--duplicates` says how for the targets. Other numbers are averaged, and of labels the last is kept."""
    rows = placed.rows
    repeats = np.append(False, rows.same_series & (placed.ticks[1:] == placed.ticks[:-1]))
    if not repeats.any():
        return placed
    if options.duplicates is None:
        _check_harmless(placed, repeats, journal)
    else:
        periods = counted((~repeats).sum(), placed.calendar.period)
        journal.note(f"Merged {counted(len(rows), 'row')} into {periods} by their {options.duplicates}.")
    values = _merged_values(rows, repeats, options.duplicates)
    merged = placed.take(np.flatnonzero(~repeats))
    return replace(merged, rows=replace(merged.rows, values=values))


def _merged_values(rows: Rows, repeats: Bools, how: str | None) -> Floats:
    groups = pd.DataFrame(rows.values).groupby(np.cumsum(~repeats), sort=False)
    values = rows.values[~repeats]
    for index, column in enumerate(rows.columns):
        if index < rows.target_count or how in ("first", "last"):
            method = how or "mean"
        elif column.categories is not None or column in rows.schema.static:
            method = "last"
        else:
            method = "mean"
        values[:, index] = groups[index].sum(min_count=1) if method == "sum" else groups[index].agg(method)
    if how is None:  # the mean of three equal numbers is not always that number
        lowest = groups.min().to_numpy()
        values = np.where(lowest == groups.max().to_numpy(), lowest, values)
    return values


def _check_harmless(placed: Placed, repeats: Bools, journal: Journal) -> None:
    """Notes identical rows, and the hour that a clock shows twice. Any other repeat is refused."""
    rows = placed.rows
    later = np.flatnonzero(repeats)
    earlier = later - 1
    times = rows.stamps.instants[rows.stamps.codes]
    same_time = times[later] == times[earlier]
    both_missing = np.isnan(rows.values[later]) & np.isnan(rows.values[earlier])
    same_values = ((rows.values[later] == rows.values[earlier]) | both_missing).all(axis=1)
    identical = same_time & same_values
    turned_back = same_time & ~identical & ~repeats[earlier] & _when_clocks_go_back(placed, later)
    conflicts = ~identical & ~turned_back
    if conflicts.any():
        raise _conflict_error(placed, later[conflicts], same_time=same_time[conflicts][0])
    if identical.any():
        first = rows.where(later[identical][0])
        journal.note(f"Merged {counted(identical.sum(), 'row')} identical to another, first {first}.")
    if turned_back.any():
        journal.note(
            f"Averaged {counted(turned_back.sum(), 'time')} repeated when the clocks went back, "
            f"first {rows.where(later[turned_back][0])}. Give --timezone to keep both."
        )


def _conflict_error(placed: Placed, conflicts: Ints, same_time: bool) -> DataError:
    row = int(conflicts[0])
    relation = "is also that of" if same_time else f"is in the same {placed.calendar.period} as"
    others = f" {counted(len(conflicts), 'row')} in all repeat a time." if len(conflicts) > 1 else ""
    as_time = "".join(f"--time {quote(name)} " for name in placed.rows.time)
    finer = f" If another column has more of the time, such as the month or the hour, give {as_time}--time COLUMN."
    remedy = (
        "To merge such rows, give --duplicates sum, mean, first or last, and --frequency for longer periods. "
        f"If they are of different series, name the series' column with --id.{finer}"
    )
    if same_time and placed.rows.file_of(row) != placed.rows.file_of(row - 1):
        as_ids = "".join(f"--id {quote(name)} " for name in placed.rows.schema.ids)
        remedy = (
            "Their values differ. Give --duplicates last to trust the later file, --duplicates sum to add them up, or "
            f"{as_ids}--id {FILE_COLUMN} if each file has series of its own."
        )
    return placed.rows.error(row, f"{relation} {placed.rows.where(row - 1)}.{others} {remedy}")


def _when_clocks_go_back(placed: Placed, rows: Ints) -> Bools:
    calendar = placed.calendar
    if not calendar.dated or calendar.duration >= DAY or calendar.elapsed:
        return np.zeros(len(rows), bool)
    stamps = placed.rows.stamps
    times = stamps.values[stamps.codes[rows]]
    month = times.astype("M8[M]").astype(np.int64) % 12 + 1
    at_night = (times - times.astype("M8[D]")).astype(np.int64) < _END_OF_NIGHT
    return np.asarray((weekday_of(times) == _SUNDAY) & at_night & np.isin(month, _AUTUMN_MONTHS))
