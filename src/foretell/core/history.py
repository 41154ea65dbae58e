"""What a model may see: series up to their cutoffs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats, Ints, first_positive
from foretell.core.arrays.ragged import Ragged
from foretell.core.calendar import Calendar
from foretell.core.panel import Column, Panel, Placing, Schema

# In standard deviations. A season that repeats exactly leaves rounding errors, which are no scale to divide by.
LEAST_SCALE = 1e-3


@final
class History:
    """Views of a panel, each one series up to one cutoff. Past a cutoff only the known-ahead columns can be read.

    To fit, a model gets one view of each series. To predict, it may get many, one for each cutoff of a backtest, and
    nothing is copied until it asks for values. Whatever a model learns about a single series at that point (a scale,
    smoothing weights) it learns from `training()`, so that a backtest trains once.

    A history comes from `History.of` or from another one, and no method moves a cutoff later. That is why this is not
    a dataclass, whose `replace` could, and why its arrays are read-only.
    """

    __slots__ = ("_lengths", "_panel", "_series", "_trained")

    def __init__(self, panel: Panel, series: Ints, lengths: Ints, trained: Ints) -> None:
        self._panel = panel
        self._series = series
        self._lengths = lengths
        self._trained = trained

    @staticmethod
    def of(panel: Panel) -> History:
        """Every series, whole."""
        return History(panel, np.arange(len(panel)), panel.lengths, panel.lengths)

    def __len__(self) -> int:
        return len(self._series)

    @property
    def series(self) -> Ints:
        """The panel's series that each view shows."""
        return _read_only(self._series)

    @property
    def lengths(self) -> Ints:
        """Each view's rows, up to and including its cutoff."""
        return _read_only(self._lengths)

    @property
    def trained(self) -> Ints:
        """The rows of each view's training part, which is the same for all views of a series."""
        return _read_only(self._trained)

    @property
    def schema(self) -> Schema:
        return self._panel.schema

    @property
    def calendar(self) -> Calendar:
        return self._panel.calendar

    @property
    def seasons(self) -> tuple[int, ...]:
        return self._panel.seasons

    @property
    def season(self) -> int:
        return self._panel.seasons[0]

    @property
    def width(self) -> int:
        """The number of targets."""
        return self._panel.targets.width

    @property
    def full_scale(self) -> Floats:
        """For each target, the value that means all of it, such as 100 for a percentage; infinity if none does."""
        return np.array(self._panel.full_scale or (np.inf,) * self.width)

    @property
    def is_regridded(self) -> bool:
        return self._panel.is_regridded

    @property
    def names(self) -> NDArray[np.str_]:
        return self._panel.names[self.series]

    @property
    def starts(self) -> Ints:
        """The tick of each view's first row."""
        return self._panel.starts[self.series]

    @property
    def cutoffs(self) -> Ints:
        """The tick of each view's last row."""
        return self.starts + self.lengths - 1

    @property
    def static(self) -> Floats:
        return self._panel.static[self.series]

    def window(self, lookback: int) -> Floats:
        """The targets' last rows, NaN before the series starts: (views, lookback, targets)."""
        return self._rows(self._panel.targets, lookback, 0)

    def past_window(self, lookback: int) -> Floats:
        return self._rows(self._panel.past, lookback, 0)

    def known_window(self, lookback: int, horizon: int) -> Floats:
        """The known-ahead columns on both sides of the cutoff: (views, lookback + horizon, columns)."""
        return self._rows(self._panel.known, lookback, horizon)

    def targets(self) -> Ragged:
        """Every row of every view. With many cutoffs, ask `training()` or `latest()` for this instead."""
        return self._spans(self._panel.targets, 0)

    def past(self) -> Ragged:
        return self._spans(self._panel.past, 0)

    def known(self, horizon: int = 0) -> Ragged:
        return self._spans(self._panel.known, horizon)

    def around_cutoff(self, back: Ints | int, ahead: int, *, known_ahead: bool = True) -> Ragged:
        """Targets, past and known columns side by side, from `back` rows before each cutoff to `ahead` after it."""
        panel = self._panel
        starts = self.lengths - back
        stops = self.lengths + ahead
        parts = [part.spans(self.series, starts, stops) for part in (panel.targets, panel.past, panel.known)]
        rows = parts[0].with_values(np.concatenate([part.values for part in parts], axis=1))
        hidden_columns = panel.targets.width + panel.past.width if known_ahead else rows.width
        future_rows = (rows.offsets[1:, None] - np.arange(1, ahead + 1)).ravel()
        rows.values[future_rows, :hidden_columns] = np.nan
        return rows

    def known_around_cutoff(self, back: Ints | int, ahead: int) -> Ragged:
        return self._panel.known.spans(self.series, self.lengths - back, self.lengths + ahead)

    def take(self, views: Ints | slice) -> History:
        return History(self._panel, self.series[views], self.lengths[views], self.trained[views])

    def batches(self, size: int) -> Iterator[History]:
        """The views in order, at most `size` at a time."""
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    def cut(self, views: Ints, lengths: Ints, trained: Ints) -> History:
        """These views again, with earlier cutoffs and training parts. Neither can move later."""
        most = self.lengths[views]
        return History(self._panel, self.series[views], np.clip(lengths, 0, most), np.clip(trained, 0, most))

    def rewound(self, steps: Ints) -> History:
        """Each view with its cutoff that many steps earlier, and the same training part."""
        return History(self._panel, self.series, np.clip(self.lengths - steps, 0, self.lengths), self.trained)

    def training(self) -> tuple[History, Ints]:
        """Each distinct series' training part, and for each view its index among them."""
        series, first, index = np.unique(self.series, return_index=True, return_inverse=True)
        return History(self._panel, series, self.trained[first], self.trained[first]), index

    def latest(self, *, whole_training: bool = False) -> tuple[History, Ints]:
        """Each distinct series up to its last cutoff here, and for each view its index among them.

        This serves one pass of a filter, whose state at each view's length is that view's. Cutoffs may lie inside the
        training part; `whole_training` then goes on to its end.
        """
        training, index = self.training()
        lengths = training.lengths.copy() if whole_training else np.zeros_like(training.lengths)
        np.maximum.at(lengths, index, self.lengths)
        return History(self._panel, training.series, lengths, training.trained), index

    def scale(self) -> Floats:
        """A positive size for each view's errors, from its training part: (views, targets).

        It is the scale of MASE wherever that is defined.
        """
        training, index = self.training()
        values = training.targets()
        scale = values.mean_change(self.season)
        if not (scale > 0).all():
            scale = first_positive(scale, values.mean_change(1), np.abs(values.mean()), 1.0)
        return np.asarray(np.maximum(scale, LEAST_SCALE * np.nan_to_num(values.std()))[index])

    def never_negative(self) -> Bools:
        """Whether each target has been zero or more all the way to the cutoff: (views, targets)."""
        return self._panel.first_negatives[self.series] >= self.lengths[:, None]

    def univariate(self) -> History:
        """Each target as a view of its own. `Forecast.regrouped` puts their forecasts together again."""
        series = (self.series[:, None] * self.width + np.arange(self.width)).ravel()
        return History(self._panel.univariate, series, self.lengths.repeat(self.width), self.trained.repeat(self.width))

    def compact(self) -> History:
        """The same views over a panel of their series alone, which is cheap to send to another process."""
        series, index = np.unique(self.series, return_inverse=True)
        if len(series) == len(self._panel):
            return self
        return History(self._panel.take(series), index, self.lengths, self.trained)

    def mapped(self, function: Callable[..., Floats], *parameters: Floats) -> History:
        """The targets passed through an element-wise function, with parameters shaped (views, targets)."""
        history = self.compact()
        targets = history._panel.targets
        first = np.unique(history.series, return_index=True)[1]
        values = function(targets.values, *(targets.per_row(parameter[first]) for parameter in parameters))
        return history._with_columns(targets=targets.with_values(values))

    def with_targets(self, targets: Ragged, index: Ints) -> History:
        """View `i` shows `targets[index[i]]` in place of its own, from the same start and beside the same columns.

        Views of one series may be given different targets. Every one of `targets` is for some view.
        """
        first = np.unique(index, return_index=True)[1]
        panel = self._panel.take(self.series[first])
        aligned = targets.spans(np.arange(len(panel)), np.zeros_like(panel.lengths), panel.lengths)
        return History(replace(panel, targets=aligned), index, self.lengths, self.trained)

    def regridded(self, calendar: Calendar, placed: Placing) -> History:
        """The same views on another grid of time. `placed` gets series as `training()` numbers them."""
        history = self.compact()
        panel = history._panel.regridded(calendar, placed)

        def moved(lengths: Ints) -> Ints:
            """Up to the last row before each length that is kept."""
            last = history.starts + lengths - 1
            places, kept = placed(history.series, last)
            while not kept.all():
                last = last - ~kept
                places, kept = placed(history.series, last)
            return np.maximum(places - panel.starts[history.series] + 1, 0)

        return History(panel, history.series, moved(history.lengths), moved(history.trained))

    def with_only(self, names: Collection[str]) -> History:
        """Without holidays, or any covariate but these."""
        return History(self._panel.with_only(names), self.series, self.lengths, self.trained)

    def with_past(self, names: tuple[str, ...], function: Callable[[Floats, Floats], Floats]) -> History:
        """More past columns, each row of which is a function of that row's targets and past columns."""
        panel = self._panel
        values = np.column_stack([panel.past.values, function(panel.targets.values, panel.past.values)])
        schema = replace(panel.schema, past=(*panel.schema.past, *map(Column, names)))
        return self._with_columns(past=panel.past.with_values(values), schema=schema)

    def with_known(self, function: Callable[[Ints], tuple[Column, Floats]], horizon: int) -> History:
        """One more known-ahead column, a function of the ticks, up to `horizon` steps past each series' end."""
        history = self.compact()
        panel = history._panel
        known = panel.known.spans(np.arange(len(panel)), np.zeros_like(panel.lengths), panel.lengths + horizon)
        ticks, index = np.unique(known.positions() + known.per_row(panel.starts), return_inverse=True)
        column, values = function(ticks)
        known = known.with_values(np.column_stack([known.values, values[index]]))
        schema = replace(panel.schema, known=(*panel.schema.known, column))
        return history._with_columns(known=known, schema=schema)

    def shuffled(self, name: str, rng: np.random.Generator) -> History:
        """One covariate's values in a random order: within each series, or if it is static, among the series.

        Gaps stay where they are. This is for measuring a fitted model, never for fitting one.
        """
        history = self.compact()
        panel = history._panel
        names = {role: [column.name for column in getattr(panel.schema, role)] for role in ("known", "past", "static")}
        role = next(role for role in names if name in names[role])
        block = Ragged(panel.static, np.array([0, len(panel)])) if role == "static" else getattr(panel, role)
        values = block.values.copy()
        column = names[role].index(name)
        rows = np.flatnonzero(~np.isnan(values[:, column]))
        order = np.argsort(block.owners()[rows] + rng.random(len(rows)))
        values[rows, column] = values[rows[order], column]
        return history._with_columns(**{role: values if role == "static" else block.with_values(values)})

    def _with_columns(self, **fields: Any) -> History:
        return History(replace(self._panel, **fields), self.series, self.lengths, self.trained)

    def _rows(self, values: Ragged, lookback: int, horizon: int) -> Floats:
        return values.at(self.series[:, None], self.lengths[:, None] + np.arange(-lookback, horizon))

    def _spans(self, values: Ragged, horizon: int) -> Ragged:
        stops = self.lengths + horizon
        if np.array_equal(stops, values.lengths) and np.array_equal(self.series, np.arange(len(values))):
            return values
        return values.spans(self.series, np.zeros_like(stops), stops)


def _read_only(array: Ints) -> Ints:
    view = array.view()
    view.flags.writeable = False
    return view
