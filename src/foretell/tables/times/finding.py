"""Finds the columns that hold the time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.calendar import Times
from foretell.core.text import folded
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import is_temporal, is_text, mostly, value_type
from foretell.tables.cells.dates import DECIMAL, HAS_DIGIT, looks_dated, read_stamps, without_number_format
from foretell.tables.cells.formats import normalised
from foretell.tables.cells.numbers import numeric_among
from foretell.tables.cells.samples import Samples
from foretell.tables.cells.stamps import MOSTLY_EVEN, SERIAL_DAYS, STEP_TOLERANCE, Stamps, evenness
from foretell.tables.cells.words import DATE_NAMES, GROUPED_YEAR, STEP_NAMES, TIME_NAMES, YEAR, is_time_name, words_of
from foretell.tables.options import NO_COLUMN, ReadOptions, Roles
from foretell.tables.times.parts import CLOCK_TIME, clock_columns, part_columns

_DATE_LIKE = r".*[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}.*"
# A year with a word, or with a small number or two, as in a form or a language that is not known.
_NEAR_YEAR = r"[^0-9]*([0-9]{1,2}[^0-9]+){0,2}(19|20)[0-9]{2}([^0-9]+[0-9]{1,2}){0,2}[^0-9]*"
_FEWEST_NEAR_YEARS = 6  # distinct cells; fewer may be names, such as those of a car's models
_HAS_TIME_OF_DAY = r".*([1-9][0-9]?:[0-9]|:0?[1-9]).*"  # other than midnight
# With a currency or a percent sign, an exponent, or marks for thousands.
_AMOUNT = r".*[\p{Sc}%].*|-?[0-9.]+[eE][-+][0-9]+|[-(]?[0-9]{1,3}([,.' ][0-9]{3})+([.,][0-9]+)?\)?"
_SHORT_PAIR = "[0-9]{1,2}[^0-9][0-9]{1,2}"
_PACKED_DATE = YEAR + "([01][0-9]([0-3][0-9])?)?"
_WITH_YEAR = f"{YEAR}.*|{GROUPED_YEAR}"  # all that may be a packed date, once it is without its number format
_PLAIN_NUMBER = r"-?[0-9]+(\.[0-9]+)?(e\+?[0-9]+)?"
_PARTS_UNDER_YEAR = (("month", "day"), ("yearday",), ("month",), ("week",), ("quarter",))  # by preference

# What plain numbers must show to pass for times. Lower shares would take more amounts for times, and higher ones would
# miss times with gaps, or with several series.
_LEAST_USUAL_STEPS = 0.6  # the share of the steps that are of the usual length
_LEAST_DIRECTION = 0.7  # the share of rises less the share of falls, or the other way round
_DIRECTION_ROWS = 1000  # enough to show that


def time_columns(cells: Cells, named: Roles, options: ReadOptions) -> tuple[str, ...]:
    """The columns that are named as the time, or else those that hold it; none if the table has no time."""
    if named.time == (NO_COLUMN,) and cells.lookup(NO_COLUMN) is None:
        return ()
    if named.time:
        return tuple(cells.find(name, "--time") for name in named.time)
    taken = {cells.lookup(name) for name in (*named.id, *named.target, *named.static)}
    free = [name for name in cells.columns if name not in taken]
    parts = part_columns(cells, free)
    clock = clock_columns(cells, free, parts)
    return (
        _date_and_clock(cells, free, parts, clock)
        or _year_and_parts(parts, clock)
        or _numbers_and_clock(cells, free, clock, options)
        or _unreadable_dates(cells, free, options)
    )


def holds_dates(cells: Cells, name: str) -> bool:
    return any(True for _ in _dated_among(cells, [name]))


def _dated_among(cells: Cells, names: list[str]) -> Iterator[str]:
    """The columns that hold dates, each tried only when it is asked for."""
    samples = Samples.of(cells, names)
    plain = samples.mostly(f"{DECIMAL}|{_AMOUNT}|[^0-9]*")
    for name in names:
        column = cells.columns[name]
        if name in plain or not (is_text(column) or pa.types.is_temporal(value_type(column))):
            continue
        sample = cells.sample(name)
        if not is_text(sample):
            if is_temporal(sample) and sample.null_count < len(sample) / 2:
                yield name
        # 10-12 is a size or a code as often as a date.
        elif (is_time_name(name) or not mostly(sample, _SHORT_PAIR)) and looks_dated(sample):
            yield name


def _date_and_clock(cells: Cells, free: list[str], parts: dict[str, str], clock: list[str]) -> tuple[str, ...]:
    year = parts.get("year") if "month" in parts else None  # which may look like a date by itself, as 2023-24 does
    others = [name for name in free if name != year]
    called_times = dict.fromkeys(filter(is_time_name, others))
    rest = [name for name in others if name not in called_times]
    dated = chain(_dated_among(cells, list(called_times)), _dated_among(cells, rest))
    date = next(dated, None)
    if date is None:
        return ()
    if not clock:  # the date of an export is the same on every row
        date = next((name for name in chain([date], dated) if len(pc.unique(cells.sample(name))) > 1), date)
    if mostly(cells.sample_text(date), _HAS_TIME_OF_DAY):
        return (date,)
    return (date, *clock)


def _year_and_parts(parts: dict[str, str], clock: list[str]) -> tuple[str, ...]:
    for finer in _PARTS_UNDER_YEAR:
        if {"year", *finer} <= parts.keys():
            columns = tuple(parts[part] for part in ("year", *finer))
            gives_day = finer[-1] in ("day", "yearday")
            return (*columns, *clock) if gives_day else columns
    return ()


def _numbers_and_clock(cells: Cells, free: list[str], clock: list[str], options: ReadOptions) -> tuple[str, ...]:
    with_years = Samples.of_any_type(cells, free).mostly(_WITH_YEAR)
    for name in free:
        may_be_time = name == free[0] or name in with_years or is_time_name(name)
        if may_be_time and _numbers_are_times(cells, name, options, is_first=name == free[0]):
            if clock and read_stamps(cells, name, options.date_format).date_format == "%Y%m%d":
                return (name, *clock)
            return (name,)
    return ()


def _numbers_are_times(cells: Cells, name: str, options: ReadOptions, is_first: bool) -> bool:
    """A column of plain numbers is the time by its name, or by coming first and running evenly like dates."""
    named = folded(name) in TIME_NAMES | STEP_NAMES or (is_first and bool(DATE_NAMES.intersection(words_of(name))))
    named |= is_first and pa.types.is_duration(cells.columns[name].type)
    hinted = named or is_time_name(name)
    text = without_number_format(cells.sample_text(name))
    if len(cells.columns) < 2 or not (hinted or is_first or mostly(text, _PACKED_DATE)):
        return False
    if not mostly(normalised(text), _PLAIN_NUMBER):
        return False
    stamps = read_stamps(cells, name, options.date_format)
    times = np.unique(stamps.values[~np.isnan(stamps.values)])
    if not stamps.dated:
        # Months that go from 1 to 12 and round again, with no year and one column beside them, are labels.
        cyclic = len(cells.columns) == 2 and max(len(times), 1) < len(cells) and bool(part_columns(cells, [name]))
        return named and not cyclic and (is_first or _is_evenly_spaced(times))
    if named or stamps.date_format == SERIAL_DAYS:  # amounts are often of the size of serial days
        return named
    return _is_evenly_spaced(times) and (hinted or _runs_in_order(stamps))


def _is_evenly_spaced(times: Times) -> bool:
    steps = np.diff(times).astype(float)
    if len(steps) < 2:
        return True
    usual = np.isclose(steps, np.median(steps), rtol=STEP_TOLERANCE)
    return bool(usual.mean() > _LEAST_USUAL_STEPS)


def _runs_in_order(stamps: Stamps) -> bool:
    times = stamps.values[stamps.codes[:_DIRECTION_ROWS]]
    directions = np.sign(np.diff(times).astype(float))
    if stamps.date_format == "%Y":  # a year may have a row for each of its months
        directions = directions[directions != 0]
    if len(directions) < 2 or abs(directions.mean()) <= _LEAST_DIRECTION:
        return False
    # Amounts that grow through the size of years are in order too, but they skip many.
    return stamps.date_format != "%Y" or evenness(stamps.values) > MOSTLY_EVEN


def _unreadable_dates(cells: Cells, free: list[str], options: ReadOptions) -> tuple[str, ...]:
    """Dates that cannot be read are refused later, and never passed over: the rows might be newest first."""
    samples = Samples.of(cells, free)
    clocks = samples.mostly(CLOCK_TIME)
    near_years = samples.mostly(_NEAR_YEAR)
    numbers = set(numeric_among(cells, samples.names, options))
    for name in samples.names:
        if name in clocks:
            continue
        numeric = name in numbers
        has_years = name in near_years and len(pc.unique(cells.sample(name))) >= _FEWEST_NEAR_YEARS
        if has_years and len(cells.columns) > 1 and (not numeric or folded(name) in TIME_NAMES):
            return (name,)
        if numeric:
            continue
        pattern = HAS_DIGIT if is_time_name(name) or options.date_format else _DATE_LIKE
        if mostly(cells.sample(name), pattern):
            return (name,)
    return ()
