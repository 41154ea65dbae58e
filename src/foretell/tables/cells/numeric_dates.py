"""Times that are written as plain numbers, which are told apart by their size."""

from __future__ import annotations

from datetime import MAXYEAR

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Floats
from foretell.core.calendar import DAY, SECOND, Times
from foretell.tables.cells.formats import EPOCH_YEAR, NOT_A_TIME, parse
from foretell.tables.cells.stamps import OWN_STEPS, SERIAL_DAYS
from foretell.tables.cells.words import END_YEAR, FIRST_YEAR, PART_NAMES, STEP_NAMES, words_of

_YEAR_DIGITS = 4
# By the number of digits.
_PACKED_FORMATS = {
    4: ("%Y",),
    6: ("%Y%m", "%G%V"),
    8: ("%Y%m%d",),
    10: ("%Y%m%d%H",),
    12: ("%Y%m%d%H%M",),
    14: ("%Y%m%d%H%M%S",),
}
_END_OF_PACKED = 1e15  # longer than any of those, and within 64 bits
_LEAST_PACKED_SHARE = 0.9  # of the numbers that must be real dates: allows slips, but not amounts that fit by chance
_COUNTS_FROM = 1000  # numbers that pass through the years from here or below are a count
_MONTH_TOLERANCE = 0.15  # in months: covers years rounded to two decimals, and months of unequal length

_EPOCH_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}  # in a second
# In seconds, 1973 to 2286. The span is less than a factor of 1,000, so that a number fits one unit only.
_FIRST_EPOCH = 1e8
_END_EPOCH = 1e10

_SERIAL_ORIGIN = np.datetime64("1899-12-30", "us")
# 1927 to 2119. A wider span would take more counts for dates.
_FIRST_SERIAL_DAY = 10_000
_END_SERIAL_DAY = 80_000


def from_numbers(numbers: Floats, name: str) -> tuple[Times, str]:
    """The times in the column `name`, and their format. Numbers that are no kind of date are steps."""
    seen = ~np.isnan(numbers)
    typical = float(np.median(numbers[seen]))
    words = set(words_of(name))
    if words & STEP_NAMES and typical < _FIRST_EPOCH:
        return numbers, OWN_STEPS
    if (numbers[seen] % 1 == 0).all():
        found = _packed_dates(numbers, seen, typical, words)
    else:
        found = _decimal_years(numbers, seen, typical)
    found = found or _epoch_times(numbers, seen) or _serial_days(numbers, seen)
    if found is None:
        return numbers, OWN_STEPS
    times, date_format = found
    return np.where(seen, times, NOT_A_TIME), date_format


def _packed_dates(numbers: Floats, seen: Bools, typical: float, words: set[str]) -> tuple[Times, str] | None:
    """Such as 2024, 202401 or 20240131. `words` are those of the column's name."""
    digits = len(str(int(typical)))
    named_year = bool(words & PART_NAMES["year"]) and digits in (_YEAR_DIGITS - 1, _YEAR_DIGITS)
    if not named_year:
        leading_year = typical / 10 ** (digits - _YEAR_DIGITS)
        if digits not in _PACKED_FORMATS or not FIRST_YEAR <= leading_year < END_YEAR:
            return None
        if digits == _YEAR_DIGITS and (numbers[seen].min() <= _COUNTS_FROM or numbers[seen].max() >= END_YEAR):
            return None
    usable = seen & (np.abs(numbers) < _END_OF_PACKED)
    text = pa.array(np.where(usable, numbers, 0).astype(np.int64)).cast(pa.string())
    if named_year:
        text = pc.utf8_lpad(text, _YEAR_DIGITS, "0")
    formats = _PACKED_FORMATS[max(digits, _YEAR_DIGITS)]
    if words & PART_NAMES["week"]:
        formats = formats[::-1]  # weeks before months
    for date_format in formats:
        times = parse(text, date_format).times
        if (~np.isnat(times[seen])).mean() > _LEAST_PACKED_SHARE:
            return times, date_format
    return None


def _decimal_years(numbers: Floats, seen: Bools, typical: float) -> tuple[Times, str] | None:
    """Such as 1958.25, where all are at the start of a month, or all in its middle."""
    if not FIRST_YEAR <= typical < END_YEAR:
        return None
    months = np.where(seen & (np.abs(numbers) < MAXYEAR), numbers, EPOCH_YEAR) * 12
    for shift in (0.0, 0.5):
        starts = np.round(months - shift)
        if (np.abs(months - shift - starts)[seen] < _MONTH_TOLERANCE).all():
            return (starts.astype(np.int64) - EPOCH_YEAR * 12).astype("M8[M]"), "years with decimals"
    return None


def _epoch_times(numbers: Floats, seen: Bools) -> tuple[Times, str] | None:
    largest = np.nanmax(np.abs(numbers))
    for unit, per_second in _EPOCH_UNITS.items():
        if _FIRST_EPOCH <= largest / per_second < _END_EPOCH:
            microseconds = np.round(np.where(seen, numbers, 0) * (SECOND / per_second))
            return microseconds.astype(np.int64).astype("M8[us]"), f"epoch {unit}"
    return None


def _serial_days(numbers: Floats, seen: Bools) -> tuple[Times, str] | None:
    if np.nanmin(numbers) < _FIRST_SERIAL_DAY or np.nanmax(numbers) >= _END_SERIAL_DAY:
        return None
    seconds: Times = np.round(np.where(seen, numbers, 0) * (DAY / SECOND)).astype(np.int64).astype("m8[s]")
    return _SERIAL_ORIGIN + seconds, SERIAL_DAYS
