"""Shapes each file by itself, since its header may hold its own periods, and then makes one table of them.

A file that is too short to show how it writes dates or numbers is read as those that look like it. One with no header
takes the others', and one with no rows is skipped with a note. A column must have one unit in all the files, and times
a zone in all or in none.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from foretell.core.text import folded
from foretell.errors import DataError
from foretell.tables.cells import Cells
from foretell.tables.journal import Journal
from foretell.tables.opening.stacking import stacked
from foretell.tables.options import FILE_COLUMN, ReadOptions, Roles
from foretell.tables.shaping.outlines import with_labels_filled
from foretell.tables.shaping.wide import Shaped, with_time_down


def as_one_table(parts: Sequence[Cells], options: ReadOptions, journal: Journal) -> Shaped:
    """With a row for each time, and the roles that the user named or that shaping has settled."""
    journals = {part.source: Journal() for part in parts}
    shaped = [_shaped(part, options, journals[part.source]) for part in parts]
    journal.absorb(journals)
    first, named = shaped[0]
    for cells, roles in shaped:
        if _folded_keys(roles) != _folded_keys(named):
            raise DataError(
                f"{cells.source} and {first.source} are not laid out alike. `foretell inspect` shows how each is read. "
                "Save them alike, or name the series' column with --id."
            )
    return stacked([cells for cells, _ in shaped], journal), named


def _shaped(cells: Cells, options: ReadOptions, journal: Journal) -> Shaped:
    cells = with_labels_filled(cells, options, journal)
    if FILE_COLUMN not in options.id or cells.stem is None or cells.lookup(FILE_COLUMN):
        return with_time_down(cells, options, journal)
    other_ids = tuple(name for name in options.id if name != FILE_COLUMN)
    cells, roles = with_time_down(cells, replace(options, id=other_ids), journal)
    names = pa.DictionaryArray.from_arrays(np.zeros(len(cells), np.int32), [cells.stem])
    cells = replace(cells, columns={FILE_COLUMN: pa.chunked_array([names])} | cells.columns)
    return cells, replace(roles, id=(*options.id, *roles.id))


def _folded_keys(roles: Roles) -> list[str]:
    return [folded(name) for name in (*roles.time, *roles.id)]
