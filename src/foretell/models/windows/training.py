"""Where to cut series into training windows, and how long the windows are by default."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, even_indices
from foretell.core.arrays.encoded import EncodedColumns
from foretell.core.arrays.ragged import offsets_of
from foretell.core.history import History
from foretell.models.windows.encoder import Encoded, Encoder

LONGEST_DEFAULT_LOOKBACK = 512  # a dense layer's cost grows with it, and little further back is of use
LOOKBACKS = np.array([1, 2, 3, 4, 6, 8, 12, 14, 18, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512])  # few, few programs
SHORTEST_WANTED = 24  # steps, to tell the level from the noise
SHORT_SEASON = 12  # up to this, six seasons fit in a small window
LONG_SEASON = 200  # from this on, a second season is not worth its inputs
MANY_SERIES = 30  # from here on, the series rather than their length supply the windows
# With a longer window than these three allow, deep dense layers learn the past by heart.
LOOKBACK_SHARE = Fraction(2, 3)  # of the usual lookback
MOST_HORIZONS = 16  # in a window, unless that is less than FEWEST_SEASONS
FEWEST_SEASONS = 2
LONGEST_BLOCK = 1024  # steps forecast in one go; a longer horizon is rolled out
FEWEST_VALUES = 3  # in a window; a series with fewer falls back to a simpler model
FEWEST_WINDOWS = 4  # to learn from
ENOUGH_WINDOWS = 40_000  # older ones add time, and teach what may no longer hold
RECENT_HORIZONS = 10  # that each series gives windows from, however many series there are
MOST_ROWS = 2_000_000  # encoded at once, which bounds memory
FEWEST_SAMPLED_SERIES = 100
CENTRE_SAMPLE = 1000  # windows that the centre is chosen on
SEASON_PREFERENCE = 0.85  # times its error: a network learns best from a season's mean


def default_lookback(history: History, horizon: int) -> int:
    """A few seasons and horizons, but short enough to leave windows to learn from. It takes few distinct values."""
    season = history.season
    cycles = 6 if season <= SHORT_SEASON else 2
    two_of_each = [2 * each for each in history.seasons if each < LONG_SEASON]
    wanted = max(3 * horizon, SHORTEST_WANTED, cycles * season, *two_of_each)

    share_of_length = 0.8 if len(history) >= MANY_SERIES else 0.3
    longest = min(np.quantile(history.lengths, 0.9) * share_of_length, LONGEST_DEFAULT_LOOKBACK)
    unit = season if 1 < season <= longest else 1
    choices = unit * LOOKBACKS
    fitting = choices[choices <= max(longest, unit, 2)]
    return int(fitting[min(np.searchsorted(fitting, wanted), len(fitting) - 1)])


def short_lookback(history: History, horizon: int) -> int:
    """Whole seasons, and fewer than usual, above all for a short horizon."""
    usual = default_lookback(history, horizon)
    season = history.season if history.season <= usual else 1
    longest = max(FEWEST_SEASONS * season, MOST_HORIZONS * horizon)
    wanted = min(int(LOOKBACK_SHARE * usual), longest)
    return max(wanted // season, 1) * season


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
        reach = history.lengths  # how far back from each series' end the cutoffs go
        if not everything:
            reach = np.minimum(reach, max(RECENT_HORIZONS * steps, ENOUGH_WINDOWS // len(history)))
            most_series = int(MOST_ROWS / (reach.mean() + lookback + steps))
            chosen = even_indices(len(history), max(most_series, FEWEST_SAMPLED_SERIES))
            history = history.take(chosen)
            reach = reach[chosen]
        encoded = encoder.encode(history, encoder.scales_of(history), reach + lookback, steps, known_ahead=False)
        rows = encoded.rows
        owners = rows.owners()
        positions = rows.positions()
        starts = np.flatnonzero(positions < reach[owners])

        seen = offsets_of(np.asarray(rows.values[:, encoded.columns.observed].any(axis=1)))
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
        return replace(
            self, starts=self.starts[kept], owners=self.owners[kept], ages=self.ages[kept], whole=self.whole[kept]
        )

    def wholes(self) -> TrainingWindows:
        """The whole windows, and any window of a series that has no whole one."""
        return self.where(self.whole | (np.bincount(self.owners, self.whole)[self.owners] == 0))

    def chances(self) -> Floats:
        """Weights under which every series counts the same."""
        return 1 / np.bincount(self.owners)[self.owners]

    def split(self, share: float) -> tuple[Bools, Bools]:
        """Earlier windows, and the last share of each series' windows. They forecast no value in common."""
        counts = np.bincount(self.owners)
        from_end = np.cumsum(counts)[self.owners] - np.arange(len(self))
        later = from_end <= np.round(share * counts)[self.owners]
        oldest = np.full(len(counts), -self.steps)
        np.maximum.at(oldest, self.owners[later], self.ages[later])
        earlier = self.ages >= oldest[self.owners] + self.steps
        return (earlier, later) if earlier.any() else (np.ones_like(later), np.zeros_like(later))

    def gather(self, columns: slice = slice(None)) -> Floats:
        """The windows themselves: (windows, lookback + steps, columns)."""
        rows: Ints = self.starts[:, None] + np.arange(self.lookback + self.steps)
        return self.encoded.rows.values[:, columns][rows]


def best_centre(windows: TrainingWindows, width: int, season: int) -> int:
    """How many last values make the best flat forecast: the last one, a season of them, or the whole window."""
    lookback = windows.lookback
    columns = EncodedColumns(target_count=width)
    sample = windows.where(even_indices(len(windows), CENTRE_SAMPLE))
    behind, ahead = np.split(sample.gather(columns.targets), [lookback], axis=1)
    observed = sample.gather(columns.observed)[:, lookback:]

    def error(count: int) -> float:
        errors = np.abs(ahead - behind[:, -count:].mean(axis=1, keepdims=True)) * observed
        is_season = count == season and season > 1
        return float(errors.sum()) * (SEASON_PREFERENCE if is_season else 1)

    return min((1, min(season, lookback), lookback), key=error)


def enough_values(rows: Floats, width: int, lookback: int) -> Bools:
    """Whether each target has enough values in each window of encoded rows: (views, targets)."""
    observed = rows[:, :lookback, EncodedColumns(target_count=width).observed]
    return np.asarray(observed.sum(axis=1) >= min(FEWEST_VALUES, lookback))
