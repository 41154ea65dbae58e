"""How much held-out errors can tell, and what could be known of them at each cutoff."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, even_indices, observed_mean, ratio
from foretell.core.arrays.ragged import position_keys
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.zeros import LONGEST_SEASON, VIEWS_AT_ONCE, closed

# Where among the cutoffs weights and intervals are learned again. Early on, each new error teaches the most.
RELEARNED_AT = (0, 1 / 16, 1 / 4, 1 / 2)
STILL_STEPS = 12  # beyond two seasons, for which a series must not move to count as standing still
CORRELATED_SERIES = 64  # the sample in which it is measured how series move together
CORRELATED_STEPS = 200
FEWEST_SHARED_STEPS = 8
ODD_SERIES = 4.0  # times the median series' scaled error, which is the most that one series counts for


def prequential(history: History, actual: Floats, forecast: Callable[[Floats, Ints], Forecast]) -> Forecast:
    """`forecast(known, views)` learns from the actual values given. No view gets any from after its cutoff."""
    offsets = history.lengths - history.trained
    cutoffs = np.unique(offsets)
    firsts = np.unique(cutoffs[np.ceil(np.array(RELEARNED_AT) * (len(cutoffs) - 1)).astype(np.int64)])
    positions = offsets[:, None] + np.arange(actual.shape[1])
    stages = [np.flatnonzero((first <= offsets) & (offsets < stop)) for first, stop in pairwise([*firsts, np.inf])]
    parts = [
        forecast(np.where((positions < first)[..., None], actual, np.nan), views)
        for first, views in zip(firsts, stages, strict=True)
    ]
    return Forecast.joined(parts).take(np.argsort(np.concatenate(stages)))


def informative_actuals(history: History, actual: Floats) -> Floats:
    """The actual values, with NaN where a series has stood still or is closed, unless its training part did too.

    Any model is exact there, which would pass for evidence that the other series' intervals are too wide.
    """
    training, _ = history.training()
    if _stands_still(training).all():
        return actual
    return np.where(_stands_still(history)[:, None] | closed(history, np.arange(actual.shape[1])), np.nan, actual)


def _stands_still(history: History) -> Bools:
    length = min(2 * history.season, LONGEST_SEASON) + STILL_STEPS
    windows = (part.window(length) for part in history.batches(4 * VIEWS_AT_ONCE))
    return np.concatenate([np.fmin.reduce(each, axis=1) == np.fmax.reduce(each, axis=1) for each in windows])


def independent_windows(history: History, actual: Floats) -> float:
    """About how many forecasts that neither overlap in time nor move together these are worth."""
    seen = np.asarray((~np.isnan(actual)).any(axis=2))
    if not seen.any():
        return 0.0
    horizon = int(seen.any(axis=0).sum())
    series = _series_of(history)
    places = position_keys(series[:, None], history.lengths[:, None] + np.arange(actual.shape[1]))
    windows = len(np.unique(places[seen])) / horizon * history.width
    count = len(np.unique(series[seen.any(axis=1)])) * history.width
    # The sizes of two errors are correlated as the square of the errors themselves.
    return windows / (1 + (count - 1) * squared_correlation(history))


def squared_correlation(history: History) -> float:
    """The mean over pairs of series, of their surprises in the training part, less what chance alone would give."""
    earliest_first = np.argsort(history.lengths, kind="stable")
    _, first = np.unique(_series_of(history)[earliest_first], return_index=True)
    views = history.take(earliest_first[first[even_indices(len(first), CORRELATED_SERIES)]])
    single = views.rewound(views.lengths - views.trained).compact().univariate()
    sample = single.take(even_indices(len(single), CORRELATED_SERIES))
    season = history.season if 3 * history.season <= np.median(sample.lengths) else 0
    changes = np.diff(sample.window(CORRELATED_STEPS + season)[..., 0], axis=1)
    if season > 1:
        changes = changes[:, season:] - changes[:, :-season]
    # Signs are not swayed by a wild value, and their correlation gives a normal's by Sheppard's formula.
    signs = np.nan_to_num(np.sign(changes - observed_mean(changes, axis=1)[:, None]))
    shared = np.abs(signs) @ np.abs(signs).T
    usable = (shared >= FEWEST_SHARED_STEPS) & ~np.eye(len(signs), dtype=bool)
    if not usable.any():
        return 0.0
    half = signs.shape[1] - int(np.median(shared[usable])) // 2
    # Chance correlations differ between two stretches of time, so only a lasting one survives in their product.
    early, late = (ratio(part @ part.T, np.abs(part) @ np.abs(part).T, 0.0) for part in np.split(signs, [half], axis=1))
    of_signs = np.sqrt(max(float((early * late)[usable].mean()), 0.0))
    return float(np.sin(np.pi / 2 * of_signs) ** 2)


def series_shares(history: History, sizes: Floats) -> Floats:
    """How much each view counts, up to 1, so that an odd series does not decide for the rest: (views, targets).

    `sizes` are scaled absolute errors, (views, steps, targets).
    """
    groups = _series_of(history)[:, None] * history.width + np.arange(history.width)
    seen = ~np.isnan(sizes)
    totals = np.bincount(groups.ravel(), np.sum(sizes, axis=1, where=seen).ravel())
    means = ratio(totals, np.bincount(groups.ravel(), seen.sum(axis=1).ravel()), 0.0)
    if not (means > 0).any():
        return np.ones(groups.shape)
    usual = np.quantile(means[means > 0], 0.5, method="lower")
    # The further a series lies past the limit, the nearer it comes to counting as a usual one.
    shares = np.maximum(ratio(ODD_SERIES * usual, means, 1.0) ** 2, ratio(usual, means, 1.0))
    return np.asarray(np.minimum(shares, 1)[groups])


def _series_of(history: History) -> Ints:
    """Each view's series, from 0. They are told by name, since screening shows some views a copy of their own."""
    return np.unique(history.names, return_inverse=True)[1]


def step_groups(horizon: int, growth: int) -> list[slice]:
    """Steps of the horizon in groups that lengthen, since far steps are alike. The last is no mere remnant."""
    edges = [growth**power for power in range(1, 32) if 1.5 * growth**power <= horizon]
    return [slice(start, stop) for start, stop in pairwise([0, *edges, horizon])]


def over_steps(groups: list[slice], values: Floats, horizon: int) -> Floats:
    """A row for each group as a row for each step, on straight lines in the log of the step; level past the ends."""
    middles = np.log([(group.start + group.stop + 1) / 2 for group in groups])
    steps = np.log(np.arange(1, horizon + 1))
    return np.stack([np.interp(steps, middles, column) for column in values.T], axis=1)
