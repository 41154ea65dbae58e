"""Least squares for many series at once, by the sweep operator, which can take a column out as well as in."""

from __future__ import annotations

from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints

_COLLINEAR = 1e-8  # of a column's sum of squares; one that the others explain but for this adds only rounding
_LEAST_ERROR = 1e-7  # of a series' range, so that a perfect fit has a finite likelihood
_ROUNDING = 1e-12  # of the sum of squares: what sweeping leaves of a perfect fit
_VALUES_PER_COLUMN = 2  # a series with fewer does without its last columns
_AIC_STEP = 2  # what a column must add to twice the log likelihood, if it is optional


@final
class Regression(NamedTuple):
    coefficients: Floats  # (columns, batch) zero for a column that is not used
    used: Ints  # (batch,)
    squares: Floats  # (batch,) of the residuals

    @staticmethod
    def blank(columns: int, batch: int) -> Regression:
        return Regression(np.zeros((columns, batch)), np.zeros(batch, dtype=np.int64), np.zeros(batch))

    def put(self, places: Ints, part: Regression) -> None:
        for whole, field in zip(self, part, strict=True):
            whole[..., places] = field

    def fitted(self, columns: Floats) -> Floats:
        """From (time, columns, batch) to (time, batch)."""
        terms = (column * weight for column, weight in zip(columns.swapaxes(0, 1), self.coefficients, strict=True))
        return np.asarray(sum(terms))


def regress(rows: Floats, count: Ints, optional: Bools) -> Regression:
    """The last column of `rows`, (time, columns + 1, batch), on the others. All but `count` of the rows are zero."""
    products = np.stack([(rows * column[:, None]).sum(axis=0) for column in rows.swapaxes(0, 1)])
    *sizes, total_squares = products.diagonal().T.copy()
    floor = _ROUNDING * total_squares + _LEAST_ERROR**2 * count
    used = np.zeros((len(sizes), len(count)), dtype=bool)
    for column, size in enumerate(sizes):
        has_room = _VALUES_PER_COLUMN * (used.sum(axis=0) + 1) <= count
        used[column] = has_room & (products[column, column] > _COLLINEAR * (1 + size))
        products = _swept(products, column, used[column])
    for column in np.flatnonzero(optional.any(axis=1))[::-1]:
        explained = products[column, -1] ** 2 / np.where(used[column], -products[column, column], 1.0)
        gain = count * np.log1p(explained / (np.maximum(products[-1, -1], 0) + floor))
        dropped = used[column] & optional[column] & (gain < _AIC_STEP)
        used[column] &= ~dropped
        products = _swept(products, column, dropped)
    return Regression(np.where(used, products[:-1, -1], 0.0), used.sum(axis=0), np.maximum(products[-1, -1], 0) + floor)


def _swept(products: Floats, column: int, where: Bools) -> Floats:
    """With the column taken in, or out again if it was in, for some of the batch."""
    pivot = np.where(where, products[column, column], 1.0)
    result = products - products[column] * products[:, column, None] / pivot
    result[column] = result[:, column] = products[column] / np.abs(pivot)
    result[column, column] = -1 / pivot
    return np.where(where, result, products)
