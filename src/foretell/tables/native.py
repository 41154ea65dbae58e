"""Tables in memory, from the caller's library to Arrow and back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, final

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.errors import DataError
from foretell.tables.cells import Cells


@final
@dataclass(frozen=True)
class Native:
    """Gives a pandas frame back in the library that the data came in."""

    library: str = "pandas"
    time_type: Any = None  # what the time column was, in Arrow's terms or as a pandas period

    def with_time_of(self, cells: Cells, names: tuple[str, ...]) -> Native:
        typed = len(names) == 1 and names[0] in cells.columns and not cells.from_text and self.time_type is None
        return replace(self, time_type=cells.columns[names[0]].type) if typed else self

    @property
    def resolution(self) -> Any:
        """The unit of the times that came in."""
        return self.time_type.unit if isinstance(self.time_type, pa.TimestampType) else "us"

    def __call__(self, frame: pd.DataFrame) -> Any:
        times = [name for name, column in frame.items() if column.dtype.kind == "M"]
        if self.library == "pandas":
            if isinstance(self.time_type, pd.PeriodDtype):
                return frame.assign(**{str(name): frame[name].dt.to_period(self.time_type.freq) for name in times})
            return frame
        table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
        if self.time_type is not None and pa.types.is_date(self.time_type):
            dated = [item.with_type(self.time_type) if item.name in times else item for item in table.schema]
            table = table.cast(pa.schema(dated))
        if self.library == "pyarrow":
            return table
        import narwhals as nw

        return nw.from_arrow(table, backend=self.library).to_native()  # type: ignore[arg-type]


def native_of(data: Any) -> Native:
    """Tables go back to their own library, and anything else to pandas."""
    package = type(data).__module__.partition(".")[0]
    if package in ("polars", "pyarrow") and hasattr(type(data), "schema"):
        return Native(package)
    kinds = [data.index.dtype, *pd.DataFrame(data).dtypes] if isinstance(data, pd.DataFrame | pd.Series) else []
    return Native(time_type=next((kind for kind in kinds if isinstance(kind, pd.PeriodDtype)), None))


def columns_of(data: Any) -> list[tuple[str, pa.ChunkedArray]]:
    """The named columns of a table, a Series, an array or a list. An index that says something is a column."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        table = pa.table(data)
        return list(zip(table.column_names, table.columns, strict=True))
    if not isinstance(data, pd.DataFrame | pd.Series):
        import narwhals as nw

        other = nw.from_native(data, allow_series=True, pass_through=True)
        if isinstance(other, nw.Series):
            other = other.rename(other.name or "value").to_frame()
        if isinstance(other, nw.LazyFrame | nw.DataFrame):
            return columns_of((other.collect() if isinstance(other, nw.LazyFrame) else other).to_arrow())
    frame = _frame_of(data)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    telling = [level for level in levels if len(levels) > 1 or _says_something(level, frame)]
    pairs = [(level.name or ("series" if _is_label(level) else "time"), level.to_series()) for level in telling]
    pairs = [(name, column) for name, column in pairs if name not in frame.columns] + list(frame.items())
    return [(_name(name), _arrow(column)) for name, column in pairs]


def _says_something(index: pd.Index[Any], frame: pd.DataFrame) -> bool:
    """Whole numbers without a name are row numbers, unless they are the years of a lone column."""
    if index.name is not None or index.dtype.kind not in "iu":
        return True
    return frame.shape[1] == 1 and len(index) > 0 and index.min() >= 1700 and index.max() < 2100 and index.is_unique


def _frame_of(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame("value" if data.name is None else data.name)
    try:
        if isinstance(data, dict) or (isinstance(data, list) and data and isinstance(data[0], dict)):
            return pd.DataFrame(data)
        values = np.ma.filled(data.astype(float), np.nan) if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
        if values.dtype.names:
            return pd.DataFrame(values)
        if values.ndim in (1, 2):
            frame = pd.DataFrame(values).infer_objects()
            width = frame.shape[1]
            return frame.set_axis(["value"] if width == 1 else [f"value{i + 1}" for i in range(width)], axis=1)
    except (ValueError, TypeError) as error:
        raise DataError(f"The {type(data).__name__} is not a table: {error}") from error
    raise DataError(
        f"Cannot read a {type(data).__name__} of shape {values.shape}. "
        "Give a path, a table, a Series, or an array with a row for each step."
    )


def _is_label(level: pd.Index[Any]) -> bool:
    return level.inferred_type in ("string", "categorical") and not str(level[0])[:1].isdigit()


def _name(name: Any) -> str:
    return " ".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)


def _arrow(column: pd.Series[Any]) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    elif isinstance(column.dtype, pd.SparseDtype):
        column = column.astype(column.dtype.subtype)
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # cells of several types
        array = pa.array(column.astype("str"), from_pandas=True)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
