"""Which series each row is of."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Ints
from foretell.core.text import folded
from foretell.errors import listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, codes_of, distinct, is_text, matching, unguarded
from foretell.tables.cells.spellings import commonest, described, folded_text, plain_text
from foretell.tables.cells.stamps import Stamps
from foretell.tables.journal import Journal

_PLAIN_INTEGER = "0|-?[1-9][0-9]{0,17}"  # fits 64 bits, and is written back the same


class _Labels(NamedTuple):
    """An id column."""

    values: pa.Array  # its distinct cells
    codes: Ints  # (rows,) indices into them


def series_of(cells: Cells, ids: tuple[str, ...], stamps: Stamps | None, journal: Journal) -> tuple[Ints, pd.DataFrame]:
    """Each row's series, and the ids of the series in their order and in their own types.

    With the rows' times, ids that differ only in letter case are one, unless that would repeat a time.
    """
    if not ids:
        return np.zeros(len(cells), np.int32), pd.DataFrame(index=range(1))
    written = {name: _labels_of(cells, name, is_only_id=len(ids) == 1) for name in ids}
    columns = {}
    for name, labels in written.items():
        if is_text(labels.values):
            others = [other for other_name, other in written.items() if other_name != name]
            labels = _respelled(name, labels, others, stamps, journal)
        columns[name] = _in_order(cells, name, labels)
    series = combined_codes([codes for _, codes in columns.values()])
    rows = np.empty(series.max() + 1, np.int64)  # one of each series
    rows[series] = np.arange(len(series), dtype=np.int32)
    return series, pd.DataFrame({name: index.take(codes[rows]) for name, (index, codes) in columns.items()})


def combined_codes(columns: list[Ints]) -> Ints:
    """One code for each combination, in sorted order."""
    combined = columns[0]
    for codes in columns[1:]:
        count = int(codes.max()) + 1
        combined, _ = pd.factorize(combined.astype(np.int64) * count + codes, sort=True)
    return combined


def _labels_of(cells: Cells, name: str, is_only_id: bool) -> _Labels:
    column = cells.columns[name]
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "cannot name a series. Give --id a column of text or numbers.")
    values, codes = distinct(column, trim=cells.from_text)
    empty = matching(as_text(values), "|nan" if pa.types.is_floating(values.type) else "")
    may_be_empty = not is_only_id and is_text(values) and not values.null_count  # a country need not have a province
    if empty.any() and not may_be_empty:
        raise cells.error(name, int(empty[codes].argmax()), "names no series. Fill in the id, or remove the row.")
    return _Labels(values, codes)


def _respelled(name: str, labels: _Labels, others: list[_Labels], stamps: Stamps | None, journal: Journal) -> _Labels:
    """With each id as most of its rows spell it. `others` are the other id columns."""
    values, codes = labels
    loose = folded_text(values)
    if len(pc.unique(loose)) == len(pc.unique(values)):
        return labels
    keys = plain_text(values)
    if stamps is not None:
        apart = _share_a_time(codes_of(loose), codes_of(keys), codes, others, stamps)
        keys = pc.if_else(apart, keys, loose)
        if apart.any():
            names = listed(sorted(pc.unique(keys.filter(apart)).to_pylist(), key=folded), most=6)
            journal.note(f"{name!r}: ids that differ only in letter case are kept apart, as they share times: {names}.")
    respelled = values.take(commonest(values, keys, codes))
    if not respelled.equals(values):
        journal.note(f"{name!r}: {described(values, respelled)}.")
    return _Labels(respelled, codes)


def _share_a_time(groups: Ints, spellings: Ints, codes: Ints, others: list[_Labels], stamps: Stamps) -> Bools:
    """For each distinct cell, whether two spellings in its group have a row for the same time and other ids."""
    rows = np.flatnonzero((np.bincount(groups) > 1)[groups][codes])
    other_ids = [_loose_codes(other)[rows] for other in others]
    places = combined_codes([groups[codes[rows]], stamps.codes[rows], *other_ids])
    shared = pd.Series(spellings[codes[rows]]).groupby(places).transform("nunique").to_numpy() > 1
    return np.isin(groups, groups[codes[rows[shared]]])


def _loose_codes(labels: _Labels) -> Ints:
    return codes_of(folded_text(labels.values))[labels.codes] if is_text(labels.values) else labels.codes


def _in_order(cells: Cells, name: str, labels: _Labels) -> tuple[pd.Index[Any], Ints]:
    """An id column's sorted labels, and each row's index among them. A file's plain whole numbers become numbers."""
    values, codes = labels
    if is_text(values) and cells.from_text:
        values = values.cast(pa.int64()) if matching(values, _PLAIN_INTEGER).all() else unguarded(values)
    ranks, index = pd.factorize(values.to_pandas(), sort=True)
    if pa.types.is_dictionary(cells.columns[name].type) and not cells.from_text:
        index = pd.CategoricalIndex(index)
    return pd.Index(index), ranks.astype(np.int32)[codes]
