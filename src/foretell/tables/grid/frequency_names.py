"""The calendar that `--frequency` names."""

from __future__ import annotations

import re
from dataclasses import replace

from foretell.core.calendar import DAY, TRADING_DAYS, Calendar, Unit
from foretell.errors import OptionError
from foretell.tables.grid.frequency import MONTH_END, fixed_calendar

_FIRST_MONDAY = 4 * DAY  # of 1970
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FREQUENCY = r"(?:every )?(?P<count>[1-9][0-9]{0,2})? ?(?P<word>.+?)(?:-(?P<anchor>[a-z]{3}))?"
_SPELLINGS: dict[str, tuple[Unit, int]] = {
    "us|microseconds?": ("microsecond", 1),
    "milliseconds?": ("millisecond", 1),
    "s|secs?|seconds?|secondly": ("second", 1),
    "t|mins?|minutes?|minutely": ("minute", 1),
    "h|hrs?|hours?|hourly": ("hour", 1),
    "d|days?|daily|b|(?:business|trading|week|working)(?:[- _]?days?)|business|trading": ("day", 1),
    "w|weeks?|weekly": ("week", 1),
    "b?m[se]?|mo|months?|monthly": ("month", 1),
    "b?q[se]?|quarters?|quarterly": ("month", 3),
    "b?[ya][se]?|years?|yearly|annual(?:ly)?": ("month", 12),
    "steps?": ("step", 1),
}


def named_calendar(text: str) -> Calendar:
    """From pandas' aliases, such as 15min, W-SUN and ME, or from words, such as "every 2 weeks"."""
    # To pandas, ms is milliseconds and MS the start of the month.
    spelling = re.sub(r"(?<![A-Za-z])ms$", "millisecond", text.strip()).lower()
    found = re.fullmatch(_FREQUENCY, spelling)
    if found is None:
        raise _unknown(text)
    word = found["word"]
    step = next((step for pattern, step in _SPELLINGS.items() if re.fullmatch(pattern, word)), None)
    if step is None:
        raise _unknown(text)
    unit, size = step
    calendar = Calendar(unit=unit, every=size * int(found["count"] or 1))
    if unit == "week":
        weekday = found["anchor"] or "mon"
        if weekday not in _WEEKDAYS:
            raise _unknown(text)
        return replace(calendar, offset=(_FIRST_MONDAY + _WEEKDAYS.index(weekday) * DAY) % calendar.duration)
    if unit == "month" and re.fullmatch("b?[mqya]e", word):
        return replace(calendar, day=MONTH_END, offset=calendar.every - 1)
    if unit in ("month", "step"):
        return calendar
    if unit == "day" and not re.fullmatch("d|days?|daily", word):
        return Calendar(unit="day", weekdays=TRADING_DAYS)
    return fixed_calendar(calendar.duration, offset=0)


def _unknown(text: str) -> OptionError:
    return OptionError(
        f"--frequency {text!r} is not known. "
        "Try 15min, hourly, daily, B (trading days), weekly, monthly, quarterly or yearly."
    )
