"""A whole table of series, cleaned and laid on a time grid."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import Calendar
from foretell.core.ragged import Ragged, offsets_of


@final
@dataclass(frozen=True)
class Column:
    """A covariate. The values of a text column are indices into its sorted `categories`."""

    name: str
    categories: tuple[str, ...] | None = None


@final
@dataclass(frozen=True, kw_only=True)
class Schema:
    """The user's names for a panel's columns."""

    ids: tuple[str, ...] = ()
    time: str = "step"
    targets: tuple[str, ...] = ("value",)
    past: tuple[Column, ...] = ()
    known: tuple[Column, ...] = ()
    static: tuple[Column, ...] = ()


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Panel:
    """Series sorted by id, each with a row for every tick from its start to its end. Values are finite or NaN."""

    ids: NDArray[Any]  # (series, id columns) objects, as the user wrote them
    starts: Ints  # (series,) the tick of each first row
    targets: Ragged
    past: Ragged  # the same offsets as `targets`
    known: Ragged  # starts with `targets` and may run on into the future
    static: Floats  # (series, static columns)
    schema: Schema
    calendar: Calendar
    seasons: tuple[int, ...]  # in steps, the main one first; (1,) where there is none

    @staticmethod
    def of(*series: ArrayLike, seasons: tuple[int, ...] = (1,)) -> Panel:
        """Undated series that end together, each shaped (steps,) or (steps, targets)."""
        arrays = [np.asarray(values, dtype=float).reshape(np.shape(values)[0], -1) for values in series]
        targets = Ragged(np.concatenate(arrays), offsets_of(np.array([len(values) for values in arrays])))
        nothing = targets.with_values(targets.values[:, :0])
        names = ("value",) if targets.width == 1 else tuple(f"value{i + 1}" for i in range(targets.width))
        ids = ("series",) if len(arrays) > 1 else ()
        numbers = np.arange(len(arrays)).astype(object)[:, None]
        return Panel(
            ids=numbers[:, : len(ids)],
            starts=targets.lengths.max() - targets.lengths + 1,
            targets=targets,
            past=nothing,
            known=nothing,
            static=np.empty((len(arrays), 0)),
            schema=Schema(ids=ids, targets=names),
            calendar=Calendar(),
            seasons=seasons,
        )

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def lengths(self) -> Ints:
        return self.targets.lengths

    @property
    def ends(self) -> Ints:
        """The tick of each series' last row."""
        return self.starts + self.lengths - 1

    @cached_property
    def names(self) -> NDArray[np.str_]:
        """Each series' id as one text; the targets' names where the table has no id."""
        if not self.schema.ids:
            return np.full(len(self), ", ".join(self.schema.targets))
        return np.array([" / ".join(map(str, row)) for row in self.ids])

    def take(self, series: Ints) -> Panel:
        return replace(self._with_rows_of(series), targets=self.targets.take(series))

    @cached_property
    def univariate(self) -> Panel:
        """Each target as a series of its own: target `t` of series `i` becomes series `i * targets + t`."""
        if self.targets.width == 1:
            return self
        repeated = self._with_rows_of(np.repeat(np.arange(len(self)), self.targets.width))
        names = np.tile(np.array(self.schema.targets, dtype=object), len(self))
        return replace(
            repeated,
            ids=np.column_stack([repeated.ids, names]),
            targets=self.targets.split_columns(),
            schema=replace(self.schema, ids=(*self.schema.ids, "target"), targets=("value",)),
        )

    def _with_rows_of(self, series: Ints) -> Panel:
        return replace(
            self,
            ids=self.ids[series],
            starts=self.starts[series],
            past=self.past.take(series),
            known=self.known.take(series),
            static=self.static[series],
        )
