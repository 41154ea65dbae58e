"""Which charts a plot holds."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from foretell.core.arrays import Ints
from foretell.errors import OptionError, listed
from foretell.evaluate.findings import Findings
from foretell.report import evidence, networks, patterns
from foretell.report.chart import Chart, spanning
from foretell.report.diagram import diagram
from foretell.report.forecasts import fan, replay
from foretell.report.kinds import KINDS, Kind
from foretell.report.picture import Picture
from foretell.report.tracks import Tracks

Found = TypeVar("Found")

MOST_SERIES = 6  # of a panel, unless they are named
MOST_CHARTS = 24
CLOSE_UP = 200  # steps of a long test part that are also shown on their own
_CAUSES = {
    "errors": "there is one step ahead and no interval",
    "season": "the series is too short",
    "importance": "the model was given no other columns",
    "training": "no network was trained",
    "attention": "the model has no attention layer",
}


def plot(findings: Findings, kind: Kind | None = None, series: object = None) -> Picture:
    """By default the forecast, or after a backtest alone, its forecasts over what happened."""
    kind = kind or ("forecast" if findings.prediction else "backtest")
    if kind not in KINDS:
        raise OptionError(f"There is no plot of the kind {kind!r}. There are {listed(KINDS)}.")
    if kind == "network":
        return diagram(next(iter(required(networks.cards(findings), kind, "the model is not a network").values())))
    tracks = Tracks(findings)
    wanted = tracks.ranked if series is None else tracks.find(series)
    most = MOST_SERIES if series is None and len(findings.history) > MOST_SERIES + 2 else MOST_CHARTS
    if kind in ("forecast", "backtest"):
        chosen = wanted[:most] if kind == "forecast" else _tested(tracks, wanted, most)
        charts = fans(tracks, chosen) if kind == "forecast" else replays(tracks, chosen)
        which = "largest" if len(findings.history) > 1 and series is None else "first"
        footnote = f"The {which} {len(chosen)} of {len(wanted):,} series. " * (len(chosen) < len(wanted))
        shared = charts[0].caption if charts[0].small else ""
        return Picture.of([replace(chart, caption="") if shared else chart for chart in charts], footnote + shared)
    return Picture.of(required(_explanations(tracks, kind, int(wanted[0])), kind, _CAUSES[kind]))


def lead_chart(findings: Findings) -> Chart:
    """The one chart that stands for a run: that of its largest series."""
    tracks = Tracks(findings)
    if findings.prediction:
        return fan(tracks, int(tracks.ranked[0]))
    return replay(tracks, int(_tested(tracks, tracks.ranked, 1)[0]), findings.label)


def fans(tracks: Tracks, chosen: Ints) -> list[Chart]:
    required(tracks.findings.prediction, "forecast", "a backtest makes no forecast of the future")
    return [replace(fan(tracks, track), small=len(chosen) > 3) for track in chosen.tolist()]


def replays(tracks: Tracks, chosen: Ints) -> list[Chart]:
    """A chart for each series and model. A series' charts share one scale, so that its models can be compared."""
    backtest = required(tracks.findings.backtest, "backtest", "this run has no backtest")
    charts = []
    for track in chosen.tolist():
        each = [replay(tracks, track, model) for model in backtest.models]
        scale = spanning([mark for chart in each for mark in chart.marks])
        charts += [replace(chart, y=scale, small=len(chosen) * len(each) > 3) for chart in each]
    if len(charts) == 1 and backtest.split.test_size > 3 * CLOSE_UP >= 6 * backtest.split.horizon:
        charts.append(replay(tracks, int(chosen[0]), backtest.models[0], CLOSE_UP))
    return charts


def _explanations(tracks: Tracks, kind: Kind, track: int) -> list[Chart]:
    findings = tracks.findings
    if kind == "training":
        return networks.training(networks.cards(findings))
    if kind == "attention":
        return networks.attention(findings)
    if kind == "season":
        series = tracks.names[track], findings.history, *tracks.past(track)
        return [*patterns.trend(*series), *patterns.season(*series)]
    backtest = required(findings.backtest, kind, "this run has no backtest")
    if kind == "importance":
        return evidence.importance(findings.importances)
    return [*evidence.error_by_step(findings, backtest), *evidence.coverage(findings, backtest)]


def _tested(tracks: Tracks, wanted: Ints, most: int) -> Ints:
    backtest = required(tracks.findings.backtest, "backtest", "this run has no backtest")
    held = wanted[np.isin(wanted, tracks.tested)]
    required(len(held), "backtest", "that series was left out of the backtest")
    return held[: min(most, max(MOST_CHARTS // len(backtest.models), 1))]


def required(found: Found | None, kind: str, cause: str) -> Found:
    if not found:
        raise OptionError(f"There is no {kind!r} plot here: {cause}. Choose another kind.")
    return found
