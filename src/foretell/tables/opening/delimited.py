"""Text files with a separator between cells, or with one value a line."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import final

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foretell.core.text import folded, shortened
from foretell.errors import DataError
from foretell.tables.cells import Cells
from foretell.tables.cells.dates import ISO
from foretell.tables.cells.kinds import kind_of
from foretell.tables.journal import Journal
from foretell.tables.opening.body import cells_of_columns, cells_of_rows, footer_length
from foretell.tables.opening.header import HEAD_ROWS, Header, find_header
from foretell.tables.opening.profile import Row
from foretell.tables.options import ReadOptions

_MOST_COLUMNS = 100_000  # each costs time and memory of its own, however few cells it has
_MOST_TYPED_COLUMNS = 200  # more are rows of periods, as a rule, whose cells are read together
# Only this much of a file is looked at in Python: enough for a header over wide rows, and for a page of footnotes.
_HEAD_BYTES = 2_000_000
_FEWEST_HEAD_LINES = 6
_LONGEST_LINE_BYTES = 50 * _MOST_COLUMNS
_TAIL_BYTES = 20_000
_TAIL_LINES = 50
_SNIFFED_LINES = 20
_SNIFFED_CHARACTERS = 200_000  # in those lines together, unless one alone has more
_BLOCK_BYTES_PER_COLUMN = 2000  # that Arrow reads at a time: some hundred rows
_DATE_SAMPLE = 20  # cells that have to be ISO dates before Arrow is asked to read the column so
_PLAIN_SEPARATORS = "\t;|"
_SEPARATORS = _PLAIN_SEPARATORS + ", "  # by preference: the last two also stand inside numbers and dates
_END_OF_FILE = "\x1a\0"  # what old programs pad a file with
_PLAIN = re.compile(r"(-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?)?|NA|NaN|nan|null")
_DECIMAL = re.compile(r"-?(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))|-?[0-9]{4,}\.[0-9]+")  # unlike 1.234
_TEXT = pa.dictionary(pa.int32(), pa.string())


@final
@dataclass(frozen=True, kw_only=True)
class _Head:
    """The start of a file, as one separator splits it."""

    separator: str
    header: Header
    data_rows: list[Row]
    first_line: int  # of the data
    journal: Journal  # its own, since the separator may yet be given up


def read_delimited(data: bytes, source: str, options: ReadOptions, journal: Journal) -> Cells:
    """From UTF-8. Arrow reads the rows under the header if they are all of one length, and Python's reader if not."""
    head = _read_head(data, source, options)
    journal.notes.extend(head.journal.notes)
    journal.decisions.update(separator=head.separator, **head.journal.decisions)
    body, footer_lines = _without_footer(data, source, head, journal)
    types = _column_types(head, options)
    if len(types) > _MOST_COLUMNS:
        raise DataError(f"{source} has {len(types):,} columns, over the limit of {_MOST_COLUMNS:,}. Save it as long.")

    template = Cells(source, {}, lines=head.first_line, row_word="line", separator=head.separator, from_text=True)
    if head.separator != " ":  # Arrow does not take a run of spaces for one separator
        with suppress(pa.ArrowInvalid):
            columns = _arrow_columns(body, types, head)
            # A stray quote can swallow rows without an error, so every line has to be accounted for.
            lines_read = head.first_line - 1 + len(columns[0]) + footer_lines
            if b'"' not in data or lines_read >= data.count(b"\n"):
                return cells_of_columns(columns, head.header, template)
    rows, lines = _split(str(body, "utf-8"), head.separator, source, most=None)
    start = head.header.start
    return cells_of_rows(rows[start:], head.header, replace(template, lines=np.array(lines[start:])))


def _read_head(data: bytes, source: str, options: ReadOptions) -> _Head:
    text = data[: max(_HEAD_BYTES, _FEWEST_HEAD_LINES * _line_bytes(data))].decode(errors="ignore")
    if options.separator is not None:
        return _split_head(text, options.separator, source, options)
    head = _split_head(text, _sniffed_separator(text), source, options)
    if _splits_numbers(head, options):
        return _split_head(text, ";", source, options)  # which no number holds, and which goes with decimal commas
    return head


def _line_bytes(data: bytes) -> int:
    """The length of the longer of the first two lines, or 0 if no line ends within the limit."""
    first = data.find(b"\n", 0, _LONGEST_LINE_BYTES) + 1
    return max(first, data.find(b"\n", first, first + _LONGEST_LINE_BYTES) - first)


def _split_head(text: str, separator: str, source: str, options: ReadOptions) -> _Head:
    rows, lines = _split(text, separator, source, most=HEAD_ROWS)
    journal = Journal()
    header = find_header(rows, source, options, journal)
    first_line = lines[min(header.start, len(lines) - 1)]
    return _Head(
        separator=separator, header=header, data_rows=rows[header.start :], first_line=first_line, journal=journal
    )


def _sniffed_separator(text: str) -> str:
    """The standard library's choice, shown lines from the middle of the data without their quoted text."""
    lines = re.split(r"\r\n?|\n", text, maxsplit=HEAD_ROWS)[:HEAD_ROWS]
    lines = [line for line in lines if re.match(r"(?!# ).*[0-9]", line)]
    # At most a third of the lines, from two fifths of the way down, keeps clear of titles and of footnotes.
    start = len(lines) * 2 // 5
    count = min(_SNIFFED_LINES, len(lines) // 3 + 1)
    if lines:
        count = min(count, _SNIFFED_CHARACTERS // len(lines[start]) + 1)
    unquoted = (re.sub(r'"[^"]*"|["\']', "q", line) for line in lines[start : start + count])
    sample = "\n".join(re.sub(" +", " ", line).strip(" ") for line in unquoted)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # one value a line, or rows of many lengths
        lines = sample.splitlines()
        return next((mark for mark in _PLAIN_SEPARATORS if lines and all(mark in line for line in lines)), ",")


def _splits_numbers(head: _Head, options: ReadOptions) -> bool:
    """Whether there is one value a line after all, such as 1,5 or 1 500, and not a count and a value."""
    names = head.header.names
    one_column = len(names) == 1 or (not names and options.decimal == head.separator)
    split = [row for row in head.data_rows if len(row) > 1]
    if not (one_column and split and all(kind_of(head.separator.join(row)) == "number" for row in split)):
        return False
    firsts = [int(row[0]) for row in split if re.fullmatch("[0-9]{1,9}", row[0])]
    counts_rows = len(firsts) == len(head.data_rows) and set(np.diff(firsts)) == {1}
    return options.decimal is not None or not counts_rows


def _without_footer(data: bytes, source: str, head: _Head, journal: Journal) -> tuple[memoryview, int]:
    """The file up to the end of its data, and the number of lines after that."""
    lines = data[-_TAIL_BYTES:].splitlines(keepends=True)
    if len(data) > _TAIL_BYTES:
        lines = lines[1:]  # the first may be cut short
    last_rows = []
    for line in lines[-_TAIL_LINES:]:
        rows, _ = _split(line.decode(), head.separator, source, most=1)
        last_rows.append(rows[0] if rows else [])
    count = footer_length(last_rows, head.header, journal)
    footer_bytes = sum(map(len, lines[len(lines) - count :]))
    return memoryview(data)[: len(data) - footer_bytes], count


def _split(text: str, separator: str, source: str, most: int | None) -> tuple[list[Row], list[int]]:
    """The rows, and the line on which each starts."""
    stream: Iterable[str] = io.StringIO(text.rstrip(_END_OF_FILE), newline=None)
    if separator == " ":
        stream = map(str.strip, stream)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    row_inside_cell = re.compile(rf"\n(?=.*[0-9]).*{re.escape(separator)}.*[0-9]")
    rows: list[Row] = []
    lines: list[int] = []
    line = 1
    try:
        for row in islice(reader, most):
            if reader.line_num > line and any(map(row_inside_cell.search, row)):
                raise csv.Error(f"a quote opens at {shortened(row[-1].splitlines()[0])!r} and takes in the rows below")
            rows.append(row)
            lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{source}, line {line}: {error}. Close or remove any stray quote.") from None
    return rows, lines


def _column_types(head: _Head, options: ReadOptions) -> list[pa.DataType]:
    """Text, but for columns whose first cells leave no doubt. A later cell that differs makes Arrow raise."""
    names = head.header.names or [""] * max(map(len, head.data_rows), default=1)
    if len(names) > _MOST_TYPED_COLUMNS:
        return [pa.string()] * len(names)
    labels = {folded(name) for name in (*options.id, *options.static)}
    times = {folded(name) for name in options.time}
    types = []
    for position, name in enumerate(map(folded, names)):
        cells = [row[position] for row in head.data_rows if position < len(row)]
        may_be_time = name in times or (position == 0 and len(names) > 1)  # as 2020.10 is, which needs its zero
        if name in labels:
            types.append(_TEXT)
        elif options.date_format is None and all(re.fullmatch(ISO, cell) for cell in cells[:_DATE_SAMPLE]):
            types.append(pa.timestamp("us"))
        elif not may_be_time and options.decimal != "," and _are_plain_decimals(cells):
            types.append(pa.float64())
        else:
            types.append(_TEXT)
    return types


def _are_plain_decimals(cells: list[str]) -> bool:
    return all(map(_PLAIN.fullmatch, cells)) and any(map(_DECIMAL.fullmatch, cells))


def _arrow_columns(data: memoryview, types: list[pa.DataType], head: _Head) -> list[pa.ChunkedArray]:
    by_name = {str(position): column_type for position, column_type in enumerate(types)}
    reading = pyarrow.csv.ReadOptions(skip_rows=head.first_line - 1, column_names=list(by_name))
    # Each column of each block is a task of its own, and a line has to fit in a block.
    reading.block_size = max(reading.block_size, _BLOCK_BYTES_PER_COLUMN * len(types))
    reading.use_threads = len(types) <= _MOST_TYPED_COLUMNS or len(data) > reading.block_size
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)),
        reading,
        pyarrow.csv.ParseOptions(delimiter=head.separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=by_name, null_values=["", "NA", "null"]),
    )
    pa.default_memory_pool().release_unused()
    return list(table.columns)
