"""Result tables to files and streams."""

from __future__ import annotations

import codecs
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
from foretell.tables.cells.arrow import is_text, unchunked
from foretell.tables.files import check_destination, written_whole

_BATCH_ROWS = 250_000  # more rows at a time would take more memory, and fewer more calls
_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_FIRST_SHEET_DATE = pd.Timestamp("1900-03-01")  # Excel's dates start in 1900, and count a 29 February in that year
# The widths of a sheet's columns, in characters.
_NUMBER_WIDTH = 12
_TIME_WIDTH = len("2024-01-31 23:59:59")
_MOST_WIDTH = 40
_NAME_MARGIN = 2
_SHEET_DIGITS = 15  # Excel rounds a number to these
# What a spreadsheet takes for a formula, unless it is a number.
_FORMULA = r"^\s*([-+=]|@.*[(|!])"
_NUMBER = r"^\s*[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"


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
            write_csv(frame, stream, "\t" if suffix == ".tsv" else ",", for_excel=True)


def csv_text(frame: pd.DataFrame, for_excel: bool = False) -> str:
    stream = io.BytesIO()
    write_csv(frame, stream, for_excel=for_excel)
    return stream.getvalue().decode()


def write_csv(frame: pd.DataFrame, stream: IO[bytes], separator: str = ",", for_excel: bool = False) -> None:
    """UTF-8, a batch at a time. Text that a spreadsheet would run gets an apostrophe, which reading takes off.

    `for_excel` starts any text beyond ASCII with a byte order mark, without which Excel reads the local code page.
    """
    names = pa.array(list(map(str, frame.columns)), pa.string())
    columns = _plain_columns(frame)
    if for_excel and not all(map(_is_ascii, [names, *columns])):
        stream.write(codecs.BOM_UTF8)
    stream.write((separator.join(_csv_cells(names, separator).to_pylist()) + "\n").encode())
    for batch in _batches(columns, len(frame)):
        cells = [_csv_cells(column, separator) for column in batch]
        lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
        one_list = pa.ListArray.from_arrays([0, len(lines)], lines)
        stream.write(pc.binary_join(one_list, "\n")[0].as_buffer())
        stream.write(b"\n")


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


def _batches(columns: list[pa.Array], length: int) -> Iterator[list[pa.Array]]:
    for start in range(0, length, _BATCH_ROWS):
        batch = [column.slice(start, _BATCH_ROWS) for column in columns]
        yield [part.dictionary_decode() if pa.types.is_dictionary(part.type) else part for part in batch]


def _plain_columns(frame: pd.DataFrame) -> list[pa.Array]:
    return [_plain(column) for _, column in frame.items()]


def _plain(column: pd.Series[Any]) -> pa.Array:
    """Numbers and truth values as they are, and all else as text."""
    if column.dtype.kind == "M":
        return iso_times(column)
    if column.dtype.kind not in "biuf":
        column = column.astype("string[pyarrow]")
    return unchunked(pa.array(column, from_pandas=True))


def _is_ascii(column: pa.Array) -> bool:
    if pa.types.is_dictionary(column.type) or not is_text(column):  # times and numbers
        return True
    return bool(pc.all(pc.string_is_ascii(column), min_count=0).as_py())


def _csv_cells(column: pa.Array, separator: str) -> pa.Array:
    text = column.cast(pa.string())
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return text
    encoded = text.dictionary_encode()
    labels = encoded.dictionary
    guarded = pc.binary_join_element_wise("'", labels, "")
    would_run = pc.and_not(pc.match_substring_regex(labels, _FORMULA), pc.match_substring_regex(labels, _NUMBER))
    labels = pc.if_else(would_run, guarded, labels)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(labels, '"', '""'), '"', "")
    needs_quotes = pc.match_substring_regex(labels, f'["\r\n{separator}]')
    return pc.if_else(needs_quotes, quoted, labels).take(encoded.indices)


def _python_values(column: pa.Array) -> list[Any]:
    """With None for NaN and infinity, which neither JSON nor a workbook has."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
    values: list[Any] = column.to_pylist()
    return values


def _write_json(frame: pd.DataFrame, stream: IO[bytes], lines: bool) -> None:
    names = list(map(str, frame.columns))
    encode = json.JSONEncoder(ensure_ascii=False).encode
    between = "\n" if lines else ",\n"
    if not lines:
        stream.write(b"[\n")
    for index, batch in enumerate(_batches(_plain_columns(frame), len(frame))):
        if index > 0:
            stream.write(between.encode())
        rows = zip(*map(_python_values, batch), strict=True)
        records = (encode(dict(zip(names, row, strict=True))) for row in rows)
        stream.write(between.join(records).encode())
    stream.write(b"\n" if lines else b"\n]\n")


def _workbook(frame: pd.DataFrame, path: Path) -> bytes:
    import xlsxwriter

    stream = io.BytesIO()
    text_stays_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(stream, {"in_memory": True, **text_stays_text}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for position, (name, column) in enumerate(frame.items()):
            sheet.write_string(0, position, str(name), book.add_format({"bold": True}))
            sheet.set_column(position, position, _sheet_width(str(name), column))
            values, number_format = _sheet_values(column)
            style = book.add_format({"num_format": number_format}) if number_format else None
            for row, value in enumerate(values, 1):
                write = sheet.write_string if isinstance(value, str) else sheet.write
                error_code = write(row, position, value, style)
                if error_code:
                    raise OptionError(f"Cannot write {path}: column {name!r} does not fit a sheet. Use .csv.")
    return stream.getvalue()


def _sheet_width(name: str, column: pd.Series[Any]) -> int:
    least = _TIME_WIDTH if column.dtype.kind == "M" else _NUMBER_WIDTH
    return min(_MOST_WIDTH, max(least, len(name) + _NAME_MARGIN, _most_digits(column) + _NAME_MARGIN))


def _most_digits(column: pd.Series[Any]) -> int:
    """In a column of whole numbers, as ids are; 0 in any other."""
    if column.dtype.kind not in "iu" or column.isna().all():
        return 0
    return len(str(max(int(column.max()), -int(column.min()))))


def _sheet_values(column: pd.Series[Any]) -> tuple[list[Any], str | None]:
    """A column's cells, and their number format if they need one."""
    if _most_digits(column) > _SHEET_DIGITS:
        return _python_values(_plain(column).cast(pa.string())), None
    values = _python_values(_plain(column))
    if column.dtype.kind in "iu":
        return values, "0"  # the general format shows a barcode as 4.00638E+12
    # A workbook's dates have no zone and start in 1900, so other times stay ISO text.
    fits_dates = column.dtype.kind == "M" and column.dt.tz is None and column.min() >= _FIRST_SHEET_DATE
    if not fits_dates:
        return values, None
    whole_days = all(text is None or len(text) == len("yyyy-mm-dd") for text in values)
    times = [None if pd.isna(time) else time for time in column]
    return times, "yyyy-mm-dd" if whole_days else "yyyy-mm-dd hh:mm:ss"
