"""Training one candidate, and scoring it on the validation part."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, final

import numpy as np

from foretell.core.arrays import even_indices
from foretell.core.model import Model
from foretell.core.spec import Spec
from foretell.core.task import Task
from foretell.errors import ForetellError
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.ranking import ranking_score
from foretell.nn.training import Training
from foretell.predict.learning import learn
from foretell.predict.split import Split
from foretell.search.findings import Score

# Of a network's training, and of many series. Less would judge by the first steps' luck, and more would save little.
FIRST_LOOK = 0.2
_MANY_SERIES = 100  # a sample of fewer says too little about the rest
_TOO_FEW_VALUES = "The series are too short for this model. Give more data, or a model that needs less."


@final
class Job(NamedTuple):
    model: Model
    is_first_look: bool

    @property
    def key(self) -> str:
        return repr(tuple(self))


@final
@dataclass(frozen=True, eq=False)
class Validator:
    split: Split
    sample: Split  # the series that a first look is scored on

    @staticmethod
    def of(split: Split) -> Validator:
        series = np.unique(split.views.series)
        if len(series) < _MANY_SERIES:
            return Validator(split, split)
        chosen = series[even_indices(len(series), math.ceil(FIRST_LOOK * len(series)))]
        views = np.flatnonzero(np.isin(split.views.series, chosen))
        sample = replace(
            split,
            training=split.training.take(np.flatnonzero(np.isin(split.training.series, chosen))),
            views=split.views.take(views),
            actual=split.actual[views],
            rounds=split.rounds[views],
        )
        return Validator(split, sample)

    @property
    def score_name(self) -> str:
        return ranking_score(Backtest(split=self.split, models=(), predictions={}, predictors={}))

    def has_first_look(self, model: Model) -> bool:
        """Whether there is a quicker way to judge it than in full."""
        return trains_network(model) or self.sample is not self.split

    def score(self, task: Task, job: Job) -> Score | None:
        """None if the time ran out."""
        if task.overdue:
            return None
        try:
            score = self._score(task, job)
        except ForetellError as error:  # such as a learning rate at which training diverges
            return Score(failure=str(error))
        was_cut_short = task.overdue and trains_network(job.model)
        return None if was_cut_short else score

    def _score(self, task: Task, job: Job) -> Score:
        model = job.model
        split = self.sample if job.is_first_look else self.split
        training = self.split.training if trains_network(model) else split.training
        if job.is_first_look:
            task = replace(task, training_share=FIRST_LOOK)
        predictor, _ = learn(model, training, task, validate=model.abilities.chooses)
        prediction = predictor.predict(split.views, task)
        if prediction.fell_back.all():
            return Score(failure=_TOO_FEW_VALUES)
        backtest = Backtest(split=split, models=("trial",), predictions={"trial": prediction}, predictors={})
        scores = backtest.scores("trial", intervals=())
        return Score(float(scores[ranking_score(backtest)][0]), float(scores["mae"][0]))


def trains_network(value: Any) -> bool:
    """Whether a model, or any model inside it, has a Training."""
    if isinstance(value, Spec):
        return isinstance(value, Training) or any(map(trains_network, vars(value).values()))
    return isinstance(value, tuple) and any(map(trains_network, value))
