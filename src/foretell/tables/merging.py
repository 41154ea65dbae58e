"""Rows that fall on one tick of one series."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import DAY, HOUR, weekday_of
from foretell.errors import counted
from foretell.tables.cells import Journal
from foretell.tables.options import ReadOptions
from foretell.tables.rows import Placed


def merge_duplicates(placed: Placed, options: ReadOptions, journal: Journal) -> Placed:
    """`--duplicates` says how for the targets. Other numbers are averaged, and of labels the last is kept."""
    how = options.duplicates
    rows, ticks = placed.rows, placed.ticks
    again = np.append(False, rows.same & (ticks[1:] == ticks[:-1]))
    if not again.any():
        return placed
    if how is None:
        _allow_harmless(placed, again, journal)
    else:
        periods = counted((~again).sum(), placed.calendar.period)
        journal.note(f"Merged {counted(len(rows), 'row')} into {periods} by their {how}.")
    groups = pd.DataFrame(rows.values).groupby(np.cumsum(~again), sort=False)
    values = rows.values[~again]
    for index, column in enumerate(rows.columns):
        if index < rows.targets or how in ("first", "last"):
            values[:, index] = groups[index].sum(min_count=1) if how == "sum" else groups[index].agg(how or "mean")
        else:
            fixed = column.categories is not None or column in rows.schema.static
            values[:, index] = groups[index].agg("last" if fixed else "mean")
    if how is None:  # the mean of three equal numbers is not always that number
        equal = groups.min().to_numpy() == groups.max().to_numpy()
        values = np.where(equal, groups.min().to_numpy(), values)
    merged = placed.take(np.flatnonzero(~again))
    return replace(merged, rows=replace(merged.rows, values=values))


def _allow_harmless(placed: Placed, again: Bools, journal: Journal) -> None:
    """Identical rows, and the hour that a clock shows twice. Anything else is refused."""
    rows, later = placed.rows, np.flatnonzero(again)
    times = rows.stamps.instants[rows.stamps.codes]
    this, before = rows.values[later], rows.values[later - 1]
    one_time = times[later] == times[later - 1]
    identical = one_time & ((this == before) | (np.isnan(this) & np.isnan(before))).all(axis=1)
    turned_back = one_time & _clock_turned_back(placed, later) & ~again[later - 1]
    if (conflicts := later[~identical & ~turned_back]).size:
        row = int(conflicts[0])
        same = "is also that of" if times[row] == times[row - 1] else f"is in the same {placed.calendar.period} as"
        others = f" {counted(len(conflicts), 'row')} in all repeat a time." if len(conflicts) > 1 else ""
        raise rows.error(
            row,
            f"{same} {rows.where(row - 1)}.{others} To merge such rows, give --duplicates sum, mean, first or last, "
            "and --frequency for longer periods. If they are of different series, name the series' column with --id.",
        )
    if (twins := later[identical]).size:
        journal.note(f"Merged {counted(len(twins), 'row')} identical to another, first {rows.where(twins[0])}.")
    if (repeated := later[turned_back & ~identical]).size:
        journal.note(
            f"Averaged {counted(len(repeated), 'time')} repeated when the clocks went back, "
            f"first {rows.where(repeated[0])}. Give --timezone to keep both."
        )


def _clock_turned_back(placed: Placed, rows: Ints) -> Bools:
    """In the small hours of a Sunday in the autumn of either hemisphere."""
    calendar, stamps = placed.calendar, placed.rows.stamps
    if not calendar.dated or calendar.duration >= DAY or calendar.elapsed:
        return np.zeros(len(rows), bool)
    times = stamps.values[stamps.codes[rows]]
    month = times.astype("M8[M]").astype(np.int64) % 12 + 1
    night = (times - times.astype("M8[D]")).astype(np.int64) < 4 * HOUR
    return np.asarray((weekday_of(times) == 6) & night & np.isin(month, (3, 4, 9, 10, 11)))
