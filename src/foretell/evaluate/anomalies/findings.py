"""All that a search for anomalies found. Its table, summary, plot and page are made from this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

from foretell.core.history import History
from foretell.evaluate.anomalies import Sensitivity
from foretell.evaluate.anomalies.finder import Anomalies


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class AnomalyFindings:
    source: str  # the file's name, or "the table"
    reading: str  # one line on what was read
    notes: tuple[str, ...]
    history: History  # every series, whole
    anomalies: Anomalies
    sensitivity: Sensitivity
    since: int | None  # the first tick that is reported; all are learned from
