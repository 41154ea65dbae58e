"""Made-up series with no event in them, but with the habits that real ones have: bursts, jobs, jams and wandering."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

START = "2021-03-01"


def wander(rng: np.random.Generator, length: int, memory: float) -> np.ndarray:
    """Normal noise of deviation 1 that forgets over `memory` steps."""
    kept = np.exp(-1 / memory)
    shocks = rng.normal(size=length) * np.sqrt(1 - kept**2)
    shocks[0] = rng.normal()
    return lfilter([1], [1, -kept], shocks)


def cycle(rng: np.random.Generator, length: int, period: float, harmonics: int = 3) -> np.ndarray:
    """A smooth shape between about -1 and 1."""
    angles = 2 * np.pi * np.arange(length) / period
    waves = [np.sin(order * angles + rng.uniform(0, 2 * np.pi)) / order for order in range(1, harmonics + 1)]
    return np.sum(waves, axis=0) / 1.5


def bursts(rng: np.random.Generator, length: int, rate: float, steps: float, spread: float) -> np.ndarray:
    """Lognormal heights, each held for about `steps`."""
    values = np.zeros(length)
    for start in np.flatnonzero(rng.random(length) < rate):
        values[start : start + rng.geometric(1 / steps)] += rng.lognormal(0, spread)
    return values


def daily_job(rng: np.random.Generator, length: int, per_day: int) -> np.ndarray:
    """A spike each day, at a time that may slip."""
    starts = np.arange(rng.integers(per_day), length, per_day)
    slips = np.round(rng.normal(0, rng.choice([0, 1, 4]), len(starts))).astype(int)
    values = np.zeros(length)
    values[(starts + slips).clip(0, length - 1)] = rng.lognormal(0, rng.uniform(0.05, 0.3), len(starts))
    return values


def dated(values: np.ndarray, frequency: str) -> pd.Series:
    return pd.Series(values, pd.date_range(START, periods=len(values), freq=frequency, name="time"), name="value")


def processor_load(rng: np.random.Generator) -> pd.Series:
    length = int(288 * rng.choice([7, 14, 14, 21, 60]))
    noise = rng.standard_t(rng.choice([4, 8, 30]), length) + rng.uniform(0, 1) * wander(rng, length, 100)
    values = 30 + noise + rng.choice([0, 1, 5]) * cycle(rng, length, 288)
    values += rng.choice([0, 8, 30]) * daily_job(rng, length, 288)
    values += rng.choice([0, 4]) * (np.arange(length) % 12 == 0)
    values += rng.choice([0, 3]) * bursts(rng, length, 0.01, 2, 0.5)
    return dated(values.round(rng.choice([0, 2, 2])).clip(0), "5min")


def idle_server(rng: np.random.Generator) -> pd.Series:
    length = int(288 * rng.choice([14, 14, 30]))
    idle = rng.choice([0, 0.1, 1]) * (1 + 0.2 * rng.normal(size=length)).round(1).clip(0)
    work = bursts(rng, length, rng.uniform(0.005, 0.05), rng.uniform(1, 6), rng.uniform(0.2, 0.8))
    return dated(idle + 20 * work, "5min")


def requests(rng: np.random.Generator) -> pd.Series:
    length = int(288 * rng.choice([14, 28, 55]))
    rate = np.exp(rng.uniform(0, 5) + rng.uniform(0, 0.8) * cycle(rng, length, 288) + 0.2 * wander(rng, length, 150))
    rate *= 1 + rng.choice([0, 1]) * lfilter([1], [1, -0.7], bursts(rng, length, 0.005, 1, 0.7))
    shape = rng.choice([2, 8, 50])
    return dated(rng.poisson(rate * rng.gamma(shape, 1 / shape, length)).astype(float), "5min")


def batch_server(rng: np.random.Generator) -> pd.Series:
    """Jobs hold it near its capacity for minutes or hours, and most of them run on working days."""
    length = int(288 * rng.choice([14, 14, 60]))
    working = (np.arange(length) // 288 % 7 < 5) * (cycle(rng, length, 288) > rng.uniform(-1, 0))
    busy = bursts(rng, length, rng.uniform(0.003, 0.03), rng.uniform(3, 30), 0.3) * (0.3 + working)
    values = rng.uniform(1, 30) * rng.lognormal(0, rng.uniform(0.02, 0.3), length)
    return dated((values + rng.uniform(10, 50) * busy * rng.lognormal(0, 0.15, length)).clip(0, 100), "5min")


def network_bytes(rng: np.random.Generator) -> pd.Series:
    """Its noise is calm for some days and restless for others, and a transfer comes about every hour."""
    length = int(288 * rng.choice([5, 14, 14]))
    spread = rng.uniform(0.05, 0.4) * np.exp(0.4 * wander(rng, length, 600))
    values = np.exp(spread * rng.normal(size=length) + 0.1 * wander(rng, length, 400))
    values += rng.choice([0, 5]) * daily_job(rng, length, 12) * (rng.random(length) < rng.choice([0.5, 1]))
    return dated(1e5 * values, "5min")


def sensor(rng: np.random.Generator) -> pd.Series:
    frequency, per_day, days = [("5min", 288, 60), ("10min", 144, 30), ("h", 24, 300), ("h", 24, 60)][rng.integers(4)]
    length = per_day * days
    values = 70 + rng.uniform(1, 5) * wander(rng, length, per_day * rng.uniform(0.3, 10))
    values += rng.choice([0, 1, 4]) * cycle(rng, length, per_day) + rng.uniform(0.1, 1) * rng.normal(size=length)
    values -= rng.choice([0, 4]) * lfilter([0.2], [1, -0.8], bursts(rng, length, 0.5 / per_day, per_day / 12, 0.4))
    values[bursts(rng, length, 3 / length, per_day, 0) > 0] = np.nan
    return dated(values.round(rng.choice([1, 3])), frequency)


def rides(rng: np.random.Generator) -> pd.Series:
    frequency, per_day = [("30min", 48), ("h", 24)][rng.integers(2)]
    length = per_day * int(rng.choice([42, 70, 200]))
    weekend = np.arange(length) // per_day % 7 >= 5
    shape = cycle(rng, length, per_day) + weekend * (rng.uniform(-0.5, 0.2) + 0.4 * cycle(rng, length, per_day))
    weather = rng.uniform(0.03, 0.1) * wander(rng, length, per_day / 3) * np.exp(0.3 * wander(rng, length, 3 * per_day))
    rate = np.exp(rng.uniform(3, 9) + shape + weather + 0.05 * wander(rng, length, 30 * per_day))
    return dated(rng.poisson(rate).astype(float), frequency)


def road_speed(rng: np.random.Generator) -> pd.Series:
    length = int(288 * rng.choice([9, 14, 40]))
    rush = np.maximum(cycle(rng, length, 288), 0)
    jams = lfilter([0.4], [1, -0.6], bursts(rng, length, 0.02, 5, 0.4)) * rush
    values = 65 * np.exp(-0.3 * jams) + rng.normal(size=length) * (4 - 2 * rush.clip(0, 1))
    values[rng.random(length) < rng.choice([0, 0.1, 0.4])] = np.nan
    return dated(values.round(), "5min")


def daily_sales(rng: np.random.Generator) -> pd.Series:
    length = int(rng.choice([120, 365, 730, 1500]))
    week = np.resize(rng.normal(0, 0.2, 7), length)
    trend = rng.normal(0.1, 0.2) * np.arange(length) / 365 + 0.05 * wander(rng, length, 60)
    noise = rng.uniform(0.03, 0.15) * rng.standard_t(8, length)
    rate = np.exp(rng.uniform(2, 8) + week + trend + rng.uniform(0, 0.3) * cycle(rng, length, 365.25) + noise)
    is_open = np.resize([1, 1, 1, 1, 1, 1, rng.choice([0, 1, 1])], length)
    return dated(rng.poisson(rate * is_open).astype(float), "D")


def monthly_sales(rng: np.random.Generator) -> pd.Series:
    frequency, period = [("MS", 12), ("MS", 12), ("W", 52.18)][rng.integers(3)]
    length = int(period * rng.choice([3, 4, 6, 12]))
    trend = rng.normal(0.04, 0.05) * np.arange(length) / period + 0.04 * wander(rng, length, period)
    noise = rng.uniform(0.02, 0.08) * rng.normal(size=length)
    return dated(1000 * np.exp(trend + rng.uniform(0, 0.4) * cycle(rng, length, period) + noise), frequency)


def spare_parts(rng: np.random.Generator) -> pd.Series:
    length = int(rng.choice([200, 730]))
    sizes = 1 + rng.negative_binomial(2, rng.uniform(0.3, 0.9), length)
    return dated((rng.random(length) < rng.uniform(0.05, 0.5)) * sizes.astype(float), "D")


def price(rng: np.random.Generator) -> pd.Series:
    length = int(rng.choice([250, 1000, 2500]))
    returns = 0.01 * rng.standard_t(6, length) * np.exp(0.3 * wander(rng, length, 50))
    return dated(100 * np.exp(np.cumsum(returns)), "B")


FAMILIES = (
    processor_load,
    idle_server,
    batch_server,
    network_bytes,
    requests,
    sensor,
    rides,
    road_speed,
    daily_sales,
    monthly_sales,
    spare_parts,
    price,
)


def seasonal_noise(rng: np.random.Generator, frequency: str, period: int, length: int) -> pd.Series:
    """Well-behaved: a season and perhaps a trend, with noise that adds, multiplies, lingers or counts."""
    shape = cycle(rng, length, period)
    trend = rng.choice([0, 0.5]) * np.arange(length) / length
    noise = wander(rng, length, rng.choice([0.1, 0.1, 2]))
    kinds = [
        100 + rng.choice([5, 20, 50]) * shape + 40 * trend + 3 * noise,
        10 * shape + 10 * trend + noise,
        100 * np.exp(0.4 * shape + trend + 0.05 * noise),
        rng.poisson(rng.choice([5, 50]) * np.exp(0.5 * shape + trend)).astype(float),
    ]
    return dated(kinds[rng.integers(len(kinds))], frequency)
