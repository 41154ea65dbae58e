"""The time grid. A tick is a whole number that counts steps on it, the same for every series of a panel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints
from foretell.core.holidays import holidays_between

Unit: TypeAlias = Literal["step", "microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month"]
Times: TypeAlias = NDArray[Any]

SECOND = 1_000_000  # durations are in microseconds
HOUR = 3600 * SECOND
DAY = 24 * HOUR
DURATIONS: dict[Unit, int] = {
    "week": 7 * DAY,
    "day": DAY,
    "hour": HOUR,
    "minute": 60 * SECOND,
    "second": SECOND,
    "millisecond": 1000,
    "microsecond": 1,
}
EVERY_DAY = "1111111"
TRADING_DAYS = "1111100"
MEAN_MONTH = 2_629_746 * SECOND  # over the Gregorian calendar's 400 years
WEEKS_A_YEAR = 52.18
SATURDAY = 5
_MONTH_END = 28  # a month dated on this day or later is dated at its end
_LONG_AGO = 200_000  # weeks before 1970, and so before any data
_LONGEST_DAY = 96  # steps; on a finer grid a whole day is too long for the default horizon
_WEEKDAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_ADJECTIVES = {
    "hour": "hourly",
    "day": "daily",
    "week": "weekly",
    "month": "monthly",
    "quarter": "quarterly",
    "year": "yearly",
    "trading day": "trading days",
    "step": "undated",
}
_HORIZONS = {"hour": 48, "day": 14, "trading day": 10, "open day": 10, "week": 13, "quarter": 8, "year": 6}


@final
@dataclass(frozen=True, kw_only=True)
class Calendar:
    """Turns ticks into times. Every field is a JSON value, so `Calendar(**asdict(c)) == c`."""

    unit: Unit = "step"
    every: int = 1  # units in a step: a quarter is three months
    offset: int = 0  # where tick 0 lies: in steps, or in months or microseconds from the start of 1970
    weekdays: str = EVERY_DAY  # from Monday, with 0 for a day that has no ticks
    per_day: int | None = None  # ticks in a day, from `clock` on, where they do not run round the clock
    clock: int = 0  # microseconds after midnight, for months and for grids that skip days or nights
    day: int = 1  # of the month; 31 is the last of any
    roll: Literal["forward", "backward"] | None = None  # where a month's date goes when it falls on a weekend
    zone: str | None = None
    elapsed: bool = False  # ticks count real time, so that they run evenly through the zone's clock changes
    country: str | None = None  # whose public holidays `holidays` counts

    @property
    def name(self) -> str:
        """The frequency in a user's words, such as "monthly" or "every 15 minutes"."""
        count, noun = self._step
        if count > 1:
            return f"every {count} {noun}s"
        if noun == "open day":
            return f"open days ({_weekday_names(self.weekdays)})"
        return _ADJECTIVES.get(noun, f"every {noun}")

    @property
    def period(self) -> str:
        """One step in a user's words, such as "month" or "trading day"; add an s for several."""
        count, noun = self._step
        return noun if count == 1 or not self.dated else f"{count}-{noun} step"

    @property
    def dated(self) -> bool:
        return self.unit != "step"

    @property
    def duration(self) -> int:
        """The microseconds in a step; for months, on average."""
        return self.every * DURATIONS.get(self.unit, MEAN_MONTH)

    @property
    def seasons(self) -> tuple[int, ...]:
        """The cycles to expect, in steps, the main one first. `(1,)` where there is none."""
        days = self.weekdays.count("1")
        cycles: list[float] = []
        if self.unit == "month":
            cycles = [12 / self.every]
        elif self.unit == "week":
            cycles = [round(WEEKS_A_YEAR / self.every)]
        elif self._skips:
            cycles = [self.per_day or 1, (self.per_day or 1) * days]
        elif self.dated:
            spans = [60 * SECOND, HOUR, DAY, 7 * DAY, 365 * DAY]
            # An hour is a cycle only to data that is too fine to look a day back.
            cycles = [span / self.duration for span in spans if span >= DAY or self.duration * 60 <= span]
        return tuple(dict.fromkeys(int(cycle) for cycle in cycles if cycle > 1 and cycle == int(cycle)))[:2] or (1,)

    @property
    def default_horizon(self) -> int:
        if self.dated and self.duration < DAY and self.period != "hour":
            return max(12, self.seasons[0] if self.seasons[0] <= _LONGEST_DAY else 48)
        return _HORIZONS.get(self.period, 12)

    def times(self, ticks: Ints) -> Times:
        """The time of each tick, in the shape of `ticks`: datetime64 on the local clock, or whole numbers."""
        times = self.instants(ticks)
        if not self.elapsed:
            return times
        import pandas as pd

        local = pd.DatetimeIndex(np.ravel(times), tz="UTC").tz_convert(self.zone).tz_localize(None)
        return local.to_numpy().reshape(np.shape(ticks))

    def instants(self, ticks: Ints) -> Times:
        """As `times`, but in UTC where ticks count elapsed time."""
        ticks = np.asarray(ticks, dtype=np.int64)
        if not self.dated:
            return ticks * self.every + self.offset
        if self.unit == "month":
            months = (ticks * self.every + self.offset).astype("M8[M]")
            last = (months + np.timedelta64(1, "M")).astype("M8[D]") - np.timedelta64(1, "D")
            days = np.minimum(months.astype("M8[D]") + np.asarray(self.day - 1, "m8[D]"), last)
            days = np.busday_offset(days, 0, roll=self.roll) if self.roll else days
            return np.asarray(days + np.timedelta64(self.clock, "us"))
        if self._skips:
            day, slot = np.divmod(ticks, self.per_day or 1)
            days = np.busday_offset(self._first_day, day, weekmask=self.weekdays)
            return np.asarray(days + (self.clock + slot * self.duration).astype("m8[us]"))
        return (ticks * self.duration + self.offset).astype("M8[us]")

    def ticks(self, instants: Times) -> Ints:
        """The inverse of `instants`. A time between two ticks goes to the earlier."""
        if not self.dated:
            return np.asarray((instants - self.offset) // self.every)
        if self.unit == "month":
            return (instants.astype("M8[M]").astype(np.int64) - self.offset) // self.every
        if self._skips:
            per_day = self.per_day or 1
            open_days = np.busday_offset(instants.astype("M8[D]"), 0, roll="backward", weekmask=self.weekdays)
            slots = np.clip(((instants - open_days).astype(np.int64) - self.clock) // self.duration, 0, per_day - 1)
            # NumPy counts backwards from the other end of the interval, so the count starts long before any data.
            long_ago = self._first_day - np.timedelta64(_LONG_AGO, "W")
            days = np.busday_count(long_ago, open_days, weekmask=self.weekdays) - self.weekdays.count("1") * _LONG_AGO
            return np.asarray(days * per_day + slots)
        return (instants.astype("M8[us]", copy=False).view(np.int64) - self.offset) // self.duration

    def label(self, tick: int) -> str:
        """One tick's time as ISO text, no finer than the grid needs."""
        text = str(self.times(np.asarray(tick)))
        if not self.dated:
            return text
        grain = np.gcd(DAY, self.clock)
        if self.unit != "month":
            grain = np.gcd.reduce([grain, self.duration, self.offset])
        for size, pattern in ((DAY, "yyyy-mm-dd"), (60 * SECOND, "yyyy-mm-dd hh:mm"), (SECOND, "yyyy-mm-dd hh:mm:ss")):
            if grain % size == 0:
                return text[: len(pattern)].replace("T", " ")
        return text.replace("T", " ")

    def features(self, ticks: Ints) -> Floats:
        """Weekday, weekend, hour and month, as far as they vary at this frequency: (*ticks.shape, features).

        Every feature lies between -1 and 1, and their number depends on the frequency alone.
        """
        if self.unit in ("step", "month"):
            season = self.seasons[0]
            return np.eye(season)[ticks % season] if season > 1 else np.empty((*ticks.shape, 0))
        times = self.times(ticks)
        days = times.astype("M8[D]")
        time_of_year = (times - times.astype("M8[Y]")) / np.timedelta64(366, "D")
        parts: list[NDArray[Any]] = [waves(time_of_year, harmonics=2 if self.duration > DAY else 1)]
        if self.duration < DAY:
            parts.append(waves((times - days) / np.timedelta64(1, "D"), harmonics=2))
        if self.unit != "week":
            weekday = weekday_of(days)[..., None]
            parts.append(weekday == np.flatnonzero([day == "1" for day in self.weekdays]))
            if self.weekdays != TRADING_DAYS:
                parts.append(weekday >= SATURDAY)
        return np.concatenate(parts, axis=-1)

    @property
    def feature_cycles(self) -> Floats:
        """The steps after which each of the `features` repeats."""
        count = self.features(np.zeros(1, np.int64)).shape[1]
        if self.unit in ("step", "month"):
            return np.full(count, float(self.seasons[0]))
        per_day = self.per_day or DAY / self.duration
        week = per_day * self.weekdays.count("1")
        cycles = [week * WEEKS_A_YEAR] * (4 if self.duration > DAY else 2)
        if self.duration < DAY:
            cycles += [per_day] * 4
        return np.array(cycles + [week] * (count - len(cycles)))

    def periods(self, ticks: Ints) -> tuple[Times, Times]:
        """The first day of each tick's period, and the day after its last."""
        if self.unit != "month":
            starts = self.times(ticks).astype("M8[D]")
            return starts, starts + np.timedelta64(max(1, self.duration // DAY), "D")
        first = ticks * self.every + self.offset
        if self.day >= _MONTH_END:  # a quarter or a year that is dated at a month's end is the one that ends there
            first = first - (self.every - 1)
        return first.astype("M8[M]").astype("M8[D]"), (first + self.every).astype("M8[M]").astype("M8[D]")

    def holidays(self, ticks: Ints) -> Floats:
        """How many of the country's public holidays each tick's period holds, in the shape of `ticks`."""
        if self.country is None or not self.dated or not ticks.size:
            return np.zeros(ticks.shape)
        starts, stops = self.periods(ticks)
        dates = holidays_between(self.country, starts.min(), stops.max()).dates
        return (np.searchsorted(dates, stops) - np.searchsorted(dates, starts)).astype(float)

    @property
    def _skips(self) -> bool:
        return self.weekdays != EVERY_DAY or self.per_day is not None

    @property
    def _first_day(self) -> Any:
        return np.busday_offset("1970-01-01", 0, roll="forward", weekmask=self.weekdays)

    @property
    def _step(self) -> tuple[int, str]:
        if self.unit == "month" and self.every % 12 == 0:
            return self.every // 12, "year"
        if self.unit == "month" and self.every == 3:
            return 1, "quarter"
        if self.unit == "day" and self._skips:
            return self.every, "trading day" if self.weekdays == TRADING_DAYS else "open day"
        return self.every, self.unit


def _weekday_names(weekdays: str) -> str:
    """Such as "Tue, Thu, Sat", or "Sun to Thu" for three days or more in a row."""
    count = weekdays.count("1")
    first = (weekdays * 2).find("1" * count)
    if count > 2 and first >= 0:
        return f"{_WEEKDAY_NAMES[first]} to {_WEEKDAY_NAMES[(first + count - 1) % 7]}"
    return ", ".join(name for name, day in zip(_WEEKDAY_NAMES, weekdays, strict=True) if day == "1")


def weekday_of(times: Times) -> Ints:
    """Monday is 0."""
    return (times.astype("M8[D]").astype(np.int64) + 3) % 7


def waves(phase: Floats, harmonics: int) -> Floats:
    """Fourier terms of a phase from 0 to 1: (*phase.shape, 2 * harmonics)."""
    angles = 2 * np.pi * phase[..., None] * np.arange(1, harmonics + 1)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
