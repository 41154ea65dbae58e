"""Forecasts that allow for the other reading of a departure at the end of the data."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.forecast import LEVELS, MEDIAN, Forecast
from foretell.models.oddities.episodes import Edit

# While a departure is unconfirmed, every interval is this much wider. On the departure's side the outer quantiles
# also move these shares of the way to it, as if it had about one chance in fifteen of lasting.
WIDER = 1.25
OUTER_SHARES = np.array([{0.9: 0.15, 0.95: 0.6, 0.975: 1.0}.get(level, 0.0) for level in LEVELS])
# The share of the distribution that each quantile stands for.
MASSES = np.diff([0, *np.convolve(LEVELS, [0.5, 0.5], "valid"), 1])


@final
class Doubt(NamedTuple):
    edit: Edit
    column: int
    in_logs: bool
    views: Ints
    ages: Ints  # of a shift, in each view


def moved(values: Floats, size: float, in_logs: bool) -> Floats:
    return np.asarray(values * np.exp(size) if in_logs else values + size)


def with_doubts(doubts: list[Doubt], forecast: Forecast) -> Forecast:
    if not doubts:
        return forecast
    quantiles = forecast.quantiles.copy()
    mean = forecast.mean.copy()
    for doubt in doubts:
        cells = (doubt.views, slice(None), doubt.column)
        if doubt.edit.kind == "unconfirmed":
            quantiles[cells] = _might_last(quantiles[cells], doubt)
        else:
            quantiles[cells], mean[cells] = _might_end(quantiles[cells], mean[cells], doubt)
    return replace(forecast, quantiles=quantiles, mean=mean)


def _might_last(quantiles: Floats, doubt: Doubt) -> Floats:
    median = quantiles[..., MEDIAN, None]
    quantiles = median + WIDER * (quantiles - median)
    # No further than about twice the forecast, since a slip of three zeros does not make that level any more likely.
    reach = np.abs(median) + quantiles[..., -1:] - quantiles[..., :1]
    way = (moved(median, doubt.edit.size, doubt.in_logs) - median).clip(-reach, reach)
    if doubt.edit.size > 0:
        return np.where(OUTER_SHARES > 0, np.maximum(quantiles, median + way * OUTER_SHARES), quantiles)
    return np.where(OUTER_SHARES[::-1] > 0, np.minimum(quantiles, median + way * OUTER_SHARES[::-1]), quantiles)


def _might_end(quantiles: Floats, mean: Floats, doubt: Doubt) -> tuple[Floats, Floats]:
    """A mixture of the new level and the old. If it is only an event, it is as likely as not to last as long again."""
    edit = doubt.edit
    ages = doubt.ages[:, None]
    for_good = (ages / edit.confirmed) ** 2
    lasting = for_good + (1 - for_good) * ages / (ages + np.arange(1, quantiles.shape[1] + 1))
    if edit.kind == "shift":
        before = moved(quantiles, -edit.size, doubt.in_logs)
    else:
        before = np.full_like(quantiles, edit.level_before)
    values = np.concatenate([quantiles, before], axis=-1)
    masses = np.concatenate([lasting[..., None] * MASSES, (1 - lasting[..., None]) * MASSES], axis=-1)
    order = np.argsort(values, axis=-1)
    below = np.cumsum(np.take_along_axis(masses, order, axis=-1), axis=-1)
    ranks = np.stack([(below < level).sum(axis=-1) for level in LEVELS], axis=-1)
    mixed = np.take_along_axis(values, np.take_along_axis(order, ranks, axis=-1), axis=-1)
    # A model that had too little to go on has said nothing, and still has not.
    return np.where(np.isnan(quantiles), np.nan, mixed), lasting * mean + (1 - lasting) * (before @ MASSES)
