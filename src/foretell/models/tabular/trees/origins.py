"""Places in encoded series from which forecasts are made, and what can be read from there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import Ragged
from foretell.core.calendar import Calendar
from foretell.core.history import History
from foretell.models.windows.encoder import Encoded, Encoder


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Origins:
    """Each is one target of one view, at a cutoff. An offset counts steps from there: 0 is the cutoff, 1 the next."""

    encoded: Encoded
    calendar: Calendar
    observed: Ragged  # the encoded targets with their gaps, each as a series of its own
    first_ticks: Ints  # (views,) of the encoded rows
    views: Ints
    targets: Ints
    positions: Ints  # of the cutoffs, among their views' encoded rows

    @staticmethod
    def at_cutoffs(history: History, encoder: Encoder, reach: int, horizon: int) -> Origins:
        """One for each target of each view, from which `reach` steps back and `horizon` ahead can be read."""
        back = np.clip(history.lengths, 1, reach)
        encoded = encoder.encode(history, encoder.scales_of(history), back, horizon)
        rows = encoded.rows
        columns = encoded.columns
        observed = np.where(rows.values[:, columns.observed] > 0, rows.values[:, columns.targets], np.nan)
        views, targets = np.divmod(np.arange(len(history) * history.width), history.width)
        return Origins(
            encoded=encoded,
            calendar=history.calendar,
            observed=rows.with_values(observed).split_columns(),
            first_ticks=history.cutoffs + 1 - back,
            views=views,
            targets=targets,
            positions=back[views] - 1,
        )

    def __len__(self) -> int:
        return len(self.views)

    def take(self, chosen: Ints | slice) -> Origins:
        return replace(self, views=self.views[chosen], targets=self.targets[chosen], positions=self.positions[chosen])

    def rewound(self, steps: Ints) -> Origins:
        return replace(self, positions=self.positions - steps)

    def trailing_gaps(self) -> Ints:
        """For origins at the cutoffs: the steps since each one's last value, or since the first encoded row."""
        observed = self.observed
        places = np.where(np.isnan(observed.values), 0, observed.positions()[:, None])
        last = observed.with_values(places).reduce(np.maximum)[self._series, 0]
        return np.asarray(self.positions - last.astype(np.int64))

    def values(self, offsets: Ints) -> Floats:
        """The target, NaN in a gap or outside the series. `offsets` is (origins or 1, any number)."""
        return self.observed.at(self._series[:, None], self.positions[:, None] + offsets)[..., 0]

    def columns(self, which: slice, offsets: Ints) -> Floats:
        """Encoded columns, held at their first value before the series starts: (origins, offsets, columns)."""
        rows = self.encoded.rows
        positions = np.clip(self.positions[:, None] + offsets, 0, rows.lengths[self.views, None] - 1)
        return np.asarray(rows.values[rows.offsets[self.views, None] + positions, which])

    def ticks(self, offsets: Ints) -> Ints:
        return np.asarray((self.first_ticks[self.views] + self.positions)[:, None] + offsets)

    @property
    def _series(self) -> Ints:
        """Each one's place in `observed`."""
        return self.views * self.encoded.columns.target_count + self.targets
