"""How an issued forecast turned out, in plain words."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Ints
from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.scoring import ISSUED, Scorecard
from foretell.report.past import Past
from foretell.report.text import against, dates, number, percent

MOST_NAMED = 3  # series in the summary
MOST_TARGETS = 6  # that get lines of their own


@final
@dataclass(frozen=True, eq=False)
class Outcome:
    """Of one target over all its series, since targets may be in any units."""

    card: Scorecard
    target: int

    @cached_property
    def rows(self) -> Bools:
        return np.asarray(self.card.counts & (self.card.tracks % self.card.history.width == self.target))

    @cached_property
    def scores(self) -> dict[str, float]:
        return self.scores_of(ISSUED)

    def scores_of(self, model: str) -> dict[str, float]:
        scores = self.card.scores(model, np.zeros(len(self.rows), np.int64), 1, self.rows)
        return {name: float(values[0]) for name, values in scores.items()}

    @property
    def gains(self) -> dict[str, float]:
        """On each baseline that had a history, first the one that a reader would think of."""
        baselines = ("seasonal-naive", "naive") if self.card.history.season > 1 else ("naive",)
        gains = {name: self.card.gain(name, self.rows) for name in baselines}
        return {name: gain for name, gain in gains.items() if np.isfinite(gain) and self.scores_of(name)["mae"]}

    @property
    def worst(self) -> Ints:
        """Its tracks that are no subtotal, the one with the most error first."""
        tracks = self.card.worst_first
        series, targets = np.divmod(tracks, self.card.history.width)
        return np.asarray(tracks[(targets == self.target) & ~self.card.is_subtotal[series]])

    @property
    def sentences(self) -> list[str]:
        sentences = [self._error(), self._bias()]
        held = [f"{level:g}% held {self.scores[f'coverage{level:g}']:.0f}%" for level in self.card.intervals]
        if held:
            sentences.append(f"Intervals: {', '.join(held)}.")
        if len(self.worst) > 1:
            sentences.append(self._worst())
        return sentences

    def _error(self) -> str:
        sentence = f"Mean absolute error {number(self.scores['mae'])}"
        if np.isfinite(self.scores["wape"]):
            sentence += f" ({self.scores['wape']:,.1f}% of the actual values)"
        comparisons = [
            f"{against(-gain, 'below', 'above', 'level with')} {name.replace('-', ' ')}'s"
            for name, gain in self.gains.items()
        ]
        if not comparisons:
            return f"{sentence}."
        verdict = "" if min(self.gains.values()) > 0 else " It did no better than repeating the past."
        return f"{sentence}, {' and '.join(comparisons)}.{verdict}"

    def _bias(self) -> str:
        bias = self.scores["bias"]
        if not bias:
            return "It ran neither high nor low."
        share = abs(self.scores["bias_percent"])
        aside = f" ({share:,.1f}%)" if np.isfinite(share) else ""
        return f"It ran {'low' if bias > 0 else 'high'} by {number(abs(bias))} on average{aside}."

    def _worst(self) -> str:
        card = self.card
        errors = card.track_errors[self.worst]
        names = Past(card.history).names
        named = [
            f"{shortened(names[track])} (off by {number(error)} in all)"
            for track, error in zip(self.worst[:MOST_NAMED].tolist(), errors.tolist(), strict=False)
        ]
        sentence = f"Most wrong: {', '.join(named)}"
        if len(errors) > MOST_NAMED and errors.sum():
            sentence += f", with {percent(errors[:MOST_NAMED].sum() / errors.sum())} of all the error"
        return f"{sentence}."


def outcomes(card: Scorecard) -> list[Outcome]:
    """For each target that has an actual value."""
    return [Outcome(card, target) for target in np.unique(card.tracks[card.counts] % card.history.width).tolist()]


def extent(card: Scorecard) -> str:
    """What was scored, in a sentence."""
    ticks = card.steps.ticks[card.rows]
    when = " to ".join(dict.fromkeys(dates(card.steps.calendar, [ticks.min(), ticks.max()])))
    rows = counted(len(card.actual), "row")
    scored = f"all {rows}" if len(card.rows) == len(card.actual) > 1 else f"{len(card.rows):,} of the {rows}"
    return f"Scored {scored} of {card.source}, {when}."


def summary(card: Scorecard) -> list[str]:
    lines = [f"Read {card.data}: {card.reading}.", extent(card)]
    found = outcomes(card)
    for outcome in found[:MOST_TARGETS]:
        if card.history.width > 1:
            lines.append(f"{shortened(card.history.schema.targets[outcome.target])}:")
        lines += [f"  {sentence}" for sentence in outcome.sentences]
    if len(found) > MOST_TARGETS:
        lines.append(f"And {counted(len(found) - MOST_TARGETS, 'more target')}.")
    return lines
