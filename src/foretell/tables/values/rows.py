"""A table's rows once each has a series, a time and numbers, with the way back to the file for messages."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.panel import Column, Schema
from foretell.errors import DataError
from foretell.tables.cells import Cells
from foretell.tables.cells.blocks import read_columns
from foretell.tables.cells.dates import is_ascending
from foretell.tables.cells.stamps import COUNTED_ROWS, Stamps
from foretell.tables.cells.words import UNNAMED
from foretell.tables.journal import Journal
from foretell.tables.layout import Layout
from foretell.tables.options import COVARIATES, ReadOptions, Roles
from foretell.tables.values.covariates import read_covariate, read_covariate_like

_KEY_BITS = 62  # that an int64 holds, with one to spare


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    cells: Cells
    time: tuple[str, ...]  # the columns of `cells` that the time came from
    schema: Schema
    series: Ints  # (rows,)
    stamps: Stamps
    values: Floats  # (rows, columns) the targets, then past, known and static columns
    origin: Ints | None = None  # (rows,) the row of `cells`, once they differ

    def __len__(self) -> int:
        return len(self.series)

    @property
    def target_count(self) -> int:
        return len(self.schema.targets)

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*map(Column, self.schema.targets), *self.schema.past, *self.schema.known, *self.schema.static)

    @property
    def known_values(self) -> Floats:
        first = self.target_count + len(self.schema.past)
        return self.values[:, first : first + len(self.schema.known)]

    @cached_property
    def same_series(self) -> Bools:
        """Whether each row but the last is of the next one's series."""
        return np.asarray(self.series[1:] == self.series[:-1])

    @cached_property
    def observed(self) -> Bools:
        """Whether each row has a value for some target."""
        return np.asarray(~np.isnan(self.values[:, : self.target_count]).all(axis=1))

    def take(self, rows: Ints) -> Rows:
        origin = rows if self.origin is None else self.origin[rows]
        stamps = self.stamps.take(rows)
        return replace(self, series=self.series[rows], stamps=stamps, values=self.values[rows], origin=origin)

    def sorted(self) -> Rows:
        """By series and time; rows of one time stay in the file's order."""
        ranks = _time_ranks(self.stamps)
        series = self.series
        if (series[1:] >= series[:-1]).all() and not ((ranks[1:] < ranks[:-1]) & self.same_series).any():
            return self
        keys = series.astype(np.int64) * len(self.stamps.values)
        keys += ranks
        row_bits = len(self).bit_length()
        if int(keys.max()).bit_length() + row_bits > _KEY_BITS:
            return self.take(np.argsort(keys, kind="stable"))
        # Sorting values is several times faster than sorting indices, so each key carries its row in its low bits.
        keys <<= row_bits
        keys += np.arange(len(self))
        keys.sort()
        keys &= (1 << row_bits) - 1
        return self.take(keys)

    def where(self, row: int) -> str:
        """Such as "line 7 (2024-01-31)"."""
        row = self._original(row)
        place = self.cells.place(row)
        key = " ".join(self.cells.text(name, row) for name in (*self.schema.ids, *self.time))
        return f"{place} ({key})" if key else place

    def error(self, row: int, cause: str) -> DataError:
        """About a row's time."""
        row = self._original(row)
        time = " ".join(self.cells.text(name, row) for name in self.time)
        subject = f"the time {time!r}"
        if self.schema.ids:
            series = " / ".join(self.cells.text(name, row) for name in self.schema.ids)
            subject += f" of series {series!r}"
        return DataError(f"{self.cells.source}, {self.cells.place(row)}: {subject} {cause}")

    def file_of(self, row: int) -> int:
        return int(self.cells.file_numbers()[self._original(row)])

    def _original(self, row: int) -> int:
        return int(row if self.origin is None else self.origin[row])


def rows_of(
    cells: Cells,
    roles: Roles,
    series: Ints,
    stamps: Stamps,
    options: ReadOptions,
    like: Layout | None,
    journal: Journal,
) -> Rows:
    """With the values of the columns that have a role, sorted."""
    values = read_columns(cells, roles.target, options, journal)
    covariates: dict[str, tuple[Column, ...]] = {}
    for role in COVARIATES:
        names = getattr(roles, role)
        if like is None:
            found = [read_covariate(cells, name, roles, options, journal) for name in names]
        else:
            pairs = zip(names, getattr(like.schema, role), strict=True)
            found = [read_covariate_like(cells, name, trained, options, journal) for name, trained in pairs]
        covariates[role] = tuple(column for column, _ in found)
        values += [column_values for _, column_values in found]
    schema = Schema(ids=roles.id, time=_time_name(roles, stamps), targets=roles.target, **covariates)
    rows = Rows(cells=cells, time=roles.time, schema=schema, series=series, stamps=stamps, values=_side_by_side(values))
    return rows.sorted()


def _side_by_side(columns: list[Floats]) -> Floats:
    """In memory that may be written to. A lone column is copied only if it may be the caller's."""
    if len(columns) > 1:
        return np.column_stack(columns)
    return np.require(columns[0], requirements=["WRITEABLE", "OWNDATA"])[:, None]


def _time_name(roles: Roles, stamps: Stamps) -> str:
    """The time column's own name, or else a plain one that no other column has."""
    if len(roles.time) == 1 and stamps.date_format != COUNTED_ROWS and not re.fullmatch(UNNAMED, roles.time[0]):
        return roles.time[0]
    taken = replace(roles, time=()).columns
    name = "time" if stamps.dated else "step"
    while name in taken:
        name += "_"
    return name


def _time_ranks(stamps: Stamps) -> Ints:
    """Each row's place in the order of the distinct times."""
    if is_ascending(stamps.instants):
        return stamps.codes
    _, ranks = np.unique(stamps.instants, return_inverse=True)
    return ranks[stamps.codes]
