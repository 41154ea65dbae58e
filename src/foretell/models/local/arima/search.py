"""Chooses each series' orders by AICc, in steps as Hyndman and Khandakar (2008) do, and estimates their parameters.

Every series takes its steps at the same time, and each candidate starts from the parameters of the best so far.
"""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.models.local.arima.likelihood import Likelihood
from foretell.models.local.arima.optimiser import minimise

# Orders are rows of p, q, P and Q. The last start finds the cycles that no single term shows.
_STARTS = np.array([(0, 0, 0, 0), (1, 0, 1, 0), (0, 1, 0, 1), (2, 2, 0, 0)])
_MOVES = np.concatenate([np.eye(4, dtype=np.int64), -np.eye(4, dtype=np.int64)])
_ROUGH = 0.05  # of the AICc: near enough to the best parameters to compare orders
_FINE = 1e-5
_STEEPEST_START = 1.3  # an angle at the edge has no gradient, so one that is carried over starts this far inside


@final
class Estimate(NamedTuple):
    orders: Ints  # (series, 4)
    points: Floats  # (series, angles)
    aicc: Floats  # (series,) infinite for a series that is too short for any of its orders


def search(likelihood: Likelihood, lowest: Ints, highest: Ints) -> Estimate:
    """The best orders between the bounds, which are (series, 4), with rough parameters."""
    count = len(lowest)
    family = likelihood.family
    best = Estimate(lowest.copy(), np.zeros((count, family.highest.sum())), np.full(count, np.inf))
    shape = (count, *(family.highest + 1))
    tried = np.zeros(0, dtype=np.int64)
    moving = np.arange(count)
    proposed = np.broadcast_to(_STARTS[:, None], (len(_STARTS), *lowest.shape))
    while True:
        allowed = proposed.clip(lowest[moving], highest[moving])
        keys = np.setdiff1d(np.ravel_multi_index((moving, *np.moveaxis(allowed, -1, 0)), shape), tried)
        if not len(keys):
            return best
        tried = np.concatenate([tried, keys])
        series, *columns = np.unravel_index(keys, shape)
        start = best.points[series].clip(-_STEEPEST_START, _STEEPEST_START)
        found = _estimated(likelihood, series, np.column_stack(columns), start, _ROUGH)

        ranked = np.lexsort((found.aicc, series))
        winners = ranked[np.unique(series[ranked], return_index=True)[1]]
        winners = winners[found.aicc[winners] < best.aicc[series[winners]]]
        moving = series[winners]
        for kept, new in zip(best, found, strict=True):
            kept[moving] = new[winners]
        proposed = best.orders[moving] + _MOVES[:, None]


def refined(likelihood: Likelihood, series: Ints, rough: Estimate) -> Estimate:
    """The likeliest parameters of these series, for the orders that they have."""
    return _estimated(likelihood, series, rough.orders[series], rough.points[series], _FINE)


def _estimated(likelihood: Likelihood, series: Ints, orders: Ints, start: Floats, tolerance: float) -> Estimate:
    free = likelihood.family.free(orders)
    angles = free.sum(axis=1)

    def aicc(problems: Ints, points: Floats) -> Floats:
        return likelihood.aicc(series[problems], points, angles[problems])

    curvature = 2.0 * np.maximum(likelihood.count[series], 1)  # each value tells about one unit of each angle
    return Estimate(orders, *minimise(aicc, start * free, free, curvature, tolerance))
