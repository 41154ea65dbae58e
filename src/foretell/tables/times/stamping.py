"""Gives each row its time: from one column or several, in a zone, or as a step where there are no dates."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import HOUR, SECOND, Times
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells, Journal, as_text, distinct, matching, mostly
from foretell.tables.numbers import blank, is_numeric, numbers
from foretell.tables.options import ReadOptions
from foretell.tables.times.dates import Stamps, in_zone, read_stamps
from foretell.tables.times.finding import BARE_CLOCK, CLOCK_TIME, part_columns, whole_numbers
from foretell.tables.times.fiscal import calendar_years
from foretell.tables.times.formats import NOT_A_TIME, from_days, from_weeks, full_years, normalised, parse
from foretell.tables.words import TOTAL, YEAR

_PARTS = ("year", "month", "day", "hour", "minute", "second")


def read_times(
    cells: Cells, options: ReadOptions, journal: Journal, preferred: str | None = None
) -> tuple[Cells, Stamps | None]:
    """The rows that have a time in `options.time`, and their times. Totals and notes are skipped; others refused."""
    names = options.time
    if not names:
        return _without_total(cells, journal), None
    if len(names) == 1:
        stamps = read_stamps(cells, names[0], options.date_format, preferred)
    else:
        stamps = _joined(cells, options, preferred)
    if not np.isnan(stamps.values).any():
        return cells, stamps
    timeless = np.isnan(stamps.values)[stamps.codes]
    rows, strays = np.flatnonzero(~timeless), cells.take(np.flatnonzero(timeless))
    wrong = ~_harmless(strays, np.flatnonzero(timeless) > rows.max(initial=0), options)
    if timeless[-1] and wrong[-1] and rows.size:
        wrong[-1] = not _ends_in_sum(cells, rows, options)
    if wrong.any() or not rows.size:
        row = int(wrong.argmax())
        cell = " ".join(strays.text(name, row) for name in names)
        raise DataError(
            f"{cells.source}, {strays.place(row)}, column {listed(names)}: {cell!r} is not a time in the column's "
            f"format ({stamps.form}). Correct or remove the row, or give --date-format or --time none."
        )
    first = f"{strays.place(0)}: {strays.text(names[0], 0)!r}"
    journal.note(f"Skipped {counted(len(strays), 'row')} with no time, first {first}.")
    return cells.take(rows), stamps.take(rows)


def stepped(cells: Cells, options: ReadOptions, stamps: Stamps | None, series: Ints, journal: Journal) -> Stamps:
    """Whole numbers for a table without dates: its own, or each row's place in its series."""
    if stamps is None:
        codes = pd.Series(series).groupby(series).cumcount().to_numpy()
        return Stamps(values=np.arange(1, codes.max() + 2), codes=codes, form="rows")
    name = options.time[0]
    if (vast := np.abs(stamps.values) > 2**53).any():
        raise cells.error(name, int(vast[stamps.codes].argmax()), "is too large for a step. Correct it.")
    if (stamps.values % 1 == 0).all():
        return replace(stamps, values=stamps.values.astype(np.int64))
    times, ranks = np.unique(stamps.values, return_inverse=True)
    step = np.median(np.diff(times)) if len(times) > 1 else 1.0
    apart = np.diff(times, prepend=times[0] - step) / step
    if (uneven := (np.abs(apart - apart.round()) > 0.2) | (apart > 1e9)).any():
        cause = "is not evenly spaced from the time before. Give --time none to take the rows in their order."
        raise cells.error(name, int(uneven[ranks][stamps.codes].argmax()), cause)
    journal.note(f"{name!r} goes up by {step:g}, and is counted in steps from 1.")
    return replace(stamps, values=apart.round().cumsum().astype(np.int64)[ranks], form="rows")


def zoned(cells: Cells, name: str, stamps: Stamps, series: Ints, zone: str | None, journal: Journal) -> Stamps:
    """On the clock of `zone`; with none, on that of the cells' own offsets."""
    if zone is None:
        return stamps if stamps.zone or stamps.offsets is None else _in_own_offset(stamps, stamps.offsets, journal)
    if stamps.offsets is not None:
        return in_zone(stamps, zone)
    # Of an hour that the clock shows twice, the earlier row is summer time.
    local = stamps.values[stamps.codes]
    newest_first = (local[1:] < local[:-1]).sum() > len(local) / 2
    again = pd.DataFrame({"series": series, "time": local}).duplicated(keep="last" if newest_first else "first")
    # Where clocks go forward at midnight, a date alone means the first hour that the day has.
    dates_only = (stamps.values == stamps.values.astype("M8[D]")).all()
    aware = pd.DatetimeIndex(local).tz_localize(zone, ~again.to_numpy(), "shift_forward" if dates_only else "NaT")
    if aware.hasnans:
        cause = f"is a time that the clocks of {zone} skipped. Check --timezone."
        raise cells.error(name, int(aware.isna().argmax()), cause)
    codes, instants = pd.factorize(aware.tz_convert(None).to_numpy())
    return in_zone(replace(stamps, values=instants, codes=codes, offsets=np.zeros(len(instants), np.int64)), zone)


def _in_own_offset(stamps: Stamps, offsets: Ints, journal: Journal) -> Stamps:
    minutes = int(offsets[stamps.instants.argmax()]) // (60 * SECOND)
    last = f"UTC{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
    if np.ptp(offsets) == 0:
        return replace(stamps, zone=last)
    order = np.argsort(stamps.instants)
    if (np.diff(stamps.instants[order])[np.diff(offsets[order]) != 0] >= np.timedelta64(20, "h")).all():
        return replace(stamps, offsets=None)  # the clocks change between days, so the times as written are what matters
    journal.note(f"The offset from UTC changes, so times are shown at the last, {last}. --timezone follows a zone.")
    return in_zone(stamps, last)


def _harmless(strays: Cells, at_foot: Bools, options: ReadOptions) -> Bools:
    """Which rows without a time are totals, headings with no number, or labelled figures under the table."""
    texts = {name: as_text(column) for name, column in strays.columns.items()}
    label = texts[options.time[0]]
    total = np.any([matching(pc.utf8_lower(text), TOTAL) for text in texts.values()], axis=0)
    filled = np.zeros(len(strays), bool)
    for name in texts.keys() - options.time:
        filled |= matching(texts[name], r"\W*[0-9].*")
    worded = ~matching(label, r"[0-9].*|.{3,9}[0-9]") & ~blank(label, options)
    # Years and quarters among finer periods sum those up. One alone may be a slip.
    coarser = matching(label, f"{YEAR}([- ]?Q[1-4])?") & (len(options.time) == 1)
    return np.asarray(total | ~filled | (at_foot & worded) | (coarser & (coarser.sum() > 1)))


def _ends_in_sum(cells: Cells, rows: Ints, options: ReadOptions) -> bool:
    """Whether the last row holds the sum of `rows` in some column, to within rounding."""
    names = (name for name in cells.columns if name not in options.time and is_numeric(cells, name, options))
    columns = (numbers(cells, name, options, Journal()) for name in names)
    return any(
        np.count_nonzero(each[rows]) > 1 and np.isclose(np.nansum(each[rows]), each[-1], 1e-3) for each in columns
    )


def _without_total(cells: Cells, journal: Journal) -> Cells:
    """With no time to give it away, a total is a last row that alone has such a label."""
    name, last = next(iter(cells.columns)), len(cells) - 1
    if not last or len(cells.columns) < 2 or not matching(pa.array([cells.text(name, last).lower()]), TOTAL).all():
        return cells
    if (codes := distinct(cells.columns[name])[1])[last] in codes[:last]:
        return cells
    journal.note(f"Skipped {cells.place(last)}, which is a total: {cells.text(name, last)!r}.")
    return cells.take(np.arange(last))


def _joined(cells: Cells, options: ReadOptions, preferred: str | None) -> Stamps:
    """From a date and a clock time or an hour, or from a year and its parts."""
    names, form = options.time, options.date_format
    parts = part_columns(cells, list(names))
    if form is not None and ("%H" in form or "%I" in form or "year" in parts):
        text = pc.binary_join_element_wise(*(as_text(cells.columns[name]) for name in names), " ")
        return read_stamps(replace(cells, columns={names[0]: pa.chunked_array([text])}), names[0], form)
    clocks = [name for name in names if mostly(as_text(cells.sample(name)), CLOCK_TIME)]
    clocks = clocks or [name for name in names[1:] if mostly(as_text(cells.sample(name)), BARE_CLOCK)]
    rest = [name for name in names if name not in (*parts.values(), *clocks)]
    date = None
    if "year" not in parts and rest and np.median(whole_numbers(cells.sample(rest[0]))) < 0:
        date = read_stamps(cells, rest.pop(0), form, preferred)
    # Columns whose names say nothing are taken in the order given, from the year down.
    wanted = [part for part in _PARTS[3 if date else 0 :] if part not in parts]
    parts |= dict(zip(wanted, rest, strict=False))
    if len(rest) > len(wanted) or not (date.dated if date else "year" in parts):
        raise DataError(
            f"{cells.source}: the columns {listed(names)} do not make a time. "
            "Give --time a date and a clock time, or a year, a month and a day."
        )
    fields = {part: whole_numbers(cells.columns[name]) for part, name in parts.items()}
    times = date.values[date.codes] if date else _days(cells, parts["year"], fields)
    form = date.form if date else " + ".join(parts)
    if clocks:
        text, codes = distinct(cells.columns[clocks[0]])
        text = pc.utf8_rtrim(pc.replace_substring_regex(as_text(text), f"^{BARE_CLOCK}$", r"\1:\2:\3"), ":")
        clock = parse(normalised(pc.binary_join_element_wise("1970-01-01", text, " ")), "%Y-%m-%d")
        times = times + (clock.times - np.datetime64(0, "us"))[codes]
        if clock.offsets is not None:
            return Stamps(values=times, codes=np.arange(len(times)), form=form, offsets=clock.offsets[codes])
    elif "hour" in fields:
        times = _with_hours(times, fields)
    codes, values = pd.factorize(times, use_na_sentinel=False)
    return Stamps(values=values, codes=codes, form=form)


def _days(cells: Cells, year_column: str, fields: dict[str, Ints]) -> Times:
    year = fields["year"]
    if (year < 0).mean() > 0.5:  # written once for all its rows, as in a merged cell
        year = year[np.maximum.accumulate(np.where(year < 0, 0, np.arange(len(year))))]
    if "month" in fields:
        year = calendar_years(cells, year_column, year, fields["month"])
    if year.max() < 100:
        year = np.where(year >= 0, full_years(year, year >= 0), -1)
    one = np.ones_like(year)
    if "week" in fields and "month" not in fields:
        return from_weeks(year, fields["week"])
    if "yearday" in fields:
        days = from_days(year, one, one) + (fields["yearday"] - 1).astype("m8[D]")
        return np.where(days.astype("M8[Y]").astype(int) + 1970 == year, days, NOT_A_TIME)
    return from_days(year, fields.get("month", 3 * fields.get("quarter", one) - 2), fields.get("day", one))


def _with_hours(days: Times, fields: dict[str, Ints]) -> Times:
    hour, minute, second = (fields.get(part, np.zeros(len(days), int)) for part in _PARTS[3:])
    if "minute" not in fields and (hour >= 100).mean() > 0.5:  # 1330 for half past one
        hour, minute = np.divmod(hour, 100)
    real = (hour >= 0) & (hour <= 24) & (minute >= 0) & (minute < 60) & (second >= 0) & (second <= 60)
    return np.where(real, days + (hour * HOUR + (minute * 60 + second) * SECOND).astype("m8[us]"), NOT_A_TIME)
