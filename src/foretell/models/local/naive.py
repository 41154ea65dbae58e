"""The baselines. Each view's forecast and variance come from running totals up to its own cutoff."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, first_positive, ratio
from foretell.core.forecast import Forecast
from foretell.core.model import Abilities
from foretell.models.local import LocalModel, Shard

_CHANGES_TO_TRUST = 3  # fewer changes than this, all of them zero, do not yet make a constant
_GUESSED_DEVIATION = 0.25  # of the last value, where there is no change to measure; wide, so that the doubt shows
_NOWHERE = -1  # as a position: there is no such value


@final
@dataclass(frozen=True, kw_only=True)
class Naive(LocalModel):
    """Repeats the last value."""

    @property
    def abilities(self) -> Abilities:
        return Abilities(trend=False, season=False)

    def forecast(self, shard: Shard) -> Forecast:
        return _normal(*_last_value(shard))


@final
@dataclass(frozen=True, kw_only=True)
class SeasonalNaive(LocalModel):
    """Repeats the last season."""

    @property
    def abilities(self) -> Abilities:
        return Abilities(trend=False)

    def forecast(self, shard: Shard) -> Forecast:
        last, last_variance = _last_value(shard)
        if shard.season == 1:
            return _normal(last, last_variance)
        walk = _Walk.of(shard, shard.season)
        phase_unseen = np.isnan(walk.last)
        variance = np.where(phase_unseen | (walk.count == 0), last_variance, walk.variance * walk.ahead)
        return _normal(np.where(phase_unseen, last, walk.last), variance)


@final
@dataclass(frozen=True, kw_only=True)
class Drift(LocalModel):
    """Continues the straight line from the first value through the last."""

    @property
    def abilities(self) -> Abilities:
        return Abilities(season=False)

    def forecast(self, shard: Shard) -> Forecast:
        walk = _Walk.of(shard, 1)
        first = np.argmax(~np.isnan(shard.values), axis=1)[shard.series, None]
        span = shard.positions - walk.ahead - first  # rows from the first value to the last
        slope = ratio(walk.last - shard.values[shard.series[:, None], first], span)
        residual = np.maximum(walk.variance - ratio(slope**2 * span, walk.count), 0)
        variance = np.where(walk.count > 1, residual, walk.variance)  # two values always lie on a line
        slope_doubt = ratio(walk.ahead, span)
        return _normal(walk.last + slope * walk.ahead, variance * walk.ahead * (1 + slope_doubt))


@final
@dataclass(frozen=True, eq=False)
class _Walk:
    """Each view as a random walk that moves once in every `lag` steps."""

    last: Floats  # (views, steps) the latest value in the same phase as each step; NaN where there is none
    ahead: Ints  # (views, steps) how many moves lie between that value and the step
    count: Floats  # (views, 1) changes seen
    variance: Floats  # (views, 1) of one move

    @staticmethod
    def of(shard: Shard, lag: int) -> _Walk:
        values = shard.values
        sources = _latest_in_phase(values, lag)
        squares = _squared_moves(values, sources, lag)
        count = shard.at_cutoffs(np.cumsum(~np.isnan(squares), axis=1, dtype=float))
        variance = ratio(shard.at_cutoffs(np.nancumsum(squares, axis=1)), count)

        series = shard.series[:, None]
        in_last_cycle = shard.lengths[:, None] - lag + np.arange(shard.horizon) % lag
        source = np.where(in_last_cycle < 0, _NOWHERE, sources[series, np.maximum(in_last_cycle, 0)])
        last = np.where(source == _NOWHERE, np.nan, values[series, source])
        return _Walk(last, (shard.positions - source) // lag, count, variance)


def _latest_in_phase(values: Floats, lag: int) -> Ints:
    """For each position, the latest one with a value that lies a multiple of `lag` back, or else _NOWHERE."""
    count, length = values.shape
    padding = -length % lag
    seen = np.full((count, length + padding), _NOWHERE)
    seen[:, :length] = np.where(np.isnan(values), _NOWHERE, np.arange(length))
    by_cycle = seen.reshape(count, -1, lag)
    return np.maximum.accumulate(by_cycle, axis=1).reshape(count, -1)[:, :length]


def _squared_moves(values: Floats, sources: Ints, lag: int) -> Floats:
    """The square of each value's change from the one before it in its phase, over the moves that a gap makes that."""
    before = sources[:, :-lag]
    changes = values[:, lag:] - np.take_along_axis(values, np.maximum(before, 0), axis=1)
    positions = np.arange(lag, values.shape[1])
    squares = np.full(values.shape, np.nan)
    squares[:, lag:] = np.where(before == _NOWHERE, np.nan, changes**2 * lag / (positions - before))
    return squares


def _last_value(shard: Shard) -> tuple[Floats, Floats]:
    """The mean and variance of a random walk: (views, steps) each."""
    walk = _Walk.of(shard, 1)
    guess = first_positive(walk.variance, (_GUESSED_DEVIATION * walk.last) ** 2, 1.0)
    return walk.last, np.where(walk.count < _CHANGES_TO_TRUST, guess, walk.variance) * walk.ahead


def _normal(mean: Floats, variance: Floats) -> Forecast:
    return Forecast.normal(mean[..., None], np.sqrt(variance)[..., None])
