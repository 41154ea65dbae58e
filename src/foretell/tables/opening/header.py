"""Finds where the table starts in a file or a sheet, and what its columns are called."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import TypeAlias, final

import numpy as np

from foretell.core.text import folded, shortened
from foretell.errors import counted
from foretell.tables.cells import NoRowsError
from foretell.tables.cells.kinds import kind_of
from foretell.tables.cells.words import END_YEAR, TIME_NAMES, is_time_name, words_of
from foretell.tables.journal import Journal
from foretell.tables.opening.profile import Profile, Row
from foretell.tables.options import ReadOptions

NumberedRows: TypeAlias = dict[int, Row]  # by their numbers from 1, all of one length

HEAD_ROWS = 300  # that are searched: room for a long preamble, and for data under it
_MOST_HEADER_ROWS = 4  # any above these are titles
_MOST_ALIASES = 200  # columns that the other header rows also name; bounds the work on a wide table
_LEADING_COLUMNS = 4  # among which a header is expected to name the time
_NARROW_TABLE = 2  # columns; up to this many, a header may fill one cell, as a title does
_FIRST_HEADER_YEAR = 1800  # lower numbers across the top are more likely values
_YEAR_STEPS = (1, 5, 10)  # between the years across the top
_COMMENT = re.compile(r"#(?![0-9]|N/A)")
_RULER = re.compile(r"[-=_+: ]*")
_TITLES = frozenset({"title", "name", "description", "indicator", "variable", "titel", "titre", "libellé", "título"})
_PARTICULARS = _TITLES | {
    *("unit", "units", "preunit", "source", "release", "updated", "update", "notes", "note", "frequency", "contact"),
    *("cdid", "dataset", "published", "einheit", "quelle", "stand", "unité", "fuente"),
}
_UNITS = re.compile(r"[(\[].*[)\]]|[%°$€£].{0,3}")


@final
@dataclass(frozen=True)
class Header:
    start: int  # the first row of data
    profile: Profile
    names: list[str] = field(default_factory=list)  # empty where there is no header
    aliases: dict[str, int] = field(default_factory=dict)  # the positions of what other header rows say


def find_header(rows: list[Row], source: str, options: ReadOptions, journal: Journal) -> Header:
    rows = [_tidied(row) for row in rows[:HEAD_ROWS]]
    comments = next((index for index, row in enumerate(rows) if not _is_comment(row)), 0)
    profile = Profile.of(rows[comments:])
    start = comments + _start_of_data(rows[comments:], profile, source)
    if comments:  # the last may be the header
        rows[comments - 1] = _without_comment_cell(rows[comments - 1], rows, start)

    above = [index for index in range(start) if not _RULER.fullmatch("".join(rows[index]))]
    candidates = [index for index in above if index >= comments] or above[-1:]
    if _are_particulars([rows[index] for index in candidates], profile):
        particulars = {index + 1: rows[index] for index in candidates}
        return _named_from_particulars(particulars, Header(start, profile), journal)
    indices = _header_rows(rows, candidates, profile)
    if profile.usual.get(0) == "date":
        indices = [index for index in indices if index == indices[-1] or not _has_one_date(rows[index])]
    titles = [index for index in above if index not in indices]
    if titles:
        first = shortened(next(filter(None, rows[titles[0]])))
        journal.note(f"Skipped {counted(len(titles), 'line')} above the table, starting with {first!r}.")
    if not indices:
        journal.decisions["header_row"] = None
        return Header(start, profile)
    width = max(len(rows[index]) for index in indices)
    block = {index + 1: rows[index] + [""] * (width - len(rows[index])) for index in indices}
    return Header(start, profile, _names(block, profile, options, journal), _aliases(block))


def _tidied(row: Row) -> Row:
    """With single spaces, and none around a cell. A row of numbers has none to begin with."""
    has_spaces = len(f"[{''.join(row)}]".split(maxsplit=1)) > 1
    return [" ".join(cell.split()) for cell in row] if has_spaces else row


def _is_comment(row: Row) -> bool:
    return _COMMENT.match(" ".join(row[:2])) is not None


def _without_comment_cell(comment: Row, rows: list[Row], start: int) -> Row:
    """In `# time value`, split at spaces, the # is a cell with no column under it."""
    first, *rest = comment or [""]
    if first == "#" and len(rest) >= len(rows[start]):
        return rest
    return [first, *rest]


def _start_of_data(rows: list[Row], profile: Profile, source: str) -> int:
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise NoRowsError(f"{source} has no rows of data.")
    only_header = NoRowsError(f"{source} has no rows of data, only a header.")
    start = next((index for index in filled if profile.is_data(rows[index])), None)
    if start is None:
        if len(filled) == 1:
            raise only_header
        return filled[0] + 1
    while start > 0 and profile.may_be_data(rows[start - 1]):
        start -= 1

    # Periods across the top are numbers too, but they run in order, and no fuller row of names is above them.
    names_above = start > 0 and _count_distinct(rows[start - 1]) >= _count_distinct(rows[start])
    if names_above or profile.positions("date") or not _are_periods(rows[start]):
        return start
    for index in filled:
        if index > start and (profile.is_data(rows[index]) or profile.may_be_data(rows[index])):
            return start if _are_periods(rows[index]) else index
    if kind_of(rows[start][0]) == "text":
        raise only_header
    return start


def _count_distinct(cells: Row) -> int:
    """Blanks aside."""
    return len(set(cells) - {""})


def _are_periods(row: Row) -> bool:
    """Whether a row's numbers are years, packed dates, or a count from 0 or 1."""
    numbers = [cell for cell in row if kind_of(cell) == "number"]
    if len(numbers) < 2 or not all(re.fullmatch(r"[0-9]{1,8}", cell) for cell in numbers):
        return False
    steps = np.diff([int(cell) for cell in numbers])
    start_with_years = all(_FIRST_HEADER_YEAR <= int(cell[: len("yyyy")]) <= END_YEAR for cell in numbers)
    in_order = (steps > 0).all() or (steps < 0).all()
    if start_with_years and in_order:
        usual_steps = _YEAR_STEPS if len(steps) > 1 else (1,)
        return bool(np.median(np.abs(steps)) in usual_steps or len(numbers[0]) == len("yyyymmdd"))
    return len(numbers) > 2 and numbers[0] in ("0", "1") and bool((steps == 1).all())


def _are_particulars(above: list[Row], profile: Profile) -> bool:
    """Whether lines of "label, value" stand over a column of times, with no header under them."""
    if not above or profile.usual.get(0) == "text" or not _is_particular(above[-1]):
        return False
    if any(_may_be_header(row) for row in above[-_MOST_HEADER_ROWS:]):
        return False
    several = sum(map(_is_particular, above)) > 1
    return several or (profile.usual.get(0) == "date" and _has_one_date(above[-1]))


def _is_particular(row: Row) -> bool:
    """Such as "Unit, %" or "Release date, 14-10-2025"."""
    if not row or folded(row[0]) in TIME_NAMES:
        return False
    return _has_one_date(row) or (bool(_PARTICULARS.intersection(words_of(row[0]))) and not is_time_name(row[0]))


def _has_one_date(row: Row) -> bool:
    """Periods across the top are several."""
    return _count_distinct(row[1:]) == 1 and kind_of(row[1]) == "date"


def _may_be_header(row: Row) -> bool:
    return bool(row) and (not row[0] or is_time_name(row[0])) and not _is_particular(row)


def _named_from_particulars(block: NumberedRows, header: Header, journal: Journal) -> Header:
    """By the line that says what the columns hold, if one does. The labels are no names of the first column."""
    width = max(max(header.profile.usual, default=0) + 1, *map(len, block.values()))
    padding = [""] * width
    values = {number: (row + padding)[1:width] for number, row in block.items()}
    naming = [number for number, cells in values.items() if _are_names(cells)]
    titled = [number for number in naming if _TITLES.intersection(words_of(block[number][0]))]
    chosen = next(iter(titled or naming), None)
    journal.decisions["header_row"] = chosen
    if chosen is None:
        names = ["value"] if width == _NARROW_TABLE else [""] * (width - 1)
        journal.note(f"Skipped {counted(len(block), 'line')} above the table, which has no header.")
    else:
        names = values[chosen]
        journal.note(f"The columns are named from line {chosen}, {shortened(block[chosen][0])!r}.")
    aliases = _aliases({number: ["", *cells] for number, cells in values.items()})
    return replace(header, names=["time", *names], aliases=aliases)


def _are_names(cells: Row) -> bool:
    distinct = _count_distinct(cells) == len(cells)
    return distinct and all(kind_of(cell) == "text" and not _UNITS.fullmatch(cell) for cell in cells)


def _header_rows(rows: list[Row], above: list[int], profile: Profile) -> list[int]:
    """Of the last unbroken run of rows above the data, those that are no title. A title fills one cell."""
    run = _last_unbroken_run(above)[-_MOST_HEADER_ROWS:]
    wide = [index for index in run if len(_over_data(rows[index], profile)) > 1]
    if not run or run[-1] in wide:
        return wide
    last = run[-1]
    if wide:
        return [*wide, last]
    is_title = len(rows[last]) == 1 and len(profile.usual) > 1 and profile.usual.get(0) == "date"
    if len(profile.usual) <= _NARROW_TABLE and not is_title:
        return [last]
    return []


def _last_unbroken_run(indices: list[int]) -> list[int]:
    for position in reversed(range(1, len(indices))):
        if indices[position] != indices[position - 1] + 1:
            return indices[position:]
    return indices


def _over_data(row: Row, profile: Profile) -> Row:
    """A row's filled cells in the columns that the data fills."""
    return [row[position] for position in profile.usual if position < len(row) and row[position]]


def _aliases(block: NumberedRows) -> dict[str, int]:
    if len(block) == 1:
        return {}
    aliases = {}
    for row in block.values():
        for position, cell in enumerate(row[:_MOST_ALIASES]):
            if cell and row.count(cell) == 1:
                aliases[cell] = position
    return aliases


def _names(block: NumberedRows, profile: Profile, options: ReadOptions, journal: Journal) -> list[str]:
    """From the header row that tells the columns apart best; where none does, from all of them together."""
    asked = {folded(name) for name in options.roles.columns}
    best = max(block, key=lambda number: (_merit(block[number], profile, asked), number))
    names = list(block[best])
    value_names = [names[position] for position in profile.positions("number") if 0 < position < len(names)]
    joined = len(block) > 1 and _count_distinct(value_names) < len(value_names)
    journal.decisions["header_row"] = list(block) if joined else best
    if joined:
        names = _joined_names(block)
    elif len(block) > 1:
        journal.note(f"The header has {len(block)} rows; the columns are named from row {best}.")

    # Any row of the header may name the time, or a column that the best row leaves blank.
    for position, kind in profile.usual.items():
        if position >= len(names):
            continue
        from_below = [row[position] for row in reversed(block.values()) if row[position]]
        if kind == "date" and (joined or not is_time_name(names[position])):
            names[position] = next(filter(is_time_name, from_below), names[position])
        if not names[position] and from_below:
            names[position] = from_below[0]
    names[0] = re.sub(r"^# *(?=\w)", "", names[0])
    return names


def _merit(row: Row, profile: Profile, asked: set[str]) -> tuple[int, ...]:
    """How well a row would name the columns, with what counts most first."""
    names = {cell for cell in _over_data(row, profile) if not _UNITS.fullmatch(cell)}
    asked_for = asked & set(map(folded, row))
    words = [name for name in names if kind_of(name) == "text"]
    names_time = any(map(is_time_name, row[:_LEADING_COLUMNS]))
    return len(names), len(asked_for), len(words), names_time


def _joined_names(block: NumberedRows) -> list[str]:
    *upper, last = block.values()
    groups = [_unmerged(row) for row in upper if any(row[1:])]
    return [" ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*groups, last, strict=True)]


def _unmerged(row: Row) -> Row:
    """A merged cell has its text in its first column only."""
    return list(accumulate(row, lambda left, cell: str(cell or left)))
