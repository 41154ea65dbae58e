"""The days and steps of one series, and its random parameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints

YEAR = 365.25  # days
WEEK = 7
HOURS = 24
_SPARE_DAYS = 2  # in a daily array, so that it can be laid out from any hour


@final
@dataclass(frozen=True, eq=False)
class Timeline:
    """An array is either daily, with `dates` values, or has one for each of the `steps`."""

    rng: np.random.Generator
    days: int
    day: int  # steps in a day
    day_of_year: Floats  # daily
    weekday: Ints  # daily, from Monday

    @staticmethod
    def starting_anywhere(rng: np.random.Generator, days: int, day: int) -> Timeline:
        numbers = np.arange(days + _SPARE_DAYS)
        day_of_year = ((numbers + rng.uniform(0, YEAR)) % YEAR).astype(np.float32)
        return Timeline(rng, days, day, day_of_year, (numbers + rng.integers(WEEK)) % WEEK)

    @property
    def steps(self) -> int:
        return self.days * self.day

    @property
    def dates(self) -> int:
        return len(self.weekday)

    @property
    def day_numbers(self) -> Floats:
        return np.arange(self.dates, dtype=np.float32)

    @property
    def hour(self) -> float:
        """In steps."""
        return self.day / HOURS

    @property
    def is_daily(self) -> bool:
        return self.day == 1

    def bernoulli(self, probability: float) -> bool:
        return self.rng.random() < probability

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.rng.random())

    def sign(self, positive: float = 0.5) -> int:
        return 1 if self.bernoulli(positive) else -1

    def choice(self, shares: dict[str, float]) -> str:
        names = list(shares)
        return names[np.searchsorted(np.cumsum(list(shares.values())), self.uniform(0, sum(shares.values())))]

    def normal(self, count: int) -> Floats:
        return self.rng.standard_normal(count, np.float32)

    def shocks(self, count: int, tail: float | None = None, skew: float = 0.0) -> Floats:
        """Noise of about unit size, from Gaussian to heavy-tailed and skewed: the sinh of a normal."""
        if tail is None:
            tail = 1.1 * self.uniform(0, 1) ** 1.5
        if tail < 0.15:  # as good as normal, and quicker
            return self.normal(count)
        mean = float(np.sinh(skew * tail) * np.exp(tail**2 / 2))
        return (np.sinh(tail * (self.normal(count) + skew)) - mean) / float(tail * np.exp(0.4 * tail**2))

    def by_weekday(self) -> Floats:
        """A daily array with a normal number for each day of the week."""
        return self.normal(WEEK)[self.weekday]

    def interpolated(self, daily: Floats) -> Floats:
        """A daily array at every step, by straight lines."""
        daily = daily.astype(np.float32)
        if self.is_daily:
            return daily[: self.days]
        shares = np.arange(self.day, dtype=np.float32) / self.day
        start = self.rng.integers(self.day)
        return (daily[:-1, None] + np.diff(daily)[:, None] * shares).ravel()[start : start + self.steps]

    def each_day(self, sizes: Floats, shape: Floats, hour: float) -> Floats:
        """A day's shape, centred on this hour and with each day's own size, at every step."""
        if self.is_daily:
            return sizes[: self.days].astype(np.float32)
        start = int((1.5 - hour / HOURS) * self.day)
        return np.outer(sizes.astype(np.float32), shape).ravel()[start : start + self.steps]
