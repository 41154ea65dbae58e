"""anomalies, and its result."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack, final

import numpy as np
import pandas as pd

from foretell.api import frames
from foretell.api.options.keywords import AnomalyKeywords, check_keywords, read_options
from foretell.api.options.running import running
from foretell.api.routine.review import Review
from foretell.core.history import History
from foretell.errors import OptionError, counted, listed
from foretell.evaluate.anomalies import KINDS, STRICTNESS, Sensitivity
from foretell.evaluate.anomalies.finder import FEWEST_VALUES, find_anomalies, searchable
from foretell.evaluate.anomalies.findings import AnomalyFindings
from foretell.report import events
from foretell.tables.read import read_table
from foretell.tables.table import Table
from foretell.tables.times.since import first_tick

if TYPE_CHECKING:
    from foretell.report.draw.picture import Picture

_MOST_NAMED = 5  # series in a note


def anomalies(
    data: Any, *, sensitivity: Sensitivity = "normal", since: Any = None, **keywords: Unpack[AnomalyKeywords]
) -> AnomalyResult:
    """Finds spikes, dips, collapses, stuck values and shifts anywhere in the history of every series.

    With `since`, a time or a span such as "7d", all of the history is learned from and only the rest is reported.
    What `known` columns and `holidays` explain is expected.
    """
    check_keywords(keywords, AnomalyKeywords)
    if sensitivity not in STRICTNESS:
        raise OptionError(f"--sensitivity {sensitivity!r} must be one of {listed(STRICTNESS)}.")
    table = read_table(data, read_options(keywords))
    if table.panel.schema.past or table.panel.schema.static:
        raise OptionError(
            "Anomalies are judged by --known columns and --holidays alone. Leave out --past and --static."
        )
    first = None if since is None else first_tick(str(since), table.panel)
    history = History.of(table.panel)
    with running(1, keywords) as task:
        found = find_anomalies(history, task, sensitivity)
    findings = AnomalyFindings(
        source=table.source,
        reading=table.summary,
        notes=tuple(_notes(table, history, first)),
        history=history,
        anomalies=found if first is None else found.take(found.ticks >= first),
        sensitivity=sensitivity,
        since=first,
    )
    return AnomalyResult(table, findings)


def _notes(table: Table, history: History, first: int | None) -> list[str]:
    notes = table.reading_notes
    too_short = ~searchable(history).any(axis=1)
    if too_short.any():
        names = listed(history.names[too_short], _MOST_NAMED)
        notes.append(f"Did not search {counted(too_short.sum(), 'series')} of under {FEWEST_VALUES} values: {names}.")
    if first is None:
        return notes
    asked = history.around_cutoff(np.clip(history.cutoffs + 1 - first, 0, history.lengths), 0)
    silent = ~asked.count()[:, : history.width].any(axis=1)
    if silent.any():
        whose = f" for {listed(history.names[silent], _MOST_NAMED)}" if history.schema.ids else ""
        notes.append(
            f"There is no value from {history.calendar.label(first)} on{whose}. A missing value is no anomaly; if a "
            "time without a row is zero, give --gaps zero."
        )
    return notes


@final
@dataclass(frozen=True, eq=False, repr=False)
class AnomalyResult(Review):
    """`frame` has a row for each odd value, and `events` one for each run of them."""

    findings: AnomalyFindings

    @property
    def notes(self) -> tuple[str, ...]:
        return self.findings.notes

    @property
    def summary(self) -> str:
        """What was read, how much was found, and the farthest events."""
        return "\n".join(events.summary(self.findings))

    @property
    def events(self) -> Any:
        """The row of `frame` with each event's highest score, its `first` and `last` time and its count of `values`."""
        found = self.findings.anomalies
        peaks = found.peaks()
        firsts, lasts = (rows[found.events[peaks] - 1] for rows in found.spans())
        series = found.tracks[peaks] // self.findings.history.width
        extent = {
            "first": self.table.times(series, found.ticks[firsts]),
            "last": self.table.times(series, found.ticks[lasts]),
            "values": lasts - firsts + 1,
        }
        return self.table.native(frames.beside(self.to_pandas().take(peaks).reset_index(drop=True), extent))

    def to_pandas(self) -> pd.DataFrame:
        found = self.findings.anomalies
        series, targets = np.divmod(found.tracks, self.findings.history.width)
        keys = frames.with_targets(self.table.keys(series, found.ticks), self.table.panel.schema.targets, targets)
        columns = {
            "actual": found.actual,
            "expected": found.expected,
            "low": found.low,
            "high": found.high,
            "score": found.scores,
            "event": found.events,
            "kind": pd.Index(KINDS).array.take(found.kinds),
        }
        return frames.beside(keys, columns)

    def plot(self, path: str | os.PathLike[str] | None = None, *, series: Any = None) -> Picture:
        """The series with their odd values marked, written to `path` (.png or .svg) if there is one.

        `series` is an id or a target, or a list of them; without it, those with the farthest events are drawn.
        """
        from foretell.report.plots import plot_anomalies

        return plot_anomalies(self.findings, series).save(path)

    def report(self, path: str | os.PathLike[str], *, command: str = "") -> None:
        """Writes one HTML page that works offline. `command` is shown as the way to repeat the run."""
        from foretell.report.page.anomalies import page

        page(self.findings, self.to_pandas(), command).save(path)
