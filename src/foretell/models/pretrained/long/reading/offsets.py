"""How the present stands above a past moment or a typical cycle. A copy of the past can be moved by as much."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.models.pretrained.long.folding import WEEK
from foretell.models.pretrained.long.reading.cycles import Cycles
from foretell.models.pretrained.long.reading.statistics import moving_weights, row_means, weighted_means

# A moment's state is its mean over spans from one step to one cycle, and then over several cycles.
_STEP_SPANS = 5
_CYCLE_SPANS = (3, WEEK)
LAST_STEP = 0
LAST_CYCLE = _STEP_SPANS - 1
LAST_WEEK = _STEP_SPANS + _CYCLE_SPANS.index(WEEK)
STATES = _STEP_SPANS + len(_CYCLE_SPANS)
OFFSETS = STATES + 2  # and the last week and the last cycle, over the level of the copied cycle itself


@final
@dataclass(frozen=True, eq=False)
class Offsets:
    now: Floats  # (series, STATES)
    from_cycle_ends: Floats  # (series, cycles, STATES) the state now less that at the end of each cycle
    from_levels: Floats  # (series, cycles, 2)

    def for_copies(self, cycles_ahead: Ints) -> Floats:
        """(series, cycles ahead, cycles, OFFSETS).

        A cycle that is copied to some distance ahead is compared at that same distance before it. If the series is a
        random walk, the offset from the last step then cancels all that happened in between.
        """
        count, cycles, _ = self.from_cycle_ends.shape
        ends, inside = analogues(cycles_ahead, cycles)
        from_ends = self.from_cycle_ends[np.arange(count)[:, None, None], ends] * inside[..., None]
        from_levels = np.broadcast_to(self.from_levels[:, None], (*ends.shape, self.from_levels.shape[-1]))
        return np.concatenate([from_ends, from_levels], axis=-1)

    def for_profile(self, profile: Floats) -> Floats:
        """(series, OFFSETS), for a profile of (series, positions, phases) that is taken to have held all along."""
        _, positions, period = profile.shape
        means = row_means(profile)
        spans = [means[:, np.arange(span) % positions].mean(axis=1, keepdims=True) for span in _CYCLE_SPANS]
        offsets = self.now - np.concatenate([profile[:, 0] @ _span_weights(period), *spans], axis=1)
        return np.concatenate([offsets, offsets[:, [LAST_WEEK, LAST_CYCLE]]], axis=1)


def analogues(cycles_ahead: Ints, cycles: int) -> tuple[Ints, Floats]:
    """The cycle that is to each past one as the last is to each coming one, and 1 where it is inside the window."""
    ages = np.arange(cycles) + cycles_ahead[..., None] + 1
    return np.minimum(ages, cycles - 1), (ages < cycles).astype(np.float32)


def offsets_of(cycles: Cycles) -> Offsets:
    windows = [moving_weights(cycles.count, 0, span - 1) for span in _CYCLE_SPANS]
    over_cycles = np.stack([weighted_means(cycles.means, cycles.coverage, each) for each in windows], axis=-1)
    states = np.concatenate([cycles.values @ _span_weights(cycles.folding.period), over_cycles], axis=-1)
    now = states[:, 0]
    from_levels = [now[:, LAST_WEEK, None] - cycles.levels, now[:, LAST_CYCLE, None] - cycles.means]
    present = (cycles.coverage > 0)[..., None]
    return Offsets(now, (now[:, None] - states) * present, np.stack(from_levels, axis=-1) * present)


def _span_weights(period: int) -> Floats:
    """(phases, spans)."""
    spans = np.geomspace(1, period, _STEP_SPANS).round()
    return np.asarray((np.arange(period)[:, None] < spans) / spans, np.float32)
