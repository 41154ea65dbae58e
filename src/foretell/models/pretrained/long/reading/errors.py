"""How far each past cycle was from simple forecasts of it. This tells the network which kind of series it has."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.models.pretrained.long.reading.cycles import Cycles
from foretell.models.pretrained.long.reading.statistics import earlier, fading_weights, row_means, weighted_means

_MEMORIES = (1.5, 8, 100)  # cycles: the last few, the last weeks, and all
_LATEST, _RECENT, _ALL = range(len(_MEMORIES))
_LAG_WITHOUT_SEASON = 4  # cycles; for weeks of days, about a month
# In the network's units. Without these floors, rounding errors would look like a signal in an exact series.
_LEAST_NOISE = 0.002
_LEAST_STEP_SHARE = 0.01  # of the noise
_SMALLER_ERROR_SHARE = 0.7  # of the noise; the rest is the geometric mean of both, which is steadier


@final
@dataclass(frozen=True, eq=False)
class Errors:
    """All are mean absolute errors."""

    by_cycle: dict[str, Floats]  # (series, cycles) for each simple forecast; zero where it had nothing to go by
    faded: Floats  # (series, forecasts, memories)
    noise: Floats  # (series,) of a forecast a cycle ahead
    step_noise: Floats  # (series,) of a forecast a step ahead
    cycle_changes: Floats  # (series, cycles, phases) each value less that of a cycle before
    step_sizes: Floats  # (series, cycles, phases) each value's distance from the one before


def errors_of(cycles: Cycles) -> Errors:
    values = cycles.values
    positions = cycles.folding.positions
    season = positions if 1 < positions < cycles.count else _LAG_WITHOUT_SEASON
    has_earlier = earlier(cycles.coverage, 1) > 0
    changes = (values - earlier(values, 1)) * has_earlier[..., None]
    less_month = values - cycles.profiles.month[:, None]
    step_sizes = _step_sizes(values)
    # Each with how many cycles back it reads.
    misses = {
        "cycle before": (changes, 1),
        "season before": (values - earlier(values, season), season),
        "two cycles before": (values - earlier(values, 2), 2),
        "shape of the cycle before": (_centred(changes), 1),
        "line through two cycles": (changes - earlier(changes, 1), 2),
        "position's median": (cycles.residuals, 0),
        "shape of the position's median": (_centred(cycles.residuals), 0),
        "month's median": (less_month, 0),
        "shape of the month's median": (_centred(less_month), 0),
        "own mean": (_centred(values), 0),
        "step before": (step_sizes, 0),
        "step before, with the season": (_step_sizes(cycles.residuals), 0),
    }
    weights = fading_weights(cycles.count, _MEMORIES)
    by_cycle = {}
    faded = {}
    for name, (miss, lag) in misses.items():
        seen = cycles.coverage * earlier(cycles.coverage, lag) if lag else cycles.coverage
        by_cycle[name] = row_means(np.abs(miss)) * (seen > 0)
        faded[name] = weighted_means(by_cycle[name], seen, weights)
    noise = _noise(faded["cycle before"][:, _RECENT], faded["season before"][:, _RECENT])
    step_errors = [faded[name][:, [_LATEST, _RECENT]].mean(axis=1) for name in faded if name.startswith("step before")]
    step_noise = np.minimum.reduce(step_errors) + _LEAST_STEP_SHARE * noise
    return Errors(by_cycle, np.stack(list(faded.values()), axis=1), noise, step_noise, changes, step_sizes)


def _noise(cycle_error: Floats, season_error: Floats) -> Floats:
    season_error = np.where(season_error > 0, season_error, cycle_error)  # a short series has no season before
    smaller = np.minimum(cycle_error, season_error)
    mean = np.sqrt(cycle_error * season_error)
    return np.asarray(_SMALLER_ERROR_SHARE * smaller + (1 - _SMALLER_ERROR_SHARE) * mean + _LEAST_NOISE)


def _centred(values: Floats) -> Floats:
    return values - row_means(values)[..., None]


def _step_sizes(values: Floats) -> Floats:
    steps = values.reshape(len(values), -1)
    return np.abs(np.diff(steps, axis=1, append=steps[:, -1:])).reshape(values.shape)
