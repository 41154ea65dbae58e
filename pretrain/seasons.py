"""Seasonal patterns of about unit size: (steps, series)."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats
from pretrain.dice import Dice, remembered

# A year is not a whole number of weeks or days, so its pattern slides against the declared period.
TRUE_PERIODS = {52: 52.18, 26: 26.09, 365: 365.25}


def shape(dice: Dice, period: int, smooth: bool) -> Floats:
    """One cycle, (period, series): harmonics, peaks, or a plateau, with a few steps that stand out."""
    phase = np.arange(period, dtype=np.float32)[:, None] / period
    harmonics = _coloured(dice.normal(period), dice.uniform(1.0, 3.0) if smooth else dice.uniform(0, 2))

    def closeness(centre: Floats) -> Floats:
        return np.cos(2 * np.pi * (phase - centre))

    centre = dice.uniform(0, 1)
    peaks = sum(
        size * np.exp(dice.between(1, 30) * (closeness(centre + dice.uniform(-0.25, 0.25)) - 1))
        for size in (1, dice.uniform(0, 1.2), dice.uniform(-0.4, 0.8))
    )
    plateau = np.tanh(dice.between(1, 8) * (closeness(centre) + dice.uniform(-0.5, 0.8)))
    pattern = _standard(harmonics) * np.where(dice.chance(0.55), 1, dice.uniform(0.05, 0.4))
    pattern += _standard(peaks) * dice.chance(0.35) * dice.uniform(0.3, 2) * np.where(dice.chance(0.8), 1, -1)
    pattern += _standard(plateau) * dice.chance(0.4 if smooth else 0.15) * dice.uniform(0.3, 2)
    odd = dice.rng.random((period, dice.count)) < dice.uniform(0.5, 2.5 + period / 50) / period
    return _standard(_standard(pattern) + odd * dice.normal(period) * dice.chance(0.1 if smooth else 0.4) * 2.5)


def repeated(dice: Dice, cycle: Floats) -> Floats:
    return cycle[(np.arange(dice.steps) + dice.rng.integers(len(cycle))) % len(cycle)]


def drifting(dice: Dice, period: int, memory: Floats, smoothness: Floats) -> Floats:
    """A pattern that forgets its shape over `memory` cycles."""
    cycles = dice.steps // period + 3
    shapes = _coloured(remembered(dice.normal(cycles, period), memory), smoothness).reshape(-1, dice.count)
    at = np.arange(dice.steps) + dice.rng.integers(period)
    share = (at % period / period).astype(np.float32)[:, None] * (smoothness > 0.8)
    return np.asarray(shapes[at] * (1 - share) + shapes[at + period] * share)


def slid(pattern: Floats, period: int) -> Floats:
    position = np.arange(len(pattern)) * period / TRUE_PERIODS.get(period, period)
    left, share = position.astype(int), (position % 1).astype(np.float32)[:, None]
    return np.asarray(pattern[left] * (1 - share) + pattern[np.minimum(left + 1, len(pattern) - 1)] * share)


def working_week(dice: Dice, day: int) -> Floats:
    """Days of `day` steps, with weekends and holidays of another shape and size."""
    days = dice.steps // day + 2
    weekday = (np.arange(days)[:, None] + dice.rng.integers(7, size=dice.count)) % 7
    rest = np.stack([dice.uniform(0, 0.2) * dice.chance(0.4), dice.uniform(0.3, 1.3).clip(max=1), np.ones(dice.count)])
    off = np.take_along_axis(np.concatenate([np.zeros((4, dice.count)), rest], dtype=np.float32), weekday, axis=0)
    off[dice.rng.random(off.shape) < 0.025 * dice.chance(0.5)] = 1
    habit = np.take_along_axis(dice.normal(7), weekday, axis=0)
    if day == 1:
        return _standard(off * np.where(dice.chance(0.55), -1, 1) + habit * dice.between(0.03, 0.6))[: dice.steps]
    usual, other = shape(dice, day, smooth=True), shape(dice, day, smooth=True)
    # Days change over at their quietest step.
    night = (np.arange(day)[:, None] + usual.argmin(axis=0)) % day
    usual = np.take_along_axis(usual - usual.min(axis=0), night, axis=0)
    bulge = np.sin(np.pi * (np.arange(day, dtype=np.float32)[:, None] + 0.5) / day)
    weekend = usual * dice.uniform(-0.8, 0.3) + other * bulge * dice.uniform(0, 0.9) - dice.uniform(0, 0.4)
    weekly = dice.chance(0.65) * dice.uniform(0.1, 1.2)
    pattern = usual * (1 + weekly * dice.between(0.01, 0.15) * habit[:, None]) + weekly * weekend * off[:, None]
    at = np.arange(dice.steps)[:, None] + dice.rng.integers(day, size=dice.count)
    return np.take_along_axis(pattern.reshape(-1, dice.count), at, axis=0) - usual.mean(axis=0) * dice.uniform(0.3, 1)


def _coloured(noise: Floats, smoothness: Floats) -> Floats:
    """Cycles of white noise, (..., period, series), with harmonic `k` scaled by `k ** -smoothness`."""
    period = noise.shape[-2]
    gain = np.maximum(np.arange(period // 2 + 1, dtype=np.float32), 1)[:, None] ** -smoothness
    gain[0] = 0
    gain /= np.sqrt((gain**2).mean(axis=0))
    return np.fft.irfft(np.fft.rfft(noise, axis=-2) * gain, period, axis=-2)


def _standard(pattern: Floats) -> Floats:
    return np.asarray((pattern - pattern.mean(axis=0)) / (pattern.std(axis=0) + 1e-6), np.float32)
