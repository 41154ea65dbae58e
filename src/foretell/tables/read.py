"""From whatever the user has to a panel, through the stages that this package's docstring lists."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa

from foretell.core.panel import Panel
from foretell.core.text import folded
from foretell.errors import DataError, OptionError, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.stamps import Stamps
from foretell.tables.future.joining import with_future
from foretell.tables.future.outlook import outlook_of
from foretell.tables.grid.endings import Activity
from foretell.tables.grid.ignoring import without_ignored
from foretell.tables.grid.laying_out import lay_out
from foretell.tables.grid.merging import merge_duplicates
from foretell.tables.grid.placing import place
from foretell.tables.grid.seasons import with_cycles
from foretell.tables.journal import Journal
from foretell.tables.layout import JSON, Layout
from foretell.tables.native import native_of
from foretell.tables.opening.packing import packed
from foretell.tables.opening.sources import open_cells, open_parts
from foretell.tables.opening.stacking import differences, require_in_each_file
from foretell.tables.options import FILE_COLUMN, NO_COLUMN, ROLES, ReadOptions, Roles
from foretell.tables.roles.assigning import assign_roles
from foretell.tables.roles.series import series_of
from foretell.tables.shaping.several import as_one_table
from foretell.tables.table import Opened, Table
from foretell.tables.times.finding import time_columns
from foretell.tables.times.overlaps import without_overlaps
from foretell.tables.times.stamping import read_times, settled_times
from foretell.tables.values.covariates import note_blanks
from foretell.tables.values.full_scale import full_scales
from foretell.tables.values.markers import Markers, blank_markers
from foretell.tables.values.rows import Rows, rows_of


def read_table(
    data: Any,
    options: ReadOptions | None = None,
    *,
    future: Any = None,
    like: Layout | None = None,
    every_column: bool = False,
    among: Activity | None = None,
    is_part: bool = False,
    compact: bool = False,
) -> Table:
    """`data` and `future` are each a path, a pattern, a list of those, "-", a table in memory, a Series, an array or
    a list of values. `data` may also be a database URL.

    `like` reads new data as a saved model's was read. `every_column` takes all value columns if no target is named.
    `among` is the activity of a larger table that `data` is a part of, which then decides where the series end.
    `is_part` says that a series which an option names may be in another part.
    `compact` compresses a large file's cells once they are read, which leaves their memory to a long run.
    """
    opened = open_table(data, options or ReadOptions())
    if future is not None:
        opened = _with_future_opened(opened, future)
    asked = opened.options if like is None else like.options.overlaid(opened.options)
    remembered = like.options.ignore if like else ()
    table = _read(opened, asked, like, every_column, among, optional=asked.ignore if is_part else remembered)
    if compact:
        opened = replace(opened, kept=packed(opened.parts))
        table = replace(table, opened=opened)
    pa.default_memory_pool().release_unused()
    return table


def _read(
    opened: Opened,
    asked: ReadOptions,
    like: Layout | None,
    every_column: bool,
    among: Activity | None,
    optional: tuple[str, ...],
) -> Table:
    """The `optional` stretches to ignore need not be in this table."""
    journal = opened.journal.copy()
    cells, named = as_one_table(opened.parts, asked, journal)
    cells, stamps, roles = _times_and_roles(cells, named, opened.future, asked, like, every_column, journal)
    series, ids = series_of(cells, roles.id, stamps, journal)
    stamps = settled_times(cells, roles.time, stamps, series, asked, like, journal)

    rows = rows_of(cells, roles, series, stamps, asked, like, journal)
    markers: Markers = ()
    if not asked.missing:
        markers = blank_markers(rows, like.markers if like else (), journal)
    note_blanks(cells, rows.schema.known, rows.known_values, journal, rows.origin)

    with _naming_guessed_ids(roles, named):
        placed = place(rows, asked, journal, like.calendar if like else None)
        grid = lay_out(merge_duplicates(placed, asked, journal), ids, asked, among, journal)
    grid = without_ignored(grid, placed, asked, optional, journal)
    panel = with_cycles(grid.panel, asked, like, cells.source)
    grid = grid.with_fields(calendar=panel.calendar, seasons=panel.seasons, full_scale=full_scales(cells, panel))
    future = None
    if opened.future is not None:
        grid, future = with_future(grid, opened.future, roles, asked, stamps.date_format, journal)
    outlook = outlook_of(grid, future, asked, cells.source)
    panel = grid.panel

    return Table(
        panel=panel,
        source=cells.source,
        notes=tuple(dict.fromkeys([*journal.notes, *outlook.notes])),
        decisions=journal.decisions | _decisions(rows, panel, roles),
        outlook=outlook,
        activity=grid.activity,
        layout=Layout(
            schema=panel.schema,
            calendar=panel.calendar,
            seasons=panel.seasons,
            options=_options_for_new_data(asked, roles, opened.parts, cells),
            date_format=stamps.date_format,
            markers=markers,
        ),
        id_frame=ids.take(grid.kept),
        anchors=grid.anchors,
        native=opened.native.with_time_of(opened.parts[0], roles.time),
        opened=opened,
    )


def _times_and_roles(
    cells: Cells,
    named: Roles,
    future: Cells | None,
    asked: ReadOptions,
    like: Layout | None,
    every_column: bool,
    journal: Journal,
) -> tuple[Cells, Stamps | None, Roles]:
    """With the rows that are data."""
    with _naming_differences(cells):
        timed = replace(named, time=time_columns(cells, named, asked))
    require_in_each_file(cells, *([name] for name in timed.time))
    cells, stamps = read_times(cells, timed.time, asked, journal, like.date_format if like else None)
    if cells.files and stamps is not None and asked.duplicates in ("sum", "mean"):
        cells, stamps = without_overlaps(cells, stamps, timed.time, journal)
    with _naming_differences(cells):
        roles = assign_roles(cells, stamps, timed, asked, future, like, every_column, journal)
    require_in_each_file(cells, roles.target, *([name] for name in roles.id))
    return cells, stamps, roles


@contextmanager
def _naming_differences(cells: Cells) -> Iterator[None]:
    """A column that was renamed from one file to the next looks like two."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{error} {differences(cells)}".rstrip()) from None


@contextmanager
def _naming_guessed_ids(roles: Roles, named: Roles) -> Iterator[None]:
    """Times that make no sense as series may do so with other ids, or with none."""
    try:
        yield
    except DataError as error:
        if named.id or not roles.id:
            raise
        raise DataError(
            f"{error} The series were told apart by {listed(roles.id)}. If that is wrong, give --id, or --id none."
        ) from None


def open_table(data: Any, options: ReadOptions) -> Opened:
    """A `Table` is not opened again: its cells are read anew, with whatever more has been said about them."""
    if not isinstance(data, Table | Opened):
        journal = Journal()
        parts = tuple(open_parts(data, options, journal))
        return Opened(kept=parts, future=None, options=options, journal=journal, native=native_of(data))
    opened = data.opened if isinstance(data, Table) else data
    combined = opened.options.overlaid(options)
    for name in ("query", "sheet", "encoding", "separator"):
        if getattr(combined, name) != getattr(opened.options, name):
            raise OptionError(f"{opened.cells.source} is already open. Give {name} where it is first read.")
    return replace(opened, options=combined)


def _with_future_opened(opened: Opened, future: Any) -> Opened:
    if isinstance(future, Table):
        return replace(opened, future=future.opened.cells)
    # The notes of both files are kept, but the decisions, such as the encoding, are those of the data.
    journal = opened.journal.copy()
    cells = open_cells(future, opened.options.for_other_files(), journal, "the future table")
    return replace(opened, future=cells, journal=Journal(journal.notes, opened.journal.decisions))


def _options_for_new_data(
    asked: ReadOptions, roles: Roles, as_opened: Sequence[Cells], as_shaped: Cells
) -> ReadOptions:
    """What a saved model asks of new data, so that its columns get the same roles."""
    opened_names = {folded(name) for part in as_opened for name in part.columns} | {FILE_COLUMN}
    if {*map(folded, as_shaped.columns), FILE_COLUMN} != opened_names:
        return asked.for_other_files()  # the roles name columns that new data has only once it is reshaped too
    explicit = replace(roles, time=roles.time or (NO_COLUMN,), id=roles.id or (NO_COLUMN,))
    return replace(asked, **asdict(explicit)).for_other_files()


def _decisions(rows: Rows, panel: Panel, roles: Roles) -> dict[str, JSON]:
    calendar = panel.calendar
    used = set(roles.columns)
    return {
        "rows": len(rows.cells),
        **{role: list(getattr(roles, role)) for role in ROLES},
        "unused": [name for name in rows.cells.columns if name not in used],
        "date_format": rows.stamps.date_format if calendar.dated else None,
        "timezone": calendar.zone,
        "frequency": calendar.name,
        "seasons": list(panel.seasons),
        "series": len(panel),
        "first": calendar.label(int(panel.starts.min())),
        "last": calendar.label(int(panel.ends.max())),
        "missing": int(np.isnan(panel.targets.values).sum()),
    }
