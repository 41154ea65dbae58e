"""Which cycle a series is folded on, and the rows that the network reads of it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.calendar import DAY, Calendar
from foretell.core.history import History

WEEK = 7
WEEKS_IN_YEAR = 52
MOST_CYCLES = 9 * WEEK
FEWEST_CYCLES = 5  # in the series that it learned from
# Reading takes time in proportion to the values, so very long cycles are read for fewer weeks.
_MOST_VALUES = 20_000
_LEAST_CONTEXT = 3 * WEEK  # cycles; the median of three weeks ignores one odd day
_SHORTEST_PERIOD = 4
_LONGEST_PERIOD = 1440  # a day of minutes
_LONGEST_WITH_YEAR = 24  # steps in a cycle; finer data is seldom forecast so far ahead that the year matters
DAYS_IN_WEEK = (5, 6, 7)  # with or without the weekend
_WEEKS_IN_CYCLE = 4
_LONGEST_SLOW_SEASON = 12  # months and quarters are the short network's
YEAR_MARGIN = 3  # cycles past the horizon, since last year's level is a centred mean


@final
class Window(NamedTuple):
    """Whole cycles, oldest first, with NaN for gaps."""

    rows: Floats  # (series, steps); the last column has no gap
    last_year: Floats | None  # the same steps a year before, and then those that came next
    never_negative: Bools  # (series,) in all its history


@final
@dataclass(frozen=True)
class Folding:
    period: int  # steps in a cycle: a day of hours, a week of days, four weeks
    positions: int  # cycles in the longer season, such as the days of a week; 1 for none
    year: int = 0  # cycles from one to its like a year before; 0 where that is not read
    slow: bool = False  # a step may be a day or more, so the short network has a say too

    @property
    def cycles(self) -> int:
        return int(np.clip(_MOST_VALUES // self.period, _LEAST_CONTEXT, MOST_CYCLES))

    @property
    def context(self) -> int:
        """How many steps back the network reads, last year's apart."""
        return self.cycles * self.period

    def window(self, history: History, steps: Ints) -> Window:
        """Of views of one target, to forecast these steps ahead."""
        last_year = None
        if self.year:
            ahead = self.year_ahead(math.ceil(steps.max() / self.period))
            earlier = history.rewound(np.full(len(history), self.year * self.period - ahead))
            last_year = earlier.window(self.context + ahead)[..., 0]
        return Window(history.window(self.context)[..., 0], last_year, history.never_negative()[:, 0])

    def year_ahead(self, cycles_ahead: int) -> int:
        """How many steps of last year are read past the cutoff's like."""
        return min(cycles_ahead + YEAR_MARGIN, self.year) * self.period

    def place(self, steps: Ints) -> tuple[Ints, Ints]:
        """For steps ahead that count from 1: the cycles ahead, counting from 0, and the phases."""
        return (steps - 1) // self.period, -steps % self.period


def foldings(seasons: tuple[int, ...], calendar: Calendar) -> list[Folding]:
    """Those that suit these seasons, the best first. A series takes the first that it has the cycles for."""
    periods = sorted({period for period in seasons[:2] if period > 1})
    if not periods or calendar.unit == "month":
        return []
    shortest = periods[0]
    by_calendar = calendar.dated and seasons == calendar.seasons
    if periods == [WEEKS_IN_YEAR]:
        cycles_in_year = WEEKS_IN_YEAR // _WEEKS_IN_CYCLE
        return [Folding(_WEEKS_IN_CYCLE, cycles_in_year, cycles_in_year, slow=True)]
    positions, remainder = divmod(periods[-1], shortest)
    within_days = calendar.dated and calendar.duration < DAY
    if shortest in DAYS_IN_WEEK and not within_days:
        has_year = by_calendar or positions == WEEKS_IN_YEAR
        return [Folding(shortest, 1, WEEKS_IN_YEAR if has_year else 0, slow=True)]
    if calendar.dated and not within_days:
        return []
    if positions > 1 and not remainder:
        return _nested(shortest, positions, calendar if by_calendar else None)
    if _LONGEST_SLOW_SEASON < shortest <= _LONGEST_PERIOD:
        return [Folding(shortest, WEEK, slow=not within_days)]  # where there is no week, looking for one does no harm
    return []


def _nested(period: int, positions: int, calendar: Calendar | None) -> list[Folding]:
    """For a season that lies a whole number of times in another."""
    longer = period * positions
    if period < _SHORTEST_PERIOD:
        choices = [Folding(longer, WEEK)]
    elif calendar and longer * calendar.duration == DAY:
        choices = [Folding(longer, WEEK), Folding(period, positions)]
    elif calendar and positions == calendar.weekdays.count("1") and period <= _LONGEST_WITH_YEAR:
        choices = [Folding(period, positions, WEEKS_IN_YEAR * positions)]
    else:
        choices = [Folding(period, positions if positions <= MOST_CYCLES else 1)]
    return [folding for folding in choices if _SHORTEST_PERIOD <= folding.period <= _LONGEST_PERIOD]
