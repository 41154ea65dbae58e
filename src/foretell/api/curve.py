"""fit_curve, and what it returns."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack, final

import numpy as np
import pandas as pd

from foretell.api.frames import free_name
from foretell.api.options.keywords import RunKeywords, check_keywords, only
from foretell.api.options.output import choose_output
from foretell.api.options.running import running
from foretell.catalog import parse
from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.curves import words
from foretell.curves.findings import CurveFindings, Estimates, HeldOut
from foretell.curves.fitting import Estimator, Recipe, hold_out
from foretell.curves.model import CurveModel, Points
from foretell.curves.reading import Reading, read_points
from foretell.errors import OptionError
from foretell.tables.options import CellKeywords, ReadOptions
from foretell.tables.write import write_table

if TYPE_CHECKING:
    from foretell.report.draw.picture import Picture

LINE_POINTS = 200  # enough for a drawn line to look smooth
_LARGEST_EXACT_INTEGER = 2**53  # of a float64


class CurveKeywords(CellKeywords, RunKeywords, total=False):
    pass


@final
@dataclass(frozen=True, eq=False, repr=False)
class CurveResult:
    """Tables come back in the library that the data came in, and in pandas for a file or an array."""

    findings: CurveFindings
    _reading: Reading
    _estimator: Estimator
    _hold_out: Callable[[], HeldOut]

    @cached_property
    def frame(self) -> Any:
        """The x columns, `estimate` and the intervals."""
        return self._reading.native(self.to_pandas())

    @cached_property
    def scores(self) -> Any:
        """Out-of-sample scores beside a straight line and the mean. If the fit left them out, they are taken now."""
        held_out = self.findings.held_out or self._hold_out()
        rows = [{"model": model, **scores} for model, scores in held_out.scores.items()]
        return self._reading.native(pd.DataFrame(rows))

    @property
    def notes(self) -> tuple[str, ...]:
        return self.findings.notes

    @property
    def summary(self) -> str:
        """What was read, what was fitted, and how well that did on points left out."""
        return "\n".join(words.summary(self.findings))

    @property
    def networks(self) -> tuple[NetworkCard, ...]:
        """A network's layers, weights and training log. The default curve has none."""
        return self.findings.networks

    def predict(self, at: Any) -> Any:
        """A table like `frame` for other places, with no new fit. It warns of places outside the data."""
        with running(1, {}):
            places, _ = self._reading.places(at)
            asked = self._estimator.at(places)
        for note in words.place_notes(asked, self.findings.points, self.findings.x_names, -np.inf):
            warnings.warn(note, stacklevel=2)
        return self._reading.native(self._table(asked))

    def to_pandas(self) -> pd.DataFrame:
        return self._table(self.findings.asked)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes `frame` as CSV, Parquet, JSON or a workbook, by the path's extension."""
        write_table(self.to_pandas(), path)

    def plot(self, path: str | os.PathLike[str] | None = None, *, kind: str | None = None) -> Picture:
        """The points, the line and its ranges, written to `path` (.png or .svg) if there is one.

        A network also has the kinds "training" and "network".
        """
        from foretell.report.plots import plot_curve

        return plot_curve(self.findings, kind).save(path)

    def report(self, path: str | os.PathLike[str], *, command: str = "") -> None:
        """Writes one HTML page that works offline: the curve, the estimates and the evidence.

        `command` is shown as the way to repeat the run.
        """
        from foretell.report.page.curve import page

        page(self.findings, self.to_pandas(), command).save(path)

    def _repr_html_(self) -> str:
        from foretell.report.page.document import notebook

        return notebook([*words.summary(self.findings), *self.notes], self.plot(), self.to_pandas())

    def _table(self, estimates: Estimates) -> pd.DataFrame:
        ours = {"estimate": estimates.estimate, **estimates.bounds}
        columns = zip(self.findings.x_names, estimates.x.T, strict=True)
        return pd.DataFrame({free_name(name, ours): _plainest(x) for name, x in columns} | ours)

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes, repr(self.frame)])


def fit_curve(
    data: Any,
    *,
    x: str | Sequence[str] | None = None,
    y: str | None = None,
    at: Any = None,
    model: CurveModel | str | None = None,
    level: float | Sequence[float] | str | None = (80, 95),
    quantiles: float | Sequence[float] | str | None = None,
    monotone: bool | str | Sequence[bool | str | None] | None = False,
    floor: float | str | None = "auto",
    score: bool | None = None,
    **keywords: Unpack[CurveKeywords],
) -> CurveResult:
    """Estimates column `y` from the `x` columns, at the places `at`: "1:50", "0:1:0.1", numbers, a table or a file.

    `monotone` is True to take the direction from the data, "increasing", "decreasing", or one of those or "none" for
    each x. Scoring fits the model again for each fold, so a network with `level=None` is only scored if `score` is
    True, or once `scores` is read.
    """
    check_keywords(keywords, CurveKeywords)
    label, chosen = _choose_model(model)
    output = choose_output({"level": level, "quantiles": quantiles, "floor": floor})
    options = ReadOptions(**only(keywords, CellKeywords))
    reading = read_points(data, x, y, options)
    reading = replace(reading, options=replace(options, query=None))  # for `at`, which the query is not about
    places, place_notes = reading.places(at)
    recipe = Recipe(model=chosen, monotone=monotone, floor=output.limits.floor, columns=output.columns)
    if score is None:
        score = chosen.quick or bool(output.columns)
    with running(1, keywords) as task:
        estimator = recipe.fit(reading.points, task)
        findings = _gather_findings(
            reading,
            estimator,
            places,
            place_notes,
            label=label,
            spec=repr(chosen),
            seed=task.seed,
            levels=output.levels,
        )
        if score:
            findings = replace(findings, held_out=hold_out(recipe, reading.points, task, label, output.levels))
    settings = {name: value for name, value in keywords.items() if name != "progress"}
    return CurveResult(findings, reading, estimator, partial(_hold_out, recipe, findings, settings))


def _gather_findings(
    reading: Reading,
    estimator: Estimator,
    places: Floats,
    place_notes: Sequence[str],
    *,
    label: str,
    spec: str,
    seed: int,
    levels: tuple[float, ...],
) -> CurveFindings:
    """All but the scores."""
    points = reading.points
    asked = estimator.at(places)
    return CurveFindings(
        source=reading.source,
        reading=reading.summary,
        notes=(
            *reading.notes,
            *place_notes,
            *words.fit_notes(estimator, points, reading.x_names),
            *words.place_notes(asked, points, reading.x_names, estimator.floor),
        ),
        x_names=reading.x_names,
        y_name=reading.y_name,
        points=points,
        label=label,
        spec=spec,
        shares=estimator.curve.shares,
        seed=seed,
        levels=levels,
        asked=asked,
        lines=tuple(estimator.at(_along(points, places, column)) for column in range(places.shape[1])),
        held_out=None,
        networks=estimator.curve.networks(),
    )


def _hold_out(recipe: Recipe, findings: CurveFindings, settings: dict[str, Any]) -> HeldOut:
    with running(1, settings) as task:
        return hold_out(recipe, findings.points, task, findings.label, findings.levels)


def _choose_model(model: CurveModel | str | None) -> tuple[str, CurveModel]:
    """The model, and its name as the user gave it."""
    given = "auto" if model is None else model
    spec = "curve" if given == "auto" else given
    chosen = parse(spec) if isinstance(spec, str) else spec
    if not isinstance(chosen, CurveModel):
        raise OptionError(f"{given} is not a model for curves. Use 'curve', 'dense-curve' or DenseCurve(...).")
    return str(given), chosen


def _along(points: Points, asked: Floats, column: int) -> Floats:
    """Places for a smooth line along one column: evenly spaced, and as dense as the data is."""
    both = np.concatenate([points.x[:, column], asked[:, column]])
    evenly = np.linspace(both.min(), both.max(), LINE_POINTS)
    as_data = np.quantile(points.x[:, column], np.linspace(0, 1, LINE_POINTS // 2))
    line = np.union1d(evenly, as_data)
    places = np.tile(np.median(points.x, axis=0), (len(line), 1))
    places[:, column] = line
    return places


def _plainest(values: Floats) -> Any:
    """Whole numbers as integers, so that a rank is written 3 and joins to the user's own."""
    whole = (values == values.round()) & (np.abs(values) < _LARGEST_EXACT_INTEGER)
    return values.astype(np.int64) if whole.all() else values
