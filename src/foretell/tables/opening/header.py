"""Finds the table among the titles, header rows and footnotes of a file or a sheet."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import accumulate, zip_longest
from typing import TypeAlias, final

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.errors import DataError
from foretell.tables.cells import Cells, Journal, counted, flags, folded, is_text, matching, named_columns, shortened
from foretell.tables.numbers import NUMBER
from foretell.tables.options import ReadOptions
from foretell.tables.times.finding import is_time_name
from foretell.tables.words import MISSING, MONTHS, TOTAL

Rows: TypeAlias = list[list[str]]

HEAD = 200  # rows in which the table must start
MOST_CELLS = 100_000_000  # in a sheet, or in a text file whose rows have to be padded to one length
_NUMBER = re.compile(NUMBER)
_DATE = re.compile(
    r"(?i)'?(?:\d{1,4}[-/年]\d{1,2}(?![\d.]*[a-su-z%])|\d{1,4}\.\d{1,2}\.\d{2,4}\b|\d{4} ?年|\d{1,2}:\d\d|\d{8}t).*"
    r"|(?:\d{4}[- ]?[qmwhst]|fy ?)\d{1,4}(?:-\d)?|(?:[qhtw]\d\d?[-/ ']+|\dq[-/ ']*)\d{2,4}"
)
_RULER = re.compile(r"[-=_+: ]*")
_UNITS = re.compile(r"[(\[].*[)\]]|[%°$€£].{0,3}")


@final
@dataclass(frozen=True)
class Header:
    start: int  # the first row of data
    names: list[str]  # empty where there is no header
    aliases: dict[str, int] = field(default_factory=dict)


def kind_of(cell: str) -> str:
    """Blank, date, number or text, as an initial."""
    cell = cell.strip()
    if cell.lower() in MISSING and cell.lower() != "x":
        return "b"
    if _DATE.fullmatch(cell):
        return "d"
    if _NUMBER.fullmatch(cell):
        return "n"
    words = re.findall(r"[^\W\d_]+", cell.lower())
    return (
        "d"
        if 0 < len(words) < 5
        and len(cell) < 40
        and any(word in MONTHS for word in words[:2])
        and re.search(r"\d\d", cell)
        and len(max(words, key=len)) < 11
        and (len(words) == 1 or ":" in cell or "," in cell or "de" in words)
        else "t"
    )


def find_header(rows: Rows, source: str, options: ReadOptions, journal: Journal) -> Header:
    """Most rows with a number in them are data. They show what each column holds, and so where the data starts."""
    rows = [[cell.strip() for cell in row] for row in rows[:HEAD]]
    kinds = [[kind_of(cell) for cell in row[:40]] for row in rows]
    data = [row for row in kinds if "n" in row] or [row for row in kinds if "d" in row]
    if not data:
        filled = [index for index, row in enumerate(rows) if any(row)]
        if len(filled) < 2:
            raise DataError(f"{source} has no rows of data{', only a header' * bool(filled)}.")
        return Header(filled[0] + 1, rows[filled[0]])
    usual = {}
    for index, column in enumerate(zip_longest(*data[len(data) // 4 :], fillvalue="b")):
        kind, count = Counter(column).most_common(1)[0]
        if kind != "b" and count >= len(column) / 2:
            usual[index] = kind
    start = next((index for index, row in enumerate(kinds) if _is_data(row, usual)), kinds.index(data[0]))
    while start and any(rows[start - 1]) and _is_data_without_values(kinds[start - 1], usual):
        start -= 1
    if start + 1 < len(rows) and _counts_periods(rows[start], rows[start + 1], usual):
        start += 1

    above = [index for index in range(start) if not _RULER.fullmatch("".join(rows[index]))]
    block = [index for rank, index in enumerate(above) if above[-1] - index == len(above) - 1 - rank][-4:]
    spread = {
        index: sum(bool(cell) for position, cell in enumerate(rows[index]) if position in usual) for index in block
    }
    # A title fills one cell. So does the header of one column, or of a time and one column.
    block = [
        index for index in block if spread[index] > 1 or (index == block[-1] and (len(usual) < 3 or len(block) > 1))
    ]
    if (
        len(usual) > 1
        and len(block) == 1
        and len(rows[block[0]]) == 1
        and " " in rows[block[0]][0]
        and usual.get(0) == "d"
    ):
        block = []
    header = _names(rows, block, usual, options, journal) if block else Header(start, [])
    titles = [index for index in above if index not in block]
    journal.decisions.setdefault("header_row", None)
    if titles:
        first = shortened(next(cell for cell in rows[titles[0]] if cell))
        journal.note(f"Skipped {counted(len(titles), 'line')} above the table, starting with {first!r}.")
    return replace(header, start=start)


def cells_of(rows: Rows, lines: list[int], header: Header, like: Cells, journal: Journal) -> Cells:
    """The rows under a header as columns of text. `like` has the source's particulars and no columns."""
    rows, lines = rows[header.start :], lines[header.start :]
    end = len(rows)
    while end > 1 and not {"n", "d"} & {kind_of(cell) for cell in rows[end - 1][:1] + rows[end - 1][1:40]}:
        if rows[end - 1] and not any(kind_of(cell) == "t" for cell in rows[end - 1]) and any(rows[end - 1]):
            break  # marks for missing values
        end -= 1
    if footer := [index for index in range(end, len(rows)) if any(cell.strip() for cell in rows[index])]:
        first = shortened(next(cell for cell in rows[footer[0]] if cell.strip()))
        journal.note(f"Skipped {counted(len(footer), 'line')} below the table, starting with {first!r}.")
    rows, lines, names = rows[:end], lines[:end], header.names
    if names and all(len(row) == len(names) + 1 and row[0] == str(index) for index, row in enumerate(rows[:3], 1)):
        names = ["", *names]  # R gives its row numbers no name
    for line, row in zip(lines, rows, strict=True) if names else ():
        if (
            len(row) > len(names)
            and any(cell.strip() for cell in row[len(names) :])
            and kind_of(row[0]) + kind_of(row[-1]) != "tt"
        ):
            raise DataError(
                f"{like.source}, {like.row_word} {line}: {shortened((like.separator or ',').join(row))!r} has {len(row)} cells "
                f"under a header of {len(names)}. Quote any cell that holds the separator, or give --separator."
            )
    width = len(names) or max(map(len, rows))
    if width * len(rows) > MOST_CELLS:
        raise DataError(
            f"{like.source} would have more than {MOST_CELLS:,} cells. Save it as a long CSV or as Parquet."
        )
    columns = [
        pa.chunked_array([pa.array(column, pa.string())])
        for _, column in zip(range(width), zip_longest(*rows, fillvalue=""), strict=False)
    ]
    columns += [pa.chunked_array([pa.array([""] * len(rows), pa.string())])] * (width - len(columns))
    return under_header(columns, replace(header, names=names), replace(like, lines=np.array(lines)), journal)


def under_header(columns: list[pa.ChunkedArray], header: Header, like: Cells, journal: Journal) -> Cells:
    """Names the columns, and drops blank rows and columns, repeats of the header, and totals at the foot."""
    names = header.names or [""] * len(columns)
    kept = [index for index, column in enumerate(columns) if names[index] or not _blank(column).all()]
    if not header.names and len(kept) == 1:
        names[kept[0]] = "value"
    everything = list(named_columns(list(zip(names, columns, strict=True))).items())
    aliases = {alias: everything[index][0] for alias, index in header.aliases.items()}
    cells = replace(like, columns=dict(everything[index] for index in kept), aliases=aliases)
    if not cells.columns or not len(cells):
        raise DataError(f"{like.source} has no rows of data.")
    drop = np.ones(len(cells), bool)
    for column in sorted(cells.columns.values(), key=is_text):
        if (drop := drop & _blank(column)).sum() == 0:
            break
    if len(cells.columns) == 1 and drop.mean() < 0.4:  # among single values, a blank line is a gap
        drop[: len(drop) - int((~drop[::-1]).argmax())] = False
    if header.names and all(map(is_text, columns)):
        repeats = [flags(pc.equal(columns[index], names[index])) for index in kept[:3] if names[index]]
        drop |= np.all(repeats, axis=0) if repeats else False
    first = next(iter(cells.columns))
    label = cells.columns[first]
    if is_text(label) and len(rows := np.flatnonzero(~drop[-10:]) + max(0, len(cells) - 10)) > 2:
        text = pc.utf8_lower(label.take(rows).cast(pa.string()))
        # Only under numbers is "Total" sure to be no series' name. Under dates it goes with the other strays.
        if kind_of(cells.text(first, 0)) == "n" and (total := matching(text, TOTAL)).any():
            journal.note(f"Skipped {counted(total.sum(), 'row')} of totals, first {cells.place(rows[total][0])}.")
            drop[rows[total]] = True
    if drop.all():
        raise DataError(f"{like.source} has no rows of data.")
    return cells.take(np.flatnonzero(~drop)) if drop.any() else cells


def _blank(column: pa.ChunkedArray) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    if not is_text(column):
        return flags(column.is_null()) if column.null_count else np.zeros(len(column), bool)
    return flags(pc.equal(pc.utf8_trim_whitespace(column.cast(pa.string())), ""))


def _typed_pairs(row: str | list[str], usual: dict[int, str]) -> list[tuple[str, str]]:
    """For the columns of numbers or dates, the kind expected and the kind found."""
    return [(kind, row[index] if index < len(row) else "b") for index, kind in usual.items() if kind != "t"]


def _is_data(row: list[str], usual: dict[int, str]) -> bool:
    pairs = _typed_pairs(row, usual)
    if "d" in usual.values():
        return ("d", "d") in pairs and (("n", "n") in pairs or "n" not in usual.values())
    leads = not pairs or pairs[0][1] == "n" or (pairs[0][1] == "b" and usual[min(usual)] == "t")
    return leads and pairs.count(("n", "n")) > pairs.count(("n", "t")) + pairs.count(("n", "d"))


def _is_data_without_values(row: list[str], usual: dict[int, str]) -> bool:
    pairs = _typed_pairs(row, usual)
    if "d" in usual.values():
        return ("d", "d") in pairs and ("n", "d") not in pairs
    return (
        len(row) > max(usual, default=0)
        and all(found in "nb" for _, found in pairs)
        and (row[0] != "t" or usual.get(0) == "t")
    )


def _counts_periods(row: list[str], following: list[str], usual: dict[int, str]) -> bool:
    """Whether a row of numbers is a header after all: years or steps in order, over rows that are not."""

    def counts(cells: list[str]) -> bool:
        whole = [
            int(cell)
            for cell in cells[min(index for index in usual if usual[index] == "n") :]
            if re.fullmatch(r"[0-9]{1,8}", cell)
        ]
        steps = np.diff(whole)
        if (
            len(whole) < 2
            or len(whole) < sum(kind_of(cell) == "n" for cell in cells)
            or not ((steps > 0).all() or (steps < 0).all())
        ):
            return False
        years = all(1800 <= int(str(number)[:4]) <= 2200 for number in whole)
        if years and (len(whole) > 2 or abs(steps[0]) == 1):
            return bool(np.median(np.abs(steps)) in (1, 5, 10) or min(whole) > 10**7)
        return len(whole) > 2 and whole[0] in (0, 1) and bool((steps == 1).all())

    return "n" in usual.values() and "d" not in usual.values() and counts(row) and not counts(following)


def _names(rows: Rows, block: list[int], usual: dict[int, str], options: ReadOptions, journal: Journal) -> Header:
    """From the header row that tells the columns apart best; where none does, from several together."""
    asked = {folded(name) for name in options.named}

    def merit(index: int) -> tuple[int, ...]:
        cells = [cell for cell in rows[index] if cell and not _UNITS.fullmatch(cell)]
        own = {cell for position, cell in enumerate(rows[index]) if position in usual and cell in cells}
        return len(own), len(asked & set(map(folded, cells))), any(map(is_time_name, cells[:2])), index

    best = max(block, key=merit)
    width = max(len(rows[index]) for index in block)
    padded = {
        index: [" ".join(cell.split()) for cell in rows[index]] + [""] * (width - len(rows[index])) for index in block
    }
    names = padded[best]
    values = [names[position] for position in usual if usual[position] == "n" and position < width]
    used = [best]
    if len(set(values) - {""}) < len(values) - (not names[0]) and len(block) > 1:
        # A merged cell has its text in its first column only.
        spans = [
            list(accumulate(padded[index], lambda left, cell: cell or left))
            for index in block[:-1]
            if len(set(padded[index][1:])) > 1
        ]
        last = padded[block[-1]] if any(padded[block[-1]][1:]) else [""] * width
        names, used = [" ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*spans, last, strict=True)], block
    aliases = {
        cell: position
        for index in block
        for position, cell in enumerate(padded[index])
        if cell and padded[index].count(cell) == 1
    }
    for position in range(width):
        others = [padded[index][position] for index in reversed(block) if padded[index][position]]
        if usual.get(position) == "d" and (len(used) > 1 or not is_time_name(names[position])):
            names[position] = next(filter(is_time_name, others), names[position])
        names[position] = names[position] or (others[0] if others and position in usual else "")
    if names and block == [best]:
        names[0] = re.sub(r"^# *(?=\w)", "", names[0])
    journal.decisions["header_row"] = best + 1 if len(used) == 1 else [index + 1 for index in used]
    if len(block) > len(used):
        journal.note(f"The header has {len(block)} rows; the columns are named from row {best + 1}.")
    return Header(0, names, aliases)
