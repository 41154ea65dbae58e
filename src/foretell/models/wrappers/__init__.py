"""Models that change what another model sees, and change its forecast back.

A wrapper is an `Adapter`, which says only what that change is. `Wrapped` forwards everything else, for all of them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar, final

from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.task import Task

Anything = TypeVar("Anything")


def _unchanged(value: Anything) -> Anything:
    return value


@final
@dataclass(frozen=True, eq=False)
class Adapted:
    """Views as the inner model sees them, with the way there for actual values and the way back for its forecast."""

    history: History
    forward: Callable[[Floats], Floats] = _unchanged
    back: Callable[[Forecast], Forecast] = _unchanged


class Adapter(ABC):
    @abstractmethod
    def adapt(self, history: History, horizon: int) -> Adapted:
        """For a forecast of `horizon` steps; 0 when the inner model is only to learn."""

    def relearned(self, history: History, task: Task) -> Adapter:
        """For an adapter that learns: itself, having learned from this history."""
        return self

    def state(self, inner: State) -> State:
        """The state of the wrapper and the model inside it."""
        return inner

    @property
    def notes(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True, kw_only=True)
class Wrapper(Model):
    """A definition that holds another."""

    model: Model

    @property
    def abilities(self) -> Abilities:
        return self.model.abilities

    @property
    def held_out_views(self) -> int:
        return self.model.held_out_views


@final
@dataclass(frozen=True, eq=False)
class Wrapped(Fitted):
    adapter: Adapter
    inner: Fitted

    @staticmethod
    def fit(adapter: Adapter, model: Model, history: History, task: Task) -> Wrapped:
        return Wrapped(adapter, model.fit(adapter.adapt(history, 0).history, task))

    def predict(self, history: History, task: Task) -> Forecast:
        adapted = self.adapter.adapt(history, task.horizon)
        return adapted.back(self.inner.predict(adapted.history, task))

    def validate(self, history: History, actual: Floats, task: Task) -> tuple[Fitted, Forecast]:
        adapted = self.adapter.adapt(history, task.horizon)
        inner, forecast = self.inner.validate(adapted.history, adapted.forward(actual), task)
        return replace(self, inner=inner), adapted.back(forecast)

    def update(self, history: History, task: Task) -> Fitted:
        adapter = self.adapter.relearned(history, task)
        return Wrapped(adapter, self.inner.update(adapter.adapt(history, 0).history, task))

    def refit(self, history: History, task: Task) -> Fitted:
        adapter = self.adapter.relearned(history, task)
        return Wrapped(adapter, self.inner.refit(adapter.adapt(history, 0).history, task))

    def attention(self, history: History) -> Floats | None:
        weights = self.inner.attention(self.adapter.adapt(history, 0).history)
        if weights is None:
            return None
        # The inner model may have seen each target as a view of its own.
        return weights.reshape(len(history), -1, weights.shape[-1]).mean(axis=1)

    def state(self) -> State:
        return self.adapter.state(self.inner.state())

    def networks(self) -> tuple[NetworkCard, ...]:
        return self.inner.networks()

    @property
    def notes(self) -> tuple[str, ...]:
        return *self.adapter.notes, *self.inner.notes

    @property
    def weights(self) -> Mapping[str, float]:
        return self.inner.weights
