"""How far is too far. Each series is held to its own habits, so one that is spiky by nature has a distant limit.

The numbers here were set on the generated series of `benchmarks/anomalies`. Each trades missed events for false ones.
"""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from foretell.core.arrays import Floats, observed_mean, observed_median, observed_quantiles, ratio
from foretell.evaluate.anomalies.seasons import Cycle
from foretell.evaluate.rows import blocks, per_step, side_medians

DEVIATIONS = 4.4  # normal noise goes further once in 90,000 values
FEW_VALUES = 10.0  # over the count of values: the share by which the limit grows, since their deviation is unsure
_CORE = 0.8  # of the errors, from which their deviation is taken
_CORE_DEVIATIONS = NormalDist().inv_cdf(0.5 + _CORE / 2)

HABITUAL = 0.7  # a quantile of the blocks' peaks: what happens in three blocks of ten is a habit
# A peak joins the habits if it is not far above the one that is this many places below it, or this share of them.
# With 1, each anomaly would lift the limit over the next.
PEAKS_BELOW = 3
SHARE_BELOW = 0.04
FEWEST_PEAKS = 4  # above zero, for the blocks in which nothing happened to be left out

PHASES = 24  # parts of a season that may each have a spread of its own
PHASE_VALUES = 30  # the weight, in values, of the guess that a part is like the rest
QUIETEST = 0.5  # against the whole series
RECENT_BLOCKS = 5  # whose median spread counts, so that two may hold an event
LARGEST_ERROR = 3.0  # that counts in a spread, in multiples of the core's edge


def noise_limit(errors: Floats, width: int = 1) -> Floats:
    """For normal noise like these errors, of which about one in `width` is independent: (series, 1)."""
    independent = (~np.isnan(errors)).sum(axis=1, keepdims=True) / width
    deviation = _core_edge(np.abs(errors)) / _CORE_DEVIATIONS
    return deviation * DEVIATIONS * (1 + ratio(FEW_VALUES, independent))


def habit_limit(departures: Floats, block: int, gap: float, least: Floats) -> Floats:
    """For departures above zero: (series, 1). It lies in the first wide gap above the usual peaks of the blocks.

    So a long tail without a break is all habit, while values that stand apart are anomalies, even if there are many.
    """
    peaks = _sorted_peaks(departures, block)
    counts = (~np.isnan(peaks)).sum(axis=1, keepdims=True)
    usual = (HABITUAL * (counts - 1)).astype(np.int64)
    below = np.maximum(np.round(SHARE_BELOW * counts).astype(np.int64), PEAKS_BELOW)
    ranks = np.arange(peaks.shape[1] + 1)  # the last is for a peak above them all
    limits = np.maximum(gap * np.take_along_axis(peaks, np.maximum(ranks - below, usual), axis=1), least)
    stands_apart = (np.pad(peaks, ((0, 0), (0, 1))) > limits) & (ranks > usual)
    return np.take_along_axis(limits, (stands_apart | (ranks >= counts)).argmax(axis=1)[:, None], axis=1)


def usual_peak(departures: Floats, block: int) -> Floats:
    """(series, 1)"""
    return observed_median(_sorted_peaks(departures, block))[:, None]


def local_spread(errors: Floats, cycle: Cycle | None, block: int) -> Floats:
    """The spread at each time against the whole series': that of its part of the season, and more in restless times."""
    sizes = np.abs(errors)
    sizes = np.minimum(sizes, LARGEST_ERROR * _core_edge(sizes))
    sizes = ratio(sizes, observed_mean(sizes, axis=1)[:, None], 1.0)
    by_phase = _by_phase(sizes, cycle) if cycle else np.ones(sizes.shape)
    before, after = side_medians(observed_mean(blocks(sizes / by_phase, block), axis=2), RECENT_BLOCKS)
    recent = np.fmax(np.where(np.isnan(before), after, before), 1.0)
    return by_phase * per_step(recent, block, errors.shape[1])


def _core_edge(sizes: Floats) -> Floats:
    return np.asarray(observed_quantiles(sizes, (_CORE,))[0][:, None])


def _sorted_peaks(departures: Floats, block: int) -> Floats:
    """Of a series that seldom moves, such as a part that seldom sells, only the peaks of the blocks where it did."""
    peaks = np.fmax.reduce(blocks(departures, block), axis=2)
    moved = peaks > 0
    too_few = moved.sum(axis=1, keepdims=True) < FEWEST_PEAKS
    return np.sort(np.where(moved | too_few, peaks, np.nan), axis=1)


def _by_phase(sizes: Floats, cycle: Cycle) -> Floats:
    count = min(PHASES, cycle.period)
    parts = cycle.places % cycle.period * count // cycle.period + count * np.arange(len(sizes))[:, None]
    seen = ~np.isnan(sizes)
    totals = np.bincount(parts[seen], sizes[seen], count * len(sizes))
    counts = np.bincount(parts[seen], minlength=count * len(sizes))
    return np.asarray(np.maximum((totals + PHASE_VALUES) / (counts + PHASE_VALUES), QUIETEST)[parts])
