"""Backtests of sums: the same forecasts, added up as the user's are, beside the same sums of what happened."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.evaluate.backtest import Backtest, with_baselines
from foretell.predict.bounds import Limits
from foretell.predict.evidence import informative_actuals, prequential
from foretell.predict.learning import Validation
from foretell.predict.prediction import Prediction
from foretell.predict.split import Split, rolling
from foretell.predict.sums.dependence import Dependence
from foretell.predict.sums.past import summed_panel, summed_views
from foretell.predict.sums.spans import Spans
from foretell.predict.sums.summing import Summing, summed, summed_actuals

MOST_CUTOFFS = 100  # of a forecast's own backtest. Each costs paths, and those close together tell much the same.


def summed_backtest(
    backtest: Backtest, panel: Panel, summing: Summing, task: Task, *, in_sample: bool = False
) -> Backtest | None:
    """Each model's paths move as its errors in the training part did. None if no whole sum can be scored."""
    split = backtest.split
    ends = split.views.trained if in_sample else panel.lengths[split.views.series]
    spans = _spans(split, ends, summing)
    chosen = np.flatnonzero(spans.given.any(axis=1))
    if not len(chosen):
        return None
    split = _at(split, chosen)
    spans = spans.take(chosen)
    predictions = {}
    for label, steps in backtest.predictions.items():
        if label in backtest.models:
            dependence = backtest.predictors[label].dependence
            predictions[label] = summed(steps.take(chosen), split.views, spans, dependence, summing, task)
        else:
            predictions[label] = _summed_baseline(steps.take(chosen), split.views, spans, summing, task)
    fit = backtest.training_fit and summed_backtest(backtest.training_fit, panel, summing, task, in_sample=True)
    return _scored(replace(backtest, split=split, predictions=predictions, training_fit=fit), spans, panel, summing)


def summed_validation(
    label: str, validation: Validation, panel: Panel, summing: Summing, task: Task, limits: Limits
) -> Backtest | None:
    """The held-out part of a forecast's run. At each cutoff, the paths know only of the errors seen by then."""
    summing = summing.to_score()
    hierarchy = summing.hierarchy
    split = validation.split
    task = replace(task, horizon=split.horizon)
    steps = validation.prediction
    if hierarchy is not None and len(np.unique(split.views.series)) < len(split.training):
        # Only a sample of so many series was held out, and subtotals need them all.
        split = rolling(History.of(panel), task.horizon, split.test_size, step=split.test_size)
        steps = validation.unweighed.predict(split.views, task, limits)
    spans = _spans(split, panel.lengths[split.views.series], summing)
    has_sum = spans.given.any(axis=1)
    if not has_sum.any():
        return None
    rounds = np.unique(split.rounds[has_sum])
    chosen = np.flatnonzero(has_sum & np.isin(split.rounds, rounds[even_indices(len(rounds), MOST_CUTOFFS)]))
    split = _at(split, chosen)
    spans = spans.take(chosen)
    steps = steps.take(chosen)

    sums = _as_dependent_then(steps, split, spans, summing, task)
    predictions = {
        name: sums if name == label else _summed_baseline(each, split.views, spans, summing, task)
        for name, each in with_baselines({label: steps}, split, task, limits).items()
    }
    backtest = Backtest(split=split, models=(label,), predictions=predictions, predictors={label: validation.predictor})
    return _scored(backtest, spans, panel, summing)


def _as_dependent_then(steps: Prediction, split: Split, spans: Spans, summing: Summing, task: Task) -> Prediction:
    views = split.views
    stages: list[tuple[Ints, Prediction]] = []

    def stage(known: Floats, chosen: Ints) -> Forecast:
        dependence = Dependence.learn(steps, views, known, summing.hierarchy)
        sums = summed(steps.take(chosen), views.take(chosen), spans.take(chosen), dependence, summing, task)
        stages.append((chosen, sums))
        return sums.forecast

    prequential(views, informative_actuals(views, split.actual), stage)
    order = np.argsort(np.concatenate([chosen for chosen, _ in stages]))
    return Prediction.joined([sums for _, sums in stages]).take(order)


def _summed_baseline(steps: Prediction, views: History, spans: Spans, summing: Summing, task: Task) -> Prediction:
    return summed(steps, views, spans, Dependence.prior(views.width), summing.to_score(), task)


def _spans(split: Split, ends: Ints, summing: Summing) -> Spans:
    """A sum that runs past the end of its part has nothing to be compared with."""
    inside = split.views.lengths[:, None] + np.arange(split.horizon) < ends[:, None]
    if summing.over == "horizon":
        inside &= inside.all(axis=1, keepdims=True)
    return Spans.of(split.views, inside, summing.over)


def _at(split: Split, views: Ints) -> Split:
    _, rounds = np.unique(split.rounds[views], return_inverse=True)
    return replace(split, views=split.views.take(views), actual=split.actual[views], rounds=rounds)


def _scored(backtest: Backtest, spans: Spans, panel: Panel, summing: Summing) -> Backtest | None:
    """The backtest's predictions are of sums, and its split is still of single steps."""
    steps = backtest.split
    actual = summed_actuals(steps.actual, steps.views, spans, summing.hierarchy)
    if np.isnan(actual).all():
        return None
    if not summing.adds_up:
        return backtest
    views = summed_views(summed_panel(panel, summing, steps.horizon), steps.views, spans)
    training, _ = views.training()
    test_size = steps.test_size
    if summing.over not in (None, "horizon"):
        test_size = int(np.max(views.lengths - views.trained + spans.given.sum(axis=1)))
    split = replace(steps, training=training, views=views, actual=actual, test_size=test_size)
    return replace(backtest, split=split, in_steps=steps, overlap=steps.horizon if summing.over == "horizon" else 1)
