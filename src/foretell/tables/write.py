"""Result tables to files and streams."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.errors import OptionError
from foretell.tables.files import check_destination, written_whole

_BATCH_ROWS = 250_000
_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
# What a spreadsheet would run. A sign before plain words or digits, as in "-5", "+44 20" or "-other-", runs nothing.
_FORMULA = r"^\s*(=|[-+@].*[(|!]|[-+]\s*[\d.]+\s*[+*/^])"


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """In the format that the extension names, whole or not at all."""
    path = check_destination(path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and len(frame) > _SHEET_ROWS:
        raise OptionError(f"Cannot write {path}: {len(frame):,} rows do not fit a sheet. Use .csv or .parquet.")
    with written_whole(path) as temporary, temporary.open("wb") as stream:
        if suffix == ".parquet":
            frame.to_parquet(stream, index=False)
        elif suffix == ".xlsx":
            stream.write(_workbook(frame, path))
        elif suffix in (".json", ".jsonl"):
            _write_json(frame, stream, lines=suffix == ".jsonl")
        else:
            write_csv(frame, stream, "\t" if suffix == ".tsv" else ",")


def csv_text(frame: pd.DataFrame) -> str:
    stream = io.BytesIO()
    write_csv(frame, stream)
    return stream.getvalue().decode()


def write_csv(frame: pd.DataFrame, stream: IO[bytes], separator: str = ",") -> None:
    """UTF-8, a batch at a time. Text that a spreadsheet would run gets an apostrophe, which reading takes off."""
    names = _csv_cells(pa.array(list(map(str, frame.columns)), pa.string()), separator)
    stream.write((separator.join(names.to_pylist()) + "\n").encode())
    for batch in _batches(frame):
        cells = [_csv_cells(column, separator) for column in batch]
        lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
        stream.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
        stream.write(b"\n")


def iso_times(times: pd.Series[Any]) -> pa.Array:
    """ISO text that is no finer than the column needs, as a dictionary array."""
    codes, distinct = pd.factorize(times)
    index = pd.DatetimeIndex(distinct)
    local = index.tz_localize(None).to_numpy()
    unit: Any = next(unit for unit in ("D", "s", "ms", "us", "ns") if (local == local.astype(f"M8[{unit}]")).all())
    if index.tz is not None:
        text = pa.array([time.isoformat(sep=" ") for time in index], pa.string())
    else:
        text = pc.replace_substring(pa.array(np.datetime_as_string(local, unit=unit), pa.string()), "T", " ")
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), text)


def _batches(frame: pd.DataFrame) -> Iterator[list[pa.Array]]:
    columns = [_plain(column) for _, column in frame.items()]
    for start in range(0, len(frame), _BATCH_ROWS):
        batch = [column.slice(start, _BATCH_ROWS) for column in columns]
        yield [part.dictionary_decode() if pa.types.is_dictionary(part.type) else part for part in batch]


def _plain(column: pd.Series[Any]) -> pa.Array:
    """Numbers and truth values as they are, and all else as text."""
    if column.dtype.kind == "M":
        return iso_times(column)
    array = pa.array(column if column.dtype.kind in "biuf" else column.astype("str"), from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _csv_cells(column: pa.Array, separator: str) -> pa.Array:
    text = column.cast(pa.string())
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return text
    encoded = text.dictionary_encode()
    words = encoded.dictionary
    words = pc.if_else(pc.match_substring_regex(words, _FORMULA), pc.binary_join_element_wise("'", words, ""), words)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(words, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(words, f'["\r\n{separator}]'), quoted, words).take(encoded.indices)


def _rows(batch: list[pa.Array]) -> Iterator[tuple[Any, ...]]:
    """With None for NaN and infinity, which neither JSON nor a workbook has."""
    finite = [pc.if_else(pc.is_finite(part), part, None) if pa.types.is_floating(part.type) else part for part in batch]
    return zip(*(part.to_pylist() for part in finite), strict=True)


def _write_json(frame: pd.DataFrame, stream: IO[bytes], lines: bool) -> None:
    names = list(map(str, frame.columns))
    encode = json.JSONEncoder(ensure_ascii=False).encode
    between = "\n" if lines else ",\n"
    stream.write(b"" if lines else b"[\n")
    for index, batch in enumerate(_batches(frame)):
        records = between.join(encode(dict(zip(names, row, strict=True))) for row in _rows(batch))
        stream.write((between + records if index else records).encode())
    stream.write(b"\n" if lines else b"\n]\n")


def _workbook(frame: pd.DataFrame, path: Path) -> bytes:
    import xlsxwriter

    stream = io.BytesIO()
    text_stays_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(stream, {"in_memory": True, **text_stays_text}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for index, (name, column) in enumerate(frame.items()):
            sheet.write_string(0, index, str(name), book.add_format({"bold": True}))
            sheet.set_column(index, index, min(40, max(19 if column.dtype.kind == "M" else 12, len(str(name)) + 2)))
            values, style = [value for (value,) in _rows([_plain(column)])], None
            # A workbook's dates have no zone and start in 1900, so other times stay ISO text.
            if column.dtype.kind == "M" and column.dt.tz is None and column.min() >= pd.Timestamp("1900-03-01"):
                whole_days = all(value is None or len(value) == 10 for value in values)
                style = book.add_format({"num_format": "yyyy-mm-dd" if whole_days else "yyyy-mm-dd hh:mm:ss"})
                values = [None if pd.isna(time) else time for time in column]
            for row, value in enumerate(values, 1):
                if (sheet.write_string if isinstance(value, str) else sheet.write)(row, index, value, style):
                    raise OptionError(f"Cannot write {path}: column {name!r} does not fit a sheet. Use .csv.")
    return stream.getvalue()
