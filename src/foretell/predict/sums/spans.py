"""Which steps are added up: none, the whole horizon, or those of each week, month, quarter or year."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.arrays.carrying import carried
from foretell.core.arrays.ragged import Ragged
from foretell.core.calendar import Calendar
from foretell.core.history import History
from foretell.core.periods import Per, most_steps, period_ticks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Over: TypeAlias = Per | Literal["horizon"] | None

LEFT_OUT = -1


@final
@dataclass(frozen=True, eq=False)
class Spans:
    over: Over
    sums: Ints  # (views, steps) which of its view's sums each step counts in, from 0; or LEFT_OUT
    count: int  # sums of a view, of which some may have no step
    so_far: Floats  # (views, targets) the actual values in a period that is already begun, which is the first sum
    has_gap: Bools  # (views, targets) whether some of those are missing, so that earlier values stand in

    @staticmethod
    def of(history: History, wanted: Bools, over: Over) -> Spans:
        """`wanted` are the steps to forecast: (views, steps)."""
        nothing = np.zeros((len(history), history.width))
        steps = np.arange(wanted.shape[1])
        if over is None:
            return Spans(over, np.broadcast_to(steps, wanted.shape), len(steps), nothing, nothing > 0)
        if over == "horizon":
            return Spans(over, np.where(wanted, 0, LEFT_OUT), 1, nothing, nothing > 0)
        periods = _periods_from_next(history.calendar, history.cutoffs, np.arange(1, len(steps) + 2), over)
        unfinished = np.take_along_axis(periods, last_steps(wanted)[:, None], axis=1)
        sums = np.where(wanted & (periods[:, :-1] < unfinished), periods[:, :-1], LEFT_OUT)
        return Spans(over, sums, int(sums.max()) + 1, *_so_far(history, over))

    def take(self, views: Ints) -> Spans:
        return Spans(self.over, self.sums[views], self.count, self.so_far[views], self.has_gap[views])

    @cached_property
    def given(self) -> Bools:
        """The sums that have a step: (views, sums)."""
        return np.asarray(np.diff(self._matrix.indptr).reshape(len(self.sums), self.count) > 0)

    def added(self, values: Floats) -> Floats:
        """From (views, steps, targets, ...) to (views, sums, targets, ...), with the values so far."""
        views, steps, *rest = values.shape
        sums = np.asarray(self._matrix @ values.reshape(views * steps, -1)).reshape(views, self.count, *rest)
        sums[:, :1] += np.expand_dims(self.so_far, (1, *range(3, values.ndim)))
        return sums

    @cached_property
    def _matrix(self) -> csr_array:
        from scipy.sparse import csr_array

        views, steps = self.sums.shape
        rows = self.sums + self.count * np.arange(views)[:, None]
        counted = np.flatnonzero(self.sums != LEFT_OUT)
        return csr_array((np.ones(len(counted)), (rows.flat[counted], counted)), (views * self.count, views * steps))


def last_steps(wanted: Bools) -> Ints:
    """Each view's last wanted step, from 1."""
    return np.asarray(np.where(wanted, np.arange(1, wanted.shape[1] + 1), 0).max(axis=1))


def _periods_from_next(calendar: Calendar, cutoffs: Ints, steps: Ints, per: Per) -> Ints:
    """The period of each step after each cutoff, where that of the first step is 0: (cutoffs, steps)."""
    distinct, index = np.unique(cutoffs, return_inverse=True)
    firsts = period_ticks(calendar, distinct + 1, per)
    return (period_ticks(calendar, distinct[:, None] + steps, per) - firsts[:, None])[index]


def _so_far(history: History, per: Per) -> tuple[Floats, Bools]:
    back = min(most_steps(history.calendar, per), int(history.lengths.max()))
    steps = np.arange(1 - back, 1)
    in_period = _periods_from_next(history.calendar, history.cutoffs, steps, per) == 0
    counted = (in_period & (steps > -history.lengths[:, None]))[..., None]
    window = history.window(back + history.season)
    rows = Ragged(window.reshape(-1, history.width), window.shape[1] * np.arange(len(history) + 1))
    values = carried(rows, history.season).values.reshape(window.shape)[:, -back:]
    return np.sum(values, axis=1, where=counted), (np.isnan(window[:, -back:]) & counted).any(axis=1)
