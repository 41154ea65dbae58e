"""A value that repeats for far longer than the series' values do."""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.evaluate.anomalies.batch import Batch
from foretell.evaluate.anomalies.limits import habit_limit
from foretell.evaluate.rows import run_numbers

BLOCKS = 8  # in a series; they are long, so that each holds a weekend or a quiet spell if the series has them
LONGEST_BLOCK = 10  # in blocks of habits; longer ones would take a fault that comes every few months for a habit
GAP = 3.0  # times the longest run of a usual block; by chance, runs seldom reach twice that
LONGEST_USUAL = 4.5  # steps, in any series: rounding can repeat a value a few times
CHANCE = 1e-8  # of so long a run, were repeats independent; it is small, since quiet spells make them less so
MOSTLY = 0.5  # of the steps repeat the one before in a series that holds its value by nature, as a list price does


@final
class Stuck(NamedTuple):
    """Arrays are (series, time)."""

    scores: Floats  # the length of each value's run over the limit; 0 if it is usual, or for the run's first value
    before_launch: Bools  # such a run of zeros at the very start, which is no anomaly and no part of the series


def find_stuck(batch: Batch) -> Stuck:
    values = batch.values
    seen = ~np.isnan(values)
    numbers = run_numbers(values)
    lengths = np.bincount(numbers.ravel())[numbers]
    firsts = np.diff(numbers, axis=1, prepend=-1) > 0
    least = np.full((len(values), 1), LONGEST_USUAL)
    block = min(batch.length // BLOCKS, LONGEST_BLOCK * batch.habit_block)
    limit = habit_limit(np.where(firsts & seen, lengths, np.nan), block, GAP, least)
    others = seen & (lengths <= limit)
    repeats = ratio((others & ~firsts).sum(axis=1), others.sum(axis=1) + 1)[:, None]
    by_chance = np.log(CHANCE) / np.log(np.maximum(repeats, CHANCE))
    scores = lengths / (batch.strictness * np.maximum(limit, by_chance))
    too_long = (scores > 1) & ((values == 0) | (repeats <= MOSTLY))
    for cycle in batch.cycles:
        too_long &= ~_recurs(values, numbers, lengths, too_long, cycle.period)
    first_runs = np.take_along_axis(numbers, seen.argmax(axis=1)[:, None], axis=1)
    before_launch = too_long & (values == 0) & (numbers == first_runs)
    return Stuck(np.where(too_long & ~firsts & ~before_launch, scores, 0), before_launch)


def _recurs(values: Floats, numbers: Ints, lengths: Ints, candidates: Bools, period: int) -> Bools:
    """The runs that have one like them a season away, as a yearly closure does."""
    series, steps = np.nonzero(candidates)
    own = (series, steps)
    recurs = np.zeros(numbers.max() + 1, bool)
    for lag in (-period, period):
        other = (series, (steps + lag).clip(0, values.shape[1] - 1))
        alike = (values[other] == values[own]) & (numbers[other] != numbers[own]) & (2 * lengths[other] >= lengths[own])
        recurs[numbers[own][alike]] = True
    return np.asarray(recurs[numbers])
