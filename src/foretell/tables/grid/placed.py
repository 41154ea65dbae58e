"""Rows with their ticks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

from foretell.core.arrays import Ints
from foretell.core.calendar import Calendar
from foretell.tables.grid.anchors import Anchors
from foretell.tables.values.rows import Rows


@final
@dataclass(frozen=True, eq=False)
class Placed:
    rows: Rows
    ticks: Ints  # (rows,)
    calendar: Calendar
    anchors: Anchors | None = None  # where the series are not all dated as `calendar` has it

    def take(self, rows: Ints) -> Placed:
        return replace(self, rows=self.rows.take(rows), ticks=self.ticks[rows])
