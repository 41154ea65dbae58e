"""What the network reads. Nothing here is learned, so it runs in NumPy for training too."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.models.pretrained.encodings import hat_basis, squashed
from foretell.models.pretrained.short.decomposition import (
    LEVEL_MEMORIES,
    RAW_LEVEL,
    SECOND_SEASON_LEVELS,
    decompose,
    slope_column,
)
from foretell.models.pretrained.short.network import Inputs
from foretell.models.pretrained.short.seasons import SHRUNK, Season
from foretell.models.pretrained.short.summary import summary

# More history tells a little more, and takes longer to read.
_CONTEXT_STEPS = 1024
_CONTEXT_CYCLES = 4
_NO_SEASON = 1
_STEP_KNOTS = np.array([1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 64, 128, 400])


def periods(seasons: tuple[int, ...]) -> tuple[int, int]:
    """The two that the network folds by, shorter first; 1 stands for none."""
    distinct = [period for period in dict.fromkeys(seasons) if period != _NO_SEASON]
    first, second, *_ = [*sorted(distinct[:2]), _NO_SEASON, _NO_SEASON]
    return first, second


def context(seasons: tuple[int, ...]) -> int:
    """How many steps back the network reads."""
    return max(_CONTEXT_STEPS, _CONTEXT_CYCLES * max(periods(seasons)))


@final
@dataclass(frozen=True, eq=False)
class Features:
    """Of series that were read once, for any number of steps ahead. Their units are `(value - origin) / unit`."""

    origin: Floats  # (series,) the last value
    unit: Floats  # (series,) a typical step once the seasons are out; zero for a constant series
    summary: Floats  # (series, features)
    levels: Floats  # (series, profiles, memories)
    ages: Floats  # (series, memories)
    slopes: Floats  # (series, slopes)
    _seasons: tuple[Season, Season]  # in units of the series' range, as are the next two
    _noise: Floats  # (series,)
    _height: Floats  # (series,)

    def inputs(self, steps: Ints) -> Inputs:
        """For steps ahead that count from 1: (series, steps)."""
        ahead = steps.astype(np.float32)
        first_season, second_season = self._seasons
        first_profiles, first_details = self._at_steps(first_season, steps)
        second_profiles, second_details = self._at_steps(second_season, steps)
        first_shrunk = first_profiles[..., SHRUNK, None]
        # In the order of the levels: no season, the first season's rivals, and the second's on top of the first.
        seasonal = [np.zeros_like(first_shrunk), first_profiles, first_shrunk + second_profiles]
        details = [
            hat_basis(steps, _STEP_KNOTS),
            np.log(ahead)[..., None] / 3,
            *first_details,
            *second_details,
            self._first_guess(first_profiles[..., SHRUNK] + second_profiles[..., SHRUNK], ahead),
        ]
        return Inputs(
            summary=self.summary,
            levels=self.levels,
            ages=self.ages,
            slopes=self.slopes,
            details=np.concatenate(details, axis=-1, dtype=np.float32),
            seasonal=np.concatenate(seasonal, axis=-1),
            steps=ahead,
        )

    def _at_steps(self, season: Season, steps: Ints) -> tuple[Floats, list[Floats]]:
        """A season's rival profiles at these steps, and the details that help to choose among them."""
        rows = np.arange(len(steps))[:, None]
        noise = self._noise[:, None, None]
        phase = -steps % season.period
        shrunk = season.profiles[:, SHRUNK]
        profiles = season.profiles[rows, :, phase]
        here = profiles[..., SHRUNK, None]
        neighbours = shrunk[rows[..., None], (phase[..., None] + np.array([-1, 1])) % season.period]
        differences = np.concatenate([profiles[..., SHRUNK + 1 :], neighbours], axis=-1) - here
        sizes = np.concatenate([here, differences, season.recent[rows, :, phase]], axis=-1)

        angle = phase.astype(np.float32) * np.float32(2 * np.pi / season.period)
        cycles_ahead = steps.astype(np.float32) / season.period
        amplitude = np.abs(shrunk).mean(axis=1, keepdims=True) + self._noise[:, None] / 10
        shape = profiles[..., SHRUNK] / amplitude
        timing = [np.sin(angle), np.cos(angle), np.log1p(cycles_ahead), season.roughness[rows, phase], shape / 2]
        has_season = np.float32(season.period != _NO_SEASON)
        return profiles / noise, [squashed(sizes / noise), np.stack(timing, axis=-1) * has_season]

    def _first_guess(self, seasonal: Floats, ahead: Floats) -> Floats:
        """A plain forecast, from the last value, from zero and in proportion; and how far a trend would move it."""
        adjusted_level = self.levels[:, SECOND_SEASON_LEVELS + SHRUNK, LEVEL_MEMORIES.index(4), None]
        raw_level = self.levels[:, RAW_LEVEL, LEVEL_MEMORIES.index(12), None]
        expected = seasonal + adjusted_level
        height = (np.nan_to_num(self._height) / self._noise)[:, None]
        growth = np.clip(expected / (np.abs(height - raw_level) + 2 * np.abs(height) + 1), -2, 2)
        drift = self.slopes[:, slope_column(20), None] * ahead
        return squashed(np.stack([expected, np.clip(expected + height, -100, 100), 3 * growth, drift], axis=-1))


def read(rows: Floats, seasons: tuple[int, ...]) -> Features:
    """The rows are (series, steps), oldest first, with NaN for gaps. Their last column has none."""
    parts = decompose(rows, periods(seasons))
    per_noise = 1 / parts.noise[:, None]
    return Features(
        origin=parts.window.origin,
        unit=(parts.window.high - parts.window.low) * parts.noise,
        summary=summary(parts),
        levels=parts.levels * per_noise[:, None],
        ages=parts.level_ages,
        slopes=parts.slopes * per_noise,
        _seasons=(parts.first_season, parts.second_season),
        _noise=parts.noise,
        _height=parts.window.height,
    )


def sample_inputs() -> Inputs:
    """The smallest that there are, to check weights on and to take sizes from."""
    return read(np.zeros((1, 1)), (1,)).inputs(np.ones((1, 1), np.int64))
