"""Random cutoffs and steps of a history, with what followed them, for trees to learn from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, even_indices
from foretell.core.history import History
from foretell.models.tabular.trees.features import Cells, Features
from foretell.models.tabular.trees.origins import Origins
from foretell.models.windows.encoder import Encoder
from foretell.models.windows.training import ENOUGH_WINDOWS, MOST_ROWS

# In one draw. Twice as many, with more trees, did no better on the leaderboards' validation windows.
MOST_CELLS = 16_000
CELLS_PER_VALUE = 8  # bounds a draw from little data, of which more would be repeats
STEPS_PER_CUTOFF = 4  # they share the work of reading the past
# Powers of a uniform number, which favour the small. Of 1, 2 and 3, those windows preferred 2 for a cutoff's age.
AGE_POWER = 2.0
STEP_POWER = 1.5  # the first steps differ more from each other than the last do
OLDEST = 0.95  # the share of a series that a cutoff may lie back; before that there is no past to read


@final
@dataclass(frozen=True, eq=False)
class Examples:
    features: Features
    ends: Origins  # of the targets that vary, and so have something to teach
    horizon: int

    @staticmethod
    def of(history: History, encoder: Encoder, features: Features, horizon: int) -> Examples:
        reach = max(ENOUGH_WINDOWS, features.reach)
        values_per_series = np.clip(history.lengths, 1, reach).mean() * history.width
        sample = history.take(even_indices(len(history), int(MOST_ROWS // values_per_series) + 1))
        ends = Origins.at_cutoffs(sample, encoder, reach, 0)
        ends = ends.rewound(ends.trailing_gaps())
        varies = (ends.encoded.unit.ravel() > 0) & (ends.positions > 0)
        return Examples(features, ends.take(np.flatnonzero(varies)), min(horizon, int(sample.lengths.max())))

    @property
    def value_count(self) -> int:
        """How many steps there are to forecast."""
        return int(self.ends.positions.sum())

    @property
    def cell_count(self) -> int:
        """In a draw, before those in a gap or past the end are left out."""
        return min(MOST_CELLS, CELLS_PER_VALUE * self.value_count)

    def draw(self, rng: np.random.Generator) -> tuple[Cells, Floats]:
        """Cells, and for each the distance from its base to the value that followed."""
        per_cutoff = min(STEPS_PER_CUTOFF, self.horizon)
        count = self.cell_count // per_cutoff
        chances = np.sqrt(self.ends.positions)  # between one for each series and one for each value
        origins = self.ends.take(rng.choice(len(self.ends), count, p=chances / chances.sum()))
        ages = OLDEST * origins.positions * rng.random(count) ** AGE_POWER
        origins = origins.rewound(1 + ages.astype(np.int64))
        steps = 1 + (self.horizon * rng.random((count, per_cutoff)) ** STEP_POWER).astype(np.int64)
        cells = self.features.of(origins, steps)
        distances = origins.values(steps).ravel() - cells.base
        observed = ~np.isnan(distances)
        return cells.where(observed), distances[observed]
