"""Views whose paths are drawn together, and the sums that come of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import final

import numpy as np
from numpy.random import Generator

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.forecast import LEVELS, Forecast
from foretell.core.hierarchy import Hierarchy
from foretell.core.history import History
from foretell.core.zeros import VIEWS_AT_ONCE
from foretell.errors import OptionError
from foretell.predict.bounds import Bounds
from foretell.predict.prediction import Prediction
from foretell.predict.sums.dependence import Dependence, Traits
from foretell.predict.sums.marginals import Marginals
from foretell.predict.sums.reconciliation import error_weights, reconciled
from foretell.predict.sums.scores import VALUES_AT_ONCE, combined, draw_parts, fit_to_subtotals
from foretell.predict.sums.spans import Spans

FEWEST_AT_ONCE = 4  # paths; with fewer, reading them out of the scores is most of the work
MOST_SCORES = 500_000_000  # of a block. They are held at once, and take about 16 bytes each while they are drawn.
RECENT = 400  # steps that show whether a series counts whole things


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Block:
    """Only the leaves have paths of their own. Without subtotals, every view is a leaf."""

    number: int  # among the blocks of a run, so that each has its own random numbers
    prediction: Prediction  # of single steps
    history: History
    spans: Spans
    dependence: Dependence
    hierarchy: Hierarchy | None  # of these views, which then have one cutoff
    heeded: Bools  # the subtotals whose own forecasts have a say

    def means(self) -> Prediction:
        """The sums with no spread, and NaN for one that has no step."""
        means = self._added(self._leaf_means)
        means[~self.spans.given] = np.nan
        whole = self._whole
        if self.hierarchy is not None:
            whole = self.hierarchy.added((~whole[self._leaves]).astype(float)) == 0
        quantiles = np.repeat(means[..., None], len(LEVELS), axis=-1)
        return Prediction(Forecast(quantiles, means), self._bounds_of_sums(), self.prediction.fell_back, whole=whole)

    def drawn(self, draws: int, paths: int, seed: int) -> Prediction:
        """The sums with the quantiles of twice `draws` paths, and with the first `paths` of those."""
        common = np.random.default_rng([seed, 0])
        own = np.random.default_rng([seed, 1, self.number])
        sums = self.means()
        shape = sums.forecast.mean.shape
        quantiles = sums.forecast.quantiles
        needs_paths = np.ones(len(self.history), bool)
        if self.spans.over is None:
            quantiles[self._leaves] = self._leaf_marginals.quantiles()
            needs_paths[self._leaves] = False

        ordered = np.empty((int(needs_paths.sum()), *shape[1:], 2 * draws))
        kept = np.empty((*shape, paths))
        for start, values in self._paths(self._scores(draws, common, own), own):
            stop = start + values.shape[-1]
            ordered[..., start:stop] = values[needs_paths]
            kept[..., start:stop] = values[..., : max(paths - start, 0)]
        ordered.sort(axis=-1)
        ranks = np.round(np.array(LEVELS) * (2 * draws + 1)).astype(np.int64)  # so that a range covers as it says
        quantiles[needs_paths] = ordered[..., ranks - 1]
        quantiles[~self.spans.given] = np.nan
        return replace(sums, paths=kept if paths else None)

    def _paths(self, scores: Floats, rng: Generator) -> Iterator[tuple[int, Floats]]:
        """The sums of a few paths at a time, and the number of the first. The second half has the signs turned."""
        draws = scores.shape[-1]
        size = max(VALUES_AT_ONCE // scores[..., 0].size, FEWEST_AT_ONCE)
        for first, sign in ((0, 1), (draws, -1)):
            for start in range(0, draws, size):
                values = self._leaf_marginals.values(sign * scores[..., start : start + size], rng)
                yield first + start, self._added(values)

    def _scores(self, draws: int, common: Generator, own: Generator) -> Floats:
        """(leaves, steps, targets, draws)"""
        leaves = self._leaf_marginals
        if leaves.mean.size * draws > MOST_SCORES:
            raise OptionError(
                f"{draws:,} paths of {leaves.mean.size:,} values are too many to hold at once. Lower --horizon or "
                "--paths, or forecast the series in parts."
            )
        traits = self._traits
        of_leaves = traits.take(self._leaves)
        shape = (self.prediction.forecast.horizon, draws)
        lasting, passing = draw_parts(of_leaves, self.dependence.processes, shape, self.history.season, common, own)
        if self.hierarchy is not None:
            own_variances = self._marginals.variance / (1 + traits.shortfall[:, None])
            variances = np.where(self.heeded[:, None, None], own_variances, np.nan)
            fit_to_subtotals(lasting, passing, self.hierarchy, leaves, variances, traits.lasting_share)
        return combined(lasting, passing, of_leaves.lasting_share)

    def _added(self, values: Floats) -> Floats:
        """From the leaves' steps to every view's sums."""
        sums = self._leaf_spans.added(values)
        return sums if self.hierarchy is None else self.hierarchy.added(sums)

    @cached_property
    def _leaves(self) -> Ints:
        return np.arange(len(self.history)) if self.hierarchy is None else self.hierarchy.leaves

    @cached_property
    def _leaf_spans(self) -> Spans:
        return self.spans.take(self._leaves)

    @cached_property
    def _whole(self) -> Bools:
        """Which views count whole things: (views, targets)."""
        length = min(int(self.history.lengths.max()), RECENT)
        windows = (part.window(length) for part in self.history.batches(VIEWS_AT_ONCE))
        return np.concatenate([~(window % 1 > 0).any(axis=1) for window in windows])

    @cached_property
    def _marginals(self) -> Marginals:
        """Of every view's own forecast."""
        return Marginals.of(replace(self.prediction, bounds=self._over_series(self.prediction.bounds)), self._whole)

    @cached_property
    def _traits(self) -> Traits:
        return self.dependence.traits(self.history, self._marginals)

    @cached_property
    def _leaf_means(self) -> Floats:
        if self.hierarchy is None:
            return self.prediction.point("mean")
        floors, ceilings, running = self.prediction.bounds
        no_bounds = Bounds(np.full(floors.shape, -np.inf), np.full(floors.shape, np.inf), np.zeros_like(running))
        unbounded = Marginals.of(replace(self.prediction, bounds=no_bounds), self._whole)
        # The calibrated quantiles tell the mean better than the model did, unless many of them are zero.
        means = np.where(self._marginals.at_floor, self.prediction.forecast.mean, unbounded.mean)
        weights = error_weights(self.hierarchy, unbounded.variance, self._traits.shortfall[:, None])
        # The subtotals' forecasts know of no bound. So one that a leaf's own forecast passes is applied afterwards, or
        # the other leaves would make up what it takes.
        low = np.where(means < floors[:, None], -np.inf, floors[:, None])[self._leaves]
        high = np.where(means > ceilings[:, None], np.inf, ceilings[:, None])[self._leaves]
        found = reconciled(self.hierarchy, means, weights, self.heeded, low, high)
        return self._marginals.take(self._leaves).bounds.clip(found[..., None])[..., 0]

    @cached_property
    def _leaf_marginals(self) -> Marginals:
        own = self._marginals.take(self._leaves)
        return own.with_rare_values(self._leaf_means) if self.hierarchy is None else own.with_means(self._leaf_means)

    def _bounds_of_sums(self) -> Bounds:
        """The paths keep their bounds already. These hold quantiles that lie beyond the paths' own."""
        floors, ceilings, running = self.prediction.bounds
        if self.spans.over is not None:
            shape = self.prediction.forecast.mean.shape
            given = self.spans.given[..., None]
            floors = self.spans.added(np.broadcast_to(floors[:, None], shape)).min(1, where=given, initial=np.inf)
            ceilings = self.spans.added(np.broadcast_to(ceilings[:, None], shape)).max(1, where=given, initial=-np.inf)
        return self._over_series(Bounds(floors, ceilings, np.zeros_like(running)))

    def _over_series(self, bounds: Bounds) -> Bounds:
        """A floor or a ceiling is each leaf's, so a subtotal's is the sum of theirs."""
        if self.hierarchy is None:
            return bounds
        floors = self.hierarchy.added(bounds.floors[self._leaves])
        ceilings = self.hierarchy.added(bounds.ceilings[self._leaves])
        return Bounds(floors, ceilings, bounds.running)
