"""The terms that are tried: plain effects first, then the shapes of those that matter, and then their products.

Each comes with the squared t-statistic that it must pass. That rises with the log of how many like it are tried, so
that about as few get in by chance among a thousand as among two (Foster and George, 1994).
"""

from __future__ import annotations

from itertools import combinations, product
from typing import TypeAlias

import numpy as np

from foretell.core.arrays import Floats, even_indices
from foretell.core.calendar import DAY
from foretell.models.regression.dates import ANY_HOLIDAY, Days
from foretell.models.regression.recurring import recurring_days
from foretell.models.regression.terms import OfCalendar, OfColumn, Rows, Term, columns_of
from foretell.models.windows.encoder import commonest_categories

Candidates: TypeAlias = dict[Term, float]

LONE_THRESHOLD = 4.0  # two standard errors, for a candidate that is the only one of its kind
UNLIKELY = 10  # candidates, as which one counts that nobody asked for and that is seldom there
DATES_TRIED = 400  # about how many the first look chooses its days from
SHAPES_TRIED = 3  # as what a column's bends and delays count, since they are so alike
MOST_SHAPED = 8  # columns whose bends and delays are tried
MOST_MULTIPLIED = 10  # terms whose products are tried
FEW_COLUMNS = 6  # with no more, every pair is tried, since two may matter only together
KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles of a column
KNOT_SAMPLE = 4096
# Where the run-up to a holiday, or a stop around it, may start and end, in days from it.
WINDOW_STARTS = (-21, -14, -10, -7, -4, -2, -1, 0, 1)
WINDOW_ENDS = (-1, 0, 1, 2, 3, 4, 6, 8, 10, 14, 21)
WEEKLY_REACH = 14  # days from a holiday; a week may be dated at either end, so a neighbour may feel it
WINDOWS_TRIED = 8  # as what a holiday's windows count, since they overlap
FEWEST_YEARS = 2  # in which a holiday came, for the days around it to be tried
MOVING = 4  # days between its earliest and latest date; one that moves less stays in its month, and is a season
LONGEST_PERIOD = 100 * DAY  # beyond a quarter, every step holds the same days


def first_candidates(rows: Rows, values: Floats, *, dates: bool) -> Candidates:
    """Values are (series, time). `dates` asks for the date's own effects."""
    lines: list[Term] = []
    variants: list[Term] = []
    for name, column in rows.columns.items():
        labels = commonest_categories(column, rows.raw(name))
        if labels is not None:
            lines += [(OfColumn(name, "equals", label),) for label in labels]
            continue
        lines.append((OfColumn(name, "line"),))
        variants += [(OfColumn(name, "earlier", steps),) for steps in (1, 3)]
        if len(_knots(rows, name)):
            variants.append((OfColumn(name, "distance"),))
        if (np.isnan(rows.raw(name)) & ~np.isnan(values.ravel())).any():
            variants += [(OfColumn(name, "blank"),), (OfColumn(name, "given"),)]
    pairs = _products(lines) if len(rows.columns) <= FEW_COLUMNS and len(lines) <= 2 * FEW_COLUMNS else []
    days = _days(rows, values, dates)
    return days | _family(pairs, strict=True) | _family(variants, strict=True) | _family(lines)


def seasonal_candidates(rows: Rows, followed: tuple[int, ...]) -> Candidates:
    """The calendar's cycles, but for those that the model of the remainder follows by itself."""
    cycles = rows.calendar.feature_cycles
    missed = [factor for factor in _calendar_factors(rows, cycles=2) if round(cycles[factor.feature]) not in followed]
    return _family([(factor,) for factor in missed])


def is_exploratory(term: Term) -> bool:
    """Whether it is a bend or a product. Those can be shaped to fit any few days, so they must hold on many."""
    return len(term) > 1 or (isinstance(term[0], OfColumn) and term[0].shape.endswith(("above", "below")))


def shapes(rows: Rows, chosen: list[Term]) -> Candidates:
    """Bends and delays of the numbers among the terms chosen, which come strongest first."""
    names = dict.fromkeys(name for term in chosen for name in columns_of(term))
    numbers = [name for name in names if rows.columns[name].categories is None]
    candidates: Candidates = {}
    for name in numbers[:MOST_SHAPED]:
        factors = [OfColumn(name, "earlier", steps) for steps in _delays(rows)]
        for knot in _knots(rows, name).tolist():
            factors += [OfColumn(name, shape, knot) for shape in ("above", "below", "squared above", "squared below")]
        candidates |= {(factor,): threshold(SHAPES_TRIED) for factor in factors}
    return candidates


def interactions(rows: Rows, chosen: list[Term]) -> Candidates:
    """Products of the strongest terms with each other, and with the time of day, week and year."""
    plain = [term for term in chosen if _is_widespread(term)][:MOST_MULTIPLIED]
    modulated: list[Term] = []
    if rows.calendar.dated and rows.calendar.duration <= 7 * DAY:
        modulated = [(*term, factor) for term, factor in product(plain, _calendar_factors(rows, cycles=1))]
    return _family([*_products(plain), *modulated])


def _days(rows: Rows, values: Floats, dates: bool) -> Candidates:
    calendar = rows.calendar
    if not calendar.dated or calendar.duration > LONGEST_PERIOD or not (dates or calendar.country):
        return {}
    names = list(rows.almanac.holidays)
    holidays = _family([(Days("holiday", name),) for name in names])
    if names:
        holidays[(Days("holiday", ANY_HOLIDAY),)] = LONE_THRESHOLD
    if calendar.duration <= DAY:
        found = recurring_days(values, rows.days.reshape(values.shape), rows.almanac, dates=dates)
        return {(days,): threshold(DATES_TRIED) for days in found} | holidays

    if calendar.unit == "month":
        windows = [(first, last) for first, last in product(WINDOW_STARTS, WINDOW_ENDS) if first <= last]
        counts = [Days("any", 0), Days("working", 1), *(Days("weekday", weekday) for weekday in range(7))]
    else:
        windows = [(offset, offset) for offset in range(-WEEKLY_REACH, WEEKLY_REACH + 1)]
        counts = [Days("day of the month", day) for day in (1, 5, 10, 15, 20, 25)] + [Days("days left in the month", 0)]
    recurring = [name for name in names if name != ANY_HOLIDAY and _has_windows(rows, name)]
    near: list[Term] = [(Days("holiday", name, *window),) for name in recurring for window in windows]
    counted: list[Term] = [(days,) for days in counts] if dates else []
    return holidays | dict.fromkeys(near, threshold(WINDOWS_TRIED * len(recurring))) | _family(counted, strict=True)


def _has_windows(rows: Rows, holiday: str) -> bool:
    days = rows.almanac.days[rows.almanac.holidays[holiday]]
    years, first = np.unique(days.astype("M8[Y]"), return_index=True)
    if len(years) < FEWEST_YEARS:
        return False
    return rows.calendar.unit != "month" or np.ptp((days[first] - years).astype(np.int64)) >= MOVING


def _is_widespread(term: Term) -> bool:
    """A single date recurs too seldom to show how its effect varies."""
    factor, *others = term
    if others:
        return False
    return isinstance(factor, OfColumn) or (isinstance(factor, Days) and factor.value == ANY_HOLIDAY)


def _products(terms: list[Term]) -> list[Term]:
    pairs = combinations(terms, 2)
    return [(*one, *other) for one, other in pairs if columns_of(one) != columns_of(other)]


def _calendar_factors(rows: Rows, cycles: int) -> list[OfCalendar]:
    """Those that have come round this many times."""
    repeated = cycles * rows.calendar.feature_cycles <= rows.known.lengths.max()
    return [OfCalendar(feature) for feature in np.flatnonzero(repeated).tolist()]


def _delays(rows: Rows) -> list[int]:
    """Steps over which an effect may build up, as heat does in a building."""
    calendar = rows.calendar
    day = calendar.seasons[0] if calendar.dated and calendar.duration < DAY else 1
    return sorted({1, 2, 3, 7, max(day // 4, 1), day, 3 * day})


def _knots(rows: Rows, name: str) -> Floats:
    """None for a column of two values, through which every curve is a line."""
    values = rows.standard(name)
    values = values[~np.isnan(values)]
    values = values[even_indices(len(values), KNOT_SAMPLE)]
    if len(np.unique(values)) <= 2:
        return np.zeros(0)
    return np.unique(np.quantile(values, KNOTS).round(3))


def _family(terms: list[Term], *, strict: bool = False) -> Candidates:
    return dict.fromkeys(terms, threshold(len(terms) * (UNLIKELY if strict else 1)))


def threshold(tried: int) -> float:
    return LONE_THRESHOLD + 2 * float(np.log(max(tried, 1)))
