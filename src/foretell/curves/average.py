"""The candidates in the running, fitted under noise that may grow or shrink along x, and averaged by evidence."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.core.forecast import normal_scores
from foretell.core.task import Task
from foretell.curves.bases import Basis
from foretell.curves.evidence import Posterior, log_sum, thinned
from foretell.curves.model import Curve, Points, widened
from foretell.curves.screening import shortlist
from foretell.curves.student import mixture_quantiles
from foretell.curves.warps import Y_PRIOR, Axes, Heights

_TILTS = {2.5: 0.13, 5.0: 0.05}  # how much the log of the noise's variance may change over a column, and the chance
_DRIFT = 0.25  # how far the truth may leave every candidate, in y's standard deviations for a width beyond the data
_CELLS = 1 << 22  # of features in memory at once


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
        features, ranks = basis.features(x), basis.axes.ranked(x) - 0.5
        even, along = Posterior.of(features, np.ones(len(z)), z), np.eye(x.shape[1])
        if len(along) > 2:
            # Only the two columns that the size of the errors follows most are worth the cost.
            best, warp = np.unravel_index(even.evidence.argmax(), even.evidence.shape)
            errors = np.abs(z[:, warp] - even.take(np.array([best])).at(features[best])[0][0, :, warp])
            along = along[np.argsort(np.abs((errors - errors.mean()) @ ranks))[-2:]]
        sizes = list(_TILTS)[: 2 if x.shape[1] == 1 else 1]
        tilts = np.concatenate([0 * along[:1], *[sign * size * along for size in sizes for sign in (1, -1)]])
        chances = np.repeat([_TILTS[size] / x.shape[1] for size in sizes], 2 * len(along))
        posterior = Posterior.joined([even, *[Posterior.of(features, np.exp(-ranks @ tilt), z) for tilt in tilts[1:]]])
        count = len(features)
        which = np.tile(np.arange(count), len(tilts))
        tilted = basis.take(which, np.repeat(np.log([1 - chances.sum(), *chances]), count))
        seen = np.quantile(basis.unseen(features), 0.98, axis=1, keepdims=True)
        return _Part(tilted, posterior, np.repeat(tilts, count, axis=0), seen[which])

    @property
    def logs(self) -> Floats:
        """Log weights: (candidates, warps)."""
        evidence = self.posterior.evidence
        return np.asarray(self.basis.prior[:, None] + evidence + Y_PRIOR[: evidence.shape[1]])

    def moments(self, x: Floats, count: int) -> tuple[Floats, Floats, Floats]:
        """The middle of a new z, its squared scale, and the noise's part in that: all (candidates, rows, warps)."""
        features, posterior = self.basis.features(x), self.posterior
        middle, doubt = posterior.at(features)
        noise = np.exp(self.tilts @ (self.basis.axes.ranked(x) - 0.5).T)[..., None] * posterior.noise
        unseen = np.maximum(self.basis.unseen(features) - self.seen, 0)
        return middle, doubt + posterior.noise / count + unseen[..., None] * posterior.signal + noise, noise


def _heaviest(parts: list[_Part], total: float) -> Iterator[_Part]:
    """The candidates that matter, with priors such that their weights add up to about 1."""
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
class Average(Curve):
    axes: Axes
    heights: Heights
    parts: tuple[_Part, ...]
    spread: float  # y's standard deviation
    used: int  # points
    evidence: float  # the log density of the points, comparable between sets of them
    remarks: tuple[str, ...] = ()

    @staticmethod
    def of(points: Points, task: Task) -> Average:
        axes, heights, freedom = Axes.of(points.x), Heights.of(points.y), len(points) - 1
        z = heights.warped(points.y)
        parts = [_Part.of(basis, points.x, z) for basis in shortlist(axes, heights, points, task)]
        total = float(log_sum(np.concatenate([part.logs for part in parts])))
        evidence = total + math.lgamma(freedom / 2) - freedom * math.log(heights.unit * math.sqrt(math.pi))
        spread = heights.unit * float(np.std(points.y / heights.unit))
        return Average(axes, heights, tuple(_heaviest(parts, total)), spread, len(points), evidence)

    def misfits(self, points: Points) -> Floats:
        """How far each fitted point lies from where the others put it, in the noise's standard deviations."""
        z, result = self.heights.warped(points.y), np.zeros(len(points))
        for part in self.parts:
            middle, square, noise = part.moments(points.x, self.used)
            # The square is the noise times 1 + h, for a point's leverage h, and its residual has 1 - h.
            result += np.einsum(
                "cw,crw->r", np.exp(part.logs), (z - middle) / np.sqrt((2 * noise - square).clip(noise / 50))
            )
        return result

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        size = _CELLS // max(part.posterior.centre.size for part in self.parts)
        return np.concatenate([self._quantiles(x[at : at + size], levels) for at in range(0, len(x), size)])

    def _quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        """On each warp of y the candidates become one t with the same middle and spread. Those are then mixed."""
        moments = [part.moments(x, self.used) for part in self.parts]
        middles, squares, _ = (np.concatenate(each) for each in zip(*moments, strict=True))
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
        return self.remarks
