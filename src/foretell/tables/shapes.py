"""Tables whose time runs across the header, turned so that it runs down."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.errors import DataError, did_you_mean, listed
from foretell.tables.cells import Cells, Journal, as_text, distinct, folded, is_text, matching
from foretell.tables.numbers import blank, is_numeric
from foretell.tables.opening.header import kind_of
from foretell.tables.options import ReadOptions
from foretell.tables.times.dates import looks_dated
from foretell.tables.times.finding import time_columns, whole_numbers
from foretell.tables.times.formats import month_numbers
from foretell.tables.words import PART_NAMES, TOTAL

_FEWEST_STEPS = 6  # columns such as V2, V3 and so on that make a row a series


def time_down(cells: Cells, options: ReadOptions, journal: Journal) -> tuple[Cells, ReadOptions]:
    """The table with a row for each time, and the options in terms of its columns."""
    if len(cells.columns) < 3:
        return cells, options
    if turned := _from_year_grid(cells, options) or _from_rows(cells, options):
        cells, options, layout, skipped = turned
        journal.decisions["layout"] = layout
        if skipped:
            journal.note(f"Skipped the columns that are no period: {listed(skipped, 6)}.")
    return cells, options


def _from_year_grid(cells: Cells, options: ReadOptions) -> tuple[Cells, ReadOptions, str, list[str]] | None:
    """A row for each year, and a column for each month or quarter."""
    names = list(cells.columns)
    numbers = dict(zip(names, whole_numbers(pa.array(names)), strict=True))
    periods = [name for name in names if 1 <= numbers[name] <= 12]
    quarters = len(periods) == 4 and all(re.match("(?i)[qt]", name) for name in periods)
    if len({numbers[name] for name in periods}) != len(periods) or not (
        quarters or len(periods) == 12 or (len(periods) > 2 and month_numbers(pa.array(periods)).all())
    ):
        return None
    labels = names[: names.index(periods[0])]
    years = [name for name in labels if matching(as_text(cells.sample(name)), "(1[6-9]|2[01])[0-9]{2}年?").mean() > 0.7]
    if not years or any(cells.lookup(name) in periods for name in options.target):
        return None
    cells = cells.take(np.flatnonzero(~matching(pc.utf8_lower(as_text(cells.columns[years[0]])), TOTAL)))
    suffixes = [f"-Q{numbers[name]}" if quarters else f"-{numbers[name]:02}" for name in periods]
    long = _melted(cells, labels, periods, suffixes, options)
    year = pc.utf8_rtrim(as_text(long.columns.pop(years[0])), "年")
    long.columns["time"] = pa.chunked_array([pc.binary_join_element_wise(year, as_text(long.columns["time"]), "")])
    layout = f"a row for each year and a column for each {'quarter' if quarters else 'month'}"
    return long, replace(options, time=("time",)), layout, [name for name in names if name not in (*labels, *periods)]


def _from_rows(cells: Cells, options: ReadOptions) -> tuple[Cells, ReadOptions, str, list[str]] | None:
    """A row for each series, and a column for each date or step."""
    names = list(cells.columns)
    dates, steps = _dates_among(names), _steps_among(names)
    periods = dates if len(dates) >= max(2, len(steps)) else steps
    labels = names[: names.index(next(iter(periods)))] if periods else []
    if not periods or any(cells.lookup(name) in periods for name in options.named) or len(periods) < len(names) / 3:
        return None
    beside = replace(cells, columns={name: cells.columns[name] for name in (*labels, next(iter(periods)))})
    down = (
        [
            name
            for name in time_columns(beside, ReadOptions(id=[name for name in options.id if name in labels]))
            if name in labels
        ]
        if labels
        else []
    )  # type: ignore[arg-type]
    if (
        periods is dates
        and len(labels) == 1
        and all(len(year) == 4 for year in dates.values())
        and _are_months(cells, labels[0])
    ):
        long = _melted(
            cells.take(np.flatnonzero(whole_numbers(cells.columns[labels[0]]) > 0)),
            labels,
            list(dates),
            list(dates.values()),
            options,
        )
        columns = {"year": long.columns["time"], "month": long.columns[labels[0]], "value": long.columns["value"]}
        return (
            replace(long, columns=columns),
            replace(options, time=("year", "month")),
            "a row for each month and a column for each year",
            [],
        )
    if down or (
        periods is steps
        and not any(is_text(cells.columns[name]) and not is_numeric(cells, name, options) for name in labels)
        and not options.id
    ):
        return None
    ids = tuple(cells.find(name, "--id") for name in options.id) or _row_names(cells, labels, options)
    if periods is steps and not ids:
        return None
    time = "time" if periods is dates else "step"
    trailing = [name for name in names if name not in (*labels, *periods)]
    rows = [name for name in (*options.target, *options.past, *options.known) if name not in ("value", "*")]
    if rows:
        turned = _transposed(cells, labels, periods, time, rows)
        return turned, replace(options, time=(time,), id=()), "a row for each series, of which those named are read", []
    if not ids and len(cells) > 1:
        ids, cells = (
            ("series",),
            replace(cells, columns={"series": pa.chunked_array([np.arange(1, len(cells) + 1)]), **cells.columns}),
        )
    kept = list(dict.fromkeys([*ids, *(cells.find(name, "--static") for name in options.static)]))
    long = _melted(cells, kept, list(periods), list(periods.values()), options, time)
    return (
        long,
        replace(options, time=(time,), id=ids),
        "a row for each series",
        [name for name in trailing if name not in kept],
    )


def _dates_among(names: list[str]) -> dict[str, str]:
    """By name, the date as a time column would hold it. R writes X1960, and the World Bank 1960 [YR1960]."""
    plain = {
        name: re.sub(r"^(?:[XYy]|YR)(?=[12][0-9]{3})| \[YR[0-9]{4}\]$|(?<=^[0-9]{4})(?:\.0|年)$", "", name)
        for name in names
    }
    packed = r"(?:1[6-9]|2[01])[0-9]{2}(?:[01][0-9](?:[0-3][0-9])?)?"
    numbers = {name: text for name, text in plain.items() if re.fullmatch(packed, text)}
    written = {name: text for name, text in plain.items() if kind_of(text) == "d"}
    return written if len(written) > len(numbers) and looks_dated(pa.array(list(written.values()))) else numbers


def _steps_among(names: list[str]) -> dict[str, str]:
    """By name, the step from 1, for names at the end that count on."""
    found = [re.fullmatch(r"(\D*)([0-9]{1,9})", name) for name in names]
    last, count = found[-1], 0
    while (
        last
        and count < len(names)
        and (match := found[-1 - count])
        and (match[1], int(match[2])) == (last[1], int(last[2]) - count)
    ):
        count += 1
    # Where the ids' column counts too, as V1 does, it is the first of all.
    count -= count == len(names)
    return {name: str(step) for step, name in enumerate(names[-count:], 1)} if count >= _FEWEST_STEPS else {}


def _are_months(cells: Cells, name: str) -> bool:
    text = as_text(cells.columns[name])
    return 3 <= len(text) <= 15 and (folded(name) in PART_NAMES["month"] or (month_numbers(text) > 0).mean() > 0.7)


def _row_names(cells: Cells, labels: list[str], options: ReadOptions) -> tuple[str, ...]:
    """The first column that tells the rows apart, text before numbers; else the fewest from the left that do."""
    codes = {
        name: distinct(cells.columns[name])[1]
        for name in sorted(labels, key=lambda name: is_numeric(cells, name, options))
    }
    for name in codes:
        if codes[name].max() + 1 == len(cells):
            return (name,)
    varied = [name for name in labels if codes[name].max() > 0]
    for count in range(2, len(varied) + 1):
        if len(np.unique(np.column_stack([codes[name] for name in varied[:count]]), axis=0)) == len(cells):
            return tuple(varied[:count])
    return ()


def _stacked(cells: Cells, names: list[str]) -> pa.ChunkedArray:
    columns = [cells.columns[name] for name in names]
    kind = pa.string() if any(map(is_text, columns)) else pa.float64()
    return pa.chunked_array([part for column in columns for part in column.cast(kind, safe=False).chunks], kind)


def _melted(
    cells: Cells, labels: list[str], periods: list[str], times: list[str], options: ReadOptions, time: str = "time"
) -> Cells:
    if clash := {time, "value"} & set(labels):
        raise DataError(
            f"{cells.source} has its times across the header, and also a column {clash.pop()!r}. Rename it."
        )
    values = _stacked(cells, periods)
    absent = blank(as_text(values), options) if is_text(values) else np.array(values.is_null(nan_is_null=True))
    # Rows of different lengths are padded with blanks, and a pivot table has one wherever nothing was sold.
    padding = absent.reshape(len(periods), len(cells))
    if options.gaps != "zero":
        padding = np.logical_and.accumulate(padding[::-1])[::-1] if time == "step" else np.zeros_like(padding)
    padding[0] &= ~padding.all(axis=0)
    period, row = np.nonzero(~padding)
    long = replace(cells, columns={name: cells.columns[name] for name in labels}, lines=cells.line(row), aliases={})
    columns = {name: column.take(row) for name, column in long.columns.items()}
    columns[time] = pa.chunked_array([pa.DictionaryArray.from_arrays(period.astype(np.int32), times)])
    columns["value"] = values.filter(~padding.ravel())
    return replace(long, columns=columns)


def _transposed(cells: Cells, labels: list[str], periods: dict[str, str], time: str, wanted: list[str]) -> Cells:
    texts = [as_text(cells.columns[name]).to_pylist() for name in labels] or [[]]
    values = _stacked(cells, list(periods))
    columns = {time: pa.chunked_array([list(periods.values())])}
    for name in wanted:
        rows = sorted({row for text in texts for row, label in enumerate(text) if folded(label) == folded(name)})
        if len(rows) != 1:
            cause = f"{len(rows)} rows called" if rows else "no row called"
            hint = did_you_mean(name, texts[0]) if not rows else " Leave out --target to read every row."
            raise DataError(
                f"{cells.source} has a row for each series, and {cause} {name!r}. Its rows are {listed(texts[0])}.{hint}"
            )
        columns[name] = values.take(np.arange(len(periods)) * len(cells) + rows[0])
    positions = {name: position for position, name in enumerate(cells.columns, 1)}
    return replace(
        cells, columns=columns, lines=np.array([positions[name] for name in periods]), row_word="column", aliases={}
    )
