"""Past values that lay far outside the range that the model gave them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats
from foretell.core.arrays.ragged import position_keys
from foretell.core.history import History
from foretell.core.task import Task
from foretell.evaluate.backtest import Backtest
from foretell.predict.bounds import Limits
from foretell.predict.prediction import Prediction
from foretell.predict.predictor import Predictor

FAR = 2.0  # times as far from the forecast as the edge of its 95% range: about four standard deviations
MOST_EARLIER_VIEWS = 512  # each costs a forecast, so this trades the reach of the search against time
FEWEST_STEPS = 12  # before a value, for its forecast to mean something
_LOW_MEDIAN_HIGH = (0.025, 0.5, 0.975)


@final
@dataclass(frozen=True)
class Anomaly:
    series: int
    target: int
    tick: int
    actual: float
    low: float  # of the 95% range
    high: float
    distance: float  # from the forecast, where the edge of that range is 1


@final
@dataclass(frozen=True)
class Anomalies:
    found: tuple[Anomaly, ...] = ()  # the farthest first
    steps_searched: int = 0  # back from the end


def find_anomalies(backtest: Backtest, model: str, task: Task, limits: Limits) -> Anomalies:
    """Searches the held-out part and, where the series are few, the end of the training part."""
    split = backtest.split
    found = _outside(split.views, split.actual, backtest.predictions[model])
    earlier = _in_training(split.training, backtest.predictors[model], task, limits)
    kept = _without_echoes([*found, *earlier.found], split.training.season)
    kept.sort(key=lambda anomaly: -anomaly.distance)
    return Anomalies(tuple(kept), split.test_size + earlier.steps_searched)


def _in_training(training: History, predictor: Predictor, task: Task, limits: Limits) -> Anomalies:
    """Its last values, each forecast one step ahead."""
    shortest_view = max(FEWEST_STEPS, 2 * training.season)
    affordable = MOST_EARLIER_VIEWS // (len(training) * training.width)
    steps = min(affordable, int(training.lengths.max()) - shortest_view)
    if steps < FEWEST_STEPS:
        return Anomalies()
    lengths = training.lengths[:, None] - np.arange(1, steps + 1)
    usable = lengths >= shortest_view
    index, _ = np.nonzero(usable)
    views = training.cut(index, lengths[usable], training.trained[index])
    actual = training.targets().at(index[:, None], views.lengths[:, None])
    prediction = predictor.predict(views, replace(task, horizon=1), limits)
    return Anomalies(tuple(_outside(views, actual, prediction)), steps)


def _without_echoes(found: list[Anomaly], season: int) -> list[Anomaly]:
    """A spike throws off the forecasts of the next step and the next season, which then miss on the other side."""
    too_high = {(each.series, each.target, each.tick): each.actual > each.high for each in found}

    def is_echo(anomaly: Anomaly) -> bool:
        too_low = anomaly.actual < anomaly.low
        return any(too_high.get((anomaly.series, anomaly.target, anomaly.tick - lag)) == too_low for lag in (1, season))

    return [anomaly for anomaly in found if not is_echo(anomaly)]


def _outside(views: History, actual: Floats, prediction: Prediction) -> list[Anomaly]:
    low, median, high = np.moveaxis(prediction.at(_LOW_MEDIAN_HIGH), -1, 0)
    to_edge = np.where(actual > median, high - median, median - low)
    # A range of no width, as for a part that seldom sells, would make every sale an anomaly.
    distance = np.abs(actual - median) / np.maximum(to_edge, views.scale()[:, None])
    far = (distance > FAR) & _closest_forecasts(views, actual.shape[1])[..., None]
    view, step, target = np.nonzero(far)
    ticks = views.cutoffs[view] + 1 + step
    columns = (views.series[view], target, ticks, actual[far], low[far], high[far], distance[far])
    return [Anomaly(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def _closest_forecasts(views: History, horizon: int) -> Bools:
    """(views, steps). A value that several views forecast is judged by the one whose cutoff is nearest to it."""
    by_step = position_keys(views.series[:, None], views.lengths[:, None] + np.arange(horizon)).T
    _, first = np.unique(by_step, return_index=True)
    closest = np.zeros(by_step.shape, bool)
    closest.flat[first] = True
    return closest.T
