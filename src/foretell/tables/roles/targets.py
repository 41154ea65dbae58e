"""Which columns are to be forecast."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa

from foretell.core.text import folded
from foretell.errors import DataError, listed
from foretell.tables.cells import MOST_LISTED_COLUMNS, Cells
from foretell.tables.cells.numbers import numeric_among, says_missing
from foretell.tables.cells.samples import Samples
from foretell.tables.cells.words import CONVENTIONS, COUNTER_NAMES, UNNAMED
from foretell.tables.options import ALL_COLUMNS, ReadOptions, Roles
from foretell.tables.roles.ids import is_whole
from foretell.tables.times.parts import part_columns

_LEAST_STEPS_OF_ONE = 0.8  # of a row counter's steps; the rest are rows that were removed, and jumps in the sample


def target_columns(
    cells: Cells, free: list[str], named: Roles, options: ReadOptions, every_column: bool
) -> tuple[str, ...]:
    """Those that are named, or else the one among the free columns; with `every_column`, all among them."""
    asked_for_all = named.target == (ALL_COLUMNS,) and cells.lookup(ALL_COLUMNS) is None
    if not asked_for_all:
        if named.target:
            return tuple(cells.find(name, "--target") for name in named.target)
        conventional = conventional_target(cells)
        has_covariates = bool(named.past or named.known or named.static)
        if conventional is not None and conventional in free and (has_covariates or not every_column):
            return (conventional,)
    names = _value_columns(cells, free, named, options)
    if not names:
        raise DataError(
            f"{cells.source} has no column of numbers to forecast. "
            f"Its columns are {listed(cells.columns)}.{cells.separator_hint}"
        )
    if len(names) > 1 and not (every_column or asked_for_all):
        raise DataError(
            f"{cells.source} has several columns that could be forecast: {listed(names, MOST_LISTED_COLUMNS)}. "
            "Choose with --target, once for each, or give --target '*' for all."
        )
    return tuple(names)


def conventional_target(cells: Cells) -> str | None:
    """What the target is called, if the id or the time is called as another library has it."""
    for convention in CONVENTIONS:
        if convention.id in cells.columns or convention.time in cells.columns:
            return convention.target
    return None


def is_row_counter(cells: Cells, name: str) -> bool:
    if folded(name) not in COUNTER_NAMES or not is_whole(cells, name):
        return False
    steps = np.diff(cells.sample_text(name).cast(pa.int64()).to_numpy())
    return bool((np.abs(steps) == 1).sum() >= _LEAST_STEPS_OF_ONE * len(steps))


def _value_columns(cells: Cells, free: list[str], named: Roles, options: ReadOptions) -> list[str]:
    """The columns of numbers that measure something, or else any columns of numbers."""
    numeric = numeric_among(cells, free, options)
    others = Samples.of(cells, numeric).wholly("'.*")  # codes that an apostrophe keeps as text
    if named.time:
        others.update(part_columns(cells, numeric).values())  # such as the year beside a date
    others.update(_scratch_columns(cells, numeric, options))
    measures = [name for name in numeric if name not in others and not is_row_counter(cells, name)]
    return measures or numeric


def _scratch_columns(cells: Cells, names: list[str], options: ReadOptions) -> set[str]:
    """Those without a name that are mostly empty."""
    unnamed = list(filter(re.compile(UNNAMED).fullmatch, names))
    samples = Samples.of_any_type(cells, unnamed)
    return samples.names_where(samples.count(says_missing(samples.text, options)) > samples.codes.shape[1] / 2)
