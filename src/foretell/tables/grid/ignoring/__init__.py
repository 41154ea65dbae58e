"""--ignore: blanks stretches of the targets. The series' endings stay, so the forecast starts where it would have."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Ints
from foretell.core.calendar import Times
from foretell.core.panel import Panel
from foretell.core.text import folded
from foretell.core.text.remarks import MOST_NAMED
from foretell.errors import OptionError, counted, did_you_mean, listed
from foretell.tables.grid.ignoring.stretches import Stretch, ticks_within
from foretell.tables.grid.laying_out import Grid, ending_at
from foretell.tables.grid.placed import Placed
from foretell.tables.journal import Journal
from foretell.tables.options import NO_STRETCH, ReadOptions


def without_ignored(
    grid: Grid, placed: Placed, options: ReadOptions, optional: Collection[str], journal: Journal
) -> Grid:
    """`placed` has the rows before any were merged. The `optional` stretches may be for series that are not here."""
    stretches = [Stretch.parse(text) for text in options.ignore if text != NO_STRETCH]
    if not stretches:
        return grid
    source = placed.rows.cells.source
    finder = _Finder(grid, placed if options.frequency else None)
    values = grid.whole.targets.values.copy()
    done = []
    for stretch in stretches:
        series, columns = finder.named(stretch)
        if not series.size and stretch.text not in optional:
            raise _no_such_series(stretch, grid.whole, source)
        rows, ticks = finder.rows(stretch, series)
        had_value = ~np.isnan(grid.whole.targets.values[np.ix_(rows, columns)])
        values[np.ix_(rows, columns)] = np.nan
        if had_value.any():
            done.append(_described(stretch, ticks[had_value.any(axis=1)], grid.whole))
        elif stretch.text not in optional:
            journal.note(f"--ignore {stretch.text!r} covers no value of {source}.")
    count = int(np.isnan(values).sum() - np.isnan(grid.whole.targets.values).sum())
    journal.decisions["ignored"] = count
    if not count:
        return grid
    rest = f" and {len(done) - MOST_NAMED:,} more" if len(done) > MOST_NAMED else ""
    journal.note(f"Took {counted(count, 'value')} as missing, by --ignore: {', '.join(done[:MOST_NAMED])}{rest}.")
    blanked = replace(grid, whole=replace(grid.whole, targets=grid.whole.targets.with_values(values)))
    return _with_panel_cut(_without_empty_series(blanked, source, journal), source, journal)


@final
@dataclass(frozen=True, eq=False)
class _Finder:
    """Finds a stretch in the grid's whole panel."""

    grid: Grid
    pooled: Placed | None  # rows that may have been gathered into longer periods

    def named(self, stretch: Stretch) -> tuple[Ints, Ints]:
        """The series and the target columns. A name is a series', a target's, both, or one of a series' several ids."""
        panel = self.grid.whole
        every_series = np.arange(len(panel))
        every_column = np.arange(panel.targets.width)
        if stretch.name is None:
            return every_series, every_column
        series = self._series_called(stretch.name)
        if series.size:
            return series, every_column
        for column, target in enumerate(panel.schema.targets):
            if folded(stretch.name) == folded(target):
                return every_series, np.array([column])
            if stretch.name.endswith(f" / {target}"):
                return self._series_called(stretch.name.removesuffix(f" / {target}")), np.array([column])
        return series, every_column

    def rows(self, stretch: Stretch, series: Ints) -> tuple[Ints, Ints]:
        """The rows of these series that it covers, and their ticks."""
        panel = self.grid.whole
        firsts, stops = self._ticks(stretch, series)
        firsts = np.maximum(firsts, panel.starts[series])
        counts = np.maximum(np.minimum(stops, self._stops[series]) - firsts, 0)
        ticks = np.arange(counts.sum()) + np.repeat(firsts - (counts.cumsum() - counts), counts)
        return ticks + np.repeat(panel.targets.offsets[series] - panel.starts[series], counts), ticks

    def _ticks(self, stretch: Stretch, series: Ints) -> Ints:
        """For each series or for all, the first tick and the one after the last: (2, series)."""
        calendar = self.grid.whole.calendar
        bounds = stretch.bounds(calendar, self._span)
        common = ticks_within(calendar, bounds)
        anchors = self.grid.anchors
        if anchors is not None and not self._is_as_noted(stretch, common):
            return np.array([ticks_within(each, bounds) for each in anchors.calendars])[anchors.index[series]].T
        if self.pooled is not None:  # a period is no good without some of its rows
            times, ticks = self._pooled_times
            within = ticks[(times >= bounds[0]) & (times <= bounds[1])]
            if within.size:
                common = np.array([min(common[0], within.min()), max(common[1], within.max() + 1)])
        return common[:, None]

    def _is_as_noted(self, stretch: Stretch, ticks: Ints) -> bool:
        """Notes date every series by the panel's calendar, and the option that one offers has to work."""
        first, stop = ticks.tolist()
        labels = [self.grid.whole.calendar.label(tick).replace(" ", "T") for tick in (first, stop - 1)]
        return stretch.name is not None and [stretch.start, stretch.end] == labels

    def _series_called(self, name: str) -> Ints:
        for index, key in zip(self._indexes, (name, folded(name), folded(name)), strict=True):
            if key in index:
                return np.unique(index[key])
        return np.empty(0, np.int64)

    @cached_property
    def _indexes(self) -> tuple[dict[str, list[int]], ...]:
        """The series by their exact names, by their folded names, and by each of their ids."""
        panel = self.grid.whole
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        by_id: dict[str, list[int]] = {}
        for series, (name, ids) in enumerate(zip(panel.names.tolist(), panel.ids, strict=True)):
            exact.setdefault(name, []).append(series)
            loose.setdefault(folded(name), []).append(series)
            for label in ids:
                by_id.setdefault(folded(str(label)), []).append(series)
        return exact, loose, by_id

    @cached_property
    def _stops(self) -> Ints:
        return self.grid.whole.ends + 1

    @cached_property
    def _span(self) -> Times:
        """A step wider than the data, since a series or a row may be dated later or earlier than its tick."""
        panel = self.grid.whole
        return panel.calendar.instants(np.array([panel.starts.min() - 1, self._stops.max()]))

    @cached_property
    def _pooled_times(self) -> tuple[Times, Ints]:
        """The rows' distinct times, and the tick of each."""
        assert self.pooled is not None
        stamps = self.pooled.rows.stamps
        codes, rows = np.unique(stamps.codes, return_index=True)
        return stamps.on(self.pooled.calendar)[codes], self.pooled.ticks[rows]


def _no_such_series(stretch: Stretch, panel: Panel, source: str) -> OptionError:
    names = panel.names.tolist() if panel.schema.ids else panel.schema.targets
    hint = did_you_mean(str(stretch.name), names) or f" It has {listed(names, MOST_NAMED)}."
    return OptionError(f"--ignore {stretch.text!r}: {source} has no series {stretch.name!r}.{hint}")


def _described(stretch: Stretch, ticks: Ints, panel: Panel) -> str:
    """Such as "2020-03-01 to 2021-06-01 of 'North'"."""
    when = " to ".join(dict.fromkeys(panel.calendar.label(int(tick)) for tick in (ticks.min(), ticks.max())))
    if not panel.calendar.dated:
        when = f"{panel.schema.time} {when}"
    return when if stretch.name is None else f"{when} of {stretch.name!r}"


def _without_empty_series(grid: Grid, source: str, journal: Journal) -> Grid:
    has_values = np.asarray(grid.whole.targets.count().any(axis=1))
    if not (has_values & ~grid.endings.ended).any():
        raise OptionError(f"--ignore leaves no value of {source} to forecast from. Give a shorter stretch.")
    if has_values.all():
        return grid
    names = listed(grid.whole.names[~has_values], MOST_NAMED)
    journal.note(f"Left out {counted((~has_values).sum(), 'series')} with no value outside --ignore: {names}.")
    return grid.take(np.flatnonzero(has_values))


def _with_panel_cut(grid: Grid, source: str, journal: Journal) -> Grid:
    """The panel to learn from stops at the last value that is left, so that there are values to hold out and score."""
    whole = grid.whole
    has_value = ~np.isnan(whole.targets.values).all(axis=1)
    positions = np.where(has_value, whole.targets.positions(), 0)
    lasts = whole.starts + np.maximum.reduceat(positions, whole.targets.offsets[:-1])
    _, groups = np.unique(grid.endings.origins, return_inverse=True)  # series that end together still do
    group_lasts = np.full(groups.max() + 1, lasts.min())
    np.maximum.at(group_lasts, groups, lasts)
    ends = np.minimum(grid.panel.ends, group_lasts[groups])
    if ends.max() < grid.panel.ends.max():
        last_row = whole.calendar.label(int(grid.panel.ends.max()))
        journal.note(f"The last values are ignored, and a forecast still starts after {last_row}.")
    return replace(grid, panel=ending_at(whole, ends, source))
