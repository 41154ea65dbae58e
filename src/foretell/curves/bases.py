"""The candidates of the default curve, as features of x. Each basis holds a batch of candidates of one kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.curves.warps import POWERS, Axes

_UNIFORM_SPREAD = 12**-0.5


@dataclass(frozen=True, eq=False)
class Basis(ABC):
    name: str
    axes: Axes
    prior: Floats  # (candidates,), as a logarithm
    settings: Floats  # (candidates, settings)

    @abstractmethod
    def features(self, x: Floats) -> Floats:
        """(candidates, rows, features), each of about unit variance over the data."""

    def unseen(self, features: Floats) -> Floats:
        """The share of the prior variance at each row that the features leave out: (candidates, rows)."""
        return np.zeros(features.shape[:2])

    def take(self, candidates: Ints, boost: Floats | float = 0.0) -> Self:
        return replace(self, prior=self.prior[candidates] + boost, settings=self.settings[candidates])


@final
@dataclass(frozen=True, eq=False)
class Lines(Basis):
    """Straight on some warp of x. A candidate's setting is the power."""

    @staticmethod
    def of(axes: Axes, chance: float) -> Lines:
        return Lines("line", axes, np.log(chance * np.array([0.5, 0.15, 0.35])), POWERS[:, None])

    def features(self, x: Floats) -> Floats:
        return self.axes.warped(x, self.settings[:, None]) / _UNIFORM_SPREAD


@final
@dataclass(frozen=True)
class Form:
    """A family of shapes in one x. `columns(axes, x, *settings)` takes each setting as (candidates, 1, 1) in 0 to 1."""

    name: str
    chance: float
    cells: tuple[int, ...]  # of the first grid, for each setting
    columns: Callable[..., list[Floats]]


def _between(share: Floats, low: float, high: float) -> Floats:
    return np.asarray(low * (high / low) ** share)


def _power(axes: Axes, x: Floats, power: Floats) -> list[Floats]:
    return [axes.warped(x, 5 * power - 2)]


def _exponential(axes: Axes, x: Floats, rate: Floats) -> list[Floats]:
    """Straight once it has grown a few times past the data: a guess at a steep rate must not swamp the others."""
    plain = axes.plain(x)
    exponent = _between(np.abs(2 * rate - 1), 0.7, 20) * np.where(rate < 0.5, -plain, plain - 1)
    return [np.exp(np.minimum(exponent, 1.5)) * (1 + np.maximum(exponent - 1.5, 0))]


def _step(power: float) -> Callable[..., list[Floats]]:
    def columns(axes: Axes, x: Floats, middle: Floats, width: Floats) -> list[Floats]:
        return [np.tanh((axes.warped(x, power) - middle) / _between(width, 0.03, 0.6))]

    return columns


def _peak(power: float) -> Callable[..., list[Floats]]:
    def columns(axes: Axes, x: Floats, middle: Floats, width: Floats) -> list[Floats]:
        return [np.exp(-0.5 * np.minimum(((axes.warped(x, power) - middle) / _between(width, 0.04, 0.5)) ** 2, 200))]

    return columns


def _parabola(axes: Axes, x: Floats) -> list[Floats]:
    centred = axes.plain(x)[None] - 0.5
    return [centred, centred**2]


def _kink(axes: Axes, x: Floats, place: Floats) -> list[Floats]:
    past = axes.plain(x) - (0.1 + 0.8 * place)
    return [np.minimum(past, 0), np.maximum(past, 0)]


def _wave(axes: Axes, x: Floats, cycles: Floats) -> list[Floats]:
    # With under two points a cycle, a fast wave fits evenly spaced points exactly as a slow one does.
    angle = 2 * np.pi * _between(cycles**2, 0.7, np.clip(0.4 * (axes.distinct - 1), 1, 30)) * axes.plain(x)
    return [np.sin(angle), np.cos(angle)]


def _sloping_wave(axes: Axes, x: Floats, cycles: Floats) -> list[Floats]:
    return list(np.broadcast_arrays(axes.plain(x), *_wave(axes, x, cycles)))


FORMS = (
    Form("power", 0.08, (20,), _power),
    Form("exponential", 0.08, (20,), _exponential),
    Form("parabola", 0.04, (), _parabola),
    Form("S-curve", 0.07, (16, 5), _step(1)),
    Form("S-curve", 0.04, (16, 5), _step(0)),
    Form("peak", 0.04, (16, 5), _peak(1)),
    Form("peak", 0.02, (16, 5), _peak(0)),
    Form("kink", 0.03, (16,), _kink),
    Form("wave", 0.02, (200,), _wave),
    Form("wave", 0.01, (200,), _sloping_wave),
)


@final
@dataclass(frozen=True, eq=False)
class Shapes(Basis):
    """Members of one form. Each is the middle of a cell of its settings, and has that cell's share of the prior."""

    form: Form

    @staticmethod
    def of(axes: Axes, form: Form) -> Shapes:
        middles = _middles(form.cells)
        return Shapes(form.name, axes, np.full(len(middles), np.log(form.chance / len(middles))), middles, form)

    def split(self, cells: Ints) -> Shapes:
        """The same, with each of these cells in thirds along every setting."""
        count = len(self.form.cells)
        # A cell's size is read off its prior, which shrinks with it.
        shrunk = (np.exp(self.prior[cells]) * np.prod(self.form.cells) / self.form.chance) ** (1 / count)
        offsets = (_middles((3,) * count) - 0.5) / self.form.cells
        middles = self.settings[cells, None] + shrunk[:, None, None] * offsets
        prior = np.repeat(self.prior[cells] - np.log(len(offsets)), len(offsets))
        return replace(self, prior=prior, settings=middles.reshape(-1, count))

    @cached_property
    def _spread(self) -> Floats:
        evenly = self.axes.low + self.axes.width * np.linspace(0, 1, 24)[:, None]
        return np.asarray(self._columns(np.concatenate([evenly, self.axes.marks])).std(axis=1, keepdims=True) + 1e-3)

    def _columns(self, x: Floats) -> Floats:
        settings = self.settings.T[..., None, None]
        columns = np.concatenate(self.form.columns(self.axes, x, *settings), axis=-1)
        return np.broadcast_to(columns, (len(self.prior), *columns.shape[1:]))

    def features(self, x: Floats) -> Floats:
        return self._columns(x) / self._spread


def _middles(cells: tuple[int, ...]) -> Floats:
    return np.array(list(product(*[(np.arange(count) + 0.5) / count for count in cells])))
