"""Quick tests of what kind of series these are."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foretell.core.arrays import Floats, even_indices, observed_mean
from foretell.core.history import History

# These bound the time that the tests take.
MOST_SERIES = 200
MOST_STEPS = 1000
MOST_NEIGHBOUR_SERIES = 8
MOST_NEIGHBOUR_STEPS = 1200

GROWING_CHANGES = 1.1  # how much larger they must be above the mean level than below it, to be more than noise

LINEAR_LAGS = 24
NEIGHBOUR_LAGS = 8  # few, since in many dimensions no past moment is near
LEADS = (1, 4, 8)
NEIGHBOURS = 2
NEIGHBOUR_ERROR = 0.6  # of the linear rule's; on noise, neighbours do worse than it
# With less, no moment has a near neighbour. With few distinct values, neighbours match by chance.
FEWEST_STEPS = 300
FEWEST_WINDOWS = 200
FEWEST_DISTINCT = 20
FEWEST_CYCLES = 8  # for the linear rule to be given a whole season of lags


def multiplicative(history: History) -> bool:
    """Whether the values are positive and their changes grow with their level, so that logs would even them out."""
    if not (history.targets().reduce(np.fmin) > 0).all():
        return False
    season = history.season
    sample = history.take(even_indices(len(history), MOST_SERIES)).univariate()
    recent = sample.window(min(int(sample.lengths.max()), MOST_STEPS) + season + 1)[..., 0]
    levels = recent[:, season:] + recent[:, :-season]
    changes = np.abs(recent[:, season:] - recent[:, :-season])
    high = levels > observed_mean(levels, axis=1)[:, None]
    when_high = observed_mean(np.where(high, changes, np.nan), axis=1)
    when_low = observed_mean(np.where(high, np.nan, changes), axis=1)
    return bool((when_high > GROWING_CHANGES * when_low).mean() >= 0.5)


def deterministic(history: History) -> bool:
    """Whether what followed the most similar past moments foretells far more than any straight-line rule does."""
    if len(history) * history.width > MOST_NEIGHBOUR_SERIES or history.lengths.min() < FEWEST_STEPS:
        return False
    length = min(int(history.lengths.min()), MOST_NEIGHBOUR_STEPS)
    return all(_repeats(values, history.season) for values in history.univariate().window(length)[..., 0])


def _repeats(values: Floats, season: int) -> bool:
    lags = LINEAR_LAGS + season if season < len(values) // FEWEST_CYCLES else LINEAR_LAGS
    windows = sliding_window_view(values - observed_mean(values), lags + LEADS[-1])
    windows = windows[~np.isnan(windows).any(axis=1)]
    if len(windows) < FEWEST_WINDOWS or len(np.unique(values)) < FEWEST_DISTINCT:
        return False
    behind = windows[:, :lags]
    ahead = windows[:, lags - 1 + np.array(LEADS)]
    linear_errors = np.abs(ahead - behind @ np.linalg.lstsq(behind, ahead)[0]).mean(axis=0)

    states = behind[:, -NEIGHBOUR_LAGS:]
    times = np.arange(len(windows))
    distances = (states**2).sum(axis=1) - 2 * states @ states.T
    distances[np.abs(times[:, None] - times) <= NEIGHBOUR_LAGS + LEADS[-1]] = np.inf  # they share values
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    neighbour_errors = np.abs(ahead - ahead[nearest].mean(axis=1)).mean(axis=0)
    return bool((neighbour_errors < NEIGHBOUR_ERROR * linear_errors).any())
