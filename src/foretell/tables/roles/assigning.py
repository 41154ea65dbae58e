"""Gives every column that is used its role: id, target, or known ahead."""

from __future__ import annotations

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from foretell.errors import OptionError, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, distinct
from foretell.tables.cells.numbers import is_numeric, says_missing
from foretell.tables.cells.spellings import folded_text
from foretell.tables.cells.stamps import Stamps
from foretell.tables.journal import Journal
from foretell.tables.layout import Layout
from foretell.tables.options import COVARIATES, ReadOptions, Roles
from foretell.tables.roles.ids import id_columns
from foretell.tables.roles.targets import conventional_target, is_row_counter, target_columns


def assign_roles(
    cells: Cells,
    stamps: Stamps | None,
    named: Roles,
    options: ReadOptions,
    future: Cells | None,
    like: Layout | None,
    every_column: bool,
    journal: Journal,
) -> Roles:
    """`named`, which has the time already, with every role filled in under the table's own names."""
    covariates = {role: tuple(cells.find(name, f"--{role}") for name in getattr(named, role)) for role in COVARIATES}
    named = replace(named, **covariates)
    taken = {cells.lookup(name) for name in named.columns}
    may_be_ids = [name for name in cells.columns if name not in taken or name in named.static]
    ids = id_columns(cells, may_be_ids, stamps, named, options)

    free = [name for name in cells.columns if name not in taken and name not in ids]
    known = named.known
    if not known and future is not None and like is None:
        known = _filled_in_future(future, cells, free, options)
    targets = target_columns(cells, _may_be_targets(cells, free, known, options), named, options, every_column)
    roles = replace(named, id=ids, target=targets, known=tuple(name for name in known if name not in targets))

    if future is not None:
        _note_unused(future, roles, journal)
    if like is not None:
        _check_as_trained(roles, like)
    return roles


def _filled_in_future(future: Cells, cells: Cells, names: list[str], options: ReadOptions) -> tuple[str, ...]:
    """The columns that the future has values for."""
    filled = []
    for name in names:
        in_future = future.lookup(name)
        if in_future is None or is_row_counter(cells, name):
            continue
        text = as_text(future.columns[in_future])
        if not says_missing(text, options).all() and not _is_one_label(cells, name, text):
            filled.append(name)
    return tuple(filled)


def _is_one_label(cells: Cells, name: str, in_future: pa.Array) -> bool:
    """Whether a column says the same in every row of both tables, as the id of a lone series does."""
    labels = pc.unique(in_future)
    if len(labels) > 1:
        return False
    in_data, _ = distinct(cells.columns[name])
    return bool(folded_text(in_data).equals(folded_text(labels)))


def _may_be_targets(cells: Cells, free: list[str], known: tuple[str, ...], options: ReadOptions) -> list[str]:
    """A column that the future has too is the target only if nothing else could be."""
    if not known:
        return free
    others = [name for name in free if name not in known or name == conventional_target(cells)]
    return others if any(is_numeric(cells, name, options) for name in others) else free


def _note_unused(future: Cells, roles: Roles, journal: Journal) -> None:
    used = {future.lookup(name) for name in (*roles.time, *roles.id, *roles.known, "time", "step")}
    unused = [name for name in future.columns if name not in used]
    if unused:
        journal.note(f"Not used from {future.source}: {listed(unused)}.")


def _check_as_trained(roles: Roles, like: Layout) -> None:
    counts = {"target": len(like.schema.targets)} | {role: len(getattr(like.schema, role)) for role in COVARIATES}
    for role, count in counts.items():
        if len(getattr(roles, role)) != count:
            raise OptionError(f"The model was trained with {count} --{role}. Leave the option out.")
