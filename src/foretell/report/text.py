"""Numbers, times and users' names as a reader wants to see them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.calendar import Calendar

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
NOTHING = "–"
_SETTING = re.compile(r"\w+ ?= ?(?:[(\[][^()]*?[)\]]|[^,()]+(?=[,)]))")  # such as cell="gru" or hidden=(8, 8)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # most of these are not allowed in XML


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(" ", str(text))


def model_name(label: str, among: Iterable[str] = ()) -> str:
    """A spec that is too long for a title goes by its class, and by what sets it apart from the specs beside it."""
    if len(label) <= 40:
        return label
    kind = label.partition("(")[0]
    others = [set(_SETTING.findall(other)) for other in among if other.partition("(")[0] == kind]
    if others.count(set(_SETTING.findall(label))) > 1:  # they differ in some other way, as in the model that they wrap
        return label
    apart = [setting for setting in _SETTING.findall(label) if not all(setting in other for other in others)]
    return f"{kind}({', '.join(apart)}, …)" if apart else kind


def to_place(value: float, place: int) -> str:
    """Rounded to the digit that stands for `10 ** place`."""
    if not math.isfinite(value):
        return NOTHING
    if -8 < place < 13:
        return f"{value:z,.{max(-place, 0)}f}"
    return f"{value:.{min(max(_magnitude(value) - place, 0), 15) + 1}g}" if value else "0"


def number(value: float) -> str:
    """Three significant digits, and every whole one."""
    return to_place(value, _magnitude(value) - 2 if value else 0)


def writer(values: Floats) -> Callable[[float], str]:
    """Writes numbers like these to one precision: three digits of the largest, and two of their range."""
    seen = values[np.isfinite(values)]
    size, spread = float(np.abs(seen).max(initial=0)), float(np.ptp(seen)) if seen.size else 0.0
    place = _magnitude(size) - 2
    if spread > 1e-12 * size:
        place = min(place, _magnitude(spread) - 1)
    return lambda value: to_place(value, place)


def percent(share: float) -> str:
    return f"{share:z,.0%}" if math.isfinite(share) else NOTHING


def against(change: float, lower: str, higher: str, level: str) -> str:
    """A relative change in words, such as "5% below". One that rounds to nothing is `level`."""
    return f"{percent(abs(change))} {higher if change > 0 else lower}" if abs(change) > 0.005 else level


def dates(calendar: Calendar, ticks: Any) -> list[str]:
    """The ticks' times in a reader's words, such as "Mar 2024", "5 Mar 2024" or "5 Mar 2024 06:00"."""
    ticks = np.atleast_1d(ticks).astype(np.int64)
    if not calendar.dated:
        return [f"step {step}" for step in calendar.times(ticks).tolist()]
    length = len(calendar.label(0))
    texts = np.datetime_as_string(calendar.times(ticks), unit="us").tolist()
    if calendar.unit == "month":
        return [text[:4] if calendar.every % 12 == 0 else f"{MONTHS[int(text[5:7]) - 1]} {text[:4]}" for text in texts]
    return [f"{int(text[8:10])} {MONTHS[int(text[5:7]) - 1]} {text[:4]} {text[11:length]}".rstrip() for text in texts]


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
