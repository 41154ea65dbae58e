"""A regression on the known columns, with errors that follow a seasonal ARIMA process."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted
from foretell.core.spec import Between
from foretell.core.task import Task
from foretell.core.text.remarks import Remark
from foretell.errors import OptionError
from foretell.models.local import LocalModel, Shard
from foretell.models.local.arima.estimate import Given, Orders, Solution, estimate
from foretell.models.local.arima.forecasting import forecast
from foretell.models.local.seasonality import Season
from foretell.models.local.segments import WINDOW, Segments

MOST_TERMS = 30  # of each kind; the optimiser's time grows with the square of their number
MOST_DIFFERENCES = 2
MOST_LAGS = 400  # rows that seasonal orders may reach back; the filter's time grows with the square of that
Order: TypeAlias = Annotated[int, Between(0, MOST_LAGS)] | None

CHOSEN = "The orders that ARIMA chose: {}."

_NO_SEASON = Orders(0, 0, 0)
_LONGEST_SEASON = 24  # whose orders are searched; a longer one is taken out as a pattern, which is many times quicker
# Rows to estimate from where there are known columns, or a given order leaves the time: four years of holidays.
_LONG_WINDOW = 1_500


@final
@dataclass(frozen=True, kw_only=True)
class ARIMA(LocalModel):
    """Seasonal ARIMA with the orders that suit each series, around a regression on any known columns.

    `order` is (p, d, q). `seasonal_order` is (P, D, Q), or (P, D, Q, period) for a season other than the data's.
    `constant` is a mean, or after one difference a drift. Whatever is None is chosen, be it a single order.
    """

    order: Annotated[tuple[Order, ...], Between(3, 3)] | None = None
    seasonal_order: Annotated[tuple[Order, ...], Between(3, 4)] | None = None
    constant: bool | None = None

    shard_series: ClassVar[int] = 256  # enough to fill the filter's batches, and few enough to share among the workers

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, orders in (("order", self._ordinary), ("seasonal_order", self._seasonal)):
            if max(orders.ar or 0, orders.ma or 0) > MOST_TERMS or (orders.differences or 0) > MOST_DIFFERENCES:
                raise OptionError(
                    f"ARIMA: {name} is {getattr(self, name)}, but may have at most {MOST_TERMS} terms of each kind "
                    f"and {MOST_DIFFERENCES} differences. Lower it, or leave it out to have it chosen."
                )

    @property
    def abilities(self) -> Abilities:
        has_trend = self._ordinary.differences != 0 and self.constant is not False
        return Abilities(known=True, trend=has_trend, season=self._seasonal != _NO_SEASON)

    def fit(self, history: History, task: Task) -> Fitted:
        self._given(history.season)  # refuses orders that this data cannot have
        return super().fit(history, task)

    def forecast(self, shard: Shard) -> Forecast:
        given = self._given(shard.season)
        window = _LONG_WINDOW if shard.known.size or None not in given.ordinary else WINDOW
        segments = Segments.of(replace(shard, season=given.period), window)
        values = segments.values / segments.scale
        known = segments.columns(shard.known)
        pattern: Floats = np.zeros((len(known), values.shape[1]))
        lengths = segments.trained
        if given.period > _LONGEST_SEASON and not any(given.seasonal):
            known -= _patterns(known, segments, len(known))  # or what they share with the season would count twice
            pattern = _patterns(values[:, None], segments, len(known))[:, 0]
            values -= pattern[: len(values)]
            given = replace(given, seasonal=_NO_SEASON, period=1)
            lengths = np.minimum(lengths, window)

        first = segments.trained - lengths
        rows = first + np.arange(max(lengths.max(), 1))[:, None]
        training = np.where(rows < segments.trained, np.take_along_axis(values, rows, axis=0), np.nan)
        with np.errstate(all="ignore"):  # a point near the edge may overflow, and is left out
            solution = estimate(given, training, np.take_along_axis(known, rows[:, None], axis=0), lengths, shard.pulse)
            effects = solution.effects(known, np.arange(len(known))[:, None] - first)
            mean, variance = _forecast_errors(solution, values - effects[: len(values)], segments, shard.pulse)
        index = segments.index[:, None]
        mean = np.where(np.isnan(variance), np.nan, mean + (effects + pattern)[segments.positions, index])
        scale = segments.scale[index]
        normal = Forecast.normal((scale * mean)[..., None], (scale * np.sqrt(variance))[..., None])
        if None not in (*given.ordinary, *given.seasonal):
            return normal
        answered = np.unique(segments.index[~np.isnan(mean).any(axis=1)])
        return replace(normal, remarks=_choices(solution, answered, segments, shard))

    @property
    def _ordinary(self) -> Orders:
        return Orders(*(self.order or ()))

    @property
    def _seasonal(self) -> Orders:
        return Orders(*(self.seasonal_order or ())[:3])

    def _given(self, season: int) -> Given:
        seasonal = self._seasonal
        own_period = (self.seasonal_order or ())[3:]
        period = own_period[0] if own_period and own_period[0] is not None else season
        if period <= 1 and any(seasonal):
            raise OptionError(
                f"ARIMA: seasonal_order is {self.seasonal_order}, but there is no season. Give its length as a fourth "
                "number, as in (0, 1, 1, 12), or leave seasonal_order out."
            )
        if period <= 1 or seasonal == _NO_SEASON:
            seasonal = _NO_SEASON
            period = 1
        reach = period * max((seasonal.ar or 0) + (seasonal.differences or 0), seasonal.ma or 0)
        if reach > MOST_LAGS:
            raise OptionError(
                f"ARIMA: seasonal_order {self.seasonal_order} reaches {reach:,} steps back at a season of {period:,}, "
                f"and the limit is {MOST_LAGS}. Lower it, or leave it out to have the season taken out as a pattern."
            )
        return Given(ordinary=self._ordinary, seasonal=seasonal, period=period, constant=self.constant)


def _choices(solution: Solution, answered: Ints, segments: Segments, shard: Shard) -> tuple[Remark, ...]:
    names = [f"{name!r} " if name else "" for name in shard.names()]
    return tuple(Remark(CHOSEN, names[segments.series[each]] + solution.described(each)) for each in answered)


def _patterns(columns: Floats, segments: Segments, length: int) -> Floats:
    """The season of each of (time, columns, segments) in the training part, over so many rows."""
    training = columns[: len(segments.training)]
    _, width, count = training.shape
    flat = np.where(np.isnan(segments.training)[:, None], np.nan, training).reshape(len(training), width * count)
    season = Season.of(flat, np.tile(segments.trained, width), segments.season)
    pattern = np.where(season.known, season.latest(), 0.0)
    return pattern[np.arange(length) % segments.season].reshape(length, width, count)


def _forecast_errors(
    solution: Solution, errors: Floats, segments: Segments, pulse: Callable[[], None]
) -> tuple[Floats, Floats]:
    """The mean and the variance, (views, steps) each. The variance is NaN for a view that has too little to go on."""
    mean, variance = np.full((2, *segments.positions.shape), np.nan)
    every = np.arange(len(solution.points))
    for batch, process in solution.family.batches(every, solution.points, np.square):
        place = np.full(len(every), -1)
        place[batch] = np.arange(len(batch))
        views = np.flatnonzero((place[segments.index] >= 0) & segments.answered)
        if len(views):
            owners = place[segments.index[views]]
            found = forecast(process, errors[:, batch], owners, segments.lengths[views], segments.horizon, pulse)
            mean[views], variance[views] = found
    return mean, variance * solution.variance[segments.index, None]
