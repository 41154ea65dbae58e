"""A fitted curve in a few lines of plain words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from foretell.curves.findings import CurveFindings, Estimates
from foretell.curves.fitting import Estimator
from foretell.curves.model import Points
from foretell.errors import listed

FEW_POINTS = 6


def summary(findings: CurveFindings) -> list[str]:
    shares = ", ".join(f"{name} {share:.0%}" for name, share in findings.shares.items() if share >= 0.05)
    size = "".join(f", {card.parameters:,} weights" for card in findings.networks)
    lines = [
        f"Read {findings.source}: {findings.reading}.",
        f"Model: {findings.label}{f' ({shares})' if shares else ''}{size}. The estimate is the median.",
    ]
    if held := findings.held_out:
        own, line, mean = (scores["rmse"] for scores in held.scores.values())
        scores = held.scores[findings.label]
        covered = ", ".join(f"{level:g}% held {scores[f'coverage{level:g}']:.0f}%" for level in findings.levels)
        lines += [
            f"Out of sample ({held.method}):",
            f"  RMSE {_figure(own)}, beside {_figure(line)} for a straight line and {_figure(mean)} for the mean."
            + (f" Intervals: {covered}." if covered else ""),
        ]
        if own >= mean:
            lines.append(f"  The curve does no better than the mean of {findings.y_name!r}.")
        elif own >= line:
            lines.append("  The curve does no better than a straight line.")
    return lines


def fit_notes(estimator: Estimator, points: Points, names: Sequence[str]) -> Iterator[str]:
    yield from estimator.curve.notes
    if len(points) < FEW_POINTS:
        yield f"With only {len(points)} points, the curve's shape and its intervals are rough guesses."
    if estimator.monotone:
        each = zip(estimator.monotone.signs, names, strict=True)
        ways = [f"never {'falls' if sign > 0 else 'rises'} as {name!r} grows" for sign, name in each if sign]
        yield f"The curve {' and '.join(ways)}."
        x = points.sample(200, 0).x
        moved = np.abs(estimator.monotone.quantiles(x, [0.5]) - estimator.curve.quantiles(x, [0.5])).max()
        if moved > 0.1 * np.ptp(points.y) > 0:
            yield f"The points do not bear that out: --monotone moved the curve by up to {_figure(moved)}."


def place_notes(asked: Estimates, points: Points, names: Sequence[str], floor: float) -> Iterator[str]:
    low, high = points.x.min(axis=0), points.x.max(axis=0)
    outside = (asked.x < low) | (asked.x > high)
    if count := outside.any(axis=1).sum():
        where = np.flatnonzero(outside.any(axis=0))
        spans = ", ".join(f"{names[at]!r} from {low[at]:g} to {high[at]:g}" for at in where[:3])
        spans += f", and {listed(names[at] for at in where[3:])}" * (len(where) > 3)
        yield (
            f"{count:,} of the {len(asked.x):,} estimates {'is' if count == 1 else 'are'} outside the range of the "
            f"data ({spans}). There the curve is extrapolated, and no score vouches for it."
        )
    if any((values <= floor).any() for values in (asked.estimate, *asked.bounds.values())):
        why = ", since no value is negative" * bool(floor == 0 <= points.y.min())
        yield f"The estimates or their lower bounds were floored at {floor:g}{why}; --floor none lifts that."


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e15 else f"{value:.3g}"
