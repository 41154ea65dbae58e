"""The Kalman filter of an ARIMA process, in the state space of Harvey (1989), for many series at once.

Entry i of the state is what the past and the present add to the value i rows ahead, so entry 0 is the value itself.
Variances are in units of a shock's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, padded
from foretell.models.local.arima.polynomials import autocovariances, convolved, product

# The variance of a level that nothing is known of. A larger one pulls less towards zero, and rounds off more.
DIFFUSE = 1e7
UNKNOWN = DIFFUSE / 1e3  # a forecast with so many times the usual variance rests on such a level
_ROWS_PER_PULSE = 256  # often enough to answer an interrupt, seldom enough to cost nothing


@final
@dataclass(frozen=True, eq=False)
class Process:
    """ar(B) differencing(B) y = ma(B) e, with the seasonal factors multiplied in: (lags, batch) each."""

    ar: Floats
    ma: Floats
    differencing: Floats

    @property
    def integrated(self) -> Floats:
        return product(self.ar, self.differencing)

    @property
    def size(self) -> int:
        """Of the state."""
        return max(len(self.integrated) - 1, len(self.ma))

    def stationary_covariance(self) -> Floats:
        """Of each entry of the state with the value, differencing aside: (size, batch)."""
        covariance = convolved(self.ar, autocovariances(self.ar, self.ma, self.size))
        # Past a process's own state there is only rounding, which would make it depend on the rest of its batch.
        own = (padded(self.ar[1:], self.size) != 0) | (padded(self.ma, self.size) != 0)
        return np.where(np.logical_or.accumulate(own[::-1])[::-1], covariance, 0.0)


@final
class FullCovariance:
    """The state's whole covariance matrix. It is exact across gaps and differencing, at the square of the size."""

    def __init__(self, process: Process) -> None:
        size = process.size
        self._feedback = -padded(process.integrated[1:], size)
        self._shock = _outer(process.ma)
        self.matrix = _stationary_matrix(process) + DIFFUSE * _unknown_levels(process)

    @property
    def with_value(self) -> Floats:
        return np.asarray(self.matrix[0])

    def advance(self, seen: Bools) -> None:
        deviation = np.sqrt(self.matrix[0, 0])
        learned = self.matrix[0, 1:] / deviation
        matrix = np.zeros_like(self.matrix)
        np.subtract(self.matrix[1:, 1:], _outer(learned), out=matrix[:-1, :-1])
        matrix[: len(self._shock), : len(self._shock)] += self._shock
        if not seen.all():
            matrix += _outer((self._feedback * deviation + padded(learned, len(matrix))) * ~seen)
        self.matrix = matrix


@final
class FirstColumn:
    """Only the state's covariance with the value, which is all that the likelihood needs, at the cost of the size.

    In a stationary process without gaps the matrix changes by rank one at each row (Morf, Sidhu and Kailath, 1974).
    """

    def __init__(self, process: Process) -> None:
        size = process.size
        self.with_value = process.stationary_covariance()
        self._change = padded(self.with_value[1:], size) - padded(process.ar[1:], size) * self.with_value[0]

    def advance(self, seen: Bools) -> None:
        """As if the row were seen."""
        change = self._change
        reflection = change[0] / self.with_value[0]
        lost = reflection * change
        np.subtract(change[1:], reflection * self.with_value[1:], out=change[:-1])
        change[-1] = 0
        self.with_value -= lost


def states(
    process: Process, covariance: FullCovariance | FirstColumn, rows: Floats, seen: Bools, pulse: Callable[[], None]
) -> Iterator[Floats]:
    """Yields the state expected at each row before it is seen, (size, columns, batch), and moves the covariance along.

    `rows` is (time, columns, batch) and finite, and `seen` is (time, batch). Each column is filtered by itself.
    """
    size = process.size
    feedback = -process.integrated[1:, None]
    buffer = np.zeros((len(rows) + size + 1, *rows.shape[1:]))  # the state slides along it, in place of being shifted
    for row, (values, is_seen) in enumerate(zip(rows, seen, strict=True)):
        state = buffer[row : row + size]
        yield state
        error = (values - state[0]) * is_seen
        with_value = covariance.with_value
        state[1:] += with_value[1:, None] * (error / with_value[0])
        if len(feedback):
            buffer[row + 1 : row + 1 + len(feedback)] += feedback * (state[0] + error)
        covariance.advance(is_seen)
        if row % _ROWS_PER_PULSE == 0:
            pulse()


def _outer(vector: Floats) -> Floats:
    return vector[:, None] * vector


def _stationary_matrix(process: Process) -> Floats:
    """Each entry is the next one down its diagonal, and what one step adds to that."""
    size = process.size
    with_value = process.stationary_covariance()
    feedback = -padded(process.ar[1:], size)
    cross = feedback[:, None] * padded(with_value[1:], size)
    matrix: Floats = (
        with_value[0] * _outer(feedback) + (cross + cross.swapaxes(0, 1)) + _outer(padded(process.ma, size))
    )
    for row in reversed(range(size - 1)):
        matrix[row, :-1] += matrix[row + 1, 1:]
    return matrix


def _unknown_levels(process: Process) -> Floats:
    """Each value that differencing takes from before the series is unknown, and reaches the state through `ar`."""
    size = process.size
    lags = len(process.ar)
    is_needed = np.logical_or.accumulate(process.differencing[:0:-1] != 0)[::-1]
    matrix = np.zeros((size + lags, size + lags, process.ar.shape[1]))
    for row, needed in enumerate(is_needed):
        matrix[row : row + lags, row : row + lags] += _outer(process.ar) * needed
    return matrix[:size, :size]
