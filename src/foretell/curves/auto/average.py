"""The shortlisted candidates, fitted under noise that may grow or shrink along x, and averaged by evidence."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.core.forecast import normal_scores
from foretell.core.task import Task
from foretell.curves.auto.bases import Basis
from foretell.curves.auto.evidence import Posterior, log_sum, thinned
from foretell.curves.auto.mixture import mixture_quantiles
from foretell.curves.auto.screening import shortlist
from foretell.curves.auto.warps import Y_LOG_PRIOR, XWarps, YWarps
from foretell.curves.model import Curve, Points, widened

# A noise slope is how much the log of the noise's variance changes from one end of a column to the other. These are
# its sizes, and the prior of each in either direction. Every slope is another fit, so several columns get fewer.
_NOISE_SLOPES_OF_ONE = {2.5: 0.13, 5.0: 0.05}
_NOISE_SLOPES_OF_SEVERAL = {2.5: 0.13}
_NOISY_COLUMNS = 2  # along which the noise may change
_USUAL_UNEXPLAINED = 0.98  # the quantile over the points; below 1, so that a few remote points do not set it
_DRIFT = 0.25  # how far the truth may leave every candidate, in y's standard deviations for a width beyond the data
_FEATURES_AT_ONCE = 1 << 22  # values in memory: 32 MiB
# Whatever is kept costs time at every estimate, so what has almost no weight is dropped.
_LEAST_CANDIDATE_WEIGHT = 1e-4
_LEAST_WARP_WEIGHT = 1e-3
_KEPT_OF_EACH_BASIS = 8
_KEPT_BY_WEIGHT = 32  # further candidates, shared among the bases by their weights
_MOST_INFLATION = 50  # of a squared residual by its leverage, which nears 1 where a curve passes through every point
_LEAST_SCALE = 1e-100  # so that a warp with no weight, or a perfect fit, divides nothing by zero


class _Moments(NamedTuple):
    """Of a new warped y: (candidates, rows, warps) each."""

    mean: Floats
    variance: Floats  # the squared scale of Student's t
    noise: Floats  # the noise's part in that


@final
@dataclass(frozen=True, eq=False)
class _FittedBasis:
    """Each candidate of one basis, fitted once for each noise slope."""

    basis: Basis
    posterior: Posterior
    noise_slopes: Floats  # (candidates, columns)
    usual_unexplained: Floats  # (candidates, 1): this much is usual among the points, and so is in the noise already

    @staticmethod
    def of(basis: Basis, x: Floats, z: Floats) -> _FittedBasis:
        features = basis.features(x)
        ranks = basis.x_warps.centred_ranks(x)
        even = Posterior.of(features, np.ones(len(z)), z)
        slopes, priors = _noise_slopes(_noise_directions(even, features, ranks, z))
        uneven = [Posterior.of(features, np.exp(-ranks @ slope), z) for slope in slopes]

        count = len(features)
        candidates = np.tile(np.arange(count), 1 + len(slopes))
        log_priors = np.log([1 - priors.sum(), *priors])
        usual = np.quantile(basis.unexplained(features), _USUAL_UNEXPLAINED, axis=1, keepdims=True)
        return _FittedBasis(
            basis=basis.take(candidates, np.repeat(log_priors, count)),
            posterior=Posterior.joined([even, *uneven]),
            noise_slopes=np.repeat([np.zeros(x.shape[1]), *slopes], count, axis=0),
            usual_unexplained=usual[candidates],
        )

    @property
    def log_weights(self) -> Floats:
        """(candidates, warps)."""
        evidence = self.posterior.evidence
        return np.asarray(self.basis.log_prior[:, None] + evidence + Y_LOG_PRIOR[: evidence.shape[1]])

    def moments(self, x: Floats, point_count: int) -> _Moments:
        posterior = self.posterior
        features = self.basis.features(x)
        mean, from_coefficients = posterior.at(features)
        from_intercept = posterior.noise / point_count
        unexplained = np.maximum(self.basis.unexplained(features) - self.usual_unexplained, 0)
        noise = np.exp(self.noise_slopes @ self.basis.x_warps.centred_ranks(x).T)[..., None] * posterior.noise
        variance = from_coefficients + from_intercept + unexplained[..., None] * posterior.signal + noise
        return _Moments(mean, variance, noise)


def _noise_directions(even: Posterior, features: Floats, ranks: Floats, z: Floats) -> Floats:
    """A unit vector for each of the columns that the size of the best candidate's errors follows most."""
    directions = np.eye(ranks.shape[1])
    if len(directions) <= _NOISY_COLUMNS:
        return directions
    best, warp = np.unravel_index(even.evidence.argmax(), even.evidence.shape)
    fitted, _ = even.take(np.array([best])).at(features[best])
    errors = np.abs(z[:, warp] - fitted[0, :, warp])
    covariances = (errors - errors.mean()) @ ranks
    return directions[np.argsort(np.abs(covariances))[-_NOISY_COLUMNS:]]


def _noise_slopes(directions: Floats) -> tuple[Floats, Floats]:
    """Every size up and down each direction, (slopes, columns), and their priors, which the columns share."""
    columns = directions.shape[1]
    sizes = _NOISE_SLOPES_OF_ONE if columns == 1 else _NOISE_SLOPES_OF_SEVERAL
    slopes = np.concatenate([sign * size * directions for size in sizes for sign in (1, -1)])
    return slopes, np.repeat([prior / columns for prior in sizes.values()], 2 * len(directions))


def _heaviest(bases: list[_FittedBasis], log_total: float) -> Iterator[_FittedBasis]:
    """The candidates that matter, with priors such that their weights add up to about 1."""
    for fitted in bases:
        log_weights = log_sum(fitted.log_weights, axis=1) - log_total
        heavy = np.flatnonzero(log_weights > np.log(_LEAST_CANDIDATE_WEIGHT))
        if not len(heavy):
            continue
        most = _KEPT_OF_EACH_BASIS + int(_KEPT_BY_WEIGHT * np.exp(log_sum(log_weights)))
        sampled, boost = thinned(log_weights[heavy], most)
        kept = heavy[sampled]
        yield _FittedBasis(
            basis=fitted.basis.take(kept, boost - log_total),
            posterior=fitted.posterior.take(kept),
            noise_slopes=fitted.noise_slopes[kept],
            usual_unexplained=fitted.usual_unexplained[kept],
        )


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Average(Curve):
    x_warps: XWarps
    y_warps: YWarps
    bases: tuple[_FittedBasis, ...]
    y_deviation: float
    point_count: int
    evidence: float  # the log density of the points, comparable between sets of them
    remarks: tuple[str, ...] = ()

    @staticmethod
    def of(points: Points, task: Task) -> Average:
        x_warps = XWarps.of(points.x)
        y_warps = YWarps.of(points.y)
        z = y_warps.warped(points.y)
        bases = [_FittedBasis.of(basis, points.x, z) for basis in shortlist(x_warps, y_warps, points, task)]
        log_total = float(log_sum(np.concatenate([fitted.log_weights for fitted in bases])))
        # The candidates' evidence leaves out the terms that they share, which depend on the count and on y's unit.
        freedom = len(points) - 1
        evidence = log_total + math.lgamma(freedom / 2) - freedom * math.log(y_warps.unit * math.sqrt(math.pi))
        return Average(
            x_warps=x_warps,
            y_warps=y_warps,
            bases=tuple(_heaviest(bases, log_total)),
            y_deviation=y_warps.unit * float(np.std(points.y / y_warps.unit)),  # in units, lest tiny squares vanish
            point_count=len(points),
            evidence=evidence,
        )

    def studentised_residuals(self, points: Points) -> Floats:
        """How far each fitted point lies from where the others put it, in the noise's standard deviations."""
        z = self.y_warps.warped(points.y)
        result = np.zeros(len(points))
        for fitted in self.bases:
            mean, variance, noise = fitted.moments(points.x, self.point_count)
            # The variance is the noise times 1 + h, for a point's leverage h, and its residual has 1 - h.
            residual_variance = (2 * noise - variance).clip(noise / _MOST_INFLATION)
            result += np.einsum("cw,crw->r", np.exp(fitted.log_weights), (z - mean) / np.sqrt(residual_variance))
        return result

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        rows = _FEATURES_AT_ONCE // max(fitted.posterior.centre.size for fitted in self.bases)
        return np.concatenate([self._quantiles(x[start : start + rows], levels) for start in range(0, len(x), rows)])

    def _quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        """On each warp of y the candidates become one t with the same mean and variance. Those are then mixed."""
        moments = [fitted.moments(x, self.point_count) for fitted in self.bases]
        means = np.concatenate([each.mean for each in moments])
        variances = np.concatenate([each.variance for each in moments])
        weights = np.exp(np.concatenate([fitted.log_weights for fitted in self.bases]))
        warp_weights = weights.sum(axis=0)
        warp_weights = np.where(warp_weights > _LEAST_WARP_WEIGHT, warp_weights, 0)
        within_warp = ratio(weights, warp_weights, 0.0)[:, None]
        centre = (within_warp * means).sum(axis=0)
        scale = np.sqrt((within_warp * (variances + (means - centre) ** 2)).sum(axis=0)) + _LEAST_SCALE

        freedom = self.point_count - 1
        mixed = mixture_quantiles(
            self.y_warps, warp_weights / warp_weights.sum(), centre, scale, freedom, [0.5, *levels]
        )
        median, quantiles = np.hsplit(mixed, [1])
        drift = _DRIFT * self.y_deviation * self.x_warps.beyond(x)
        return widened(median, quantiles - median, drift[:, None] * normal_scores(levels))

    @property
    def shares(self) -> Mapping[str, float]:
        weights = Counter[str]()
        for fitted in self.bases:
            weights[fitted.basis.name] += np.exp(fitted.log_weights).sum()
        return {name: float(weight / weights.total()) for name, weight in weights.most_common()}

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks
