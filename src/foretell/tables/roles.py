"""Gives every column that is used its role: id, target, or known ahead."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from foretell.errors import DataError, OptionError, listed
from foretell.tables.cells import Cells, Journal, as_text, folded, matching
from foretell.tables.ids import id_columns, is_whole
from foretell.tables.layout import Layout
from foretell.tables.numbers import blank, is_numeric
from foretell.tables.options import COVARIATES, ReadOptions
from foretell.tables.times.dates import Stamps
from foretell.tables.times.finding import part_columns
from foretell.tables.words import COUNTER_NAMES, CUSTOMARY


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
    ids = id_columns(cells, [name for name in cells.columns if name not in barred], stamps, options)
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


def _target_columns(cells: Cells, free: list[str], options: ReadOptions, every_column: bool) -> tuple[str, ...]:
    everything = options.target == ("*",) and cells.lookup("*") is None
    if options.target and not everything:
        return tuple(dict.fromkeys(cells.find(name, "--target") for name in options.target))
    covariates_named = any(getattr(options, role) for role in COVARIATES)
    if (customary := _customary_target(cells)) in free and not everything and (covariates_named or not every_column):
        return (str(customary),)
    names = [name for name in free if is_numeric(cells, name, options)]
    parts = part_columns(cells, names).values() if options.time else ()  # such as the year beside a date
    names = [name for name in names if name not in parts and not _is_scrap(cells, name, options)] or names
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


def _is_counter(cells: Cells, name: str) -> bool:
    if folded(name) not in COUNTER_NAMES or not is_whole(cells, name):
        return False
    steps = np.diff(as_text(cells.sample(name)).cast(pa.int64()).to_numpy())
    return bool((np.abs(steps) == 1).sum() >= 0.8 * len(steps))


def _is_scrap(cells: Cells, name: str, options: ReadOptions) -> bool:
    """Row numbers, codes that an apostrophe keeps as text, and scratch work in columns without a name."""
    text = as_text(cells.sample(name))
    unnamed = re.fullmatch(r"column \d+", name) is not None
    scratch = unnamed and blank(text, options).mean() > 0.5
    return bool(scratch or matching(text, "'.*").all() or _is_counter(cells, name))
