"""The regression of models that were saved in format version 1. It is applied as it was, and never learned."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import partial
from typing import final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.calendar import DAY, Calendar
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.holidays import holidays_between
from foretell.core.model import State
from foretell.core.panel import Column
from foretell.core.text.names import NameIndex
from foretell.models.windows.encoder import Encoder
from foretell.models.wrappers import Adapted, Adapter

KNOTS = np.array([-1, 0, 1], np.float32)  # in standard deviations; an effect may bend at each
LAST_BEND = 3  # standard deviations, beyond which rows were few
MONTH_DAYS = ("last", *(str(day) for day in range(1, 31)))


@final
@dataclass(frozen=True, eq=False)
class Effects:
    """What the known columns add, in the encoder's units, for one target."""

    bent: Bools  # (columns,) those with more than three values
    names: list[str]  # the series that have weights of their own
    weights: Floats  # (names + 1, inputs); the last row is for any other series

    def of(self, rows: Floats, names: NDArray[np.str_], owners: Ints, positions: Ints) -> Floats:
        """The effect at each encoded row. `owners` picks each one's name, and `positions` is its place in a series."""
        weights = self.weights[NameIndex(self.names).places(names)][owners]
        known = rows[..., rows.shape[-1] - len(self.bent) :]
        earlier = np.where(positions[:, None] > 0, np.roll(known, 1, axis=-2), known)
        bends = [np.abs(known[..., self.bent].clip(-LAST_BEND, LAST_BEND) - knot) for knot in KNOTS]
        return np.asarray((np.concatenate([known, earlier, *bends], axis=-1) * weights).sum(axis=-1))


@final
@dataclass(frozen=True, eq=False)
class AddedEffects(Adapter):
    """The model inside it sees each target as a view of its own."""

    encoder: Encoder
    effects: Effects
    month_days: bool

    def adapt(self, history: History, horizon: int) -> Adapted:
        single = history.univariate()
        latest, index = self._with_dates(single, horizon).latest(whole_training=True)
        encoded = self.encoder.encode(latest, self.encoder.scales_of(latest), latest.lengths, horizon)
        rows = encoded.rows
        amounts = self.effects.of(rows.values, encoded.names, rows.owners(), rows.positions())
        amounts = amounts[:, None] * rows.per_row(encoded.unit)
        remainder = latest.around_cutoff(latest.lengths, horizon).values[:, :1] - amounts
        ahead = rows.with_values(amounts).at(index[:, None], single.lengths[:, None] + np.arange(horizon))

        def forward(actual: Floats) -> Floats:
            return np.asarray(actual.swapaxes(1, 2).reshape(ahead.shape) - ahead)

        def back(forecast: Forecast) -> Forecast:
            return Forecast(forecast.quantiles + ahead[..., None], forecast.mean + ahead).regrouped(history.width)

        return Adapted(single.with_targets(rows.with_values(remainder), index), forward, back)

    def state(self, inner: State) -> State:
        return {"encoder": self.encoder.state(), "effects": asdict(self.effects), "rest": inner}

    def _with_dates(self, history: History, horizon: int) -> History:
        calendar = history.calendar
        if calendar.dated and calendar.country and calendar.duration <= 7 * DAY:
            history = history.with_known(partial(self._holiday, calendar), horizon)
        if calendar.dated and self.month_days:
            history = history.with_known(partial(_month_day, calendar), horizon)
        return history

    def _holiday(self, calendar: Calendar, ticks: Ints) -> tuple[Column, Floats]:
        """The first holiday in each tick's period, or an empty text."""
        starts, stops = calendar.periods(ticks)
        found = holidays_between(calendar.country or "", starts.min(), stops.max())
        first = np.searchsorted(found.dates, starts)
        has_one = np.searchsorted(found.dates, stops) > first
        labels, codes = np.unique(np.array([*found.labels, ""])[np.where(has_one, first, -1)], return_inverse=True)
        return Column("the holiday", tuple(labels.tolist())), codes.astype(float)


def _month_day(calendar: Calendar, ticks: Ints) -> tuple[Column, Floats]:
    days = calendar.times(ticks).astype("M8[D]")
    months = days.astype("M8[M]")
    is_last = (days + np.timedelta64(1, "D")).astype("M8[M]") > months
    return Column("the day of the month", MONTH_DAYS), np.where(is_last, 0, (days - months).astype(float) + 1)
