"""Gaussian processes as features, by Nystrom's method. They are exact where every distinct x is a centre."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.curves.bases import Basis
from foretell.curves.warps import Axes

SMOOTH, ROUGH, ADDITIVE = range(3)  # squared exponential, Matern 3/2, and a sum of smooth curves of one column each
_JITTER = 1e-9

# Each setting's values and their prior chances, the first being where a search starts.
_TRENDS = {1.0: 0.5, 10.0: 0.5}  # the size of a straight line under the process, in units of the process
_POWERS = {1.0: 0.5, 0.5: 0.2, 0.0: 0.3}
_LENGTHS = {0.5: 0.26, 2: 0.08, 1: 0.2, 0.25: 0.22, 0.125: 0.13, 0.0625: 0.07, 0.03: 0.03, 0.015: 0.01}  # in widths


def _choices(columns: int) -> list[dict[float, float]]:
    """For the kind, the trend, each column's power and each column's length."""
    if columns == 1:
        return [{SMOOTH: 0.5, ROUGH: 0.5}, _TRENDS, _POWERS, _LENGTHS]
    # The more columns there are, the likelier it is that any one of them acts plainly and as a straight line.
    bent = min(2 / columns, 0.8)
    powers = {1.0: 1 - bent / 2, 0.5: bent / 5, 0.0: 0.3 * bent}
    lengths = {1: 0.25 * bent, 1000: 1 - bent, 4: 0.1 * bent, 2: 0.2 * bent, 0.5: 0.22 * bent, 0.25: 0.15 * bent}
    lengths[0.125] = 0.08 * bent
    return [{SMOOTH: 0.35, ROUGH: 0.3, ADDITIVE: 0.35}, _TRENDS, *[powers] * columns, *[lengths] * columns]


def spaced(axes: Axes, x: Floats, most: int) -> Floats:
    """The distinct rows of x, or this many that are far apart both in value and in rank."""
    x = np.unique(x, axis=0)
    if len(x) <= most:
        return x
    places, distance, chosen = axes.plain(x) + axes.ranked(x), np.full(len(x), np.inf), [0]
    while len(chosen) < most:
        distance = np.minimum(distance, ((places - places[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(distance.argmax()))
    return x[chosen]


@final
@dataclass(frozen=True, eq=False)
class Processes(Basis):
    centres: Floats  # (centres, columns)

    @staticmethod
    def of(axes: Axes, centres: Floats, chance: float, settings: list[tuple[float, ...]]) -> Processes:
        choices = _choices(centres.shape[1])
        chances = [[choice[value] for choice, value in zip(choices, row, strict=True)] for row in settings]
        prior = np.log(chance) + np.log(chances).sum(axis=1)
        return Processes("Gaussian process", axes, prior, np.array(settings), centres)

    @staticmethod
    def every_setting() -> list[tuple[float, ...]]:
        """For one column."""
        return list(product(*_choices(1)))

    @staticmethod
    def search(columns: int, judge: Callable[[list[tuple[float, ...]]], Floats]) -> dict[tuple[float, ...], float]:
        """Climbs one setting at a time, lengths first, and returns what `judge` gave for all that it tried."""
        choices = _choices(columns)
        best, tried = tuple(next(iter(choice)) for choice in choices), dict[tuple[float, ...], float]()
        for _ in range(3 if columns < 6 else 2):
            for at in reversed(range(len(choices))):
                near = [(*best[:at], value, *best[at + 1 :]) for value in choices[at]]
                if new := [settings for settings in near if settings not in tried]:
                    tried.update(zip(new, judge(new), strict=True))
                best = max(near, key=tried.__getitem__)
        return tried

    def _warped(self, x: Floats) -> Floats:
        return self.axes.warped(x, self.settings[:, None, 2 : 2 + x.shape[1]])

    def _covariance(self, warped: Floats) -> Floats:
        """(candidates, rows, centres)."""
        kinds, lengths = self.settings[:, 0], self.settings[:, None, 2 + warped.shape[2] :]
        rows, centres = warped / lengths, self._warped(self.centres) / lengths
        result = np.empty((*rows.shape[:2], len(self.centres)))
        for kind in np.unique(kinds):
            these = kinds == kind
            pairs = zip(np.moveaxis(rows[these], 2, 0), np.moveaxis(centres[these], 2, 0), strict=True)
            squares = ((row[:, :, None] - centre[:, None]) ** 2 for row, centre in pairs)
            if kind == ADDITIVE:
                result[these] = sum(map(_bell, squares)) / warped.shape[2]
            elif kind == SMOOTH:
                result[these] = _bell(sum(squares))
            else:
                distance = np.sqrt(sum(squares)).clip(max=60)  # without the usual root of 3, to reach as far as SMOOTH
                result[these] = (1 + distance) * np.exp(-distance)
        return result

    @cached_property
    def _whitening(self) -> Floats:
        covariance = self._covariance(self._warped(self.centres)) + _JITTER * np.eye(len(self.centres))
        return np.linalg.inv(np.linalg.cholesky(covariance)).swapaxes(1, 2)

    def features(self, x: Floats) -> Floats:
        warped = self._warped(x)
        return np.concatenate([self._covariance(warped) @ self._whitening, self.settings[:, 1, None, None] * warped], 2)

    def unseen(self, features: Floats) -> Floats:
        return np.asarray(1 - (features[..., : len(self.centres)] ** 2).sum(axis=2))


def _bell(squares: Floats | int) -> Floats:
    return np.asarray(np.exp(-0.5 * np.minimum(squares, 120)))  # products of tinier numbers are slow
