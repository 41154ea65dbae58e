"""Which columns name the series, which are to be forecast, and which are known ahead."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Ints
from foretell.errors import DataError, OptionError, listed
from foretell.tables.cells import Cells, Journal, as_text, distinct, folded, is_text, matching, unguarded, words_of
from foretell.tables.layout import Layout
from foretell.tables.numbers import blank, is_numeric
from foretell.tables.options import COVARIATES, ReadOptions
from foretell.tables.times.dates import Stamps
from foretell.tables.words import COUNTER_NAMES, CUSTOMARY, ID_NAMES


def with_roles(
    cells: Cells,
    stamps: Stamps | None,
    options: ReadOptions,
    future: Cells | None,
    every_column: bool,
    like: Layout | None,
    journal: Journal,
) -> ReadOptions:
    """The options with every role filled in, under the table's own names."""
    named: Any = {role: [cells.find(name, f"--{role}") for name in getattr(options, role)] for role in COVARIATES}
    options = replace(options, **named)
    taken = {cells.lookup(name) for name in options.named}
    barred = taken - {*options.static}
    ids = _id_columns(cells, [name for name in cells.columns if name not in barred], stamps, options)
    free = [name for name in cells.columns if name not in taken and name not in ids]
    known = options.known or (_filled_in(future, cells, free, options) if future and not like else ())
    # A column that the future has too is the target only if nothing else could be.
    rest = [name for name in free if name not in known or name == _customary_target(cells)]
    free = rest if not known or any(is_numeric(cells, name, options) for name in rest) else free
    targets = _target_columns(cells, free, options, every_column)
    options = replace(options, id=ids, target=targets, known=tuple(name for name in known if name not in targets))
    if future is not None:
        used = {future.lookup(name) for name in (*options.time, *ids, *options.known, "time", "step")}
        if unused := [name for name in future.columns if name not in used]:
            journal.note(f"Not used from {future.source}: {listed(unused)}.")
    if like is not None:
        trained = {"target": like.schema.targets} | {role: getattr(like.schema, role) for role in COVARIATES}
        for role in (role for role in trained if len(trained[role]) != len(getattr(options, role))):
            raise OptionError(f"The model was trained with {len(trained[role])} --{role}. Leave the option out.")
    return options


def _filled_in(future: Cells, cells: Cells, names: list[str], options: ReadOptions) -> tuple[str, ...]:
    """The columns that the future has values for."""
    theirs = {name: future.lookup(name) for name in names if not _is_counter(cells, name)}
    return tuple(name for name, its in theirs.items() if its and not blank(as_text(future.columns[its]), options).all())


def series_of(cells: Cells, ids: tuple[str, ...]) -> tuple[Ints, pd.DataFrame]:
    """Each row's series, and the ids of the series in their order and in their own types."""
    if not ids:
        return np.zeros(len(cells), np.int32), pd.DataFrame(index=range(1))
    parts = dict(zip(ids, (_labels_of(cells, name) for name in ids), strict=True))
    series = _combined([codes for _, codes in parts.values()])
    rows = np.empty(series.max() + 1, np.int64)
    rows[series] = np.arange(len(series), dtype=np.int32)
    return series, pd.DataFrame({name: labels.take(codes[rows]) for name, (labels, codes) in parts.items()})


def _labels_of(cells: Cells, name: str) -> tuple[pd.Index[Any], Ints]:
    """An id column's sorted labels, and each row's index among them. A file's plain whole numbers become numbers."""
    column = cells.columns[name]
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "cannot name a series. Give --id a column of text or numbers.")
    values, codes = distinct(column, trim=cells.from_text)
    if (empty := matching(as_text(values), "|nan" if pa.types.is_floating(values.type) else "")).any():
        raise cells.error(name, int(empty[codes].argmax()), "names no series. Fill in the id, or remove the row.")
    if is_text(values) and cells.from_text:
        values = values.cast(pa.int64()) if matching(values, "0|-?[1-9][0-9]{0,17}").all() else unguarded(values)
    ranks, labels = pd.factorize(values.to_pandas(), sort=True)
    if pa.types.is_dictionary(column.type) and not cells.from_text:
        labels = pd.CategoricalIndex(labels)
    return pd.Index(labels), ranks.astype(np.int32)[codes]


def _id_columns(cells: Cells, free: list[str], stamps: Stamps | None, options: ReadOptions) -> tuple[str, ...]:
    if options.id == ("none",) and cells.lookup("none") is None:
        return ()
    if options.id:
        return tuple(cells.find(name, "--id") for name in options.id)
    if customary := [name for name, _, _ in CUSTOMARY if name in free]:
        return (customary[0],)
    free = [name for name in free if not pa.types.is_nested(cells.columns[name].type)]
    named = [name for name in free if _is_id_name(name)]
    texts = [name for name in free[:30] if is_text(cells.columns[name]) and not is_numeric(cells, name, options)]
    labels = sorted(dict.fromkeys(named + texts), key=lambda name: name in options.static)
    if stamps is not None and len(stamps.values) < 0.9 * len(cells):
        whole = [name for name in free[:3] if name not in labels and len(free) > 1 and _is_whole(cells, name)]
        return _telling_apart(cells, labels[:8], whole, stamps, options)
    # Series may follow one another in time, or have no time. Then only a name or unbroken runs show an id.
    for name in labels if stamps is None else named:
        values, codes = distinct(cells.columns[name])
        unbroken = np.count_nonzero(np.diff(codes)) + 1 == len(values)
        if (
            1 < len(values) <= len(cells) / 3
            and (unbroken or name in named)
            and not matching(as_text(values), "").any()
        ):
            return (name,)
    return ()


def _telling_apart(
    cells: Cells, labels: list[str], whole: list[str], stamps: Stamps, options: ReadOptions
) -> tuple[str, ...]:
    """The fewest columns that leave each series one row for a time, a few slips aside."""
    codes_of = {name: distinct(cells.columns[name])[1] for name in labels + whole}
    varied = [name for name, codes in codes_of.items() if 0 < codes.max() < len(cells) / 1.5]
    if len(varied) == 1 and _is_id_name(varied[0]) and options.duplicates is None:
        return (varied[0],)
    repeats: dict[tuple[str, ...], float] = {}
    for names in (names for size in (1, 2, 3) for names in combinations(varied, size)):
        series = _combined([codes_of[name] for name in names])
        count = int(series.max()) + 1
        # A column of numbers that happens to tell rows apart leaves its series mostly gaps.
        filled = len(cells) > 0.5 * count * len(stamps.values) or not set(names) & set(whole)
        if filled and count <= len(cells) / 1.5:
            keys = np.sort(series.astype(np.int64) * len(stamps.values) + stamps.codes)
            repeats[names] = float((keys[1:] == keys[:-1]).mean())
            if repeats[names] <= 0.01:
                return names
    best = min(repeats, key=lambda names: repeats[names], default=())
    return best if best and repeats[best] <= 0.2 and options.frequency is None else ()


def _target_columns(cells: Cells, free: list[str], options: ReadOptions, every_column: bool) -> tuple[str, ...]:
    everything = options.target == ("*",) and cells.lookup("*") is None
    if options.target and not everything:
        return tuple(dict.fromkeys(cells.find(name, "--target") for name in options.target))
    covariates_named = any(getattr(options, role) for role in COVARIATES)
    if (customary := _customary_target(cells)) in free and not everything and (covariates_named or not every_column):
        return (str(customary),)
    names = [name for name in free if is_numeric(cells, name, options)]
    names = [name for name in names if not _is_counter(cells, name) and not _is_scrap(cells, name, options)] or names
    if not names:
        raise DataError(
            f"{cells.source} has no column of numbers to forecast. Its columns are {listed(cells.columns)}.{cells.hint}"
        )
    if len(names) > 1 and not (every_column or everything):
        raise DataError(
            f"{cells.source} has several columns that could be forecast: {listed(names, 30)}. "
            "Choose with --target, once for each, or give --target '*' for all."
        )
    return tuple(names)


def _customary_target(cells: Cells) -> str | None:
    return next((target for *keys, target in CUSTOMARY if cells.columns.keys() & keys), None)


def _is_id_name(name: str) -> bool:
    words = [word for word in words_of(name) if word not in ("name", "no", "nbr", "number")]
    return bool(words) and words[-1] in ID_NAMES


def _is_whole(cells: Cells, name: str) -> bool:
    return bool(matching(as_text(cells.sample(name)), "[0-9]{1,15}").all())


def _is_counter(cells: Cells, name: str) -> bool:
    if folded(name) not in COUNTER_NAMES or not _is_whole(cells, name):
        return False
    steps = np.diff(as_text(cells.sample(name)).cast(pa.int64()).to_numpy())
    return bool((np.abs(steps) == 1).sum() >= 0.8 * len(steps))


def _is_scrap(cells: Cells, name: str, options: ReadOptions) -> bool:
    """Codes that an apostrophe keeps as text, and scratch work in columns without a name."""
    text = as_text(cells.sample(name))
    unnamed = re.fullmatch(r"column \d+", name) is not None
    return bool(matching(text, "'.*").all() or (unnamed and blank(text, options).mean() > 0.5))


def _combined(parts: list[Ints]) -> Ints:
    """One code for each combination, in sorted order."""
    series = parts[0]
    for codes in parts[1:]:
        series = pd.factorize(series.astype(np.int64) * (int(codes.max()) + 1) + codes, sort=True)[0]
    return series
