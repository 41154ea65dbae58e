"""Tables that give a label once for all the rows under it, as merged cells and pivot tables do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Ints
from foretell.errors import counted
from foretell.tables.cells import Cells, Journal, as_text, flags, is_text, matching
from foretell.tables.numbers import is_numeric
from foretell.tables.options import ReadOptions
from foretell.tables.times.formats import month_numbers
from foretell.tables.words import TOTAL, YEAR


def spelled_out(cells: Cells, options: ReadOptions, journal: Journal) -> Cells:
    """With its labels on every row."""
    if not cells.from_text:
        return cells
    values = {cells.lookup(name) for name in (*options.target, *options.known, *options.past)}
    for name in list(cells.columns)[:-1]:
        if name in values or not _is_merged(cells, name, options):
            break
        filled = flags(pc.not_equal(as_text(cells.columns[name]), ""))
        cells = replace(cells, columns=cells.columns | {name: cells.columns[name].take(_latest(filled))})
        journal.note(f"{name!r} is given once for a run of rows, so {counted((~filled).sum(), 'blank')} repeat it.")
    return cells if options.time else _months_under_years(cells, journal)


def _is_merged(cells: Cells, name: str, options: ReadOptions) -> bool:
    head = cells.columns[name].slice(0, 2)
    if not is_text(head) or list(flags(pc.equal(as_text(head), ""))) != [False, True]:
        return False
    filled = ~matching(pc.utf8_lower(as_text(cells.columns[name])), f"|{TOTAL}")
    return bool(filled.mean() <= 0.5 and not is_numeric(cells, name, options))


def _months_under_years(cells: Cells, journal: Journal) -> Cells:
    """A pivot table by date has a row for each year, and perhaps each quarter, with their sums, above its months."""
    name, *others = cells.columns
    if {"year", "month"} & set(others) or not matching(as_text(cells.columns[name].slice(0, 1)), YEAR).all():
        return cells
    if not month_numbers(as_text(cells.columns[name].slice(1, 2))).any():
        return cells
    labels = pc.utf8_lower(as_text(cells.columns[name]))
    sums = matching(labels, f"{YEAR}|(q|qtr) ?[1-4]|{TOTAL}")
    parts = {"year": labels.take(_latest(matching(labels, YEAR))), "month": labels}
    columns = {part: pa.chunked_array([text]) for part, text in parts.items()}
    journal.note(f"Skipped {counted(sums.sum(), 'row')} of sums over the months, first {cells.place(0)}.")
    return replace(cells, columns=columns | {other: cells.columns[other] for other in others}).take(
        np.flatnonzero(~sums)
    )


def _latest(marked: Bools) -> Ints:
    """For each row, the last marked one up to it."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))
