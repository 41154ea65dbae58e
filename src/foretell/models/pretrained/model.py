"""The pretrained model. Only fine-tuning imports JAX."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import final

import numpy as np
from safetensors.numpy import load_file

from foretell.core.arrays import Floats, Ints
from foretell.core.card import LayerCard, NetworkCard
from foretell.core.forecast import LEVELS, Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.task import Task
from foretell.errors import ModelFileError, OptionError
from foretell.models.pretrained import views
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.short import network
from foretell.models.pretrained.short.features import context, sample_inputs
from foretell.models.pretrained.short.predict import predict
from foretell.models.windows.gaps import trailing_gaps
from foretell.nn.training import Training

SHORT_WEIGHTS = Path(__file__).parent / "short" / "weights.safetensors"
LONG_WEIGHTS = Path(__file__).parent / "long" / "weights.safetensors"
UPDATE_SHARE = 0.5  # of the steps of the first fine-tuning, since an update has less left to learn
_LAYER_KINDS = {"inner": "Dense (relu)", "outer": "Dense (residual)"}


@cache
def shipped_weights() -> Mapping[str, Floats]:
    return load_file(SHORT_WEIGHTS)


@final
@dataclass(frozen=True, kw_only=True)
class Pretrained(Model):
    """A small network that has learned from millions of generated series, and forecasts without training."""

    training: Training | None = None  # fine-tunes it on the series given

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.training and self.training.rollout > 1:
            raise OptionError("A rollout is for recursive networks, and Pretrained forecasts directly. Leave it out.")

    @property
    def abilities(self) -> Abilities:
        return Abilities(quantiles=not self.training or self.training.loss == "quantile")

    def fit(self, history: History, task: Task) -> Fitted:
        return FittedPretrained(self, shipped_weights()).tuned(history, task, 1.0)

    def restore(self, state: State) -> Fitted:
        try:
            network.quantiles(state["weights"], sample_inputs())
        except (KeyError, ValueError, TypeError):
            raise ModelFileError("its weights do not fit the pretrained network") from None
        return FittedPretrained(self, state["weights"], state["epochs"])


@final
@dataclass(frozen=True, eq=False)
class FittedPretrained(Fitted):
    model: Pretrained
    parameters: Mapping[str, Floats]  # float16 as shipped, float32 once fine-tuned
    epochs: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def tuned(self, history: History, task: Task, share: float) -> FittedPretrained:
        if not self.model.training:
            return self
        from foretell.models.pretrained.short.tuning import tune

        rng = np.random.default_rng((task.seed, len(self.epochs.get("loss", ()))))
        trained = tune(self._single_precision(), history.univariate(), self.model.training, share, task, rng)
        if trained is None:
            return self
        epochs = {name: [*self.epochs.get(name, ()), *log] for name, log in trained.epochs.items()}
        return replace(self, parameters=trained.network, epochs=epochs)

    def update(self, history: History, task: Task) -> Fitted:
        return self.tuned(history, task, UPDATE_SHARE)

    def predict(self, history: History, task: Task) -> Forecast:
        single = history.univariate()
        # A view that ends in a gap is forecast from its last value, that much further ahead.
        gaps = trailing_gaps(single)
        single = single.rewound(gaps)
        batches = views.batches(single, context(single.seasons))
        jobs = [(number, single.take(batch).compact(), gaps[batch]) for number, batch in enumerate(batches)]
        parts = task.executor.map(partial(_forecast, self._single_precision(), task, len(jobs)), jobs)
        task.progress("Pretrained", 1, 1)
        shape = (len(single), task.horizon, 1)
        whole = Forecast(np.full((*shape, len(LEVELS)), np.nan), np.full(shape, np.nan))
        for batch in reversed(batches):
            part = parts.pop()  # so that each part's memory is freed once it is copied
            whole.quantiles[batch] = part.quantiles
            whole.mean[batch] = part.mean
        whole = whole.regrouped(history.width)
        return whole if self.model.abilities.quantiles else Forecast.point(whole.median)

    def state(self) -> State:
        return {"weights": dict(self.parameters), "epochs": dict(self.epochs)}

    def networks(self) -> tuple[NetworkCard, ...]:
        def card(layer: str) -> LayerCard:
            weights = {part: self.parameters[f"{layer}.{part}"] for part in ("weight", "bias")}
            kind = _LAYER_KINDS.get(layer.split(".")[-1], "Dense")
            return LayerCard(layer, kind, weights["bias"].shape, weights)

        first = LayerCard("features", "Input", sample_inputs().summary.shape[1:])
        return (NetworkCard("Pretrained", (first, *map(card, network.layer_names(self.parameters))), self.epochs),)

    def _single_precision(self) -> dict[str, Floats]:
        return {name: array.astype(np.float32) for name, array in self.parameters.items()}


def _forecast(weights: Weights, task: Task, total: int, job: tuple[int, History, Ints]) -> Forecast:
    number, history, gaps = job
    quantiles = predict(weights, history, gaps, task.horizon, partial(task.progress, "Pretrained", number, total))
    return Forecast.from_quantiles(quantiles[:, :, None])
