"""A fitted curve in a few lines of plain words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from foretell.curves.findings import CurveFindings, Estimates, HeldOut
from foretell.curves.fitting import Estimator
from foretell.curves.model import Points
from foretell.curves.monotone import Monotone
from foretell.errors import listed

_FEW_POINTS = 6  # with fewer, hardly any are left to tell the noise once a shape is fitted
_LEAST_SHARE = 0.05  # of the average; smaller parts would lengthen the line and say little
_CHECKED_POINTS = 200  # at which --monotone's effect is measured; a sample bounds the time
_LARGE_MOVE = 0.1  # of y's range; smoothing out mere ripples should not earn a note
_MOST_SPANS = 3  # columns whose ranges are spelled out
_WHOLE_NUMBERS = (1000, 1e15)  # from where three digits would need an exponent, to where a float's digits run out


def summary(findings: CurveFindings) -> list[str]:
    model = findings.label
    shares = [f"{name} {share:.0%}" for name, share in findings.shares.items() if share >= _LEAST_SHARE]
    if shares:
        model += f" ({', '.join(shares)})"
    for card in findings.networks:
        model += f", {card.parameters:,} weights"
    lines = [f"Read {findings.source}: {findings.reading}.", f"Model: {model}. The estimate is the median."]
    if findings.held_out:
        lines += _scores(findings, findings.held_out)
    return lines


def _scores(findings: CurveFindings, held_out: HeldOut) -> Iterator[str]:
    own, line, mean = (scores["rmse"] for scores in held_out.scores.values())
    text = f"  RMSE {_figure(own)}, beside {_figure(line)} for a straight line and {_figure(mean)} for the mean."
    if findings.levels:
        scores = held_out.scores[findings.label]
        covered = ", ".join(f"{level:g}% held {scores[f'coverage{level:g}']:.0f}%" for level in findings.levels)
        text += f" Intervals: {covered}."
    yield f"Out of sample ({held_out.method}):"
    yield text
    if own >= mean:
        yield f"  The curve does no better than the mean of {findings.y_name!r}."
    elif own >= line:
        yield "  The curve does no better than a straight line."


def fit_notes(estimator: Estimator, points: Points, names: Sequence[str]) -> Iterator[str]:
    yield from estimator.curve.notes
    if len(points) < _FEW_POINTS:
        yield f"With only {len(points)} points, the curve's shape and its intervals are rough guesses."
    if estimator.monotone:
        yield from _monotone_notes(estimator.monotone, points, names)


def _monotone_notes(monotone: Monotone, points: Points, names: Sequence[str]) -> Iterator[str]:
    never = {1: "falls", -1: "rises"}
    ways = [f"never {never[sign]} as {name!r} grows" for sign, name in zip(monotone.signs, names, strict=True) if sign]
    yield f"The curve {' and '.join(ways)}."
    x = points.sample(_CHECKED_POINTS, seed=0).x
    moved = np.abs(monotone.quantiles(x, [0.5]) - monotone.curve.quantiles(x, [0.5])).max()
    if moved > _LARGE_MOVE * np.ptp(points.y) > 0:
        yield f"The points do not bear that out: --monotone moved the curve by up to {_figure(moved)}."


def place_notes(asked: Estimates, points: Points, names: Sequence[str], floor: float) -> Iterator[str]:
    low = points.x.min(axis=0)
    high = points.x.max(axis=0)
    outside = (asked.x < low) | (asked.x > high)
    count = outside.any(axis=1).sum()
    if count:
        spelled, others = np.split(np.flatnonzero(outside.any(axis=0)), [_MOST_SPANS])
        spans = ", ".join(f"{names[column]!r} from {low[column]:g} to {high[column]:g}" for column in spelled)
        if len(others):
            spans += f", and {listed(names[column] for column in others)}"
        yield (
            f"{count:,} of the {len(asked.x):,} estimates {'is' if count == 1 else 'are'} outside the range of the "
            f"data ({spans}). There the curve is extrapolated, and no score vouches for it."
        )
    if any((values <= floor).any() for values in (asked.estimate, *asked.bounds.values())):
        why = ", since no value is negative" if floor == 0 and points.y.min() >= 0 else ""
        yield f"The estimates or their lower bounds were floored at {floor:g}{why}; --floor none lifts that."


def _figure(value: float) -> str:
    low, high = _WHOLE_NUMBERS
    return f"{value:,.0f}" if low <= value < high else f"{value:.3g}"
