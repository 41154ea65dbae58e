"""One time from several columns: a date and a clock time or an hour, or a year and its parts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Ints
from foretell.core.calendar import HOUR, SECOND, Times
from foretell.errors import DataError, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, distinct, latest_marked, mostly
from foretell.tables.cells.dates import read_stamps
from foretell.tables.cells.formats import (
    EPOCH_YEAR,
    MINUTE,
    NOT_A_TIME,
    from_days,
    from_weeks,
    full_years,
    normalised,
    parse,
)
from foretell.tables.cells.stamps import Stamps
from foretell.tables.times.fiscal import calendar_years
from foretell.tables.times.parts import (
    BARE_CLOCK,
    CLOCK_PARTS,
    CLOCK_TIME,
    DATE_PARTS,
    counted_to,
    part_columns,
    whole_numbers,
)
from foretell.tables.times.styles import stamps_by_style


def combined_stamps(cells: Cells, names: tuple[str, ...], date_format: str | None, preferred: str | None) -> Stamps:
    """`date_format` and `preferred` are as for `read_stamps`."""
    parts = part_columns(cells, list(names))
    if date_format is not None and ("%H" in date_format or "%I" in date_format or "year" in parts):
        return _by_one_format(cells, names, date_format)
    clocks = _clocks_among(cells, names)
    rest = [name for name in names if name not in (*parts.values(), *clocks)]
    date = None
    if "year" not in parts and rest and not _holds_whole_numbers(cells, rest[0]):
        date = stamps_by_style(cells, rest.pop(0), date_format, preferred)

    # Columns whose names say nothing are taken in the order given, from the year down.
    possible = CLOCK_PARTS if date else DATE_PARTS + CLOCK_PARTS
    lacking = [part for part in possible if part not in parts]
    if len(names) == 2 and rest and "year" in (*parts, *lacking[: len(rest) - 1]):
        lacking[len(rest) - 1] = _part_by_count(cells, rest[-1])
    parts |= dict(zip(lacking, rest, strict=False))
    has_date = date.dated if date else "year" in parts
    if len(rest) > len(lacking) or not has_date:
        raise DataError(
            f"{cells.source}: the columns {listed(names)} do not make a time. "
            "Give --time a date and a clock time, or a year, a month and a day."
        )

    numbers = {part: whole_numbers(cells.columns[name]) for part, name in parts.items()}
    times = date.values[date.codes] if date else _days(cells, parts["year"], numbers)
    found_format = date.date_format if date else " + ".join(parts)
    if clocks:
        times, offsets = _with_clock(times, cells.columns[clocks[0]])
        if offsets is not None:
            return Stamps(values=times, codes=np.arange(len(times)), date_format=found_format, offsets=offsets)
    elif "hour" in numbers:
        times = _with_hours(times, numbers)
    codes, values = pd.factorize(times, use_na_sentinel=False)
    return Stamps(values=values, codes=codes, date_format=found_format)


def _part_by_count(cells: Cells, name: str) -> str:
    """Beside a year alone."""
    return {4: "quarter", 52: "week", 53: "week"}.get(counted_to(cells, name), "month")


def _by_one_format(cells: Cells, names: tuple[str, ...], date_format: str) -> Stamps:
    """For a format that covers all the columns, with spaces between them."""
    text = pc.binary_join_element_wise(*(as_text(cells.columns[name]) for name in names), " ")
    joined = replace(cells, columns={names[0]: pa.chunked_array([text])})
    return read_stamps(joined, names[0], date_format)


def _clocks_among(cells: Cells, names: tuple[str, ...]) -> list[str]:
    written = [name for name in names if mostly(cells.sample_text(name), CLOCK_TIME)]
    return written or [name for name in names[1:] if mostly(cells.sample_text(name), BARE_CLOCK)]


def _holds_whole_numbers(cells: Cells, name: str) -> bool:
    return bool(np.median(whole_numbers(cells.sample(name))) >= 0)


def _days(cells: Cells, year_column: str, numbers: dict[str, Ints]) -> Times:
    """`numbers` has each row's number for each part, or -1."""
    year = numbers["year"]
    if (year < 0).mean() > 0.5:  # written once for all its rows, as in a merged cell
        year = year[latest_marked(year >= 0)]
    if "month" in numbers:
        year = calendar_years(cells, year_column, year, numbers["month"])
    if year.max() < 100:
        year = np.where(year >= 0, full_years(year, year >= 0), -1)
    first = np.ones_like(year)
    if "week" in numbers and "month" not in numbers:
        return from_weeks(year, numbers["week"])
    if "yearday" in numbers:
        days = from_days(year, first, first) + (numbers["yearday"] - 1).astype("m8[D]")
        in_year = days.astype("M8[Y]").astype(int) + EPOCH_YEAR == year
        return np.where(in_year, days, NOT_A_TIME)
    quarter_start = 3 * (numbers.get("quarter", first) - 1) + 1
    return from_days(year, numbers.get("month", quarter_start), numbers.get("day", first))


def _with_clock(days: Times, column: pa.ChunkedArray) -> tuple[Times, Ints | None]:
    """Each row's time, and its offset from UTC if the clock times have one."""
    values, codes = distinct(column)
    with_colons = pc.replace_substring_regex(as_text(values), f"^{BARE_CLOCK}$", r"\1:\2:\3")
    # On the first day of the epoch, a time is also the time since midnight.
    text = pc.binary_join_element_wise("1970-01-01", pc.utf8_rtrim(with_colons, ":"), " ")
    clock = parse(normalised(text), "%Y-%m-%d")
    since_midnight = clock.times - np.datetime64(0, "us")
    offsets = None if clock.offsets is None else clock.offsets[codes]
    return days + since_midnight[codes], offsets


def _with_hours(days: Times, numbers: dict[str, Ints]) -> Times:
    zeros = np.zeros(len(days), int)
    hour = numbers["hour"]
    minute = numbers.get("minute", zeros)
    second = numbers.get("second", zeros)
    if "minute" not in numbers and (hour >= 100).mean() > 0.5:  # 1330 for half past one
        hour, minute = np.divmod(hour, 100)
    real = (hour >= 0) & (hour <= 24) & (minute >= 0) & (minute < 60) & (second >= 0) & (second <= 60)
    since_midnight = (hour * HOUR + minute * MINUTE + second * SECOND).astype("m8[us]")
    return np.where(real, days + since_midnight, NOT_A_TIME)
