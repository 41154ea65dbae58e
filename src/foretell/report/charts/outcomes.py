"""Charts of an issued forecast beside what happened."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.text import shortened
from foretell.evaluate.scoring import ISSUED, Scorecard
from foretell.report.charts.evidence import MOST_BARS, sideways_bars
from foretell.report.charts.scales import ACTUAL, with_usual_scale
from foretell.report.draw.axes import time_axis, value_axis
from foretell.report.draw.chart import BLUE, BOLD, INK, RED, Band, Chart, Dots, Line, Mark, band_opacity, spanning
from foretell.report.outcome import Outcome
from foretell.report.past import Past
from foretell.report.text import number

# What stands before the forecast. More gives context, and leaves the forecast less room.
_PAST_HORIZONS = 2
_PAST_SEASONS = 2
_FEWEST_PAST_STEPS = 12
_FEW_ROWS = 16  # a forecast of fewer gets a dot for each, since a line alone would hide how few they are
_ROOM_FOR_LABELS = 1.15  # times the longest bar
_LONGEST_NAME = 40  # in cells


def beside_actual(card: Scorecard, past: Past, track: int) -> Chart:
    rows = np.flatnonzero(card.tracks == track)
    rows = rows[np.argsort(card.steps.ticks[rows])]
    ticks = card.steps.ticks[rows]
    actual = Line(ACTUAL, *_actual(card, past, track, rows))
    forecast = card.forecasts[ISSUED][rows]
    marks: list[Mark] = [
        Band(f"{level:g}% range", ticks, low[rows], high[rows], BLUE, band_opacity(index, len(card.intervals)))
        for index, (level, (low, high)) in enumerate(reversed(card.intervals.items()))
    ]
    marks += [actual, Line("Forecast", ticks, forecast, BLUE, width=BOLD)]
    if len(rows) < _FEW_ROWS:
        marks += [Dots("", ticks, forecast, BLUE), Dots("", ticks, card.actual[rows], INK)]
    widest = max(card.intervals, default=np.nan)
    missed = card.outside[rows] == widest
    if missed.any():
        marks.append(Dots(f"Outside the {widest:g}% range", ticks[missed], card.actual[rows][missed], RED, 5, True))
    margin = int(card.steps.are_sums)  # so that a lone sum does not lie on the edge
    chart = Chart(
        title=past.names[track],
        caption=f"Off by {number(card.track_errors[track])} in all.",
        x=time_axis(card.steps.calendar, int(actual.x[0]) - margin, int(ticks[-1]) + margin),
        y=spanning(marks),
        marks=marks,
        shaded=(float(ticks[0]) - 0.5, "Forecast"),
    )
    return with_usual_scale(chart)


def most_wrong(outcome: Outcome, past: Past) -> Chart:
    tracks = outcome.worst[:MOST_BARS]
    errors = outcome.card.track_errors[tracks]
    caption = "Each series' absolute errors, added up, in the data's units."
    if len(tracks) < len(outcome.worst):
        caption += f" These are the first {len(tracks)} of {len(outcome.worst):,}."
    return sideways_bars(
        title="The series that went most wrong",
        caption=caption,
        names=[shortened(past.names[track], _LONGEST_NAME) for track in tracks.tolist()],
        lengths=errors,
        x=value_axis(np.append(_ROOM_FOR_LABELS * errors, 0), margin=0),
    )


def _actual(card: Scorecard, past: Past, track: int, rows: Ints) -> tuple[Ints, Floats]:
    """With some of the past, unless the rows are sums."""
    steps = card.steps
    if steps.are_sums:
        return steps.ticks[rows], card.actual[rows]
    first, last = steps.ticks[rows[[0, -1]]]
    back = max(_PAST_HORIZONS * (last - first), _PAST_SEASONS * card.history.season, _FEWEST_PAST_STEPS)
    ticks, values = past.values(track)
    shown = (first - back <= ticks) & (ticks <= last)
    return ticks[shown], values[shown]
