"""Tables of other shapes, turned or cut so that one time runs down them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.text import folded
from foretell.errors import listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, codes_of, matching, mostly
from foretell.tables.cells.formats import month_numbers
from foretell.tables.cells.numbers import numeric_among
from foretell.tables.cells.words import PART_NAMES, TOTAL, YEAR
from foretell.tables.journal import Journal
from foretell.tables.options import ALL_COLUMNS, ReadOptions, Roles
from foretell.tables.shaping.melting import melted, transposed
from foretell.tables.shaping.periods import Periods, clocks_among, dates_among, months_among, steps_among
from foretell.tables.times.finding import holds_dates, time_columns
from foretell.tables.times.fiscal import span_starts

Shaped: TypeAlias = tuple[Cells, Roles]

_COLUMNS_PER_PERIOD = 3  # a table is wide only if at least one column in this many is a period
_MOST_MONTH_ROWS = 15  # twelve, and a few of totals or averages
_LEAST_MONTH_SHARE = 0.7  # of those rows' labels that have to be months, which leaves room for the totals


def with_time_down(cells: Cells, options: ReadOptions, journal: Journal) -> Shaped:
    """The table with a row for each time, and the roles that the user named or that turning it has settled."""
    names = list(cells.columns)
    named = options.roles
    dates = dates_among(names)
    shapes = (
        ("a row for each year, and a column for each month or quarter", months_among(names), _years_by_months),
        ("a row for each month, and a column for each year", dates, _months_by_years),
        ("a row for each day, and a column for each time of day", clocks_among(names), _days_by_hours),
        ("a row for each series", max(dates, steps_among(names), key=len), _series_by_periods),
    )
    for description, periods, turn in shapes:
        if len(periods) < max(2, len(names) / _COLUMNS_PER_PERIOD):
            continue
        if any(cells.lookup(name) in periods for name in named.columns):
            continue
        labels = _label_columns(cells, periods, options)
        shaped = turn(cells, labels, periods, options)
        if shaped is None:
            continue
        journal.decisions["layout"] = description
        used = {*periods, *labels, *named.columns}
        skipped = [name for name in names if name not in used]
        if skipped:
            journal.note(f"Skipped the columns that are no period: {listed(skipped, most=6)}.")
        return shaped
    return _one_of_several(cells, options, journal), named


def _label_columns(cells: Cells, periods: Periods, options: ReadOptions) -> list[str]:
    """The columns before the first period, or else those of text after it."""
    names = list(cells.columns)
    first_period = names.index(next(iter(periods)))
    if first_period > 0:
        return names[:first_period]
    return _of_text(cells, [name for name in names if name not in periods], options)


def _of_text(cells: Cells, names: list[str], options: ReadOptions) -> list[str]:
    numeric = set(numeric_among(cells, names, options))
    return [name for name in names if name not in numeric]


def _one_of_several(cells: Cells, options: ReadOptions, journal: Journal) -> Cells:
    """Of tables side by side, each under a time column of the same name, the one with the named columns."""
    names = list(cells.columns)
    time = names[0]
    repeated_name = rf"{re.escape(time)} \(\d+\)"  # as `named_columns` tells it apart
    repeats = [position for position, name in enumerate(names) if re.fullmatch(repeated_name, name)]
    if not repeats or not holds_dates(cells, time):
        return cells
    tables = [names[start:stop] for start, stop in pairwise([0, *repeats, len(names)])]
    targets = {cells.lookup(name) for name in options.target}
    own_time, *others = next((table for table in tables if targets.intersection(table)), tables[0])
    journal.note(f"{cells.source} has {len(tables)} tables side by side. Read the one of {listed(others, most=5)}.")
    return replace(cells, columns={time: cells.columns[own_time]} | {name: cells.columns[name] for name in others})


def _years_by_months(cells: Cells, labels: list[str], months: Periods, options: ReadOptions) -> Shaped | None:
    part = "quarter" if "Q1" in months.values() else "month"
    year = next((name for name in labels if _holds_years(cells, name, part)), None)
    if year is None:
        return None
    long = melted(_without_totals(cells, year), labels, months, part, options)
    long.columns["year"] = long.columns.pop(year)
    # In the order of reading, which shows a year that starts in another month than January.
    return long.take(np.argsort(long.lines, kind="stable")), replace(options.roles, time=("year", part))


def _holds_years(cells: Cells, name: str, part: str) -> bool:
    if part == "month" and (span_starts(cells.sample(name)) > 0).mean() > 0.5:
        return True
    return mostly(cells.sample_text(name), YEAR + "年?")


def _without_totals(cells: Cells, label: str) -> Cells:
    totals = matching(pc.utf8_lower(as_text(cells.columns[label])), TOTAL)
    return cells.take(np.flatnonzero(~totals))


def _days_by_hours(cells: Cells, labels: list[str], clocks: Periods, options: ReadOptions) -> Shaped | None:
    day = next((name for name in labels if holds_dates(cells, name)), None)
    if day is None:
        return None
    return melted(cells, labels, clocks, "clock", options), replace(options.roles, time=(day, "clock"))


def _months_by_years(cells: Cells, labels: list[str], years: Periods, options: ReadOptions) -> Shaped | None:
    if len(labels) != 1 or len(cells) > _MOST_MONTH_ROWS or any(len(year) != len("yyyy") for year in years.values()):
        return None
    (month,) = labels
    month_share = (month_numbers(as_text(cells.columns[month])) > 0).mean()
    if folded(month) not in PART_NAMES["month"] and month_share < _LEAST_MONTH_SHARE:
        return None
    long = melted(_without_totals(cells, month), labels, years, "year", options)
    columns = {"year": long.columns["year"], "month": long.columns[month], "value": long.columns["value"]}
    return replace(long, columns=columns), replace(options.roles, time=("year", "month"))


def _series_by_periods(cells: Cells, labels: list[str], periods: Periods, options: ReadOptions) -> Shaped | None:
    first_period = next(iter(periods))
    if _time_runs_down(cells, labels, first_period, options):
        return None
    time = "step" if periods[first_period] == "1" else "time"
    ids = tuple(cells.find(name, "--id") for name in options.id) or _naming_columns(cells, labels, options)
    if time == "step" and not options.id and not _of_text(cells, list(ids), options):
        return None  # numbered columns with no names beside them may be different measures
    wanted = [name for name in (*options.target, *options.past, *options.known) if name not in ("value", ALL_COLUMNS)]
    if wanted:
        return transposed(cells, labels, periods, time, wanted), replace(options.roles, time=(time,), id=())
    if not ids and len(cells) > 1:
        row_numbers = pa.chunked_array([np.arange(1, len(cells) + 1)])
        cells = replace(cells, columns=cells.columns | {"series": row_numbers})
        ids = ("series",)
    static = [cells.find(name, "--static") for name in options.static]
    kept = list(dict.fromkeys([*ids, *static]))
    return melted(cells, kept, periods, time, options), replace(options.roles, time=(time,), id=ids)


def _time_runs_down(cells: Cells, labels: list[str], first_period: str, options: ReadOptions) -> bool:
    """Whether a label is the time already, beside columns that only look like periods."""
    narrow = replace(cells, columns={name: cells.columns[name] for name in (*labels, first_period)})
    ids = tuple(name for name in options.id if name in labels)
    return any(name in labels for name in time_columns(narrow, Roles(id=ids), ReadOptions()))


def _naming_columns(cells: Cells, labels: list[str], options: ReadOptions) -> tuple[str, ...]:
    """The first column that tells the rows apart, or else the fewest from the left that do; text before numbers."""
    codes = {name: codes_of(as_text(cells.columns[name])) for name in labels}
    texts = _of_text(cells, labels, options)

    def choices(columns: list[str]) -> Iterator[Sequence[str]]:
        yield from ([name] for name in columns)
        varied = [name for name in columns if codes[name].max() > 0]
        yield from (varied[:count] for count in range(2, len(varied) + 1))

    for names in (*choices(texts), *choices(labels)):
        combinations = np.unique(np.column_stack([codes[name] for name in names]), axis=0)
        if len(combinations) == len(cells):
            return tuple(names)
    return ()
