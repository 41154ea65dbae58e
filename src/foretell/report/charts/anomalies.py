"""Charts of anomalies: a series with its odd values marked, and a close look at one event."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.evaluate.anomalies.finder import Anomalies
from foretell.report.charts.scales import ACTUAL, with_usual_scale
from foretell.report.draw.axes import time_axis
from foretell.report.draw.chart import BLUE, GREY, RED, Chart, Dots, Line, Mark, spanning
from foretell.report.events import Event
from foretell.report.past import Past

# What stands on each side of an event, or before the stretch that was asked for: enough to show what is usual.
_CONTEXT_SEASONS = 3
_CONTEXT_LENGTHS = 2  # of the event or the stretch
_FEWEST_CONTEXT_STEPS = 24


def marked(past: Past, anomalies: Anomalies, track: int, since: int | None = None) -> Chart:
    """The whole series, or what was asked for of it."""
    ticks, values = past.values(track)
    first = int(ticks[0])
    if since is not None:
        first = int(np.clip(since - _context(past, int(ticks[-1]) - since), first, ticks[-1]))
    shown = ticks >= first
    own = anomalies.take(anomalies.tracks == track)
    marks: list[Mark] = [Line(ACTUAL, ticks[shown], values[shown], GREY, width=1)]
    if len(own):
        marks.append(Dots("Odd value", own.ticks, own.actual, RED))
    chart = Chart(
        title=past.names[track],
        caption="Odd values are marked." if len(own) else "No odd value.",
        x=time_axis(past.history.calendar, first, int(ticks[-1])),
        y=spanning(marks),
        marks=marks,
        shaded=None if since is None else (since - 0.5, "Checked"),
    )
    return with_usual_scale(chart)


def close_up(past: Past, anomalies: Anomalies, event: Event) -> Chart:
    ticks, values = past.values(event.track)
    context = _context(past, event.last - event.first)
    ticks, values = _between(ticks, values, event.first - context, event.last + context)
    rows = (anomalies.tracks == event.track) & (anomalies.ticks >= ticks[0]) & (anomalies.ticks <= ticks[-1])
    own = anomalies.take(rows)
    marks: list[Mark] = [
        Line(ACTUAL, ticks, values, GREY, width=1),
        Dots("Odd value", own.ticks, own.actual, RED),
        Dots("Expected", own.ticks, own.expected, BLUE, radius=2),
    ]
    title = f"{event.kind.capitalize()}, {event.when}"
    return Chart(
        title=f"{event.series}: {title}" if event.series else title,
        caption=f"At its farthest, {event.actual} where {event.expected} was expected.",
        x=time_axis(past.history.calendar, int(ticks[0]), int(ticks[-1])),
        y=spanning(marks),
        marks=marks,
        small=True,
    )


def _context(past: Past, length: int) -> int:
    return max(_CONTEXT_SEASONS * past.history.season, _CONTEXT_LENGTHS * length, _FEWEST_CONTEXT_STEPS)


def _between(ticks: Ints, values: Floats, first: int, last: int) -> tuple[Ints, Floats]:
    kept = (first <= ticks) & (ticks <= last)
    return ticks[kept], values[kept]
