"""What a curve model is: a definition, and the curve that fitting it gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.card import NetworkCard
from foretell.core.spec import Spec
from foretell.core.task import Task


@final
@dataclass(frozen=True, eq=False)
class Points:
    x: Floats  # (points, columns), finite
    y: Floats  # (points,), finite

    def __len__(self) -> int:
        return len(self.y)

    @property
    def ends(self) -> Ints:
        """The points with the least and the greatest value of each column."""
        return np.concatenate([self.x.argmin(axis=0), self.x.argmax(axis=0)])

    def take(self, index: Ints | Bools) -> Points:
        return Points(self.x[index], self.y[index])

    def ordered(self) -> Points:
        """By x and then y, so that the order of the rows decides nothing."""
        return self.take(np.lexsort((self.y, *self.x.T[::-1])))

    def sample(self, most: int, seed: int) -> Points:
        """Points drawn at random, the ends among them."""
        if len(self) <= most:
            return self
        priority = np.random.default_rng(seed).random(len(self))
        priority[self.ends] = -1  # ahead of every draw
        return self.take(np.sort(np.argpartition(priority, most)[:most]))


class Curve(ABC):
    @abstractmethod
    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        """Of a new y at each row of x: (rows, levels). The estimate is the level 0.5."""

    @property
    def shares(self) -> Mapping[str, float]:
        """The parts of an average, and their weights."""
        return {}

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    def networks(self) -> tuple[NetworkCard, ...]:
        return ()


@dataclass(frozen=True, kw_only=True)
class CurveModel(Spec, ABC):
    quick: ClassVar[bool] = False  # whether fitting it again for each fold is too cheap to be worth asking about

    @abstractmethod
    def fit(self, points: Points, task: Task) -> Curve: ...


def widened(estimate: Floats, offsets: Floats, more: Floats) -> Floats:
    """Quantiles at these offsets from the estimate, with those of an independent error added in quadrature."""
    return np.asarray(estimate + np.sign(offsets + more) * np.hypot(offsets, more))
