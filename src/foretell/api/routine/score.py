"""score, and its result."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack, final, get_args

import numpy as np
import pandas as pd

from foretell.api import frames
from foretell.api.options.keywords import check_keywords, read_options
from foretell.api.options.running import LONGEST_HORIZON, whole_number
from foretell.api.result import Result
from foretell.api.routine.review import Review
from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.history import History
from foretell.core.periods import Per
from foretell.errors import DataError, OptionError, counted, listed
from foretell.evaluate.scoring import ISSUED, Scorecard, actual_values, baseline_forecasts
from foretell.report import outcome
from foretell.tables.issued.reading import FORECAST, Issued, read_issued
from foretell.tables.issued.series import IssuedSeries, read_actuals
from foretell.tables.issued.times import Covered, Declared, covered_steps
from foretell.tables.journal import Journal
from foretell.tables.options import ReadKeywords
from foretell.tables.table import Table

if TYPE_CHECKING:
    from foretell.report.draw.picture import Picture


def score(
    forecast: Any,
    data: Any,
    *,
    per: Per | None = None,
    totals: bool = False,
    horizon: int | None = None,
    **keywords: Unpack[ReadKeywords],
) -> ScoreResult:
    """Sets a forecast that was made earlier beside the values that `data` now has, and beside the naive baselines.

    `forecast` is a file that was written with `write` or --out, such a table, or a `Result`. Where it does not show
    whether its rows are sums, `per`, or `totals` and `horizon`, say so as they did when it was made.
    """
    check_keywords(keywords, ReadKeywords)
    declared = _declared(per, totals, horizon)
    if isinstance(forecast, Result):
        declared = _as_made(forecast)
        forecast = forecast.to_pandas()
    journal = Journal()
    issued = read_issued(forecast, journal)
    table = read_actuals(data, read_options(keywords), issued)
    series = IssuedSeries.of(issued, table, journal)
    steps = covered_steps(issued, series, table, declared, journal)
    card = _scorecard(issued, series, steps, table)
    notes = (*table.reading_notes, *journal.notes, *_notes(card))
    return ScoreResult(table, replace(card, notes=notes), issued, series)


def _declared(per: Per | None, totals: bool, horizon: int | None) -> Declared:
    if per is not None and per not in get_args(Per):
        raise OptionError(f"--per {per!r} must be one of {listed(get_args(Per))}.")
    if per and totals:
        raise OptionError("Give --per or --totals, not both.")
    if totals and horizon is None:
        raise OptionError("A file of totals does not say how many steps each sums. Give the --horizon that made it.")
    steps = None if horizon is None else whole_number("horizon", horizon, 1, LONGEST_HORIZON)
    return Declared(per=per, totals=totals, horizon=steps)


def _as_made(result: Result) -> Declared:
    output = result.findings.output
    steps = result.findings.steps
    if output.totals and steps.wanted is not None and not steps.wanted.all():
        raise OptionError(
            "These totals are of only some of the steps ahead, and a score sums them all. Score the forecast that "
            "--totals adds up."
        )
    return Declared(per=output.per, totals=output.totals, horizon=steps.task.horizon)


def _scorecard(issued: Issued, series: IssuedSeries, steps: Covered, table: Table) -> Scorecard:
    panel = table.panel
    if steps.lasts.min() > panel.ends.max() or steps.firsts.max() < panel.starts.min():
        raise _nothing_to_score(issued, steps, table)
    ends = pd.Series(steps.lasts).groupby(series.of_rows).max().to_numpy()
    history = History.of(series.panel(panel, ends))
    tracks = series.of_rows.astype(np.int64) * history.width + series.targets
    card = Scorecard(
        source=issued.cells.source,
        data=table.source,
        reading=table.summary,
        notes=(),
        history=history,
        is_subtotal=series.is_subtotal,
        tracks=tracks,
        steps=steps,
        actual=actual_values(history, tracks, steps),
        forecasts={ISSUED: issued.values[FORECAST]} | baseline_forecasts(history, tracks, steps),
        intervals=issued.intervals,
    )
    if not card.counts.any():
        raise _nothing_to_score(issued, steps, table)
    return card


def _nothing_to_score(issued: Issued, steps: Covered, table: Table) -> DataError:
    panel = table.panel
    label = panel.calendar.label
    whole = " A sum needs a value for each of its steps." if steps.are_sums else ""
    return DataError(
        f"{table.source} has no value for any row of {issued.cells.source}: the data runs from "
        f"{label(int(panel.starts.min()))} to {label(int(panel.ends.max()))}, and the forecast from "
        f"{label(int(steps.firsts.min()))} to {label(int(steps.lasts.max()))}.{whole} "
        "Give data that covers the forecast."
    )


def _notes(card: Scorecard) -> list[str]:
    notes = []
    due = card.steps.lasts <= card.steps.lasts[card.rows].max()
    lacking = int((due & np.isnan(card.actual)).sum())
    if lacking:
        notes.append(
            f"Left out {counted(lacking, 'row')} for which a value is missing. If a time without a row is zero, give "
            "--gaps zero."
        )
    unrivalled = int((card.counts & np.isnan(card.forecasts["naive"])).sum())
    if unrivalled:
        notes.append(
            f"There is no baseline for {counted(unrivalled, 'row')}, since {card.data} has no value before the "
            "forecast. Give the earlier data too."
        )
    if card.is_subtotal.any():
        notes.append("The overall scores leave out the subtotals, which would count each series again.")
    if card.steps.per:
        notes.append(
            f"The baselines start before the first {card.steps.per}. If the forecast was made during it, it had a "
            "head start on them."
        )
    return notes


@final
@dataclass(frozen=True, eq=False, repr=False)
class ScoreResult(Review):
    """`frame` has the forecast's rows that now have a value, first those of the series that went most wrong."""

    findings: Scorecard
    _issued: Issued
    _series: IssuedSeries

    @property
    def notes(self) -> tuple[str, ...]:
        return self.findings.notes

    @property
    def summary(self) -> str:
        """The error, the bias and the coverage beside the baselines', and the series that went most wrong."""
        return "\n".join(outcome.summary(self.findings))

    @cached_property
    def scores(self) -> Any:
        """A row for the forecast and for each baseline, and for each target if there are several."""
        return self.scores_by("all")

    def scores_by(self, by: Literal["all", "step", "series"]) -> Any:
        """The scores for each step ahead, or for each series with the one that went most wrong first."""
        card = self.findings
        width = card.history.width
        targets = card.tracks % width
        if by == "series":
            series, shown_targets = np.divmod(card.worst_first, width)
            keys = self._series.ids.take(series).reset_index(drop=True)
            keys = frames.with_targets(keys, card.history.schema.targets, shown_targets)
            return self._scores(keys, card.tracks, card.worst_first, ~np.isnan(card.actual))
        if by not in ("all", "step"):
            raise OptionError(f"Scores come by 'step' or 'series', not by {by!r}.")
        groups = card.steps_ahead * width + targets if by == "step" else targets
        shown = np.unique(groups[card.counts])
        keys = pd.DataFrame({"step": shown // width} if by == "step" else {}, index=range(len(shown)))
        return self._scores(
            frames.with_targets(keys, card.history.schema.targets, shown % width), groups, shown, card.counts
        )

    def to_pandas(self) -> pd.DataFrame:
        card = self.findings
        rows = card.rows
        series, targets = np.divmod(card.tracks[rows], card.history.width)
        dated = frames.dated_on(self.table, card.steps.calendar)
        times = dated.times(self._series.in_data[series].clip(0), card.steps.ticks[rows])
        keys = self._series.ids.take(series).reset_index(drop=True).assign(**{self._issued.time: times})
        columns: dict[str, Any] = {name: values[rows] for name, values in self._issued.values.items()}
        columns |= {"actual": card.actual[rows], "error": card.errors[rows], "outside": _levels(card.outside[rows])}
        return frames.beside(frames.with_targets(keys, card.history.schema.targets, targets), columns)

    def plot(self, path: str | os.PathLike[str] | None = None, *, series: Any = None) -> Picture:
        """The forecast over what happened, written to `path` (.png or .svg) if there is one.

        `series` is an id or a target, or a list of them; without it, those that went most wrong are drawn.
        """
        from foretell.report.plots import plot_outcome

        return plot_outcome(self.findings, series).save(path)

    def report(self, path: str | os.PathLike[str], *, command: str = "") -> None:
        """Writes one HTML page that works offline. `command` is shown as the way to repeat the run."""
        from foretell.report.page.outcome import page

        page(self.findings, self.to_pandas(), command).save(path)

    def _scores(self, keys: pd.DataFrame, groups: Ints, shown: Ints, rows: Bools) -> Any:
        """`keys` has a row for each of the `shown` groups."""
        tables = []
        for model in self.findings.forecasts:
            scores = self.findings.scores(model, groups, int(groups.max()) + 1, rows)
            tables.append(frames.beside(keys, {"model": model} | {name: each[shown] for name, each in scores.items()}))
        return self.table.native(pd.concat(tables, ignore_index=True))


def _levels(levels: Floats) -> Any:
    """Whole numbers where they all are, with blanks."""
    return pd.Series(levels).convert_dtypes().array
