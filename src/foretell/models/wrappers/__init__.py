"""Models that change what another model sees, and change its forecast back.

A wrapper is an `Adapter`, which says only what that change is. `Wrapped` forwards everything else, for all of them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, HeldOut, Model, State
from foretell.core.task import Task
from foretell.core.text.remarks import Remark


def _same_actual(actual: Floats) -> Floats:
    return actual


def _same_forecast(forecast: Forecast) -> Forecast:
    return forecast


@final
@dataclass(frozen=True, eq=False)
class Adapted:
    """Views as the inner model sees them, with the way there for actual values and the way back for its forecast."""

    history: History
    forward: Callable[[Floats], Floats] = _same_actual
    back: Callable[[Forecast], Forecast] = _same_forecast
    horizon: int = 0  # for the inner model, where it must look further ahead
    remarks: tuple[Remark, ...] = ()

    def task(self, task: Task) -> Task:
        return replace(task, horizon=max(task.horizon, self.horizon))

    def restored(self, forecast: Forecast) -> Forecast:
        return replace(self.back(forecast), remarks=(*self.remarks, *forecast.remarks))


class Adapter(ABC):
    @abstractmethod
    def adapt(self, history: History, horizon: int) -> Adapted:
        """For a forecast of `horizon` steps; 0 when the inner model is only to learn."""

    def relearned(self, history: History, task: Task) -> Adapter:
        """For an adapter that learns: itself, having learned from this history."""
        return self

    def validated(self, history: History, errors: Floats) -> Adapter:
        """For one that chooses by the inner model's held-out errors, (views, steps, targets): itself, having chosen."""
        return self

    def is_outgrown(self, history: History) -> bool:
        """For one that is quick to learn: whether this history has much more to teach it than it has learned."""
        return False

    def caught_up(self, history: History, task: Task) -> Adapter:
        return self.relearned(history, task)

    def covariates(self, inner: frozenset[str] | None) -> frozenset[str] | None:
        """Those that can move the forecast, given those of the model inside."""
        return inner

    def state(self, inner: State) -> State:
        """The state of the wrapper and the model inside it."""
        return inner

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    @property
    def reads_other_series(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Wrapper(Model):
    """A definition that holds another."""

    model: Model

    @property
    def abilities(self) -> Abilities:
        return self.model.abilities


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
        return adapted.restored(self.inner.predict(adapted.history, adapted.task(task)))

    def validate(self, history: History, actual: Floats, task: Task) -> HeldOut:
        adapted = self.adapter.adapt(history, task.horizon)
        inner_actual = adapted.forward(actual)
        inner = self.inner.validate(adapted.history, inner_actual, adapted.task(task))
        at_the_time = adapted.restored(inner.at_the_time)
        adapter = self.adapter.validated(history, inner_actual - inner.in_hindsight.median)
        if adapter is not self.adapter:
            in_hindsight = adapter.adapt(history, task.horizon).restored(inner.in_hindsight)
        elif inner.in_hindsight is inner.at_the_time:
            in_hindsight = at_the_time
        else:
            in_hindsight = adapted.restored(inner.in_hindsight)
        return HeldOut(Wrapped(adapter, inner.fitted), at_the_time, in_hindsight)

    def is_outgrown(self, history: History) -> bool:
        return self.adapter.is_outgrown(history) or self.inner.is_outgrown(history)

    def caught_up(self, history: History, task: Task) -> Fitted:
        if self.adapter.is_outgrown(history):
            return replace(self, adapter=self.adapter.caught_up(history, task))
        return replace(self, inner=self.inner.caught_up(self.adapter.adapt(history, 0).history, task))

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
        return np.asarray(weights.reshape(len(history), -1, weights.shape[-1]).mean(axis=1))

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

    @property
    def reads_other_series(self) -> bool:
        return self.adapter.reads_other_series or self.inner.reads_other_series

    @property
    def window_length(self) -> int:
        return self.inner.window_length

    @property
    def covariates(self) -> frozenset[str] | None:
        return self.adapter.covariates(self.inner.covariates)
