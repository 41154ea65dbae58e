"""The sheets that follow the table in a workbook: the periods across, the scores and the notes."""

from __future__ import annotations

import numpy as np
import pandas as pd

from foretell.api import frames
from foretell.core.arrays import Floats, Ints
from foretell.evaluate.findings import Findings
from foretell.report.summary import summary
from foretell.tables.table import Table
from foretell.tables.write.workbook import Across, Sheet, Text

# The actual values shown are a season's, so that each forecast has its like to compare with, within these limits.
FEWEST_ACTUALS = 3
MOST_ACTUALS = 53
# Beyond these nobody would read across, and the file would be slow to write and to open.
MOST_PERIODS = 1000
MOST_CELLS = 2_000_000


def further_sheets(findings: Findings, table: Table) -> dict[str, Sheet]:
    sheets: dict[str, Sheet] = {}
    lines = [line.strip() for line in summary(findings)]
    notes = list(findings.notes)
    if findings.prediction:
        across = _across(findings, table)
        if across is None:
            notes.append("There are too many periods or series to set the periods across a sheet.")
        else:
            sheets["By period"] = across
    if findings.backtest:
        overall = frames.score_frame(findings.backtest, table, findings.output, "all")
        sheets["Scores"] = overall
        by_series = frames.score_frame(findings.backtest, table, findings.output, "series")
        if len(overall) < len(by_series) and by_series.size <= MOST_CELLS:
            sheets["Scores by series"] = by_series
    return sheets | {"Notes": Text({"Summary": lines, "Notes": notes})}


def _across(findings: Findings, table: Table) -> Across | None:
    """A row for each series and target. None if that would be too large."""
    history = findings.history
    assert findings.prediction is not None and findings.wanted is not None
    past = _actual_steps(findings)
    steps = np.concatenate([past, np.arange(1, findings.task.horizon + 1)])
    actual = history.window(1 - int(past[0]))[:, past - past[0]]
    forecast = np.where(findings.wanted[..., None], findings.prediction.point(findings.output.point), np.nan)
    values = np.concatenate([actual, forecast], axis=1)

    # A time may be past for one series and ahead for another, and then gets a column in each part.
    views, places = np.nonzero(~np.isnan(values).all(axis=2))
    cells = np.column_stack([steps[places] > 0, history.cutoffs[views] + steps[places]])
    periods, firsts, columns = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    if len(periods) > MOST_PERIODS or len(periods) * len(history) * history.width > MOST_CELLS:
        return None
    grid: Floats = np.full((len(history), history.width, len(periods)), np.nan)
    grid[views, :, columns] = values[views, places]
    is_ahead, ticks = periods.T

    subtotals = np.zeros(len(history), bool) if findings.hierarchy is None else findings.hierarchy.is_subtotal
    return Across(
        keys=_row_names(findings, table),
        periods=frames.dated_on(table, history.calendar).times(history.series[views[firsts]], ticks),
        months=history.calendar.every if history.calendar.unit == "month" else 0,
        values=grid.reshape(-1, len(periods)),
        parts=_part_names(findings, int(np.sum(is_ahead == 0))),
        is_subtotal=subtotals.repeat(history.width),
    )


def _actual_steps(findings: Findings) -> Ints:
    """Counted from the cutoff, which is 0. Moving sums are taken a horizon apart, so that none overlaps another."""
    if findings.output.totals:
        return 1 - findings.steps.task.horizon * np.arange(FEWEST_ACTUALS, 0, -1)
    count = int(np.clip(findings.history.season, FEWEST_ACTUALS, MOST_ACTUALS))
    return np.arange(1 - count, 1)


def _row_names(findings: Findings, table: Table) -> pd.DataFrame:
    keys = frames.series_keys(table, findings.history)
    return keys if len(keys.columns) else pd.DataFrame({"target": findings.history.schema.targets})


def _part_names(findings: Findings, actual_count: int) -> dict[int, str]:
    """By the column at which each starts."""
    return {0: "Actual", actual_count: f"Forecast ({findings.output.point})"}
