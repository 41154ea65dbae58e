"""Values that are known ahead, joined to a panel by id and time."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import EVERY_DAY
from foretell.core.panel import Column, Panel
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells, Journal
from foretell.tables.covariates import covariate, recoded
from foretell.tables.ids import series_of
from foretell.tables.options import ReadOptions
from foretell.tables.table import steps_ahead
from foretell.tables.times.anchors import Anchors
from foretell.tables.times.dates import Stamps
from foretell.tables.times.finding import time_columns
from foretell.tables.times.placing import nearest_ticks, on_skipped_days
from foretell.tables.times.stamping import read_times, zoned

_LONGEST_HOLIDAY = 7  # in trading days


def with_future(
    panel: Panel, anchors: Anchors | None, cells: Cells, options: ReadOptions, form: str, journal: Journal
) -> tuple[Panel, int]:
    """The panel with the rows of a future table, and how many steps most series have there.

    `options` has the columns that the data's time came from. `form` is the format of its dates, which is tried first
    because a few rows seldom show which of day and month leads.
    """
    time = _time_of(panel, cells, options)
    cells, stamps = read_times(cells, replace(options, time=time, date_format=None), journal, form)
    rows, series = _series_of(panel, cells, journal)
    cells = cells.take(rows)
    if stamps is None:
        ahead = pd.Series(series).groupby(series).cumcount().to_numpy() + 1
    else:
        ahead = _ticks_of(panel, anchors, cells, time[0], stamps.take(rows), series, journal) - panel.ends[series]
    if (ahead <= 0).all():
        end = panel.calendar.label(int(panel.ends.max()))
        raise DataError(f"{cells.source} has no row after the end of the data, {end}. Give the times to forecast.")
    if (ahead <= 0).any():
        journal.note(f"Skipped {counted((ahead <= 0).sum(), 'row')} of {cells.source} outside the steps to come.")
    panel, values = _known_values(panel, cells, options, journal)

    table = pd.DataFrame(np.column_stack([series, ahead, values]))[ahead > 0].drop_duplicates()
    if (twice := table.duplicated([0, 1])).any():
        raise cells.error(time[0], table.index[twice][0], "has two rows for one series, which differ. Remove one.")
    rows = table.index.to_numpy()[np.lexsort((table[1], table[0]))]
    if panel.calendar.weekdays != EVERY_DAY and panel.calendar.per_day is None:
        rows, ahead = _through_holidays(rows, series, ahead, journal)
    else:
        ahead = ahead[rows]
    counts = np.bincount(series[rows], minlength=len(panel))
    if panel.schema.known:
        useful = ahead <= 2 * counts[series[rows]]  # rows after a long break could only make the grid vast
        panel = _extended(panel, series[rows][useful], ahead[useful], values[rows][useful])
    return panel, _usual(counts)


def implied_steps(panel: Panel) -> int | None:
    """From the rows at the end of the data that have their known columns and no target."""
    covered = steps_ahead(panel).max(axis=1) if panel.schema.known else np.zeros(1, int)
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
    taken = tuple(name for name in (*options.id, *options.known) if cells.lookup(name))
    return time_columns(cells, ReadOptions(id=taken)) or (cells.find(panel.schema.time, "the time"),)


def _series_of(panel: Panel, cells: Cells, journal: Journal) -> tuple[Ints, Ints]:
    """Pairs of a row and a series. A row serves every series that agrees with it in the id columns that it has."""

    def keyed(ids: NDArray[Any]) -> pd.DataFrame:
        keys = [" / ".join(str(label).removesuffix(".0") for label in row) for row in ids]
        return pd.DataFrame({"key": keys})

    shared = {at: cells.find(name, "--id") for at, name in enumerate(panel.schema.ids) if cells.lookup(name)}
    codes, ids = series_of(cells, tuple(shared.values()))
    theirs, ours = keyed(ids.to_numpy(dtype=object)), keyed(panel.ids[:, list(shared)])
    pairs = theirs.take(codes).assign(row=np.arange(len(cells))).merge(ours.assign(series=ours.index), on="key")
    if strangers := sorted(set(theirs["key"]) - set(ours["key"])):
        names = listed(strangers, 5)
        if pairs.empty:
            raise DataError(f"{cells.source} has the ids {names}, and the data has {listed(panel.names, 5)}.")
        journal.note(f"Skipped {counted(len(strangers), 'series')} of {cells.source} that the data lacks: {names}.")
    return pairs["row"].to_numpy(), pairs["series"].to_numpy()


def _ticks_of(
    panel: Panel, anchors: Anchors | None, cells: Cells, name: str, stamps: Stamps, series: Ints, journal: Journal
) -> Ints:
    """A row on a day that the calendar skips gets a tick in the past."""
    calendar = panel.calendar
    if stamps.dated != calendar.dated:
        raise cells.error(name, 0, f"is not a time like the data's, which are {calendar.name}.")
    if not stamps.dated:
        stamps = replace(stamps, values=stamps.values.clip(-(2**53), 2**53).astype(np.int64))
    elif calendar.zone is not None:
        stamps = zoned(cells, name, stamps, series, calendar.zone, journal)
    ticks, near = (each[stamps.codes] for each in nearest_ticks(calendar, stamps))
    if anchors is not None:
        times = stamps.on(calendar)[stamps.codes]
        ticks = anchors.ticks(series, times)
        near = anchors.instants(series, ticks) == times
    if (astray := ~near & ~on_skipped_days(calendar, stamps)[stamps.codes]).any():
        raise cells.error(name, int(astray.argmax()), f"is off the grid of the data ({calendar.name}). Correct it.")
    return np.where(near, ticks, panel.starts.min())


def _known_values(panel: Panel, cells: Cells, options: ReadOptions, journal: Journal) -> tuple[Panel, Floats]:
    """The future's values, and the panel with any labels that are new among its own."""
    old, new = panel.known.values.copy(), np.empty((len(cells), len(panel.schema.known)))
    columns = []
    for at, column in enumerate(panel.schema.known):
        found, values = covariate(cells, cells.find(column.name, "--known"), options, journal, column)
        labels = None if column.categories is None else tuple(sorted({*column.categories, *(found.categories or ())}))
        old[:, at], new[:, at] = recoded(old[:, at], column, labels), recoded(values, found, labels)
        columns.append(Column(column.name, labels))
    return replace(panel, known=panel.known.with_values(old), schema=replace(panel.schema, known=tuple(columns))), new


def _through_holidays(rows: Ints, series: Ints, ahead: Ints, journal: Journal) -> tuple[Ints, Ints]:
    """A market's holidays have no row, in the future as in the past, so each takes the row that follows it."""
    ahead, first = ahead[rows], np.diff(series[rows], prepend=-1) != 0
    spans = np.where(first, ahead, np.diff(ahead, prepend=0))
    spans[spans > _LONGEST_HOLIDAY + 1] = 1
    if (spans > 1).any():
        journal.note(f"The future has no row for {counted((spans - 1).sum(), 'trading day')}; the next day's serves.")
    back = np.repeat(np.cumsum(spans), spans) - np.arange(spans.sum()) - 1
    return np.repeat(rows, spans), np.repeat(ahead, spans) - back


def _extended(panel: Panel, series: Ints, ahead: Ints, values: Floats) -> Panel:
    lengths = panel.known.lengths.copy()
    np.maximum.at(lengths, series, panel.lengths[series] + ahead)
    known = panel.known.spans(np.arange(len(panel)), np.zeros_like(lengths), lengths)
    known.values[known.offsets[series] + panel.lengths[series] + ahead - 1] = values
    return replace(panel, known=known)
