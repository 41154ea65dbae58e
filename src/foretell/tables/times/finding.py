"""Finds the columns that hold the time."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Ints
from foretell.tables.cells import Cells, as_text, distinct, folded, is_temporal, is_text, mostly, words_of
from foretell.tables.numbers import is_numeric
from foretell.tables.options import ReadOptions
from foretell.tables.times.dates import evenness, looks_dated, read_stamps
from foretell.tables.times.fiscal import span_starts
from foretell.tables.times.formats import month_numbers, normalised
from foretell.tables.words import DATE_NAMES, PART_NAMES, STEP_NAMES, TIME_NAMES, YEAR

CLOCK_TIME = r"(?i)[0-9]{1,2}(:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?|\.[0-9]{2}\.[0-9]{2}|h[0-9]{2}| ?[ap]m)( ?[-+a-z].*)?"
BARE_CLOCK = r"([01][0-9]|2[0-4])(?:([0-5][0-9])([0-5][0-9])| ?- ?[0-2][0-9])"  # 133000, or the hour 13 - 14
_DATE_LIKE = r".*[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}.*"
_RANGES = {"year": (0, 9999), "quarter": (1, 4), "month": (1, 12), "week": (1, 53), "day": (1, 31)}
_RANGES |= {"yearday": (1, 366), "hour": (0, 2400), "minute": (0, 59), "second": (0, 60)}
_MARKED = {"month": "M[01][0-9]", "quarter": "Q0?[1-4]"}
_UNDER_A_YEAR = (("month", "day"), ("yearday",), ("month",), ("week",), ("quarter",))


def is_time_name(name: str) -> bool:
    return bool(TIME_NAMES.intersection(words_of(name))) or folded(name) in STEP_NAMES


def time_columns(cells: Cells, options: ReadOptions) -> tuple[str, ...]:
    """The columns that the user named, or else those that hold the time; none if the table has no time."""
    if options.time == ("none",) and cells.lookup("none") is None:
        return ()
    if options.time:
        return tuple(cells.find(name, "--time") for name in options.time)
    taken = {cells.lookup(name) for name in (*options.id, *options.target, *options.static)}
    free = [name for name in cells.columns if name not in taken]
    parts = part_columns(cells, free)
    clock = _clock_columns(cells, free, parts)

    year = parts.get("year") if "month" in parts else None  # which may look like a date by itself, as 2023-24 does
    dated = [name for name in free if name != year and holds_dates(cells, name)]
    dated.sort(key=lambda name: not is_time_name(name))
    if dated:
        # The date of an export is the same on every row.
        name = next((name for name in dated if clock or len(pc.unique(cells.sample(name))) > 1), dated[0])
        has_clock = mostly(as_text(cells.sample(name)), r".*([1-9][0-9]?:[0-9]|:0?[1-9]).*")
        return (name,) if has_clock else (name, *clock)
    for plan in _UNDER_A_YEAR:
        if {"year", *plan} <= parts.keys():
            return (*(parts[part] for part in ("year", *plan)), *(clock if "day" in plan[-1] else ()))
    for name in free:
        if _numbers_are_times(cells, name, options, first=name == free[0]):
            packed_days = clock and read_stamps(cells, name, options.date_format).form == "%Y%m%d"
            return (name, *clock) if packed_days else (name,)
    # Dates that cannot be read are refused later, and never passed over: the rows might be newest first.
    return tuple(name for name in free if _meant_as_dates(cells, name, options))[:1]


def holds_dates(cells: Cells, name: str) -> bool:
    sample = cells.sample(name)
    if not is_text(sample):
        return is_temporal(sample) and sample.null_count < len(sample) / 2
    numbers_or_words = mostly(sample, r"[-+]?[0-9]*[.,]?[0-9]*|[^0-9]*")
    # Short pairs such as 10-12 are sizes and codes as often as dates.
    unclear = mostly(sample, "[0-9]{1,2}[^0-9][0-9]{1,2}") and not is_time_name(name)
    return not numbers_or_words and not unclear and looks_dated(sample)


def part_columns(cells: Cells, names: list[str]) -> dict[str, str]:
    """Columns by the part of a time, such as "month", that both their name and their values show them to be."""
    parts: dict[str, str] = {}
    for name in names:
        label = re.sub(r"^#|\W+$", "", folded(name)).replace(" ", "_")
        label = "minute" if label == "mm" and "month" in parts else label
        if re.fullmatch(r"column_[0-9]+", label):
            label = _part_by_place(cells, name, parts)
        if label in DATE_NAMES:  # as in a column `period` of M01 to M12
            label = next((part for part, form in _MARKED.items() if mostly(as_text(cells.sample(name)), form)), label)
        for part in (part for part, words in PART_NAMES.items() if label in words and part not in parts):
            values, (least, most) = whole_numbers(cells.sample(name)), _RANGES[part]
            if part == "year":
                values = np.maximum(values, span_starts(cells.sample(name)))
            if ((values >= least) & (values <= most)).mean() > (0.05 if part == "year" else 0.7):
                parts[part] = name
    return parts


def whole_numbers(column: pa.Array | pa.ChunkedArray) -> Ints:
    """Of cells such as 3, 3.0, March, Q3, M03 or 3月. Any other gives -1."""
    values, codes = distinct(column)
    text = as_text(values)
    (digits,) = pc.extract_regex(text, r"^(?i:[qtmw]|qtr|week|kw)? ?(?P<n>[0-9]{1,4})(?:\.0+|[年月日时])?$").flatten()
    months = month_numbers(text)
    return np.where(months > 0, months, digits.cast(pa.int64()).fill_null(-1).to_numpy())[codes]


def _part_by_place(cells: Cells, name: str, parts: dict[str, str]) -> str:
    """Without names: years that repeat in the first column, then months, and days if the months repeat too."""
    names = list(cells.columns)[:3]
    if names[: len(parts) + 1] != [*parts.values(), name]:
        return ""
    firsts = np.column_stack([whole_numbers(cells.sample(column)) for column in names[: max(1, len(parts))]])
    repeat = len(np.unique(firsts, axis=0)) < len(firsts) / 2
    return ("year", "month", "day")[len(parts)] if repeat and 1600 < np.median(firsts[:, 0]) < 2200 else ""


def _clock_columns(cells: Cells, free: list[str], parts: dict[str, str]) -> list[str]:
    for position, name in enumerate(free):
        named = is_time_name(name) or PART_NAMES["hour"].intersection(words_of(name))
        # Further right, a column of clock times is something like the time of sunrise.
        if (named or position < 3) and is_text(cells.columns[name]) and mostly(cells.sample(name), CLOCK_TIME):
            return [name]
        if (named or folded(name) == "hours") and position and _is_bare_clock(cells, name):
            return [name]
    return [parts[part] for part in ("hour", "minute", "second") if part in parts and "hour" in parts]


def _is_bare_clock(cells: Cells, name: str) -> bool:
    """Clock times written as digits are whole minutes and come again each day, unlike amounts and packed dates."""
    text = as_text(cells.sample(name))
    fits = mostly(text, BARE_CLOCK) and mostly(text, ".*00|.*-.*")
    return fits and 1 < len(distinct(cells.columns[name])[0]) <= len(cells) / 2


def _numbers_are_times(cells: Cells, name: str, options: ReadOptions, first: bool) -> bool:
    """A column of plain numbers is the time by its name, or by coming first and running evenly like dates."""
    named = folded(name) in TIME_NAMES | STEP_NAMES or (first and bool(DATE_NAMES.intersection(words_of(name))))
    hinted = named or is_time_name(name)
    text = as_text(cells.sample(name))
    if len(cells.columns) < 2 or not (hinted or first or mostly(text, YEAR + "[01][0-9][0-3][0-9]")):
        return False
    if not mostly(normalised(text), r"-?[0-9]+(\.[0-9]+)?(e\+?[0-9]+)?"):
        return False
    stamps = read_stamps(cells, name, options.date_format)
    steps = np.diff(np.unique(stamps.values[~np.isnan(stamps.values)])).astype(float)
    even = len(steps) < 2 or bool(np.isclose(steps, np.median(steps), rtol=0.11).mean() > 0.6)
    if not stamps.dated:
        # Months that go from 1 to 12 and round again, with no year, are labels.
        cyclic = name in part_columns(cells, [name]).values() and len(steps) + 1 < len(cells) and len(cells.columns) < 3
        return named and not cyclic and (even or first)
    if named or stamps.form.startswith("spreadsheet"):
        return named
    ways = np.sign(np.diff(stamps.values[stamps.codes[:1000]]).astype(float))
    ordered = len(ways) > 1 and abs(ways.mean()) > 0.7 and (stamps.form != "%Y" or evenness(stamps.values) > 0.9)
    return even and (hinted or bool(ordered))


def _meant_as_dates(cells: Cells, name: str, options: ReadOptions) -> bool:
    sample = cells.sample(name)
    if not is_text(sample) or mostly(sample, CLOCK_TIME) or is_numeric(cells, name, options):
        return False
    return mostly(sample, ".*[0-9].*" if is_time_name(name) or options.date_format else _DATE_LIKE)
