"""Lays rows, one at most for each tick of a series, on the time grid."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import EVERY_DAY
from foretell.core.panel import Panel, Schema
from foretell.core.ragged import Ragged, offsets_of
from foretell.errors import DataError, counted, listed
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
class _Extents:
    """Where the series lie on the grid. Each array has one number for each series."""

    row_counts: Ints
    starts: Ints  # the tick of the first row
    last_values: Ints  # the tick of the last row that has a value
    ends: Ints  # the tick after which the forecast starts
    last_rows: Ints  # the tick of the last row

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts + 1

    @property
    def full_lengths(self) -> Ints:
        """With any rows after the end, which may hold known-ahead values."""
        return np.maximum(self.ends, self.last_rows) - self.starts + 1


class _Blocks(NamedTuple):
    targets: Ragged
    past: Ragged
    known: Ragged
    static: Ragged


def lay_out(placed: Placed, ids: pd.DataFrame, options: ReadOptions, journal: Journal) -> tuple[Panel, Ints]:
    """The panel, and which of the series are in it. Known-ahead columns keep the rows that follow the last value."""
    placed, kept = _without_empty_series(placed, ids, journal)
    rows = placed.rows
    gaps = options.gaps
    if gaps is None and options.frequency and options.duplicates == "sum":
        gaps = "zero"  # a period in which nothing happened sums to zero
    extents = _extents(placed, gaps)
    _refuse_vast_grid(placed, extents.full_lengths)
    blocks = _by_role(_on_grid(placed, extents, gaps), rows.schema)

    trailing = _trailing_rows(placed, extents)
    if trailing.size:
        blocks = _cut_at_ends(blocks, extents.lengths)
        if not rows.schema.known:
            first = rows.where(trailing[0])
            journal.note(f"Skipped {counted(len(trailing), 'row')} with no value at the end, first {first}.")
    panel = Panel(
        ids=ids.to_numpy(dtype=object)[kept],
        starts=extents.starts,
        targets=blocks.targets,
        past=blocks.past,
        known=blocks.known,
        static=blocks.static.reduce(np.fmax),
        schema=rows.schema,
        calendar=placed.calendar,
        seasons=placed.calendar.seasons,
    )
    _refuse_changing_static(panel, blocks.static.reduce(np.fmin), rows.cells.source)
    absent = int(extents.lengths.sum()) - (len(rows) - len(trailing))
    _note_gaps(panel, absent, gaps, journal)
    _note_early_ends(panel, extents.last_values, journal)
    return panel, kept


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


def _extents(placed: Placed, gaps: str | None) -> _Extents:
    rows = placed.rows
    ticks = placed.ticks
    firsts = np.append(0, np.flatnonzero(~rows.same_series) + 1)
    row_counts = np.diff(firsts, append=len(rows))
    last_rows = ticks[firsts + row_counts - 1]
    if rows.observed.all():
        last_values = last_rows
    else:
        last_values = np.maximum.reduceat(np.where(rows.observed, ticks, ticks.min()), firsts)
    # Series whose rows end together are forecast together, from the last time at which any has a value.
    together = gaps == "zero" or (placed.calendar.dated and (last_rows == last_rows[0]).all())
    ends = np.full_like(last_values, last_values.max()) if together else last_values
    return _Extents(
        row_counts=row_counts, starts=ticks[firsts], last_values=last_values, ends=ends, last_rows=last_rows
    )


def _on_grid(placed: Placed, extents: _Extents, gaps: str | None) -> Ragged:
    """All the columns, with a row for every step."""
    rows = placed.rows
    offsets = offsets_of(extents.full_lengths)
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


def _by_role(columns: Ragged, schema: Schema) -> _Blocks:
    edges = np.cumsum([len(schema.targets), len(schema.past), len(schema.known)])
    blocks = np.split(columns.values, edges, axis=1)
    return _Blocks(*(Ragged(np.ascontiguousarray(block), columns.offsets) for block in blocks))


def _trailing_rows(placed: Placed, extents: _Extents) -> Ints:
    """Those after their series' end."""
    if (extents.last_rows <= extents.ends).all():
        return np.empty(0, int)
    return np.flatnonzero(placed.ticks > np.repeat(extents.ends, extents.row_counts))


def _cut_at_ends(blocks: _Blocks, lengths: Ints) -> _Blocks:
    def cut(block: Ragged) -> Ragged:
        return block.spans(np.arange(len(lengths)), np.zeros_like(lengths), lengths)

    known = blocks.known if blocks.known.width else cut(blocks.known)
    return _Blocks(targets=cut(blocks.targets), past=cut(blocks.past), known=known, static=blocks.static)


def _refuse_vast_grid(placed: Placed, lengths: Ints) -> None:
    rows = placed.rows
    most = max(_FREE_CELLS // len(rows.columns), _STEPS_PER_ROW * len(rows))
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


def _note_early_ends(panel: Panel, last_values: Ints, journal: Journal) -> None:
    early = np.flatnonzero(last_values < last_values.max())
    if not early.size or not panel.calendar.dated:
        return
    verb = "stops" if len(early) == 1 else "stop"
    end = panel.calendar.label(int(last_values.max()))
    outcome = "all are forecast from there" if np.ptp(panel.ends) == 0 else "each is forecast from its own end"
    names = listed(panel.names[early], most=5)
    journal.note(f"{counted(len(early), 'series')} {verb} before {end}, and {outcome}: {names}.")
