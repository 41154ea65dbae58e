"""Which columns name the series, and which are to be forecast."""

from __future__ import annotations

from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Floats, Ints
from foretell.core.panel import Column
from foretell.errors import DataError, listed
from foretell.tables.cells import Cells, Journal, distinct, folded, is_text, matching, words_of
from foretell.tables.dates import Stamps
from foretell.tables.numbers import blank, is_numeric, numbers
from foretell.tables.options import ReadOptions
from foretell.tables.words import CUSTOMARY, ID_NAMES

_COUNTER_NAMES = ("column 1", "unnamed: 0", "index", "no", "no.", "nr", "#", "row", "rownames", "instant", "id", "序号")


def id_columns(cells: Cells, free: list[str], stamps: Stamps | None, options: ReadOptions) -> tuple[str, ...]:
    """Those named; else the fewest of the free columns that leave each series one row for a time."""
    if options.id == ("none",) and cells.lookup("none") is None:
        return ()
    if options.id:
        return tuple(cells.find(name, "--id") for name in options.id)
    for name, _, _ in CUSTOMARY:
        if name in free:
            return (name,)
    repeats = stamps is not None and len(stamps.values) < 0.9 * len(cells)
    named = [name for name in free if _is_id_name(name)]
    labels = named + [
        name
        for name in free
        if name not in named and not is_numeric(cells, name, options) and is_text(cells.columns[name])
    ]
    if not repeats:
        # Series may follow one another in time, or have no time. Then only a name or unbroken runs show an id.
        for name in labels if stamps is None else named:
            codes = _codes(cells, name)
            count, runs = codes.max() + 1, np.count_nonzero(np.diff(codes)) + 1
            if (
                1 < count <= len(cells) / 3
                and (runs == count or (stamps is None and name in named))
                and not _has_blanks(cells, name)
            ):
                return (name,)
        return ()
    assert stamps is not None
    whole = [name for name in free[:3] if name not in labels and len(free) > 1 and _is_whole(cells, name)]
    codes_of = {name: _codes(cells, name) for name in labels[:8] + whole}
    varied = [name for name, codes in codes_of.items() if 0 < codes.max() < len(cells) / 1.5]
    if len(varied) == 1 and varied[0] in named and options.duplicates is None:
        return (varied[0],)
    shares: dict[tuple[str, ...], float] = {}
    for names in (names for size in (1, 2, 3) for names in combinations(varied, size)):
        series = _combined([codes_of[name] for name in names])
        count = series.max() + 1
        # A column of numbers that happens to tell rows apart leaves its series mostly gaps.
        filled = len(cells) / (count * len(stamps.values)) > 0.5 or not set(names) & set(whole)
        if filled and count <= len(cells) / 1.5:
            keys = np.sort(series.astype(np.int64) * len(stamps.values) + stamps.codes)
            shares[names] = float((keys[1:] == keys[:-1]).mean())
            if shares[names] <= 0.01:
                return names
    best = min(shares, key=lambda names: shares[names], default=())
    return best if best and shares[best] <= 0.1 and options.duplicates is None else ()


def series_of(cells: Cells, ids: tuple[str, ...]) -> tuple[Ints, pd.DataFrame]:
    """Each row's series, and the ids of the series in their order and in their own types."""
    if not ids:
        return np.zeros(len(cells), np.int32), pd.DataFrame(index=range(1))
    parts = [labels_of(cells, name) for name in ids]
    series = _combined([codes for _, codes in parts])
    rows = np.empty(series.max() + 1, np.int64)
    rows[series] = np.arange(len(series), dtype=np.int32)
    return series, pd.DataFrame(
        {name: labels.take(codes[rows]) for name, (labels, codes) in zip(ids, parts, strict=True)}
    )


def labels_of(cells: Cells, name: str) -> tuple[pd.Index, Ints]:
    """An id column's sorted labels, and each row's index among them. A file's plain whole numbers become numbers."""
    column = cells.columns[name]
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "cannot name a series. Give --id a column of text or numbers.")
    values, codes = distinct(column)
    empty = matching(values, "") if is_text(values) else np.array(values.is_null(nan_is_null=True))
    if empty.any():
        raise cells.error(name, int(empty[codes].argmax()), "names no series. Fill in the id, or remove the row.")
    if is_text(values) and cells.from_text:
        values = values.cast(pa.int64()) if matching(values, "0|-?[1-9][0-9]{0,17}").all() else _unguarded(values)
    ranks, labels = pd.factorize(values.to_pandas(), sort=True)
    if pa.types.is_dictionary(column.type) and not cells.from_text:
        labels = pd.CategoricalIndex(labels)
    return labels, ranks.astype(np.int32)[codes]


def target_columns(cells: Cells, free: list[str], options: ReadOptions, every_column: bool) -> tuple[str, ...]:
    everything = options.target == ("*",) and cells.lookup("*") is None
    if options.target and not everything:
        return tuple(dict.fromkeys(cells.find(name, "--target") for name in options.target))
    for id_name, time_name, name in CUSTOMARY:
        if (
            name in free
            and {id_name, time_name} & cells.columns.keys()
            and not everything
            and (not every_column or options.named)
        ):
            return (name,)
    names = [name for name in free if is_numeric(cells, name, options)]
    names = [name for name in names if not _is_scrap(cells, name, options)] or names
    if not names:
        hint = (
            " If the cells are not split rightly, give --separator."
            if len(cells.columns) == 1 and cells.separator
            else ""
        )
        raise DataError(
            f"{cells.source} has no column of numbers to forecast. Its columns are {listed(cells.columns)}.{hint}"
        )
    if len(names) > 1 and not (every_column or everything):
        raise DataError(
            f"{cells.source} has several columns that could be forecast: {listed(names, 30)}. "
            "Choose with --target, once for each, or give --target '*' for all."
        )
    return tuple(names)


def covariate(
    cells: Cells, name: str, options: ReadOptions, journal: Journal, like: Column | None
) -> tuple[Column, Floats]:
    """Numbers, or for text the index of each row's label. `like` says which of the two it was before."""
    column = cells.columns[name]
    categorical = pa.types.is_dictionary(column.type) and not cells.from_text
    if like.categories is None if like else is_numeric(cells, name, options) and not categorical:
        return Column(name), numbers(cells, name, options, journal)
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "is neither a number nor text. Leave the column out.")
    values, codes = distinct(column)
    text = _unguarded(values.cast(pa.string()).fill_null(""))
    # Among labels, "None" and "NA" are labels.
    absent = matching(text, "") | np.isin(text.to_numpy(zero_copy_only=False), options.missing)
    indices, labels = pd.factorize(text.to_pandas().mask(absent), sort=True)
    return Column(name, tuple(labels)), np.where(indices < 0, np.nan, indices)[codes]


def _unguarded(text: pa.Array) -> pa.Array:
    """Without the apostrophe that keeps a spreadsheet from running a cell."""
    return pa.compute.replace_substring_regex(text, r"^'([-=+@])", r"\1")


def _is_id_name(name: str) -> bool:
    words = words_of(name)
    return bool(words) and (
        words[-1] in ID_NAMES or (words[0] in ID_NAMES and words[-1] in ("name", "no", "nbr", "number"))
    )


def _codes(cells: Cells, name: str) -> Ints:
    return (
        np.zeros(len(cells), np.int32)
        if pa.types.is_nested(cells.columns[name].type)
        else distinct(cells.columns[name])[1]
    )


def _has_blanks(cells: Cells, name: str) -> bool:
    return bool(matching(distinct(cells.columns[name])[0].cast(pa.string()).fill_null(""), "").any())


def _is_whole(cells: Cells, name: str) -> bool:
    text = cells.sample(name)
    return bool(pa.types.is_integer(text.type) or (is_text(text) and matching(text, "[0-9]+").all()))


def _combined(parts: list[Ints]) -> Ints:
    """One code for each combination, in sorted order."""
    series = parts[0]
    for codes in parts[1:]:
        series = pd.factorize(series.astype(np.int64) * (int(codes.max()) + 1) + codes, sort=True)[0]
    return series


def _is_scrap(cells: Cells, name: str, options: ReadOptions) -> bool:
    """Row numbers, codes, and scratch work in columns without a name."""
    text = cells.sample(name).cast(pa.string()).fill_null("")
    if folded(name) in _COUNTER_NAMES and _is_whole(cells, name):
        return (
            bool((np.abs(np.diff(text[:20].cast(pa.float64()).to_numpy(zero_copy_only=False))) == 1).mean() > 0.8)
            if len(text) > 1
            else False
        )
    unnamed = name.removeprefix("column ").isdigit() and name.startswith("column ")
    return bool(matching(text, "'.*").all() or (unnamed and blank(text, options).mean() > 0.5))
