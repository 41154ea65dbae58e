"""The bounds that a series' values plainly have: zero, 100%, a capacity, a running total's last value, whole counts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias, final

import numpy as np

from foretell.core.arrays import Bools, Floats
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.zeros import VIEWS_AT_ONCE, closed, sparse

Bound: TypeAlias = Literal["auto", "none"] | float

RECENT = 400  # steps in which a capacity or a running total shows itself
SLIP = 2.0  # times the next largest value
# A capacity is a largest value that is hit this often, on this many separate occasions or for a long time, and this
# many times as often as the next one below. Counts that merely end somewhere thin out toward their largest.
FEWEST_HITS = 4
FEWEST_OCCASIONS = 3
LONG_TIME = 10
PILE_UP = 3
# A series is a running total if it has not fallen in this many steps, or in the smaller number although rises as
# uneven as its own would have given a fall, were they free to.
SURE_STEPS = 48
FEWEST_STEPS = 12
UNEVEN = 0.6  # their deviation over their mean, at which one step in twenty would be a fall
LATEST_RISES = 3
FEWEST_RISES = 8  # a list price that was raised now and then may still be cut


@final
@dataclass(frozen=True)
class Limits:
    """What the user asked for."""

    floor: Bound = "auto"
    ceiling: Bound = "auto"


AUTOMATIC = Limits()


@final
class Bounds(NamedTuple):
    """Each is (views, targets)."""

    floors: Floats  # minus infinity where there is none
    ceilings: Floats
    running: Bools  # a running total, which never falls

    @staticmethod
    def of(history: History, limits: Limits) -> Bounds:
        length = min(int(history.lengths.max()), RECENT) + 1
        windows = (_without_slip(part.window(length)) for part in history.batches(VIEWS_AT_ONCE))
        found = [(np.fmax.reduce(each, axis=1), _at_capacity(each), _is_running(each)) for each in windows]
        largest, at_capacity, running = (np.concatenate(parts) for parts in zip(*found, strict=True))

        floors = np.where(history.never_negative(), 0.0, -np.inf)
        floors = np.where(running, largest, floors)
        ceilings = np.where(largest <= history.full_scale, history.full_scale, np.inf)
        # A capacity that a known column states may be changed there.
        at_capacity &= ~(history.known_window(1, 0) == largest[..., None]).any(axis=2)
        ceilings = np.where(at_capacity & ~running, largest, ceilings)
        if limits.floor != "auto":
            floors = np.full(floors.shape, -np.inf if limits.floor == "none" else limits.floor)
            ceilings = np.maximum(ceilings, floors)
            running = np.zeros_like(running)
        if limits.ceiling != "auto":
            ceilings = np.full(floors.shape, np.inf if limits.ceiling == "none" else limits.ceiling)
            floors = np.minimum(floors, ceilings)
        return Bounds(floors, ceilings, running)

    def clip(self, values: Floats) -> Floats:
        """Of (views, steps, targets, levels)."""
        values = values.clip(self.floors[:, None, :, None], self.ceilings[:, None, :, None])
        if not self.running.any():
            return values
        return np.where(self.running[:, None, :, None], np.maximum.accumulate(values, axis=1), values)


def with_zeros(forecast: Forecast, history: History) -> Forecast:
    """A mean of members' quantiles falls between whole numbers, and a lower bound of 0.1 would miss every zero."""
    quantiles = forecast.quantiles
    mean = forecast.mean
    counts = sparse(history, whole=True)
    if counts.any():
        quantiles = np.where(counts[:, None, :, None], np.round(quantiles) + 0.0, quantiles)  # + 0.0 turns -0 into 0
    if not history.schema.known:  # a known column may say that the shop opens after all
        shut = closed(history, np.arange(forecast.horizon))
        if shut.any():
            quantiles = np.where(shut[..., None], 0.0, quantiles)
            mean = np.where(shut, 0.0, mean)
    return replace(forecast, quantiles=quantiles, mean=mean)


def _without_slip(values: Floats) -> Floats:
    """A largest value that dwarfs the next sets no bound, and breaks none."""
    largest = np.fmax.reduce(values, axis=1, keepdims=True)
    alone = (values == largest).sum(axis=1, keepdims=True) == 1
    others = np.where(values == largest, np.nan, values)
    is_slip = alone & (largest > SLIP * np.abs(np.fmax.reduce(others, axis=1, keepdims=True)))
    return np.where(is_slip, others, values)


def _at_capacity(values: Floats) -> Bools:
    at_top = values == np.fmax.reduce(values, axis=1, keepdims=True)
    hits = at_top.sum(axis=1)
    if not (hits >= FEWEST_HITS).any():
        return np.zeros(hits.shape, dtype=bool)
    below = np.where(at_top, np.nan, values)
    next_hits = (below == np.fmax.reduce(below, axis=1, keepdims=True)).sum(axis=1)
    occasions = (at_top[:, 1:] & (values[:, 1:] > values[:, :-1])).sum(axis=1)
    repeated = (occasions >= FEWEST_OCCASIONS) | ((hits >= LONG_TIME) & (next_hits == 1))
    # Rare sales come in packs, and the largest pack is no capacity.
    repeated &= (values == 0).sum(axis=1) < (values > 0).sum(axis=1) + (values < 0).sum(axis=1)
    return np.asarray((hits >= np.maximum(FEWEST_HITS, PILE_UP * next_hits)) & (next_hits > 0) & repeated)


def _is_running(values: Floats) -> Bools:
    never_fell = ~(values < np.fmax.accumulate(values, axis=1)).any(axis=1)
    if not never_fell.any():
        return np.asarray(never_fell)
    rises = np.diff(values, axis=1)
    steps = (~np.isnan(rises)).sum(axis=1)
    total = np.nansum(rises, axis=1)
    # Unevenness from step to step, since growth that merely speeds up is no sign of a total.
    uneven = np.nansum(np.diff(rises, axis=1) ** 2, axis=1) * steps > 2 * (UNEVEN * total) ** 2
    # A leap at the end may be a mistake, which must not become the floor.
    latest = np.nansum(rises[:, -LATEST_RISES:], axis=1)
    never_fell &= latest < SLIP * LATEST_RISES * np.fmax.reduce(rises[:, :-LATEST_RISES], axis=1, initial=0)
    long_enough = (steps >= SURE_STEPS) | ((steps >= FEWEST_STEPS) & uneven)
    return np.asarray(never_fell & long_enough & ((rises > 0).sum(axis=1) >= FEWEST_RISES))
