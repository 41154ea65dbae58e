"""Tells rows of data from titles, headers and footnotes by the kinds of their cells."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeAlias, final

from foretell.tables.cells.kinds import Kind, kind_of
from foretell.tables.cells.words import YEAR

Row: TypeAlias = list[str]

_SAMPLE_COLUMNS = 40  # enough to tell what a row is
_SKIPPED_SHARE = 0.25  # of the rows that look like data, the first: titles and headers have numbers in them too
_GARBLED_VALUE = r"\d.{0,19}|.{3,9}\d"  # short, with a digit at one end: more likely a mistyped date than words


def kinds_of(row: Row) -> list[Kind]:
    return [kind_of(cell) for cell in row[:_SAMPLE_COLUMNS]]


def is_filled(row: Row) -> bool:
    return any(cell.strip() for cell in row)


@final
@dataclass(frozen=True)
class Profile:
    """What a row of data looks like: the usual kind in each column that is usually filled."""

    usual: dict[int, Kind]  # by the column's position

    @staticmethod
    def of(rows: list[Row]) -> Profile:
        """Most rows with a number in them are data."""
        kinds = [kinds_of(row) for row in rows]
        data = [row for row in kinds if "number" in row] or [row for row in kinds if "date" in row]
        skipped = int(_SKIPPED_SHARE * len(data))
        usual: dict[int, Kind] = {}
        for position, column in enumerate(zip_longest(*data[skipped:], fillvalue="blank")):
            filled = Counter(kind for kind in column if kind != "blank")
            if filled.total() >= len(column) / 2:
                usual[position] = max(filled, key=filled.__getitem__)
        return Profile(usual)

    def positions(self, kind: Kind) -> list[int]:
        return [position for position, usual in self.usual.items() if usual == kind]

    def is_data(self, row: Row) -> bool:
        under_dates = self._kinds_under(row, "date")
        under_numbers = self._kinds_under(row, "number")
        if under_dates:
            dated = "date" in under_dates or self._opens_with_year(row)
            return dated and ("number" in under_numbers or not under_numbers)
        if not under_numbers:
            return False
        labelled = self.usual[min(self.usual)] == "text"
        opens_well = under_numbers[0] == "number" or (under_numbers[0] == "blank" and labelled)
        others = under_numbers.count("text") + under_numbers.count("date")
        return opens_well and under_numbers.count("number") > others

    def may_be_data(self, row: Row) -> bool:
        """Whether a row is like the data in all but having values."""
        under_dates = self._kinds_under(row, "date")
        under_numbers = self._kinds_under(row, "number")
        if under_dates:
            return "date" in under_dates and "date" not in under_numbers
        full_length = is_filled(row) and len(row) > max(self.usual, default=0)
        return full_length and set(under_numbers) <= {"number", "blank"} and not self._opens_with_words(row)

    def is_footnote(self, row: Row) -> bool:
        """Whether a row that follows the data is blank, a note or a total."""
        if self._opens_with_words(row):
            return True
        kinds = set(kinds_of(row))
        says_missing = kinds == {"blank"} and is_filled(row)  # such as NA, which is a gap in the data
        return not (says_missing or "number" in kinds or "date" in kinds)

    def _kinds_under(self, row: Row, kind: Kind) -> list[Kind]:
        """What a row has in the columns that are usually of this kind."""
        return [kind_of(row[position]) if position < len(row) else "blank" for position in self.positions(kind)]

    def _opens_with_year(self, row: Row) -> bool:
        """A statistics office may list the years before the months."""
        return self.usual.get(0) == "date" and bool(row) and re.fullmatch(YEAR, row[0]) is not None

    def _opens_with_words(self, row: Row) -> bool:
        """Words where the data has its first date or number."""
        position = next((position for position, cell in enumerate(row) if cell.strip()), None)
        if position is None:
            return False
        if position in self.usual:
            out_of_place = self.usual[position] != "text"
        else:
            out_of_place = position < min(self.usual, default=0)
        cell = row[position].strip()
        return out_of_place and kind_of(cell) == "text" and not re.fullmatch(_GARBLED_VALUE, cell)
