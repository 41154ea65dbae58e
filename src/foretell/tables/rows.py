"""A table's rows once each has a series, a time and numbers, with the way back to the file for messages."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.errors import DataError
from foretell.tables.cells import Cells
from foretell.tables.dates import Stamps


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    cells: Cells
    time: tuple[str, ...]  # the columns of `cells` that the time came from
    ids: tuple[str, ...]
    series: Ints  # (rows,)
    stamps: Stamps
    values: Floats  # (rows, columns) the targets, then past, known and static columns
    targets: int  # how many of the columns
    origin: Ints | None = None  # (rows,) the row of `cells`, once they differ

    def __len__(self) -> int:
        return len(self.series)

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
        key = " ".join(self.cells.text(name, row) for name in (*self.ids, *self.time))
        return self.cells.place(row) + (f" ({key})" if key else "")

    def error(self, row: int, cause: str) -> DataError:
        """About a row's time."""
        row = self._original(row)
        time = " ".join(self.cells.text(name, row) for name in self.time)
        whose = " of series " + repr(" / ".join(self.cells.text(name, row) for name in self.ids)) if self.ids else ""
        return DataError(f"{self.cells.source}, {self.cells.place(row)}: the time {time!r}{whose} {cause}")

    def _original(self, row: int) -> int:
        return int(row if self.origin is None else self.origin[row])


def _ascending(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all())
