"""Values that are known ahead, joined to a panel by id and time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.calendar import EVERY_DAY
from foretell.core.panel import Column, Panel
from foretell.errors import DataError, counted
from foretell.tables.cells import Cells
from foretell.tables.future.coverage import usual_count
from foretell.tables.future.matching import matching_series, matching_ticks, matching_time_columns
from foretell.tables.grid.anchors import Anchors
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions, Roles
from foretell.tables.times.stamping import positions_in_series, read_times
from foretell.tables.values.covariates import read_covariate_like, recoded

_LONGEST_HOLIDAY = 7  # in trading days; a longer break is rows that are missing
_MOST_STEPS_PER_ROW = 2  # rows further ahead come after a long break, and could only make the grid vast


@final
@dataclass(frozen=True, eq=False)
class _FutureRows:
    series: Ints  # (rows,)
    ahead: Ints  # (rows,) 1 for the first step after the series' end
    values: Floats  # (rows, known columns)

    def take(self, rows: Ints | Bools) -> _FutureRows:
        return _FutureRows(self.series[rows], self.ahead[rows], self.values[rows])


def with_future(
    panel: Panel,
    anchors: Anchors | None,
    future: Cells,
    roles: Roles,
    options: ReadOptions,
    date_format: str,
    journal: Journal,
) -> tuple[Panel, int]:
    """The panel with the rows of a future table, and how many steps most series have there.

    `roles` and `date_format` are the data's. That format is tried first, because a few rows seldom show which of day
    and month leads.
    """
    time = replace(roles, time=matching_time_columns(panel, future, roles)).time  # refuses a column with another role
    future, stamps = read_times(future, time, replace(options, date_format=None), journal, preferred=date_format)
    matched, series = matching_series(panel, future, journal)
    future = future.take(matched)
    if stamps is None:
        ahead = positions_in_series(series) + 1
    else:
        ahead = matching_ticks(panel, anchors, future, time[0], stamps.take(matched), series) - panel.ends[series]
    _check_ahead(panel, ahead, future.source, journal)
    panel, values = _known_values(panel, future, options, journal)

    rows = _one_for_each_step(_FutureRows(series, ahead, values), future, time)
    if panel.calendar.weekdays != EVERY_DAY and panel.calendar.per_day is None:
        rows = _through_holidays(rows, journal)
    counts = np.bincount(rows.series, minlength=len(panel))
    if panel.schema.known:
        panel = _extended(panel, rows.take(rows.ahead <= _MOST_STEPS_PER_ROW * counts[rows.series]))
    return panel, usual_count(counts)


def _check_ahead(panel: Panel, ahead: Ints, source: str, journal: Journal) -> None:
    in_past = ahead <= 0
    if in_past.all():
        end = panel.calendar.label(int(panel.ends.max()))
        raise DataError(f"{source} has no row after the end of the data, {end}. Give the times to forecast.")
    if in_past.any():
        journal.note(f"Skipped {counted(in_past.sum(), 'row')} of {source} outside the steps to come.")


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
    schema = replace(panel.schema, known=tuple(columns))
    return replace(panel, known=panel.known.with_values(panel_values), schema=schema), future_values


def _one_for_each_step(rows: _FutureRows, future: Cells, time: tuple[str, ...]) -> _FutureRows:
    """The rows for the steps to come, sorted by series and step. Two for one step must be identical."""
    table = pd.DataFrame(rows.values).assign(series=rows.series, ahead=rows.ahead)
    table = table[rows.ahead > 0].drop_duplicates()
    conflicts = table.index[table.duplicated(["series", "ahead"])]
    if len(conflicts):
        raise future.error(time[0], conflicts[0], "has two rows for one series, which differ. Remove one.")
    return rows.take(table.sort_values(["series", "ahead"]).index.to_numpy())


def _through_holidays(rows: _FutureRows, journal: Journal) -> _FutureRows:
    """A market's holidays have no row, in the future as in the past, so each takes the row that follows it."""
    opens_series = np.diff(rows.series, prepend=-1) != 0
    holidays = np.where(opens_series, rows.ahead, np.diff(rows.ahead, prepend=0)) - 1  # just before each row
    holidays[holidays > _LONGEST_HOLIDAY] = 0
    if holidays.any():
        journal.note(f"The future has no row for {counted(holidays.sum(), 'trading day')}; the next day's serves.")
    copies = holidays + 1
    filled = rows.take(np.repeat(np.arange(len(copies)), copies))
    last_copies = np.cumsum(copies) - 1
    steps_earlier = np.repeat(last_copies, copies) - np.arange(copies.sum())
    return replace(filled, ahead=filled.ahead - steps_earlier)


def _extended(panel: Panel, rows: _FutureRows) -> Panel:
    positions = panel.lengths[rows.series] + rows.ahead - 1
    lengths = panel.known.lengths.copy()
    np.maximum.at(lengths, rows.series, positions + 1)
    known = panel.known.spans(np.arange(len(panel)), np.zeros_like(lengths), lengths)
    known.values[known.offsets[rows.series] + positions] = rows.values
    return replace(panel, known=known)
