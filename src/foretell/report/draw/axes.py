"""An axis: the range that it spans, and where its labels stand."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import ROUNDING_ERROR, Floats, even_indices
from foretell.core.calendar import DAY, HOUR, SECOND, Calendar
from foretell.report.text import TimeParts, dates, plain, precision, to_place, written

MOST_TICKS = 7  # as many as fit across a phone
_ROUND_FACTORS = (1, 2, 5)  # of a power of ten
_NEAR_ZERO = 5  # values whose lowest is under a fifth of their highest lose little room by starting at 0
_SUFFIXES = {3: "k", 6: "M", 9: "B"}  # by power of ten
_LEAST_WITH_SUFFIX = 1e4  # "2,000" is as short as it needs to be
_FEW_DECADES = 2.2  # of a log axis; more have no room for three labels in each
_MOST_SAMPLED_TIMES = 5000  # labels are placed between these, to well within a pixel
_MONTH = 30.44 * DAY  # on average
_ONE_STEP = 0.99  # of a calendar's step, whose mean length may be a little over that of the spacing that matches it
# NumPy counts from Thursday, 1 January 1970. These shifts make labels fall on round years and on Mondays.
_EPOCH_SHIFTS = {"Y": 1970, "D": 3}


class _Spacing(NamedTuple):
    """A round time between labels."""

    unit: str  # NumPy's
    units: int
    unit_length: float  # in microseconds


_SPACINGS = [
    *(_Spacing("us", factor * 10**power, 1) for power in range(6) for factor in _ROUND_FACTORS),
    *(_Spacing("s", units, SECOND) for units in (1, 2, 5, 10, 15, 30)),
    *(_Spacing("m", units, 60 * SECOND) for units in (1, 2, 5, 10, 15, 30)),
    *(_Spacing("h", units, HOUR) for units in (1, 2, 3, 6, 12)),
    *(_Spacing("D", units, DAY) for units in (1, 2, 4, 7, 14)),
    *(_Spacing("M", units, _MONTH) for units in (1, 2, 3, 6)),
    *(_Spacing("Y", factor * 10**power, 12 * _MONTH) for power in range(4) for factor in _ROUND_FACTORS),
]


@final
@dataclass(frozen=True, eq=False)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]  # a label may have a second line
    describe: Callable[[Floats], list[str]]  # any places on it, in words; those of one row are written alike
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
    finest = 0 if place is None else 10.0**place
    low, high = _extent(seen, finest)
    room = margin * (high - low)
    if zero and 0 <= low < high / _NEAR_ZERO:
        low = 0
    else:
        low -= room
    high += room
    ticks = _round_ticks(low, high, finest, unit)
    if place is None:
        return Axis(low, high, ticks, describer(int(precision(seen)), unit), title)
    return Axis(
        low, high, ticks, lambda places: [to_place(each, place) + unit for each in places.ravel().tolist()], title
    )


def describer(place: int, unit: str = "") -> Callable[[Floats], list[str]]:
    """Writes values, or rows of them one after another, as a table of that precision does."""

    def describe(values: Floats) -> list[str]:
        rows = values if values.ndim > 1 else values[:, None]
        return [text + unit for row in written(rows, place) for text in row]

    return describe


def plain_axis(values: Floats, title: str = "", *, place: int | None = None, margin: float = 0) -> Axis:
    """For places along a curve and for undated steps, which are often years and so have no commas."""
    axis = value_axis(values, title, place=place, margin=margin)
    ticks = [(at, label.replace(",", "")) for at, label in axis.ticks]
    return replace(axis, ticks=ticks, describe=lambda places: [plain(each) for each in places.ravel().tolist()])


def log_axis(values: Floats) -> Axis:
    """For the base-10 logarithms of a quantity, labelled in the quantity itself."""
    linear = value_axis(values)
    decades = linear.high - linear.low
    powers = range(math.floor(linear.low), math.ceil(linear.high), math.ceil(decades / (MOST_TICKS - 1)))
    factors = _ROUND_FACTORS if decades < _FEW_DECADES else (1,)
    rounds = [factor * 10.0**power for power in powers for factor in factors]
    ticks = [(math.log10(each), f"{each:,g}") for each in rounds if linear.low <= math.log10(each) <= linear.high]
    return Axis(linear.low, linear.high, ticks, lambda places: [f"{10**each:.4g}" for each in places.flat])


def named_axis(names: Sequence[str], title: str = "", most: int = 12) -> Axis:
    """A place for each name, at 0, 1, 2 and so on, with labels for `most` of them."""
    ticks = list(enumerate(names))[:: math.ceil(len(names) / most)]
    return Axis(-0.5, len(names) - 0.5, ticks, lambda places: [names[int(each)] for each in places], title)


def time_axis(calendar: Calendar, first: int, last: int) -> Axis:
    """From one of the calendar's ticks to another, with labels at round times."""
    last = max(last, first + 1)
    describe = partial(dates, calendar)
    sampled = first + even_indices(last - first + 1, _MOST_SAMPLED_TIMES)
    times = calendar.times(sampled)
    if not calendar.dated:
        steps = plain_axis(times.astype(float), place=0).ticks
        return Axis(first, last, [(float(np.interp(at, times, sampled)), label) for at, label in steps], describe)
    if calendar.unit == "month":  # a period dated at its end still belongs over its own name
        named_period = {"quarter": "M8[3M]"}.get(calendar.period, "M8[M]" if calendar.every % 12 else "M8[Y]")
        times = times.astype(named_period).astype("M8[us]")
    round_times, unit = _round_times(times, calendar.duration)
    places = np.interp(round_times.astype(float), times.astype(float), sampled)
    # Nights and weekends that the calendar skips can bring two labels together.
    least_gap = (last - first) / (2 * MOST_TICKS)
    ticks: list[tuple[float, str]] = []
    last_context = ""
    for at, iso in zip(places.tolist(), np.datetime_as_string(round_times).tolist(), strict=True):
        if ticks and at - ticks[-1][0] <= least_gap:
            continue
        label, context = _time_label(calendar, TimeParts.of(iso), unit)
        ticks.append((at, label if context == last_context else f"{label}\n{context}"))
        last_context = context
    return Axis(first, last, ticks, describe)


def _extent(values: Floats, finest: float) -> tuple[float, float]:
    """The lowest and the highest, moved apart where they are equal."""
    if not values.size:
        return 0.0, 1.0
    low = float(values.min())
    high = float(values.max())
    if high - low > ROUNDING_ERROR * abs(high):
        return low, high
    room = finest or abs(high) / 10 or 1
    if low != 0:
        low -= room
    return low, high + room


def _round_ticks(low: float, high: float, finest: float, unit: str) -> list[tuple[float, str]]:
    least_step = max((high - low) / (MOST_TICKS - 1), finest)
    place = math.floor(math.log10(least_step))
    factor = next(factor for factor in (*_ROUND_FACTORS, 10) if factor * 10.0**place >= least_step)
    step = factor * 10.0**place
    if factor == 10:
        place += 1
    power = place // 3 * 3
    if power not in _SUFFIXES or max(-low, high) < _LEAST_WITH_SUFFIX:
        power = 0

    def label(value: float) -> str:
        if not value:
            return f"0{unit}"
        return to_place(value / 10**power, place - power) + _SUFFIXES.get(power, "") + unit

    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [(multiple * step, label(multiple * step)) for multiple in multiples]


def _round_times(times: NDArray[Any], step_length: float) -> tuple[NDArray[Any], str]:
    """A few among these times, no closer than one of the calendar's steps, and the unit in which they are round."""
    least = max((times[-1] - times[0]).astype(float) / MOST_TICKS, _ONE_STEP * step_length)
    spacing = next((each for each in _SPACINGS if each.units * each.unit_length >= least), _SPACINGS[-1])
    dtype = f"M8[{spacing.unit}]"
    start, stop = times[[0, -1]].astype(dtype).astype(np.int64)
    start -= (start + _EPOCH_SHIFTS.get(spacing.unit, 0)) % spacing.units
    round_times = np.arange(start, stop + 1, spacing.units).astype(dtype).astype("M8[us]")
    return round_times[round_times >= times[0]], spacing.unit


def _time_label(calendar: Calendar, time: TimeParts, unit: str) -> tuple[str, str]:
    """A label, and the coarser one that goes under it whenever it changes."""
    day = f"{time.day} {time.month}"
    minute, _, seconds = time.clock.rpartition(":")
    match unit:
        case "Y":
            return time.year, ""
        case "M":
            return time.in_year(calendar), time.year
        case "D":
            return day, time.year
        case "s":
            return time.clock.partition(".")[0], day
        case "us":
            return seconds.rstrip("0").rstrip(".") + "s", minute
        case _:
            return minute, day
