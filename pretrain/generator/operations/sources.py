"""Kinds of things that are measured."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats
from pretrain.generator.operations.paths import (
    annual,
    autoregression,
    day_shape,
    days_off,
    every_day,
    fast_noise,
    lagging,
    logistic,
    mixed,
    regimes,
    slow_level,
    spells,
    vacations,
    wandering,
)
from pretrain.generator.operations.timeline import HOURS, WEEK, YEAR, Timeline

MONTH = YEAR / 12


@final
class Signal(NamedTuple):
    values: Floats  # (steps,)
    noise: float  # about how far it strays by itself, which events are sized against
    positive: bool  # it cannot go below zero


Source: TypeAlias = Callable[[Timeline], Signal]


@final
class _Routine(NamedTuple):
    """What all parts of a day's activity share. The arrays are daily."""

    noise: float  # as a share of the level
    weekly: float  # how much the weekday matters, from 0 to 1
    shut: bool  # on days off
    off: Floats
    year: Floats
    log_size: Floats


def activity(time: Timeline) -> Signal:
    """What people do: traffic, load, sales, calls. A day is a base, the waking hours, and some rush hours."""
    routine = _routine(time)
    values = time.each_day(
        _sizes(time, routine, main=True), day_shape(time, time.choice({"plateau": 3, "wave": 1})), 14
    )
    for _ in range(0 if time.is_daily else time.rng.integers(1, 5)):
        values = values + _rush_hour(time, routine)
    base = time.log_uniform(0.02, 4) if time.bernoulli(0.9) else 0.0
    base_sizes = np.exp(routine.log_size * time.uniform(0, 1))
    base_sizes *= 1 - routine.weekly * time.uniform(0, 0.15) * routine.off
    values = (values + base * time.interpolated(base_sizes)) / (1 + base)

    noise = routine.noise / (1 + base) ** 0.6
    log_level = time.interpolated(slow_level(time, routine.year, 0.6)) * noise * time.log_uniform(0.3, 2.5)
    if time.bernoulli(0.35):
        log_level = log_level / 2 + _heating(time, routine.year) * min(noise * time.log_uniform(1, 6), 0.25)
    values = values * np.exp(log_level.clip(-2, 2))
    swings = fast_noise(time) * noise * time.log_uniform(0.4, 1.5)
    if time.bernoulli(0.5):
        values = values * np.exp(swings.clip(-2, 2))
    else:
        values = values + 0.8 * swings * np.maximum(values, 0) ** time.uniform(0.4, 1)
    return Signal(np.maximum(values, 0), noise * float(values.mean()), True)


def _routine(time: Timeline) -> _Routine:
    noise = time.log_uniform(0.015, 0.25) if time.bernoulli(0.85) else time.log_uniform(0.002, 0.03)
    weekly = time.uniform(0.2, 1) if time.bernoulli(0.85) else 0.0
    log_size = weekly * time.log_uniform(0.01, 0.2) * time.by_weekday()
    log_size += autoregression(time.shocks(time.dates), time.log_uniform(0.3, 4)) * noise * time.log_uniform(0.2, 1)
    if time.bernoulli(0.45):
        log_size += vacations(time) * time.log_uniform(0.08, 0.6)
    if time.is_daily and time.bernoulli(0.12):
        payday = np.cos(2 * np.pi * (time.day_numbers / MONTH + time.uniform(0, 1))) ** time.rng.choice([1, 3, 9])
        log_size += time.log_uniform(0.03, 0.3) * payday
    return _Routine(noise, weekly, time.bernoulli(0.12), days_off(time), annual(time), log_size)


def _sizes(time: Timeline, routine: _Routine, *, main: bool) -> Floats:
    """Of one part of the day, for each day."""
    log_size = routine.log_size.copy()
    if not time.is_daily:
        log_size += wandering(time, 0.3, 3) * routine.noise * time.log_uniform(0.3, 1.5)
        log_size += wandering(time, 8, 150) * min(time.log_uniform(0.02, 0.3), 8 * routine.noise)
        if time.bernoulli(0.3):
            log_size += routine.year * time.rng.normal(0, 0.25)
        if time.bernoulli(0.1):
            log_size += regimes(time, time.dates, time.log_uniform(20, 200)) * time.log_uniform(0.1, 0.6)
    if not main:
        log_size += routine.weekly * time.log_uniform(0.02, 0.3) * time.by_weekday()
    if routine.shut:
        off_effect = -1.05
    elif main:
        off_effect = routine.weekly * time.uniform(-0.8, 0.3)
    else:
        off_effect = routine.weekly * time.uniform(-1.2, 0.6)
    return np.asarray(np.exp(log_size) * np.maximum(1 + off_effect * routine.off, 0))


def _rush_hour(time: Timeline, routine: _Routine) -> Floats:
    shape = day_shape(time, "peak")
    if time.bernoulli(0.15):  # of days off alone, such as a night out
        sizes = np.exp(routine.log_size) * routine.off * routine.weekly
        return time.each_day(sizes, shape, time.uniform(0, HOURS)) * time.uniform(0.1, 0.6)
    return time.each_day(_sizes(time, routine, main=False), shape, time.uniform(6, 23)) * time.log_uniform(0.1, 1.2)


def _heating(time: Timeline, year: Floats) -> Floats:
    """Demand that follows the temperature, or rises on both sides of a mild one."""
    fronts = autoregression(time.normal(time.steps), time.day * time.log_uniform(1, 6))
    demand = lagging(fronts, time.day * time.log_uniform(0.1, 1))
    demand += time.interpolated(year) * time.uniform(0.5, 2.5) + time.uniform(-1.5, 1.5)
    if time.bernoulli(0.6):
        demand = np.hypot(1, demand)
    demand = demand * (1 + time.uniform(-0.3, 1) * every_day(time, "wave"))
    return np.asarray(demand - demand.mean())


def weather(time: Timeline) -> Signal:
    """Fronts that pass in days, a daily cycle that clouds weaken, and the year."""
    year = annual(time)
    values = fast_noise(time)
    if not time.is_daily and time.bernoulli(0.8):
        fronts = autoregression(time.shocks(time.steps, time.uniform(0, 0.6)), time.day * time.log_uniform(0.7, 5))
        values = mixed(lagging(fronts, time.day * time.log_uniform(0.02, 0.7)), values, time.log_uniform(0.1, 1.5))
    values = values + time.interpolated(slow_level(time, year, 0.75)) * time.log_uniform(0.15, 1.2)
    if not time.is_daily and time.bernoulli(0.85):
        values = values + _daily_warming(time, year) * time.log_uniform(0.3, 8) * time.sign(0.7)
    return _as_measured(time, values)


def _daily_warming(time: Timeline, year: Floats) -> Floats:
    sky = wandering(time, 0.5, 4)

    def part(kind: str) -> Floats:
        sizes = np.exp(year * time.uniform(0, 0.5) + wandering(time, 10, 100) * time.uniform(0, 0.3))
        sizes *= 1.6 * logistic(sky * time.uniform(0.2, 1.8) + time.uniform(0, 1))
        return time.each_day(sizes, day_shape(time, kind), time.uniform(0, HOURS))

    cycle = part(time.choice({"sun": 2, "wave": 1}))
    if time.bernoulli(0.5):
        cycle = cycle + part("peak") * time.uniform(-0.5, 0.5)
    if time.bernoulli(0.7):
        cycle = lagging(cycle, time.hour * time.log_uniform(0.5, 6))
    return np.asarray(cycle - cycle.mean() * time.uniform(0, 1))


def _as_measured(time: Timeline, values: Floats) -> Signal:
    standard = (values - values.mean()) / values.std()
    kind = time.choice({"temperature": 61, "concentration": 15, "rain": 7, "wind": 6, "humidity": 8, "angle": 3})
    if kind == "concentration":
        skewed = np.exp(standard.clip(-5, 5) * time.uniform(0.3, 1))
        return Signal(skewed, float(skewed.std()) / 2, True)
    if kind == "rain":
        wet = np.maximum(standard - time.uniform(-0.5, 1.8), 0) ** time.uniform(1, 2)
        return Signal(wet * np.exp(time.uniform(0, 0.8) * time.normal(time.steps)), 0.3, True)
    if kind == "wind":
        gusts = autoregression(time.normal(time.steps), time.log_uniform(0.2, 3))
        return Signal(np.abs(standard + time.uniform(0, 2)) * np.exp(time.uniform(0.05, 0.4) * gusts), 0.5, True)
    if kind == "humidity":
        share = logistic(standard * time.uniform(0.6, 2.5) + time.uniform(-1.5, 1.5))
        return Signal(np.minimum(share, time.uniform(0.85, 1.1)), 0.1, True)
    if kind == "angle":
        turns = standard * time.uniform(0.1, 0.3) + time.log_uniform(0.02, 0.2) * time.shocks(time.steps)
        return Signal((turns + time.uniform(0, 1)) % 1, 0.1, True)
    return Signal(values, 1.0, False)


def sunshine(time: Timeline) -> Signal:
    year = np.sin(2 * np.pi * time.day_of_year / YEAR)
    daily_sky = wandering(time, 0.4, 3) + wandering(time, 30, 30) * time.uniform(0, 0.5) + year * time.uniform(0, 0.7)
    sky = time.interpolated(daily_sky) + fast_noise(time) * time.uniform(0.3, 1.2)
    if time.is_daily:
        clear = 1 + year[: time.days] * time.uniform(0.2, 0.8)
    else:
        height = np.cos(2 * np.pi * (np.arange(time.day, dtype=np.float32) / time.day + time.rng.random()))
        height = height + time.uniform(0.05, 0.5) * year[: time.days, None]
        clear = np.maximum(height, 0).ravel() ** time.uniform(0.8, 1.5)
    darkest = time.uniform(0, 0.3)
    light = darkest + (1 - darkest) * logistic(sky * time.uniform(0.8, 2.5) + time.uniform(-0.5, 2))
    return Signal(clear * light, 0.15, True)


def plant(time: Timeline) -> Signal:
    """A few consumers and producers behind one meter, whose habits drift and switch."""
    year = annual(time)
    values = fast_noise(time) + time.interpolated(slow_level(time, year, 0.5)) * time.log_uniform(0.3, 1.5)
    size = time.log_uniform(0.4, 5)
    for _ in range(0 if time.is_daily else time.rng.integers(2, 6)):
        sizes = 1 + wandering(time, 0.3, 3) * time.log_uniform(0.1, 0.5)
        sizes += wandering(time, 8, 100) * time.log_uniform(0.1, 0.7)
        if time.bernoulli(0.25):
            sizes += regimes(time, time.dates, time.log_uniform(10, 150)) * time.log_uniform(0.2, 0.8)
        if time.bernoulli(0.3):
            sizes += year * time.rng.normal(0, 0.5)
        shape = day_shape(time, time.choice({"peak": 2, "plateau": 1, "wave": 1}))
        values += time.each_day(sizes, shape, time.uniform(0, HOURS)) * time.rng.normal(0, size)
    if not time.is_daily and time.bernoulli(0.25):
        values -= sunshine(time).values * time.log_uniform(2, 15)
    if time.bernoulli(0.25):
        values += time.interpolated(days_off(time)) * time.rng.normal(0, 1.2)
    if time.bernoulli(0.5):
        values += regimes(time, time.steps, time.day * time.log_uniform(4, 200)) * time.log_uniform(0.4, 3)
    return Signal(values, 1.0, False)


def backlog(time: Timeline) -> Signal:
    """Work in hand, whose cycle is the week and not the day."""
    week = _weekly_course(time)
    phases = np.arange(time.steps) + time.rng.integers(len(week))
    if time.bernoulli(0.4):  # some weeks run early or late
        phases += (time.interpolated(wandering(time, 5, 5)) * time.day * time.log_uniform(0.01, 0.15)).astype(int)
    if time.bernoulli(0.6):
        swings = autoregression(time.shocks(time.steps), time.day * time.log_uniform(0.15, 2))
        swings = lagging(swings, time.day * time.log_uniform(0.002, 0.1))
    else:
        swings = regimes(time, time.steps, max(time.day * time.log_uniform(0.1, 1), 1))
    noise = time.log_uniform(0.05, 0.8)
    level = time.interpolated(slow_level(time, annual(time), 0.2)) * time.log_uniform(0.03, 0.3)
    values = week[phases % len(week)] * np.exp((noise * swings + level).clip(-3, 2.5))
    if time.bernoulli(0.5):
        values = np.maximum(values - time.uniform(0, 0.25), 0)
    return Signal(values, noise / 2, True)


def _weekly_course(time: Timeline) -> Floats:
    def settled(week: Floats, memory: float) -> Floats:
        """Smoothed around the week, so that its end meets its start."""
        return lagging(np.tile(week, 3), memory)[-len(week) :]

    bumps = settled(time.normal(WEEK * time.day), time.day * time.log_uniform(0.05, 1))
    bumps = (bumps - bumps.mean()) / (bumps.std() + 1e-6)
    days_open = np.maximum(np.arange(len(bumps), dtype=np.float32) / time.day - time.uniform(1, 2.5), 0)
    kind = time.choice({"piling up": 35, "open": 40, "any": 25})
    if kind == "piling up":
        return np.asarray((days_open / days_open.max()) ** time.uniform(0.4, 1.2))
    if kind == "open":
        open_hours = np.where(days_open > 0, np.exp(bumps * time.uniform(0.1, 0.6)), 0)
        return settled(open_hours, time.day * time.log_uniform(0.03, 0.6))
    return np.exp(bumps * time.uniform(0.2, 0.8))


def machine(time: Timeline) -> Signal:
    """Servers, controllers and markets, which need not know of the day."""
    kind = time.choice({"states": 30, "walk": 35, "oscillator": 15, "schedule": 15, "bursts": 15})
    if kind == "bursts":
        values = np.abs(spells(time, time.log_uniform(0.05, 2), time.log_uniform(0.02, 0.5)))
        if time.bernoulli(0.5):
            values += 0.3 * np.exp(0.3 * fast_noise(time))
        return Signal(values, 0.3, True)
    if kind == "states":
        values = regimes(time, time.steps, max(time.day * time.log_uniform(0.05, 30), 2))
    elif kind == "walk":
        moves = time.shocks(time.steps) * np.exp(0.4 * time.interpolated(wandering(time, 20, 20)))
        values = np.cumsum(moves + time.rng.normal() * time.log_uniform(0.002, 0.2)) / (5 * time.day) ** 0.5
    elif kind == "oscillator":
        values = _oscillation(time)
    else:
        period = WEEK if time.is_daily else max(time.day // time.rng.choice([1, 2, 4, 6, 24]), 1)
        level = time.interpolated(slow_level(time, annual(time), 0)) * time.log_uniform(0.02, 0.3)
        values = np.resize(time.shocks(period, tail=1, skew=0.8), time.steps) * np.exp(level)
    noise = time.log_uniform(0.01, 0.7)
    return Signal(values + fast_noise(time) * noise, max(noise, 0.2), False)


def _oscillation(time: Timeline) -> Floats:
    period = time.log_uniform(4, max(30, 3 * time.day))
    slips = np.cumsum(time.normal(time.steps)) * time.log_uniform(0.001, 0.1) / period**0.5
    phase = (np.arange(time.steps) / period + slips) % 1
    waves = {"sawtooth": phase, "square": phase < time.uniform(0.1, 0.7), "sine": np.sin(2 * np.pi * phase)}
    return 2 * waves[time.choice(dict.fromkeys(waves, 1))].astype(np.float32)


def steady(time: Timeline) -> Signal:
    """Nearly free of noise, with a level and a cycle that change smoothly: tides, large sums, simulations."""
    memory = time.log_uniform(2, 20)

    def drift() -> Floats:
        return lagging(lagging(wandering(time, memory, 10 * memory), memory), memory / 2)

    level = drift() * time.log_uniform(0.1, 5)
    if time.bernoulli(0.6):
        level += time.day_numbers * time.rng.normal() * time.log_uniform(0.002, 0.1)
    if time.bernoulli(0.4):
        level += np.sin(2 * np.pi * time.day_of_year / YEAR) * time.sign() * time.log_uniform(0.5, 30)
    if time.is_daily and time.bernoulli(0.7):
        level += time.by_weekday() * time.log_uniform(0.01, 1)
    values = time.interpolated(level)
    if not time.is_daily:
        change = time.log_uniform(0.01, 0.4)
        for size in (2, *time.rng.normal(0, 0.7, time.rng.integers(3))):
            kind = time.choice({"wave": 2, "sun": 1, "peak": 1, "plateau": 1})
            values += size * time.interpolated(1 + change * drift()) * every_day(time, kind)
        if time.bernoulli(0.3):
            weekend = time.each_day(days_off(time), day_shape(time, "plateau"), time.uniform(0, HOURS))
            values += weekend * time.rng.normal(0, 0.5)
    noise = time.log_uniform(0.002, 0.3)
    values += noise * (time.normal(time.steps) if time.bernoulli(0.5) else fast_noise(time))
    return Signal(values, noise, False)


def epidemic(time: Timeline) -> Signal:
    """Waves that grow and fade exponentially."""
    log_level = lagging(wandering(time, 15, 80), time.log_uniform(3, 25)) * time.uniform(0.7, 2.5)
    log_level += time.by_weekday() * time.log_uniform(0.01, 0.3)
    return Signal(np.exp(time.interpolated(log_level) + fast_noise(time) * time.log_uniform(0.03, 0.4)), 0.2, True)
