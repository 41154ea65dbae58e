"""The recursion of exponential smoothing (Hyndman and others, 2008), for many weights and series at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats

SeasonKind: TypeAlias = Literal["N", "A", "M"]  # none, additive or multiplicative, as Hyndman writes them

_ROWS_PER_PULSE = 256  # often enough to answer an interrupt, seldom enough to cost nothing


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Filter:
    """Weights and states, each shaped (candidates, series). Running it changes the states in place."""

    kind: SeasonKind
    alpha: Floats
    beta: Floats
    gamma: Floats
    phi: Floats
    level: Floats
    slope: Floats
    season: Floats  # (period, candidates, series)

    def damping(self, steps: int) -> Floats:
        """How many of today's slopes the trend has moved by, 1 to `steps` rows on: (candidates, series, steps)."""
        return np.cumsum(self.phi[..., None] ** np.arange(1, steps + 1), axis=-1)

    def impulse_response(self, steps: int) -> Floats:
        """How much of an error is in the forecast 1 to `steps` rows later: (candidates, series, steps)."""
        same_phase = np.arange(1, steps + 1) % len(self.season) == 0
        by_trend = self.alpha[..., None] + self.beta[..., None] * self.damping(steps)
        return np.asarray(by_trend + np.where(same_phase, self.gamma[..., None], 0.0))

    def run(self, values: Floats, pulse: Callable[[], None]) -> Iterator[Floats]:
        """Takes in (time, series) row by row, and yields each one-step error, in a buffer that it uses again.

        A gap's error is zero, so the states move on as forecast. ETS spends its time in this loop, so every result
        goes to a buffer.
        """
        level = self.level
        slope = self.slope
        dtype = level.dtype
        alpha, beta, gamma, phi = (
            np.broadcast_to(weight, level.shape).astype(dtype, order="C")
            for weight in (self.alpha, self.beta, self.gamma, self.phi)
        )
        missing = np.isnan(values)
        gappy = np.asarray(missing.any(axis=1))
        rows = zip(np.nan_to_num(values).astype(dtype), (~missing).astype(dtype), gappy, strict=True)
        error, work, relative = np.empty((3, *level.shape), dtype)
        with_season = np.multiply if self.kind == "M" else np.add
        for row, (value, seen, has_gaps) in enumerate(rows):
            season = self.season[row % len(self.season)]
            slope *= phi
            level += slope
            if self.kind == "N":
                np.subtract(value, level, out=error)
            else:
                np.subtract(value, with_season(level, season, out=error), out=error)
            if has_gaps:
                error *= seen
            change = error
            if self.kind == "A":
                season += np.multiply(gamma, error, out=work)
            elif self.kind == "M":
                change = np.divide(error, season, out=relative)
                # The textbook divides by the level alone, which blows the season up wherever the level nears zero.
                np.divide(error, np.maximum(level, change, out=work), out=work)
                season += np.multiply(gamma, work, out=work)
            level += np.multiply(alpha, change, out=work)
            slope += np.multiply(beta, change, out=work)
            if row % _ROWS_PER_PULSE == 0:
                pulse()
            yield error
