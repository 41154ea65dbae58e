"""Simple shapes in one x, such as powers, S-curves and waves, each on a grid of its settings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.curves.auto.bases import Basis
from foretell.curves.auto.warps import LOG, PLAIN, XWarps

# The range of each setting, with x in widths of the data. A wider one spreads the form's prior more thinly. At one end
# a shape is hardly more than a line or a parabola, and at the other it is too sharp for most data to show.
_POWER_RANGE = (-2, 3)
_RATE_RANGE = (0.7, 20)
_STEP_WIDTH_RANGE = (0.03, 0.6)
_PEAK_WIDTH_RANGE = (0.04, 0.5)
_KINK_RANGE = (0.1, 0.9)
_CYCLES_RANGE = (0.7, 30)

_CYCLES_PER_POINT = 0.4  # under a half: with under two points a cycle, a fast wave fits even points as a slow one does
_LARGEST_EXPONENT = 1.5  # past the data; beyond it growth is straight, lest a guess at a steep rate swamp the others
_LARGEST_SQUARE = 200  # of a distance from a peak, since products of tinier numbers are slow
_SPLIT = 3  # parts of a cell along each setting; odd, so that the old middle stays a candidate
_EVEN_PLACES = 24  # where a shape's standard deviation is measured, beside the data's quantiles
_LEAST_DEVIATION = 1e-3  # so that a shape that is flat over the data is not blown up


@final
@dataclass(frozen=True)
class Form:
    """A family of shapes. `columns(x_warps, x, *settings)` takes each setting as (candidates, 1, 1) in 0 to 1."""

    name: str
    prior: float
    cells: tuple[int, ...]  # of the first grid, for each setting
    columns: Callable[..., list[Floats]]


def _linear(share: Floats, low: float, high: float) -> Floats:
    return low + (high - low) * share


def _geometric(share: Floats, low: float, high: float) -> Floats:
    return np.asarray(low * (high / low) ** share)


def _power(x_warps: XWarps, x: Floats, power: Floats) -> list[Floats]:
    return [x_warps.warped(x, _linear(power, *_POWER_RANGE))]


def _exponential(x_warps: XWarps, x: Floats, rate: Floats) -> list[Floats]:
    """A rate below a half is decay, and one above it growth. Either way the exponent is at most 0 within the data."""
    plain = x_warps.plain(x)
    steepness = _geometric(np.abs(2 * rate - 1), *_RATE_RANGE)
    exponent = steepness * np.where(rate < 0.5, -plain, plain - 1)
    excess = np.maximum(exponent - _LARGEST_EXPONENT, 0)
    return [np.exp(np.minimum(exponent, _LARGEST_EXPONENT)) * (1 + excess)]


def _step(x_warps: XWarps, x: Floats, middle: Floats, width: Floats, *, power: float) -> list[Floats]:
    return [np.tanh((x_warps.warped(x, power) - middle) / _geometric(width, *_STEP_WIDTH_RANGE))]


def _peak(x_warps: XWarps, x: Floats, middle: Floats, width: Floats, *, power: float) -> list[Floats]:
    distance = (x_warps.warped(x, power) - middle) / _geometric(width, *_PEAK_WIDTH_RANGE)
    return [np.exp(-0.5 * np.minimum(distance**2, _LARGEST_SQUARE))]


def _parabola(x_warps: XWarps, x: Floats) -> list[Floats]:
    centred = x_warps.plain(x)[None] - 0.5
    return [centred, centred**2]


def _kink(x_warps: XWarps, x: Floats, place: Floats) -> list[Floats]:
    past = x_warps.plain(x) - _linear(place, *_KINK_RANGE)
    return [np.minimum(past, 0), np.maximum(past, 0)]


def _wave(x_warps: XWarps, x: Floats, frequency: Floats) -> list[Floats]:
    fewest, most = _CYCLES_RANGE
    resolved = np.clip(_CYCLES_PER_POINT * (x_warps.distinct - 1), 1, most)
    cycles = _geometric(frequency**2, fewest, resolved)  # squared, so that slow waves get more of the prior
    angle = 2 * np.pi * cycles * x_warps.plain(x)
    return [np.sin(angle), np.cos(angle)]


def _sloping_wave(x_warps: XWarps, x: Floats, frequency: Floats) -> list[Floats]:
    return list(np.broadcast_arrays(x_warps.plain(x), *_wave(x_warps, x, frequency)))


# A first grid need only be fine enough to find where the evidence lies, since screening then splits those cells.
# A wave's is the finest, because a small error in its frequency puts it out of phase.
FORMS = (
    Form("power", prior=0.08, cells=(20,), columns=_power),
    Form("exponential", prior=0.08, cells=(20,), columns=_exponential),
    Form("parabola", prior=0.04, cells=(), columns=_parabola),
    Form("S-curve", prior=0.07, cells=(16, 5), columns=partial(_step, power=PLAIN)),
    Form("S-curve", prior=0.04, cells=(16, 5), columns=partial(_step, power=LOG)),
    Form("peak", prior=0.04, cells=(16, 5), columns=partial(_peak, power=PLAIN)),
    Form("peak", prior=0.02, cells=(16, 5), columns=partial(_peak, power=LOG)),
    Form("kink", prior=0.03, cells=(16,), columns=_kink),
    Form("wave", prior=0.02, cells=(200,), columns=_wave),
    Form("wave", prior=0.01, cells=(200,), columns=_sloping_wave),
)


@final
@dataclass(frozen=True, eq=False)
class Shapes(Basis):
    """Members of one form. Each is the middle of a cell of its settings, and has that cell's share of the prior."""

    form: Form

    @staticmethod
    def of(x_warps: XWarps, form: Form) -> Shapes:
        middles = _middles(form.cells)
        return Shapes(form.name, x_warps, np.full(len(middles), np.log(form.prior / len(middles))), middles, form)

    def split(self, cells: Ints) -> Shapes:
        """The parts of these cells, each cut along every setting."""
        dimensions = len(self.form.cells)
        # A cell's size, beside one of the first grid, is read off its prior, which shrinks with it.
        volume = np.exp(self.log_prior[cells]) * np.prod(self.form.cells) / self.form.prior
        side = volume ** (1 / dimensions)
        offsets = (_middles((_SPLIT,) * dimensions) - 0.5) / self.form.cells
        middles = self.settings[cells, None] + side[:, None, None] * offsets
        log_prior = np.repeat(self.log_prior[cells] - np.log(len(offsets)), len(offsets))
        return replace(self, log_prior=log_prior, settings=middles.reshape(-1, dimensions))

    def joined(self, other: Shapes) -> Shapes:
        return replace(
            self,
            log_prior=np.concatenate([self.log_prior, other.log_prior]),
            settings=np.concatenate([self.settings, other.settings]),
        )

    def features(self, x: Floats) -> Floats:
        return self._columns(x) / self._deviation

    @cached_property
    def _deviation(self) -> Floats:
        evenly = self.x_warps.low + self.x_warps.width * np.linspace(0, 1, _EVEN_PLACES)[:, None]
        columns = self._columns(np.concatenate([evenly, self.x_warps.quantiles]))
        return np.asarray(columns.std(axis=1, keepdims=True) + _LEAST_DEVIATION)

    def _columns(self, x: Floats) -> Floats:
        settings = self.settings.T[..., None, None]
        columns = np.concatenate(self.form.columns(self.x_warps, x, *settings), axis=-1)
        return np.broadcast_to(columns, (len(self.log_prior), *columns.shape[1:]))


def _middles(cells: tuple[int, ...]) -> Floats:
    """Of every cell in a grid over 0 to 1: (cells, settings)."""
    return np.array(list(product(*[(np.arange(count) + 0.5) / count for count in cells])))
