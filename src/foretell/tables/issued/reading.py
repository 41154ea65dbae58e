"""The columns of a table that `--out` wrote: its ids, time and target, and then its numbers."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, final

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats
from foretell.errors import DataError, listed
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, codes_of, distinct, unguarded
from foretell.tables.cells.numbers import read_column
from foretell.tables.journal import Journal
from foretell.tables.opening.sources import open_cells
from foretell.tables.options import ReadOptions
from foretell.tables.roles.series import combined_codes
from foretell.tables.times.finding import holds_dates

FORECAST = "forecast"
TARGET = "target"
PATH = "path"
VALUE = "value"
PATH_LEVELS = (80, 95)  # of the intervals that are taken from paths, in percent
_NUMBER = r"[0-9.]+(?:e-?[0-9]+)?"
_NUMBERS = rf"{FORECAST}|(?:lo|hi|q){_NUMBER}|from_.+"
_FIRST_SHEET = "1"  # the others hold the same numbers across, and the scores
_BACKTEST_COLUMNS = {"cutoff", "model", "actual"}
_LEVEL_DECIMALS = 9  # so that the quantiles 0.1 and 0.9 make an interval of 80, and not of 79.99999999999999


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Issued:
    cells: Cells
    ids: tuple[str, ...]
    time: str
    has_targets: bool  # whether it names them in a column, as it does where there are several
    values: dict[str, Floats]  # `forecast` and the numbers beside it, by column
    is_of_paths: bool = False

    @property
    def targets(self) -> tuple[str, ...]:
        if not self.has_targets:
            return ()
        names, _ = distinct(self.cells.columns[TARGET])
        return tuple(unguarded(as_text(names)).to_pylist())

    @property
    def intervals(self) -> dict[float, tuple[Floats, Floats]]:
        """By level, the narrowest first. Two quantiles make one if they lie as far from the middle."""
        values = self.values
        found = {}
        for name in values:
            if name.startswith("lo") and f"hi{name[2:]}" in values:
                found[float(name[2:])] = (values[name], values[f"hi{name[2:]}"])
        quantiles = {round(float(name[1:]), _LEVEL_DECIMALS): values[name] for name in values if name.startswith("q")}
        for share, low in quantiles.items():
            opposite = round(1 - share, _LEVEL_DECIMALS)
            if share < opposite and opposite in quantiles:
                found[round(100 * (opposite - share), _LEVEL_DECIMALS)] = (low, quantiles[opposite])
        return dict(sorted(found.items()))


def read_issued(source: Any, journal: Journal) -> Issued:
    is_workbook = isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".xlsx"
    cells = open_cells(source, ReadOptions(sheet=_FIRST_SHEET if is_workbook else None), journal, "the forecast")
    names = list(cells.columns)
    is_of_paths = FORECAST not in names and {PATH, VALUE} <= set(names)
    _check(cells, is_of_paths)
    keys = [
        name for name in names[: names.index(PATH if is_of_paths else FORECAST)] if not re.fullmatch(_NUMBERS, name)
    ]
    has_targets = len(keys) > 1 and keys[-1] == TARGET
    if has_targets:
        keys.pop()
    if not keys:
        raise DataError(f"{cells.source} has no time before its {FORECAST!r} column. Give a file that --out wrote.")
    time = next((name for name in reversed(keys) if holds_dates(cells, name)), keys[-1])
    numbers = [VALUE] if is_of_paths else [name for name in names if re.fullmatch(_NUMBERS, name)]
    # A number such as 1.234 is as --out wrote it, unless a spreadsheet has since saved the file with semicolons.
    options = ReadOptions(decimal=None if cells.separator == ";" else ".")
    issued = Issued(
        cells=cells,
        ids=tuple(name for name in keys if name != time),
        time=time,
        has_targets=has_targets,
        values={name: read_column(cells, name, options, journal) for name in numbers},
    )
    return _from_paths(issued, journal) if is_of_paths else issued


def _check(cells: Cells, is_of_paths: bool) -> None:
    names = set(cells.columns)
    if names >= _BACKTEST_COLUMNS:
        raise DataError(
            f"{cells.source} is a backtest's table, which has its actual values already, and `foretell backtest` "
            "prints its scores. Give a file that `foretell forecast` or `foretell predict` wrote."
        )
    if FORECAST not in names and not is_of_paths:
        raise DataError(
            f"{cells.source} has no column {FORECAST!r}; its columns are {listed(cells.columns)}. Give first the file "
            "that --out wrote, and then the data."
        )


def _from_paths(issued: Issued, journal: Journal) -> Issued:
    """A row for each series and time, with the paths' median and their intervals."""
    cells = issued.cells
    keys = [*issued.ids, issued.time, *([TARGET] if issued.has_targets else [])]
    rows = combined_codes([codes_of(cells.columns[name]) for name in keys])
    places = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    if np.ptp(np.bincount(rows)):
        raise DataError(
            f"{cells.source} has more paths for some times than for others. Give the file as it was written."
        )
    paths = np.empty((rows.max() + 1, places.max() + 1))
    paths[rows, places] = issued.values[VALUE]
    values = {FORECAST: np.median(paths, axis=1)}
    for level in PATH_LEVELS:
        values[f"lo{level}"], values[f"hi{level}"] = np.quantile(paths, (0.5 - level / 200, 0.5 + level / 200), axis=1)
    journal.note(f"{cells.source} holds {paths.shape[1]:,} paths, so their median and their ranges are scored.")
    _, firsts = np.unique(rows, return_index=True)
    order = np.argsort(firsts)
    values = {name: column[order] for name, column in values.items()}
    return replace(issued, cells=cells.take(firsts[order]), values=values, is_of_paths=True)
