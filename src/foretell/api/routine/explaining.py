"""From a run's findings to the same with the parts of each forecast, where --explain asks for them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.errors import OptionError
from foretell.evaluate.explanation.parts import ACTUAL, Explainer, Explanation
from foretell.evaluate.findings import Findings, Output
from foretell.predict.predictor import Predictor
from foretell.predict.sums.spans import Spans


def with_forecast_explained(findings: Findings, panel: Panel, spans: Spans, task: Task) -> Findings:
    """A sum's parts are the sums of its steps' and its series' parts. What reconciling moved counts as level."""
    if not findings.output.explain:
        return findings
    steps = findings.steps
    assert steps.prediction is not None and findings.prediction is not None
    point = findings.output.point
    hierarchy = findings.hierarchy
    leaves = np.arange(len(steps.history)) if hierarchy is None else hierarchy.leaves
    explainer = _explainer(steps.predictor, panel, task, findings.output)
    parts = explainer.explain(steps.history.take(leaves), steps.prediction.point(point)[leaves]).others
    spans = spans.take(leaves)
    if spans.over:
        ahead = replace(spans, so_far=np.zeros_like(spans.so_far))
        parts = {part: ahead.added(values) for part, values in parts.items()}
    if findings.output.per:
        parts[ACTUAL] = spans.added(np.zeros((*spans.sums.shape, steps.history.width)))

    def with_subtotals(values: Floats) -> Floats:
        return values if hierarchy is None else hierarchy.added(values)

    parts = {part: with_subtotals(values) for part, values in parts.items()}
    return replace(findings, explanation=Explanation.of(findings.prediction.point(point), parts))


def check_backtest(output: Output, refit: bool) -> None:
    if output.explain and refit:
        raise OptionError("--explain needs the model of each cutoff, and --refit keeps none. Leave one of them out.")
    if output.explain and output.adds_up:
        raise OptionError("A backtest explains single steps alone. Leave out --explain, or the option that adds up.")


def with_backtest_explained(findings: Findings, panel: Panel, task: Task) -> Findings:
    output = findings.output
    if not output.explain:
        return findings
    assert findings.backtest is not None
    explanations = {}
    for backtest in filter(None, (findings.backtest, findings.backtest.training_fit)):
        for model in backtest.models:
            explainer = _explainer(backtest.predictors[model], panel, task, output)
            forecast = backtest.predictions[model].point(output.point)
            explanations[backtest, model] = explainer.explain(backtest.split.views, forecast)
    return replace(findings, backtest_explanations=explanations)


def _explainer(predictor: Predictor, panel: Panel, task: Task, output: Output) -> Explainer:
    return Explainer(predictor=predictor, panel=panel, task=task, limits=output.limits, point=output.point)
