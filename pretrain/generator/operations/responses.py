"""Things that respond to a load, and not in proportion to it: queues, rivers, roads and markets."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats
from pretrain.generator.operations.paths import (
    annual,
    autoregression,
    day_shape,
    days_off,
    fast_noise,
    lagging,
    logistic,
    slow_level,
    spells,
    wandering,
)
from pretrain.generator.operations.sources import Signal, activity, sunshine
from pretrain.generator.operations.timeline import Timeline

MOST_JOBS = 40_000  # in a queue's whole life, which bounds the time to make it


def queue(time: Timeline) -> Signal:
    """Jobs in hand. They pile up while work stalls, and drain away while the stage before has stalled."""
    service = max(time.hour * time.log_uniform(0.5, 30), 0.5)  # steps
    rate = _arrival_rate(time)
    jobs = min(time.log_uniform(2, 80) * time.steps / service, MOST_JOBS)
    arrivals = np.repeat(np.arange(time.steps), time.rng.poisson(jobs * rate / (rate.sum() + 1e-9)))
    upstream = np.cumsum(_working(time))
    arrivals = np.searchsorted(upstream, upstream[arrivals] + 0.5)
    arrivals = arrivals[arrivals < time.steps]
    clock = np.cumsum(_working(time))
    needed = service * np.exp(time.uniform(0.05, 1) * time.normal(len(arrivals)))
    departures = np.searchsorted(clock, clock[arrivals] + needed)
    changes = np.bincount(arrivals, minlength=time.steps) - np.bincount(departures, minlength=time.steps)[: time.steps]
    in_hand = np.cumsum(changes).astype(np.float32)
    return Signal(in_hand, 0.15 * float(in_hand.mean()), True)


def _arrival_rate(time: Timeline) -> Floats:
    if time.bernoulli(0.4):
        return activity(time).values
    sizes = np.maximum(1 - time.uniform(0.6, 1.4) * days_off(time), 0)
    sizes = sizes * np.exp(time.uniform(0, 0.4) * (time.by_weekday() + wandering(time, 0.3, 10)))
    hours = np.maximum(day_shape(time, "plateau"), time.uniform(0, 1))
    return np.maximum(time.each_day(sizes, hours, 12), 0)


def _working(time: Timeline) -> Floats:
    """1 at the steps at which a stage works, and 0 while it has stalled."""
    if time.bernoulli(0.25):
        return np.ones(time.steps)
    return (spells(time, time.log_uniform(1 / 40, 0.5), time.log_uniform(0.1, 0.8)) == 0).astype(float)


def river(time: Timeline) -> Signal:
    """What builds up in bursts and ebbs away, quickly at first: floods, smog, the interest in a piece of news."""
    year = time.interpolated(annual(time)) * time.uniform(0, 1)
    wetness = autoregression(time.normal(time.steps), time.day * time.log_uniform(0.1, 2)) + year
    rain = np.maximum(wetness - time.uniform(0, 1.8), 0) ** time.uniform(1, 2)
    quick = lagging(lagging(rain, time.day * time.log_uniform(0.05, 2)), time.day * time.log_uniform(0.3, 8))
    slow = lagging(rain, time.day * time.log_uniform(10, 120)) + rain.mean() * time.log_uniform(0.05, 1)
    flow = (quick + time.log_uniform(0.2, 3) * slow) * np.exp(fast_noise(time) * time.log_uniform(0.005, 0.2))
    return Signal(flow, 0.1 * float(flow.mean()), True)


def congestion(time: Timeline) -> Signal:
    """Steady until the load nears the capacity, and then far worse: a road's speed, a server's delay."""
    load = _standardised(activity(time).values) + fast_noise(time) * time.log_uniform(0.1, 0.6)
    jam = logistic((load - time.uniform(0.3, 2.2)) * time.log_uniform(2, 8))
    jam = lagging(jam, time.hour * time.log_uniform(0.05, 1))
    jitter = time.log_uniform(0.01, 0.1) * time.shocks(time.steps) * (1 + time.uniform(0, 2) * jam)
    if time.bernoulli(0.6):
        speed = 1 - time.uniform(0.3, 0.8) * jam + time.uniform(-0.03, 0.03) * load + jitter
        return Signal(np.maximum(speed, 0), 0.04, True)
    return Signal(np.exp(time.uniform(0.5, 3) * jam + 2 * jitter), 0.2, True)


def price(time: Timeline) -> Signal:
    """Set by the dearest supplier that demand calls on, once wind and sun have met their part."""
    wind = autoregression(time.normal(time.steps), time.day * time.log_uniform(0.5, 3))
    wind = lagging(wind, time.hour * time.log_uniform(1, 8))
    demand = _standardised(activity(time).values) - time.log_uniform(0.15, 1.2) * wind
    if time.bernoulli(0.4):
        demand = demand - time.uniform(0.1, 0.8) * _standardised(sunshine(time).values)
    demand = _standardised(demand + time.log_uniform(0.1, 0.5) * fast_noise(time)).clip(-4, 4)
    scarcity = time.log_uniform(0.1, 3) * np.maximum(demand - time.uniform(0.5, 2), 0) ** 2
    glut = time.log_uniform(0.05, 1.5) * np.maximum(-demand - time.uniform(0.5, 2), 0) ** 2
    fuel = np.exp(time.interpolated(slow_level(time, annual(time), 0.4)).clip(-5, 5) * time.log_uniform(0.04, 0.25))
    return Signal(fuel * (time.log_uniform(2, 10) + demand + scarcity - glut), 0.4, False)


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() + 1e-6))
