"""Whether series run side by side, and if so which of them are late and which have ended."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.calendar import DAY, Calendar

# Any series may be this late. More would forecast shops that have closed, and less would leave out ones slow to report.
_LATE_STEPS = 3
_LATE_TIME = 14 * DAY  # if that is more,
_LATE_SHARE = 0.25  # but no more than this share of the table's span
# A series that has been silent before, as a slow seller or a summer shop is, may be so for longer.
_TIMES_LONGEST_GAP = 2
_SPARSE_SHARE = 0.02  # of the steps within the series; with more gaps than this, a short series may be a slow seller
_LEAST_CHANCE = 1e-4  # small, since a table may have thousands of slow sellers
# What shows an end to be common. Less would leave out series of other periods, and more would forecast ended ones.
_TIMES_OTHERS = 2  # as many series reach it as stop around any other time
_LEAST_SHARE = 0.5  # of all the series
_LEAST_SHARE_IF_PASSED = 2 / 3  # where some run on far beyond it
_BEYOND_CHANCE = 5  # series; so many need no such share


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Activity:
    """When the series have values. Each array has one number for each series."""

    firsts: Ints  # the tick of the first value
    lasts: Ints
    counts: Ints
    longest_gaps: Ints  # in steps

    @staticmethod
    def of(series: Ints, ticks: Ints) -> Activity:
        """From the rows that have a value, sorted by series and tick."""
        starts = np.append(0, np.flatnonzero(series[1:] != series[:-1]) + 1)
        counts = np.diff(starts, append=len(series))
        firsts = ticks[starts]
        lasts = ticks[starts + counts - 1]
        longest_gaps = np.zeros_like(counts)
        if (lasts - firsts >= counts).any():
            waits = np.diff(ticks, prepend=0)
            waits[starts] = 1
            longest_gaps = np.maximum.reduceat(waits, starts) - 1
        return Activity(firsts=firsts, lasts=lasts, counts=counts, longest_gaps=longest_gaps)

    @staticmethod
    def joined(parts: Sequence[Activity]) -> Activity:
        names = [field.name for field in fields(Activity)]
        return Activity(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})

    def take(self, series: Ints) -> Activity:
        return Activity(**{field.name: getattr(self, field.name)[series] for field in fields(Activity)})

    @property
    def spans(self) -> Ints:
        return self.lasts - self.firsts + 1


@final
@dataclass(frozen=True, eq=False)
class Endings:
    origins: Ints  # (series,) the tick after which its forecast starts
    ended: Bools  # (series,)


@final
@dataclass(frozen=True, kw_only=True)
class _CommonEnd:
    usual: int  # the tick by which a series is late
    tick: int  # that of the last value, which a few series may have a little after the usual one
    start: int  # of the first series that goes on to here
    slack: int  # steps by which any series may be late
    is_sparse: bool

    def beside(self, activity: Activity) -> Bools:
        """The series that neither end before those that go on to here begin, nor run far ahead of them."""
        return (activity.lasts >= self.start) & (activity.lasts <= self.tick)

    def silent(self, activity: Activity) -> Bools:
        """The series that have had no value for longer than their habit explains."""
        patience: Floats = np.maximum(_TIMES_LONGEST_GAP * activity.longest_gaps, float(self.slack))
        if self.is_sparse:
            patience = np.maximum(patience, _silence_by_chance(activity))
        return self.usual - activity.lasts > patience


def side_by_side(activity: Activity, calendar: Calendar, among: Activity | None = None) -> Endings | None:
    """None if the series cover different periods. `among` stands for the whole table, where these are a part of it."""
    common = _common_end(among or activity, calendar)
    if common is None:
        return None
    beside = common.beside(activity)
    return Endings(np.where(beside, common.tick, activity.lasts), beside & common.silent(activity))


def judged_alike(activity: Activity, sample: Activity, calendar: Calendar) -> bool:
    """Whether a sample of the series gives them all the endings that they give themselves."""
    own = side_by_side(activity, calendar)
    by_sample = side_by_side(activity, calendar, sample)
    if own is None or by_sample is None:
        return own is by_sample
    return np.array_equal(own.origins, by_sample.origins) and np.array_equal(own.ended, by_sample.ended)


def _common_end(activity: Activity, calendar: Calendar) -> _CommonEnd | None:
    """At the last value, or else where most series end, as when one runs ahead of the others."""
    ends = np.sort(activity.lasts)
    span = int(ends[-1] - activity.firsts.min())
    slack = max(_LATE_STEPS, int(min(_LATE_TIME / calendar.duration, _LATE_SHARE * span)))
    is_sparse = bool(activity.counts.sum() < (1 - _SPARSE_SHARE) * activity.spans.sum())
    crowds = _crowds(ends, slack)
    for usual in (ends[crowds == crowds.max()][-1], ends[-1]):
        tick = ends[ends <= usual + slack][-1]
        near = np.abs(activity.lasts - usual) <= slack
        start = activity.firsts[near].min()
        common = _CommonEnd(usual=int(usual), tick=int(tick), start=int(start), slack=slack, is_sparse=is_sparse)
        if _is_shared(common, activity):
            return common
    return None


def _is_shared(common: _CommonEnd, activity: Activity) -> bool:
    live = common.beside(activity) & ~common.silent(activity)
    ahead = (activity.lasts > common.tick).sum()
    others = _crowds(np.sort(activity.lasts[~live]), common.slack).max(initial=ahead)
    least_share = _LEAST_SHARE_IF_PASSED if ahead else _LEAST_SHARE
    return bool(live.sum() >= max(_TIMES_OTHERS * others, min(least_share * len(live), _BEYOND_CHANCE)))


def _crowds(ends: Ints, slack: int) -> Ints:
    """For each of these sorted ticks, how many lie at it or up to `slack` steps before."""
    return np.searchsorted(ends, ends, side="right") - np.searchsorted(ends, ends - slack)


def _silence_by_chance(activity: Activity) -> Floats:
    """Values at random times all miss the last `silence` steps with chance (span / (span + silence)) ** (count - 1)."""
    after_first = activity.counts - 1
    silence = activity.spans * (_LEAST_CHANCE ** (-1 / np.maximum(after_first, 1)) - 1)
    return np.where(after_first > 0, silence, np.inf)
