"""Gaussian processes as features, by Nystrom's method. They are exact where every distinct x is an inducing point."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats
from foretell.curves.auto.bases import Basis
from foretell.curves.auto.warps import LOG, PLAIN, ROOT, XWarps

SMOOTH, ROUGH, ADDITIVE = range(3)  # squared exponential, Matern 3/2, and a sum of smooth curves of one column each

# The kernel, the trend, each column's power, and then each column's length scale.
Settings: TypeAlias = tuple[float, ...]
_KERNEL = 0
_TREND = 1
_FIRST_POWER = 2

# Each setting's values and their priors, the first being where a search starts.
_Priors: TypeAlias = dict[float, float]
_KERNELS_OF_ONE: _Priors = {SMOOTH: 0.5, ROUGH: 0.5}
_KERNELS_OF_SEVERAL: _Priors = {SMOOTH: 0.35, ROUGH: 0.3, ADDITIVE: 0.35}
_TRENDS = {1.0: 0.5, 10.0: 0.5}  # the size of a straight line under the process, in units of the process
_POWERS = {PLAIN: 0.5, ROOT: 0.2, LOG: 0.3}
_LENGTHS = {0.5: 0.26, 2: 0.08, 1: 0.2, 0.25: 0.22, 0.125: 0.13, 0.0625: 0.07, 0.03: 0.03, 0.015: 0.01}  # in widths
_STRAIGHT = 1000  # a length so long that the column acts through the trend alone
_BENT_COLUMNS = 2  # expected among several: the more there are, the likelier that any one acts as a plain line
_MOST_BENT = 0.8  # the prior that a column bends, so that even one of two may be straight

# A search passes over all the settings so many times. Each column adds two settings, so many columns get a pass less.
_PASSES = 3
_MANY_COLUMNS = 6

_JITTER = 1e-9  # keeps the covariance positive definite where inducing points nearly coincide
_FARTHEST = 60  # the exponent at which a kernel stops falling, since products of tinier numbers are slow


def _priors(columns: int) -> list[_Priors]:
    """For each of the Settings."""
    if columns == 1:
        return [_KERNELS_OF_ONE, _TRENDS, _POWERS, _LENGTHS]
    bent = min(_BENT_COLUMNS / columns, _MOST_BENT)
    powers = {PLAIN: 1 - bent / 2, ROOT: bent / 5, LOG: 0.3 * bent}  # _POWERS if it bends, and otherwise plain
    lengths = {
        1: 0.25 * bent,
        _STRAIGHT: 1 - bent,
        4: 0.1 * bent,
        2: 0.2 * bent,
        0.5: 0.22 * bent,
        0.25: 0.15 * bent,
        0.125: 0.08 * bent,  # no shorter, as points lie further apart in several columns
    }
    return [_KERNELS_OF_SEVERAL, _TRENDS, *[powers] * columns, *[lengths] * columns]


def every_setting(columns: int) -> list[Settings]:
    return list(product(*_priors(columns)))


def search(columns: int, weigh: Callable[[list[Settings]], Floats]) -> dict[Settings, float]:
    """Climbs one setting at a time, lengths first, and returns what `weigh` gave for all that it tried."""
    priors = _priors(columns)
    best = tuple(next(iter(values)) for values in priors)
    tried: dict[Settings, float] = {}
    for _ in range(_PASSES if columns < _MANY_COLUMNS else _PASSES - 1):
        for index in reversed(range(len(priors))):
            neighbours = [(*best[:index], value, *best[index + 1 :]) for value in priors[index]]
            new = [settings for settings in neighbours if settings not in tried]
            if new:
                tried.update(zip(new, weigh(new), strict=True))
            best = max(neighbours, key=tried.__getitem__)
    return tried


def inducing_points(x_warps: XWarps, x: Floats, most: int) -> Floats:
    """The distinct rows of x, or this many that are far apart both in value and in rank."""
    x = np.unique(x, axis=0)
    if len(x) <= most:
        return x
    places = x_warps.plain(x) + x_warps.ranks(x)
    to_nearest = np.full(len(x), np.inf)
    chosen = [0]
    while len(chosen) < most:
        to_nearest = np.minimum(to_nearest, ((places - places[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(to_nearest.argmax()))
    return x[chosen]


@final
@dataclass(frozen=True, eq=False)
class Processes(Basis):
    inducing: Floats  # (inducing points, columns)

    @staticmethod
    def of(x_warps: XWarps, inducing: Floats, prior: float, settings: list[Settings]) -> Processes:
        priors = _priors(inducing.shape[1])
        of_each = [[values[value] for values, value in zip(priors, row, strict=True)] for row in settings]
        log_prior = np.log(prior) + np.log(of_each).sum(axis=1)
        return Processes("Gaussian process", x_warps, log_prior, np.array(settings), inducing)

    def features(self, x: Floats) -> Floats:
        """One for each inducing point, and then the trend's, one for each column."""
        warped = self._warped(x)
        trend = self.settings[:, _TREND, None, None] * warped
        return np.concatenate([self._covariance(warped) @ self._whitening, trend], axis=2)

    def unexplained(self, features: Floats) -> Floats:
        return np.asarray(1 - (features[..., : len(self.inducing)] ** 2).sum(axis=2))

    @property
    def _powers(self) -> Floats:
        """(candidates, 1, columns)."""
        return self.settings[:, None, _FIRST_POWER : _FIRST_POWER + self.inducing.shape[1]]

    @property
    def _lengths(self) -> Floats:
        """(candidates, 1, columns)."""
        return self.settings[:, None, -self.inducing.shape[1] :]

    def _warped(self, x: Floats) -> Floats:
        return self.x_warps.warped(x, self._powers)

    def _covariance(self, warped: Floats) -> Floats:
        """(candidates, rows, inducing points)."""
        kernels = self.settings[:, _KERNEL]
        rows = warped / self._lengths
        inducing = self._warped(self.inducing) / self._lengths
        result = np.empty((*rows.shape[:2], len(self.inducing)))
        for kernel in np.unique(kernels):
            these = kernels == kernel
            result[these] = _kernel(kernel, rows[these], inducing[these])
        return result

    @cached_property
    def _whitening(self) -> Floats:
        covariance = self._covariance(self._warped(self.inducing)) + _JITTER * np.eye(len(self.inducing))
        return np.linalg.inv(np.linalg.cholesky(covariance)).swapaxes(1, 2)


def _kernel(kernel: float, left: Floats, right: Floats) -> Floats:
    """Between two sets of (candidates, rows, columns), in length scales. One column is in memory at a time."""
    columns = left.shape[2]
    squares = ((left[:, :, None, column] - right[:, None, :, column]) ** 2 for column in range(columns))
    if kernel == ADDITIVE:
        return np.asarray(sum(map(_squared_exponential, squares)) / columns)
    if kernel == SMOOTH:
        return _squared_exponential(sum(squares))
    distance = np.sqrt(sum(squares)).clip(max=_FARTHEST)  # without the usual root of 3, to reach as far as SMOOTH
    return np.asarray((1 + distance) * np.exp(-distance))


def _squared_exponential(squares: Floats | int) -> Floats:
    return np.asarray(np.exp(-0.5 * np.minimum(squares, 2 * _FARTHEST)))
