"""An ensemble's weights, from its members' held-out forecasts.

They start from the priors, and move, for each group of steps ahead, as far as the errors justify. They do not differ by
series, since that gained nothing.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices, ratio
from foretell.core.forecast import DECILES, LEVELS, Forecast
from foretell.core.history import History
from foretell.core.zeros import kinds
from foretell.evaluate.metrics import pinball
from foretell.predict.evidence import independent_windows, over_steps, series_shares, step_groups

SCORED = slice(DECILES.start, DECILES.stop, 2)  # every other decile tells about as much as all nine
MOST_CELLS = 12_000  # bounds the time; a handful of weights needs no more
WILD_CELLS = 0.99  # the quantile of the errors' sizes to which larger ones are scaled down
# Of one independent forecast against the prior. On the validation windows 0.3 to 0.4 did best, and 3 was 0.7% worse.
STRENGTH = 0.4
STEPS_POWER = 0.25  # a forecast's steps count as this power of their number, since their errors move together
MOST_STRENGTH = 12.0  # however many series there are, they were all held out over the same stretch of time
STEP_STRENGTH = 0.2  # of the evidence for a group of steps to differ from the rest
PRIOR_SHARE = 0.1  # of a group's starting point, so that a member which lost overall can still win there

# Rprop moves each log weight by a step of its own, which grows while the slope keeps its sign.
ITERATIONS = 30  # enough to move a weight from a half to nothing, and then settle
FIRST_STEP = 0.2
LARGEST_STEP = 0.5
GROWTH = 1.15
SHRINKAGE = 0.5


def blend(forecasts: Sequence[Forecast], weights: Floats, kind: Ints | None = None) -> Forecast:
    """The weighted mean, quantile by quantile, of the members that have a forecast.

    Weights are (kinds, steps, members), and `kind` is (views, targets). The last step's weights serve later steps.
    """
    shape = forecasts[0].mean.shape
    by_step = weights[:, np.minimum(np.arange(shape[1]), weights.shape[1] - 1)]
    by_cell = by_step[0, :, None] if kind is None else by_step[kind].swapaxes(1, 2)
    quantiles = np.zeros((*shape, len(LEVELS)))
    mean = np.zeros(shape)
    total = np.zeros(shape)
    for forecast, weight in zip(forecasts, np.moveaxis(by_cell, -1, 0), strict=True):
        present = np.isfinite(forecast.quantiles).all(axis=-1) & np.isfinite(forecast.mean)
        share = weight * present
        quantiles += share[..., None] * np.where(present[..., None], forecast.quantiles, 0)
        mean += share * np.where(present, forecast.mean, 0)
        total += share
    return Forecast(ratio(quantiles, total[..., None]), ratio(mean, total))


def learn_weights(forecasts: Sequence[Forecast], history: History, actual: Floats, priors: Floats) -> Floats:
    """(kinds, steps, members): each kind's prior, moved as far as the evidence goes."""
    kind = kinds(history)[:, None]
    weights = np.empty((len(priors), actual.shape[1], len(forecasts)))
    for each, prior in enumerate(priors):
        weights[each] = _by_step(forecasts, history, np.where(kind == each, actual, np.nan), prior / prior.sum())
    return weights


def _by_step(forecasts: Sequence[Forecast], history: History, actual: Floats, prior: Floats) -> Floats:
    if len(forecasts) == 1 or np.isnan(actual).all():
        return prior
    usual = blend(forecasts, prior[None, None])
    sizes = np.abs(actual - usual.median) / history.scale()[:, None]
    if np.isnan(sizes).all():
        return prior
    cells = tuple(axis[even_indices(len(axis), MOST_CELLS)] for axis in np.nonzero(~np.isnan(sizes)))
    views, steps, targets = cells
    quantiles = np.stack([forecast.quantiles[cells][:, SCORED] for forecast in forecasts], axis=-1)
    quantiles = np.where(np.isfinite(quantiles), quantiles, usual.quantiles[cells][:, SCORED, None])
    units = history.scale() / series_shares(history, sizes)
    errors = _tamed((actual[cells][:, None, None] - quantiles) / units[views, targets, None, None], prior)

    horizon = int(steps.max()) + 1
    strength = min(STRENGTH * independent_windows(history, actual) * horizon**STEPS_POWER, MOST_STRENGTH)
    overall = _minimise(errors, prior, strength)
    groups = step_groups(horizon, 4)
    if len(groups) == 1:
        return overall
    anchor = (1 - PRIOR_SHARE) * overall + PRIOR_SHARE * prior
    within = [errors[(group.start <= steps) & (steps < group.stop)] for group in groups]
    by_group = [_minimise(each, anchor, STEP_STRENGTH * strength) if len(each) else overall for each in within]
    return over_steps(groups, np.stack(by_group), actual.shape[1])


def _tamed(errors: Floats, prior: Floats) -> Floats:
    """A few values that went wild must not decide for the rest."""
    sizes = np.abs(errors).mean(axis=1) @ prior
    excess = np.maximum(ratio(sizes, np.quantile(sizes, WILD_CELLS, method="lower"), 1.0), 1)
    return np.asarray((errors / excess[:, None, None]).astype(np.float32))


def _minimise(errors: Floats, prior: Floats, strength: float) -> Floats:
    """The weights with the least `strength * log(quantile loss) + KL(weights, prior)`, by resilient steps (Rprop).

    `errors` is (cells, levels, members).
    """
    flat = errors.reshape(-1, len(prior))
    levels = np.tile(np.array(LEVELS[SCORED], np.float32), len(errors))
    weights = prior
    logits = np.log(prior)
    steps = np.full(len(prior), FIRST_STEP)
    last_direction = np.zeros(len(prior))
    for _ in range(ITERATIONS):
        blended = flat @ weights.astype(np.float32)
        loss = float(pinball(blended, levels).sum()) + 1e-9 * len(blended)
        slope = strength * ((levels - (blended < 0)) @ flat) / loss + logits - np.log(prior)
        direction = np.sign(np.round(slope - weights @ slope, 9))  # rounded, so that a tie moves nothing
        steps = np.minimum(steps * np.where(direction * last_direction < 0, SHRINKAGE, GROWTH), LARGEST_STEP)
        logits = logits - steps * direction
        last_direction = direction
        odds = np.exp(logits - logits.max())
        weights = odds / odds.sum()
    return weights
