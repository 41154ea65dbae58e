"""Series with many zeros: sparse counts, and steps of the season at which nothing ever happens."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.core.forecast import Forecast
from foretell.core.history import History

RECENT = 120  # steps that show what kind of series this is
SPARSE = 0.2  # the share of zeros from which a series is intermittent
CYCLES, LONGEST_SEASON = 10, 400  # in which closed steps are looked for
KINDS = 2


def sparse(history: History, *, whole: bool = False) -> Bools:
    """Whether each series is often zero at random and never below it, and if asked, all whole: (views, targets)."""

    def of(part: History) -> Bools:
        values = part.window(RECENT)
        odd = (values < 0) | (whole & (np.abs(values - np.round(values)) > 0))
        found = (_zero_share(values) >= SPARSE) & ~odd.any(axis=1)
        if (views := np.flatnonzero(found.any(axis=1))).size:
            shut = closed(part.take(views), np.arange(-RECENT, 0))
            found[views] &= _zero_share(np.where(shut, np.nan, values[views])) >= SPARSE
        return np.asarray(found)

    return np.concatenate([of(part) for part in history.batches(4096)])


def kinds(history: History) -> Ints:
    """1 for sparse series and 0 for the rest, which are weighed and calibrated apart: (views, targets)."""
    return sparse(history).astype(np.int64)


def closed(history: History, steps: Ints) -> Bools:
    """Whether each step, from 0 after the cutoff, is like a shop's Sunday or the sun's night: (views, steps, targets).

    That is a step of the season that has been zero in every recent cycle, more often than chance would have it.
    """
    season = history.season
    if not 1 < season <= LONGEST_SEASON:
        return np.zeros((len(history), len(steps), history.width), dtype=bool)

    def of(part: History) -> Bools:
        folded = part.window(CYCLES * season).reshape(len(part), CYCLES, season, -1)
        zeros, seen = (folded == 0).sum(axis=1), (~np.isnan(folded)).sum(axis=1)
        always = (zeros == seen) & (seen > 1)
        chance = ((zeros * ~always).sum(axis=1) + 1) / ((seen * ~always).sum(axis=1) + 2)
        likely = season * chance[:, None] ** seen < 0.003
        return np.asarray(always & likely & ~always.all(axis=1, keepdims=True))

    return np.concatenate([of(part) for part in history.batches(1024)])[:, steps % season]


def with_zeros(forecast: Forecast, history: History) -> Forecast:
    """A mean of members' quantiles falls between whole numbers, and a lower bound of 0.1 would miss every zero."""
    quantiles, mean = forecast.quantiles, forecast.mean
    if (counts := sparse(history, whole=True)[:, None, :, None]).any():
        quantiles = np.where(counts, np.round(quantiles) + 0.0, quantiles)
    # A known column may say that the shop opens after all.
    if not history.schema.known and (shut := closed(history, np.arange(forecast.horizon))).any():
        quantiles, mean = np.where(shut[..., None], 0.0, quantiles), np.where(shut, 0.0, mean)
    return Forecast(quantiles, mean)


def informative_actuals(history: History, actual: Floats) -> Floats:
    """The actual values, with NaN where a series has stood still or is closed, unless that is all there is.

    Any model is exact there, which would pass for evidence that the other series' intervals are too wide.
    """
    length = min(2 * history.season, LONGEST_SEASON) + 12
    windows = (part.window(length) for part in history.batches(4096))
    still = np.concatenate([np.fmin.reduce(each, axis=1) == np.fmax.reduce(each, axis=1) for each in windows])
    kept = np.where(still[:, None] | closed(history, np.arange(actual.shape[1])), np.nan, actual)
    return actual if np.isnan(kept).all() else kept


def _zero_share(values: Floats) -> Floats:
    return ratio((values == 0).sum(axis=1), (~np.isnan(values)).sum(axis=1))
