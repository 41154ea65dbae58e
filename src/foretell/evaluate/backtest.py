"""Rolling-origin backtests: train once, and forecast from every cutoff in one batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.task import Task
from foretell.evaluate.metrics import PER_SERIES, cell_scores, group_means, mase_scale
from foretell.models.local.naive import Naive, SeasonalNaive
from foretell.predict.predictor import Floor, Point, Prediction, Predictor, Validation, check_abilities, learn
from foretell.predict.split import Split, in_sample

By: TypeAlias = Literal["all", "cutoff", "step", "series"]
BASELINES: dict[str, Model] = {"naive": Naive(), "seasonal-naive": SeasonalNaive()}


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Backtest:
    split: Split
    models: tuple[str, ...]  # the user's, as typed
    predictions: Mapping[str, Prediction]  # theirs, and then the baselines'
    predictors: Mapping[str, Predictor]  # theirs, as trained on the training part
    training_fit: Backtest | None = None  # the same models' forecasts inside the training part

    @cached_property
    def scale(self) -> Floats:
        """The scale of MASE: (views, targets). It is 0 or NaN where MASE is undefined."""
        return mase_scale(self.split.views)

    def groups(self, by: By) -> tuple[Ints, int]:
        """The group of each (view, step, target), and how many there are.

        Series count each target apart, in the order of `split.views.training()`.
        """
        split = self.split
        if by == "series":
            series, width = split.views.training()[1], split.views.width
            return series[:, None, None] * width + np.arange(width), (int(series.max()) + 1) * width
        if by == "cutoff":
            return split.rounds[:, None, None], int(split.rounds.max()) + 1
        return (np.arange(split.horizon)[:, None], split.horizon) if by == "step" else (np.zeros(1, np.int64), 1)

    def scores(
        self, model: str, by: By = "all", point: Point = "median", intervals: Sequence[float] = (80, 95)
    ) -> dict[str, Floats]:
        """mse, rmse, mae, smape, mase and, with intervals, the quantile losses and coverages: a value a group."""
        groups, count = self.groups(by)
        series, scores = self.groups("series")[0], {}
        for name, cells in cell_scores(self.predictions[model], self.split.actual, self.scale, point, intervals):
            scores[name] = group_means(cells, groups, count, series if name in PER_SERIES else None)
            if name == "mse":
                scores["rmse"] = np.sqrt(scores["mse"])
        return scores


def of_validation(label: str, validation: Validation, task: Task, floor: Floor) -> Backtest:
    predictions = _with_baselines({label: validation.prediction}, validation.split, task, floor)
    predictors = {label: validation.predictor}
    return Backtest(split=validation.split, models=(label,), predictions=predictions, predictors=predictors)


def run_backtest(
    models: Mapping[str, Model],
    split: Split,
    task: Task,
    *,
    intervals: bool = True,
    floor: Floor = "auto",
    refit: bool = False,
    in_sample_step: int | None = None,
    history: History | None = None,
) -> Backtest:
    """Each model learns, and calibrates, on the training part alone. A refit needs the whole `history`."""
    for model in models.values():
        check_abilities(model, split.training)
    job = partial(_trial, split, task, intervals, floor, history if refit else None, len(models))
    trials = dict(zip(models, task.executor.map(job, list(enumerate(models.values()))), strict=True))
    predictions = _with_baselines({label: trial[1] for label, trial in trials.items()}, split, task, floor)
    predictors = {label: trial[0] for label, trial in trials.items()}
    backtest = Backtest(split=split, models=tuple(models), predictions=predictions, predictors=predictors)
    if in_sample_step is None or not len((inside := in_sample(split, in_sample_step)).views):
        return backtest
    fits = {label: predictor.predict(inside.views, task, floor) for label, predictor in predictors.items()}
    fit = replace(backtest, split=inside, predictions=_with_baselines(fits, inside, task, floor))
    return replace(backtest, training_fit=fit)


def _trial(
    split: Split, task: Task, intervals: bool, floor: Floor, history: History | None, count: int, job: tuple[int, Model]
) -> tuple[Predictor, Prediction]:
    model, task = job[1], task.for_job(job[0], count)
    once = partial(_learn_and_predict, model, task, intervals or model.abilities.chooses, floor)
    if history is None:
        return once((0, 1, split.training, split.views))
    rounds = [np.flatnonzero(split.rounds == k) for k in np.unique(split.rounds)]
    done = task.executor.map(
        once, [(k, len(rounds), *_refit_parts(history, split, views)) for k, views in enumerate(rounds)]
    )
    joined, order = Prediction.joined([each[1] for each in done]), np.argsort(np.concatenate(rounds))
    return done[0][0], Prediction(joined.forecast.take(order), joined.floors[order], joined.fell_back[order])


def _refit_parts(history: History, split: Split, chosen: Ints) -> tuple[History, History]:
    """The training part grown to one cutoff, and the views at that cutoff."""
    views = split.views.take(chosen)
    lengths = split.training.lengths + (views.lengths - views.trained)[0]
    training = history.cut(np.searchsorted(history.series, split.training.series), lengths, lengths)
    return training, views.cut(np.arange(len(views)), views.lengths, views.lengths)


def _learn_and_predict(
    model: Model, task: Task, validate: bool, floor: Floor, job: tuple[int, int, History, History]
) -> tuple[Predictor, Prediction]:
    index, count, training, views = job
    predictor, _ = learn(model, training, task.for_job(index, count), validate=validate, floor=floor)
    return predictor, predictor.predict(views, task, floor)


def _with_baselines(
    predictions: dict[str, Prediction], split: Split, task: Task, floor: Floor
) -> dict[str, Prediction]:
    baselines = {
        label: Predictor.plain(model, split.training, task).predict(split.views, task, floor)
        for label, model in BASELINES.items()
        if label not in predictions
    }
    return predictions | baselines
