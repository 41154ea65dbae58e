"""Which series are sums of which others, as the id columns imply."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.arrays.ragged import Ragged, offsets_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SUMMED = -1  # in place of an id's code, where a subtotal sums over that column


@final
class Grouping(NamedTuple):
    """One way to divide the leaves among subtotals."""

    subtotals: Ints
    members: Ints  # (leaves,) into `subtotals`
    matrix: csr_array  # its rows of the summing matrix, in single precision


@final
@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Series are numbered from 0, subtotals among them. A leaf is one that is no subtotal."""

    groups: Ints  # (groupings, leaves) the series that each leaf counts in: first itself, and last the grand total

    @staticmethod
    def of(codes: Ints, columns: list[Bools]) -> tuple[Hierarchy, Ints]:
        """From the leaves' ids as codes, (leaves, id columns), and the `column_sets` to group them by.

        It also gives the codes of all the series, each total before its parts.
        """
        keys = np.concatenate([np.where(kept, codes, SUMMED) for kept in columns])
        distinct, series = np.unique(keys, axis=0, return_inverse=True)
        return Hierarchy(series.reshape(len(columns), len(codes))), distinct

    def __len__(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def leaves(self) -> Ints:
        return np.asarray(self.groups[0])

    @property
    def total(self) -> int:
        return int(self.groups[-1, 0])

    @cached_property
    def is_subtotal(self) -> Bools:
        return np.asarray(np.bincount(self.leaves, minlength=len(self)) == 0)

    @property
    def sizes(self) -> Ints:
        """How many leaves each series has."""
        return np.bincount(self.groups.ravel())

    @cached_property
    def matrix(self) -> csr_array:
        """The summing matrix: (series, leaves)."""
        from scipy.sparse import csr_array

        leaves = np.broadcast_to(np.arange(len(self.leaves)), self.groups.shape)
        return csr_array((np.ones(self.groups.size), (self.groups.ravel(), leaves.ravel())))

    @cached_property
    def groupings(self) -> list[Grouping]:
        """The finest first."""
        found = (np.unique(groups, return_inverse=True) for groups in self.groups[1:])
        return [Grouping(subtotals, members, self.matrix[subtotals].astype(np.float32)) for subtotals, members in found]

    @cached_property
    def is_repeat(self) -> Bools:
        """Whether a subtotal has just the leaves of a finer series, as a zone of one region does."""
        # Sums of random numbers tell sets of leaves apart.
        marks = np.random.default_rng(0).integers(2**63, size=len(self.leaves), dtype=np.uint64)
        sums = np.zeros(len(self), np.uint64)
        np.add.at(sums, self.groups, np.broadcast_to(marks, self.groups.shape))
        finest_first = self.groups.ravel()
        _, firsts = np.unique(sums[finest_first], return_index=True)
        return np.asarray(np.bincount(finest_first[firsts], minlength=len(self)) == 0)

    def added(self, values: Floats) -> Floats:
        """From (leaves, ...) to (series, ...)."""
        return np.asarray(self.matrix @ values.reshape(len(values), -1)).reshape(len(self), *values.shape[1:])

    def least(self, values: Ints) -> Ints:
        """From a value for each leaf to the least of each series' leaves."""
        return np.minimum.reduceat(values[self.matrix.indices], self.matrix.indptr[:-1])

    def added_rows(self, rows: Ragged, starts: Ints) -> Ragged:
        """From the leaves' rows to those of all the series, which start at these ticks.

        A leaf adds nothing before its first row or after its last, and its gaps are gaps in the sums.
        """
        from scipy.sparse import csr_array

        starts = starts - starts.min()
        stops = -self.least(-(starts[self.leaves] + rows.lengths))
        offsets = offsets_of(stops - starts)
        ticks = rows.positions() + rows.per_row(starts[self.leaves])
        values = np.zeros((offsets[-1], rows.width))
        for column in range(rows.width):
            sums = self.matrix @ csr_array((rows.values[:, column], ticks, rows.offsets))
            values[np.repeat(offsets[:-1] - starts, np.diff(sums.indptr)) + sums.indices, column] = sums.data
        return Ragged(values, offsets)

    def among(self, series: Ints) -> Hierarchy:
        """That of some sorted series, numbered anew. They include every subtotal of each leaf among them."""
        return Hierarchy(np.searchsorted(series, self.groups[:, np.isin(self.leaves, series)]))


def column_sets(codes: Ints, most: int) -> list[Bools] | None:
    """The columns that each grouping keeps, the finest first. None if there are more than `most`.

    A column that lies within another, as region does in state, is never kept without it.
    """
    columns = range(codes.shape[1])
    parents = [frozenset(other for other in columns if lies_within(column, codes[:, other])) for column in codes.T]
    found: set[frozenset[int]] = {frozenset()}
    for with_parents in parents:
        found |= {grouping | with_parents for grouping in found}
        if len(found) > most:
            return None
    ordered = sorted(found, key=lambda grouping: (-len(grouping), sorted(grouping)))
    return [np.isin(columns, list(grouping)) for grouping in ordered]


def lies_within(codes: Ints, parents: Ints) -> bool:
    """Whether each code goes with just one parent."""
    one_parent = np.zeros(codes.max() + 1, parents.dtype)
    one_parent[codes] = parents
    return bool((one_parent[codes] == parents).all())
