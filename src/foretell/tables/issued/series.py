"""The data, read so that it has the forecast's series, and those series with their actual values."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, final

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Bools, Ints
from foretell.core.arrays.ragged import Ragged
from foretell.core.hierarchy import SUMMED, Hierarchy
from foretell.core.panel import Panel
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import distinct
from foretell.tables.future.matching import matching_series
from foretell.tables.issued.reading import FORECAST, TARGET, Issued
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions
from foretell.tables.read import open_table, read_table
from foretell.tables.roles.series import series_of
from foretell.tables.subtotals import ALL
from foretell.tables.table import Table

ABSENT = -1  # in place of a series of the data
_MOST_NAMED = 5  # series in a message
_ADDS_UP = 0.01  # of a subtotal, by which the sum of its parts may differ from it, as after rounding in a spreadsheet


def read_actuals(data: Any, options: ReadOptions, issued: Issued) -> Table:
    """Unless the options name them, the ids and the targets are the forecast's."""
    opened = open_table(data, options)
    cells = opened.parts[0]
    ids = tuple(_name_in(cells, name) for name in issued.ids)
    implied = ReadOptions(
        id=ids if all(map(cells.lookup, ids)) and not opened.options.id else (),
        target=issued.targets if all(map(cells.lookup, issued.targets)) and not opened.options.target else (),
    )
    return read_table(opened, implied, every_column=issued.has_targets)


def _name_in(data: Cells, name: str) -> str:
    """An id that was called as one of the forecast's own columns got an underscore."""
    return name if data.lookup(name) else name.removesuffix("_")


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class IssuedSeries:
    """The forecast's series, subtotals among them, in the order of their ids."""

    ids: pd.DataFrame  # as the forecast has them
    of_rows: Ints  # (rows,)
    targets: Ints  # (rows,) the data's column
    in_data: Ints  # (series,) or ABSENT, as for every subtotal
    hierarchy: Hierarchy | None

    @staticmethod
    def of(issued: Issued, table: Table, journal: Journal) -> IssuedSeries:
        of_rows, ids = series_of(issued.cells, issued.ids, None, journal)
        is_summed = _summed_cells(ids, table)
        leaves = np.flatnonzero(~is_summed.any(axis=1))
        hierarchy = _hierarchy(ids, is_summed, issued.cells.source) if is_summed.any() else None
        in_data = np.full(len(ids), ABSENT)
        in_data[leaves] = _in_data(issued, ids.take(leaves), table, journal)
        series = IssuedSeries(
            ids=ids, of_rows=of_rows, targets=_targets(issued, table), in_data=in_data, hierarchy=hierarchy
        )
        if hierarchy is not None and not issued.is_of_paths:
            _check_adds_up(issued, of_rows, hierarchy)
        return series

    @property
    def is_subtotal(self) -> Bools:
        return np.zeros(len(self.ids), bool) if self.hierarchy is None else self.hierarchy.is_subtotal

    def panel(self, data: Panel, ends: Ints) -> Panel:
        """Their actual values up to these ticks. A subtotal has none where one of its parts has none."""
        hierarchy = self.hierarchy
        leaves = np.arange(len(self.ids)) if hierarchy is None else hierarchy.leaves
        ends = ends[leaves] if hierarchy is None else np.full(len(leaves), ends.max())
        sources = self.in_data[leaves]
        starts = np.minimum(np.where(sources == ABSENT, data.starts.min(), data.starts[sources]), ends)
        firsts = starts - data.starts[sources]
        rows = data.targets.spans(sources.clip(0), firsts, firsts + ends + 1 - starts)
        rows = rows.with_values(np.where(rows.per_row(sources == ABSENT)[:, None], np.nan, rows.values))
        if hierarchy is not None:
            starts = hierarchy.least(starts)
            rows = hierarchy.added_rows(rows, starts)
        nothing = Ragged(rows.values[:, :0], rows.offsets)
        return Panel(
            ids=self.ids.to_numpy(dtype=object),
            starts=starts,
            targets=rows,
            past=nothing,
            known=nothing,
            static=np.empty((len(rows), 0)),
            schema=replace(data.schema, ids=tuple(self.ids.columns), past=(), known=(), static=()),
            calendar=data.calendar,
            seasons=data.seasons,
        )


def _targets(issued: Issued, table: Table) -> Ints:
    targets = table.panel.schema.targets
    source = issued.cells.source
    if not issued.has_targets:
        if len(targets) > 1:
            raise DataError(
                f"{source} forecasts one column and does not name it. Give --target one of {listed(targets)}."
            )
        return np.zeros(len(issued.cells), np.int64)
    lacking = [name for name in issued.targets if name not in targets]
    if lacking:
        raise DataError(
            f"{source} forecasts {listed(lacking)}, and {table.source} was read for {listed(targets)}. Give data that "
            "has every target, and leave out --target."
        )
    _, codes = distinct(issued.cells.columns[TARGET])
    return np.asarray(np.array([targets.index(name) for name in issued.targets])[codes])


def _summed_cells(ids: pd.DataFrame, table: Table) -> Bools:
    """(series, id columns). None where the data has such totals of its own, as another forecast's actuals may."""
    is_summed: Bools = (ids.astype("str") == ALL).to_numpy(bool)
    return is_summed & ~(table.id_frame.astype("str") == ALL).any(axis=None)


def _in_data(issued: Issued, leaves: pd.DataFrame, table: Table, journal: Journal) -> Ints:
    panel = table.panel
    source = issued.cells.source
    names = [name if name in panel.schema.ids else name.removesuffix("_") for name in issued.ids]
    cells = Cells(
        source, {name: pa.chunked_array([pa.array(leaves[own])]) for name, own in zip(names, issued.ids, strict=True)}
    )
    shared = [name for name in panel.schema.ids if cells.lookup(name)]
    if not shared:
        if len(panel) == len(leaves) == 1:
            return np.zeros(1, np.int64)
        raise _other_ids(issued, table)
    rows, series = matching_series(panel, cells, Journal())
    if len(np.unique(rows)) < len(rows) or len(np.unique(series)) < len(series):
        raise _other_ids(issued, table)
    found = np.full(len(leaves), ABSENT)
    found[rows] = series
    if len(rows) < len(leaves):
        absent = leaves[found == ABSENT].astype("str").agg(" / ".join, axis=1)
        journal.note(
            f"{table.source} lacks {counted(len(absent), 'series')} of {source}: {listed(absent, _MOST_NAMED)}."
        )
    return found


def _other_ids(issued: Issued, table: Table) -> DataError:
    def ids(names: tuple[str, ...]) -> str:
        return f"the ids {listed(names)}" if names else "no ids"

    return DataError(
        f"{issued.cells.source} has {ids(issued.ids)}, and {table.source} has {ids(table.panel.schema.ids)}. Read the "
        "data as it was read for the forecast, with the same --id and --duplicates."
    )


def _hierarchy(ids: pd.DataFrame, is_summed: Bools, source: str) -> Hierarchy:
    """Each subtotal is of the forecast's own series, whatever others the data has."""
    codes = np.where(is_summed, SUMMED, np.column_stack([pd.factorize(column)[0] for _, column in ids.items()]))
    index = pd.MultiIndex.from_arrays(list(codes.T))
    leaves = codes[~is_summed.any(axis=1)]
    groupings = sorted(np.unique(is_summed, axis=0).tolist(), key=sum)
    groups = np.array(
        [index.get_indexer(pd.MultiIndex.from_arrays(list(np.where(each, SUMMED, leaves).T))) for each in groupings]
    )
    if (groups < 0).any() or len(np.unique(groups)) < len(ids):
        raise _incomplete(source)
    return Hierarchy(groups)


def _check_adds_up(issued: Issued, of_rows: Ints, hierarchy: Hierarchy) -> None:
    forecast = np.nan_to_num(issued.values[FORECAST])
    totals = np.bincount(of_rows, forecast).astype(float)
    sizes = hierarchy.added(np.bincount(of_rows, np.abs(forecast)).astype(float)[hierarchy.leaves])
    if (np.abs(hierarchy.added(totals[hierarchy.leaves]) - totals) > _ADDS_UP * sizes).any():
        raise _incomplete(issued.cells.source)


def _incomplete(source: str) -> DataError:
    return DataError(
        f"{source} has subtotals, marked {ALL}, that are not the sums of its other rows, so it does not show which "
        "series they are of. Give the file as it was written, or remove every subtotal."
    )
