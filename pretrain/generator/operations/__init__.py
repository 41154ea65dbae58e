"""Long series that run by the clock, like those of roads, grids, plants, servers and the weather, one at a time.

A source gives a clean signal. Events then disturb it, and it is recorded as meters and counters record things. An event
is drawn afresh each time, so a network learns that one of them says nothing about the same day next week or next year.
"""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats
from pretrain.generator.operations import responses, sources
from pretrain.generator.operations.disturbances import disturbed, recorded
from pretrain.generator.operations.paths import logistic, regimes
from pretrain.generator.operations.sources import Signal, Source
from pretrain.generator.operations.timeline import Timeline

# Each with its share of the series.
SOURCES: dict[Source, float] = {
    sources.activity: 34,
    sources.weather: 22,
    sources.plant: 22,
    sources.backlog: 5,
    sources.machine: 9,
    sources.steady: 7,
    sources.sunshine: 4,
    sources.epidemic: 1.5,
    responses.queue: 6,
    responses.congestion: 5,
    responses.price: 5,
    responses.river: 3,
}


def generate(rng: np.random.Generator, days: int, steps_a_day: int) -> Floats:
    """(days * steps_a_day,), with NaN for gaps."""
    time = Timeline.starting_anywhere(rng, days, steps_a_day)
    source = _random_source(rng)
    signal = source(time)
    if time.bernoulli(0.15):
        other = source if time.bernoulli(0.5) else _random_source(rng)
        signal = _summed(time, signal, other(time))
    return recorded(time, disturbed(time, signal))


def _random_source(rng: np.random.Generator) -> Source:
    shares = np.array(list(SOURCES.values()))
    return list(SOURCES)[rng.choice(len(SOURCES), p=shares / shares.sum())]


def _summed(time: Timeline, first: Signal, second: Signal) -> Signal:
    """Two sources behind one meter. The second may be switched on and off."""
    added = second.values * time.log_uniform(0.2, 1.5) * first.values.std() / (second.values.std() + 1e-6)
    if time.bernoulli(0.5):
        added = added * 1.5 * logistic(3 * regimes(time, time.steps, time.day * time.log_uniform(15, 200)))
    return Signal(first.values + added, first.noise, first.positive and second.positive)
