"""The same cycles a year before, and those that came next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.models.pretrained.long.folding import WEEK
from foretell.models.pretrained.long.reading.cycles import Cycles, centred_levels, sampled
from foretell.models.pretrained.long.reading.statistics import TINY, earlier, row_means, weighted_means

_FARTHEST = 30  # in the network's units, so that a wild value a year ago stays small
_SLOPE_LAG = 5  # cycles; over fewer, two centred means share most of their values
_LEAST_VARIANCE = 1e-3  # in the network's units; below it, neither a correlation nor a ratio means anything


@final
@dataclass(frozen=True, eq=False)
class LastYear:
    """Cycle `ahead + age` is a year before this year's cycle of that age. What is not known is zero."""

    ahead: int
    values: Floats  # (series, cycles, phases) with the month's median for gaps
    coverage: Floats  # (series, cycles)
    levels: Floats  # (series, cycles) less the level a year before the cutoff
    anomalies: Floats  # (series, cycles) each cycle's mean less its level
    growth: Floats  # (series,) the level now, less that of a year before

    def past(self, array: Floats) -> Floats:
        return array[:, self.ahead :]

    def coming(self, cycles_ahead: Ints) -> tuple[Ints, Floats]:
        """Where the likes of these cycles are, (series, cycles ahead), and 1 for those that were seen."""
        index = self.ahead - 1 - cycles_ahead
        inside = np.maximum(index, 0)
        known = (index >= 0) & (np.take_along_axis(self.coverage, inside, axis=1) > 0)
        return inside, known.astype(np.float32)


def last_year_of(rows: Floats | None, cycles: Cycles) -> LastYear:
    count, _, period = cycles.values.shape
    if rows is None:
        nothing = np.zeros((count, cycles.count + 1), np.float32)
        return LastYear(1, np.zeros((*nothing.shape, period), np.float32), nothing, nothing, nothing, nothing[:, 0])
    scaled = (rows[:, ::-1] - cycles.origin[:, None]) / np.where(cycles.unit > 0, cycles.unit, np.inf)[:, None]
    values = np.clip(scaled, -_FARTHEST, _FARTHEST).astype(np.float32).reshape(count, -1, period)
    ahead = values.shape[1] - cycles.count
    seen = ~np.isnan(values)
    coverage = row_means(seen.astype(np.float32))
    # Without a level to measure from, the year is no guide.
    at_cutoff = ahead + WEEK // 2 - 1
    usable = coverage[:, ahead:at_cutoff].sum(axis=1) > 0
    means = row_means(np.where(seen, values, 0)) / (coverage + TINY)
    levels = centred_levels(means, coverage)
    level = levels[:, at_cutoff, None]
    month = cycles.profiles.month
    typical = level + month - row_means(month)[:, None]
    coverage *= usable[:, None]
    known = coverage > 0
    return LastYear(
        ahead=ahead,
        values=np.where(seen, values, typical[:, None]) * usable[:, None, None],
        coverage=coverage,
        levels=(levels - level) * known,
        anomalies=(means - levels) * known,
        growth=(cycles.levels[:, WEEK // 2] - level[:, 0]) * usable,
    )


def likeness(year: LastYear, cycles: Cycles) -> Floats:
    """How well last year has foretold this one's levels, slopes, odd cycles and shapes: (series, statistics)."""
    both = year.past(year.coverage) * cycles.coverage
    levels = year.past(year.levels)
    slopes = [each - earlier(each, _SLOPE_LAG) for each in (cycles.levels, levels)]
    anomalies = [cycles.means - cycles.levels, year.past(year.anomalies)]
    if cycles.folding.positions == WEEK:
        anomalies = [_less_weekdays(each, both, cycles.positions) for each in anomalies]
    shapes = [_odd_shapes(each, both) for each in (cycles.values, year.past(year.values))]
    statistics = [
        *_compared(cycles.levels, levels, both),
        *_compared(slopes[0], slopes[1], both * earlier(both, _SLOPE_LAG)),
        *_compared(anomalies[0], anomalies[1], both),
        *_compared(shapes[0], shapes[1], both.repeat(shapes[0].shape[1] // cycles.count, axis=1)),
        both.sum(axis=1) / (4 * WEEK),
        year.coverage.any(axis=1),
        np.arcsinh(year.growth),
    ]
    return np.stack(statistics, axis=1, dtype=np.float32)


def _less_weekdays(values: Floats, seen: Floats, weekdays: Ints) -> Floats:
    by_weekday = (weekdays[:, None] == np.arange(WEEK)).astype(np.float32)
    return np.asarray(values - weighted_means(values, seen, by_weekday)[:, weekdays])


def _odd_shapes(values: Floats, seen: Floats) -> Floats:
    """What each cycle has beyond its own mean and the mean shape: (series, values)."""
    shapes = sampled(values) - row_means(values)[..., None]
    mean_shape = seen[:, None] @ shapes / (seen.sum(axis=1)[:, None, None] + TINY)
    return np.asarray((shapes - mean_shape).reshape(len(values), -1))


def _compared(this_year: Floats, last_year: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """Their correlation, and the log of the ratio of their sizes."""
    shares = seen / (seen.sum(axis=1, keepdims=True) + TINY)

    def mean(values: Floats) -> Floats:
        return np.asarray(np.vecdot(values, shares))

    this_year = this_year - mean(this_year)[:, None]
    last_year = last_year - mean(last_year)[:, None]
    this_variance = mean(this_year**2) + _LEAST_VARIANCE
    last_variance = mean(last_year**2) + _LEAST_VARIANCE
    correlation = mean(this_year * last_year) / np.sqrt(this_variance * last_variance)
    return 2 * correlation, np.log(this_variance / last_variance) / 2
