"""From what the user gives to the points of a curve, and to the places where it is wanted."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, final

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats
from foretell.curves.model import Points
from foretell.errors import DataError, OptionError, counted, listed
from foretell.tables.columns import read_numbers
from foretell.tables.native import Native
from foretell.tables.options import ReadOptions

FEWEST_POINTS = 3
MOST_COLUMNS = 20
MOST_PLACES = 1_000_000
LARGEST = 1e100


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    source: str
    x_names: tuple[str, ...]
    y_name: str
    points: Points
    blanks: Floats  # (rows, columns): the x of rows that have no y
    notes: tuple[str, ...]
    native: Native
    options: ReadOptions

    @property
    def summary(self) -> str:
        spans = [
            f"{name!r} from {x.min():g} to {x.max():g}" for name, x in zip(self.x_names, self.points.x.T, strict=True)
        ]
        against = ", ".join(spans) if len(spans) <= 3 else listed(self.x_names)
        return f"{self.y_name!r} against {against}: {counted(len(self.points), 'point')}"

    def places(self, at: Any) -> tuple[Floats, tuple[str, ...]]:
        """Where to estimate, as (rows, columns), and notes on reading that. By default, at each x of the data."""
        if at is None:
            x = np.concatenate([self.points.x, self.blanks])
            return pd.DataFrame(x[np.lexsort(x.T[::-1])]).drop_duplicates().to_numpy(), ()
        notes: tuple[str, ...] = ()
        if isinstance(at, str) and (typed := _typed(at)) is not None:
            x = typed
        elif isinstance(at, range) and len(at) > MOST_PLACES:
            raise _too_many(at)
        elif _is_bare(at):
            try:
                x = np.array(at, dtype=float, ndmin=1)
            except (TypeError, ValueError):
                raise OptionError("--at must be a range such as 1:50, numbers, a table or a file.") from None
        else:
            x, notes = self._from_table(at)
        columns = len(self.x_names)
        if x.ndim == 1 and (columns == 1 or len(x) == columns) and not (columns > 1 and ":" in str(at)):
            x = x.reshape(-1, columns)
        if x.shape[1:] != (columns,):
            raise OptionError(
                f"--at needs a value for each of {listed(self.x_names)}. Give a table with those columns."
            )
        if not len(x):
            raise OptionError("--at has no places in it. Give a range such as 1:50, numbers, a table or a file.")
        if len(bad := np.flatnonzero(~(np.abs(x) <= LARGEST).all(axis=1))):
            raise DataError(f"--at: place {bad[0] + 1:,} is missing, infinite or beyond {LARGEST:g}. Leave it out.")
        return x, notes

    def _from_table(self, at: Any) -> tuple[Floats, tuple[str, ...]]:
        """Its columns named as x. With one x, its only column of numbers will do, whatever that is called."""
        options = replace(self.options, sheet=None, separator=None, encoding=None)  # those are the data's own
        table = read_numbers(at, (), options) if len(self.x_names) == 1 else None
        if table is None or len(table.columns) > 1:
            table = read_numbers(at, self.x_names, options)
        return np.column_stack(list(table.columns.values())), table.notes


def read_points(data: Any, x: str | Sequence[str] | None, y: str | None, options: ReadOptions) -> Reading:
    x_names = () if x is None else tuple(dict.fromkeys(map(str, [x] if isinstance(x, str | int) else x)))
    y_name = None if y is None else str(y)
    if y_name in x_names:
        raise OptionError(f"{y_name!r} is given as both --x and --y. Give it one role.")
    if len(x_names) > MOST_COLUMNS:
        raise OptionError(f"There are {len(x_names)} x columns, and the limit is {MOST_COLUMNS}. Leave some out.")
    table = read_numbers(data, (*x_names, y_name) if x_names and y_name else (), options)
    if not (x_names and y_name):
        named = [*x_names, *[y_name] * bool(y_name)]
        free = [name for name in table.columns if name not in named]
        if len(free) != (1 if named else 2) or not set(named) <= set(table.columns):
            raise OptionError(f"{table.source} has numbers in {listed(table.columns)}. Choose with --x and --y.")
        x_names, y_name = x_names or (free[0],), y_name or free[-1]
    values = np.column_stack([table.columns[name] for name in (*x_names, y_name)])
    if (huge := (np.abs(values) > LARGEST).any(axis=0)).any():
        name = (*x_names, y_name)[huge.argmax()]
        raise DataError(f"{table.source}: column {name!r} has values beyond {LARGEST:g}. Give it in larger units.")

    placed, known = ~np.isnan(values[:, :-1]).any(axis=1), ~np.isnan(values[:, -1])
    points = Points(values[:, :-1], values[:, -1]).take(placed & known).ordered()
    if len(points) < FEWEST_POINTS:
        raise DataError(
            f"{table.source} has {counted(len(points), 'row')} with numbers in {listed((*x_names, y_name))}, and a "
            f"curve needs at least {FEWEST_POINTS}. Add more points."
        )
    for name, column in zip(x_names, points.x.T, strict=True):
        if not np.ptp(column):
            raise DataError(
                f"{table.source}: {name!r} is {column[0]:g} at every point, so it cannot explain {y_name!r}. Use a "
                "column that varies as --x."
            )
    notes = list(table.notes)
    if lost := (~placed).sum():
        notes.append(f"Left out {counted(lost, 'row')} with no {' or no '.join(map(repr, x_names))}.")
    if blank := (placed & ~known).sum():
        notes.append(f"Left {counted(blank, 'row')} with no {y_name!r} out of the fit.")
    if repeated := (points.x[1:] == points.x[:-1]).all(axis=1).sum():
        notes.append(f"Kept {counted(repeated, 'point')} with the x of another, each as a measurement of its own.")
    if not np.ptp(points.y):
        notes.append(f"{y_name!r} is {points.y[0]:g} at every point.")
    return Reading(
        source=table.source,
        x_names=x_names,
        y_name=y_name,
        points=points,
        blanks=values[placed & ~known, :-1],
        notes=tuple(notes),
        native=table.native,
        options=options,
    )


def _is_bare(at: Any) -> bool:
    """Whether these are numbers without column names."""
    if isinstance(at, list | tuple):
        return not (at and isinstance(at[0], dict))
    return isinstance(at, Real | range | pd.Series | pd.Index) or (isinstance(at, np.ndarray) and not at.dtype.names)


def _typed(text: str) -> Floats | None:
    """Numbers and ranges between commas, or None for the name of a file."""
    try:
        items = [[Decimal(number) for number in item.split(":")] for item in text.split(",")]
    except ArithmeticError:
        if text == "-" or os.path.exists(text) or Path(text).suffix[1:2].isalpha():  # noqa: PTH110 (it never raises)
            return None
        raise _not_a_range(text) from None
    parts, room = [], MOST_PLACES
    for item in items:
        if len(item) > 3 or not all(number.is_finite() and abs(float(number)) <= LARGEST for number in item):
            raise _not_a_range(text)
        start, stop = item[0], item[min(len(item) - 1, 1)]
        step = item[2] if len(item) == 3 else Decimal(1).copy_sign(stop - start)
        if not float(step) or (stop - start) * step < 0:
            raise OptionError(f"--at {text!r} never reaches its end. A range is START:END or START:END:STEP.")
        count = int((stop - start) / step) + 1
        if (room := room - count) < 0:
            raise _too_many(text)
        # In decimals, so that 0:1:0.1 holds 0.3 itself. The end is included even where the steps miss it.
        values = [start + step * index for index in range(count)]
        parts.append(np.array(values + [stop] * (values[-1] != stop), dtype=float))
    return np.concatenate(parts)


def _not_a_range(text: str) -> OptionError:
    return OptionError(f"--at {text!r} is not a file, a range such as 1:50 or 0:1:0.1, or numbers such as 1,2,5.")


def _too_many(at: object) -> OptionError:
    return OptionError(f"--at {at!r} is more than {MOST_PLACES:,} places, which is the limit. Use a longer step.")
