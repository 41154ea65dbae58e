"""Exponential smoothing in all its usual forms, averaged by how well each fits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, final

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.core.forecast import Forecast
from foretell.core.model import Abilities
from foretell.models.local import LocalModel, Shard
from foretell.models.local.ets.estimate import estimate
from foretell.models.local.ets.filter import Filter, SeasonKind
from foretell.models.local.noise import Noise
from foretell.models.local.seasonality import Season, factors
from foretell.models.local.segments import Segments, shares, total

_POWERS = {"auto": None, "additive": 0.0, "multiplicative": 1.0}
_TREND_PARAMETERS = {"none": 0, "linear": 2, "damped": 3}
_SEASONS: dict[str, tuple[SeasonKind, ...]] = {
    "auto": ("N", "A", "M"),
    "none": ("N",),
    "additive": ("A",),
    "multiplicative": ("M",),
}
_TEMPER = 0.5  # no form is the true one, so the evidence between them is taken at half its strength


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
        index, trained, period = segments.index, segments.trained, segments.season
        seasons = {
            "A": Season.of(segments.training / segments.scale, trained, period),
            "M": Season.of(np.log(np.where(segments.proportional, segments.training, np.nan)), trained, period),
        }
        noise = Noise.of(segments, factors(seasons["M"].pattern()), _POWERS[self.error])
        stays_positive = ~np.logical_or.accumulate(segments.values <= 0)[segments.lengths - 1, index]
        answered = segments.answered & (stays_positive | (self.error != "multiplicative"))
        trends = tuple(_TREND_PARAMETERS) if self.trend == "auto" else (self.trend,)

        nothing = np.full(segments.positions.shape, np.nan)
        scores, means, variances = [nothing[:, 0]], [nothing], [nothing]
        for kind in _SEASONS[self.season]:
            season = seasons.get(kind)
            if season and not season.known.any():
                continue
            with np.errstate(all="ignore"):  # a form that does not suit a series may overflow, and is left out
                score, mean, variance = _forms(segments, noise, kind, trends, season, shard.pulse)
                usable = answered & np.isfinite(mean + variance).all(axis=-1)
            if season:
                usable &= season.known[index] & (stays_positive | (kind == "A"))
            scores += list(np.where(usable, score, np.nan))
            means += list(np.where(usable[..., None], mean, np.nan))
            variances += list(np.where(usable[..., None], variance, np.nan))
        return _averaged(np.array(scores), np.array(means), np.array(variances))


def _forms(
    segments: Segments,
    noise: Noise,
    kind: SeasonKind,
    trends: Sequence[str],
    season: Season | None,
    pulse: Callable[[], None],
) -> tuple[Floats, Floats, Floats]:
    """Minus half the AICc, (trends, views), and the mean and the variance, (trends, views, steps) each."""
    index, count, scale, rows = segments.index, segments.count, segments.scale, len(noise.weights)
    origin = segments.lowest * (kind != "M")
    values = (segments.values - origin) / scale
    fitted = estimate((segments.training - origin) / scale, noise.weights, kind, trends, season, pulse)
    errors, mean = _run(fitted, values, segments, pulse)
    mean = mean * scale[index, None] + origin[index, None]

    # Every form has alpha and a starting level; a season adds gamma and its pattern.
    parameters = np.array([[2 + _TREND_PARAMETERS[trend]] for trend in trends]) + (
        1 + season.parameters if season else 0
    )
    loss = total(errors[:rows] ** 2 * noise.weights[:, None]) + 1e-9
    score = -count / 2 * np.log(loss) - ratio((parameters + 1) * count, count - parameters - 2)
    one_step = [
        noise.variance(segments.values - errors[:, form] * scale, mean[form], parameters[form])
        for form in range(len(trends))
    ]
    echoes = fitted.echoes(segments.ahead.max()) ** 2
    wandering = (np.cumsum(echoes, axis=-1) - echoes)[:, index[:, None], segments.ahead - 1]
    return score[:, index], mean, np.array(one_step) * noise.growth(wandering)


def _run(fitted: Filter, values: Floats, segments: Segments, pulse: Callable[[], None]) -> tuple[Floats, Floats]:
    """The one-step errors, (time, trends, stretches), and the forecasts from each cutoff, (trends, views, steps)."""
    index, lengths, period = segments.index, segments.lengths, len(fitted.season)
    errors, levels, slopes = np.empty((3, len(values), *fitted.level.shape))
    seasons = np.concatenate([fitted.season, np.empty_like(errors)])  # the seasonal state that each row will meet
    for row, error in enumerate(fitted.run(values, pulse)):
        errors[row], levels[row], slopes[row] = error, fitted.level, fitted.slope
        seasons[row + period] = fitted.season[row % period]

    level, slope = (states[lengths - 1, :, index].T[..., None] for states in (levels, slopes))
    trend = level + slope * fitted.damping(segments.horizon)[:, index]
    season = np.moveaxis(seasons[lengths[:, None] + np.arange(segments.horizon) % period, :, index[:, None]], -1, 0)
    return errors, trend * season if fitted.kind == "M" else trend + season


def _averaged(scores: Floats, means: Floats, variances: Floats) -> Forecast:
    """The forms' weighted mean, with a spread that counts their disagreement too."""
    weights = shares(_TEMPER * scores)[..., None]
    mean = np.where(np.isnan(weights[0]), np.nan, total(weights * means))
    deviation = total(weights * np.sqrt(variances + (means - mean) ** 2))
    return Forecast.normal(mean[..., None], deviation[..., None])
