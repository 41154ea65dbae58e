"""Tables in memory, from the caller's library to Arrow columns."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.errors import DataError
from foretell.tables.cells import Cells, named_columns
from foretell.tables.cells.arrow import is_temporal
from foretell.tables.cells.words import DATE_NAMES, PART_NAMES, words_of
from foretell.tables.opening.column_types import as_clock_times, from_pandas, in_common_type

# An index without a name holds years if it lies within these. A wider span would take more row numbers for years.
_FIRST_INDEX_YEAR = 1700
_END_INDEX_YEAR = 2100


def read_memory(data: Any, source: str) -> Cells:
    """A table, a Series, an array or a list. An index that is more than row numbers becomes a column."""
    try:
        columns = [(name, in_common_type(column)) for name, column in _columns_of(data)]
        return Cells(source, named_columns(_with_clock_times(columns)))
    except pa.ArrowException as error:
        raise DataError(f"{source} has a column that cannot be read: {error}") from None


def _columns_of(data: Any) -> list[tuple[str, pa.ChunkedArray]]:
    if isinstance(data, pa.Table | pa.RecordBatch):
        table = pa.table(data)
        if _needs_pandas(table):
            return _columns_of(table.to_pandas())
        return list(zip(table.column_names, table.columns, strict=True))
    if not isinstance(data, pd.DataFrame | pd.Series):
        import narwhals as nw

        other = nw.from_native(data, allow_series=True, pass_through=True)
        if isinstance(other, nw.Series):
            other = other.rename(other.name or "value").to_frame()
        if isinstance(other, nw.LazyFrame):
            other = other.collect()
        if isinstance(other, nw.DataFrame):
            return _columns_of(other.to_arrow())
    frame = _frame_of(data)
    return [(_as_name(name), from_pandas(column)) for name, column in (*_index_columns(frame), *frame.items())]


def _needs_pandas(table: pa.Table) -> bool:
    """Only pandas can restore its periods, an index without a name, and a range, which is stored as its ends."""
    saved = table.schema.pandas_metadata or {}
    has_periods = any(str(column.get("numpy_type")).startswith("period") for column in saved.get("columns", []))
    ranges = [index for index in saved.get("index_columns", []) if isinstance(index, dict)]
    has_range = any(index.get("name") is not None or index.get("start") != 0 for index in ranges)
    return has_periods or has_range or (bool(saved) and "__index_level_0__" in table.column_names)


def _with_clock_times(columns: list[tuple[str, pa.ChunkedArray]]) -> list[tuple[str, pa.ChunkedArray]]:
    """A database's time of day often arrives as a duration, beside the date."""
    if not any(is_temporal(column) for _, column in columns):
        return columns
    clock_names = DATE_NAMES | PART_NAMES["hour"]
    converted = []
    for name, column in columns:
        is_clock = pa.types.is_duration(column.type) and clock_names.issuperset(words_of(name))
        converted.append((name, as_clock_times(column) if is_clock else column))
    return converted


def _index_columns(frame: pd.DataFrame) -> list[tuple[Any, pd.Series[Any]]]:
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    if len(levels) == 1 and _is_row_numbers(levels[0], frame):
        return []
    named = [(level.name or _default_name(level), level.to_series()) for level in levels]
    return [(name, column) for name, column in named if name not in frame.columns]


def _is_row_numbers(index: pd.Index[Any], frame: pd.DataFrame) -> bool:
    """Whole numbers without a name are row numbers, unless they are the years of a lone column."""
    if index.name is not None or index.dtype.kind not in "iu":
        return False
    if len(frame.columns) != 1 or len(index) == 0:
        return True
    years = index.min() >= _FIRST_INDEX_YEAR and index.max() < _END_INDEX_YEAR and index.is_unique
    return not years


def _default_name(level: pd.Index[Any]) -> str:
    is_label = level.inferred_type in ("string", "categorical") and not str(level[0])[:1].isdigit()
    return "series" if is_label else "time"


def _frame_of(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame("value" if data.name is None else data.name)
    try:
        is_records = isinstance(data, list) and len(data) > 0 and isinstance(data[0], dict)
        if isinstance(data, dict) or is_records:
            return pd.DataFrame(data)
        values = np.ma.filled(data.astype(float), np.nan) if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
        if values.dtype.names:
            return pd.DataFrame(values)
        if values.ndim in (1, 2):
            frame = pd.DataFrame(values).infer_objects()
            return frame.set_axis(_value_names(len(frame.columns)), axis=1)
    except (ValueError, TypeError) as error:
        raise DataError(f"The {type(data).__name__} is not a table: {error}") from error
    raise DataError(
        f"Cannot read a {type(data).__name__} of shape {values.shape}. "
        "Give a path, a table, a Series, or an array with a row for each step."
    )


def _value_names(count: int) -> list[str]:
    if count == 1:
        return ["value"]
    return [f"value{number}" for number in range(1, count + 1)]


def _as_name(name: Any) -> str:
    if isinstance(name, tuple):  # of a MultiIndex
        return " ".join(str(part) for part in name if part != "")
    return str(name)
