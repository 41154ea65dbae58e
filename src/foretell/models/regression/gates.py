"""Conditions under which a series is always zero: a shop that is closed, an item out of stock, Christmas Day."""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, ratio
from foretell.core.calendar import DAY
from foretell.models.regression.candidates import Candidates
from foretell.models.regression.dates import Days
from foretell.models.regression.terms import OfColumn, Rows, Term

PURITY = 0.97  # of the values under a gate are zero; the rest are slips, such as a sale booked on the wrong day
FALSE_ALARM = 0.01  # the chance that any candidate's zeros are a coincidence


@final
class Gates(NamedTuple):
    terms: list[Term]
    applies: Bools  # (series + 1, terms); the last row is for any other series


def find_gates(rows: Rows, values: Floats, conditions: list[Term], season: int) -> Gates:
    """Values are (series, time). A gate may hold for all series, or for those alone that show it."""
    seen = ~np.isnan(values)
    zero = values == 0
    kept: list[Term] = []
    applies: list[Bools] = []
    for term in conditions if zero.any() else ():
        met = seen & (rows.term(term).reshape(values.shape) > 0)
        if not (zero & met).any():
            continue
        # A date's zeros may be those of its weekday. A column that marks every Sunday as closed is believed.
        by_phase = season if isinstance(term[0], Days) else 1
        surprise = (-np.log(_zero_rates(zero & ~met, seen & ~met, by_phase)) * (met & zero)).sum(axis=1)
        purity = ratio((zero & met).sum(axis=1), met.sum(axis=1), 1.0)
        enough = np.log(len(conditions) / FALSE_ALARM)
        shared = (zero & met).sum() >= PURITY * met.sum() and surprise.sum() > enough
        own = (purity >= PURITY) & (shared | (surprise > enough))
        if own.any():
            kept.append(term)
            applies.append(np.append(own, shared))
    return Gates(kept, np.array(applies, dtype=bool).reshape(len(kept), len(values) + 1).T)


def shut_rows(rows: Rows, gates: list[Term], applies: Bools) -> Bools:
    """Whether a gate holds at each row. `applies` is (views, gates)."""
    shut = np.zeros(len(rows), dtype=bool)
    for gate, views in zip(gates, applies.T, strict=True):
        shut |= rows.known.per_row(views) & (rows.term(gate) > 0)
    return shut


def conditions_among(rows: Rows, candidates: Candidates) -> list[Term]:
    """What might be a gate: a category, a blank, a number that is 0 or 1, or a day."""
    conditions: list[Term] = []
    for factor in (term[0] for term in candidates if len(term) == 1):
        if isinstance(factor, Days):
            if rows.calendar.duration <= DAY:
                conditions.append((factor,))
        elif isinstance(factor, OfColumn):
            if factor.shape in ("equals", "blank"):
                conditions.append((factor,))
            elif factor.shape == "line":
                conditions += [(OfColumn(factor.column, "equals", value),) for value in (0.0, 1.0)]
    return conditions


def _zero_rates(zero: Bools, seen: Bools, season: int) -> Floats:
    """Each series' share of zeros at each phase of the season, by Jeffreys' prior: (series, time)."""
    length = zero.shape[1]

    def by_phase(flags: Bools) -> Floats:
        padded = np.pad(flags, ((0, 0), (0, -length % season)))
        return np.asarray(padded.reshape(len(flags), -1, season).sum(axis=1))

    return np.asarray(((by_phase(zero) + 0.5) / (by_phase(seen) + 1))[:, np.arange(length) % season])
