"""Events put into a made-up series. Each is sized against the series' own habits, from within them to far beyond."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.anomalies.series import FAMILIES

KINDS = ("spike", "dip", "surge", "slump", "collapse", "stuck", "shift", "drift", "turmoil")
CHANCES = (0.26, 0.1, 0.14, 0.16, 0.09, 0.05, 0.08, 0.06, 0.06)
SLOTS = 12  # stretches of a series, each of which holds one event at most
SIZES = (0.8, 3.5)  # times the largest departure of the same length that the series has by itself


class Event(NamedTuple):
    kind: str
    first: pd.Timestamp
    last: pd.Timestamp


class Case(NamedTuple):
    family: str
    series: pd.Series
    events: list[Event]


def cases(count: int, seed: int) -> list[Case]:
    """`count` series of each family, each with a few events."""
    rng = np.random.default_rng(seed)
    return [Case(family.__name__, *with_events(family(rng), rng)) for family in FAMILIES for _ in range(count)]


def with_events(clean: pd.Series, rng: np.random.Generator) -> tuple[pd.Series, list[Event]]:
    values = clean.to_numpy().copy()
    length = len(values)
    slot = length // SLOTS
    events = []
    most = int(np.clip(np.sqrt(length) / 12, 1, SLOTS - 2))
    for place in np.sort(rng.permutation(np.arange(1, SLOTS))[: rng.integers(1, most + 1)]):
        kind = rng.choice(KINDS, p=CHANCES)
        steps = rng.integers(1, 3) if kind in ("spike", "dip") else max(int(length * rng.uniform(0.003, 0.02)), 3)
        if kind == "stuck":
            steps = max(steps, 6)
        start = place * slot + rng.integers(max(slot - steps, 1))
        span = slice(start, None if kind == "shift" else start + steps)
        changed = _changed(kind, values[span], _largest_departure(clean, steps), rng)
        if _is_visible(kind, values[span], changed, clean):
            values[span] = changed
            events.append(Event(kind, clean.index[start], clean.index[min(start + steps, length) - 1]))
    return pd.Series(values, clean.index, name=clean.name), events


def _largest_departure(clean: pd.Series, steps: int) -> float:
    """Of a mean over so many steps, from the same steps of the cycles around it or from its neighbours."""
    means = clean.rolling(steps, min_periods=1).mean()
    step = clean.index[1] - clean.index[0]
    periods = [2 * steps, *(round(pd.Timedelta(days=days) / step) for days in (1, 7, 365))]
    largest = []
    for period in periods:
        if steps < period <= len(clean) / 3:
            around = pd.concat([means.shift(cycles * period) for cycles in (-2, -1, 1, 2)], axis=1)
            largest.append((means - around.median(axis=1)).abs().max())
    return min(largest)


def _changed(kind: str, values: np.ndarray, habit: float, rng: np.random.Generator) -> np.ndarray:
    size = habit * np.exp(rng.uniform(*np.log(SIZES)))
    if kind == "stuck":
        return np.full_like(values, values[0])
    if kind == "collapse":
        return values * rng.choice([0, 0.03, 0.1])
    if kind == "drift":
        return values + 2 * size * np.linspace(0, 1, len(values))
    if kind == "turmoil":
        return values + size * rng.exponential(size=len(values))
    if kind in ("dip", "slump") or (kind == "shift" and rng.random() < 0.4):
        return values - size
    return values + size


def _is_visible(kind: str, before: np.ndarray, after: np.ndarray, clean: pd.Series) -> bool:
    """Not a fall below zero, in a gap, or a stop in a series that is often still."""
    if np.isnan(after[0]) or np.nanmin(after) < 0:
        return False
    is_often_still = (clean.diff() == 0).mean() > 0.3
    return not (kind in ("stuck", "collapse") and (is_often_still or np.nanmean(before) < clean.quantile(0.1)))
