"""The rows under a header, to named columns without footnotes, blank rows or repeats of the header.

A `template` is a `Cells` with the source's particulars and no columns yet.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools
from foretell.core.text import shortened
from foretell.errors import DataError, counted
from foretell.tables.cells import Cells, NoRowsError, named_columns
from foretell.tables.cells.arrow import as_bools, as_text, is_blank, is_text
from foretell.tables.journal import Journal
from foretell.tables.opening.header import Header, find_header
from foretell.tables.opening.profile import Row, is_filled
from foretell.tables.options import ReadOptions

MOST_CELLS = 20_000_000  # in a sheet's rectangle, or in the blanks that would pad a text file's rows to one length
_DOUBLE_SPACED = 0.4  # the share of blank lines from which they are spacing and not gaps: a little under every other
_ROWS_TO_SHOW_NUMBERING = 3  # first rows that have to be numbered 1, 2, 3
_COLUMNS_TO_SHOW_HEADER = 3  # first columns that have to hold their own names


def cells_of_sheet(rows: list[Row], template: Cells, options: ReadOptions, journal: Journal) -> Cells:
    """The table in all the rows of a sheet."""
    header = find_header(rows, template.source, options, journal)
    body = rows[header.start :]
    end = len(body) - footer_length(body, header, journal)
    return cells_of_rows(body[:end], header, replace(template, lines=header.start + 1))


def footer_length(rows: list[Row], header: Header, journal: Journal) -> int:
    """How many of the last rows are no data."""
    if not header.profile.usual:
        return 0
    footer = list(takewhile(header.profile.is_footnote, reversed(rows)))
    notes = [row for row in reversed(footer) if is_filled(row)]
    if notes:
        first = shortened(next(cell.strip() for cell in notes[0] if cell.strip()))
        journal.note(f"Skipped {counted(len(notes), 'line')} below the table, starting with {first!r}.")
    return len(footer)


def cells_of_rows(rows: list[Row], header: Header, template: Cells) -> Cells:
    """From rows of any lengths."""
    if _has_unnamed_row_numbers(rows, header):
        header = replace(header, names=["", *header.names], aliases={})
    if header.names:
        _refuse_long_rows(rows, header, template)
    width = len(header.names) or max(map(len, rows), default=0)
    padding = width * len(rows) - sum(map(len, rows))
    if padding > MOST_CELLS:
        raise DataError(
            f"{template.source} has rows of such unequal lengths that it is over the limit. Save it as long."
        )
    # A blank row of the full width goes first, so that there is a column for every name, and is then left out.
    padded = zip_longest([""] * width, *(row[:width] for row in rows), fillvalue="")
    columns = [pa.chunked_array([column[1:]], pa.string()) for column in padded]
    return cells_of_columns(columns, header, template)


def cells_of_columns(columns: list[pa.ChunkedArray], header: Header, template: Cells) -> Cells:
    names = header.names or [""] * len(columns)
    kept = [position for position, column in enumerate(columns) if names[position] or not is_blank(column).all()]
    if len(kept) == 1:
        (only,) = kept
        names = [names[only] or "value"]
        columns = [columns[only]]
        kept = [0]
    named = named_columns(list(zip(names, columns, strict=True)))
    unique_names = list(named)
    cells = replace(
        template,
        columns={unique_names[position]: named[unique_names[position]] for position in kept},
        aliases={alias: unique_names[position] for alias, position in header.aliases.items() if position < len(named)},
    )
    skipped = _spacing_rows(cells)
    if header.names and all(map(is_text, columns)):
        skipped |= _header_repeats(names, columns, kept, len(cells))
    if skipped.all():
        raise NoRowsError(f"{template.source} has no rows of data.")
    return cells.take(np.flatnonzero(~skipped)) if skipped.any() else cells


def _has_unnamed_row_numbers(rows: list[Row], header: Header) -> bool:
    """R writes the rows' numbers, and no name above them."""
    width = len(header.names)
    numbered = enumerate(rows[:_ROWS_TO_SHOW_NUMBERING], 1)
    return width > 1 and all(len(row) == width + 1 and row[0] == str(number) for number, row in numbered)


def _refuse_long_rows(rows: list[Row], header: Header, template: Cells) -> None:
    """A row that is longer than the header may have a number split in two."""
    width = len(header.names)
    for index, row in enumerate(rows):
        if len(row) > width and is_filled(row[width:]) and not header.profile.is_footnote(row):
            line = shortened((template.separator or ",").join(row))
            raise DataError(
                f"{template.source}, {template.place(index)}: {line!r} has {len(row)} cells under a header of {width}. "
                "Quote any cell that holds the separator, or give --separator."
            )


def _spacing_rows(cells: Cells) -> Bools:
    """The blank rows, unless they are the gaps of a lone column."""
    blank = np.ones(len(cells), bool)
    for column in sorted(cells.columns.values(), key=is_text):  # text last, as it is the slowest to look at
        blank &= is_blank(column)
        if not blank.any():
            break
    if len(cells.columns) == 1 and blank.sum() < _DOUBLE_SPACED * len(cells):
        return np.zeros(len(cells), bool)
    return blank


def _header_repeats(names: list[str], columns: list[pa.ChunkedArray], kept: list[int], length: int) -> Bools:
    """The rows that are the header again, as where files were joined end to end."""
    positions = [position for position in kept[:_COLUMNS_TO_SHOW_HEADER] if names[position]]
    if not positions:
        return np.zeros(length, bool)
    matches = [as_bools(pc.equal(as_text(columns[position]), names[position])) for position in positions]
    return np.asarray(np.all(matches, axis=0))
