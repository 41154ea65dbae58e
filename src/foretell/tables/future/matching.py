"""Which series and which step each row of a future table is for."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from foretell.core.arrays import Ints
from foretell.core.panel import Panel
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import distinct
from foretell.tables.cells.spellings import places_among
from foretell.tables.cells.stamps import LARGEST_STEP, Stamps
from foretell.tables.grid.anchors import Anchors
from foretell.tables.grid.placing import nearest_ticks, on_skipped_days
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions, Roles
from foretell.tables.roles.series import series_of
from foretell.tables.times.finding import time_columns
from foretell.tables.times.zones import on_clock_of


def matching_time_columns(panel: Panel, future: Cells, roles: Roles) -> tuple[str, ...]:
    """Those that are called as in the data or as in a forecast of it, or else those that hold the time."""
    for names in (roles.time, (panel.schema.time,)):
        if names and all(future.lookup(name) for name in names):
            return tuple(future.find(name, "--time") for name in names)
    if not panel.calendar.dated:
        return ()
    taken = tuple(name for name in (*roles.id, *roles.known) if future.lookup(name))
    return time_columns(future, Roles(id=taken), ReadOptions()) or (future.find(panel.schema.time, "the time"),)


def matching_series(panel: Panel, future: Cells, journal: Journal) -> tuple[Ints, Ints]:
    """Pairs of a row and a series. A row serves every series that agrees with it in the id columns that it has."""
    shared = [position for position, name in enumerate(panel.schema.ids) if future.lookup(name)]
    columns = tuple(future.find(panel.schema.ids[position], "--id") for position in shared)
    codes, ids = series_of(future, columns, None, journal)
    future_keys = _keys(ids.to_numpy(dtype=object))
    distinct_keys, panel_codes = distinct(_keys(panel.ids[:, shared]), trim=False)
    places = places_among(future_keys, distinct_keys).fill_null(-1).to_numpy()
    rows = pd.DataFrame({"key": places[codes], "row": np.arange(len(future))})
    pairs = rows.merge(pd.DataFrame({"key": panel_codes, "series": np.arange(len(panel))}), on="key")
    unknown = sorted(set(future_keys.filter(places < 0).to_pylist()))
    if unknown:
        names = listed(unknown, most=5)
        if pairs.empty:
            raise DataError(f"{future.source} has the ids {names}, and the data has {listed(panel.names, most=5)}.")
        journal.note(f"Skipped {counted(len(unknown), 'series')} of {future.source} that the data lacks: {names}.")
    return pairs["row"].to_numpy(), pairs["series"].to_numpy()


def matching_ticks(
    panel: Panel, anchors: Anchors | None, future: Cells, name: str, stamps: Stamps, series: Ints
) -> Ints:
    """`name` is the time's column. A row on a day that the calendar skips gets a tick in the past."""
    calendar = panel.calendar
    if stamps.dated != calendar.dated:
        raise future.error(name, 0, f"is not a time like the data's, which are {calendar.name}.")
    if not stamps.dated:
        stamps = replace(stamps, values=stamps.values.clip(-LARGEST_STEP, LARGEST_STEP).astype(np.int64))
    elif calendar.zone is not None:
        stamps = on_clock_of(calendar.zone, future, name, stamps, series)
    if anchors is None:
        ticks, near = nearest_ticks(calendar, stamps)
        ticks = ticks[stamps.codes]
        near = near[stamps.codes]
    else:
        times = stamps.on(calendar)[stamps.codes]
        ticks = anchors.ticks(series, times)
        near = anchors.instants(series, ticks) == times
    wrong = ~near & ~on_skipped_days(calendar, stamps)[stamps.codes]
    if wrong.any():
        raise future.error(name, int(wrong.argmax()), f"is off the grid of the data ({calendar.name}). Correct it.")
    return np.where(near, ticks, panel.starts.min())


def _keys(ids: NDArray[Any]) -> pa.Array:
    """As text, so that 7, 7.0 and "7" are one id."""
    keys = [" / ".join(str(label).removesuffix(".0") for label in row) for row in ids]
    return pa.array(keys, pa.string())
