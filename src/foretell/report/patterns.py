"""What a series is made of: its trend and the shape of its season. These describe the data, not the model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import DAY, Calendar, weekday_of
from foretell.core.history import History
from foretell.errors import counted
from foretell.evaluate.anomalies import Anomaly
from foretell.models.local.seasonality import Season, factors, moving_mean
from foretell.report.axes import named_axis, time_axis
from foretell.report.chart import BLUE, RED, Bars, Chart, Dots, Line, Mark, spanning
from foretell.report.text import MONTHS

FEWEST_STEPS = 8
MOST_CYCLES = 52  # the latest, for the season's shape
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def trend(name: str, history: History, ticks: Ints, values: Floats, odd: Sequence[Anomaly] = ()) -> list[Chart]:
    """The whole history, under a moving mean of whole seasons."""
    if np.isfinite(values).sum() < FEWEST_STEPS:
        return []
    period = history.season if len(values) >= 2 * history.season else 1
    width = max(period * round(len(values) / 25 / period), period, 3)
    level = moving_mean(values[:, None], np.array([len(values)]), width, width // 2)[:, 0]
    level[: width // 2] = level[len(level) - (width - 1) // 2 :] = np.nan  # a centred mean does not reach the ends
    marks: list[Mark] = [Line("Actual", ticks, values, "#9aa4ae", 1), Line("Trend", ticks, level, BLUE, 2.4)]
    if odd:
        at = np.unique([each.tick for each in odd])
        marks.append(Dots("Possible anomaly", at, values[at - ticks[0]], RED, 5, hollow=True))
    return [
        Chart(
            title=f"Trend: {name}",
            caption=f"The whole history, with its mean over {counted(width, history.calendar.period)} at a time.",
            x=time_axis(history.calendar, int(ticks[0]), int(ticks[-1])),
            y=spanning(marks),
            marks=marks,
            small=True,
        )
    ]


def season(name: str, history: History, ticks: Ints, values: Floats) -> list[Chart]:
    """Nothing unless two whole seasons are there to see. In percent where every value is positive."""
    period = history.season
    recent = slice(max(len(values) - MOST_CYCLES * period, 0), None)
    seen = np.flatnonzero(np.isfinite(values[recent]))
    if period == 1 or len(seen) < 2 * period:
        return []
    ticks, values = ticks[recent][seen[0] :], values[recent][seen[0] :]
    relative = bool(np.nanmin(values) > 0)
    pattern = Season.of((np.log(values) if relative else values)[:, None], np.array([len(values)]), period).pattern()
    order, names = _phases(history.calendar, ticks[:period])
    effects = (100 * (factors(pattern) - 1) if relative else pattern)[order, 0]
    if np.abs(effects).max() < (0.05 if relative else 1e-3 * np.nanstd(values) + 1e-300):
        return []
    marks: list[Mark] = [(Bars if period <= 60 else Line)("Against the trend", np.arange(period), effects, BLUE)]
    peak, low = names[effects.argmax()], names[effects.argmin()]
    return [
        Chart(
            title=f"Season: {name}",
            caption=f"The usual distance from the trend. Peak: {peak}. Low: {low}.",
            x=named_axis(names, "" if history.calendar.dated else "Step in the season", most=7),
            y=spanning(marks, unit="%" * relative, zero=True),
            marks=marks,
            small=True,
        )
    ]


def _phases(calendar: Calendar, ticks: Ints) -> tuple[Ints, list[str]]:
    """The steps of one cycle in the calendar's order, and their names in that order."""
    period, times = len(ticks), calendar.times(ticks)
    span = period * calendar.duration / DAY  # in days
    keys: NDArray[Any] = np.arange(period)
    names = [str(step + 1) for step in range(period)]
    if calendar.dated:
        texts = np.datetime_as_string(times, unit="m").tolist()
        if 350 < span < 380:
            keys = np.array([text[5:] for text in texts])
            names = [f"{int(text[8:10])} " * (calendar.unit != "month") + MONTHS[int(text[5:7]) - 1] for text in texts]
        elif calendar.unit == "day" and calendar.every == 1 and period == calendar.weekdays.count("1"):
            keys = weekday_of(times)
            names = [_WEEKDAYS[day] for day in keys]
        elif span == 1 or period == calendar.per_day:
            names = [text[11:] for text in texts]
            keys = np.array(names)
    order = np.argsort(keys, kind="stable")
    return order, [names[index] for index in order]
