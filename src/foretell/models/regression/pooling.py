"""Partial pooling: a series' weight on a term is the shared one, plus a deviation as far as its own data shows one."""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats

# A shared weight's prior variance, over its least-squares estimate squared. One that is three standard errors from zero
# keeps 57% of its size, and one that is ten keeps 94%. It did better than 0.5 on held-out load, prices and rentals.
PRIOR_VARIANCE = 0.15
FIRST_PENALTY = 0.1  # of a mean series' evidence; light, since an update cannot revive a deviation that is zero
ROUNDS = 6  # of MacKay's update, after which the weights hardly move
NEGLIGIBLE = 1e-8  # relative; it keeps the systems solvable


@final
class Weights(NamedTuple):
    shared: Floats  # (terms,)
    own: Floats  # (series, terms), the shared ones included


def pooled(design: Floats, response: Floats, noise: Floats, own_noise: Floats, varying: Bools) -> Weights:
    """The weights of (series, terms, time) on (series, time). Only the `varying` terms differ between series.

    `noise` is the variance of a value as it counts for each term's shared weight, and `own_noise` for its deviations.
    """
    grams = (design @ design.swapaxes(1, 2)).astype(float)
    moments = (design @ response[..., None]).astype(float)
    gram = grams.sum(axis=0)
    floor = NEGLIGIBLE * gram.diagonal() + 1e-30
    estimates = np.linalg.solve(gram + np.diag(floor), moments.sum(axis=0))[:, 0]
    penalties = np.diag(floor + noise / (PRIOR_VARIANCE * estimates**2 + 1e-30))
    shared = np.linalg.solve(gram + penalties, moments.sum(axis=0))
    own = np.tile(shared[:, 0], (len(design), 1))
    if not varying.any():
        return Weights(shared[:, 0], own)

    cross = grams[:, varying]  # (series, varying, terms)
    own_penalties = FIRST_PENALTY * grams.diagonal(axis1=1, axis2=2).mean(axis=0)[varying] + 1e-30
    for _ in range(ROUNDS):
        inverses = np.linalg.inv(cross[..., varying] + np.diag(own_penalties))
        absorbed = cross.swapaxes(1, 2) @ inverses  # what each series' deviations take of its evidence
        system = (grams - absorbed @ cross).sum(axis=0) + penalties
        shared = np.linalg.solve(system, (moments - absorbed @ moments[:, varying]).sum(axis=0))
        deviations = (inverses @ (moments[:, varying] - cross @ shared))[..., 0]
        determined = (1 - own_penalties * inverses.diagonal(axis1=1, axis2=2)).sum(axis=0)
        variances = (deviations**2).sum(axis=0) / np.maximum(determined, NEGLIGIBLE)
        own_penalties = own_noise[varying] / (variances + 1e-30) + floor[varying]
    own[:] = shared[:, 0]
    own[:, varying] += deviations
    return Weights(shared[:, 0], own)
