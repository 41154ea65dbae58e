"""Everything that fitting a curve found, as plain data. Summaries, plots and the page are made from this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import final

from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.curves.model import Points


@final
@dataclass(frozen=True, eq=False)
class Estimates:
    x: Floats  # (rows, columns)
    estimate: Floats  # (rows,)
    bounds: Mapping[str, Floats]  # by the table's column names: "lo80", "hi80", ... or "q0.1", ...


@final
@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each point as estimated by a curve that was fitted without it."""

    method: str  # such as "leave-one-out" or "5-fold cross-validation"
    actual: Floats  # (rows,)
    estimates: Estimates
    # By model (the label, "straight-line", "mean"), then "rmse", "mae", and "coverage80"... in percent or NaN.
    scores: Mapping[str, Mapping[str, float]]


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class CurveFindings:
    source: str  # the file's name, or "the table"
    reading: str  # one line on what was read
    notes: tuple[str, ...]
    x_names: tuple[str, ...]
    y_name: str
    points: Points  # all that have every value, in the order of x
    label: str  # the model as the user typed it
    spec: str  # the model with every default written out
    shares: Mapping[str, float]  # the parts of an average and their weights, the largest first
    seed: int
    levels: tuple[float, ...]  # of the intervals, in percent; empty with quantiles or with none
    asked: Estimates  # the result's table
    # For each x column, a dense line over the data and what was asked, with the other columns at their medians.
    lines: tuple[Estimates, ...]
    held_out: HeldOut | None  # None where no scores were asked for
    networks: tuple[NetworkCard, ...]
