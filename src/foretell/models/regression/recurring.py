"""A first look at daily or finer data, for days that stand out again and again. One that did so once is no season."""

from __future__ import annotations

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foretell.core.arrays import Floats, Ints, observed_mean, observed_median, ratio
from foretell.models.regression.dates import FURTHEST, Almanac, Days, Key

WEEKS = 6  # on each side, whose same weekdays a day is compared with; a rush of a month is still under half of them
LARGEST_SCORE = 6.0  # in standard deviations, so that two wild values among many years do not make a date
# A date's mean deviation, without its largest, must be this many standard errors. The regression then asks for more.
LEAST_SCORE = 3.0
LEAST_OWN_SCORE = 4.0  # where only some series show it
LEAST_SHARE = 0.1  # of the series
MOST_DAYS = 120  # candidates
SHORTEST_RUN = 5  # dates
RUN_SLACK = 4  # days; the first look misses some, most of all at the ends of a long run
HOLIDAY_REACH = 10  # days on each side
MONTH_EDGE = 5  # working days at each end of a month, in which books are closed and wages paid

# The values that are tried, of each way of numbering the days.
NUMBERINGS: dict[Key, range] = {
    "date": range(101, 1232),
    "day of the month": range(1, 32),
    "days left in the month": range(3),
    "working day of the month": range(1, MONTH_EDGE + 1),
    "working days left in the month": range(1, MONTH_EDGE + 1),
    "weekday of the month": range(10, 57),
    "weekday of the year": range(110, 1257),
    "payday": range(1, 32),
    "days from Easter": range(-7, 8),
}


def recurring_days(values: Floats, days: Ints, almanac: Almanac, *, dates: bool) -> list[Days]:
    """Days near holidays and, if asked, dates. Values are (series, time), and `days` their places in the almanac."""
    deviations = _standardised(_daily_deviations(values, days, len(almanac.days)))
    together = _standardised(observed_mean(deviations, axis=0)[None])
    deviations = np.concatenate([together, deviations]) if len(deviations) > 1 else together
    scores: dict[Days, float] = {}
    for key, tried in NUMBERINGS.items() if dates else ():
        found = _scores(deviations, almanac.numbers(key) - tried.start, len(tried))
        scores |= {Days(key, tried[index]): found[index] for index in np.flatnonzero(found > 1)}
    offsets = np.arange(-HOLIDAY_REACH, HOLIDAY_REACH + 1)
    for name, marks in almanac.holidays.items():
        near = np.flatnonzero(marks[HOLIDAY_REACH:-HOLIDAY_REACH])[:, None] + HOLIDAY_REACH + offsets
        found = _scores(deviations[:, near.ravel()], np.tile(offsets + HOLIDAY_REACH, len(near)), len(offsets))
        for offset in offsets[found > 1].tolist():
            scores[Days("holiday", name, offset, offset)] = found[offset + HOLIDAY_REACH]
    return [
        *_runs([days for days in scores if days.key == "date"]),
        *sorted(scores, key=scores.__getitem__)[-MOST_DAYS:],
    ]


def _runs(dates: list[Days]) -> list[Days]:
    """Dates that nearly follow each other as one stretch, with each end tried a few days further out too."""
    year = [int(day[5:7] + day[8:]) for day in np.arange("2001", "2002", dtype="M8[D]").astype(str)]
    found = np.flatnonzero(np.isin(year, [days.value for days in dates]))
    runs = [run for run in np.split(found, np.flatnonzero(np.diff(found) > RUN_SLACK) + 1) if len(run) >= SHORTEST_RUN]
    slack = range(RUN_SLACK)
    return [
        Days("date", year[run[0] - before], 0, int(run[-1] - run[0]) + before + after)
        for run in runs
        if run[-1] - run[0] + 2 * RUN_SLACK < FURTHEST
        for before, after in product(slack, slack)
    ]


def _daily_deviations(values: Floats, days: Ints, count: int) -> Floats:
    """Each day's mean less that of the same weekday around it, over the usual size there: (series, days)."""
    seen = ~np.isnan(values)
    cells = (np.arange(len(values))[:, None] * count + days)[seen]
    size = len(values) * count
    means = ratio(np.bincount(cells, values[seen], size), np.bincount(cells, minlength=size)).reshape(-1, count)
    padded = np.pad(means, ((0, 0), (7 * WEEKS, 7 * WEEKS)), constant_values=np.nan)
    around = sliding_window_view(padded, 14 * WEEKS + 1, axis=1)[..., ::7]
    # A median holds against other events nearby, but says nothing of counts that are mostly zero.
    usual = observed_median(np.delete(around, WEEKS, axis=2))
    level = observed_mean(np.abs(means), axis=1)[:, None]
    deviations = ratio(means - usual, np.abs(usual) + level)
    return np.asarray(deviations - observed_mean(deviations, axis=1)[:, None])


def _standardised(deviations: Floats) -> Floats:
    """In standard deviations, taken once more without the few days that are far out."""
    rough = np.sqrt(observed_mean(deviations**2, axis=1))[:, None]
    size = np.sqrt(observed_mean(np.minimum(deviations**2, (2 * rough) ** 2), axis=1))[:, None]
    return ratio(deviations, size).clip(-LARGEST_SCORE, LARGEST_SCORE)


def _scores(deviations: Floats, groups: Ints, count: int) -> Floats:
    """For each group of days, above 1 if it stands out: in the first row, or in enough of the others."""
    rows, days = np.nonzero(~np.isnan(deviations) & (groups >= 0) & (groups < count))
    cells = rows * count + groups[days]
    values = deviations[rows, days]
    size = len(deviations) * count
    totals = np.bincount(cells, values, size)
    agreeing = values * np.sign(totals)[cells]
    largest = np.zeros(size)
    np.maximum.at(largest, cells, agreeing)
    others = np.maximum(np.bincount(cells, minlength=size) - 1, 0)
    scores = ratio(np.abs(totals) - largest, np.sqrt(others), 0.0).reshape(-1, count)
    if len(scores) == 1:
        return np.asarray(scores[0] / LEAST_SCORE)
    own = np.quantile(scores[1:], 1 - LEAST_SHARE, axis=0, method="higher")
    return np.asarray(np.maximum(scores[0] / LEAST_SCORE, own / LEAST_OWN_SCORE))
