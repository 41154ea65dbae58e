"""Intervals made to cover: each one is stretched, step by step, by what held-out errors call for.

The stretch is a level, plus a profile over the steps, plus a shape over the intervals, all in logs. Each part is
shrunk toward nothing by how little evidence there is, and wider is believed sooner than narrower.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import final

import numpy as np

from foretell.core.arrays import Floats, even_indices, first_positive, observed_mean, ratio
from foretell.core.forecast import LEVELS, MEDIAN, SCORES, Forecast
from foretell.core.history import History
from foretell.predict.counts import KINDS, kinds
from foretell.predict.split import cross_fitted, independent_windows, over_steps, step_groups

MISS_RATES = 2 * np.array(LEVELS[:MEDIAN])  # of the nested intervals, the widest first
CENTRAL = slice(1, 4)  # the 90%, 80% and 60% intervals, which set the level
MOST_SCORES = 20_000
# Independent errors at which the evidence for each part counts for half.
WIDER, NARROWER, PROFILE, SHAPE = 20.0, 50.0, 60.0, 150.0


@final
@dataclass(frozen=True, eq=False)
class Calibration:
    factors: Floats  # (KINDS, steps, intervals)
    borrowed: bool  # the model has no spread of its own, so the factors multiply one taken from each series' changes

    @staticmethod
    def prior(borrowed: bool) -> Calibration:
        """Without evidence: the model's own intervals, or those of a random walk."""
        return Calibration(np.full((KINDS, 1, MEDIAN), 1.5 if borrowed else 1.0), borrowed)

    @staticmethod
    def learn(forecast: Forecast, history: History, actual: Floats, borrowed: bool) -> Calibration:
        actual = np.where(np.isnan(forecast.median), np.nan, actual)
        scored = np.flatnonzero(~np.isnan(actual).all(axis=(0, 2)))
        if not len(scored):
            return Calibration.prior(borrowed)
        horizon = int(scored[-1]) + 1
        offsets, kind = _offsets(forecast, history, borrowed), kinds(history)[:, None]
        parts = [np.where(kind == each, actual, np.nan) for each in range(KINDS)]
        found = [
            _factors(part - forecast.median, offsets, history, horizon, borrowed)
            for part in parts
            if not np.isnan(part).all()
        ]
        # A series may change its kind, so one that was not seen takes the other's.
        return Calibration(np.stack([found[0], found[-1]]), borrowed)

    @staticmethod
    def cross_fitted(
        forecast: Forecast, history: History, actual: Floats, borrowed: bool
    ) -> tuple[Calibration, Forecast]:
        """What all the errors teach, and the forecast with each half calibrated on the other."""
        learn = partial(Calibration.learn, forecast, history, borrowed=borrowed)
        return learn(actual), cross_fitted(history, actual, 2, lambda seen: learn(seen).apply(forecast, history))

    def apply(self, forecast: Forecast, history: History) -> Forecast:
        steps = np.arange(forecast.horizon)
        learned = self.factors.shape[1]
        factors = self.factors[:, np.minimum(steps, learned - 1)]
        if self.borrowed:
            factors = factors * np.sqrt(np.maximum((steps + 1) / learned, 1))[:, None]
        each = np.concatenate([factors, np.ones((KINDS, len(steps), 1)), factors[..., ::-1]], axis=-1)
        each = each[0, :, None] if np.array_equal(each[0], each[1]) else each[kinds(history)].swapaxes(1, 2)
        median = forecast.median
        quantiles = np.sort(median[..., None] + _offsets(forecast, history, self.borrowed) * each, axis=-1)
        return Forecast(quantiles, forecast.mean)


def _factors(errors: Floats, offsets: Floats, history: History, horizon: int, borrowed: bool) -> Floats:
    """(steps, intervals)"""
    # Errors within one forecast are correlated: its steps count as their square root.
    evidence = independent_windows(history, errors) * np.sqrt(horizon)
    groups = step_groups(horizon, 2)
    by_step = np.stack([_stretches(errors[:, group], offsets[:, group]) for group in groups])
    profile = observed_mean(by_step[:, CENTRAL], axis=1)
    level = float(np.nan_to_num(observed_mean(np.repeat(profile, [g.stop - g.start for g in groups]))))
    profile = np.nan_to_num(profile - level) * _trust(evidence, 2.0 if borrowed else PROFILE)
    if borrowed:
        profile = _rising(profile)
    steps = over_steps(groups, profile[:, None], horizon)
    overall = _stretches(errors[:, :horizon] / np.exp(steps), offsets[:, :horizon])
    level = float(np.nan_to_num(observed_mean(overall[CENTRAL])))
    shape = np.nan_to_num(overall - level) * _trust(evidence, SHAPE)
    trust = _trust(evidence, (0.0 if level > 0 else 1.0) if borrowed else WIDER if level > 0 else NARROWER)
    # A spread estimated from few errors needs Student's t in place of the normal.
    allowance = 1 + np.sqrt(trust) * (SCORES[:MEDIAN] ** 2 + 1) / (4 * evidence)
    return np.asarray(np.exp(trust * level + steps + shape) * allowance)


def _offsets(forecast: Forecast, history: History, borrowed: bool) -> Floats:
    """How far each quantile lies from the median before any stretch."""
    if not borrowed:
        return forecast.quantiles - forecast.median[..., None]
    season, scale = history.season, history.scale()
    recent = np.concatenate([part.window(min(2 * season, 400) + 24) for part in history.batches(4096)])
    changes = observed_mean(np.abs(recent[:, season:] - recent[:, : max(recent.shape[1] - season, 0)]), axis=1)
    size = 0.25 * scale + 0.75 * first_positive(changes, scale)
    return np.broadcast_to(size[:, None, :, None] * SCORES, forecast.quantiles.shape)


def _stretches(errors: Floats, offsets: Floats) -> Floats:
    """For each interval, the log of the stretch with the least quantile loss; NaN without evidence.

    For continuous values that is the stretch that covers. Unlike coverage, it is also right for counts.
    """
    cells = np.nonzero(~np.isnan(errors))
    cells = tuple(axis[even_indices(len(axis), MOST_SCORES)] for axis in cells)
    error, offset = errors[cells], offsets[cells].T
    below, above = -offset[:MEDIAN], offset[:MEDIAN:-1]
    reach = np.where(error > 0, above, below)
    scores, weights = ratio(np.abs(error), reach, 0.0), ratio(reach, below + above, 0.0)
    if not scores.any():
        return np.where(weights.any(axis=1), np.log(1e-3), np.nan)
    order = np.argsort(-scores, axis=1)
    missed = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    open_cells = (below + above > 0).sum(axis=1)
    rank = np.minimum((missed < (MISS_RATES / 2 * open_cells)[:, None]).sum(axis=1), len(error) - 1)
    stretch = np.take_along_axis(scores, order, axis=1)[np.arange(MEDIAN), rank]
    return np.where(open_cells > 0, np.log(np.clip(stretch, 1e-3, 1e6)), np.nan)


def _trust(evidence: float, half: float) -> float:
    return evidence / (evidence + half)


def _rising(values: Floats) -> Floats:
    """Never falling: midway between the least curve above the values and the greatest below them."""
    return np.asarray((np.maximum.accumulate(values) + np.minimum.accumulate(values[::-1])[::-1]) / 2)
