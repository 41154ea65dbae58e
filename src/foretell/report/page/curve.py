"""The page of a curve through points."""

from __future__ import annotations

import numpy as np
import pandas as pd

from foretell.core.text import shortened
from foretell.curves.findings import CurveFindings, HeldOut
from foretell.errors import counted
from foretell.report.charts import curves
from foretell.report.page.document import LONGEST_NAME, Block, Document, Download, Figure, Grid, Passage
from foretell.report.page.sections import MOST_RESULT_ROWS, first_rows_remark, network_section, origin, weights_grid
from foretell.report.text import number, percent, writer

_RIVALS = {"straight-line": "A straight line", "mean": "The mean"}


def page(findings: CurveFindings, frame: pd.DataFrame, command: str = "") -> Document:
    inputs = shortened(", ".join(findings.x_names), LONGEST_NAME)
    facts = origin(command, findings.seed, Data=findings.source, Model=findings.spec)
    evidence: list[Block] = []
    if findings.held_out:
        evidence += [_leaderboard(findings, findings.held_out), curves.left_out(findings.held_out)]
    return Document(
        title=f"Curve of {shortened(findings.y_name, LONGEST_NAME)} by {inputs}",
        subtitle=f"From {findings.source}",
        passages=[list(_outlook(findings)), list(_record(findings))],
        notes=[f"Read {findings.reading}.", *findings.notes],
        sections={
            "Curve": [*curves.along_columns(findings), _estimates(findings)],
            "Evidence": [*evidence, *weights_grid(findings.shares)],
            "Network": network_section({card.name: card for card in findings.networks}),
            "Repeat it": [facts, Download.of(frame, "estimates")],
        },
    )


def _outlook(findings: CurveFindings) -> Passage:
    values = findings.asked.estimate
    lowest, highest = map(writer(values), np.sort(values)[[0, -1]])
    span = f", from {lowest} to {highest}" if len(values) > 1 else f": {lowest}"
    points = counted(len(findings.points), "known point")
    estimates = counted(len(values), "estimate")
    yield f"A curve through {points} gives {estimates} of {findings.y_name}{span}."
    yield Figure("Known points", f"{len(findings.points):,}", f"for {estimates}")


def _record(findings: CurveFindings) -> Passage:
    """How the curve did on points that it had not seen."""
    held_out = findings.held_out
    if held_out is None:
        yield "No points were left out as a test, so the page cannot say how accurate the estimates are."
        return
    scores = held_out.scores[findings.label]
    error = number(scores["mae"])
    straight_error = number(held_out.scores["straight-line"]["mae"])
    yield f"As a test, points were left out and estimated from the others ({held_out.method})."
    yield f"Those estimates were off by {error} on average; a straight line was off by {straight_error}."
    yield Figure("Average error", error, f"a straight line's is {straight_error}")
    if findings.levels:
        level = findings.levels[0]
        share = percent(scores[f"coverage{level:g}"] / 100)
        yield f"The {level:g}% range held {share} of them."
        yield Figure(f"The {level:g}% range held", share, "of the points left out")


def _estimates(findings: CurveFindings) -> Grid:
    asked = findings.asked
    write = writer(asked.estimate)
    ranges = curves.ranges(findings, asked)
    rows = []
    for row in range(min(len(asked.estimate), MOST_RESULT_ROWS)):
        places = [f"{x:,.10g}" for x in asked.x[row]]
        bounds = [f"{write(each.low[row])} to {write(each.high[row])}" for each in ranges]
        rows.append([*places, write(asked.estimate[row]), *bounds])
    names = [*findings.x_names, "Estimate", *(each.name for each in ranges)]
    return Grid("The estimates", names, rows, first_rows_remark(len(asked.estimate)))


def _leaderboard(findings: CurveFindings, held_out: HeldOut) -> Grid:
    rows = []
    for model in sorted(held_out.scores, key=lambda model: held_out.scores[model]["rmse"]):
        scores = held_out.scores[model]
        coverages = [percent(scores[f"coverage{level:g}"] / 100) for level in findings.levels]
        rows.append([_RIVALS.get(model, model), number(scores["mae"]), number(scores["rmse"]), *coverages])
    names = ["Model", "MAE", "RMSE", *(f"{level:g}% held" for level in findings.levels)]
    return Grid("Leaderboard", names, rows, f"By {held_out.method}, the lowest RMSE first.", strong=1)
