"""A run in a few lines of plain words."""

from __future__ import annotations

import numpy as np

from foretell.core.history import History
from foretell.errors import counted, listed
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings, Output
from foretell.evaluate.verdict import judge
from foretell.predict.predictor import Prediction
from foretell.report.text import against, model_name


def summary(findings: Findings) -> list[str]:
    history, backtest, output = findings.history, findings.backtest, findings.output
    lines = [f"Read {findings.source}: {findings.reading}."]
    if findings.prediction:
        members = sorted(findings.predictor.fitted.weights.items(), key=lambda member: -member[1])
        shares = ", ".join(f"{name} {weight:.0%}" for name, weight in members if weight >= 0.005)
        held = "expected total" if output.totals else output.point
        ahead = counted(findings.task.horizon, history.calendar.period)
        lines.append(
            f"Model: {findings.label}{f' ({shares})' if shares else ''}. The forecast is the {held}, {ahead} ahead."
        )
    if backtest:
        split = backtest.split
        cutoffs = counted(split.rounds.max() + 1, "cutoff")
        lines.append(f"Backtest on the last {counted(split.test_size, history.calendar.period)}, from {cutoffs}:")
        lines += [line for model in backtest.models for line in _performance(findings, backtest, model)]
    return lines + ([ray_workers(len(findings.ray_workers))] if findings.ray_workers is not None else [])


def ray_workers(count: int) -> str:
    return f"{counted(count, 'Ray worker')} took part."


def _performance(findings: Findings, backtest: Backtest, model: str) -> list[str]:
    output = findings.output
    verdict = judge(backtest, model, output.point)
    baselines = ("seasonal-naive", "naive") if findings.history.season > 1 else ("naive",)
    compared = [
        f"{against(-gain, 'below', 'above', 'level with')} {name.replace('-', ' ')}'s"
        for name in baselines
        if name != model and np.isfinite(gain := verdict.gains[name])
    ]
    scores = backtest.scores(model, "all", output.point, output.scored_levels)
    covered = ", ".join(f"{level:g}% held {scores[f'coverage{level:g}'][0]:.0f}%" for level in output.scored_levels)
    name = f"{model_name(model, backtest.models)}: mean" if len(backtest.models) > 1 else "Mean"
    error = f"{verdict.error:,.0f}" if verdict.error >= 1000 else f"{verdict.error:.3g}"
    link = "; scaled to each series, " if len(findings.history) * findings.history.width > 1 else ", "
    line = f"  {name} absolute error {error}{link * bool(compared)}{' and '.join(compared)}."
    return [line + (f" Intervals: {covered}." if covered else ""), f"  {verdict.sentence}"]


def prediction_notes(prediction: Prediction, history: History, output: Output, model: str) -> list[str]:
    notes = []
    if (short := prediction.fell_back.any(axis=1)).any():
        names = listed(np.unique(history.names[short]), 5)
        notes.append(
            f"Too few recent values for {model}, so seasonal naive (or, in under a season, naive) stands in: {names}."
        )
    lowest = prediction.forecast.at([min([0.5, *output.columns.values()])])[..., 0]
    if (bound := (lowest < prediction.floors[:, None]).any(axis=(1, 2))).any():
        why = "at 0, since the values have never been negative" if output.floor == "auto" else f"at {output.floor:g}"
        whose = f" for {listed(np.unique(history.names[bound]), 3)}" if history.schema.ids else ""
        notes.append(f"The forecast or its lower bounds were floored{whose} {why}; --floor none lifts that.")
    return notes


def backtest_notes(backtest: Backtest) -> list[str]:
    views, notes = backtest.split.views, list(backtest.split.notes)
    if views.schema.known:
        notes.append(
            f"The backtest took {listed((c.name for c in views.schema.known), 5)} as known exactly in advance."
        )
    if undefined := len(np.unique(views.series[~(backtest.scale > 0).all(axis=1)])):
        notes.append(
            f"MASE is undefined for {undefined:,} series that seasonal naive fits exactly, and leaves them out."
        )
    return notes
