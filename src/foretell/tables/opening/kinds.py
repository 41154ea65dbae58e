"""Tells rows of data from titles, headers and footnotes by the kinds of their cells."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, TypeAlias, final

from foretell.tables.numbers import NUMBER
from foretell.tables.words import MISSING, MONTHS, YEAR

Kind: TypeAlias = Literal["blank", "date", "number", "text"]
Row: TypeAlias = list[str]

_COLUMNS = 40  # that are enough to tell what a row is
_NUMBER = re.compile(NUMBER)
_DATE = re.compile(
    r"'?(\d{1,4}[-/年]\d{1,2}(?![\d.]*[a-su-z%])|\d{1,4}\.\d{1,2}\.\d{2,4}\b|\d{4} ?年|\d{1,2}:\d\d|\d{8}t).*"
    r"|(\d{4}[- ]?[qmwhst]|fy ?)\d{1,4}(-\d)?|([qhtw]\d\d?[-/ ']+|\dq[-/ ']*)\d{2,4}"
)
_WRITTEN_DATE = re.compile(
    r"(?=.*\d\d)(?:[a-z]{3,9}\.?,? )??(?:\d+(?:st|nd|rd|th|er)?\W*(?:de )?)?(?P<month>[^\W\d_]{3,10})\W*(?:de )?"
    r"(?:\d+(?:st|nd|rd|th)?\W*){0,6}(?: [a-z]{2,4})?"
)


def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    folded = cell.lower()
    if folded in MISSING and folded != "x":
        return "blank"
    if len(cell) > 50:
        return "text"
    if _DATE.fullmatch(folded):
        return "date"
    if _NUMBER.fullmatch(cell):
        return "number"
    written = _WRITTEN_DATE.fullmatch(folded)
    return "date" if written and written["month"] in MONTHS else "text"


def kinds_of(row: Row) -> list[Kind]:
    return [kind_of(cell) for cell in row[:_COLUMNS]]


@final
@dataclass(frozen=True)
class Profile:
    """What a row of data looks like: the usual kind in each column that is usually filled."""

    usual: dict[int, Kind]

    @staticmethod
    def of(rows: list[Row]) -> Profile:
        """Most rows with a number in them are data."""
        kinds = [kinds_of(row) for row in rows]
        data = [row for row in kinds if "number" in row] or [row for row in kinds if "date" in row]
        usual: dict[int, Kind] = {}
        for position, column in enumerate(zip_longest(*data[len(data) // 4 :], fillvalue="blank")):
            filled = Counter(kind for kind in column if kind != "blank")
            if filled.total() >= len(column) / 2:
                usual[position] = filled.most_common(1)[0][0]
        return Profile(usual)

    def positions(self, kind: Kind) -> list[int]:
        return [position for position, usual in self.usual.items() if usual == kind]

    def is_data(self, row: Row) -> bool:
        dates, numbers = self._found(row, "date"), self._found(row, "number")
        if dates:  # a statistics office may list the years before the months
            dated = "date" in dates or (
                0 in self.positions("date") and re.fullmatch(YEAR, "".join(row[:1])) is not None
            )
            return dated and ("number" in numbers or not numbers)
        labelled = self.usual.get(min(self.usual, default=0)) == "text"
        leads = numbers[:1] == ["number"] or (numbers[:1] == ["blank"] and labelled)
        return leads and numbers.count("number") > numbers.count("text") + numbers.count("date")

    def may_be_data(self, row: Row) -> bool:
        """Whether a row is like the data in all but having values."""
        dates, numbers = self._found(row, "date"), self._found(row, "number")
        if dates:
            return "date" in dates and "date" not in numbers
        whole = any(cell.strip() for cell in row) and len(row) > max(self.usual, default=0)
        return whole and set(numbers) <= {"number", "blank"} and not self._opens_with_words(row)

    def is_footnote(self, row: Row) -> bool:
        """Whether a row that follows the data is blank, a note or a total."""
        kinds = set(kinds_of(row))
        marks_only = kinds == {"blank"} and any(cell.strip() for cell in row)
        return self._opens_with_words(row) or not (kinds & {"number", "date"} or marks_only)

    def _found(self, row: Row, kind: Kind) -> list[Kind]:
        return [kind_of(row[position]) if position < len(row) else "blank" for position in self.positions(kind)]

    def _opens_with_words(self, row: Row) -> bool:
        """Words where the data has its first date or number."""
        position, cell = next(((index, cell.strip()) for index, cell in enumerate(row) if cell.strip()), (0, ""))
        expected = self.usual.get(position, "number" if position < min(self.usual, default=0) else "text")
        return expected != "text" and kind_of(cell) == "text" and not re.fullmatch(r"\d.{0,19}|.{3,9}\d", cell)
