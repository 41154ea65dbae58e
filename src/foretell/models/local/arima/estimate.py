"""From what was given of a model to the whole of it, for each series: differences, orders and parameters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats, Ints, ratio
from foretell.models.local.arima.differencing import differenced, ordinary_differences, seasonal_differences
from foretell.models.local.arima.likelihood import Family, Likelihood
from foretell.models.local.arima.regression import Regression, regress
from foretell.models.local.arima.search import refined, search

_HIGHEST = (3, 3, 1, 1)  # the p, q, P and Q that the search goes up to; higher ones took longer and gained nothing
_FEWEST_CYCLES = 2  # that differencing must leave, for seasonal orders to be searched


@final
class Orders(NamedTuple):
    """Each is given, or None to have it chosen."""

    ar: int | None = None
    differences: int | None = None
    ma: int | None = None


@final
@dataclass(frozen=True, kw_only=True)
class Given:
    ordinary: Orders
    seasonal: Orders
    period: int
    constant: bool | None

    @property
    def terms(self) -> tuple[int | None, ...]:
        """p, q, P and Q."""
        return self.ordinary.ar, self.ordinary.ma, self.seasonal.ar, self.seasonal.ma

    @property
    def highest(self) -> Ints:
        return np.array([most if order is None else order for order, most in zip(self.terms, _HIGHEST, strict=True)])


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Solution:
    family: Family
    orders: Ints  # (series, 4) p, q, P and Q
    points: Floats  # (series, angles)
    origin: Floats  # (series,) taken from the values, so that a high level loses no precision
    regression: Regression  # on the constant and the known columns
    variance: Floats  # (series,) of a shock; NaN for a series that is too short

    def effects(self, known: Floats, rows: Ints) -> Floats:
        """What the errors are added to: (time, series). `rows` counts from the first that was estimated from."""
        return self.origin + self.regression.fitted(_with_constant(known, rows, self.family))

    def described(self, series: int) -> str:
        """As textbooks write it, such as "(0,1,1)(0,1,1)[12]" or "(1,1,0) with drift"."""
        family = self.family
        ar, ma, seasonal_ar, seasonal_ma = self.orders[series]
        text = f"({ar},{family.ordinary[series]},{ma})"
        if seasonal_ar or family.seasonal[series] or seasonal_ma:
            text += f"({seasonal_ar},{family.seasonal[series]},{seasonal_ma})[{family.period}]"
        has_drift = family.lost[series] and self.regression.coefficients[0, series]
        return f"{text} with drift" if has_drift else text


def estimate(given: Given, values: Floats, known: Floats, lengths: Ints, pulse: Callable[[], None]) -> Solution:
    """`values` is (time, series) and spans about one, with NaN in gaps; `known` is (time, columns, series)."""
    seen = ~np.isnan(values)
    origin = np.nan_to_num(np.fmin.reduce(values))
    family = _family(given, _unexplained(values - origin, known), lengths)
    differences = family.ordinary + family.seasonal
    if given.constant is False:
        origin = np.where(differences == 0, 0.0, origin)
    columns = _with_constant(known, np.arange(len(values))[:, None], family)
    optional = np.full(columns.shape[1:], None in given.ordinary)
    if given.constant is None:  # always a mean, a drift if it pays, and never a trend that bends
        optional[0] = differences == 1
        columns[:, 0] *= differences <= 1
    else:
        optional[0] = False
        columns[:, 0] *= given.constant
    rows = np.concatenate([columns, np.nan_to_num(values - origin)[:, None]], axis=1)
    exact = Likelihood(family=family, rows=rows, seen=seen, optional=optional, pulse=pulse)
    quick = exact.of_differences()
    rough = search(quick, *_bounds(given, quick.count))

    points = rough.points.copy()
    regression = Regression.blank(len(optional), len(lengths))
    variance = np.full(len(lengths), np.nan)
    has_gaps = seen.sum(axis=0) < lengths
    for likelihood, chosen in ((quick, ~has_gaps), (exact, has_gaps)):
        series = np.flatnonzero(chosen & (likelihood.count > 0))
        if len(series):
            best = refined(likelihood, series, rough)
            points[series] = best.points
            found = likelihood.fit(series, best.points).regression
            regression.put(series, found)
            freedom = likelihood.count[series] - best.orders.sum(axis=1) - found.used
            variance[series] = np.where(np.isfinite(best.aicc), ratio(found.squares, freedom), np.nan)
    return Solution(
        family=family, orders=rough.orders, points=points, origin=origin, regression=regression, variance=variance
    )


def _with_constant(known: Floats, rows: Ints, family: Family) -> Floats:
    """A first column that differencing turns into a constant."""
    constant = rows.astype(float) ** (family.ordinary + family.seasonal)
    return np.concatenate([constant[:, None], known], axis=1)


def _unexplained(values: Floats, known: Floats) -> Floats:
    """By ordinary least squares, which is near enough to choose the differences by."""
    if not known.size:
        return values
    seen = ~np.isnan(values)
    columns = np.concatenate([np.ones_like(values)[:, None], known], axis=1)
    rows = np.where(seen[:, None], np.concatenate([columns, values[:, None]], axis=1), 0.0)
    return values - regress(rows, seen.sum(axis=0), np.zeros(columns.shape[1:], dtype=bool)).fitted(columns)


def _family(given: Given, values: Floats, lengths: Ints) -> Family:
    if given.seasonal.differences is None:
        seasonal = seasonal_differences(values, lengths, given.period)
    else:
        seasonal = np.full_like(lengths, given.seasonal.differences)
    if given.ordinary.differences is None:
        ordinary = ordinary_differences(differenced(values, seasonal, given.period), seasonal)
    else:
        ordinary = np.full_like(lengths, given.ordinary.differences)
    return Family(highest=given.highest, period=given.period, ordinary=ordinary, seasonal=seasonal)


def _bounds(given: Given, count: Ints) -> tuple[Ints, Ints]:
    """The lowest and the highest p, q, P and Q of each series, given how many values differencing leaves it."""
    lowest = np.tile([order or 0 for order in given.terms], (len(count), 1))
    is_fixed = np.array([False, False, True, True]) & (count < _FEWEST_CYCLES * given.period)[:, None]
    return lowest, np.where(is_fixed, lowest, given.highest)
