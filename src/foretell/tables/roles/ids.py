"""Which columns name the series."""

from __future__ import annotations

from itertools import chain, combinations
from shlex import quote

import numpy as np
import pyarrow as pa

from foretell.core.arrays import Ints
from foretell.core.calendar import Times
from foretell.errors import DataError, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, codes_of, distinct, is_text, matching
from foretell.tables.cells.numbers import numeric_among
from foretell.tables.cells.stamps import MOSTLY_EVEN, STEP_TOLERANCE, Stamps, evenness
from foretell.tables.cells.words import CONVENTIONS, ID_NAMES, words_of
from foretell.tables.options import NO_COLUMN, ReadOptions, Roles
from foretell.tables.roles.series import combined_codes
from foretell.tables.times.parts import counted_to

# The search tries every combination of the candidates, each with a sort of all the rows, so these bound its time.
_MOST_CANDIDATES = 8
_MOST_COMBINED = 3
_LEADING_TEXT_COLUMNS = 30
_LEADING_NUMBER_COLUMNS = 3  # further right, whole numbers under a name that says nothing are taken for amounts

# The rows that a series must have on average. With fewer, a column names rows and not series.
_FEWEST_ROWS = 1.5
_FEWEST_ROWS_AT_OWN_TIMES = 2  # where the series share no times, and their spacing is the only sign
_FEWEST_ROWS_UNDATED = 3  # where there is no time, and the order of the rows is the only sign

_PARTS_BY_FORMAT = {"%Y": (4, 12, 52, 53), "year + month": (31,)}  # how many a year or a month has
_HOURS = 24

_MOST_DISTINCT_TIMES = 0.97  # for each row; with more, the few times that repeat are slips and not other series
# Of the rows that repeat a time, the share that may still do so within a series.
_FEW_REPEATS = 0.02  # ends the search
_MOST_REPEATS = 0.3  # for the best columns, where none do better
# Amounts, or the customers of orders that are to be summed, can tell rows apart too, but leave mostly gaps. So their
# series have to fill a share of the table's times.
_LEAST_FILL_OF_NUMBERS = 0.5
_LEAST_FILL_OF_ORDERS = 0.15
_MOST_ODD_STEPS = 0.3  # the share of uneven steps that series at their own times may have, as from gaps


def id_columns(
    cells: Cells, free: list[str], stamps: Stamps | None, named: Roles, options: ReadOptions
) -> tuple[str, ...]:
    """Those that are named, or else those of the free columns that the table needs to make sense."""
    if named.id == (NO_COLUMN,) and cells.lookup(NO_COLUMN) is None:
        return ()
    if named.id:
        return tuple(cells.find(name, "--id") for name in named.id)
    for convention in CONVENTIONS:
        if convention.id in free:
            return (convention.id,)

    free = [name for name in free if not pa.types.is_nested(cells.columns[name].type)]
    called_ids = [name for name in free if _is_id_name(name)][:_MOST_CANDIDATES]
    labels = _label_candidates(cells, free, called_ids, named, options)
    if stamps is None:
        return next(((name,) for name in labels if _groups_rows(cells, name)), ())
    if len(stamps.values) < _MOST_DISTINCT_TIMES * len(cells):
        found = _separating_repeats(cells, labels, _number_candidates(cells, free, labels), stamps, options)
        if found or options.duplicates is None:
            _refuse_parts_of_times(cells, found or tuple(free[:_LEADING_NUMBER_COLUMNS]), stamps, named.time)
        if found:
            return found
    return next(((name,) for name in called_ids if _evens_out(cells, name, stamps)), ())


def _refuse_parts_of_times(cells: Cells, names: tuple[str, ...], stamps: Stamps, time: tuple[str, ...]) -> None:
    """Beside years that repeat, a count from 1 to 12 under a name that says nothing may be months or may be series."""
    counts = _counts_of_parts(stamps)
    for name in names:
        if counts and not _is_id_name(name) and counted_to(cells, name) in counts:
            as_time = " ".join(f"--time {quote(column)}" for column in (*time, name))
            raise DataError(
                f"{cells.source}: the times in {listed(time)} repeat, and {name!r} may count their parts or name the "
                f"series. Give {as_time}, or --id {quote(name)}."
            )


def _counts_of_parts(stamps: Stamps) -> tuple[int, ...]:
    if stamps.date_format in _PARTS_BY_FORMAT:
        return _PARTS_BY_FORMAT[stamps.date_format]
    days = np.unique(stamps.values.astype("M8[D]")) if stamps.dated else np.empty(0)
    is_daily = len(days) == len(stamps.values) and (np.diff(days).astype(np.int64) == 1).any()
    return (_HOURS,) if is_daily else ()


def is_whole(cells: Cells, name: str) -> bool:
    return bool(matching(cells.sample_text(name), "[0-9]{1,15}").all())


def _is_id_name(name: str) -> bool:
    words = [word for word in words_of(name) if word not in ("name", "no", "nbr", "number")]
    return bool(words) and words[-1] in ID_NAMES


def _label_candidates(
    cells: Cells, free: list[str], called_ids: list[str], named: Roles, options: ReadOptions
) -> list[str]:
    """The columns that are called like ids or that hold text, the likeliest first."""
    leading = free[:_LEADING_TEXT_COLUMNS]
    numeric = numeric_among(cells, leading, options)
    texts = [name for name in leading if is_text(cells.columns[name]) and name not in numeric]
    static_last = sorted(dict.fromkeys(called_ids + texts), key=lambda name: name in named.static)

    def has_blanks(name: str) -> bool:  # a blank names no series
        return bool(matching(cells.sample_text(name), "").any())

    return sorted(static_last[:_MOST_CANDIDATES], key=has_blanks)


def _number_candidates(cells: Cells, free: list[str], labels: list[str]) -> list[str]:
    if len(free) < 2:  # a lone column is the target
        return []
    return [name for name in free[:_LEADING_NUMBER_COLUMNS] if name not in labels and is_whole(cells, name)]


def _groups_rows(cells: Cells, name: str) -> bool:
    """With no time, an id shows in unbroken runs of rows, or in rows that take turns under a name like "item"."""
    values, codes = distinct(cells.columns[name])
    count = len(values)
    if not 1 < count <= len(cells) / _FEWEST_ROWS_UNDATED or matching(as_text(values), "").any():
        return False
    runs = np.count_nonzero(np.diff(codes)) + 1
    in_turns = _is_id_name(name) and (codes[count:] == codes[:-count]).all()
    return bool(runs == count or in_turns)


def _separating_repeats(
    cells: Cells, labels: list[str], numbers: list[str], stamps: Stamps, options: ReadOptions
) -> tuple[str, ...]:
    """The fewest columns that leave each series one row for a time, a few slips aside."""
    codes = {name: codes_of(cells.columns[name]) for name in labels + numbers}
    most_series = len(cells) / _FEWEST_ROWS
    varied = [name for name in codes if 0 < codes[name].max() < most_series]
    repeats: dict[tuple[str, ...], float] = {}
    for names in chain.from_iterable(combinations(varied, size) for size in range(1, _MOST_COMBINED + 1)):
        series = combined_codes([codes[name] for name in names])
        count = int(series.max()) + 1
        fewest_rows = _least_fill(names, numbers, options) * count * len(stamps.values)
        if count > most_series or len(cells) <= fewest_rows:
            continue
        repeats[names] = _share_still_repeated(series, stamps)
        if repeats[names] <= _FEW_REPEATS:
            return names
    if not repeats or options.frequency is not None:  # with --frequency, rows that repeat a time are expected
        return ()
    best = min(repeats, key=lambda names: (repeats[names], len(names)))
    return best if repeats[best] <= _MOST_REPEATS else ()


def _least_fill(names: tuple[str, ...], numbers: list[str], options: ReadOptions) -> float:
    if any(name in numbers for name in names):
        return _LEAST_FILL_OF_NUMBERS
    return _LEAST_FILL_OF_ORDERS if options.duplicates else 0.0


def _share_still_repeated(series: Ints, stamps: Stamps) -> float:
    """Of the rows that repeat a time of the table, the share that repeat one of their own series."""
    keys = np.sort(series.astype(np.int64) * len(stamps.values) + stamps.codes)
    in_table = len(series) - len(stamps.values)
    in_series = (keys[1:] == keys[:-1]).sum()
    return float(in_series / in_table)


def _evens_out(cells: Cells, name: str, stamps: Stamps) -> bool:
    """Whether series that hardly share a time are each more evenly spaced than the table as a whole."""
    codes = codes_of(cells.columns[name])
    if not 0 < codes.max() < len(cells) / _FEWEST_ROWS_AT_OWN_TIMES:
        return False
    times = stamps.instants.astype(np.int64)[stamps.codes]
    order = np.lexsort((times, codes))
    steps_in_series = np.diff(times[order])[np.diff(codes[order]) == 0]
    if np.median(steps_in_series) == 0:  # as for the lines of an order
        return False
    odd_in_series = _count_odd(steps_in_series)
    # Years that end in June and years that start in January are about half a year apart, but on no one grid.
    if odd_in_series == 0 and stamps.dated and evenness(stamps.values) < MOSTLY_EVEN:
        return True
    odd_in_table = _count_odd(np.diff(np.sort(times)))
    return odd_in_series < min(odd_in_table, _MOST_ODD_STEPS * len(steps_in_series))


def _count_odd(steps: Times) -> int:
    usual = np.median(steps)
    return int((np.abs(steps - usual) > STEP_TOLERANCE * usual).sum())
