"""Where to cut series into training windows, and how long the windows are by default."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, even_indices
from foretell.core.history import History
from foretell.models.windows.encoder import Encoded, Encoder

LONGEST_DEFAULT_LOOKBACK = 512
LONGEST_BLOCK = 1024  # steps forecast in one go; a longer horizon is rolled out
FEWEST_VALUES = 3  # in a window; a series with fewer falls back to a simpler model
FEWEST_WINDOWS = 4  # to learn from
ENOUGH_WINDOWS = 40_000
MOST_ROWS = 2_000_000


def default_lookback(history: History, horizon: int) -> int:
    """A few seasons and horizons, but short enough to leave windows to learn from. It takes few distinct values."""
    season = history.season
    wanted = max(
        3 * horizon, 24, 6 * season if season <= 12 else 2 * season, *(2 * s for s in history.seasons if s < 200)
    )
    room = np.quantile(history.lengths, 0.9) * (0.8 if len(history) >= 30 else 0.3)
    unit = season if 1 < season <= min(room, LONGEST_DEFAULT_LOOKBACK) else 1
    choices = unit * np.array([1, 2, 3, 4, 6, 8, 12, 14, 18, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512])
    fitting = choices[choices <= max(min(room, LONGEST_DEFAULT_LOOKBACK), unit, 2)]
    return int(fitting[min(np.searchsorted(fitting, wanted), len(fitting) - 1)])


def block_length(history: History, horizon: int) -> int:
    """How many steps of the horizon the data can teach a model to forecast in one go."""
    return int(np.clip(history.lengths.max() // 2, 1, min(horizon, LONGEST_BLOCK)))


@final
@dataclass(frozen=True, eq=False)
class TrainingWindows:
    """Training windows, each named by the row of `encoded.rows` at which it starts, in order of series and time."""

    encoded: Encoded
    starts: Ints
    owners: Ints  # the series of each window
    ages: Ints  # steps from each window's cutoff to the end of its series
    whole: Bools  # whether the window and what it forecasts both lie inside the series
    lookback: int
    steps: int

    @staticmethod
    def of(
        history: History, encoder: Encoder, lookback: int, steps: int, *, everything: bool = False
    ) -> TrainingWindows:
        """Unless `everything` is asked for, only recent windows of a bounded number of series."""
        reach = history.lengths
        if not everything:
            reach = np.minimum(reach, max(10 * steps, ENOUGH_WINDOWS // len(history)))
            chosen = even_indices(len(history), max(int(MOST_ROWS / (reach.mean() + lookback + steps)), 100))
            history, reach = history.take(chosen), reach[chosen]
        encoded = encoder.encode(history, encoder.scales_of(history), reach + lookback, steps, known_ahead=False)
        rows, width = encoded.rows, history.width
        owners, positions = rows.owners(), rows.positions()
        starts = np.flatnonzero(positions < reach[owners])
        seen = np.concatenate([[0], np.cumsum(rows.values[:, width : 2 * width].any(axis=1))])
        behind = seen[starts + lookback] - seen[starts]
        ahead = seen[starts + lookback + steps] - seen[starts + lookback]
        starts = starts[(behind >= min(FEWEST_VALUES, lookback)) & (ahead > 0)]
        owners = owners[starts]
        ages = reach[owners] - positions[starts]
        whole = (ages >= steps) & (history.lengths[owners] - ages >= lookback)
        return TrainingWindows(encoded, starts, owners, ages, whole, lookback, steps)

    def __len__(self) -> int:
        return len(self.starts)

    def where(self, kept: Bools | Ints) -> TrainingWindows:
        chosen = self.starts[kept], self.owners[kept], self.ages[kept], self.whole[kept]
        return TrainingWindows(self.encoded, *chosen, self.lookback, self.steps)

    def wholes(self) -> TrainingWindows:
        """The whole windows, and any window of a series that has no whole one."""
        return self.where(self.whole | (np.bincount(self.owners, self.whole)[self.owners] == 0))

    def chances(self) -> Floats:
        """Weights under which every series counts the same."""
        return 1 / np.bincount(self.owners)[self.owners]

    def split(self, share: float) -> tuple[Bools, Bools]:
        """Earlier windows, and the last share of each series' windows. They forecast no value in common."""
        counts = np.bincount(self.owners)
        later = np.cumsum(counts)[self.owners] - np.arange(len(self)) <= np.round(share * counts)[self.owners]
        oldest = np.full(len(counts), -self.steps)
        np.maximum.at(oldest, self.owners[later], self.ages[later])
        earlier = self.ages >= oldest[self.owners] + self.steps
        return (earlier, later) if earlier.any() else (np.ones_like(later), np.zeros_like(later))

    def gather(self, columns: slice = slice(None)) -> Floats:
        """The windows themselves: (windows, lookback + steps, columns)."""
        rows: Ints = self.starts[:, None] + np.arange(self.lookback + self.steps)
        return self.encoded.rows.values[:, columns][rows]


def best_centre(cuts: TrainingWindows, width: int, season: int) -> int:
    """How many last values make the best flat forecast: the last one, a season of them, or the whole window."""
    targets, observed = np.split(cuts.where(even_indices(len(cuts), 1000)).gather(slice(2 * width)), 2, axis=-1)
    behind, ahead = np.split(targets, [cuts.lookback], axis=1)

    def error(count: int) -> float:
        errors = np.abs(ahead - behind[:, -count:].mean(1, keepdims=True)) * observed[:, cuts.lookback :]
        return float(errors.sum()) * (0.85 if count == season > 1 else 1)  # a network learns best from a season's mean

    return min((1, min(season, cuts.lookback), cuts.lookback), key=error)


def enough_values(rows: Floats, width: int, lookback: int) -> Bools:
    """Whether each target has enough values in each window of encoded rows: (views, targets)."""
    return np.asarray(rows[:, :lookback, width : 2 * width].sum(axis=1) >= min(FEWEST_VALUES, lookback))
