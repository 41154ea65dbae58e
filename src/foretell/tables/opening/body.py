"""The rows under a header, to named columns without footnotes, blank rows or repeats of the header."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools
from foretell.core.text import shortened
from foretell.errors import DataError, counted
from foretell.tables.cells import Cells, Journal, as_text, flags, is_text, named_columns
from foretell.tables.opening.header import Header, find_header
from foretell.tables.opening.kinds import Row
from foretell.tables.options import ReadOptions

MOST_CELLS = 20_000_000  # in a sheet's rectangle, or in the blanks that would pad a text file's rows to one length


def cells_of_grid(rows: list[Row], like: Cells, options: ReadOptions, journal: Journal) -> Cells:
    """The table in all the rows of a sheet. `like` has the source's particulars and no columns."""
    header = find_header(rows, like.source, options, journal)
    body = rows[header.start :]
    body = body[: len(body) - footer_length(body, header, journal)]
    return cells_of_rows(body, header, replace(like, lines=header.start + 1))


def footer_length(rows: list[Row], header: Header, journal: Journal) -> int:
    """How many of the last rows are no data."""
    footer = list(takewhile(header.profile.is_footnote, reversed(rows))) if header.profile.usual else []
    if notes := [row for row in reversed(footer) if "".join(row).strip()]:
        first = shortened(next(cell.strip() for cell in notes[0] if cell.strip()))
        journal.note(f"Skipped {counted(len(notes), 'line')} below the table, starting with {first!r}.")
    return len(footer)


def cells_of_rows(rows: list[Row], header: Header, like: Cells) -> Cells:
    """From rows of any lengths. One that is longer than the header may have a number split in two, so it is refused."""
    width = len(header.names)
    if width > 1 and all(len(row) == width + 1 and row[0] == str(index) for index, row in enumerate(rows[:3], 1)):
        header, width = replace(header, names=["", *header.names], aliases={}), width + 1  # R's row numbers
    for index, row in enumerate(rows if width else ()):
        if len(row) > width and "".join(row[width:]).strip() and not header.profile.is_footnote(row):
            raise DataError(
                f"{like.source}, {like.place(index)}: {shortened((like.separator or ',').join(row))!r} has {len(row)} "
                f"cells under a header of {width}. Quote any cell that holds the separator, or give --separator."
            )
    width = width or max(map(len, rows), default=0)
    if width * len(rows) - sum(map(len, rows)) > MOST_CELLS:
        raise DataError(f"{like.source} has rows of such unequal lengths that it is over the limit. Save it as long.")
    columns = list(zip_longest([""] * width, *(row[:width] for row in rows), fillvalue=""))
    return cells_of_columns([pa.chunked_array([column[1:]], pa.string()) for column in columns], header, like)


def cells_of_columns(columns: list[pa.ChunkedArray], header: Header, like: Cells) -> Cells:
    names = header.names or [""] * len(columns)
    kept = [at for at, column in enumerate(columns) if names[at] or not _blank(column).all()]
    if len(kept) == 1:
        names = [names[kept[0]] or "value"]
        columns, kept = [columns[kept[0]]], [0]
    named = list(named_columns(list(zip(names, columns, strict=True))).items())
    aliases = {alias: named[at][0] for alias, at in header.aliases.items() if at < len(named)}
    cells = replace(like, columns=dict(named[at] for at in kept), aliases=aliases)
    idle = np.ones(len(cells), bool)
    for column in sorted(cells.columns.values(), key=is_text):
        if not (idle := idle & _blank(column)).any():
            break
    if len(kept) == 1 and idle.sum() < 0.4 * len(idle):  # a blank line is then a gap, and not double spacing
        idle[:] = False
    if header.names and all(map(is_text, columns)):
        repeats = [flags(pc.equal(as_text(columns[at]), names[at])) for at in kept[:3] if names[at]]
        idle |= np.all(repeats, axis=0) if repeats else False
    if idle.all():
        raise DataError(f"{like.source} has no rows of data.")
    return cells.take(np.flatnonzero(~idle)) if idle.any() else cells


def _blank(column: pa.ChunkedArray) -> Bools:
    if is_text(column):
        return flags(pc.equal(as_text(column), ""))
    return flags(column.is_null()) if column.null_count else np.zeros(len(column), bool)
