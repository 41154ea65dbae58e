"""The record of what was decided while a table was read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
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
        """Takes in those of some files, by their names. What they decided differently becomes a list."""
        if len(journals) > 1:
            self.notes.extend(_each_kind_once(journals))
        else:
            self.notes.extend(note for journal in journals.values() for note in journal.notes)
        decided: dict[str, list[JSON]] = {}
        for journal in journals.values():
            for name, value in journal.decisions.items():
                if value not in decided.setdefault(name, []):
                    decided[name].append(value)
        self.decisions.update({name: values if len(values) > 1 else values[0] for name, values in decided.items()})


def _each_kind_once(journals: Mapping[str, Journal]) -> Iterator[str]:
    """The notes of the first file that has each kind, with a count of the others."""
    kinds: dict[str, dict[str, list[str]]] = {}
    for source, journal in journals.items():
        for note in journal.notes:
            kind = _PARTICULARS.sub("", note.replace(f"{source} ", ""))
            kinds.setdefault(kind, {}).setdefault(source, []).append(note)
    for by_source in kinds.values():
        (source, notes), *others = by_source.items()
        text = " ".join(notes)
        if f"{source} " not in text:
            text = f"{source}: {text}"
        yield text + likewise(len(others))


def likewise(files: int) -> str:
    """A sentence to end a note on one file, with a space before it; empty if there are no others."""
    return f" Likewise in {counted(files, 'more file')}." if files else ""
