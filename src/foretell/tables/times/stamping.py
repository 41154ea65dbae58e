"""Gives each row its time: from one column or several, in a zone, or as a step where there are no dates."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from foretell.core.arrays import Ints
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.stamps import COUNTED_ROWS, DURATION_UNITS, LARGEST_STEP, Stamps
from foretell.tables.journal import Journal
from foretell.tables.layout import Layout
from foretell.tables.options import ReadOptions
from foretell.tables.times.combining import combined_stamps
from foretell.tables.times.styles import stamps_by_style
from foretell.tables.times.totals import are_totals_or_notes, without_last_totals
from foretell.tables.times.zones import on_clock_of, on_own_clock

# For times with decimals, in steps.
_MOST_ROUNDING = 0.2  # from a whole number of steps: allows thirds written as 0.3 and 0.7
_LONGEST_GAP = 1e9  # keeps the count of steps within 64 bits


def read_times(
    cells: Cells, time: tuple[str, ...], options: ReadOptions, journal: Journal, preferred: str | None
) -> tuple[Cells, Stamps | None]:
    """The rows that have a time in the columns `time`, and their times. Totals and notes are skipped; others refused.

    `preferred` is a date format to use if it reads every cell.
    """
    if not time:
        return without_last_totals(cells, journal), None
    if len(time) == 1:
        stamps = stamps_by_style(cells, time[0], options.date_format, preferred)
    else:
        stamps = combined_stamps(cells, time, options.date_format, preferred)
    if stamps.date_format in DURATION_UNITS:
        journal.note(f"{listed(time)} holds durations, which are counted in {stamps.date_format}.")
    if not np.isnan(stamps.values).any():
        return cells, stamps

    timeless = np.isnan(stamps.values)[stamps.codes]
    timeless_rows = np.flatnonzero(timeless)
    wrong = ~are_totals_or_notes(cells, timeless, time, options)
    if wrong.any() or timeless.all():
        row = int(timeless_rows[wrong.argmax()])
        cell = " ".join(cells.text(name, row) for name in time)
        raise DataError(
            f"{cells.source}, {cells.place(row)}, column {listed(time)}: {cell!r} is not a time in the column's "
            f"format ({stamps.date_format}). Correct or remove the row, or give --date-format or --time none."
        )
    first = f"{cells.place(timeless_rows[0])}: {cells.text(time[0], timeless_rows[0])!r}"
    journal.note(f"Skipped {counted(len(timeless_rows), 'row')} with no time, first {first}.")
    kept = np.flatnonzero(~timeless)
    return cells.take(kept), stamps.take(kept)


def settled_times(
    cells: Cells,
    time: tuple[str, ...],
    stamps: Stamps | None,
    series: Ints,
    options: ReadOptions,
    like: Layout | None,
    journal: Journal,
) -> Stamps:
    """What has to wait until each row's series is known: dates in one zone, or else whole numbers of steps."""
    if stamps is None:
        codes = positions_in_series(series)
        count = codes.max() + 1
        return Stamps(values=np.arange(1, count + 1), codes=codes, date_format=COUNTED_ROWS)
    if not stamps.dated:
        return _whole_steps(cells, time[0], stamps, journal)
    zone = options.timezone
    if zone is None and like is not None and stamps.offsets is not None:
        zone = like.calendar.zone
    if zone is None:
        return on_own_clock(stamps, journal)
    return on_clock_of(zone, cells, time[0], stamps, series)


def positions_in_series(series: Ints) -> Ints:
    """For each row, how many of its series come before it."""
    return pd.Series(series).groupby(series).cumcount().to_numpy()


def _whole_steps(cells: Cells, name: str, stamps: Stamps, journal: Journal) -> Stamps:
    """The table's own numbers if they are whole, or else their count from 1."""
    too_large = np.abs(stamps.values) > LARGEST_STEP
    if too_large.any():
        raise cells.error(name, int(too_large[stamps.codes].argmax()), "is too large for a step. Correct it.")
    if (stamps.values % 1 == 0).all():
        return replace(stamps, values=stamps.values.astype(np.int64))
    times, ranks = np.unique(stamps.values, return_inverse=True)
    step = np.median(np.diff(times)) if len(times) > 1 else 1.0
    steps_apart = np.diff(times, prepend=times[0] - step) / step
    uneven = (np.abs(steps_apart - steps_apart.round()) > _MOST_ROUNDING) | (steps_apart > _LONGEST_GAP)
    if uneven.any():
        cause = "is not evenly spaced from the time before. Give --time none to take the rows in their order."
        raise cells.error(name, int(uneven[ranks][stamps.codes].argmax()), cause)
    journal.note(f"{name!r} goes up by {step:g}, and is counted in steps from 1.")
    counts = steps_apart.round().cumsum().astype(np.int64)
    return replace(stamps, values=counts[ranks], date_format=COUNTED_ROWS)
