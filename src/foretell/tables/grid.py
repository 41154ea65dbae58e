"""Lays rows, one at most for each tick of a series, on the time grid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import EVERY_DAY
from foretell.core.panel import Panel
from foretell.core.ragged import Ragged, offsets_of
from foretell.errors import DataError, listed
from foretell.tables.cells import Journal, counted
from foretell.tables.options import ReadOptions
from foretell.tables.times.placing import Placed

# The grid may have this many steps, or this many for each row if that is more.
FREE_STEPS, STEPS_PER_ROW = 10_000_000, 20
_SMALL_COUNT = 30


def lay_out(placed: Placed, ids: pd.DataFrame, options: ReadOptions, journal: Journal) -> tuple[Panel, pd.DataFrame]:
    """The panel, and the ids of the series in it. Known-ahead columns keep the rows that follow the last value."""
    placed, ids = _without_empty_series(placed, ids, journal)
    rows, ticks, calendar = placed.rows, placed.ticks, placed.calendar
    schema = rows.schema
    # A period in which nothing happened sums to zero.
    gaps = options.gaps or ("zero" if options.frequency and options.duplicates == "sum" else None)
    firsts = np.append(0, np.flatnonzero(~rows.same) + 1)
    counts = np.diff(firsts, append=len(rows))
    starts, last_rows = ticks[firsts], ticks[firsts + counts - 1]
    last_values = (
        last_rows if rows.valued.all() else np.maximum.reduceat(np.where(rows.valued, ticks, ticks.min()), firsts)
    )
    # Series whose rows end together are forecast together, from the last time at which any has a value.
    together = gaps == "zero" or (calendar.dated and (last_rows == last_rows[0]).all())
    ends = np.full_like(last_values, last_values.max()) if together else last_values
    spans = np.maximum(ends, last_rows) - starts + 1
    _refuse_vast_grid(placed, spans)

    offsets = offsets_of(spans)
    values = rows.values
    if (absent := offsets[-1] - len(rows)) > 0:
        if gaps is None:
            _refuse_hidden_zeros(placed, absent)
        values = np.full((offsets[-1], values.shape[1]), np.nan)
        values[:, : rows.targets] = 0.0 if gaps == "zero" else np.nan
        values[ticks + np.repeat(offsets[:-1] - starts, counts)] = rows.values
    bounds = np.cumsum([len(schema.targets), len(schema.past), len(schema.known)])
    targets, past, known, static = (
        Ragged(np.ascontiguousarray(block), offsets) for block in np.split(values, bounds, axis=1)
    )
    lengths = ends - starts + 1
    if (lengths != spans).any():
        every, zeros = np.arange(len(starts)), np.zeros_like(starts)
        targets, past = targets.spans(every, zeros, lengths), past.spans(every, zeros, lengths)
        if not schema.known:
            known = targets.with_values(targets.values[:, :0])
            trailing = np.flatnonzero(ticks > np.repeat(ends, counts))
            journal.note(
                f"Skipped {counted(len(trailing), 'row')} with no value at the end, first {rows.where(int(trailing[0]))}."
            )
    panel = Panel(
        ids=ids.to_numpy(dtype=object),
        starts=starts,
        targets=targets,
        past=past,
        known=known,
        static=static.reduce(np.fmax),
        schema=schema,
        calendar=calendar,
        seasons=calendar.seasons,
    )
    _refuse_changing_static(panel, static.reduce(np.fmin), rows.cells.source)
    _note_gaps(panel, int(absent), gaps, last_values, journal)
    return panel, ids


def _without_empty_series(placed: Placed, ids: pd.DataFrame, journal: Journal) -> tuple[Placed, pd.DataFrame]:
    rows = placed.rows
    filled = np.zeros(len(ids), bool)
    filled[rows.series if rows.valued.all() else rows.series[rows.valued]] = True
    if filled.all():
        return placed, ids
    names = (" / ".join(map(str, row)) for row in ids[~filled].to_numpy(dtype=object))
    journal.note(f"Left out {counted((~filled).sum(), 'series')} with no value at all: {listed(names)}.")
    kept = np.flatnonzero(filled[rows.series])
    return replace(placed, rows=rows.take(kept), ticks=placed.ticks[kept]), ids[filled].reset_index(drop=True)


def _refuse_vast_grid(placed: Placed, spans: Ints) -> None:
    rows = placed.rows
    most = max(FREE_STEPS // max(1, rows.values.shape[1] // 5), STEPS_PER_ROW * len(rows))
    if (steps := spans.sum(dtype=float)) > most:
        row = int(np.where(rows.same, np.diff(placed.ticks), 0).argmax()) + 1 if len(rows) > 1 else 0
        raise rows.error(
            row,
            f"comes so long after {rows.where(row - 1)} that {counted(len(rows), 'row')} need a grid of {steps:,.0f} steps "
            f"({placed.calendar.name}), over the limit of {most:,}. Correct the row, or give a longer --frequency.",
        )


def _refuse_hidden_zeros(placed: Placed, absent: int) -> None:
    rows, calendar = placed.rows, placed.calendar
    values: Floats = rows.values[:, 0][~np.isnan(rows.values[:, 0])]
    # A shop that shuts at weekends shuts on holidays too.
    usual = 0.03 if calendar.weekdays == EVERY_DAY else 0.08
    if calendar.dated and values.size and absent >= max(3, usual * len(rows)):
        if 0 < values.min() <= 3 and np.median(values) <= _SMALL_COUNT and (values % 1 == 0).all():
            row = int(np.flatnonzero(rows.same & (np.diff(placed.ticks) > 1))[0])
            raise DataError(
                f"{rows.cells.source} has small counts and never a zero, and {counted(absent, calendar.period)} with no row, "
                f"first after {rows.where(row)}. Give --gaps zero if no row means none, or --gaps missing if it means unknown."
            )


def _refuse_changing_static(panel: Panel, lowest: Floats, source: str) -> None:
    for series, column in np.argwhere(panel.static > lowest)[:1]:
        raise DataError(
            f"{source}: the static column {panel.schema.static[column].name!r} changes within series "
            f"{str(panel.names[series])!r}. Give it as --known or --past, or correct it."
        )


def _note_gaps(panel: Panel, absent: int, gaps: str | None, last_values: Ints, journal: Journal) -> None:
    calendar, period = panel.calendar, panel.calendar.period
    if absent:
        journal.note(
            f"{counted(absent, period)} with no row {'counted as zero' if gaps == 'zero' else 'left as gaps'}."
        )
    holes = np.isnan(panel.targets.values)
    for column, name in enumerate(panel.schema.targets):
        if (count := holes[:, column].sum()) > (0 if gaps == "zero" else absent):
            row = int(holes[:, column].argmax())
            series = int(np.searchsorted(panel.targets.offsets, row, side="right")) - 1
            first = calendar.label(int(panel.starts[series] + row - panel.targets.offsets[series]))
            whose = f" in {str(panel.names[series])!r}" if panel.schema.ids else ""
            journal.note(
                f"{name!r} is missing for {count:,} of {counted(len(holes), period)}, first at {first}{whose}."
            )
    early = np.flatnonzero(last_values < last_values.max())
    if early.size and calendar.dated:
        fate = (
            "all are forecast from there"
            if (panel.ends == panel.ends[0]).all()
            else "each is forecast from its own end"
        )
        journal.note(
            f"{counted(len(early), 'series')} stop{'s' * (len(early) == 1)} before {calendar.label(int(last_values.max()))}, "
            f"and {fate}: {listed(panel.names[early], 5)}."
        )
