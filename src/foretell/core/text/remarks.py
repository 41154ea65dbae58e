"""What a user should know about one forecast, as opposed to the fit behind it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, final

import numpy as np

from foretell.core.history import History

MOST_NAMED = 5  # cases in a note; the rest are counted


@final
class Remark(NamedTuple):
    sentence: str  # with {} where its cases are listed
    case: str
    age: int = 0  # in steps; the most recent cases are named first


def notes_of(remarks: Iterable[Remark]) -> list[str]:
    """A note for each kind of remark, however many series it is about."""
    cases: dict[str, dict[str, None]] = {}
    for remark in sorted(remarks, key=lambda remark: (remark.age, remark.case)):
        cases.setdefault(remark.sentence, {})[remark.case] = None
    notes = []
    for sentence in sorted(cases):
        named = list(cases[sentence])
        rest = f" and {len(named) - MOST_NAMED:,} more" if len(named) > MOST_NAMED else ""
        notes.append(sentence.format(", ".join(named[:MOST_NAMED]) + rest))
    return notes


def of_series(history: History, view: int, target: int) -> str:
    """Such as " of 'North'", or nothing where there is only one series."""
    names = [str(history.take(np.array([view])).names[0])] if history.schema.ids else []
    if history.width > 1:
        names.append(history.schema.targets[target])
    return f" of {' / '.join(names)!r}" if names else ""
