"""How far to trust a forecast: the verdict, and how the model did on data that it had not seen."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.findings import Findings
from foretell.evaluate.verdict import LEAST_GAIN
from foretell.report.page.document import Figure, Passage, Trust
from foretell.report.ranking import lead_sentence
from foretell.report.record import BASELINE_NAMES, baselines, gains, mean_error, track_scores
from foretell.report.summary import horizon_name, sums_name, verdict_sentence
from foretell.report.text import against, model_name, number, percent
from foretell.report.tracks import Tracks

_LONGEST_FIGURE = 40  # in cells, since a key figure is set large
# A range that missed this many times as often as it promised is too narrow to plan with. A short test often
# strays by less through luck alone.
_TOO_MANY_MISSES = 2
_HEADLINES: dict[str, tuple[Literal["good", "doubtful", "poor"], str]] = {
    "better": ("good", "Clearly better than a simple guess"),
    "unsure": ("doubtful", "Not shown to be better than a simple guess"),
    "no better": ("poor", "No better than a simple guess"),
    "level": ("doubtful", "No better than the usual level"),
    "exact": ("doubtful", "A simple guess is enough"),
}


def trust(tracks: Tracks) -> Trust:
    findings = tracks.findings
    backtest = findings.backtest
    if backtest is None:
        return Trust("doubtful", "Not tested", "This run had no backtest, so the page cannot say how accurate it is.")
    model = findings.winner
    verdict = findings.verdicts[model]
    coverages = {level: backtest.coverage(model, level) for level in findings.output.scored_levels}
    overall = Trust(*_HEADLINES[verdict.kind], verdict_sentence(verdict))
    if verdict.kind == "better" and len(tracks) > 1:
        overall = _with_first_judged(overall, tracks, model)
    return with_ranges_judged(overall, coverages)


def _with_first_judged(verdict: Trust, tracks: Tracks, model: str) -> Trust:
    """The verdict is on all series, and the page leads with one, which may have done worse."""
    first = int(tracks.ranked[0])
    gain = track_scores(tracks, model).gains[first]
    if not gain < -LEAST_GAIN:
        return verdict
    baseline = _quoted(next(iter(baselines(tracks.findings))))
    is_total = first in tracks.grand_totals
    name = "their total" if is_total else shortened(tracks.names[first], _LONGEST_FIGURE)
    reason = f"{verdict.reason} That is over all series: for {name}, it did worse than {baseline}."
    if is_total:
        return Trust("doubtful", "Better than a simple guess for the series, but not for their total", reason)
    return replace(verdict, reason=reason)


def with_ranges_judged(verdict: Trust, coverages: dict[float, float]) -> Trust:
    """By the first range, whose coverage is among the key numbers. Both levels and coverages are in percent."""
    for level, held in list(coverages.items())[:1]:
        if 100 - held > _TOO_MANY_MISSES * (100 - level):
            reason = f"{verdict.reason} The {level:g}% range held only {percent(held / 100)} of the actual values."
            if verdict.tone == "good":
                return Trust("doubtful", f"{verdict.headline}, but its ranges were too narrow", reason)
            return Trust(verdict.tone, f"{verdict.headline}, and its ranges were too narrow", reason)
    return verdict


def record(tracks: Tracks) -> Passage:
    """Of several models, the one that did best."""
    findings = tracks.findings
    backtest = findings.backtest
    if backtest is None:
        return
    models = backtest.models
    model = findings.winner
    test_part = counted(backtest.steps.test_size, findings.steps.history.calendar.period)
    ahead = horizon_name(findings)
    if backtest.steps.horizon > 1:
        ahead = f"up to {ahead}"
    who = "each model" if len(models) > 1 else "the model"
    yield f"As a test, {who} forecast the last {test_part}, {ahead} ahead, without having learned from that part."
    if findings.in_steps:
        yield f"The scores are of {sums_name(findings)}."
    if len(models) > 1:
        name = model_name(model, models)
        yield f"Of the {len(models)} models, {name} did best; as the pick of several, its scores may flatter it."
        yield lead_sentence(findings.ranking)
        yield Figure("Lowest error", shortened(name, _LONGEST_FIGURE), f"of {len(models)} models")
    if len(tracks) == 1:
        error = mean_error(findings, backtest, model)
        yield f"Its forecasts were off by {number(error)} on average." if error else "Its forecasts were exact."
        if findings.prediction is None:
            yield Figure("Average error", number(error), f"over {test_part}")
    yield from _against_baselines(tracks, model, gains(findings, backtest, model))
    for level in findings.output.scored_levels[:1]:
        share = percent(backtest.coverage(model, level) / 100)
        yield f"The {level:g}% range held {share} of the actual values."
        yield Figure(f"The {level:g}% range held", share, "of the held-out values")


def gain_figure(name: str, gain: float, baseline: str, aside: str = "") -> Figure:
    amount, _, preposition = _comparison(gain).rpartition(" ")
    return Figure(name, amount, f"{preposition} {_quoted(baseline)}{aside}")


def _against_baselines(tracks: Tracks, model: str, found: dict[str, float]) -> Passage:
    if not found:
        return
    findings = tracks.findings
    clauses = [f"{_comparison(gain)} that of {_quoted(baseline)}" for baseline, gain in found.items()]
    opening = "Scaled to each series, its" if len(tracks) > 1 else "Its"
    aside = ", wild values aside" if findings.verdicts[model].has_wild_values else ""
    yield f"{opening} error was {' and '.join(clauses)}{aside}."
    yield _error_figure(findings, model, found)

    first = next(iter(baselines(findings)))
    track_gains = track_scores(tracks, model).gains
    compared = int((~np.isnan(track_gains)).sum())
    if first != model and compared > 1:
        yield f"It beat {_quoted(first)} in {(track_gains > 0).sum():,} of the {compared:,} series compared."


def _error_figure(findings: Findings, model: str, found: dict[str, float]) -> Figure:
    """On the harder baseline, so that a weak one cannot flatter the model. It claims no more than the verdict does."""
    name = "Error on held-out data"
    verdict = findings.verdicts[model]
    harder = min(found, key=found.__getitem__)
    if verdict.kind == "level":
        return Figure(name, "No gain", "on the median of the past")
    if verdict.kind == "better" or found[harder] <= 0:
        return gain_figure(name, found[harder], harder)
    if verdict.kind == "unsure":
        return Figure(name, "No sure gain", f"{_comparison(found[harder])} {_quoted(harder)}, which could be chance")
    return Figure(name, "No real gain", f"on {_quoted(verdict.rival)}")


def _comparison(gain: float) -> str:
    return against(-gain, "less than", "more than", "level with")


def _quoted(baseline: str) -> str:
    return f"“{BASELINE_NAMES[baseline].lower()}”"
