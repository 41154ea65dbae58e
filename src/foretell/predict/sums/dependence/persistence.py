"""How much of each series' error lasts from step to step, and by which processes."""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices, ratio
from foretell.predict.sums.dependence.errors import MOST_STEPS, Errors
from foretell.predict.sums.dependence.processes import fit_mixture, mixed_correlation

# Without evidence: errors that grow along the horizon are errors that last, and a little always does. Set by the
# coverage of totals, on made-up panels and on earlier windows of three hierarchies.
PRIOR_LASTING = 0.08
PRIOR_PER_GROWTH = 1.1
PRIOR_PROCESSES = {"level": 0.3, "walk": 0.7}

# Independent forecasts at which the evidence counts for half. More would follow chance less, and the data later.
PANEL_EVIDENCE = 1.0
GROWTH_EVIDENCE = 1.0  # each weighed by the square of how far its growth is from the usual
OWN_EVIDENCE = 8.0


@final
class Persistence(NamedTuple):
    """As the fields of `Dependence`."""

    processes: dict[str, float]
    lasting: float
    per_growth: float
    lasting_shares: Floats


def learn_persistence(errors: Errors) -> Persistence:
    horizon = errors.scores.shape[1]
    season = errors.views.season
    growth = errors.by_series(errors.growth) / errors.by_series(np.ones(errors.growth.shape))
    if horizon == 1:
        return Persistence(dict(PRIOR_PROCESSES), PRIOR_LASTING, PRIOR_PER_GROWTH, np.full(growth.shape, np.nan))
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
    return Persistence(processes, mean_share - per_growth * usual_growth, per_growth, own)


def _correlations(errors: Errors, steps: Ints) -> Floats:
    """Between each pair of these steps, over all series; NaN for a pair that no forecast has."""
    scores = errors.scores[:, steps].swapaxes(1, 2).reshape(-1, len(steps))
    reliability = errors.reliability[:, steps].swapaxes(1, 2).reshape(-1, len(steps))
    deviations = np.sqrt(ratio(np.sum(scores**2, axis=0), reliability.sum(axis=0)))
    covariances = ratio(scores.T @ scores, reliability.T @ reliability)
    return ratio(covariances, np.outer(deviations, deviations))[np.triu_indices(len(steps), 1)].clip(-1, 1)


def _excess_shares(errors: Errors, expected: Floats, correlation: float) -> tuple[Floats, Floats]:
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
    variance = ratio(squares, reliability, 0.0)
    usual_variance = ratio(squares.sum(), reliability.sum())
    excess = ratio(lasting_variance - expected * variance, usual_variance, 0.0)
    forecasts = pairs / (horizon * (horizon - 1))
    return excess, forecasts * errors.windows / (errors.rounds.max() + 1)
