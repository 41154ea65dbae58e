"""The record of what was decided while a table was read."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import final

from foretell.tables.layout import JSON


@final
@dataclass(frozen=True)
class Journal:
    notes: list[str] = field(default_factory=list)  # sentences for the user
    decisions: dict[str, JSON] = field(default_factory=dict)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def copy(self) -> Journal:
        return Journal(list(self.notes), dict(self.decisions))
