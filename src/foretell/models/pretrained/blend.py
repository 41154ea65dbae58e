"""Which network forecasts which series, and how the two are blended where both do."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from foretell.core.arrays import Floats, Ints, ratio
from foretell.core.forecast import DECILES, LEVELS
from foretell.core.history import History
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.long import predict as long
from foretell.models.pretrained.long.days import with_daily_level
from foretell.models.pretrained.long.folding import FEWEST_CYCLES, Folding, foldings
from foretell.models.pretrained.short import predict as short

# Days and weeks are blended; at shorter steps that gained too little for its time. On the validation windows, shares
# from 0.2 to 0.5 scored alike. The short network takes any event of last year for a season, so its share is low.
SHORT_SHARE = 0.3
# From here on it has seen each date twice, so its narrow intervals rest on evidence, and count.
TRUSTED_YEARS = 2


def blended(
    networks: Mapping[str, Weights],
    known: Sequence[str],
    history: History,
    skipped: Ints,
    horizon: int,
    progress: Callable[[], None],
) -> Floats:
    """(views, horizon, LEVELS), from `skipped` steps after each cutoff on. No view may end in a gap."""
    quantiles = np.full((len(history), horizon, len(LEVELS)), np.nan)
    pending = np.ones(len(history), bool)

    def short_forecast(views: Ints) -> Floats:
        return short.predict(networks["short"], history.take(views), skipped[views], horizon, progress)

    def long_forecast(views: Ints, folding: Folding, steps: int) -> Floats:
        part = history.take(views)
        fine = partial(long.predict, networks["long"], folding, part, progress=progress, known=known)
        if folding.slow or "days" not in networks:
            return fine(skipped[views], steps)
        return with_daily_level(fine, networks["days"], folding, part, skipped[views], steps, progress)

    choices = foldings(history.seasons, history.calendar) if "long" in networks else []
    for folding in choices:
        views = np.flatnonzero(pending & (history.lengths >= FEWEST_CYCLES * folding.period))
        quantiles[views] = long_forecast(views, folding, horizon)
        views = views[~np.isnan(quantiles[views, 0, 0])]
        pending[views] = False
        if folding.slow and len(views):
            quantiles[views] = _with_short(quantiles[views], short_forecast(views), history.lengths[views], folding)
        finest = choices[-1]
        if folding != finest:
            near = min(finest.period, horizon)
            from_finest = long_forecast(views, finest, near)
            quantiles[views, :near] = _with_finest(quantiles[views, :near], from_finest, skipped[views], finest)
    if pending.any():
        quantiles[pending] = short_forecast(np.flatnonzero(pending))
    return quantiles


def _with_finest(coarse: Floats, fine: Floats, skipped: Ints, finest: Folding) -> Floats:
    """Folded on the day, the next minutes are too small a part of a cycle. The hour's forecast fades into the day's."""
    steps_before = skipped[:, None] + np.arange(coarse.shape[1])
    fine_share = np.maximum(1 - steps_before / finest.period, 0)
    return np.asarray(coarse + fine_share[..., None] * np.nan_to_num(fine - coarse))


def _with_short(from_long: Floats, from_short: Floats, lengths: Ints, folding: Folding) -> Floats:
    long_width = np.ptp(from_long[..., DECILES], axis=-1)
    short_width = np.ptp(from_short[..., DECILES], axis=-1)
    # By the inverse of their variances. Widths are compared first, since the squares of vast values overflow.
    long_part = ratio(long_width, long_width + short_width, 0.5)
    by_variance = long_part**2 / (long_part**2 + (1 - long_part) ** 2)
    trusted = lengths >= TRUSTED_YEARS * folding.year * folding.period
    short_share = np.where(trusted[:, None], by_variance, SHORT_SHARE)
    return np.asarray(from_long + short_share[..., None] * (from_short - from_long))


def typical_folding(history: History) -> Folding | None:
    """That of the typical series, if the long network has a part in its forecast."""
    length = np.median(history.lengths)
    usable = [each for each in foldings(history.seasons, history.calendar) if length >= FEWEST_CYCLES * each.period]
    return usable[0] if usable else None


def leading_folding(history: History) -> Folding | None:
    """The same, if the long network alone forecasts it."""
    folding = typical_folding(history)
    return folding if folding and not folding.slow else None
