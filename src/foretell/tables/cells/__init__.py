"""Named columns whose meaning is not yet known. The files beside this one read cells as numbers, dates and words."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, final

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Ints
from foretell.core.text import folded, shortened
from foretell.errors import DataError, did_you_mean, listed
from foretell.tables.cells.arrow import GUARD, as_text, is_text

SAMPLE_ROWS = 200  # enough to tell what a column holds
_SAMPLE_RUNS = 4  # a sample is a few runs of neighbouring rows, so that it also shows how they follow each other
MOST_LISTED_COLUMNS = 30  # in a message that asks the user to choose one


class NoRowsError(DataError):
    """A file that is empty, or has only a header. Among several, it is passed over."""


@final
class File(NamedTuple):
    """One of several that make a table."""

    source: str
    row_word: str
    separator: str | None
    columns: tuple[str, ...]
    lines_before: int  # the table's lines are numbered on through its files


@final
@dataclass(frozen=True, eq=False)
class Cells:
    source: str
    columns: dict[str, pa.ChunkedArray]
    lines: Ints | int = 1  # each row's number in the source, or the first's where they run on
    row_word: str = "row"
    separator: str | None = None  # of a text file, where it hints at the decimal mark
    from_text: bool = False  # so the columns' types are not the user's choice
    aliases: dict[str, str] = field(default_factory=dict)  # what other header rows call a column
    stem: str | None = None  # the file's name, without its extension
    files: tuple[File, ...] = ()  # where there are several

    def __len__(self) -> int:
        first_column = next(iter(self.columns.values()), ())
        return len(first_column)

    def take(self, rows: Ints) -> Cells:
        is_run = len(rows) > 0 and bool((np.diff(rows) == 1).all())
        if is_run and len(rows) == len(self):
            return self
        if is_run:
            columns = {name: column.slice(int(rows[0]), len(rows)) for name, column in self.columns.items()}
        else:
            columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.line(rows))

    def line(self, rows: Any) -> Any:
        """The number in the source of a row, or of each of an array of rows."""
        return self.lines + rows if isinstance(self.lines, int) else self.lines[rows]

    def place(self, row: int) -> str:
        """Such as "line 7", or "line 7 of may.csv"."""
        line = self.line(row)
        if not self.files:
            return f"{self.row_word} {line}"
        file = next(file for file in reversed(self.files) if file.lines_before < line)
        return f"{file.row_word} {line - file.lines_before} of {file.source}"

    def file_numbers(self) -> Ints:
        """For each row, its file's index in `files`."""
        later_files = [file.lines_before for file in self.files[1:]]
        return np.asarray(np.searchsorted(later_files, self.line(np.arange(len(self)))))

    def rows_by_file(self) -> dict[int, Ints]:
        """Of each file that has any, under its number."""
        if not self.files:
            return {0: np.arange(len(self))}
        numbers, firsts = np.unique(self.file_numbers(), return_index=True)
        return dict(zip(numbers.tolist(), np.split(np.arange(len(self)), firsts[1:]), strict=True))

    def text(self, name: str, row: int) -> str:
        """One cell, short enough to quote."""
        value = self.columns[name].slice(int(row), 1).to_pandas().iloc[0]
        if value is None or value is pd.NaT:
            return ""
        return shortened(str(value).removesuffix(" 00:00:00"))

    def error(self, name: str, row: int, cause: str) -> DataError:
        return DataError(f"{self.source}, {self.place(row)}, column {name!r}: {self.text(name, row)!r} {cause}")

    def sample(self, name: str) -> pa.Array:
        """Cells from all along a column, with text trimmed."""
        column = pa.chunked_array(self.sample_chunks(name), self.columns[name].type)
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        return as_text(column) if is_text(column) else column.combine_chunks()

    def sample_chunks(self, name: str) -> list[pa.Array]:
        """The cells of the sample as they are."""
        column = self.columns[name]
        if len(column) <= SAMPLE_ROWS:
            return list(column.chunks)
        run = SAMPLE_ROWS // _SAMPLE_RUNS
        starts = [(len(column) - run) * number // (_SAMPLE_RUNS - 1) for number in range(_SAMPLE_RUNS)]
        return [chunk for start in starts for chunk in column.slice(start, run).chunks]

    def sample_text(self, name: str) -> pa.Array:
        """The sample as text, whatever the column's type."""
        return as_text(self.sample(name))

    def lookup(self, name: str) -> str | None:
        """The column that a name means, whatever its case and spacing if that leaves only one."""
        if name in self.columns:
            return name
        matches = self._by_folded_name.get(folded(name), ())
        return next(iter(matches)) if len(matches) == 1 else None

    @cached_property
    def _by_folded_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for alias, column in (self.aliases | {column: column for column in self.columns}).items():
            if column in self.columns:
                found.setdefault(folded(alias), set()).add(column)
        return found

    def find(self, name: str, option: str) -> str:
        """As `lookup`, but refuses a name that means no column."""
        column = self.lookup(name)
        if column is not None:
            return column
        hint = did_you_mean(name, self.columns) or self.separator_hint or self._encoding_hint(name)
        columns = listed(self.columns, MOST_LISTED_COLUMNS)
        raise DataError(f"{self.source} has no column {name!r} ({option}). Its columns are {columns}.{hint}")

    @property
    def separator_hint(self) -> str:
        """For a message about the columns."""
        if self.separator is not None and len(self.columns) == 1:
            return " If the cells are not split rightly, give --separator."
        return ""

    def _encoding_hint(self, name: str) -> str:
        if self.separator is not None and not all(map(str.isascii, [name, *self.columns])):
            return " If they look garbled, give --encoding."
        return ""


def named_columns(pairs: list[tuple[str, pa.ChunkedArray]]) -> dict[str, pa.ChunkedArray]:
    """Under names that are distinct and not empty."""
    columns: dict[str, pa.ChunkedArray] = {}
    for position, (name, column) in enumerate(pairs, 1):
        if name.startswith("'"):
            name = re.sub(GUARD, r"\1", name)
        name = name or f"column {position}"
        while name in columns:
            name = f"{name} ({position})"
        columns[name] = column
    return columns
