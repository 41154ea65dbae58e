"""From the options that ask for sums or paths to findings that are of those."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, final

import numpy as np

from foretell.api.gathering import scale_notes
from foretell.api.options.keywords import read_options
from foretell.api.options.running import MOST_FORECAST_VALUES
from foretell.core.arrays import Bools
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.periods import Per, most_steps, period_calendar, period_ticks
from foretell.core.task import Task
from foretell.errors import OptionError, counted, listed
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings, Output
from foretell.evaluate.sums import summed_backtest, summed_validation
from foretell.predict.learning import Validation
from foretell.predict.sums.past import summed_panel, summed_views
from foretell.predict.sums.spans import LEFT_OUT, Spans
from foretell.predict.sums.summing import Summing, summed
from foretell.tables.read import read_table
from foretell.tables.subtotals import with_parent_ids, with_subtotals
from foretell.tables.table import Table


def read_to_train(data: Any, keywords: Mapping[str, Any], future: Any = None) -> Table:
    options = read_options(keywords)
    if not keywords.get("subtotals") or options.id:
        return read_table(data, options, future=future, compact=True)
    # A stretch to ignore names its series by all the ids, so it waits until those are known.
    return with_parent_ids(read_table(data, replace(options, ignore=()), future=future), options.ignore)


@final
@dataclass(frozen=True, eq=False)
class Plan:
    as_read: Table
    table: Table  # what the model sees, which has a series for each subtotal
    summing: Summing

    @staticmethod
    def of(as_read: Table, output: Output) -> Plan:
        if output.per:
            _check_period(as_read, output.per)
        table, hierarchy = with_subtotals(as_read) if output.subtotals else (as_read, None)
        over = "horizon" if output.totals else output.per
        summing = Summing(over=over, hierarchy=hierarchy, paths=output.paths, intervals=bool(output.columns))
        return Plan(as_read, table, summing)

    @property
    def hierarchy(self) -> Hierarchy | None:
        return self.summing.hierarchy

    def spans(self, wanted: Bools) -> Spans:
        """Refuses, before anything is trained, a request that would give no row or too many."""
        history = self.table.outlook.history
        spans = Spans.of(history, wanted, self.summing.over)
        per = spans.over
        if per is not None and per != "horizon" and not spans.count:
            raise OptionError(
                f"A horizon of {counted(wanted.shape[1], history.calendar.period)} does not reach the end of a "
                f"{per}, so --per has nothing to add up. Give --horizon {_steps_to_finish(history, per)} or more, or a "
                "shorter period."
            )
        self.check_paths(len(history) * spans.count * history.width)
        return spans

    def check_paths(self, values: int) -> None:
        if values * self.summing.paths > MOST_FORECAST_VALUES:
            raise OptionError(
                f"That is {values * self.summing.paths:,} values of paths, and the limit is {MOST_FORECAST_VALUES:,}. "
                "Lower --paths or --horizon."
            )

    def of_forecast(self, steps: Findings, spans: Spans, task: Task, validation: Validation | None = None) -> Findings:
        """From the findings of single steps to those of what was asked for."""
        assert steps.prediction is not None
        summing = self.summing
        prediction = summed(steps.prediction, steps.history, spans, steps.predictor.dependence, summing, task)
        if not summing.adds_up:
            return replace(steps, prediction=prediction)
        notes = _span_notes(steps, spans)
        backtest = None
        if steps.backtest and validation:
            backtest = summed_validation(steps.label, validation, self.table.panel, summing, task, steps.output.limits)
            if backtest is None:
                notes.append("There are no scores, since the held-out part has no whole sum without a missing value.")
        sums = summed_panel(self.table.outlook.panel, summing, task.horizon)
        return replace(
            self._of_sums(steps, spans.count, backtest, notes),
            history=summed_views(sums, steps.history, spans),
            prediction=prediction,
            wanted=steps.wanted if summing.over is None else spans.given,
        )

    def of_backtest(self, steps: Findings, task: Task) -> Findings:
        assert steps.backtest is not None
        summing = self.summing
        if not (summing.adds_up or summing.paths):
            return steps
        backtest = summed_backtest(steps.backtest, self.table.panel, summing, task)
        if backtest is None:
            raise OptionError(
                "No forecast of this backtest covers a whole sum without a missing value, so there is nothing to "
                "score. Raise --horizon or --test-size; or if a time without a row is zero, give --gaps zero."
            )
        if not summing.adds_up:
            return replace(steps, backtest=backtest)
        history = History.of(summed_panel(self.table.panel, summing, task.horizon))
        return replace(self._of_sums(steps, backtest.split.horizon, backtest, []), history=history)

    def _of_sums(self, steps: Findings, horizon: int, backtest: Backtest | None, notes: list[str]) -> Findings:
        calendar = steps.history.calendar
        per = steps.output.per
        if per and per != "week" and calendar.unit == "week":
            notes = [*notes, f"Each {calendar.period} counts whole in the {per} that its date lies in."]
        return replace(
            steps,
            reading=self.as_read.summary,
            notes=(*steps.notes, *notes, *(scale_notes(backtest) if backtest else ())),
            task=replace(steps.task, horizon=horizon),
            backtest=backtest,
            in_steps=steps,
        )


def _check_period(table: Table, per: Per) -> None:
    calendar = table.panel.calendar
    if not calendar.dated:
        raise OptionError(f"{table.source} has no dates, so it has no {per}s. Use --totals, or give --time.")
    if calendar.duration > period_calendar(calendar, per).duration:
        raise OptionError(
            f"--per {per} is shorter than a step of {table.source}, which is {calendar.name}. Choose a longer period."
        )
    if table.anchors is not None:
        raise OptionError(
            f"{table.source}: the series are dated on different days, so --per cannot place them alike. Date them "
            "alike, or use --totals."
        )


def _steps_to_finish(history: History, per: Per) -> int:
    """The period that the latest series' next step lies in."""
    ticks = history.cutoffs.max() + 1 + np.arange(most_steps(history.calendar, per))
    periods = period_ticks(history.calendar, ticks, per)
    return int(np.sum(periods == periods[0]))


def _span_notes(steps: Findings, spans: Spans) -> list[str]:
    """On the periods at the two ends of the horizon."""
    per = steps.output.per
    history = steps.history
    if per is None or steps.wanted is None:
        return []
    calendar = history.calendar
    notes = []
    upcoming = period_ticks(calendar, history.cutoffs + 1, per)
    is_begun = (period_ticks(calendar, history.cutoffs, per) == upcoming) & spans.given[:, 0]
    if is_begun.any():
        notes.append(f"The first {per} is already begun, so its sum counts the actual values so far.")
    if (is_begun & (period_ticks(calendar, history.starts.min(keepdims=True) - 1, per) == upcoming)).any():
        notes.append(f"The data starts inside that {per}, so its sum lacks what came before.")
    has_gap = spans.has_gap.any(axis=1) & is_begun
    if has_gap.any():
        whose = f", for {listed(history.names[has_gap], 3)}" if history.schema.ids else ""
        notes.append(
            f"Values are missing from that {per}{whose}. Those of a season earlier, or else the latest, stand in, and "
            "the intervals do not allow for that."
        )
    unused = int(np.max(np.sum(steps.wanted & (spans.sums == LEFT_OUT), axis=1)))
    if unused:
        notes.append(
            f"Left out the last {counted(unused, calendar.period)} of the horizon, which do not finish a {per}."
        )
    return notes
