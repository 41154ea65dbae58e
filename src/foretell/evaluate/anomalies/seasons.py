"""Each value's season, from the same step of the cycles around it. Its own is left out, and medians allow no echo.

A season counts once it has come twice, so with just two cycles, a dip at the same step of both passes for one.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, first_positive, observed_mean, observed_median, observed_quantiles
from foretell.core.calendar import DAY, Calendar, Times
from foretell.evaluate.rows import clock_places, filled, moving_mean

# Cycles. More have less noise, and fewer follow a season that changes. With the value's own they make two whole
# weeks of days, and so hold as many weekends at the ends of a series as inside it.
NEIGHBOURS = 13
FEWEST_NEIGHBOURS = 3  # whose median one anomaly cannot decide
PLAIN = 3.0  # times the median swing; lower would take chance for a habit, and higher a habit for an anomaly
SPARSEST = 4  # a cycle's mean needs one value in so many steps; fewer may all lie in one part of it
MONTH = 29  # days. What changes more slowly over the year is followed by the level, which needs no earlier year
_DAYS_A_YEAR = 365
_WEEKS_A_YEAR = 52
_QUARTILES = (0.25, 0.5 - 1e-9, 0.5 + 1e-9, 0.75)  # with both middle values of an even count
_MARCH = np.timedelta64(2, "M")


@final
@dataclass(frozen=True, eq=False)
class Cycle:
    """A season, and where the values of some series lie in it."""

    period: int
    places: Ints  # (series, time) as ticks, but by the local clock and without leap days, so that `% period` is a phase
    level_steps: int  # the season is the distance from the mean over so many

    @staticmethod
    def of(calendar: Calendar, period: int, ticks: Ints) -> Cycle:
        is_year_of_days = (calendar.period, period) == ("day", _DAYS_A_YEAR)
        is_year_of_weeks = (calendar.period, period) == ("week", _WEEKS_A_YEAR)
        if not (is_year_of_days or is_year_of_weeks):
            return Cycle(period, clock_places(calendar, ticks), period)
        distinct, index = np.unique(ticks, return_inverse=True)
        places = _places_in_years(calendar.times(distinct).astype("M8[D]"), period, calendar.duration // DAY)
        return Cycle(period, places[index].reshape(ticks.shape), MONTH if is_year_of_days else period)

    def is_repeated(self, values: Floats) -> Bools:
        """Whether each series is long enough to hold it twice."""
        return np.asarray(values.shape[1] - np.isnan(values).argmin(axis=1) >= 2 * self.period)


def usual_zeros(values: Floats, cycle: Cycle) -> Bools:
    """The zeros at steps where most other cycles have one too, such as a day of the year on which a shop is closed."""
    phases = cycle.places % cycle.period + cycle.period * np.arange(len(values))[:, None]
    zeros = np.bincount(phases.ravel(), (values == 0).ravel())
    counts = np.bincount(phases.ravel(), ~np.isnan(values).ravel())
    return np.asarray((values == 0) & (2 * (zeros - 1) > counts - 1)[phases])


def _places_in_years(days: Times, period: int, step_days: int) -> Ints:
    # Years are counted from March, so that a leap day comes last and moves no other date.
    years = (days.astype("M8[M]") - _MARCH).astype("M8[Y]")
    first_days = (years.astype("M8[M]") + _MARCH).astype("M8[D]")
    phases = np.minimum((days - first_days).astype(np.int64) // step_days, period - 1)
    return np.asarray(years.astype(np.int64) * period + phases)


@final
class Season(NamedTuple):
    values: Floats  # (series, time)
    own_share: Floats  # (series,) how far the values had a say in their own season, from 0 to 1


def season_of(values: Floats, cycle: Cycle) -> Season:
    """Where the cycles around a value do not foretell it, only what they plainly share, such as a nightly job."""
    swings = values - moving_mean(values, cycle.level_steps, fewest=cycle.level_steps // SPARSEST)
    size = first_positive(np.fmax.reduce(np.abs(swings), axis=1, keepdims=True), 1.0)
    swings = (swings / size).astype(np.float32)  # each is held NEIGHBOURS times over
    first_places = np.take_along_axis(cycle.places, np.isnan(values).argmin(axis=1)[:, None], axis=1)
    places = np.maximum(cycle.places - first_places, 0)
    folded = _folded(swings, places, cycle.period)
    around = _neighbours(folded, places[:, -1] // cycle.period + 1)

    low, below, above, high = observed_quantiles(around, _QUARTILES)
    medians = (below + above) / 2
    is_repeated = cycle.is_repeated(values)
    foretells = (_loss(folded - medians) < _loss(folded)) & is_repeated
    counts = (~np.isnan(around)).sum(axis=-1)
    few = (counts > 0) & (counts < FEWEST_NEIGHBOURS)
    medians[few] = _with_casting_votes(around[few], folded[few], counts[few])
    medians[few & np.isnan(folded)] = np.nan  # a gap has no vote

    shared = np.where(few, medians, np.clip(0, low, high))
    plain = PLAIN * observed_median(np.abs(swings))[:, None, None]
    counts_as_season = (foretells[:, None, None] | (np.abs(shared) > plain)) & is_repeated[:, None, None]
    # A job that comes at this step in only half of the cycles is not missing from the other half.
    reliable = np.where(np.abs(medians - shared) > plain, shared, medians)
    season = _carried_on(np.where(counts_as_season, reliable, 0))
    own_shares = np.where(np.isnan(folded), np.nan, few / np.maximum(counts, 1))
    return Season(
        values=size * np.take_along_axis(season.reshape(len(values), -1), places, axis=1),
        own_share=np.where(foretells, observed_mean(own_shares, axis=(1, 2)), 0),
    )


def _with_casting_votes(around: Floats, own: Floats, counts: Ints) -> Floats:
    """Two cycles that disagree need a third to decide, so too few are joined by the value itself and then by 0."""
    return observed_median(np.column_stack([around, own, np.where(counts == 1, 0, np.nan)]))


def _carried_on(season: Floats) -> Floats:
    """Deep in a long gap, such as an outage, the last cycle that had a season stands in."""
    by_phase = season.swapaxes(1, 2)
    return filled(by_phase.reshape(-1, season.shape[1])).reshape(by_phase.shape).swapaxes(1, 2)


def _folded(values: Floats, places: Ints, period: int) -> Floats:
    """(series, cycles, period)"""
    folded = np.full((len(values), (places.max() // period + 1) * period), np.nan, values.dtype)
    series, steps = np.nonzero(~np.isnan(values))
    folded[series, places[series, steps]] = values[series, steps]
    return folded.reshape(len(values), -1, period)


def _neighbours(folded: Floats, cycle_counts: Ints) -> Floats:
    """The same step of the nearest other cycles: (series, cycles, period, neighbours)."""
    cycles = np.arange(folded.shape[1])
    count = min(NEIGHBOURS, max(len(cycles) - 1, FEWEST_NEIGHBOURS))
    last_firsts = np.maximum(cycle_counts - 1 - NEIGHBOURS, 0)
    firsts = np.clip(cycles - NEIGHBOURS // 2, 0, last_firsts[:, None])
    others = firsts[..., None] + np.arange(count)
    others += others >= cycles[:, None]
    padded = np.pad(folded, ((0, 0), (0, FEWEST_NEIGHBOURS), (0, 0)), constant_values=np.nan)
    return np.ascontiguousarray(padded[np.arange(len(folded))[:, None, None], others].swapaxes(2, 3))


def _loss(errors: Floats) -> Floats:
    """Roots, so that an event does not decide."""
    return observed_mean(np.sqrt(np.abs(errors)), axis=(1, 2))
