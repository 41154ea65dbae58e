"""From a history to its anomalies, numbered as events."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.core.calendar import DAY
from foretell.core.history import History
from foretell.core.task import Task
from foretell.evaluate.anomalies import KINDS, STRICTNESS, Sensitivity
from foretell.evaluate.anomalies.batch import Batch
from foretell.evaluate.anomalies.departures import COLLAPSE, find_departures
from foretell.evaluate.anomalies.seasons import Cycle
from foretell.evaluate.anomalies.shifts import find_shifts
from foretell.evaluate.anomalies.stuck import find_stuck
from foretell.evaluate.effects import KnownEffects

FEWEST_VALUES = 8  # in a series; with fewer, nothing can be called unusual
VALUES_AT_ONCE = 100_000  # larger batches take more memory, and smaller ones more calls
# Series are padded to one of these lengths in each doubling, which sets their windows. So the others in a table
# change nothing, and a fifth of a batch is padding at the most.
LENGTHS_PER_DOUBLING = 4
# Odd values belong together if they are no further apart than so many steps, or within a day, this share of a season.
EVENT_STEPS = 2
EVENT_SEASONS = 1 / 8
_LONGEST_SEASON_OF_EVENTS = 288  # steps; beyond it, that share would join what a reader sees as apart


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Anomalies:
    """Each array has a value for each odd value, in order of series, target and time."""

    tracks: Ints  # `view * targets + target`, of the history that was searched
    ticks: Ints
    actual: Floats
    expected: Floats
    low: Floats
    high: Floats
    scores: Floats  # above 1: how many times as far out as the limit, or as long as the longest usual run
    kinds: Ints  # into KINDS
    events: Ints  # from 1

    def __len__(self) -> int:
        return len(self.ticks)

    @property
    def event_count(self) -> int:
        return int(self.events[-1]) if len(self) else 0

    def take(self, rows: Ints | Bools) -> Anomalies:
        """With the events numbered afresh."""
        taken: dict[str, NDArray[Any]] = {field.name: getattr(self, field.name)[rows] for field in fields(self)}
        _, numbers = np.unique(self.events[rows], return_inverse=True)
        return replace(Anomalies(**taken), events=numbers + 1)

    def spans(self) -> tuple[Ints, Ints]:
        """Each event's first row and its last."""
        numbers = np.arange(1, self.event_count + 1)
        return self.events.searchsorted(numbers), self.events.searchsorted(numbers, side="right") - 1

    def peaks(self) -> Ints:
        """Each event's row with the highest score, the highest first."""
        order = np.argsort(-self.scores, kind="stable")
        _, firsts = np.unique(self.events[order], return_index=True)
        return np.asarray(order[np.sort(firsts)])


def find_anomalies(history: History, task: Task, sensitivity: Sensitivity = "normal") -> Anomalies:
    """In one view of each series. What known columns and holidays explain is expected."""
    effects = KnownEffects.of(history, task)
    single = history.univariate()
    remainder = effects.remainder(history).univariate()
    jobs = [(single.take(tracks), remainder.take(tracks), tracks) for tracks in _batches(single)]
    parts = task.executor.map(partial(_search, STRICTNESS[sensitivity]), jobs)
    found = Anomalies(
        **{field.name: np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Anomalies)}
    )
    found = found.take(np.lexsort((found.ticks, found.tracks)))
    return _described(_with_effects(found, history, effects), history)


def searchable(history: History) -> Bools:
    """Which targets of which views have enough values: (views, targets)."""
    return history.targets().count() >= FEWEST_VALUES


def _padded_lengths(lengths: Ints) -> Ints:
    classes = np.ceil(LENGTHS_PER_DOUBLING * np.log2(np.maximum(lengths, FEWEST_VALUES)))
    return np.asarray(np.ceil(2 ** (classes / LENGTHS_PER_DOUBLING)).astype(np.int64))


def _batches(single: History) -> list[Ints]:
    lengths = _padded_lengths(single.lengths)
    batches: list[Ints] = []
    for length in np.unique(lengths).tolist():
        tracks = np.flatnonzero(lengths == length)
        batches += np.array_split(tracks, min(len(tracks), -(-len(tracks) * length // VALUES_AT_ONCE)))
    return batches


def _periods(history: History) -> list[int]:
    """Its seasons, and the week too where the calendar's two are shorter, as in data by the minute."""
    calendar = history.calendar
    periods = {season for season in history.seasons if season > 1}
    if calendar.dated and history.seasons == calendar.seasons and max(periods, default=0) * calendar.duration == DAY:
        periods.add(calendar.weekdays.count("1") * max(periods))
    return sorted(periods)


def _search(strictness: float, job: tuple[History, History, Ints]) -> Anomalies:
    """One batch. The ranges are those of the remainder, and the events are yet to be numbered."""
    single, remainder, tracks = job
    length = int(_padded_lengths(single.lengths).max())
    ticks = single.cutoffs[:, None] + np.arange(1 - length, 1)
    cycles = [Cycle.of(single.calendar, period, ticks) for period in _periods(single) if 2 * period <= length]
    actual = single.window(length)[..., 0]
    values = remainder.window(length)[..., 0]
    judged = ~np.isnan(values) & searchable(single)

    stuck = find_stuck(Batch(np.where(judged, actual, np.nan), cycles, strictness))
    is_stuck = stuck.scores > 0
    batch = Batch(np.where(judged & ~is_stuck & ~stuck.before_launch, values, np.nan), cycles, strictness)
    departs, ranges = find_departures(batch)
    shifted, shift_ranges = find_shifts(batch, departs)
    is_stuck &= (actual != 0) | (np.abs(ranges.expected) > batch.resolution / 2)  # else nothing was to be expected
    cells = np.nonzero(is_stuck | departs | shifted)
    expected, low, high = (part[cells] for part in shift_ranges.where(shifted, ranges))
    kinds = np.select([is_stuck[cells], shifted[cells]], [KINDS.index("stuck"), KINDS.index("shift")])
    return Anomalies(
        tracks=tracks[cells[0]],
        ticks=ticks[cells],
        actual=actual[cells],
        expected=expected,
        low=low,
        high=high,
        scores=stuck.scores[cells],
        kinds=kinds,
        events=np.zeros_like(kinds),
    )


def _with_effects(found: Anomalies, history: History, effects: KnownEffects) -> Anomalies:
    views, targets = np.divmod(found.tracks, history.width)
    ranges = np.column_stack([found.expected, found.low, found.high])
    expected, low, high = effects.restored(history, views, found.ticks - history.starts[views], targets, ranges).T
    return replace(found, expected=expected, low=low, high=high)


def _described(found: Anomalies, history: History) -> Anomalies:
    """With its scores, kinds and events, and with no range below zero for a series that never is."""
    edges = np.where(found.actual > found.expected, found.high, found.low)
    distances = ratio(np.abs(found.actual - found.expected), np.abs(edges - found.expected))
    floors = np.where(history.never_negative().ravel()[found.tracks], 0, -np.inf)

    is_stuck = found.kinds == KINDS.index("stuck")
    is_shift = found.kinds == KINDS.index("shift")
    collapsed = (found.actual >= 0) & (found.actual < COLLAPSE * found.expected) & (floors == 0)
    cases = {"shift": is_shift, "collapse": collapsed, "stuck": is_stuck, "dip": found.actual < found.expected}
    kinds = np.select(list(cases.values()), [KINDS.index(kind) for kind in cases], KINDS.index("spike"))

    return replace(
        found,
        expected=np.maximum(found.expected, floors),
        low=np.maximum(found.low, floors),
        high=np.maximum(found.high, floors),
        scores=np.where(is_stuck, np.fmax(found.scores, distances), distances),
        kinds=kinds,
        events=_event_numbers(found, history),
    )


def _event_numbers(found: Anomalies, history: History) -> Ints:
    furthest = float(EVENT_STEPS)
    if history.calendar.dated and history.calendar.duration < DAY:
        furthest = max(furthest, EVENT_SEASONS * min(history.season, _LONGEST_SEASON_OF_EVENTS))
    starts = (np.diff(found.ticks, prepend=0) > furthest) | (np.diff(found.tracks, prepend=-1) > 0)
    return np.cumsum(starts)
