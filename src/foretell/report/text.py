"""Numbers, times and users' names as a reader wants to see them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.calendar import Calendar

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
NOTHING = "–"
ROUNDING_ERROR = 1e-12  # values that differ by less than this share of their size count as equal
LEAST_PERCENT = 0.005  # a smaller share would be written as 0%
_LONGEST_LABEL = 40  # characters of a spec that fit in a title
_PLAIN_PLACES = range(-7, 13)  # beyond these, a number has too many zeros to read without an exponent
_MOST_DECIMALS = 15  # that a float64 holds after its first digit
_SETTING = re.compile(r"\w+ ?= ?(?:[(\[][^()]*?[)\]]|[^,()]+(?=[,)]))")  # such as cell="gru" or hidden=(8, 8)


class TimeParts(NamedTuple):
    year: str
    month: str  # such as "Mar"
    day: int
    clock: str  # such as "06:00:30.500", as far as the text went

    @staticmethod
    def of(iso: str) -> TimeParts:
        date, _, clock = iso.partition("T")
        year, month, day = date.rsplit("-", 2)
        return TimeParts(year, MONTHS[int(month) - 1], int(day), clock)


def model_name(label: str, among: Iterable[str] = ()) -> str:
    """A spec that is too long for a title goes by its class, and by what sets it apart from the specs beside it."""
    if len(label) <= _LONGEST_LABEL:
        return label
    kind = label.partition("(")[0]
    settings = _SETTING.findall(label)
    others = [set(_SETTING.findall(other)) for other in among if other.partition("(")[0] == kind]
    if others.count(set(settings)) > 1:  # they differ in some other way, as in the model that they wrap
        return label
    apart = [setting for setting in settings if not all(setting in other for other in others)]
    return f"{kind}({', '.join(apart)}, …)" if apart else kind


def to_place(value: float, place: int) -> str:
    """Rounded to the digit that stands for `10 ** place`."""
    if not math.isfinite(value):
        return NOTHING
    if place in _PLAIN_PLACES:
        return f"{value:z,.{max(-place, 0)}f}"
    if not value:
        return "0"
    decimals = min(max(_magnitude(value) - place, 0), _MOST_DECIMALS)
    return f"{value:.{decimals + 1}g}"


def number(value: float) -> str:
    """Three significant digits, and every whole one."""
    return to_place(value, _place_for(value, digits=3) if value else 0)


def writer(values: Floats) -> Callable[[float], str]:
    """Writes numbers like these to one precision: three digits of the largest, and two of their range."""
    seen = values[np.isfinite(values)]
    size = float(np.abs(seen).max(initial=0))
    spread = float(np.ptp(seen)) if seen.size else 0.0
    place = _place_for(size, digits=3)
    if spread > ROUNDING_ERROR * size:
        place = min(place, _place_for(spread, digits=2))
    return lambda value: to_place(value, place)


def percent(share: float) -> str:
    return f"{share:z,.0%}" if math.isfinite(share) else NOTHING


def against(change: float, lower: str, higher: str, level: str) -> str:
    """A relative change in words, such as "5% below". One that rounds to nothing is `level`."""
    if not abs(change) > LEAST_PERCENT:
        return level
    return f"{percent(abs(change))} {higher if change > 0 else lower}"


def dates(calendar: Calendar, ticks: Any) -> list[str]:
    """The ticks' times in a reader's words, such as "Mar 2024", "5 Mar 2024" or "5 Mar 2024 06:00"."""
    times = calendar.times(np.atleast_1d(ticks).astype(np.int64))
    if not calendar.dated:
        return [f"step {step}" for step in times.tolist()]
    parts = map(TimeParts.of, np.datetime_as_string(times, unit="us").tolist())
    if calendar.unit == "month" and calendar.every % 12 == 0:
        return [each.year for each in parts]
    if calendar.unit == "month":
        return [f"{each.month} {each.year}" for each in parts]
    # The calendar's own labels show as much of the clock as its steps need.
    clock_length = max(len(calendar.label(0)) - len("2024-03-05 "), 0)
    return [f"{each.day} {each.month} {each.year} {each.clock[:clock_length]}".rstrip() for each in parts]


def _place_for(value: float, digits: int) -> int:
    """The place of the last of this many significant digits."""
    return _magnitude(value) - digits + 1


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
