"""Random parameters and paths for a batch of series. Paths are (steps, series); parameters are (series,)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints

SHORTEST_MEMORY = 0.05  # steps; as good as none, and safe to divide by


@final
@dataclass(frozen=True, eq=False)
class Sampler:
    rng: np.random.Generator
    steps: int
    count: int

    @property
    def time(self) -> Floats:
        return np.arange(self.steps, dtype=np.float32)[:, None]

    def subset(self, probability: float) -> tuple[Ints, Sampler]:
        """Each series with this probability, and a sampler for those alone."""
        chosen = np.flatnonzero(self.bernoulli(probability))
        return chosen, Sampler(self.rng, self.steps, len(chosen))

    def bernoulli(self, probability: float | Floats) -> Bools:
        """As a factor, it switches a component on for some of the series."""
        return self.rng.random(self.count) < probability

    def uniform(self, low: float | Floats, high: float | Floats) -> Floats:
        return self.rng.uniform(low, high, self.count).astype(np.float32)

    def log_uniform(self, low: float | Floats, high: float | Floats) -> Floats:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def normal(self, *leading: int) -> Floats:
        return self.rng.standard_normal((*leading, self.count), np.float32)

    def shocks(self) -> Floats:
        """Noise of about unit size, from Gaussian to heavy-tailed and skewed: the sinh of a normal."""
        tail = 0.02 + self.uniform(0, 1) ** 1.5
        skew = self.bernoulli(0.3) * self.uniform(-0.3, 0.6) * tail
        shocks = np.sinh(tail * self.normal(self.steps) + skew) - np.sinh(skew) * np.exp(tail**2 / 2)
        return np.asarray(shocks / (tail * np.exp(0.35 * tail**2)))

    def events(self, expected: Floats, mean: float = 0.0) -> Floats:
        """Zeros but for about so many random kicks of about unit size."""
        path = np.zeros((self.steps, self.count), np.float32)
        series = np.repeat(np.arange(self.count), self.rng.poisson(expected))
        sizes = self.rng.normal(mean, 1, len(series))
        path[self.rng.integers(self.steps, size=len(series)), series] = sizes
        return path

    def smooth_noise(self, span: float) -> Floats:
        """A path of about unit size that changes course every `span` steps."""
        position = np.arange(self.steps) / span + self.rng.random()
        left = position.astype(int)
        share = (position % 1).astype(np.float32)[:, None]
        knots = self.normal(left[-1] + 2)
        return np.asarray(knots[left] * (1 - share) + knots[left + 1] * share)

    def spell(self, longest: float) -> Bools:
        """One run of steps."""
        start = self.uniform(0, self.steps)
        return (self.time >= start) & (self.time < start + self.log_uniform(1, max(longest, 2)))


def autoregression(shocks: Floats, memory: Floats) -> Floats:
    """Stationary, of the first order, and with the variance of its shocks. The memory is in steps."""
    coefficient = np.exp(-1 / np.maximum(memory, SHORTEST_MEMORY))
    path = shocks * np.sqrt(1 - coefficient**2)
    path[0] = shocks[0]
    for step in range(1, len(path)):
        path[step] += coefficient * path[step - 1]
    return np.asarray(path)


def stochastic_cycle(shocks: Floats, period: Floats, memory: Floats) -> Floats:
    """A second-order autoregression of unit variance that cycles at about this period."""
    coefficient = np.exp(-1 / memory + 2j * np.pi / period).astype(np.complex64)
    path = (shocks * np.sqrt(2 * (1 - np.abs(coefficient) ** 2))).astype(np.complex64)
    path[0] = shocks[0] + 1j * shocks[-1]
    for step in range(1, len(path)):
        path[step] += coefficient * path[step - 1]
    return path.real
