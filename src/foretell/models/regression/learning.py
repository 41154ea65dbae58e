"""From a history to its regression: terms are chosen on a sample of the series, and then weighed on many more."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, even_indices
from foretell.core.calendar import DAY
from foretell.core.history import History
from foretell.core.task import Task
from foretell.models.regression.adapter import SMALL_COUNTS, Regression
from foretell.models.regression.candidates import (
    Candidates,
    first_candidates,
    interactions,
    seasonal_candidates,
    shapes,
)
from foretell.models.regression.estimation import Estimate, Sample, additive_units
from foretell.models.regression.gates import Gates, conditions_among, find_gates, shut_rows
from foretell.models.regression.terms import Rows, Scaling, Term

MOST_STEPS = 30_000  # of a series: over three years of hours
FEWEST_STEPS = 2200  # that a series may bring, however many there are: six years of days
CHOOSING_VALUES = 40_000  # in the sample; each is filtered for hundreds of candidates
WEIGHING_CELLS = 8_000_000  # values times terms, which bounds memory
FEWEST_SERIES = 16  # in the sample, however long they are
FEWEST_ERRORS = 6  # from which a term can be tested
LONGEST_LEAD = 12  # further ahead, errors overlap so much that little evidence is left

GROWTHS = 2  # rounds in which products are tried; the second builds on the bends that the first kept
FEW_NEGATIVES = 0.01  # of its values, such as refunds, that a series may have and still count as positive
MOSTLY = 0.5  # of the series must be positive for effects that multiply to be tried
OFTEN_ZERO = 0.3  # the share of zeros from which effects on small counts only multiply, since adding blurs the zeros
LONGEST_FILTERED = 200  # in days, that the filter takes out; a year is left to the dates, which follow the calendar


@final
@dataclass(frozen=True, kw_only=True)
class Search:
    """What to look for, beside known columns and holidays."""

    dates: bool = False  # days of the month and the year, and the days that a month holds
    calendar: bool = False  # weekday, time of day and time of year
    longest_season: int | None = None  # that the model of the remainder can follow

    def learn(self, history: History, task: Task) -> Regression:
        single = history.univariate()
        scaling = Scaling.learn(history)
        part, steps = _recent_part(single)
        rows = Rows(part, scaling, steps, 0)
        values = part.window(steps)[..., 0]
        seasons = _filtered_seasons(history, self.longest_season)
        candidates = first_candidates(rows, values, dates=self.dates)
        if self.calendar:
            candidates |= seasonal_candidates(rows, seasons)
        gates = find_gates(rows, values, conditions_among(rows, candidates), history.season)
        sample = Sample(_without_gated(values, rows, gates), seasons, lead_for(task.horizon))
        estimate = _chosen(sample, rows, candidates, task)
        if estimate.terms and history.calendar.unit == "month":
            # The season may itself be made of days and holidays. It then says how long a stop is, if left in.
            unfiltered = Sample(sample.values, (), sample.filter.lead)
            estimate = min(estimate, _chosen(unfiltered, rows, candidates, task), key=sample.loss)

        most_series = WEIGHING_CELLS // (steps * (len(estimate.terms) + 4))
        if (estimate.terms or gates.terms) and len(part) < min(len(single), most_series):
            part = single.take(even_indices(len(single), most_series))
            rows = Rows(part, scaling, steps, 0)
            values = part.window(steps)[..., 0]
            gates = find_gates(rows, values, gates.terms, history.season)
            sample = Sample(_without_gated(values, rows, gates), seasons, lead_for(task.horizon))
            estimate = _weighed(sample, rows, estimate.terms, sample.without_effects(estimate.multiplies))
        return _regression(part, scaling, sample, estimate, gates)


def sample_of(single: History, lead: int) -> tuple[History, Sample]:
    """Some of the series, which have one target each, and their recent values."""
    part, steps = _recent_part(single)
    return part, Sample(part.window(steps)[..., 0], _filtered_seasons(single, None), lead)


def _recent_part(single: History) -> tuple[History, int]:
    steps = int(min(single.lengths.max(), max(CHOOSING_VALUES // len(single), FEWEST_STEPS), MOST_STEPS))
    return single.take(even_indices(len(single), max(CHOOSING_VALUES // steps, FEWEST_SERIES))), steps


def _filtered_seasons(history: History, longest: int | None) -> tuple[int, ...]:
    calendar = history.calendar
    # In weeks, a year's season would hide a holiday that has not yet moved to another week.
    if calendar.dated and (calendar.duration <= DAY or (calendar.unit == "week" and calendar.country)):
        longest = min(longest or 2**62, LONGEST_FILTERED * DAY // calendar.duration)
    return tuple(season for season in history.seasons if longest is None or season <= longest)


def lead_for(horizon: int) -> int:
    """How far ahead the simple forecast looks. One step would miss slow effects, and many would drown quick ones."""
    return int(np.clip(np.sqrt(horizon), 1, LONGEST_LEAD))


def _chosen(sample: Sample, rows: Rows, candidates: Candidates, task: Task) -> Estimate:
    """Effects that add or that multiply, whichever forecast better."""
    if not candidates or sample.filter.counted.sum() < FEWEST_ERRORS:
        return sample.without_effects(multiplies=False)
    estimates = [_grown(sample, rows, candidates, multiplies, task) for multiplies in _links(sample.values)]
    if not any(estimate.terms for estimate in estimates):
        return estimates[0]
    return min(estimates, key=sample.loss)


def _links(values: Floats) -> tuple[bool, ...]:
    """Whether effects multiply, for each way that is worth trying."""
    seen = ~np.isnan(values)
    positive = (values < 0).sum(axis=1) <= FEW_NEGATIVES * seen.sum(axis=1)
    if positive.mean() < MOSTLY:
        return (False,)
    sales = values[values > 0]
    if (
        (values == 0).sum() > OFTEN_ZERO * seen.sum()
        and len(sales)
        and np.median(sales) < SMALL_COUNTS
        and not (sales % 1).any()
    ):
        return (True,)
    return (False, True)


def _grown(sample: Sample, rows: Rows, first: Candidates, multiplies: bool, task: Task) -> Estimate:
    estimate = sample.improved(sample.without_effects(multiplies), first, rows)
    if not estimate.terms:
        return estimate
    task.progress("Regression", 0, 0)
    candidates = shapes(rows, estimate.terms) | first
    estimate = sample.improved(estimate, candidates, rows)
    task.progress("Regression", 0, 0)
    for _ in range(GROWTHS):
        candidates = interactions(rows, estimate.terms) | candidates
        estimate = sample.improved(estimate, candidates, rows)
    return _weighed(sample, rows, estimate.terms, estimate)


def _weighed(sample: Sample, rows: Rows, terms: list[Term], estimate: Estimate) -> Estimate:
    """The same terms, weighed twice more as the simple forecast and the robust weights settle."""
    for _ in range(2 if terms else 0):
        estimate = sample.improved(estimate, dict.fromkeys(terms, 1.0), rows)
    return estimate


def _without_gated(values: Floats, rows: Rows, gates: Gates) -> Floats:
    shut = shut_rows(rows, gates.terms, gates.applies[:-1]).reshape(values.shape)
    return np.where(shut, np.nan, values)


def _regression(history: History, scaling: Scaling, sample: Sample, estimate: Estimate, gates: Gates) -> Regression:
    units = additive_units(sample.values)
    return Regression(
        scaling=scaling,
        names=history.names.tolist(),
        multiplies=estimate.multiplies,
        terms=estimate.terms,
        means=estimate.means,
        weights=np.vstack([estimate.weights.own * (units > 0)[:, None], estimate.weights.shared]),
        units=units,
        gates=gates.terms,
        gated=gates.applies,
        steps=int(np.median(history.lengths)),
    )
