"""Values that are known ahead, joined to a panel by id and time."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from foretell.core.arrays import Ints
from foretell.core.panel import Column, Panel
from foretell.errors import DataError, listed
from foretell.tables.cells import Cells, Journal, counted
from foretell.tables.covariates import covariate, recoded
from foretell.tables.options import ReadOptions
from foretell.tables.roles import series_of
from foretell.tables.table import steps_ahead
from foretell.tables.times.dates import Stamps
from foretell.tables.times.finding import time_columns
from foretell.tables.times.placing import nearest_ticks
from foretell.tables.times.stamping import read_times, zoned


def with_future(
    panel: Panel, cells: Cells, options: ReadOptions, form: str | None, journal: Journal
) -> tuple[Panel, int]:
    """The panel with the rows of a future table, and how many steps most series have there.

    `options` has the columns that the data's time came from, and `form` is the format that its dates had.
    """
    schema = panel.schema
    time = _time_of(panel, cells, options)
    # The data's own way with dates comes first, as a few rows seldom show which of day and month leads.
    cells, stamps = read_times(cells, replace(options, time=time, date_format=None), journal, form)
    rows, series = _series_of(panel, cells, journal)
    if stamps is None:
        ahead = pd.Series(series).groupby(series).cumcount().to_numpy() + 1
    else:
        ahead = _ticks_of(panel, cells, time[0], stamps.take(rows), rows, series, journal) - panel.ends[series]
    if not (ahead > 0).any():
        raise DataError(
            f"{cells.source} has no row after the end of the data, {panel.calendar.label(int(panel.ends.max()))}."
        )
    if (ahead <= 0).any():
        journal.note(f"Skipped {counted((ahead <= 0).sum(), 'row')} of {cells.source} from before the end of the data.")
    rows, series, ahead = rows[ahead > 0], series[ahead > 0], ahead[ahead > 0]

    old = panel.known.values.copy()
    new = np.empty((len(rows), len(schema.known)))
    columns = []
    for index, column in enumerate(schema.known):
        found, values = covariate(cells, cells.find(column.name, "--known"), options, journal, column)
        labels = None if column.categories is None else tuple(sorted({*column.categories, *(found.categories or ())}))
        old[:, index], new[:, index] = recoded(old[:, index], column, labels), recoded(values[rows], found, labels)
        columns.append(Column(column.name, labels))
    table = pd.DataFrame(np.column_stack([series, ahead, new])).drop_duplicates()
    if (twice := table.duplicated([0, 1])).any():
        row = int(rows[table.index[twice][0]])
        raise cells.error(time[0], row, "has two rows with different values for one series. Remove one.")
    counts = np.bincount(series[table.index], minlength=len(panel))
    used = table.index[ahead[table.index] <= 2 * counts[series[table.index]]]  # rows after a long break are of no use
    lengths = panel.known.lengths.copy()
    np.maximum.at(lengths, series[used], panel.lengths[series[used]] + ahead[used])
    known = panel.known.with_values(old).spans(np.arange(len(panel)), np.zeros_like(lengths), lengths)
    known.values[known.offsets[series[used]] + panel.lengths[series[used]] + ahead[used] - 1] = new[used]
    known = known if schema.known else panel.known
    return replace(panel, known=known, schema=replace(schema, known=tuple(columns))), _usual(counts)


def implied_steps(panel: Panel) -> int | None:
    """From the rows at the end of the data that have their known columns and no target."""
    covered = steps_ahead(panel).max(axis=1, initial=0) if panel.schema.known else np.zeros(1, int)
    return _usual(covered) if covered.any() else None


def _usual(counts: Ints) -> int:
    """The commonest count above zero, and of several the largest, so that a series short of it gets named."""
    values, often = np.unique(counts[counts > 0], return_counts=True)
    return int(values[often == often.max()][-1])


def _time_of(panel: Panel, cells: Cells, options: ReadOptions) -> tuple[str, ...]:
    for names in (options.time, (panel.schema.time,)):
        if names and all(cells.lookup(name) for name in names):
            return tuple(cells.find(name, "--time") for name in names)
    if not panel.calendar.dated:
        return ()
    taken = [
        name for name in (*panel.schema.ids, *(column.name for column in panel.schema.known)) if cells.lookup(name)
    ]
    return time_columns(cells, ReadOptions(id=tuple(taken))) or (cells.find(panel.schema.time, "the time"),)


def _series_of(panel: Panel, cells: Cells, journal: Journal) -> tuple[Ints, Ints]:
    """Pairs of a row and a series. A row serves every series that agrees with it in the id columns that it has."""
    shared = {index: cells.find(name, "--id") for index, name in enumerate(panel.schema.ids) if cells.lookup(name)}
    codes, ids = series_of(cells, tuple(shared.values()))

    def keys(rows: np.ndarray[tuple[int, ...], np.dtype[np.object_]]) -> list[str]:
        return [" / ".join(str(label).removesuffix(".0") for label in row) for row in rows]

    theirs = pd.DataFrame(
        {"key": np.array(keys(ids.to_numpy(dtype=object)), dtype=object)[codes], "row": np.arange(len(cells))}
    )
    ours = pd.DataFrame(
        {"key": np.array(keys(panel.ids[:, list(shared)]), dtype=object), "series": np.arange(len(panel))}
    )
    pairs = theirs.merge(ours, on="key")
    if strangers := sorted(set(theirs["key"]) - set(ours["key"])):
        if pairs.empty:
            raise DataError(
                f"{cells.source} has the ids {listed(strangers, 5)}, and the data has {listed(panel.names, 5)}."
            )
        journal.note(
            f"Skipped {counted(len(strangers), 'series')} of {cells.source} that the data lacks: {listed(strangers, 5)}."
        )
    return pairs["row"].to_numpy(), pairs["series"].to_numpy()


def _ticks_of(
    panel: Panel, cells: Cells, name: str, stamps: Stamps, rows: Ints, series: Ints, journal: Journal
) -> Ints:
    calendar, cells = panel.calendar, cells.take(rows)
    if stamps.dated != calendar.dated:
        raise cells.error(name, 0, f"is not a time like the data's ({calendar.name}).")
    if calendar.zone is not None:
        stamps = zoned(cells, name, stamps, series, calendar.zone, journal)
    ticks, near = nearest_ticks(
        calendar, stamps if stamps.dated else replace(stamps, values=stamps.values.astype(np.int64))
    )
    shut = ~np.is_busday(stamps.values.astype("M8[D]"), weekmask=calendar.weekdays) if calendar.dated else near & False
    if (astray := (~near & ~shut)[stamps.codes]).any():
        raise cells.error(
            name, int(astray.argmax()), f"is off the grid of the data's times ({calendar.name}). Correct it."
        )
    return np.where(near, ticks, panel.starts.min() - 1)[stamps.codes]
