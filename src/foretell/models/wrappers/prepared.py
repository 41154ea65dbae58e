"""Any model, on data that was capped or transformed first."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal, TypeAlias, final

import numpy as np

from foretell.core.arrays import Bools, Floats, first_positive
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, State
from foretell.core.spec import Between
from foretell.core.task import Task
from foretell.errors import OptionError
from foretell.models.wrappers import Adapted, Adapter, Wrapped, Wrapper

Transform: TypeAlias = Literal["log", "sqrt"]

# A series outside the transform's domain is shifted this many standard deviations past its edge. Much less, and the
# log of its lowest value would dwarf the rest.
MARGIN = 0.1
BELOW_LOWEST = 0.1  # a later value that has no log counts as this share of the training part's lowest
LARGEST_LOG = 300  # the square of its exponential is still a float


@final
@dataclass(frozen=True, kw_only=True)
class Prepared(Wrapper):
    """Another model, on capped or transformed values. Each series' cap and shift come from its training part."""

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

    def fit(self, history: History, task: Task) -> Fitted:
        return Wrapped.fit(_Preparation(self), self.model, history, task)

    def restore(self, state: State) -> Fitted:
        return Wrapped(_Preparation(self), self.model.restore(state))


@final
@dataclass(frozen=True)
class _Preparation(Adapter):
    settings: Prepared

    @property
    def notes(self) -> tuple[str, ...]:
        if self.settings.cap is None:
            return ()
        return (f"The model saw values capped at {self.settings.cap:g} times each series' median.",)

    def adapt(self, history: History, horizon: int) -> Adapted:
        settings = self.settings
        training, index = history.training()
        values = training.targets()
        if settings.cap:
            caps = first_positive(settings.cap * values.median(), np.inf)
            history = history.mapped(np.minimum, caps[index])
        if settings.extremes:
            numeric = np.array([column.categories is None for column in history.schema.past], dtype=bool)
            history = history.with_past(("row minimum", "row maximum"), partial(_extremes, numeric))
        if settings.transform is None:
            return Adapted(history)

        lowest = np.nan_to_num(values.reduce(np.fmin))
        in_domain = lowest > 0 if settings.transform == "log" else lowest >= 0
        shift = np.where(in_domain, 0.0, MARGIN * first_positive(values.std(), 1.0) - lowest)[index]
        substitute = BELOW_LOWEST * (lowest[index] + shift)
        return Adapted(
            history.mapped(self._transformed, shift, substitute),
            forward=lambda actual: self._transformed(actual, shift[:, None], np.array(np.nan)),
            back=partial(self._restored, shift),
        )

    def _transformed(self, values: Floats, shift: Floats, substitute: Floats) -> Floats:
        shifted = values + shift
        if self.settings.transform == "log":
            return np.log(np.where(shifted <= 0, substitute, shifted))
        return np.asarray(np.sqrt(shifted.clip(0)))

    def _restored(self, shift: Floats, forecast: Forecast) -> Forecast:
        if self.settings.transform == "log":
            values = np.exp(np.minimum(forecast.quantiles, LARGEST_LOG))
        else:
            values = np.maximum(forecast.quantiles, 0) ** 2
        return Forecast.from_quantiles(values - shift[:, None, :, None])


def _extremes(numeric: Bools, targets: Floats, past: Floats) -> Floats:
    values = np.column_stack([targets, past[:, numeric]])
    return np.column_stack([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])
