"""Where a backtest cuts: a training part, and the cutoffs in the test part that follows it."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices
from foretell.core.history import History
from foretell.errors import DataError, OptionError, listed

MOST_CELLS = 50_000_000  # forecast values in one backtest
FEWEST_TO_HOLD_OUT = 6  # steps in a typical series
# Weights and a calibration need only so much, and each held-out forecast takes time.
MOST_HELD_OUT_SERIES = 2000
ENOUGH_HELD_OUT_VALUES = 4000
OVERLAP = 8  # forecasts of each of those values, from different cutoffs
FEWEST_VIEWS = 64
MOST_VIEWS = 4096  # forecasts that it is worth making to measure a model on the end of a few series
MOST_CUTOFFS = 512  # of one series; so many errors at each step tell a coverage of 80% to within two points
MOST_HELD_OUT_CELLS = 300_000  # views times steps, at about 1.5 kB each in an ensemble; past this cutoffs are fewer
LONG_HORIZON = 256  # steps; a longer one is held out only as far as there are values
MANY_SERIES = 30  # from here on the series supply the errors, and fewer horizons are held out
LONG_SERIES = 10  # horizons, from which a second one can be spared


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
    size = _test_steps(history, horizon, test_size)
    step = step or horizon
    offsets = np.arange(0, max(size - horizon, 0) + 1, step)
    if offsets[-1] + max(horizon, step) < size:
        offsets = np.append(offsets, offsets[-1] + step)
    cells = len(history) * history.width * len(offsets) * horizon
    if cells > MOST_CELLS:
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


def holdout(history: History, horizon: int, most_views: int = MOST_VIEWS) -> Split | None:
    """The end of the data, for measuring a model before it learns from all of it. None if it is too short for that.

    Cutoffs are dense where series are few, since one more forecast costs little beside training. The split's
    horizon may be shorter than the one asked for.
    """
    typical = int(np.median(history.lengths))
    count = len(history) * history.width
    if typical < FEWEST_TO_HOLD_OUT:
        return None
    if count < MANY_SERIES:
        horizons = 3
    elif typical >= LONG_SERIES * horizon:
        horizons = 2
    else:
        horizons = 1
    size = max(horizons * horizon, min(ENOUGH_HELD_OUT_VALUES // count, typical // 4))
    size = min(size, typical // 3)
    # One step past the data shows that no forecast is whole. More of them would have nothing to be compared with.
    steps = min(horizon, max(size + 1, LONG_HORIZON))
    views = max(OVERLAP * ENOUGH_HELD_OUT_VALUES // horizon, FEWEST_VIEWS)
    cutoffs = min(views, most_views, MOST_HELD_OUT_CELLS // steps) // count
    last = size - horizon if size >= 2 * horizon or count >= MANY_SERIES else size // 2
    offsets = np.unique(np.linspace(0, max(last, 0), max(min(cutoffs, MOST_CUTOFFS), horizons)).astype(np.int64))
    return _split(history, steps, size, offsets, max(MOST_HELD_OUT_SERIES // history.width, 1))


def in_sample(split: Split, step: int) -> Split:
    """Cutoffs inside the training part, whose forecasts a model has already seen the answers to."""
    training = split.training
    offsets = np.arange(split.horizon, training.lengths.max(), step)[::-1]
    index, rounds = np.nonzero(training.lengths[:, None] > offsets)
    views = training.cut(index, training.lengths[index] - offsets[rounds], training.lengths[index])
    return replace(split, views=views, actual=_following(training, index, views, split.horizon), rounds=rounds)


def _split(history: History, horizon: int, size: int, offsets: Ints, most_series: int) -> Split | None:
    """`offsets` are the cutoffs, in steps from the start of the last `size`."""
    notes = []
    ends = history.cutoffs
    side_by_side = (ends > ends.max() - size).mean() > 0.5
    if side_by_side:
        trained = ends.max() - size - history.starts + 1
    else:
        trained = history.lengths - size
        notes.append("The series cover different periods, so each has its own cutoffs, counted back from its end.")
    trained = np.clip(trained, 0, history.lengths)
    training = history.cut(np.arange(len(history)), trained, trained)
    has_values = training.targets().count().any(axis=1)
    tested = has_values & (trained < history.lengths)
    if not tested.any():
        return None
    if not tested.all():
        names = listed(history.names[~tested], 3)
        notes.append(f"Not in the backtest, for want of values on both sides of its start: {names}.")

    series = np.flatnonzero(tested)[even_indices(int(tested.sum()), most_series)]
    chosen, rounds = np.nonzero(trained[series, None] + offsets < history.lengths[series, None])
    index = series[chosen]
    views = history.cut(index, trained[index] + offsets[rounds], trained[index])
    actual = _following(history, index, views, horizon)
    if np.isnan(actual).all():
        return None
    return Split(training.take(np.flatnonzero(has_values)), views, actual, rounds, size, tuple(notes))


def _following(history: History, index: Ints, views: History, horizon: int) -> Floats:
    """The values after each view, which is of the history's series at that index."""
    return history.targets().at(index[:, None], views.lengths[:, None] + np.arange(horizon))


def _test_steps(history: History, horizon: int, size: int | float | str | None) -> int:
    if size is None:
        half = int(np.median(history.lengths)) // 2
        return min(3, half // horizon) * horizon or max(half, 1)
    text = f"{100 * size:.9f}%" if isinstance(size, float) and size < 1 else str(size).strip()
    if re.fullmatch(r"[0-9]{1,12}", text) and int(text) > 0:
        return int(text)
    if re.fullmatch(r"[0-9]{1,2}(\.[0-9]+)? ?%", text) and float(text[:-1]) > 0:
        return math.ceil(round(float(text[:-1]) / 100 * int(history.lengths.max()), 6))
    raise OptionError(f"--test-size {size!r} must be a number of steps, such as 48, or a share, such as 33%.")
