"""Lays rows, one at most for each tick of a series, on the time grid."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, final

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import Ragged, offsets_of
from foretell.core.calendar import EVERY_DAY
from foretell.core.panel import Panel
from foretell.errors import DataError, counted, listed
from foretell.tables.grid.anchors import Anchors
from foretell.tables.grid.endings import Activity, Endings, side_by_side
from foretell.tables.grid.placed import Placed
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions

# The grid may have this many cells, or this many steps for each row if that is more. One mistyped time could otherwise
# fill the memory.
_FREE_CELLS = 20_000_000
_STEPS_PER_ROW = 10

# Absent rows may be zeros that were left out, if there are more than an outage explains and the counts come near zero.
# Looser limits would ask the user more often, and stricter ones would take more zeros for gaps.
_FEWEST_ABSENT = 3
_USUAL_ABSENT_SHARE = 0.03
_USUAL_ABSENT_SHARE_WITH_CLOSED_DAYS = 0.08  # a shop that shuts at weekends shuts on holidays too
_NEAR_ZERO = 3  # the lowest count
_SMALL_COUNT = 30  # the median count

_MOST_TARGET_NOTES = 3  # more targets with missing values share one note


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Grid:
    panel: Panel  # to learn from: each series up to its last value, or to the common end
    whole: Panel  # each series up to its last row
    kept: Ints  # which of the table's series are in them
    anchors: Anchors | None
    activity: Activity
    endings: Endings
    is_side_by_side: bool
    blank_rows: tuple[Ints, Ints]  # the series and ticks of the rows after the panel's end

    def with_fields(self, **fields: Any) -> Grid:
        """With these in both panels."""
        return replace(self, panel=replace(self.panel, **fields), whole=replace(self.whole, **fields))

    def take(self, series: Ints) -> Grid:
        """With only these, which are sorted."""
        blank_series, blank_ticks = self.blank_rows
        stays = np.isin(blank_series, series)
        return replace(
            self,
            panel=self.panel.take(series),
            whole=self.whole.take(series),
            kept=self.kept[series],
            anchors=self.anchors.take(series) if self.anchors else None,
            activity=self.activity.take(series),
            endings=Endings(self.endings.origins[series], self.endings.ended[series]),
            blank_rows=(np.searchsorted(series, blank_series[stays]), blank_ticks[stays]),
        )


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class _Extents:
    """Where the series' rows lie on the grid. Each array has one number for each series."""

    row_counts: Ints
    starts: Ints  # the tick of the first row
    last_rows: Ints

    @staticmethod
    def of(placed: Placed) -> _Extents:
        firsts = np.append(0, np.flatnonzero(~placed.rows.same_series) + 1)
        row_counts = np.diff(firsts, append=len(placed.rows))
        last_rows = placed.ticks[firsts + row_counts - 1]
        return _Extents(row_counts=row_counts, starts=placed.ticks[firsts], last_rows=last_rows)


def lay_out(placed: Placed, ids: pd.DataFrame, options: ReadOptions, among: Activity | None, journal: Journal) -> Grid:
    """`among` is the activity of a larger table that these rows are a part of."""
    placed, kept = _without_empty_series(placed, ids, journal)
    rows = placed.rows
    gaps = options.gaps
    if gaps is None and options.frequency and options.duplicates == "sum":
        gaps = "zero"  # a period in which nothing happened sums to zero
    extents = _Extents.of(placed)
    observed = slice(None) if rows.observed.all() else rows.observed
    activity = Activity.of(rows.series[observed], placed.ticks[observed])
    common = _common_endings(placed, activity, gaps, among)
    endings = common or _own_endings(placed, extents, activity)
    ends = np.where(endings.ended, np.minimum(endings.origins, extents.last_rows), endings.origins)

    stops = np.maximum(extents.last_rows, ends) if gaps == "zero" else extents.last_rows
    whole = _whole_panel(placed, ids.to_numpy(dtype=object)[kept], extents, stops - extents.starts + 1, gaps)
    panel = ending_at(whole, ends, rows.cells.source)
    trailing = _trailing_rows(placed, extents, ends)
    if trailing.size and not rows.schema.known:
        first = rows.where(trailing[0])
        journal.note(f"Skipped {counted(len(trailing), 'row')} with no value at the end, first {first}.")
    _note_gaps(panel, int(panel.lengths.sum()) - (len(rows) - len(trailing)), gaps, journal)
    return Grid(
        panel=panel,
        whole=whole,
        kept=kept,
        anchors=placed.anchors.take(kept) if placed.anchors else None,
        activity=activity,
        endings=endings,
        is_side_by_side=common is not None,
        blank_rows=(np.searchsorted(kept, rows.series[trailing]), placed.ticks[trailing]),
    )


def ending_at(panel: Panel, ends: Ints, source: str) -> Panel:
    """With each series cut short, or run on as a gap, to its tick. Known-ahead columns keep what follows."""
    lengths = ends - panel.starts + 1
    refuse_vast_gap(panel, lengths, source)

    def resized(block: Ragged, stops: Ints) -> Ragged:
        if np.array_equal(stops, block.lengths):
            return block
        return block.spans(np.arange(len(block)), np.zeros_like(stops), stops)

    known = resized(panel.known, np.maximum(lengths, panel.known.lengths) if panel.known.width else lengths)
    return replace(panel, targets=resized(panel.targets, lengths), past=resized(panel.past, lengths), known=known)


def refuse_vast_gap(panel: Panel, lengths: Ints, source: str) -> None:
    """Before the series are run on to these lengths."""
    most = _most_steps(int(panel.lengths.sum()), panel.targets.width + panel.past.width + panel.known.width)
    steps = lengths.sum(dtype=float)
    if steps > most:
        raise DataError(
            f"{source}: the series need {steps:,.0f} steps ({panel.calendar.name}) to reach the times to forecast, "
            f"over the limit of {most:,}. Correct the latest time, or forecast the series in parts."
        )


def _without_empty_series(placed: Placed, ids: pd.DataFrame, journal: Journal) -> tuple[Placed, Ints]:
    rows = placed.rows
    observed_series = rows.series if rows.observed.all() else rows.series[rows.observed]
    filled = np.zeros(len(ids), bool)
    filled[observed_series] = True
    if not filled.all():
        names = (" / ".join(map(str, row)) for row in ids[~filled].to_numpy(dtype=object))
        journal.note(f"Left out {counted((~filled).sum(), 'series')} with no value at all: {listed(names)}.")
        placed = placed.take(np.flatnonzero(filled[rows.series]))
    return placed, np.flatnonzero(filled)


def _common_endings(placed: Placed, activity: Activity, gaps: str | None, among: Activity | None) -> Endings | None:
    if gaps == "zero":  # a series with no more rows has values all the same
        return _from_last_value(activity)
    if not placed.calendar.dated or placed.anchors is not None:  # then the series have no dates in common
        return None
    return side_by_side(activity, placed.calendar, among)


def _own_endings(placed: Placed, extents: _Extents, activity: Activity) -> Endings:
    """Series whose rows end together, as a wide table's do, are still forecast together."""
    if placed.calendar.dated and np.ptp(extents.last_rows) == 0:
        return _from_last_value(activity)
    return Endings(activity.lasts, ended=np.zeros(len(activity.lasts), bool))


def _from_last_value(activity: Activity) -> Endings:
    return Endings(np.full_like(activity.lasts, activity.lasts.max()), ended=np.zeros(len(activity.lasts), bool))


def _whole_panel(placed: Placed, ids: NDArray[Any], extents: _Extents, lengths: Ints, gaps: str | None) -> Panel:
    schema = placed.rows.schema
    _refuse_vast_grid(placed, lengths)
    columns = _on_grid(placed, extents, lengths, gaps)
    edges = np.cumsum([len(schema.targets), len(schema.past), len(schema.known)])
    blocks = np.split(columns.values, edges, axis=1)
    targets, past, known, static = (columns.with_values(np.ascontiguousarray(block)) for block in blocks)
    panel = Panel(
        ids=ids,
        starts=extents.starts,
        targets=targets,
        past=past,
        known=known,
        static=static.reduce(np.fmax),
        schema=schema,
        calendar=placed.calendar,
        seasons=placed.calendar.seasons,
    )
    _refuse_changing_static(panel, static.reduce(np.fmin), placed.rows.cells.source)
    return panel


def _on_grid(placed: Placed, extents: _Extents, lengths: Ints, gaps: str | None) -> Ragged:
    """All the columns, with a row for every step."""
    rows = placed.rows
    offsets = offsets_of(lengths)
    steps = int(offsets[-1])
    if steps == len(rows):
        return Ragged(rows.values, offsets)
    if gaps is None:
        _refuse_hidden_zeros(placed, absent=steps - len(rows))
    values = np.full((steps, len(rows.columns)), np.nan)
    if gaps == "zero":
        values[:, : rows.target_count] = 0.0
    tick_to_row = offsets[:-1] - extents.starts
    values[placed.ticks + np.repeat(tick_to_row, extents.row_counts)] = rows.values
    return Ragged(values, offsets)


def _trailing_rows(placed: Placed, extents: _Extents, ends: Ints) -> Ints:
    """Those after their series' end."""
    if (extents.last_rows <= ends).all():
        return np.empty(0, int)
    return np.flatnonzero(placed.ticks > np.repeat(ends, extents.row_counts))


def _most_steps(rows: int, columns: int) -> int:
    return max(_FREE_CELLS // columns, _STEPS_PER_ROW * rows)


def _refuse_vast_grid(placed: Placed, lengths: Ints) -> None:
    rows = placed.rows
    most = _most_steps(len(rows), len(rows.columns))
    steps = lengths.sum(dtype=float)
    if steps > most:
        jumps = np.where(rows.same_series, np.diff(placed.ticks), 0)
        row = int(jumps.argmax()) + 1
        raise rows.error(
            row,
            f"comes so long after {rows.where(row - 1)} that {counted(len(rows), 'row')} need {steps:,.0f} steps "
            f"({placed.calendar.name}), over the limit of {most:,}. Correct the row, or give a longer --frequency.",
        )


def _refuse_hidden_zeros(placed: Placed, absent: int) -> None:
    rows = placed.rows
    calendar = placed.calendar
    usual_share = _USUAL_ABSENT_SHARE if calendar.weekdays == EVERY_DAY else _USUAL_ABSENT_SHARE_WITH_CLOSED_DAYS
    if not calendar.dated or absent < max(_FEWEST_ABSENT, usual_share * len(rows)):
        return
    first_target = rows.values[:, 0]
    if _are_small_positive_counts(first_target[~np.isnan(first_target)]):
        row = int((rows.same_series & (np.diff(placed.ticks) > 1)).argmax())
        raise DataError(
            f"{rows.cells.source} has small counts and never a zero, and {counted(absent, calendar.period)} with no "
            f"row, first after {rows.where(row)}. Give --gaps zero if no row means none, or --gaps missing if it "
            "means unknown."
        )


def _are_small_positive_counts(values: Floats) -> bool:
    if not values.size or not 0 < values.min() <= _NEAR_ZERO:
        return False
    return bool(np.median(values) <= _SMALL_COUNT and (values % 1 == 0).all())


def _refuse_changing_static(panel: Panel, lowest: Floats, source: str) -> None:
    changes = np.argwhere(panel.static > lowest)
    if changes.size:
        series, column = changes[0]
        raise DataError(
            f"{source}: the static column {panel.schema.static[column].name!r} changes within series "
            f"{str(panel.names[series])!r}. Give it as --known or --past, or correct it."
        )


def _note_gaps(panel: Panel, absent: int, gaps: str | None, journal: Journal) -> None:
    """`absent` steps had no row. Rows with no value are noted apart from them."""
    if absent:
        outcome = "counted as zero" if gaps == "zero" else "left as a gap"
        journal.note(f"{counted(absent, panel.calendar.period)} had no row, and each is {outcome}.")
    counts = np.isnan(panel.targets.values).sum(axis=0)
    if gaps != "zero":
        counts -= absent
    missing = {name: count for name, count in zip(panel.schema.targets, counts, strict=True) if count > 0}
    if len(missing) > _MOST_TARGET_NOTES:
        journal.note(f"{counted(counts.sum(), 'value')} missing in {listed(missing, most=5)}.")
        return
    for name, count in missing.items():
        journal.note(f"{name!r} has {counted(count, 'missing value')}.")
