"""Estimates effects that add or that multiply, in turn with the simple forecast of what they leave."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Floats, fenced, first_positive, observed_mean, observed_quantiles, ratio
from foretell.models.regression.candidates import Candidates, is_exploratory
from foretell.models.regression.pooling import Weights, pooled
from foretell.models.regression.prewhitening import Prewhitening, centred
from foretell.models.regression.selection import MOST_VARYING, Problem
from foretell.models.regression.terms import Rows, Term

LARGEST_LOG_EFFECT = 7.0  # about a thousandfold
HUBER = 2.0  # in mean absolute errors; an error beyond it counts in proportion, not by its square
SPARSE_HUBER = 20.0  # more for each unit of the share of zeros, since there the large errors are the sales
# Logs are taken of the value plus an offset. It is large where zeros are common, which makes the log nearly a line,
# and so the estimate one of the mean. Both are in means of the values above zero.
LEAST_OFFSET = 0.01
ZEROS_OFFSET = 5.0
QUIET_SERIES = 0.25  # of the median variance, added to each series' so that a quiet one does not decide for all
FEW_CHANGES = 20.0  # with this many, a term that holds its values counts for half
LONG_HOLD = 60.0  # steps; a promotion of a week or two is told from a shift by its end
ANNIHILATED = 1e-5  # of a term's variance; if the filter leaves less, what is left is rounding


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Estimate:
    multiplies: bool
    terms: list[Term]  # the strongest first
    means: Floats  # (terms,) each is measured from its mean, so the effects leave the level as it is
    weights: Weights
    effect: Floats  # (series, time) in logs if it multiplies, and otherwise in each series' unit


@final
class _Input(NamedTuple):
    mean: float
    variances: Floats  # (series,)
    spectrum: NDArray[Any]
    doubt: float


@final
class Sample:
    """Series of equal length, with NaN in gaps."""

    def __init__(self, values: Floats, seasons: tuple[int, ...], lead: int) -> None:
        self.values = values
        self.filter = Prewhitening(~np.isnan(values), seasons, lead)
        self.units = first_positive(additive_units(values), 1.0)[:, None]
        self._zero_share = ratio((values == 0).sum(axis=1), (~np.isnan(values)).sum(axis=1), 0.0)[:, None]
        self._inputs: dict[Term, _Input] = {}

    def without_effects(self, multiplies: bool) -> Estimate:
        weights = Weights(np.zeros(0), np.zeros((len(self.values), 0)))
        effect = np.zeros_like(self.values)
        return Estimate(multiplies=multiplies, terms=[], means=np.zeros(0), weights=weights, effect=effect)

    def improved(self, estimate: Estimate, candidates: Candidates, rows: Rows) -> Estimate:
        """Chooses and weighs terms afresh, given the simple forecast and the noise that this estimate implies."""
        terms = list(candidates)
        thresholds = np.array(list(candidates.values()))
        problem = self._problem(estimate, terms, rows)
        shared, residuals = problem.shared_terms(thresholds)
        varying = problem.varying_terms(residuals, thresholds).tolist()
        chosen = shared + [index for index in varying if index not in shared][:MOST_VARYING]
        if not chosen:
            return self.without_effects(estimate.multiplies)

        noise = problem.noise(residuals, len(chosen))
        weights = pooled(
            problem.design[:, chosen],
            problem.response,
            noise * problem.inflation[chosen],
            noise * problem.inflation_in_time[chosen],
            np.isin(chosen, varying),
        )
        terms = [terms[index] for index in chosen]
        means = np.array([self._inputs[term].mean for term in terms])
        effect = np.zeros_like(self.values)
        for term, mean, own in zip(terms, means, weights.own.T, strict=True):
            effect += own[:, None] * (rows.term(term).reshape(self.values.shape) - mean)
        return replace(estimate, terms=terms, means=means, weights=weights, effect=effect)

    def errors(self, estimate: Estimate) -> tuple[Floats, Floats, Floats]:
        """Of the best simple forecast of the remainder: its errors, their weights, and its kernel."""
        return self._forecast_errors(self._working_remainder(estimate))

    def loss(self, estimate: Estimate) -> float:
        """The mean absolute error in the users' values, by which effects that add and that multiply are compared."""
        errors, _, _ = self._forecast_errors(fenced(self._remainder(estimate)) / self.units)
        sizes = np.abs(errors) * multipliers_of(estimate.effect) if estimate.multiplies else np.abs(errors)
        return float(sizes[self.filter.counted].mean())

    def _problem(self, estimate: Estimate, terms: list[Term], rows: Rows) -> Problem:
        errors, weights, kernel = self.errors(estimate)
        roots = np.sqrt(weights).astype(np.float32)
        explained = self.filter.errors(self.filter.spectrum(estimate.effect[:, None]), kernel)
        response = errors + centred(explained, weights)[:, 0]

        inputs = [self._prepared(term, rows) for term in terms]
        spectra = [each.spectrum for each in inputs]
        variances = [each.variances for each in inputs]
        design = centred(self.filter.errors(np.concatenate(spectra, axis=1), kernel), weights)
        design *= self.filter.counted[:, None]
        left = np.einsum("spt,spt->sp", design, design) / design.shape[2]
        design *= (left > ANNIHILATED * np.column_stack(variances))[..., None] * roots[:, None]
        return Problem(
            design=design,
            response=(response * roots).astype(np.float32),
            errors=(errors * roots).astype(np.float32),
            exploratory=np.array([is_exploratory(term) for term in terms]),
            doubts=np.array([each.doubt for each in inputs]),
            count=int((weights > 0).sum()),
            block=self.filter.block,
        )

    def _forecast_errors(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        spectrum = self.filter.spectrum(np.nan_to_num(values)[:, None])
        spread = np.sqrt(observed_mean((values - observed_mean(values, axis=1)[:, None]) ** 2, axis=1))[:, None]
        weights = self.filter.counted * ratio(1, spread**2, 0.0)
        for _ in range(2):
            kernel = self.filter.best_kernel(spectrum, weights)
            errors = centred(self.filter.errors(spectrum, kernel), weights)[:, 0]
            weights = self._robust_weights(errors) * (spread > 0)
        return errors, weights, kernel

    def _robust_weights(self, errors: Floats) -> Floats:
        counted = self.filter.counted
        sizes = ratio((np.abs(errors) * counted).sum(axis=1), counted.sum(axis=1), 0.0)[:, None]
        bounds = (HUBER + SPARSE_HUBER * self._zero_share) * sizes
        huber = np.minimum(ratio(bounds, np.abs(errors), 1.0), 1)
        return np.asarray(counted * huber * ratio(1, sizes**2 + QUIET_SERIES * np.median(sizes) ** 2 + 1e-12, 0.0))

    def _remainder(self, estimate: Estimate) -> Floats:
        if estimate.multiplies:
            return self.values / multipliers_of(estimate.effect)
        return self.values - self.units * estimate.effect

    def _working_remainder(self, estimate: Estimate) -> Floats:
        """On the scale on which a change in the effect changes it by as much."""
        remainder = fenced(self._remainder(estimate))
        if not estimate.multiplies:
            return remainder / self.units
        remainder = np.maximum(remainder, 0)
        slope = observed_mean(remainder / (remainder + self._log_offsets), axis=1)[:, None]
        return np.asarray(np.log(remainder / self._log_offsets + 1) / first_positive(slope, 1.0))

    @cached_property
    def _log_offsets(self) -> Floats:
        positive = observed_mean(np.where(self.values > 0, fenced(self.values), np.nan), axis=1)[:, None]
        return np.asarray(first_positive(positive, 1.0) * (LEAST_OFFSET + ZEROS_OFFSET * self._zero_share))

    def _prepared(self, term: Term, rows: Rows) -> _Input:
        if term not in self._inputs:
            values = rows.term(term).reshape(self.values.shape)
            self._inputs[term] = _Input(
                mean=float(values[~np.isnan(self.values)].mean()),
                variances=values.var(axis=1),
                spectrum=self.filter.spectrum(values[:, None]),
                doubt=_doubt(values),
            )
        return self._inputs[term]


def _doubt(values: Floats) -> float:
    """By how much to discount a term that holds each value for long and has changed only a few times.

    Each change may have met a shift of level by chance, as when an item's three prices meet its times out of stock.
    """
    changes = np.diff(values, axis=1)
    counts = np.count_nonzero(changes, axis=1)
    if not counts.any():
        return 1.0
    duration = 2 * values.var(axis=1).sum() / (changes**2).mean(axis=1).sum()
    return float(1 + FEW_CHANGES / counts[counts > 0].mean() * duration / (duration + LONG_HOLD))


def multipliers_of(log_effect: Floats) -> Floats:
    return np.asarray(np.exp(log_effect.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT)))


def additive_units(values: Floats) -> Floats:
    """What an effect that adds is measured in, so that series of any size can share one: (series,).

    It is 0 for a constant, which nothing has ever moved.
    """
    low, high = observed_quantiles(values, (0.1, 0.9))
    return first_positive(high - low, np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1), 0.0)
