"""Where boosting starts: a weighted sum of the earlier values that a row holds.

Trees make a straight line only as many small stairs, and one step ahead most of a forecast is such a line.
"""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats
from foretell.models.tabular.trees.features import Cells

PENALTY = 0.002  # of each input's own sum of squares; the inputs are much alike
LEAST_PENALTY = 1e-6  # for an input that is always 0
REWEIGHTINGS = 4  # by which least squares comes near to least absolute errors
SMALL_ERROR = 0.2  # in the encoder's units; a smaller one gives its row no more weight


def learn_start(cells: Cells, distances: Floats) -> Floats:
    """The weights for `start`."""
    inputs = _inputs(cells)
    errors = np.maximum(np.abs(distances), 1)  # the base's, to begin with
    for _ in range(REWEIGHTINGS):
        weighted = inputs.T / np.maximum(errors, SMALL_ERROR)
        gram = weighted @ inputs
        weights = np.linalg.solve(gram + np.diag(PENALTY * np.diag(gram) + LEAST_PENALTY), weighted @ distances)
        errors = np.abs(distances - inputs @ weights)
    return weights


def start(cells: Cells, weights: Floats) -> Floats:
    """A distance from the base for each cell, which goes no further than the furthest of its guesses."""
    lowest = cells.guesses.min(axis=1, initial=0)
    highest = cells.guesses.max(axis=1, initial=0)
    return np.asarray(np.clip((_inputs(cells) * weights).sum(axis=1), lowest, highest))


def takes(cells: Cells, weights: Floats) -> bool:
    """Whether these are weights for such cells, which those from a file may not be."""
    return bool(len(weights) == 2 * cells.guesses.shape[1])


def _inputs(cells: Cells) -> Floats:
    """Each guess twice: as it is, and fading with the step."""
    return np.column_stack([cells.guesses, cells.guesses / np.sqrt(cells.steps[:, None])])
