"""Workbooks: xlsx, xls and ods."""

from __future__ import annotations

import io
import re
import zipfile
from datetime import timedelta
from typing import Any

from foretell.errors import DataError, did_you_mean, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.words import folded
from foretell.tables.journal import Journal
from foretell.tables.opening.body import MOST_CELLS, cells_of_sheet
from foretell.tables.opening.header import HEAD_ROWS
from foretell.tables.opening.profile import Row, kinds_of
from foretell.tables.options import ReadOptions

_FEWEST_NUMBERS = 8  # a sheet with fewer, beside a fuller one, is taken for a cover or notes


def read_workbook(data: bytes, source: str, options: ReadOptions, journal: Journal) -> Cells:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(io.BytesIO(data)):
        _check_extent(data, source)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names if options.sheet is None else [_sheet_named(book.sheet_names, options.sheet, source)]
        heads = {name: _rows(book.get_sheet_by_name(name, load_merged_cells=False), HEAD_ROWS) for name in names}
        name = _sheet_with_data(heads, source, options)
        rows = _rows(book.get_sheet_by_name(name, load_merged_cells=False), None)
    except (DataError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the reader's Rust is no Exception
        raise DataError(
            f"{source} cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from None
    journal.decisions["sheet"] = name
    return cells_of_sheet(rows, Cells(f"{source}, sheet {name!r}", {}, from_text=True), options, journal)


def _sheet_named(names: list[str], wanted: str, source: str) -> str:
    """By its name, or else by its number from 1."""
    by_name = {str(number): name for number, name in enumerate(names, 1)}
    by_name |= {folded(name): name for name in names}
    if folded(wanted) not in by_name:
        raise DataError(
            f"{source} has no sheet {wanted!r}. Its sheets are {listed(names)}.{did_you_mean(wanted, names)}"
        )
    return by_name[folded(wanted)]


def _sheet_with_data(heads: dict[str, list[Row]], source: str, options: ReadOptions) -> str:
    """Of the sheets with numbers, the one that has most of the columns that the user named."""
    numbers = {name: sum(kinds_of(row).count("number") for row in rows) for name, rows in heads.items()}
    names = [name for name in heads if numbers[name]]
    if not names:
        raise DataError(f"{source} has no numbers on {listed(heads) or 'any sheet'}.")
    asked = set(map(folded, options.roles.columns))
    matches = {name: len(asked & {folded(cell) for row in heads[name] for cell in row}) for name in names}
    most_matches = max(matches.values())
    names = [name for name in names if matches[name] == most_matches]
    enough = min(_FEWEST_NUMBERS, max(numbers[name] for name in names))
    names = [name for name in names if numbers[name] >= enough]
    if len(names) > 1:
        raise DataError(f"{source} has tables on several sheets: {listed(names)}. Choose one with --sheet.")
    return names[0]


def _rows(sheet: Any, most: int | None) -> list[Row]:
    return [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=most)]


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        if re.fullmatch(r"-?[0-9]+\.[0-9]{3}", text):
            return text + "0"  # so that it is not taken for thousands
        return text
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        hours, minutes = divmod(minutes, 60)
        return f"{hours}:{minutes:02}:{seconds:02}"
    return str(cell)


def _check_extent(data: bytes, source: str) -> None:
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
    """The furthest row and column that a cell's reference, such as XFD9, names."""
    rows = map(int, set(re.findall(rb"""\sr\s*=\s*["'][A-Za-z]*([0-9]{1,18})""", xml)))
    letters = set(re.findall(rb"""\sr\s*=\s*["']([A-Za-z]{1,8})""", xml))
    return max(rows, default=0), max(map(_column_number, letters), default=0)


def _column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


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
