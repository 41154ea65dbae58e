"""The terms of the regression. Each is a product of factors, and is saved as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, fenced, first_positive, observed_mean, ratio
from foretell.core.arrays.ragged import Ragged, offsets_of
from foretell.core.history import History
from foretell.models.regression.dates import Almanac, Days

# How far past the range seen an effect goes on, as a share of that range. A bend is known from few rows, so it is
# trusted only a little way; a straight line is trusted further.
BEND_REACH = 0.15
LINE_REACH = 1.0

# These words are part of the saved format.
Shape: TypeAlias = Literal[
    "line",
    "given",  # the value where there is one, and 0 in a blank
    "blank",
    "equals",  # a category's label, or a number in the user's units
    "distance",  # from the mean
    "above",  # how far it lies above a knot
    "below",
    "squared above",
    "squared below",
    "earlier",  # the mean of that many steps before
]


@final
class OfColumn(NamedTuple):
    column: str
    shape: Shape
    parameter: float | str = 0


@final
class OfCalendar(NamedTuple):
    feature: int  # of `Calendar.features`


Factor: TypeAlias = OfColumn | OfCalendar | Days
Term: TypeAlias = tuple[Factor, ...]
_KINDS: dict[str, Any] = {"column": OfColumn, "calendar": OfCalendar, "days": Days}


def term_state(term: Term) -> list[Any]:
    names = {kind: name for name, kind in _KINDS.items()}
    return [[names[type(factor)], *factor] for factor in term]


def restored_term(state: list[Any]) -> Term:
    return tuple(_KINDS[name](*fields) for name, *fields in state)


def columns_of(term: Term) -> list[str]:
    return [factor.column for factor in term if isinstance(factor, OfColumn)]


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Scaling:
    """Standardises the known columns. Every array has a value for each.

    A column that differs more between series than within them, as prices do between products, is measured from each
    series' own mean: as a share of it if the column is positive. Any other, such as a temperature, has one scale.
    """

    own: Bools
    relative: Bools
    centre: Floats
    unit: Floats
    low: Floats  # the range seen, once standardised
    high: Floats
    persistence: Floats  # the correlation from one step to the next, by which a blank fades to the mean

    @staticmethod
    def learn(history: History) -> Scaling:
        known = history.known()
        if known.values.size:
            known = known.with_values(fenced(known.values.T).T)
        means = known.mean()
        centre = np.nan_to_num(observed_mean(means, axis=0))
        between = observed_mean((means - centre) ** 2, axis=0)
        own = between > observed_mean(known.std() ** 2, axis=0)
        relative = own & (np.fmin.reduce(known.values, axis=0) > 0)
        centred = known.with_values(_centred(known, np.where(own, means, centre), relative))
        variance = observed_mean(centred.values**2, axis=0)
        unit = first_positive(np.sqrt(variance), 1.0)
        change = observed_mean(centred.differences(1).values ** 2, axis=0)
        return Scaling(
            own=own,
            relative=relative,
            centre=centre,
            unit=unit,
            low=np.nan_to_num(np.fmin.reduce(centred.values, axis=0)) / unit,
            high=np.nan_to_num(np.fmax.reduce(centred.values, axis=0)) / unit,
            persistence=np.nan_to_num(1 - ratio(change, 2 * variance)).clip(0, 1),
        )

    def standardised(self, known: Ragged, history: History) -> Floats:
        """`known` has rows of each view of the history."""
        centres = np.broadcast_to(self.centre, (len(history), len(self.centre)))
        if self.own.any():
            training, index = history.training()
            means = training.known().mean()[index]
            centres = np.where(self.own & ~np.isnan(means), means, centres)
        return np.asarray(_centred(known, centres, self.relative) / self.unit)


def _centred(known: Ragged, centres: Floats, relative: Bools) -> Floats:
    divisors = first_positive(np.where(relative, centres, 1.0), 1.0)
    return np.asarray((known.values - known.per_row(centres)) / known.per_row(divisors))


@final
class Rows:
    """Evaluates terms from `back` rows before each view's cutoff to `ahead` after it, one view after another."""

    def __init__(self, history: History, scaling: Scaling, back: Ints | int, ahead: int) -> None:
        self.known = history.known_around_cutoff(back, ahead)
        self.calendar = history.calendar
        self.columns = {column.name: column for column in history.schema.known}
        self._places = {name: place for place, name in enumerate(self.columns)}
        self._scaling = scaling
        self._standard = scaling.standardised(self.known, history)
        self._filled: dict[str, Floats] = {}
        ticks = self.known.positions() + self.known.per_row(history.cutoffs + 1 - back)
        self._ticks, self._tick_of_row = np.unique(ticks, return_inverse=True)

    def __len__(self) -> int:
        return len(self._tick_of_row)

    @cached_property
    def almanac(self) -> Almanac:
        return Almanac(self.calendar, self._ticks)

    @property
    def days(self) -> Ints:
        """Each row's first day in the almanac."""
        return self.almanac.starts[self._tick_of_row]

    @cached_property
    def calendar_features(self) -> Floats:
        return self.calendar.features(self._ticks)

    def raw(self, column: str) -> Floats:
        return self.known.values[:, self._places[column]]

    def standard(self, column: str) -> Floats:
        """With NaN in its blanks."""
        return self._standard[:, self._places[column]]

    def term(self, term: Term) -> Floats:
        product = np.ones(len(self), np.float32)
        for factor in term:
            product *= self.factor(factor)
        return product

    def factor(self, factor: Factor) -> Floats | Bools:
        if isinstance(factor, Days):
            return self.almanac.count(factor)[self._tick_of_row]
        if isinstance(factor, OfCalendar):
            return np.asarray(self.calendar_features[self._tick_of_row, factor.feature])
        raw = self.raw(factor.column)
        if factor.shape == "blank":
            return np.asarray(np.isnan(raw))
        if factor.shape == "equals":
            return np.asarray(raw == self._code(factor))
        return self._response(factor)

    def _code(self, factor: OfColumn) -> float:
        categories = self.columns[factor.column].categories
        if categories is None:
            return float(factor.parameter)
        return categories.index(factor.parameter) if factor.parameter in categories else -1

    def _response(self, factor: OfColumn) -> Floats:
        name, shape, _ = factor
        parameter = float(factor.parameter)
        if shape == "line":
            return self._within_reach(name, LINE_REACH)
        if shape == "given":
            return np.where(np.isnan(self.raw(name)), 0, self._within_reach(name, LINE_REACH))
        if shape == "earlier":
            return self._earlier_mean(self._within_reach(name, LINE_REACH), int(parameter))
        distance = self._within_reach(name, BEND_REACH) - parameter
        if shape == "distance":
            return np.asarray(np.abs(distance))
        hinge = np.maximum(distance if shape.endswith("above") else -distance, 0)
        return np.asarray(hinge**2 if shape.startswith("squared") else hinge)

    def _within_reach(self, column: str, reach: float) -> Floats:
        low = self._scaling.low[self._places[column]]
        high = self._scaling.high[self._places[column]]
        if column not in self._filled:
            self._filled[column] = self._faded(column)
        return np.asarray(self._filled[column].clip(low - reach * (high - low), high + reach * (high - low)))

    def _faded(self, column: str) -> Floats:
        """A blank holds the value before it, faded toward the mean."""
        values = self.standard(column)
        blank = np.isnan(values)
        if not blank.any():
            return values
        index = np.arange(len(values))
        last = np.maximum.accumulate(np.where(blank, -1, index))
        age = index - last
        faded = values[last] * self._scaling.persistence[self._places[column]] ** age
        return np.where(age <= self.known.positions(), faded, 0)

    def _earlier_mean(self, values: Floats, steps: int) -> Floats:
        # Whole numbers add up exactly, so that one series' values leave no rounding error in the next one's sums.
        resolution = 2.0**20
        totals = offsets_of(np.round(values * resolution).astype(np.int64))
        index = np.arange(len(values))
        counts = np.minimum(self.known.positions(), steps)
        return np.where(counts > 0, ratio(totals[index] - totals[index - counts], counts * resolution), values)
