"""Finds the columns that hold the time, and puts a time that is split over several together."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Ints
from foretell.core.calendar import HOUR, SECOND, Times
from foretell.errors import DataError, listed
from foretell.tables.cells import Cells, Journal, counted, distinct, folded, is_text, matching, words_of
from foretell.tables.dateformats import NOT_A_TIME, from_days, from_weeks, full_years, month_numbers, normalised, parse
from foretell.tables.dates import Stamps, evenness, in_zone, looks_dated, read_stamps
from foretell.tables.numbers import blank, is_numeric
from foretell.tables.options import ReadOptions
from foretell.tables.words import DATE_NAMES, PART_NAMES, STEP_NAMES, TIME_NAMES, TOTAL

_CLOCK = (
    r"(?i)[0-9]{1,2}(?::[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?|\.[0-9]{2}\.[0-9]{2}|h[0-9]{2}| ?[ap]m)(?: ?[-+a-z].*)?"
)
_DATE_LIKE = r".*[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}.*"
_CYCLES = {"quarter": 4, "month": 12, "week": 53, "day": 31, "hour": 24}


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
    parts = _part_columns(cells, free)
    finer = [name for name in free if is_text(cells.columns[name]) and _mostly(cells.sample(name), _CLOCK)]
    finer = sorted(finer, key=lambda name: not is_time_name(name))[:1]
    if finer and not (is_time_name(finer[0]) or {*words_of(finer[0])} & PART_NAMES["hour"] or free.index(finer[0]) < 3):
        finer = []  # such as the time of sunrise
    finer = finer or [parts[part] for part in ("hour", "minute", "second") if part in parts and "hour" in parts]

    dated = sorted((name for name in free if _holds_dates(cells, name)), key=lambda name: not is_time_name(name))
    dated = [name for name in dated if len(pc.unique(cells.sample(name))) > 1 or finer] or dated
    if dated:
        times = (
            read_stamps(cells, dated[0], options.date_format).values if finer and _is_typed(cells, dated[0]) else None
        )
        has_clock = (
            _mostly(cells.sample(dated[0]).cast(pa.string()), ".*[0-9]:[0-9].*")
            if times is None
            else (times != times.astype("M8[D]")).any()
        )
        return (dated[0],) if has_clock else (dated[0], *finer)
    for plan in (("month", "day"), ("yearday",), ("month",), ("week",), ("quarter",)):
        if "year" in parts and all(part in parts for part in plan):
            return (parts["year"], *(parts[part] for part in plan), *(finer if "day" in plan[-1] else ()))
    for name in free:
        if _numbers_times(cells, name, options, first=name == free[0]):
            daily = finer and name not in finer and read_stamps(cells, name, options.date_format).form == "%Y%m%d"
            return (name, *finer) if daily else (name,)
    # Dates that cannot be read are refused later, and never passed over: the rows might be newest first.
    for name in free:
        text = cells.sample(name)
        if is_text(text) and not is_numeric(cells, name, options) and not _mostly(text, _CLOCK):
            if _mostly(text, ".*[0-9].*" if is_time_name(name) or options.date_format else _DATE_LIKE):
                return (name,)
    return ()


def read_times(
    cells: Cells, names: tuple[str, ...], options: ReadOptions, journal: Journal, preferred: str | None = None
) -> tuple[Cells, Stamps]:
    """The rows that have a time, and their times. Totals and notes are skipped, and any other row is refused."""
    if len(names) == 1:
        stamps = read_stamps(cells, names[0], options.date_format, preferred)
    else:
        stamps = _joined(cells, names, options, preferred)
    if not np.isnan(stamps.values).any():
        return cells, stamps
    bad = np.isnan(stamps.values)[stamps.codes]
    rows, strays = np.flatnonzero(~bad), cells.take(np.flatnonzero(bad))
    texts = {name: as_text(column) for name, column in strays.columns.items()}
    label = texts[names[0]]
    total = np.any([matching(pc.utf8_lower(text), TOTAL) for text in texts.values()], axis=0)
    empty = ~np.any(
        [matching(text, r"\W*[0-9].*") for name, text in texts.items() if name not in names] or [~total], axis=0
    )
    outside = (
        (np.flatnonzero(bad) > rows.max(initial=0)) & ~matching(label, r"[0-9][-0-9/.: T]*") & ~blank(label, options)
    )
    if (wrong := ~(total | empty | outside)).any() or not rows.size:
        row = int(wrong.argmax())
        cell = " ".join(strays.text(name, row) for name in names)
        like = f"like the others ({stamps.form})" if rows.size else f"in the format {stamps.form!r}"
        raise DataError(
            f"{cells.source}, {strays.place(row)}, column {listed(names)}: {cell!r} is not a time {like}. "
            "Correct or remove the row, or give --date-format."
        )
    journal.note(
        f"Skipped {counted(len(strays), 'row')} with no time, first {strays.place(0)}: {strays.text(names[0], 0)!r}."
    )
    return cells.take(rows), stamps.take(rows)


def zoned(cells: Cells, name: str, stamps: Stamps, series: Ints, zone: str | None, journal: Journal) -> Stamps:
    """On the clock of `zone`; with none, on that of the cells' own offsets."""
    if not stamps.dated or (zone is None and (stamps.zone or stamps.offsets is None)):
        return stamps
    if stamps.offsets is not None:
        if zone is not None:
            return in_zone(stamps, zone)
        minutes = int(stamps.offsets[stamps.instants.argmax()]) // (60 * SECOND)
        last = f"UTC{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
        if np.ptp(stamps.offsets) == 0:
            return replace(stamps, zone=last)
        if len(np.unique(stamps.values.astype("M8[D]"))) == len(np.unique(stamps.instants)):
            return replace(stamps, offsets=None)  # a day or more apart: the dates as written are what matters
        journal.note(
            f"The times' offset from UTC changes, so all are shown at the last, {last}. Give --timezone to follow a zone's clock."
        )
        return in_zone(stamps, last)
    # Of an hour that the clock shows twice, the earlier row is summer time.
    local = stamps.values[stamps.codes]
    newest_first = (np.diff(local) < np.timedelta64(0)).mean() > 0.5 if len(local) > 1 else False
    again = pd.DataFrame({"series": series, "time": local}).duplicated(keep="last" if newest_first else "first")
    aware = pd.DatetimeIndex(local).tz_localize(zone, ambiguous=~again.to_numpy(), nonexistent="NaT")
    if aware.hasnans:
        raise cells.error(
            name, int(aware.isna().argmax()), f"is a time that the clocks of {zone} skipped. Check --timezone."
        )
    codes, instants = pd.factorize(aware.tz_convert(None).to_numpy())
    return in_zone(replace(stamps, values=instants, codes=codes, offsets=np.zeros(len(instants), np.int64)), str(zone))


def _is_typed(cells: Cells, name: str) -> bool:
    kind = cells.sample(name).type
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def _holds_dates(cells: Cells, name: str) -> bool:
    text = cells.sample(name)
    if not is_text(text):
        return _is_typed(cells, name) and text.null_count < len(text) / 2
    plain_or_words = r"[-+]?[0-9]*[.,]?[0-9]*|[^0-9]*"
    # Short pairs such as 10-12 are sizes and codes as often as dates.
    unclear = _mostly(text, "[0-9]{1,2}[^0-9][0-9]{1,2}") and not is_time_name(name)
    return not _mostly(text, plain_or_words) and not unclear and looks_dated(text)


def _numbers_times(cells: Cells, name: str, options: ReadOptions, first: bool) -> bool:
    """Whether a column of plain numbers is the time: by its name, or by coming first and running like dates."""
    words = words_of(name)
    named = folded(name) in TIME_NAMES | STEP_NAMES or (bool(DATE_NAMES.intersection(words)) and first)
    hinted = named or is_time_name(name)
    if len(cells.columns) < 2 or not (hinted or first) or not is_numeric(cells, name, options):
        return False
    if not _mostly(cells.sample(name).cast(pa.string()), r"-?[0-9.]+(e\+?[0-9]+)?"):
        return False
    stamps = read_stamps(cells, name, options.date_format)
    values = np.unique(stamps.values[~np.isnan(stamps.values)])
    steps = np.diff(values).astype(float)
    even = len(steps) < 2 or np.isclose(steps, np.median(steps), rtol=0.11).mean() > 0.6
    if not stamps.dated:
        cycle = max((size for part, size in _CYCLES.items() if PART_NAMES[part].intersection(words)), default=0)
        return (
            named and bool(even) and not (values.max() <= cycle and len(values) < len(cells) and len(cells.columns) < 3)
        )
    if named or (hinted and not stamps.form.startswith("spreadsheet") and even):
        return True
    ordered = (
        abs(np.sign(np.diff(stamps.values[stamps.codes[:1000]]).astype(float)).mean()) > 0.7
        if len(cells) > 2
        else False
    )
    dense = stamps.form != "%Y" or evenness(stamps.values) > 0.9
    return bool(ordered and even and dense and not stamps.form.startswith("spreadsheet"))


def _mostly(text: pa.Array, pattern: str) -> bool:
    filled = text.filter(pc.not_equal(text, ""))
    return bool(matching(filled, pattern).sum() > len(filled) / 2)


def as_text(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        return pa.array([""] * len(column), pa.string())
    values, codes = distinct(column)
    return values.cast(pa.string()).fill_null("").take(codes)


def _part_columns(cells: Cells, names: list[str]) -> dict[str, str]:
    """By the part of a time that its name and its values say a column is."""
    parts: dict[str, str] = {}
    for name in names:
        label = re.sub(r"^#|\W+$", "", folded(name)).replace(" ", "_")
        part = next((part for part, words in PART_NAMES.items() if label in words and part not in parts), None)
        if label == "mm" and "month" in parts:
            part = "minute"
        if part is not None:
            values = whole_numbers(pa.chunked_array([cells.sample(name)]))
            most = {**_CYCLES, "hour": 2400, "year": 9999, "yearday": 366}.get(part, 60)
            if ((values >= (part in _CYCLES and part != "hour")) & (values <= most)).mean() > 0.8:
                parts[part] = name
    return parts


def whole_numbers(column: pa.ChunkedArray) -> Ints:
    """Of cells such as 3, 3.0, March, Q3, M03 or 3月. Any other gives -1."""
    values, codes = distinct(column)
    text = as_text(pa.chunked_array([values]))
    digits = pc.extract_regex(text, r"^(?i:[qtmw]|qtr|week|kw)? ?(?P<n>[0-9]{1,4})(?:\.0+|[年月日时])?$").flatten()[0]
    months = month_numbers(text)
    return np.where(months > 0, months, digits.cast(pa.int64()).fill_null(-1).to_numpy())[codes]


def _joined(cells: Cells, names: tuple[str, ...], options: ReadOptions, preferred: str | None) -> Stamps:
    if options.date_format is not None and ("%H" in options.date_format or "year" in _part_columns(cells, [*names])):
        text = pc.binary_join_element_wise(*(as_text(cells.columns[name]) for name in names), " ")
        return read_stamps(replace(cells, columns={"time": pa.chunked_array([text])}), "time", options.date_format)
    parts = _part_columns(cells, list(names))
    clocks = [name for name in names if _mostly(cells.sample(name).cast(pa.string()), _CLOCK)]
    rest = [name for name in names if name not in (*parts.values(), *clocks)]
    date = None
    if (
        "year" not in parts
        and rest
        and (_holds_dates(cells, rest[0]) or whole_numbers(cells.columns[rest[0]][:1])[0] < 0)
    ):
        date = read_stamps(cells, rest.pop(0), options.date_format, preferred)
    # Columns whose names say nothing are taken in the order given, from the year down.
    wanted = [
        part for part in ("year", "month", "day", "hour", "minute", "second")[3 if date else 0 :] if part not in parts
    ]
    parts |= dict(zip(wanted, rest, strict=False))
    if len(rest) > len(wanted) or not (date.dated if date else "year" in parts):
        raise DataError(
            f"{cells.source}: {listed(names)} do not make a time. Give --time a date and a clock time, or year, month and day."
        )
    numbers = {part: whole_numbers(cells.columns[name]) for part, name in parts.items()}
    times = date.values[date.codes] if date else _days(numbers)
    offsets = None
    if clocks:
        text, codes = distinct(cells.columns[clocks[0]])
        clock = parse(normalised(pc.binary_join_element_wise("1970-01-01", text.cast(pa.string()), " ")), "%Y-%m-%d")
        times = times + (clock.times - np.datetime64(0, "us"))[codes]
        offsets = None if clock.offsets is None else clock.offsets[codes]
    elif "hour" in numbers:
        hour, minute, second = (numbers.get(part, np.zeros(len(cells), int)) for part in ("hour", "minute", "second"))
        if "minute" not in numbers and (hour >= 100).mean() > 0.5:
            hour, minute = np.divmod(hour, 100)
        real = (hour >= 0) & (hour <= 24) & (minute >= 0) & (minute < 60) & (second >= 0) & (second < 60)
        times = np.where(real, times + (hour * HOUR + (minute * 60 + second) * SECOND).astype("m8[us]"), NOT_A_TIME)
    form = date.form if date else " + ".join(parts)
    if offsets is not None:
        return Stamps(values=times, codes=np.arange(len(times)), form=form, offsets=offsets)
    codes, values = pd.factorize(times, use_na_sentinel=False)
    stamps = Stamps(values=values, codes=codes, form=form)
    return stamps


def _days(numbers: dict[str, Ints]) -> Times:
    year = numbers["year"]
    if year.max() < 100:
        year = np.where(year >= 0, full_years(year, year >= 0), -1)
    one = np.ones_like(year)
    if "week" in numbers and "month" not in numbers:
        return from_weeks(year, numbers["week"])
    if "yearday" in numbers:
        days = from_days(year, one, one) + (numbers["yearday"] - 1).astype("m8[D]")
        return np.where(days.astype("M8[Y]").astype(int) + 1970 == year, days, NOT_A_TIME)
    return from_days(year, numbers.get("month", 3 * numbers.get("quarter", one) - 2), numbers.get("day", one))
