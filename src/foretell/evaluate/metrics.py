"""Scores of forecasts against what happened, in the user's units. An undefined score is NaN, never 0 or infinity."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from foretell.core.arrays import Floats, Ints, beyond_rounding, ratio
from foretell.core.forecast import DECILES, LEVELS
from foretell.core.history import History
from foretell.predict.prediction import Point, Prediction

PER_SERIES = ("mase", "scaled_quantile_loss")  # averaged within each series first, as the M competitions do


def pinball(errors: Floats, levels: Sequence[float] | Floats) -> Floats:
    """The loss of `actual - quantile`, with the levels along the last axis."""
    return errors * (np.asarray(levels, dtype=errors.dtype) - (errors < 0))


def covered(actual: Floats, low: Floats, high: Floats) -> Floats:
    """100 for a value inside its interval, 0 for one outside and NaN for a gap. Their mean is the coverage."""
    miss = np.maximum(np.maximum(low - actual, actual - high), 0)
    inside = beyond_rounding(miss, np.abs(actual)) == 0
    return np.where(np.isnan(actual), np.nan, 100.0 * inside)


def absolute_errors(actual: Floats, forecast: Floats) -> Floats:
    """Of (views, steps, targets). One that comes of floating-point arithmetic alone is 0."""
    return beyond_rounding(np.abs(actual - forecast), _sizes(actual))


def mase_scale(history: History, overlap: int = 1) -> Floats:
    """Seasonal naive's mean error in the training part: (views, targets). Naive's, in under a season of data.

    A moving sum of `overlap` steps is compared with the latest that shares none of them.
    """
    training, index = history.training()
    values = training.targets()
    scale = values.mean_change(math.ceil(overlap / history.season) * history.season)
    scale = np.where(np.isnan(scale), values.mean_change(overlap), scale)
    return beyond_rounding(scale, np.abs(values.mean()))[index]


def cell_scores(
    prediction: Prediction, actual: Floats, scale: Floats, point: Point, intervals: Sequence[float]
) -> Iterator[tuple[str, Floats]]:
    """Each score of each (view, step, target). Quantile loss is twice the pinball loss over the nine deciles."""
    forecast = prediction.point(point)
    error = absolute_errors(actual, forecast)
    yield "mse", error**2
    yield "mae", error
    yield "smape", 200 * ratio(error, np.abs(actual) + np.abs(forecast))
    yield "mase", ratio(error, scale[:, None])
    if not intervals:
        return
    deciles = LEVELS[DECILES]
    loss = 2 * pinball(actual[..., None] - prediction.at(deciles), deciles).mean(axis=-1)
    loss = beyond_rounding(loss, _sizes(actual))
    yield "quantile_loss", loss
    yield "scaled_quantile_loss", ratio(loss, scale[:, None])
    for level in intervals:
        yield f"coverage{level:g}", covered(actual, *prediction.interval(level))


def group_means(values: Floats, groups: Ints, count: int, within: Ints | None = None) -> Floats:
    """The mean of each of `count` groups, NaN aside. With `within`, the mean of the means of those subgroups."""
    seen = ~np.isnan(values)
    keys = np.broadcast_to(groups, values.shape)[seen]
    if within is None:
        return ratio(np.bincount(keys, values[seen], count), np.bincount(keys, minlength=count))
    subgroups = np.broadcast_to(within, values.shape)[seen]
    pairs, index = np.unique(subgroups * count + keys, return_inverse=True)
    pair_means = group_means(values[seen], index, len(pairs))
    return group_means(pair_means, pairs % count, count)


def _sizes(actual: Floats) -> Floats:
    """The largest of each forecast's actual values, beside which its errors may be only rounding."""
    return np.asarray(np.fmax.reduce(np.abs(actual), axis=1, keepdims=True))
