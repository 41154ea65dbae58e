"""A table's columns as the plain values that every format is written from."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.tables.cells.arrow import unchunked


def plain(column: pd.Series[Any]) -> pa.Array:
    """Numbers and truth values as they are, and all else as text."""
    if column.dtype.kind == "M":
        return iso_times(column)
    if column.dtype.kind not in "biuf":
        column = column.astype("string[pyarrow]")
    return unchunked(pa.array(column, from_pandas=True))


def iso_times(times: pd.Series[Any]) -> pa.Array:
    """ISO text that is no finer than the column needs, as a dictionary array."""
    codes, distinct = pd.factorize(times)
    index = pd.DatetimeIndex(distinct)
    if index.tz is not None:
        text = pa.array([time.isoformat(sep=" ") for time in index], pa.string())
    else:
        local = index.to_numpy()
        unit: Any = next(unit for unit in ("D", "s", "ms", "us", "ns") if (local == local.astype(f"M8[{unit}]")).all())
        text = pc.replace_substring(pa.array(np.datetime_as_string(local, unit=unit), pa.string()), "T", " ")
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), text)


def python_values(column: pa.Array) -> list[Any]:
    """With None for NaN and infinity, which neither JSON nor a workbook has."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
    values: list[Any] = column.to_pylist()
    return values
