"""Where a backtest cuts: a training part, and the cutoffs in the test part that follows it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.ragged import position_keys
from foretell.errors import DataError, OptionError, listed

MOST_HELD_OUT_SERIES = 2000
MOST_CELLS = 50_000_000  # forecast values in one backtest
ENOUGH_HELD_OUT_VALUES = 4000
FEWEST_TO_HOLD_OUT = 6  # steps in a typical series


@final
@dataclass(frozen=True, eq=False)
class Split:
    training: History  # one view of each series that has a training part
    views: History  # by series and then by cutoff
    actual: Floats  # (views, steps, targets), NaN in a gap and past the end
    rounds: Ints  # (views,) which of the cutoffs each view is at, from 0
    test_size: int
    notes: tuple[str, ...] = ()

    @property
    def horizon(self) -> int:
        return int(self.actual.shape[1])

    @property
    def ticks(self) -> Ints:
        """The time of each forecast: (views, steps)."""
        return self.views.cutoffs[:, None] + 1 + np.arange(self.horizon)


def rolling(
    history: History, horizon: int, test_size: int | float | str | None = None, step: int | None = None
) -> Split:
    """Cutoffs `step` apart from the start of the test part. The last forecast is cut short if the data ends first."""
    size, step = _test_steps(history, horizon, test_size), step or horizon
    whole = np.arange(0, max(size - horizon, 0) + 1, step)
    unscored = whole[-1] + horizon < size and whole[-1] + step < size
    offsets = np.append(whole, whole[-1] + step) if unscored else whole
    if (cells := len(history) * history.width * len(offsets) * horizon) > MOST_CELLS:
        raise OptionError(
            f"That backtest has {cells:,} forecast values, and the limit is {MOST_CELLS:,}. Use a smaller --test-size "
            "or a larger --step."
        )
    split = _split(history, horizon, size, offsets, len(history))
    if split is None:
        raise DataError(
            f"A test part of {size:,} steps leaves nothing to train on or nothing to score: the longest series has "
            f"{history.lengths.max():,}. Use another --test-size."
        )
    return split


def holdout(history: History, horizon: int, most_views: int) -> Split | None:
    """The end of the data, for measuring a model before it learns from all of it. None if it is too short for that.

    Cutoffs are dense where series are few, since one more forecast costs little beside training.
    """
    typical, count = int(np.median(history.lengths)), len(history) * history.width
    if typical < FEWEST_TO_HOLD_OUT:
        return None
    horizons = 3 if count < 30 else 2 if typical >= 10 * horizon else 1
    size = max(horizons * horizon, min(ENOUGH_HELD_OUT_VALUES // count, typical // 4))
    size = min(size, typical // 3)
    wanted = min(most_views, max(8 * ENOUGH_HELD_OUT_VALUES // horizon, 64)) // count
    last = size - horizon if size >= 2 * horizon or count >= 30 else size // 2
    offsets = np.unique(np.linspace(0, max(last, 0), max(wanted, horizons)).astype(np.int64))
    return _split(history, horizon, size, offsets, max(MOST_HELD_OUT_SERIES // history.width, 1))


def in_sample(split: Split, step: int) -> Split:
    """Cutoffs inside the training part, whose forecasts a model has already seen the answers to."""
    training = split.training
    offsets = np.arange(split.horizon, training.lengths.max(), step)[::-1]
    index, rounds = np.nonzero(training.lengths[:, None] > offsets)
    return _views(training, training, index, training.lengths[index] - offsets[rounds], training.lengths, rounds, split)


def _views(
    history: History, training: History, index: Ints, lengths: Ints, trained: Ints, rounds: Ints, like: Split
) -> Split:
    actual = history.targets().at(index[:, None], lengths[:, None] + np.arange(like.horizon))
    return Split(training, history.cut(index, lengths, trained[index]), actual, rounds, like.test_size, like.notes)


def _split(history: History, horizon: int, size: int, offsets: Ints, most_series: int) -> Split | None:
    notes, ends = [], history.cutoffs
    if (ends > ends.max() - size).mean() > 0.5:
        trained = ends.max() - size - history.starts + 1
    else:
        trained = history.lengths - size
        notes.append("The series cover different periods, so each has its own cutoffs, counted back from its end.")
    trained = np.clip(trained, 0, history.lengths)
    taught = np.flatnonzero(history.cut(np.arange(len(history)), trained, trained).targets().count().any(axis=1))
    tested = taught[trained[taught] < history.lengths[taught]]
    if not len(tested):
        return None
    if len(left := np.setdiff1d(np.arange(len(history)), tested)):
        notes.append(
            f"Not in the backtest, for want of values on both sides of its start: {listed(history.names[left], 3)}."
        )
    tested = tested[even_indices(len(tested), most_series)]
    chosen, rounds = np.nonzero(trained[tested, None] + offsets < history.lengths[tested, None])
    index, training = tested[chosen], history.cut(taught, trained[taught], trained[taught])
    like = Split(training, training, np.empty((0, horizon, 0)), rounds, size, tuple(notes))
    split = _views(history, training, index, trained[index] + offsets[rounds], trained, rounds, like)
    return None if np.isnan(split.actual).all() else split


def _test_steps(history: History, horizon: int, size: int | float | str | None) -> int:
    if size is None:
        typical = int(np.median(history.lengths))
        return min(3, typical // 2 // horizon) * horizon or max(min(horizon, typical // 2), 1)
    text = f"{100 * size:.9f}%" if isinstance(size, float) and size < 1 else str(size).strip()
    if re.fullmatch(r"[0-9]{1,12}", text) and int(text) > 0:
        return int(text)
    if re.fullmatch(r"[0-9]{1,2}(\.[0-9]+)? ?%", text) and (share := float(text[:-1]) / 100):
        return math.ceil(round(share * int(history.lengths.max()), 6))
    raise OptionError(f"--test-size {size!r} must be a number of steps, such as 48, or a share, such as 33%.")


def independent_windows(history: History, actual: Floats) -> float:
    """About how many of these forecasts do not overlap in time, which is how much evidence they hold."""
    horizon = max(int((~np.isnan(actual)).any(axis=(0, 2)).sum()), 1)
    seen = (~np.isnan(actual)).any(axis=2)
    places = position_keys(history.series[:, None], history.lengths[:, None] + np.arange(actual.shape[1]))
    return len(np.unique(places[seen])) / horizon * math.sqrt(history.width)


def cross_fitted(history: History, actual: Floats, folds: int, forecast: Callable[[Floats], Forecast]) -> Forecast:
    """`forecast(actual)` learns from the values given. Here each cell gets one that did not learn from its own.

    The folds are groups of series where there are many, and stretches of time otherwise.
    """
    _, series = history.training()
    positions = (history.lengths - history.trained)[:, None] + np.arange(actual.shape[1])
    last = positions[~np.isnan(actual).all(axis=2)].max(initial=0)
    by_time = np.minimum(positions * folds // (last + 1), folds - 1)
    fold = np.broadcast_to(series[:, None] % folds, by_time.shape) if series.max() >= 10 else by_time
    parts = (forecast(np.where((fold == k)[..., None], np.nan, actual)) for k in range(folds))
    result = next(parts)
    for k, part in enumerate(parts, 1):
        result = part.where(np.broadcast_to((fold == k)[..., None], actual.shape), result)
    return result


def step_groups(horizon: int, growth: int) -> list[slice]:
    """Steps of the horizon in groups that lengthen, since far steps are alike."""
    edges = [0, *(growth**power for power in range(1, 32) if 1.5 * growth**power <= horizon), horizon]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def over_steps(groups: list[slice], values: Floats, horizon: int) -> Floats:
    """A row for each group as a row for each step, on straight lines in the log of the step; level past the ends."""
    middles = np.log([(group.start + group.stop + 1) / 2 for group in groups])
    steps = np.log(np.arange(1, horizon + 1))
    return np.stack([np.interp(steps, middles, column) for column in values.T], axis=1)
