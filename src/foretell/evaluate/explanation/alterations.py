"""Views as they would be with a covariate at its usual value, or without holidays."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, observed_quantiles
from foretell.core.arrays.ragged import Ragged
from foretell.core.calendar import DAY
from foretell.core.history import History
from foretell.core.holidays import holidays_between
from foretell.core.panel import Column, Panel

# Days on each side of a holiday that may be put down to it. Further off, a difference is a side effect of the test.
HOLIDAY_REACH = np.timedelta64(7, "D")


@final
@dataclass(frozen=True, eq=False)
class Alterations:
    """Each view has a copy of its series, since what is to come for one view is in the past of the next."""

    views: History
    panel: Panel  # a series for each view, whose known columns have rows for every step that is to be forecast
    usual: dict[str, Floats]  # by role: (views, columns)

    @staticmethod
    def of(panel: Panel, views: History, horizon: int) -> Alterations:
        own = panel.take(views.series)
        lengths = np.maximum(own.lengths, views.lengths + horizon)
        known = own.known.spans(np.arange(len(own)), np.zeros_like(lengths), lengths)
        longest = int(views.lengths.max())
        schema = panel.schema
        static = _usual(panel.static[None], schema.static)
        usual = {
            "known": _usual(views.known_window(longest, 0), schema.known, views.lengths),
            "past": _usual(views.past_window(longest), schema.past, views.lengths),
            "static": static.repeat(len(views), axis=0),
        }
        return Alterations(views, replace(own, known=known), usual)

    def with_usual(self, names: Collection[str]) -> Alterations:
        """Known columns change only after the cutoff, so that the past that they explain stays explained."""
        panel = self.panel
        schema = panel.schema

        def chosen(columns: tuple[Column, ...]) -> Bools:
            return np.array([column.name in names for column in columns], bool)

        is_ahead = panel.known.positions() >= panel.known.per_row(self.views.lengths)
        altered = replace(
            panel,
            known=_replaced(panel.known, is_ahead[:, None] & chosen(schema.known), self.usual["known"]),
            past=_replaced(panel.past, chosen(schema.past), self.usual["past"]),
            static=np.where(chosen(schema.static), self.usual["static"], panel.static),
        )
        return replace(self, panel=altered)

    def with_past_holidays_blank(self) -> Alterations:
        """Without the calendar, a model would take them for a change of level. Weeks and months hold too many."""
        panel = self.panel
        if panel.calendar.duration > DAY:
            return self
        targets = panel.targets
        ticks, index = np.unique(targets.positions() + targets.per_row(panel.starts), return_inverse=True)
        is_holiday = panel.calendar.holidays(ticks)[index, None] > 0
        return replace(
            self, panel=replace(panel, targets=targets.with_values(np.where(is_holiday, np.nan, targets.values)))
        )

    def without_calendar(self) -> Alterations:
        return replace(self, panel=replace(self.panel, calendar=replace(self.panel.calendar, country=None)))

    def near_holidays(self, horizon: int) -> Bools:
        """(views, steps)"""
        calendar = self.views.calendar
        assert calendar.country is not None
        starts, stops = calendar.periods(self.views.cutoffs[:, None] + 1 + np.arange(horizon))
        starts = starts - HOLIDAY_REACH
        stops = stops + HOLIDAY_REACH
        dates = holidays_between(calendar.country, starts.min(), stops.max()).dates
        return np.asarray(np.searchsorted(dates, stops) > np.searchsorted(dates, starts))

    @property
    def history(self) -> History:
        return History(self.panel, np.arange(len(self.panel)), self.views.lengths, self.views.trained)


def _replaced(rows: Ragged, cells: Bools, usual: Floats) -> Ragged:
    return rows.with_values(np.where(cells, rows.per_row(usual), rows.values))


def _usual(values: Floats, columns: tuple[Column, ...], lengths: Ints | None = None) -> Floats:
    """From (views, rows, columns) to each view's median, its commonest label, or a blank if that is the commonest."""
    usual = observed_quantiles(values.swapaxes(1, 2), (0.5,))[0]
    seen = ~np.isnan(values)
    for index, column in enumerate(columns):
        if column.categories:
            views, rows = np.nonzero(seen[..., index])
            labels = len(column.categories)
            codes = views * labels + values[views, rows, index].astype(np.int64)
            usual[:, index] = np.bincount(codes, minlength=len(values) * labels).reshape(-1, labels).argmax(axis=1)
    rows_seen = seen.sum(axis=1)
    row_counts = values.shape[1] if lengths is None else lengths[:, None]
    return np.where(2 * rows_seen < row_counts, np.nan, usual)
