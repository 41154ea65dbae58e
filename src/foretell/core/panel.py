"""A whole table of series, cleaned and laid on a time grid."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.arrays.ragged import Ragged, offsets_of
from foretell.core.calendar import Calendar

# Of series and ticks, which broadcast: their ticks on another grid, and which are kept. Those that are kept ascend.
Placing: TypeAlias = Callable[[Ints, Ints], tuple[Ints, Bools]]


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

    @property
    def covariates(self) -> tuple[Column, ...]:
        return *self.past, *self.known, *self.static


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
    full_scale: tuple[float, ...] = ()  # for each target: 100 for a percentage, 1 for a share, or else infinity
    is_regridded: bool = False  # its ticks are no longer those that it was read on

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

    @cached_property
    def first_negatives(self) -> Floats:
        """The position of each target's first value below zero, or infinity: (series, targets)."""
        targets = self.targets
        negative = targets.values < 0
        if not negative.any():
            return np.full((len(self), targets.width), np.inf)
        positions = np.where(negative, targets.positions()[:, None], np.inf)
        return targets.with_values(positions).reduce(np.minimum, np.inf)

    def take(self, series: Ints) -> Panel:
        return replace(self._with_rows_of(series), targets=self.targets.take(series))

    def regridded(self, calendar: Calendar, placed: Placing) -> Panel:
        """On another grid of time. A place that no row goes to is a gap."""
        series = np.arange(len(self))
        starts, _ = placed(series, self.starts)

        def moved(rows: Ragged) -> Ragged:
            owners = rows.owners()
            places, kept = placed(owners, rows.positions() + self.starts[owners])
            positions = places - starts[owners]
            kept = kept & (positions >= 0)
            lengths = np.zeros(len(self), np.int64)
            np.maximum.at(lengths, owners[kept], positions[kept] + 1)
            offsets = offsets_of(lengths)
            values = np.full((offsets[-1], rows.width), np.nan)
            values[(offsets[owners] + positions)[kept]] = rows.values[kept]
            return Ragged(values, offsets)

        return replace(
            self,
            starts=starts,
            calendar=calendar,
            targets=moved(self.targets),
            past=moved(self.past),
            known=moved(self.known),
            is_regridded=True,
        )

    def with_only(self, names: Collection[str]) -> Panel:
        """Without holidays, or any covariate but these."""
        schema = self.schema

        def kept(columns: tuple[Column, ...]) -> list[bool]:
            return [column.name in names for column in columns]

        return replace(
            self,
            past=self.past.with_values(self.past.values[:, kept(schema.past)]),
            known=self.known.with_values(self.known.values[:, kept(schema.known)]),
            static=self.static[:, kept(schema.static)],
            schema=replace(
                schema,
                past=tuple(compress(schema.past, kept(schema.past))),
                known=tuple(compress(schema.known, kept(schema.known))),
                static=tuple(compress(schema.static, kept(schema.static))),
            ),
            calendar=replace(self.calendar, country=None),
        )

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
            full_scale=(),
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
