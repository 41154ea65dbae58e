"""A window as a table of cycles by phases, scaled and with its gaps filled, and its typical cycles."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.models.pretrained.long.folding import WEEK, Folding, Window
from foretell.models.pretrained.long.reading.statistics import (
    TINY,
    filled,
    moving_weights,
    observed_median,
    observed_quantiles,
    row_means,
    weighted_means,
)

AnyArray = TypeVar("AnyArray", Floats, Bools)

MONTH = 4 * WEEK  # cycles
NO_FLOOR = -1e4  # in the network's units
_RECENT_SEASONS = 3  # the fewest whose median ignores an odd one
_PHASE_LEVELS = (0.5, 0.1, 0.3, 0.7, 0.9)
_POSITION_LEVELS = (0.5, 0.15, 0.85)  # of nine weeks, the outer two are about the second lowest and highest
_USUAL_LEVELS = (0.03, 0.5, 0.97)  # of a phase: a value is usual once it has come two or three times
_SHORTEST_NEW_RUN = 3  # steps; a longer one would follow a real jump later, and a shorter one would follow a glitch
_UNIT_MEMORY = 8  # cycles; the unit follows a series that has grown
_SAMPLED_PHASES = 12  # are enough for a statistic of the whole window


@final
class Profiles(NamedTuple):
    """Typical cycles. They are medians, so no one event is in any of them."""

    overall: Floats  # (series, phases) of every cycle
    month: Floats  # (series, phases) of the last 28
    week: Floats  # (series, phases) of the last 7
    by_position: Floats  # (series, positions, phases) of every cycle at that position, such as every Sunday
    recent_by_position: Floats  # (series, positions, phases) of the last three
    month_quantiles: Floats  # (levels, series, phases) less `month`
    position_quantiles: Floats  # (levels, series, positions, phases) less `by_position`


@final
@dataclass(frozen=True, eq=False)
class Cycles:
    """In the network's units, which are `(value - origin) / unit`."""

    folding: Folding
    origin: Floats  # (series,) the recent median
    unit: Floats  # (series,) the mean distance from it; zero for a constant series
    floor: Floats  # (series,) where zero lies, or NO_FLOOR if the series has been below it
    values: Floats  # (series, cycles, phases) with gaps filled
    seen: Bools  # (series, cycles, phases)
    coverage: Floats  # (series, cycles) the share of phases seen
    profiles: Profiles

    @property
    def count(self) -> int:
        return int(self.values.shape[1])

    @property
    def positions(self) -> Ints:
        """Each cycle's place in the longer season."""
        return np.arange(self.count) % self.folding.positions

    @property
    def steps(self) -> Floats:
        """(series, ages)."""
        return self.values.reshape(len(self.values), -1)

    @cached_property
    def residuals(self) -> Floats:
        """The values less the median cycle of their position."""
        return np.asarray(self.values - self.profiles.by_position[:, self.positions])

    @cached_property
    def means(self) -> Floats:
        return row_means(self.values)

    @cached_property
    def levels(self) -> Floats:
        return centred_levels(self.means, self.coverage)


def centred_levels(means: Floats, coverage: Floats) -> Floats:
    """The mean of the seven cycles around each."""
    return weighted_means(means, coverage, moving_weights(means.shape[1], -(WEEK // 2), WEEK // 2))


def sampled(values: AnyArray) -> AnyArray:
    """A few phases of each cycle, the latest among them."""
    return values[..., :: max(values.shape[-1] // _SAMPLED_PHASES, 1)]


def fold(window: Window, folding: Folding) -> Cycles:
    rows = window.rows
    count = len(rows)
    last = rows[:, -1]
    extent = np.fmax.reduce(rows, axis=1) - np.fmin.reduce(rows, axis=1)
    # Single precision can hold the series only once its level and its size are out.
    relative = (rows[:, ::-1] - last[:, None]) / np.where(extent > 0, extent, 1)[:, None]
    values = relative.astype(np.float32).reshape(count, -1, folding.period)
    seen = ~np.isnan(values)
    coverage = row_means(seen.astype(np.float32))

    low, overall, high = observed_quantiles(values.transpose(0, 2, 1).copy(), _USUAL_LEVELS)
    _clip_wild_values(values, np.fmin.reduce(low, axis=1), np.fmax.reduce(high, axis=1))
    median = observed_median(sampled(values[:, :MONTH]).reshape(count, -1))
    values -= median[:, None, None]
    size = _mean_size(values, coverage)
    values /= size[:, None, None]
    profiles = _profiles(values, np.nan_to_num((overall - median[:, None]) / size[:, None]), folding.positions)
    if not seen.all():
        values = _with_gaps_filled(values, seen, coverage, profiles)

    origin = last + median * extent
    unit = size * extent
    zero = np.divide(-origin, unit, out=np.zeros(count), where=unit > 0)
    floor = np.where(window.never_negative, np.maximum(zero, NO_FLOOR), NO_FLOOR).astype(np.float32)
    return Cycles(folding, origin, unit, floor, values, seen, coverage, profiles)


def _clip_wild_values(values: Floats, low: Floats, high: Floats) -> None:
    """To one usual range beyond the usual. A run of them up to the cutoff is spared: it is something new."""
    steps = values.reshape(len(values), -1)
    margin = np.where(high > low, high - low, np.inf)
    clipped = np.clip(steps, (low - margin)[:, None], (high + margin)[:, None])
    run = np.argmax(clipped == steps, axis=1)
    spared = np.where(run >= _SHORTEST_NEW_RUN, run, 0)
    np.copyto(steps, clipped, where=np.arange(steps.shape[1]) >= spared[:, None])


def _mean_size(values: Floats, coverage: Floats) -> Floats:
    weights = 1 / (1 + np.arange(values.shape[1], dtype=np.float32) / _UNIT_MEMORY)
    sizes = row_means(np.fmax(np.abs(values), 0))  # a gap adds nothing
    return np.asarray(sizes @ weights / (coverage @ weights) + TINY)


def _profiles(values: Floats, overall: Floats, positions: int) -> Profiles:
    """Where a profile has no value for a phase, a broader one stands in."""
    count, cycles, period = values.shape
    seasons = math.ceil(cycles / positions)
    by_phase = np.full((count, period, seasons * positions), np.nan, np.float32)
    by_phase[..., :cycles] = values.transpose(0, 2, 1)
    month = filled(observed_quantiles(by_phase[..., :MONTH], _PHASE_LEVELS), overall)
    month_median = month[0]
    grouped = by_phase.reshape(count, period, seasons, positions).transpose(0, 3, 1, 2).copy()
    by_position = filled(observed_quantiles(grouped, _POSITION_LEVELS), month_median[:, None])
    position_median = by_position[0]
    return Profiles(
        overall=overall,
        month=month_median,
        week=filled(observed_median(by_phase[..., :WEEK]), month_median),
        by_position=position_median,
        recent_by_position=filled(observed_median(grouped[..., :_RECENT_SEASONS]), position_median),
        month_quantiles=month[1:] - month_median,
        position_quantiles=by_position[1:] - position_median,
    )


def _with_gaps_filled(values: Floats, seen: Bools, coverage: Floats, profiles: Profiles) -> Floats:
    """By the median cycle of their position, moved as far as the values in and beside that cycle are from theirs."""
    cycles = values.shape[1]
    typical = profiles.by_position[:, np.arange(cycles) % profiles.by_position.shape[1]]
    offsets = row_means(np.where(seen, values - typical, 0)) / (coverage + TINY)
    nearby = moving_weights(cycles, -1, 1) + 3 * moving_weights(cycles, 0, 0)  # a cycle's own values count most
    return np.where(seen, values, typical + weighted_means(offsets, coverage, nearby)[..., None])
