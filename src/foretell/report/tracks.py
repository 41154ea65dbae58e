"""A run's series, one for each id and target: their names, their sizes and their numbers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, observed_mean
from foretell.core.history import History
from foretell.evaluate.findings import Findings
from foretell.report.past import Past, in_rows
from foretell.report.text import Range, table_ranges, usual_precision

TOTAL = "Total"
# A track's size is taken over a season, but over enough steps to be steady and few enough to be recent.
_FEWEST_SIZE_STEPS = 12
_MOST_SIZE_STEPS = 400


@final
@dataclass(frozen=True, eq=False)
class Ahead:
    """The table's rows for some tracks. Arrays are (tracks, steps), and a track that has fewer steps ends with NaN."""

    ticks: Floats
    columns: dict[str, Floats]  # "forecast" and then the quantiles, by the table's names
    paths: Floats  # (tracks, steps, paths)
    places: Ints  # (tracks,) of the last digit, wherever one of a track's values is written

    @property
    def values(self) -> Floats:
        """(tracks, steps, columns)"""
        return np.stack(list(self.columns.values()), axis=-1)


@final
@dataclass(frozen=True, eq=False)
class Tracks:
    """Track `i * targets + t` is target `t` of the history's view `i`."""

    findings: Findings

    def __len__(self) -> int:
        return len(self.past)

    @cached_property
    def names(self) -> list[str]:
        """The table's, but that a grand total is called so."""
        names = list(self.past.names)
        targets = self.findings.history.schema.targets
        for track, target in zip(self.grand_totals.tolist(), targets, strict=False):
            names[track] = TOTAL if len(targets) == 1 else f"{TOTAL} / {target}"
        return names

    @property
    def grand_totals(self) -> Ints:
        """A track for each target, with subtotals."""
        history = self.findings.history
        hierarchy = self.findings.hierarchy
        if hierarchy is None:
            return np.empty(0, np.int64)
        return np.flatnonzero((history.series == hierarchy.total).repeat(history.width))

    @property
    def ranges(self) -> list[Range]:
        output = self.findings.output
        return table_ranges(output.levels, output.quantiles)

    @property
    def recent_steps(self) -> int:
        """A season or so."""
        return int(np.clip(self.findings.history.season, _FEWEST_SIZE_STEPS, _MOST_SIZE_STEPS))

    @cached_property
    def recent(self) -> Floats:
        """(tracks, steps)"""
        return self._known.window(self.recent_steps).swapaxes(1, 2).reshape(len(self), -1)

    @cached_property
    def ranked(self) -> Ints:
        """Any grand total, and then the largest. One table's columns may be in any units, so they keep their order."""
        findings = self.findings
        if findings.in_steps:  # a sum is a gap if any of its values is
            return Tracks(findings.in_steps).ranked
        if len(findings.history) == 1:
            return np.arange(len(self))
        sizes = np.nan_to_num(observed_mean(np.abs(self.recent), axis=1))
        sizes[self.grand_totals] = np.inf
        return np.argsort(-sizes, kind="stable")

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

    def find(self, wanted: object) -> Ints:
        return self.past.find(wanted, self.ranked)

    def place(self, track: int) -> tuple[int, int]:
        """Its view and its target."""
        return divmod(int(track), self.findings.history.width)

    def series_of(self, track: int) -> int:
        """Its series in the panel, which is how a backtest knows it."""
        view, _ = self.place(track)
        return int(self.findings.history.series[view])

    def values(self, track: int) -> tuple[Ints, Floats]:
        """Its past: ticks and values."""
        return self.past.values(track)

    def ahead(self, chosen: Ints, paths: int = 0) -> Ahead:
        """Only the steps that were asked for, and up to so many of any paths."""
        findings = self.findings
        output = findings.output
        assert findings.prediction is not None and findings.wanted is not None
        views, targets = np.divmod(chosen, findings.history.width)
        distinct, index = np.unique(views, return_inverse=True)
        prediction = findings.prediction.take(distinct)
        rows, steps = np.nonzero(findings.wanted[views])

        def tabled(values: Floats) -> Floats:
            return in_rows(rows, len(chosen), values[index[rows], steps, targets[rows]])

        point = tabled(prediction.point(output.point))
        quantiles = np.moveaxis(tabled(prediction.at(list(output.columns.values()))), -1, 0)
        return Ahead(
            ticks=in_rows(rows, len(chosen), findings.history.cutoffs[views[rows]] + 1 + steps),
            columns={"forecast": point} | dict(zip(output.columns, quantiles, strict=True)),
            paths=np.empty((*point.shape, 0)) if prediction.paths is None else tabled(prediction.paths[..., :paths]),
            places=usual_precision(self.recent[chosen], point, *quantiles),
        )

    @cached_property
    def past(self) -> Past:
        return Past(self._known)

    @cached_property
    def _known(self) -> History:
        """Moving sums run on as a gap, to where the one that is forecast ends. This is without that gap."""
        history = self.findings.history
        if not self.findings.output.totals:
            return history
        return history.rewound(history.lengths - self.findings.steps.history.lengths)

    @cached_property
    def _tested_series(self) -> Ints:
        backtest = self.findings.backtest
        return np.unique(backtest.split.views.series) if backtest else np.empty(0, np.int64)
