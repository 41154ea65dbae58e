"""The samples of many columns as one array. A call to Arrow costs more than the cells of a sample do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import final

import numpy as np
import pyarrow as pa

from foretell.core.arrays import Bools, Ints
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import distinct, is_text, joined, matching


@final
@dataclass(frozen=True, eq=False)
class Samples:
    names: list[str]
    text: pa.Array  # the distinct cells, trimmed
    codes: Ints  # (columns, rows) indices into those

    @staticmethod
    def of(cells: Cells, names: Sequence[str]) -> Samples:
        """Of those among the columns that hold text."""
        return Samples.of_any_type(cells, [name for name in names if is_text(cells.columns[name])])

    @staticmethod
    def of_any_type(cells: Cells, names: list[str]) -> Samples:
        chunks = []
        for name in names:
            column = cells.columns[name]
            is_plain = is_text(column) or pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
            chunks += cells.sample_chunks(name) if is_plain else [cells.sample_text(name)]
        return Samples.from_chunks(names, chunks)

    @staticmethod
    def from_chunks(names: list[str], chunks: list[pa.Array]) -> Samples:
        """From the cells of one column after another, as many for each."""
        if not chunks:
            return Samples(names, pa.array([], pa.string()), np.zeros((len(names), 0), np.int64))
        text, codes = distinct(joined(chunks, pa.string()))
        return Samples(names, text, codes.reshape(len(names), -1))

    def count(self, chosen: Bools) -> Ints:
        """For each column, its rows that hold one of the chosen distinct cells."""
        return np.asarray(chosen[self.codes].sum(axis=1))

    def names_where(self, kept: Bools) -> set[str]:
        return {self.names[index] for index in np.flatnonzero(kept)}

    def mostly(self, pattern: str) -> set[str]:
        """The columns in which the pattern matches more than half of the filled cells."""
        filled = ~matching(self.text, "")
        return self.names_where(self.count(filled & matching(self.text, pattern)) > self.count(filled) / 2)

    def wholly(self, pattern: str) -> set[str]:
        """The columns in which the pattern matches every cell."""
        return self.names_where(self.count(~matching(self.text, pattern)) == 0)
