"""A first look at every candidate curve, with even noise, to find those that are in the running."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.task import Task
from foretell.curves.bases import FORMS, Basis, Lines, Shapes
from foretell.curves.evidence import Posterior, log_sum, thinned
from foretell.curves.model import Points
from foretell.curves.processes import Processes, spaced
from foretell.curves.warps import Y_PRIOR, Axes, Heights

SCREENED_POINTS = 1000
_LINE_CHANCE, _PROCESS_CHANCE = 0.17, 0.55  # relative, as those of FORMS are


def shortlist(axes: Axes, heights: Heights, points: Points, task: Task) -> list[Basis]:
    sample = points.sample(SCREENED_POINTS, task.seed)
    z, columns = heights.warped(sample.y), points.x.shape[1]

    def judge(basis: Basis) -> Floats:
        task.progress("Fitting the curve", 0, 0)
        evidence = Posterior.of(basis.features(sample.x), np.ones(len(z)), z).evidence
        return basis.prior + log_sum(evidence + Y_PRIOR[: heights.count], 1)

    lines = Lines.of(axes, _LINE_CHANCE)
    judged: list[tuple[Basis, Floats]] = [(lines, judge(lines))]
    if columns == 1:
        judged += [_refined(Shapes.of(axes, form), judge) for form in FORMS]

    centres = spaced(axes, sample.x, 64 if columns == 1 else 96)

    def judge_settings(settings: list[tuple[float, ...]]) -> Floats:
        return judge(Processes.of(axes, centres, _PROCESS_CHANCE, settings))

    if columns == 1 and len(points) <= 40:
        tried = dict(zip(Processes.every_setting(), judge_settings(Processes.every_setting()), strict=True))
    else:
        tried = Processes.search(columns, judge_settings)
    finest = spaced(axes, points.x, (64 if len(points) <= 400 else 128) * min(columns, 2))
    judged.append((Processes.of(axes, finest, _PROCESS_CHANCE, list(tried)), np.array(list(tried.values()))))

    # Uneven noise and the points not yet seen can overturn much of this, so it counts for half, and processes stay in.
    # The more points there are, the more a candidate costs and the fewer are in the running.
    best, kept = max(log_sum(logs) for _, logs in judged), int(np.clip(12_000 / len(points) / columns, 3, 32))
    return [
        basis.take(*thinned(logs / 2, kept))
        for basis, logs in judged
        if isinstance(basis, Processes) or log_sum(logs) > best - 6 - len(z) / 4
    ]


def _refined(shapes: Shapes, judge: Callable[[Basis], Floats]) -> tuple[Shapes, Floats]:
    """Splits any cell with much of the weight, since it is too coarse to tell the form's evidence."""
    logs = judge(shapes)
    for _ in range(6 if shapes.form.cells else 0):
        coarse = logs > log_sum(logs) + np.log(0.2)
        if not coarse.any():
            break
        finer, rest = shapes.split(np.flatnonzero(coarse)), shapes.take(np.flatnonzero(~coarse))
        prior, settings = np.concatenate([rest.prior, finer.prior]), np.concatenate([rest.settings, finer.settings])
        shapes, logs = replace(shapes, prior=prior, settings=settings), np.append(logs[~coarse], judge(finer))
    return shapes, logs
