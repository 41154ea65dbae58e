"""Charts of an issued forecast beside what happened."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.text import shortened
from foretell.evaluate.scoring import ISSUED, Scorecard
from foretell.report.charts.evidence import MOST_BARS, sideways_bars
from foretell.report.charts.scales import ACTUAL
from foretell.report.charts.stacks import Stack
from foretell.report.draw.axes import value_axis
from foretell.report.draw.chart import BLUE, BOLD, INK, RED, Band, Chart, Dots, Line, Mark, band_opacity
from foretell.report.outcome import Outcome
from foretell.report.past import Past, in_rows, rows_among
from foretell.report.text import number, usual_precision

# What stands before the forecast. More gives context, and leaves the forecast less room.
_PAST_HORIZONS = 2
_PAST_SEASONS = 2
_FEWEST_PAST_STEPS = 12
_FEW_ROWS = 16  # a forecast of fewer gets a dot for each, since a line alone would hide how few they are
_ROOM_FOR_LABELS = 1.15  # times the longest bar
_LONGEST_NAME = 40  # in cells


def beside_actual(card: Scorecard, past: Past, chosen: Ints, past_share: float = 1) -> Stack:
    owners = rows_among(chosen, card.tracks, card.track_count)
    rows = np.flatnonzero(owners >= 0)
    rows = rows[np.argsort(card.steps.ticks[rows], kind="stable")]

    def tabled(values: Floats | Ints) -> Floats:
        return in_rows(owners[rows], len(chosen), values[rows])

    ticks = tabled(card.steps.ticks)
    forecast = tabled(card.forecasts[ISSUED])
    happened = tabled(card.actual)
    firsts = ticks[:, 0].astype(np.int64)
    lasts = np.nanmax(ticks, axis=1).astype(np.int64)
    actual = Line(ACTUAL, ticks, happened)
    starts = firsts - 1  # so that a lone sum does not lie on the edge
    if not card.steps.are_sums:
        back = np.maximum(
            _PAST_HORIZONS * (lasts - firsts), max(_PAST_SEASONS * card.history.season, _FEWEST_PAST_STEPS)
        )
        starts = np.maximum(firsts - (past_share * back).astype(np.int64), np.minimum(past.extents(chosen)[0], firsts))
        actual = Line(ACTUAL, *past.between(chosen, starts, lasts))
    marks: list[Mark] = [
        Band(f"{level:g}% range", ticks, tabled(low), tabled(high), BLUE, band_opacity(index, len(card.intervals)))
        for index, (level, (low, high)) in enumerate(reversed(card.intervals.items()))
    ]
    marks += [actual, Line("Forecast", ticks, forecast, BLUE, width=BOLD)]
    if ticks.shape[1] < _FEW_ROWS:
        marks += [Dots("", ticks, forecast, BLUE), Dots("", ticks, happened, INK)]
    for widest in list(card.intervals)[-1:]:
        missed = np.where(tabled(card.outside) == widest, happened, np.nan)
        marks.append(Dots(f"Outside the {widest:g}% range", ticks, missed, RED, radius=5, hollow=True))
    return Stack(
        titles=[past.names[track] for track in chosen.tolist()],
        captions=[f"Off by {number(error)} in all." for error in card.track_errors[chosen].tolist()],
        calendar=card.steps.calendar,
        firsts=starts,
        lasts=lasts + int(card.steps.are_sums),
        marks=marks,
        places=usual_precision(happened, forecast),
        shaded=firsts - 0.5,
        shade_name="Forecast",
    )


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
