"""How errors move together across series: a few common factors, in place of a series-by-series matrix."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, ratio

MOST_FACTORS = 24  # each costs a number for every series in a saved model
LEAST_VARIANCE = 0.05  # that a factor must explain, in series' worth


def learn_loadings(errors: Floats, independent: float) -> Floats:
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
    if count == 2:  # one pair does not differ from its mean, and a negative correlation has no other way in
        shrinkage = float(np.minimum(ratio(by_chance, mean_square, 1.0), 1))
    else:
        shrinkage = float(np.minimum(ratio(by_chance, mean_square - max(mean, 0) ** 2, 1.0), 1))

    kept = np.flatnonzero((1 - shrinkage) * variances >= LEAST_VARIANCE)[:MOST_FACTORS]
    own = np.sqrt(1 - shrinkage) * directions[:, kept]
    # The first factor makes up the mean correlation, which shrinking and leaving out factors took from.
    own_mean = (np.sum(own.sum(axis=0) ** 2) - np.sum(own**2)) / pairs
    loadings = np.column_stack([np.full(len(rows), np.sqrt(max(mean - own_mean, 0))), own])
    return np.asarray(loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1))


def typical_loadings(loadings: Floats) -> Floats:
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
