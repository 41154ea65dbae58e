"""A column that describes the series, as numbers or as the index of each row's label."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.panel import Column
from foretell.errors import counted, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, distinct, unguarded
from foretell.tables.cells.numbers import is_numeric, read_column
from foretell.tables.cells.spellings import commonest, described, folded_text, places_among
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions, Roles

_BLANK_LABEL = "(blank)"
# A known-ahead column with a larger share of blanks names something, such as a promotion, only when there is one. With
# a smaller share, they are gaps.
_MOST_BLANK_GAPS = 0.3
_MOST_BLANK_NOTES = 3  # more columns with blanks share one note


def read_covariate(
    cells: Cells, name: str, roles: Roles, options: ReadOptions, journal: Journal
) -> tuple[Column, Floats]:
    """As numbers or as labels, whichever the column holds."""
    _refuse_nested(cells, name)
    is_categorical = pa.types.is_dictionary(cells.columns[name].type) and not cells.from_text
    if name not in roles.id and not is_categorical and is_numeric(cells, name, options):
        return Column(name), read_column(cells, name, options, journal)
    texts, codes = _distinct_texts(cells, name)
    blank_is_label = name in roles.known and _are_blank(texts)[codes].mean() > _MOST_BLANK_GAPS
    return _as_labels(name, _respelled(name, texts, codes, (), journal), codes, blank_is_label, options)


def read_covariate_like(
    cells: Cells, name: str, like: Column, options: ReadOptions, journal: Journal
) -> tuple[Column, Floats]:
    """As numbers or as labels, whichever the column was before."""
    _refuse_nested(cells, name)
    if like.categories is None:
        return Column(name), read_column(cells, name, options, journal)
    texts, codes = _distinct_texts(cells, name)
    texts = _respelled(name, texts, codes, like.categories, journal)
    return _as_labels(name, texts, codes, _BLANK_LABEL in like.categories, options)


def recoded(values: Floats, column: Column, labels: tuple[str, ...] | None) -> Floats:
    """A text column's indices into a longer list of labels."""
    if labels is None:
        return values
    new_codes = pd.Index(labels, dtype="str").get_indexer(pd.Index(column.categories or (), dtype="str"))
    old_codes = np.nan_to_num(values, nan=len(new_codes)).astype(np.int64)
    return np.append(new_codes, np.nan)[old_codes]


def note_blanks(
    cells: Cells, known: tuple[Column, ...], values: Floats, journal: Journal, origin: Ints | None = None
) -> None:
    """`values` has the known-ahead columns, and `origin` the row of `cells` that each of its rows came from."""
    blank = np.isnan(values)
    columns = np.flatnonzero(blank.any(axis=0))
    if len(columns) > _MOST_BLANK_NOTES:
        names = listed(known[column].name for column in columns)
        journal.note(f"{counted(blank.sum(), 'blank')} in {cells.source} taken as unknown, in {names}.")
        return
    for column in columns:
        rows = np.flatnonzero(blank[:, column]) if origin is None else origin[blank[:, column]]
        where = f"{cells.source} taken as unknown, first on {cells.place(rows.min())}"
        journal.note(f"{known[column].name!r}: {counted(len(rows), 'blank')} in {where}.")


def _respelled(
    name: str, texts: pd.Series[Any], codes: Ints, before: tuple[str, ...], journal: Journal
) -> pd.Series[Any]:
    """Texts that differ only in case, spaces or Unicode form are one label, spelled as `before` or as most rows do."""
    written = pa.array(texts, pa.string())
    labels = pa.array(before, pa.string())
    as_before = labels.take(places_among(written, labels))
    as_most = written.take(commonest(written, folded_text(written), codes))
    respelled = pc.coalesce(as_before, as_most)
    if not respelled.equals(written):
        journal.note(f"{name!r}: {described(written, respelled)}.")
    result: pd.Series[Any] = respelled.to_pandas()
    return result


def _distinct_texts(cells: Cells, name: str) -> tuple[pd.Series[Any], Ints]:
    values, codes = distinct(cells.columns[name])
    return unguarded(as_text(values)).to_pandas(), codes


def _are_blank(texts: pd.Series[Any]) -> Bools:
    return (texts == "").to_numpy()


def _as_labels(
    name: str, texts: pd.Series[Any], codes: Ints, blank_is_label: bool, options: ReadOptions
) -> tuple[Column, Floats]:
    if blank_is_label:
        texts = texts.mask(_are_blank(texts), _BLANK_LABEL)
    missing = texts.isin(["", *options.missing])  # among labels, "None" and "NA" are labels too
    indices, labels = pd.factorize(texts.mask(missing), sort=True)
    return Column(name, tuple(labels)), np.where(indices < 0, np.nan, indices)[codes]


def _refuse_nested(cells: Cells, name: str) -> None:
    if pa.types.is_nested(cells.columns[name].type):
        raise cells.error(name, 0, "is neither a number nor text. Leave the column out.")
