"""Tables of other shapes, turned or cut so that one time runs down them."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.errors import DataError, did_you_mean, listed
from foretell.tables.cells import Cells, Journal, as_text, distinct, folded, is_text, matching, mostly
from foretell.tables.numbers import blank, is_numeric
from foretell.tables.opening.kinds import kind_of
from foretell.tables.options import ReadOptions
from foretell.tables.times.dates import looks_dated
from foretell.tables.times.finding import CLOCK_TIME, holds_dates, time_columns, whole_numbers
from foretell.tables.times.fiscal import span_starts
from foretell.tables.times.formats import month_numbers
from foretell.tables.words import PART_NAMES, TOTAL, YEAR

Periods: TypeAlias = dict[str, str]  # by a column's name, its period as a cell of a time column would have it
Turned: TypeAlias = tuple[Cells, ReadOptions]

_FEWEST_STEPS = 6  # columns such as V2, V3 and so on that make a row a series


def time_down(cells: Cells, options: ReadOptions, journal: Journal) -> Turned:
    """The table with a row for each time, and the options in terms of its columns."""
    names = list(cells.columns)
    dates, steps = _dates_among(names), _steps_among(names)
    layouts = (
        ("a row for each year, and a column for each month or quarter", _months_among(names), _years_by_months),
        ("a row for each month, and a column for each year", dates, _months_by_years),
        ("a row for each day, and a column for each time of day", _clocks_among(names), _days_by_hours),
        ("a row for each series", dates if len(dates) >= len(steps) else steps, _series_by_periods),
    )
    for layout, periods, turn in layouts:
        if len(periods) < max(2, len(names) / 3) or any(cells.lookup(name) in periods for name in options.named):
            continue
        labels = names[: names.index(next(iter(periods)))]
        labels = labels or [name for name in names if name not in periods and not is_numeric(cells, name, options)]
        if turned := turn(cells, labels, periods, options):
            journal.decisions["layout"] = layout
            if skipped := [name for name in names if name not in periods and name not in (*labels, *options.named)]:
                journal.note(f"Skipped the columns that are no period: {listed(skipped, 6)}.")
            return turned
    return _one_of_several(cells, options, journal), options


def _one_of_several(cells: Cells, options: ReadOptions, journal: Journal) -> Cells:
    """Of tables side by side, each under a time column of the same name, the one with the named columns."""
    names = list(cells.columns)
    starts = [0, *(at for at, name in enumerate(names) if re.fullmatch(rf"{re.escape(names[0])} \(\d+\)", name))]
    if len(starts) == 1 or not holds_dates(cells, names[0]):
        return cells
    blocks = [names[start:stop] for start, stop in pairwise([*starts, len(names)])]
    block = next((block for block in blocks if any(cells.lookup(name) in block for name in options.target)), blocks[0])
    journal.note(f"{cells.source} has {len(blocks)} tables side by side. Read the one of {listed(block[1:], 5)}.")
    columns = zip([names[0], *block[1:]], block, strict=True)
    return replace(cells, columns={name: cells.columns[own] for name, own in columns})


def _months_among(names: list[str]) -> Periods:
    """Months by name, all twelve by number, or the four quarters."""
    numbers = {
        name: number for name, number in zip(names, whole_numbers(pa.array(names)), strict=True) if 1 <= number <= 12
    }
    if len(set(numbers.values())) < len(numbers):
        return {}
    if len(numbers) == 4 and all(re.match("(?i)[qt]", name) for name in numbers):
        return {name: f"Q{number}" for name, number in numbers.items()}
    named = month_numbers(pa.array(list(numbers), pa.string())).all()
    return {name: f"{number:02}" for name, number in numbers.items()} if named or len(numbers) == 12 else {}


def _clocks_among(names: list[str]) -> Periods:
    return {name: name for name in names if re.fullmatch(CLOCK_TIME, name)}


def _dates_among(names: list[str]) -> Periods:
    """R writes a year as X1960, and the World Bank as 1960 [YR1960]."""
    plain = {
        name: re.sub(r"^(?:[XYy]|YR)(?=[12]\d{3})| \[YR\d{4}\]$|(?<=^\d{4})(?:\.0|年)$", "", name) for name in names
    }
    packed = {name: text for name, text in plain.items() if re.fullmatch(YEAR + "([01][0-9]([0-3][0-9])?)?", text)}
    written = {name: text for name, text in plain.items() if kind_of(text) == "date"}
    return written if len(written) > len(packed) and looks_dated(pa.array(list(written.values()))) else packed


def _steps_among(names: list[str]) -> Periods:
    """The last names, if they count on by one. Where all do, as from V1, the first is the ids'."""
    found = [re.fullmatch(r"(\D*)([0-9]{1,9})", name) for name in reversed(names[1:])]
    keys = [match and (match[1], int(match[2]) + back) for back, match in enumerate(found)]
    count = next((back for back, key in enumerate(keys) if key is None or key != keys[0]), len(keys))
    return {name: str(step) for step, name in enumerate(names[-count:], 1)} if count >= _FEWEST_STEPS else {}


def _years_by_months(cells: Cells, labels: list[str], months: Periods, options: ReadOptions) -> Turned | None:
    part = "quarter" if "Q1" in months.values() else "month"

    def holds_years(name: str) -> bool:
        spans = part == "month" and (span_starts(cells.sample(name)) > 0).mean() > 0.5
        return bool(spans or mostly(as_text(cells.sample(name)), YEAR + "年?"))

    if (year := next(filter(holds_years, labels), None)) is None:
        return None
    totals = matching(pc.utf8_lower(as_text(cells.columns[year])), TOTAL)
    long = _melted(cells.take(np.flatnonzero(~totals)), labels, months, part, options)
    long.columns["year"] = long.columns.pop(year)
    # In the order of reading, which shows a year that starts in another month than January.
    return long.take(np.argsort(long.lines, kind="stable")), replace(options, time=("year", part))


def _days_by_hours(cells: Cells, labels: list[str], clocks: Periods, options: ReadOptions) -> Turned | None:
    if (day := next((name for name in labels if holds_dates(cells, name)), None)) is None:
        return None
    return _melted(cells, labels, clocks, "clock", options), replace(options, time=(day, "clock"))


def _months_by_years(cells: Cells, labels: list[str], years: Periods, options: ReadOptions) -> Turned | None:
    if len(labels) != 1 or len(cells) > 15 or any(len(year) != 4 for year in years.values()):
        return None
    months = as_text(cells.columns[labels[0]])
    if folded(labels[0]) not in PART_NAMES["month"] and (month_numbers(months) > 0).mean() < 0.7:
        return None
    long = _melted(cells.take(np.flatnonzero(~matching(pc.utf8_lower(months), TOTAL))), labels, years, "year", options)
    columns = {"year": long.columns["year"], "month": long.columns[labels[0]], "value": long.columns["value"]}
    return replace(long, columns=columns), replace(options, time=("year", "month"))


def _series_by_periods(cells: Cells, labels: list[str], periods: Periods, options: ReadOptions) -> Turned | None:
    time = "step" if next(iter(periods.values())) == "1" else "time"
    beside = replace(cells, columns={name: cells.columns[name] for name in (*labels, next(iter(periods)))})
    if set(time_columns(beside, ReadOptions(id=tuple(name for name in options.id if name in labels)))) & set(labels):
        return None  # the time runs down already, beside columns that only look like periods
    ids = tuple(cells.find(name, "--id") for name in options.id) or _row_names(cells, labels, options)
    if time == "step" and not options.id and all(is_numeric(cells, name, options) for name in ids):
        return None
    if wanted := [name for name in (*options.target, *options.past, *options.known) if name not in ("value", "*")]:
        return _transposed(cells, labels, periods, time, wanted), replace(options, time=(time,), id=())
    if not ids and len(cells) > 1:
        numbered = {**cells.columns, "series": pa.chunked_array([np.arange(1, len(cells) + 1)])}
        ids, cells = ("series",), replace(cells, columns=numbered)
    kept = list(dict.fromkeys([*ids, *(cells.find(name, "--static") for name in options.static)]))
    return _melted(cells, kept, periods, time, options), replace(options, time=(time,), id=ids)


def _row_names(cells: Cells, labels: list[str], options: ReadOptions) -> tuple[str, ...]:
    """The first column that tells the rows apart, or else the fewest from the left that do; text before numbers."""
    codes = {name: distinct(as_text(cells.columns[name]))[1] for name in labels}
    texts = [name for name in labels if not is_numeric(cells, name, options)]
    for columns in (texts, labels):
        varied = [name for name in columns if codes[name].max() > 0]
        for names in (*((name,) for name in columns), *(varied[:count] for count in range(2, len(varied) + 1))):
            if len(np.unique(np.column_stack([codes[name] for name in names]), axis=0)) == len(cells):
                return tuple(names)
    return ()


def _stacked(cells: Cells, periods: Periods) -> pa.ChunkedArray:
    """The periods' columns end to end, so that numbers are read alike in all."""
    columns = [cells.columns[name] for name in periods]
    if all(pa.types.is_floating(column.type) or pa.types.is_integer(column.type) for column in columns):
        return pa.chunked_array([part for column in columns for part in column.cast(pa.float64(), safe=False).chunks])
    return pa.chunked_array([as_text(column) for column in columns])


def _melted(cells: Cells, labels: list[str], periods: Periods, time: str, options: ReadOptions) -> Cells:
    if clash := {time, "value"} & set(labels):
        raise DataError(f"{cells.source} has its times across the header, and a column {clash.pop()!r} too. Rename it.")
    values = _stacked(cells, periods)
    empty = blank(values, options) if is_text(values) else np.array(values.is_null(nan_is_null=True))
    # A pivot table has a blank wherever nothing was sold, and rows of steps are padded to one length with them.
    absent = empty.reshape(len(periods), len(cells))
    if options.gaps != "zero":
        absent = np.logical_and.accumulate(absent[::-1])[::-1] & (time == "step")
    absent[0] &= ~absent.all(axis=0)  # a series with no value has to be there to be named
    period, row = np.nonzero(~absent)
    columns = {name: cells.columns[name].take(row) for name in labels}
    columns[time] = pa.chunked_array([pa.DictionaryArray.from_arrays(period.astype(np.int32), list(periods.values()))])
    columns["value"] = values.filter(~absent.ravel())
    return replace(cells, columns=columns, lines=cells.line(row), aliases={})


def _transposed(cells: Cells, labels: list[str], periods: Periods, time: str, wanted: list[str]) -> Cells:
    """The rows that the user named, each as a column."""
    texts = [as_text(cells.columns[name]).to_pylist() for name in labels] or [[]]
    values = _stacked(cells, periods)
    columns = {time: pa.chunked_array([list(periods.values())])}
    for name in wanted:
        rows = {row for text in texts for row, label in enumerate(text) if folded(label) == folded(name)}
        if len(rows) != 1:
            hint = " Leave out --target to read every row." if rows else did_you_mean(name, texts[0])
            raise DataError(
                f"{cells.source} has a row for each series, and {len(rows) or 'no'} rows called {name!r}. "
                f"Its rows are {listed(texts[0])}.{hint}"
            )
        columns[name] = values.take(np.arange(len(periods)) * len(cells) + rows.pop())
    positions = np.array([at for at, name in enumerate(cells.columns, 1) if name in periods])
    return replace(cells, columns=columns, lines=positions, row_word="column", aliases={})
