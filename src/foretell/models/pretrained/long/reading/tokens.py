"""What attention reads: each past cycle as a fixed row of numbers, whatever its period."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.models.pretrained.encodings import hat_basis, squashed
from foretell.models.pretrained.long.reading.cycles import Cycles
from foretell.models.pretrained.long.reading.errors import Errors
from foretell.models.pretrained.long.reading.last_year import LastYear
from foretell.models.pretrained.long.reading.offsets import Offsets, analogues
from foretell.models.pretrained.long.reading.statistics import log_size, row_means, weighted_means

SLOTS = 12  # parts of a cycle. They only say what kind of cycle it was: values are copied at their own resolution
# What is known of a pair of a coming cycle and a past one, before anything is learned.
RELATIONS = ("same position", "unlike positions", "unlike analogue", "no analogue", "log age", "age")
_AGE_KNOTS = np.array([1, 2, 4, 8, 16, 32, 64])
_AHEAD_KNOTS = np.array([1, 2, 3, 5, 8, 16, 32, 64])


@final
@dataclass(frozen=True, eq=False)
class Tokens:
    past: Floats  # (series, cycles, features)
    _cycles: Cycles
    _year: LastYear
    _noise: Floats  # (series, 1)
    _position_features: Floats  # (series, positions, features) how its median cycle stands out, and how well it holds
    _position_distances: Floats  # (series, positions, positions)
    _distances_from_last: Floats  # (series, cycles)

    def coming(self, cycles_ahead: Ints) -> Floats:
        """A token for each coming cycle: (series, cycles ahead, features)."""
        rows = np.arange(len(cycles_ahead))[:, None]
        positions = self.positions(cycles_ahead)
        index, known = self._year.coming(cycles_ahead)
        scalars = [
            known,
            squashed(self._year.levels[rows, index] / self._noise) * known,
            squashed(self._year.anomalies[rows, index] / self._noise) * known,
            (positions == 0) & (self._cycles.folding.positions > 1),
        ]
        parts = [
            hat_basis(cycles_ahead + 1, _AHEAD_KNOTS),
            self._position_features[rows, positions],
            np.stack(scalars, axis=-1),
        ]
        return np.concatenate(parts, axis=-1, dtype=np.float32)

    def positions(self, cycles_ahead: Ints) -> Ints:
        return (-1 - cycles_ahead) % self._cycles.folding.positions

    def relations(self, cycles_ahead: Ints) -> Floats:
        """(series, cycles ahead, RELATIONS, cycles)."""
        cycles = self._cycles
        rows = np.arange(len(cycles_ahead))[:, None, None]
        positions = self.positions(cycles_ahead)[..., None]
        ends, inside = analogues(cycles_ahead, cycles.count)
        has_analogue = inside * (cycles.coverage[rows, ends] > 0)
        ages = np.arange(cycles.count, dtype=np.float32)
        relations = {
            "same position": 2 * ((positions == cycles.positions) & (cycles.folding.positions > 1)),
            "unlike positions": self._position_distances[rows, positions, cycles.positions],
            "unlike analogue": self._distances_from_last[rows, ends] * has_analogue,
            "no analogue": 1 - has_analogue,
            "log age": np.log1p(ages) - 2,
            "age": ages / 20 - 1,
        }
        return np.stack(np.broadcast_arrays(*(relations[name] for name in RELATIONS)), axis=2, dtype=np.float32)


def tokens_of(cycles: Cycles, errors: Errors, offsets: Offsets, year: LastYear) -> Tokens:
    noise = errors.noise[:, None]
    to_slots = _slot_weights(cycles.folding.period)
    slots = cycles.values @ to_slots
    distances_from_last = log_size(row_means(np.abs(slots - slots[:, :1])) / noise)
    levels = [
        cycles.means - cycles.levels,
        row_means(cycles.residuals),
        year.past(year.levels),
        year.past(year.anomalies),
    ]
    sizes = [errors.cycle_changes @ to_slots, cycles.residuals @ to_slots, offsets.from_levels, np.stack(levels, -1)]
    past = [
        squashed(slots),
        squashed(np.concatenate(sizes, axis=-1) / noise[..., None]),
        log_size(np.stack(list(errors.by_cycle.values()), axis=-1) / noise[..., None]),
        np.stack([cycles.coverage, distances_from_last], axis=-1),
        np.broadcast_to(hat_basis(np.arange(cycles.count) + 1, _AGE_KNOTS), (*cycles.means.shape, len(_AGE_KNOTS))),
    ]

    position_slots = cycles.profiles.by_position @ to_slots
    month_slots = cycles.profiles.month[:, None] @ to_slots
    by_position = (cycles.positions[:, None] == np.arange(cycles.folding.positions)).astype(np.float32)
    position_errors = weighted_means(errors.by_cycle["position's median"], cycles.coverage, by_position)
    position_features = [
        squashed((position_slots - month_slots) / noise[..., None]),
        log_size(position_errors / noise)[..., None],
    ]
    position_distances = row_means(np.abs(position_slots[:, :, None] - position_slots[:, None]))
    return Tokens(
        past=np.concatenate(past, axis=-1),
        _cycles=cycles,
        _year=year,
        _noise=noise,
        _position_features=np.concatenate(position_features, axis=-1),
        _position_distances=log_size(position_distances / noise[..., None]),
        _distances_from_last=distances_from_last,
    )


def _slot_weights(period: int) -> Floats:
    """The share of each slot that each phase covers: (phases, SLOTS)."""
    edges = np.linspace(0, period, SLOTS + 1)
    phases = np.arange(period)[:, None]
    overlaps = np.minimum(phases + 1, edges[1:]) - np.maximum(phases, edges[:-1])
    return np.asarray(np.maximum(overlaps, 0) * SLOTS / period, np.float32)
