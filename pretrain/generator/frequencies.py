"""The frequencies of business series, and what series at each tend to be like."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

ANY_PERIOD_SHARE = 0.05  # of the batches, so that a season that no calendar has is not new to the network


@final
@dataclass(frozen=True)
class Frequency:
    share: float  # of the batches, relative to the others
    seasons: tuple[int, ...]
    trend_steps: tuple[float, float]  # the range of steps over which trends tell: a year, for slow data
    lengths: tuple[int, int]
    horizon: int
    seasonal: float = 0.0  # the chance that a declared season is there
    noisy: float = 0.8  # the chance of noise on top of the wandering level
    counted: float = 0.04  # the chance of whole counts


FREQUENCIES = {
    "yearly": Frequency(12, (1,), (0.7, 1.5), (10, 70), 8, noisy=0.45, counted=0.02),
    "undated": Frequency(4, (1,), (2, 250), (10, 600), 40, noisy=0.65),
    "quarterly": Frequency(13, (4,), (3, 6), (12, 130), 10, seasonal=0.65, noisy=0.65, counted=0.02),
    "monthly": Frequency(30, (12,), (8, 18), (24, 360), 24, seasonal=0.7),
    "monthly, new": Frequency(2, (12,), (8, 18), (6, 30), 18, seasonal=0.6, counted=0.15),
    "monthly counts": Frequency(1.5, (12,), (12, 60), (15, 90), 12, seasonal=0.3, counted=0.9),
    "weekly": Frequency(9, (52,), (15, 70), (40, 1100), 26, seasonal=0.55, noisy=0.65, counted=0.08),
    "trading days": Frequency(3, (5,), (50, 400), (30, 1100), 30, seasonal=0.2, noisy=0.3),
    "daily": Frequency(7, (7, 365), (50, 500), (25, 1500), 40, seasonal=0.7, counted=0.25),
    "daily, no year": Frequency(1, (7,), (30, 400), (15, 400), 30, seasonal=0.75, counted=0.2),
    "hourly": Frequency(9, (24, 168), (150, 3000), (400, 1200), 60, seasonal=0.92, counted=0.12),
    "hourly, new": Frequency(2, (24, 168), (150, 3000), (24, 400), 60, seasonal=0.9, counted=0.12),
    "half-hourly": Frequency(0.7, (48, 336), (300, 5000), (100, 1500), 100, seasonal=0.9, counted=0.1),
    "quarter-hourly": Frequency(0.4, (96, 672), (500, 9000), (200, 2800), 200, seasonal=0.9, counted=0.1),
    "minutely": Frequency(0.2, (60, 1440), (500, 9000), (200, 5000), 200, seasonal=0.6, counted=0.1),
}


def random_frequency(rng: np.random.Generator) -> Frequency:
    if rng.random() < ANY_PERIOD_SHARE:
        return _any_period(rng)
    choices = list(FREQUENCIES.values())
    shares = np.array([frequency.share for frequency in choices])
    return choices[rng.choice(len(choices), p=shares / shares.sum())]


def _any_period(rng: np.random.Generator) -> Frequency:
    period = round(np.exp(rng.uniform(np.log(2), np.log(300))))
    seasons: tuple[int, ...] = (period,)
    if period < 100 and rng.random() < 0.4:
        seasons = (period, period * int(rng.integers(2, 9)))
    return Frequency(
        share=0,
        seasons=seasons,
        trend_steps=(period, 10 * period),
        lengths=(2 * period, min(25 * period, 1100)),
        horizon=2 * period + 6,
        seasonal=0.8,
    )
