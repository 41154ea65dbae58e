"""What befalls a business series, and how people write it down: rounded, counted, cut off at zero, mistyped.

Each change takes a sampler, its series as (steps, series), and how many of the steps are the past.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from foretell.core.arrays import Floats
from pretrain.generator.frequencies import Frequency
from pretrain.generator.sampler import Sampler


def recorded(draw: Sampler, frequency: Frequency, values: Floats, past: int) -> Floats:
    period = frequency.seasons[0]
    changes: list[tuple[float, Callable[[Sampler, Floats, int], Floats]]] = [
        (0.04, _launched),
        (0.02, _compounding),
        (0.025 if period > 1 else 0, partial(_closed, period=period)),
        (0.025, _floored),
        (frequency.counted, _counted),
        (0.12, _rounded),
        (0.015, _held),
        (0.02, _with_outage),
        (0.02, _redefined),
        (0.04, _mistyped),
        (0.1, _signed),
    ]
    for probability, change in changes:
        chosen, some = draw.subset(probability)
        values[:, chosen] = change(some, values[:, chosen], past)
    return values


def _launched(draw: Sampler, values: Floats, past: int) -> Floats:
    """Growth that levels off."""
    ramp = (draw.time / past - draw.uniform(0, 0.8)) * draw.log_uniform(4, 30)
    ramp = ramp * np.where(draw.bernoulli(0.75), 1, -0.5)
    return np.asarray(values * (1 / (1 + np.exp(-ramp.clip(-9, 9)))))


def _compounding(draw: Sampler, values: Floats, past: int) -> Floats:
    exponent = draw.uniform(1.5, 7) * (draw.time / past - 1) * np.where(draw.bernoulli(0.85), 1, -0.6)
    swings = (values / values[:past].mean(axis=0) + 1e-3) ** draw.log_uniform(0.05, 0.8)
    return np.asarray(swings * np.exp(exponent.clip(-12, 3)))


def _closed(draw: Sampler, values: Floats, past: int, *, period: int) -> Floats:
    """On Sundays, at night or out of season."""
    phase = (draw.time + draw.uniform(0, period)) % period
    return np.asarray(values * (phase >= np.ceil(draw.uniform(0, 0.8) * period)))


def _floored(draw: Sampler, values: Floats, past: int) -> Floats:
    """Sunshine, rain and opening hours."""
    return np.asarray(np.maximum(values - values[:past].mean(axis=0) * draw.uniform(0.7, 1.1), 0))


def _counted(draw: Sampler, values: Floats, past: int) -> Floats:
    """Sales of an item, which may come in lumps, and which is not always in stock."""
    relative = values / (values[:past].mean(axis=0) + 1e-6)
    usual = draw.log_uniform(0.08, 40)
    rate = usual * relative.clip(max=20) ** np.where(usual < 2, draw.uniform(0.2, 1), 1)
    overdispersion = draw.bernoulli(0.5) * draw.uniform(0.1, 0.9)
    counts = draw.rng.poisson(rate * np.exp(overdispersion * draw.normal(draw.steps)))
    orders = np.ceil(np.exp(draw.normal(draw.steps) * draw.uniform(0.2, 1)) * draw.log_uniform(0.5, 20))
    counts = np.where(draw.bernoulli(0.25) & (usual < 1.5), counts * orders, counts)
    listed = (draw.time >= draw.uniform(-3, 0.9) * past) & (draw.time < draw.uniform(0.5, 6) * past)
    sold_out = draw.spell(draw.steps / 3) & draw.bernoulli(0.3)
    return np.asarray(counts * (listed & ~sold_out))


def _rounded(draw: Sampler, values: Floats, past: int) -> Floats:
    grain = np.abs(np.diff(values[:past], axis=0)).mean(axis=0) * draw.log_uniform(0.05, 1.5) + 1e-9
    return np.asarray(np.round(values / grain) * grain)


def _held(draw: Sampler, values: Floats, past: int) -> Floats:
    """List prices and interest rates hold until they are changed."""
    changed = draw.rng.random((draw.steps, draw.count)) < draw.log_uniform(0.02, 0.5)
    latest = np.maximum.accumulate(changed * np.arange(draw.steps)[:, None], axis=0)
    return np.take_along_axis(values, latest, axis=0)


def _with_outage(draw: Sampler, values: Floats, past: int) -> Floats:
    out = draw.spell(min(past / 15, 30))
    return np.asarray(values * np.where(out, draw.bernoulli(0.4) * draw.uniform(0, 0.6), 1))


def _redefined(draw: Sampler, values: Floats, past: int) -> Floats:
    since = past - draw.log_uniform(1, past)
    return np.asarray(values * np.where(draw.time > since, np.exp(0.8 * draw.normal()), 1))


def _mistyped(draw: Sampler, values: Floats, past: int) -> Floats:
    """A slip of the keyboard, or a period that was not over yet."""
    factor = np.where(draw.bernoulli(0.65), draw.log_uniform(2, 100), draw.uniform(0, 0.6))
    step = past - draw.log_uniform(0.7, past).astype(int).clip(1)
    values[step, np.arange(draw.count)] *= factor
    return values


def _signed(draw: Sampler, values: Floats, past: int) -> Floats:
    """Balances, temperatures and changes have no floor."""
    shifted = values - values[:past].mean(axis=0) + values[:past].std(axis=0) * 1.5 * draw.normal()
    return np.asarray(shifted * np.where(draw.bernoulli(0.7), 1, -1))
