"""Seasonal patterns of about unit size: (steps, series)."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints
from pretrain.generator.sampler import Sampler, autoregression

WEEK = 7
WORKING_DAYS = 4  # that are always whole; Friday may be short
# A year is not a whole number of weeks or days, so its pattern slides against the declared period.
TRUE_PERIODS = {52: 52.18, 26: 26.09, 365: 365.25}


def shape(draw: Sampler, period: int, smooth: bool) -> Floats:
    """One cycle, (period, series): harmonics, peaks, or a plateau, with a few steps that stand out."""
    phase = np.arange(period, dtype=np.float32)[:, None] / period
    harmonics = _coloured(draw.normal(period), draw.uniform(1.0, 3.0) if smooth else draw.uniform(0, 2))

    def closeness(centre: Floats) -> Floats:
        return np.cos(2 * np.pi * (phase - centre))

    centre = draw.uniform(0, 1)
    peaks = sum(
        size * np.exp(draw.log_uniform(1, 30) * (closeness(centre + draw.uniform(-0.25, 0.25)) - 1))
        for size in (1, draw.uniform(0, 1.2), draw.uniform(-0.4, 0.8))
    )
    plateau = np.tanh(draw.log_uniform(1, 8) * (closeness(centre) + draw.uniform(-0.5, 0.8)))
    pattern = _standardised(harmonics) * np.where(draw.bernoulli(0.55), 1, draw.uniform(0.05, 0.4))
    peaks = _standardised(peaks) * draw.bernoulli(0.35) * draw.uniform(0.3, 2)
    pattern += peaks * np.where(draw.bernoulli(0.8), 1, -1)
    pattern += _standardised(plateau) * draw.bernoulli(0.4 if smooth else 0.15) * draw.uniform(0.3, 2)
    odd = draw.rng.random((period, draw.count)) < draw.uniform(0.5, 2.5 + period / 50) / period
    odd_steps = odd * draw.normal(period) * draw.bernoulli(0.1 if smooth else 0.4) * 2.5
    return _standardised(_standardised(pattern) + odd_steps)


def repeated(draw: Sampler, cycle: Floats) -> Floats:
    return cycle[(np.arange(draw.steps) + draw.rng.integers(len(cycle))) % len(cycle)]


def drifting(draw: Sampler, period: int, memory: Floats, smoothness: Floats) -> Floats:
    """A pattern that forgets its shape over `memory` cycles."""
    cycles = draw.steps // period + 3
    shapes = _coloured(autoregression(draw.normal(cycles, period), memory), smoothness).reshape(-1, draw.count)
    at = np.arange(draw.steps) + draw.rng.integers(period)
    share = (at % period / period).astype(np.float32)[:, None] * (smoothness > 0.8)
    return np.asarray(shapes[at] * (1 - share) + shapes[at + period] * share)


def slid(pattern: Floats, period: int) -> Floats:
    """Stretched to the true length of its period."""
    position = np.arange(len(pattern)) * period / TRUE_PERIODS.get(period, period)
    left = position.astype(int)
    share = (position % 1).astype(np.float32)[:, None]
    return np.asarray(pattern[left] * (1 - share) + pattern[np.minimum(left + 1, len(pattern) - 1)] * share)


def working_week(draw: Sampler, day: int) -> Floats:
    """Days of `day` steps, with weekends and holidays of another shape and size."""
    days = draw.steps // day + 2
    weekday = (np.arange(days)[:, None] + draw.rng.integers(WEEK, size=draw.count)) % WEEK
    off = _days_off(draw, weekday)
    habit = np.take_along_axis(draw.normal(WEEK), weekday, axis=0)
    if day == 1:
        pattern = off * np.where(draw.bernoulli(0.55), -1, 1) + habit * draw.log_uniform(0.03, 0.6)
        return _standardised(pattern)[: draw.steps]
    usual = shape(draw, day, smooth=True)
    other = shape(draw, day, smooth=True)
    # Days change over at their quietest step.
    night = (np.arange(day)[:, None] + usual.argmin(axis=0)) % day
    usual = np.take_along_axis(usual - usual.min(axis=0), night, axis=0)
    bulge = np.sin(np.pi * (np.arange(day, dtype=np.float32)[:, None] + 0.5) / day)
    weekend = usual * draw.uniform(-0.8, 0.3) + other * bulge * draw.uniform(0, 0.9) - draw.uniform(0, 0.4)
    weekly = draw.bernoulli(0.65) * draw.uniform(0.1, 1.2)
    pattern = usual * (1 + weekly * draw.log_uniform(0.01, 0.15) * habit[:, None]) + weekly * weekend * off[:, None]
    at = np.arange(draw.steps)[:, None] + draw.rng.integers(day, size=draw.count)
    return np.take_along_axis(pattern.reshape(-1, draw.count), at, axis=0) - usual.mean(axis=0) * draw.uniform(0.3, 1)


def _days_off(draw: Sampler, weekday: Ints) -> Floats:
    """From 0 on a working day to 1 on a Sunday or a holiday: (days, series)."""
    friday = draw.uniform(0, 0.2) * draw.bernoulli(0.4)
    saturday = draw.uniform(0.3, 1.3).clip(max=1)
    sunday = np.ones(draw.count)
    week = np.vstack([np.zeros((WORKING_DAYS, draw.count)), friday, saturday, sunday], dtype=np.float32)
    off = np.take_along_axis(week, weekday, axis=0)
    off[draw.rng.random(off.shape) < 0.025 * draw.bernoulli(0.5)] = 1
    return off


def _coloured(noise: Floats, smoothness: Floats) -> Floats:
    """Cycles of white noise, (..., period, series), with harmonic `k` scaled by `k ** -smoothness`."""
    period = noise.shape[-2]
    gain = np.maximum(np.arange(period // 2 + 1, dtype=np.float32), 1)[:, None] ** -smoothness
    gain[0] = 0
    gain /= np.sqrt((gain**2).mean(axis=0))
    return np.fft.irfft(np.fft.rfft(noise, axis=-2) * gain, period, axis=-2)


def _standardised(pattern: Floats) -> Floats:
    return np.asarray((pattern - pattern.mean(axis=0)) / (pattern.std(axis=0) + 1e-6), np.float32)
