"""Anomalies in plain words."""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Ints
from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.anomalies import KINDS
from foretell.evaluate.anomalies.finder import Anomalies
from foretell.evaluate.anomalies.findings import AnomalyFindings
from foretell.report.past import Past
from foretell.report.text import dates, writer

MOST_NAMED = 5  # events in the summary
_NOUNS = {"spike": "a spike", "dip": "a dip", "collapse": "a collapse", "stuck": "a stuck value", "shift": "a shift"}


@final
class Event(NamedTuple):
    """Its kind and its numbers are those of its farthest value."""

    track: int
    first: int  # a tick
    last: int
    series: str  # empty where there is only one
    when: str
    kind: str
    values: int
    actual: str
    expected: str
    usual: str  # the range
    score: float

    @property
    def sentence(self) -> str:
        where = f"{self.series}, {self.when}" if self.series else self.when
        length = f" over {self.values:,} values" if self.values > 1 and self.kind != "shift" else ""
        return f"{where}: {_NOUNS[self.kind]}{length}, {self.actual} where {self.expected} was expected."


def farthest_events(past: Past, anomalies: Anomalies, most: int) -> list[Event]:
    """The one with the highest score first."""
    firsts, lasts = anomalies.spans()
    events = []
    for peak in anomalies.peaks()[:most].tolist():
        number = anomalies.events[peak] - 1
        rows = [firsts[number], lasts[number]]
        first, last = anomalies.ticks[rows].tolist()
        track = int(anomalies.tracks[peak])
        usual = [anomalies.expected[peak], anomalies.low[peak], anomalies.high[peak]]
        write = writer(np.array(usual))
        expected, low, high = map(write, usual)
        event = Event(
            track=track,
            first=first,
            last=last,
            series=shortened(past.names[track]) if len(past) > 1 else "",
            when=" to ".join(dict.fromkeys(dates(past.history.calendar, [first, last]))),
            kind=KINDS[anomalies.kinds[peak]],
            values=int(lasts[number] - firsts[number] + 1),
            actual=writer(np.array([anomalies.actual[peak], anomalies.expected[peak]]))(anomalies.actual[peak]),
            expected=expected,
            usual=f"{low} to {high}",
            score=float(anomalies.scores[peak]),
        )
        events.append(event)
    return events


def farthest_rows(anomalies: Anomalies, track_count: int) -> Ints:
    """For each track, the row of its farthest odd value, or -1."""
    farthest_first = np.argsort(-anomalies.scores, kind="stable")
    tracks, firsts = np.unique(anomalies.tracks[farthest_first], return_index=True)
    rows = np.full(track_count, -1)
    rows[tracks] = farthest_first[firsts]
    return rows


def tally(findings: AnomalyFindings) -> str:
    """How much was found, in a sentence."""
    history = findings.history
    anomalies = findings.anomalies
    since = "" if findings.since is None else f" from {dates(history.calendar, findings.since)[0]} on"
    if not len(anomalies):
        return f"No anomalies{since}, at {findings.sensitivity} sensitivity."
    tracks = len(history) * history.width
    where = f" in {len(np.unique(anomalies.tracks)):,} of the {tracks:,} series" if tracks > 1 else ""
    found = f"{counted(anomalies.event_count, 'event')} ({counted(len(anomalies), 'odd value')})"
    return f"Found {found}{where}{since}, at {findings.sensitivity} sensitivity."


def summary(findings: AnomalyFindings) -> list[str]:
    lines = [f"Read {findings.source}: {findings.reading}.", tally(findings)]
    if findings.anomalies.event_count > MOST_NAMED:
        lines[-1] += f" The farthest {MOST_NAMED}:"
    events = farthest_events(Past(findings.history), findings.anomalies, MOST_NAMED)
    return lines + [f"  {event.sentence}" for event in events]
