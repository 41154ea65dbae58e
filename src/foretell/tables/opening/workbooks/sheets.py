"""The sheet that has the table, to cells."""

from __future__ import annotations

import io
import zipfile
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any

from foretell.core.text import folded
from foretell.errors import DataError, did_you_mean, listed
from foretell.tables.cells import Cells, NoRowsError
from foretell.tables.journal import Journal
from foretell.tables.opening.body import cells_of_sheet
from foretell.tables.opening.column_types import cell_text
from foretell.tables.opening.header import HEAD_ROWS
from foretell.tables.opening.profile import Row, kinds_of
from foretell.tables.opening.workbooks.extent import check_extent
from foretell.tables.opening.workbooks.formulas import Place, marked, uncalculated_formulas, without_uncalculated
from foretell.tables.options import ReadOptions

_FEWEST_NUMBERS = 8  # a sheet with fewer, beside a fuller one, is taken for a cover or notes


def read_workbook(data: bytes, source: str, options: ReadOptions, journal: Journal) -> Cells:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(io.BytesIO(data)):
        check_extent(data, source)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        hidden = [sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]
        names = [name for name in book.sheet_names if name not in hidden]
        if options.sheet is not None:
            names = [_sheet_named(names, hidden, options.sheet, source)]
        formulas = uncalculated_formulas(data, names)
        load = lru_cache(1)(partial(book.get_sheet_by_name, load_merged_cells=False))  # most have one sheet
        heads = {name: _rows(load(name), formulas[name], HEAD_ROWS) for name in names}
        name = _sheet_with_data(heads, hidden, source, options)
        rows = _rows(load(name), formulas[name], None)
        load.cache_clear()
    except (DataError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the reader's Rust is no Exception
        raise DataError(
            f"{source} cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from None
    journal.decisions["sheet"] = name
    cells = cells_of_sheet(rows, Cells(f"{source}, sheet {name!r}", {}, from_text=True), options, journal)
    return without_uncalculated(cells, options, journal) if formulas[name] else cells


def _sheet_named(visible: list[str], hidden: list[str], wanted: str, source: str) -> str:
    """By its name, or else by its tab's number from 1."""
    names = [*visible, *hidden]
    by_name = {str(number): name for number, name in enumerate(visible, 1)}
    by_name |= {folded(name): name for name in names}
    if folded(wanted) not in by_name:
        raise DataError(
            f"{source} has no sheet {wanted!r}. Its sheets are {listed(names)}.{did_you_mean(wanted, names)}"
        )
    return by_name[folded(wanted)]


def _sheet_with_data(heads: dict[str, list[Row]], hidden: list[str], source: str, options: ReadOptions) -> str:
    """Of the sheets with numbers, the one that has most of the columns that the user named."""
    numbers = {name: sum(kinds_of(row).count("number") for row in rows) for name, rows in heads.items()}
    names = [name for name in heads if numbers[name]]
    if not names:
        hint = f" --sheet opens one that is hidden: {listed(hidden)}." if hidden else ""
        raise NoRowsError(f"{source} has no numbers on {listed(heads) or 'any sheet'}.{hint}")
    asked = set(map(folded, options.roles.columns))
    matches = {name: len(asked & {folded(cell) for row in heads[name] for cell in row}) for name in names}
    most_matches = max(matches.values())
    names = [name for name in names if matches[name] == most_matches]
    enough = min(_FEWEST_NUMBERS, max(numbers[name] for name in names))
    names = [name for name in names if numbers[name] >= enough]
    if len(names) > 1:
        raise DataError(f"{source} has tables on several sheets: {listed(names)}. Choose one with --sheet.")
    return names[0]


def _rows(sheet: Any, uncalculated: list[Place], most: int | None) -> list[Row]:
    cells = sheet.to_python(skip_empty_area=False, nrows=most)
    rows = [[cell if isinstance(cell, str) else _text(cell) for cell in row] for row in cells]
    return marked(rows, [place for place in uncalculated if most is None or place.row < most])


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        hours, minutes = divmod(minutes, 60)
        return f"{hours}:{minutes:02}:{seconds:02}"
    return cell_text(cell)
