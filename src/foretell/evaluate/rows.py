"""Runs, blocks and moving windows along the rows of a (series, time) array, in which NaN is a gap."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foretell.core.arrays import Bools, Floats, Ints, observed_median, ratio
from foretell.core.calendar import HOUR, Calendar


def blocks(values: Floats, size: int) -> Floats:
    """(series, blocks, size). The last block ends with the last value, and the first is filled up with NaN."""
    padded = np.pad(values, ((0, 0), (-values.shape[1] % size, 0)), constant_values=np.nan)
    return padded.reshape(len(values), -1, size)


def block_medians(values: Floats, size: int) -> Floats:
    return values if size == 1 else observed_median(blocks(values, size))


def per_step(per_block: Floats, size: int, length: int) -> Floats:
    """Each block's value at each of its steps."""
    return np.repeat(per_block, size, axis=1)[:, -length:]


def lagged(values: Floats, steps: int) -> Floats:
    """The value so many steps before each; after it, if `steps` is negative."""
    reach = abs(steps)
    padded = np.pad(values, ((0, 0), (reach, reach)), constant_values=np.nan)
    return padded[:, reach - steps :][:, : values.shape[1]]


def side_medians(values: Floats, count: int) -> tuple[Floats, Floats]:
    """Of the `count` values before each, and of those after it. NaN where most of them are missing."""
    padded = np.pad(values, ((0, 0), (count, count)), constant_values=np.nan)
    medians = observed_median(sliding_window_view(padded, count, axis=1))
    medians[2 * _window_sums(~np.isnan(padded), count) < count] = np.nan
    length = values.shape[1]
    return medians[:, :length], medians[:, -length:]


def moving_mean(values: Floats, width: int, *, fewest: int) -> Floats:
    """Centred, and moved inside each series at its ends. NaN where it has fewer than `fewest` values."""
    seen = ~np.isnan(values)
    counts = _window_sums(seen, width)
    means = ratio(_window_sums(np.where(seen, values, 0), width), np.where(counts < fewest, 0, counts))
    starts = np.maximum(np.arange(values.shape[1]) - width // 2, seen.argmax(axis=1)[:, None])
    return np.take_along_axis(means, np.minimum(starts, means.shape[1] - 1), axis=1)


def filled(values: Floats) -> Floats:
    """Each gap holds the value before it, and a gap at the start the first value."""
    seen = ~np.isnan(values)
    sources = np.where(seen, np.arange(values.shape[1]), seen.argmax(axis=1)[:, None])
    return np.take_along_axis(values, np.maximum.accumulate(sources, axis=1), axis=1)


def clock_places(calendar: Calendar, ticks: Ints) -> Ints:
    """As the ticks, but counted on the local clock, so that a day has as many when the clocks change."""
    if not calendar.elapsed or HOUR % calendar.duration:
        return ticks
    distinct, index = np.unique(ticks, return_inverse=True)
    places = calendar.times(distinct).astype("M8[us]").astype(np.int64) // calendar.duration
    return np.asarray(places[index].reshape(ticks.shape))


def run_numbers(labels: Floats | Bools) -> Ints:
    """Neighbours that are equal share a number. The numbers count from 0, on through all the series."""
    starts = np.ones(labels.shape, bool)
    starts[:, 1:] = labels[:, 1:] != labels[:, :-1]
    return np.asarray(np.cumsum(starts).reshape(labels.shape) - 1)


def runs_with(seeds: Bools, candidates: Bools) -> Bools:
    """Each unbroken run of candidates that holds a seed."""
    numbers = run_numbers(candidates)
    has_seed = np.zeros(numbers.max() + 1, bool)
    has_seed[numbers[seeds & candidates]] = True
    return np.asarray(has_seed[numbers])


def _window_sums(values: Floats | Bools, width: int) -> Floats:
    totals = np.pad(np.cumsum(values, axis=1, dtype=float), ((0, 0), (1, 0)))
    return np.asarray(totals[:, width:] - totals[:, :-width])
