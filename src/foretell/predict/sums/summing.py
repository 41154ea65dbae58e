"""A prediction of single steps as one of sums, whose quantiles are those of joint sample paths, added up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.forecast import Forecast
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.task import Task
from foretell.predict.bounds import Bounds
from foretell.predict.prediction import Prediction
from foretell.predict.sums.block import Block
from foretell.predict.sums.dependence import Dependence
from foretell.predict.sums.scores import VALUES_AT_ONCE
from foretell.predict.sums.spans import Over, Spans

# Each draw gives two paths, one with its scores' signs turned. More draws make quantiles steadier, and take longer.
FEWEST_DRAWS = 200
MOST_DRAWS = 5000
USUAL_VALUES = 5_000_000  # drawn in all, between those limits
DRAWS_TO_SCORE = 100  # scores are means over many forecasts, in which the noise of few draws averages out


@final
@dataclass(frozen=True, kw_only=True)
class Summing:
    """What is to be made of a prediction of single steps."""

    over: Over = None
    hierarchy: Hierarchy | None = None  # of the panel's series
    paths: int = 0  # to hand over
    intervals: bool = True
    draws: int | None = None  # by default, as many as the size of the forecast allows

    @property
    def adds_up(self) -> bool:
        return self.over is not None or self.hierarchy is not None

    def to_score(self) -> Summing:
        """For forecasts that are scored and not handed over."""
        return replace(self, paths=0, draws=DRAWS_TO_SCORE)


def summed(
    prediction: Prediction, history: History, spans: Spans, dependence: Dependence, summing: Summing, task: Task
) -> Prediction:
    """(views, sums, targets), and NaN for a sum that has no step. Subtotals are made at each cutoff apart."""
    if not (summing.adds_up or summing.paths):
        return prediction
    is_blank = np.asarray(np.isnan(prediction.forecast.mean).any(axis=1))
    steps = _with_zeros_for(is_blank, prediction)
    usual_draws = int(np.clip(USUAL_VALUES // prediction.forecast.mean.size, FEWEST_DRAWS, MOST_DRAWS))
    draws = max(summing.draws or usual_draws, summing.paths)
    groups = _groups(history, draws * prediction.forecast.horizon, summing)

    def block(number: int, views: Ints) -> Block:
        own = history.take(views)
        hierarchy, heeded = _subtotals_among(own, summing.hierarchy)
        return Block(
            number=number,
            prediction=steps.take(views),
            history=own.compact(),
            spans=spans.take(views),
            dependence=dependence,
            hierarchy=hierarchy,
            heeded=heeded,
        )

    blocks = [block(number, views) for number, views in enumerate(groups)]
    drawn = partial(Block.drawn, draws=draws, paths=summing.paths, seed=task.seed)
    job: Callable[[Block], Prediction] = drawn if summing.intervals or summing.paths else Block.means
    sums = Prediction.joined(task.executor.map(job, blocks)).take(np.argsort(np.concatenate(groups)))
    for values in (sums.forecast.mean, sums.forecast.quantiles, sums.paths):
        if values is not None:
            values.swapaxes(1, 2)[is_blank] = np.nan
    return sums if summing.adds_up else replace(prediction, paths=sums.paths)


def summed_actuals(actual: Floats, history: History, spans: Spans, hierarchy: Hierarchy | None) -> Floats:
    """NaN for a sum that lacks a value, or that has no step."""
    sums = spans.added(actual)
    sums[:, :1][spans.has_gap[:, None]] = np.nan
    sums[~spans.given] = np.nan
    if hierarchy is not None:
        for cutoff in np.unique(history.cutoffs):
            views = np.flatnonzero(history.cutoffs == cutoff)
            present = hierarchy.among(history.series[views])
            sums[views] = present.added(sums[views[present.leaves]])
    return sums


def _groups(history: History, values_a_target: int, summing: Summing) -> list[Ints]:
    """The views of each block. Their number follows from the data alone, so that the workers' does not matter."""
    if summing.hierarchy is not None:
        return [np.flatnonzero(history.cutoffs == cutoff) for cutoff in np.unique(history.cutoffs)]
    size = max(VALUES_AT_ONCE // (values_a_target * history.width), 1)
    return np.split(np.arange(len(history)), range(size, len(history), size))


def _with_zeros_for(is_blank: Bools, prediction: Prediction) -> Prediction:
    """A target for which a series has had no value has no forecast, and adds nothing to a subtotal."""
    if not is_blank.any():
        return prediction
    zeros = Forecast.point(np.zeros_like(prediction.forecast.mean))
    floors, ceilings, running = prediction.bounds
    bounds = Bounds(np.where(is_blank, 0.0, floors), np.where(is_blank, 0.0, ceilings), running)
    return replace(prediction, forecast=zeros.where(is_blank[:, None], prediction.forecast), bounds=bounds)


def _subtotals_among(views: History, whole: Hierarchy | None) -> tuple[Hierarchy | None, Bools]:
    """The hierarchy of one cutoff's views, and which subtotals' own forecasts have a say."""
    if whole is None:
        return None, np.zeros(len(views), bool)
    present = whole.among(views.series)
    # A backtest leaves out series that begin inside it, so a subtotal's history may hold more than is added up.
    latest = views.window(1)[:, 0]
    agrees = np.isclose(latest, present.added(latest[present.leaves]), atol=0).all(axis=1)
    is_complete = whole.sizes[views.series] == present.sizes
    return present, present.is_subtotal & ~present.is_repeat & (is_complete | agrees)
