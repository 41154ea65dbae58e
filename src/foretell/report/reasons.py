"""The parts of a forecast in plain words."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.text import shortened
from foretell.evaluate.explanation.parts import ACTUAL, LEVEL, Part
from foretell.report.text import dates, number
from foretell.report.tracks import Tracks

MOST_NAMED = 3  # parts in a sentence
NEGLIGIBLE = 1e-6  # of the forecast's size; a smaller part is rounding
_SEASONS = {
    "hour": "the time in the hour",
    "day": "the time of day",
    "week": "the day of the week",
    "year": "the time of year",
}


def part_name(part: Part) -> str:
    """Such as "the time of day"."""
    if part.source == "covariate":
        return shortened(part.name)
    if part.source == "season":
        return _SEASONS.get(part.name, f"the {part.name.replace('_', ' of ')}")
    return {"level": "the level", "holidays": "holidays", "actual": "the actual values so far"}[part.source]


@final
@dataclass(frozen=True, eq=False)
class Reasons:
    """The parts of one track's forecast, at the steps that were asked for."""

    tracks: Tracks
    track: int

    @cached_property
    def parts(self) -> dict[Part, Floats]:
        explanation = self.tracks.findings.explanation
        assert explanation is not None
        view, target = self.tracks.place(self.track)
        return {part: values[view, self._wanted, target] for part, values in explanation.parts.items()}

    @property
    def ticks(self) -> Ints:
        view, _ = self.tracks.place(self.track)
        return np.asarray(self.tracks.findings.history.cutoffs[view] + 1 + np.flatnonzero(self._wanted))

    @property
    def forecast(self) -> Floats:
        return np.asarray(sum(self.parts.values()))

    @property
    def level(self) -> Floats:
        """With the actual values of a period that is already begun, which are no reason for anything."""
        return self.parts[LEVEL] + self.parts.get(ACTUAL, 0.0)

    @cached_property
    def ranked(self) -> dict[Part, Floats]:
        """Those that move the forecast from its level, the largest first."""
        sizes = {part: np.abs(values).mean() for part, values in self.parts.items() if part not in (LEVEL, ACTUAL)}
        least = NEGLIGIBLE * np.abs(self.forecast).mean()
        return {part: self.parts[part] for part in sorted(sizes, key=lambda part: -sizes[part]) if sizes[part] > least}

    @property
    def sentence(self) -> str:
        whose = f" for {shortened(self.tracks.names[self.track])}" if len(self.tracks) > 1 else ""
        if not self.ranked:
            return f"The forecast{whose} is all level: no season, holiday or other column moves it."
        (largest, values), *rest = self.ranked.items()
        peak = int(np.abs(values).argmax())
        when = dates(self.tracks.findings.history.calendar, self.ticks[peak])[0]
        effect = f"{'adds' if values[peak] > 0 else 'takes away'} {number(abs(values[peak]))}"
        size = f", which {effect}"
        if len(values) > 1:
            size = f", at {number(np.abs(values).mean())} on average; at its most it {effect} ({when})"
        level = number(self.level.mean())
        sentence = f"Beside a level of {level}, the largest part of the forecast{whose} is {part_name(largest)}{size}."
        others = [f"{part_name(part)} ({number(np.abs(each).mean())})" for part, each in rest[: MOST_NAMED - 1]]
        return f"{sentence} Then: {' and '.join(others)}." if others else sentence

    @property
    def _wanted(self) -> Bools:
        wanted = self.tracks.findings.wanted
        assert wanted is not None
        view, _ = self.tracks.place(self.track)
        return np.asarray(wanted[view])
