"""How far a workbook's cells reach, found before the reader spends memory on them."""

from __future__ import annotations

import io
import re
import zipfile

from foretell.errors import DataError
from foretell.tables.opening.body import MOST_CELLS
from foretell.tables.opening.workbooks.formulas import column_number

# Elements of an xlsx that hold only a format. The reader passes over them.
_EMPTY_CELL = rb"<(?:\w+:)?c\s[^<>]*(?:/>|>\s*</(?:\w+:)?c>)"
_EMPTY_ROW = rb"<(?:\w+:)?row\s[^<>]*(?:/>|>\s*</(?:\w+:)?row>)"
_REFERENCE = rb"""r(?<=\sr)\s*=\s*["']"""  # a pattern that starts with a letter is several times quicker to look for


def check_extent(data: bytes, source: str) -> None:
    """The reader holds a sheet as a rectangle, which one far cell or one repeated cell can make vast."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            xml = archive.read(name)
            rows, columns = _ods_extent(xml) if name == "content.xml" else _xlsx_extent(xml)
            if rows * columns > MOST_CELLS:
                raise DataError(
                    f"{source} has a sheet of {rows:,} rows by {columns:,} columns, over the limit of "
                    f"{MOST_CELLS:,} cells. Clear any far cell, or save the table as CSV."
                )


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    """Empty cells are left out only where that can matter, since it takes another pass."""
    rows, columns = _furthest(xml)
    if rows * columns <= MOST_CELLS:
        return rows, columns
    return _furthest(re.sub(_EMPTY_ROW, b"", re.sub(_EMPTY_CELL, b"", xml)))


def _furthest(xml: bytes) -> tuple[int, int]:
    """The furthest row and column that a reference, such as XFD9, names."""
    rows = map(int, set(re.findall(_REFERENCE + rb"[A-Za-z]*([0-9]{1,18})", xml)))
    letters = set(re.findall(_REFERENCE + rb"([A-Za-z]{1,8})", xml))
    return max(rows, default=0), max(map(column_number, letters), default=0)


def _ods_extent(xml: bytes) -> tuple[int, int]:
    """How far the cells that hold a value reach on any sheet."""
    last_row = 0
    last_column = 0
    row = 0
    column = 0
    for tag, attributes in re.findall(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^<>]*|/?)>", xml):
        repeats = re.search(rb"""repeated\s*=\s*["']([0-9]{1,18})""", attributes)
        count = int(repeats[1]) if repeats else 1
        if tag == b"table":
            row = 0
        elif tag == b"table-row":
            row += count
            column = 0
        else:
            column += count
            if b"value" in attributes or b"formula" in attributes:
                last_row = max(last_row, row)
                last_column = max(last_column, column)
    return last_row, last_column
