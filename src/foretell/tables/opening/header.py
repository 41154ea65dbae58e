"""Finds where the table starts in a file or a sheet, and what its columns are called."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import accumulate
from typing import final

import numpy as np

from foretell.core.text import shortened
from foretell.errors import DataError, counted
from foretell.tables.cells import Journal, folded
from foretell.tables.opening.kinds import Profile, Row, kind_of
from foretell.tables.options import ReadOptions
from foretell.tables.times.finding import is_time_name

HEAD = 300  # the rows that are searched
_COMMENT = re.compile(r"#(?![0-9]|N/A)")
_RULER = re.compile(r"[-=_+: ]*")
_UNITS = re.compile(r"[(\[].*[)\]]|[%°$€£].{0,3}")


@final
@dataclass(frozen=True)
class Header:
    start: int  # the first row of data
    profile: Profile
    names: list[str] = field(default_factory=list)  # empty where there is no header
    aliases: dict[str, int] = field(default_factory=dict)  # the positions of what other header rows say


def find_header(rows: list[Row], source: str, options: ReadOptions, journal: Journal) -> Header:
    rows = [[" ".join(cell.split()) for cell in row] for row in rows[:HEAD]]
    comments = next((index for index, row in enumerate(rows) if not _COMMENT.match(" ".join(row[:2]))), 0)
    profile = Profile.of(rows[comments:])
    start = comments + _start_of_data(rows[comments:], profile, source)
    if comments:  # the last may be the header
        first, *rest = rows[comments - 1] or [""]
        rows[comments - 1] = rest if first == "#" and len(rest) >= len(rows[start]) else [first, *rest]
    above = [index for index in range(start) if not _RULER.fullmatch("".join(rows[index]))]
    block = _header_rows(rows, [index for index in above if index >= comments] or above[-1:], profile)
    if titles := [index for index in above if index not in block]:
        first = shortened(next(filter(None, rows[titles[0]])))
        journal.note(f"Skipped {counted(len(titles), 'line')} above the table, starting with {first!r}.")
    journal.decisions["header_row"] = None
    if not block:
        return Header(start, profile)
    width = max(len(rows[index]) for index in block)
    padded = {index + 1: rows[index] + [""] * (width - len(rows[index])) for index in block}
    aliases = {cell: row.index(cell) for row in padded.values() for cell in row[:200] if cell and row.count(cell) == 1}
    return Header(start, profile, _names(padded, profile, options, journal), aliases if len(block) > 1 else {})


def _start_of_data(rows: list[Row], profile: Profile, source: str) -> int:
    filled = [index for index, row in enumerate(rows) if any(row)]
    start = next((index for index in filled if profile.is_data(rows[index])), None)
    if start is None and len(filled) < 2:
        raise DataError(f"{source} has no rows of data{', only a header' * bool(filled)}.")
    if start is None:
        return filled[0] + 1
    while start and profile.may_be_data(rows[start - 1]):
        start -= 1
    # Periods across the top are numbers too, but they run in order, and no fuller row of names is above them.
    named = start > 0 and len({*rows[start - 1]} - {""}) >= len({*rows[start]} - {""})
    if not named and not profile.positions("date") and _are_periods(rows[start]):
        below = (index for index in filled if index > start)
        data = next(
            (index for index in below if profile.is_data(rows[index]) or profile.may_be_data(rows[index])), None
        )
        if data is None and kind_of(rows[start][0]) == "text":
            raise DataError(f"{source} has no rows of data, only a header.")
        start = start if data is None or _are_periods(rows[data]) else data
    return start


def _are_periods(row: Row) -> bool:
    numbers = [cell for cell in row if kind_of(cell) == "number"]
    if len(numbers) < 2 or not all(re.fullmatch(r"[0-9]{1,8}", cell) for cell in numbers):
        return False
    steps = np.diff([int(cell) for cell in numbers])
    if all(1800 <= int(cell[:4]) <= 2200 for cell in numbers) and abs(np.sign(steps).sum()) == len(steps):
        return bool(np.median(np.abs(steps)) in ((1, 5, 10) if len(steps) > 1 else (1,)) or len(numbers[0]) == 8)
    return len(numbers) > 2 and numbers[0] in ("0", "1") and bool((steps == 1).all())


def _header_rows(rows: list[Row], above: list[int], profile: Profile) -> list[int]:
    """Of the last unbroken run of rows above the data, those that are no title. A title fills one cell."""
    run = [index for rank, index in enumerate(above) if above[-1] - index == len(above) - 1 - rank][-4:]
    wide = [index for index in run if sum(bool(cell) for at, cell in enumerate(rows[index]) if at in profile.usual) > 1]
    if not run or run[-1] in wide:
        return wide
    last = rows[run[-1]]
    title = len(last) == 1 and len(profile.usual) > 1 and profile.usual.get(0) == "date"
    return wide + run[-1:] if wide or (len(profile.usual) < 3 and not title) else []


def _unmerged(row: Row) -> Row:
    """A merged cell has its text in its first column only."""
    return list(accumulate(row, lambda left, cell: str(cell or left)))


def _names(block: dict[int, Row], profile: Profile, options: ReadOptions, journal: Journal) -> list[str]:
    """From the header row that tells the columns apart best; where none does, from all of them together."""
    asked = {folded(name) for name in options.named}

    def merit(number: int) -> tuple[int, ...]:
        row = block[number]
        cells = {row[at] for at in profile.usual if at < len(row) and row[at] and not _UNITS.fullmatch(row[at])}
        words = [kind_of(cell) for cell in cells].count("text")
        return len(cells), len(asked & set(map(folded, row))), words, any(map(is_time_name, row[:4])), number

    best = max(block, key=merit)
    names = list(block[best])
    of_values = [names[at] for at in profile.positions("number") if 0 < at < len(names)]
    joined = len(block) > 1 and len(set(of_values) - {""}) < len(of_values)
    journal.decisions["header_row"] = list(block) if joined else best
    if joined:
        *upper, last = block.values()
        spans = [_unmerged(row) for row in upper if any(row[1:])]
        names = [" ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*spans, last, strict=True)]
    elif len(block) > 1:
        journal.note(f"The header has {len(block)} rows; the columns are named from row {best}.")
    for at in (at for at in profile.usual if at < len(names)):
        others = [row[at] for row in reversed(block.values()) if row[at]]
        if profile.usual[at] == "date" and (joined or not is_time_name(names[at])):
            names[at] = next(filter(is_time_name, others), names[at])
        names[at] = names[at] or next(iter(others), "")
    return [re.sub(r"^# *(?=\w)", "", names[0]), *names[1:]]
