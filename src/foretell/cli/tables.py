"""Results, scores and weights as tables for the terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
import pandas as pd

from foretell.cli.screen import console, escaped, grid, show, write_lines
from foretell.core.arrays import Floats
from foretell.core.text.decimals import FIGURES, decimals_for
from foretell.evaluate.findings import Findings
from foretell.tables.write.columns import iso_times

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.table import Table

    from foretell.api.result import Result
    from foretell.api.routine.score import ScoreResult

# About a screenful. A longer table keeps its two ends, and more windows are not shown one by one.
MOST_ROWS = 60
ROWS_AT_EACH_END = 12
MOST_WINDOWS = 50

# In cells. A narrower chart shows no shape, and a wider one is too flat for its height.
_NARROWEST_CHART = 30
_WIDEST_CHART = 64
_GAP = 3

_HEADINGS = {
    "mse": "MSE",
    "rmse": "RMSE",
    "mae": "MAE",
    "smape": "sMAPE",
    "mase": "MASE",
    "quantile_loss": "Q-loss",
    "wape": "% error",
    "bias": "bias",
    "bias_percent": "% bias",
}


def tidy(frame: pd.DataFrame, stream: TextIO, blank: str = "") -> Table:
    """A long table keeps its two ends."""
    long = len(frame) > MOST_ROWS
    shown = frame.take(np.r_[:ROWS_AT_EACH_END, -ROWS_AT_EACH_END:0]) if long else frame
    rows = list(zip(*(_cells(column, blank) for _, column in shown.items()), strict=True))
    if long:
        rows.insert(ROWS_AT_EACH_END, ("...",) * frame.shape[1])
    numeric = [dtype.kind in "iufM" for dtype in frame.dtypes]  # whole numbers, floats and times
    return grid(list(map(str, frame.columns)), rows, numeric, stream)


def with_chart(frame: pd.DataFrame, findings: object) -> RenderableType:
    """A forecast of single steps gets a small chart: beside its table where there is room, and otherwise under it."""
    table = tidy(frame, sys.stdout)
    if not isinstance(findings, Findings) or findings.prediction is None or findings.output.totals:
        return table
    from rich.columns import Columns
    from rich.console import Group

    from foretell.report.draw.terminal import sketch
    from foretell.report.plots import lead_chart

    screen = console(sys.stdout)
    chart = lead_chart(findings)
    room = screen.width - screen.measure(table).maximum - _GAP
    beside = room >= _NARROWEST_CHART
    width = min(room if beside else screen.width, _WIDEST_CHART)
    drawn = Group(escaped(chart.title)[:width], sketch(chart, width, ascii_only=screen.options.ascii_only))
    return Columns([table, drawn], padding=(0, _GAP)) if beside else Group(table, "", drawn)


def show_scores(result: Result, *, windows: bool = True) -> None:
    """A backtest's models beside the baselines."""
    from foretell.api.frames import best_first

    backtest = result.findings.backtest
    assert backtest is not None
    sections = {"Scores out of sample:": _headed(_short_names(best_first(result.scores)))}
    if windows and 1 < backtest.cutoff_count <= MOST_WINDOWS and backtest.steps.horizon > 1:
        sections["RMSE of each window, by cutoff:"] = _side_by_side(_short_names(result.scores_by("cutoff")))
    if backtest.training_fit:
        fit = _short_names(best_first(result.scores_by("all", in_sample=True)))
        sections["Scores in sample, on the training part (not the accuracy to expect):"] = _headed(fit)
    for title, frame in sections.items():
        write_lines(["", title], sys.stderr)
        show(tidy(frame, sys.stderr, "undefined"), sys.stderr)


def show_outcome(result: ScoreResult) -> None:
    """An issued forecast beside the baselines that had a history."""
    scores = result.scores[result.scores["rows"] > 0]
    write_lines([""], sys.stderr)
    show(tidy(_headed(scores), sys.stderr), sys.stderr)


def weights_text(weights: dict[str, Floats]) -> Iterator[str]:
    """Every number, in as many digits as tell it apart."""
    for name, array in weights.items():
        yield from ("", f"{name} {array.shape}")
        text = np.array2string(array, max_line_width=120, threshold=sys.maxsize, floatmode="unique", sign=" ")
        yield from text.splitlines()


def _short_names(scores: pd.DataFrame) -> pd.DataFrame:
    """Long specs are cut down, unless two would then look alike."""
    from foretell.report.text import model_name

    labels = list(scores["model"].unique())
    names = {label: model_name(label, labels) for label in labels}
    if len(set(names.values())) < len(names):
        return scores
    return scores.assign(model=scores["model"].map(names))


def _headed(scores: pd.DataFrame) -> pd.DataFrame:
    held = {name: f"% in {name.removeprefix('coverage')}" for name in scores.columns if name.startswith("coverage")}
    kept = scores[[name for name in ("target", "model", "rows", *_HEADINGS, *held) if name in scores]]
    rounded = kept.round(dict.fromkeys(held, 0)).astype(dict.fromkeys(held, "Int64"))
    return rounded.rename(columns=_HEADINGS | held)


def _side_by_side(windows: pd.DataFrame) -> pd.DataFrame:
    errors = {str(model): rows["rmse"] for model, rows in windows.groupby("model", sort=False)}
    cutoffs = _cells(windows["cutoff"].iloc[: len(windows) // len(errors)], "")
    columns = {model: [*values, values.mean()] for model, values in errors.items()}
    return pd.DataFrame({"cutoff": [*cutoffs, "mean"], **columns})


def _cells(column: pd.Series[Any], blank: str) -> list[str]:
    if column.dtype.kind == "M":
        return [text or blank for text in iso_times(column).to_pylist()]
    if column.dtype.kind == "f":
        form = _number_format(column.to_numpy(float))
        return [blank if pd.isna(value) else format(value, form) for value in column]
    return [blank if pd.isna(value) else str(value) for value in column]


def _number_format(values: Floats) -> str:
    """One number of decimals for a whole column."""
    decimals = decimals_for(values)
    return f".{FIGURES - 1}e" if decimals is None else f"z,.{decimals}f"
