"""The record of what was decided while a table was read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import final

from foretell.errors import counted
from foretell.tables.layout import JSON

_PARTICULARS = re.compile(r"[0-9][0-9,]* \w+|['\"].*['\"]")  # counts and quotations


@final
@dataclass(frozen=True)
class Journal:
    notes: list[str] = field(default_factory=list)  # sentences for the user
    decisions: dict[str, JSON] = field(default_factory=dict)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def copy(self) -> Journal:
        return Journal(list(self.notes), dict(self.decisions))

    def absorb(self, journals: Mapping[str, Journal]) -> None:
        """Takes in those of some files, by their names. A note that many have is given once."""
        alike: dict[str, dict[str, str]] = {}
        decided: dict[str, list[JSON]] = {}
        for source, journal in journals.items():
            for note in journal.notes:
                pattern = _PARTICULARS.sub("", note) if len(journals) > 1 else note
                notes = alike.setdefault(pattern, {})
                notes[source] = f"{notes.get(source, '')} {note}".strip()
            for name, value in journal.decisions.items():
                if value not in decided.setdefault(name, []):
                    decided[name].append(value)
        for notes in alike.values():
            (source, note), *others = notes.items()
            likewise = f" Likewise in {counted(len(others), 'more file')}." if others else ""
            self.note(f"{source}: {note}{likewise}" if len(journals) > 1 else note)
        self.decisions.update({name: values if len(values) > 1 else values[0] for name, values in decided.items()})
