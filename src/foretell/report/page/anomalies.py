"""The page of a search for anomalies, and the list of events that a forecast's page has too."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from foretell.errors import counted
from foretell.evaluate.anomalies.finder import Anomalies
from foretell.evaluate.anomalies.findings import AnomalyFindings
from foretell.report.charts.anomalies import around_farthest, close_up
from foretell.report.events import farthest_events, farthest_rows, tally
from foretell.report.page.document import Block, Document, Figure, Grid, Listing, Passage
from foretell.report.page.download import Download
from foretell.report.page.lists.fitting import Rows, listing
from foretell.report.page.sections import MOST_RESULT_ROWS, origin, subject_of, with_lead
from foretell.report.past import Past
from foretell.report.plots import anomaly_charts
from foretell.report.text import number

MOST_CLOSE_UPS = 8


def page(findings: AnomalyFindings, frame: pd.DataFrame, command: str = "") -> Document:
    past = Past(findings.history)
    anomalies = findings.anomalies
    close_ups = [close_up(past, anomalies, event) for event in farthest_events(past, anomalies, MOST_CLOSE_UPS)]
    facts = origin(command, Data=findings.source, Sensitivity=findings.sensitivity)
    lead, others = with_lead(anomaly_charts(findings, past))
    download = Download.of(frame, "anomalies")
    events: list[Block] = [event_grid("", past, anomalies, MOST_RESULT_ROWS)]
    if len(past) == 1:
        events.append(download)
    return Document(
        title=f"Anomalies in {subject_of(findings.history)}",
        subtitle=f"From {findings.source}",
        lead=lead,
        passages=[list(_opening(findings, past))],
        notes=[f"Read {findings.reading}.", *findings.notes],
        sections={
            "Events": [*events, *close_ups],
            "Series": [_listing(past, anomalies, download), *others] if len(past) > 1 else [],
            "Repeat it": [facts],
        },
    )


def event_grid(title: str, past: Past, anomalies: Anomalies, most: int) -> Grid:
    if not len(anomalies):
        return Grid(title, (), (), "None: no value in the history lay far from what the values around it foretell.")
    events = farthest_events(past, anomalies, most)
    keys = ["Series", "When", "Kind"] if len(past) > 1 else ["When", "Kind"]
    rows = []
    for event in events:
        words = [event.series, event.when, event.kind][-len(keys) :]
        rows.append([*words, f"{event.values:,}", event.actual, event.expected, event.usual, number(event.score)])
    caption = (
        "Each may be a slip in the data or a real event. The numbers are those of its farthest value, and a score of 2 "
        "is twice as far out as the edge of the usual range."
    )
    if len(events) < anomalies.event_count:
        caption += f" These are the farthest {len(events)} of {anomalies.event_count:,}."
    return Grid(title, [*keys, "Values", "Actual", "Expected", "Usual range", "Score"], rows, caption, words=len(keys))


def _listing(past: Past, anomalies: Anomalies, download: Download) -> Listing:
    count = len(past)
    firsts, _ = anomalies.spans()
    scores = np.append(anomalies.scores, np.nan)[farthest_rows(anomalies, count)]
    columns = {
        "Events": [f"{events:,}" for events in np.bincount(anomalies.tracks[firsts], minlength=count).tolist()],
        "Odd values": [f"{values:,}" for values in np.bincount(anomalies.tracks, minlength=count).tolist()],
        "Highest score": list(map(number, scores.tolist())),
    }
    rows = Rows(
        order=np.argsort(-scores, kind="stable"), names=past.names, columns=columns, tie_breaker="Highest score"
    )
    return listing(rows, partial(around_farthest, past, anomalies), download, "The farthest out come first.")


def _opening(findings: AnomalyFindings, past: Past) -> Passage:
    anomalies = findings.anomalies
    yield tally(findings)
    yield Figure("Events", f"{anomalies.event_count:,}", counted(len(anomalies), "odd value"))
    if len(past) > 1:
        yield Figure("Series with one", f"{len(np.unique(anomalies.tracks)):,}", f"of {len(past):,}")
    for event in farthest_events(past, anomalies, 1):
        yield f"The farthest out is {event.sentence}"
        yield Figure(f"Farthest: {event.when}", event.actual, f"where {event.expected} was expected")
