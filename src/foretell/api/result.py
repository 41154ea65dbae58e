"""What a forecast or a backtest returns."""

from __future__ import annotations

import os
from dataclasses import astuple, dataclass, fields
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, final, get_args

import pandas as pd

from foretell.api import frames
from foretell.errors import OptionError
from foretell.evaluate.backtest import By
from foretell.evaluate.findings import Findings
from foretell.evaluate.importance import Importance
from foretell.report.summary import summary
from foretell.report.text import model_name
from foretell.tables.table import Table
from foretell.tables.write import write_table

if TYPE_CHECKING:
    from foretell.api.forecaster import Forecaster  # only the type of a field: a Forecaster makes Results
    from foretell.report.draw.picture import Picture
    from foretell.report.kinds import Kind


@final
@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Tables come back in the library that the data came in, and in pandas for a file or an array."""

    findings: Findings
    table: Table  # what was read, with any subtotals as further series
    forecaster: Forecaster  # the trained model; after a backtest, the first model as trained on the training part

    @cached_property
    def frame(self) -> Any:
        """The forecast, or a backtest's forecasts beside the actual values."""
        return self.table.native(self.to_pandas())

    @cached_property
    def scores(self) -> Any:
        """Out-of-sample scores beside naive and seasonal naive, a row for each model. None without a backtest."""
        return self.scores_by("all") if self.findings.backtest else None

    @property
    def winner(self) -> str:
        """Of a backtest's models, the one that ranks first, by the name that it was given."""
        return self.findings.winner

    @cached_property
    def importance(self) -> Any:
        """For each covariate, the share by which held-out error rises when it is shuffled. None without a backtest."""
        if self.findings.backtest is None:
            return None
        columns = [field.name for field in fields(Importance)]
        return self.table.native(pd.DataFrame(map(astuple, self.findings.importances), columns=columns))

    @property
    def notes(self) -> tuple[str, ...]:
        return self.findings.notes

    @property
    def summary(self) -> str:
        """What was read, by what model it was forecast, and how well that did on held-out data."""
        return "\n".join(summary(self.findings))

    def scores_by(self, by: By, *, in_sample: bool = False) -> Any:
        """The scores for each cutoff, step ahead or series. `in_sample` gives those of the training part instead."""
        if by not in get_args(By):
            raise OptionError(f"Scores come by 'cutoff', 'step' or 'series', not by {by!r}.")
        backtest = self.findings.backtest
        if backtest and in_sample:
            backtest = backtest.training_fit
        if backtest is None:
            missing = "in-sample forecasts" if in_sample else "backtest"
            raise OptionError(f"This result has no {missing} to score.")
        return self.table.native(frames.score_frame(backtest, self.table, self.findings.output, by))

    def to_pandas(self) -> pd.DataFrame:
        findings = self.findings
        if findings.prediction is None and findings.backtest:
            return frames.backtest_frame(findings, self.table)
        return frames.forecast_frame(findings, self.table)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes `frame` as CSV, Parquet, JSON or a workbook, by the path's extension.

        A workbook has further sheets: the periods across, the scores and the notes.
        """
        from foretell.api.workbook import further_sheets

        name = "Forecast" if self.findings.prediction else "Backtest"
        write_table(self.to_pandas(), path, name, partial(further_sheets, self.findings, self.table))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves the trained model, for `foretell.load`."""
        self.forecaster.save(path)

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, kind: Kind | None = None, series: Any = None
    ) -> Picture:
        """The forecast or the backtest as a picture, which is written to `path` (.png or .svg) if there is one.

        `kind` is "forecast", "backtest", "errors", "season", "explanation", "importance", "training", "attention" or
        "network". `series` is an id or a target, or a list of them; without it, the largest few are drawn.
        """
        from foretell.report.plots import plot

        return plot(self.findings, kind, series).save(path)

    def report(self, path: str | os.PathLike[str], *, command: str = "") -> None:
        """Writes one HTML page that works offline: the forecast in plain words, the evidence and the reasons.

        `command` is shown as the way to repeat the run.
        """
        from foretell.report.page.forecast import page

        ids = self.table.panel.ids[self.findings.history.series]
        page(self.findings, self.to_pandas(), ids, command).save(path)

    def _backtest_scores(self) -> pd.DataFrame | None:
        """What a backtest shows in place of its table, under names short enough to leave room for the scores."""
        backtest = self.findings.backtest
        if self.findings.prediction or backtest is None:
            return None
        scores = frames.best_first(frames.score_frame(backtest, self.table, self.findings.output, "all"))
        return scores.assign(model=[model_name(model, backtest.models) for model in scores["model"]])

    def _repr_html_(self) -> str:
        from foretell.report.page.document import notebook

        scores = self._backtest_scores()
        shown = self.to_pandas() if scores is None else scores
        return notebook([*summary(self.findings), *self.notes], self.plot(), shown)

    def __repr__(self) -> str:
        scores = self._backtest_scores()
        shown = repr(self.frame) if scores is None else scores.to_string(index=False, float_format="{:,.6g}".format)
        return "\n".join([self.summary, *self.notes, shown])
