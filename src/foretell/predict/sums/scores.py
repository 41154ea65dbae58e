"""Normal scores that move together as a model's errors did."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.core.hierarchy import Hierarchy
from foretell.predict.sums.dependence import Traits
from foretell.predict.sums.dependence.processes import mixed_draws, white
from foretell.predict.sums.marginals import Marginals

# From a generator and a number of series to (series, steps, draws).
_Noise: TypeAlias = Callable[[np.random.Generator, int], Floats]

VALUES_AT_ONCE = 1_000_000  # bounds the memory of the arrays in between
SWEEPS = 2  # over the groupings, each of which upsets the others a little
# How far a sweep moves a subtotal's spread, in logs, from that of its parts' sum to that of its own forecast. As in
# calibration, wider is believed sooner: on made-up panels that kept totals nearer their coverage.
TO_WIDER = 0.8
TO_NARROWER = 0.3
LEAST_SHARE = 0.1  # of a subtotal's variance that is left to move with its parts' scores


def draw_parts(
    traits: Traits,
    processes: dict[str, float],
    shape: tuple[int, int],
    season: int,
    common: np.random.Generator,
    own: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The lasting and the passing part, each of variance 1. `shape` is steps and draws.

    Series that are drawn apart move together if `common`, which draws the factors, starts alike for them.
    """
    horizon, draws = shape
    lasting = partial(mixed_draws, processes, horizon=horizon, draws=draws, season=season)
    passing = partial(white, horizon=horizon, draws=draws)
    return (
        _with_factors(traits.lasting_loadings, lasting, common, own),
        _with_factors(traits.passing_loadings, passing, common, own),
    )


def _with_factors(loadings: Floats, noise: _Noise, common: np.random.Generator, own: np.random.Generator) -> Floats:
    """(views, steps, targets, draws)"""
    views, width, count = loadings.shape
    rows = loadings.reshape(-1, count)
    factors = noise(common, count)
    scores = noise(own, len(rows))
    scores *= np.sqrt(np.maximum(1 - np.sum(rows**2, axis=1), 0))[:, None, None]
    scores += (rows @ factors.reshape(count, -1)).reshape(scores.shape)
    return np.ascontiguousarray(scores.reshape(views, width, *factors.shape[1:]).swapaxes(1, 2))


def combined(lasting: Floats, passing: Floats, lasting_share: Floats) -> Floats:
    """The parts, which are overwritten, as scores of variance 1."""
    share = lasting_share[:, None, :, None].astype(np.float32)
    lasting *= np.sqrt(share)
    passing *= np.sqrt(1 - share)
    lasting += passing
    return _standardised(lasting)


def fit_to_subtotals(
    lasting: Floats, passing: Floats, hierarchy: Hierarchy, leaves: Marginals, variances: Floats, shares: Floats
) -> None:
    """Changes how the leaves' parts move together, so that each subtotal's spread nears that of its own forecast.

    A short held-out part cannot show how the series of every group move together, but the group's own history does.
    `variances` and the lasting `shares` are of all the series; a subtotal whose variance is NaN has no say.
    """
    # What of a skewed value is not in line with its score is the leaf's own, and adds to any sum.
    unshared = hierarchy.added(np.maximum(leaves.variance - leaves.slope**2, 0))
    shared = np.maximum(variances - unshared, LEAST_SHARE * variances)
    lasting_variance = np.minimum(variances * shares[:, None], shared)
    leaf_shares = shares[hierarchy.leaves, None]
    _fit_part(lasting, hierarchy, leaves.slope * np.sqrt(leaf_shares), np.sqrt(lasting_variance))
    _fit_part(passing, hierarchy, leaves.slope * np.sqrt(1 - leaf_shares), np.sqrt(shared - lasting_variance))


def _fit_part(scores: Floats, hierarchy: Hierarchy, sizes: Floats, wanted: Floats) -> None:
    """Group by group, from the finest, the mean of the members' scores is made larger or smaller.

    `sizes` are the leaves' deviations in this part, and `wanted` those of all the series.
    """
    most = hierarchy.added(sizes)  # were the members wholly in step
    wanted_shares = np.minimum(ratio(wanted, most), 1)[..., None]
    at_once = max(VALUES_AT_ONCE // scores[:, 0].size, 1)
    for start in range(0, scores.shape[1], at_once):
        steps = slice(start, start + at_once)
        part = scores[:, steps]
        for _ in range(SWEEPS):
            for groups, members, matrix in hierarchy.groupings:
                weights = ratio(sizes[:, steps], most[groups[members], steps], 0.0).astype(np.float32)
                means = (matrix @ (weights[..., None] * part).reshape(len(part), -1)).reshape(-1, *part.shape[1:])
                factors = ratio(wanted_shares[groups, steps], _deviations(means))
                means *= np.nan_to_num(factors ** np.where(factors > 1, TO_WIDER, TO_NARROWER) - 1).astype(np.float32)
                part += means[members]
            _standardised(part)


def _deviations(scores: Floats) -> Floats:
    """About zero, since each draw is also used with its sign turned."""
    return np.asarray(np.sqrt(np.einsum("...d,...d->...", scores, scores) / scores.shape[-1])[..., None])


def _standardised(scores: Floats) -> Floats:
    """In place."""
    scores *= ratio(1.0, _deviations(scores), 0.0).astype(np.float32)
    return scores
