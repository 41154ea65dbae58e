"""Follows each large departure of one series, and says what a model should see of it from each cutoff."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats, observed_mean, ratio
from foretell.core.calendar import DAY, MEAN_MONTH, Calendar
from foretell.models.oddities.departures import LEVEL_LAG, LEVEL_STEPS, Departures

FOREVER = 2**60
LONGEST_EVENT = 2000  # steps, and at most a third of the training part
NORMAL = 0.4  # of the threshold, or under three standard deviations: a value this near is as expected
WANDER_STEPS = 6  # over which the expected value's own variance doubles
LONGEST_ONSET = 2  # steps; with more, the level has already moved with them
RECENT_STEPS = 12  # whose median departure shows whether the series has simply become noisier
RECENT_FACTOR = 6.0  # times that median, which is four standard deviations
RECURRENCE = 0.4  # of an event's size, at the same time of another cycle, makes it a season
LEAST_RECURRENCE = 0.5  # of the threshold, which noise seldom reaches
WEEK = 7
MANY_CYCLES = 4  # from which one match may be chance, and two are asked for
NEVER_A_SEASON = 50.0  # times the usual level; two slips may well lie a week or a year apart
RECURRENCE_DAYS = 8  # by which that time may move, as a feast that keeps its weekday does
# Where a jump tends to last, one at the very end is doubted only from this ratio.
PERSISTENT_RATIO = 1.5
STILL_RATIO = 5.0
EARLY_RATIO = 2.0  # that one of the first values needs, since there a trend cannot be told from a departure
SETTLED = 0.3  # of a shift's size, within which the values after it must stay; growth that runs on is no shift
SETTLED_SHARE = 0.8  # of those values
UNSETTLED_RATIO = 1.8  # nor may they stray from it by more than this, however large it is
SETTLING_STEPS = 32  # after which a shift's size is not measured again
SHIFT_RATIO = 1.3  # a smaller shift is left to the models, which follow it soon enough
# After a larger shift, what came before is dropped, unless the noise and the season have kept their proportions.
NEW_SERIES_RATIO = 8.0
LARGEST_SHIFT = 30.0  # in logs; only a fall to zero is larger
FEWEST_AFTER_LAUNCH = 3
ABRUPT = 0.2  # of the mean since, that its first values must reach; steady growth from zero is one story
FALSE_LAUNCH = 1e-4  # the chance of that many zeros, were they as common as they have been since

Kind: TypeAlias = Literal["one-off", "unconfirmed", "shift", "restart"]


@final
class Edit(NamedTuple):
    """Rows `start` to `stop` are blanked, or for a shift moved by `size`, in views of `shortest` to `longest` rows."""

    kind: Kind
    start: int
    stop: int
    shortest: int
    longest: int
    size: float  # a log ratio, or a difference where the series changes its sign
    confirmed: int = 0  # of a shift or a restart: the steps after which it is taken to last for certain
    level_before: float = 0.0


@final
@dataclass(frozen=True)
class Patience:
    """For how many steps a departure at the end is doubted, before it is taken for a shift.

    These are judgements of how long slips, late feeds and promotions last. Longer waits would delay every true shift.
    """

    steps: int
    confirmed: int  # from which the shift is taken to last for certain
    zeros: int  # longer, since a feed that is late reads as zeros; twice as many confirm them
    cycles: dict[int, int]  # after which an event may recur, and by how many steps it may then be early or late

    @property
    def slips(self) -> bool:
        """Whether the main season may come a step early or late."""
        return bool(next(iter(self.cycles.values()), 0))

    @staticmethod
    def of(calendar: Calendar, seasons: tuple[int, ...]) -> Patience:
        cycles = {season: int(season > WEEK) for season in seasons if season > 1}
        if not calendar.dated or calendar.unit == "week":
            return Patience(steps=2, confirmed=6, zeros=3, cycles=cycles)
        if calendar.unit == "month":
            if calendar.every == 1:
                return Patience(steps=1, confirmed=4, zeros=3, cycles=cycles)
            return Patience(steps=1, confirmed=3, zeros=1, cycles=cycles)
        spans = np.array([RECURRENCE_DAYS * DAY, 12 * MEAN_MONTH], "m8[us]")
        slack, year = calendar.ticks(calendar.instants(np.zeros(1, np.int64)) + spans).tolist()
        day = calendar.per_day or DAY // calendar.duration
        return Patience(steps=3, confirmed=max(10, 3 * day), zeros=max(WEEK, 2 * day), cycles=cycles | {year: slack})


@final
class _Episode(NamedTuple):
    start: int
    onset: int  # the first step past the threshold
    stop: int  # FOREVER or later if it has not ended
    size: float

    def explains(self, onset: int, size: float) -> bool:
        """Whether a later departure is only this one's wake."""
        if onset >= self.stop:  # the level trails, so the return to normal departs from it
            return self.stop - self.start >= LEVEL_LAG
        if onset < self.onset + LEVEL_LAG:
            return True
        # At a new level the noise may be new too.
        return onset < self.onset + 2 * SETTLING_STEPS and size < self.size / 2


@final
class Episodes:
    """Of one row of `Departures`."""

    def __init__(self, values: Floats, found: Departures, row: int, trained: int, patience: Patience) -> None:
        self._values = values
        self._adjusted = found.adjusted[row, : len(values)]
        self._expected = found.expected[row, : len(values)]
        self._season = found.season[row, : len(values)]
        self._departures = self._adjusted - self._expected
        self._threshold = float(found.threshold[row])
        self._drift = float(found.drift[row])
        self._offset = float(found.offset[row])
        self._in_logs = not math.isnan(self._offset)
        self._trained = trained
        self._patience = patience
        self._doubted_from = self._threshold
        if found.still[row]:
            self._doubted_from = max(self._threshold, self._size_of(STILL_RATIO))
        elif found.persistent[row]:
            self._doubted_from = max(self._threshold, self._size_of(PERSISTENT_RATIO))

    def edits(self) -> list[Edit]:
        edits: list[Edit] = []
        earlier: list[_Episode] = []
        for onset in np.flatnonzero(np.abs(self._departures) > self._threshold).tolist():
            size = abs(float(self._departures[onset]))
            earlier = [episode for episode in earlier if onset < episode.stop + LEVEL_LAG]
            if any(episode.explains(onset, size) for episode in earlier) or self._is_usual(onset):
                continue
            start = self._start(onset)
            excess = self._excess(start)
            stop = start + self._length(excess, onset - start)
            if not self._recurs(onset):
                # What began inside an event is part of it, once that is seen to be over.
                enclosing = min((episode.stop for episode in earlier if episode.stop > onset), default=FOREVER)
                own = self._edits_of(start, onset, stop, excess)
                edits += [edit._replace(longest=min(edit.longest, enclosing)) for edit in own]
            earlier.append(_Episode(start, onset, stop, size))
        return [edit for edit in edits if edit.shortest <= edit.longest]

    def _edits_of(self, start: int, onset: int, stop: int, excess: Floats) -> list[Edit]:
        size = float(excess[onset - start])
        doubted_until = min(self._doubted_until(start), stop)
        edits = []
        if abs(size) > self._doubted_from:
            edits.append(Edit("unconfirmed", start, doubted_until, onset + 1, doubted_until, size))
        if stop < FOREVER:
            edits.append(Edit("one-off", start, stop, stop + 1, FOREVER, size))
        shortest = max(doubted_until, onset + 1) + 1
        while shortest <= min(stop, len(self._values)):
            count = shortest - start
            if count >= SETTLING_STEPS:
                return edits + self._shift(start, excess[:count], shortest, min(self._faded(start, size), stop))
            longest = min(start + 2 * count - 1, stop)
            edits += self._shift(start, excess[:count], shortest, longest)
            shortest = longest + 1
        return edits

    def _faded(self, start: int, size: float) -> int:
        """The step at which the level has crept half of the way back, after which the shift was no lasting one."""
        first = start + SETTLING_STEPS
        back = np.flatnonzero((self._expected[first:] - self._expected[start]) / size < 0.5)
        return first + int(back[0]) if len(back) else FOREVER

    def _doubted_until(self, start: int) -> int:
        """The longest view in which the departure is doubted. Each further zero adds a step, up to a limit."""
        following = self._values[start : start + self._patience.zeros]
        zeros = int(np.cumprod(~(np.abs(following) > 0)).sum())
        return start + max(self._patience.steps, zeros)

    def _shift(self, start: int, excess: Floats, shortest: int, longest: int) -> list[Edit]:
        """The one edit that follows these first values to their new level, or none if they have not settled."""
        seen = ~np.isnan(excess)
        if seen.sum() < 2:
            return []
        size = float(np.median(excess[seen]))
        values = self._values[start : start + len(excess)][seen]
        level_before = float(np.nan_to_num(observed_mean(self._values[max(start - WEEK, 0) : start])))
        edit = Edit("shift", 0, start, shortest, longest, size, self._patience.confirmed, level_before)
        if not values.any():
            return [edit._replace(kind="restart", confirmed=2 * self._patience.zeros)]
        settled = np.quantile(np.abs(excess[seen] - size), SETTLED_SHARE) < SETTLED * abs(size)
        if not settled or abs(size) < max(self._threshold, self._size_of(SHIFT_RATIO)):
            return []
        if not self._in_logs:
            return [edit]
        # Without the offset, which would hide a change of units to a thousandth.
        expected = (values + self._offset) / np.exp(excess[seen]) - self._offset
        logs = np.log(np.maximum(ratio(values, expected, 0.0), 1e-300))
        size = float(np.median(logs))
        scatter = np.quantile(np.abs(logs - size), SETTLED_SHARE)
        if scatter > max(math.log(UNSETTLED_RATIO), self._threshold):  # such as a total that starts each year from zero
            return []
        in_character = scatter < self._threshold and abs(size) < LARGEST_SHIFT
        is_new = abs(size) > math.log(NEW_SERIES_RATIO) and not in_character
        return [edit._replace(kind="restart" if is_new else "shift", size=size)]

    def _size_of(self, factor: float) -> float:
        """Ratios mean nothing to a series that changes its sign."""
        return math.log(factor) if self._in_logs else 0.0

    def _is_usual(self, onset: int) -> bool:
        """Whether it is a start, the season's peak a step early or late, or the series has grown noisier."""
        if onset < LEVEL_STEPS and abs(self._departures[onset]) < self._size_of(EARLY_RATIO):
            return True
        beside = self._season[max(onset - 1, 0) : onset + 2] - self._season[onset]
        if self._patience.slips and (np.abs(self._departures[onset] - beside) < NORMAL * self._threshold).any():
            return True
        recent = np.abs(self._departures[max(onset - RECENT_STEPS, 0) : onset])
        recent = recent[~np.isnan(recent)]
        return len(recent) > LEVEL_STEPS and abs(self._departures[onset]) < RECENT_FACTOR * np.median(recent)

    def _start(self, onset: int) -> int:
        """An event may take a step or two to reach the threshold."""
        sign = np.sign(self._departures[onset])
        start = onset
        while start > max(onset - LONGEST_ONSET, 0) and sign * self._departures[start - 1] > NORMAL * self._threshold:
            start -= 1
        return start

    def _excess(self, start: int) -> Floats:
        """Each value from the start on, less what was expected just before the start."""
        values = self._adjusted[start : start + max(min(self._trained // 3, LONGEST_EVENT), 2 * SETTLING_STEPS)]
        return np.asarray(values - self._expected[start] - self._drift * np.arange(len(values)))

    def _length(self, excess: Floats, onset: int) -> int:
        """The steps until a value is as expected again. FOREVER if none is, in the time that an event may take."""
        excess = excess[: max(self._trained // 3, LEVEL_STEPS)] * np.sign(excess[onset])
        steps = np.arange(len(excess))
        tolerance = np.minimum(NORMAL * self._threshold * np.sqrt(1 + steps / WANDER_STEPS), excess[onset] / 2)
        back = np.flatnonzero((excess < tolerance) & (steps > onset))
        return int(back[0]) if len(back) else FOREVER

    def _recurs(self, onset: int) -> bool:
        """Whether it came at this time in earlier cycles, or in later ones within the training part."""
        size = self._departures[onset]
        if self._in_logs and size > math.log(NEVER_A_SEASON):
            return False
        least = max(RECURRENCE * abs(size), LEAST_RECURRENCE * self._threshold)
        known = np.sign(size) * self._departures[: max(self._trained, onset)]
        for cycle, slack in self._patience.cycles.items():
            times = onset + cycle * np.array([-2, -1, 1, 2])
            matches = sum((known[max(time - slack, 0) : max(time + slack + 1, 0)] > least).any() for time in times)
            if matches >= (2 if len(known) >= MANY_CYCLES * cycle else 1):
                return True
        return False


def launch_edits(values: Floats) -> list[Edit]:
    """Blanks the zeros before a series' first sale, from those cutoffs at which they are too many to be chance."""
    seen = ~np.isnan(values)
    first = int(np.argmax(seen & (values != 0)))
    before = int(seen[:first].sum())
    after = np.cumsum(seen[first:])
    zeros = np.cumsum(values[first:] == 0)
    log_factorials = np.concatenate([[0], np.cumsum(np.log(np.arange(1, len(values) + 3)))])
    # The beta-binomial chance of that many zeros in a row, under a flat prior on their share.
    log_chance = (
        log_factorials[zeros + before]
        - log_factorials[zeros]
        + log_factorials[after + 1]
        - log_factorials[after + before + 1]
    )
    sales = after - zeros
    means = np.nancumsum(np.abs(values[first:])) / after.clip(1)
    abrupt = means[min(FEWEST_AFTER_LAUNCH, len(means)) - 1] >= ABRUPT * means
    launched = (log_chance < math.log(FALSE_LAUNCH)) & (sales >= np.maximum(FEWEST_AFTER_LAUNCH, zeros)) & abrupt
    edges = first + 1 + np.flatnonzero(np.diff(launched, prepend=False, append=False))
    return [Edit("restart", 0, first, int(begin), int(end) - 1, math.inf) for begin, end in edges.reshape(-1, 2)]
