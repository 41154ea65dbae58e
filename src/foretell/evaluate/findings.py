"""Everything that one run found. Tables, summaries, plots and the page are all made from this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, even_indices, observed_mean
from foretell.core.card import NetworkCard
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.periods import Per
from foretell.core.task import Task
from foretell.evaluate.backtest import DEFAULT_LEVELS, Backtest
from foretell.evaluate.explanation.parts import Explanation
from foretell.evaluate.importance import Importance, importances
from foretell.evaluate.ranking import Ranking
from foretell.evaluate.verdict import Verdict, judge
from foretell.predict.bounds import AUTOMATIC, Limits
from foretell.predict.prediction import Point, Prediction
from foretell.predict.predictor import Predictor

if TYPE_CHECKING:
    from foretell.evaluate.anomalies.finder import Anomalies

MOST_SEARCHED_VALUES = 1_000_000  # for a page's anomalies, which then take about a second
MOST_ATTENTION_VIEWS = 128  # each costs a run of the network, and only their mean is kept


@final
@dataclass(frozen=True, kw_only=True)
class Output:
    """Which numbers the user asked for."""

    levels: tuple[float, ...] = DEFAULT_LEVELS  # of the intervals, in percent
    quantiles: tuple[float, ...] = ()  # in place of the intervals
    point: Point = "median"
    limits: Limits = AUTOMATIC
    totals: bool = False
    subtotals: bool = False
    per: Per | None = None
    paths: int = 0  # in place of the forecast and its intervals
    explain: bool = False

    @property
    def adds_up(self) -> bool:
        return self.totals or self.subtotals or self.per is not None

    @property
    def columns(self) -> dict[str, float]:
        """The table's columns after `forecast`, and the quantile that each holds."""
        columns = {}
        for level in self.levels:
            half = level / 200
            columns[f"lo{level:g}"] = 0.5 - half
            columns[f"hi{level:g}"] = 0.5 + half
        return columns | {f"q{quantile:g}": quantile for quantile in self.quantiles}

    @property
    def scored_levels(self) -> tuple[float, ...]:
        """The intervals whose coverage is shown."""
        return DEFAULT_LEVELS if self.quantiles else self.levels


@final
@dataclass(frozen=True, eq=False)
class ModelCard:
    """What can be shown of a trained model."""

    spec: str  # with every default written out
    weights: Mapping[str, float]  # an ensemble's members and their shares
    networks: tuple[NetworkCard, ...]


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    """Whatever needs a model to run again is worked out when it is first read, so that a plain run pays nothing."""

    source: str  # the file's name, or "the table"
    reading: str  # one line on what was read
    notes: tuple[str, ...]  # on the data and on the run
    history: History  # the series that are forecast, up to where that starts; after a backtest alone, all of them
    task: Task  # the horizon and the seed
    output: Output
    label: str  # the model as the user typed it; the first of a backtest's
    predictor: Predictor  # that model; after a forecast it has learned from all the data
    prediction: Prediction | None  # step by step from the end of `history`; None after a backtest alone
    wanted: Bools | None = None  # (series, steps) those of the prediction that were asked for
    backtest: Backtest | None  # None with --no-backtest, from a saved model, or where the data is too short
    ray_workers: frozenset[str] | None = None  # the ids of those that took part, on a cluster
    # Where sums were asked for, `history`, `prediction`, `wanted`, `backtest` and the task's horizon are of those sums.
    in_steps: Findings | None = None  # the same run before anything was added up, and before it was reconciled
    hierarchy: Hierarchy | None = None  # of the history's series, with subtotals
    explanation: Explanation | None = None  # of the prediction, if it was asked for
    backtest_explanations: Mapping[tuple[Backtest, str], Explanation] = field(default_factory=dict)  # by part and model

    @property
    def steps(self) -> Findings:
        """The run in the data's own steps, whether or not sums were asked for."""
        return self.in_steps or self

    @property
    def weights(self) -> Mapping[str, float]:
        """The members of the model `label` and their shares, if it is an ensemble."""
        return self.predictor.fitted.weights

    @cached_property
    def models(self) -> dict[str, ModelCard]:
        """By label: the model that made the forecast, or after a backtest alone, each of its models."""
        predictors: Mapping[str, Predictor] = {self.label: self.predictor}
        if self.backtest and not self.prediction:
            predictors = self.backtest.predictors
        return {
            label: ModelCard(repr(predictor.model), predictor.fitted.weights, predictor.fitted.networks())
            for label, predictor in predictors.items()
        }

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """On each model of the backtest, by label."""
        if self.backtest is None:
            return {}
        return {model: judge(self.backtest, model, self.output.point) for model in self.backtest.models}

    @property
    def verdict(self) -> Verdict | None:
        return self.verdicts.get(self.label)

    @cached_property
    def ranking(self) -> Ranking:
        """There must be a backtest."""
        assert self.backtest is not None
        return Ranking.of(self.backtest, self.output.point)

    @property
    def winner(self) -> str:
        """The model that made the forecast, or the best of a backtest's."""
        if self.backtest is None or len(self.backtest.models) == 1:
            return self.label
        return self.ranking.models[0]

    @cached_property
    def importances(self) -> list[Importance]:
        backtest = self.steps.backtest
        if backtest is None:
            return []
        return importances(backtest, self.steps.task, self.output.point, self.output.limits)

    @cached_property
    def searched(self) -> tuple[Ints, int]:
        """The largest views, in which anomalies are looked for, and how many there are that are no subtotal."""
        history = self.steps.history
        views = np.arange(len(history)) if self.hierarchy is None else self.hierarchy.leaves
        sizes = np.abs(np.nan_to_num(history.targets().mean()[views, 0]))
        largest_first = views[np.argsort(-sizes, kind="stable")]
        affordable = np.cumsum(history.lengths[largest_first]) * history.width <= MOST_SEARCHED_VALUES
        return np.sort(largest_first[: max(affordable.sum(), 1)]), len(views)

    @cached_property
    def anomalies(self) -> Anomalies:
        """In the data's own steps."""
        from foretell.evaluate.anomalies.finder import find_anomalies  # only a page needs it

        history = self.steps.history
        views, _ = self.searched
        found = find_anomalies(history.take(views).compact(), self.steps.task)
        places, targets = np.divmod(found.tracks, history.width)
        return replace(found, tracks=views[places] * history.width + targets)

    @cached_property
    def attention(self) -> dict[str, Floats]:
        """For each model that has an attention layer, the mean share of each position of its window, oldest first."""
        if self.in_steps:
            return self.in_steps.attention
        views = self.backtest.split.views if self.backtest else self.history
        views = views.take(even_indices(len(views), MOST_ATTENTION_VIEWS))
        predictors = self.backtest.predictors if self.backtest else {self.label: self.predictor}
        shares = {label: predictor.fitted.attention(views) for label, predictor in predictors.items()}
        return {label: observed_mean(each, axis=0) for label, each in shares.items() if each is not None}
