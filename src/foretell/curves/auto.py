"""The default curve: a Bayesian average of simple forms and Gaussian processes, over warps of x and y.

Candidates are screened with even noise. Those in the running are fitted again, under noise that may grow or shrink along
x, and weighted by their evidence. The priors were set on generated curves (benchmarks/curves.py).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, final

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.core.forecast import normal_scores
from foretell.core.task import Task
from foretell.curves.bases import FORMS, Basis, Lines, Shapes
from foretell.curves.evidence import Posterior, log_sum, thinned
from foretell.curves.model import Curve, CurveModel, Points, widened
from foretell.curves.processes import Processes, spaced
from foretell.curves.student import mixture_quantiles
from foretell.curves.warps import Axes, Heights

MOST_POINTS = 20_000  # by here the noise in a new y dwarfs what more points could tell
SCREENED_POINTS = 1000
_LINE_CHANCE, _PROCESS_CHANCE = 0.17, 0.4  # FORMS have the rest
_WARP_PRIOR = np.log([0.55, 0.15, 0.3])
_TILTS = {2.5: 0.1, 5.0: 0.03}  # how much the log of the noise's variance may change over a column, and the chance
_DRIFT = 0.25  # how far the truth may leave every candidate, in y's standard deviations for a width beyond the data
_CELLS = 1 << 22  # of features in memory at once


@final
@dataclass(frozen=True, kw_only=True)
class AutoCurve(CurveModel):
    """For curves: lines, simple shapes and Gaussian processes, averaged by their evidence."""

    quick: ClassVar[bool] = True

    def fit(self, points: Points, task: Task) -> Curve:
        used = points.sample(MOST_POINTS, task.seed)
        if not np.ptp(used.y):
            return _Flat(float(used.y[0]))
        axes, heights = Axes.of(used.x), Heights.of(used.y)
        bases = _shortlist(axes, heights, used, task)
        parts = _heaviest([_Part.of(basis, used.x, heights.warped(used.y)) for basis in bases])
        spread = heights.unit * float(np.std(used.y / heights.unit))
        return _Average(axes, heights, tuple(parts), spread, len(used), len(points))


def _shortlist(axes: Axes, heights: Heights, points: Points, task: Task) -> list[Basis]:
    sample = points.sample(SCREENED_POINTS, task.seed)
    z, columns = heights.warped(sample.y), points.x.shape[1]

    def judge(basis: Basis) -> Floats:
        task.progress("Fitting the curve", 0, 0)
        evidence = Posterior.of(basis.features(sample.x), np.ones(len(z)), z).evidence
        return basis.prior + log_sum(evidence + _WARP_PRIOR[: heights.count], 1)

    # The more points there are, the more a candidate costs and the fewer are in the running.
    kept = int(np.clip(12_000 / len(points), 3, 32))
    lines = Lines.of(axes, _LINE_CHANCE)
    judged: list[tuple[Basis, Floats]] = [(lines, judge(lines))]
    for form in FORMS if columns == 1 else ():
        shapes = Shapes.of(axes, form)
        logs = judge(shapes)
        for _ in range(6 if form.cells else 0):
            # A cell with much of the weight is too coarse to tell the form's evidence.
            coarse = logs > log_sum(logs) + np.log(0.2)
            if not coarse.any():
                break
            finer, rest = shapes.split(np.flatnonzero(coarse)), shapes.take(np.flatnonzero(~coarse))
            prior, settings = np.concatenate([rest.prior, finer.prior]), np.concatenate([rest.settings, finer.settings])
            shapes, logs = replace(shapes, prior=prior, settings=settings), np.append(logs[~coarse], judge(finer))
        judged.append((shapes, logs))

    centres = spaced(axes, sample.x, 64 if columns == 1 else 96)
    finest = spaced(axes, points.x, (64 if len(points) <= 400 else 128) * min(columns, 2))

    def processes(rows: list[tuple[float, ...]], centres: Floats = centres) -> Processes:
        return Processes.of(axes, centres, _PROCESS_CHANCE, rows)

    if columns == 1 and len(points) <= 40:
        tried = dict(zip(Processes.every_setting(), judge(processes(Processes.every_setting())), strict=True))
    else:
        tried = Processes.search(columns, lambda rows: judge(processes(rows)))
    judged.append((processes(list(tried), finest), np.array(list(tried.values()))))

    # Uneven noise and the points not yet seen can overturn much of this, so it counts for half, and processes stay in.
    best = max(log_sum(logs) for _, logs in judged)
    return [
        basis.take(*thinned(logs / 2, kept))
        for basis, logs in judged
        if isinstance(basis, Processes) or log_sum(logs) > best - 10 - len(z) / 4
    ]


@final
@dataclass(frozen=True, eq=False)
class _Part:
    """Fitted candidates of one basis."""

    basis: Basis
    posterior: Posterior
    tilts: Floats  # (candidates, columns)
    seen: Floats  # (candidates, 1): this much unseen variance is usual among the points, and so is in the noise

    @staticmethod
    def of(basis: Basis, x: Floats, z: Floats) -> _Part:
        features, ranks, each = basis.features(x), basis.axes.ranked(x) - 0.5, np.eye(x.shape[1])
        sizes = list(_TILTS)[: 2 if x.shape[1] == 1 else 1]
        tilts = np.concatenate([0 * each[:1], *[sign * size * each for size in sizes for sign in (1, -1)]])
        chances = np.repeat([_TILTS[size] / len(each) for size in sizes], 2 * len(each))
        posterior = Posterior.joined([Posterior.of(features, np.exp(-ranks @ tilt), z) for tilt in tilts])
        count = len(features)
        which = np.tile(np.arange(count), len(tilts))
        tilted = basis.take(which, np.repeat(np.log([1 - chances.sum(), *chances]), count))
        seen = np.quantile(basis.unseen(features), 0.98, axis=1, keepdims=True)
        return _Part(tilted, posterior, np.repeat(tilts, count, axis=0), seen[which])

    @property
    def logs(self) -> Floats:
        """Log weights: (candidates, warps)."""
        evidence = self.posterior.evidence
        return np.asarray(self.basis.prior[:, None] + evidence + _WARP_PRIOR[: evidence.shape[1]])

    def moments(self, x: Floats, count: int) -> tuple[Floats, Floats]:
        """The middle and the squared scale of a new z, both (candidates, rows, warps)."""
        features, posterior = self.basis.features(x), self.posterior
        middle, doubt = posterior.at(features)
        noise = np.exp(self.tilts @ (self.basis.axes.ranked(x) - 0.5).T) + 1 / count  # and the intercept's doubt
        unseen = np.maximum(self.basis.unseen(features) - self.seen, 0)
        return middle, doubt + noise[..., None] * posterior.noise + unseen[..., None] * posterior.signal


def _heaviest(parts: list[_Part]) -> Iterator[_Part]:
    """The candidates that matter, with priors such that their weights add up to about 1."""
    total = log_sum(np.concatenate([part.logs for part in parts]))
    for part in parts:
        logs = log_sum(part.logs, 1) - total
        real = np.flatnonzero(logs > np.log(1e-4))
        if len(real):
            kept, boost = thinned(logs[real], 8 + int(32 * np.exp(log_sum(logs))))
            kept = real[kept]
            yield _Part(
                part.basis.take(kept, boost - total), part.posterior.take(kept), part.tilts[kept], part.seen[kept]
            )


@final
@dataclass(frozen=True, eq=False)
class _Average(Curve):
    axes: Axes
    heights: Heights
    parts: tuple[_Part, ...]
    spread: float  # y's standard deviation
    used: int
    given: int

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        size = _CELLS // max(part.posterior.centre.size for part in self.parts)
        return np.concatenate([self._quantiles(x[at : at + size], levels) for at in range(0, len(x), size)])

    def _quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        """On each warp of y the candidates become one t with the same middle and spread. Those are then mixed."""
        moments = [part.moments(x, self.used) for part in self.parts]
        middles, squares = (np.concatenate(each) for each in zip(*moments, strict=True))
        weights = np.exp(np.concatenate([part.logs for part in self.parts]))
        chances = np.where(weights.sum(axis=0) > 1e-3, weights.sum(axis=0), 0)
        weights = ratio(weights, chances, 0.0)[:, None]
        centre = (weights * middles).sum(axis=0)
        scale = np.sqrt((weights * (squares + (middles - centre) ** 2)).sum(axis=0)) + 1e-100
        values = mixture_quantiles(self.heights, chances / chances.sum(), centre, scale, self.used - 1, [0.5, *levels])
        drift = _DRIFT * self.spread * self.axes.beyond(x)
        return widened(values[:, :1], values[:, 1:] - values[:, :1], drift[:, None] * normal_scores(levels))

    @property
    def shares(self) -> Mapping[str, float]:
        weights = Counter[str]()
        for part in self.parts:
            weights[part.basis.name] += np.exp(part.logs).sum()
        return {name: float(weight / weights.total()) for name, weight in weights.most_common()}

    @property
    def notes(self) -> tuple[str, ...]:
        sampled = f"The curve was fitted to a random {self.used:,} of the {self.given:,} points."
        return (sampled,) * (self.used < self.given)


@final
@dataclass(frozen=True, eq=False)
class _Flat(Curve):
    value: float

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        return np.full((len(x), len(levels)), self.value)
