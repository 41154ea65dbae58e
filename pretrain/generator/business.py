"""Series like those of firms, economies, markets and shops, many at a time.

A latent path sums a trend, passing swings, noise and seasons. It is then made positive (growth is often in proportion)
and recorded as people record things.
"""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats
from pretrain.generator import patterns
from pretrain.generator.frequencies import Frequency
from pretrain.generator.recording import recorded
from pretrain.generator.sampler import Sampler, autoregression, stochastic_cycle

FAST_TREND_STEPS = 100  # where trends take this many steps to tell, passing swings matter more than a walk
LONG_PERIOD = 100  # steps; a season longer than this is smooth
MONTH_STEPS = {7: 30.44, 52: 4.348}  # by the first season: days, or weeks


def generate(draw: Sampler, frequency: Frequency, past: int) -> Floats:
    """(steps, series), with no gaps. Only the first `past` steps set any scale, or the past would betray the future."""
    trend_steps = draw.log_uniform(*frequency.trend_steps)
    sizes = _sizes(draw, frequency, trend_steps)
    trend = _trend(draw, sizes, trend_steps)
    swings = _passing_swings(draw, sizes, frequency)
    trend += _cycle(draw, sizes, trend_steps)
    swings = _with_noise(draw, swings, sizes, frequency)
    swings += sizes.step * _seasons(draw, frequency)
    values = recorded(draw, frequency, _positive(draw, trend, swings, sizes.step, past), past)
    chosen, some = draw.subset(0.025)
    values[:, chosen] = _textbook(some, frequency)
    return values


@final
class _Sizes(NamedTuple):
    """Of each kind of motion, in steps of a random walk."""

    walk: Floats  # 1, or 0 for none
    white: Floats
    passing: Floats
    memory: Floats  # of the passing swings, in steps
    step: Floats  # of all of them together
    volatility: Floats  # (steps, series)
    slope: Floats  # that would move a series as far in its trend's steps as all of them do


def _sizes(draw: Sampler, frequency: Frequency, trend_steps: Floats) -> _Sizes:
    fast = _is_fast(frequency)
    noisy = draw.bernoulli(frequency.noisy)
    white = noisy * draw.log_uniform(0.3, 4 * np.sqrt(trend_steps.clip(max=60)))
    walk = np.where(noisy & draw.bernoulli(0.4 if fast else 0.15), 0, 1).astype(np.float32)
    passing = draw.bernoulli(0.8 if fast else 0.4) * (white + 1) * draw.log_uniform(0.4, 5 if fast else 2)
    memory = draw.log_uniform(1, 3 + np.minimum(1.5 * trend_steps, 80))
    step = np.sqrt(walk + white**2 + 2 * passing**2 / (1 + memory))
    log_volatility = draw.smooth_noise(draw.steps * draw.rng.uniform(0.08, 0.8))
    volatility = np.exp(log_volatility * draw.uniform(0, 0.55) * draw.bernoulli(0.7))
    slope = np.sqrt(walk * trend_steps + 0.25 * (white**2 + passing**2)) / trend_steps
    return _Sizes(walk, white, passing, memory, step, volatility, slope)


def _is_fast(frequency: Frequency) -> bool:
    return min(frequency.trend_steps) >= FAST_TREND_STEPS


def _trend(draw: Sampler, sizes: _Sizes, trend_steps: Floats) -> Floats:
    """What lasts: a slope that fades and bends, a walk, and shifts of level."""
    strength = draw.log_uniform(0.4, 2.5) * np.where(draw.bernoulli(0.12), draw.log_uniform(1.5, 6), 1)
    drift = draw.bernoulli(0.8) * (0.65 + 0.7 * draw.normal())
    fading = np.exp(-draw.time / draw.steps * draw.bernoulli(0.25) * draw.uniform(0, 2.5))
    turns = np.minimum(draw.steps / trend_steps * draw.log_uniform(0.05, 0.5), 12)
    sudden = draw.bernoulli(0.35)
    kicks = np.where(sudden, draw.events(turns) * np.sqrt(draw.steps / turns), draw.normal(draw.steps))
    bend = autoregression(kicks, trend_steps * draw.log_uniform(0.5, 15))
    bend = bend * draw.bernoulli(0.7) * draw.log_uniform(0.25, 1.3)
    slope = sizes.slope * strength * (drift * fading + bend)

    momentum = draw.bernoulli(0.4) * draw.log_uniform(0.4, 3)
    moves = sizes.walk * sizes.volatility * autoregression(draw.shocks(), momentum)
    shifts = draw.events(draw.bernoulli(0.3) * draw.log_uniform(0.5, 4))
    shifts = shifts * sizes.step * 2 / draw.uniform(0.003, 1) ** 0.55  # a Pareto tail
    return np.cumsum(slope + moves + shifts, axis=0)


def _passing_swings(draw: Sampler, sizes: _Sizes, frequency: Frequency) -> Floats:
    upsets = draw.events(draw.bernoulli(0.15) * draw.log_uniform(0.5, 3 + draw.steps / 100)) * draw.log_uniform(2, 6)
    swings = autoregression(sizes.volatility * draw.shocks() + upsets * np.sqrt(sizes.memory / 2), sizes.memory)
    smoothing = draw.bernoulli(0.6 if _is_fast(frequency) else 0.2) * draw.log_uniform(0.5, 3)
    return sizes.passing * autoregression(swings, smoothing)


def _cycle(draw: Sampler, sizes: _Sizes, trend_steps: Floats) -> Floats:
    """A business cycle, or a quicker one."""
    slow = draw.bernoulli(0.5)
    period = np.where(slow, (trend_steps * draw.log_uniform(3, 10)).clip(max=200), draw.log_uniform(2.5, 50))
    cycle = stochastic_cycle(draw.normal(draw.steps), period, period * draw.log_uniform(0.3, 3))
    size = np.maximum(sizes.step, sizes.slope * period**0.5 * trend_steps**0.5 / 2)
    return np.asarray(cycle * draw.bernoulli(0.2) * size * draw.log_uniform(0.4, 2.5))


def _with_noise(draw: Sampler, swings: Floats, sizes: _Sizes, frequency: Frequency) -> Floats:
    """White noise, which may be larger at some phases of the season, and outliers."""
    volatility = sizes.volatility
    period = frequency.seasons[0]
    if period > 1:
        volatility = volatility * np.exp(patterns.repeated(draw, draw.normal(period)) * draw.bernoulli(0.25) * 0.3)
    outliers = draw.events(draw.bernoulli(0.3) * draw.log_uniform(0.5, 2 + draw.steps / 40), mean=0.4)
    outliers = outliers * sizes.step * draw.log_uniform(2, 7)
    return swings + sizes.white * volatility * draw.shocks() + outliers


def _seasons(draw: Sampler, frequency: Frequency) -> Floats:
    """In units of a step of the other motion."""
    total = np.zeros((draw.steps, draw.count), np.float32)
    first = frequency.seasons[0]
    if first == 1:
        return total
    days_and_weeks = frequency.seasons[-1] == patterns.WEEK * first
    for period in (first,) if days_and_weeks else frequency.seasons:
        pattern = _changing_season(draw, period, frequency.seasonal, days_and_weeks)
        total += patterns.slid(pattern, period) if draw.rng.random() < 0.7 else pattern
    if first in MONTH_STEPS:
        angle = 2 * np.pi * draw.time / MONTH_STEPS[first] + draw.uniform(0, 7)
        payday = np.sin(angle) + draw.uniform(0, 0.7) * np.sin(2 * angle + draw.uniform(0, 7))
        total += payday * draw.bernoulli(0.08 if first == patterns.WEEK else 0.2) * draw.log_uniform(0.3, 3)
    return total


def _fixed_season(draw: Sampler, period: int, is_day: bool) -> Floats:
    if is_day:
        return patterns.working_week(draw, period)
    if period == patterns.WEEK:
        return patterns.working_week(draw, 1)
    return patterns.repeated(draw, patterns.shape(draw, period, smooth=period > LONG_PERIOD))


def _changing_season(draw: Sampler, period: int, chance: float, is_day: bool) -> Floats:
    pattern = _fixed_season(draw, period, is_day)
    if is_day:
        size_range = (1.0, 60)
    elif period > LONG_PERIOD:
        size_range = (0.35, 25)
    else:
        size_range = (0.35, 12)
    size = draw.bernoulli(chance) * draw.log_uniform(*size_range)
    # A strong season changes slowly, or its changes would drown the rest of the noise.
    memory = draw.log_uniform(2, 40)
    steady = draw.bernoulli(0.15 if is_day else 0)
    size *= np.where(steady, 4, 1)
    changes = draw.bernoulli(0.75) & ~steady
    change = changes * np.minimum(draw.log_uniform(0.15, 1.0) * np.sqrt(memory / 2), 0.7 * size)
    change *= np.where(is_day, draw.log_uniform(1, 2.5), 1)
    memory = np.where(draw.bernoulli(0.5 if is_day else 0), draw.log_uniform(0.3, 3), memory)
    smooth = is_day or period > LONG_PERIOD
    smoothness = draw.uniform(0.5, 2) if smooth else draw.uniform(-0.7, 1.5).clip(min=0)
    swell = draw.smooth_noise(period * np.exp(draw.rng.uniform(0, 3))) * draw.log_uniform(0.02, 0.35)
    swell *= (draw.bernoulli(0.7) & ~steady) * np.minimum(1, (4 / (size + 0.01)) ** 0.6)
    pattern = size * pattern * np.exp(swell) + change * patterns.drifting(draw, period, memory, smoothness)
    # A slow and steady turn into another shape, as days lengthen.
    other = patterns.repeated(draw, patterns.shape(draw, period, smooth=period > 12))
    turning = draw.smooth_noise(period * draw.rng.uniform(6, 50)) * draw.bernoulli(0.35) * draw.log_uniform(0.05, 0.4)
    pattern += size * turning * other
    return np.asarray(pattern)


def _textbook(draw: Sampler, frequency: Frequency) -> Floats:
    """Lines, curves and exact cycles with little or no noise, as people make up to try a forecaster."""
    position = draw.time / draw.steps
    period = frequency.seasons[draw.rng.integers(len(frequency.seasons))]
    line = draw.normal() * draw.log_uniform(0.3, 30) * position
    curve = draw.normal() * draw.bernoulli(0.2) * 5 * (position - draw.uniform(-1, 1)) ** 2
    sine_period = period if period > 1 else draw.log_uniform(4, 40)
    sine = np.sin(2 * np.pi * draw.time / sine_period + draw.uniform(0, 7))
    cycle = patterns.repeated(draw, patterns.shape(draw, period, smooth=False)) if period > 1 else sine
    cycle = np.where(draw.bernoulli(0.5), sine, cycle) * draw.bernoulli(0.7 if period > 1 else 0.4)
    trend = (line + curve) * (draw.bernoulli(0.6) | ~cycle.any(axis=0))
    noise = draw.normal(draw.steps) * draw.bernoulli(0.6) * draw.log_uniform(0.002, 0.3)
    return np.asarray(trend + cycle + noise + draw.normal() * draw.log_uniform(0.1, 100))


def _positive(draw: Sampler, trend: Floats, swings: Floats, step: Floats, past: int) -> Floats:
    """A level that grows anywhere from in a line to exponentially, and swings that grow with it."""
    trend = trend - trend[:past].mean(axis=0)
    size = np.minimum(draw.log_uniform(0.008, 0.45) / step, draw.uniform(0.4, 1) / (swings[:past].std(axis=0) + 1e-6))
    trend_size = np.minimum(size, draw.log_uniform(0.7, 4) / (np.ptp(trend[:past], axis=0) + 1e-6))
    size = np.where(draw.bernoulli(0.5), size**0.6 * trend_size**0.4, trend_size)
    power = draw.uniform(-0.25, 1.4).clip(0.02, 1)
    log_level = (_soft_log(1 + power * trend_size * trend) / power).clip(-12, 6)
    swings = size * swings * np.exp(log_level * draw.uniform(-0.9, 0.9).clip(max=0) * power).clip(max=3)
    swing_power = draw.uniform(-0.7, 1.4).clip(0.02, 1)
    return np.asarray(np.exp(log_level + _soft_log(1 + swing_power * swings.clip(-8, 4)) / swing_power))


def _soft_log(values: Floats, knee: float = 0.3) -> Floats:
    """For the inverse of a Box-Cox transformation. It is a line below the knee, so that any value has one."""
    return np.asarray(np.log(np.maximum(values, knee)) + np.minimum(values / knee - 1, 0))
