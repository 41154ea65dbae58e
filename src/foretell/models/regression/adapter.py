"""A fitted regression: it takes its effects out of a history, and puts them into the forecast."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio
from foretell.core.arrays.ragged import Ragged
from foretell.core.forecast import SCORES, Forecast
from foretell.core.history import History
from foretell.core.model import State
from foretell.core.text.names import NameIndex
from foretell.models.regression.estimation import additive_units, multipliers_of
from foretell.models.regression.gates import shut_rows
from foretell.models.regression.terms import Rows, Scaling, Term, columns_of, restored_term, term_state
from foretell.models.wrappers import Adapted

FAINT = 0.1  # a value that effects multiply by less says little of the level, and is left out as a closed day is
SMALL_COUNTS = 10.0  # a mean below which whole values are taken for counts of chance events
COUNT_STEPS = 60  # in which they are seen to be whole
UNIT_STEPS = 2000  # of a series, to size the effects that add
RESCALED = 3.0  # a series that has grown or shrunk by more has new units, and so do its effects


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Regression:
    """Each target of each series counts as a series. Arrays have a row for each of `names`, and one for any other."""

    scaling: Scaling
    names: list[str]
    multiplies: bool
    terms: list[Term]
    means: Floats  # (terms,)
    weights: Floats  # (names + 1, terms) on the log of a multiplier, or else in `units`
    units: Floats  # (names,)
    gates: list[Term]
    gated: Bools  # (names + 1, gates)
    steps: int = 0  # in the typical series that it learned from; 0 in a model saved without that

    @property
    def columns(self) -> frozenset[str]:
        """The known columns that have an effect."""
        return frozenset(name for term in (*self.terms, *self.gates) for name in columns_of(term))

    def adapt(self, history: History, horizon: int) -> Adapted:
        if not (self.terms or self.gates):
            return Adapted(history)
        latest, index = history.latest(whole_training=True)
        multipliers, amounts = (part.merged_columns(history.width) for part in self._effects(latest, horizon))
        targets = latest.targets()
        past = (np.arange(len(latest)), np.zeros_like(latest.lengths), latest.lengths)
        remainder = _removed(targets.values, multipliers.spans(*past).values, amounts.spans(*past).values)

        future = (index[:, None], history.lengths[:, None] + np.arange(horizon))
        times = multipliers.at(*future)
        plus = amounts.at(*future)

        def back(forecast: Forecast) -> Forecast:
            quantiles: Floats = forecast.quantiles * times[..., None]
            if self.multiplies:
                quantiles = _as_rates(quantiles, forecast, times, history)
            return Forecast(quantiles + plus[..., None], forecast.mean * times + plus)

        inner = history.with_targets(targets.with_values(remainder), index)
        return Adapted(inner, forward=lambda actual: _removed(actual, times, plus), back=back)

    def state(self) -> State:
        terms = {"terms": list(map(term_state, self.terms)), "gates": list(map(term_state, self.gates))}
        return asdict(self) | terms

    @staticmethod
    def restore(state: State) -> Regression:
        terms: State = {part: [restored_term(term) for term in state[part]] for part in ("terms", "gates")}
        fields: State = state | terms | {"scaling": Scaling(**state["scaling"])}
        return Regression(**fields)

    def _effects(self, history: History, horizon: int) -> tuple[Ragged, Ragged]:
        """What each row is multiplied by, and what is then added, for each target as a series of its own."""
        single = history.univariate()
        rows = Rows(single, self.scaling, single.lengths, horizon)
        places = self._index.places(single.names)
        per_row = rows.known.per_row
        effect = np.zeros(len(rows))
        for term, mean, weights in zip(self.terms, self.means, self.weights[places].T, strict=True):
            effect += per_row(weights) * (rows.term(term) - mean)
        shut = shut_rows(rows, self.gates, self.gated[places])

        if self.multiplies:
            multipliers = multipliers_of(effect)
            amounts = np.zeros_like(effect)
        else:
            multipliers = np.ones_like(effect)
            amounts = effect * per_row(self._units(single, places))
        multipliers[shut] = 0
        amounts[shut] = 0
        return rows.known.with_values(multipliers[:, None]), rows.known.with_values(amounts[:, None])

    def _units(self, single: History, places: Ints) -> Floats:
        training, index = single.training()
        own = additive_units(training.window(int(np.clip(training.lengths.max(), 1, UNIT_STEPS)))[..., 0])[index]
        learned = self.units[places]
        rescaled = (own > 0) & ((own > RESCALED * learned) | (learned > RESCALED * own))
        return np.where((places < 0) | rescaled, own, learned)

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.names)


def _removed(values: Floats, multipliers: Floats, amounts: Floats) -> Floats:
    return np.where(multipliers < FAINT, np.nan, (values - amounts) / np.maximum(multipliers, FAINT))


def _as_rates(multiplied: Floats, forecast: Forecast, times: Floats, history: History) -> Floats:
    """The multiplied quantiles, but where it is a rate of sales that is multiplied, those of counts at the new rate.

    The Poisson part of their spread grows only by the root, and their skew falls by it. Otherwise an item that mostly
    sells nothing would mostly sell nothing on promotion too.
    """
    small = (forecast.mean > 0) & (forecast.mean < SMALL_COUNTS)
    if not small.any():
        return multiplied
    recent = history.window(COUNT_STEPS)
    counts = small & ~np.asarray(((recent % 1 > 0) | (recent < 0)).any(axis=1))[:, None]
    mean = forecast.mean[..., None]
    factor = times[..., None]
    deviation = (forecast.quantiles[..., -1:] - forecast.quantiles[..., :1]) / (SCORES[-1] - SCORES[0])
    poisson_share = ratio(mean, deviation**2, 1.0).clip(0, 1)
    spread = np.sqrt(factor * poisson_share + factor**2 * (1 - poisson_share))
    normal_share = poisson_share * (1 - 1 / np.sqrt(np.maximum(factor, 1)))
    offsets = (1 - normal_share) * (forecast.quantiles - mean) + normal_share * deviation * SCORES
    return np.where(counts[..., None], mean * factor + offsets * spread, multiplied)
