"""Which charts a plot holds."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from foretell.core.arrays import Ints
from foretell.curves.findings import CurveFindings
from foretell.errors import OptionError, listed
from foretell.evaluate.anomalies.findings import AnomalyFindings
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.evaluate.scoring import Scorecard
from foretell.report.charts import curves, evidence, networks, patterns
from foretell.report.charts.anomalies import close_up, marked
from foretell.report.charts.forecasts import fan, replay
from foretell.report.charts.outcomes import beside_actual
from foretell.report.charts.reasons import part_charts
from foretell.report.charts.scales import OFF_THE_CHART
from foretell.report.draw.chart import Chart, spanning
from foretell.report.draw.diagram import diagram
from foretell.report.draw.picture import MOST_CHARTS, Picture
from foretell.report.events import farthest_events
from foretell.report.kinds import CURVE_KINDS, KINDS, Kind
from foretell.report.past import Past
from foretell.report.reasons import Reasons
from foretell.report.tracks import Tracks

Found = TypeVar("Found")

MOST_SERIES = 6  # of a panel, unless they are named
SMALL_PANEL = 8  # series; it is drawn whole, since leaving out one or two saves little room
CLOSE_UP = 200  # steps of a long test part that are also shown on their own
_LONG_TEST = 3 * CLOSE_UP  # a shorter one can be read as it is
_MOST_CLOSE_UPS = 4  # of events, under the one series that they are in
_MOST_FULL_WIDTH = 3  # charts; more are set side by side
_CAUSES = {
    "errors": "there is one step ahead and no interval",
    "season": "the series is too short",
    "explanation": "it is of a forecast that was made with --explain",
    "importance": "the model was given no other columns",
    "training": "no network was trained",
    "attention": "the model has no attention layer",
}


def plot(findings: Findings, kind: Kind | None = None, series: object = None) -> Picture:
    """By default the forecast, or after a backtest alone, its forecasts over what happened.

    An explained forecast has the parts of its first series under it.
    """
    if not kind:
        picture = plot(findings, "forecast" if findings.prediction else "backtest", series)
        return _with_parts(picture, findings, series) if findings.explanation else picture
    if kind not in KINDS:
        raise OptionError(f"There is no plot of the kind {kind!r}. There are {listed(KINDS)}.")
    if kind == "network":
        first, *_ = _required(networks.cards(findings), kind, "the model is not a network").values()
        return diagram(first)
    tracks = Tracks(findings)
    wanted = tracks.ranked if series is None else tracks.find(series)
    if kind in ("forecast", "backtest"):
        return _over_time(tracks, kind, wanted, named=series is not None)
    return Picture.of(_required(_of_kind(tracks, kind, int(wanted[0])), kind, _CAUSES[kind]))


def plot_curve(findings: CurveFindings, kind: str | None = None) -> Picture:
    if kind is None or kind == "curve":
        return Picture.of(curves.along_columns(findings))
    if kind not in CURVE_KINDS:
        raise OptionError(f"A curve has no plot of the kind {kind!r}. It has {listed(CURVE_KINDS)}.")
    card = _required(findings.networks, kind, "the model is not a network")[0]
    return Picture.of(networks.training({card.name: card})) if kind == "training" else diagram(card)


def plot_anomalies(findings: AnomalyFindings, series: object = None) -> Picture:
    """One series alone also gets a close look at its farthest events."""
    past = Past(findings.history)
    chosen, footnote = _first_few(past, _by_anomalies(findings), series)
    charts = anomaly_charts(findings, past, chosen)
    if len(chosen) == 1:
        own = findings.anomalies.take(findings.anomalies.tracks == chosen[0])
        charts += [close_up(past, own, event) for event in farthest_events(past, own, _MOST_CLOSE_UPS)]
    return Picture.of(charts, footnote)


def anomaly_charts(findings: AnomalyFindings, past: Past, chosen: Ints | None = None) -> list[Chart]:
    """By default of the series with the farthest events."""
    if chosen is None:
        chosen, _ = _first_few(past, _by_anomalies(findings), None)
    return _sized([marked(past, findings.anomalies, track, findings.since) for track in chosen.tolist()])


def plot_outcome(card: Scorecard, series: object = None) -> Picture:
    past = Past(card.history)
    chosen, footnote = _first_few(past, card.worst_first, series)
    _required(len(chosen), "score", "that series has no actual value yet")
    return Picture.of(outcome_charts(card, past, chosen), footnote)


def outcome_charts(card: Scorecard, past: Past, chosen: Ints | None = None) -> list[Chart]:
    """By default of the series that went most wrong."""
    if chosen is None:
        chosen, _ = _first_few(past, card.worst_first, None)
    stack = beside_actual(card, past, chosen)
    return _sized([stack.chart(index) for index in range(len(stack))])


def lead_chart(findings: Findings) -> Chart:
    """The one chart that stands for a run: that of its largest series."""
    tracks = Tracks(findings)
    if findings.prediction:
        return fan(tracks, int(tracks.ranked[0]))
    return replay(tracks, int(_tested(tracks, tracks.ranked, 1)[0]), findings.label)


def fans(tracks: Tracks, chosen: Ints) -> list[Chart]:
    _required(tracks.findings.prediction, "forecast", "a backtest makes no forecast of the future")
    return _sized([fan(tracks, track) for track in chosen.tolist()])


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


def _sized(charts: list[Chart]) -> list[Chart]:
    return [replace(chart, small=len(charts) > _MOST_FULL_WIDTH) for chart in charts]


def _with_parts(picture: Picture, findings: Findings, series: object) -> Picture:
    """Unless the picture is of too many series to say whose they are at a glance."""
    if picture.charts[0].small:
        return picture
    return Picture.of([*picture.charts, *plot(findings, "explanation", series).charts[-1:]])


def _by_anomalies(findings: AnomalyFindings) -> Ints:
    """Every track, first those with the farthest events."""
    anomalies = findings.anomalies
    scores = np.zeros(len(findings.history) * findings.history.width)
    np.fmax.at(scores, anomalies.tracks, anomalies.scores)
    return np.argsort(-scores, kind="stable")


def _first_few(past: Past, ranked: Ints, series: object) -> tuple[Ints, str]:
    """The tracks to draw, and a footnote if that leaves some out."""
    wanted = ranked if series is None else past.find(series, ranked)
    most = MOST_SERIES if series is None and len(wanted) > SMALL_PANEL else MOST_CHARTS
    return wanted[:most], f"The first {most} of {len(wanted):,} series." if len(wanted) > most else ""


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
    if charts[0].small:  # they share one caption, apart from what it says of their own wild values
        footnote += charts[0].caption.partition(OFF_THE_CHART)[0].rstrip()
        charts = [replace(chart, caption="".join(chart.caption.partition(OFF_THE_CHART)[1:])) for chart in charts]
    return Picture.of(charts, footnote)


def _of_kind(tracks: Tracks, kind: Kind, track: int) -> list[Chart]:
    findings = tracks.findings
    if kind == "training":
        return networks.training(networks.cards(findings))
    if kind == "attention":
        return networks.attention(findings)
    if kind == "explanation":
        return part_charts(Reasons(tracks, track)) if findings.explanation else []
    if kind == "season":
        if findings.output.totals:  # a moving sum blurs the season
            return _of_kind(Tracks(findings.steps), kind, track)
        return patterns.trend_and_season(tracks.names[track], findings.history, *tracks.values(track))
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
