"""The pretrained model. Only fine-tuning imports JAX."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, final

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
from foretell.models.pretrained.blend import blended, leading_folding
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.long import features as long_features
from foretell.models.pretrained.long import network as long_network
from foretell.models.pretrained.long.folding import foldings
from foretell.models.pretrained.long.known import readable_columns, widened, without_known
from foretell.models.pretrained.long.network import DECODER_LAYERS
from foretell.models.pretrained.short import features as short_features
from foretell.models.pretrained.short import network as short_network
from foretell.models.windows.gaps import trailing_gaps
from foretell.nn.training import Training

SHORT_WEIGHTS = Path(__file__).parent / "short" / "weights.safetensors"
LONG_WEIGHTS = Path(__file__).parent / "long" / "weights.safetensors"
UPDATE_SHARE = 0.5  # of the steps of the first fine-tuning, since an update has less left to learn
_LAYER_KINDS = {"inner": "Dense (relu)", "outer": "Dense (residual)"}


@final
class _Architecture(NamedTuple):
    title: str
    file: Path
    key_prefix: str  # in a saved model
    sample_inputs: Callable[[], Any]
    quantiles: Callable[[Weights, Any], Floats]
    layer_names: Callable[[Weights], list[str]]


_ARCHITECTURES = {
    "short": _Architecture(
        "Pretrained",
        SHORT_WEIGHTS,
        "",
        short_features.sample_inputs,
        short_network.quantiles,
        short_network.layer_names,
    ),
    "long": _Architecture(
        "Pretrained, for long series",
        LONG_WEIGHTS,
        "long_",
        long_features.sample_inputs,
        long_network.quantiles,
        long_network.layer_names,
    ),
}


@final
@dataclass(frozen=True, eq=False)
class Network:
    weights: Mapping[str, Floats]  # float16 as shipped, float32 once fine-tuned
    epochs: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def single_precision(self) -> dict[str, Floats]:
        return {name: array.astype(np.float32) for name, array in self.weights.items()}


@cache
def shipped_weights() -> Mapping[str, Network]:
    return {name: Network(load_file(architecture.file)) for name, architecture in _ARCHITECTURES.items()}


@final
@dataclass(frozen=True, kw_only=True)
class Pretrained(Model):
    """Two small networks that have learned from millions of generated series, and forecast without training."""

    training: Training | None = None  # fine-tunes them on the series given

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.training and self.training.rollout > 1:
            raise OptionError("A rollout is for recursive networks, and Pretrained forecasts directly. Leave it out.")

    @property
    def abilities(self) -> Abilities:
        return Abilities(quantiles=not self.training or self.training.loss == "quantile")

    def fit(self, history: History, task: Task) -> Fitted:
        parts = dict(shipped_weights())
        choices = foldings(history.seasons, history.calendar)
        if not choices:
            parts.pop("long", None)  # it would only make a saved model larger
        daily_decoder = {}
        if "long" in parts and not choices[0].slow:
            daily_decoder = {
                name: each for name, each in parts["long"].weights.items() if name.startswith(DECODER_LAYERS)
            }
        return FittedPretrained(self, parts, daily_decoder).tuned(history, task, 1.0)

    def restore(self, state: State) -> Fitted:
        """A model with no long network forecasts everything with the short one."""
        parts = {}
        known = tuple(state.get("known", ()))
        daily_decoder = state.get("daily_decoder", {})
        for name in ("short", "long") if "long_weights" in state else ("short",):
            architecture = _ARCHITECTURES[name]
            try:
                weights = state[f"{architecture.key_prefix}weights"]
                forms = [without_known(weights, len(known))] if name == "long" else [weights]
                if name == "long" and daily_decoder:
                    forms.append(weights | daily_decoder)
                for form in forms:
                    architecture.quantiles(form, architecture.sample_inputs())
            except (KeyError, ValueError, TypeError, AttributeError):
                raise ModelFileError("its weights do not fit the pretrained network") from None
            parts[name] = Network(weights, state[f"{architecture.key_prefix}epochs"])
        return FittedPretrained(self, parts, daily_decoder, known)


@final
@dataclass(frozen=True, eq=False)
class FittedPretrained(Fitted):
    model: Pretrained
    parts: Mapping[str, Network]
    # As shipped, for daily means, since fine-tuning on shorter steps would spoil it. Without it those are not forecast.
    daily_decoder: Mapping[str, Floats] = field(default_factory=dict)
    known: tuple[str, ...] = ()  # columns that the long network was taught to read, where an ensemble passed it some

    def tuned(self, history: History, task: Task, share: float) -> FittedPretrained:
        """One network is trained. Where the two are blended it is the short one, which gained more on validation."""
        if not self.model.training:
            return self
        from foretell.models.pretrained.long.tuning import TunableLong
        from foretell.models.pretrained.short.tuning import TunableShort
        from foretell.models.pretrained.tuning import tune

        folding = leading_folding(history) if "long" in self.parts else None
        name = "long" if folding else "short"
        before = self.parts[name]
        weights = before.single_precision()
        known = self.known
        if folding and not before.epochs:
            known = tuple(readable_columns(history))
            weights = widened(weights, len(known))
        single = history.univariate()
        context = short_features.context(history.seasons)
        tunable = TunableLong(folding, known, len(single)) if folding else TunableShort(context)
        rng = np.random.default_rng((task.seed, len(before.epochs.get("loss", ()))))
        trained = tune(tunable, weights, single, self.model.training, share, task, rng)
        if trained is None:
            return self
        epochs = {metric: [*before.epochs.get(metric, ()), *log] for metric, log in trained.epochs.items()}
        return replace(self, parts={**self.parts, name: Network(trained.network, epochs)}, known=known)

    def update(self, history: History, task: Task) -> Fitted:
        return self.tuned(history, task, UPDATE_SHARE)

    def predict(self, history: History, task: Task) -> Forecast:
        single = history.univariate()
        # A view that ends in a gap is forecast from its last value, that much further ahead.
        gaps = trailing_gaps(single)
        # Batches are made with the gaps in, or one view's gap would change the last bits of another's forecast.
        with_values = single.rewound(np.where(gaps == single.lengths, gaps, 0))
        batches = views.batches(with_values, short_features.context(single.seasons))
        single = single.rewound(gaps)
        jobs = [(number, single.take(batch).compact(), gaps[batch]) for number, batch in enumerate(batches)]
        weights = {name: network.single_precision() for name, network in self.parts.items()}
        if self.daily_decoder:
            weights["days"] = weights["long"] | Network(self.daily_decoder).single_precision()
        parts = task.executor.map(partial(_forecast, weights, self.known, task, len(jobs)), jobs)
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
        extras = {"known": self.known, "daily_decoder": dict(self.daily_decoder)}
        state: State = {key: value for key, value in extras.items() if value}
        for name, network in self.parts.items():
            prefix = _ARCHITECTURES[name].key_prefix
            state |= {f"{prefix}weights": dict(network.weights), f"{prefix}epochs": dict(network.epochs)}
        return state

    def networks(self) -> tuple[NetworkCard, ...]:
        return tuple(_card(_ARCHITECTURES[name], network) for name, network in self.parts.items())


def _card(architecture: _Architecture, network: Network) -> NetworkCard:
    layers = [LayerCard("features", "Input", architecture.sample_inputs().summary.shape[1:])]
    for layer in architecture.layer_names(network.weights):
        weights = {part: network.weights[f"{layer}.{part}"] for part in ("weight", "bias")}
        layers.append(LayerCard(layer, _LAYER_KINDS.get(layer.split(".")[-1], "Dense"), weights["bias"].shape, weights))
    return NetworkCard(architecture.title, tuple(layers), network.epochs)


def _forecast(
    weights: Mapping[str, Weights], known: Sequence[str], task: Task, total: int, job: tuple[int, History, Ints]
) -> Forecast:
    number, history, gaps = job
    quantiles = blended(
        weights, known, history, gaps, task.horizon, partial(task.progress, "Pretrained", number, total)
    )
    return Forecast.from_quantiles(quantiles[:, :, None])
