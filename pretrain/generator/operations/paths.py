"""The parts that sources are made of. Each is of about unit size, and a memory is in the path's own steps."""

from __future__ import annotations

import math

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from foretell.core.arrays import Floats
from pretrain.generator.operations.timeline import HOURS, WEEK, YEAR, Timeline

MOST_SPELLS = 150  # in a series, since each takes a turn of a Python loop


def logistic(values: Floats) -> Floats:
    return np.asarray(expit(values))


def autoregression(shocks: Floats, memory: float) -> Floats:
    """Stationary, of the first order along axis 0, and with the variance of its shocks."""
    coefficient = math.exp(-1 / memory)
    return _filtered(shocks, math.sqrt(1 - coefficient**2), coefficient, shocks[-1:])


def lagging(values: Floats, memory: float) -> Floats:
    """Exponential smoothing, as of a body that takes time to warm."""
    coefficient = math.exp(-1 / memory)
    return _filtered(values, 1 - coefficient, coefficient, values[:1])


def _filtered(values: Floats, gain: float, coefficient: float, start: Floats) -> Floats:
    numerator = np.array([gain], np.float32)
    denominator = np.array([1, -coefficient], np.float32)
    state = (coefficient * start).astype(np.float32)
    path, _ = lfilter(numerator, denominator, values.astype(np.float32), axis=0, zi=state)
    return np.asarray(path)


def wandering(time: Timeline, shortest: float, longest: float) -> Floats:
    """Daily, with a memory of between so many days."""
    return autoregression(time.normal(time.dates), time.log_uniform(shortest, longest))


def mixed(first: Floats, second: Floats, weight: float) -> Floats:
    """Two independent paths, the second with this weight, at unit size again."""
    return (first + weight * second) / math.sqrt(1 + weight**2)


def annual(time: Timeline) -> Floats:
    """Daily. The seasons come early or late, and weak or strong."""
    angle = 2 * np.pi * (time.day_of_year + time.uniform(0, 12) * wandering(time, 100, 100)) / YEAR
    path = np.sin(angle + time.uniform(0, 2 * np.pi))
    if time.bernoulli(0.6):
        decay = time.uniform(0.8, 2.2)
        for harmonic in (2, 3, 4):
            path += time.rng.normal() * harmonic**-decay * np.sin(harmonic * angle + time.uniform(0, 2 * np.pi))
    return np.asarray(path * (1 + time.uniform(0, 0.3) * wandering(time, 200, 200)))


def slow_level(time: Timeline, year: Floats, seasonal: float) -> Floats:
    """Daily: swings over months and over days, a trend, and with that chance the year."""
    path = autoregression(time.shocks(time.dates), time.log_uniform(15, 400)) * time.log_uniform(0.3, 1.5)
    if time.bernoulli(0.3):
        path = lagging(path, time.log_uniform(2, 20))
    if time.bernoulli(0.6):
        path += autoregression(time.shocks(time.dates), time.log_uniform(2, 15)) * time.log_uniform(0.15, 0.8)
    if time.bernoulli(seasonal):
        path += year * time.sign() * time.log_uniform(0.5, 4)
    if time.bernoulli(0.2):
        path += (time.day_numbers - time.dates / 2) / YEAR * time.rng.normal(0.5, 1) * time.log_uniform(0.3, 3)
    return path


def fast_noise(time: Timeline) -> Floats:
    """At every step: swings over hours and days, of a size that may itself wander."""
    volatility: Floats | float = 1.0
    if time.bernoulli(0.65):
        volatility = np.exp(time.interpolated(wandering(time, 0.5, 60)) * time.uniform(0.1, 0.55))
    skew = time.uniform(-0.6, 0.6) if time.bernoulli(0.5) else 0.0
    shocks = time.shocks(time.steps, skew=skew) * volatility
    if time.is_daily:
        path = autoregression(shocks, time.log_uniform(0.2, 4))
        if time.bernoulli(0.3):
            path = mixed(path, time.shocks(time.steps), time.uniform(0.25, 1))
    else:
        path = _within_days(time, shocks, volatility)
    if time.bernoulli(0.35):
        path = _with_habits(time, path)
    return path


def _within_days(time: Timeline, shocks: Floats, volatility: Floats | float) -> Floats:
    path = autoregression(shocks, time.hour * time.log_uniform(4, 50))
    smooth = time.bernoulli(0.45)
    if smooth:
        path = lagging(path, time.hour * time.log_uniform(0.3, 5))
    if time.bernoulli(0.75):
        quick = autoregression(time.shocks(time.steps) * volatility, time.hour * time.log_uniform(0.3, 3))
        path = mixed(path, quick, time.log_uniform(0.05, 0.6) if smooth else time.log_uniform(0.3, 2.5))
    if time.bernoulli(0.3 if smooth else 0.6):
        weight = time.log_uniform(0.02, 0.3) if smooth else time.log_uniform(0.1, 1.5)
        path = mixed(path, time.shocks(time.steps), weight)
    return path


def _with_habits(time: Timeline, path: Floats) -> Floats:
    """Noise that comes again a day or a week later, and fades. It is no rougher than the path."""
    period = time.day if not time.is_daily and time.bernoulli(0.75) else WEEK * time.day
    cycles = math.ceil(time.steps / period) + 1
    shocks = autoregression(time.normal(cycles * period), time.hour * time.log_uniform(0.3, 6))
    habits = autoregression(shocks.reshape(cycles, period), time.log_uniform(1.5, 30)).ravel()[: time.steps]
    hourly_change = float(np.abs(np.diff(path[:: math.ceil(time.hour)])).mean())
    return mixed(path, habits, time.log_uniform(0.15, 1) * min(1, 2.5 * hourly_change))


def spells(time: Timeline, per_day: float, days: float) -> Floats:
    """At every step: zeros but for events that last about so many days, and end at once or die away."""
    path = np.zeros(time.steps, np.float32)
    sign = time.sign()
    same_sign = time.uniform(0.5, 1)
    dying = time.bernoulli(0.35)
    variety = time.uniform(0.1, 0.7)
    for _ in range(min(time.rng.poisson(per_day * time.days), MOST_SPELLS)):
        start = int(time.uniform(0, time.steps))
        length = max(int(days * time.day * math.exp(0.8 * time.rng.normal())), 1)
        height = sign * time.sign(same_sign) * math.exp(variety * time.rng.normal())
        if dying:
            span = path[start : start + 3 * length]
            span += 1.5 * height * np.exp(-np.arange(len(span), dtype=np.float32) / length)
        else:
            path[start : start + length] += height
    return path


def regimes(time: Timeline, count: int, mean_length: float) -> Floats:
    """A level that holds and then jumps, to anywhere or between two states."""
    jumps = int(3 * count / mean_length) + 3
    lengths = np.maximum(mean_length * np.exp(time.rng.normal(-0.6, 1.1, jumps)), 1).astype(int)
    lengths[-1] = count
    levels = autoregression(time.normal(jumps), time.log_uniform(0.2, 5))
    if time.bernoulli(0.25):
        levels = np.resize(np.array([1, -1], np.float32), jumps) + levels / 4
    return np.repeat(levels, np.diff(np.minimum(np.cumsum(lengths), count), prepend=0))


def day_shape(time: Timeline, kind: str) -> Floats:
    """One day, from 0 at its ends to 1 in its middle: a "plateau", the "sun", a "wave" or a "peak"."""
    if time.is_daily:
        return np.ones(1, np.float32)
    hours = (np.arange(time.day, dtype=np.float32) + time.rng.random()) / time.hour - HOURS / 2
    if kind == "plateau":
        half = time.uniform(3.5, 9.5)
        opening = logistic((half + hours) / time.log_uniform(0.1, 1.2))
        shape = opening * logistic((half - hours) / time.log_uniform(0.1, 1.8))
    elif kind == "sun":
        height = np.cos(np.clip(hours / time.uniform(4.5, 8), -1, 1) * np.pi / 2)
        shape = np.maximum(height, 0) ** time.uniform(1, 2)
    elif kind == "wave":
        shape = (1 + np.cos(2 * np.pi * hours / HOURS)) / 2
    else:
        shape = np.exp(-np.minimum((hours / time.log_uniform(0.5, 3.5)) ** 2 / 2, 30))
    if time.bernoulli(0.25):
        ripples = autoregression(time.normal(time.day), time.hour * time.log_uniform(0.2, 2))
        shape = shape * (1 + time.log_uniform(0.02, 0.25) * ripples)
    return np.asarray(shape, np.float32)


def every_day(time: Timeline, kind: str) -> Floats:
    """At every step: the same shape each day, at any hour."""
    return np.tile(np.roll(day_shape(time, kind), time.rng.integers(time.day)), time.days)


def days_off(time: Timeline) -> Floats:
    """Daily: from 0 on a working day to 1 on a Sunday or a holiday. Some holidays keep their date."""
    friday = time.uniform(0, 0.3) if time.bernoulli(0.5) else 0
    saturday = min(time.uniform(0.4, 1.4), 1) if time.bernoulli(0.9) else 0
    off = np.array([0, 0, 0, 0, friday, saturday, 1], np.float32)[time.weekday]
    if time.bernoulli(0.7):
        fixed = time.rng.random(math.ceil(YEAR)) < time.uniform(3, 10) / YEAR
        moving = time.rng.random(time.dates) < time.uniform(0, 6) / YEAR
        off[fixed[time.day_of_year.astype(int)] | moving] = time.uniform(0.7, 1.1)
    return off


def vacations(time: Timeline) -> Floats:
    """Daily: dips and rushes of some days or weeks that come back each year."""
    path = np.zeros(time.dates, np.float32)
    for _ in range(time.rng.integers(1, 4)):
        distance = np.abs((time.day_of_year - time.uniform(0, YEAR)) % YEAR - YEAR / 2)
        fading = np.minimum((distance / time.log_uniform(3, 22)) ** time.uniform(1.5, 5), 30)
        path += time.sign(0.3) * time.uniform(0.3, 1) * np.exp(-fading)
    return path * (1 + 0.2 * wandering(time, 100, 100))
