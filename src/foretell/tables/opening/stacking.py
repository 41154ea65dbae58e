"""The tables of several files, one under another as one table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from foretell.core.text import folded
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells, File
from foretell.tables.cells.words import UNNAMED
from foretell.tables.journal import Journal
from foretell.tables.opening.column_types import end_to_end

_MOST_NAMED = 3  # files that a table is called after


def stacked(parts: Sequence[Cells], journal: Journal) -> Cells:
    """Columns are matched by name, whatever their order, case and spacing. One that a file lacks is blank there."""
    if len(parts) == 1:
        return parts[0]
    parts = _with_names_alike(parts)
    names = list(dict.fromkeys(name for part in parts for name in part.columns))
    columns = {
        name: end_to_end([part.columns.get(name, pa.chunked_array([pa.nulls(len(part))])) for part in parts])
        for name in names
    }
    files = []
    lines = []
    before = 0
    for part in parts:
        files.append(File(part.source, part.row_word, part.separator, tuple(part.columns), before))
        lines.append(before + part.line(np.arange(len(part))))
        before = int(lines[-1].max())
    cells = Cells(
        _called([part.source for part in parts]),
        columns,
        lines=np.concatenate(lines),
        separator=parts[0].separator,
        from_text=any(part.from_text for part in parts),
        aliases={alias: name for part in parts for alias, name in part.aliases.items()},
        files=tuple(files),
    )
    if differences(cells):
        journal.note(f"{differences(cells)} A column is blank in the rows of a file that lacks it.")
    return cells


def differences(cells: Cells) -> str:
    """A sentence on the columns that some of the files lack; empty if there are none."""
    lacking: dict[tuple[str, ...], list[str]] = {}
    for name in cells.columns:
        sources = tuple(file.source for file in cells.files if name not in file.columns)
        if sources:
            lacking.setdefault(sources, []).append(name)
    if not lacking:
        return ""
    cases = [f"no {listed(names, _MOST_NAMED)} in {_called(sources)}" for sources, names in lacking.items()]
    rest = "; and more" if len(cases) > _MOST_NAMED else ""
    return f"The files' columns differ: {'; '.join(cases[:_MOST_NAMED])}{rest}."


def require_in_each_file(cells: Cells, *choices: Sequence[str]) -> None:
    """Refuses a file that has none of the columns of some choice."""
    for file in cells.files:
        for names in choices:
            if not any(name in file.columns for name in names):
                raise DataError(
                    f"{file.source} has no column {listed(names)}, as other files do. Its columns are "
                    f"{listed(file.columns)}. Rename the column, or leave the file out."
                )


def _with_names_alike(parts: Sequence[Cells]) -> list[Cells]:
    """Each column under the first spelling of its name. A file with no header takes that of the first with one."""
    header = next((list(part.columns) for part in parts if _has_header(part)), [])
    spellings: dict[str, str] = {}
    renamed = []
    for part in parts:
        names = list(part.columns)
        if len(names) == len(header) and not _has_header(part):
            names = header
        elif len(set(map(folded, names))) == len(names):
            names = [spellings.setdefault(folded(name), name) for name in names]
        renamed.append(replace(part, columns=dict(zip(names, part.columns.values(), strict=True))))
    return renamed


def _has_header(part: Cells) -> bool:
    return list(part.columns) != ["value"] and not all(re.fullmatch(UNNAMED, name) for name in part.columns)


def _called(sources: Sequence[str]) -> str:
    if len(sources) <= _MOST_NAMED:
        return " + ".join(sources)
    return f"{sources[0]} + {counted(len(sources) - 1, 'more file')}"
