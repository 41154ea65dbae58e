"""What one cell looks like, before anything is known of its column."""

from __future__ import annotations

import re
from typing import Literal, TypeAlias

from foretell.tables.cells.numbers import NUMBER
from foretell.tables.cells.words import MISSING, MONTHS

Kind: TypeAlias = Literal["blank", "date", "number", "text"]

_LONGEST_VALUE = 50  # characters; a longer cell is prose, and is spared the patterns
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
    lower = cell.lower()
    if lower in MISSING and lower != "x":  # x is also a column's name
        return "blank"
    if len(cell) > _LONGEST_VALUE:
        return "text"
    if _DATE.fullmatch(lower):
        return "date"
    if _NUMBER.fullmatch(cell):
        return "number"
    written = _WRITTEN_DATE.fullmatch(lower)
    return "date" if written and written["month"] in MONTHS else "text"
