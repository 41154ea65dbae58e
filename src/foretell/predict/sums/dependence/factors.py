"""How errors move together across series: a few common factors, in place of a series-by-series matrix."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, Floats, even_indices, ratio
from foretell.predict.sums.dependence.errors import MOST_STEPS, Errors

MOST_FACTORS = 24  # each costs a number for every series in a saved model
LEAST_VARIANCE = 0.05  # that a factor must explain, in series' worth
MOST_OBSERVATIONS = 256  # of each series; the time grows with their cube
OVERLAP = 2  # forecasts of each value that are worth using, since more tell much the same
_LEAST_WEIGHT = 1e-9  # so that a part with no share of any wave still has loadings


def learn_factors(errors: Errors, is_leaf: Bools, lasting_shares: Floats) -> tuple[Floats, Floats]:
    """The loadings of the lasting part and of the passing part.

    A forecast's errors are split into waves over its steps, which are nearly independent. The passing part is alike in
    every wave, so what a wave has beyond that is the lasting part's.
    """
    horizon = errors.scores.shape[1]
    orders = np.arange(min(horizon, MOST_STEPS))
    cosines = np.cos(np.pi * np.outer(np.arange(horizon) + 0.5, orders) / horizon)
    waves = np.einsum("vst,sw->vtw", errors.scores, cosines / np.linalg.norm(cosines, axis=0), optimize=True)
    lasting_share = np.nan_to_num(lasting_shares[is_leaf]).mean()
    power = np.mean(waves**2, axis=(0, 1))
    passing = np.clip(ratio((1 - lasting_share) * np.mean(errors.scores**2), power, 1.0), 0, 1)
    by_round = np.zeros((len(errors.ids), errors.views.width, errors.rounds.max() + 1, len(orders)))
    by_round[errors.series, :, errors.rounds] = ratio(waves, np.sqrt(power), 0.0)
    if horizon == 1:  # nothing tells the parts apart
        passing = np.full(1, 0.5)
    of_lasting = _loadings(by_round, 1 - passing, errors.windows, is_leaf)
    of_passing = _loadings(by_round, passing, errors.windows, is_leaf)
    return of_lasting, of_passing


def _loadings(waves: Floats, shares: Floats, windows: float, is_leaf: Bools) -> Floats:
    """Of the part that has these shares of the waves, which are (ids, targets, rounds, waves)."""
    _, width, rounds, _ = waves.shape
    kept_rounds = even_indices(rounds, max(int(OVERLAP * windows), MOST_OBSERVATIONS // len(shares)))
    strongest = np.argsort(-shares, kind="stable")[: max(MOST_OBSERVATIONS // len(kept_rounds), 1)]
    weights = shares[strongest] + _LEAST_WEIGHT
    observations = waves[is_leaf][:, :, kept_rounds][..., strongest] * weights
    independent = windows * np.sum(weights**2) ** 2 / np.sum(weights**4)
    found = _shrunk_loadings(observations.reshape(int(is_leaf.sum()) * width, -1), independent)
    found = found.reshape(int(is_leaf.sum()), width, -1)

    loadings = np.empty((len(is_leaf) + 1, *found.shape[1:]), np.float32)
    loadings[:] = np.stack([_typical_loadings(found[:, target]) for target in range(width)])
    loadings[np.flatnonzero(is_leaf)] = found
    return loadings


def _shrunk_loadings(errors: Floats, independent: float) -> Floats:
    """From (series, observations), worth this many independent ones, to (series, factors).

    The correlations are shrunk toward their mean, as far as they differ by chance alone (Ledoit and Wolf's rule). The
    first factor is that mean, on which all series load alike.
    """
    rows = ratio(errors, np.linalg.norm(errors, axis=1, keepdims=True), 0.0)
    count = int(rows.any(axis=1).sum())
    if count < 2 or independent <= 1:
        return np.zeros((len(rows), 1))
    pairs = count * (count - 1)
    variances, directions = _principal_components(rows)
    mean = (np.sum(rows.sum(axis=0) ** 2) - count) / pairs
    mean_square = (np.sum(variances**2) - count) / pairs
    by_chance = (1 - max(mean, 0) ** 2) ** 2 / independent
    # A lone pair does not differ from its own mean, so it is shrunk toward zero. That keeps a negative correlation.
    target = max(mean, 0) if count > 2 else 0.0
    shrinkage = min(float(ratio(by_chance, mean_square - target**2, 1.0)), 1.0)

    kept = np.flatnonzero((1 - shrinkage) * variances >= LEAST_VARIANCE)[:MOST_FACTORS]
    own = np.sqrt(1 - shrinkage) * directions[:, kept]
    # The first factor makes up the mean correlation, which shrinking and leaving out factors took from.
    own_mean = (np.sum(own.sum(axis=0) ** 2) - np.sum(own**2)) / pairs
    loadings = np.column_stack([np.full(len(rows), np.sqrt(max(mean - own_mean, 0))), own])
    return np.asarray(loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1))


def _typical_loadings(loadings: Floats) -> Floats:
    """For a series that was not seen: it moves with each other one as much as two of them do on average."""
    count = len(loadings)
    total = loadings.sum(axis=0)
    mean = ratio(np.sum(total**2) - np.sum(loadings**2), count * (count - 1), 0.0)
    return ratio(total * np.sqrt(np.maximum(mean, 0)), np.linalg.norm(total), 0.0)


def _principal_components(rows: Floats) -> tuple[Floats, Floats]:
    """The variances, largest first, and each row's loadings. The smaller of the two Gram matrices is enough."""
    if len(rows) <= rows.shape[1]:
        variances, vectors = np.linalg.eigh(rows @ rows.T)
        loadings = vectors * np.sqrt(np.maximum(variances, 0))
    else:
        variances, vectors = np.linalg.eigh(rows.T @ rows)
        loadings = rows @ vectors
    return variances[::-1], loadings[:, ::-1]
