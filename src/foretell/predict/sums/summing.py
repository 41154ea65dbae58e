"""A prediction of single steps as one of sums, whose quantiles are those of joint sample paths, added up."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.task import Task
from foretell.predict.prediction import Prediction
from foretell.predict.sums.block import VALUES_AT_ONCE, Block
from foretell.predict.sums.dependence import Dependence
from foretell.predict.sums.spans import Over, Spans

# Each draw gives two paths, one with its scores' signs turned. More draws make quantiles steadier, and take longer.
FEWEST_DRAWS = 200
MOST_DRAWS = 5000
USUAL_VALUES = 5_000_000  # drawn in all, between those limits


@final
@dataclass(frozen=True, kw_only=True)
class Summing:
    """What is to be made of a prediction of single steps."""

    over: Over = None
    hierarchy: Hierarchy | None = None  # of the panel's series
    paths: int = 0  # to hand over
    intervals: bool = True

    @property
    def adds_up(self) -> bool:
        return self.over is not None or self.hierarchy is not None


def summed(
    prediction: Prediction, history: History, spans: Spans, dependence: Dependence, summing: Summing, task: Task
) -> Prediction:
    """(views, sums, targets), and NaN for a sum that has no step. Subtotals are made at each cutoff apart."""
    if not (summing.adds_up or summing.paths):
        return prediction
    draws = max(int(np.clip(USUAL_VALUES // prediction.forecast.mean.size, FEWEST_DRAWS, MOST_DRAWS)), summing.paths)
    if summing.hierarchy is None:
        size = max(VALUES_AT_ONCE // (draws * prediction.forecast.mean[0].size), 1)
        groups = np.split(np.arange(len(history)), range(size, len(history), size))
    else:
        groups = [np.flatnonzero(history.cutoffs == cutoff) for cutoff in np.unique(history.cutoffs)]
    blocks = [
        _block(number, views, prediction, history, spans, summing.hierarchy) for number, views in enumerate(groups)
    ]
    job = (
        partial(_drawn, dependence, draws, summing.paths, task.seed)
        if summing.intervals or summing.paths
        else Block.means
    )
    sums = Prediction.joined(task.executor.map(job, blocks)).take(np.argsort(np.concatenate(groups)))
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


def _block(
    number: int, views: Ints, prediction: Prediction, history: History, spans: Spans, whole: Hierarchy | None
) -> Block:
    history = history.take(views)
    hierarchy = None
    heeded = np.zeros(len(views), bool)
    if whole is not None:
        hierarchy = whole.among(history.series)
        heeded = hierarchy.is_subtotal & ~hierarchy.is_repeat & ~_holds_absent_parts(history, hierarchy, whole)
    return Block(
        number=number,
        prediction=prediction.take(views),
        history=history.compact(),
        spans=spans.take(views),
        hierarchy=hierarchy,
        heeded=heeded,
    )


def _holds_absent_parts(history: History, present: Hierarchy, whole: Hierarchy) -> Bools:
    """A backtest leaves out series that begin inside it, so a subtotal's history may hold more than is added up."""
    lacks_a_part = whole.sizes[history.series] > present.sizes
    latest = history.window(1)[:, 0]
    agrees = np.isclose(latest, present.added(latest[present.leaves]), atol=0).all(axis=1)
    return np.asarray(lacks_a_part & ~agrees)


def _drawn(dependence: Dependence, draws: int, paths: int, seed: int, block: Block) -> Prediction:
    return block.drawn(dependence, draws, paths, seed)
