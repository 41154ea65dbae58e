"""Known-ahead columns that the dates alone give."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import DAY, Calendar
from foretell.core.history import History
from foretell.core.panel import Column

MONTH_DAYS = ("last", *(str(day) for day in range(1, 31)))


def month_days(calendar: Calendar, ticks: Ints) -> Ints:
    """Each tick's index in MONTH_DAYS."""
    days = calendar.times(ticks).astype("M8[D]")
    months = days.astype("M8[M]")
    last = (days + np.timedelta64(1, "D")).astype("M8[M]") > months
    return np.where(last, 0, (days - months).astype(np.int64) + 1)


def with_dates(history: History, horizon: int, days_of_month: bool) -> History:
    """Each holiday under its own name, since Christmas is not like the rest, and if asked the day of the month."""
    calendar = history.calendar

    def holiday(ticks: Ints) -> tuple[Column, Floats]:
        names, codes = np.unique(calendar.holiday_names(ticks), return_inverse=True)
        return Column("the holiday", tuple(names.tolist())), codes.astype(float)

    def day(ticks: Ints) -> tuple[Column, Floats]:
        return Column("the day of the month", MONTH_DAYS), month_days(calendar, ticks).astype(float)

    if calendar.dated and calendar.country and calendar.duration <= 7 * DAY:
        history = history.with_known(holiday, horizon)
    return history.with_known(day, horizon) if calendar.dated and days_of_month else history
