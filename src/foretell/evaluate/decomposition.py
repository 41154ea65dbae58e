"""What a series is made of: its trend and the shape of its season. These describe the data, not a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.models.local.seasonality import Season, factors, moving_mean

FEWEST_STEPS = 8  # in fewer, a trend shows nothing that the values do not
MOST_CYCLES = 52  # the latest; more would average away a change in the season's shape
_WINDOWS = 25  # of the moving mean in a whole series; more would follow the noise, and fewer miss the turns
_NARROWEST_WINDOW = 3
# A season is not worth showing below these: in percent, and in standard deviations of the values.
_LEAST_PERCENT = 0.05
_LEAST_DEVIATIONS = 1e-3


@final
@dataclass(frozen=True, eq=False)
class Trend:
    values: Floats  # a centred moving mean, and so NaN at both ends
    window: int  # in steps


@final
@dataclass(frozen=True, eq=False)
class SeasonalEffects:
    effects: Floats  # the usual distance from the trend at each step of a cycle
    start: int  # the position in the series at which such a cycle starts
    in_percent: bool  # where every value is positive; otherwise in the series' units


def trend_of(values: Floats, season: int) -> Trend | None:
    """A moving mean over whole seasons, if there are two or more. None for a very short series."""
    if np.isfinite(values).sum() < FEWEST_STEPS:
        return None
    period = season if len(values) >= 2 * season else 1
    window = max(period * round(len(values) / _WINDOWS / period), period, _NARROWEST_WINDOW)
    before = window // 2
    after = window - 1 - before
    means = moving_mean(values[:, None], np.array([len(values)]), window, before)[:, 0]
    means[:before] = np.nan
    means[len(means) - after :] = np.nan
    return Trend(means, window)


def season_of(values: Floats, period: int) -> SeasonalEffects | None:
    """None unless two whole seasons are there to see, and they are not flat."""
    oldest = max(len(values) - MOST_CYCLES * period, 0)
    seen = np.flatnonzero(np.isfinite(values[oldest:]))
    if period == 1 or len(seen) < 2 * period:
        return None
    start = oldest + int(seen[0])
    recent = values[start:]
    in_percent = bool(np.nanmin(recent) > 0)
    if in_percent:
        effects = 100 * (factors(_pattern(np.log(recent), period)) - 1)
        least = _LEAST_PERCENT
    else:
        effects = _pattern(recent, period)
        least = _LEAST_DEVIATIONS * float(np.nanstd(recent))
    largest = np.abs(effects).max()
    if largest == 0 or largest < least:
        return None
    return SeasonalEffects(effects[:, 0], start, in_percent)


def _pattern(values: Floats, period: int) -> Floats:
    return Season.of(values[:, None], np.array([len(values)]), period).pattern()
