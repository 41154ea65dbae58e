"""From times in seconds to the holidays and the features that core/calendar.py gives for ticks."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from foretell.core.calendar import DAY, SATURDAY, SECOND, TRADING_DAYS, Calendar, weekday_of
from foretell.models.windows.encoder import Encoder

# Every fourth year is a leap year from 1901 to 2099, so one cycle's days stand for all of those.
_CYCLE = np.arange("1970", "1974", dtype="M8[D]")
_MONTHS_IN_CYCLE = 48
_MONTH_IN_CYCLE = _CYCLE.astype("M8[M]").astype(np.int64)
_DAY_OF_YEAR = (_CYCLE - _CYCLE.astype("M8[Y]")).astype(np.int64)
_LONGEST_YEAR = 366  # days
HOLIDAY_YEARS = ("2000", "2060")  # the graph holds their holidays; each year more makes it larger and slower


def date_features(calendar: Calendar, encoder: Encoder, times: Int[Array, " rows"]) -> Float[Array, "rows features"]:
    """`times` are seconds since the start of 1970, on the local clock."""
    days, seconds = jnp.divmod(times, DAY // SECOND)
    parts = []
    if encoder.holidays:
        parts.append(_holidays(calendar, days)[:, None])
    if encoder.calendar:
        parts += _calendar_features(calendar, days, seconds.astype(np.float32) / (DAY // SECOND))
    return jnp.concatenate([part.astype(np.float32) for part in parts], axis=-1)


def _calendar_features(calendar: Calendar, days: Array, time_of_day: Array) -> list[Array]:
    cycles, day = jnp.divmod(days, len(_CYCLE))
    if calendar.unit == "month":
        season = calendar.seasons[0]
        months = _MONTHS_IN_CYCLE * cycles + jnp.asarray(_MONTH_IN_CYCLE)[day]
        ticks = (months - calendar.offset) // calendar.every
        return [(ticks % season)[:, None] == np.arange(season)] if season > 1 else []
    time_of_year = (jnp.asarray(_DAY_OF_YEAR, np.float32)[day] + time_of_day) / _LONGEST_YEAR
    parts = [_waves(time_of_year, harmonics=2 if calendar.duration > DAY else 1)]
    if calendar.duration < DAY:
        parts.append(_waves(time_of_day, harmonics=2))
    if calendar.unit != "week":
        weekday = (days[:, None] + weekday_of(_CYCLE[0])) % 7
        parts.append(weekday == np.flatnonzero([day == "1" for day in calendar.weekdays]))
        if calendar.weekdays != TRADING_DAYS:
            parts.append(weekday >= SATURDAY)
    return parts


def _waves(phase: Array, harmonics: int) -> Array:
    angles = 2 * np.pi * phase[:, None] * np.arange(1, harmonics + 1, dtype=np.float32)
    return jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], axis=-1)


def _holidays(calendar: Calendar, days: Array) -> Array:
    """By a table of the periods that have any."""
    if calendar.duration < DAY:
        calendar = Calendar(unit="day", country=calendar.country)
    first, last = calendar.ticks(np.array(HOLIDAY_YEARS, "M8[us]"))
    ticks = np.arange(first, last + 1)
    ticks = ticks[calendar.holidays(ticks) > 0]
    starts, stops = (each.astype(np.int64) for each in calendar.periods(ticks))
    is_within: Any = (days[:, None] >= starts) & (days[:, None] < stops)
    return jnp.where(is_within, calendar.holidays(ticks).astype(np.float32), 0).sum(axis=-1)
