"""The candidates of the default curve, as features of x. Each basis holds a batch of candidates of one kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.curves.auto.warps import POWERS, XWarps

_UNIFORM_DEVIATION = 12**-0.5  # the standard deviation of values spread evenly from 0 to 1
_POWER_PRIORS = np.array([0.5, 0.15, 0.35])  # that a line is straight on each of POWERS: plain and log are the usual


@dataclass(frozen=True, eq=False)
class Basis(ABC):
    name: str
    x_warps: XWarps
    log_prior: Floats  # (candidates,)
    settings: Floats  # (candidates, settings)

    @abstractmethod
    def features(self, x: Floats) -> Floats:
        """(candidates, rows, features), each of about unit variance over the data."""

    def unexplained(self, features: Floats) -> Floats:
        """The share of the prior variance at each row that the features leave out: (candidates, rows)."""
        return np.zeros(features.shape[:2])

    def take(self, candidates: Ints, boost: Floats | float = 0.0) -> Self:
        """These candidates, with `boost` added to their log priors."""
        return replace(self, log_prior=self.log_prior[candidates] + boost, settings=self.settings[candidates])


@final
@dataclass(frozen=True, eq=False)
class Lines(Basis):
    """Straight on some warp of x. A candidate's setting is the power."""

    @staticmethod
    def of(x_warps: XWarps, prior: float) -> Lines:
        return Lines("line", x_warps, np.log(prior * _POWER_PRIORS), POWERS[:, None])

    def features(self, x: Floats) -> Floats:
        return self.x_warps.warped(x, self.settings[:, None]) / _UNIFORM_DEVIATION
