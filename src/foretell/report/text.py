"""Numbers, times and users' names as a reader wants to see them."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from foretell.core.arrays import Floats, Ints, beyond_rounding, observed_quantiles
from foretell.core.calendar import Calendar

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
NOTHING = "–"
ENDLESS = "∞"
LEAST_PERCENT = 0.005  # a smaller share would be written as 0%
_LONGEST_LABEL = 40  # characters of a spec that fit in a title
PLAIN_PLACES = range(-7, 13)  # beyond these, a number has too many zeros to read without an exponent
LEAST_WITH_EXPONENT = 10.0**PLAIN_PLACES.stop
_DIGITS = 3  # significant ones; few forecasts are sure of more
_MOST_DECIMALS = 15  # that a float64 holds after its first digit
_USUAL = (0.1, 0.9)  # the quantiles between which values are taken to be no slip
_EXACT = 1e-9  # of the last digit; a value that is this near to what is written has nothing more to show
_FEWEST_IN_RANGE = 3  # values: an estimate and its two bounds. Two may lie close together by chance.
_AUTO = re.compile(r"auto|Auto(\(.*\))?")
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

    def in_year(self, calendar: Calendar) -> str:
        """Its month, or on a calendar of quarters, such as "Q1"."""
        return f"Q{MONTHS.index(self.month) // calendar.every + 1}" if calendar.period == "quarter" else self.month


class Range(NamedTuple):
    name: str
    chance: float  # in percent
    low: str  # the names of a table's columns
    high: str


def table_ranges(levels: Sequence[float], quantiles: Sequence[float]) -> list[Range]:
    """Those that a table has, the narrowest first. Quantiles give one, between the outer two."""
    if len(quantiles) > 1:
        lowest, *_, highest = sorted(quantiles)
        return [Range(f"q{lowest:g} to q{highest:g}", 100 * (highest - lowest), f"q{lowest:g}", f"q{highest:g}")]
    return [Range(f"{level:g}% range", level, f"lo{level:g}", f"hi{level:g}") for level in sorted(levels)]


def model_name(label: str, among: Iterable[str] = ()) -> str:
    """A spec that is too long for a title goes by its class, and by what sets it apart from the specs beside it."""
    if _AUTO.fullmatch(label) and not any(_AUTO.fullmatch(other) for other in among if other != label):
        return "auto"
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
    if place >= PLAIN_PLACES.stop and abs(value) < LEAST_WITH_EXPONENT:  # an ordinary value beside a wild one
        place = 0
    if place in PLAIN_PLACES:
        decimals = max(-place, 0)
        # Ties go as they do in `in_units`, from which a page's script writes the same values.
        return f"{round(value * 10.0**decimals) / 10.0**decimals:z,.{decimals}f}"
    if not value:
        return "0"
    decimals = min(max(_magnitude(value) - place, 0), _MOST_DECIMALS)
    return f"{value:.{decimals + 1}g}"


def number(value: float) -> str:
    """Three significant digits, and every whole one."""
    return to_place(value, _magnitude(value) - _DIGITS + 1 if value else 0)


def in_units(values: Floats, places: Ints) -> Floats:
    """As multiples of `10 ** places`, not yet rounded."""
    return np.asarray(values * 10.0**-places)


def precision(values: Floats) -> Ints:
    """The place of the last digit to write, for each row along the last axis.

    That gives three digits of the largest, two of their range and every whole one. Whole numbers get no decimals.
    """
    size, spread = _size_and_spread(values)
    places = _places_for(size, _DIGITS)
    places = np.where(spread > 0, np.minimum(places, _places_for(spread, digits=2)), places)
    is_whole = ~(np.abs(values - values.round()) > 0).any(axis=-1)
    return np.where((places < PLAIN_PLACES.stop) & (is_whole | (places > 0)), 0, places)


def usual_precision(past: Floats, *forecasts: Floats) -> Ints:
    """The `precision` of them all, in which a slip in the past has no say."""
    low, high = observed_quantiles(past, _USUAL)[..., None]
    return precision(np.concatenate([past.clip(low, high), *forecasts], axis=-1))


def finer(places: Ints | int, rows: Floats) -> Ints:
    """The places for rows that share a precision. One that is much smaller or narrower than the rest gets more digits.

    A row, along the last axis, is what is read together, such as an estimate and its bounds.
    """
    shared = np.broadcast_to(places, rows.shape[:-1])
    size, spread = _size_and_spread(rows)
    own = _places_for(size, digits=2)
    if rows.shape[-1] >= _FEWEST_IN_RANGE:
        is_range = (spread > 0) & (np.isfinite(rows).sum(axis=-1) >= _FEWEST_IN_RANGE)
        own = np.where(is_range, np.minimum(own, _places_for(spread, digits=1)), own)
    units = in_units(rows, shared[..., None])
    has_more = (np.abs(units - units.round()) > _EXACT).any(axis=-1)
    return np.where(has_more, np.minimum(shared, own), shared)


def written(rows: Floats, places: Ints | int) -> list[list[str]]:
    """A table's numbers, (rows, columns), to the precision that the rows share or a `finer` one."""
    own = finer(places, rows).tolist()
    return [[to_place(value, place) for value in row] for row, place in zip(rows.tolist(), own, strict=True)]


def writer(values: Floats) -> Callable[[float], str]:
    """Writes numbers like these to one precision."""
    return partial(to_place, place=int(precision(values.ravel())))


def plain(value: float) -> str:
    """As it would be typed, with no commas, since a place along a curve is often a year."""
    return f"{value:z.10g}"


def percent(share: float) -> str:
    if math.isinf(share):
        return ENDLESS if share > 0 else f"-{ENDLESS}"
    return NOTHING if math.isnan(share) else f"{share:z,.0%}"


def against(change: float, lower: str, higher: str, level: str) -> str:
    """A relative change in words, such as "5% below". One that rounds to nothing is `level`."""
    if not abs(change) > LEAST_PERCENT:
        return level
    return f"{percent(abs(change))} {higher if change > 0 else lower}"


def dates(calendar: Calendar, ticks: Any) -> list[str]:
    """The ticks' times in a reader's words, such as "Q1 2024", "Mar 2024", "5 Mar 2024" or "5 Mar 2024 06:00"."""
    times = calendar.times(np.atleast_1d(ticks).astype(np.int64))
    if not calendar.dated:
        return [f"step {step}" for step in times.tolist()]
    parts = map(TimeParts.of, np.datetime_as_string(times, unit="us").tolist())
    if calendar.unit == "month" and calendar.every % 12 == 0:
        return [each.year for each in parts]
    if calendar.unit == "month":
        return [f"{each.in_year(calendar)} {each.year}" for each in parts]
    # The calendar's own labels show as much of the clock as its steps need.
    clock_length = max(len(calendar.label(0)) - len("2024-03-05 "), 0)
    return [f"{each.day} {each.month} {each.year} {each.clock[:clock_length]}".rstrip() for each in parts]


def _size_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Along the last axis, gaps aside: the largest absolute value, and the range beyond rounding. Either may be 0."""
    size = np.fmax.reduce(np.abs(values), axis=-1, initial=0)
    spread = np.fmax.reduce(values, axis=-1, initial=-np.inf) - np.fmin.reduce(values, axis=-1, initial=np.inf)
    return size, beyond_rounding(np.maximum(spread, 0), size)


def _places_for(sizes: Floats, digits: int) -> Ints:
    """The place of the last of this many significant digits."""
    magnitudes = np.floor(np.log10(np.where((sizes > 0) & np.isfinite(sizes), sizes, 1)))
    return np.asarray(np.maximum(magnitudes - digits + 1, sys.float_info.min_10_exp), np.int64)


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
