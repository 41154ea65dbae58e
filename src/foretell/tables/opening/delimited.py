"""Text files with a separator between cells, or with one value a line."""

from __future__ import annotations

import csv
import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foretell.core.text import shortened
from foretell.errors import DataError
from foretell.tables.cells import Cells, Journal, folded
from foretell.tables.opening.body import cells_of_columns, cells_of_rows, footer_length
from foretell.tables.opening.header import HEAD, Header, find_header
from foretell.tables.opening.kinds import Row, kind_of
from foretell.tables.options import ReadOptions
from foretell.tables.times.dates import ISO

MOST_COLUMNS = 100_000
_HEAD_BYTES, _TAIL_BYTES = 2_000_000, 20_000
_SEPARATORS = "\t;|, "  # by preference: the last two also stand inside numbers and dates
_PLAIN = re.compile(r"(-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?)?|NA|NaN|nan|null")
_DECIMAL = re.compile(r"-?(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))|-?[0-9]{4,}\.[0-9]+")  # unlike 1.234
_WORDS = pa.dictionary(pa.int32(), pa.string())


def read_delimited(data: bytes, source: str, options: ReadOptions, journal: Journal) -> Cells:
    """From UTF-8. Arrow reads the rows under the header if they are all of one length, and Python's reader if not."""
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    separator = options.separator or _separator(head)
    like = Cells(source, {}, row_word="line", separator=separator, from_text=True)
    rows, lines = _rows(head, like, HEAD)
    trial = Journal()
    header = find_header(rows, source, options, trial)
    if options.separator is None and _are_split_numbers(rows[header.start :], header, separator, options):
        return read_delimited(data, source, replace(options, separator=";"), journal)
    journal.notes.extend(trial.notes)
    journal.decisions.update(separator=separator, **trial.decisions)

    tail = data[-_TAIL_BYTES:].splitlines(keepends=True)[len(data) > _TAIL_BYTES :]
    last_rows = [_rows(line.decode(), like, 1)[0] or [[]] for line in tail[-50:]]
    footer = footer_length([row for (row,) in last_rows], header, journal)
    body = memoryview(data)[: len(data) - sum(map(len, tail[len(tail) - footer :]))]
    like = replace(like, lines=lines[min(header.start, len(lines) - 1)])
    types = _types(rows[header.start :], header, options)
    if len(types) > MOST_COLUMNS:
        raise DataError(f"{source} has {len(types):,} columns, over the limit of {MOST_COLUMNS:,}. Save it as long.")
    if separator != " ":
        with suppress(pa.ArrowInvalid):
            columns = _arrow_columns(body, types, like)
            # A stray quote can swallow rows without an error, so every line has to be accounted for.
            if b'"' not in data or like.line(len(columns[0])) + footer >= data.count(b"\n") + 1:
                return cells_of_columns(columns, header, like)
    rows, lines = _rows(str(body, "utf-8"), like, None)
    return cells_of_rows(rows[header.start :], header, replace(like, lines=np.array(lines[header.start :])))


def _separator(head: str) -> str:
    """The standard library's choice, shown lines from the middle of the data without their quoted text."""
    lines = [line for line in re.split(r"\r\n?|\n", head, maxsplit=HEAD)[:HEAD] if re.match(r"(?!# ).*[0-9]", line)]
    lines = lines[len(lines) * 2 // 5 :][: min(20, len(lines) // 3 + 1)]
    sample = "\n".join(re.sub(" +", " ", re.sub(r'"[^"]*"|["\']', "q", line)).strip(" ") for line in lines)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # one value a line, or rows of many lengths
        return ","


def _are_split_numbers(rows: list[Row], header: Header, separator: str, options: ReadOptions) -> bool:
    """Whether there is one value a line after all, such as 1,5 or 1 500, and not a count and a value."""
    split = [row for row in rows if len(row) > 1]
    alone = len(header.names) == 1 or (not header.names and options.decimal == separator)
    if not (alone and split and all(kind_of(separator.join(row)) == "number" for row in split)):
        return False
    firsts = [int(row[0]) for row in split if re.fullmatch("[0-9]{1,9}", row[0])]
    return len(firsts) < len(rows) or options.decimal is not None or set(np.diff(firsts)) != {1}


def _rows(text: str, like: Cells, most: int | None) -> tuple[list[Row], list[int]]:
    """The rows, and the line on which each starts."""
    separator = str(like.separator)
    stream = io.StringIO(text.rstrip("\x1a\0"), newline=None)
    reader = csv.reader(
        map(str.strip, stream) if separator == " " else stream, delimiter=separator, skipinitialspace=True
    )
    a_row_inside = re.compile(rf"\n(?=.*[0-9]).*{re.escape(separator)}.*[0-9]")
    rows: list[Row] = []
    lines = [1]
    try:
        for row in islice(reader, most):
            if reader.line_num > lines[-1] and any(map(a_row_inside.search, row)):
                raise csv.Error(f"a quote opens at {shortened(row[-1].splitlines()[0])!r} and takes in the rows below")
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        raise DataError(f"{like.source}, line {lines[-1]}: {error}. Close or remove any stray quote.") from None
    return rows, lines[:-1]


def _types(head: list[Row], header: Header, options: ReadOptions) -> list[pa.DataType]:
    """Text, but for columns whose first cells leave no doubt. A later cell that differs makes Arrow raise."""
    names = header.names or [""] * max(map(len, head), default=1)
    if len(names) > 200:  # rows of periods, as a rule, whose cells are read together
        return [pa.string()] * len(names)
    labels = {folded(name) for name in (*options.id, *options.static)}
    times = {folded(name) for name in options.time}
    types = []
    for at, name in enumerate(map(folded, names)):
        cells = [row[at] for row in head if at < len(row)]
        dates = options.date_format is None and all(re.fullmatch(ISO, cell) for cell in cells[:20])
        values = (at > 0 or len(names) == 1) and name not in times and options.decimal != ","
        decimals = values and all(map(_PLAIN.fullmatch, cells)) and any(map(_DECIMAL.fullmatch, cells))
        types.append(
            _WORDS if name in labels else pa.timestamp("us") if dates else pa.float64() if decimals else _WORDS
        )
    return types


def _arrow_columns(data: memoryview, types: list[pa.DataType], like: Cells) -> list[pa.ChunkedArray]:
    by_name = {str(at): kind for at, kind in enumerate(types)}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)),
        pyarrow.csv.ReadOptions(skip_rows=like.line(0) - 1, column_names=list(by_name)),
        pyarrow.csv.ParseOptions(delimiter=like.separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=by_name, null_values=["", "NA", "null"]),
    )
    pa.default_memory_pool().release_unused()
    return list(table.columns)
