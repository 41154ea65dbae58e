"""Exponential smoothing in all its usual forms, averaged by how well each fits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, final

import numpy as np

from foretell.core.arrays import Floats, Ints, ratio
from foretell.core.forecast import Forecast
from foretell.core.model import Abilities
from foretell.models.local import LocalModel, Shard
from foretell.models.local.averaging import log_likelihood, softmax, total
from foretell.models.local.ets.estimate import LEAST_LOSS, estimate
from foretell.models.local.ets.filter import Filter, SeasonKind
from foretell.models.local.seasonality import Season, factors
from foretell.models.local.segments import Segments
from foretell.models.local.variance import ErrorVariance

_ERROR_POWERS = {"auto": None, "additive": 0.0, "multiplicative": 1.0}
_LEVEL_PARAMETERS = 2  # alpha and the starting level
_TREND_PARAMETERS = {"none": 0, "linear": 2, "damped": 3}  # beta and the starting slope, and phi
_SEASONS: dict[str, tuple[SeasonKind, ...]] = {
    "auto": ("N", "A", "M"),
    "none": ("N",),
    "additive": ("A",),
    "multiplicative": ("M",),
}
_TEMPERING = 0.5  # no form is the true one, so the evidence between them is taken at half its strength


@final
@dataclass(frozen=True, kw_only=True)
class ETS(LocalModel):
    """Exponential smoothing of level, trend and season, in whichever forms suit each series.

    Forms left on "auto" are averaged by their AICc. A season takes two full cycles to estimate, and a multiplicative
    season or error takes values above zero.
    """

    error: Literal["auto", "additive", "multiplicative"] = "auto"
    trend: Literal["auto", "none", "linear", "damped"] = "auto"
    season: Literal["auto", "none", "additive", "multiplicative"] = "auto"

    shard_series: ClassVar[int] = 256  # so that the states of every grid point stay in the processor's cache

    @property
    def abilities(self) -> Abilities:
        return Abilities(
            trend=self.trend != "none",
            season=self.season != "none",
            negatives="multiplicative" not in (self.error, self.season),
        )

    def forecast(self, shard: Shard) -> Forecast:
        segments = Segments.of(shard)
        index = segments.index
        logs = np.log(np.where(segments.proportional, segments.training, np.nan))
        seasons = {
            "A": Season.of(segments.training / segments.scale, segments.trained, segments.season),
            "M": Season.of(logs, segments.trained, segments.season),
        }
        error_variance = ErrorVariance.of(segments, factors(seasons["M"].pattern()), _ERROR_POWERS[self.error])
        stays_positive = ~np.logical_or.accumulate(segments.values <= 0)[segments.lengths - 1, index]
        answered = segments.answered & (stays_positive | (self.error != "multiplicative"))
        trends = tuple(_TREND_PARAMETERS) if self.trend == "auto" else (self.trend,)

        # A form that answers no view, so that there is one to average even where no other can be estimated.
        nothing = np.full(segments.positions.shape, np.nan)
        scores = [nothing[:, 0]]
        means = [nothing]
        variances = [nothing]
        for kind in _SEASONS[self.season]:
            season = seasons.get(kind)
            if season and not season.known.any():
                continue
            with np.errstate(all="ignore"):  # a form that does not suit a series may overflow, and is left out
                score, mean, variance = _forms(segments, error_variance, kind, trends, season, shard.pulse)
                usable = answered & np.isfinite(mean + variance).all(axis=-1)
            if season:
                usable &= season.known[index] & (stays_positive | (kind == "A"))
            scores += list(np.where(usable, score, np.nan))
            means += list(np.where(usable[..., None], mean, np.nan))
            variances += list(np.where(usable[..., None], variance, np.nan))
        return _averaged(np.array(scores), np.array(means), np.array(variances))


def _forms(
    segments: Segments,
    error_variance: ErrorVariance,
    kind: SeasonKind,
    trends: Sequence[str],
    season: Season | None,
    pulse: Callable[[], None],
) -> tuple[Floats, Floats, Floats]:
    """Minus half the AICc, (trends, views), and the mean and the variance, (trends, views, steps) each."""
    index = segments.index
    scale = segments.scale
    weights = error_variance.weights
    origin = np.zeros_like(scale) if kind == "M" else segments.lowest  # a shift would change the season's ratios
    fitted = estimate((segments.training - origin) / scale, weights, kind, trends, season, pulse)
    errors, mean = _run(fitted, (segments.values - origin) / scale, segments, pulse)
    mean = mean * scale[index, None] + origin[index, None]

    parameters = _parameters(trends, season)
    loss = total(errors[: len(weights)] ** 2 * weights[:, None]) + LEAST_LOSS
    score = log_likelihood(loss, segments.count) - _aicc_penalty(parameters, segments.count)

    one_step = [
        error_variance.one_step(segments.values - errors[:, form] * scale, mean[form], parameters[form])
        for form in range(len(trends))
    ]
    squared_response = fitted.impulse_response(segments.ahead.max()) ** 2
    carried = np.cumsum(squared_response, axis=-1) - squared_response
    growth = error_variance.growth(carried[:, index[:, None], segments.ahead - 1])
    return score[:, index], mean, np.array(one_step) * growth


def _parameters(trends: Sequence[str], season: Season | None) -> Floats:
    """How many each form has: (trends, segments), or (trends, 1) without a season."""
    counts = np.array([[_LEVEL_PARAMETERS + _TREND_PARAMETERS[trend]] for trend in trends], dtype=float)
    if season is None:
        return counts
    seasonal = 1 + season.parameters  # gamma and the pattern
    return np.asarray(counts + seasonal)


def _aicc_penalty(parameters: Floats, count: Ints) -> Floats:
    """Half of it, with the error variance as one more parameter. NaN where the values are too few for the form."""
    return ratio((parameters + 1) * count, count - parameters - 2)


def _run(fitted: Filter, values: Floats, segments: Segments, pulse: Callable[[], None]) -> tuple[Floats, Floats]:
    """The one-step errors, (time, trends, segments), and the forecasts from each cutoff, (trends, views, steps)."""
    period = len(fitted.season)
    errors, levels, slopes = np.empty((3, len(values), *fitted.level.shape))
    seasons = np.concatenate([fitted.season, np.empty_like(errors)])  # the seasonal state that each row will meet
    for row, error in enumerate(fitted.run(values, pulse)):
        errors[row] = error
        levels[row] = fitted.level
        slopes[row] = fitted.slope
        seasons[row + period] = fitted.season[row % period]

    index = segments.index
    last = segments.lengths - 1
    level = levels[last, :, index].T[..., None]
    slope = slopes[last, :, index].T[..., None]
    trend = level + slope * fitted.damping(segments.horizon)[:, index]
    in_next_cycle = segments.lengths[:, None] + np.arange(segments.horizon) % period
    season = np.moveaxis(seasons[in_next_cycle, :, index[:, None]], -1, 0)
    mean = trend * season if fitted.kind == "M" else trend + season
    return errors, mean


def _averaged(scores: Floats, means: Floats, variances: Floats) -> Forecast:
    """The forms' weighted mean, with a variance that counts their disagreement too."""
    weights = softmax(_TEMPERING * scores)[..., None]
    mean = np.where(np.isnan(weights[0]), np.nan, total(weights * means))
    deviation = total(weights * np.sqrt(variances + (means - mean) ** 2))
    return Forecast.normal(mean[..., None], deviation[..., None])
