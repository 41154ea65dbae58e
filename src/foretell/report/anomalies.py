"""Past values that lay far outside the range that the model gave them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.history import History
from foretell.core.ragged import position_keys
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.predict.predictor import Prediction

FAR = 2.0  # times as far from the forecast as the edge of its 95% range: about four standard deviations
MOST_EARLIER_VIEWS = 512
FEWEST_STEPS = 12  # before a value, for its forecast to mean something


@final
@dataclass(frozen=True)
class Anomaly:
    track: int
    tick: int
    actual: float
    low: float  # of the 95% range
    high: float
    distance: float  # from the forecast, where the edge of that range is 1


def anomalies(findings: Findings, backtest: Backtest) -> tuple[list[Anomaly], int]:
    """The farthest first, and how many steps back from the end the search reached.

    It covers the held-out part, and where the series are few, a stretch before it, forecast one step at a time.
    """
    split, training = backtest.split, backtest.split.training
    found = _outside(split.views, split.actual, backtest.predictions[findings.label])
    first = max(FEWEST_STEPS, 2 * training.season)
    reach = min(MOST_EARLIER_VIEWS // (len(training) * training.width), int(training.lengths.max()) - first)
    if reach >= FEWEST_STEPS:
        index, back = np.nonzero(training.lengths[:, None] - np.arange(1, reach + 1) >= first)
        views = training.cut(index, training.lengths[index] - back - 1, training.trained[index])
        actual = training.targets().at(index[:, None], views.lengths[:, None])
        task = replace(findings.task, horizon=1)
        found += _outside(
            views, actual, backtest.predictors[findings.label].predict(views, task, findings.output.floor)
        )
    # A spike throws off the forecasts of the next step and the next season, which then miss on the other side.
    sides = {(each.track, each.tick): each.actual > each.high for each in found}
    lags = (1, training.season)
    kept = [a for a in found if not any(sides.get((a.track, a.tick - lag)) == (a.actual < a.low) for lag in lags)]
    return sorted(kept, key=lambda each: -each.distance), split.test_size + reach * (reach >= FEWEST_STEPS)


def _outside(views: History, actual: Floats, prediction: Prediction) -> list[Anomaly]:
    """Each value is judged by the forecast that was made closest to it."""
    low, middle, high = np.moveaxis(prediction.at([0.025, 0.5, 0.975]), -1, 0)
    # A range of no width, as for a part that seldom sells, would make every sale an anomaly.
    edge = np.maximum(np.where(actual > middle, high - middle, middle - low), views.scale()[:, None])
    distance, ticks = np.abs(actual - middle) / edge, views.cutoffs[:, None] + 1 + np.arange(actual.shape[1])
    positions = position_keys(views.series[:, None], views.lengths[:, None] + np.arange(actual.shape[1]))
    closest = np.zeros(ticks.shape, bool)
    closest.T.flat[np.unique(positions.T, return_index=True)[1]] = True
    cells = np.nonzero((distance > FAR) & closest[..., None])
    tracks = views.series[cells[0]] * views.width + cells[2]
    columns = tracks, ticks[cells[:2]], actual[cells], low[cells], high[cells], distance[cells]
    return [Anomaly(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
