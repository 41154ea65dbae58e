"""What befalls a clean signal, and how it is recorded."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats
from pretrain.generator.operations.paths import lagging, regimes, spells
from pretrain.generator.operations.sources import Signal
from pretrain.generator.operations.timeline import Timeline


def disturbed(time: Timeline, signal: Signal) -> Signal:
    """With passing events, shifts of level and spikes."""
    if time.bernoulli(0.22):
        signal = _with_second_mode(time, signal)
    events = np.zeros(time.steps, np.float32)
    if time.bernoulli(0.55):
        days = time.log_uniform(1, 20) if time.is_daily else time.log_uniform(0.15, 8)
        events += spells(time, time.log_uniform(1 / 300, 1 / 12), days) * time.log_uniform(1.5, 7)
    if time.bernoulli(0.3):
        events += regimes(time, time.steps, time.day * time.log_uniform(30, 500)) * time.log_uniform(0.7, 4)
    if time.bernoulli(0.05):  # a new machine or a new definition, which dwarfs the noise and leaves it as it was
        events += regimes(time, time.steps, time.day * time.log_uniform(30, 200)) * time.log_uniform(4, 300)
    if time.bernoulli(0.3):
        count = time.rng.poisson(time.steps * time.log_uniform(3e-4, 2e-2))
        sizes = time.rng.normal(time.uniform(-1, 1.5), 1, count) * time.log_uniform(2, 8)
        events[time.rng.integers(time.steps, size=count)] += sizes
    if not signal.positive:
        return _placed(time, signal.values + events * signal.noise, signal.noise)
    relative_noise = min(signal.noise / (float(signal.values.mean()) + 1e-6), 0.35)
    return signal._replace(values=signal.values * np.exp((events * relative_noise).clip(-3, 2.5)))


def _with_second_mode(time: Timeline, signal: Signal) -> Signal:
    """For hours or weeks a part is switched off or on, which moves level and swing alike. Then all is as it was."""
    days = time.log_uniform(1, 40) if time.is_daily else time.log_uniform(0.5, 20)
    away = np.abs(spells(time, time.log_uniform(0.03, 0.35) / days, days)).clip(0, 1.3)
    if time.bernoulli(0.4):
        away = lagging(away, time.day * days * time.log_uniform(0.02, 0.3))
    change = time.uniform(0.1, 0.75) * time.sign(0.2)
    if signal.positive:
        return signal._replace(values=signal.values * (1 + change * away))
    rest = signal.values.mean() - signal.values.std() * time.log_uniform(2, 15)
    swing = (signal.values - signal.values.mean()) * time.uniform(0, 1) + signal.values.mean() - rest
    return signal._replace(values=signal.values + change * away * swing)


def _placed(time: Timeline, values: Floats, noise: float) -> Signal:
    """A signal with no zero of its own is put well above zero, or around it."""
    centred = (values - values.mean()) * time.sign(0.8)
    if time.bernoulli(0.4):
        return Signal(centred + values.std() * time.rng.normal(0, 1.5), noise, False)
    raised = centred + values.std() * time.log_uniform(1, 40)
    if time.bernoulli(0.7):
        return Signal(np.maximum(raised, 0), noise, True)
    return Signal(raised, noise, False)


def recorded(time: Timeline, signal: Signal) -> Floats:
    values = signal.values.astype(float)
    if signal.positive and time.bernoulli(0.25 if time.is_daily else 0.14):
        values = _counted(time, values)
    elif time.bernoulli(0.12):
        grain = values.std() * time.log_uniform(0.03, 0.7) + 1e-9
        values = np.round(values / grain) * grain
    if time.bernoulli(0.15):
        values = _with_outages(time, values)
    if signal.positive and time.is_daily and time.bernoulli(0.03):  # a running total, from some day on
        values[: int(time.uniform(0, 0.7) * time.steps)] = 0
        values = np.cumsum(values)
    if time.bernoulli(0.05):
        count = time.rng.poisson(time.days / time.log_uniform(30, 300)) + 1
        wild = values.mean() + values.std() * time.log_uniform(6, 300) * time.sign(1 if signal.positive else 0.5)
        values[time.rng.integers(time.steps, size=count)] = wild
    if time.bernoulli(0.12):
        values[spells(time, time.log_uniform(1 / 150, 1 / 8), time.log_uniform(0.1, 5)) != 0] = np.nan
    if time.bernoulli(0.06):
        values[time.rng.random(time.steps) < time.log_uniform(0.003, 0.4)] = np.nan
    return values


def _counted(time: Timeline, values: Floats) -> Floats:
    rate = np.clip(values / (values.mean() + 1e-9), 0, 50) * time.log_uniform(0.15, 60)
    if time.bernoulli(0.5):
        rate *= np.exp(time.uniform(0.1, 0.8) * time.normal(time.steps))
    return time.rng.poisson(rate).astype(float)


def _with_outages(time: Timeline, values: Floats) -> Floats:
    """A meter that is down gives zeros or its last reading, or somebody fills in the mean."""
    down = spells(time, time.log_uniform(1 / 400, 1 / 25), time.log_uniform(0.1, 3)) != 0
    kind = time.choice({"zero": 50, "mean": 15, "last": 35})
    if kind == "last":
        return np.asarray(values[np.maximum.accumulate(np.where(down, 0, np.arange(time.steps)))])
    return np.where(down, 0 if kind == "zero" else values.mean(), values)
