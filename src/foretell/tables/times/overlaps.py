"""Rows that two exports both hold, which adding up would count twice."""

from __future__ import annotations

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import Times
from foretell.errors import counted
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, codes_of
from foretell.tables.cells.stamps import Stamps
from foretell.tables.journal import Journal
from foretell.tables.roles.series import combined_codes


def without_overlaps(cells: Cells, stamps: Stamps, time: tuple[str, ...], journal: Journal) -> tuple[Cells, Stamps]:
    """Two files overlap if, over the times that both cover, one has every row of the other.

    Rows that are alike only here and there may be so by chance, as two shops' sales are, and they are all kept.
    """
    files = cells.file_numbers()
    times = stamps.instants[stamps.codes]
    sources = _first_files(cells, stamps, time, files)
    is_repeat = sources != files
    is_overlap = np.zeros(len(cells), bool)
    rows_of = cells.rows_by_file()
    for later, earlier in np.unique(np.column_stack([files, sources])[is_repeat], axis=0).tolist():
        rows = rows_of[later]
        if _overlap(times[rows], is_repeat[rows], times[rows_of[earlier]]):
            is_overlap[rows[sources[rows] == earlier]] = True
    outcomes = {
        "Left out {} that an earlier file has too, first {}.": is_overlap,
        "Counted {} that an earlier file has too, first {}, since the files differ over those times.": (
            is_repeat & ~is_overlap
        ),
    }
    for sentence, chosen in outcomes.items():
        if chosen.any():
            journal.note(sentence.format(counted(chosen.sum(), "row"), cells.place(int(chosen.argmax()))))
    kept = np.flatnonzero(~is_overlap)
    return cells.take(kept), stamps.take(kept)


def _first_files(cells: Cells, stamps: Stamps, time: tuple[str, ...], files: Ints) -> Ints:
    """For each row, the first file that has the same. A row that a file has twice takes two to match it."""
    shared = [name for name in cells.columns if name not in time and all(name in file.columns for file in cells.files)]
    contents = combined_codes([stamps.codes, *(codes_of(as_text(cells.columns[name])) for name in shared)])
    copy_numbers = pd.Series(contents).groupby([contents, files]).cumcount().to_numpy()
    return pd.Series(files).groupby([contents, copy_numbers]).transform("first").to_numpy()


def _overlap(times: Times, is_repeat: Bools, earlier_times: Times) -> bool:
    """An export may be cut in the middle of a day, so the first and last times count only if there are no others."""
    first = max(times.min(), earlier_times.min())
    last = min(times.max(), earlier_times.max())
    shared = (times > first) & (times < last)
    earlier_shared = (earlier_times > first) & (earlier_times < last)
    if not (shared.any() and earlier_shared.any()):
        shared = (times >= first) & (times <= last)
        earlier_shared = (earlier_times >= first) & (earlier_times <= last)
    return bool(is_repeat[shared].sum() >= min(shared.sum(), earlier_shared.sum()))
