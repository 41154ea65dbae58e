"""SQLite, through Python's own module: any cell may be of any type, where ADBC goes by a column's first rows."""

from __future__ import annotations

import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from foretell.errors import DataError, listed
from foretell.tables.cells import Cells
from foretell.tables.opening.column_types import cell_text, end_to_end, in_common_type
from foretell.tables.opening.memory import read_memory

if TYPE_CHECKING:
    import sqlite3

_BATCH_ROWS = 50_000  # at a time as Python's objects, which take many times the memory of Arrow's


def read_sqlite(file: str, query: str) -> Cells:
    import sqlite3

    path = Path(file).expanduser()
    if not path.is_file():
        raise DataError(
            f"There is no SQLite file {file!r}. Write sqlite:///sales.db for a relative path, and "
            "sqlite:////data/sales.db for an absolute one."
        )
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("PRAGMA query_only = ON")  # which covers temporary tables too
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would make other files
            tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type != 'index'")]
            try:
                return read_memory(_fetched(connection.execute(query), path.name), path.name)
            except sqlite3.Error as error:
                raise DataError(f"{path.name}: the query failed: {_explained(str(error), tables)}") from None
    except sqlite3.Error as error:
        raise DataError(f"Cannot open {file} as SQLite: {error}. Check the URL.") from None


def _explained(cause: str, tables: list[str]) -> str:
    cause = cause.rstrip(".")
    if re.search("readonly|attached|one statement", cause):
        return f"{cause}. foretell only reads, so give --query one SELECT."
    if cause.startswith("no such table"):
        return f"{cause}. Correct --query: it has {listed(tables) or 'none'}."
    return f"{cause}. Correct --query."


def _fetched(cursor: sqlite3.Cursor, source: str) -> pa.Table:
    if cursor.description is None:
        raise DataError(f"{source}: the query gives no table. foretell only reads, so give --query one SELECT.")
    names = [name for name, *_ in cursor.description]
    pieces: list[list[pa.ChunkedArray]] = [[] for _ in names]
    while rows := cursor.fetchmany(_BATCH_ROWS):
        for column, cells in zip(pieces, zip(*rows, strict=True), strict=True):
            column.append(in_common_type(pa.chunked_array([_as_arrow(cells)])))
    return pa.table([end_to_end(column) for column in pieces], names=names)


def _as_arrow(cells: tuple[Any, ...]) -> pa.Array:
    try:
        return pa.array(cells)
    except pa.ArrowException:  # of several types, as where an import left '' among numbers
        return pa.array([None if cell is None else cell_text(cell) for cell in cells], pa.string())
