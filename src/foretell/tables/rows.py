"""A table's rows once each has a series, a time and numbers, with the way back to the file for messages."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.calendar import Calendar
from foretell.core.panel import Column, Schema
from foretell.errors import DataError
from foretell.tables.cells import Cells, Journal
from foretell.tables.covariates import covariate
from foretell.tables.layout import Layout
from foretell.tables.numbers import numbers
from foretell.tables.options import COVARIATES, ReadOptions
from foretell.tables.times.anchors import Anchors
from foretell.tables.times.dates import Stamps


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
    def targets(self) -> int:
        """How many of the columns are targets."""
        return len(self.schema.targets)

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*map(Column, self.schema.targets), *self.schema.past, *self.schema.known, *self.schema.static)

    @cached_property
    def same(self) -> Bools:
        """Whether each row but the last is of the next one's series."""
        return np.asarray(self.series[1:] == self.series[:-1])

    @cached_property
    def valued(self) -> Bools:
        return np.asarray(~np.isnan(self.values[:, : self.targets]).all(axis=1))

    def take(self, rows: Ints) -> Rows:
        origin = rows if self.origin is None else self.origin[rows]
        stamps = self.stamps.take(rows)
        return replace(self, series=self.series[rows], stamps=stamps, values=self.values[rows], origin=origin)

    def sorted(self) -> Rows:
        """By series and time; rows of one time stay in the file's order."""
        ranks = (
            np.unique(self.stamps.instants, return_inverse=True)[1] if not _ascending(self.stamps.instants) else None
        )
        keys = self.series.astype(np.int64) * len(self.stamps.values)
        keys += self.stamps.codes if ranks is None else ranks[self.stamps.codes]
        if (keys[1:] >= keys[:-1]).all():
            return self
        bits = len(self).bit_length()
        if int(keys.max()).bit_length() + bits > 62:
            return self.take(np.argsort(keys, kind="stable"))
        # Sorting values is several times faster than sorting indices, so each key carries its row in its low bits.
        keys <<= bits
        keys += np.arange(len(self))
        keys.sort()
        keys &= (1 << bits) - 1
        return self.take(keys)

    def where(self, row: int) -> str:
        """Such as "line 7 (2024-01-31)"."""
        row = self._original(row)
        key = " ".join(self.cells.text(name, row) for name in (*self.schema.ids, *self.time))
        return self.cells.place(row) + (f" ({key})" if key else "")

    def error(self, row: int, cause: str) -> DataError:
        """About a row's time."""
        row = self._original(row)
        time = " ".join(self.cells.text(name, row) for name in self.time)
        whose = (
            " of series " + repr(" / ".join(self.cells.text(name, row) for name in self.schema.ids))
            if self.schema.ids
            else ""
        )
        return DataError(f"{self.cells.source}, {self.cells.place(row)}: the time {time!r}{whose} {cause}")

    def _original(self, row: int) -> int:
        return int(row if self.origin is None else self.origin[row])


@final
@dataclass(frozen=True, eq=False)
class Placed:
    """Rows with their ticks."""

    rows: Rows
    ticks: Ints  # (rows,)
    calendar: Calendar
    anchors: Anchors | None = None  # where the series are not all dated as `calendar` has it

    def take(self, rows: Ints) -> Placed:
        return replace(self, rows=self.rows.take(rows), ticks=self.ticks[rows])


def rows_of(
    cells: Cells, options: ReadOptions, series: Ints, stamps: Stamps, like: Layout | None, journal: Journal
) -> Rows:
    """With the values of the columns that have a role in `options`, sorted."""
    values = [numbers(cells, name, options, journal) for name in options.target]
    columns: dict[str, tuple[Column, ...]] = {}
    for role in COVARIATES:
        before = getattr(like.schema, role) if like else ()
        found = [
            covariate(cells, name, options, journal, old) for name, old in zip_longest(getattr(options, role), before)
        ]
        columns[role] = tuple(column for column, _ in found)
        values += [block for _, block in found]
    schema = Schema(ids=options.id, time=_time_name(options, stamps), targets=options.target, **columns)
    block = np.column_stack(values) if len(values) > 1 else np.require(values[0], requirements=["W", "O"])[:, None]
    return Rows(cells=cells, time=options.time, schema=schema, series=series, stamps=stamps, values=block).sorted()


def _time_name(options: ReadOptions, stamps: Stamps) -> str:
    if len(options.time) == 1 and stamps.form != "rows" and not re.fullmatch(r"column \d+", options.time[0]):
        return options.time[0]
    name = "time" if stamps.dated else "step"
    while name in replace(options, time=()).named:
        name += "_"
    return name


def _ascending(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all())
