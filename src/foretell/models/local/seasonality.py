"""Seasonal patterns by decomposition. Arrays are time first, with NaN in gaps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.models.local.averaging import TINY, log_likelihood, softmax, total

_GROWTHS = (1.0, 1.15, 1.4, 2.0, 4.0)  # how much more a cycle may weigh than the one before: from equal to mostly last
_POOLED = 0.25  # the part of a harmonic's noise that is taken from all harmonics, as few cycles tell little
_SPARE_VALUES = 3  # a series needs more than this beyond one cycle's worth, or nothing tells its pattern from noise
_GAP_PASSES = 3  # of taking trend and season in turn; each removes more of what a gap leaks from one into the other


@final
@dataclass(frozen=True, eq=False)
class Season:
    """What is left of each series once its trend is taken out. Of logarithms, this is a multiplicative season."""

    cycles: Floats  # (cycles, period, series)
    kept: Floats  # (harmonics, series) the share of each harmonic that is more than noise
    known: Bools  # (series,) whether two full cycles were there to see

    @staticmethod
    def of(values: Floats, lengths: Ints, period: int) -> Season:
        count = np.sum(~np.isnan(values), axis=0)
        known = (period > 1) & (lengths >= 2 * period) & (count > period + _SPARE_VALUES)
        if not known.any():
            harmonics = period // 2 + 1
            return Season(np.zeros((2, period, len(lengths))), np.zeros((harmonics, len(lengths))), known)
        values = np.where(known, values - values[0], np.nan)
        cycles = _folded(values - _trend(values, lengths, period), period)
        gappy = known & (np.sum(~np.isnan(values), axis=0) < lengths)
        if gappy.any():
            cycles[..., gappy] = _refined(cycles[..., gappy], values[:, gappy], lengths[gappy])
        return Season(cycles, _kept(cycles), known)

    @property
    def period(self) -> int:
        return int(self.cycles.shape[1])

    @property
    def parameters(self) -> Floats:
        """How many numbers the pattern spends, in effect: (series,)."""
        # A harmonic has a sine and a cosine, except the one that alternates from row to row.
        alternates = 2 * np.arange(len(self.kept)) == self.period
        return total(self.kept * np.where(alternates, 1, 2)[:, None])

    def pattern(self, growth: float = 1.0) -> Floats:
        """The mean cycle, each weighing `growth` times the one before, less its noise: (period, series)."""
        mean = _mean_cycle(self.cycles, growth ** np.arange(len(self.cycles))[:, None, None])
        return np.fft.irfft(np.fft.rfft(mean, axis=0) * self.kept, len(mean), axis=0)

    def latest(self) -> Floats:
        """The pattern to go on with. It leans on recent cycles as far as that foretold each next cycle better."""
        seen = ~np.isnan(self.cycles)
        losses = []
        for growth in _GROWTHS:
            weights = seen * growth ** np.arange(len(seen))[:, None, None]
            so_far = ratio(np.nancumsum(self.cycles * weights, axis=0), np.cumsum(weights, axis=0))
            losses.append(total(total((self.cycles[1:] - so_far[:-1]) ** 2)))
        count = np.sum(seen, axis=(0, 1))
        patterns = np.stack([self.pattern(growth) for growth in _GROWTHS])
        posterior = softmax(log_likelihood(np.array(losses) + TINY, count))
        return total(posterior[:, None] * patterns)


def factors(pattern: Floats) -> Floats:
    """A pattern of logarithms as multipliers that average one."""
    return ratio(np.exp(pattern), total(np.exp(pattern)) / len(pattern))


def moving_mean(values: Floats, lengths: Ints, width: int, lead: int) -> Floats:
    """The mean of `width` rows from `lead` before each row, moved inside the series at its ends."""
    starts = np.clip(np.arange(len(values))[:, None] - lead, 0, np.maximum(lengths - width, 0))
    padded = np.pad(values, ((1, width), (0, 0)), constant_values=np.nan)
    sums = np.nancumsum(padded, axis=0)
    counts = np.cumsum(~np.isnan(padded), axis=0)
    means = ratio(sums[width:] - sums[:-width], counts[width:] - counts[:-width])
    return np.take_along_axis(means, starts, axis=0)


def _trend(values: Floats, lengths: Ints, period: int) -> Floats:
    """The mean over one cycle, carried from its window's centre to each row along the slope between cycles."""
    rows = np.where(np.isnan(values), np.nan, np.arange(len(values))[:, None])
    changes = np.full_like(values, np.nan)
    changes[:-period] = (values[period:] - values[:-period]) / period
    slope = np.nan_to_num(moving_mean(changes, lengths - period, period, period))
    centre = moving_mean(rows, lengths, period, period // 2)
    return moving_mean(values, lengths, period, period // 2) + slope * (rows - centre)


def _refined(cycles: Floats, values: Floats, lengths: Ints) -> Floats:
    """A window with a gap in it does not average the season away, so the trend is taken again without the season."""
    period = cycles.shape[1]
    phases = np.arange(len(values)) % period
    for _ in range(_GAP_PASSES):
        adjusted = values - _mean_cycle(cycles)[phases]
        cycles = _folded(values - _trend(adjusted, lengths, period), period)
    return cycles


def _folded(values: Floats, period: int) -> Floats:
    """(time, series) as (cycles, period, series), the last cycle filled up with NaN."""
    padded = np.pad(values, ((0, -len(values) % period), (0, 0)), constant_values=np.nan)
    return padded.reshape(-1, period, values.shape[1])


def _mean_cycle(cycles: Floats, weights: Floats | float = 1.0) -> Floats:
    return ratio(total(cycles * weights), total(~np.isnan(cycles) * weights), 0.0)


def _kept(cycles: Floats) -> Floats:
    """Wiener shrinkage. A harmonic's noise is how it varies between cycles."""
    mean = _mean_cycle(cycles)
    period = cycles.shape[1]
    repeats = np.sum(~np.isnan(cycles), axis=(0, 1)) / period
    scatter = total(np.abs(np.fft.rfft(np.nan_to_num(cycles - mean), axis=1)) ** 2)
    scatter = (1 - _POOLED) * scatter + _POOLED * total(scatter[1:]) / (len(scatter) - 1)
    noise = ratio(scatter, repeats * (repeats - 1), 0.0)
    power = np.abs(np.fft.rfft(mean, axis=0)) ** 2
    kept = np.maximum(1 - ratio(noise, power, np.inf), 0)
    kept[0] = 0  # the constant belongs to the level
    return kept
