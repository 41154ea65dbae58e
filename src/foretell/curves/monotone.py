"""Any curve, made to only rise or only fall along some of its columns.

The curve is read on a fixed lattice, put in order there, and joined by straight lines. So the order holds between any
two places, in one call or across calls.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.curves.model import Curve, Points
from foretell.errors import OptionError

_NODES = {1: (300, 60), 2: (40, 10), 3: (14, 4), 4: (8, 3)}  # by columns: within the data, and on each side of it
_FARTHEST = {1: 1000, 2: 30, 3: 5, 4: 3}  # widths of the data
_SIGNS = {"increasing": 1, "decreasing": -1, "none": 0}


def directions(monotone: Any, points: Points) -> tuple[int, ...]:
    """For each column 1 to rise, -1 to fall or 0 to be free, from the option as users give it."""
    columns = points.x.shape[1]
    given = monotone.split(",") if isinstance(monotone, str) else monotone
    given = [*given] if isinstance(given, list | tuple) else [given]
    words = ["auto" if word is True else "none" if word in (False, None) else str(word).strip() for word in given]
    if len(words) not in (1, columns) or not set(words) <= {*_SIGNS, "auto"}:
        raise OptionError(
            f"--monotone {monotone!r} must be 'auto', 'increasing', 'decreasing' or 'none': one, or one for each --x."
        )
    if set(words) != {"none"} and columns not in _NODES:
        raise OptionError(f"--monotone works for up to {max(_NODES)} x columns, and there are {columns}. Leave it out.")
    slopes = _slopes(points) if "auto" in words else np.zeros(columns)
    each = zip(words * (columns // len(words)), slopes, strict=True)
    return tuple(_SIGNS.get(word, 1 if slope >= 0 else -1) for word, slope in each)


def _slopes(points: Points) -> Floats:
    """Of the ranks of y on the ranks of x."""
    ranks = []
    for values in (*points.x.T, points.y):
        _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks.append((np.cumsum(counts) - counts / 2)[index] - len(values) / 2)
    return np.linalg.lstsq(np.column_stack(ranks[:-1]), ranks[-1])[0]


@final
@dataclass(frozen=True, eq=False)
class Monotone:
    curve: Curve
    signs: tuple[int, ...]
    nodes: tuple[Floats, ...]  # for each column
    _lattices: dict[tuple[float, ...], Floats] = field(default_factory=dict)

    @staticmethod
    def of(curve: Curve, signs: tuple[int, ...], points: Points) -> Monotone:
        within, beside = _NODES[len(signs)]
        steps = np.geomspace(1 / within, _FARTHEST[len(signs)], beside)
        nodes = []
        for x in points.x.T:
            low, high, shares = x.min(), x.max(), np.linspace(0, 1, within // 2)
            inside = [np.linspace(low, high, within // 2), np.quantile(x, shares, method="nearest")]
            width = (high - low) or 1.0
            nodes.append(np.unique(np.concatenate([low - width * steps, *inside, high + width * steps])))
        return Monotone(curve, signs, tuple(nodes))

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        if (key := tuple(levels)) not in self._lattices:
            self._lattices[key] = self._lattice(levels)
        return _joined(self._lattices[key], self.nodes, x, ())

    def _lattice(self, levels: Sequence[float]) -> Floats:
        places = np.stack(np.meshgrid(*self.nodes, indexing="ij"), axis=-1)
        values = self.curve.quantiles(places.reshape(-1, len(self.nodes)), levels).reshape(*places.shape[:-1], -1)
        for axis, sign in enumerate(self.signs):
            if sign:
                rising = _rising(sign * np.moveaxis(values, axis, 0), _NODES[len(self.signs)][1])
                values = np.moveaxis(sign * rising, 0, axis)
        return values


def _rising(values: Floats, beside: int) -> Floats:
    """In order along the first axis. What lies beside the data yields to what lies within it.

    Larger values in give larger values out, so the quantiles and the other axes stay in order.
    """
    within = values[beside:-beside]
    within = (np.maximum.accumulate(within) + np.minimum.accumulate(within[::-1])[::-1]) / 2
    before = np.minimum.accumulate(np.concatenate([within[:1], values[:beside][::-1]]))[:0:-1]
    after = np.maximum.accumulate(np.concatenate([within[-1:], values[-beside:]]))[1:]
    return np.concatenate([before, within, after])


def _joined(lattice: Floats, nodes: tuple[Floats, ...], x: Floats, corner: tuple[Ints, ...]) -> Floats:
    """Straight lines between the nodes, one column after another, and flat past the last."""
    axis = len(corner)
    if axis == len(nodes):
        return lattice[corner]
    place = np.interp(x[:, axis], nodes[axis], np.arange(len(nodes[axis])))
    left = np.minimum(place.astype(np.int64), len(nodes[axis]) - 2)
    start, end = (_joined(lattice, nodes, x, (*corner, index)) for index in (left, left + 1))
    return np.clip(start + (place - left)[:, None] * (end - start), np.minimum(start, end), np.maximum(start, end))
