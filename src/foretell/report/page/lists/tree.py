"""Series and their subtotals as a tree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Ints
from foretell.core.hierarchy import Hierarchy
from foretell.core.panel import Schema
from foretell.report.tracks import TOTAL
from foretell.tables.subtotals import ALL


@final
@dataclass(frozen=True, eq=False)
class Tree:
    """Each sequence is by track. The children of one parent that share a split add up to it.

    Where id columns cross, a series lies in several subtotals. It stands under the one that sums over its last column.
    """

    parents: Ints  # -1 for a grand total
    depths: Ints
    labels: list[str]  # what tells it from its parent
    splits: Ints  # the columns that do, as an index into `split_names`
    split_names: list[str]  # in the order of the id columns

    @staticmethod
    def of(hierarchy: Hierarchy, ids: NDArray[Any], schema: Schema) -> Tree:
        """`ids` are (series, id columns)."""
        parents = np.full(len(ids), -1)
        depths = np.zeros(len(ids), np.int64)
        labels = np.full(len(ids), TOTAL, object)
        splits = np.zeros(len(ids), np.int64)
        split_names = list(schema.ids)
        kept = ids[hierarchy.groups[:, 0]] != ALL  # (groupings, id columns); the finest come first
        for grouping in reversed(range(len(kept) - 1)):
            coarser = next(other for other in range(grouping + 1, len(kept)) if (kept[other] <= kept[grouping]).all())
            series, leaves = np.unique(hierarchy.groups[grouping], return_index=True)
            columns = np.flatnonzero(kept[grouping] & ~kept[coarser])
            parents[series] = hierarchy.groups[coarser, leaves]
            depths[series] = depths[parents[series]] + 1
            labels[series] = [" / ".join(map(str, row)) for row in ids[series][:, columns]]
            splits[series] = columns[0]
            split_names[columns[0]] = " / ".join(schema.ids[column] for column in columns)
        width = len(schema.targets)
        if width > 1:
            labels = np.array([f"{label} / {target}" for label in labels for target in schema.targets], object)
        of_tracks = np.where(parents[:, None] < 0, -1, parents[:, None] * width + np.arange(width)).ravel()
        return Tree(of_tracks, depths.repeat(width), labels.tolist(), splits.repeat(width), split_names)

    def top_down(self, tracks: Ints) -> Ints:
        """Level by level from the grand total, and within a level in the order given."""
        return tracks[np.argsort(self.depths[tracks], kind="stable")]
