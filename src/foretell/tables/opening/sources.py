"""Whatever the user hands over, to cells. A file's first bytes say what it is, since extensions often mislead."""

from __future__ import annotations

import io
import re
import sys
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from foretell.core.text import shortened
from foretell.core.text.passwords import without_passwords
from foretell.errors import DataError, OptionError, did_you_mean
from foretell.tables.cells import Cells, NoRowsError
from foretell.tables.journal import Journal
from foretell.tables.locations import STANDARD_INPUT, split_url
from foretell.tables.opening.archives import ZIP_MAGIC, check_expansion, unpacked
from foretell.tables.opening.body import cells_of_sheet
from foretell.tables.opening.databases import read_database
from foretell.tables.opening.decoding import as_utf8
from foretell.tables.opening.delimited import read_delimited
from foretell.tables.opening.json_text import table_in_json
from foretell.tables.opening.memory import read_memory
from foretell.tables.opening.naming import Name, files_named, series_name, short_names
from foretell.tables.opening.stacking import stacked
from foretell.tables.opening.workbooks.sheets import read_workbook
from foretell.tables.options import ReadOptions

_DAMAGED = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, UnicodeError, ValueError, OverflowError)
_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_PARQUET_MAGIC = b"PAR1"
_SQLITE_MAGIC = b"SQLite format 3\0"
# The starts of text files. Each is looked for in the first bytes alone, which leave room for blank lines.
_START_BYTES = 1000
_JSON_START = rb"\s*(\{\s*[\"}]|\[\s*([-\[{\"\]]|[0-9.]+\s*[,\]]|null))"
_DOCUMENT_START = rb"(?i)\s*(<!doctype|<html|<\?xml|<table|%PDF)"
_JSON_OBJECT_START = rb"[^\w{]{0,99}\{"  # before decoding, so after any byte order mark
_QUOTED_CHARACTERS = 200  # of Arrow's own message


def open_cells(data: Any, options: ReadOptions, journal: Journal, called: str = "the table") -> Cells:
    """`called` is how messages speak of a table that has no file name."""
    return stacked(open_parts(data, options, journal, called), journal)


def open_parts(data: Any, options: ReadOptions, journal: Journal, called: str = "the table") -> list[Cells]:
    """As `open_cells`, with each of several files apart."""
    if split_url(data):
        return [read_database(data, options.query, journal)]
    files = files_named(data)
    if options.query is not None:
        raise OptionError("--query goes with a database URL, such as postgresql://user@host/shop or sqlite:///shop.db.")
    if files is not None:
        return _open_files(files, options, journal)
    if isinstance(data, io.IOBase):
        content = data.read()
        content = content.encode() if isinstance(content, str) else content
        return [_with_rows(_from_bytes(content, called, options, journal))]
    return [_with_rows(read_memory(data, called))]


def _open_files(files: list[Name], options: ReadOptions, journal: Journal) -> list[Cells]:
    """Of several, one with no rows is passed over, as the export of a month with no sales is."""
    parts = []
    journals = {}
    for file, name in zip(files, short_names(files), strict=True):
        source = "standard input" if file == STANDARD_INPUT else name
        journals[source] = Journal()
        try:
            cells = _from_bytes(_bytes_of(file), source, options, journals[source], is_alone=len(files) == 1)
            parts.append(replace(_with_rows(cells), stem=series_name(name)))
        except NoRowsError:
            if not parts and file is files[-1]:
                raise
            journals[source] = Journal(["Skipped, as it has no rows of data."])
    journal.absorb(journals)
    if len(files) > 1:
        journal.decisions["files"] = list(journals)
    return parts


def _with_rows(cells: Cells) -> Cells:
    if not len(cells):
        raise NoRowsError(f"{cells.source} has no rows of data.")
    return cells


def _bytes_of(name: Name) -> bytes:
    if name == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("'-' reads a table from standard input, and nothing is piped in. Give a file name.")
        return sys.stdin.buffer.read()
    path = Path(name)
    shown = without_passwords(str(name))  # it may be a mistyped URL
    try:
        if path.parts[:1] == ("~",):
            path = path.expanduser()
        if path.is_dir():
            raise DataError(
                f"Cannot read {shown}: it is a folder. Give a file, or a pattern such as {str(path / '*.csv')!r}."
            )
        if path.is_char_device():
            raise DataError(f"Cannot read {shown}: it is a device. Give a file.")
        return path.read_bytes()
    except FileNotFoundError:
        nearby = (entry.name for entry in path.parent.glob("*"))
        refusal = f"There is no file {shown}.{did_you_mean(path.name, nearby)}"
    except OSError as error:
        refusal = f"Cannot read {shortened(shown)}: {error.strerror}."
    raise DataError(refusal)  # out here, so that the system's error, which quotes the name, is not in the traceback


def _from_bytes(data: bytes, source: str, options: ReadOptions, journal: Journal, is_alone: bool = True) -> Cells:
    """Among several files, --sheet is for those that have sheets."""
    try:
        data = unpacked(data, source)
        if data.startswith((ZIP_MAGIC, _XLS_MAGIC)):
            journal.decisions["format"] = "workbook"
            return read_workbook(data, source, options, journal)
    except DataError:
        raise
    except _DAMAGED as error:
        raise DataError(f"{source} is a damaged or locked archive ({error}). Fetch or save it again.") from None
    if is_alone and options.sheet is not None and not re.match(_JSON_OBJECT_START, data):
        raise OptionError(f"--sheet is for workbooks and JSON objects, and {source} is neither.")
    if data.startswith(_SQLITE_MAGIC):
        raise DataError(f"{source} is a SQLite database. Give it as sqlite:///PATH, with --query.")
    if data.startswith(_PARQUET_MAGIC):
        return _read_parquet(data, source, journal)
    if not data or data.isspace():
        raise NoRowsError(f"{source} is empty.")
    journal.decisions["format"] = "text"
    data = as_utf8(data, source, options, journal)
    if re.match(_JSON_START, data[:_START_BYTES]):
        journal.decisions["format"] = "JSON"
        return _read_json(data, source, options, journal)
    if re.match(_DOCUMENT_START, data[:_START_BYTES]):
        raise DataError(f"{source} is a web page or a document, not a table. Save its table as CSV or xlsx.")
    return read_delimited(data, source, options, journal)


def _read_parquet(data: bytes, source: str, journal: Journal) -> Cells:
    import pyarrow.parquet as pq

    journal.decisions["format"] = "Parquet"
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        # Runs of one value pack into almost nothing, so a cell counts as a byte.
        cell_count = file.metadata.num_rows * file.metadata.num_columns
        byte_count = sum(group.total_byte_size for group in groups)
        check_expansion(max(byte_count, cell_count), data, source)
        table = file.read()
        table.validate(full=True)
        return read_memory(table, source)
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        cause = str(error).strip()[:_QUOTED_CHARACTERS]
        raise DataError(f"{source} is damaged or cut short ({cause}). Fetch or save it again.") from None


def _read_json(data: bytes, source: str, options: ReadOptions, journal: Journal) -> Cells:
    content = table_in_json(data.decode(), source, options.sheet)
    if isinstance(content, list) and content and all(isinstance(row, list) for row in content):
        rows = [["" if cell is None else str(cell) for cell in row] for row in content]
        return cells_of_sheet(rows, Cells(source, {}, from_text=True), options, journal)
    return read_memory(content, source)
