"""Which series each row is of."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Ints
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, distinct, is_text, matching, unguarded

_PLAIN_INTEGER = "0|-?[1-9][0-9]{0,17}"  # fits 64 bits, and is written back the same


def series_of(cells: Cells, ids: tuple[str, ...]) -> tuple[Ints, pd.DataFrame]:
    """Each row's series, and the ids of the series in their order and in their own types."""
    if not ids:
        return np.zeros(len(cells), np.int32), pd.DataFrame(index=range(1))
    columns = {name: _labels_of(cells, name, is_only_id=len(ids) == 1) for name in ids}
    series = combined_codes([codes for _, codes in columns.values()])
    rows = np.empty(series.max() + 1, np.int64)  # one of each series
    rows[series] = np.arange(len(series), dtype=np.int32)
    return series, pd.DataFrame({name: labels.take(codes[rows]) for name, (labels, codes) in columns.items()})


def combined_codes(columns: list[Ints]) -> Ints:
    """One code for each combination, in sorted order."""
    combined = columns[0]
    for codes in columns[1:]:
        count = int(codes.max()) + 1
        combined, _ = pd.factorize(combined.astype(np.int64) * count + codes, sort=True)
    return combined


def _labels_of(cells: Cells, name: str, is_only_id: bool) -> tuple[pd.Index[Any], Ints]:
    """An id column's sorted labels, and each row's index among them. A file's plain whole numbers become numbers."""
    column = cells.columns[name]
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "cannot name a series. Give --id a column of text or numbers.")
    values, codes = distinct(column, trim=cells.from_text)
    empty = matching(as_text(values), "|nan" if pa.types.is_floating(values.type) else "")
    may_be_empty = not is_only_id and is_text(values) and not values.null_count  # a country need not have a province
    if empty.any() and not may_be_empty:
        raise cells.error(name, int(empty[codes].argmax()), "names no series. Fill in the id, or remove the row.")
    if is_text(values) and cells.from_text:
        values = values.cast(pa.int64()) if matching(values, _PLAIN_INTEGER).all() else unguarded(values)
    ranks, labels = pd.factorize(values.to_pandas(), sort=True)
    if pa.types.is_dictionary(column.type) and not cells.from_text:
        labels = pd.CategoricalIndex(labels)
    return pd.Index(labels), ranks.astype(np.int32)[codes]
