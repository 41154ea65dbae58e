"""The top of the page: what a run found, in plain words and a few numbers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from foretell.core.arrays import Floats, observed_mean
from foretell.core.history import History
from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.verdict import Verdict, judge
from foretell.predict.predictor import Prediction
from foretell.report.document import Figure
from foretell.report.evidence import baselines
from foretell.report.listing import total, track_scores
from foretell.report.summary import verdict_sentence
from foretell.report.text import against, dates, model_name, number, percent, writer
from foretell.report.tracks import Tracks

Passage: TypeAlias = Iterator[str | Figure]  # sentences, and the key numbers that go with them


def heading(tracks: Tracks) -> tuple[str, str]:
    findings, history = tracks.findings, tracks.findings.history
    targets, calendar = history.schema.targets, history.calendar
    what = shortened(", ".join(targets), 80) if len(targets) <= 3 else f"{len(targets):,} columns"
    if len(history) > 1:  # "value" is what a column with no name of its own is called
        what = f"{what} in " * (what != "value") + f"{len(history):,} series"
    steps = counted(findings.task.horizon, calendar.period)
    if findings.prediction is None:
        return f"Backtest of {what}", f"Forecasts of {steps} at a time, checked against {findings.source}"
    span = " to ".join(dict.fromkeys(dates(calendar, history.cutoffs[0] + np.array([1, findings.task.horizon]))))
    span = "past each series' end" if np.ptp(history.cutoffs) else span
    return f"Forecast of {what}", f"The next {steps}, {span}, from {findings.source}"


def outlook(tracks: Tracks) -> Passage:
    """What comes next: for all series together where they add up, and otherwise for the first or largest."""
    findings, history = tracks.findings, tracks.findings.history
    if findings.prediction is None:
        return
    track, summed = int(tracks.ranked[0]), total(tracks)
    (series, target), ticks = tracks.place(track), tracks.ahead(track)[0]
    when, steps = dates(history.calendar, ticks), counted(len(ticks), history.calendar.period)
    if summed:
        past, values = summed[1], findings.prediction.point("mean").sum(axis=(0, 2))
    else:
        past, values = tracks.past(track)[1], findings.prediction.point(findings.output.point)[series, :, target]
    write = writer(np.concatenate([past[-len(ticks) :], values]))

    def span(prediction: Prediction | None) -> str:
        """The narrowest range of the first step, in words."""
        if summed or prediction is None or not findings.output.scored_levels:
            return "all series added up" if summed else ""
        level = findings.output.scored_levels[0]
        low, high = tracks.own(prediction, track).interval(level)[:, 0, 0, target]
        return f"{level:g}% chance of {write(low)} to {write(high)}"

    name, first = shortened(tracks.names[track], 80), span(findings.prediction)
    named = len(tracks) > 1 and not summed
    whose = f"For {name}{', the largest series' * (len(history) > 1)}, the" if named else "The"
    yield f"{whose} forecast for {when[0]} is {write(values[0])}{f' ({first})' if first else ''}."
    yield Figure(f"{name}, {when[0]}" if named else when[0], write(values[0]), first)
    if len(ticks) == 1:
        return
    low, high = (f"{write(values[at])} ({when[at]})" for at in (values.argmin(), values.argmax()))
    level = write(values.min()) == write(values.max())
    yield f"Over the {steps} it " + ("stays at that level." if level else f"is as low as {low} and as high as {high}.")
    if change := _change(history, past, values):
        yield f"On average that is {change}."
    if findings.output.totals:
        yield Figure(f"Total of the {steps}", write(float(values.sum())), span(findings.totals))
    else:
        yield Figure(f"Average of the {steps}", write(float(values.mean())), change)


def record(tracks: Tracks, backtest: Backtest | None) -> Passage:
    """How the model did on data that it had not seen; of several, the one that did best."""
    if backtest is None:
        yield "This run had no backtest, so the page cannot say how accurate the forecast is."
        return
    findings, split = tracks.findings, backtest.split
    verdicts = {model: judge(backtest, model, findings.output.point) for model in backtest.models}
    model = max(verdicts, key=lambda model: np.nan_to_num(verdicts[model].gains["naive"]))
    held, ahead = (counted(steps, findings.history.calendar.period) for steps in (split.test_size, split.horizon))
    reach = f"up to {ahead}" if split.horizon > 1 else ahead
    who = "each model" if len(verdicts) > 1 else "the model"
    yield f"As a test, {who} forecast the last {held}, {reach} ahead, without having learned from that part."
    if len(verdicts) > 1:
        name = model_name(model, verdicts)
        yield f"Of the {len(verdicts)} models, {name} did best; as the pick of several, its scores may flatter it."
        yield Figure("Lowest error", shortened(name, 40), f"of {len(verdicts)} models")
    if len(tracks) == 1:
        yield f"Its forecasts were off by {number(verdicts[model].error)} on average."
        if findings.prediction is None:
            yield Figure("Average error", number(verdicts[model].error), f"over {held}")
    yield from _against_baselines(tracks, model, verdicts[model])
    yield verdict_sentence(verdicts[model])
    for level in findings.output.scored_levels[:1]:
        share = percent(backtest.scores(model, "all", findings.output.point, [level])[f"coverage{level:g}"][0] / 100)
        yield f"The {level:g}% range held {share} of the actual values."
        yield Figure(f"The {level:g}% range held", share, "of the held-out values")


def _against_baselines(tracks: Tracks, model: str, verdict: Verdict) -> Passage:
    """The key number is the gain on the harder baseline, so that a weak one cannot flatter the model."""
    names = {label: f"“{name.lower()}”" for label, name in baselines(tracks.findings).items()}
    gains = {label: gain for label in names if label != model and np.isfinite(gain := verdict.gains[label])}
    if not gains:
        return
    sides = {label: against(-gain, "less than", "more than", "level with") for label, gain in gains.items()}
    yield f"Its error was {' and '.join(f'{side} that of {names[label]}' for label, side in sides.items())}."
    harder = min(gains, key=gains.__getitem__)
    size, _, link = sides[harder].rpartition(" ")
    yield Figure("Error on held-out data", size, f"{link} {names[harder]}")
    first, each = next(iter(names)), track_scores(tracks, model)[1]
    if first != model and (compared := int(np.isfinite(each).sum())) > 1:
        yield f"It beat {names[first]} in {(each > 0).sum():,} of the {compared:,} series compared."


def _change(history: History, past: Floats, values: Floats) -> str:
    """Against a stretch whole seasons back, so that summer is not compared with winter. Empty where it cannot be."""
    lag = -(-len(values) // history.season) * history.season
    before = past[-lag:][: len(values)]
    if lag > len(past) or (before < 0).any() or not (mean := float(observed_mean(before))) > 0:
        return ""
    rise = float(values[~np.isnan(before)].mean()) / mean - 1
    side, back = against(rise, "below", "above", "level with"), counted(lag, history.calendar.period)
    return f"{side} the last {back}" if lag == len(values) else f"{side} the same stretch {back} earlier"
