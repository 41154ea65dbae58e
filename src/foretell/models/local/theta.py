"""The dynamic optimised theta method (Fiorucci and others, 2016), as exponential smoothing with a drift."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.core.forecast import Forecast
from foretell.models.local import LocalModel, Shard
from foretell.models.local.averaging import log_likelihood, softmax, total
from foretell.models.local.seasonality import Season, factors
from foretell.models.local.segments import Segments
from foretell.models.local.variance import ErrorVariance

# Alpha is its mean over this grid by likelihood, so the grid may be coarse. Each point costs a pass over the data.
_ALPHAS = np.array([0.03, 0.08, 0.15, 0.25, 0.37, 0.5, 0.65, 0.8, 0.92, 1.0])[:, None]
# The normal prior on the drift, as a share of the slope. The classic method fixes 0.5; this lets the data move it.
_PRIOR_SHARE = 0.7
_PRIOR_DEVIATION = 0.3
_PARAMETERS = 2  # degrees of freedom that the fit takes from the error variance
_LEAST_LOSS = 1e-12  # so that a perfect fit has a finite likelihood
_ROWS_PER_PULSE = 1024  # often enough to answer an interrupt, seldom enough to cost nothing


@final
@dataclass(frozen=True, kw_only=True)
class Theta(LocalModel):
    """Smooths the level once the season is taken out, and adds a share of the long-run trend."""

    shard_size: ClassVar[int] = 50_000  # small, since each value is held three times for every alpha

    def forecast(self, shard: Shard) -> Forecast:
        segments = Segments.of(shard)
        index = segments.index
        multipliers, offsets = _season(segments)
        errors = ErrorVariance.of(segments, multipliers)

        phases = np.arange(len(segments.values)) % segments.season
        adjusted = (segments.values - offsets[phases]) / multipliers[phases]
        # Errors are judged in the series' own units, so the weights put the season's size back.
        weights = errors.weights * multipliers[phases[: len(errors.weights)]] ** 2
        one_step, drift, alpha = _smoothed(adjusted, weights, segments, shard.pulse)

        trend = one_step[segments.lengths, index][:, None] + drift[:, None] * np.arange(shard.horizon)
        future_phases = segments.positions % segments.season
        mean = trend * multipliers[future_phases, index[:, None]] + offsets[future_phases, index[:, None]]
        mean[~segments.answered] = np.nan

        fitted = one_step[:-1] * multipliers[phases] + offsets[phases]
        variance = errors.one_step(fitted, mean, _PARAMETERS)
        variance *= errors.growth((segments.ahead - 1) * alpha[index, None] ** 2)
        return Forecast.normal(mean[..., None], np.sqrt(variance)[..., None])


def _season(segments: Segments) -> tuple[Floats, Floats]:
    """Multipliers where the values are proportional, and offsets elsewhere: (period, segments) each."""
    proportional = segments.proportional
    values = np.log(segments.training, out=segments.training.copy(), where=proportional)
    pattern = Season.of(values, segments.trained, segments.season).latest()
    return factors(pattern * proportional), pattern * ~proportional


def _smoothed(
    adjusted: Floats, weights: Floats, segments: Segments, pulse: Callable[[], None]
) -> tuple[Floats, Floats, Floats]:
    """The one-step forecasts (time + 1, segments), the drift at each cutoff (views,), and alpha (segments,)."""
    values = (adjusted - adjusted[0]) / segments.scale
    slopes = _slopes(values)
    training = slice(len(weights))
    losses = _Smoothing.of(values[training], slopes[training], _ALPHAS, pulse).solve(values, weights).loss
    alpha = total(softmax(log_likelihood(losses, segments.count)) * _ALPHAS)

    smoothing = _Smoothing.of(values, slopes, alpha[None], pulse)
    solution = smoothing.solve(values, weights)
    one_step = smoothing.level + solution.start * smoothing.start + solution.share * smoothing.drift
    drift = (solution.share[0] * segments.scale)[segments.index] * slopes[segments.lengths - 1, segments.index]
    return adjusted[0] + one_step[:, 0] * segments.scale, drift, alpha


class _Solution(NamedTuple):
    """Each is (alphas, segments)."""

    start: Floats  # the starting level
    share: Floats  # the drift over the slope
    loss: Floats


@final
@dataclass(frozen=True, eq=False)
class _Smoothing:
    """The forecast of each row, and of the one after, in three parts: (time + 1, alphas, segments) each."""

    level: Floats  # simple exponential smoothing from a level of zero
    start: Floats  # what a starting level of one adds
    drift: Floats  # what a drift of the whole slope adds

    @staticmethod
    def of(values: Floats, slopes: Floats, alphas: Floats, pulse: Callable[[], None]) -> _Smoothing:
        gains = np.where(np.isnan(values)[:, None], 0.0, alphas)
        # The three parts decay alike, so they are views of one array, and one pass runs them all.
        parts = np.zeros((len(values) + 1, 3, *gains.shape[1:]))
        level, start, drift = parts.swapaxes(0, 1)
        level[1:] = gains * np.nan_to_num(values)[:, None]
        start[0] = 1.0
        drift[1:] = slopes[:, None]
        for row, decay in enumerate(1 - gains):
            parts[row + 1] += decay * parts[row]
            if row % _ROWS_PER_PULSE == 0:
                pulse()
        return _Smoothing(level, start, drift)

    def solve(self, values: Floats, weights: Floats) -> _Solution:
        """Weighted least squares, over as many rows as have weights."""
        rows = slice(len(weights))
        errors = np.nan_to_num(values[rows])[:, None] - self.level[rows]
        start = self.start[rows]
        drift = self.drift[rows]

        def product(left: Floats, right: Floats) -> Floats:
            return np.asarray(np.einsum("tas,tas,ts->as", left, right, weights))

        start_squares = product(start, start)
        start_errors = product(start, errors)
        start_drift = product(start, drift)
        # With the starting level partialled out, a regression of the errors on the drift remains.
        error_squares = product(errors, errors) - ratio(start_errors**2, start_squares, 0.0)
        drift_errors = product(drift, errors) - ratio(start_errors * start_drift, start_squares, 0.0)
        drift_squares = product(drift, drift) - ratio(start_drift**2, start_squares, 0.0)

        residual = np.maximum(error_squares - ratio(drift_errors**2, drift_squares, 0.0), 0)
        penalty = ratio(residual, np.sum(weights > 0, axis=0), 0.0) / _PRIOR_DEVIATION**2
        share = np.clip(ratio(drift_errors + penalty * _PRIOR_SHARE, drift_squares + penalty, _PRIOR_SHARE), 0, 1)
        return _Solution(
            start=ratio(start_errors - share * start_drift, start_squares, 0.0),
            share=share,
            loss=np.maximum(error_squares - 2 * share * drift_errors + share**2 * drift_squares, _LEAST_LOSS),
        )


def _slopes(values: Floats) -> Floats:
    """The slope of the least-squares line through all values up to each row."""
    rows = np.where(np.isnan(values), np.nan, np.arange(len(values))[:, None])
    count = np.cumsum(~np.isnan(values), axis=0)
    sum_x = np.nancumsum(rows, axis=0)
    sum_y = np.nancumsum(values, axis=0)
    sum_xx = np.nancumsum(rows * rows, axis=0)
    sum_xy = np.nancumsum(rows * values, axis=0)
    return ratio(count * sum_xy - sum_x * sum_y, count * sum_xx - sum_x * sum_x, 0.0)
