"""Columns of pandas and Arrow, in the few types that the later stages know."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import tzinfo
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.tables.cells.arrow import as_text, distinct, is_text, matching

_TEXT = pd.StringDtype("pyarrow")  # which keeps a missing cell missing, as "str" does not before pandas 3
_THREE_DECIMALS = r"^(-?[0-9]+\.[0-9]{3})$"  # gets a fourth, so that it is not taken for thousands
_BINARY_TYPES = (
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_binary_view,
    pa.types.is_fixed_size_binary,
)


def from_pandas(column: pd.Series[Any]) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.CategoricalDtype) and isinstance(column.dtype.categories, pd.PeriodIndex):
        column = column.astype(column.dtype.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    elif isinstance(column.dtype, pd.SparseDtype):
        column = column.astype(column.dtype.subtype)
    elif _holds_intervals(column) or _has_offsets_alone(column):
        column = column.astype(_TEXT)
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # cells of several types
        array = pa.array(column.astype(_TEXT), from_pandas=True)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _holds_intervals(column: pd.Series[Any]) -> bool:
    values = column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    return isinstance(values.dtype, pd.IntervalDtype)


def _has_offsets_alone(column: pd.Series[Any]) -> bool:
    """Times that share no zone with a name. Arrow would put them all at the first one's offset, or fail."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return not _has_name(column.dtype.tz)
    if column.dtype != object or pd.api.types.infer_dtype(column) != "datetime":
        return False
    zones = {str(time.tzinfo): time.tzinfo for time in column.dropna()}
    return len(zones) > 1 or not all(zone is None or _has_name(zone) for zone in zones.values())


def _has_name(zone: tzinfo) -> bool:
    """Arrow names any other, such as dateutil's tzlocal, by an abbreviation that may be no zone or another."""
    library = type(zone).__module__.partition(".")[0]
    return library in ("zoneinfo", "datetime", "pytz") or type(zone).__name__ == "tzfile"


def in_common_type(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_run_end_encoded(column.type):
        column = pc.run_end_decode(column)
    if isinstance(column.type, pa.BaseExtensionType):
        storage = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
        if isinstance(column.type, pa.UuidType):
            return _spelled(storage, lambda cell: str(uuid.UUID(bytes=cell)))
        column = storage
    is_encoded = pa.types.is_dictionary(column.type)
    cell_type = column.type.value_type if is_encoded else column.type
    if pa.types.is_string_view(cell_type):
        return column.cast(pa.dictionary(pa.int32(), pa.string()) if is_encoded else pa.large_string())
    if pa.types.is_null(cell_type) or pa.types.is_time(cell_type):
        return column.cast(pa.string())
    if any(check(cell_type) for check in _BINARY_TYPES):
        return _binary_as_text(column.cast(pa.large_binary()))
    return column


def _binary_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Some writers of Parquet leave text unmarked. Other bytes are spelled out, since they may be ids."""
    try:
        return column.cast(pa.large_string())
    except pa.ArrowInvalid:
        return _spelled(column, lambda cell: "0x" + cell.hex())


def _spelled(column: pa.ChunkedArray, spell: Callable[[bytes], str]) -> pa.ChunkedArray:
    encoded = pc.dictionary_encode(column).combine_chunks()
    labels = pa.array(list(map(spell, encoded.dictionary.to_pylist())), pa.large_string())
    return pa.chunked_array([labels.take(encoded.indices)])


def cell_text(cell: object) -> str:
    """A cell of any type, as text that reads back the same."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and re.match(_THREE_DECIMALS, text) else text


def end_to_end(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """As one column: of a type that holds them all, or else of text."""
    filled = [column for column in columns if column.null_count < len(column)]
    shared = _shared_type(filled)
    chunks = []
    for column in columns:
        if column.null_count == len(column):
            chunks.append(pa.nulls(len(column), shared))
        else:
            chunks += _cast(column, shared).chunks
    return pa.chunked_array(chunks, shared)


def _shared_type(columns: list[pa.ChunkedArray]) -> pa.DataType:
    types = list(dict.fromkeys(column.type for column in columns))
    if len(types) == 1:
        return types[0]
    if pa.float64() in types:  # a file whose values happen to be whole has them as text
        types = [column.type for column in columns if not _is_whole_text(column)]
    if types and all(getattr(each, "tz", None) for each in types):
        return pa.timestamp("us", types[-1].tz)
    if types and all(pa.types.is_integer(each) or pa.types.is_floating(each) for each in types):
        return pa.int64() if all(map(pa.types.is_integer, types)) else pa.float64()
    return pa.string()


def _is_whole_text(column: pa.ChunkedArray) -> bool:
    if not is_text(column):
        return False
    text, _ = distinct(column)
    return bool(matching(text, "-?[0-9]+").all())


def _cast(column: pa.ChunkedArray, to: pa.DataType) -> pa.ChunkedArray:
    if column.type == to:
        return column
    if pa.types.is_timestamp(column.type):
        with suppress(pa.ArrowInvalid):  # so that the text has no decimals that say nothing
            column = column.cast(pa.timestamp("s", column.type.tz))
    if is_text(column):
        return pa.chunked_array([as_text(column)]).cast(to)
    if to != pa.string():
        return column.cast(to, safe=False)
    text = as_text(column)
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        text = pc.replace_substring_regex(text, _THREE_DECIMALS, r"\10")
    return pa.chunked_array([text])


def as_clock_times(durations: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text, if all are shorter than a day and whole seconds; or else as they are."""
    try:
        clock = durations.cast(pa.duration("s")).cast(pa.int64()).cast(pa.int32()).cast(pa.time32("s"))
        clock.validate(full=True)
    except pa.ArrowInvalid:
        return durations
    return clock.cast(pa.string())
