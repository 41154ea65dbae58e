"""An autoregression of each series' changes: what it leaves unexplained, and how far a surprise carries."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, fenced, first_positive, observed_mean, ratio

NEAR_LAGS = 8
CYCLES = 3  # of each season, whose mean is a steadier guess at its shape than the last one
STEPS_PER_LAG = 8  # that a series needs, or the fit would swallow its surprises
PENALTY = 1e-3  # of the changes' sum of squares; it only keeps an exact series solvable
LARGEST_SURPRISE = 5.0  # in their usual size, so that a slip in one series is not passed on whole to another


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class OwnPast:
    lags: Ints
    drifts: Floats  # (series,) the mean change
    weights: Floats  # (series, lags)
    sizes: Floats  # (series,) of the surprises, as a root mean square; 0 for a series that has none

    @staticmethod
    def learn(values: Floats, seasons: tuple[int, ...]) -> OwnPast:
        """From (series, time), with NaN in gaps."""
        lags = _lags(values.shape[1], seasons)
        changes = fenced(np.diff(values, axis=1))
        drifts = np.nan_to_num(observed_mean(changes, axis=1))
        units = first_positive(observed_mean(np.abs(changes - drifts[:, None]), axis=1), 1.0)
        scaled = (changes - drifts[:, None]) / units[:, None]
        earlier = _earlier(scaled, lags) * ~np.isnan(scaled[:, None, lags.max() :])
        following = scaled[:, lags.max() :]
        grams = earlier @ earlier.swapaxes(1, 2) + PENALTY * following.shape[1] * np.eye(len(lags))
        weights = np.linalg.solve(grams, earlier @ np.nan_to_num(following)[..., None])[..., 0]
        errors = following - np.einsum("sl,slt->st", weights, earlier)
        sizes = units * np.sqrt(np.nan_to_num(observed_mean(errors**2, axis=1)))
        return OwnPast(lags=lags, drifts=drifts, weights=weights, sizes=sizes)

    @property
    def reach(self) -> int:
        """The values that are used up before the first surprise."""
        return int(self.lags.max()) + 1

    def take(self, series: Ints) -> OwnPast:
        return OwnPast(
            lags=self.lags, drifts=self.drifts[series], weights=self.weights[series], sizes=self.sizes[series]
        )

    def surprises(self, values: Floats) -> Floats:
        """In their usual size, and 0 in gaps: (series, time less `reach`)."""
        changes = np.diff(values, axis=1) - self.drifts[:, None]
        errors = changes[:, self.lags.max() :] - np.einsum("sl,slt->st", self.weights, _earlier(changes, self.lags))
        return np.nan_to_num(ratio(errors, self.sizes[:, None])).clip(-LARGEST_SURPRISE, LARGEST_SURPRISE)

    def responses(self, horizon: int) -> Floats:
        """How far a surprise of the usual size has moved the series, from that step on: (series, horizon)."""
        margin = self.lags.max()
        changes = np.zeros((len(self.sizes), margin + horizon))
        changes[:, margin] = 1
        for step in range(margin + 1, margin + horizon):
            # The clip keeps a fit that happens to be unstable from running away.
            changes[:, step] = (self.weights * changes[:, step - self.lags]).sum(axis=1).clip(-1, 1)
        return np.asarray(self.sizes[:, None] * np.cumsum(changes[:, margin:], axis=1))


def _lags(length: int, seasons: tuple[int, ...]) -> Ints:
    lags = set(range(1, min(NEAR_LAGS, max(length // STEPS_PER_LAG, 1)) + 1))
    for season in seasons:
        wanted = {season - 1, season + 1, *(season * cycle for cycle in range(1, CYCLES + 1))}
        lags |= {lag for lag in wanted if 0 < lag <= length // CYCLES}
    return np.array(sorted(lags))


def _earlier(changes: Floats, lags: Ints) -> Floats:
    """For each step that has them all, the changes so many steps before it, 0 in gaps: (series, lags, time)."""
    filled = np.nan_to_num(changes)
    return np.stack([filled[:, lags.max() - lag : filled.shape[1] - lag] for lag in lags], axis=1)
