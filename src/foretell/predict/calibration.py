"""Intervals made to cover: each one is multiplied, step by step, by the factor that held-out errors call for.

The factor is a level, plus a profile over the steps, plus a shape over the intervals, all in logs. Each part is
shrunk toward nothing by how little evidence there is, and wider is believed sooner than narrower.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats, even_indices, first_positive, observed_mean, ratio
from foretell.core.forecast import LEVELS, MEDIAN, SCORES, Forecast
from foretell.core.history import History
from foretell.core.model import State
from foretell.core.zeros import KINDS, LONGEST_SEASON, VIEWS_AT_ONCE, kinds
from foretell.predict.evidence import independent_windows, over_steps, step_groups

MISS_RATES = 2 * np.array(LEVELS[:MEDIAN])  # of the nested intervals, the widest first
CENTRAL = slice(1, 4)  # the 90%, 80% and 60% intervals, which set the level
MOST_SCORES = 20_000  # a quantile of more is hardly more exact
STRETCHES = 4  # of the held-out time; with more, each has too few errors to agree with the others
LEAST_FACTOR = 1e-3
LARGEST_FACTOR = 1e6

# Independent errors at which the evidence for each part counts for half.
WIDER = 20.0
NARROWER = 50.0
PROFILE = 300.0
SHAPE = 300.0
# A model that gives points alone has no spread worth keeping, so its errors are believed almost at once.
POINT_WIDER = 0.0
POINT_NARROWER = 1.0
POINT_PROFILE = 2.0

# The spread of such a model starts from each series' own changes.
POINT_PRIOR = 1.5  # a normal's deviation is 1.25 of its mean absolute error, and the rest is caution
RECENT_SHARE = 0.75  # of that size comes from recent changes, and the rest from the whole training part
RECENT_STEPS = 24  # beyond two seasons


@final
@dataclass(frozen=True, eq=False)
class Calibration:
    factors: Floats  # (KINDS, steps, intervals)
    point_only: bool  # the model has no spread of its own, so the factors multiply one taken from each series' changes

    @staticmethod
    def prior(point_only: bool) -> Calibration:
        """Without evidence: the model's own intervals, or those of a random walk."""
        return Calibration(np.full((KINDS, 1, MEDIAN), POINT_PRIOR if point_only else 1.0), point_only)

    @staticmethod
    def learn(forecast: Forecast, history: History, actual: Floats, point_only: bool) -> Calibration:
        errors = actual - forecast.median
        scored_steps = np.flatnonzero(~np.isnan(errors).all(axis=(0, 2)))
        if not len(scored_steps):
            return Calibration.prior(point_only)
        horizon = int(scored_steps[-1]) + 1
        offsets = _offsets(forecast, history, point_only)
        kind = kinds(history)[:, None]
        by_kind = [np.where(kind == each, errors, np.nan) for each in range(KINDS)]
        found = [_factors(each, offsets, history, horizon, point_only) for each in by_kind if not np.isnan(each).all()]
        # A series may change its kind, so one that was not seen takes the other's.
        return Calibration(np.stack([found[0], found[-1]]), point_only)

    def apply(self, forecast: Forecast, history: History) -> Forecast:
        steps = np.arange(forecast.horizon)
        learned = self.factors.shape[1]
        factors = self.factors[:, np.minimum(steps, learned - 1)]
        if self.point_only:
            factors = factors * np.sqrt(np.maximum((steps + 1) / learned, 1))[:, None]
        by_level = np.concatenate([factors, np.ones((KINDS, len(steps), 1)), factors[..., ::-1]], axis=-1)
        if np.array_equal(by_level[0], by_level[1]):
            by_cell = by_level[0, :, None]
        else:
            by_cell = by_level[kinds(history)].swapaxes(1, 2)
        quantiles = forecast.median[..., None] + _offsets(forecast, history, self.point_only) * by_cell
        return replace(forecast, quantiles=np.sort(quantiles, axis=-1))

    def state(self) -> State:
        return {"factors": self.factors, "borrowed": self.point_only}

    @staticmethod
    def restore(state: State) -> Calibration:
        return Calibration(state["factors"], state["borrowed"])


def _factors(errors: Floats, offsets: Floats, history: History, horizon: int, point_only: bool) -> Floats:
    """(steps, intervals)"""
    # Errors within one forecast are correlated: its steps count as their square root.
    evidence = independent_windows(history, errors) * np.sqrt(horizon)
    profile = _profile(errors, offsets, horizon, evidence, point_only)
    errors = errors[:, :horizon] / np.exp(profile)
    offsets = offsets[:, :horizon]
    overall = _log_factors(errors, offsets)
    level = float(np.nan_to_num(observed_mean(overall[CENTRAL])))
    shape = np.nan_to_num(overall - level) * _trust(evidence, SHAPE)
    if point_only:
        trust = _trust(evidence, POINT_WIDER if level > 0 else POINT_NARROWER)
    else:
        trust = _trust(evidence, WIDER if level > 0 else NARROWER)
        level = _lasting(level, errors, offsets, history)
    # A spread estimated from few errors has the wider tails of Student's t, here to first order.
    allowance = 1 + np.sqrt(trust) * (SCORES[:MEDIAN] ** 2 + 1) / (4 * evidence)
    return np.asarray(np.exp(trust * level + profile + shape) * allowance)


def _lasting(level: float, errors: Floats, offsets: Floats, history: History) -> float:
    """The part of the level that every stretch of the held-out time calls for.

    Calm and stormy spells outlast a horizon. On real series, the held-out part's level told nothing of the next part's
    wherever the model's own intervals were about right, and following it made them cover less evenly.
    """
    times = (history.lengths - history.trained)[:, None] + np.arange(errors.shape[1])
    seen = times[~np.isnan(errors).all(axis=2)]
    stretch = ((times - seen.min()) * STRETCHES // (np.ptp(seen) + 1))[..., None]
    by_stretch = [_log_factors(np.where(stretch == each, errors, np.nan), offsets) for each in range(STRETCHES)]
    levels = observed_mean(np.stack(by_stretch)[:, CENTRAL], axis=1)
    return float(np.clip(0.0, np.nanmin([level, *levels]), np.nanmax([level, *levels])))


def _profile(errors: Floats, offsets: Floats, horizon: int, evidence: float, point_only: bool) -> Floats:
    """How the log of the factor differs from step to step: (steps, 1)."""
    groups = step_groups(horizon, 2)
    by_group = np.stack([_log_factors(errors[:, group], offsets[:, group]) for group in groups])
    levels = observed_mean(by_group[:, CENTRAL], axis=1)
    sizes = [group.stop - group.start for group in groups]
    mean = float(np.nan_to_num(observed_mean(np.repeat(levels, sizes))))
    if point_only:
        profile = _rising(np.nan_to_num(levels - mean) * _trust(evidence, POINT_PROFILE))
    else:
        profile = np.nan_to_num(levels - mean) * _trust(evidence, PROFILE)
    return over_steps(groups, profile[:, None], horizon)


def _offsets(forecast: Forecast, history: History, point_only: bool) -> Floats:
    """How far each quantile lies from the median before any factor."""
    if not point_only:
        return forecast.quantiles - forecast.median[..., None]
    season = history.season
    scale = history.scale()
    length = min(2 * season, LONGEST_SEASON) + RECENT_STEPS
    recent = np.concatenate([part.window(length) for part in history.batches(4 * VIEWS_AT_ONCE)])
    changes = observed_mean(np.abs(recent[:, season:] - recent[:, : max(length - season, 0)]), axis=1)
    size = (1 - RECENT_SHARE) * scale + RECENT_SHARE * first_positive(changes, scale)
    return np.broadcast_to(size[:, None, :, None] * SCORES, forecast.quantiles.shape)


def _log_factors(errors: Floats, offsets: Floats) -> Floats:
    """For each interval, the log of the factor with the least quantile loss; NaN without evidence.

    For continuous values that is the factor that covers. Unlike coverage, it is also right for counts.
    """
    cells = tuple(axis[even_indices(len(axis), MOST_SCORES)] for axis in np.nonzero(~np.isnan(errors)))
    error = errors[cells]
    offset = offsets[cells].T
    below = -offset[:MEDIAN]  # (intervals, cells), the widest first
    above = offset[:MEDIAN:-1]
    reach = np.where(error > 0, above, below)
    needed = ratio(np.abs(error), reach, 0.0)  # the factor at which each error is just inside
    weights = ratio(reach, below + above, 0.0)
    if not needed.any():
        return np.where(weights.any(axis=1), np.log(LEAST_FACTOR), np.nan)
    order = np.argsort(-needed, axis=1)
    missed = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    with_width = (below + above > 0).sum(axis=1)
    rank = np.minimum((missed < (MISS_RATES / 2 * with_width)[:, None]).sum(axis=1), len(error) - 1)
    factors = np.take_along_axis(needed, order, axis=1)[np.arange(MEDIAN), rank]
    return np.where(with_width > 0, np.log(np.clip(factors, LEAST_FACTOR, LARGEST_FACTOR)), np.nan)


def _trust(evidence: float, half: float) -> float:
    return evidence / (evidence + half)


def _rising(values: Floats) -> Floats:
    """Never falling: midway between the least curve above the values and the greatest below them."""
    return np.asarray((np.maximum.accumulate(values) + np.minimum.accumulate(values[::-1])[::-1]) / 2)
