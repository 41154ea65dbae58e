"""tune, and what it returns."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack, final

import numpy as np
import pandas as pd

from foretell.api.forecaster import Forecaster
from foretell.api.functions import backtest_split, fit
from foretell.api.options.keywords import PrepareKeywords, RunKeywords, TuneKeywords, check_keywords, only
from foretell.api.options.output import choose_output
from foretell.api.options.running import choose_horizon, prepared, running, whole_number
from foretell.api.result import Result
from foretell.api.routine.review import Review
from foretell.api.summing import Plan, read_to_train
from foretell.auto.model import Auto
from foretell.catalog import parse_space
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.runtime.extras import require_extra
from foretell.core.spec.spaces import Choice, Space, is_open, untuned
from foretell.errors import DataError, OptionError, TrainingError, counted
from foretell.predict.predictor import check_abilities
from foretell.predict.split import Split, holdout, rolling
from foretell.report import tuning as words
from foretell.search.defaults import default_space
from foretell.search.findings import Search
from foretell.search.journal import Journal

if TYPE_CHECKING:
    from foretell.report.draw.picture import Picture
    from foretell.report.kinds import Kind

DEFAULT_TRIALS = 30
MOST_TRIALS = 2000  # the time to draw one grows with the number before it
_TEST_SHARE = 0.2  # of a typical series, at the most, since the search must hold out a part of what is left
_FIELD_NAME = re.compile(r"(\w+)\s*=")


@final
@dataclass(frozen=True, eq=False, repr=False)
class TuneResult(Review):
    """`frame` has a row for each trial, the best first."""

    search: Search
    model: Model  # the winner
    untuned: Model
    test: Result  # the backtest on the final stretch, of "tuned", "untuned" and "auto"
    _fit: Callable[..., Forecaster]

    @property
    def scores(self) -> Any:
        """On the final stretch, which the search never saw."""
        return self.test.scores

    @cached_property
    def forecaster(self) -> Forecaster:
        """The winner, trained on all the data when this is first read."""
        return self._fit()

    @property
    def notes(self) -> tuple[str, ...]:
        return *words.notes(self.search), *self.test.notes

    @property
    def summary(self) -> str:
        """What was searched, what won, and whether that did better on the final stretch than no tuning."""
        return "\n".join(words.summary(self.search, self.test.findings, str(self.model), str(self.untuned)))

    def to_pandas(self) -> pd.DataFrame:
        trials = self.search.trials
        score = self.search.score
        columns = {
            "trial": [trial.number for trial in trials],
            "model": [str(trial.model) for trial in trials],
            "status": [trial.status for trial in trials],
            score: [trial.full.error if trial.full else math.nan for trial in trials],
            "mae": [trial.full.mae if trial.full else math.nan for trial in trials],
        }
        if any(trial.early for trial in trials):
            columns[f"early_{score}"] = [trial.early.error if trial.early else math.nan for trial in trials]
        return pd.DataFrame(columns)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves `forecaster`, for `foretell.load`."""
        self.forecaster.save(path)

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, kind: Kind | None = None, series: Any = None
    ) -> Picture:
        """Of the final test."""
        return self.test.plot(path, kind=kind, series=series)

    def report(self, path: str | os.PathLike[str], *, command: str = "") -> None:
        """Of the final test, with this summary among its notes."""
        notes = (*(line.strip() for line in self.summary.splitlines()[1:]), *self.notes)
        replace(self.test, findings=replace(self.test.findings, notes=notes)).report(path, command=command)


def tune(
    data: Any,
    horizon: int | None = None,
    *,
    model: Model | Space | Choice | str | None = None,
    trials: int | None = None,
    test_size: int | float | str | None = None,
    **keywords: Unpack[TuneKeywords],
) -> TuneResult:
    """Searches a model's settings, and tests the best on the last `test_size` steps, which the search never sees.

    `Choice` and `Range` mark what to search. A model with neither has a space of its own, of the fields that it leaves
    at their defaults. `time_limit` bounds the search, and then the test. An interrupted search resumes when it is run
    again.
    """
    check_keywords(keywords, TuneKeywords)
    given = _given(model)
    limit = keywords.get("time_limit")
    if trials is None:
        trials = DEFAULT_TRIALS if limit is None else MOST_TRIALS
    trials = whole_number("trials", trials, 1, MOST_TRIALS)
    require_extra("tune", "optuna", needed_by="Tuning")
    from foretell.search.study import run_search

    output = choose_output({"level": None})
    plan = Plan.of(read_to_train(data, keywords), output)
    horizon = choose_horizon(horizon, plan.table)
    history = History.of(plan.table.panel)
    for option in _alternatives(given):
        check_abilities(prepared(option, keywords), history)
    start = prepared(untuned(given), keywords)
    final, validation = _splits(history, horizon, test_size)
    space = given
    if not is_open(given):
        fixed = {
            *_FIELD_NAME.findall(str(model)),
            *(name for name in PrepareKeywords.__annotations__ if keywords.get(name)),
        }
        space = default_space(given, validation.training, horizon, fixed)
    space = prepared(space, keywords)
    with running(horizon, keywords) as task:
        journal = Journal(space, validation, task)
        search = run_search(space, None if is_open(given) else start, trials, validation, task, journal)
        if search.trials and search.trials[0].status == "failed":
            journal.discard()
            raise TrainingError(f"Every trial failed. {search.trials[0].model}: {search.trials[0].score.failure}")
        best = search.trials[0].model if search.trials else start
        task = replace(task, deadline=None if limit is None else time.time() + limit)
        test = backtest_split(plan, _rivals(best, start), final, task, output, {})
        journal.discard()
    learn_all = partial(fit, plan.table, horizon, model=best, **only(keywords, RunKeywords))
    return TuneResult(plan.table, search, best, start, test, learn_all)


def _given(model: Model | Space | Choice | str | None) -> Any:
    if model is None:
        raise OptionError("Name the model to tune, as in --model mlp, or --model 'mlp(lookback=Range(8, 128))'.")
    given = parse_space(model) if isinstance(model, str) else model
    if not all(isinstance(option, Model) for option in _alternatives(given)):
        raise OptionError(f"{model} is not a forecasting model. `foretell models` lists them.")
    return given


def _alternatives(given: Any) -> list[Any]:
    """Each of the models that there is a choice of, untuned."""
    return [untuned(option) for option in (given.options if isinstance(given, Choice) else (given,))]


def _splits(history: History, horizon: int, test_size: int | float | str | None) -> tuple[Split, Split]:
    """The final stretch, and the validation part before it."""
    if test_size is None:
        usual = holdout(history, horizon)
        if usual:
            horizons = min(usual.test_size, _TEST_SHARE * np.median(history.lengths)) // horizon
            test_size = min(max(int(horizons), 1) * horizon, usual.test_size)
    final = rolling(history, horizon, test_size)
    validation = holdout(final.training, horizon)
    if validation is None:
        left = counted(np.median(final.training.lengths), "step")
        raise DataError(
            f"The final test leaves {left} of a typical series, too few to score trials on. Give more data, or a "
            "smaller --test-size."
        )
    return final, validation


def _rivals(best: Model, start: Model) -> Mapping[str, Model]:
    """By name. One that is the same as the winner is not trained twice."""
    others = {words.UNTUNED: start} if start == Auto() else {words.UNTUNED: start, words.AUTO: Auto()}
    return {words.TUNED: best} | {name: model for name, model in others.items() if model != best}
