"""The places where a curve is wanted, as `--at` gives them: numbers, ranges, or a table."""

from __future__ import annotations

import os
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foretell.core.arrays import LARGEST, Floats
from foretell.errors import DataError, OptionError, listed
from foretell.tables.columns import read_numbers
from foretell.tables.options import ReadOptions

MOST_PLACES = 1_000_000  # in a range, so that a mistyped step is refused before it fills the memory


def read_places(at: Any, x_names: tuple[str, ...], options: ReadOptions) -> tuple[Floats, tuple[str, ...]]:
    """(rows, columns), and notes on reading them."""
    notes: tuple[str, ...] = ()
    x = _numbers(at)
    if x is None:
        x, notes = _from_table(at, x_names, options)
    columns = len(x_names)
    if x.ndim == 1:
        is_one_place = len(x) == columns and ":" not in str(at)  # a range runs along one column
        if columns == 1 or is_one_place:
            x = x.reshape(-1, columns)
    if x.shape[1:] != (columns,):
        raise OptionError(f"--at needs a value for each of {listed(x_names)}. Give a table with those columns.")
    if not len(x):
        raise OptionError("--at has no places in it. Give a range such as 1:50, numbers, a table or a file.")
    usable = (np.abs(x) <= LARGEST).all(axis=1)
    if not usable.all():
        number = usable.argmin() + 1
        raise DataError(f"--at: place {number:,} is missing, infinite or beyond {LARGEST:g}. Leave it out.")
    return x, notes


def _numbers(at: Any) -> Floats | None:
    """None for a table, or the name of a file."""
    if isinstance(at, str):
        return _from_text(at)
    if isinstance(at, range) and len(at) > MOST_PLACES:
        raise _too_many(at)
    if not _is_bare(at):
        return None
    try:
        return np.array(at, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        raise OptionError("--at must be a range such as 1:50, numbers, a table or a file.") from None


def _is_bare(at: Any) -> bool:
    """Whether these are numbers without column names."""
    if isinstance(at, list | tuple):
        return not (at and isinstance(at[0], dict))
    if isinstance(at, np.ndarray):
        return not at.dtype.names
    return isinstance(at, Real | range | pd.Series | pd.Index)


def _from_table(at: Any, x_names: tuple[str, ...], options: ReadOptions) -> tuple[Floats, tuple[str, ...]]:
    """Its columns named as x. With one x, its only column of numbers will do, whatever that is called."""
    options = replace(options, sheet=None, separator=None, encoding=None)  # those are the data's own
    table = read_numbers(at, (), options) if len(x_names) == 1 else None
    if table is None or len(table.columns) > 1:
        table = read_numbers(at, x_names, options)
    return np.column_stack(list(table.columns.values())), table.notes


def _from_text(text: str) -> Floats | None:
    """Numbers and ranges between commas, or None for the name of a file."""
    try:
        # In decimals, so that 0:1:0.1 holds 0.3 itself.
        items = [[Decimal(number) for number in item.split(":")] for item in text.split(",")]
    except ArithmeticError:
        if _names_a_file(text):
            return None
        raise _not_a_range(text) from None
    parts = []
    room = MOST_PLACES
    for item in items:
        start, stop, step = _range(item, text)
        count = int((stop - start) / step) + 1
        room -= count
        if room < 0:
            raise _too_many(text)
        values = [start + step * index for index in range(count)]
        if values[-1] != stop:  # the end is included even where the steps miss it
            values.append(stop)
        parts.append(np.array(values, dtype=float))
    return np.concatenate(parts)


def _names_a_file(text: str) -> bool:
    has_extension = Path(text).suffix.removeprefix(".")[:1].isalpha()
    return text == "-" or os.path.exists(text) or has_extension  # noqa: PTH110 (it never raises)


def _range(item: list[Decimal], text: str) -> tuple[Decimal, Decimal, Decimal]:
    """The start, end and step of START, START:END or START:END:STEP."""
    if not all(number.is_finite() and abs(float(number)) <= LARGEST for number in item):
        raise _not_a_range(text)
    match item:
        case [start]:
            return start, start, Decimal(1)
        case [start, stop]:
            return start, stop, Decimal(1).copy_sign(stop - start)
        case [start, stop, step]:
            if not float(step) or (stop - start) * step < 0:
                raise OptionError(f"--at {text!r} never reaches its end. A range is START:END or START:END:STEP.")
            return start, stop, step
    raise _not_a_range(text)


def _not_a_range(text: str) -> OptionError:
    return OptionError(f"--at {text!r} is not a file, a range such as 1:50 or 0:1:0.1, or numbers such as 1,2,5.")


def _too_many(at: object) -> OptionError:
    return OptionError(f"--at {at!r} is more than {MOST_PLACES:,} places, which is the limit. Use a longer step.")
