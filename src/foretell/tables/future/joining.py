"""The rows of a future table, joined to a panel by id and time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.panel import Column, Panel
from foretell.errors import DataError, counted
from foretell.tables.cells import Cells
from foretell.tables.future.matching import matching_series, matching_ticks, matching_time_columns
from foretell.tables.grid.laying_out import Grid, ending_at, refuse_vast_gap
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions, Roles
from foretell.tables.times.stamping import positions_in_series, read_times
from foretell.tables.values.covariates import note_blanks, read_covariate_like, recoded


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Future:
    """A future table's rows, one at most for each tick of a series."""

    source: str
    series: Ints  # (rows,)
    ticks: Ints  # (rows,)
    values: Floats  # (rows, known columns)
    names_series: bool  # whether it has all the id columns; otherwise a row serves several series

    def take(self, rows: Ints | Bools) -> Future:
        return replace(self, series=self.series[rows], ticks=self.ticks[rows], values=self.values[rows])

    def nothing_ahead(self, panel: Panel) -> DataError:
        end = panel.calendar.label(int(panel.ends.max()))
        return DataError(f"{self.source} has no row after the end of the data, {end}. Give the times to forecast.")


def with_future(
    grid: Grid, cells: Cells, roles: Roles, options: ReadOptions, date_format: str, journal: Journal
) -> tuple[Grid, Future]:
    """The grid with the known-ahead values of a future table, and that table's rows, sorted.

    `roles` and `date_format` are the data's. That format is tried first, because a few rows seldom show which of day
    and month leads.
    """
    panel = grid.panel
    time = replace(roles, time=matching_time_columns(panel, cells, roles)).time  # refuses a column with another role
    cells, stamps = read_times(cells, time, replace(options, date_format=None), journal, preferred=date_format)
    whole, values = _known_values(grid.whole, cells, options, journal)
    matched, series = matching_series(panel, cells, journal)
    matched_cells = cells.take(matched)
    if stamps is None:
        ticks = panel.ends[series] + positions_in_series(series) + 1
    else:
        ticks = matching_ticks(panel, grid.anchors, matched_cells, time[0], stamps.take(matched), series)
    names_series = all(cells.lookup(name) for name in panel.schema.ids)
    future = Future(source=cells.source, series=series, ticks=ticks, values=values[matched], names_series=names_series)

    to_come = ticks > grid.activity.lasts[series]
    if not to_come.any():
        raise future.nothing_ahead(panel)
    skipped = np.count_nonzero(np.bincount(matched)) - np.count_nonzero(np.bincount(matched[to_come]))
    if skipped:
        journal.note(f"Skipped {counted(skipped, 'row')} of {cells.source} outside the steps to come.")
    future = _one_for_each_step(future, to_come, matched_cells, time)
    if panel.schema.known:
        whole = _extended(whole, future.take(future.ticks > grid.activity.lasts[future.series]))
        grid = replace(grid, whole=whole, panel=ending_at(whole, panel.ends, cells.source))
    return grid, future


def _known_values(panel: Panel, future: Cells, options: ReadOptions, journal: Journal) -> tuple[Panel, Floats]:
    """The panel with any labels that are new among its own, and the future's values."""
    panel_values = panel.known.values.copy()
    future_values = np.empty((len(future), len(panel.schema.known)))
    columns = []
    for index, column in enumerate(panel.schema.known):
        found, values = read_covariate_like(future, future.find(column.name, "--known"), column, options, journal)
        labels = None
        if column.categories is not None:
            labels = tuple(sorted({*column.categories, *(found.categories or ())}))
        panel_values[:, index] = recoded(panel_values[:, index], column, labels)
        future_values[:, index] = recoded(values, found, labels)
        columns.append(Column(column.name, labels))
    note_blanks(future, tuple(columns), future_values, journal)
    schema = replace(panel.schema, known=tuple(columns))
    return replace(panel, known=panel.known.with_values(panel_values), schema=schema), future_values


def _one_for_each_step(future: Future, to_come: Bools, cells: Cells, time: tuple[str, ...]) -> Future:
    """Sorted by series and tick. Two rows for one step to come must be identical."""
    table = pd.DataFrame(future.values).assign(series=future.series, tick=future.ticks).drop_duplicates()
    repeats = table.duplicated(["series", "tick"])
    conflicts = table.index[repeats & to_come[table.index]]
    if len(conflicts):
        raise cells.error(time[0], conflicts[0], "has two rows for one series, which differ. Remove one.")
    return future.take(table[~repeats].sort_values(["series", "tick"]).index.to_numpy())


def _extended(panel: Panel, rows: Future) -> Panel:
    positions = rows.ticks - panel.starts[rows.series]
    lengths = panel.known.lengths.copy()
    np.maximum.at(lengths, rows.series, positions + 1)
    refuse_vast_gap(panel, lengths, rows.source)
    known = panel.known.spans(np.arange(len(panel)), np.zeros_like(lengths), lengths)
    known.values[known.offsets[rows.series] + positions] = rows.values
    return replace(panel, known=known)
