"""Many series of different lengths as one array with offsets."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats, Ints, ratio


def offsets_of(lengths: Ints | Bools) -> Ints:
    """Where each run starts when runs of these lengths are laid end to end, and then where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def position_keys(series: Ints, positions: Ints) -> Ints:
    """One number for each pair of a series and a position in it, which sorts as the pairs do. They broadcast."""
    return (series.astype(np.int64) << 32) + positions


def batches_by_length(lengths: Ints, most_values: int, most_series: int) -> list[Ints]:
    """Indices in batches of like lengths, the longest first. Padded to its longest, a batch holds `most_values`."""
    order = np.argsort(-lengths, kind="stable")
    batches: list[Ints] = []
    while len(order):
        size = np.clip(most_values // max(lengths[order[0]], 1), 1, most_series)
        batches.append(order[:size])
        order = order[size:]
    return batches


@final
@dataclass(frozen=True, eq=False)
class Ragged:
    """Series `i` is `values[offsets[i]:offsets[i + 1]]`, a row for each step. NaN marks a gap."""

    values: Floats  # (rows, columns)
    offsets: Ints  # (series + 1,)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def owners(self) -> Ints:
        """The series of each row."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def positions(self) -> Ints:
        """Each row's index within its series."""
        return np.arange(len(self.values)) - np.repeat(self.offsets[:-1], self.lengths)

    def with_values(self, values: Floats) -> Ragged:
        return Ragged(values, self.offsets)

    def at(self, series: Ints, positions: Ints) -> Floats:
        """Rows by series and position, which broadcast together. NaN outside the series."""
        inside = (positions >= 0) & (positions < self.lengths[series])
        if not self.values.size:
            return np.full((*inside.shape, self.width), np.nan)
        rows = self.values.take(self.offsets[series] + positions, axis=0, mode="clip")
        rows[~inside] = np.nan
        return rows

    def spans(self, series: Ints, starts: Ints, stops: Ints) -> Ragged:
        """Positions `starts[i]` up to `stops[i]` of each `series[i]`. NaN outside the series."""
        lengths = stops - starts
        offsets = offsets_of(lengths)
        if not self.width:
            return Ragged(np.empty((offsets[-1], 0)), offsets)
        inside = (starts >= 0) & (stops <= self.lengths[series])
        # A mask over all rows is quicker than positions, once the spans hold a fair part of them.
        large = offsets[-1] > len(self.values) // 8
        if large and inside.all() and (np.diff(series) > 0).all():
            return Ragged(self.values.compress(self._within(series, starts, stops), axis=0), offsets)
        positions = np.arange(offsets[-1]) - np.repeat(offsets[:-1] - starts, lengths)
        return Ragged(self.at(np.repeat(series, lengths), positions), offsets)

    def take(self, series: Ints) -> Ragged:
        return self.spans(series, np.zeros_like(series), self.lengths[series])

    def reduce(self, function: np.ufunc, empty: float = np.nan) -> Floats:
        """A ufunc such as `np.fmin` reduced over each series: (series, columns)."""
        result = np.full((len(self), self.width), empty)
        filled = self.lengths > 0
        if self.values.size:
            result[filled] = function.reduceat(self.values, self.offsets[:-1][filled], axis=0, dtype=float)
        return result

    def count(self) -> Floats:
        """How many values each series has, gaps aside: (series, columns)."""
        return self.with_values((~np.isnan(self.values)).astype(np.float32)).reduce(np.add, 0.0)

    def mean(self) -> Floats:
        totals = self.with_values(np.where(np.isnan(self.values), 0.0, self.values)).reduce(np.add, 0.0)
        return ratio(totals, self.count())

    def std(self) -> Floats:
        return np.sqrt(self.with_values((self.values - self.per_row(self.mean())) ** 2).mean())

    def median(self) -> Floats:
        owners = self.owners()
        count = self.count().astype(np.int64)
        result = np.full(count.shape, np.nan)
        for column, values in enumerate(self.values.T):
            ordered = self.with_values(values[np.lexsort((values, owners)), None])
            middle = np.stack([(count[:, column] - 1) // 2, count[:, column] // 2])
            result[:, column] = ordered.at(np.arange(len(self)), middle)[..., 0].mean(axis=0)
        return result

    def per_row(self, per_series: NDArray[Any]) -> NDArray[Any]:
        """One value or row for each series, repeated for each of its rows."""
        return np.repeat(per_series, self.lengths, axis=0)

    def filled(self) -> Ragged:
        """Each gap holds the value before it, and a gap at the start the first value."""
        gaps = np.isnan(self.values)
        if not gaps.any():
            return self
        rows = np.arange(len(self.values))[:, None]
        before = np.maximum.accumulate(np.where(gaps, -1, rows), axis=0)
        first = self.with_values(np.where(gaps, np.inf, rows)).reduce(np.minimum, np.inf)
        first = np.minimum(first, self.offsets[1:, None] - 1).astype(np.int64)
        source = np.maximum(before, np.repeat(first, self.lengths, axis=0))
        return self.with_values(np.take_along_axis(self.values, source, axis=0))

    def differences(self, lag: int) -> Ragged:
        """Each value less the one `lag` steps before it."""
        result = np.full_like(self.values, np.nan)
        result[lag:] = self.values[lag:] - self.values[:-lag]
        firsts = np.minimum(self.lengths, lag)
        result[self._within(np.arange(len(self)), np.zeros_like(firsts), firsts)] = np.nan
        return self.with_values(result)

    def mean_change(self, lag: int) -> Floats:
        """The mean absolute error of repeating the value `lag` steps back: the scale of MASE."""
        return self.with_values(np.abs(self.differences(lag).values)).mean()

    def split_columns(self) -> Ragged:
        """Each column as a series of its own: column `c` of series `i` becomes series `i * width + c`."""
        stacked = Ragged(self.values.T.reshape(-1, 1), offsets_of(np.tile(self.lengths, self.width)))
        return stacked.take(np.arange(len(stacked)).reshape(self.width, -1).T.ravel())

    def merged_columns(self, width: int) -> Ragged:
        """The inverse of `split_columns`."""
        if width == 1:
            return self
        columns = [self.take(np.arange(column, len(self), width)) for column in range(width)]
        return columns[0].with_values(np.column_stack([column.values for column in columns]))

    def _within(self, series: Ints, starts: Ints, stops: Ints) -> Bools:
        """The rows in spans of ascending series. It takes a byte a row, where positions would take eight."""
        edges = (self.offsets[series, None] + np.column_stack([starts, stops])).ravel()
        runs = np.diff(edges, prepend=0, append=len(self.values))
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs)
