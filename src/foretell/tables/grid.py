"""Lays rows, one at most for each tick of a series, on the time grid."""

from __future__ import annotations

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import EVERY_DAY
from foretell.core.panel import Panel
from foretell.core.ragged import Ragged, offsets_of
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Journal
from foretell.tables.options import ReadOptions
from foretell.tables.rows import Placed

# The grid may have this many cells, or this many steps for each row if that is more.
FREE_CELLS, STEPS_PER_ROW = 20_000_000, 10
_SMALL_COUNT = 30


def lay_out(placed: Placed, ids: pd.DataFrame, options: ReadOptions, journal: Journal) -> tuple[Panel, Ints]:
    """The panel, and which of the series are in it. Known-ahead columns keep the rows that follow the last value."""
    placed, kept = _without_empty_series(placed, ids, journal)
    rows, ticks, schema = placed.rows, placed.ticks, placed.rows.schema
    # A period in which nothing happened sums to zero.
    gaps = options.gaps or ("zero" if options.frequency and options.duplicates == "sum" else None)
    firsts = np.append(0, np.flatnonzero(~rows.same) + 1)
    counts = np.diff(firsts, append=len(rows))
    starts, last_rows = ticks[firsts], ticks[firsts + counts - 1]
    last_values = last_rows
    if not rows.valued.all():
        last_values = np.maximum.reduceat(np.where(rows.valued, ticks, ticks.min()), firsts)
    # Series whose rows end together are forecast together, from the last time at which any has a value.
    together = gaps == "zero" or (placed.calendar.dated and (last_rows == last_rows[0]).all())
    ends = np.full_like(last_values, last_values.max()) if together else last_values
    lengths, spans = ends - starts + 1, np.maximum(ends, last_rows) - starts + 1
    _refuse_vast_grid(placed, spans)

    offsets, values = offsets_of(spans), rows.values
    if offsets[-1] > len(rows):
        if gaps is None:
            _refuse_hidden_zeros(placed, int(offsets[-1]) - len(rows))
        values = np.full((offsets[-1], values.shape[1]), np.nan)
        values[:, : rows.targets] = 0.0 if gaps == "zero" else np.nan
        values[ticks + np.repeat(offsets[:-1] - starts, counts)] = rows.values
    blocks = np.split(values, np.cumsum([len(schema.targets), len(schema.past), len(schema.known)]), axis=1)
    targets, past, known, static = (Ragged(np.ascontiguousarray(block), offsets) for block in blocks)
    trailing = np.flatnonzero(ticks > np.repeat(ends, counts)) if (lengths != spans).any() else np.empty(0, int)
    if trailing.size:
        cut = (np.arange(len(starts)), np.zeros_like(starts), lengths)
        targets, past, known = targets.spans(*cut), past.spans(*cut), known if schema.known else known.spans(*cut)
    if trailing.size and not schema.known:
        journal.note(
            f"Skipped {counted(len(trailing), 'row')} with no value at the end, first {rows.where(trailing[0])}."
        )
    panel = Panel(
        ids=ids.to_numpy(dtype=object)[kept],
        starts=starts,
        targets=targets,
        past=past,
        known=known,
        static=static.reduce(np.fmax),
        schema=schema,
        calendar=placed.calendar,
        seasons=placed.calendar.seasons,
    )
    _refuse_changing_static(panel, static.reduce(np.fmin), rows.cells.source)
    _note_gaps(panel, int(lengths.sum()) - len(rows) + len(trailing), gaps, journal)
    _note_early_ends(panel, last_values, journal)
    return panel, kept


def _without_empty_series(placed: Placed, ids: pd.DataFrame, journal: Journal) -> tuple[Placed, Ints]:
    rows = placed.rows
    filled = np.zeros(len(ids), bool)
    filled[rows.series if rows.valued.all() else rows.series[rows.valued]] = True
    if not filled.all():
        names = (" / ".join(map(str, row)) for row in ids[~filled].to_numpy(dtype=object))
        journal.note(f"Left out {counted((~filled).sum(), 'series')} with no value at all: {listed(names)}.")
        placed = placed.take(np.flatnonzero(filled[rows.series]))
    return placed, np.flatnonzero(filled)


def _refuse_vast_grid(placed: Placed, spans: Ints) -> None:
    rows = placed.rows
    most = max(FREE_CELLS // rows.values.shape[1], STEPS_PER_ROW * len(rows))
    if (steps := spans.sum(dtype=float)) > most:
        row = int(np.where(rows.same, np.diff(placed.ticks), 0).argmax()) + 1
        raise rows.error(
            row,
            f"comes so long after {rows.where(row - 1)} that {counted(len(rows), 'row')} need {steps:,.0f} steps "
            f"({placed.calendar.name}), over the limit of {most:,}. Correct the row, or give a longer --frequency.",
        )


def _refuse_hidden_zeros(placed: Placed, absent: int) -> None:
    rows, calendar = placed.rows, placed.calendar
    usual = 0.03 if calendar.weekdays == EVERY_DAY else 0.08  # a shop that shuts at weekends shuts on holidays too
    if not calendar.dated or absent < max(3, usual * len(rows)):
        return
    values = rows.values[:, 0][~np.isnan(rows.values[:, 0])]
    if values.size and 0 < values.min() <= 3 and np.median(values) <= _SMALL_COUNT and (values % 1 == 0).all():
        row = int((rows.same & (np.diff(placed.ticks) > 1)).argmax())
        raise DataError(
            f"{rows.cells.source} has small counts and never a zero, and {counted(absent, calendar.period)} with no "
            f"row, first after {rows.where(row)}. Give --gaps zero if no row means none, or --gaps missing if it "
            "means unknown."
        )


def _refuse_changing_static(panel: Panel, lowest: Floats, source: str) -> None:
    for series, column in np.argwhere(panel.static > lowest)[:1]:
        raise DataError(
            f"{source}: the static column {panel.schema.static[column].name!r} changes within series "
            f"{str(panel.names[series])!r}. Give it as --known or --past, or correct it."
        )


def _note_gaps(panel: Panel, absent: int, gaps: str | None, journal: Journal) -> None:
    calendar, holes = panel.calendar, np.isnan(panel.targets.values)
    if absent:
        fate = "counted as zero" if gaps == "zero" else "left as a gap"
        journal.note(f"{counted(absent, calendar.period)} had no row, and each is {fate}.")
    counts = holes.sum(axis=0) - (0 if gaps == "zero" else absent)
    blanks = np.flatnonzero(counts > 0)
    if len(blanks) > 3:
        names = listed((panel.schema.targets[column] for column in blanks), 5)
        journal.note(f"{counted(counts.sum(), 'value')} missing in {names}.")
    for column in blanks if len(blanks) <= 3 else ():
        journal.note(f"{panel.schema.targets[column]!r} has {counted(counts[column], 'missing value')}.")


def _note_early_ends(panel: Panel, last_values: Ints, journal: Journal) -> None:
    early = np.flatnonzero(last_values < last_values.max())
    if early.size and panel.calendar.dated:
        fate = "all are forecast from there" if np.ptp(panel.ends) == 0 else "each is forecast from its own end"
        journal.note(
            f"{counted(len(early), 'series')} stop{'s' * (len(early) == 1)} before "
            f"{panel.calendar.label(int(last_values.max()))}, and {fate}: {listed(panel.names[early], 5)}."
        )
