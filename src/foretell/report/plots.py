"""Which charts a plot holds."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from foretell.core.arrays import Ints
from foretell.curves.findings import CurveFindings
from foretell.errors import OptionError, listed
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.report.charts import curves, evidence, networks, patterns
from foretell.report.charts.forecasts import fan, replay
from foretell.report.draw.chart import Chart, spanning
from foretell.report.draw.diagram import diagram
from foretell.report.draw.picture import MOST_CHARTS, Picture
from foretell.report.kinds import CURVE_KINDS, KINDS, Kind
from foretell.report.tracks import Tracks

Found = TypeVar("Found")

MOST_SERIES = 6  # of a panel, unless they are named
SMALL_PANEL = 8  # series; it is drawn whole, since leaving out one or two saves little room
CLOSE_UP = 200  # steps of a long test part that are also shown on their own
_LONG_TEST = 3 * CLOSE_UP  # a shorter one can be read as it is
_MOST_FULL_WIDTH = 3  # charts; more are set side by side
_CAUSES = {
    "errors": "there is one step ahead and no interval",
    "season": "the series is too short",
    "importance": "the model was given no other columns",
    "training": "no network was trained",
    "attention": "the model has no attention layer",
}


def plot(findings: Findings, kind: Kind | None = None, series: object = None) -> Picture:
    """By default the forecast, or after a backtest alone, its forecasts over what happened."""
    if not kind:
        kind = "forecast" if findings.prediction else "backtest"
    if kind not in KINDS:
        raise OptionError(f"There is no plot of the kind {kind!r}. There are {listed(KINDS)}.")
    if kind == "network":
        first, *_ = _required(networks.cards(findings), kind, "the model is not a network").values()
        return diagram(first)
    tracks = Tracks(findings)
    wanted = tracks.ranked if series is None else tracks.find(series)
    if kind in ("forecast", "backtest"):
        return _over_time(tracks, kind, wanted, named=series is not None)
    return Picture.of(_required(_explanations(tracks, kind, int(wanted[0])), kind, _CAUSES[kind]))


def plot_curve(findings: CurveFindings, kind: str | None = None) -> Picture:
    if kind is None or kind == "curve":
        return Picture.of(curves.along_columns(findings))
    if kind not in CURVE_KINDS:
        raise OptionError(f"A curve has no plot of the kind {kind!r}. It has {listed(CURVE_KINDS)}.")
    card = _required(findings.networks, kind, "the model is not a network")[0]
    return Picture.of(networks.training({card.name: card})) if kind == "training" else diagram(card)


def lead_chart(findings: Findings) -> Chart:
    """The one chart that stands for a run: that of its largest series."""
    tracks = Tracks(findings)
    if findings.prediction:
        return fan(tracks, int(tracks.ranked[0]))
    return replay(tracks, int(_tested(tracks, tracks.ranked, 1)[0]), findings.label)


def fans(tracks: Tracks, chosen: Ints) -> list[Chart]:
    _required(tracks.findings.prediction, "forecast", "a backtest makes no forecast of the future")
    small = len(chosen) > _MOST_FULL_WIDTH
    return [replace(fan(tracks, track), small=small) for track in chosen.tolist()]


def replays(tracks: Tracks, chosen: Ints) -> list[Chart]:
    """A chart for each series and model. A series' charts share one scale, so that its models can be compared."""
    backtest = _backtest(tracks, "backtest")
    small = len(chosen) * len(backtest.models) > _MOST_FULL_WIDTH
    charts = []
    for track in chosen.tolist():
        by_model = [replay(tracks, track, model) for model in backtest.models]
        scale = spanning([mark for chart in by_model for mark in chart.marks])
        charts += [replace(chart, y=scale, small=small) for chart in by_model]
    holds_two_forecasts = 2 * backtest.split.horizon <= CLOSE_UP
    if len(charts) == 1 and backtest.split.test_size > _LONG_TEST and holds_two_forecasts:
        charts.append(replay(tracks, int(chosen[0]), backtest.models[0], CLOSE_UP))
    return charts


def _over_time(tracks: Tracks, kind: Kind, wanted: Ints, *, named: bool) -> Picture:
    series_count = len(tracks.findings.history)
    most = MOST_CHARTS if named or series_count <= SMALL_PANEL else MOST_SERIES
    if kind == "forecast":
        chosen = wanted[:most]
        charts = fans(tracks, chosen)
    else:
        chosen = _tested(tracks, wanted, most)
        charts = replays(tracks, chosen)
    footnote = ""
    if len(chosen) < len(wanted):
        which = "first" if named or series_count == 1 else "largest"
        footnote = f"The {which} {len(chosen)} of {len(wanted):,} series. "
    if charts[0].small:  # they share one caption
        footnote += charts[0].caption
        charts = [replace(chart, caption="") for chart in charts]
    return Picture.of(charts, footnote)


def _explanations(tracks: Tracks, kind: Kind, track: int) -> list[Chart]:
    findings = tracks.findings
    if kind == "training":
        return networks.training(networks.cards(findings))
    if kind == "attention":
        return networks.attention(findings)
    if kind == "season":
        if findings.output.totals:  # a moving sum blurs the season
            return _explanations(Tracks(findings.steps), kind, track)
        return patterns.trend_and_season(tracks.names[track], findings.history, *tracks.past(track))
    backtest = _backtest(tracks, kind)
    if kind == "importance":
        return evidence.importance(findings.importances)
    return [*evidence.error_by_step(findings, backtest), *evidence.coverage(findings, backtest)]


def _tested(tracks: Tracks, wanted: Ints, most: int) -> Ints:
    """The first of these tracks that the backtest holds, as many as leave room for a chart of each model."""
    backtest = _backtest(tracks, "backtest")
    tested = wanted[np.isin(wanted, tracks.tested)]
    _required(len(tested), "backtest", "that series was left out of the backtest")
    room = max(MOST_CHARTS // len(backtest.models), 1)
    return tested[: min(most, room)]


def _backtest(tracks: Tracks, kind: str) -> Backtest:
    return _required(tracks.findings.backtest, kind, "this run has no backtest")


def _required(found: Found | None, kind: str, cause: str) -> Found:
    if not found:
        raise OptionError(f"There is no {kind!r} plot here: {cause}. Choose another kind.")
    return found
