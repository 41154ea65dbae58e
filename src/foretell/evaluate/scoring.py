"""A forecast that was issued earlier, beside what has happened since and beside the baselines."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, beyond_rounding, ratio
from foretell.core.history import History
from foretell.core.task import Task
from foretell.evaluate.backtest import BASELINES
from foretell.evaluate.metrics import covered, group_means
from foretell.predict.predictor import Predictor
from foretell.tables.issued.times import Covered

ISSUED = "forecast"  # its name beside the baselines'


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Scorecard:
    """Arrays have a value for each row of the forecast. Track `i * targets + t` is target `t` of series `i`."""

    source: str  # the forecast's file
    data: str  # and the data's
    reading: str  # one line on what data was read
    notes: tuple[str, ...]
    history: History  # the actual values of the forecast's series, to its last step
    is_subtotal: Bools  # (series,)
    tracks: Ints
    steps: Covered
    actual: Floats  # NaN where there is none yet
    forecasts: dict[str, Floats]  # the one that was issued and then the baselines', NaN where they had no history
    intervals: dict[float, tuple[Floats, Floats]]  # by level, the narrowest first

    @property
    def errors(self) -> Floats:
        """Actual less forecast."""
        return self.errors_of(ISSUED)

    def errors_of(self, model: str) -> Floats:
        """One that comes of floating-point arithmetic alone is 0."""
        sizes = group_means(np.abs(self.actual), self.tracks, self.track_count)
        return beyond_rounding(self.actual - self.forecasts[model], sizes[self.tracks])

    @property
    def track_count(self) -> int:
        return len(self.history) * self.history.width

    @property
    def counts(self) -> Bools:
        """The rows that count in an overall score. A subtotal would count its parts again."""
        return ~np.isnan(self.errors) & ~self.is_subtotal[self.tracks // self.history.width]

    @cached_property
    def track_errors(self) -> Floats:
        """The absolute errors of each track, added up."""
        return np.bincount(self.tracks, np.nan_to_num(np.abs(self.errors)), self.track_count).astype(float)

    @cached_property
    def worst_first(self) -> Ints:
        """The tracks that have an actual value."""
        scored = np.unique(self.tracks[~np.isnan(self.errors)])
        return scored[np.argsort(-self.track_errors[scored], kind="stable")]

    @cached_property
    def rows(self) -> Ints:
        """Those that have an actual value: by track, the worst first, and then by time."""
        ranks = np.zeros(self.track_count, np.int64)
        ranks[self.worst_first] = np.arange(len(self.worst_first))
        scored = np.flatnonzero(~np.isnan(self.errors))
        return scored[np.lexsort((self.steps.ticks[scored], ranks[self.tracks[scored]]))]

    @cached_property
    def steps_ahead(self) -> Ints:
        """From 1 for each track's first row."""
        return self.steps.ticks - _least_by(self.tracks, self.steps.ticks)[self.tracks] + 1

    @property
    def outside(self) -> Floats:
        """The level of the widest interval that missed the actual value; NaN if none did."""
        levels = np.full(len(self.actual), np.nan)
        for level, (low, high) in self.intervals.items():
            levels[covered(self.actual, low, high) == 0] = level
        return levels

    def scores(self, model: str, groups: Ints, count: int, rows: Bools) -> dict[str, Floats]:
        """Over these rows, for each of `count` groups. Only the issued forecast has intervals."""
        errors = np.where(rows & ~np.isnan(self.errors), self.errors_of(model), np.nan)
        actual = np.where(np.isnan(errors), np.nan, self.actual)

        def mean(values: Floats) -> Floats:
            return group_means(values, groups, count)

        size = mean(np.abs(actual))
        bias = beyond_rounding(mean(errors), size)
        scores = {
            "rows": np.bincount(groups[~np.isnan(errors)], minlength=count),
            "mae": mean(np.abs(errors)),
            "rmse": np.sqrt(mean(errors**2)),
            "wape": 100 * ratio(mean(np.abs(errors)), size),
            "bias": bias,
            "bias_percent": 100 * ratio(bias, size),
        }
        for level, (low, high) in self.intervals.items():
            held = mean(covered(actual, low, high))
            scores[f"coverage{level:g}"] = held if model == ISSUED else np.full(count, np.nan)
        return scores

    def gain(self, baseline: str, rows: Bools) -> float:
        """The share by which the error is lower than the baseline's, over those of the rows that both have."""
        theirs = np.abs(self.errors_of(baseline))
        both = rows & ~np.isnan(theirs + self.errors)
        return float(1 - ratio(np.abs(self.errors[both]).sum(), theirs[both].sum()))


def _least_by(groups: Ints, values: Ints) -> Ints:
    least = np.full(groups.max() + 1, values.max())
    np.minimum.at(least, groups, values)
    return least


def actual_values(history: History, tracks: Ints, steps: Covered) -> Floats:
    """NaN for a sum that lacks one of its steps."""
    return _sums(history.window(_span(history, tracks, steps)), history, tracks, steps)


def baseline_forecasts(history: History, tracks: Ints, steps: Covered) -> dict[str, Floats]:
    """Each is made from the values before its series' first row, and from nothing later."""
    views = tracks // history.width
    lengths = _least_by(views, steps.firsts) - history.starts
    before = history.cut(np.arange(len(history)), lengths, lengths)
    usable = np.flatnonzero(before.targets().count().any(axis=1))
    horizon = _span(history, tracks, steps)
    task = Task(horizon=horizon)
    forecasts = {}
    for name, model in BASELINES.items():
        values = np.full((len(history), horizon, history.width), np.nan)
        if len(usable):
            training = before.take(usable).compact()
            values[usable] = Predictor.plain(model, training, task).predict(training, task).point()
        forecasts[name] = _sums(values, history, tracks, steps, starts=history.starts + lengths)
    return forecasts


def _span(history: History, tracks: Ints, steps: Covered) -> int:
    """The most steps from a series' first row to its end."""
    return int(np.max(history.cutoffs[tracks // history.width] - steps.firsts)) + 1


def _sums(values: Floats, history: History, tracks: Ints, steps: Covered, starts: Ints | None = None) -> Floats:
    """Of each row's steps. `values` are (series, steps, targets), from the ticks `starts` or else up to each end."""
    length = values.shape[1]
    if starts is None:
        starts = history.cutoffs + 1 - length
    flat = np.append(values.swapaxes(1, 2).ravel(), np.nan)
    offsets = tracks * length - starts[tracks // history.width]
    order = np.argsort(offsets + steps.firsts)  # so that what lies between two rows is added up once at the most
    edges = np.column_stack([offsets + steps.firsts, offsets + steps.lasts + 1])[order]
    sums = np.empty(len(tracks))
    sums[order] = np.add.reduceat(flat, edges.ravel())[::2]
    return sums
