"""From whatever the user has to a panel: open, turn, find the roles, parse, place on a calendar, merge, lay out."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import Calendar, public_holidays
from foretell.core.panel import Column, Schema
from foretell.errors import DataError, OptionError, listed
from foretell.tables.cells import Cells, Journal, counted
from foretell.tables.columns import Numbers, read_numbers
from foretell.tables.dates import Stamps
from foretell.tables.future import implied_steps, with_future
from foretell.tables.grid import lay_out
from foretell.tables.layout import Layout
from foretell.tables.markers import markers_in
from foretell.tables.merging import merge_duplicates
from foretell.tables.native import Native, native_of
from foretell.tables.numbers import numbers
from foretell.tables.options import ROLES, ReadOptions
from foretell.tables.placing import place
from foretell.tables.roles import covariate, id_columns, series_of, target_columns
from foretell.tables.rows import Rows
from foretell.tables.seasons import infer_seasons
from foretell.tables.shapes import time_down
from foretell.tables.sources import open_cells
from foretell.tables.table import Table
from foretell.tables.timeline import read_times, time_columns, zoned

__all__ = ["Numbers", "Table", "read_numbers", "read_table"]

_COVARIATES = ("past", "known", "static")
_OF_ONE_FILE = {"sheet": None, "encoding": None, "separator": None, "decimal": None, "date_format": None}


def read_table(
    data: Any,
    options: ReadOptions = ReadOptions(),  # noqa: B008 - it is frozen
    *,
    future: Any = None,
    like: Layout | None = None,
    every_column: bool = False,
) -> Table:
    """`data` and `future` are each a path, "-", a table in memory, a Series, an array or a list.

    `like` reads new data as a saved model's was read. `every_column` takes all value columns if no target is named.
    """
    if isinstance(data, Table):
        return data.reread(options, future, like, every_column)
    journal = Journal()
    cells = open_cells(data, options, journal)
    ahead = (
        None
        if future is None
        else open_cells(future, replace(options, **_OF_ONE_FILE), Journal(journal.notes), "the future table")
    )
    return _from_cells(cells, ahead, native_of(data), journal, options, like, every_column)


def _from_cells(
    opened: Cells,
    ahead: Cells | None,
    native: Native,
    opening: Journal,
    given: ReadOptions,
    like: Layout | None,
    every_column: bool,
) -> Table:
    journal = Journal(list(opening.notes), dict(opening.decisions))
    asked = given if like is None else _overlaid(like.options, given)
    cells, options = time_down(opened, asked, journal)
    options = replace(
        options, **{role: [cells.find(name, f"--{role}") for name in getattr(options, role)] for role in _COVARIATES}
    )
    time = time_columns(cells, options)
    cells, stamps = read_times(cells, time, options, journal, like and like.date_format) if time else (cells, None)
    options = _with_roles(cells, ahead, stamps, replace(options, time=time), every_column, like, journal)

    series, ids = series_of(cells, options.id)
    stamps = _steps(cells, time, stamps, series, journal) if stamps is None or not stamps.dated else stamps
    stamps = zoned(
        cells,
        next(iter(time), ""),
        stamps,
        series,
        options.timezone or (like.calendar.zone if like and stamps.offsets is not None else None),
        journal,
    )
    schema, values = _values(cells, options, stamps, like, journal)
    rows = Rows(
        cells=cells, time=time, ids=options.id, series=series, stamps=stamps, values=values, targets=len(schema.targets)
    )
    rows, markers = _without_markers(rows.sorted(), schema, options, like, journal)
    if not rows.valued.any():
        raise DataError(f"{cells.source} has no value in {listed(schema.targets)}. Choose another --target.")

    placed = place(rows, options, journal, like and like.calendar)
    placed = replace(placed, calendar=_with_country(placed.calendar, options, cells.source))
    is_label = [False] * rows.targets + [column.categories is not None for column in (*schema.past, *schema.known)]
    placed = merge_duplicates(placed, options.duplicates, is_label + [True] * len(schema.static), journal)
    gaps = options.gaps or ("zero" if options.frequency and options.duplicates == "sum" else None)
    panel, ids = lay_out(placed, ids, schema, gaps, journal)
    panel = replace(
        panel,
        seasons=options.season
        or (like.seasons if like else panel.seasons if panel.calendar.dated else infer_seasons(panel.targets)),
    )
    future_steps = implied_steps(panel)
    if ahead is not None:
        panel, future_steps = with_future(panel, ahead, options, stamps.form, journal)

    def reread(more: ReadOptions, future: Any, layout: Layout | None, every: bool) -> Table:
        if (more, future, layout) == (ReadOptions(), None, None) if future is None else False:
            if every or not every_column or len(schema.targets) == 1:
                return table
        if changed := [
            name
            for name in ("sheet", "encoding", "separator")
            if getattr(more, name) not in (None, getattr(given, name))
        ]:
            raise OptionError(f"{opened.source} is already read. Give {changed[0]} where it is first read.")
        later = ahead if future is None else open_cells(future, ReadOptions(), Journal(), "the future table")
        return _from_cells(opened, later, native, opening, _overlaid(given, more), layout or like, every)

    kept = (
        replace(asked, **_OF_ONE_FILE)
        if "layout" in journal.decisions
        else replace(options, **_OF_ONE_FILE, time=time or ("none",), id=options.id or ("none",))
    )
    layout = Layout(
        schema=panel.schema,
        calendar=panel.calendar,
        seasons=panel.seasons,
        options=kept,
        date_format=stamps.form,
        markers=markers,
    )
    journal.decisions.update(
        rows=len(cells),
        **{role: list(getattr(options, role)) for role in ROLES},
        unused=[name for name in cells.columns if name not in options.named],
        date_format=stamps.form if stamps.dated else None,
        timezone=panel.calendar.zone,
        frequency=panel.calendar.name,
        seasons=list(panel.seasons),
        series=len(panel),
        first=panel.calendar.label(int(panel.starts.min())),
        last=panel.calendar.label(int(panel.ends.max())),
        missing=int(np.isnan(panel.targets.values).sum()),
    )
    time_type = opened.columns[time[0]].type if len(time) == 1 and time[0] in opened.columns else None
    table = Table(
        panel=panel,
        source=cells.source,
        notes=tuple(dict.fromkeys(journal.notes)),
        decisions=journal.decisions,
        future_steps=future_steps,
        layout=layout,
        id_frame=ids,
        native=native if native.time_type is not None else replace(native, time_type=time_type),
        resolution=time_type.unit
        if time_type is not None and pa.types.is_timestamp(time_type) and not cells.from_text
        else "us",
        reread=reread,
    )
    return table


def _overlaid(base: ReadOptions, over: ReadOptions) -> ReadOptions:
    return replace(base, **{item.name: getattr(over, item.name) for item in fields(over) if getattr(over, item.name)})


def _with_roles(
    cells: Cells,
    ahead: Cells | None,
    stamps: Stamps | None,
    options: ReadOptions,
    every_column: bool,
    like: Layout | None,
    journal: Journal,
) -> ReadOptions:
    """The options with every role filled in, under the table's own names."""
    taken = {cells.lookup(name) for name in options.named}
    ids = id_columns(
        cells, [name for name in cells.columns if name not in taken or name in options.static], stamps, options
    )
    free = [name for name in cells.columns if name not in (*taken, *ids)]
    known = options.known
    if ahead is not None and not known and like is None:
        known = tuple(name for name in free if (theirs := ahead.lookup(name)) and has_values(ahead, theirs, options))
        known = tuple(name for name in known if name not in ("y", "target") or options.target)
    targets = target_columns(cells, [name for name in free if name not in known] or free, options, every_column)
    options = replace(options, id=ids, target=targets, known=tuple(name for name in known if name not in targets))
    if ahead is not None and (
        unused := [name for name in ahead.columns if cells.lookup(name) not in options.named and name != "time"]
    ):
        journal.note(f"Not used from {ahead.source}: {listed(unused)}.")
    return options


def has_values(cells: Cells, name: str, options: ReadOptions) -> bool:
    from foretell.tables.numbers import blank
    from foretell.tables.timeline import as_text

    return not blank(as_text(cells.columns[name]), options).all()


def _steps(cells: Cells, time: tuple[str, ...], stamps: Stamps | None, series: Ints, journal: Journal) -> Stamps:
    """Whole numbers for a table without dates: its own, or each row's place in its series."""
    if stamps is None:
        codes = pd.Series(series).groupby(series).cumcount().to_numpy()
        return Stamps(values=np.arange(1, codes.max() + 2), codes=codes, form="rows")
    if (np.abs(stamps.values) > 2**53).any():
        raise cells.error(
            time[0], int((np.abs(stamps.values) > 2**53)[stamps.codes].argmax()), "is too large for a step. Correct it."
        )
    if (stamps.values % 1 == 0).all():
        return replace(stamps, values=stamps.values.astype(np.int64))
    spacing = np.diff(np.unique(stamps.values))
    steps = (stamps.values - stamps.values.min()) / (np.median(spacing) if spacing.size else 1)
    order = np.argsort(stamps.values)
    apart = np.diff(steps[order])
    if (uneven := np.abs(apart - apart.round()) > 0.2).any() or apart.sum() > 2**53:
        row = int((stamps.codes == order[uneven.argmax() + 1]).argmax())
        raise cells.error(
            time[0], row, "is not evenly spaced from the time before. Give --time none to take the rows in their order."
        )
    journal.note(
        f"{time[0]!r} goes up by {np.median(spacing) if spacing.size else 1:g}, and is counted in steps from 1."
    )
    values = np.empty(len(order), np.int64)
    values[order] = np.append(0, apart.round().cumsum()) + 1
    return replace(stamps, values=values, form="rows")


def _values(
    cells: Cells, options: ReadOptions, stamps: Stamps, like: Layout | None, journal: Journal
) -> tuple[Schema, Floats]:
    values = [numbers(cells, name, options, journal) for name in options.target]
    columns: dict[str, tuple[Column, ...]] = {}
    for role in _COVARIATES:
        before = getattr(like.schema, role) if like else [None] * len(getattr(options, role))
        if len(before) != len(getattr(options, role)):
            raise OptionError(
                f"The model was trained with {listed(column.name for column in before) or 'no'} --{role} columns. Leave the option out."
            )
        found = [
            covariate(cells, name, options, journal, old)
            for name, old in zip(getattr(options, role), before, strict=True)
        ]
        columns[role] = tuple(column for column, _ in found)
        values += [block for _, block in found]
    time = options.time[0] if len(options.time) == 1 and stamps.form != "rows" else "time" if stamps.dated else "step"
    time = "time" if time == "column 1" and stamps.dated else time
    while time in options.named and (time,) != options.time[:1]:
        time += "_"
    schema = Schema(ids=options.id, time=time, targets=options.target, **columns)
    return schema, np.column_stack(values) if len(values) > 1 else np.require(values[0], requirements="W")[:, None]


def _without_markers(
    rows: Rows, schema: Schema, options: ReadOptions, like: Layout | None, journal: Journal
) -> tuple[Rows, tuple[tuple[str, float], ...]]:
    """Giving --missing, even as `none`, turns the search off."""
    found = list(like.markers if like else ())
    columns = (*map(Column, schema.targets), *schema.past, *schema.known)
    for index, column in enumerate(columns if not options.missing else ()):
        values = rows.values[:, index]
        markers = [] if column.categories else markers_in(values, rows.series)
        found = list(dict.fromkeys(found + [(column.name, marker) for marker in markers]))
        for marker in (marker for name, marker in found if name == column.name):
            if (marked := values == marker).any():
                journal.note(
                    f"{column.name!r}: {counted(marked.sum(), 'cell')} of {marker:g} taken as missing. Give --missing none if they are values."
                )
                values[marked] = np.nan
    return rows, tuple(found)


def _with_country(calendar: Calendar, options: ReadOptions, source: str) -> Calendar:
    if options.holidays is None:
        return calendar
    if not calendar.dated:
        raise OptionError(f"--holidays needs dates, and {source} has none.")
    public_holidays(options.holidays, range(0))
    return replace(calendar, country=options.holidays.upper())
