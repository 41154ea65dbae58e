"""Which of the data's steps each row of a forecast covers. The file does not say whether its rows are sums."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final, get_args

import numpy as np

from foretell.core.arrays import Ints, observed_mean, ratio
from foretell.core.arrays.ragged import position_keys
from foretell.core.calendar import Calendar
from foretell.core.periods import Per, most_steps, period_calendar, period_ticks
from foretell.errors import OptionError
from foretell.tables.cells.stamps import Stamps
from foretell.tables.future.matching import matching_ticks
from foretell.tables.issued.reading import FORECAST, Issued
from foretell.tables.issued.series import ABSENT, IssuedSeries
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions
from foretell.tables.table import Table
from foretell.tables.times.stamping import read_times

LIKE_A_SUM = 1.5  # times the data's recent values: halfway from one step to the smallest sum, of two
RECENT_STEPS = 12  # or a season, if that is longer


@final
@dataclass(frozen=True, kw_only=True)
class Declared:
    """What the user says of the forecast's rows, in the options that made them."""

    per: Per | None = None
    totals: bool = False
    horizon: int | None = None


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Covered:
    """Arrays have a value for each row."""

    firsts: Ints  # the data's ticks
    lasts: Ints
    calendar: Calendar  # on which the rows are dated
    ticks: Ints  # on that calendar
    per: Per | None = None

    @property
    def are_sums(self) -> bool:
        return self.per is not None or bool((self.lasts > self.firsts).any())


def covered_steps(issued: Issued, series: IssuedSeries, table: Table, declared: Declared, journal: Journal) -> Covered:
    cells, stamps = read_times(issued.cells, (issued.time,), ReadOptions(), journal, table.layout.date_format)
    assert stamps is not None
    if len(cells) < len(issued.cells):
        raise issued.cells.error(issued.time, len(cells), "is in a file with rows that have no time. Remove them.")
    rows = _Rows(issued, series, table, stamps)
    covered = rows.as_declared(declared) or rows.as_they_seem(journal)
    repeats = np.unique(position_keys(rows.tracks, covered.ticks - covered.ticks.min()), return_index=True)[1]
    if len(repeats) < len(cells):
        row = int(np.setdiff1d(np.arange(len(cells)), repeats)[0])
        raise cells.error(issued.time, row, "has two rows for one series. Score one forecast at a time.")
    return covered


@final
@dataclass(frozen=True, eq=False)
class _Rows:
    issued: Issued
    series: IssuedSeries
    table: Table
    stamps: Stamps

    @property
    def tracks(self) -> Ints:
        return self.series.of_rows.astype(np.int64) * self.table.panel.targets.width + self.series.targets

    @property
    def is_one_each(self) -> bool:
        return bool(np.bincount(self.tracks).max() == 1)

    def as_declared(self, declared: Declared) -> Covered | None:
        source = self.issued.cells.source
        if declared.per:
            if declared.per not in self._fitting_periods():
                raise OptionError(
                    f"--per {declared.per}: the rows of {source} are not dated at the first day of a {declared.per} "
                    f"that holds steps of {self.table.source}. Give the --per that made it, or none."
                )
            return self._periods(declared.per)
        if declared.totals and declared.horizon:
            if not self.is_one_each:
                raise OptionError(
                    f"{source} has several rows for a series, so --totals did not make it. Leave that out."
                )
            steps = self._steps()
            return replace(steps, firsts=steps.lasts + 1 - declared.horizon)
        return self._steps() if declared.horizon else None

    def as_they_seem(self, journal: Journal) -> Covered:
        """Sums are told by their dates, and by their size against the data's."""
        periods = [per for per in self._fitting_periods() if self._is_longer(per)]
        source = self.issued.cells.source
        step = self.table.panel.calendar.period
        if self.is_one_each:
            size = self._size()
            if size > LIKE_A_SUM:
                options = [*(f"--per {per}" for per in periods), "--totals --horizon N"]
                raise OptionError(
                    f"{source} has one row for each series, at {size:,.1f} times the recent values of a {step}, so it "
                    f"may hold sums. If it does, give {' or '.join(options)}, as when it was made; if not, --horizon 1."
                )
            journal.note(f"Each row of {source} is taken for one {step}. If it is a sum, give --per, or --totals.")
            return self._steps()
        for per in periods:
            covered = self._periods(per)
            if self._follow_on(covered.ticks) and not self._size() <= LIKE_A_SUM:
                journal.note(
                    f"Each row of {source} is taken for the sum of a {per}. If it is one {step}, give --horizon."
                )
                return covered
            if self._follow_on(covered.ticks):
                journal.note(f"Each row of {source} is taken for one {step}. If it is a sum, give --per {per}.")
        return self._steps()

    def _steps(self) -> Covered:
        table = self.table
        in_data = self.series.in_data[self.series.of_rows].clip(0)
        ticks = matching_ticks(table.panel, table.anchors, self.issued.cells, self.issued.time, self.stamps, in_data)
        return Covered(firsts=ticks, lasts=ticks, calendar=table.panel.calendar, ticks=ticks)

    def _periods(self, per: Per) -> Covered:
        calendar = self.table.panel.calendar
        periods = period_calendar(calendar, per)
        ticks = periods.ticks(self.stamps.values)
        near = calendar.ticks(self.stamps.values)
        reach = most_steps(calendar, per)
        steps = np.arange(near.min() - reach, near.max() + 2 * reach)
        of_steps = period_ticks(calendar, steps, per)
        firsts = steps[of_steps.searchsorted(ticks)]
        lasts = steps[of_steps.searchsorted(ticks, side="right") - 1]
        codes = self.stamps.codes
        return Covered(firsts=firsts[codes], lasts=lasts[codes], calendar=periods, ticks=ticks[codes], per=per)

    def _fitting_periods(self) -> list[Per]:
        """Those at whose first day every row is dated, and that are no shorter than a step."""
        calendar = self.table.panel.calendar
        if not (calendar.dated and self.stamps.dated):
            return []
        times = self.stamps.values
        calendars = {per: period_calendar(calendar, per) for per in get_args(Per)}
        return [
            per
            for per, periods in calendars.items()
            if periods.duration >= calendar.duration and (periods.instants(periods.ticks(times)) == times).all()
        ]

    def _is_longer(self, per: Per) -> bool:
        calendar = self.table.panel.calendar
        return period_calendar(calendar, per).duration > calendar.duration

    def _follow_on(self, ticks: Ints) -> bool:
        """Whether some series has rows at two ticks in a row."""
        return bool((np.diff(np.sort(position_keys(self.tracks, ticks - ticks.min()))) == 1).any())

    def _size(self) -> float:
        """The forecasts against the data's values just before them and a season before; NaN if there are none."""
        panel = self.table.panel
        rows = np.flatnonzero(self.series.in_data[self.series.of_rows] != ABSENT)
        rows = rows[np.unique(self.tracks[rows], return_index=True)[1]]
        series = self.series.in_data[self.series.of_rows[rows]]
        times = self.stamps.values[self.stamps.codes[rows]]
        if self.stamps.dated != panel.calendar.dated:
            return np.nan
        positions = panel.calendar.ticks(times).astype(np.int64) - panel.starts[series]
        season = panel.seasons[0]
        steps = np.arange(-max(RECENT_STEPS, season), 0)
        # Data that starts with the forecast has nothing before it, and its first values stand in.
        ends = np.clip(positions, np.minimum(len(steps), panel.lengths[series]), panel.lengths[series])
        cells = (np.arange(len(rows)), slice(None), self.series.targets[rows])
        recent = observed_mean(np.abs(panel.targets.at(series[:, None], ends[:, None] + steps)[cells]), axis=1)
        season_ago = np.abs(panel.targets.at(series[:, None], positions[:, None] - season)[cells])[:, 0]
        usual = np.where(np.isnan(season_ago), recent, (recent + season_ago) / 2)
        forecasts = np.abs(self.issued.values[FORECAST][rows])
        both = ~np.isnan(usual + forecasts)
        return float(ratio(forecasts[both].sum(), usual[both].sum()))
