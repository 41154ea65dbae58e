"""What every stage asks of an Arrow column."""

from __future__ import annotations

import unicodedata
from itertools import groupby
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Floats, Ints

AnyArray: TypeAlias = "pa.Array | pa.ChunkedArray"

GUARD = r"^'(\s*[-=+@])"  # an apostrophe that keeps a spreadsheet from running a cell
_TEXT_TYPES = (pa.string().id, pa.large_string().id)


def value_type(column: AnyArray) -> pa.DataType:
    """The type of the cells, whether or not they are dictionary encoded."""
    own_type = column.type
    return own_type.value_type if isinstance(own_type, pa.DictionaryType) else own_type


def is_text(column: AnyArray) -> bool:
    return value_type(column).id in _TEXT_TYPES


def is_temporal(column: AnyArray) -> bool:
    return bool(pa.types.is_timestamp(column.type) or pa.types.is_date(column.type))


def unchunked(column: AnyArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def joined(chunks: list[pa.Array], cell_type: pa.DataType) -> pa.Array:
    """End to end, in one type. Neighbours of a like type are cast at once."""
    runs = [pa.chunked_array(list(run), own_type) for own_type, run in groupby(chunks, lambda chunk: chunk.type)]
    return pa.concat_arrays([chunk for run in runs for chunk in run.cast(cell_type, safe=False).chunks])


def distinct(column: AnyArray, trim: bool = True) -> tuple[pa.Array, Ints]:
    """A column's distinct cells, text trimmed and never null, and each row's index among them."""
    if not pa.types.is_dictionary(column.type):
        column = pc.dictionary_encode(column)
    encoded = unchunked(column)
    values = encoded.dictionary
    indices = encoded.indices.cast(pa.int32())
    if indices.null_count:
        indices = indices.fill_null(len(values))
        values = pa.concat_arrays([values, pa.nulls(1, values.type)])
    codes = indices.to_numpy()
    used = np.zeros(len(values), bool)
    used[codes] = True
    if not used.all():
        values = values.filter(used)
        codes = (np.cumsum(used, dtype=np.int32) - 1)[codes]
    if trim and is_text(values):
        values = as_text(values)
    return values, codes


def codes_of(column: AnyArray) -> Ints:
    """Each row's index among the column's distinct cells."""
    _, codes = distinct(column)
    return codes


def as_text(column: AnyArray) -> pa.Array:
    """Each cell as trimmed text, which is empty for a null and for anything that has no plain text."""
    try:
        text = pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
    except pa.ArrowException:
        return pa.repeat("", len(column))
    return unchunked(text)


def in_normal_form(text: pa.Array) -> pa.Array:
    """Unicode's NFKC, in which full-width digits are plain ones and a letter is one with its accent."""
    text = pc.utf8_normalize(text, "NFKC")
    # Before version 26, pyarrow leaves accents, and the parts of a Korean syllable, apart.
    apart = pc.match_substring_regex(text, r"[\pM\x{1100}-\x{11ff}]").fill_null(False)
    joined = [unicodedata.normalize("NFKC", cell) for cell in text.filter(apart).to_pylist()]
    return pc.replace_with_mask(text, apart, pa.array(joined, text.type)) if joined else text


def as_bools(truths: AnyArray) -> Bools:
    """False for a null."""
    return np.array(truths.fill_null(False), dtype=bool)


def as_floats(text: pa.Array, where: Bools) -> Floats:
    """Of plain numbers in the chosen cells, with NaN for the others."""
    values: Floats = pc.if_else(where, text, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def is_blank(column: AnyArray) -> Bools:
    """Which cells are null, or text with nothing but spaces."""
    if is_text(column):
        return as_bools(pc.equal(as_text(column), ""))
    if column.null_count:
        return as_bools(column.is_null())
    return np.zeros(len(column), bool)


def unguarded(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, GUARD, r"\1")


def matching(text: pa.Array, pattern: str) -> Bools:
    """Which cells the pattern matches whole."""
    return as_bools(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def mostly(text: pa.Array, pattern: str) -> bool:
    """Whether the pattern matches more than half of the filled cells."""
    filled = text.filter(pc.not_equal(text, ""))
    return bool(matching(filled, pattern).sum() > len(filled) / 2)


def regex_groups(found: pa.StructArray) -> dict[str, pa.Array]:
    """What `extract_regex` found, by each group's name. It is empty where a cell did not match."""
    return {group.name: text.fill_null("") for group, text in zip(found.type, found.flatten(), strict=True)}


def latest_marked(marked: Bools) -> Ints:
    """For each row, the last marked one up to it, or else the first row. Taking these fills a column down."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))
