"""Series of one frequency that are dated differently, such as weeks on Mondays beside weeks on Fridays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Ints
from foretell.core.calendar import EVERY_DAY, Calendar, Times

_MOST_HABITS = 1000


@final
@dataclass(frozen=True, eq=False)
class Anchors:
    calendars: tuple[Calendar, ...]
    index: Ints  # (series,) into `calendars`

    @staticmethod
    def of(calendar: Calendar, series: Ints, times: Times) -> Anchors | None:
        """From rows sorted by series. None unless every series keeps exactly to a habit of its own."""
        if calendar.weekdays != EVERY_DAY or calendar.per_day is not None:
            return None
        firsts = np.flatnonzero(np.diff(series, prepend=-1))
        first = times[firsts]
        habits: dict[str, Ints]
        if calendar.unit == "month":
            months, days = times.astype("M8[M]"), times.astype("M8[D]")
            at_end = np.logical_and.reduceat((days + np.timedelta64(1, "D")).astype("M8[M]") != months, firsts)
            habits = {
                "offset": months[firsts].astype(np.int64) % calendar.every,
                "day": np.where(at_end, 31, np.maximum.reduceat((days - months).astype(np.int64), firsts) + 1),
                "clock": (first - days[firsts]).astype(np.int64),
            }
        else:
            habits = {"offset": first.astype(np.int64) % (calendar.duration if calendar.dated else calendar.every)}
        distinct, index = np.unique(np.column_stack(list(habits.values())), axis=0, return_inverse=True)
        if not 1 < len(distinct) <= _MOST_HABITS:
            return None
        calendars = tuple(replace(calendar, **dict(zip(habits, row, strict=True))) for row in distinct.tolist())
        anchors = Anchors(calendars, np.zeros(series.max() + 1, np.int64))
        anchors.index[series[firsts]] = index
        return anchors if (anchors.instants(series, anchors.ticks(series, times)) == times).all() else None

    def take(self, series: Ints) -> Anchors:
        return replace(self, index=self.index[series])

    def ticks(self, series: Ints, instants: Times) -> Ints:
        return self._each(Calendar.ticks, series, instants)

    def instants(self, series: Ints, ticks: Ints) -> Times:
        return self._each(Calendar.instants, series, ticks)

    def _each(
        self, method: Callable[[Calendar, Any], NDArray[Any]], series: Ints, values: NDArray[Any]
    ) -> NDArray[Any]:
        order = np.argsort(self.index[series], kind="stable")
        parts = np.split(values[order], np.searchsorted(self.index[series][order], np.arange(1, len(self.calendars))))
        results = np.concatenate(list(map(method, self.calendars, parts)))
        return results[np.argsort(order)]
