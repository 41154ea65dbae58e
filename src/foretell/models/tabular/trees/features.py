"""What the trees see: a row of numbers for each origin and step ahead.

The trees forecast a value's distance from a simple forecast, the base, and they see earlier values as distances from it
too. So a rule that is learned at one level holds at another, and a value that is missing can stand as 0.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, even_indices, observed_mean, observed_median
from foretell.core.calendar import DAY, weekday_of
from foretell.core.history import History
from foretell.core.model import State
from foretell.models.tabular.trees.origins import Origins

MOST_CYCLES = 8  # of each season; more are steadier, and slower to follow a change
FEW_CYCLES = 3  # the latest, whose mean follows it sooner; also the least that are read of a long season
LONGEST_REACH = 8064  # steps that those cycles may span, which bounds memory: four weeks of five-minute steps
SPANS = (0.25, 1, 2, 7, 28)  # in seasons, over which means are taken: in hourly data, six hours up to four weeks
SPANS_WITHOUT_SEASON = (4, 12, 24, 48, 96)  # in steps
VOLATILITY_SEASONS = 4  # over which the size of the changes is measured
LAST_VALUES = 4
RECENT = 12  # the fewest steps that stand for the recent past
# These bound the time.
MOST_IN_MEAN = 96  # evenly spaced values that stand for a span
MOST_IN_ROUGH_MEAN = 24
MOST_OTHER_TARGETS = 32
MOST_SEASONS = 4
SHIFT_SHARE = 0.5  # of the last season's departure from the ones before, which the base expects to last
YEARS_FOR_DATES = 2  # with fewer, the day of the year only names the rows, and the trees learn those by heart

CUTOFF = np.zeros((1, 1), np.int64)  # as offsets


@final
class Cells(NamedTuple):
    """By origin and then by step."""

    rows: Floats  # (cells, features), finite
    base: Floats  # (cells,) NaN where there is no recent value
    guesses: Floats  # (cells, some of the features) the distances from the base to earlier values and their means
    steps: Ints  # (cells,)

    def where(self, kept: Bools) -> Cells:
        return Cells(self.rows[kept], self.base[kept], self.guesses[kept], self.steps[kept])


@final
class _Season(NamedTuple):
    """What one season says of the steps ahead. Each array broadcasts to (origins, steps)."""

    base: Floats
    levels: list[Floats]  # in the target's encoded units
    changes: list[Floats]  # differences of such values


@final
@dataclass(frozen=True, kw_only=True)
class Features:
    seasons: tuple[int, ...]  # the main one first; none for a series without
    day_of_year: bool

    @staticmethod
    def suited_to(history: History) -> Features:
        calendar = history.calendar
        years = float(np.median(history.lengths)) * calendar.duration / (365 * DAY)
        seasons = tuple(season for season in history.seasons if season > 1)[:MOST_SEASONS]
        return Features(seasons=seasons, day_of_year=calendar.dated and years > YEARS_FOR_DATES)

    @staticmethod
    def restore(state: State) -> Features:
        seasons = tuple(int(season) for season in state["seasons"])
        if len(seasons) > MOST_SEASONS or any(season < 2 for season in seasons):
            raise ValueError("the trees' seasons are malformed")
        return Features(seasons=seasons, day_of_year=bool(state["day_of_year"]))

    @property
    def reach(self) -> int:
        """The steps of history that are read."""
        cycles = [_cycle_count(season) * season + self._season for season in self.seasons]
        return max(*cycles, *self._spans, self._volatility_span + self._season)

    def of(self, origins: Origins, steps: Ints) -> Cells:
        """`steps` is (origins, any number), and counts from 1."""
        levels = [_mean(origins.values(_last(span))) for span in (self._season, *self._spans)]
        level = _first_present(levels)
        levels += _each(origins.values(_last(LAST_VALUES)))
        changes = self._volatilities(origins)
        seasons = [self._seasonal(origins, steps, season) for season in self.seasons]
        for season in seasons:
            levels += season.levels
            changes += season.changes
        base = _first_present([seasons[0].base, level]) if seasons else level

        guesses = [each - base for each in levels]
        numbers = [*guesses, *changes, level, steps, origins.targets[:, None], *self._dates(origins, steps)]
        blocks = [each[..., None] for each in numbers] + self._known(origins, steps) + self._at_cutoff(origins)
        whole = [np.broadcast_to(block, (*steps.shape, block.shape[-1])) for block in blocks]
        rows = np.concatenate(whole, axis=-1, dtype=np.float32).reshape(steps.size, -1)
        rows[np.isnan(rows)] = 0
        return Cells(rows, np.broadcast_to(base, steps.shape).ravel(), rows[:, : len(guesses)], steps.ravel())

    @property
    def _season(self) -> int:
        return self.seasons[0] if self.seasons else 1

    @property
    def _spans(self) -> tuple[int, ...]:
        if not self.seasons:
            return SPANS_WITHOUT_SEASON
        return tuple(int(np.clip(count * self._season, 2, LONGEST_REACH)) for count in SPANS)

    @property
    def _volatility_span(self) -> int:
        return max(VOLATILITY_SEASONS * self._season, 2 * RECENT)

    def _volatilities(self, origins: Origins) -> list[Floats]:
        """The mean size of seasonal changes, over a while and lately, and of the last changes from step to step."""

        def mean_change(span: int, lag: int) -> Floats:
            return _mean(np.abs(origins.values(_last(span)) - origins.values(_last(span) - lag)))

        lately = self._volatility_span // VOLATILITY_SEASONS
        return [
            mean_change(self._volatility_span, self._season),
            mean_change(lately, self._season),
            mean_change(RECENT, 1),
        ]

    def _seasonal(self, origins: Origins, steps: Ints, season: int) -> _Season:
        def departures(offsets: Ints) -> Floats:
            """Of the values there, from those at the same point of the cycles before."""
            earlier = [origins.values(offsets - season * back) for back in range(1, _cycle_count(season))]
            return origins.values(offsets) - observed_mean(np.stack(earlier), axis=0)

        phases = _same_phase(steps, season)
        cycles = np.stack([origins.values(offsets) for offsets in phases], axis=-1)
        latest, second_latest, *_ = np.moveaxis(cycles, -1, 0)
        mean = observed_mean(cycles, axis=-1)
        median = observed_median(cycles)
        neighbours = [origins.values(_same_phase(steps + side, season)[0]) for side in (-1, 1)]

        last_departure = departures(CUTOFF)
        shift = _mean(departures(_last(self._season, MOST_IN_ROUGH_MEAN)))
        last_change = origins.values(CUTOFF) - origins.values(CUTOFF - season)
        levels = [latest, second_latest, mean, median, observed_mean(cycles[..., :FEW_CYCLES], axis=-1), *neighbours]
        levels += [mean + last_departure, mean + shift, latest + last_change]
        spread = observed_mean(np.abs(cycles - median[..., None]), axis=-1)
        changes = [spread, last_departure, _mean(departures(_last(LAST_VALUES))), shift]
        return _Season(mean + SHIFT_SHARE * np.nan_to_num(shift), levels, changes)

    def _dates(self, origins: Origins, steps: Ints) -> list[Floats | Ints]:
        calendar = origins.calendar
        ticks = origins.ticks(steps)
        if not calendar.dated:
            return [ticks % self._season]
        times = calendar.times(ticks)
        days = times.astype("M8[D]")
        dates = []
        if calendar.duration < DAY:
            dates.append((times - days) / np.timedelta64(1, "D"))
        if calendar.duration < 7 * DAY:
            dates.append(weekday_of(days))
        if self.day_of_year:
            dates.append((days - days.astype("M8[Y]")).astype(np.int64))
        return dates

    def _known(self, origins: Origins, steps: Ints) -> list[Floats]:
        """Each known column at the step, and how far that is from its values beside the targets that the row holds."""
        known = origins.encoded.columns.known
        ahead = origins.columns(known, steps)
        earlier = [origins.columns(known, steps - 1), _column_means(origins, known, self._season)]
        for season in self.seasons:
            cycles = [origins.columns(known, offsets) for offsets in _same_phase(steps, season)]
            earlier += [cycles[0], np.mean(cycles, axis=0)]
        return [ahead, *(ahead - each for each in earlier)]

    def _at_cutoff(self, origins: Origins) -> list[Floats]:
        """Where the other targets and the past columns stand, and the static columns."""

        def deviations(which: slice) -> Floats:
            return origins.columns(which, CUTOFF) - _column_means(origins, which, max(self._season, RECENT))

        columns = origins.encoded.columns
        past = origins.columns(columns.past, CUTOFF)
        blocks = [past, past - origins.columns(columns.past, CUTOFF - 1), deviations(columns.past)]
        if columns.target_count > 1:
            blocks.append(deviations(slice(min(columns.target_count, MOST_OTHER_TARGETS))))
        return [*blocks, origins.encoded.static[origins.views, None]]


def _cycle_count(season: int) -> int:
    return int(np.clip(LONGEST_REACH // season, FEW_CYCLES, MOST_CYCLES))


def _same_phase(steps: Ints, season: int) -> list[Ints]:
    """The offsets of the values up to the cutoff that are whole seasons before each step, the latest first."""
    latest = -(-steps % season)
    return [latest - season * back for back in range(_cycle_count(season))]


def _last(span: int, most: int = MOST_IN_MEAN) -> Ints:
    """Offsets that stand for the last `span` steps up to the cutoff: (1, at most `most`)."""
    return (even_indices(span, most) + 1 - span)[None]


def _mean(values: Floats) -> Floats:
    """(origins, offsets) to (origins, 1)."""
    return observed_mean(values, axis=1)[:, None]


def _each(values: Floats) -> list[Floats]:
    """(origins, offsets) to an (origins, 1) for each offset."""
    return list(values.T[..., None])


def _column_means(origins: Origins, which: slice, span: int) -> Floats:
    return np.asarray(origins.columns(which, _last(span, MOST_IN_ROUGH_MEAN)).mean(axis=1, keepdims=True))


def _first_present(choices: list[Floats]) -> Floats:
    result = choices[0]
    for choice in choices[1:]:
        result = np.where(np.isnan(result), choice, result)
    return result
