"""Rows that have no time because they are totals, headings or notes."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Ints
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, codes_of, matching
from foretell.tables.cells.numbers import is_numeric, read_column, says_missing
from foretell.tables.cells.words import TOTAL, YEAR
from foretell.tables.journal import Journal, likewise
from foretell.tables.options import ReadOptions

_SUM_TOLERANCE = 1e-3  # relative; allows for values that were rounded after they were added up
_GARBLED_TIME = r"[0-9].*|.{3,9}[0-9]"  # with a digit at one end: more likely a mistyped time than words


def are_totals_or_notes(cells: Cells, timeless: Bools, time: tuple[str, ...], options: ReadOptions) -> Bools:
    """For each row that has no time, whether it is no data either."""
    files = [rows for rows in cells.rows_by_file().values() if timeless[rows].any()]
    return np.concatenate([_in_one_file(cells.take(rows), timeless[rows], time, options) for rows in files])


def _in_one_file(cells: Cells, timeless: Bools, time: tuple[str, ...], options: ReadOptions) -> Bools:
    timed_rows = np.flatnonzero(~timeless)
    timeless_rows = np.flatnonzero(timeless)
    at_foot = timeless_rows > timed_rows.max(initial=0)
    found = _by_their_words(cells.take(timeless_rows), at_foot, time, options)
    if timeless[-1] and not found[-1] and timed_rows.size:
        found[-1] = _ends_in_sum(cells, timed_rows, time, options)
    return found


def without_last_totals(cells: Cells, journal: Journal) -> Cells:
    """With no time to give it away, a total is the last row of a file, if it alone has such a label."""
    if len(cells.columns) < 2:
        return cells
    totals = [int(rows[-1]) for rows in cells.rows_by_file().values() if _ends_in_total(cells.take(rows))]
    if not totals:
        return cells
    label = cells.text(next(iter(cells.columns)), totals[0])
    journal.note(f"Skipped {cells.place(totals[0])}, which is a total: {label!r}.{likewise(len(totals) - 1)}")
    return cells.take(np.delete(np.arange(len(cells)), totals))


def _ends_in_total(cells: Cells) -> bool:
    name = next(iter(cells.columns))
    last = len(cells) - 1
    if not last or not matching(pa.array([cells.text(name, last).lower()]), TOTAL).all():
        return False
    codes = codes_of(cells.columns[name])
    return codes[last] not in codes[:last]


def _by_their_words(timeless: Cells, at_foot: Bools, time: tuple[str, ...], options: ReadOptions) -> Bools:
    """Totals, headings with no number, and labelled figures under the table."""
    says_total = np.zeros(len(timeless), bool)
    has_number = np.zeros(len(timeless), bool)
    for name, column in timeless.columns.items():
        text = as_text(column)
        says_total |= matching(pc.utf8_lower(text), TOTAL)
        if name not in time:
            has_number |= matching(text, r"\W*[0-9].*")
    label = as_text(timeless.columns[time[0]])
    is_words = ~matching(label, _GARBLED_TIME) & ~says_missing(label, options)
    found = says_total | ~has_number | (at_foot & is_words)
    # Years and quarters among finer periods sum those up. One alone may be a slip.
    coarser = matching(label, f"{YEAR}([- ]?Q[1-4])?")
    if len(time) == 1 and coarser.sum() > 1:
        found |= coarser
    return found


def _ends_in_sum(cells: Cells, rows: Ints, time: tuple[str, ...], options: ReadOptions) -> bool:
    """Whether the last row holds the sum of `rows` in some column, to within rounding."""
    for name in cells.columns:
        if name in time or not is_numeric(cells, name, options):
            continue
        values = read_column(cells, name, options, Journal())
        if np.count_nonzero(values[rows]) > 1 and np.isclose(np.nansum(values[rows]), values[-1], rtol=_SUM_TOLERANCE):
            return True
    return False
