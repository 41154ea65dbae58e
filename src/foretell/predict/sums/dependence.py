"""How a model's held-out errors moved together, over steps and across series.

An error has a lasting part, which carries over from step to step, and a passing part, which does not. Each series has
its own share of the two, and each part has its own common factors: shops may share their good years and not their good
days.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, even_indices, observed_mean, ratio
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.model import State
from foretell.core.text.checksums import checksums
from foretell.predict.evidence import independent_windows, series_shares
from foretell.predict.prediction import Prediction
from foretell.predict.sums.factors import learn_loadings, typical_loadings
from foretell.predict.sums.marginals import Marginals
from foretell.predict.sums.persistence import PROCESSES, fit_mixture, mixed_correlation
from foretell.predict.sums.reconciliation import learn_shortfalls

# Without evidence. Errors that grow along the horizon are errors that last, and they always share one in the level.
PRIOR_PROCESSES = {"level": 0.3, "walk": 0.7}
PRIOR_LASTING = 0.08
PRIOR_PER_GROWTH = 1.1

# Independent forecasts at which the evidence counts for half: more believes chance less, and the data later.
PANEL_EVIDENCE = 1.0
GROWTH_EVIDENCE = 1.0  # weighed by the variance of the growth
OWN_EVIDENCE = 8.0

WILD = 3.0  # deviations, to which a larger error is cut
# These bound the time that every calibrated run spends here.
MOST_CELLS = 100_000
MOST_STEPS = 128
MOST_OBSERVATIONS = 256


@final
class Traits(NamedTuple):
    """Of some views: (views, targets, ...)."""

    lasting_share: Floats
    lasting_loadings: Floats
    passing_loadings: Floats
    shortfall: Floats

    def take(self, views: Ints) -> Traits:
        return Traits(*(each[views] for each in self))


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Dependence:
    processes: dict[str, float]  # their shares of the lasting part
    # A series that was not held out has this lasting share, plus so much for the growth of its intervals.
    lasting: float
    per_growth: float
    ids: Ints  # checksums of the names of those that were, sorted
    lasting_shares: Floats  # (ids, targets), NaN after a horizon of one step
    # These have a last row for any other series.
    lasting_loadings: Floats  # (ids + 1, targets, factors)
    passing_loadings: Floats
    shortfalls: Floats  # (ids + 1, targets) of subtotals, against their parts' sums

    @staticmethod
    def prior(width: int) -> Dependence:
        return Dependence(
            processes=dict(PRIOR_PROCESSES),
            lasting=PRIOR_LASTING,
            per_growth=PRIOR_PER_GROWTH,
            ids=np.zeros(0, np.uint32),
            lasting_shares=np.zeros((0, width), np.float32),
            lasting_loadings=np.zeros((1, width, 1), np.float32),
            passing_loadings=np.zeros((1, width, 1), np.float32),
            shortfalls=np.zeros((1, width), np.float32),
        )

    @staticmethod
    def learn(prediction: Prediction, views: History, actual: Floats, hierarchy: Hierarchy | None = None) -> Dependence:
        """Subtotals move with their parts as a matter of course, so the factors are learned without them."""
        # A forecast with nothing to compare it with may be from a later cutoff, which must teach nothing.
        scored = np.flatnonzero(~np.isnan(actual - prediction.forecast.mean).all(axis=(1, 2)))
        if not len(scored):
            return Dependence.prior(views.width)
        errors = _Errors.of(prediction, views, actual, scored)
        processes, lasting, per_growth, lasting_shares = _over_steps(errors)
        is_leaf = np.ones(len(errors.ids), bool)
        shortfalls = np.zeros((len(errors.ids) + 1, views.width), np.float32)
        if hierarchy is not None:
            shortfalls[errors.series] = learn_shortfalls(hierarchy, errors.views, errors.in_units)[errors.views.series]
            is_leaf[errors.series] = ~hierarchy.is_subtotal[errors.views.series]
        if not is_leaf.any():
            return Dependence.prior(views.width)
        lasting_loadings, passing_loadings = _across_series(
            errors, is_leaf, float(np.nan_to_num(lasting_shares[is_leaf]).mean())
        )
        return Dependence(
            processes=processes,
            lasting=lasting,
            per_growth=per_growth,
            ids=errors.ids,
            lasting_shares=lasting_shares.astype(np.float32),
            lasting_loadings=lasting_loadings,
            passing_loadings=passing_loadings,
            shortfalls=shortfalls,
        )

    def traits(self, history: History, marginals: Marginals) -> Traits:
        wanted = checksums(history.names)
        is_known = np.isin(wanted, self.ids)
        rows = np.where(is_known, np.searchsorted(self.ids, wanted), len(self.ids))
        shares = np.clip(self.lasting + self.per_growth * _growth(marginals.variance), 0, 1)
        own = np.append(self.lasting_shares, np.full((1, history.width), np.nan), axis=0)[rows]
        return Traits(
            np.where(np.isnan(own), shares, own),
            self.lasting_loadings[rows],
            self.passing_loadings[rows],
            self.shortfalls[rows],
        )

    def state(self) -> State:
        return asdict(self)

    @staticmethod
    def restore(state: State) -> Dependence:
        dependence = Dependence(**state)
        if not dependence.processes or not dependence.processes.keys() <= PROCESSES.keys():
            raise ValueError("its errors follow an unknown process")
        rows, width = dependence.lasting_shares.shape
        shapes = {each.shape[:-1] for each in (dependence.lasting_loadings, dependence.passing_loadings)}
        if rows != len(dependence.ids) or shapes | {dependence.shortfalls.shape} != {(rows + 1, width)}:
            raise ValueError("its series and their errors differ in number")
        return dependence


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class _Errors:
    """Held-out errors on the scale of normal scores."""

    views: History
    in_units: Floats  # (views, steps, targets) the errors as they were
    scores: Floats  # (views, steps, targets), 0 where there is no value
    # How much of its score a value tells: 1 for a normal, little for a count that is mostly zero, and 0 for a gap.
    reliability: Floats
    growth: Floats  # (views, targets)
    ids: Ints
    series: Ints  # (views,) into `ids`
    rounds: Ints  # (views,) from 0
    windows: float  # forecasts of one series that do not overlap
    evidence: float  # independent forecasts of them all

    @staticmethod
    def of(prediction: Prediction, views: History, actual: Floats, scored: Ints) -> _Errors:
        offsets = views.lengths - views.trained
        cutoffs = np.unique(offsets[scored])
        affordable = MOST_CELLS * len(cutoffs) // (len(scored) * actual[0].size)
        cutoffs = cutoffs[even_indices(len(cutoffs), max(affordable, 2))]
        chosen = scored[np.isin(offsets[scored], cutoffs)]
        views = views.take(chosen)
        actual = actual[chosen]
        marginals = Marginals.of(prediction.take(chosen), np.zeros((len(chosen), views.width), bool))

        scores = ratio((actual - marginals.mean) * marginals.slope, marginals.variance)
        shares = series_shares(views, np.abs(scores))[:, None]
        seen = ~np.isnan(scores)
        steps = max(int(seen.any(axis=(0, 2)).sum()), 1)
        ids, series = np.unique(checksums(views.names), return_inverse=True)
        return _Errors(
            views=views,
            in_units=actual - marginals.mean,
            scores=np.where(seen, scores.clip(-WILD, WILD) * shares, 0.0),
            reliability=np.where(seen, ratio(marginals.slope**2, marginals.variance, 0.0) * shares, 0.0),
            growth=_growth(marginals.variance),
            ids=ids,
            series=series,
            rounds=np.searchsorted(cutoffs, offsets[chosen]),
            windows=1 + float(np.minimum(np.diff(cutoffs) / steps, 1).sum()),
            evidence=independent_windows(views, actual),
        )

    def by_series(self, values: Floats) -> Floats:
        """From (views, targets) to sums of (ids, targets)."""
        return np.stack([np.bincount(self.series, column, len(self.ids)) for column in values.T], axis=1)


class _Persistence(NamedTuple):
    """As the fields of `Dependence`."""

    processes: dict[str, float]
    lasting: float
    per_growth: float
    lasting_shares: Floats


def _growth(variance: Floats) -> Floats:
    """The power of the step by which variance grows: 0 for noise about a level, 1 for a random walk."""
    logs = np.log(np.where(variance > 0, variance, np.nan))
    steps = np.where(variance > 0, np.log(np.arange(1, variance.shape[1] + 1))[:, None], np.nan)
    steps = steps - observed_mean(steps, axis=1)[:, None]
    return np.clip(ratio(np.nansum(steps * logs, axis=1), np.nansum(steps**2, axis=1), 0.0), 0, 1)


def _over_steps(errors: _Errors) -> _Persistence:
    horizon = errors.scores.shape[1]
    season = errors.views.season
    growth = errors.by_series(errors.growth) / errors.by_series(np.ones(errors.growth.shape))
    if horizon == 1:
        return _Persistence(dict(PRIOR_PROCESSES), PRIOR_LASTING, PRIOR_PER_GROWTH, np.full(growth.shape, np.nan))
    steps = even_indices(horizon, MOST_STEPS)
    early, late = (steps[each] + 1 for each in np.triu_indices(len(steps), 1))
    prior_share = np.minimum(PRIOR_LASTING + PRIOR_PER_GROWTH * growth, 1).mean()
    prior = prior_share * mixed_correlation(PRIOR_PROCESSES, early, late, season)
    found = _correlations(errors, steps)
    trust = errors.evidence / (errors.evidence + PANEL_EVIDENCE)
    shares = fit_mixture(np.where(np.isnan(found), prior, trust * found + (1 - trust) * prior), early, late, season)
    mean_share = sum(shares.values())
    processes = {name: share / mean_share for name, share in shares.items()} or dict(PRIOR_PROCESSES)

    # Series differ first by their growth, and then by what their own errors show beyond that.
    correlation = float(mixed_correlation(processes, early, late, season).mean())
    excess, weights = _excess_shares(errors, np.full(growth.shape, mean_share), correlation)
    usual_growth = float(ratio(np.sum(weights * growth), weights.sum(), growth.mean()))
    apart = growth - usual_growth
    covariance = np.sum(weights * apart * excess) + GROWTH_EVIDENCE * PRIOR_PER_GROWTH
    per_growth = max(float(covariance / (np.sum(weights * apart**2) + GROWTH_EVIDENCE)), 0.0)
    expected = np.clip(mean_share + per_growth * apart, 0, 1)
    excess, _ = _excess_shares(errors, expected, correlation)
    excess -= ratio(np.sum(weights * excess), weights.sum(), 0.0)  # what all series show is in the mean already
    own = np.clip(expected + excess * weights / (weights + OWN_EVIDENCE), 0, 1)
    return _Persistence(processes, mean_share - per_growth * usual_growth, per_growth, own)


def _correlations(errors: _Errors, steps: Ints) -> Floats:
    """Between each pair of these steps, over all series; NaN for a pair that no forecast has."""
    scores = errors.scores[:, steps].swapaxes(1, 2).reshape(-1, len(steps))
    reliability = errors.reliability[:, steps].swapaxes(1, 2).reshape(-1, len(steps))
    deviations = np.sqrt(ratio(np.sum(scores**2, axis=0), reliability.sum(axis=0)))
    covariances = ratio(scores.T @ scores, reliability.T @ reliability)
    return ratio(covariances, np.outer(deviations, deviations))[np.triu_indices(len(steps), 1)].clip(-1, 1)


def _excess_shares(errors: _Errors, expected: Floats, correlation: float) -> tuple[Floats, Floats]:
    """How much more of each series' errors lasted than was expected, and the independent forecasts that show it.

    `correlation` is the mean between two steps of the lasting part. All are (ids, targets).
    """

    def over_pairs(values: Floats) -> Floats:
        return errors.by_series(values.sum(axis=1) ** 2 - np.sum(values**2, axis=1))

    horizon = errors.scores.shape[1]
    pairs = over_pairs(errors.reliability)
    squares = errors.by_series(np.sum(errors.scores**2, axis=1))
    reliability = errors.by_series(errors.reliability.sum(axis=1))
    lasting_variance = ratio(over_pairs(errors.scores), pairs * correlation, 0.0)
    excess = ratio(
        lasting_variance - expected * ratio(squares, reliability, 0.0), ratio(squares.sum(), reliability.sum()), 0.0
    )
    forecasts = pairs / (horizon * (horizon - 1))
    return excess, forecasts * errors.windows / (errors.rounds.max() + 1)


def _across_series(errors: _Errors, is_leaf: Bools, lasting_share: float) -> tuple[Floats, Floats]:
    """The loadings of the lasting part and of the passing part.

    A forecast's errors are split into waves over its steps, which are nearly independent. The passing part is alike in
    every wave, so what a wave has beyond that is the lasting part's.
    """
    horizon = errors.scores.shape[1]
    orders = np.arange(min(horizon, MOST_STEPS))
    cosines = np.cos(np.pi * np.outer(np.arange(horizon) + 0.5, orders) / horizon)
    waves = np.einsum("vst,sw->vtw", errors.scores, cosines / np.linalg.norm(cosines, axis=0), optimize=True)
    power = np.mean(waves**2, axis=(0, 1))
    passing = np.clip(ratio((1 - lasting_share) * np.mean(errors.scores**2), power, 1.0), 0, 1)
    by_round = np.zeros((len(errors.ids), errors.views.width, errors.rounds.max() + 1, len(orders)))
    by_round[errors.series, :, errors.rounds] = ratio(waves, np.sqrt(power), 0.0)
    if horizon == 1:  # nothing tells the parts apart
        passing = np.full(1, 0.5)
    return _loadings(by_round, 1 - passing, errors.windows, is_leaf), _loadings(
        by_round, passing, errors.windows, is_leaf
    )


def _loadings(waves: Floats, shares: Floats, windows: float, is_leaf: Bools) -> Floats:
    """Of the part that has these shares of the waves, which are (ids, targets, rounds, waves)."""
    _, width, rounds, _ = waves.shape
    # Overlapping forecasts tell little more than those that do not overlap.
    kept_rounds = even_indices(rounds, max(int(2 * windows), MOST_OBSERVATIONS // len(shares)))
    strongest = np.argsort(-shares, kind="stable")[: max(MOST_OBSERVATIONS // len(kept_rounds), 1)]
    weights = shares[strongest] + 1e-9
    observations = waves[is_leaf][:, :, kept_rounds][..., strongest] * weights
    independent = windows * np.sum(weights**2) ** 2 / np.sum(weights**4)
    found = learn_loadings(observations.reshape(int(is_leaf.sum()) * width, -1), independent)
    found = found.reshape(int(is_leaf.sum()), width, -1)

    loadings = np.empty((len(is_leaf) + 1, *found.shape[1:]), np.float32)
    loadings[:] = np.stack([typical_loadings(found[:, target]) for target in range(width)])
    loadings[np.flatnonzero(is_leaf)] = found
    return loadings
