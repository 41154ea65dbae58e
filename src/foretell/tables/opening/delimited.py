"""Text files with a separator between cells, or with one value a line."""

from __future__ import annotations

import csv
import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import chardet
import pyarrow as pa
import pyarrow.csv

from foretell.errors import DataError
from foretell.tables.cells import Cells, Journal, folded, shortened
from foretell.tables.opening.header import HEAD, Header, Rows, cells_of, find_header, under_header
from foretell.tables.options import ReadOptions
from foretell.tables.times.dates import ISO

_HEAD_BYTES = 4_000_000
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030", "big5")
_SEPARATORS = "\t;|, "  # the likeliest last, as they also stand inside numbers and dates
_PLAIN = re.compile(r"(-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?)?|NA|NaN|nan|null")
_DECIMAL = re.compile(r"-?(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))|-?[0-9]{4,}\.[0-9]+")  # unlike 1.234


def as_utf8(data: bytes, source: str, options: ReadOptions, journal: Journal) -> bytes:
    # Digits say nothing of an encoding, so it is judged by the lines that hold something else.
    evidence = (
        data[:1000]
        if data.isascii() or b"\0" in data[:1000]
        else b"\n".join(islice((line for line in io.BytesIO(data) if not line.isascii()), 500))
    )
    encoding = (
        options.encoding or chardet.detect(evidence, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    )
    if encoding is None:
        raise DataError(f"{source} is neither text nor a workbook or Parquet file. If it is text, give --encoding.")
    journal.decisions["encoding"] = encoding
    try:
        return data if encoding == "ascii" and data.isascii() else data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(
            f"{source}, line {line}: the bytes are not {encoding} text. Give --encoding, such as cp1252 or gbk."
        ) from None


def read_delimited(data: bytes, source: str, options: ReadOptions, journal: Journal) -> Cells:
    """From UTF-8. Arrow reads the rows under the header if they are all alike, and Python's reader if not."""
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    separator = options.separator or _separator(head)
    journal.decisions["separator"] = separator
    like = Cells(source, {}, row_word="line", separator=separator, from_text=True)
    rows, lines = _rows(head, like, HEAD)
    header = find_header(rows, source, options, journal)
    if separator != " " and len(header.names) > 1:
        with suppress(pa.ArrowInvalid):
            columns = _arrow_columns(data, rows[header.start :], header, lines[header.start], like, options)
            return under_header(columns, header, replace(like, lines=lines[header.start]), journal)
    return cells_of(*_rows(data.decode(), like, None), header, like, journal)


def _separator(head: str) -> str:
    """The standard library's choice, shown lines from the middle of the data without their quoted text."""
    lines = [line for line in re.split(r"\r\n?|\n", head, maxsplit=HEAD)[:HEAD] if re.search(r"[0-9]", line)]
    lines = lines[len(lines) // 3 :][: min(20, len(lines) // 3 + 1)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    sample = "\n".join(re.sub(" +", " ", re.sub(r'"[^"]*"|["\']', "q", line)).strip(" ") for line in lines)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # one value a line, or rows of many lengths
        return ","


def _rows(text: str, like: Cells, most: int | None) -> tuple[Rows, list[int]]:
    """The rows, and the line on which each starts."""
    stream = io.StringIO(text.rstrip("\x1a\0"), newline=None)
    separator = str(like.separator)
    reader = csv.reader(
        map(str.strip, stream) if separator == " " else stream, delimiter=separator, skipinitialspace=True
    )
    rows: Rows = []
    lines = [1]
    try:
        for row in islice(reader, most):
            if reader.line_num > lines[-1] and any(
                re.search(rf"\n.*[0-9].*{re.escape(separator)}.*\n", cell) for cell in row
            ):
                raise csv.Error(f"a quote opens in {shortened(row[-1])!r} and swallows the rows below")
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        raise DataError(f"{like.source}, line {lines[-1]}: {error}. Close or remove any stray quote.") from None
    return rows, lines[:-1]


def _arrow_columns(
    data: bytes, head: Rows, header: Header, line: int, like: Cells, options: ReadOptions
) -> list[pa.ChunkedArray]:
    """Columns whose first cells leave no doubt are converted as they are read. A later cell that differs raises."""
    as_written = {folded(name) for name in (*options.id, *options.static, *options.time)}
    types = {}
    for position, name in enumerate(header.names):
        cells = [row[position] for row in head if position < len(row)]
        kind = pa.dictionary(pa.int32(), pa.string())
        if (
            options.date_format is None
            and all(re.fullmatch(ISO, cell) for cell in cells[:20])
            and folded(name) not in map(folded, options.id)
        ):
            kind = pa.timestamp("us")
        elif position and folded(name) not in as_written and options.decimal != ",":
            if all(map(_PLAIN.fullmatch, cells)) and any(map(_DECIMAL.fullmatch, cells)):
                kind = pa.float64()
        types[str(position)] = kind
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(skip_rows=line - 1, column_names=list(types), block_size=4 << 20),
        pyarrow.csv.ParseOptions(delimiter=like.separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=["", "NA", "null"]),
    )
    if b'"' in data and table.num_rows < data.count(b"\n") - line + 1:
        raise pa.ArrowInvalid("a quoted cell spans lines")
    if (
        not any(map(pa.types.is_floating, types.values()))
        and not any(map(pa.types.is_timestamp, types.values()))
        and len(data) < _HEAD_BYTES
    ):
        raise pa.ArrowInvalid("nothing has shown that the last rows are data")
    return list(table.columns)
