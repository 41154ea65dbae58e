"""The likelihood of a regression with ARIMA errors, with the regression and the shocks' variance solved for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.core.arrays.ragged import batches_by_length, offsets_of
from foretell.models.local.arima.differencing import differenced
from foretell.models.local.arima.filter import UNKNOWN, FirstColumn, FullCovariance, Process, states
from foretell.models.local.arima.polynomials import differences, from_partials, product, spaced
from foretell.models.local.arima.regression import Regression, regress
from foretell.models.local.averaging import total

_LARGEST_PARTIAL = 0.9999  # short of a unit root, at which an autoregression has no stationary variance
_BATCH_VALUES = 40_000  # in the states of a batch, so that they stay in the processor's cache


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Family:
    """The processes that some series may have. A point is one of them: a row of angles, for p, q, P and Q in turn.

    Each angle's sine is a partial autocorrelation. So every point is stationary and invertible, a best fit on the edge
    is an ordinary minimum, and each value seen tells about as much of any angle, wherever it lies.
    """

    highest: Ints  # (4,) the angles that a point has for each of p, q, P and Q; those past its orders are zero
    period: int
    ordinary: Ints  # (series,) differences
    seasonal: Ints

    @property
    def lost(self) -> Ints:
        """The values that differencing takes from each series."""
        return self.ordinary + self.period * self.seasonal

    @cached_property
    def terms(self) -> tuple[Ints, Ints]:
        """For each angle, which of the four polynomials it belongs to, and its order there."""
        kinds = np.repeat(np.arange(len(self.highest)), self.highest)
        return kinds, np.arange(len(kinds)) - offsets_of(self.highest)[kinds] + 1

    def free(self, orders: Ints) -> Bools:
        """The angles that these orders have: from (batch, 4) to (batch, angles)."""
        kinds, ranks = self.terms
        return ranks <= orders[:, kinds]

    def process(self, series: Ints, points: Floats) -> Process:
        partials = np.split(_LARGEST_PARTIAL * np.sin(points.T, order="C"), offsets_of(self.highest)[1:-1])
        ar, ma, seasonal_ar, seasonal_ma = map(from_partials, partials)
        return Process(
            product(ar, spaced(seasonal_ar, self.period)),
            product(ma, spaced(seasonal_ma, self.period)),
            product(differences(self.ordinary[series], 1), differences(self.seasonal[series], self.period)),
        )

    def batches(self, series: Ints, points: Floats, cost: Callable[[Ints], Ints]) -> Iterator[tuple[Ints, Process]]:
        """Some of the points at a time, with states of a like size, given how many values a state of a size takes."""
        kinds, ranks = self.terms
        orders = (np.max(ranks * (points != 0), axis=1, initial=0, where=kinds == kind) for kind in range(4))
        ar, ma, seasonal_ar, seasonal_ma = orders
        sizes = np.maximum(ar + self.period * seasonal_ar + self.lost[series], ma + self.period * seasonal_ma + 1)
        for batch in batches_by_length(cost(sizes), _BATCH_VALUES, len(points)):
            yield batch, self.process(series[batch], points[batch])


@final
class Fit(NamedTuple):
    deviance: Floats  # (batch,) minus twice the log likelihood, up to a term that depends on the count alone
    regression: Regression  # whose squares are those of the shocks


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Likelihood:
    """Of some series, each of which is the last of its columns. The others are what it is regressed on."""

    family: Family
    rows: Floats  # (time, columns + 1, series) finite
    seen: Bools  # (time, series)
    optional: Bools  # (columns, series) those that are left out unless they lower the AIC
    pulse: Callable[[], None]
    skips_gaps: bool = False  # takes the error at a gap as zero, which is quick, but exact only where there is no gap

    @cached_property
    def count(self) -> Ints:
        return np.asarray(self.seen.sum(axis=0) - self.family.lost)

    def of_differences(self) -> Likelihood:
        """The same for series without gaps, and many times quicker."""
        family = self.family
        rows = np.where(self.seen[:, None], self.rows, np.nan)
        rows = differenced(differenced(rows, family.seasonal, family.period), family.ordinary, 1)
        # The rows that are lost go round to the end, so that each series starts with its first difference.
        moved = (np.arange(len(rows))[:, None] + family.lost) % len(rows)
        rows = np.take_along_axis(rows, moved[:, None], axis=0)[: max(len(rows) - family.lost.min(), 1)]
        none = np.zeros_like(family.ordinary)
        stationary = replace(family, ordinary=none, seasonal=none)
        return replace(self, family=stationary, rows=np.nan_to_num(rows), seen=~np.isnan(rows[:, -1]), skips_gaps=True)

    def fit(self, series: Ints, points: Floats) -> Fit:
        whole = Regression.blank(len(self.optional), len(series))
        deviance = np.empty(len(series))
        for batch, process in self.family.batches(series, points, self._cost):
            deviance[batch], regression = self._fit(series[batch], process)
            whole.put(batch, regression)
        return Fit(deviance, whole)

    def aicc(self, series: Ints, points: Floats, angles: Ints) -> Floats:
        """Given how many angles are free at each point. Infinite where the values are too few for them."""
        deviance, regression = self.fit(series, points)
        count = self.count[series]
        parameters = angles + regression.used + 1  # and the variance
        aicc = deviance + ratio(2 * parameters * count, count - parameters - 1, np.inf)
        return np.where(np.isfinite(aicc), aicc, np.inf)

    def _cost(self, sizes: Ints) -> Ints:
        covariances = 0 if self.skips_gaps else sizes**2
        return np.asarray(sizes * self.rows.shape[1] + covariances)

    def _fit(self, series: Ints, process: Process) -> Fit:
        errors = self.rows.take(series, axis=-1)
        seen = self.seen.take(series, axis=-1)
        covariance = FirstColumn(process) if self.skips_gaps else FullCovariance(process)
        expected = np.empty_like(errors)
        variances = np.empty(seen.shape)
        for row, state in enumerate(states(process, covariance, errors, seen, self.pulse)):
            expected[row] = state[0]
            variances[row] = covariance.with_value[0]
        # The first sight of an unknown level is no error. Its variance is much the same at every point.
        is_error = seen & ((variances < UNKNOWN) | (self.family.lost[series] == 0))
        errors -= expected
        errors *= (is_error / np.sqrt(variances))[:, None]
        count = self.count[series]
        regression = regress(errors, count, self.optional[:, series])
        return Fit(count * np.log(regression.squares / count) + total(np.log(variances) * seen), regression)
