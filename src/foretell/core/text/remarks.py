"""What a user should know about one forecast, as opposed to the fit behind it."""

from __future__ import annotations

import shlex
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
    option: str = ""  # to paste for this case; the sentence has {options} where they are listed


def notes_of(remarks: Iterable[Remark]) -> list[str]:
    """A note for each kind of remark, however many series it is about."""
    cases: dict[str, dict[str, str]] = {}
    for remark in sorted(remarks, key=lambda remark: (remark.age, remark.case)):
        cases.setdefault(remark.sentence, {})[remark.case] = remark.option
    notes = []
    for sentence in sorted(cases):
        named = list(cases[sentence])
        rest = f" and {len(named) - MOST_NAMED:,} more" if len(named) > MOST_NAMED else ""
        options = " ".join(cases[sentence][case] for case in named[:MOST_NAMED])
        notes.append(sentence.format(", ".join(named[:MOST_NAMED]) + rest, options=options))
    return notes


def of_series(history: History, view: int, target: int) -> str:
    """Such as " of 'North'", or nothing where there is only one series."""
    name = _name(history, view, target)
    return f" of {name!r}" if name else ""


def ignore_option(history: History, view: int, target: int, first: int, last: int) -> str:
    """What makes the values from one tick to another missing, as it is typed."""
    times = [history.calendar.label(tick).replace(" ", "T") for tick in (first, last)]
    name = _name(history, view, target)
    stretch = "..".join(times)
    return f"--ignore {shlex.quote(f'{name}={stretch}' if name else stretch)}"


def _name(history: History, view: int, target: int) -> str:
    names = [str(history.take(np.array([view])).names[0])] if history.schema.ids else []
    if history.width > 1:
        names.append(history.schema.targets[target])
    return " / ".join(names)
