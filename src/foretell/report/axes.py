"""An axis: the range that it spans, and where its labels stand."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, final

import numpy as np

from foretell.core.arrays import Floats, even_indices
from foretell.core.calendar import DAY, HOUR, SECOND, Calendar
from foretell.report.text import MONTHS, dates, to_place, writer

MOST_TICKS = 7  # as many as fit across a phone
_MONTH = 30.44 * DAY
_TIME_STEPS: list[tuple[Any, int, float]] = [  # NumPy's unit, how many of it, and the microseconds in one
    *(("us", count * 10**power, 1) for power in range(6) for count in (1, 2, 5)),
    *((unit, count, size) for unit, size in (("s", SECOND), ("m", 60 * SECOND)) for count in (1, 2, 5, 10, 15, 30)),
    *(("h", count, HOUR) for count in (1, 2, 3, 6, 12)),
    *(("D", count, DAY) for count in (1, 2, 4, 7, 14)),
    *(("M", count, _MONTH) for count in (1, 2, 3, 6)),
    *(("Y", count * 10**power, 12 * _MONTH) for power in range(4) for count in (1, 2, 5)),
]


@final
@dataclass(frozen=True, eq=False)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]  # a label may have a second line
    describe: Callable[[Floats], list[str]]  # any places on it, in words
    title: str = ""

    def share(self, values: Any) -> Any:
        """How far along the axis values lie, from 0 to 1."""
        return (values - self.low) / (self.high - self.low)


def value_axis(
    values: Floats,
    title: str = "",
    *,
    unit: str = "",
    place: int | None = None,
    margin: float = 0.04,
    zero: bool = False,
) -> Axis:
    """Spans the values, and with `zero` starts there if they come near it. No digit is finer than `10 ** place`."""
    seen = values[np.isfinite(values)]
    low, high = (float(seen.min()), float(seen.max())) if seen.size else (0.0, 1.0)
    finest = 0 if place is None else 10.0**place
    if high - low <= 1e-12 * abs(high):
        room = finest or abs(high) / 10 or 1
        low, high = low - room * (low != 0), high + room
    room = margin * (high - low)
    low, high = 0 if zero and 0 <= low < high / 5 else low - room, high + room
    rough = max((high - low) / (MOST_TICKS - 1), finest)
    digit = math.floor(math.log10(rough))
    factor = next(factor for factor in (1, 2, 5, 10) if factor * 10.0**digit >= rough)
    step, digit = factor * 10.0**digit, digit + (factor == 10)
    power = digit // 3 * 3 if 3 <= digit < 12 and max(-low, high) >= 1e4 else 0
    suffix = ("", "k", "M", "B")[power // 3] + unit
    ticks = [
        (count * step, to_place(count * step / 10**power, digit - power) + suffix if count else f"0{unit}")
        for count in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]
    write = writer(seen) if place is None else partial(to_place, place=place)
    return Axis(low, high, ticks, lambda places: [write(each) + unit for each in places.tolist()], title)


def log_axis(values: Floats) -> Axis:
    """For the base-10 logarithms of a quantity, labelled in the quantity itself."""
    linear = value_axis(values)
    low, high = linear.low, linear.high
    powers = range(math.floor(low), math.ceil(high), math.ceil((high - low) / (MOST_TICKS - 1)))
    marks = [factor * 10.0**power for power in powers for factor in ((1, 2, 5) if high - low < 2.2 else (1,))]
    ticks = [(math.log10(mark), f"{mark:,g}") for mark in marks if low <= math.log10(mark) <= high]
    return Axis(low, high, ticks, lambda places: [f"{10**each:.4g}" for each in places.tolist()])


def named_axis(names: Sequence[str], title: str = "", most: int = 12) -> Axis:
    """A place for each name, at 0, 1, 2 and so on, with labels for `most` of them."""
    ticks = list(enumerate(names))[:: math.ceil(len(names) / most)]
    return Axis(-0.5, len(names) - 0.5, ticks, lambda places: [names[int(each)] for each in places], title)


def time_axis(calendar: Calendar, first: int, last: int) -> Axis:
    """For the calendar's ticks, with labels at round times."""
    last, describe = max(last, first + 1), partial(dates, calendar)
    grid = first + even_indices(last - first + 1, 5000)
    times = calendar.times(grid)
    if not calendar.dated:
        steps = value_axis(times.astype(float), place=0, margin=0).ticks
        # Without commas, since undated steps are often years.
        named = [(float(np.interp(at, times, grid)), label.replace(",", "")) for at, label in steps]
        return Axis(first, last, named, describe)
    if calendar.unit == "month":  # a period dated at its end still belongs over its own name
        times = times.astype("M8[M]" if calendar.every % 12 else "M8[Y]").astype("M8[us]")
    least = max((times[-1] - times[0]).astype(float) / MOST_TICKS, 0.99 * calendar.duration)
    unit, count, _ = next((step for step in _TIME_STEPS if step[1] * step[2] >= least), _TIME_STEPS[-1])
    start, stop = times[[0, -1]].astype(f"M8[{unit}]").astype(np.int64)
    phase = {"Y": 1970, "D": 3}.get(unit, 0)  # so that labels fall on round years and on Mondays
    marks = np.arange(start - (start + phase) % count, stop + 1, count).astype(f"M8[{unit}]").astype("M8[us]")
    marks = marks[marks >= times[0]]
    places = np.interp(marks.astype(float), times.astype(float), grid)
    ticks: list[tuple[float, str]] = []
    before = ""
    for at, text in zip(places.tolist(), np.datetime_as_string(marks).tolist(), strict=True):
        # Nights and weekends that the grid skips can bring two labels together.
        if not ticks or at - ticks[-1][0] > (last - first) / (2 * MOST_TICKS):
            label, context = _time_label(text, unit)
            ticks.append((at, label if context == before else f"{label}\n{context}"))
            before = context
    return Axis(first, last, ticks, describe)


def _time_label(iso: str, unit: str) -> tuple[str, str]:
    """A label, and the coarser one that goes under it whenever it changes."""
    year, month = iso[:4], MONTHS[int(iso[5:7]) - 1]
    day = f"{int(iso[8:10])} {month}"
    finer = {"us": (iso[17:].rstrip("0").rstrip(".") + "s", iso[11:16]), "s": (iso[11:19], day)}
    return ({"Y": (year, ""), "M": (month, year), "D": (day, year)} | finer).get(unit, (iso[11:16], day))
