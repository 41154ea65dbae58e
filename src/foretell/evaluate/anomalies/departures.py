"""Values that leave their level and come back: one far out, or many in a row that are each a little out.

The numbers here were set on the generated series of `benchmarks/anomalies`. Each trades missed events for false ones.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, ratio
from foretell.evaluate.anomalies.baseline import Expectation
from foretell.evaluate.anomalies.batch import Batch, Ranges
from foretell.evaluate.anomalies.limits import habit_limit, local_spread, noise_limit, usual_peak
from foretell.evaluate.anomalies.seasons import usual_zeros
from foretell.evaluate.rows import moving_mean, runs_with

FAR_BLOCKS = 9  # on each side, in the level; an event of up to four leaves it where it was
NEAR_STEPS = 5  # on each side, in the level of a series that wanders
NARROWER = 0.7  # the near level counts where its range is so much narrower; elsewhere it would only add false alarms
SPREAD_STEPS = 4  # the fewest in a block whose spread is measured

GAP = 1.75  # times the series' habits
WIDE_GAP = 1.8  # for means of several steps, since each width is another chance of a false alarm
NOTICEABLE = 1.5  # times the usual peak in the series' own units, however quiet its time is
WIDTHS = (4, 16, 64)  # of the means, in steps
FEWEST_MEANS = 16  # side by side, that a series must hold for its habits at that width to show

COLLAPSE = 1 / 3  # of the expected value; a fall below it may be odd where a rise of as many units is not
COLLAPSE_OFFSET = 0.02  # of the series' size, added before the log by which falls are measured
BUSY = 0.25  # of the series' size; where less is expected, there is little to fall from
COUNT_ROOTS = 3.3  # a fall in the root of a count; chance takes a count of 11 to 0 once in 60,000 steps


@final
@dataclass(frozen=True, eq=False)
class _Errors:
    """Arrays are (series, time). The last two are in `unit`s, so that they have one spread throughout."""

    expectation: Expectation
    unit: Floats
    from_middle: Floats
    excess: Floats  # beyond both levels

    @staticmethod
    def of(batch: Batch, block: int, count: int) -> _Errors:
        expectation = Expectation.of(batch.baseline, block, count)
        errors = batch.values - expectation.middle
        unit = batch.baseline.scale.unit(expectation.middle)
        unit = unit * local_spread(errors / unit, batch.main_cycle, max(batch.level_block, SPREAD_STEPS))
        excess = batch.values - np.clip(batch.values, expectation.lower, expectation.upper)
        return _Errors(expectation, unit, errors / unit, batch.without_rounding(excess) / unit)


def find_departures(batch: Batch) -> tuple[Bools, Ranges]:
    """Which values are odd, and every value's range: for an odd one, the first that it was found to have missed."""
    values = batch.values
    far = _Errors.of(batch, batch.level_block, FAR_BLOCKS)
    ranges = _single_ranges(batch, far)
    ranges = ranges._replace(low=np.fmax(ranges.low, _collapse_edge(batch, far.expectation)))
    odd = ranges.missed(values)

    for found, other in _rest_of_long_events(values, ranges, far.expectation):
        ranges = other.where(found & ~odd, ranges)
        odd |= found

    near = _single_ranges(batch, _Errors.of(batch, 1, NEAR_STEPS))
    found = near.missed(values) & ~(near.high - near.low >= NARROWER * (ranges.high - ranges.low))
    ranges = near.where(found & ~odd, ranges)
    odd |= found

    for width in WIDTHS:
        if width <= min(2 * batch.level_block, batch.length // FEWEST_MEANS):
            found, other = _sustained(batch, far, odd, width)
            ranges = other.where(found, ranges)
            odd |= found
    for cycle in batch.cycles:
        odd &= ~usual_zeros(values, cycle)
    return odd, ranges


def _single_ranges(batch: Batch, errors: _Errors) -> Ranges:
    expectation = errors.expectation
    noise = batch.baseline.noise_factor * noise_limit(errors.from_middle)
    noticeable = NOTICEABLE * usual_peak(np.abs(errors.excess * errors.unit), batch.habit_block)
    least = np.maximum(noise * errors.unit + batch.least_departure, noticeable)
    below, above = (
        batch.strictness * np.maximum(habit_limit(side, batch.habit_block, GAP, noise) * errors.unit, least)
        for side in (-errors.excess, errors.excess)
    )
    return Ranges(expectation.middle, expectation.lower - below, expectation.upper + above)


def _collapse_edge(batch: Batch, expectation: Expectation) -> Floats:
    """Below this a value has fallen to almost nothing, as the series does not. NaN where none can."""
    offset = np.maximum(COLLAPSE_OFFSET * batch.size, batch.resolution)
    lower = np.maximum(expectation.lower, 0)
    actual = np.maximum(batch.values, 0) + offset
    falls = batch.without_rounding(np.log(ratio(lower + offset, actual)), actual)
    errors = np.log(ratio(np.maximum(expectation.middle, 0) + offset, actual))
    limit = habit_limit(falls, batch.habit_block, GAP, batch.baseline.noise_factor * noise_limit(errors))
    by_habit = (lower + offset) * np.exp(-batch.strictness * limit) - offset
    root = np.sqrt(lower) - batch.strictness * COUNT_ROOTS * np.sqrt(batch.resolution)
    edge = np.minimum(np.minimum(by_habit, root * np.abs(root)), COLLAPSE * lower)
    return np.where(batch.never_negative & (lower > BUSY * batch.size), edge, np.nan)


def _rest_of_long_events(values: Floats, ranges: Ranges, expectation: Expectation) -> list[tuple[Bools, Ranges]]:
    """Toward the ends of a long event, it has moved the level on one side. The level on the other side still holds."""
    below = expectation.lower - ranges.low
    above = ranges.high - expectation.upper
    by_lower = Ranges(expectation.lower, ranges.low, expectation.lower + above)
    by_upper = Ranges(expectation.upper, expectation.upper - below, ranges.high)
    return [
        (runs_with(values > ranges.high, values > by_lower.high), by_lower),
        (runs_with(values < ranges.low, values < by_upper.low), by_upper),
    ]


def _sustained(batch: Batch, errors: _Errors, already_odd: Bools, width: int) -> tuple[Bools, Ranges]:
    """Where the mean of `width` steps is too far out, the values that are as far out as a mean may be."""
    excess = np.where(already_odd, np.nan, errors.excess)
    means = moving_mean(excess, width, fewest=width // 2 + 1)
    mean_errors = moving_mean(np.where(already_odd, np.nan, errors.from_middle), width, fewest=width // 2 + 1)
    noise = batch.baseline.noise_factor * noise_limit(mean_errors, width // 2)
    least = noise + batch.least_departure / errors.unit / np.sqrt(width)
    block = max(batch.habit_block, 2 * width)
    found = np.zeros(means.shape, bool)
    reaches = []
    for sign in (-1, 1):
        limit = batch.strictness * np.maximum(habit_limit(sign * means, block, WIDE_GAP, noise), least)
        found |= runs_with(sign * means > limit, sign * means > limit / 2) & (sign * excess > limit)
        reaches.append(limit * errors.unit)
    below, above = reaches
    expectation = errors.expectation
    return found, Ranges(expectation.middle, expectation.lower - below, expectation.upper + above)
