"""From what the user gives to the points of a curve."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, final

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Floats
from foretell.curves.model import Points
from foretell.curves.places import read_places
from foretell.errors import DataError, OptionError, counted, listed
from foretell.tables.columns import read_numbers
from foretell.tables.native import Native
from foretell.tables.options import ReadOptions

FEWEST_POINTS = 3  # two lie on a line, and leave nothing to tell the noise by
MOST_COLUMNS = 20  # the search for a Gaussian process takes longer with each
_MOST_SPANS = 3  # columns whose ranges fit in the summary's line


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
        against = ", ".join(spans) if len(spans) <= _MOST_SPANS else listed(self.x_names)
        return f"{self.y_name!r} against {against}: {counted(len(self.points), 'point')}"

    def places(self, at: Any) -> tuple[Floats, tuple[str, ...]]:
        """Where to estimate, as (rows, columns), and notes on reading that. By default, at each x of the data."""
        if at is not None:
            return read_places(at, self.x_names, self.options)
        x = np.concatenate([self.points.x, self.blanks])
        return pd.DataFrame(x[np.lexsort(x.T[::-1])]).drop_duplicates().to_numpy(), ()


def read_points(data: Any, x: str | Sequence[str] | None, y: str | None, options: ReadOptions) -> Reading:
    x_names = _names(x)
    y_name = None if y is None else str(y)
    if y_name in x_names:
        raise OptionError(f"{y_name!r} is given as both --x and --y. Give it one role.")
    if len(x_names) > MOST_COLUMNS:
        raise OptionError(f"There are {len(x_names)} x columns, and the limit is {MOST_COLUMNS}. Leave some out.")
    if x_names and y_name:
        table = read_numbers(data, (*x_names, y_name), options)
    else:
        table = read_numbers(data, (), options)
        x_names, y_name = _inferred_roles(table.source, table.columns, x_names, y_name)

    all_x = np.column_stack([table.columns[name] for name in x_names])
    all_y = table.columns[y_name]
    has_x = np.asarray(~np.isnan(all_x).any(axis=1))
    has_y = ~np.isnan(all_y)
    complete = has_x & has_y
    points = Points(all_x[complete], all_y[complete]).ordered()
    _require_a_curve(table.source, points, x_names, y_name)
    return Reading(
        source=table.source,
        x_names=x_names,
        y_name=y_name,
        points=points,
        blanks=all_x[has_x & ~has_y],
        notes=(*table.notes, *_notes(points, has_x, has_y, x_names, y_name)),
        native=table.native,
        options=options,
    )


def _names(x: str | Sequence[str] | None) -> tuple[str, ...]:
    """As text, each once."""
    if x is None:
        return ()
    if isinstance(x, str | int):
        return (str(x),)
    return tuple(dict.fromkeys(map(str, x)))


def _inferred_roles(
    source: str, columns: Mapping[str, Floats], x_names: tuple[str, ...], y_name: str | None
) -> tuple[tuple[str, ...], str]:
    """A role that was not named goes to a column that is left over, if exactly enough are. The first is x."""
    named = {*x_names, y_name} if y_name else set(x_names)
    free = [name for name in columns if name not in named]
    open_roles = 1 if named else 2
    if len(free) != open_roles or not named <= set(columns):
        raise OptionError(f"{source} has numbers in {listed(columns)}. Choose with --x and --y.")
    return x_names or (free[0],), y_name or free[-1]


def _require_a_curve(source: str, points: Points, x_names: tuple[str, ...], y_name: str) -> None:
    if len(points) < FEWEST_POINTS:
        raise DataError(
            f"{source} has {counted(len(points), 'row')} with numbers in {listed((*x_names, y_name))}, and a "
            f"curve needs at least {FEWEST_POINTS}. Add more points."
        )
    for name, column in zip(x_names, points.x.T, strict=True):
        if not np.ptp(column):
            raise DataError(
                f"{source}: {name!r} is {column[0]:g} at every point, so it cannot explain {y_name!r}. Use a "
                "column that varies as --x."
            )


def _notes(points: Points, has_x: Bools, has_y: Bools, x_names: tuple[str, ...], y_name: str) -> Iterator[str]:
    without_x = (~has_x).sum()
    if without_x:
        yield f"Left out {counted(without_x, 'row')} with no {' or no '.join(map(repr, x_names))}."
    without_y = (has_x & ~has_y).sum()
    if without_y:
        yield f"Left {counted(without_y, 'row')} with no {y_name!r} out of the fit."
    repeated = (points.x[1:] == points.x[:-1]).all(axis=1).sum()
    if repeated:
        yield f"Kept {counted(repeated, 'point')} with the x of another, each as a measurement of its own."
    if not np.ptp(points.y):
        yield f"{y_name!r} is {points.y[0]:g} at every point."
