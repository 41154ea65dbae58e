"""Series like those of firms, economies, markets, grids and shops, from nothing but a seed.

A latent path sums a trend, passing swings, noise and seasons. It is then bent (growth is often in proportion) and
recorded as people record things: rounded, counted, cut off at zero, with gaps.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from pretrain import seasons as patterns
from pretrain.dice import Dice, remembered, swinging


@final
@dataclass(frozen=True)
class Clock:
    """A frequency, and what its series tend to be like."""

    share: float  # of the batches
    seasons: tuple[int, ...]
    pace: tuple[float, float]  # the steps over which trends tell: a year, for slow data
    lengths: tuple[int, int]
    horizon: int
    seasonal: float = 0.0  # the chance that a declared season is there
    noisy: float = 0.8  # the chance of noise on top of the wandering level
    counted: float = 0.04


CLOCKS = (
    Clock(12, (1,), (0.7, 1.5), (10, 70), 8, noisy=0.45, counted=0.02),
    Clock(4, (1,), (2, 250), (10, 600), 40, noisy=0.65),
    Clock(13, (4,), (3, 6), (12, 130), 10, seasonal=0.65, noisy=0.65, counted=0.02),
    Clock(30, (12,), (8, 18), (24, 360), 24, seasonal=0.7),
    Clock(2, (12,), (8, 18), (6, 30), 18, seasonal=0.6, counted=0.15),
    Clock(1.5, (12,), (12, 60), (15, 90), 12, seasonal=0.3, counted=0.9),
    Clock(9, (52,), (15, 70), (40, 1100), 26, seasonal=0.55, noisy=0.65, counted=0.08),
    Clock(3, (5,), (50, 400), (30, 1100), 30, seasonal=0.2, noisy=0.3),
    Clock(7, (7, 365), (50, 500), (25, 1500), 40, seasonal=0.7, counted=0.25),
    Clock(1, (7,), (30, 400), (15, 400), 30, seasonal=0.75, counted=0.2),
    Clock(9, (24, 168), (150, 3000), (400, 1200), 60, seasonal=0.92, counted=0.12),
    Clock(2, (24, 168), (150, 3000), (24, 400), 60, seasonal=0.9, counted=0.12),
    Clock(0.7, (48, 336), (300, 5000), (100, 1500), 100, seasonal=0.9, counted=0.1),
    Clock(0.4, (96, 672), (500, 9000), (200, 2800), 200, seasonal=0.9, counted=0.1),
    Clock(0.2, (60, 1440), (500, 9000), (200, 5000), 200, seasonal=0.6, counted=0.1),
)


def clock(rng: np.random.Generator) -> Clock:
    """One of CLOCKS, or now and then a period of any length."""
    if rng.random() < 0.05:
        period = round(np.exp(rng.uniform(np.log(2), np.log(300))))
        seasons = (period, period * int(rng.integers(2, 9))) if period < 100 and rng.random() < 0.4 else (period,)
        return Clock(0, seasons, (period, 10 * period), (2 * period, min(25 * period, 1100)), 2 * period + 6, 0.8)
    shares = np.array([each.share for each in CLOCKS])
    return CLOCKS[rng.choice(len(CLOCKS), p=shares / shares.sum())]


def generate(dice: Dice, clock: Clock, past: int) -> Floats:
    """(steps, series), with no gaps. Only the first `past` steps set any scale, or the past would betray the future."""
    pace = dice.between(*clock.pace)
    trend, rest, noise = _motion(dice, clock, pace)
    rest += noise * _seasons(dice, clock)
    values = _recorded(dice, clock, _bent(dice, trend, rest, noise, past), past)
    exact = dice.chance(0.025)
    values[:, exact] = _textbook(Dice(dice.rng, dice.steps, int(exact.sum())), clock)
    return values


def _motion(dice: Dice, clock: Clock, pace: Floats) -> tuple[Floats, Floats, Floats]:
    """What lasts, what passes, and the size of their steps."""
    steps = dice.steps
    fast = clock.pace[0] >= 100
    noisy = dice.chance(clock.noisy)
    white = noisy * dice.between(0.3, 4 * np.sqrt(pace.clip(max=60)))
    walk = np.where(noisy & dice.chance(0.4 if fast else 0.15), 0, 1).astype(np.float32)
    passing = dice.chance(0.8 if fast else 0.4) * (white + 1) * dice.between(0.4, 5 if fast else 2)
    memory = dice.between(1, 3 + np.minimum(1.5 * pace, 80))
    step = np.sqrt(walk + white**2 + 2 * passing**2 / (1 + memory))
    volatility = np.exp(dice.wave(steps * dice.rng.uniform(0.08, 0.8)) * dice.uniform(0, 0.55) * dice.chance(0.7))

    # Trends are sized against what the rest of the motion would do in one `pace`.
    yearly = np.sqrt(walk * pace + 0.25 * (white**2 + passing**2)) / pace
    strength = dice.between(0.4, 2.5) * np.where(dice.chance(0.12), dice.between(1.5, 6), 1)
    drift = dice.chance(0.8) * (0.65 + 0.7 * dice.normal())
    fading = np.exp(-dice.time / steps * dice.chance(0.25) * dice.uniform(0, 2.5))
    turns = np.minimum(steps / pace * dice.between(0.05, 0.5), 12)
    kicks = np.where(dice.chance(0.35), dice.events(turns) * np.sqrt(steps / turns), dice.normal(steps))
    bend = remembered(kicks, pace * dice.between(0.5, 15)) * dice.chance(0.7) * dice.between(0.25, 1.3)
    slope = yearly * strength * (drift * fading + bend)

    momentum = dice.chance(0.4) * dice.between(0.4, 3)
    moves = walk * volatility * remembered(dice.shocks(), momentum)
    shifts = dice.events(dice.chance(0.3) * dice.between(0.5, 4)) * step * 2 / dice.uniform(0.003, 1) ** 0.55
    trend = np.cumsum(slope + moves + shifts, axis=0)

    upsets = dice.events(dice.chance(0.15) * dice.between(0.5, 3 + steps / 100)) * dice.between(2, 6)
    swings = remembered(volatility * dice.shocks() + upsets * np.sqrt(memory / 2), memory)
    rest = passing * remembered(swings, dice.chance(0.6 if fast else 0.2) * dice.between(0.5, 3))
    period = np.where(dice.chance(0.5), (pace * dice.between(3, 10)).clip(max=200), dice.between(2.5, 50))
    cycle = swinging(dice.normal(steps), period, period * dice.between(0.3, 3))
    trend += cycle * dice.chance(0.2) * np.maximum(step, yearly * period**0.5 * pace**0.5 / 2) * dice.between(0.4, 2.5)
    if clock.seasons[0] > 1:
        volatility *= np.exp(patterns.repeated(dice, dice.normal(clock.seasons[0])) * dice.chance(0.25) * 0.3)
    outliers = dice.events(dice.chance(0.3) * dice.between(0.5, 2 + steps / 40), 0.4) * step * dice.between(2, 7)
    return trend, rest + white * volatility * dice.shocks() + outliers, step


def _seasons(dice: Dice, clock: Clock) -> Floats:
    """In units of a step of the rest."""
    total = np.zeros((dice.steps, dice.count), np.float32)
    first = clock.seasons[0]
    if first == 1:
        return total
    daily = clock.seasons[-1] == 7 * first
    for period in clock.seasons[:1] if daily else clock.seasons:
        if daily:
            pattern = patterns.working_week(dice, period)
        elif period == 7:
            pattern = patterns.working_week(dice, 1)
        else:
            pattern = patterns.repeated(dice, patterns.shape(dice, period, smooth=period > 100))
        strongest = 60 if daily else 25 if period > 100 else 12
        size = dice.chance(clock.seasonal) * dice.between(1 if daily else 0.35, strongest)
        # A strong season changes slowly, or its changes would drown the rest of the noise.
        memory = dice.between(2, 40)
        steady = dice.chance(0.15 * daily)
        size *= np.where(steady, 4, 1)
        change = (dice.chance(0.75) & ~steady) * np.minimum(dice.between(0.15, 1.0) * np.sqrt(memory / 2), 0.7 * size)
        change *= np.where(daily, dice.between(1, 2.5), 1)
        memory = np.where(dice.chance(0.5 * daily), dice.between(0.3, 3), memory)
        smoothness = dice.uniform(0.5, 2) if daily or period > 100 else dice.uniform(-0.7, 1.5).clip(min=0)
        swell = dice.wave(period * np.exp(dice.rng.uniform(0, 3))) * dice.between(0.02, 0.35)
        swell *= (dice.chance(0.7) & ~steady) * np.minimum(1, (4 / (size + 0.01)) ** 0.6)
        pattern = size * pattern * np.exp(swell) + change * patterns.drifting(dice, period, memory, smoothness)
        # A slow and steady turn into another shape, as days lengthen.
        other = patterns.repeated(dice, patterns.shape(dice, period, smooth=period > 12))
        turning = dice.wave(period * dice.rng.uniform(6, 50)) * dice.chance(0.35) * dice.between(0.05, 0.4)
        pattern += size * turning * other
        total += patterns.slid(pattern, period) if dice.rng.random() < 0.7 else pattern
    if first in (7, 52):
        month = 2 * np.pi * dice.time / (30.44 if first == 7 else 4.348) + dice.uniform(0, 7)
        payday = np.sin(month) + dice.uniform(0, 0.7) * np.sin(2 * month + dice.uniform(0, 7))
        total += payday * dice.chance(0.2 if first == 52 else 0.08) * dice.between(0.3, 3)
    return total


def _textbook(dice: Dice, clock: Clock) -> Floats:
    """Lines, curves and exact cycles with little or no noise, as people make up to try a forecaster."""
    position = dice.time / dice.steps
    period = clock.seasons[dice.rng.integers(len(clock.seasons))]
    line = dice.normal() * dice.between(0.3, 30) * position
    curve = dice.normal() * dice.chance(0.2) * 5 * (position - dice.uniform(-1, 1)) ** 2
    sine = np.sin(2 * np.pi * dice.time / (period if period > 1 else dice.between(4, 40)) + dice.uniform(0, 7))
    cycle = patterns.repeated(dice, patterns.shape(dice, period, smooth=False)) if period > 1 else sine
    cycle = np.where(dice.chance(0.5), sine, cycle) * dice.chance(0.7 if period > 1 else 0.4)
    trend = (line + curve) * (dice.chance(0.6) | ~cycle.any(axis=0))
    noise = dice.normal(dice.steps) * dice.chance(0.6) * dice.between(0.002, 0.3)
    return np.asarray(trend + cycle + noise + dice.normal() * dice.between(0.1, 100))


def _bent(dice: Dice, trend: Floats, rest: Floats, noise: Floats, past: int) -> Floats:
    """Positive values: a level that grows anywhere from in a line to exponentially, and swings that grow with it."""
    trend = trend - trend[:past].mean(axis=0)
    size = np.minimum(dice.between(0.008, 0.45) / noise, dice.uniform(0.4, 1) / (rest[:past].std(axis=0) + 1e-6))
    bounded = np.minimum(size, dice.between(0.7, 4) / (np.ptp(trend[:past], axis=0) + 1e-6))
    size = np.where(dice.chance(0.5), size**0.6 * bounded**0.4, bounded)
    power = dice.uniform(-0.25, 1.4).clip(0.02, 1)
    base = 1 + power * bounded * trend
    # The inverse of a Box-Cox transformation, with a soft landing where it would reach zero.
    level = ((np.log(np.maximum(base, 0.3)) + np.minimum(base / 0.3 - 1, 0)) / power).clip(-12, 6)
    swings = size * rest * np.exp(level * dice.uniform(-0.9, 0.9).clip(max=0) * power).clip(max=3)
    bend = dice.uniform(-0.7, 1.4).clip(0.02, 1)
    base = 1 + bend * swings.clip(-8, 4)
    return np.asarray(np.exp(level + (np.log(np.maximum(base, 0.3)) + np.minimum(base / 0.3 - 1, 0)) / bend))


def _recorded(dice: Dice, clock: Clock, values: Floats, past: int) -> Floats:
    def alter(probability: float) -> tuple[Ints, Dice]:
        chosen = np.flatnonzero(dice.chance(probability))
        return chosen, Dice(dice.rng, dice.steps, len(chosen))

    chosen, some = alter(0.04)  # a launch: growth that levels off
    ramp = (some.time / past - some.uniform(0, 0.8)) * some.between(4, 30)
    values[:, chosen] *= 1 / (1 + np.exp(-(ramp * np.where(some.chance(0.75), 1, -0.5)).clip(-9, 9)))

    chosen, some = alter(0.02)  # steady compound growth
    exponent = some.uniform(1.5, 7) * (some.time / past - 1) * np.where(some.chance(0.85), 1, -0.6)
    swings = (values[:, chosen] / values[:past, chosen].mean(axis=0) + 1e-3) ** some.between(0.05, 0.8)
    values[:, chosen] = swings * np.exp(exponent.clip(-12, 3))

    chosen, some = alter(0.025 * (clock.seasons[0] > 1))  # shut on Sundays, at night or out of season
    period = clock.seasons[0]
    values[:, chosen] *= (some.time + some.uniform(0, period)) % period >= np.ceil(some.uniform(0, 0.8) * period)

    chosen, some = alter(0.025)  # sunshine, rain and opening hours
    values[:, chosen] = np.maximum(values[:, chosen] - values[:past, chosen].mean(axis=0) * some.uniform(0.7, 1.1), 0)

    chosen, some = alter(clock.counted)
    rate = values[:, chosen] / (values[:past, chosen].mean(axis=0) + 1e-6)
    usual = some.between(0.08, 40)
    rate = usual * rate.clip(max=20) ** np.where(usual < 2, some.uniform(0.2, 1), 1)
    lumpy = some.chance(0.5) * some.uniform(0.1, 0.9)
    counts = some.rng.poisson(rate * np.exp(lumpy * some.normal(some.steps)))
    orders = np.ceil(np.exp(some.normal(some.steps) * some.uniform(0.2, 1)) * some.between(0.5, 20))
    counts = np.where(some.chance(0.25) & (usual < 1.5), counts * orders, counts)
    stocked = (some.time >= some.uniform(-3, 0.9) * past) & (some.time < some.uniform(0.5, 6) * past)
    values[:, chosen] = counts * (stocked & ~(some.spell(some.steps / 3) & some.chance(0.3)))

    chosen, some = alter(0.12)
    grain = np.abs(np.diff(values[:past, chosen], axis=0)).mean(axis=0) * some.between(0.05, 1.5) + 1e-9
    values[:, chosen] = np.round(values[:, chosen] / grain) * grain

    chosen, some = alter(0.015)  # list prices and interest rates hold until they are changed
    changed = some.rng.random((some.steps, some.count)) < some.between(0.02, 0.5)
    latest = np.maximum.accumulate(changed * np.arange(some.steps)[:, None], axis=0)
    values[:, chosen] = np.take_along_axis(values[:, chosen], latest, axis=0)

    chosen, some = alter(0.02)  # an outage
    values[:, chosen] *= np.where(some.spell(min(past / 15, 30)), some.chance(0.4) * some.uniform(0, 0.6), 1)

    chosen, some = alter(0.02)  # a new definition
    values[:, chosen] *= np.where(some.time > past - some.between(1, past), np.exp(0.8 * some.normal()), 1)

    chosen, some = alter(0.04)  # a slip of the keyboard, or a period that was not over yet
    wrong = np.where(some.chance(0.65), some.between(2, 100), some.uniform(0, 0.6))
    values[past - some.between(0.7, past).astype(int).clip(1), chosen] *= wrong

    chosen, some = alter(0.1)  # balances, temperatures and changes have no floor
    signed = (
        values[:, chosen] - values[:past, chosen].mean(axis=0) + values[:past, chosen].std(axis=0) * 1.5 * some.normal()
    )
    values[:, chosen] = signed * np.where(some.chance(0.7), 1, -1)
    return values
