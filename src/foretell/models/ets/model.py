"""Exponential smoothing in all its usual forms, averaged by how well each fits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.forecast import Forecast
from foretell.core.model import Abilities
from foretell.models.ets.estimate import estimate
from foretell.models.ets.filter import Filter, SeasonKind
from foretell.models.local import LocalModel, Shard
from foretell.models.noise import Noise
from foretell.models.seasonality import Season, factors
from foretell.models.stretch import Stretches, shares, total

_POWERS = {"auto": None, "additive": 0.0, "multiplicative": 1.0}
_TRENDS = {"auto": ("N", "A", "Ad"), "none": ("N",), "linear": ("A",), "damped": ("Ad",)}
_SEASONS: dict[str, tuple[SeasonKind, ...]] = {
    "auto": ("N", "A", "M"),
    "none": ("N",),
    "additive": ("A",),
    "multiplicative": ("M",),
}
_DRIFT = 1.0
_BETWEEN = 1.0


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
        stretches = Stretches.of(shard)
        index, trained, period = stretches.index, stretches.trained, stretches.season
        logs = np.log(np.where(stretches.proportional, stretches.training, np.nan))
        seasons = {
            "A": Season.of(stretches.training / stretches.scale, trained, period),
            "M": Season.of(logs, trained, period),
        }
        noise = Noise.of(stretches, factors(seasons["M"].pattern()), _POWERS[self.error])
        stays_positive = ~np.logical_or.accumulate(stretches.values <= 0)[stretches.lengths - 1, index]

        nothing = np.full(stretches.positions.shape, np.nan)
        scores, means, variances = [nothing[:, 0]], [nothing], [nothing]
        for kind in _SEASONS[self.season]:
            season = seasons.get(kind)
            if season and not season.known.any():
                continue
            origin = 0.0 if kind == "M" else stretches.lowest
            values = (stretches.training - origin) / stretches.scale
            with np.errstate(all="ignore"):  # a candidate that does not suit a series may overflow, and is left out
                fitted, score, parameters = estimate(values, noise.weights, kind, _TRENDS[self.trend], season, shard.pulse)
                mean, variance = _project(fitted, stretches, origin, noise, parameters, shard.pulse)
            usable = stretches.answered & np.isfinite(mean + variance).all(axis=-1)
            if season:
                usable &= season.known[index] & (stays_positive | (kind == "A"))
            scores += list(np.where(usable, score[:, index], np.nan))
            means += list(np.where(usable[..., None], mean, np.nan))
            variances += list(variance)
        return _mixture(np.array(scores), np.array(means), np.array(variances))


def _project(
    fitted: Filter, stretches: Stretches, origin: Floats | float, noise: Noise, parameters: Floats, pulse: Callable[[], None]
) -> tuple[Floats, Floats]:
    """Runs the filter up to each cutoff, and gives each candidate's means and variances: (candidates, views, steps)."""
    index, lengths, period = stretches.index, stretches.lengths, len(fitted.season)
    errors, levels, slopes = np.empty((3, len(stretches.values), *fitted.level.shape))
    seasons = np.concatenate([fitted.season, np.empty_like(errors)])  # the seasonal state that each row will meet
    for row, error in enumerate(fitted.run((stretches.values - origin) / stretches.scale, pulse)):
        errors[row], levels[row], slopes[row] = error, fitted.level, fitted.slope
        seasons[row + period] = fitted.season[row % period]

    steps = np.arange(1, stretches.ahead.max() + 1)
    damping = np.cumsum(fitted.phi[..., None] ** steps, axis=-1)
    level, slope = (states[lengths - 1, :, index].T[..., None] for states in (levels, slopes))
    trend = level + slope * damping[:, index, : stretches.horizon]
    season = np.moveaxis(seasons[lengths[:, None] + np.arange(stretches.horizon) % period, :, index[:, None]], -1, 0)
    mean = trend * season if fitted.kind == "M" else trend + season
    mean = mean * stretches.scale[index, None] + np.broadcast_to(origin, stretches.scale.shape)[index, None]

    # How much of an error is still there so many steps later.
    echo = fitted.alpha[..., None] + fitted.beta[..., None] * damping + fitted.gamma[..., None] * (steps % period == 0)
    growth = 1 + (np.cumsum(echo**2, axis=-1) - echo**2) * (1 + _DRIFT * steps / stretches.count[:, None])
    one_step = [
        noise.variance(stretches.values - errors[:, form] * stretches.scale, mean[form], parameters[form] - 1)
        for form in range(len(mean))
    ]
    return mean, np.array(one_step) * growth[:, index[:, None], stretches.ahead - 1]


def _mixture(scores: Floats, means: Floats, variances: Floats) -> Forecast:
    """The normal distribution with the mean and variance of the forms' mixture."""
    weights = shares(scores)[..., None]
    mean = np.where(np.isnan(weights[0]), np.nan, total(weights * means))
    variance = total(weights * (variances + _BETWEEN * (means - mean) ** 2))
    return Forecast.normal(mean[..., None], np.sqrt(variance)[..., None])
