"""A table as it was read: the panel, an account of the reading, and the way back to the user's terms."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, final

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats, Ints
from foretell.core.panel import Column, Panel
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells, Journal
from foretell.tables.layout import JSON, Layout
from foretell.tables.native import Native
from foretell.tables.options import ReadOptions
from foretell.tables.times.anchors import Anchors

_END_OF_TIME = np.array(["9998-12-31"], "M8[us]")


@final
@dataclass(frozen=True, eq=False)
class Opened:
    """What was handed over, kept so that it can be read again with other columns."""

    cells: Cells
    future: Cells | None
    options: ReadOptions
    journal: Journal
    native: Native


@final
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Table:
    panel: Panel
    source: str  # the file's name, or "the table"
    notes: tuple[str, ...]  # whatever was skipped, merged, taken as missing or found suspicious
    decisions: dict[str, JSON]
    future_steps: int | None  # the horizon that the known-ahead rows imply
    layout: Layout
    id_frame: pd.DataFrame  # the id columns in their own types, a row for each series
    native: Native  # call it with a pandas frame to get one in the library that the data came in
    anchors: Anchors | None  # where the series are not all dated as the panel's calendar has it
    opened: Opened

    @property
    def summary(self) -> str:
        """One line on what was read."""
        panel, calendar = self.panel, self.panel.calendar
        shortest, longest = int(panel.lengths.min()), int(panel.lengths.max())
        steps = f"{shortest:,} to " * (shortest < longest) + counted(longest, "step")
        what = listed(panel.schema.targets, 4) + (f" in {len(panel):,} series" if len(panel) > 1 else "")
        if not calendar.dated:
            season = f", season {panel.seasons[0]}" if panel.seasons[0] > 1 else ""
            return f"{what}: {steps}, undated{season}"
        span = f"{calendar.label(int(panel.starts.min()))} to {calendar.label(int(panel.ends.max()))}"
        zone = f" ({calendar.zone})" if calendar.zone else ""
        return f"{what}: {steps}, {calendar.name}, {span}{zone}"

    def __repr__(self) -> str:
        decisions = (f"  {name}: {value}" for name, value in self.decisions.items() if value not in (None, []))
        return "\n".join([f"Table from {self.source}", f"  {self.summary}", *decisions, *self.notes])

    def require_future(self, horizon: int) -> None:
        """Refuses a horizon that runs off the calendar, or that the known-ahead columns do not cover."""
        panel, calendar = self.panel, self.panel.calendar
        if calendar.dated and horizon > calendar.ticks(_END_OF_TIME)[0] - panel.ends.max():
            raise DataError(f"{self.source}: {horizon:,} {calendar.period}s on is past the year 9998. Lower --horizon.")
        covered = steps_ahead(panel)
        if (short := np.flatnonzero((covered < horizon).any(axis=1))).size:
            first, steps = short[0], int(covered[short[0]].min())
            names = listed((panel.schema.known[at].name for at in np.flatnonzero(covered[first] == steps)), 5)
            whose = f" for {listed(panel.names[short], 1)}" if panel.schema.ids else ""
            raise DataError(
                f"{self.source}: the known-ahead values of {names} cover {steps} of the {horizon} steps to forecast"
                f"{whose}; the first missing is at {calendar.label(int(panel.ends[first]) + steps + 1)}. Give them "
                f"with --future, {'lower --horizon, ' * (steps > 0)}or use --past if they are not known ahead."
            )

    def times(self, series: Ints, ticks: Ints) -> pd.Series[Any]:
        """The time column for pairs of a series and a tick, with its zone."""
        calendar = self.panel.calendar
        series, ticks = map(np.ravel, np.broadcast_arrays(series, ticks))
        if self.anchors is None:
            codes, distinct = pd.factorize(ticks)
            instants = calendar.instants(distinct)
        else:
            codes, instants = pd.factorize(self.anchors.instants(series, ticks))
        times = self._in_zone(pd.DatetimeIndex(instants)) if calendar.dated else instants
        return pd.Series(times.take(codes), name=self.panel.schema.time)

    def _in_zone(self, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
        calendar, unit = self.panel.calendar, self.native.resolution
        if calendar.elapsed:
            times = times.tz_localize("UTC").tz_convert(calendar.zone)
        elif calendar.zone:
            times = times.tz_localize(calendar.zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
        return times.as_unit(unit) if unit != "ns" or (times.year < 2262).all() else times

    def keys(self, series: Ints, ticks: Ints) -> pd.DataFrame:
        """The user's own id columns and the time column, a row for each pair."""
        rows = np.ravel(np.broadcast_arrays(series, ticks)[0])
        ids = {name: column.array.take(rows) for name, column in self.id_frame.items()}
        return pd.DataFrame({**ids, self.panel.schema.time: self.times(series, ticks)}, copy=False)

    @cached_property
    def frame(self) -> Any:
        """The clean table, in the library that the data came in."""
        return self.native(self.to_pandas())

    def to_pandas(self) -> pd.DataFrame:
        """The clean table: id, time and the value columns, sorted, with a row for every step and NaN in a gap."""
        panel, schema = self.panel, self.panel.schema
        series, positions = panel.known.owners(), panel.known.positions()
        frame = self.keys(series, panel.starts[series] + positions)
        groups = [
            (tuple(map(Column, schema.targets)), panel.targets.at(series, positions)),
            (schema.known, panel.known.values),
            (schema.past, panel.past.at(series, positions)),
            (schema.static, panel.static[series]),
        ]
        values = {
            column.name: _labelled(column, block[:, index])
            for columns, block in groups
            for index, column in enumerate(columns)
            if column.name not in frame
        }
        return pd.concat([frame, pd.DataFrame(values)], axis=1)


def steps_ahead(panel: Panel) -> Ints:
    """For how many steps past its end each series has each known-ahead column without a break: (series, columns)."""
    known = panel.known
    if not known.width:
        return np.empty((len(panel), 0), np.int64)
    ahead = (known.positions() - np.repeat(panel.lengths, known.lengths))[:, None]
    holes = known.with_values(np.where((ahead >= 0) & np.isnan(known.values), ahead, np.inf))
    return np.array(np.minimum(holes.reduce(np.minimum), (known.lengths - panel.lengths)[:, None]), dtype=np.int64)


def _labelled(column: Column, values: Floats) -> Any:
    if column.categories is None:
        return values
    codes = np.nan_to_num(values, nan=-1).astype(np.int64)
    return pd.array(column.categories, dtype="str").take(codes, allow_fill=True)
