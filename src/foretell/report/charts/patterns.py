"""Charts of a series' trend and of the shape of its season."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import DAY, Calendar, weekday_of
from foretell.core.history import History
from foretell.errors import counted
from foretell.evaluate.decomposition import SeasonalEffects, Trend, season_of, trend_of
from foretell.report.charts.scales import ACTUAL, usual_range, with_usual_scale
from foretell.report.draw.axes import MOST_TICKS, named_axis, time_axis
from foretell.report.draw.chart import BLUE, PALE_GREY, RED, Bars, Chart, Dots, Line, Mark, spanning
from foretell.report.text import TimeParts

_MOST_BARS = 60  # a longer season is a line, since its bars would be too thin to see
_YEAR_DAYS = (350, 380)  # a season between these is a year, whether of 52 weeks, 365 days or 12 months
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def trend_and_season(
    name: str, history: History, ticks: Ints, values: Floats, odd_ticks: Ints | None = None
) -> list[Chart]:
    """Those of the two that the series is long enough to show. Wild values shape neither."""
    charts = []
    low, high = usual_range(values)
    tame = np.where((values < low) | (values > high), np.nan, values)
    trend = trend_of(tame, history.season)
    if trend:
        charts.append(_trend_chart(name, history.calendar, ticks, values, trend, odd_ticks))
    season = season_of(tame, history.season)
    if season:
        charts.append(_season_chart(name, history.calendar, ticks, season))
    return charts


def _trend_chart(
    name: str, calendar: Calendar, ticks: Ints, values: Floats, trend: Trend, odd_ticks: Ints | None
) -> Chart:
    marks: list[Mark] = [
        Line(ACTUAL, ticks, values, PALE_GREY, width=1),
        Line("Trend", ticks, trend.values, BLUE, width=2.4),
    ]
    if odd_ticks is not None and len(odd_ticks):
        marks.append(Dots("Possible anomaly", odd_ticks, values[odd_ticks - ticks[0]], RED, radius=5, hollow=True))
    chart = Chart(
        title=f"Trend: {name}",
        caption=f"The whole history, with its mean over {counted(trend.window, calendar.period)} at a time.",
        x=time_axis(calendar, int(ticks[0]), int(ticks[-1])),
        y=spanning(marks),
        marks=marks,
        small=True,
    )
    return with_usual_scale(chart)


def _season_chart(name: str, calendar: Calendar, ticks: Ints, season: SeasonalEffects) -> Chart:
    period = len(season.effects)
    keys, step_names = _steps_of_cycle(calendar, ticks[season.start : season.start + period])
    order = np.argsort(keys, kind="stable")
    names = [step_names[index] for index in order]
    effects = season.effects[order]
    shape = Bars if period <= _MOST_BARS else Line
    marks: list[Mark] = [shape("Against the trend", np.arange(period), effects, BLUE)]
    return Chart(
        title=f"Season: {name}",
        caption=f"The usual distance from the trend. Peak: {names[effects.argmax()]}. Low: {names[effects.argmin()]}.",
        x=named_axis(names, "" if calendar.dated else "Step in the season", most=MOST_TICKS),
        y=spanning(marks, unit="%" if season.in_percent else "", zero=True),
        marks=marks,
        small=True,
    )


def _steps_of_cycle(calendar: Calendar, ticks: Ints) -> tuple[NDArray[Any], list[str]]:
    """For each tick of one cycle, a key that sorts it in the calendar's order, and its name."""
    period = len(ticks)
    numbered = (np.arange(period), [str(step + 1) for step in range(period)])
    if not calendar.dated:
        return numbered
    times = calendar.times(ticks)
    texts = np.datetime_as_string(times, unit="m").tolist()
    parts = [TimeParts.of(text) for text in texts]
    days = period * calendar.duration / DAY
    shortest_year, longest_year = _YEAR_DAYS
    if shortest_year < days < longest_year:
        without_year = np.array([text.partition("-")[2] for text in texts])
        if calendar.unit == "month":
            return without_year, [each.in_year(calendar) for each in parts]
        return without_year, [f"{each.day} {each.month}" for each in parts]
    if calendar.unit == "day" and calendar.every == 1 and period == calendar.weekdays.count("1"):
        weekdays = weekday_of(times)
        return weekdays, [_WEEKDAYS[day] for day in weekdays]
    if days == 1 or period == calendar.per_day:
        clocks = [each.clock for each in parts]
        return np.array(clocks), clocks
    return numbered
