"""A sum of decision trees as plain arrays, evaluated with NumPy alone.

No tree is walked. Its leaves are the bits of a word, from left to right, and each split that sends a row to the right
clears the leaves on its left. The row ends in the lowest leaf that is left (QuickScorer, Lucchese and others, 2015).
The arrays hold no pointers, so a forged file cannot make a loop.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints
from foretell.core.model import State

MOST_LEAVES = 32  # the bits of a word
MOST_SPLITS = MOST_LEAVES - 1
MOST_TREES = 1000  # the tables' size can grow with the square of this
ALL_LEAVES = np.iinfo(np.uint32).max
ROWS_AT_ONCE = 512  # so that their words stay in the processor's cache


@final
class _Table(NamedTuple):
    """What the splits on one feature do."""

    feature: int
    thresholds: Floats  # ascending
    reachable: NDArray[np.uint32]  # (thresholds + 1, trees) the leaves left to a value above that many thresholds


@final
@dataclass(frozen=True, eq=False)
class Forest:
    features: Ints  # (trees, MOST_SPLITS)
    thresholds: Floats  # the same shape; a greater value goes to the right
    left_leaves: NDArray[np.uint32]  # the same shape; 0 where a tree has no more splits
    values: Floats  # (trees, MOST_LEAVES)

    @staticmethod
    def blank(trees: int = 0) -> Forest:
        """Trees that give 0."""
        shape = (trees, MOST_SPLITS)
        values = np.zeros((trees, MOST_LEAVES), np.float32)
        return Forest(np.zeros(shape, np.int32), np.zeros(shape), np.zeros(shape, np.uint32), values)

    @staticmethod
    def joined(forests: Sequence[Forest]) -> Forest:
        """The one that gives their sum."""
        return Forest(*(np.concatenate([getattr(each, field.name) for each in forests]) for field in fields(Forest)))

    @staticmethod
    def restore(state: State, feature_count: int) -> Forest:
        forest = Forest(**state)
        if len(forest) > MOST_TREES:
            raise ValueError("a forest has too many trees")
        for name, expected in Forest.blank(len(forest)).state().items():
            found = state[name]
            if found.shape != expected.shape or found.dtype != expected.dtype or not np.isfinite(found).all():
                raise ValueError(f"a forest's {name} are malformed")
        if ((forest.features < 0) | (forest.features >= feature_count)).any():
            raise ValueError("a tree splits on a feature that there is not")
        if (forest.left_leaves >> MOST_SPLITS).any():
            raise ValueError("a tree's last leaf lies to the left of a split")
        return forest

    def state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.values)

    def predict(self, rows: Floats) -> Floats:
        """One value for each of the rows, which are (rows, features)."""
        ranks = [np.searchsorted(table.thresholds, rows[:, table.feature]) for table in self._tables]
        first_leaves = np.arange(len(self)) * MOST_LEAVES
        sums = np.empty(len(rows))
        for start in range(0, len(rows), ROWS_AT_ONCE):
            batch = slice(start, start + ROWS_AT_ONCE)
            reachable = np.full((len(sums[batch]), len(self)), ALL_LEAVES, np.uint32)
            for table, rank in zip(self._tables, ranks, strict=True):
                reachable &= table.reachable.take(rank[batch], axis=0)
            trailing_zeros = np.bitwise_count(~reachable & (reachable - 1))
            sums[batch] = self.values.take(first_leaves + trailing_zeros).sum(axis=1)
        return sums

    @cached_property
    def _tables(self) -> list[_Table]:
        used = self.left_leaves > 0
        tables = []
        for feature in np.unique(self.features[used]):
            trees, splits = np.nonzero(used & (self.features == feature))
            thresholds, ranks = np.unique(self.thresholds[trees, splits], return_inverse=True)
            reachable = np.full((len(thresholds) + 1, len(self)), ALL_LEAVES, np.uint32)
            np.bitwise_and.at(reachable, (ranks + 1, trees), ~self.left_leaves[trees, splits])
            tables.append(_Table(int(feature), thresholds, np.bitwise_and.accumulate(reachable, axis=0)))
        return tables
