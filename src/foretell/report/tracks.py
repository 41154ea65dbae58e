"""A run's series, one for each id and target: their names, their sizes and their numbers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, observed_mean
from foretell.evaluate.findings import Findings
from foretell.predict.prediction import Prediction
from foretell.report.past import Past

# A track's size is taken over a season, but over enough steps to be steady and few enough to be recent.
_FEWEST_SIZE_STEPS = 12
_MOST_SIZE_STEPS = 400


@final
@dataclass(frozen=True, eq=False)
class Tracks:
    """Track `i * targets + t` is target `t` of the history's view `i`."""

    findings: Findings

    def __len__(self) -> int:
        return len(self._past)

    @property
    def names(self) -> list[str]:
        return self._past.names

    @cached_property
    def sizes(self) -> Floats:
        """The mean absolute value over the last season or so."""
        history = self.findings.history
        recent = history.window(int(np.clip(history.season, _FEWEST_SIZE_STEPS, _MOST_SIZE_STEPS)))
        return np.nan_to_num(observed_mean(np.abs(recent), axis=1)).ravel()

    @cached_property
    def ranked(self) -> Ints:
        """The largest first. Columns of one table may be in any units, so they keep their order."""
        if self.findings.in_steps:  # a sum is a gap if any of its values is
            return Tracks(self.findings.in_steps).ranked
        return np.argsort(-self.sizes, kind="stable") if len(self.findings.history) > 1 else np.arange(len(self))

    @cached_property
    def tested(self) -> Ints:
        """The tracks that the backtest holds, in the order of its scores by series."""
        history = self.findings.history
        return np.flatnonzero(np.isin(history.series, self._tested_series).repeat(history.width))

    @cached_property
    def scored(self) -> Bools:
        """Which of the backtest's scores by series are of these tracks, and not of a series that is not forecast."""
        history = self.findings.history
        return np.isin(self._tested_series, history.series).repeat(history.width)

    @cached_property
    def total(self) -> tuple[Ints, Floats] | None:
        """The ticks and values of all series added up, where they are of one quantity and end together.

        Sums have none: with subtotals the total is a track itself, and sums over steps may have gaps.
        """
        history = self.findings.history
        if self.findings.in_steps or len(history) == 1 or history.width > 1 or np.ptp(history.cutoffs):
            return None
        values = self._past.rows.filled()
        first = int(history.starts.min())
        places = (history.starts - first)[values.owners()] + values.positions()
        sums = np.bincount(places, np.nan_to_num(values.values[:, 0])).astype(float)
        return first + np.arange(len(sums)), sums

    def is_grand_total(self, track: int) -> bool:
        hierarchy = self.findings.hierarchy
        return hierarchy is not None and self.series_of(track) == hierarchy.total

    def expected_total(self) -> Floats:
        """What follows `total`, step by step. Means add up, as medians do not."""
        assert self.findings.prediction is not None
        return np.asarray(self.findings.prediction.point("mean").sum(axis=(0, 2)))

    def find(self, wanted: object) -> Ints:
        return self._past.find(wanted, self.ranked)

    def place(self, track: int) -> tuple[int, int]:
        """Its view and its target."""
        return divmod(int(track), self.findings.history.width)

    def series_of(self, track: int) -> int:
        """Its series in the panel, which is how a backtest knows it."""
        view, _ = self.place(track)
        return int(self.findings.history.series[view])

    def past(self, track: int) -> tuple[Ints, Floats]:
        """Its ticks and its values."""
        ticks, values = self._past.values(track)
        if not self.findings.output.totals:
            return ticks, values
        # Moving sums run on as a gap, to where the one that is forecast ends.
        view, _ = self.place(track)
        length = self.findings.steps.history.lengths[view]
        return ticks[:length], values[:length]

    def ahead(self, track: int) -> tuple[Ints, Prediction]:
        """The ticks that are forecast, and the prediction of its series alone."""
        series, _ = self.place(track)
        prediction = self.findings.prediction
        assert prediction is not None
        start = self._past.starts[series] + self._past.rows.lengths[series]
        return start + np.arange(prediction.forecast.horizon), self.own(prediction, track)

    def own(self, prediction: Prediction, track: int) -> Prediction:
        """The part of a prediction of every series that is the track's own series."""
        series, _ = self.place(track)
        return prediction.take(np.array([series]))

    @cached_property
    def _tested_series(self) -> Ints:
        backtest = self.findings.backtest
        return np.unique(backtest.split.views.series) if backtest else np.empty(0, np.int64)

    @cached_property
    def _past(self) -> Past:
        return Past(self.findings.history)
