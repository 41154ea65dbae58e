"""What the network reads. Nothing here is learned, so it runs in NumPy for training too."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.models.pretrained.encodings import hat_basis, squashed
from foretell.models.pretrained.long.folding import WEEK, Folding, Window
from foretell.models.pretrained.long.network import CHANNELS, PROFILES, Inputs
from foretell.models.pretrained.long.reading.cycles import Cycles, fold
from foretell.models.pretrained.long.reading.errors import Errors, errors_of
from foretell.models.pretrained.long.reading.last_year import LastYear, last_year_of
from foretell.models.pretrained.long.reading.offsets import LAST_CYCLE, LAST_STEP, Offsets, offsets_of
from foretell.models.pretrained.long.reading.statistics import row_means
from foretell.models.pretrained.long.reading.summary import summary
from foretell.models.pretrained.long.reading.tokens import Tokens, tokens_of

_SMOOTHING_SHARE = 24  # a value is smoothed over this part of a cycle on each side: an hour of a day
# A trend is carried no further than this, since it is taken from the last few values.
_SLOPE_STEPS = 3
_SLOPE_CYCLES = 4
_STEP_KNOTS = np.array([1, 2, 4, 10, 40])
_CYCLE_KNOTS = np.array([0.02, 0.08, 0.25, 0.5, 1, 2, 6, 40])


@final
@dataclass(frozen=True, eq=False)
class Features:
    """Of series that were read once, for any steps ahead."""

    cycles: Cycles
    _errors: Errors
    _offsets: Offsets
    _year: LastYear
    _tokens: Tokens
    _summary: Floats
    _profiles: dict[str, Floats]  # each is (series, positions or 1, phases)
    _profile_offsets: Floats  # (series, PROFILES, OFFSETS)
    _channels: Floats  # (series, phases, CHANNELS, cycles)

    def inputs(self, cycles_ahead: Ints, phases: Ints) -> Inputs:
        """For each of some phases, (series, phases), of each of some coming cycles, (series, cycles ahead)."""
        cycles = self.cycles
        rows = np.arange(len(phases))[:, None]
        positions = self._tokens.positions(cycles_ahead)
        steps = ((cycles_ahead[..., None] + 1) * cycles.folding.period - phases[:, None]).astype(np.float32)
        noise = self._errors.noise[:, None, None]
        # A step's noise adds up as in a random walk, until it is a cycle's.
        scale = 1 / np.sqrt(1 / (self._errors.step_noise[:, None, None] ** 2 * steps) + 1 / noise**2)
        profiles = {name: _at(profile, positions, phases) for name, profile in self._profiles.items()}
        trends = self._trends(steps, positions, phases)
        details = [
            squashed(self._typical_swings(positions, phases) / noise[..., None]),
            squashed(trends[..., -2:] / noise[..., None]),
            self._moment(profiles, scale),
            _timing(steps, cycles.folding.period),
        ]
        return Inputs(
            summary=self._summary,
            past=self._tokens.past,
            present=(cycles.coverage > 0).astype(np.float32),
            coming=self._tokens.coming(cycles_ahead),
            relations=self._tokens.relations(cycles_ahead),
            copy_offsets=self._offsets.for_copies(cycles_ahead),
            profile_offsets=self._profile_offsets,
            channels=self._channels[rows, phases],
            profiles=np.stack([profiles[name] for name in PROFILES], axis=-1),
            trends=trends,
            last_year=self._last_year(cycles_ahead, phases),
            details=np.concatenate(details, axis=-1),
            scale=scale,
            noise=self._errors.noise,
            floor=cycles.floor,
        )

    def _trends(self, steps: Floats, positions: Ints, phases: Ints) -> Floats:
        """Where the latest slopes lead: from step to step, then from cycle to cycle at this phase and overall."""
        cycles = self.cycles
        residuals = cycles.residuals.reshape(len(steps), -1)
        step_slopes = [
            residuals[:, 0] - residuals[:, 1],
            (residuals[:, 0] - residuals[:, _SLOPE_STEPS]) / _SLOPE_STEPS,
            cycles.steps[:, 0] - cycles.steps[:, 1],
        ]
        cycles_ahead = steps / cycles.folding.period
        phase_slope = _at(self._errors.cycle_changes[:, :1], positions, phases)
        level_slope = self._offsets.from_cycle_ends[:, WEEK, LAST_CYCLE, None, None] / WEEK
        trends = [
            *(slope[:, None, None] * np.minimum(steps, _SLOPE_STEPS) for slope in step_slopes),
            phase_slope * np.minimum(np.ceil(cycles_ahead), _SLOPE_CYCLES),
            level_slope * np.minimum(cycles_ahead, _SLOPE_CYCLES),
        ]
        return np.stack(trends, axis=-1)

    def _typical_swings(self, positions: Ints, phases: Ints) -> Floats:
        """How values at these phases spread, and how the profile moves around them."""
        profiles = self.cycles.profiles
        reach = _smoothing_reach(self.cycles.folding.period)
        swings = [
            *(quantile[:, None] for quantile in profiles.month_quantiles),
            *profiles.position_quantiles,
            *(np.roll(profiles.by_position, shift, axis=-1) - profiles.by_position for shift in (-reach, reach)),
            (profiles.month - row_means(profiles.month)[:, None])[:, None],
        ]
        return np.stack([_at(swing, positions, phases) for swing in swings], axis=-1)

    def _moment(self, profiles: dict[str, Floats], scale: Floats) -> Floats:
        """The typical values, the scale, and how far the season moves from the last step to this one."""
        above_typical = self._profile_offsets[:, PROFILES.index("position's median"), LAST_STEP, None, None]
        seasonal_move = profiles["position's median"] + above_typical - profiles["last value"]
        features = [
            squashed(profiles["position's median"]),
            squashed(profiles["month's median"]),
            np.log(scale / self._errors.noise[:, None, None]),
            squashed(seasonal_move / scale),
        ]
        return np.stack(features, axis=-1)

    def _last_year(self, cycles_ahead: Ints, phases: Ints) -> Floats:
        rows = np.arange(len(phases))[:, None]
        index, known = self._year.coming(cycles_ahead)
        by_cycle = [self._year.levels[rows, index] * known, self._year.anomalies[rows, index] * known, known]
        values = _at(self._year.values, index, phases)
        return np.stack(np.broadcast_arrays(values, *(each[..., None] for each in by_cycle)), axis=-1)


def read(window: Window, folding: Folding) -> Features:
    cycles = fold(window, folding)
    errors = errors_of(cycles)
    offsets = offsets_of(cycles)
    year = last_year_of(window.last_year, cycles)
    profiles = _profiles(cycles)
    profile_offsets = np.stack([offsets.for_profile(profiles[name]) for name in PROFILES], axis=1)
    channels = {
        "value": cycles.values,
        "square": cycles.values**2,
        "smoothed": _smoothed(cycles),
        "step size": errors.step_sizes,
        "last year": year.past(year.values),
    }
    return Features(
        cycles=cycles,
        _errors=errors,
        _offsets=offsets,
        _year=year,
        _tokens=tokens_of(cycles, errors, offsets, year),
        _summary=summary(cycles, errors, offsets, profile_offsets, year),
        _profiles=profiles,
        _profile_offsets=profile_offsets,
        _channels=np.stack([channels[name].transpose(0, 2, 1) for name in CHANNELS], axis=2),
    )


def _profiles(cycles: Cycles) -> dict[str, Floats]:
    last_cycle = cycles.values[:, :1]
    return {
        "last cycle": last_cycle,
        "week's median": cycles.profiles.week[:, None],
        "month's median": cycles.profiles.month[:, None],
        "position's recent median": cycles.profiles.recent_by_position,
        "position's median": cycles.profiles.by_position,
        "level": np.broadcast_to(row_means(cycles.profiles.overall)[:, None, None], last_cycle.shape),
        "last value": np.broadcast_to(last_cycle[..., :1], last_cycle.shape),
    }


def _at(table: Floats, cycles: Ints, phases: Ints) -> Floats:
    """From (series, cycles, phases) to (series, chosen cycles, chosen phases). A single cycle stands for all."""
    count, length, period = table.shape
    starts = (np.arange(count)[:, None] * length + cycles % length) * period
    return np.asarray(table.take(starts[..., None] + phases[:, None]))


def _timing(steps: Floats, period: int) -> Floats:
    cycles_ahead = steps / period
    angle = np.float32(2 * np.pi) * (cycles_ahead % 1)
    phase = np.stack([np.sin(angle), np.cos(angle)], axis=-1)
    return np.concatenate([hat_basis(steps, _STEP_KNOTS), hat_basis(cycles_ahead, _CYCLE_KNOTS), phase], axis=-1)


def _smoothing_reach(period: int) -> int:
    return max(period // _SMOOTHING_SHARE, 1)


def _smoothed(cycles: Cycles) -> Floats:
    """A centred moving average, which takes the noise out of a copy at a fine resolution."""
    reach = _smoothing_reach(cycles.folding.period)
    width = 2 * reach + 1
    sums = np.cumsum(np.pad(cycles.steps, ((0, 0), (reach + 1, reach)), "edge"), axis=1, dtype=float)
    means = (sums[:, width:] - sums[:, :-width]).astype(np.float32) / width
    return np.asarray(means.reshape(cycles.values.shape))


def sample_inputs() -> Inputs:
    """The smallest that there are, to check weights on and to take sizes from."""
    folding = Folding(WEEK, 1)
    first = np.zeros((1, 1), np.int64)
    window = Window(np.zeros((1, folding.context)), None, np.ones(1, bool))
    return read(window, folding).inputs(first, first)
