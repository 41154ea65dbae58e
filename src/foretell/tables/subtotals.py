"""A table with a series for every subtotal beside its own.

In a subtotal's history, a part's gap is filled from a season earlier, and its covariates are the parts' means, weighted
by size. Without --id, text columns that the guessed ids lie within become ids too.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints, observed_mean, ratio
from foretell.core.arrays.carrying import carried
from foretell.core.arrays.ragged import Ragged
from foretell.core.hierarchy import Hierarchy, column_sets, lies_within
from foretell.core.panel import Column, Panel
from foretell.errors import DataError, OptionError, listed
from foretell.tables.cells.arrow import codes_of, is_text
from foretell.tables.cells.numbers import is_numeric
from foretell.tables.future.outlook import Outlook, Steps
from foretell.tables.grid.laying_out import ending_at
from foretell.tables.options import ReadOptions
from foretell.tables.read import read_table
from foretell.tables.table import Table

ALL = "(all)"
_TOTAL = r"\(all\)|(?:grand |sub-?)?totals?(?: \(.*\))?"
MOST_GROUPINGS = 64  # six id columns that all cross; each grouping adds up every series once more
# The start of the table that shows the series' sizes: a season or so, within this share of it.
_EARLY_SHARE = 0.1
_FEWEST_EARLY_STEPS = 12
_LEAST_SIZE = 0.05  # of the usual one, so that a series that was zero at first still counts


def with_subtotals(table: Table) -> tuple[Table, Hierarchy]:
    """Of the series that are to be forecast. Each total comes before its parts."""
    _check(table)
    chosen = table.outlook.series
    labels = table.id_frame.take(chosen)
    factorized = [pd.factorize(column, sort=True) for _, column in labels.items()]
    hierarchy, codes = _hierarchy_of(np.column_stack([codes for codes, _ in factorized]), table)
    # Each column's last label is the one that SUMMED, which is -1, picks.
    names = [np.array([*map(str, distinct), ALL], dtype=object) for _, distinct in factorized]
    ids = np.column_stack([column[codes[:, place]] for place, column in enumerate(names)])
    ids[hierarchy.leaves] = table.panel.ids[chosen]

    leaves = table.panel.take(chosen)
    panel = _with_sums(ending_at(leaves, np.full(len(leaves), leaves.ends.max()), table.source), hierarchy, ids)
    outlook = _outlook(table.outlook, panel, hierarchy, table.source)
    id_frame = pd.DataFrame(ids, columns=labels.columns).astype("str")
    notes = table.notes
    if len(chosen) < len(table.panel):
        notes = (*notes, "The subtotals, past and future, are of the series that are forecast alone.")
    return replace(table, panel=panel, outlook=outlook, id_frame=id_frame, notes=notes), hierarchy


def with_parent_ids(table: Table, ignore: tuple[str, ...]) -> Table:
    """Guessed ids are the fewest that tell the series apart. Subtotals also want the text columns that they lie in.

    The table is read again with those, and with the stretches to `ignore`.
    """
    parents = _parent_columns(table)
    if not parents:
        return read_table(table, ReadOptions(ignore=ignore)) if ignore else table
    ids = tuple(name for name in table.opened.cells.columns if name in (*table.panel.schema.ids, *parents))
    wider = read_table(table, ReadOptions(id=ids, ignore=ignore))
    note = f"Took {listed(parents)} as ids too, for their subtotals, since the series lie within them; --id chooses."
    return replace(wider, notes=(*wider.notes, note))


def _parent_columns(table: Table) -> list[str]:
    cells = table.opened.cells
    future = table.opened.future
    ids = table.panel.schema.ids
    if table.opened.options.id or not set(ids) <= set(cells.columns):
        return []
    unused = [name for name in cast("list[str]", table.decisions["unused"]) if name in cells.columns]
    labels = [
        name for name in unused if is_text(cells.columns[name]) and not is_numeric(cells, name, table.opened.options)
    ]
    if future is not None and any(map(future.lookup, ids)):
        labels = list(filter(future.lookup, labels))
    codes = {name: codes_of(cells.columns[name]) for name in (*ids, *labels)}

    def holds(parent: str, child: str) -> bool:
        return 0 < codes[parent].max() < codes[child].max() and lies_within(codes[child], codes[parent])

    return [name for name in labels if any(holds(name, child) for child in ids)]


def _check(table: Table) -> None:
    panel = table.panel
    if not panel.schema.ids:
        raise OptionError(
            f"{table.source}: --subtotals adds up series by their id columns, and there are none. Give a long table, "
            "with a row for each series and time, and name its id columns with --id."
        )
    if table.anchors is not None or np.ptp(table.outlook.history.cutoffs):
        raise DataError(
            f"{table.source}: the series are not all forecast for the same times, so they cannot be added up. Keep "
            "those that run side by side, or leave out --subtotals."
        )
    for name, column in table.id_frame.items():
        totals = column[column.astype("str").str.fullmatch(_TOTAL, case=False)]
        if len(totals):
            raise DataError(
                f"{table.source}: {name!r} has {totals.iloc[0]!r}, a total that --subtotals would count twice. Remove "
                "those rows, or rename them if they are no total."
            )


def _hierarchy_of(codes: Ints, table: Table) -> tuple[Hierarchy, Ints]:
    columns = column_sets(codes, MOST_GROUPINGS)
    if columns is None:
        raise OptionError(
            f"{table.source}: the id columns {listed(table.panel.schema.ids)} can be grouped in more than "
            f"{MOST_GROUPINGS} ways, which is the limit for --subtotals. Join some of them into one column, or add the "
            "table up over those that need no subtotals, with fewer --id and --duplicates sum."
        )
    return Hierarchy.of(codes, columns)


def _outlook(outlook: Outlook, panel: Panel, hierarchy: Hierarchy, source: str) -> Outlook:
    """A subtotal has a row for each step that any series has, so that a message names the series that lack one."""
    horizon = int(outlook.given.ahead.max(initial=0))
    of_leaves = outlook.given.mask(outlook.series, horizon)
    if outlook.is_exact and (of_leaves != of_leaves[0]).any():
        raise DataError(
            f"{source}: the future table has other times for some series than for others, so they cannot be added up. "
            "Give all the same times, or leave out --subtotals."
        )
    has_row = np.tile(of_leaves.any(axis=0), (len(hierarchy), 1))
    has_row[hierarchy.leaves] = of_leaves
    series, steps = np.nonzero(has_row)
    ends = outlook.history.cutoffs
    if ends[0] != panel.ends[0] or panel.known.width:
        panel = _with_sums(outlook.panel.take(outlook.series), hierarchy, panel.ids)
    return replace(outlook, panel=panel, series=np.arange(len(hierarchy)), given=Steps(series, steps + 1))


def _with_sums(leaves: Panel, hierarchy: Hierarchy, ids: NDArray[Any]) -> Panel:
    """The leaves end together. A subtotal is a gap only where all its parts are: otherwise stand-ins fill theirs."""
    starts = hierarchy.least(leaves.starts)
    schema = leaves.schema
    sums = hierarchy.added_rows(carried(leaves.targets, leaves.seasons[0]), starts)
    counts = hierarchy.added_rows(_presence(leaves.targets), starts)
    is_stand_in = sums.per_row(hierarchy.is_subtotal)[:, None] & (counts.values > 0)
    targets = np.where(is_stand_in, sums.values, hierarchy.added_rows(leaves.targets, starts).values)

    sizes = _early_sizes(leaves)

    def covariates(rows: Ragged, columns: tuple[Column, ...]) -> Ragged:
        def added(values: Floats) -> Floats:
            return hierarchy.added_rows(rows.with_values(values), starts).values

        offsets = hierarchy.added_rows(rows.with_values(rows.values[:, :0]), starts).offsets
        return Ragged(_typical(rows.values, rows.per_row(sizes), columns, added), offsets)

    return replace(
        leaves,
        ids=ids,
        starts=starts,
        targets=sums.with_values(targets),
        past=covariates(leaves.past, schema.past),
        known=covariates(leaves.known, schema.known),
        static=_typical(leaves.static, sizes, schema.static, hierarchy.added),
    )


def _presence(rows: Ragged) -> Ragged:
    return rows.with_values((~np.isnan(rows.values)).astype(float))


def _early_sizes(leaves: Panel) -> Floats:
    """Each series' size against the usual one: (series, 1). It is from the table's start, which no backtest tests."""
    steps = np.clip(int(_EARLY_SHARE * leaves.lengths.max()), 1, max(leaves.seasons[0], _FEWEST_EARLY_STEPS))
    positions = (leaves.starts.min() - leaves.starts)[:, None] + np.arange(steps)
    sizes = observed_mean(np.abs(leaves.targets.at(np.arange(len(leaves))[:, None], positions)), axis=1)
    relative = np.nan_to_num(ratio(sizes, observed_mean(sizes, axis=0)), nan=1.0)
    return np.asarray(relative.mean(axis=1, keepdims=True) + _LEAST_SIZE)


def _typical(values: Floats, sizes: Floats, columns: tuple[Column, ...], added: Callable[[Floats], Floats]) -> Floats:
    """A subtotal's covariates: the mean of its parts' numbers by their sizes, and their text if they agree on it."""
    seen = ~np.isnan(values)
    values = np.where(seen, values, 0.0)
    counts = added(seen.astype(float))
    plain_means = ratio(added(values), counts)
    is_text = np.array([column.categories is not None for column in columns], bool)
    agreed_codes = np.where(ratio(added(values**2), counts) > plain_means**2, np.nan, plain_means)
    # A lone value is kept to its last bit.
    means = np.where(counts > 1, ratio(added(sizes * values), added(sizes * seen)), plain_means)
    return np.where(is_text, agreed_codes, means)
