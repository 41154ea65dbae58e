"""Charts of forecasts over time: the fan, the total of many series, and a backtest's forecasts over what happened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.errors import counted
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.predict.prediction import Prediction
from foretell.report.charts.scales import ACTUAL, with_usual_scale
from foretell.report.draw.axes import time_axis
from foretell.report.draw.chart import (
    BLUE,
    BOLD,
    GREEN,
    INK,
    RED,
    SKY,
    Band,
    Chart,
    Dots,
    Line,
    Mark,
    band_opacity,
    spanning,
)
from foretell.report.summary import horizon_name, sums_name
from foretell.report.text import model_name
from foretell.report.tracks import Tracks

# How much of the past stands before a forecast. More gives context, and leaves the forecast less room.
_PAST_HORIZONS = 6
_PAST_SEASONS = 3
_MOST_PAST_HORIZONS = 30  # however long the season
_FEWEST_PAST_STEPS = 48
_WHOLE_PAST = 1.5  # a history up to this many times what is wanted is not worth cutting
_FEWEST_STEPS_BEFORE_TEST = 36

_MOST_PATHS = 10  # more hide the bands and each other
_PATH_WIDTH = 0.7
_FEW_STEPS = 4  # a forecast of fewer gets dots, since its line is too short to see
_MOST_DOTS = 60  # points on a line that still have room for a dot each
_CROWDED_STEPS = 600  # from here on a step has about a pixel, so lines are thin and have no dashes


def fan(tracks: Tracks, track: int) -> Chart:
    findings = tracks.findings
    _, target = tracks.place(track)
    ticks, prediction = tracks.ahead(track)
    past = _recent(findings, *tracks.past(track))
    origin = _end_of(past)
    point = prediction.point(findings.output.point)[0, :, target]
    bands = _bands(ticks, prediction, target, findings.output.scored_levels, BLUE)
    marks: list[Mark] = [replace(band, origin=origin) for band in bands]
    if prediction.paths is not None:
        paths = prediction.paths[0, :, target, :_MOST_PATHS].T
        marks += [Line("", ticks, path, SKY, width=_PATH_WIDTH, origin=origin) for path in paths]
    marks += [past, Line("Forecast", ticks, point, BLUE, width=BOLD, origin=origin)]
    if len(ticks) < _FEW_STEPS:
        marks.append(Dots("", ticks, point, BLUE))
    thin_lines = " Thin lines are some of the paths." if findings.output.paths else ""
    calendar = findings.history.calendar
    chart = Chart(
        title=tracks.names[track],
        caption=f"{_fan_subject(findings)}{thin_lines} Model: {model_name(findings.label)}.",
        x=time_axis(calendar, int(past.x[0]), int(ticks[-1])),
        y=spanning(marks),
        marks=marks,
        shaded=(float(past.x[-1]), "Forecast"),
    )
    return with_usual_scale(chart)


def _fan_subject(findings: Findings) -> str:
    if findings.output.totals:
        return f"Each point is the total of the {horizon_name(findings)} up to it."
    ahead = counted(findings.task.horizon, findings.history.calendar.period)
    return f"Sums by {findings.output.per}, for the next {ahead}." if findings.output.per else f"The next {ahead}."


def overview(tracks: Tracks) -> list[Chart]:
    """All series added up, where they can be."""
    findings = tracks.findings
    if tracks.total is None or findings.prediction is None:
        return []
    past = _recent(findings, *tracks.total)
    ticks, _ = tracks.ahead(0)
    marks = [past, Line("Expected total", ticks, tracks.expected_total(), BLUE, width=BOLD, origin=_end_of(past))]
    chart = Chart(
        title=f"All {len(tracks):,} series added up",
        caption="The sum of the series' expected values. It has no range, since ranges do not add up.",
        x=time_axis(findings.history.calendar, int(past.x[0]), int(ticks[-1])),
        y=spanning(marks),
        marks=marks,
        shaded=(float(past.x[-1]), "Forecast"),
    )
    return [with_usual_scale(chart)]


def replay(tracks: Tracks, track: int, model: str, last: int | None = None) -> Chart:
    """One model's backtest forecasts on their true dates. With `last`, a close look at only that many steps."""
    findings = tracks.findings
    backtest = findings.backtest
    assert backtest is not None
    series = tracks.series_of(track)
    _, target = tracks.place(track)
    ticks, values = tracks.past(track)
    views = backtest.split.views
    cutoff = int(ticks[0] + views.trained[np.searchsorted(views.series, series)] - 1)
    start = _replay_start(backtest, ticks, cutoff, last)
    stop = int(ticks[-1])
    crowded = stop - start >= _CROWDED_STEPS

    horizon = backtest.split.horizon
    ahead = "one step ahead" if horizon == 1 else f"up to {horizon:,} steps ahead"
    if findings.output.totals or findings.output.per:
        ahead = f"up to {horizon_name(findings)} ahead"
    tested, prediction = _end_to_end(backtest, model, series)
    point = prediction.point(findings.output.point)[..., target]
    marks: list[Mark] = [*_bands(tested, prediction, target, findings.output.scored_levels[:1], RED)]
    marks.append(Line(ACTUAL, ticks, values, INK, width=1 if crowded else 1.5))
    if backtest.training_fit and start <= cutoff:
        marks.append(_in_sample_line(tracks, track, backtest.training_fit, model, cutoff, crowded))
    marks.append(Line(f"Test forecast, {ahead}", *_with_breaks(tested, point), RED, width=1 if crowded else 2))
    dotted = bool((tested[:, 0] >= start).sum() <= _MOST_DOTS)
    if dotted:
        marks.append(Dots("", tested[:, 0], point[:, 0], RED, radius=2.6))
    marks = [_between(mark, start, stop) for mark in marks]

    calendar = findings.history.calendar
    subject = f"the last {counted(last, calendar.period)}" if last else model_name(model, backtest.models)
    chart = Chart(
        title=f"{tracks.names[track]}: {subject}",
        caption=_replay_caption(findings, horizon, len(tested), dotted),
        x=time_axis(calendar, start, stop),
        y=spanning(marks),
        marks=marks,
        shaded=(cutoff + 0.5, "Test part"),
    )
    return with_usual_scale(chart)


def _recent(findings: Findings, ticks: Ints, values: Floats) -> Line:
    """As much of the past as leaves the forecast room to be read."""
    horizon = findings.steps.task.horizon if findings.output.totals else findings.task.horizon
    for_season = min(_PAST_SEASONS * findings.history.season, _MOST_PAST_HORIZONS * horizon)
    wanted = max(_PAST_HORIZONS * horizon, for_season, _FEWEST_PAST_STEPS)
    start = 0 if len(values) <= _WHOLE_PAST * wanted else -wanted
    return Line(ACTUAL, ticks[start:], values[start:])


def _end_of(line: Line) -> tuple[float, float]:
    return float(line.x[-1]), float(line.y[-1])


def _replay_start(backtest: Backtest, ticks: Ints, cutoff: int, last: int | None) -> int:
    """The first tick shown. The test part gets about half of the chart, unless there are in-sample forecasts."""
    if last:
        last_hidden = ticks[-1] - last
    elif backtest.training_fit:
        last_hidden = cutoff - len(ticks)
    else:
        last_hidden = cutoff - max(ticks[-1] - cutoff, _FEWEST_STEPS_BEFORE_TEST)
    return int(max(ticks[0], last_hidden + 1))


def _replay_caption(findings: Findings, horizon: int, forecasts: int, dotted: bool) -> str:
    if findings.output.totals or findings.output.per:
        return f"These are {sums_name(findings)}. Each forecast starts from the true values before it."
    span = counted(horizon, findings.history.calendar.period)
    if horizon == 1:
        return f"Each point is forecast just {span} ahead, from the true values before it: it is not one long forecast."
    if forecasts == 1:
        return f"One forecast of {span}, made without seeing any of them."
    if dotted:
        return f"Each dot starts a forecast of {span}, made from the true values before it."
    return f"Many forecasts of {span} each, end to end. Each starts from the true values before it."


def _in_sample_line(tracks: Tracks, track: int, fit: Backtest, model: str, cutoff: int, crowded: bool) -> Line:
    series = tracks.series_of(track)
    _, target = tracks.place(track)
    ticks, prediction = _end_to_end(fit, model, series)
    x, y = _with_breaks(ticks, prediction.point(tracks.findings.output.point)[..., target])
    line = Line("Training part (in sample)", x, np.where(x > cutoff, np.nan, y), GREEN, width=1)
    return line if crowded else replace(line, width=2, dash="5 3")


def _end_to_end(backtest: Backtest, model: str, series: int) -> tuple[Ints, Prediction]:
    """Those of a series' forecasts that do not overlap, and their ticks: (views, steps)."""
    views = backtest.split.views
    horizon = backtest.split.horizon
    own = np.arange(*np.searchsorted(views.series, [series, series + 1]))
    lengths = views.lengths[own]
    chosen = []
    at = 0
    while at < len(own):
        chosen.append(at)
        at = int(lengths.searchsorted(lengths[at] + horizon))
    kept = own[chosen]
    ticks = views.take(kept).cutoffs[:, None] + 1 + np.arange(horizon)
    return ticks, backtest.predictions[model].take(kept)


def _with_breaks(ticks: Ints, values: Floats) -> tuple[Floats, Floats]:
    """Forecasts as one line, with a NaN between them unless each is a single step and follows the one before."""
    forecasts, steps = ticks.shape
    breaks = np.ones(forecasts, bool) if steps > 1 else np.diff(ticks[:, 0], append=np.inf) > 1
    kept = np.column_stack([np.ones(ticks.shape, bool), breaks])
    x = np.column_stack([ticks, ticks[:, -1]]).astype(float)
    y = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    return x[kept], y[kept]


def _bands(ticks: Ints, prediction: Prediction, target: int, levels: Sequence[float], colour: str) -> list[Band]:
    """The widest first, and the palest."""
    ticks = np.atleast_2d(ticks)
    bands = []
    for index, level in enumerate(sorted(levels, reverse=True)):
        lows, highs = prediction.interval(level)[..., target]
        x, low = _with_breaks(ticks, lows)
        _, high = _with_breaks(ticks, highs)
        bands.append(Band(f"{level:g}% range", x, low, high, colour, band_opacity(index, len(levels))))
    return bands


def _between(mark: Mark, start: int, stop: int) -> Mark:
    kept = (start <= mark.x) & (mark.x <= stop)
    if isinstance(mark, Band):
        return replace(mark, x=mark.x[kept], low=mark.low[kept], high=mark.high[kept])
    return replace(mark, x=mark.x[kept], y=mark.y[kept])
