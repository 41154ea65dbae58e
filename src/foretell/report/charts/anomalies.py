"""Charts of anomalies: a series with its odd values marked, and a close look at one event."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from foretell.core.arrays import Ints
from foretell.evaluate.anomalies.finder import Anomalies
from foretell.report.charts.scales import ACTUAL, with_usual_scale
from foretell.report.charts.stacks import Stack
from foretell.report.draw.axes import time_axis
from foretell.report.draw.chart import BLUE, GREY, RED, Chart, Dots, Line, Mark, spanning
from foretell.report.events import Event, farthest_rows
from foretell.report.past import Past, in_rows, rows_among
from foretell.report.text import usual_precision

# What stands on each side of an event, or before the stretch that was asked for: enough to show what is usual.
_CONTEXT_SEASONS = 3
_CONTEXT_LENGTHS = 2  # of the event or the stretch
_FEWEST_CONTEXT_STEPS = 24
_MOST_OPENED_STEPS = 1000  # of a series that is opened from a list: about one for each pixel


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
    context = _context(past, event.last - event.first)
    first = np.array([event.first - context])
    last = np.array([event.last + context])
    stack = _stretches(past, anomalies, np.array([event.track]), first, last)
    caption = f"At its farthest, {event.actual} where {event.expected} was expected."
    stack = replace(stack, captions=[caption], shows_wild=True)
    title = f"{event.kind.capitalize()}, {event.when}"
    return replace(stack.chart(0), title=f"{event.series}: {title}" if event.series else title, small=True)


def around_farthest(past: Past, anomalies: Anomalies, chosen: Ints, share: float = 1) -> Stack:
    """Each series, or of a long one, the stretch around its farthest value or else at its end."""
    steps = math.ceil(share * min(_MOST_OPENED_STEPS, past.history.lengths.max()))
    starts, ends = past.extents(chosen)
    farthest = farthest_rows(anomalies, len(past))[chosen]
    middles = ends.copy()
    middles[farthest >= 0] = anomalies.ticks[farthest[farthest >= 0]]
    lasts = np.minimum(np.maximum(middles + steps // 2, starts + steps - 1), ends)
    stack = _stretches(past, anomalies, chosen, lasts - steps + 1, lasts)
    is_whole = (stack.firsts == starts) & (stack.lasts == ends)
    return replace(stack, captions=["" if whole else "A part of the series." for whole in is_whole.tolist()])


def _stretches(past: Past, anomalies: Anomalies, chosen: Ints, firsts: Ints, lasts: Ints) -> Stack:
    starts, ends = past.extents(chosen)
    firsts = np.maximum(firsts, starts)
    lasts = np.minimum(lasts, ends)
    rows = rows_among(chosen, anomalies.tracks, len(past))
    shown = (rows >= 0) & (anomalies.ticks >= firsts[rows]) & (anomalies.ticks <= lasts[rows])
    ticks, odd, expected = (
        in_rows(rows[shown], len(chosen), values[shown])
        for values in (anomalies.ticks, anomalies.actual, anomalies.expected)
    )
    actual = Line(ACTUAL, *past.between(chosen, firsts, lasts), GREY, width=1)
    return Stack(
        titles=[past.names[track] for track in chosen.tolist()],
        captions=[""] * len(chosen),
        calendar=past.history.calendar,
        firsts=firsts,
        lasts=lasts,
        marks=[actual, Dots("Odd value", ticks, odd, RED), Dots("Expected", ticks, expected, BLUE, radius=2)],
        places=usual_precision(actual.y, expected),
        shaded=np.full(len(chosen), np.nan),
    )


def _context(past: Past, length: int) -> int:
    return max(_CONTEXT_SEASONS * past.history.season, _CONTEXT_LENGTHS * length, _FEWEST_CONTEXT_STEPS)
