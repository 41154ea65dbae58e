"""Days that may have an effect of their own, and how many of them each step holds."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.arrays.ragged import offsets_of
from foretell.core.calendar import SATURDAY, Calendar, weekday_of
from foretell.core.holidays import holidays_between

# A way of numbering the days, or "holiday". These words are part of the saved format.
Key: TypeAlias = Literal[
    "any",  # 0 for every day
    "weekday",  # from 0 for Monday
    "working",  # 1 from Monday to Friday, unless it is a holiday
    "date",  # 1225 for 25 December
    "weekday of the year",  # 1143 for November's fourth Thursday
    "day of the month",
    "days left in the month",
    "working day of the month",  # 0 on other days, as for the next
    "working days left in the month",  # counting the day itself
    "weekday of the month",  # 14 for the first Friday
    "payday",  # 15 for the 15th, or the last working day before it
    "days from Easter",
    "holiday",
]
ANY_HOLIDAY = ""
PAYDAYS = (5, 10, 15, 20, 25)
FURTHEST = 62  # days that an effect may lie from its date; a longer one is a season like any other


@final
class Days(NamedTuple):
    """The days that lie from `first` to `last` days after one whose `key` has this value."""

    key: Key
    value: int | str  # a holiday's name
    first: int = 0
    last: int = 0


@final
class Almanac:
    """Every day that some ticks touch, and a margin."""

    def __init__(self, calendar: Calendar, ticks: Ints) -> None:
        starts, stops = calendar.periods(ticks)
        margin = np.timedelta64(FURTHEST, "D")
        # Whole months, so that working days can be counted from either end of one.
        first = (starts.min() - margin).astype("M8[M]").astype("M8[D]")
        stop = ((stops.max() + margin).astype("M8[M]") + np.timedelta64(1, "M")).astype("M8[D]")
        self.days = np.arange(first, stop, np.timedelta64(1, "D"))
        self.starts: Ints = (starts - first).astype(np.int64)  # of each tick, among `days`
        self._stops: Ints = (stops - first).astype(np.int64)
        self._country = calendar.country
        self._numbers: dict[Key, Ints] = {}

    @cached_property
    def holidays(self) -> dict[str, Bools]:
        if self._country is None:
            return {}
        found = holidays_between(self._country, self.days[0], self.days[-1])
        named = {name: np.isin(self.days, dates) for name, dates in found.by_name.items()}
        return {ANY_HOLIDAY: np.isin(self.days, found.dates)} | named

    def count(self, days: Days) -> Floats:
        """How many of these days each tick holds."""
        anchors = offsets_of(self._marks(days.key, days.value))
        index = np.arange(len(self.days))
        before = anchors.take(index - days.last, mode="clip")
        through = anchors.take(index - days.first + 1, mode="clip")
        marked = offsets_of(through > before)
        return (marked[self._stops] - marked[self.starts]).astype(np.float32)

    def numbers(self, key: Key) -> Ints:
        if key not in self._numbers:
            self._numbers[key] = self._numbered(key)
        return self._numbers[key]

    def _marks(self, key: Key, value: int | str) -> Bools:
        if key == "holiday":
            return self.holidays.get(str(value), np.zeros(len(self.days), dtype=bool))
        return np.asarray(self.numbers(key) == value)

    def _numbered(self, key: Key) -> Ints:
        months = self.days.astype("M8[M]")
        month = months.astype(np.int64) % 12 + 1
        month_start = (months.astype("M8[D]") - self.days[0]).astype(np.int64)
        month_stop = ((months + np.timedelta64(1, "M")).astype("M8[D]") - self.days[0]).astype(np.int64)
        index = np.arange(len(self.days))
        day = index - month_start + 1
        weekday = weekday_of(self.days)
        weekday_of_month = 10 * ((day + 6) // 7) + weekday
        working = (weekday < SATURDAY) & ~self._marks("holiday", ANY_HOLIDAY)
        worked = offsets_of(working)
        if key == "days from Easter":
            return self._days_from_easter()
        numberings: dict[Key, Ints] = {
            "any": np.zeros_like(index),
            "weekday": weekday,
            "working": working.astype(np.int64),
            "date": 100 * month + day,
            "weekday of the year": 100 * month + weekday_of_month,
            "day of the month": day,
            "days left in the month": month_stop - index - 1,
            "working day of the month": working * (worked[index + 1] - worked[month_start]),
            "working days left in the month": working * (worked[month_stop] - worked[index]),
            "weekday of the month": weekday_of_month,
            "payday": _paydays(day, working),
        }
        return numberings[key]

    def _days_from_easter(self) -> Ints:
        from pandas import Timestamp
        from pandas.tseries.offsets import Easter

        years, index = np.unique(self.days.astype("M8[Y]").astype(np.int64) + 1970, return_inverse=True)
        sundays = np.array([(Timestamp(year, 1, 1) + Easter()).date() for year in years.clip(1, 9999)], dtype="M8[D]")
        return np.asarray((self.days - sundays[index]).astype(np.int64))


def _paydays(day: Ints, working: Bools) -> Ints:
    last_working = np.maximum.accumulate(np.where(working, np.arange(len(day)), 0))
    due = np.isin(day, PAYDAYS)
    numbers = np.zeros_like(day)
    numbers[last_working[due]] = day[due]
    return numbers
