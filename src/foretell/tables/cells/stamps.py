"""The times of a table's rows, before they are put on a calendar."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np
import pandas as pd

from foretell.core.arrays import Ints
from foretell.core.calendar import Calendar, Times

# What `Stamps.date_format` says where no pattern in strftime's notation was used. Saved models keep these words.
ISO_8601 = "ISO 8601"
SERIAL_DAYS = "spreadsheet serial days"
OWN_STEPS = "steps"  # the table's own numbers
COUNTED_ROWS = "rows"  # steps that were counted from 1
# Durations are steps of the longest of these units that leaves them whole. Each has its length in nanoseconds.
DURATION_UNITS = {
    unit: pd.Timedelta(1, unit).value
    for unit in ("days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds")
}

LARGEST_STEP = 2**53  # beyond it, floats skip whole numbers
STEP_TOLERANCE = 0.11  # steps within this share of the usual one are even: 31 days are 10.7% more than 28
MOSTLY_EVEN = 0.9  # an `evenness` that passes for a regular grid, with room for a few absent rows
_GRID_QUANTILE = 0.25  # of the steps between days, the one taken as the grid's: short, as gaps only lengthen steps
_SEVERAL_A_DAY = 2  # more times than this to a day are readings through the day


@final
@dataclass(frozen=True, kw_only=True)
class Stamps:
    """Few of a table's times are distinct as a rule, so each is worked on once."""

    values: Times  # datetime64[us] on the local clock with NaT for a cell that is no time, or steps as floats
    codes: Ints  # (rows,) indices into `values`
    date_format: str
    offsets: Ints | None = None  # like `values`: microseconds ahead of UTC
    zone: str | None = None

    @property
    def dated(self) -> bool:
        return self.values.dtype.kind == "M"

    @property
    def instants(self) -> Times:
        """The values in UTC, where their zone is known."""
        return self.values if self.offsets is None else self.values - self.offsets.astype("m8[us]")

    def on(self, calendar: Calendar) -> Times:
        """The values on the clock that a calendar's ticks count."""
        return self.instants if calendar.elapsed else self.values

    def take(self, rows: Ints) -> Stamps:
        codes = self.codes[rows]
        used = np.zeros(len(self.values), bool)
        used[codes] = True
        if not used.all():
            codes = (np.cumsum(used) - 1)[codes]
        offsets = None if self.offsets is None else self.offsets[used]
        return replace(self, values=self.values[used], codes=codes, offsets=offsets)

    def in_zone(self, zone: str) -> Stamps:
        """The same instants on another zone's clock. Times without offsets are taken to be in UTC."""
        local = pd.DatetimeIndex(self.instants, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
        offsets = np.where(np.isnat(local), 0, (local - self.instants).astype(np.int64))
        return replace(self, values=local, offsets=offsets, zone=zone)


def evenness(times: Times) -> float:
    """The share of a regular grid that the distinct days fill."""
    times = np.unique(times[~np.isnat(times)])
    days = np.unique(times.astype("M8[D]"))
    if len(days) < 2:
        return 1.0
    # Readings by the hour are taken day after day, and not on one day of each month.
    if len(times) > _SEVERAL_A_DAY * len(days):
        span = (days[-1] - days[0]).astype(np.int64) + 1
        return len(days) / float(span)
    periods = days.astype("M8[M]") if one_a_month(days) else days
    steps = np.diff(periods.astype(np.int64))
    grid_step = np.quantile(steps, _GRID_QUANTILE, method="lower")
    return float(min(1.0, grid_step / steps.mean()))


def one_a_month(times: Times) -> bool:
    """Whether no two distinct times are in one month."""
    return len(np.unique(times.astype("M8[M]"))) == len(np.unique(times))
