"""A model's definition and the fitted model: two types, so that "not fitted yet" cannot happen."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, final

from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.spec import Spec
from foretell.core.task import Task

# Nested dicts (with text keys) and lists of JSON values, numeric NumPy arrays and Specs. Keys are part of the format.
State: TypeAlias = dict[str, Any]


@final
@dataclass(frozen=True, kw_only=True)
class Abilities:
    """What a model declares that it can do. Options are refused, and conformance is tested, by these."""

    covariates: bool = False  # past, known-ahead and static columns, and holidays
    known: bool = False  # known-ahead columns and holidays, even without the other covariates
    dates: bool = False  # reads the dates itself, so that a leap day or week must not be left out before it
    quantiles: bool = True  # its own spread; without one, intervals come from held-out errors alone
    trend: bool = True  # continues a steady trend
    season: bool = True  # continues a season
    chooses: bool = False  # learns from a held-out part even when no intervals are wanted
    counts: bool = False  # sparse counts get whole quantiles, and steps that are always zero stay so
    screens: bool = False  # gives little weight to wild values and one-off events
    negatives: bool = True  # forecasts series that go below zero


@dataclass(frozen=True, kw_only=True)
class Model(Spec, ABC):
    """A definition that has learned nothing. The first line of its docstring is what `foretell models` shows."""

    @property
    def abilities(self) -> Abilities:
        return Abilities()

    @abstractmethod
    def fit(self, history: History, task: Task) -> Fitted:
        """Learns from one view of each series."""

    @abstractmethod
    def restore(self, state: State) -> Fitted:
        """The inverse of `Fitted.state`."""


class Fitted(ABC):
    """What a model has learned. It never changes: learning more gives a new one."""

    @abstractmethod
    def predict(self, history: History, task: Task) -> Forecast:
        """`task.horizon` steps after each view, of any series. NaN for a view that is too short for this model."""

    def state(self) -> State:
        return {}

    def update(self, history: History, task: Task) -> Fitted:
        """Learns from more data, going on from what it knows."""
        return self

    def refit(self, history: History, task: Task) -> Fitted:
        """Learns from the data that it was fitted on together with the part that was held out."""
        return self.update(history, task)

    def is_outgrown(self, history: History) -> bool:
        """Whether a part of it that is quick to learn has learned from much less than this history holds."""
        return False

    def caught_up(self, history: History, task: Task) -> Fitted:
        """With that part learned again, and all else as it is."""
        return self

    def validate(self, history: History, actual: Floats, task: Task) -> HeldOut:
        """Forecasts held-out views whose `actual` values, (views, steps, targets), it may then choose by."""
        forecast = self.predict(history, task)
        return HeldOut(self, forecast, forecast)

    @property
    def window_length(self) -> int:
        """The steps of history that it was trained to read; 0 if it has no fixed window."""
        return 0

    @property
    def reads_other_series(self) -> bool:
        """Whether a view's forecast depends on the other views of the same cutoff."""
        return False

    @property
    def covariates(self) -> frozenset[str] | None:
        """The columns that can move its forecast; None if any may."""
        return None

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know about how the fit went."""
        return ()

    @property
    def weights(self) -> Mapping[str, float]:
        """An ensemble's members and their shares."""
        return {}

    def networks(self) -> tuple[NetworkCard, ...]:
        return ()

    def attention(self, history: History) -> Floats | None:
        """How much of the attention each position of the window gets, oldest first: (views, positions)."""
        return None


@final
class HeldOut(NamedTuple):
    """A model that has been shown how its held-out forecasts turned out. The two differ only if it chose by that."""

    fitted: Fitted
    at_the_time: Forecast  # for scores: no view's owes anything to what came after its cutoff
    in_hindsight: Forecast  # for calibration: as the model is now
