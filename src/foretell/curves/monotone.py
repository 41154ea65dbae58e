"""Any curve, made to only rise or only fall along some of its columns.

The curve is read on a fixed lattice, put in order there, and joined by straight lines. So the order holds between any
two places, in one call or across calls.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.curves.model import Curve, Points
from foretell.errors import OptionError


class _Size(NamedTuple):
    """Of the lattice, along each column."""

    within: int  # nodes within the data
    beside: int  # nodes on each side of it
    reach: int  # how far those go, in widths of the data


# By the number of columns. The nodes multiply, so each further column leaves fewer for all, and five leave too few.
_SIZES = {1: _Size(300, 60, 1000), 2: _Size(40, 10, 30), 3: _Size(14, 4, 5), 4: _Size(8, 3, 3)}
_SIGNS = {"increasing": 1, "decreasing": -1, "none": 0}


def directions(monotone: object, points: Points) -> tuple[int, ...]:
    """For each column 1 to rise, -1 to fall or 0 to be free, from the option as users give it."""
    columns = points.x.shape[1]
    words = _words(monotone)
    if len(words) not in (1, columns) or not set(words) <= {*_SIGNS, "auto"}:
        raise OptionError(
            f"--monotone {monotone!r} must be 'auto', 'increasing', 'decreasing' or 'none': one, or one for each --x."
        )
    if set(words) != {"none"} and columns not in _SIZES:
        raise OptionError(f"--monotone works for up to {max(_SIZES)} x columns, and there are {columns}. Leave it out.")
    if len(words) == 1:
        words *= columns
    if "auto" in words:
        found = ["increasing" if slope >= 0 else "decreasing" for slope in _slopes(points)]
        words = [direction if word == "auto" else word for word, direction in zip(words, found, strict=True)]
    return tuple(_SIGNS[word] for word in words)


def _words(monotone: object) -> list[str]:
    if isinstance(monotone, str):
        monotone = monotone.split(",")
    if isinstance(monotone, list | tuple):
        return [_word(item) for item in monotone]
    return [_word(monotone)]


def _word(item: object) -> str:
    if item is True:
        return "auto"
    if item in (False, None):
        return "none"
    return str(item).strip()


def _slopes(points: Points) -> Floats:
    """Of the ranks of y on the ranks of x."""
    ranks = []
    for values in (*points.x.T, points.y):
        _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
        midranks = np.cumsum(counts) - counts / 2
        ranks.append(midranks[index] - len(values) / 2)
    *x_ranks, y_ranks = ranks
    return np.linalg.lstsq(np.column_stack(x_ranks), y_ranks)[0]


@final
@dataclass(frozen=True, eq=False)
class Monotone:
    curve: Curve
    signs: tuple[int, ...]
    nodes: tuple[Floats, ...]  # for each column
    _lattices: dict[tuple[float, ...], Floats] = field(default_factory=dict)

    @staticmethod
    def of(curve: Curve, signs: tuple[int, ...], points: Points) -> Monotone:
        size = _SIZES[len(signs)]
        return Monotone(curve, signs, tuple(_nodes(column, size) for column in points.x.T))

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        key = tuple(levels)
        if key not in self._lattices:
            self._lattices[key] = self._lattice(levels)
        return _interpolated(self._lattices[key], self.nodes, x, ())

    def _lattice(self, levels: Sequence[float]) -> Floats:
        places = np.stack(np.meshgrid(*self.nodes, indexing="ij"), axis=-1)
        values = self.curve.quantiles(places.reshape(-1, len(self.nodes)), levels).reshape(*places.shape[:-1], -1)
        for axis, sign in enumerate(self.signs):
            if sign:
                rising = _rising(sign * np.moveaxis(values, axis, 0), _SIZES[len(self.signs)].beside)
                values = np.moveaxis(sign * rising, 0, axis)
        return values


def _nodes(x: Floats, size: _Size) -> Floats:
    """Within the data, half lie evenly and half follow the points. Beside it they lie ever further apart."""
    low = x.min()
    high = x.max()
    evenly = np.linspace(low, high, size.within // 2)
    by_rank = np.quantile(x, np.linspace(0, 1, size.within // 2), method="nearest")
    width = (high - low) or 1.0
    distances = width * np.geomspace(1 / size.within, size.reach, size.beside)
    return np.unique(np.concatenate([low - distances, evenly, by_rank, high + distances]))


def _rising(values: Floats, beside: int) -> Floats:
    """In order along the first axis. What lies beside the data yields to what lies within it.

    Larger values in give larger values out, so the quantiles and the other axes stay in order.
    """
    within = values[beside:-beside]
    within = (np.maximum.accumulate(within) + _lowest_to_come(within)) / 2
    # Each side is ordered outward from the nearest node within, which is then dropped again.
    before = _lowest_to_come(np.concatenate([values[:beside], within[:1]]))[:-1]
    after = np.maximum.accumulate(np.concatenate([within[-1:], values[-beside:]]))[1:]
    return np.concatenate([before, within, after])


def _lowest_to_come(values: Floats) -> Floats:
    return np.minimum.accumulate(values[::-1])[::-1]


def _interpolated(lattice: Floats, nodes: tuple[Floats, ...], x: Floats, corner: tuple[Ints, ...]) -> Floats:
    """Straight lines between the nodes, one column after another, and flat past the last.

    `corner` holds each row's node in the columns that are already chosen.
    """
    axis = len(corner)
    if axis == len(nodes):
        return lattice[corner]
    place = np.interp(x[:, axis], nodes[axis], np.arange(len(nodes[axis])))
    left = np.minimum(place.astype(np.int64), len(nodes[axis]) - 2)
    start = _interpolated(lattice, nodes, x, (*corner, left))
    end = _interpolated(lattice, nodes, x, (*corner, left + 1))
    # Clipped, since rounding could carry a value past a node and break the order.
    return np.clip(start + (place - left)[:, None] * (end - start), np.minimum(start, end), np.maximum(start, end))
