"""Tables that give a label once for all the rows under it, as merged cells and pivot tables do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.errors import counted
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, is_blank, is_text, latest_marked, matching
from foretell.tables.cells.formats import month_numbers
from foretell.tables.cells.numbers import is_numeric
from foretell.tables.cells.words import TOTAL, YEAR
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions

_MOST_FILLED = 0.5  # of a merged column's cells, since each label spans two rows or more


def with_labels_filled(cells: Cells, options: ReadOptions, journal: Journal) -> Cells:
    """The table with its labels on every row."""
    if not cells.from_text:
        return cells
    value_columns = {cells.lookup(name) for name in (*options.target, *options.known, *options.past)}
    for name in list(cells.columns)[:-1]:
        if name in value_columns or not _is_merged(cells, name, options):
            break
        blank = is_blank(cells.columns[name])
        filled_down = cells.columns[name].take(latest_marked(~blank))
        cells = replace(cells, columns=cells.columns | {name: filled_down})
        journal.note(f"{name!r} is given once for a run of rows, so {counted(blank.sum(), 'blank')} repeat it.")
    if not options.time and _has_months_under_years(cells):
        return _with_year_and_month(cells, journal)
    return cells


def _is_merged(cells: Cells, name: str, options: ReadOptions) -> bool:
    column = cells.columns[name]
    if not is_text(column) or is_blank(column[:2]).tolist() != [False, True]:
        return False
    filled = ~matching(pc.utf8_lower(as_text(column)), f"|{TOTAL}")
    return bool(filled.mean() <= _MOST_FILLED and not is_numeric(cells, name, options))


def _has_months_under_years(cells: Cells) -> bool:
    """A pivot table by date has a row for each year, and perhaps each quarter, with their sums, above its months."""
    name, *others = cells.columns
    if "year" in others or "month" in others:
        return False
    first_labels = as_text(cells.columns[name][:3])  # a year, and then a month, or a quarter and a month
    return bool(matching(first_labels[:1], YEAR).all() and month_numbers(first_labels[1:]).any())


def _with_year_and_month(cells: Cells, journal: Journal) -> Cells:
    name, *others = cells.columns
    labels = pc.utf8_lower(as_text(cells.columns[name]))
    years = labels.take(latest_marked(matching(labels, YEAR)))
    columns = {"year": pa.chunked_array([years]), "month": pa.chunked_array([labels])}
    columns |= {other: cells.columns[other] for other in others}
    sums = matching(labels, f"{YEAR}|(q|qtr) ?[1-4]|{TOTAL}")
    journal.note(f"Skipped {counted(sums.sum(), 'row')} of sums over the months, first {cells.place(0)}.")
    return replace(cells, columns=columns).take(np.flatnonzero(~sums))
