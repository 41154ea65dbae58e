"""Which of many candidate terms the data bears out. The time it takes grows in line with their number."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio

MOST_TERMS = 96  # room for a month of dates beside the columns; pooling costs their cube for each series
MOST_VARYING = 12  # terms that are kept only because they differ between series
LEAST_VARYING = 4.0  # the threshold for that, which comes to about three standard errors
FEWEST_BLOCKS = 12  # of time, that an exploratory term's energy must be spread over
COLLINEAR = 1e-4  # of a term's energy; with less left beside those already chosen, it adds only rounding errors
NO_NOISE = 1e-7  # of the response's energy, which is about the precision of the arrays


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """A weighted least-squares problem, with the roots of the weights multiplied in."""

    design: Floats  # (series, terms, time)
    response: Floats  # (series, time)
    errors: Floats  # (series, time) under the estimates so far, which show how the noise is correlated
    exploratory: Bools  # (terms,) those that come after the others, and must hold in many stretches of time
    doubts: Floats | float = 1.0  # (terms,) by which their variances are raised for other reasons
    count: int  # of the values that have weight
    block: int  # steps over which errors may be correlated

    @cached_property
    def energies(self) -> Floats:
        """(series, terms)"""
        return np.asarray(np.einsum("spt,spt->sp", self.design, self.design).astype(float))

    @cached_property
    def inflation_in_time(self) -> Floats:
        """By how much errors that persist raise the variance of each term's estimate: (terms,)."""
        terms = (self._block_sums(self.design) ** 2).sum(axis=(0, 2))
        return self.doubts * self._moulton(terms, (self._block_sums(self.errors) ** 2).sum(), self.block)

    @cached_property
    def inflation(self) -> Floats:
        """The same for an estimate that series share. Those that err together on a date are one piece of evidence."""
        terms = (self.design.sum(axis=0) ** 2).sum(axis=1)
        across = self._moulton(terms, (self.errors.sum(axis=0) ** 2).sum(), len(self.design))
        inflation = across * self.inflation_in_time
        if self.exploratory.any():
            inflation[self.exploratory] = np.maximum(inflation[self.exploratory], self._clustered_inflation())
        return np.asarray(inflation)

    def noise(self, residuals: Floats, terms: int) -> float:
        """The variance of one value."""
        return float(self._noise(float((residuals.astype(float) ** 2).sum()), terms))

    def scores(self, values: Floats) -> Floats:
        """The product of each term with (series, time): (series, terms)."""
        return np.asarray((self.design @ values[..., None].astype(self.design.dtype))[..., 0].astype(float))

    def shared_terms(self, thresholds: Floats) -> tuple[list[int], Floats]:
        """Forward selection: terms whose squared t-statistic passes their threshold, and the residuals they leave."""
        energies = self.energies.sum(axis=0)
        remaining = energies.copy()  # of each term, beside those chosen
        residuals = self.response.copy()
        squares = float((residuals.astype(float) ** 2).sum())
        scores = self.scores(residuals).sum(axis=0)
        chosen: list[int] = []
        projections = np.zeros((MOST_TERMS, len(energies)))  # of each term on the chosen ones, made orthonormal
        while len(chosen) < min(MOST_TERMS, self.count // 3):
            gains = ratio(scores**2, remaining * (remaining > COLLINEAR * energies), 0.0)
            margins = gains / (self._noise(squares - gains, len(chosen) + 1) * self.inflation * thresholds)
            plain = margins * ~self.exploratory
            best = int(plain.argmax() if plain.max() > 1 else margins.argmax())
            if margins[best] <= 1:
                break
            products = self.scores(self.design[:, best]).sum(axis=0) - projections[:, best] @ projections
            projection = products / np.sqrt(remaining[best])
            scores = scores - projection * scores[best] / np.sqrt(remaining[best])
            remaining = remaining - projection**2
            squares -= gains[best]
            projections[len(chosen)] = projection
            chosen.append(best)
        if chosen:
            triangle = projections[: len(chosen), chosen]
            weights = np.linalg.solve(triangle.T @ triangle, self.scores(residuals).sum(axis=0)[chosen])
            residuals -= weights.astype(np.float32) @ self.design[:, chosen]
        return chosen, residuals

    def varying_terms(self, residuals: Floats, thresholds: Floats) -> Ints:
        """Terms that explain more of the residuals within single series than chance would, the clearest first."""
        if len(self.design) == 1:
            return np.zeros(0, np.int64)
        scores = self.scores(residuals)
        present = self.energies > COLLINEAR * self.energies.mean(axis=0)
        own_noise = (residuals.astype(float) ** 2).sum(axis=1) / np.maximum((residuals != 0).sum(axis=1), 1)
        squares = ratio(scores**2, self.energies * present * own_noise[:, None], 0.0) / self.inflation_in_time
        freedom = np.maximum(present.sum(axis=0), 1)
        # Wilson and Hilferty's cube root makes a mean of squared normal scores about normal.
        spread = np.sqrt(2 / (9 * freedom))
        normal_scores = (np.cbrt(squares.sum(axis=0) / freedom) - 1 + spread**2) / spread
        # Series may differ on a few dates for a reason that they share, so those dates count once here too.
        thresholds = np.maximum(thresholds, LEAST_VARYING)
        margins = normal_scores / np.sqrt(2 * thresholds * np.where(self.exploratory, self.inflation, 1))
        order = np.argsort(-margins, kind="stable")
        return np.asarray(order[margins[order] > 1])

    def _clustered_inflation(self) -> Floats:
        """For the exploratory terms, by the sandwich estimate, which also allows for errors that are larger there."""
        design = self.design[:, self.exploratory]
        products = self._block_sums(np.einsum("spt,st->pt", design, self.errors)).astype(float)
        energies = self._block_sums(np.einsum("spt,spt->pt", design, design)).astype(float)
        total = energies.sum(axis=1)
        blocks = ratio(total**2, (energies**2).sum(axis=1), 0.0)
        sandwich = ratio((products**2).sum(axis=1), total * (self.errors**2).sum() / max(self.count, 1), 1.0)
        return np.asarray(sandwich / np.maximum(1 - ratio(FEWEST_BLOCKS, blocks, 1.0), 1e-12))

    def _block_sums(self, values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, np.arange(0, values.shape[-1], self.block), axis=-1))

    def _noise(self, squares: Floats | float, terms: int) -> Floats:
        least = NO_NOISE * self._response_energy + 1e-30
        return np.asarray(np.maximum(squares, least) / max(self.count - terms - len(self.design), 1))

    @cached_property
    def _response_energy(self) -> float:
        return float((self.response.astype(float) ** 2).sum())

    def _moulton(self, term_squares: Floats, error_squares: float, size: int) -> Floats:
        """Moulton's (1990) factor for clusters of this size, from the squares of their sums."""
        of_terms = ratio(term_squares, self.energies.sum(axis=0), 1.0) - 1
        of_errors = ratio(error_squares, (self.errors**2).sum(), 1.0) - 1
        return np.asarray(1 + np.maximum(of_terms, 0) * np.maximum(of_errors, 0) / max(size - 1, 1))
