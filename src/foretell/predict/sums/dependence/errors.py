"""Held-out errors on the scale of normal scores, whatever the size and the shape of each forecast."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, even_indices, observed_mean, ratio
from foretell.core.history import History
from foretell.core.text.checksums import checksums
from foretell.predict.evidence import independent_windows, series_shares
from foretell.predict.prediction import Prediction
from foretell.predict.sums.marginals import Marginals

WILD = 3.0  # deviations, to which a larger error is cut, so that one slip sets no correlation
# These bound the time that every calibrated run spends on its errors.
MOST_CELLS = 100_000
MOST_STEPS = 128


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Errors:
    views: History
    in_units: Floats  # (views, steps, targets) the errors as they were
    scores: Floats  # (views, steps, targets), 0 where there is no value
    # How much of its score a value tells: 1 for a normal, little for a count that is mostly zero, and 0 for a gap.
    reliability: Floats
    growth: Floats  # (views, targets)
    ids: Ints
    series: Ints  # (views,) into `ids`
    rounds: Ints  # (views,) from 0
    windows: float  # forecasts of one series that do not overlap
    evidence: float  # independent forecasts of them all

    @staticmethod
    def of(prediction: Prediction, views: History, actual: Floats, scored: Ints) -> Errors:
        """Of the `scored` views, or those at some of their cutoffs."""
        offsets = views.lengths - views.trained
        cutoffs = np.unique(offsets[scored])
        affordable = MOST_CELLS * len(cutoffs) // (len(scored) * actual[0].size)
        cutoffs = cutoffs[even_indices(len(cutoffs), max(affordable, 2))]
        chosen = scored[np.isin(offsets[scored], cutoffs)]
        views = views.take(chosen)
        actual = actual[chosen]
        marginals = Marginals.of(prediction.take(chosen), np.zeros((len(chosen), views.width), bool))

        scores = ratio((actual - marginals.mean) * marginals.slope, marginals.variance)
        shares = series_shares(views, np.abs(scores))[:, None]
        seen = ~np.isnan(scores)
        steps = max(int(seen.any(axis=(0, 2)).sum()), 1)
        ids, series = np.unique(checksums(views.names), return_inverse=True)
        return Errors(
            views=views,
            in_units=actual - marginals.mean,
            scores=np.where(seen, scores.clip(-WILD, WILD) * shares, 0.0),
            reliability=np.where(seen, ratio(marginals.slope**2, marginals.variance, 0.0) * shares, 0.0),
            growth=growth_of(marginals.variance),
            ids=ids,
            series=series,
            rounds=np.searchsorted(cutoffs, offsets[chosen]),
            windows=1 + float(np.minimum(np.diff(cutoffs) / steps, 1).sum()),
            evidence=independent_windows(views, actual),
        )

    def by_series(self, values: Floats) -> Floats:
        """From (views, targets) to sums of (ids, targets)."""
        return np.stack([np.bincount(self.series, column, len(self.ids)) for column in values.T], axis=1)


def growth_of(variance: Floats) -> Floats:
    """The power of the step by which variance grows: 0 for noise about a level, 1 for a random walk."""
    logs = np.log(np.where(variance > 0, variance, np.nan))
    steps = np.where(variance > 0, np.log(np.arange(1, variance.shape[1] + 1))[:, None], np.nan)
    steps = steps - observed_mean(steps, axis=1)[:, None]
    return np.clip(ratio(np.nansum(steps * logs, axis=1), np.nansum(steps**2, axis=1), 0.0), 0, 1)
