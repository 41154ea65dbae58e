"""The top of a forecast's page: what the run found, in plain words and a few numbers."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from foretell.core.arrays import Floats, Ints, observed_mean
from foretell.core.history import History
from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.findings import Findings
from foretell.evaluate.verdict import Verdict
from foretell.predict.prediction import Prediction
from foretell.report.charts.evidence import baselines
from foretell.report.page.document import LONGEST_NAME, Figure, Passage
from foretell.report.page.listing import track_scores
from foretell.report.page.sections import subject_of
from foretell.report.reasons import Reasons
from foretell.report.summary import horizon_name, sums_name, verdict_sentence
from foretell.report.text import against, dates, model_name, number, percent, writer
from foretell.report.tracks import Tracks

_LONGEST_FIGURE = 40  # in cells, since a key figure is set large


def heading(tracks: Tracks) -> tuple[str, str]:
    """The title and the subtitle."""
    findings = tracks.findings
    history = findings.steps.history
    subject = subject_of(history)
    steps = horizon_name(findings)
    kind = f", as {sums_name(findings)}" if findings.in_steps else ""
    if findings.prediction is None:
        return f"Backtest of {subject}", f"Forecasts of {steps} at a time{kind}, checked against {findings.source}"
    if np.ptp(history.cutoffs):
        span = "past each series' end"
    else:
        ends = dates(history.calendar, history.cutoffs[0] + np.array([1, findings.steps.task.horizon]))
        span = " to ".join(dict.fromkeys(ends))
    return f"Forecast of {subject}", f"The next {steps}, {span}{kind}, from {findings.source}"


def outlook(tracks: Tracks) -> Passage:
    """What comes next: for all series together where they add up, and otherwise for the first or largest."""
    findings = tracks.findings
    if findings.prediction is None:
        return
    track = int(tracks.ranked[0])
    ticks, prediction = tracks.ahead(track)
    if tracks.total:
        _, past = tracks.total
        values = tracks.expected_total()
    else:
        _, past = tracks.past(track)
        _, target = tracks.place(track)
        values = prediction.point(findings.output.point)[0, :, target]
    write = writer(np.concatenate([past[-len(ticks) :], values]))
    when = _names_of_steps(findings, ticks)
    yield from _first_step(tracks, track, when[0], write(values[0]), _doubt(tracks, track, findings.prediction, write))
    if len(ticks) == 1 or np.isnan(values).any():
        return

    steps = counted(len(ticks), findings.history.calendar.period)
    lowest = write(values.min())
    highest = write(values.max())
    if lowest == highest:
        yield f"Over the {steps} it stays at that level."
    else:
        low = f"{lowest} ({when[values.argmin()]})"
        high = f"{highest} ({when[values.argmax()]})"
        yield f"Over the {steps} it is as low as {low} and as high as {high}."
    change = _change(findings.history, past, values)
    if change:
        yield f"On average that is {change}."
    yield Figure(f"Average of the {steps}", write(float(values.mean())), change)


def reasons(tracks: Tracks) -> Passage:
    if tracks.findings.explanation:
        yield Reasons(tracks, int(tracks.ranked[0])).sentence


def record(tracks: Tracks) -> Passage:
    """How the model did on data that it had not seen; of several, the one that did best."""
    findings = tracks.findings
    backtest = findings.backtest
    if backtest is None:
        yield "This run had no backtest, so the page cannot say how accurate the forecast is."
        return
    verdicts = findings.verdicts
    model = max(verdicts, key=lambda model: np.nan_to_num(verdicts[model].gains["naive"]))
    verdict = verdicts[model]
    test_part = counted(backtest.steps.test_size, findings.steps.history.calendar.period)
    ahead = horizon_name(findings)
    if backtest.steps.horizon > 1:
        ahead = f"up to {ahead}"
    who = "each model" if len(verdicts) > 1 else "the model"
    yield f"As a test, {who} forecast the last {test_part}, {ahead} ahead, without having learned from that part."
    if findings.in_steps:
        yield f"The scores are of {sums_name(findings)}."
    if len(verdicts) > 1:
        name = model_name(model, verdicts)
        yield f"Of the {len(verdicts)} models, {name} did best; as the pick of several, its scores may flatter it."
        yield Figure("Lowest error", shortened(name, _LONGEST_FIGURE), f"of {len(verdicts)} models")
    if len(tracks) == 1:
        yield f"Its forecasts were off by {number(verdict.error)} on average."
        if findings.prediction is None:
            yield Figure("Average error", number(verdict.error), f"over {test_part}")
    yield from _against_baselines(tracks, model, verdict)
    yield verdict_sentence(verdict)
    if findings.output.scored_levels:
        level = findings.output.scored_levels[0]
        share = percent(backtest.coverage(model, level) / 100)
        yield f"The {level:g}% range held {share} of the actual values."
        yield Figure(f"The {level:g}% range held", share, "of the held-out values")


def _names_of_steps(findings: Findings, ticks: Ints) -> list[str]:
    times = dates(findings.history.calendar, ticks)
    if findings.output.totals:
        return [f"the {horizon_name(findings)} to {time}" for time in times]
    if findings.output.per in ("week", "quarter"):
        return [f"the {findings.output.per} from {time}" for time in times]
    return times


def _first_step(tracks: Tracks, track: int, when: str, value: str, doubt: str) -> Passage:
    opening = "The"
    figure_name = when
    if len(tracks) > 1 and not tracks.total:
        name = shortened(tracks.names[track], LONGEST_NAME)
        opening = f"For {name}, the largest series, the" if len(tracks.findings.history) > 1 else f"For {name}, the"
        if tracks.is_grand_total(track):
            opening = f"For the total, {name}, the"
        figure_name = f"{name}, {when}"
    aside = f" ({doubt})" if doubt else ""
    yield f"{opening} forecast for {when} is {value}{aside}."
    yield Figure(figure_name, value, doubt)


def _doubt(tracks: Tracks, track: int, prediction: Prediction, write: Callable[[float], str]) -> str:
    """The narrowest range of the prediction's first step, in words. A sum of series has none."""
    if tracks.total:
        return "all series added up"
    levels = tracks.findings.output.scored_levels
    if not levels:
        return ""
    _, target = tracks.place(track)
    low, high = tracks.own(prediction, track).interval(levels[0])[:, 0, 0, target]
    return f"{levels[0]:g}% chance of {write(low)} to {write(high)}"


def _against_baselines(tracks: Tracks, model: str, verdict: Verdict) -> Passage:
    """The key number is the gain on the harder baseline, so that a weak one cannot flatter the model."""
    names = {label: f"“{name.lower()}”" for label, name in baselines(tracks.findings).items()}
    gains = {label: verdict.gains[label] for label in names if label != model and np.isfinite(verdict.gains[label])}
    if not gains:
        return
    comparisons = {label: against(-gain, "less than", "more than", "level with") for label, gain in gains.items()}
    clauses = [f"{comparison} that of {names[label]}" for label, comparison in comparisons.items()]
    yield f"Its error was {' and '.join(clauses)}."
    harder = min(gains, key=gains.__getitem__)
    amount, _, preposition = comparisons[harder].rpartition(" ")
    yield Figure("Error on held-out data", amount, f"{preposition} {names[harder]}")

    first = next(iter(names))
    _, track_gains = track_scores(tracks, model)
    compared = int(np.isfinite(track_gains).sum())
    if first != model and compared > 1:
        yield f"It beat {names[first]} in {(track_gains > 0).sum():,} of the {compared:,} series compared."


def _change(history: History, past: Floats, values: Floats) -> str:
    """Against the values whole seasons back, so that summer is not compared with winter. Empty where it cannot be."""
    lag = math.ceil(len(values) / history.season) * history.season
    before = past[-lag:][: len(values)]
    if lag > len(past) or (before < 0).any():
        return ""
    mean = float(observed_mean(before))
    if not mean > 0:
        return ""
    rise = float(values[~np.isnan(before)].mean()) / mean - 1
    comparison = against(rise, "below", "above", "level with")
    back = counted(lag, history.calendar.period)
    return f"{comparison} the last {back}" if lag == len(values) else f"{comparison} the same stretch {back} earlier"
