"""A sudden change of level that lasts. Its first few values are the odd ones; after them it is the new normal.

The numbers here were set on the generated series of `benchmarks/anomalies`. Each trades missed events for false ones.
"""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.evaluate.anomalies.batch import Batch, Ranges
from foretell.evaluate.anomalies.departures import FAR_BLOCKS
from foretell.evaluate.anomalies.limits import habit_limit, noise_limit
from foretell.evaluate.rows import block_medians, run_numbers, side_medians

SIDE_BLOCKS = 3  # on each side of a jump; with fewer, one odd block would be a jump
GAP = 1.9  # times the jumps that the series makes by habit
LASTING = 0.6  # of a jump must remain between the wider levels on its two sides
STEP_NOISE = 1.6  # times the limit of noise, for jumps from step to step, which wandering series make unevenly
FIRST_VALUES = 3  # of a new level, that are reported


@final
class _Jumps(NamedTuple):
    """Arrays are (jumps,), and levels are on the baseline's scale."""

    series: Ints
    middles: Ints  # the step near which it lies
    before: Floats
    after: Floats
    limits: Floats


def find_shifts(batch: Batch, already_odd: Bools) -> tuple[Bools, Ranges]:
    """Looks from block to block, as suits a noisy series, and away from those shifts from step to step."""
    baseline = batch.baseline
    adjusted = np.where(already_odd, np.nan, baseline.adjusted)
    levels = np.full(adjusted.shape, np.nan)
    limits = np.full(adjusted.shape, np.nan)
    for block, noise_factor in ((batch.level_block, 1.0), (1, STEP_NOISE)):
        jumps = _jumps(batch, adjusted, block, noise_factor)
        steps = jumps.middles[:, None] + np.arange(-SIDE_BLOCKS * block, SIDE_BLOCKS * block + 1)
        cells = (jumps.series[:, None], steps.clip(0, batch.length - 1))
        inside = (steps >= 0) & (steps < batch.length)
        which, place = np.nonzero(_first_values(np.where(inside, adjusted[cells], np.nan), jumps))
        firsts = (jumps.series[which], steps[which, place])
        levels[firsts] = jumps.before[which]
        limits[firsts] = jumps.limits[which]
        adjusted[cells] = np.nan  # a season that changed with the level makes small jumps around it
    expected, low, high = map(baseline.value_at, (levels, levels - limits, levels + limits))
    least = batch.strictness * batch.least_departure
    ranges = Ranges(expected, np.minimum(low, expected - least), np.maximum(high, expected + least))
    return ranges.missed(batch.values), ranges


def _jumps(batch: Batch, adjusted: Floats, block: int, noise_factor: float) -> _Jumps:
    medians = block_medians(adjusted, block)
    before, after = side_medians(medians, SIDE_BLOCKS)
    long_before, long_after = side_medians(medians, FAR_BLOCKS)
    unit = batch.baseline.scale.unit(batch.size)
    sizes = batch.without_rounding(np.abs(after - before), unit)
    noise = noise_factor * batch.baseline.noise_factor * noise_limit(sizes)
    limit = habit_limit(sizes, max(batch.habit_block // block, 2 * SIDE_BLOCKS), GAP, noise)
    limit = batch.strictness * np.maximum(limit, batch.least_departure / unit)
    lasts = (long_after - long_before) * np.sign(after - before) > LASTING * sizes
    jumped = (sizes > limit) & lasts

    # One shift shows in several blocks in a row.
    series, places = np.nonzero(jumped)
    _, firsts, counts = np.unique(run_numbers(jumped)[jumped], return_index=True, return_counts=True)
    middle = (series[firsts], places[firsts + counts // 2])
    middles = batch.length - (medians.shape[1] - middle[1]) * block + block // 2
    return _Jumps(middle[0], middles, before[middle], after[middle], limit[middle[0], 0])


def _first_values(around: Floats, jumps: _Jumps) -> Bools:
    """Of the values around each jump, the first that lie beyond its limit, from where most are nearer the new level."""
    moved = (around - jumps.before[:, None]) / (jumps.after - jumps.before)[:, None]
    votes = np.nan_to_num(moved.clip(0, 1) - 0.5)
    votes_from_here = np.cumsum(votes[:, ::-1], axis=1)[:, ::-1]
    is_after = np.arange(around.shape[1]) >= votes_from_here.argmax(axis=1)[:, None]
    beyond = is_after & (moved * np.abs(jumps.after - jumps.before)[:, None] > jumps.limits[:, None])
    return np.asarray(beyond & (np.cumsum(beyond, axis=1) <= FIRST_VALUES))
