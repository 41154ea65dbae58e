"""A stretch of time as --ignore gives it, and the ticks that it covers."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import final

import numpy as np
import pandas as pd

from foretell.core.arrays import Ints
from foretell.core.calendar import Calendar, Times
from foretell.errors import OptionError

_STEP = r"-?[0-9]{1,18}"
_QUARTER = r"([0-9]{4})-?Q([1-4])"
_WEEK = r"([0-9]{4})-?W([0-9]{1,2})"
_DAY = r"[0-9]{4}(-[0-9]{2}){0,2}"
_CLOCK = r"(?P<local>[-0-9]{10}[T ][0-9]{2}(:[0-9]{2}){0,2}(\.[0-9]{1,6})?)(?P<offset>Z|[-+][0-9]{2}:?[0-9]{2})?"
_MOMENT = np.timedelta64(1, "us")
_BEYOND_ANY_OFFSET = np.timedelta64(2, "D")  # between a local clock and UTC


@final
@dataclass(frozen=True, kw_only=True)
class Stretch:
    text: str  # as it was given
    name: str | None  # of the series, if it is for one alone
    start: str  # empty for an open end
    end: str

    @staticmethod
    def parse(text: str) -> Stretch:
        """From ID=FROM..TO. One time alone stands for both ends."""
        name, equals, span = text.rpartition("=")
        start, dots, end = (piece.strip() for piece in span.partition(".."))
        if not (start or dots):
            raise OptionError(f"--ignore {text!r} names no time. Write it as 2020-03..2021-06.")
        return Stretch(text=text, name=name if equals else None, start=start, end=end if dots else start)

    def bounds(self, calendar: Calendar, span: Times) -> Times:
        """Its first and last instant, as the calendar's `instants` has them.

        `span` is the first and last instant of the data, which stands in for an end that is open or far outside it.
        """
        reach = _BEYOND_ANY_OFFSET if calendar.dated else 1
        earliest = span[0] - reach
        latest = span[1] + reach
        first = self._instant(self.start, calendar, earliest, latest, is_end=False) if self.start else earliest
        last = self._instant(self.end, calendar, earliest, latest, is_end=True) if self.end else latest
        if self.start and self.end and last < first:
            raise OptionError(f"--ignore {self.text!r} ends before it starts. Give the earlier time first.")
        return np.array([first, last])

    def _instant(self, text: str, calendar: Calendar, earliest: Times, latest: Times, is_end: bool) -> Times:
        if not calendar.dated:
            if not re.fullmatch(_STEP, text):
                raise OptionError(f"--ignore {self.text!r}: the data has no dates. Give steps, such as 100..120.")
            return np.asarray(int(text))
        clock = re.fullmatch(_CLOCK, text.upper())
        period = _period(clock["local"] if clock else text.upper())
        if period is None:
            raise OptionError(
                f"--ignore {self.text!r}: {text!r} is not a time such as 2020, 2020Q2, 2020-03, 2020-W11, 2020-03-15 "
                "or 2020-03-15T08:00. Write the stretch as FROM..TO, with the year first."
            )
        start, stop = period.astype("M8[us]")
        time = stop - _MOMENT if is_end else start
        if not earliest <= time <= latest:  # where no zone matters, and pandas may have no rules for one
            return np.asarray(time)
        if clock and clock["offset"]:
            return self._from_offset(time, clock["offset"], calendar)
        return _from_local(time, calendar, is_end)

    def _from_offset(self, time: np.datetime64, offset: str, calendar: Calendar) -> Times:
        if calendar.zone is None:
            raise OptionError(f"--ignore {self.text!r}: the data's times have no zone. Leave out the {offset}.")
        try:
            aware = pd.Timestamp(f"{time}{offset}")
        except ValueError:
            raise OptionError(f"--ignore {self.text!r}: {offset} is no offset from UTC. Correct it.") from None
        return _naive(aware.tz_convert("UTC" if calendar.elapsed else calendar.zone))


def ticks_within(calendar: Calendar, bounds: Times) -> Ints:
    """The first tick that is dated within the bounds, and the one after the last."""
    near = calendar.ticks(bounds)[:, None] + np.arange(-1, 2)  # a month's date may roll into the next
    near_first, near_last = calendar.instants(near)
    first, last = bounds
    return np.asarray(near[:, 0] + [(near_first < first).sum(), (near_last <= last).sum()])


def _period(text: str) -> Times | None:
    """Its start, and that of the next."""
    quarter = re.fullmatch(_QUARTER, text)
    if quarter:
        start = np.datetime64(quarter[1], "M") + np.timedelta64(3 * (int(quarter[2]) - 1), "M")
        return np.array([start, start + np.timedelta64(3, "M")])
    with suppress(ValueError):  # there is no such date
        week = re.fullmatch(_WEEK, text)
        if week:
            monday = np.datetime64(date.fromisocalendar(int(week[1]), int(week[2]), 1))
            return np.array([monday, monday + np.timedelta64(7, "D")])
        if re.fullmatch(_DAY, text) or re.fullmatch(_CLOCK, text):
            time = np.datetime64(text)  # whose unit is the finest that is written
            unit, _ = np.datetime_data(time.dtype)
            return np.asarray(time + np.array([0, 1], f"m8[{unit}]"))
    return None


def _from_local(time: np.datetime64, calendar: Calendar, is_end: bool) -> Times:
    """A time that the clock shows twice covers both."""
    if not calendar.elapsed:
        return np.asarray(time)
    aware = pd.Timestamp(time).tz_localize(
        calendar.zone, ambiguous=not is_end, nonexistent="shift_backward" if is_end else "shift_forward"
    )
    return _naive(aware.tz_convert("UTC"))


def _naive(time: pd.Timestamp) -> Times:
    return np.asarray(time.tz_localize(None).to_datetime64(), "M8[us]")
