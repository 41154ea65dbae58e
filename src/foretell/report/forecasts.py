"""Charts of forecasts over time: the fan, and a backtest's forecasts over what happened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.errors import counted
from foretell.evaluate.backtest import Backtest, views_of
from foretell.evaluate.findings import Findings
from foretell.predict.predictor import Prediction
from foretell.report.axes import time_axis
from foretell.report.chart import BLUE, GREEN, INK, RED, Band, Chart, Dots, Line, Mark, spanning
from foretell.report.text import model_name
from foretell.report.tracks import Tracks

_SPARSE = 60  # points on a line that still have room for a dot each


def fan(tracks: Tracks, track: int) -> Chart:
    findings, target = tracks.findings, tracks.place(track)[1]
    (ticks, prediction), calendar = tracks.ahead(track), findings.history.calendar
    past = recent(findings, *tracks.past(track))
    origin = (float(past.x[-1]), float(past.y[-1]))
    point = prediction.point(findings.output.point)[0, :, target]
    levels = findings.output.scored_levels
    marks: list[Mark] = [replace(band, origin=origin) for band in _bands(ticks, prediction, target, levels, BLUE)]
    marks += [past, Line("Forecast", ticks, point, BLUE, 2.2, origin=origin)]
    if len(ticks) < 4:
        marks.append(Dots("", ticks, point, BLUE))
    return Chart(
        title=tracks.names[track],
        caption=f"The next {counted(len(ticks), calendar.period)}. Model: {model_name(findings.label)}.",
        x=time_axis(calendar, int(past.x[0]), int(ticks[-1])),
        y=spanning(marks),
        marks=marks,
        shaded=(origin[0], "Forecast"),
    )


def recent(findings: Findings, ticks: Ints, values: Floats) -> Line:
    """As much of the past as leaves the forecast room to be read."""
    wanted = max(6 * findings.task.horizon, min(3 * findings.history.season, 30 * findings.task.horizon), 48)
    start = 0 if len(values) <= 1.5 * wanted else -wanted
    return Line("Actual", ticks[start:], values[start:])


def replay(tracks: Tracks, track: int, model: str, last: int | None = None) -> Chart:
    """One model's backtest forecasts on their true dates. With `last`, a close look at only that many steps."""
    findings, backtest = tracks.findings, tracks.findings.backtest
    assert backtest is not None
    (series, target), output, calendar = tracks.place(track), findings.output, findings.history.calendar
    ticks, values = tracks.past(track)
    views = backtest.split.views
    first = np.searchsorted(views.series, series)
    cutoff, horizon = int(ticks[0] + views.trained[first] - 1), backtest.split.horizon
    before = len(ticks) if backtest.training_fit else max(ticks[-1] - cutoff, 36)
    shown = ticks > (ticks[-1] - last if last else cutoff - before)
    start, stop = int(ticks[shown][0]), int(ticks[-1])

    ahead = "one step ahead" if horizon == 1 else f"up to {horizon:,} steps ahead"
    tested, prediction = _strokes(backtest, model, series)
    marks: list[Mark] = [*_bands(tested, prediction, target, output.scored_levels[:1], RED)]
    marks.append(Line("Actual", ticks, values, INK, 1.5 if stop - start < 600 else 1))
    width = 2 if stop - start < 600 else 1
    if backtest.training_fit and start <= cutoff:
        inside, fit = _strokes(backtest.training_fit, model, series)
        line = _line("Training part (in sample)", inside, fit.point(output.point)[..., target], GREEN)
        marks.append(replace(line, y=np.where(line.x > cutoff, np.nan, line.y), width=width, dash="5 3" * (width > 1)))
    point = prediction.point(output.point)[..., target]
    marks.append(replace(_line(f"Test forecast, {ahead}", tested, point, RED), width=width))
    if (tested[:, 0] >= start).sum() <= _SPARSE:
        marks.append(Dots("", tested[:, 0], point[:, 0], RED, 2.6))
    marks = [_between(mark, start, stop) for mark in marks]

    reach = counted(horizon, calendar.period)
    caption = f"Each dot starts a forecast of {reach}, made from the true values before it."
    if horizon == 1:
        caption = (
            f"Each point is forecast just {reach} ahead, from the true values before it: it is not one long forecast."
        )
    elif len(tested) == 1:
        caption = f"One forecast of {reach}, made without seeing any of them."
    elif not isinstance(marks[-1], Dots):
        caption = f"Many forecasts of {reach} each, end to end. Each starts from the true values before it."
    return Chart(
        title=f"{tracks.names[track]}: "
        + (f"the last {counted(last, calendar.period)}" if last else model_name(model, backtest.models)),
        caption=caption,
        x=time_axis(calendar, start, stop),
        y=spanning(marks),
        marks=marks,
        shaded=(cutoff + 0.5, "Test part"),
    )


def band_opacity(index: int, count: int) -> float:
    """Of bands laid one on another, the widest first."""
    return 0.13 + 0.07 * index / (count - 1) if count > 1 else 0.17


def _strokes(backtest: Backtest, model: str, series: int) -> tuple[Ints, Prediction]:
    """Those of a series' forecasts that do not overlap, and their ticks: (views, steps)."""
    views, horizon = backtest.split.views, backtest.split.horizon
    own = np.arange(*np.searchsorted(views.series, [series, series + 1]))
    lengths, chosen, at = views.lengths[own], [], 0
    while at < len(own):
        chosen.append(at)
        at = int(lengths.searchsorted(lengths[at] + horizon))
    kept = own[chosen]
    return views.take(kept).cutoffs[:, None] + 1 + np.arange(horizon), views_of(backtest.predictions[model], kept)


def _apart(ticks: Ints, values: Floats) -> tuple[Floats, Floats]:
    """Forecasts end to end, with a break between them unless each is a single step and follows the one before."""
    breaks = np.ones(len(ticks), bool) if ticks.shape[1] > 1 else np.diff(ticks[:, 0], append=np.inf) > 1
    kept = np.column_stack([np.ones(ticks.shape, bool), breaks])
    return np.column_stack([ticks, ticks[:, -1] + 0.0])[kept], np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)[
        kept
    ]


def _line(label: str, ticks: Ints, values: Floats, colour: str) -> Line:
    return Line(label, *_apart(ticks, values), colour)


def _bands(ticks: Ints, prediction: Prediction, target: int, levels: Sequence[float], colour: str) -> list[Band]:
    """The widest first, and the palest."""
    bands, ticks = [], np.atleast_2d(ticks)
    for index, level in enumerate(sorted(levels, reverse=True)):
        (x, low), (_, high) = (_apart(ticks, edge) for edge in prediction.interval(level)[..., target])
        bands.append(Band(f"{level:g}% range", x, low, high, colour, band_opacity(index, len(levels))))
    return bands


def _between(mark: Mark, start: int, stop: int) -> Mark:
    kept = (start <= mark.x) & (mark.x <= stop)
    if isinstance(mark, Band):
        return replace(mark, x=mark.x[kept], low=mark.low[kept], high=mark.high[kept])
    return replace(mark, x=mark.x[kept], y=mark.y[kept])
