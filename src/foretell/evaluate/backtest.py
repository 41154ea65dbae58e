"""Rolling-origin backtests: train once, and forecast from every cutoff in one batch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, NamedTuple, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats, Ints, observed_mean
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.task import Task
from foretell.evaluate.metrics import PER_SERIES, absolute_errors, cell_scores, covered, group_means, mase_scale
from foretell.models.local.naive import Naive, SeasonalNaive
from foretell.predict.bounds import AUTOMATIC, Limits
from foretell.predict.learning import Validation, learn
from foretell.predict.prediction import Point, Prediction
from foretell.predict.predictor import Predictor, check_abilities
from foretell.predict.split import Split, in_sample

By: TypeAlias = Literal["all", "cutoff", "step", "series"]
_Learning: TypeAlias = Callable[..., tuple[Predictor, Validation | None]]  # `learn`, with some options given
BASELINES: dict[str, Model] = {"naive": Naive(), "seasonal-naive": SeasonalNaive()}
DEFAULT_LEVELS = (80, 95)  # of the intervals, in percent


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Backtest:
    split: Split
    models: tuple[str, ...]  # the user's, as typed
    predictions: Mapping[str, Prediction]  # theirs, and then the baselines'
    predictors: Mapping[str, Predictor]  # theirs, as trained on the training part
    training_fit: Backtest | None = None  # the same models' forecasts inside the training part
    # In a backtest of sums, `split` and `predictions` are of those.
    in_steps: Split | None = None  # the same views in the data's own steps
    overlap: int = 1  # steps in each sum, where the sums are moving ones

    @property
    def steps(self) -> Split:
        """The split in the data's own steps, whether or not sums are scored."""
        return self.in_steps or self.split

    @cached_property
    def scale(self) -> Floats:
        """The scale of MASE: (views, targets). It is 0 or NaN where MASE is undefined."""
        return mase_scale(self.split.views, self.overlap)

    @property
    def cutoff_count(self) -> int:
        return int(self.split.rounds.max()) + 1

    def groups(self, by: By) -> tuple[Ints, int]:
        """The group of each (view, step, target), and how many there are.

        Series count each target apart, in the order of `split.views.training()`.
        """
        split = self.split
        if by == "series":
            _, series = split.views.training()
            width = split.views.width
            return series[:, None, None] * width + np.arange(width), (int(series.max()) + 1) * width
        if by == "cutoff":
            return split.rounds[:, None, None], self.cutoff_count
        if by == "step":
            return np.arange(split.horizon)[:, None], split.horizon
        return np.zeros(1, np.int64), 1

    def absolute_errors(self, model: str, point: Point = "median") -> Floats:
        """(views, steps, targets), NaN where there is no actual value."""
        return absolute_errors(self.split.actual, self.predictions[model].point(point))

    def coverage(self, model: str, level: float) -> float:
        """The percentage of actual values inside the interval that should hold `level` percent."""
        low, high = self.predictions[model].interval(level)
        return float(observed_mean(covered(self.split.actual, low, high)))

    def scores(
        self, model: str, by: By = "all", point: Point = "median", intervals: Sequence[float] = DEFAULT_LEVELS
    ) -> dict[str, Floats]:
        """mse, rmse, mae, smape, mase and, with intervals, the quantile losses and coverages: a value a group."""
        groups, count = self.groups(by)
        series, _ = self.groups("series")
        scores = {}
        for name, cells in cell_scores(self.predictions[model], self.split.actual, self.scale, point, intervals):
            scores[name] = group_means(cells, groups, count, series if name in PER_SERIES else None)
            if name == "mse":
                scores["rmse"] = np.sqrt(scores["mse"])
        return scores


class _Trial(NamedTuple):
    """One model, trained and run on the test part."""

    predictor: Predictor
    prediction: Prediction


class _Round(NamedTuple):
    """One training, and the views that are forecast after it."""

    number: int  # from 0
    rounds: int  # how many share the model's time
    training: History
    views: History


def of_validation(label: str, validation: Validation, task: Task, limits: Limits) -> Backtest:
    """The held-out part of a forecast's run, as a backtest of its one model."""
    task = replace(task, horizon=validation.split.horizon)
    predictions = with_baselines({label: validation.prediction}, validation.split, task, limits)
    predictors = {label: validation.predictor}
    return Backtest(split=validation.split, models=(label,), predictions=predictions, predictors=predictors)


def run_backtest(
    models: Mapping[str, Model],
    split: Split,
    task: Task,
    *,
    intervals: bool = True,
    limits: Limits = AUTOMATIC,
    refit_on: History | None = None,
    in_sample_step: int | None = None,
    hierarchy: Hierarchy | None = None,
) -> Backtest:
    """Each model learns, and calibrates, on the training part alone.

    With `refit_on`, which is the whole history, it learns again at each cutoff from the values up to there.
    """
    for model in models.values():
        check_abilities(model, split.training)
    learning = partial(learn, limits=limits, hierarchy=hierarchy)
    job = partial(_trial, learning, split, task, intervals, limits, refit_on, len(models))
    trials = dict(zip(models, task.executor.map(job, list(enumerate(models.values()))), strict=True))
    predictions = {label: trial.prediction for label, trial in trials.items()}
    backtest = Backtest(
        split=split,
        models=tuple(models),
        predictions=with_baselines(predictions, split, task, limits),
        predictors={label: trial.predictor for label, trial in trials.items()},
    )
    if in_sample_step is None:
        return backtest
    return replace(backtest, training_fit=_training_fit(backtest, in_sample_step, task, limits))


def _training_fit(backtest: Backtest, step: int, task: Task, limits: Limits) -> Backtest | None:
    """None where the training part is too short to hold a cutoff."""
    split = in_sample(backtest.split, step)
    if not len(split.views):
        return None
    fits = {label: predictor.predict(split.views, task, limits) for label, predictor in backtest.predictors.items()}
    return replace(backtest, split=split, predictions=with_baselines(fits, split, task, limits))


def _trial(
    learning: _Learning,
    split: Split,
    task: Task,
    intervals: bool,
    limits: Limits,
    refit_on: History | None,
    model_count: int,
    job: tuple[int, Model],
) -> _Trial:
    """After refits, the predictor is that of the first cutoff, which has seen nothing of the test part."""
    index, model = job
    task = task.for_job(index, model_count)
    run = partial(_learn_and_predict, learning, model, task, intervals or model.abilities.chooses, limits)
    if refit_on is None:
        return run(_Round(0, 1, split.training, split.views))
    by_cutoff = [np.flatnonzero(split.rounds == cutoff) for cutoff in np.unique(split.rounds)]
    rounds = [
        _Round(number, len(by_cutoff), *_refit_parts(refit_on, split, views)) for number, views in enumerate(by_cutoff)
    ]
    trials = task.executor.map(run, rounds)
    joined = Prediction.joined([trial.prediction for trial in trials])
    return _Trial(trials[0].predictor, joined.take(np.argsort(np.concatenate(by_cutoff))))


def _refit_parts(history: History, split: Split, chosen: Ints) -> tuple[History, History]:
    """The training part grown to one cutoff, and the views at that cutoff."""
    views = split.views.take(chosen)
    growth = (views.lengths - views.trained)[0]
    lengths = split.training.lengths + growth
    training = history.cut(np.searchsorted(history.series, split.training.series), lengths, lengths)
    return training, views.cut(np.arange(len(views)), views.lengths, views.lengths)


def _learn_and_predict(
    learning: _Learning, model: Model, task: Task, validate: bool, limits: Limits, job: _Round
) -> _Trial:
    predictor, _ = learning(model, job.training, task.for_job(job.number, job.rounds), validate=validate)
    return _Trial(predictor, predictor.predict(job.views, task, limits))


def with_baselines(
    predictions: dict[str, Prediction], split: Split, task: Task, limits: Limits
) -> dict[str, Prediction]:
    baselines = {
        label: Predictor.plain(model, split.training, task).predict(split.views, task, limits)
        for label, model in BASELINES.items()
        if label not in predictions
    }
    return predictions | baselines
