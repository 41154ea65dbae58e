"""The top of a forecast's page: what comes next, in plain words and a few of the table's numbers.

One series leads with its next value and its average, and steps under a day with the peak and the sum of the first whole
day. Of many series the largest leads, or with --subtotals the grand total. The average is compared with the same
stretch of an earlier season, unless the forecast is a median that lies well below the mean.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, observed_mean
from foretell.core.calendar import DAY
from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.findings import Findings
from foretell.report.page.document import LONGEST_NAME, Figure, Passage
from foretell.report.page.sections import subject_of
from foretell.report.summary import horizon_name, sums_name
from foretell.report.text import against, dates, written
from foretell.report.tracks import TOTAL, Ahead, Tracks

_SKEWED = 1.2  # a mean this many times the median; lower would put a caveat on ordinary series
_MOST_HEADLINED = 3  # series that each get a key number; of more, the first stands for all


def heading(findings: Findings) -> tuple[str, str]:
    """The title and the subtitle."""
    steps = findings.steps
    history = steps.history
    subject = subject_of(history, 0 if findings.hierarchy is None else int(findings.hierarchy.is_subtotal.sum()))
    kind = f", as {sums_name(findings)}" if findings.output.totals or findings.output.per else ""
    if steps.wanted is None:
        checked = f"checked against {findings.source}"
        return f"Backtest of {subject}", f"Forecasts of {horizon_name(findings)} at a time{kind}, {checked}"
    counts = steps.wanted.sum(axis=1)
    firsts = history.cutoffs + 1 + steps.wanted.argmax(axis=1)
    lasts = history.cutoffs + steps.wanted.shape[1] - steps.wanted[:, ::-1].argmax(axis=1)
    span = " to ".join(dict.fromkeys(dates(history.calendar, [firsts.min(), lasts.max()])))
    if np.ptp(firsts) and steps.wanted[:, 0].all():
        span = "past each series' end"
    length = counted(int(counts.max()), history.calendar.period)
    opening = f"The next {length}" if steps.wanted[:, 0].any() else length
    return f"Forecast of {subject}", f"{opening}, {span}{kind}, from {findings.source}"


@final
@dataclass(frozen=True, eq=False)
class Outlook:
    """One track's rows of the table, as they are written everywhere on its page."""

    tracks: Tracks
    track: int

    @cached_property
    def ticks(self) -> Ints:
        ticks = self._ahead.ticks[0]
        return np.asarray(ticks[~np.isnan(ticks)], np.int64)

    @property
    def values(self) -> Floats:
        return self._ahead.columns["forecast"][0, : len(self.ticks)]

    @property
    def name(self) -> str:
        """Empty where there is no other track."""
        return shortened(self.tracks.names[self.track], LONGEST_NAME) if len(self.tracks) > 1 else ""

    @property
    def places(self) -> Ints:
        return self._ahead.places

    @property
    def is_skewed(self) -> bool:
        """Whether the table's forecasts lie well below the means, as the medians of sales that come in bursts do."""
        findings = self.tracks.findings
        assert findings.prediction is not None and findings.wanted is not None
        view, target = self.tracks.place(self.track)
        means = findings.prediction.take(np.array([view])).point("mean")[0, findings.wanted[view], target]
        return bool((self.values >= 0).all() and means.sum() > _SKEWED * self.values.sum())

    def row(self, step: int) -> dict[str, str]:
        """By the table's columns."""
        (texts,) = written(self._ahead.values[:, step], self.places)
        return dict(zip(self._ahead.columns, texts, strict=True))

    def write(self, value: float) -> str:
        return written(np.array([[value]]), self.places)[0][0]

    def when(self, step: int) -> str:
        findings = self.tracks.findings
        time = dates(findings.history.calendar, self.ticks[step])[0]
        if findings.output.totals:
            return f"the {horizon_name(findings)} to {time}"
        return f"the week from {time}" if findings.output.per == "week" else time

    def doubt(self, step: int) -> str:
        """The narrowest range, in words."""
        row = self.row(step)
        for each in self.tracks.ranges:
            return f"{each.chance:g}% chance of {row[each.low]} to {row[each.high]}"
        return ""

    def figure(self, name: str, value: str, remark: str) -> Figure:
        return Figure(f"{self.name}, {name}" if self.name else name[0].upper() + name[1:], value, remark)

    @cached_property
    def _ahead(self) -> Ahead:
        return self.tracks.ahead(np.array([self.track]))


def outlook(tracks: Tracks) -> Passage:
    """Of each of a few series, or else of the grand total or the largest. Series are never added up here."""
    findings = tracks.findings
    if findings.wanted is None:
        return
    listed = tracks.ranked[findings.wanted.any(axis=1).repeat(findings.history.width)[tracks.ranked]].tolist()
    if 1 < len(listed) <= _MOST_HEADLINED and findings.hierarchy is None:
        for track in listed:
            each = Outlook(tracks, track)
            yield from _headline(each, f"For {each.name}, the", with_total=False)
    else:
        first = Outlook(tracks, listed[0])
        yield from _headline(first, _opening(first), with_total=True)
        yield from _course(first)
    if findings.output.paths:
        paths = counted(findings.output.paths, "possible path")
        yield f"The table has {paths} in place of these figures. The paths are drawn from this forecast."
    elif len(findings.history) > _MOST_HEADLINED and findings.hierarchy is None:
        medians = ", and medians do not add up" if findings.output.point == "median" else ""
        yield f"Each series is forecast for itself{medians}; --subtotals gives their total, with its range."


def _opening(track: Outlook) -> str:
    findings = track.tracks.findings
    if track.name == TOTAL and findings.hierarchy is not None:
        return "For the total, the"
    if len(findings.history) > 1 and findings.hierarchy is None:
        return f"For {track.name}, the largest series, the"
    return f"For {track.name}, the" if track.name else "The"


def _headline(track: Outlook, opening: str, *, with_total: bool) -> Passage:
    """The first step, or where a day has many, the first day."""
    calendar = track.tracks.findings.history.calendar
    if calendar.dated and calendar.duration < DAY and len(track.ticks) > 1:
        yield from _first_day(track, opening, with_total=with_total)
        return
    value = track.row(0)["forecast"]
    yield f"{opening} forecast for {track.when(0)} is {value}{_aside(track.doubt(0))}."
    yield track.figure(track.when(0), value, track.doubt(0))


def _first_day(track: Outlook, opening: str, *, with_total: bool) -> Passage:
    steps, day = _day(track)
    values = track.values[steps]
    peak = int(steps[values.argmax()])
    value = track.row(peak)["forecast"]
    time = track.when(peak).removeprefix(f"{day} ")
    doubt = track.doubt(peak)
    yield f"{opening} forecast for {day} peaks at {value}, at {time}{_aside(doubt)}."
    yield track.figure(f"peak of {day}", value, f"at {time}; {doubt}" if doubt else f"at {time}")
    if with_total and (values >= 0).all():  # what can be negative, such as a temperature, is no amount
        total = track.write(values.sum())
        forecasts = counted(len(steps), "forecast")
        yield f"Its {forecasts} add up to {total}."
        yield track.figure(f"total of {day}", total, f"its {forecasts} added up")


def _day(track: Outlook) -> tuple[Ints, str]:
    """The steps of the first day that is forecast whole, and its name; if there is none, all that is forecast."""
    calendar = track.tracks.findings.history.calendar
    first = track.ticks[0] - 1
    around = np.arange(first, track.ticks[-1] + 2)
    times = calendar.times(around)
    # Meters date a step at its end, so that their history ends at midnight, and so does each of their days.
    ends_at_midnight = times[0] == times[0].astype("M8[D]")
    days = (times - np.timedelta64(int(ends_at_midnight), "us")).astype("M8[D]")
    own_days = days[track.ticks - first]
    whole = own_days[~np.isin(own_days, days[~np.isin(around, track.ticks)])]
    if not len(whole):
        return np.arange(len(track.ticks)), f"the {counted(len(track.ticks), calendar.period)}"
    steps = np.flatnonzero(own_days == whole[0])
    last = track.when(steps[-1])
    return steps, f"the day to {last}" if ends_at_midnight else last.rpartition(" ")[0]


def _course(track: Outlook) -> Passage:
    """Over the whole horizon."""
    findings = track.tracks.findings
    values = track.values
    change = _change(track)
    if len(values) == 1:
        if change and findings.in_steps:
            yield f"That is {change}."
        return
    steps = counted(len(values), findings.history.calendar.period)
    lowest = int(values.argmin())
    highest = int(values.argmax())
    low = track.row(lowest)["forecast"]
    high = track.row(highest)["forecast"]
    if low == high:
        yield f"Over the {steps} it stays at that level."
    else:
        extremes = f"as low as {low} ({track.when(lowest)}) and as high as {high} ({track.when(highest)})"
        yield f"Over the {steps} it is {extremes}."
    if track.is_skewed:
        yield "These are medians, which here lie well below the mean; --point mean gives that."
    if change:
        yield f"On average that is {change}."
    yield track.figure(f"average of the {steps}", track.write(values.mean()), change)


def _change(track: Outlook) -> str:
    """Against the values whole seasons back, so that summer is not compared with winter. Empty where it cannot be."""
    history = track.tracks.findings.history
    ticks, past = track.tracks.values(track.track)
    if not len(ticks) or track.is_skewed:  # a median against a mean would show a fall where there is none
        return ""
    reach = int(track.ticks[-1] - ticks[-1])
    lag = math.ceil(reach / history.season) * history.season
    positions = track.ticks - lag - ticks[0]
    if positions[0] < 0:
        return ""
    before = past[positions]
    mean = float(observed_mean(before))
    if (before < 0).any() or (track.values < 0).any() or not mean > 0:
        return ""
    rise = float(track.values[~np.isnan(before)].mean()) / mean - 1
    comparison = against(rise, "below", "above", "level with")
    back = counted(lag, history.calendar.period)
    is_last = lag == (reach if track.tracks.findings.output.totals else len(before))
    return f"{comparison} the last {back}" if is_last else f"{comparison} the same stretch {back} earlier"


def _aside(text: str) -> str:
    return f" ({text})" if text else ""
