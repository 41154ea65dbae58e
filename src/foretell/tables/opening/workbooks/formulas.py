"""Formulas in an xlsx that a program wrote and no spreadsheet has calculated. The reader gives them as 0 or blank."""

from __future__ import annotations

import io
import re
import zipfile
from dataclasses import replace
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pyarrow.compute as pc

from foretell.core.arrays import Bools
from foretell.errors import DataError, counted
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_bools, as_text, matching
from foretell.tables.cells.words import TOTAL, is_time_name
from foretell.tables.journal import Journal
from foretell.tables.opening.profile import Row
from foretell.tables.options import ReadOptions

# Stands for such a formula until the table is found, for which it has to look like a number. No cell is written so.
_MARK = "0.0e-00"
_WORKBOOK = "xl/workbook.xml"
_SHEET_PATHS = "xl/_rels/workbook.xml.rels"
_ASKS_FOR_CALCULATION = rb"""fullCalcOnLoad\s*=\s*["'](1|true)"""
_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c(?P<attributes>\s[^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)"
    rb"\s*(?:<(?:\w+:)?v\b[^<>]*>(?P<result>[^<]*))?"
)
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,8})([0-9]{1,18})""")
_TEXT_RESULT = re.compile(rb"""\st\s*=\s*["'](str|inlineStr)""")


class Place(NamedTuple):
    """Of a cell, from 0."""

    row: int
    column: int


def uncalculated_formulas(data: bytes, sheets: list[str]) -> dict[str, list[Place]]:
    """For each sheet. Other formats than xlsx have none."""
    found: dict[str, list[Place]] = {name: [] for name in sheets}
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return found
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not {_WORKBOOK, _SHEET_PATHS} <= set(archive.namelist()):
            return found
        may_be_stale = re.search(_ASKS_FOR_CALCULATION, archive.read(_WORKBOOK)) is not None
        for name, path in _sheet_paths(archive).items():
            if name in found and path in archive.namelist():
                found[name] = _uncalculated(archive.read(path), may_be_stale)
    return found


def _sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(archive.read(_SHEET_PATHS))}
    paths = {}
    for sheet in ElementTree.fromstring(archive.read(_WORKBOOK)).iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        target = targets.get(link, "")
        paths[sheet.get("name", "")] = "xl/" + target.removeprefix("/").removeprefix("xl/")
    return paths


def _uncalculated(xml: bytes, may_be_stale: bool) -> list[Place]:
    """openpyxl stores no result. XlsxWriter stores 0, unless it is told the result, and asks for a calculation."""
    if b"f>" not in xml:  # the end of a formula, which is much quicker to look for
        return []
    empty = []
    zeros = []
    calculated_columns = set()
    for cell in _FORMULA_CELL.finditer(xml):
        reference = _REFERENCE.search(cell["attributes"])
        if reference is None:
            continue
        place = Place(int(reference[2]) - 1, column_number(reference[1]) - 1)
        result = (cell["result"] or b"").strip()
        if not result and not _TEXT_RESULT.search(cell["attributes"]):
            empty.append(place)
        elif result == b"0" and may_be_stale:
            zeros.append(place)
        else:
            calculated_columns.add(place.column)
    return empty + [place for place in zeros if place.column not in calculated_columns]


def column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def marked(rows: list[Row], places: list[Place]) -> list[Row]:
    """A sheet's rectangle, grown to hold the places, with a mark in each for `without_uncalculated` to find."""
    if not places:
        return rows
    height = max(place.row for place in places) + 1
    width = max(max(place.column for place in places) + 1, max(map(len, rows), default=0))
    rows = rows + [[] for _ in range(height - len(rows))]
    rows = [row + [""] * (width - len(row)) for row in rows]
    for place in places:
        rows[place.row][place.column] = _MARK
    return rows


def without_uncalculated(cells: Cells, options: ReadOptions, journal: Journal) -> Cells:
    """Refuses marked cells that the forecast may need, and blanks the others."""
    is_total = _total_rows(cells)
    columns = dict(cells.columns)
    count = 0
    for name, column in cells.columns.items():
        is_marked = pc.equal(column, _MARK)
        in_data = as_bools(is_marked) & ~is_total
        if _MARK in name or (in_data.any() and _may_be_used(cells, name, options)):
            place = "the header" if _MARK in name else f"{cells.place(int(in_data.argmax()))}, column {name!r}"
            raise DataError(
                f"{cells.source}, {place} has a formula that was never calculated. "
                "Open the file in a spreadsheet, recalculate it and save it."
            )
        columns[name] = pc.if_else(is_marked, "", column)
        count += int(as_bools(is_marked).sum())
    if count:
        journal.note(f"{counted(count, 'formula')} with no calculated result taken as blank.")
    return replace(cells, columns=columns)


def _total_rows(cells: Cells) -> Bools:
    """Those that say so, and a last row that has nothing but formulas."""
    texts = [pc.utf8_lower(as_text(column)) for column in cells.columns.values()]
    is_total = np.logical_or.reduce([matching(text, TOTAL) for text in texts])
    is_total[-1] |= all(text[-1].as_py() in ("", _MARK) for text in texts)
    return np.asarray(is_total)


def _may_be_used(cells: Cells, name: str, options: ReadOptions) -> bool:
    """Any column may be, unless the targets are named as columns. The time may be, unless it is named too."""
    roles = options.roles
    if not roles.target or None in map(cells.lookup, roles.target) or name in map(cells.lookup, roles.columns):
        return True
    return not roles.time and (is_time_name(name) or name == next(iter(cells.columns)))
