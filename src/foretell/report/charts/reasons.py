"""Charts of the parts that a forecast is the sum of."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.text import shortened
from foretell.report.charts.evidence import sideways_bars
from foretell.report.draw.axes import describer, time_axis, value_axis
from foretell.report.draw.chart import BLUE, BOLD, INK, Chart, Line, Mark, line_style, spanning
from foretell.report.reasons import Reasons, part_name
from foretell.report.text import dates

MOST_LINES = 5  # parts with a line of their own; the rest share one
FEWEST_STEPS = 3  # for lines to show a shape
_ROOM_FOR_LABELS = 0.15  # of the bars' range
_LONGEST_NAME = 24  # in cells


def part_charts(reasons: Reasons) -> list[Chart]:
    """Over time, or for a forecast of a step or two, as bars for each."""
    if len(reasons.ticks) < FEWEST_STEPS:
        return [_bars(reasons, step) for step in range(len(reasons.ticks))]
    ticks = reasons.ticks
    name = reasons.tracks.names[reasons.track]
    axis = time_axis(reasons.tracks.findings.history.calendar, int(ticks[0]), int(ticks[-1]))
    whole: list[Mark] = [
        Line("Forecast", ticks, reasons.forecast, BLUE, width=BOLD),
        Line("Level", ticks, reasons.level, INK, dash="6 4"),
    ]
    caption = "The level is what the forecast would be with no season, no holiday and every other column as usual."
    (place,) = reasons.tracks.ahead(np.array([reasons.track])).places.tolist()
    as_in_table = replace(spanning(whole), describe=describer(place))
    charts = [Chart(title=f"{name}: the forecast and its level", caption=caption, x=axis, y=as_in_table, marks=whole)]
    lines: list[Mark] = []
    for index, (label, values) in enumerate(_named(reasons).items()):
        colour, dash = line_style(index)
        lines.append(Line(label, ticks, values, colour, width=BOLD, dash=dash))
    if lines:
        title = f"{name}: what is added to the level" if len(lines) > 1 else f"{name}: what {lines[0].label} adds"
        caption = "The level and these add up to the forecast."
        charts.append(Chart(title=title, caption=caption, x=axis, y=spanning(lines, zero=True), marks=lines))
    return charts


def _named(reasons: Reasons) -> dict[str, Floats]:
    """The largest first, and the smallest together."""
    ranked = [(part_name(part), values) for part, values in reasons.ranked.items()]
    if len(ranked) <= MOST_LINES + 1:
        return dict(ranked)
    rest = ranked[MOST_LINES:]
    return dict(ranked[:MOST_LINES]) | {f"{len(rest)} others": np.sum([values for _, values in rest], axis=0)}


def _bars(reasons: Reasons, step: int) -> Chart:
    named = {"the level": reasons.level} | _named(reasons)
    lengths = np.array([values[step] for values in named.values()])
    ends = np.array([min(lengths.min(), 0), max(lengths.max(), 0)])
    when = dates(reasons.tracks.findings.history.calendar, reasons.ticks[step])[0]
    return sideways_bars(
        title=f"{reasons.tracks.names[reasons.track]}: the parts of {when}",
        caption="They add up to the forecast.",
        names=[shortened(name, _LONGEST_NAME) for name in named],
        lengths=lengths,
        x=value_axis(np.append(ends, ends[1] + _ROOM_FOR_LABELS * np.ptp(ends)), margin=0),
    )
