"""The weeks, months, quarters and years that steps can be added up by."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, TypeAlias

from foretell.core.arrays import Ints
from foretell.core.calendar import DAY, Calendar

Per: TypeAlias = Literal["week", "month", "quarter", "year"]

_FIRST_MONDAY = 4 * DAY  # of 1970
_CALENDARS: dict[Per, Calendar] = {
    "week": Calendar(unit="week", offset=_FIRST_MONDAY),
    "month": Calendar(unit="month"),
    "quarter": Calendar(unit="month", every=3),
    "year": Calendar(unit="month", every=12),
}
_BEYOND_MEAN = 2 * DAY  # no period is longer than the mean of its kind by this much, a change of the clocks included


def period_calendar(calendar: Calendar, per: Per) -> Calendar:
    """With a tick for each period, at its first day on the same local clock."""
    return replace(_CALENDARS[per], zone=calendar.zone)


def period_ticks(calendar: Calendar, ticks: Ints, per: Per) -> Ints:
    """A step counts whole in the period that its time lies in."""
    return _CALENDARS[per].ticks(calendar.times(ticks))


def most_steps(calendar: Calendar, per: Per) -> int:
    """No period holds more."""
    return (_CALENDARS[per].duration + _BEYOND_MEAN) // calendar.duration + 1
