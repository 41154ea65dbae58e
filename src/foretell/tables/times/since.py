"""The first tick that --since means."""

from __future__ import annotations

import re

import numpy as np

from foretell.core.calendar import Calendar
from foretell.core.panel import Panel
from foretell.errors import OptionError
from foretell.tables.grid.frequency_names import named_calendar
from foretell.tables.grid.ignoring.stretches import Stretch, ticks_within

_SPAN = r"(?P<count>[1-9][0-9]{0,5}) ?(?P<unit>[A-Za-z]+)"


def first_tick(since: str, panel: Panel) -> int:
    """From a time, or from a span such as 7d, which is counted back from the data's last time."""
    calendar = panel.calendar
    last = int(panel.ends.max())
    span = re.fullmatch(_SPAN, since.strip())
    try:
        if span:
            return _back_from(last, int(span["count"]), span["unit"], calendar)
        ends = calendar.instants(np.array([panel.starts.min() - 1, last + 1]))
        bounds = Stretch(text=since, name=None, start=since.strip(), end="").bounds(calendar, ends)
    except OptionError:
        forms = "a time such as 2024-03-15 or 2024-03-15T08:00, or a span such as 24h, 7d or 3months"
        raise OptionError(
            f"--since {since!r} must be {forms if calendar.dated else 'a step such as 100, or a span such as 12steps'}."
        ) from None
    return int(ticks_within(calendar, bounds)[0])


def _back_from(last: int, count: int, unit: str, calendar: Calendar) -> int:
    step = named_calendar(unit)
    if not step.dated:
        return last + 1 - count
    if not calendar.dated or unit.lower() == "m":  # to some that is minutes, and to others months
        raise OptionError(unit)
    if step.unit == calendar.unit == "month":
        return last + 1 - max(count * step.every // calendar.every, 1)
    length = count * step.duration
    longest = int((calendar.instants(np.array([last]))[0] - np.datetime64("0001-01-01", "us")).astype(np.int64))
    start = calendar.instants(np.array([last])) - np.timedelta64(min(length, longest), "us")
    return int(calendar.ticks(start)[0]) + 1
