"""The top of the page: what a run found, in plain words and a few numbers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import final

import numpy as np

from foretell.core.arrays import observed_mean
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.verdict import judge
from foretell.report.document import Figure
from foretell.report.evidence import baselines
from foretell.report.forecasts import model_name
from foretell.report.listing import total, track_scores
from foretell.report.text import counted, dates, number, percent, shortened, writer
from foretell.report.tracks import Tracks


@final
@dataclass(frozen=True)
class Passage:
    sentences: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)


def heading(tracks: Tracks) -> tuple[str, str]:
    findings, history = tracks.findings, tracks.findings.history
    targets, calendar = history.schema.targets, history.calendar
    what = shortened(", ".join(targets), 80) if len(targets) <= 3 else f"{len(targets):,} columns"
    what += f" in {len(history):,} series" * (len(history) > 1)
    steps = counted(findings.task.horizon, calendar.period)
    if findings.prediction is None:
        return f"Backtest of {what}", f"Forecasts of {steps} at a time, checked against {findings.source}"
    span = " to ".join(dict.fromkeys(dates(calendar, history.cutoffs[0] + np.array([1, findings.task.horizon]))))
    span = "past each series' end" if np.ptp(history.cutoffs) else span
    return f"Forecast of {what}", f"The next {steps}, {span}, from {findings.source}"


def outlook(tracks: Tracks) -> Passage:
    """What comes next, for all series together where they add up, and otherwise for the first or largest."""
    findings, history, output = tracks.findings, tracks.findings.history, tracks.findings.output
    if findings.prediction is None:
        return Passage()
    track, summed = int(tracks.ranked[0]), total(tracks)
    target, (ticks, prediction) = tracks.place(track)[1], tracks.ahead(track)
    past, values = (summed or tracks.past(track))[1], prediction.point(output.point)[0, :, target]
    values = findings.prediction.point("mean").sum(axis=(0, 2)) if summed else values
    when, write = dates(history.calendar, ticks), writer(np.concatenate([past[-len(ticks) :], values]))
    levels, steps = () if summed else output.scored_levels[:1], counted(len(ticks), history.calendar.period)
    quantiles = [0.5 + sign * level / 200 for level in levels for sign in (-1, 1)]
    ends = [write(end) for end in prediction.at(quantiles)[0, 0, target]]

    name = shortened(tracks.names[track], 80)
    whose = f"For {name}{', the largest series' * (len(history) > 1)}, the" if len(tracks) > 1 else "The"
    chance = f", with a chance of {levels[0]:g}% that it lies between {ends[0]} and {ends[1]}" if levels else ""
    sentences = [
        f"{'With all series added up, the' if summed else whose} forecast for {when[0]} is {write(values[0])}{chance}."
    ]
    remark = "all series added up" if summed else f"{levels[0]:g}% range: {' to '.join(ends)}" if levels else ""
    figures = [Figure(f"{name}, " * (len(tracks) > 1 and not summed) + when[0], write(values[0]), remark)]
    if len(ticks) > 1:
        low, high = int(values.argmin()), int(values.argmax())
        extent = f"runs from {write(values[low])} ({when[low]}) to {write(values[high])} ({when[high]})"
        level = write(values[low]) == write(values[high])
        sentences.append(f"Over the {steps} it {'stays at that level' if level else extent}.")
        # A stretch of whole seasons back, so that summer is not compared with winter.
        lag = -(-len(ticks) // history.season) * history.season
        before = past[-lag:][: len(ticks)] if lag <= len(past) else past[:0]
        change = ""
        if np.isfinite(before).any() and np.nanmin(before) >= 0 and (mean := float(observed_mean(before))) > 0:
            rise = float(values.mean()) / mean - 1
            earlier = f"the last {steps}" if lag == len(ticks) else "the same part of the last season"
            change = f"{percent(abs(rise))} {'above' if rise > 0 else 'below'}" if abs(rise) >= 0.005 else "level with"
            change = f"{change} {earlier}"
            sentences.append(f"On average that is {change}.")
        figures.append(Figure(f"Average of the {steps}", write(float(values.mean())), change))
    if output.totals and findings.totals and not summed:
        series = tracks.place(track)[0]
        ends = [number(end) for end in findings.totals.at(quantiles)[series, 0, target]]
        remark = f"{levels[0]:g}% range: {' to '.join(ends)}" if levels else ""
        figures[1:] = [
            Figure(f"Total of the {steps}", number(findings.totals.point("mean")[series, 0, target]), remark)
        ]
    return Passage(sentences, figures)


def record(tracks: Tracks, backtest: Backtest | None) -> Passage:
    """How the model did on data that it had not seen."""
    findings = tracks.findings
    if backtest is None:
        return Passage(["This run had no backtest, so the page cannot say how accurate the forecast is."])
    verdicts = {model: judge(backtest, model, findings.output.point) for model in backtest.models}
    baseline, rival = next(iter(baselines(findings).items()))
    model = max(verdicts, key=lambda model: np.nan_to_num(verdicts[model].gains[baseline]))
    verdict, calendar = verdicts[model], findings.history.calendar
    held, ahead = counted(backtest.split.test_size, calendar.period), counted(backtest.split.horizon, calendar.period)
    sentences = [
        f"As a test, the last {held} {'was' if backtest.split.test_size == 1 else 'were'} held back, and forecast {'up to ' * (backtest.split.horizon > 1)}{ahead} ahead."
    ]
    figures = []
    if len(verdicts) > 1:
        sentences.append(
            f"Of the {len(verdicts)} models, {model_name(model)} did best; as the pick of several, its scores may flatter it."
        )
        figures.append(Figure("Lowest error", shortened(model, 40), f"of {len(verdicts)} models"))
    if len(tracks) == 1:
        sentences.append(f"The forecasts were off by {number(verdict.error)} on average.")
        figures += [] if findings.prediction else [Figure("Average error", number(verdict.error), f"over {held}")]
    if model != baseline and np.isfinite(gain := verdict.gains[baseline]):
        side = f"{percent(abs(gain))} {'less' if gain >= 0 else 'more'}"
        sentences.append(f"{'That is' if len(tracks) == 1 else 'They made'} {side} error than “{rival.lower()}”.")
        figures.append(Figure("Error on held-out data", side, f"than “{rival.lower()}”"))
    if (
        len(tracks) > 1
        and model == findings.label != baseline
        and (judged := np.isfinite(gains := track_scores(tracks)[1])).any()
    ):
        sentences.append(f"They were the better in {(gains > 0).sum():,} of the {judged.sum():,} series compared.")
    sentences.append(verdict.sentence)
    for level in findings.output.scored_levels[:1]:
        share = backtest.scores(model, "all", findings.output.point, [level])[f"coverage{level:g}"][0] / 100
        sentences.append(f"The {level:g}% range held {percent(share)} of the actual values.")
        figures.append(Figure(f"The {level:g}% range held", percent(share), "of the held-out values"))
    return Passage(sentences, figures)
