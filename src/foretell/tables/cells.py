"""Named columns whose meaning is not yet known, and the record of what was decided about them."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field, replace
from typing import Any, final

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Ints
from foretell.core.text import shortened
from foretell.errors import DataError, did_you_mean, listed
from foretell.tables.layout import JSON

SAMPLE = 200  # rows that are enough to tell what a column holds
_GUARDED = r"^'([-=+@])"


@final
@dataclass(frozen=True)
class Journal:
    notes: list[str] = field(default_factory=list)
    decisions: dict[str, JSON] = field(default_factory=dict)

    def note(self, text: str) -> None:
        self.notes.append(text)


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

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def take(self, rows: Ints) -> Cells:
        if len(rows) == len(self) and (np.diff(rows) == 1).all():
            return self
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.line(rows))

    def line(self, rows: Any) -> Any:
        return self.lines + rows if isinstance(self.lines, int) else self.lines[rows]

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.line(row)}"

    def text(self, name: str, row: int) -> str:
        """One cell, short enough to quote."""
        value = self.columns[name].slice(int(row), 1).to_pandas().iloc[0]
        return shortened("" if value is None or value is pd.NaT else str(value).removesuffix(" 00:00:00"))

    def error(self, name: str, row: int, cause: str) -> DataError:
        return DataError(f"{self.source}, {self.place(row)}, column {name!r}: {self.text(name, row)!r} {cause}")

    def sample(self, name: str) -> pa.Array:
        """Cells from all along a column."""
        column = self.columns[name]
        if len(column) > SAMPLE:
            starts = np.linspace(0, len(column) - SAMPLE // 4, 4).astype(int)
            column = pa.chunked_array([part for start in starts for part in column.slice(start, SAMPLE // 4).chunks])
        return _decoded(column)

    def lookup(self, name: str) -> str | None:
        """The column that a name means, whatever its case and spacing if that leaves only one."""
        if name in self.columns:
            return name
        names = {**self.aliases, **{column: column for column in self.columns}}
        matches = {column for alias, column in names.items() if folded(alias) == folded(name)} & self.columns.keys()
        return matches.pop() if len(matches) == 1 else None

    def find(self, name: str, option: str) -> str:
        if (column := self.lookup(name)) is not None:
            return column
        garbled = self.separator is not None and not (name + "".join(self.columns)).isascii()
        hint = did_you_mean(name, self.columns) or self.hint or " If they look garbled, give --encoding." * garbled
        raise DataError(
            f"{self.source} has no column {name!r} ({option}). Its columns are {listed(self.columns, 30)}.{hint}"
        )

    @property
    def hint(self) -> str:
        """For a message about the columns."""
        unsplit = self.separator is not None and len(self.columns) == 1
        return " If the cells are not split rightly, give --separator." * unsplit


def named_columns(pairs: list[tuple[str, pa.ChunkedArray]]) -> dict[str, pa.ChunkedArray]:
    """Under names that are distinct and not empty, and in few enough types for the later steps."""
    columns: dict[str, pa.ChunkedArray] = {}
    for position, (name, column) in enumerate(pairs, 1):
        name = re.sub(_GUARDED, r"\1", name) or f"column {position}"
        while name in columns:
            name = f"{name} ({position})"
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if pa.types.is_string_view(kind):
            encoded = pa.types.is_dictionary(column.type)
            column = column.cast(pa.dictionary(pa.int32(), pa.string()) if encoded else pa.large_string())
        elif pa.types.is_null(kind) or pa.types.is_time(kind) or pa.types.is_binary(kind):
            column = column.cast(pa.string())
        columns[name] = column
    return columns


def is_text(column: pa.Array | pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def distinct(column: pa.Array | pa.ChunkedArray, trim: bool = True) -> tuple[pa.Array, Ints]:
    """A column's distinct cells, text trimmed and never null, and each row's index among them."""
    if not pa.types.is_dictionary(column.type):
        column = pc.dictionary_encode(column)
    encoded = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    values, indices = encoded.dictionary, encoded.indices.cast(pa.int32())
    if indices.null_count:
        values, indices = pa.concat_arrays([values, pa.nulls(1, values.type)]), indices.fill_null(len(values))
    codes = indices.to_numpy()
    used = np.zeros(len(values), bool)
    used[codes] = True
    if not used.all():
        values, codes = values.filter(used), (np.cumsum(used, dtype=np.int32) - 1)[codes]
    return (as_text(values) if trim and is_text(values) else values), codes


def is_temporal(column: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pa.types.is_timestamp(column.type) or pa.types.is_date(column.type))


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Each cell as trimmed text, which is empty for a null and for anything that has no plain text."""
    try:
        text = pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
    except pa.ArrowException:
        return pa.repeat("", len(column))
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def unguarded(text: pa.Array) -> pa.Array:
    """Without the apostrophe that keeps a spreadsheet from running a cell."""
    return pc.replace_substring_regex(text, _GUARDED, r"\1")


def mostly(text: pa.Array, pattern: str) -> bool:
    """Whether the pattern matches more than half of the filled cells."""
    filled = text.filter(pc.not_equal(text, ""))
    return bool(matching(filled, pattern).sum() > len(filled) / 2)


def matching(text: pa.Array, pattern: str) -> Bools:
    """Which cells the pattern matches whole."""
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def flags(truths: pa.Array | pa.ChunkedArray) -> Bools:
    return np.array(truths.fill_null(False), dtype=bool)


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words_of(name: str) -> list[str]:
    """The words of a name such as `OrderDate` or `order_date`."""
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _decoded(column: pa.ChunkedArray) -> pa.Array:
    array = column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
    return as_text(array) if is_text(array) else array.combine_chunks()
