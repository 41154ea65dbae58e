"""A first look at every candidate curve, with even noise, to find those that are worth a full fit."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.task import Task
from foretell.curves.auto.bases import Basis, Lines
from foretell.curves.auto.evidence import Posterior, log_sum, thinned
from foretell.curves.auto.processes import Processes, Settings, every_setting, inducing_points, search
from foretell.curves.auto.shapes import FORMS, Shapes
from foretell.curves.auto.warps import Y_LOG_PRIOR, XWarps, YWarps
from foretell.curves.model import Points

_Weigh: TypeAlias = Callable[[Basis], Floats]  # gives each candidate's log weight
_Weighed: TypeAlias = tuple[Basis, Floats]

# Relative, as the priors of FORMS are. The processes get the most, since they stand for every shape not listed there.
_LINE_PRIOR = 0.17
_PROCESS_PRIOR = 0.55

# Uneven noise and the points not yet seen can overturn much of a first look. So its log weights count for half, and a
# basis stays in unless it trails the best by a margin that grows with the points.
_TEMPERING = 0.5
_MARGIN = 6
_MARGIN_PER_POINT = 0.25

# The rest trade time against detail.
_SCREENED_POINTS = 1000
_FIT_BUDGET = 12_000  # candidates of a basis, times points, times columns
_FEWEST_KEPT = 3  # candidates of a basis
_MOST_KEPT = 32
_COARSE_SHARE = 0.2  # of a form's weight; a cell with more is too coarse to tell the form's evidence
_MOST_SPLITS = 6
_EXHAUSTIVE_POINTS = 40  # up to here, every setting of a process in one column is tried
# A process costs the square of its inducing points, and needs more of them for several columns or much data.
_INDUCING_OF_ONE = 64
_INDUCING_OF_SEVERAL = 96  # while screening; the full fit has twice those of one column
_MANY_POINTS = 400  # beyond which the full fit has twice as many again


def shortlist(x_warps: XWarps, y_warps: YWarps, points: Points, task: Task) -> list[Basis]:
    sample = points.sample(_SCREENED_POINTS, task.seed)
    z = y_warps.warped(sample.y)
    columns = points.x.shape[1]

    def weigh(basis: Basis) -> Floats:
        task.progress("Fitting the curve", 0, 0)
        evidence = Posterior.of(basis.features(sample.x), np.ones(len(z)), z).evidence
        return basis.log_prior + log_sum(evidence + Y_LOG_PRIOR[: y_warps.count], axis=1)

    lines = Lines.of(x_warps, _LINE_PRIOR)
    weighed: list[_Weighed] = [(lines, weigh(lines))]
    if columns == 1:
        weighed += [_refined(Shapes.of(x_warps, form), weigh) for form in FORMS]
    weighed.append(_processes(x_warps, points, sample, weigh))

    best = max(log_sum(log_weights) for _, log_weights in weighed)
    least = best - _MARGIN - _MARGIN_PER_POINT * len(sample)
    kept = int(np.clip(_FIT_BUDGET / len(points) / columns, _FEWEST_KEPT, _MOST_KEPT))
    return [
        basis.take(*thinned(_TEMPERING * log_weights, kept))
        for basis, log_weights in weighed
        if isinstance(basis, Processes) or log_sum(log_weights) > least  # the full fit may show a process more detail
    ]


def _refined(shapes: Shapes, weigh: _Weigh) -> _Weighed:
    """With the grid made finer wherever much of the weight lies."""
    log_weights = weigh(shapes)
    if not shapes.form.cells:
        return shapes, log_weights
    for _ in range(_MOST_SPLITS):
        coarse = log_weights > log_sum(log_weights) + np.log(_COARSE_SHARE)
        if not coarse.any():
            break
        finer = shapes.split(np.flatnonzero(coarse))
        shapes = shapes.take(np.flatnonzero(~coarse)).joined(finer)
        log_weights = np.append(log_weights[~coarse], weigh(finer))
    return shapes, log_weights


def _processes(x_warps: XWarps, points: Points, sample: Points, weigh: _Weigh) -> _Weighed:
    """The settings that were tried on the sample, with inducing points for the full fit."""
    columns = points.x.shape[1]
    inducing = inducing_points(x_warps, sample.x, _INDUCING_OF_ONE if columns == 1 else _INDUCING_OF_SEVERAL)

    def weigh_settings(settings: list[Settings]) -> Floats:
        return weigh(Processes.of(x_warps, inducing, _PROCESS_PRIOR, settings))

    if columns == 1 and len(points) <= _EXHAUSTIVE_POINTS:
        settings = every_setting(columns)
        tried = dict(zip(settings, weigh_settings(settings), strict=True))
    else:
        tried = search(columns, weigh_settings)

    count = _INDUCING_OF_ONE
    if columns > 1:
        count *= 2
    if len(points) > _MANY_POINTS:
        count *= 2
    processes = Processes.of(x_warps, inducing_points(x_warps, points.x, count), _PROCESS_PRIOR, list(tried))
    return processes, np.array(list(tried.values()))
