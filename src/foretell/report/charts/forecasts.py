"""Charts of forecasts over time: the fan, and a backtest's forecasts over what happened."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import position_keys
from foretell.errors import counted
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.predict.prediction import Prediction
from foretell.report.charts.scales import ACTUAL, with_usual_scale
from foretell.report.charts.stacks import FROM_ACTUAL, Stack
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
from foretell.report.draw.svg import MOST_POINTS
from foretell.report.past import in_rows
from foretell.report.summary import horizon_name, sums_name
from foretell.report.text import model_name, usual_precision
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
    return fans(tracks, np.array([track])).chart(0)


def fans(tracks: Tracks, chosen: Ints, past_share: float = 1, paths: int = _MOST_PATHS) -> Stack:
    """The table's forecasts and ranges, after this share of the usual stretch of the past."""
    findings = tracks.findings
    ahead = tracks.ahead(chosen, paths)
    ticks = ahead.ticks
    firsts, ends = _recent(tracks, chosen, _past_steps(findings), past_share)
    widest_first = tracks.ranges[::-1]
    marks: list[Mark] = []
    for index, each in enumerate(widest_first):
        opacity = band_opacity(index, len(widest_first))
        marks.append(
            Band(each.name, ticks, ahead.columns[each.low], ahead.columns[each.high], BLUE, opacity, FROM_ACTUAL)
        )
    marks += [Line("", ticks, path, SKY, _PATH_WIDTH, origin=FROM_ACTUAL) for path in np.moveaxis(ahead.paths, -1, 0)]
    marks.append(Line(ACTUAL, *tracks.past.between(chosen, firsts, ends)))
    marks.append(Line("Forecast", ticks, ahead.columns["forecast"], BLUE, width=BOLD, origin=FROM_ACTUAL))
    if ticks.shape[1] < _FEW_STEPS:
        marks.append(Dots("", ticks, ahead.columns["forecast"], BLUE))
    thin_lines = " Thin lines are some of the paths." if ahead.paths.size else ""
    return Stack(
        titles=[tracks.names[track] for track in chosen.tolist()],
        captions=[f"{_fan_subject(findings)}{thin_lines} Model: {model_name(findings.label)}."] * len(chosen),
        calendar=findings.history.calendar,
        firsts=firsts,
        lasts=np.fmax(np.fmax.reduce(ticks, axis=1), ends).astype(np.int64),
        marks=marks,
        places=ahead.places,
        shaded=ends.astype(float),
        shade_name="Forecast",
    )


def with_tests(tracks: Tracks, model: str, chosen: Ints, past_share: float = 1) -> Stack:
    """All that a run has of each series: any forecast, and a model's test forecasts over the past that is shown."""
    findings = tracks.findings
    if findings.prediction:
        stack = fans(tracks, chosen, past_share, paths=0)
    else:
        stack = _test_parts(tracks, chosen, past_share)
    if findings.backtest is None:
        return stack
    x, y = _test_forecasts(findings, findings.backtest, model, chosen)
    _, ends = tracks.past.extents(chosen)
    shown = (x >= stack.firsts[:, None]) & (x <= ends[:, None])
    rows, _ = np.nonzero(shown)
    label = _test_label(findings, findings.backtest)
    line = Line(label, in_rows(rows, len(chosen), x[shown]), in_rows(rows, len(chosen), y[shown]), RED)
    return replace(stack, marks=[*stack.marks, line])


def _test_forecasts(findings: Findings, backtest: Backtest, model: str, chosen: Ints) -> tuple[Floats, Floats]:
    """Ticks and values, (tracks, points), of forecasts end to end. A gap follows each, unless they are single steps."""
    views, targets = np.divmod(chosen, findings.history.width)
    series, index = np.unique(findings.history.series[views], return_inverse=True)
    owners, ticks, prediction = _end_to_end(backtest, model, series)
    point = prediction.point(findings.output.point)
    if backtest.split.horizon > 1:
        ticks = np.column_stack([ticks, ticks[:, -1]])
        point = np.pad(point, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    x = in_rows(owners, len(series), ticks)[index]
    y = in_rows(owners, len(series), point)[index, :, :, targets]
    return x.reshape(len(chosen), -1), y.reshape(len(chosen), -1)


def _test_parts(tracks: Tracks, chosen: Ints, past_share: float) -> Stack:
    """The actual values of the test part, after as many before it."""
    findings = tracks.findings
    assert findings.backtest is not None
    test_size = findings.backtest.split.test_size
    wanted = min(test_size + max(test_size, _FEWEST_STEPS_BEFORE_TEST), MOST_POINTS)
    firsts, ends = _recent(tracks, chosen, wanted, past_share)
    return Stack(
        titles=[tracks.names[track] for track in chosen.tolist()],
        captions=["Each forecast starts from the true values before it."] * len(chosen),
        calendar=findings.history.calendar,
        firsts=firsts,
        lasts=ends,
        marks=[Line(ACTUAL, *tracks.past.between(chosen, firsts, ends))],
        places=usual_precision(tracks.recent[chosen]),
        shaded=np.full(len(chosen), np.nan),
    )


def _fan_subject(findings: Findings) -> str:
    if findings.output.totals:
        return f"Each point is the total of the {horizon_name(findings)} up to it."
    assert findings.wanted is not None
    ahead = counted(int(findings.wanted.sum(axis=1).max()), findings.history.calendar.period)
    if findings.output.per:
        return f"Sums by {findings.output.per}, for {ahead}."
    return f"The next {ahead}." if findings.wanted[:, 0].any() else f"For {ahead}."


def replay(tracks: Tracks, track: int, model: str, last: int | None = None) -> Chart:
    """One model's backtest forecasts on their true dates. With `last`, a close look at only that many steps."""
    findings = tracks.findings
    backtest = findings.backtest
    assert backtest is not None
    series = tracks.series_of(track)
    _, target = tracks.place(track)
    ticks, values = tracks.values(track)
    views = backtest.split.views
    cutoff = int(ticks[0] + views.trained[np.searchsorted(views.series, series)] - 1)
    start = _replay_start(backtest, ticks, cutoff, last)
    stop = int(ticks[-1])
    crowded = stop - start >= _CROWDED_STEPS

    horizon = backtest.split.horizon
    _, tested, prediction = _end_to_end(backtest, model, np.array([series]))
    point = prediction.point(findings.output.point)[..., target]
    marks: list[Mark] = [*_bands(tested, prediction, target, findings.output.scored_levels[:1], RED)]
    marks.append(Line(ACTUAL, ticks, values, INK, width=1 if crowded else 1.5))
    if backtest.training_fit and start <= cutoff:
        marks.append(_in_sample_line(tracks, track, backtest.training_fit, model, cutoff, crowded))
    marks.append(Line(_test_label(findings, backtest), *_with_breaks(tested, point), RED, width=1 if crowded else 2))
    dotted = bool((tested[:, 0] >= start).sum() <= _MOST_DOTS)
    if dotted:
        marks.append(Dots("", tested[:, 0], point[:, 0], RED, radius=2.6))
    marks = [_between(mark, start, stop) for mark in marks]

    calendar = findings.history.calendar
    subject = f"{tracks.names[track]}, the last {counted(last, calendar.period)}" if last else tracks.names[track]
    chart = Chart(
        title=f"{model_name(model, backtest.models)}: {subject}",
        caption=_replay_caption(findings, horizon, len(tested), dotted),
        x=time_axis(calendar, start, stop),
        y=spanning(marks),
        marks=marks,
        shaded=(cutoff + 0.5, "Test part"),
    )
    return with_usual_scale(chart)


def _test_label(findings: Findings, backtest: Backtest) -> str:
    horizon = backtest.split.horizon
    if findings.output.totals or findings.output.per:
        return f"Test forecast, up to {horizon_name(findings)} ahead"
    return "Test forecast, one step ahead" if horizon == 1 else f"Test forecast, up to {horizon:,} steps ahead"


def _past_steps(findings: Findings) -> int:
    """As many as leave the forecast room to be read."""
    horizon = findings.steps.task.horizon if findings.output.totals else findings.task.horizon
    for_season = min(_PAST_SEASONS * findings.history.season, _MOST_PAST_HORIZONS * horizon)
    return max(_PAST_HORIZONS * horizon, for_season, _FEWEST_PAST_STEPS)


def _recent(tracks: Tracks, chosen: Ints, wanted: int, share: float) -> tuple[Ints, Ints]:
    """The first and the last tick of the past that each shows."""
    starts, ends = tracks.past.extents(chosen)
    lengths = ends - starts + 1
    shown = np.where(lengths <= _WHOLE_PAST * wanted * share, lengths, math.ceil(wanted * share))
    return ends + 1 - np.maximum(shown, 1), ends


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
    _, ticks, prediction = _end_to_end(fit, model, np.array([series]))
    x, y = _with_breaks(ticks, prediction.point(tracks.findings.output.point)[..., target])
    line = Line("Training part (in sample)", x, np.where(x > cutoff, np.nan, y), GREEN, width=1)
    return line if crowded else replace(line, width=2, dash="5 3")


def _end_to_end(backtest: Backtest, model: str, series: Ints) -> tuple[Ints, Ints, Prediction]:
    """Those forecasts of some sorted series that do not overlap.

    With them come whose each is, as an index into `series`, and their ticks: (views, steps).
    """
    views = backtest.split.views
    horizon = backtest.split.horizon
    own = np.flatnonzero(np.isin(views.series, series))
    keys = position_keys(views.series[own], views.lengths[own])
    following = keys.searchsorted(keys + horizon).tolist()  # after a series' last, the next one's first
    chosen = []
    at = 0
    while at < len(own):
        chosen.append(at)
        at = following[at]
    kept = own[chosen]
    ticks = views.take(kept).cutoffs[:, None] + 1 + np.arange(horizon)
    return series.searchsorted(views.series[kept]), ticks, backtest.predictions[model].take(kept)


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
