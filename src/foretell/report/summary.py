"""A run in a few lines of plain words."""

from __future__ import annotations

from collections.abc import Mapping

from foretell.errors import counted
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.evaluate.verdict import Verdict
from foretell.report.ranking import ranking_line, winner_line
from foretell.report.reasons import Reasons
from foretell.report.record import gains, mean_error
from foretell.report.text import LEAST_PERCENT, against, model_name
from foretell.report.tracks import Tracks


def summary(findings: Findings) -> list[str]:
    lines = [f"Read {findings.source}: {findings.reading}."]
    if findings.prediction:
        lines.append(_model_line(findings))
    if findings.explanation:
        tracks = Tracks(findings)
        lines.append(Reasons(tracks, int(tracks.ranked[0])).sentence)
    backtest = findings.backtest
    if backtest:
        test_part = counted(backtest.steps.test_size, findings.steps.history.calendar.period)
        subject = f" of {sums_name(findings)}" if findings.in_steps else ""
        lines.append(f"Backtest{subject} on the last {test_part}, from {counted(backtest.cutoff_count, 'cutoff')}:")
        is_contest = len(backtest.models) > 1
        for model in findings.ranking.models if is_contest else backtest.models:
            lines.append(f"  {_score_line(findings, backtest, model)}")
            lines.append(f"  {verdict_sentence(findings.verdicts[model])}")
        if is_contest:
            lines += [ranking_line(findings.ranking), winner_line(findings.ranking)]
    if findings.ray_workers is not None:
        lines.append(ray_workers(len(findings.ray_workers)))
    return lines


def sums_name(findings: Findings) -> str:
    """Such as "sums by quarter with subtotals"."""
    output = findings.output
    if output.totals:
        name = f"totals of {horizon_name(findings)}"
    elif output.per:
        name = f"sums by {output.per}"
    else:
        return "the series and their subtotals"
    return f"{name} with subtotals" if output.subtotals else name


def horizon_name(findings: Findings) -> str:
    """In the data's own steps."""
    return counted(findings.steps.task.horizon, findings.steps.history.calendar.period)


def ray_workers(count: int) -> str:
    return f"{counted(count, 'Ray worker')} took part."


def verdict_sentence(verdict: Verdict) -> str:
    rival = "repeating the last value" if verdict.rival == "naive" else "repeating the last season"
    why = ": the data behaves like a random walk." if verdict.random_walk else "."
    sentences = {
        "better": f"This data can be forecast: the model clearly beat {rival}.",
        "unsure": f"The model's lead over {rival} could be chance{why}",
        "no better": f"The model did no better than {rival}{why}",
        "level": "Only the usual level can be forecast: the model did no better than the median of the past.",
        "exact": f"In the backtest, {rival} made no error.",
    }
    return sentences[verdict.kind]


def main_members(weights: Mapping[str, float]) -> dict[str, float]:
    """The members of an ensemble that are worth naming, the heaviest first."""
    heaviest_first = sorted(weights, key=lambda name: -weights[name])
    return {name: weights[name] for name in heaviest_first if weights[name] >= LEAST_PERCENT}


def _model_line(findings: Findings) -> str:
    shares = ", ".join(f"{name} {weight:.0%}" for name, weight in main_members(findings.weights).items())
    model = f"{findings.label} ({shares})" if shares else findings.label
    output = findings.output
    statistic: str = output.point
    if output.totals:
        statistic = "expected total"
    elif output.per:
        statistic = f"expected sum of each {output.per}"
    what = f"table has {counted(output.paths, 'possible path')}" if output.paths else f"forecast is the {statistic}"
    line = f"Model: {model}. The {what}, {horizon_name(findings)} ahead."
    if findings.hierarchy is not None:
        line += f" The series add up exactly to {counted(findings.hierarchy.is_subtotal.sum(), 'subtotal')}."
    return line


def _score_line(findings: Findings, backtest: Backtest, model: str) -> str:
    history = findings.history
    verdict = findings.verdicts[model]
    opening = f"{model_name(model, backtest.models)}: mean" if len(backtest.models) > 1 else "Mean"
    mean = mean_error(findings, backtest, model)
    error = f"{mean:,.0f}" if mean >= 1000 else f"{mean:.3g}"
    line = f"{opening} absolute error {error}"

    comparisons = [
        f"{against(-gain, 'below', 'above', 'level with')} {name.replace('-', ' ')}'s"
        for name, gain in gains(findings, backtest, model).items()
    ]
    if comparisons:
        line += "; scaled to each series, " if len(history) * history.width > 1 else ", "
        line += " and ".join(comparisons)
    line += ", wild values aside." if comparisons and verdict.has_wild_values else "."

    coverages = [f"{level:g}% held {backtest.coverage(model, level):.0f}%" for level in findings.output.scored_levels]
    if coverages:
        line += f" Intervals: {', '.join(coverages)}."
    return line
