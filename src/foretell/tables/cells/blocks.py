"""The numbers of many columns. Those that need no word to the user are read together, as if they were one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa

from foretell.core.arrays import Floats
from foretell.errors import DataError
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, is_text, joined, matching
from foretell.tables.cells.numbers import marks_shown, percent_note, read_column
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions

_BLOCK_CELLS = 500_000  # read at a time, which bounds the memory that the parts of their numbers take
_FEWEST_COLUMNS = 16  # in a block; fewer are read as quickly one by one
# By the file's decimal mark, the cells for which their own column has to decide on one.
_OWN_MARK = {None: r".*(,|\.[0-9]{3}([^0-9]|$)).*", ".": r".*,[0-9]{3}[eE].*", ",": r".*\.[0-9]{3}[eE].*"}
_BLOCK = "block"


def read_columns(cells: Cells, names: Sequence[str], options: ReadOptions, journal: Journal) -> list[Floats]:
    """What `read_column` gives for each, with the same notes and refusals."""
    mark = options.decimal
    if mark is None and len(names) >= _FEWEST_COLUMNS and not cells.files:
        shown = marks_shown(cells)
        mark = shown.pop() if len(shown) == 1 else None
    return _read_by_halves(cells, names, options, mark, journal)


def _read_by_halves(
    cells: Cells, names: Sequence[str], options: ReadOptions, mark: str | None, journal: Journal
) -> list[Floats]:
    if len(names) < _FEWEST_COLUMNS:
        return [read_column(cells, name, options, journal) for name in names]
    together = _read_together(cells, names, replace(options, decimal=mark), journal)
    if together is not None:
        return list(together)
    halves = (names[: len(names) // 2], names[len(names) // 2 :])
    return [values for half in halves for values in _read_by_halves(cells, half, options, mark, journal)]


def _read_together(cells: Cells, names: Sequence[str], options: ReadOptions, journal: Journal) -> Floats | None:
    """(columns, rows), or None if some column has to be read by itself."""
    if len(names) * len(cells) > _BLOCK_CELLS:
        return None
    block = _end_to_end([cells.columns[name] for name in names])
    if block is None:
        return None
    mark = None if cells.files else options.decimal  # each file may have its own
    if is_text(block) and matching(as_text(block), _OWN_MARK[mark]).any():
        return None
    found = Journal()
    try:
        values = read_column(Cells(cells.source, {_BLOCK: block}), _BLOCK, options, found).reshape(len(names), -1)
    except DataError:
        return None
    if found.notes == [percent_note(_BLOCK)]:
        journal.notes.extend(map(percent_note, compress(names, np.sum(np.abs(values) > 0, axis=1))))
    elif found.notes:
        return None
    journal.decisions.update(found.decisions)
    return values


def _end_to_end(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray | None:
    """None unless all are text, or all are numbers."""
    chunks = [chunk for column in columns for chunk in column.chunks]
    if all(map(is_text, columns)):
        return pa.chunked_array([joined(chunks, pa.string())])
    if all(pa.types.is_floating(column.type) or pa.types.is_integer(column.type) for column in columns):
        return pa.chunked_array([joined(chunks, pa.float64())])
    return None
