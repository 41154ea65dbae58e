"""A backtest's scores as they are shown."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from foretell.core.arrays import Floats, observed_mean, ratio
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.evaluate.metrics import group_means
from foretell.evaluate.ranking import Ranking
from foretell.report.tracks import Tracks

BASELINE_NAMES = {"seasonal-naive": "Same as last season", "naive": "Same as last value"}


class TrackScores(NamedTuple):
    """On held-out data, and NaN for a track that was not tested."""

    errors: Floats  # mean absolute, in the user's units
    shares: Floats  # of the actual values; infinite for an error where those were all 0
    gains: Floats  # how much below the first baseline's; minus infinity for an error where that made none


def baselines(findings: Findings) -> dict[str, str]:
    """Their labels and their names in plain words, first the one that a reader would think of."""
    return BASELINE_NAMES if findings.steps.history.season > 1 else {"naive": BASELINE_NAMES["naive"]}


def mean_error(findings: Findings, backtest: Backtest, model: str) -> float:
    return float(observed_mean(backtest.absolute_errors(model, findings.output.point)))


def gains(findings: Findings, backtest: Backtest, model: str) -> dict[str, float]:
    """The verdict's, on those baselines that made an error to gain on."""
    found = findings.verdicts[model].gains
    others = [name for name in baselines(findings) if name != model and np.isfinite(found[name])]
    return {name: found[name] for name in others if mean_error(findings, backtest, name)}


def leaderboard(findings: Findings, backtest: Backtest) -> dict[str, dict[str, float]]:
    """The scores of the models and the baselines, the best first."""
    output = findings.output
    scores = {}
    for model in Ranking.of(backtest, output.point).errors:
        if model in backtest.models or model in baselines(findings):
            overall = backtest.scores(model, "all", output.point, output.scored_levels)
            scores[model] = {score: float(values[0]) for score, values in overall.items()}
    return scores


def track_scores(tracks: Tracks, model: str) -> TrackScores:
    findings = tracks.findings
    backtest = findings.backtest
    assert backtest is not None
    groups, count = backtest.groups("series")

    def by_track(values: Floats) -> Floats:
        means = np.full(len(tracks), np.nan)
        means[tracks.tested] = group_means(values, groups, count)[tracks.scored]
        return means

    errors = by_track(backtest.absolute_errors(model, findings.output.point))
    baseline_errors = by_track(backtest.absolute_errors(next(iter(baselines(findings))), findings.output.point))
    sizes = by_track(np.abs(backtest.split.actual))
    return TrackScores(errors, error_shares(errors, sizes), 1 - _over(errors, baseline_errors))


def error_shares(errors: Floats, sizes: Floats) -> Floats:
    """No error is 0% of anything, and any error is endlessly more than nothing."""
    return np.where(errors == 0, 0.0, _over(errors, sizes))


def _over(errors: Floats, others: Floats) -> Floats:
    return np.where((errors > 0) & (others == 0), np.inf, ratio(errors, others))
