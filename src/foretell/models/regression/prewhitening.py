"""The errors of a simple forecast, as a filter that is applied alike to the target and to each term.

Arrays have time last. What the filter leaves of a trend or a season is noise, so sharing one explains nothing.
"""

from __future__ import annotations

from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats

LEVEL_SPANS = (3, 12, 60)  # steps averaged into rival levels, beside the last value
MOST_CYCLES = 8  # averaged into a season's shape; with more it would lag one that changes
FEWEST_CYCLES = 2.4  # for a season to be used: one to start the filter, and more than one to learn from
SHORTEST_BLOCK = 4
SINGULAR = 1e-6  # relative; simple forecasts that coincide share their weight


@final
class Prewhitening:
    """For series of equal length, with gaps where they are not `observed`."""

    def __init__(self, observed: Bools, seasons: tuple[int, ...], lead: int) -> None:
        length = observed.shape[1]
        first = observed.argmax(axis=1)[:, None]
        typical = np.median(length - first)
        seasons = tuple(season for season in seasons if season > 1 and FEWEST_CYCLES * season <= typical)
        cycle = max(seasons, default=1)
        self.lead = max(min(lead, int(typical) // 4), 1)
        # Errors of forecasts that overlap are correlated, so evidence is counted in blocks of this many steps.
        self.block = max(2 * self.lead, SHORTEST_BLOCK)
        self._kernels = _simple_forecasts(seasons, self.lead, length)
        self._margin = self._kernels.shape[1] - 1
        self._length = length
        self._size = _fast_size(length + self._margin)
        self.counted: Bools = observed & (np.arange(length) >= first + cycle + self.lead - 1)

        # A gap holds the value before it, and before its start a series repeats its first cycle.
        last_seen = np.maximum.accumulate(np.where(observed, np.arange(length), 0), axis=1)
        positions = np.arange(-self._margin, length)
        positions = np.where(positions < first, first + (positions - first) % cycle, positions)
        self._sources = np.take_along_axis(last_seen, positions.clip(max=length - 1), axis=1)

    def spectrum(self, values: Floats) -> NDArray[Any]:
        """Of (series, columns, time), for `errors`."""
        filled = np.take_along_axis(values, self._sources[:, None], axis=2)
        return np.fft.rfft(filled - filled[..., -1:], self._size)

    def errors(self, spectrum: NDArray[Any], kernel: Floats) -> Floats:
        """What the forecast with these weights on the lags misses: (series, columns, time)."""
        response = 1 - np.fft.rfft(kernel, self._size)
        filtered = np.fft.irfft(spectrum * response.astype(spectrum.dtype), self._size)
        return filtered[..., self._margin : self._margin + self._length]

    def best_kernel(self, spectrum: NDArray[Any], weights: Floats) -> Floats:
        """The blend of simple forecasts with the least weighted squared error on one column."""
        errors = centred(self.errors(spectrum, self._kernels), weights) * np.sqrt(weights)[:, None]
        products = (errors @ errors.swapaxes(1, 2)).sum(axis=0)
        # The blend is the first forecast plus shares of how the others differ from it, so the weights sum to one.
        contrasts = np.eye(len(products))[1:] - np.eye(len(products))[:1]
        system = contrasts @ products @ contrasts.T
        shares = -np.linalg.pinv(system, SINGULAR, hermitian=True) @ contrasts @ products[0]
        return np.asarray(self._kernels[0] + shares @ contrasts @ self._kernels)


def centred(values: Floats, weights: Floats) -> Floats:
    """(series, columns, time) less each one's weighted mean, which is the drift of a steady trend."""
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    return np.asarray(values - values @ shares[..., None].astype(values.dtype))


def _simple_forecasts(seasons: tuple[int, ...], lead: int, length: int) -> Floats:
    """Forecasts `lead` steps ahead, each as weights on the lags from 0: (forecasts, lags)."""
    spans = [span for span in (1, *LEVEL_SPANS, *seasons) if span == 1 or span <= length // 2]
    means = [lead + np.arange(span) for span in spans]
    for season in seasons:
        nearest = -(-lead // season) * season
        in_phase = nearest + season * np.arange(min(MOST_CYCLES, length // season))
        # The same phase in earlier cycles, and what the last value had before it in those.
        means += [in_phase[:1], in_phase, in_phase[:1] + lead, in_phase + lead]
    kernels = np.zeros((len(means), max(lags.max() for lags in means) + 1))
    for kernel, lags in zip(kernels, means, strict=True):
        kernel[lags] = 1 / len(lags)
    return kernels


def _fast_size(length: int) -> int:
    """The next length with small factors alone, for which a Fourier transform is quick."""
    return min(odd << max(int(np.ceil(np.log2(length / odd))), 0) for odd in (1, 3, 5, 9, 15))
