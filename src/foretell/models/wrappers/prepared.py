"""Any model, on data that was capped or transformed first."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats, first_positive
from foretell.core.card import NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.spec import Between
from foretell.core.task import Task
from foretell.errors import OptionError

Transform: TypeAlias = Literal["log", "sqrt"]


@final
@dataclass(frozen=True, kw_only=True)
class Prepared(Model):
    """Another model, on capped or transformed values. Each series' cap and shift come from its training part."""

    model: Model
    transform: Transform | None = None
    cap: Annotated[float, Between(1, 1e12)] | None = None  # times the median; only where the median is above zero
    extremes: bool = False  # each row's least and greatest value, over targets and past columns, as two more inputs

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.extremes and not self.model.abilities.covariates:
            raise OptionError(f"{self.model} takes no inputs but the target, so it cannot use --extremes.")

    @property
    def abilities(self) -> Abilities:
        inner = self.model.abilities
        return replace(inner, trend=inner.trend and not self.transform)

    @property
    def held_out_views(self) -> int:
        return self.model.held_out_views

    def fit(self, history: History, task: Task) -> Fitted:
        return _FittedPrepared(self, self.model.fit(_Preparation.of(self, history).history, task))

    def restore(self, state: State) -> Fitted:
        return _FittedPrepared(self, self.model.restore(state))


@final
@dataclass(frozen=True, eq=False)
class _Preparation:
    history: History  # prepared
    transform: Transform | None
    shift: Floats  # (views, targets) added before the transform, so that it is defined

    @staticmethod
    def of(model: Prepared, history: History) -> _Preparation:
        training, index = history.training()
        values = training.targets()
        if model.cap:
            history = history.mapped(np.minimum, first_positive(model.cap * values.median(), np.inf)[index])
        if model.extremes:
            numbers = np.array([column.categories is None for column in history.schema.past], dtype=bool)
            history = history.with_past(("row minimum", "row maximum"), lambda a, b: _extremes(a, b[:, numbers]))
        low = np.nan_to_num(values.reduce(np.fmin))
        defined = low > 0 if model.transform == "log" else low >= 0
        shift = np.where(defined, 0.0, 0.1 * first_positive(values.std(), 1.0) - low)[index]
        prepared = _Preparation(history, model.transform, shift)
        if model.transform is None:
            return prepared
        least = 0.1 * (low[index] + shift)  # for a later value that falls out of the transform's domain
        return replace(prepared, history=history.mapped(prepared.forward, shift, least))

    def forward(self, values: Floats, shift: Floats, least: Floats) -> Floats:
        shifted = values + shift
        return np.log(np.where(shifted <= 0, least, shifted)) if self.transform == "log" else np.sqrt(shifted.clip(0))

    def back(self, forecast: Forecast) -> Forecast:
        if self.transform is None:
            return forecast
        quantiles = forecast.quantiles
        values = np.exp(np.minimum(quantiles, 300)) if self.transform == "log" else np.maximum(quantiles, 0) ** 2
        return Forecast.from_quantiles(values - self.shift[:, None, :, None])


def _extremes(targets: Floats, past: Floats) -> Floats:
    values = np.column_stack([targets, past])
    return np.column_stack([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])


@final
@dataclass(frozen=True, eq=False)
class _FittedPrepared(Fitted):
    model: Prepared
    inner: Fitted

    def predict(self, history: History, task: Task) -> Forecast:
        prepared = _Preparation.of(self.model, history)
        return prepared.back(self.inner.predict(prepared.history, task))

    def validate(self, history: History, actual: Floats, task: Task) -> tuple[Fitted, Forecast]:
        prepared = _Preparation.of(self.model, history)
        if prepared.transform:
            actual = prepared.forward(actual, prepared.shift[:, None], np.array(np.nan))
        inner, forecast = self.inner.validate(prepared.history, actual, task)
        return replace(self, inner=inner), prepared.back(forecast)

    def update(self, history: History, task: Task) -> Fitted:
        return replace(self, inner=self.inner.update(_Preparation.of(self.model, history).history, task))

    def refit(self, history: History, task: Task) -> Fitted:
        return replace(self, inner=self.inner.refit(_Preparation.of(self.model, history).history, task))

    def attention(self, history: History) -> Floats | None:
        return self.inner.attention(_Preparation.of(self.model, history).history)

    def state(self) -> State:
        return self.inner.state()

    def networks(self) -> tuple[NetworkCard, ...]:
        return self.inner.networks()

    @property
    def notes(self) -> tuple[str, ...]:
        cap = self.model.cap
        capped = [f"The model saw values capped at {cap:g} times each series' median."] if cap else []
        return *capped, *self.inner.notes

    @property
    def weights(self) -> Mapping[str, float]:
        return self.inner.weights
