"""Series of one frequency that are dated differently, such as weeks on Mondays beside weeks on Fridays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Ints
from foretell.core.calendar import EVERY_DAY, Calendar, Times
from foretell.tables.grid.frequency import MONTH_END

_MOST_ANCHORS = 1000  # each is a calendar of its own, and they are worked through one by one


@final
@dataclass(frozen=True, eq=False)
class Anchors:
    calendars: tuple[Calendar, ...]
    index: Ints  # (series,) into `calendars`

    @staticmethod
    def of(calendar: Calendar, series: Ints, times: Times) -> Anchors | None:
        """From rows sorted by series. None unless every series keeps exactly to an anchor of its own."""
        if calendar.weekdays != EVERY_DAY or calendar.per_day is not None:
            return None
        firsts = np.flatnonzero(np.diff(series, prepend=-1))
        fields = _anchor_fields(calendar, times, firsts)
        distinct, index = np.unique(np.column_stack(list(fields.values())), axis=0, return_inverse=True)
        if not 1 < len(distinct) <= _MOST_ANCHORS:
            return None
        calendars = tuple(replace(calendar, **dict(zip(fields, row, strict=True))) for row in distinct.tolist())
        anchors = Anchors(calendars, np.zeros(series.max() + 1, np.int64))
        anchors.index[series[firsts]] = index
        exact = (anchors.instants(series, anchors.ticks(series, times)) == times).all()
        return anchors if exact else None

    def take(self, series: Ints) -> Anchors:
        return replace(self, index=self.index[series])

    def ticks(self, series: Ints, instants: Times) -> Ints:
        return self._by_calendar(Calendar.ticks, series, instants)

    def instants(self, series: Ints, ticks: Ints) -> Times:
        return self._by_calendar(Calendar.instants, series, ticks)

    def _by_calendar(
        self, method: Callable[[Calendar, Any], NDArray[Any]], series: Ints, values: NDArray[Any]
    ) -> NDArray[Any]:
        """Each value through the method of its series' calendar."""
        index = self.index[series]
        order = np.argsort(index, kind="stable")
        edges = np.searchsorted(index[order], np.arange(1, len(self.calendars)))
        results = np.concatenate(list(map(method, self.calendars, np.split(values[order], edges))))
        return results[np.argsort(order)]


def _anchor_fields(calendar: Calendar, times: Times, firsts: Ints) -> dict[str, Ints]:
    """The fields in which the series' calendars may differ, with each one's value. `firsts` are their first rows."""
    if calendar.unit != "month":
        step = calendar.duration if calendar.dated else calendar.every
        return {"offset": times[firsts].astype(np.int64) % step}
    months = times.astype("M8[M]")
    days = times.astype("M8[D]")
    ends_month = (days + np.timedelta64(1, "D")).astype("M8[M]") != months
    latest_day = np.maximum.reduceat((days - months).astype(np.int64), firsts) + 1
    return {
        "offset": months[firsts].astype(np.int64) % calendar.every,
        "day": np.where(np.logical_and.reduceat(ends_month, firsts), MONTH_END, latest_day),
        "clock": (times[firsts] - days[firsts]).astype(np.int64),
    }
