"""Result tables to files and streams."""

from __future__ import annotations

import codecs
import io
import json
import os
from collections.abc import Callable, Iterator, Mapping
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.errors import OptionError
from foretell.tables.cells.arrow import is_text
from foretell.tables.files import check_destination, written_whole
from foretell.tables.write.columns import plain, python_values
from foretell.tables.write.workbook import MOST_ROWS, Sheet, workbook_bytes

_BATCH_ROWS = 250_000  # more rows at a time would take more memory, and fewer more calls
# What a spreadsheet takes for a formula, unless it is a number.
_FORMULA = r"^\s*([-+=]|@.*[(|!])"
_NUMBER = r"^\s*[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"


def write_table(
    frame: pd.DataFrame,
    path: str | os.PathLike[str],
    sheet: str = "Table",
    further: Callable[[], Mapping[str, Sheet]] = dict,
) -> None:
    """In the format that the extension names, whole or not at all. A workbook also gets the `further` sheets."""
    path = check_destination(path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and len(frame) > MOST_ROWS:
        raise OptionError(f"Cannot write {path}: {len(frame):,} rows do not fit a sheet. Use .csv or .parquet.")
    with written_whole(path) as temporary, temporary.open("wb") as stream:
        if suffix == ".parquet":
            frame.to_parquet(stream, index=False)
        elif suffix == ".xlsx":
            stream.write(workbook_bytes({sheet: frame, **further()}))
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


def _batches(columns: list[pa.Array], length: int) -> Iterator[list[pa.Array]]:
    for start in range(0, length, _BATCH_ROWS):
        batch = [column.slice(start, _BATCH_ROWS) for column in columns]
        yield [part.dictionary_decode() if pa.types.is_dictionary(part.type) else part for part in batch]


def _plain_columns(frame: pd.DataFrame) -> list[pa.Array]:
    return [plain(column) for _, column in frame.items()]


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


def _write_json(frame: pd.DataFrame, stream: IO[bytes], lines: bool) -> None:
    names = list(map(str, frame.columns))
    encode = json.JSONEncoder(ensure_ascii=False).encode
    between = "\n" if lines else ",\n"
    if not lines:
        stream.write(b"[\n")
    for index, batch in enumerate(_batches(_plain_columns(frame), len(frame))):
        if index > 0:
            stream.write(between.encode())
        rows = zip(*map(python_values, batch), strict=True)
        records = (encode(dict(zip(names, row, strict=True))) for row in rows)
        stream.write(between.join(records).encode())
    stream.write(b"\n" if lines else b"\n]\n")
