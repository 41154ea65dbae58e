"""Puts dated rows on the clock of one time zone."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from foretell.core.arrays import Ints
from foretell.tables.cells import Cells
from foretell.tables.cells.formats import MINUTE
from foretell.tables.cells.stamps import Stamps
from foretell.tables.journal import Journal

_ABOUT_A_DAY = np.timedelta64(20, "h")  # or more: a day, less a change of the clocks and some drift


def on_clock_of(zone: str, cells: Cells, name: str, stamps: Stamps, series: Ints) -> Stamps:
    """Times that have offsets are converted to the zone, and others are taken to be in it. `name` is their column."""
    if stamps.offsets is not None:
        return stamps.in_zone(zone)
    # Of an hour that the clock shows twice, the earlier row is summer time.
    local = stamps.values[stamps.codes]
    newest_first = (local[1:] < local[:-1]).sum() > len(local) / 2
    repeated = pd.DataFrame({"series": series, "time": local}).duplicated(keep="last" if newest_first else "first")
    # Where clocks go forward at midnight, a date alone means the first hour that the day has.
    dates_only = (stamps.values == stamps.values.astype("M8[D]")).all()
    aware = pd.DatetimeIndex(local).tz_localize(
        zone, ambiguous=~repeated.to_numpy(), nonexistent="shift_forward" if dates_only else "NaT"
    )
    if aware.hasnans:
        cause = f"is a time that the clocks of {zone} skipped. Check --timezone."
        raise cells.error(name, int(aware.isna().argmax()), cause)
    codes, instants = pd.factorize(aware.tz_convert(None).to_numpy())
    return replace(stamps, values=instants, codes=codes).in_zone(zone)


def on_own_clock(stamps: Stamps, journal: Journal) -> Stamps:
    """Where no zone was asked for: on the clock of the cells' own offsets, if they have any."""
    offsets = stamps.offsets
    if stamps.zone or offsets is None:
        return stamps
    last = _zone_name(int(offsets[stamps.instants.argmax()]))
    if np.ptp(offsets) == 0:
        return replace(stamps, zone=last)
    order = np.argsort(stamps.instants)
    steps_at_changes = np.diff(stamps.instants[order])[np.diff(offsets[order]) != 0]
    if (steps_at_changes >= _ABOUT_A_DAY).all():
        return replace(stamps, offsets=None)  # the clocks change between days, so the times as written are what matters
    journal.note(f"The offset from UTC changes, so times are shown at the last, {last}. --timezone follows a zone.")
    return stamps.in_zone(last)


def _zone_name(offset: int) -> str:
    """Such as UTC+05:30."""
    total_minutes = offset // MINUTE
    if total_minutes == 0:
        return "UTC"
    sign = "-" if total_minutes < 0 else "+"
    hours, minutes = divmod(abs(total_minutes), 60)
    return f"UTC{sign}{hours:02}:{minutes:02}"
