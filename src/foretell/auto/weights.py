"""An ensemble's weights, from its members' held-out forecasts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices, ratio
from foretell.core.forecast import LEVELS, Forecast
from foretell.core.history import History
from foretell.evaluate.metrics import pinball
from foretell.predict.counts import kinds
from foretell.predict.split import independent_windows, over_steps, step_groups

SCORED = slice(2, 11, 2)  # the 0.1, 0.3, 0.5, 0.7 and 0.9 quantiles
MOST_CELLS = 12_000
STRENGTH = 1.0  # of one independent forecast against the prior
MOST_STRENGTH = 30.0  # however many series there are, they were all held out over the same stretch of time
STEP_STRENGTH = 0.2  # of the evidence for a group of steps to differ from the rest


def blend(forecasts: Sequence[Forecast], weights: Floats, kind: Ints | None = None) -> Forecast:
    """The weighted mean, quantile by quantile, of the members that have a forecast.

    Weights are (kinds, steps, members), and `kind` is (views, targets). The last step's weights serve later steps.
    """
    shape = forecasts[0].mean.shape
    rows = weights[:, np.minimum(np.arange(shape[1]), weights.shape[1] - 1)]
    rows = rows[0, :, None] if kind is None else rows[kind].swapaxes(1, 2)
    quantiles, mean, total = np.zeros((*shape, len(LEVELS))), np.zeros(shape), np.zeros(shape)
    for forecast, column in zip(forecasts, np.moveaxis(rows, -1, 0), strict=True):
        present = np.isfinite(forecast.quantiles).all(axis=-1) & np.isfinite(forecast.mean)
        share = column * present
        quantiles += share[..., None] * np.where(present[..., None], forecast.quantiles, 0)
        mean += share * np.where(present, forecast.mean, 0)
        total += share
    return Forecast(ratio(quantiles, total[..., None]), ratio(mean, total))


def learn_weights(forecasts: Sequence[Forecast], history: History, actual: Floats, priors: Floats) -> Floats:
    """(kinds, steps, members): each kind's prior, moved as far as the evidence goes."""
    kind, shape = kinds(history)[:, None], (actual.shape[1], len(forecasts))
    found = [
        _by_step(forecasts, history, np.where(kind == at, actual, np.nan), prior) for at, prior in enumerate(priors)
    ]
    return np.stack([np.broadcast_to(each, shape) for each in found])


def _by_step(forecasts: Sequence[Forecast], history: History, actual: Floats, prior: Floats) -> Floats:
    if np.isnan(actual).all():
        return prior[None]
    usual = blend(forecasts, prior[None, None])
    scored = ~np.isnan(actual) & ~np.isnan(usual.mean)
    if len(forecasts) == 1 or not scored.any():
        return prior[None]
    cells = tuple(axis[even_indices(len(axis), MOST_CELLS)] for axis in np.nonzero(scored))
    quantiles = np.stack([forecast.quantiles[cells][:, SCORED] for forecast in forecasts], axis=-1)
    quantiles = np.where(np.isfinite(quantiles), quantiles, usual.quantiles[cells][:, SCORED, None])
    errors = (actual[cells][:, None, None] - quantiles) / history.scale()[cells[0], cells[2], None, None]
    # A few series that went wild must not decide for the rest.
    sizes = np.abs(errors).mean(axis=1) @ prior
    errors = (errors / np.maximum(ratio(sizes, np.quantile(sizes, 0.99), 1.0), 1)[:, None, None]).astype(np.float32)

    horizon = int(cells[1].max()) + 1
    strength = min(STRENGTH * independent_windows(history, actual) * horizon**0.25, MOST_STRENGTH)
    overall = _minimise(errors, prior, strength)
    groups = step_groups(horizon, 4)
    if len(groups) == 1:
        return overall[None]
    anchor = 0.9 * overall + 0.1 * prior
    within = [errors[(group.start <= cells[1]) & (cells[1] < group.stop)] for group in groups]
    by_step = [_minimise(each, anchor, STEP_STRENGTH * strength) if len(each) else overall for each in within]
    return over_steps(groups, np.stack(by_step), actual.shape[1])


def _minimise(errors: Floats, prior: Floats, strength: float) -> Floats:
    """The weights with the least `strength * log(quantile loss) + KL(weights, prior)`, by resilient steps (Rprop).

    `errors` is (cells, levels, members).
    """
    flat, levels = errors.reshape(-1, len(prior)), np.tile(np.array(LEVELS[SCORED], np.float32), len(errors))
    start = np.log(prior)
    logits, steps, before, weights = start, np.full(len(prior), 0.2), np.zeros(len(prior)), prior
    for _ in range(30):
        blended = flat @ weights.astype(np.float32)
        loss = float(pinball(blended, levels).sum()) + 1e-9 * len(blended)
        slope = strength * ((levels - (blended < 0)) @ flat) / loss + logits - start
        direction = np.sign(np.round(slope - weights @ slope, 9))
        steps = np.minimum(steps * np.where(direction * before < 0, 0.5, 1.15), 0.5)
        logits, before = logits - steps * direction, direction
        weights = np.exp(logits - logits.max()) / np.exp(logits - logits.max()).sum()
    return weights
