"""The dynamic optimised theta method (Fiorucci and others, 2016), as exponential smoothing with a drift."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, final

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.core.forecast import Forecast
from foretell.models.local import LocalModel, Shard
from foretell.models.local.noise import Noise
from foretell.models.local.seasonality import Season, factors
from foretell.models.local.segments import Segments, shares, total

_ALPHAS = np.array([0.03, 0.08, 0.15, 0.25, 0.37, 0.5, 0.65, 0.8, 0.92, 1.0])[:, None]
_SHARE, _SHARE_SPREAD = 0.7, 0.3  # the prior on the drift, as a share of the slope; the classic method fixes 0.5


@final
@dataclass(frozen=True, kw_only=True)
class Theta(LocalModel):
    """Smooths the level once the season is taken out, and adds a share of the long-run trend."""

    shard_size: ClassVar[int] = 50_000

    def forecast(self, shard: Shard) -> Forecast:
        segments = Segments.of(shard)
        index, period, proportional = segments.index, segments.season, segments.proportional
        logs = np.log(segments.training, out=segments.training.copy(), where=proportional)
        pattern = Season.of(logs, segments.trained, period).latest()
        times, plus = factors(pattern * proportional), pattern * ~proportional
        noise = Noise.of(segments, times)

        phases = np.arange(len(segments.values)) % period
        adjusted = (segments.values - plus[phases]) / times[phases]
        values = (adjusted - adjusted[0]) / segments.scale
        slopes = _slopes(values)
        weights = noise.weights * times[phases[: len(noise.weights)]] ** 2
        rows = slice(len(weights))
        losses = _Smoothing.of(values[rows], slopes[rows], _ALPHAS, shard.pulse).solve(values, weights)[2]
        alpha = total(shares(-segments.count / 2 * np.log(losses)) * _ALPHAS)
        smoothing = _Smoothing.of(values, slopes, alpha[None], shard.pulse)
        start, share, _ = smoothing.solve(values, weights)
        expected = (smoothing.level + start * smoothing.start + share * smoothing.drift)[:, 0]
        expected = adjusted[0] + expected * segments.scale

        cutoffs, future = (segments.lengths, index), (segments.positions % period, index[:, None])
        drift = (share[0] * segments.scale)[index] * slopes[segments.lengths - 1, index]
        mean = (expected[cutoffs][:, None] + drift[:, None] * np.arange(shard.horizon)) * times[future] + plus[future]
        mean[~segments.answered] = np.nan
        variance = noise.variance(expected[:-1] * times[phases] + plus[phases], mean, 2)
        variance *= noise.growth((segments.ahead - 1) * alpha[index, None] ** 2)
        return Forecast.normal(mean[..., None], np.sqrt(variance)[..., None])


@final
@dataclass(frozen=True, eq=False)
class _Smoothing:
    """The forecast of each row, and of the one after, in three parts: (time + 1, alphas, stretches) each."""

    level: Floats  # simple exponential smoothing from a level of zero
    start: Floats  # what a starting level of one adds
    drift: Floats  # what a drift of the whole slope adds

    @staticmethod
    def of(values: Floats, slopes: Floats, alphas: Floats, pulse: Callable[[], None]) -> _Smoothing:
        gains = alphas * ~np.isnan(values)[:, None]
        parts = np.zeros((len(values) + 1, 3, *gains.shape[1:]))
        parts[1:, 0], parts[0, 1], parts[1:, 2] = gains * np.nan_to_num(values)[:, None], 1.0, slopes[:, None]
        for row, kept in enumerate(1 - gains):
            parts[row + 1] += kept * parts[row]
            if row % 1024 == 0:
                pulse()
        return _Smoothing(parts[:, 0], parts[:, 1], parts[:, 2])

    def solve(self, values: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The starting level and the drift's share by least squares, and their loss: (alphas, stretches) each."""
        rows = slice(len(weights))
        errors = np.nan_to_num(values[rows])[:, None] - self.level[rows]
        start, drift = self.start[rows], self.drift[rows]

        def product(left: Floats, right: Floats) -> Floats:
            return np.asarray(np.einsum("tas,tas,ts->as", left, right, weights))

        size, start_errors, start_drift = product(start, start), product(start, errors), product(start, drift)
        squares = product(errors, errors) - ratio(start_errors**2, size, 0.0)
        cross = product(drift, errors) - ratio(start_errors * start_drift, size, 0.0)
        drifts = product(drift, drift) - ratio(start_drift**2, size, 0.0)
        residual = np.maximum(squares - ratio(cross**2, drifts, 0.0), 0)
        prior = ratio(residual, np.sum(weights > 0, axis=0), 0.0) / _SHARE_SPREAD**2
        share = np.clip(ratio(cross + prior * _SHARE, drifts + prior, _SHARE), 0, 1)
        loss = np.maximum(squares - 2 * share * cross + share**2 * drifts, 1e-12)
        return ratio(start_errors - share * start_drift, size, 0.0), share, loss


def _slopes(values: Floats) -> Floats:
    """The slope of the straight line through all values up to each row."""
    rows = np.where(np.isnan(values), np.nan, np.arange(len(values))[:, None])
    count = np.cumsum(~np.isnan(values), axis=0)
    x, y, xx, xy = (np.nancumsum(term, axis=0) for term in (rows, values, rows * rows, rows * values))
    return ratio(count * xy - x * y, count * xx - x * x, 0.0)
