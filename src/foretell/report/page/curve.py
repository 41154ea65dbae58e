"""The page of a curve through points."""

from __future__ import annotations

import numpy as np
import pandas as pd

from foretell.core.text import shortened
from foretell.curves.findings import CurveFindings, HeldOut
from foretell.errors import counted
from foretell.report.charts import curves
from foretell.report.page.document import LONGEST_NAME, Block, Document, Figure, Grid, Passage, Trust
from foretell.report.page.download import Download
from foretell.report.page.sections import (
    MOST_RESULT_ROWS,
    first_rows_remark,
    network_section,
    origin,
    weights_grid,
    with_lead,
)
from foretell.report.page.trust import with_ranges_judged
from foretell.report.text import model_name, number, percent, plain, written

_RIVALS = {"straight-line": "A straight line", "mean": "The mean"}


def page(findings: CurveFindings, frame: pd.DataFrame, command: str = "") -> Document:
    inputs = shortened(", ".join(findings.x_names), LONGEST_NAME)
    facts = origin(command, findings.seed, Data=findings.source, Model=findings.spec)
    evidence: list[Block] = []
    if findings.held_out:
        evidence += [_leaderboard(findings, findings.held_out), curves.left_out(findings.held_out)]
    lead, others = with_lead(curves.along_columns(findings))
    return Document(
        title=f"Curve of {shortened(findings.y_name, LONGEST_NAME)} by {inputs}",
        subtitle=f"From {findings.source}",
        trust=_trust(findings),
        lead=lead,
        passages=[list(_outlook(findings)), list(_record(findings))],
        notes=[f"Read {findings.reading}.", *findings.notes],
        sections={
            "Curve": [*others, _estimates(findings), Download.of(frame, "estimates")],
            "Evidence": [*evidence, *weights_grid(findings.shares)],
            "Network": network_section({card.name: card for card in findings.networks}),
            "Repeat it": [facts],
        },
    )


def _outlook(findings: CurveFindings) -> Passage:
    values = findings.asked.estimate
    lowest, highest = (row["estimate"] for row in _rows(findings, [int(values.argmin()), int(values.argmax())]))
    span = f", from {lowest} to {highest}" if len(values) > 1 else f": {lowest}"
    points = counted(len(findings.points), "known point")
    estimates = counted(len(values), "estimate")
    yield f"A curve through {points} gives {estimates} of {findings.y_name}{span}."
    yield Figure("Known points", f"{len(findings.points):,}", f"for {estimates}")


def _trust(findings: CurveFindings) -> Trust:
    held_out = findings.held_out
    if held_out is None:
        return Trust("doubtful", "Not tested", "No points were left out, so the page cannot say how accurate it is.")
    own, line, mean = (held_out.scores[model]["rmse"] for model in (findings.label, "straight-line", "mean"))
    errors = f"{number(own)}, beside {number(line)} for a straight line and {number(mean)} for the mean"
    reason = f"On points that were left out, its RMSE was {errors}."
    if own >= mean:
        verdict = Trust("poor" if own else "doubtful", "No better than the mean", reason)
    elif own >= line:
        verdict = Trust("doubtful", "No better than a straight line", reason)
    else:
        verdict = Trust("good", "Closer than a straight line", reason)
    scores = held_out.scores[findings.label]
    return with_ranges_judged(verdict, {level: scores[f"coverage{level:g}"] for level in findings.levels if own})


def _record(findings: CurveFindings) -> Passage:
    """How the curve did on points that it had not seen."""
    held_out = findings.held_out
    if held_out is None:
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
    shown = list(range(min(len(asked.estimate), MOST_RESULT_ROWS)))
    columns = {"Estimate": ["estimate"]} | {each.name: [each.low, each.high] for each in curves.ranges(findings)}
    rows = [
        [*map(plain, x), *(" to ".join(row[name] for name in names) for names in columns.values())]
        for x, row in zip(asked.x[shown].tolist(), _rows(findings, shown), strict=True)
    ]
    return Grid("The estimates", [*findings.x_names, *columns], rows, first_rows_remark(len(asked.estimate)))


def _rows(findings: CurveFindings, rows: list[int]) -> list[dict[str, str]]:
    """Some of the table's, as they are written."""
    columns = {"estimate": findings.asked.estimate, **findings.asked.bounds}
    texts = written(np.column_stack([values[rows] for values in columns.values()]), curves.place_of(findings))
    return [dict(zip(columns, row, strict=True)) for row in texts]


def _leaderboard(findings: CurveFindings, held_out: HeldOut) -> Grid:
    rows = []
    for model in sorted(held_out.scores, key=lambda model: held_out.scores[model]["rmse"]):
        scores = held_out.scores[model]
        coverages = [percent(scores[f"coverage{level:g}"] / 100) for level in findings.levels]
        errors = [number(held_out.scores[model][score]) for score in ("mae", "rmse")]
        rows.append([_RIVALS.get(model, model_name(model)), *errors, *coverages])
    names = ["Model", "MAE", "RMSE", *(f"{level:g}% held" for level in findings.levels)]
    return Grid("Leaderboard", names, rows, f"By {held_out.method}, the lowest RMSE first.", strong=1)
