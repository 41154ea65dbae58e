"""Moves the periods of a wide table from its header into a column."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa

from foretell.core.arrays import Bools
from foretell.core.text import folded
from foretell.errors import DataError, did_you_mean, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, is_text
from foretell.tables.cells.numbers import says_missing
from foretell.tables.options import ReadOptions
from foretell.tables.shaping.periods import Periods


def melted(cells: Cells, labels: list[str], periods: Periods, time: str, options: ReadOptions) -> Cells:
    """A row for each cell under the periods, with its row's `labels`, its period in `time`, and its "value"."""
    clashes = {time, "value"} & set(labels)
    if clashes:
        raise DataError(
            f"{cells.source} has its times across the header, and a column {clashes.pop()!r} too. Rename it."
        )
    values = _stacked(cells, periods)
    empty = says_missing(values, options) if is_text(values) else np.array(values.is_null(nan_is_null=True))
    kept = ~_left_out(empty.reshape(len(periods), len(cells)), time, options)
    period_codes, rows = np.nonzero(kept)
    times = pa.DictionaryArray.from_arrays(period_codes.astype(np.int32), list(periods.values()))
    columns = {name: cells.columns[name].take(rows) for name in labels}
    columns[time] = pa.chunked_array([times])
    columns["value"] = values.filter(kept.ravel())
    return replace(cells, columns=columns, lines=cells.line(rows), aliases={})


def transposed(cells: Cells, labels: list[str], periods: Periods, time: str, wanted: list[str]) -> Cells:
    """The rows that the user named, each as a column."""
    label_texts = [as_text(cells.columns[name]).to_pylist() for name in labels]
    values = _stacked(cells, periods)
    columns = {time: pa.chunked_array([list(periods.values())])}
    for name in wanted:
        row = _row_called(name, label_texts, cells.source)
        columns[name] = values.take(np.arange(len(periods)) * len(cells) + row)
    positions = np.array([position for position, name in enumerate(cells.columns, 1) if name in periods])
    return replace(cells, columns=columns, lines=positions, row_word="column", aliases={})


def _left_out(empty: Bools, time: str, options: ReadOptions) -> Bools:
    """Which of the empty cells get no row: (periods, rows)."""
    if options.gaps == "zero":  # a pivot table has a blank wherever nothing was sold
        left_out = empty
    elif time == "step":  # rows of steps are padded at the end to one length
        left_out = np.logical_and.accumulate(empty[::-1])[::-1]
    else:
        return np.zeros_like(empty)
    left_out[0] &= ~left_out.all(axis=0)  # a series with no value has to be there to be named
    return left_out


def _row_called(name: str, label_texts: list[list[str]], source: str) -> int:
    rows = {row for texts in label_texts for row, label in enumerate(texts) if folded(label) == folded(name)}
    if len(rows) == 1:
        return rows.pop()
    row_names = label_texts[0] if label_texts else []
    hint = " Leave out --target to read every row." if rows else did_you_mean(name, row_names)
    raise DataError(
        f"{source} has a row for each series, and {len(rows) or 'no'} rows called {name!r}. "
        f"Its rows are {listed(row_names)}.{hint}"
    )


def _stacked(cells: Cells, periods: Periods) -> pa.ChunkedArray:
    """The periods' columns end to end, so that numbers are read alike in all."""
    columns = [cells.columns[name] for name in periods]
    if all(pa.types.is_floating(column.type) or pa.types.is_integer(column.type) for column in columns):
        return pa.chunked_array([chunk for column in columns for chunk in column.cast(pa.float64(), safe=False).chunks])
    return pa.chunked_array([as_text(column) for column in columns])
