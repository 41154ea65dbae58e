"""How errors carry over from step to step: a mixture of a few processes, each of variance 1 at every step.

None of them needs a steps-by-steps matrix, and each goes on to any horizon.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints

MOST_MOVES = 300  # of the search for the mixture; the processes are alike, so it takes many
LEAST_SHARE = 0.04  # of the lasting part; a process with less is not worth its draws


class Process(ABC):
    @abstractmethod
    def correlation(self, early: Ints, late: Ints, season: int) -> Floats:
        """Between two steps, counted from 1."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int, horizon: int, draws: int, season: int) -> Floats:
        """Broadcasts to (count, horizon, draws)."""


@final
class Level(Process):
    """An error in the level, which is the same at every step."""

    def correlation(self, early: Ints, late: Ints, season: int) -> Floats:
        return np.ones(early.shape)

    def draw(self, rng: np.random.Generator, count: int, horizon: int, draws: int, season: int) -> Floats:
        return white(rng, count, 1, draws)


@final
class Season(Process):
    """An error in the season, which comes back with it."""

    def correlation(self, early: Ints, late: Ints, season: int) -> Floats:
        return np.where((late - early) % season == 0, 1.0, 0.0)

    def draw(self, rng: np.random.Generator, count: int, horizon: int, draws: int, season: int) -> Floats:
        return white(rng, count, min(season, horizon), draws)[:, np.arange(horizon) % season]


@final
class Walk(Process):
    """A level that wanders."""

    def correlation(self, early: Ints, late: Ints, season: int) -> Floats:
        return np.asarray(np.sqrt(early / late))

    def draw(self, rng: np.random.Generator, count: int, horizon: int, draws: int, season: int) -> Floats:
        walks = white(rng, count, horizon, draws).cumsum(axis=1)
        walks /= np.sqrt(np.arange(1, horizon + 1, dtype=np.float32))[:, None]
        return walks


@final
class Trend(Process):
    """A slope that wanders."""

    def correlation(self, early: Ints, late: Ints, season: int) -> Floats:
        covariance = self._variance(early) + (late - early) * early * (early + 1.0) / 2
        return np.asarray(covariance / np.sqrt(self._variance(early) * self._variance(late)))

    def draw(self, rng: np.random.Generator, count: int, horizon: int, draws: int, season: int) -> Floats:
        trends = white(rng, count, horizon, draws).cumsum(axis=1).cumsum(axis=1)
        trends /= np.sqrt(self._variance(np.arange(1, horizon + 1))).astype(np.float32)[:, None]
        return trends

    @staticmethod
    def _variance(steps: Ints) -> Floats:
        return steps * (steps + 1.0) * (2 * steps + 1) / 6


@final
@dataclass(frozen=True)
class Spell(Process):
    """Shocks that each last this many steps. A mixture of several lengths fades as an autoregression does."""

    steps: int

    def correlation(self, early: Ints, late: Ints, season: int) -> Floats:
        return np.asarray(np.maximum(1 - (late - early) / self.steps, 0.0))

    def draw(self, rng: np.random.Generator, count: int, horizon: int, draws: int, season: int) -> Floats:
        totals = white(rng, count, horizon + self.steps, draws).cumsum(axis=1)
        return np.asarray((totals[:, self.steps :] - totals[:, :horizon]) / np.float32(np.sqrt(self.steps)))


# The names are part of the saved-model format.
PROCESSES: dict[str, Process] = {"level": Level(), "season": Season(), "walk": Walk(), "trend": Trend()}
PROCESSES |= {f"spell{steps}": Spell(steps) for steps in (2, 4, 8, 16, 32, 64, 128, 256)}


def white(rng: np.random.Generator, count: int, horizon: int, draws: int) -> Floats:
    return rng.standard_normal((count, horizon, draws), dtype=np.float32)


def mixed_draws(
    shares: dict[str, float], rng: np.random.Generator, count: int, horizon: int, draws: int, season: int
) -> Floats:
    """(count, horizon, draws)"""
    mixed = np.zeros((count, horizon, draws), np.float32)
    for name, share in shares.items():
        mixed += np.float32(np.sqrt(share)) * PROCESSES[name].draw(rng, count, horizon, draws, season)
    return mixed


def mixed_correlation(shares: dict[str, float], early: Ints, late: Ints, season: int) -> Floats:
    parts = [share * PROCESSES[name].correlation(early, late, season) for name, share in shares.items()]
    return np.asarray(np.sum(parts, axis=0))


def fit_mixture(correlations: Floats, early: Ints, late: Ints, season: int) -> dict[str, float]:
    """The processes' shares of the variance that best give these correlations between pairs of steps.

    They add up to at most 1, and the rest does not last.
    """
    horizon = int(late.max())
    names = [name for name, process in PROCESSES.items() if _shows_within(process, horizon, season)]
    design = np.stack([PROCESSES[name].correlation(early, late, season) for name in names], axis=1)
    shares = _least_squares_on_simplex(design.T @ design, design.T @ correlations)
    kept = shares >= LEAST_SHARE * shares.sum()
    return {name: float(share) for name, share, is_kept in zip(names, shares, kept, strict=True) if is_kept and share}


def _shows_within(process: Process, horizon: int, season: int) -> bool:
    if isinstance(process, Season):
        return 1 < season < horizon
    return not isinstance(process, Spell) or process.steps <= horizon


def _least_squares_on_simplex(gram: Floats, moments: Floats) -> Floats:
    """Weights of zero or more that add up to at most 1. SciPy's optimisers take longer to import than a small run."""
    # One more weight, for what does not last, takes up the slack. Each move shifts weight from one place to another.
    gram = np.pad(gram, (0, 1))
    moments = np.append(moments, 0.0)
    weights = np.zeros(len(moments))
    weights[-1] = 1.0
    for _ in range(MOST_MOVES):
        slopes = gram @ weights - moments
        taker = slopes.argmin()
        giver = np.where(weights > 0, slopes, -np.inf).argmax()
        curvature = gram[taker, taker] + gram[giver, giver] - 2 * gram[taker, giver]
        if not curvature > 0:
            break
        moved = min((slopes[giver] - slopes[taker]) / curvature, weights[giver])
        weights[giver] -= moved
        weights[taker] += moved
    return weights[:-1]
