"""What every neural model shares. A new one declares its sizes and builds its network; the rest is here."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from foretell.core.card import LayerCard, NetworkCard
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.spec import Between
from foretell.core.task import Task
from foretell.errors import OptionError
from foretell.models.neural.fitted import FittedNeural
from foretell.models.unfit import Unfit
from foretell.models.windows.encoder import Encoder, Scaler
from foretell.models.windows.training import (
    FEWEST_WINDOWS,
    TrainingWindows,
    best_centre,
    block_length,
    default_lookback,
)
from foretell.nn import windows
from foretell.nn.engine import Trained
from foretell.nn.losses import outputs_for
from foretell.nn.network import Network, WindowShape
from foretell.nn.training import Training
from foretell.nn.weights import layer_cards, with_weights, within_limit

# The default training: a few passes over the windows, but enough steps to learn from few and a bound on the time.
PASSES = 8
FEWEST_STEPS = 300
MOST_STEPS = 2500
LEARNING_RATE = 2e-3  # the peak of the cosine schedule: higher learns in fewer steps, and is less steady
# A large batch gives a steadier gradient and uses the processor better. A small one gives few windows more steps.
MANY_WINDOWS = 2000
SMALL_BATCH = 64
LARGE_BATCH = 256


@dataclass(frozen=True, kw_only=True)
class NeuralModel(Model):
    lookback: Annotated[int, Between(1, 16_384)] | None = None
    scaler: Scaler = "window"
    strategy: Literal["direct", "recursive"] = "direct"
    calendar: bool = False  # weekday, weekend, hour and month as inputs
    networks: Annotated[int, Between(1, 64)] = 1  # trained from different seeds, and combined
    training: Training = Training()  # noqa: RUF009 (it is frozen)

    mixes_targets: ClassVar[bool] = True  # several targets go in together, rather than each as a series of its own

    @abstractmethod
    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network: ...

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.training.rollout > 1 and self.strategy == "direct":
            raise OptionError("A rollout is for recursive networks. Add strategy='recursive', or leave it out.")

    @property
    def abilities(self) -> Abilities:
        quantiles = self.training.loss == "quantile" and self.strategy == "direct"
        return Abilities(covariates=True, quantiles=quantiles, trend=self.scaler == "window")

    def default_lookback(self, history: History, horizon: int) -> int:
        return default_lookback(history, horizon)

    def default_training(self, windows: int) -> dict[str, Any]:
        """Values for what `training` leaves open, given how many windows there are to learn from."""
        batch_size = LARGE_BATCH if windows > MANY_WINDOWS else SMALL_BATCH
        steps = int(np.clip(PASSES * windows / batch_size, FEWEST_STEPS, MOST_STEPS))
        return {"steps": steps, "batch_size": batch_size, "learning_rate": LEARNING_RATE}

    def fit(self, history: History, task: Task) -> Fitted:
        history = self.arranged(history)
        encoder = Encoder.learn(history, self.scaler, self.calendar)
        horizon = 1 if self.strategy == "recursive" else block_length(history, task.horizon)
        lookback = self.lookback or self.default_lookback(history, task.horizon)
        examples = self.training_windows(history, encoder, lookback, horizon)
        if len(examples) < FEWEST_WINDOWS:
            return Unfit(self)
        has_gaps = np.isnan(history.targets().values).any()
        shape = WindowShape(
            lookback=lookback,
            horizon=horizon,
            targets=history.width,
            outputs=outputs_for(self.training.loss),
            masked=bool(has_gaps or not examples.whole.all()),
            seasons=tuple(season for season in history.seasons if 1 < season <= lookback),
            centre=best_centre(examples, history.width, history.season) if self.scaler == "window" else 0,
            **encoder.widths(history),
        )
        fresh = tuple(Trained(self._built(shape, (task.seed, index)), {}) for index in range(self.networks))
        return FittedNeural(self, shape, encoder, fresh).trained(examples, task)

    def restore(self, state: State) -> Fitted:
        if not state:
            return Unfit(self)
        sizes = state["shape"]
        shape = WindowShape(**sizes | {"seasons": tuple(sizes["seasons"])})  # JSON has no tuples
        blank = self._built(shape, 0)
        members = tuple(Trained(with_weights(blank, each["weights"]), each["epochs"]) for each in state["networks"])
        return FittedNeural(self, shape, Encoder(**state["encoder"]), members)

    def card(self, shape: WindowShape, trained: Trained[Network] | None = None) -> NetworkCard:
        """The layers for windows of this shape, with a trained network's weights or else fresh ones."""
        trained = trained or Trained(self._built(shape, 0), {})
        rows: Any = np.zeros((1, shape.lookback + shape.horizon, shape.columns.width), np.float32)
        static: Any = np.zeros((1, shape.static), np.float32)
        call = partial(windows.forecast, shape, rows=rows, static=static)
        first = LayerCard("window", "Input", (shape.lookback, shape.channels))
        return NetworkCard(type(self).__name__, (first, *layer_cards(trained.network, call)), trained.epochs)

    def arranged(self, history: History) -> History:
        """The views as the network reads them: with all their targets, or one for each."""
        return history if self.mixes_targets else history.univariate()

    def training_windows(self, history: History, encoder: Encoder, lookback: int, horizon: int) -> TrainingWindows:
        follows_keras = self.training.follows_keras
        steps = horizon * self.training.rollout
        examples = TrainingWindows.of(history, encoder, lookback, steps, everything=follows_keras)
        if follows_keras or self.strategy == "recursive":
            return examples.wholes()
        return examples

    def _built(self, shape: WindowShape, seed: Any) -> Network:
        return within_limit(partial(self.network, shape, np.random.default_rng(seed)))
