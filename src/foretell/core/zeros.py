"""Series with many zeros: sparse counts, and steps of the season at which nothing ever happens."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.core.history import History

RECENT = 120  # steps that show what kind of series this is
SPARSE = 0.2  # the share of zeros from which a series is intermittent
FEWEST_ACTIVE = 6  # steps from the first sale to the last; with fewer, the zeros around them are part of the pattern
CYCLES = 10  # in which closed steps are looked for
LONGEST_SEASON = 400
FALSE_CLOSURE = 0.003  # the chance that some step of a season is zero in every cycle by luck
KINDS = 2
VIEWS_AT_ONCE = 1024  # bounds the memory of their windows


def sparse(history: History, *, whole: bool = False) -> Bools:
    """Whether each series is often zero at random and never below it, and if asked, all whole: (views, targets)."""
    return np.concatenate([_sparse(part, whole) for part in history.batches(4 * VIEWS_AT_ONCE)])


def kinds(history: History) -> Ints:
    """1 for sparse series and 0 for the rest, which are weighed and calibrated apart: (views, targets)."""
    return sparse(history).astype(np.int64)


def closed(history: History, steps: Ints) -> Bools:
    """Whether each step, from 0 after the cutoff, is like a shop's Sunday or the sun's night: (views, steps, targets).

    That is a step of the season that has been zero in every recent cycle, more often than chance would have it.
    """
    season = history.season
    if not 1 < season <= LONGEST_SEASON:
        return np.zeros((len(history), len(steps), history.width), dtype=bool)
    return np.concatenate([_closed_phases(part) for part in history.batches(VIEWS_AT_ONCE)])[:, steps % season]


def _sparse(history: History, whole: bool) -> Bools:
    values = history.window(RECENT)
    found = (_zero_share(values) >= SPARSE) & ~(values < 0).any(axis=1)
    if whole:
        found &= ~(np.abs(values - np.round(values)) > 0).any(axis=1)
    views = np.flatnonzero(found.any(axis=1))
    if len(views):
        values = np.where(closed(history.take(views), np.arange(-RECENT, 0)), np.nan, values[views])
        # Zeros before a launch or after an end do not come at random.
        sold = values > 0
        active = np.maximum.accumulate(sold, axis=1) & np.maximum.accumulate(sold[:, ::-1], axis=1)[:, ::-1]
        steady = (active.sum(axis=1) >= FEWEST_ACTIVE) & (_zero_share(np.where(active, values, np.nan)) < SPARSE / 4)
        found[views] &= (_zero_share(values) >= SPARSE) & ~steady
    return np.asarray(found)


def _closed_phases(history: History) -> Bools:
    season = history.season
    cycles = history.window(CYCLES * season).reshape(len(history), CYCLES, season, -1)
    zeros = (cycles == 0).sum(axis=1)
    seen = (~np.isnan(cycles)).sum(axis=1)
    always = (zeros == seen) & (seen > 1)
    chance = ((zeros * ~always).sum(axis=1) + 1) / ((seen * ~always).sum(axis=1) + 2)  # of a zero at other steps
    beyond_luck = season * chance[:, None] ** seen < FALSE_CLOSURE
    return np.asarray(always & beyond_luck & ~always.all(axis=1, keepdims=True))


def _zero_share(values: Floats) -> Floats:
    return ratio((values == 0).sum(axis=1), (~np.isnan(values)).sum(axis=1))
