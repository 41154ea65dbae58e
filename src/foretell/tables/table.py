"""A table as it was read: the panel, an account of the reading, and the way back to the user's terms."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, final

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.panel import Column, Panel
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells
from foretell.tables.future.coverage import wanted_steps
from foretell.tables.future.outlook import Outlook
from foretell.tables.grid.anchors import Anchors
from foretell.tables.grid.endings import Activity
from foretell.tables.journal import Journal
from foretell.tables.layout import JSON, Layout
from foretell.tables.native import Native
from foretell.tables.opening.packing import Packed
from foretell.tables.opening.stacking import stacked
from foretell.tables.options import ReadOptions

_END_OF_TIME = np.array(["9998-12-31"], "M8[us]")  # a year short of the last that Python's dates can hold
# The whole years that datetime64[ns] can hold.
_FIRST_NANOSECOND_YEAR = 1678
_LAST_NANOSECOND_YEAR = 2261


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Opened:
    """What was handed over, kept so that it can be read again with other columns."""

    kept: tuple[Cells | Packed, ...]  # one for each file
    future: Cells | None
    options: ReadOptions  # as the user gave them
    journal: Journal
    native: Native

    @cached_property
    def parts(self) -> tuple[Cells, ...]:
        return tuple(part.unpacked() if isinstance(part, Packed) else part for part in self.kept)

    @cached_property
    def cells(self) -> Cells:
        return stacked(self.parts, Journal())


@final
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Table:
    panel: Panel
    source: str  # the file's name, or "the table"
    notes: tuple[str, ...]  # whatever was skipped, merged, taken as missing or found suspicious
    decisions: dict[str, JSON]
    outlook: Outlook
    activity: Activity
    layout: Layout
    id_frame: pd.DataFrame  # the id columns in their own types, a row for each series
    native: Native  # call it with a pandas frame to get one in the library that the data came in
    anchors: Anchors | None  # where the series are not all dated as the panel's calendar has it
    opened: Opened

    @property
    def future_steps(self) -> int | None:
        """The horizon that the rows for the steps to come imply."""
        return self.outlook.usual_steps

    @property
    def reading_notes(self) -> list[str]:
        """Without those on which series are to be forecast."""
        return [note for note in self.notes if note not in self.outlook.notes]

    @property
    def summary(self) -> str:
        """One line on what was read."""
        panel = self.panel
        calendar = panel.calendar
        shortest = int(panel.lengths.min())
        longest = int(panel.lengths.max())
        steps = counted(longest, "step")
        if shortest < longest:
            steps = f"{shortest:,} to {steps}"
        what = listed(panel.schema.targets, most=4)
        if len(panel) > 1:
            what += f" in {len(panel):,} series"
        if not calendar.dated:
            season = f", season {panel.seasons[0]}" if panel.seasons[0] > 1 else ""
            return f"{what}: {steps}, undated{season}"
        span = f"{calendar.label(int(panel.starts.min()))} to {calendar.label(int(panel.ends.max()))}"
        zone = f" ({calendar.zone})" if calendar.zone else ""
        return f"{what}: {steps}, {calendar.name}, {span}{zone}"

    def __repr__(self) -> str:
        decisions = (f"  {name}: {value}" for name, value in self.decisions.items() if value not in (None, []))
        return "\n".join([f"Table from {self.source}", f"  {self.summary}", *decisions, *self.notes])

    def require_future(self, horizon: int, *, is_named: bool = True) -> Bools:
        """Which steps to forecast for each series of the outlook: (series, steps).

        Refuses a horizon that runs off the calendar, or that the known-ahead columns have no rows for.
        """
        calendar = self.panel.calendar
        if calendar.dated and horizon > calendar.ticks(_END_OF_TIME)[0] - self.outlook.panel.ends.max():
            raise DataError(f"{self.source}: {horizon:,} {calendar.period}s on is past the year 9998. Lower --horizon.")
        return wanted_steps(self.outlook, horizon, is_named, self.source)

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
        calendar = self.panel.calendar
        if calendar.elapsed:
            times = times.tz_localize("UTC").tz_convert(calendar.zone)
        elif calendar.zone:
            times = times.tz_localize(calendar.zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
        unit = self.native.resolution
        fits = unit != "ns" or ((times.year >= _FIRST_NANOSECOND_YEAR) & (times.year <= _LAST_NANOSECOND_YEAR)).all()
        return times.as_unit(unit) if fits else times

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
        panel = self.panel
        schema = panel.schema
        series = panel.known.owners()
        positions = panel.known.positions()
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


def _labelled(column: Column, values: Floats) -> Any:
    if column.categories is None:
        return values
    codes = np.nan_to_num(values, nan=-1).astype(np.int64)
    return pd.Index(column.categories).array.take(codes, allow_fill=True)
