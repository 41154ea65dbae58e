"""Forecasts of views of one target."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.forecast import LEVELS
from foretell.core.history import History
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.short import network
from foretell.models.pretrained.short.features import context, read

MOST_FORECASTS = 8192  # views times steps decoded at once, which bounds the memory of a long horizon
FEWEST_FOR_CONSTANT = 4  # equal values; fewer do not show that a series is certain


def predict(weights: Weights, history: History, skipped: Ints, horizon: int, progress: Callable[[], None]) -> Floats:
    """(views, horizon, LEVELS), from `skipped` steps after each cutoff on. No view may end in a gap."""
    width = min(int((history.lengths + skipped).max()), context(history.seasons))
    features = read(history.window(width)[..., 0], history.seasons)
    code = network.encode(weights, features.summary)
    quantiles = np.empty((len(history), horizon, len(LEVELS)))
    steps_at_once = MOST_FORECASTS // len(history)
    for start in range(0, horizon, steps_at_once):
        progress()
        stop = min(start + steps_at_once, horizon)
        steps = skipped[:, None] + 1 + np.arange(start, stop)
        quantiles[:, start:stop] = network.decode(weights, code, features.inputs(steps))
    quantiles[(features.unit == 0) & (history.lengths < FEWEST_FOR_CONSTANT)] = np.nan
    return np.asarray(features.origin[:, None, None] + features.unit[:, None, None] * quantiles)
