"""What `--effort best` adds: Chronos-2 forecasts the data as it came, and draws the ensemble's forecast toward its own.

Inside the ensemble it would see what the regression and the screening leave, and err where they do. Outside, its errors
are its own, but it knows nothing of closed days, paydays or wild values. So it may move a forecast only so far.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.auto.priors import shape_of
from foretell.auto.weights import blend, learn_weights
from foretell.core.arrays import Bools, Floats, Ints, even_indices, ratio
from foretell.core.card import NetworkCard
from foretell.core.forecast import DECILES, Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, HeldOut, State
from foretell.core.task import Task
from foretell.core.zeros import KINDS, kinds
from foretell.models.pretrained.chronos import LONGEST_LOOKBACK, Chronos2
from foretell.predict.evidence import prequential

# Both from fev-bench's validation windows. With no limit the mean gain was 1.6% and the worst loss 15%; with this one,
# 2.3% and 4.5%. Limits from 0.15 to 0.5 and shares from 0.4 to 0.65 scored alike.
LONGEST_PULL = 0.25  # of the width of the ensemble's 80% interval
PRIOR_SHARE = 0.5
SEASONS = 4  # in its window; its time grows faster than the window does, and 8,192 hours gained nothing over 2,048
HELD_OUT_VALUES = 130_000  # that it reads to be weighed, which takes two cores some seconds


@final
@dataclass(frozen=True, eq=False)
class SecondOpinion(Fitted):
    first: Fitted
    model: Chronos2
    second: Fitted
    shares: Floats  # (KINDS, steps, 2): the first's and the second's

    @staticmethod
    def on(first: Fitted, history: History, task: Task) -> SecondOpinion:
        model = Chronos2(lookback=_lookback(history), cross_learning=True)
        shares = np.tile([1 - PRIOR_SHARE, PRIOR_SHARE], (KINDS, 1, 1))
        return SecondOpinion(first, model, model.fit(history, task), shares)

    @staticmethod
    def restore(first: Fitted, state: State) -> SecondOpinion:
        return SecondOpinion(first, state["model"], state["model"].restore(state["fitted"]), state["shares"])

    def state(self) -> State:
        own = {"model": self.model, "fitted": self.second.state(), "shares": self.shares}
        return self.first.state() | {"second_opinion": own}

    def predict(self, history: History, task: Task) -> Forecast:
        first = self.first.predict(history, task)
        pulled = _pulled(first, self.second.predict(history, task))
        return replace(blend([first, pulled], self.shares, kinds(history)), remarks=first.remarks)

    def validate(self, history: History, actual: Floats, task: Task) -> HeldOut:
        """The second is asked about some of the views only. The rest keep the first's forecast."""
        first = self.first.validate(history, actual, task)
        asked = _affordable(history, self.model.costs(history, task.horizon))
        second = Forecast(np.full_like(first.in_hindsight.quantiles, np.nan), np.full(actual.shape, np.nan))
        answers = self.second.predict(history.take(np.flatnonzero(asked)), task)
        second.quantiles[asked] = answers.quantiles
        second.mean[asked] = answers.mean
        kind = kinds(history)

        def weighed(forecast: Forecast, known: Floats) -> tuple[Floats, Forecast]:
            both = [forecast, _pulled(forecast, second)]
            shares = learn_weights(both, history, np.where(asked[:, None, None], known, np.nan), self.shares[:, 0])
            return shares, blend(both, shares, kind)

        def as_weighed_then(known: Floats, views: Ints) -> Forecast:
            _, forecast = weighed(first.at_the_time, known)
            return forecast.take(views)

        at_the_time = replace(prequential(history, actual, as_weighed_then), remarks=first.at_the_time.remarks)
        shares, in_hindsight = weighed(first.in_hindsight, actual)
        return HeldOut(replace(self, first=first.fitted, shares=shares), at_the_time, in_hindsight)

    def update(self, history: History, task: Task) -> Fitted:
        return replace(self, first=self.first.update(history, task))

    def refit(self, history: History, task: Task) -> Fitted:
        return replace(self, first=self.first.refit(history, task))

    def is_outgrown(self, history: History) -> bool:
        return self.first.is_outgrown(history)

    def caught_up(self, history: History, task: Task) -> Fitted:
        return replace(self, first=self.first.caught_up(history, task))

    def networks(self) -> tuple[NetworkCard, ...]:
        return self.first.networks()

    @property
    def notes(self) -> tuple[str, ...]:
        return self.first.notes

    @property
    def weights(self) -> Mapping[str, float]:
        usual, _ = self.shares
        share = float(usual[:, 1].mean())
        return {"chronos-2": share} | {name: (1 - share) * weight for name, weight in self.first.weights.items()}

    @property
    def window_length(self) -> int:
        return self.first.window_length

    @property
    def reads_other_series(self) -> bool:
        return self.second.reads_other_series


def _pulled(first: Forecast, second: Forecast) -> Forecast:
    """The second, or as far toward it as the first may be moved. The first, where the second has nothing to say."""
    pull = np.nan_to_num(second.quantiles - first.quantiles)
    longest = LONGEST_PULL * np.ptp(first.quantiles[..., DECILES], axis=-1)
    share = np.minimum(ratio(longest, np.abs(pull[..., DECILES]).mean(axis=-1), 0.0), 1)
    return Forecast(
        first.quantiles + share[..., None] * pull, first.mean + share * np.nan_to_num(second.mean - first.mean)
    )


def _lookback(history: History) -> int:
    """Its usual window holds one week of five-minute steps, from which it cannot tell a weekday."""
    longest = max(history.seasons) if shape_of(history) == "short steps" else 0
    return int(np.clip(SEASONS * longest, Chronos2().lookback, LONGEST_LOOKBACK))


def _affordable(history: History, costs: Ints) -> Bools:
    """Evenly spread series at evenly spread cutoffs. Two cutoffs come before more series, which share their luck."""
    count = max(int(HELD_OUT_VALUES / costs.mean()), 2)
    names = np.unique(history.names)
    names = names[even_indices(len(names), count // 2)]
    offsets = history.lengths - history.trained
    of_these_series = np.isin(history.names, names)
    cutoffs = np.unique(offsets[of_these_series])
    return of_these_series & np.isin(offsets, cutoffs[even_indices(len(cutoffs), count // len(names))])
