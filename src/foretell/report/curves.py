"""The plots and the page of a curve through points."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats
from foretell.core.text import shortened
from foretell.curves.findings import CurveFindings, Estimates, HeldOut
from foretell.errors import OptionError, counted, listed
from foretell.report import networks
from foretell.report.axes import value_axis
from foretell.report.chart import BLUE, GREY, INK, Band, Chart, Dots, Line, Mark, spanning
from foretell.report.diagram import diagram
from foretell.report.document import Block, Document, Download, Figure, Grid
from foretell.report.forecasts import band_opacity
from foretell.report.kinds import CURVE_KINDS
from foretell.report.picture import Picture
from foretell.report.plots import MOST_CHARTS, required
from foretell.report.sections import network_section, origin, weights_grid
from foretell.report.text import model_name, number, percent, writer

MOST_ESTIMATES = 60
_RIVALS = {"straight-line": "A straight line", "mean": "The mean"}


def plot(findings: CurveFindings, kind: str | None = None) -> Picture:
    if kind not in (None, *CURVE_KINDS):
        raise OptionError(f"A curve has no plot of the kind {kind!r}. It has {listed(CURVE_KINDS)}.")
    if kind in (None, "curve"):
        return Picture.of(charts(findings))
    card = required(findings.networks, kind, "the model is not a network")[0]
    return Picture.of(networks.training({card.name: card})) if kind == "training" else diagram(card)


def charts(findings: CurveFindings) -> list[Chart]:
    """The points, the line and its ranges, along each x column."""
    found, points, several = [], findings.points, len(findings.x_names) > 1
    for column, (name, line) in enumerate(zip(findings.x_names[:MOST_CHARTS], findings.lines, strict=False)):
        x, order = line.x[:, column], np.argsort(points.x[:, column], kind="stable")
        pairs = _ranges(findings, line)[::-1]
        marks: list[Mark] = [
            Band(label, x, low, high, BLUE, band_opacity(index, len(pairs)))
            for index, (label, low, high) in enumerate(pairs)
        ]
        marks.append(Line("Estimate", x, line.estimate, BLUE, 2.2))
        marks.append(Dots("Known", points.x[order, column], points.y[order], INK, 3.5 if len(points) < 100 else 1.6))
        found.append(
            Chart(
                title=f"{findings.y_name} by {name}",
                caption="The line holds the other columns at their medians; the points do not."
                if several
                else f"Fitted to {counted(len(points), 'point')}. Model: {model_name(findings.label)}.",
                x=value_axis(x, shortened(name, 50), margin=0.02),
                y=spanning(marks),
                marks=marks,
                small=several,
            )
        )
    return found


def page(findings: CurveFindings, frame: pd.DataFrame, command: str) -> Document:
    held, count = findings.held_out, len(findings.asked.estimate)
    inputs = shortened(", ".join(findings.x_names), 80)
    lowest, highest = map(writer(findings.asked.estimate), np.sort(findings.asked.estimate)[[0, -1]])
    paragraphs = [
        f"A curve through {counted(len(findings.points), 'known point')} gives {counted(count, 'estimate')} of "
        f"{findings.y_name}" + (f", from {lowest} to {highest}." if count > 1 else f": {lowest}.")
    ]
    figures = [Figure("Known points", f"{len(findings.points):,}", f"for {counted(count, 'estimate')}")]
    if held:
        own, straight = held.scores[findings.label], held.scores["straight-line"]["mae"]
        text = f"As a test, points were left out and estimated from the others ({held.method})."
        text += f" Those estimates were off by {number(own['mae'])} on average"
        text += f"; a straight line was off by {number(straight)}."
        figures.append(Figure("Average error", number(own["mae"]), f"a straight line's is {number(straight)}"))
        for level in findings.levels[:1]:
            share = percent(own[f"coverage{level:g}"] / 100)
            text += f" The {level:g}% range held {share} of them."
            figures.append(Figure(f"The {level:g}% range held", share, "of the points left out"))
        paragraphs.append(text)
    else:
        paragraphs.append("No points were left out as a test, so the page cannot say how accurate the estimates are.")
    facts = origin(command, findings.seed, Data=findings.source, Model=findings.spec)
    return Document(
        title=f"Curve of {shortened(findings.y_name, 80)} by {inputs}",
        subtitle=f"From {findings.source}",
        paragraphs=paragraphs,
        figures=figures,
        notes=[f"Read {findings.reading}.", *findings.notes],
        sections={
            "Curve": [*charts(findings), _estimates(findings)],
            "Evidence": [*(_evidence(findings, held) if held else []), *weights_grid(findings.shares)],
            "Network": network_section({card.name: card for card in findings.networks}),
            "Repeat it": [facts, Download.of(frame, "estimates")],
        },
    )


def _ranges(findings: CurveFindings, estimates: Estimates) -> list[tuple[str, Floats, Floats]]:
    """The narrowest first. Quantiles that were asked for give one range, between the outer two."""
    bounds, names = estimates.bounds, list(estimates.bounds)
    if not findings.levels and len(names) > 1:
        return [(f"{names[0]} to {names[-1]}", bounds[names[0]], bounds[names[-1]])]
    return [(f"{level:g}% range", bounds[f"lo{level:g}"], bounds[f"hi{level:g}"]) for level in findings.levels]


def _estimates(findings: CurveFindings) -> Grid:
    asked, write = findings.asked, writer(findings.asked.estimate)
    ranges, count = _ranges(findings, asked), len(asked.estimate)
    rows = [
        [*(f"{x:,.10g}" for x in asked.x[row]), write(asked.estimate[row])]
        + [f"{write(low[row])} to {write(high[row])}" for _, low, high in ranges]
        for row in range(min(count, MOST_ESTIMATES))
    ]
    caption = f"These are the first {MOST_ESTIMATES} of {count:,}; the download has them all." * (count > len(rows))
    return Grid("The estimates", [*findings.x_names, "Estimate", *(name for name, _, _ in ranges)], rows, caption)


def _evidence(findings: CurveFindings, held: HeldOut) -> list[Block]:
    order = np.argsort(held.actual, kind="stable")
    dots = Dots("Estimate", held.actual[order], held.estimates.estimate[order], BLUE, 3.5 if len(order) < 100 else 1.6)
    axis = value_axis(np.concatenate([dots.x, dots.y]), "Actual")
    ends = np.array([axis.low, axis.high])
    chart = Chart(
        title="Points left out, and their estimates",
        caption="Each was estimated by a curve that had not seen it. On the dashed line the estimate is exact.",
        x=axis,
        y=replace(axis, title="Estimate"),
        marks=[Line("", ends, ends, GREY, 1, "4 4"), dots],
        small=True,
        height=260,
    )
    rows = [
        [_RIVALS.get(model, model), number(scores["mae"]), number(scores["rmse"])]
        + [percent(scores[f"coverage{level:g}"] / 100) for level in findings.levels]
        for model, scores in sorted(held.scores.items(), key=lambda pair: pair[1]["rmse"])
    ]
    names = ["Model", "MAE", "RMSE", *(f"{level:g}% held" for level in findings.levels)]
    return [Grid("Leaderboard", names, rows, f"By {held.method}, the lowest RMSE first.", strong=1), chart]
