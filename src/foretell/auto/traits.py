"""Quick tests of what kind of series these are."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foretell.core.arrays import Floats, even_indices, observed_mean, ratio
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
FEWEST_CYCLES = 3  # of a season, for the linear rule to be told its shape

MOST_SPECTRUM_SERIES = 32
SPECTRUM_CYCLES = 56  # of the main season, which sets the lunar tide well apart from the half day
BAND = 32  # neighbouring frequencies, whose median amplitude is the background
SKIRT = 2  # frequencies on either side of a season's harmonic, into which its wandering amplitude spreads
LINE_HEIGHT = 5.5  # times the background; noise reaches about 4 at one of ten thousand frequencies
SOME_SERIES = 0.1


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


def has_other_cycle(history: History) -> bool:
    """Whether the spectrum of some series has a line that no season explains, as a tide's or a machine's has."""
    single = history.take(even_indices(len(history), MOST_SPECTRUM_SERIES)).univariate()
    length = min(int(single.lengths.max()) - 1, SPECTRUM_CYCLES * history.season)
    if length < 2 * BAND:
        return False
    changes = np.diff(single.window(length + 1)[..., 0], axis=1)  # which evens out the background
    return bool(np.mean([_has_line(each, history.seasons) for each in changes]) >= SOME_SERIES)


def _has_line(changes: Floats, seasons: tuple[int, ...]) -> bool:
    length = len(changes)
    longest = max((season for season in seasons if season <= length // FEWEST_CYCLES), default=1)
    rest = np.nan_to_num(changes - _in_other_cycles(changes, longest))
    spectrum = np.abs(np.fft.rfft(rest * np.hanning(length)))
    bands = spectrum[: len(spectrum) // BAND * BAND].reshape(-1, BAND)
    lines = np.flatnonzero(bands > LINE_HEIGHT * np.median(bands, axis=1, keepdims=True))
    spacing = length / seasons[0]
    return bool((np.abs(lines - spacing * np.round(lines / spacing)) > SKIRT).any())


def deterministic(history: History) -> bool:
    """Whether what followed the most similar past moments foretells far more than any straight-line rule does.

    That rule knows the seasons too, or a day whose shape depends on the weekday would pass.
    """
    if len(history) * history.width > MOST_NEIGHBOUR_SERIES or history.lengths.min() < FEWEST_STEPS:
        return False
    length = min(int(history.lengths.min()), MOST_NEIGHBOUR_STEPS)
    return all(_repeats(values, history.seasons) for values in history.univariate().window(length)[..., 0])


def _repeats(values: Floats, seasons: tuple[int, ...]) -> bool:
    centred = values - observed_mean(values)
    shapes = [_in_other_cycles(centred, season) for season in seasons if 1 < season <= len(values) // FEWEST_CYCLES]
    windows = sliding_window_view(np.stack([centred, *shapes]), LINEAR_LAGS + LEADS[-1], axis=1)
    windows = windows[:, ~np.isnan(windows).any(axis=(0, 2))]
    if windows.shape[1] < FEWEST_WINDOWS or len(np.unique(values)) < FEWEST_DISTINCT:
        return False
    leads = LINEAR_LAGS - 1 + np.array(LEADS)
    behind = windows[0, :, :LINEAR_LAGS]
    ahead = windows[0][:, leads]
    inputs = np.column_stack([behind, *windows[1:, :, [LINEAR_LAGS - 1, *leads]]])
    linear_errors = np.abs(ahead - inputs @ np.linalg.lstsq(inputs, ahead)[0]).mean(axis=0)

    states = behind[:, -NEIGHBOUR_LAGS:]
    times = np.arange(len(states))
    distances = (states**2).sum(axis=1) - 2 * states @ states.T
    distances[np.abs(times[:, None] - times) <= NEIGHBOUR_LAGS + LEADS[-1]] = np.inf  # they share values
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    neighbour_errors = np.abs(ahead - ahead[nearest].mean(axis=1)).mean(axis=0)
    return bool((neighbour_errors < NEIGHBOUR_ERROR * linear_errors).any())


def _in_other_cycles(values: Floats, season: int) -> Floats:
    """For each step, the mean of the other values at the same point of the season."""
    phases = np.arange(len(values)) % season
    seen = ~np.isnan(values)
    filled = np.where(seen, values, 0)
    return ratio(np.bincount(phases, filled)[phases] - filled, np.bincount(phases, seen)[phases] - seen)
