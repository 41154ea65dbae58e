"""The series of a history, one for each id and target: their names and their values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import Ragged
from foretell.core.history import History
from foretell.errors import OptionError, did_you_mean, listed

_MOST_SUGGESTED = 5000  # names searched for a near miss, which is slow


@final
@dataclass(frozen=True, eq=False)
class Past:
    """Track `i * targets + t` is target `t` of the history's view `i`."""

    history: History

    def __len__(self) -> int:
        return len(self.history) * self.history.width

    @cached_property
    def names(self) -> list[str]:
        history = self.history
        targets = history.schema.targets
        if not history.schema.ids:
            return list(targets)
        names = history.names.tolist()
        return names if len(targets) == 1 else [f"{name} / {target}" for name in names for target in targets]

    @cached_property
    def rows(self) -> Ragged:
        return self.history.targets()

    @cached_property
    def starts(self) -> Ints:
        return self.history.starts

    def values(self, track: int) -> tuple[Ints, Floats]:
        """Its ticks and its values."""
        view, target = divmod(int(track), self.history.width)
        values = self.rows.values[self.rows.offsets[view] : self.rows.offsets[view + 1], target]
        return self.starts[view] + np.arange(len(values)), values

    def extents(self, tracks: Ints) -> tuple[Ints, Ints]:
        """The first and the last tick of each."""
        views = self.history.take(tracks // self.history.width)
        return views.starts, views.cutoffs

    def between(self, tracks: Ints, firsts: Ints, lasts: Ints) -> tuple[Floats, Floats]:
        """Ticks and values, each (tracks, steps). Every row ends with its last, and a short one starts with NaN."""
        views, targets = np.divmod(tracks, self.history.width)
        ticks = lasts[:, None] - np.arange(np.max(lasts - firsts), -1, -1)
        values = self.rows.at(views[:, None], ticks - self.starts[views, None])[np.arange(len(tracks)), :, targets]
        before = ticks < firsts[:, None]
        return np.where(before, np.nan, ticks), np.where(before, np.nan, values)

    def find(self, wanted: object, ranked: Ints) -> Ints:
        """The tracks that go by these names: a series' id, a target, or both as in "north / sales".

        Those of one name come in the order of `ranked`.
        """
        history = self.history
        ids = history.names.repeat(history.width)
        targets = np.tile(history.schema.targets, len(history))
        names = np.ravel(np.array(wanted, object)).tolist() or [wanted]
        found = []
        for name in map(str, names):
            matches = (np.array(self.names) == name) | (ids == name) | (targets == name)
            if not matches.any():
                hint = did_you_mean(name, self.names[:_MOST_SUGGESTED]) or f" There are {listed(self.names, 5)}."
                raise OptionError(f"There is no series {name!r} to draw.{hint}")
            found += ranked[matches[ranked]].tolist()
        return np.array(list(dict.fromkeys(found)), np.int64)


def in_rows(rows: Ints, count: int, values: Floats | Ints) -> Floats:
    """Sets values, in their order, in those of `count` rows that they belong to. A row that has few ends with NaN."""
    order = np.argsort(rows, kind="stable")
    lengths = np.bincount(rows, minlength=count)
    columns = np.arange(len(rows)) - (lengths.cumsum() - lengths).repeat(lengths)
    table = np.full((count, max(lengths.max(), 1), *values.shape[1:]), np.nan)
    table[rows[order], columns] = values[order]
    return table


def rows_among(chosen: Ints, tracks: Ints, count: int) -> Ints:
    """Where each of `tracks` stands among the chosen ones of `count`, or -1."""
    rows = np.full(count, -1)
    rows[chosen] = np.arange(len(chosen))
    return np.asarray(rows[tracks])
