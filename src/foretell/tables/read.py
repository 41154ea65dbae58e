"""From whatever the user has to a panel: open, turn, find the roles, parse, place on a calendar, merge, lay out."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from foretell.core.calendar import public_holidays
from foretell.core.panel import Panel
from foretell.errors import OptionError
from foretell.tables.cells import Cells, Journal
from foretell.tables.future import implied_steps, with_future
from foretell.tables.grid import lay_out
from foretell.tables.ids import series_of
from foretell.tables.layout import JSON, Layout
from foretell.tables.markers import without_markers
from foretell.tables.merging import merge_duplicates
from foretell.tables.native import native_of
from foretell.tables.opening.sources import open_cells
from foretell.tables.options import ROLES, ReadOptions
from foretell.tables.outlines import spelled_out
from foretell.tables.roles import with_roles
from foretell.tables.rows import Rows, rows_of
from foretell.tables.seasons import infer_seasons
from foretell.tables.shapes import time_down
from foretell.tables.table import Opened, Table
from foretell.tables.times.finding import time_columns
from foretell.tables.times.placing import place
from foretell.tables.times.stamping import read_times, stepped, zoned


def read_table(
    data: Any,
    options: ReadOptions | None = None,
    *,
    future: Any = None,
    like: Layout | None = None,
    every_column: bool = False,
) -> Table:
    """`data` and `future` are each a path, "-", a table in memory, a Series, an array or a list.

    `like` reads new data as a saved model's was read. `every_column` takes all value columns if no target is named.
    """
    opened = _opened(data, future, options or ReadOptions())
    journal = Journal(list(opened.journal.notes), dict(opened.journal.decisions))
    asked = opened.options if like is None else like.options.overlaid(opened.options)

    cells, options = time_down(spelled_out(opened.cells, asked, journal), asked, journal)
    options = replace(options, time=time_columns(cells, options))
    cells, stamps = read_times(cells, options, journal, like.date_format if like else None)
    options = with_roles(cells, stamps, options, opened.future, every_column, like, journal)
    series, ids = series_of(cells, options.id)
    if stamps is None or not stamps.dated:
        stamps = stepped(cells, options, stamps, series, journal)
    else:
        trained_zone = like.calendar.zone if like and stamps.offsets is not None else None
        stamps = zoned(cells, options.time[0], stamps, series, options.timezone or trained_zone, journal)

    rows = rows_of(cells, options, series, stamps, like, journal)
    markers = () if options.missing else without_markers(rows, like.markers if like else (), journal)
    placed = merge_duplicates(place(rows, options, journal, like.calendar if like else None), options, journal)
    panel, kept = lay_out(placed, ids, options, journal)
    anchors = placed.anchors.take(kept) if placed.anchors else None
    panel = _with_cycles(panel, options, like, cells.source)
    future_steps = implied_steps(panel)
    if opened.future is not None:
        panel, future_steps = with_future(panel, anchors, opened.future, options, stamps.form, journal)

    pa.default_memory_pool().release_unused()
    # A table that was turned has its columns only once it is turned again.
    found = replace(options, time=options.time or ("none",), id=options.id or ("none",))
    repeated = (found if cells.columns.keys() == opened.cells.columns.keys() else asked).for_other_files()
    return Table(
        panel=panel,
        source=cells.source,
        notes=tuple(dict.fromkeys(journal.notes)),
        decisions=journal.decisions | _decisions(cells, rows, panel, options),
        future_steps=future_steps,
        layout=Layout(
            schema=panel.schema,
            calendar=panel.calendar,
            seasons=panel.seasons,
            options=repeated,
            date_format=stamps.form,
            markers=markers,
        ),
        id_frame=ids.take(kept),
        anchors=anchors,
        native=opened.native.with_time_of(opened.cells, options.time),
        opened=opened,
    )


def _opened(data: Any, future: Any, options: ReadOptions) -> Opened:
    """A `Table` is not opened again: its cells are read anew, with whatever more has been said about them."""
    if isinstance(data, Table):
        opened = replace(data.opened, options=data.opened.options.overlaid(options))
        for name in ("sheet", "encoding", "separator"):
            if getattr(opened.options, name) != getattr(data.opened.options, name):
                raise OptionError(f"{data.source} is already open. Give {name} where it is first read.")
    else:
        journal = Journal()
        opened = Opened(open_cells(data, options, journal), None, options, journal, native_of(data))
    if future is None:
        return opened
    if isinstance(future, Table):
        return replace(opened, future=future.opened.cells)
    journal = Journal(list(opened.journal.notes))
    cells = open_cells(future, opened.options.for_other_files(), journal, "the future table")
    return replace(opened, future=cells, journal=Journal(journal.notes, opened.journal.decisions))


def _with_cycles(panel: Panel, options: ReadOptions, like: Layout | None, source: str) -> Panel:
    """With its seasons, and the country whose holidays it follows."""
    calendar = panel.calendar
    if options.holidays is not None:
        if not calendar.dated:
            raise OptionError(f"--holidays needs dates, and {source} has none.")
        public_holidays(options.holidays, range(0))  # refuses an unknown code before any work is done
        calendar = replace(calendar, country=options.holidays.upper())
    seasons = options.season or (like.seasons if like else ())
    seasons = seasons or (calendar.seasons if calendar.dated else infer_seasons(panel.targets))
    return replace(panel, calendar=calendar, seasons=seasons)


def _decisions(cells: Cells, rows: Rows, panel: Panel, options: ReadOptions) -> dict[str, JSON]:
    calendar, used = panel.calendar, set(options.named)
    return {
        "rows": len(cells),
        **{role: list(getattr(options, role)) for role in ROLES},
        "unused": [name for name in cells.columns if name not in used],
        "date_format": rows.stamps.form if calendar.dated else None,
        "timezone": calendar.zone,
        "frequency": calendar.name,
        "seasons": list(panel.seasons),
        "series": len(panel),
        "first": calendar.label(int(panel.starts.min())),
        "last": calendar.label(int(panel.ends.max())),
        "missing": int(np.isnan(panel.targets.values).sum()),
    }
