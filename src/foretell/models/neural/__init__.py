"""What every neural model shares. A new one declares its sizes and builds its network; the rest is here."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, final

import numpy as np

from foretell.core.arrays import Floats, bucket_size, padded
from foretell.core.card import LayerCard, NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.spec import Between
from foretell.core.task import Device, Task
from foretell.errors import OptionError
from foretell.models.unfit import Unfit
from foretell.models.windows.encoder import Encoded, Encoder, Scaler
from foretell.models.windows.gaps import bridged
from foretell.models.windows.training import (
    FEWEST_WINDOWS,
    TrainingWindows,
    best_centre,
    block_length,
    default_lookback,
    enough_values,
)
from foretell.nn import windows
from foretell.nn.compiler import run
from foretell.nn.engine import Pool, Trained, train
from foretell.nn.losses import outputs_for
from foretell.nn.network import Network, WindowShape
from foretell.nn.training import Training
from foretell.nn.weights import layer_cards, named_weights, with_weights, within_limit

FINISHING_SHARE = 0.4  # of the steps, to take in the held-out part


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
        size = 256 if windows > 2000 else 64
        return {"steps": int(np.clip(8 * windows / size, 300, 2500)), "batch_size": size, "learning_rate": 2e-3}

    def fit(self, history: History, task: Task) -> Fitted:
        history = self._arranged(history)
        encoder = Encoder.learn(history, self.scaler, self.calendar)
        horizon = 1 if self.strategy == "recursive" else block_length(history, task.horizon)
        lookback = self.lookback or self.default_lookback(history, task.horizon)
        cuts = self._cuts(history, encoder, lookback, horizon)
        if len(cuts) < FEWEST_WINDOWS:
            return Unfit(self)
        gaps = np.isnan(history.targets().values).any()
        shape = WindowShape(
            lookback=lookback,
            horizon=horizon,
            targets=history.width,
            outputs=outputs_for(self.training.loss),
            masked=bool(gaps or not cuts.whole.all()),
            seasons=tuple(season for season in history.seasons if 1 < season <= lookback),
            centre=best_centre(cuts, history.width, history.season) if self.scaler == "window" else 0,
            **encoder.widths(history),
        )
        fresh = tuple(Trained(self._built(shape, (task.seed, index)), {}) for index in range(self.networks))
        return FittedNeural(self, shape, encoder, fresh).trained(cuts, task, 1.0)

    def restore(self, state: State) -> Fitted:
        if not state:
            return Unfit(self)
        shape = WindowShape(**state["shape"] | {"seasons": tuple(state["shape"]["seasons"])})
        blank = self._built(shape, 0)
        members = tuple(Trained(with_weights(blank, each["weights"]), each["epochs"]) for each in state["networks"])
        return FittedNeural(self, shape, Encoder(**state["encoder"]), members)

    def card(self, shape: WindowShape, trained: Trained[Network] | None = None) -> NetworkCard:
        """The layers for windows of this shape, with a trained network's weights or else fresh ones."""
        trained = trained or Trained(self._built(shape, 0), {})
        columns = 2 * shape.targets + shape.past + shape.known + shape.calendar
        rows: Any = np.zeros((1, shape.lookback + shape.horizon, columns), np.float32)
        static: Any = np.zeros((1, shape.static), np.float32)
        call = partial(windows.forecast, shape, rows=rows, static=static)
        first = LayerCard("window", "Input", (shape.lookback, shape.channels))
        return NetworkCard(type(self).__name__, (first, *layer_cards(trained.network, call)), trained.epochs)

    def _built(self, shape: WindowShape, seed: Any) -> Network:
        return within_limit(partial(self.network, shape, np.random.default_rng(seed)))

    def _arranged(self, history: History) -> History:
        return history if self.mixes_targets else history.univariate()

    def _cuts(self, history: History, encoder: Encoder, lookback: int, horizon: int) -> TrainingWindows:
        by_epochs = self.training.epochs is not None
        cuts = TrainingWindows.of(history, encoder, lookback, horizon * self.training.rollout, everything=by_epochs)
        return cuts.wholes() if by_epochs or self.strategy == "recursive" else cuts


@final
@dataclass(frozen=True, eq=False)
class FittedNeural(Fitted):
    model: NeuralModel
    shape: WindowShape
    encoder: Encoder
    members: tuple[Trained[Network], ...]

    def trained(self, cuts: TrainingWindows, task: Task, share: float) -> FittedNeural:
        """Trains every member on from its weights, for this share of the usual steps."""
        training = self.model.training.filled(**self.model.default_training(len(cuts)))
        training = replace(training, steps=training.steps and math.ceil(share * training.steps))
        rows = cuts.encoded.rows
        size = bucket_size(len(rows.values), 4096)
        examples = windows.Windows(
            padded(rows.values, size),
            padded(rows.owners(), size, np.int32),
            padded(cuts.encoded.static, bucket_size(len(cuts.encoded.static), 1 if self.shape.static else 1 << 20)),
            self.shape,
            cuts.steps,
            training.loss,
        )
        earlier, later = cuts.split(training.held_out)
        pool = Pool(cuts.starts[earlier], cuts.where(earlier).chances(), cuts.starts[later])
        job = partial(_train_member, examples, pool, training, task, type(self.model).__name__, len(self.members))
        return replace(self, members=tuple(task.executor.map(job, list(enumerate(self.members)))))

    def update(self, history: History, task: Task, share: float = 1.0) -> Fitted:
        history = self.model._arranged(history)
        encoder = self.encoder.extended(history)
        cuts = self.model._cuts(history, encoder, self.shape.lookback, self.shape.horizon)
        return replace(self, encoder=encoder).trained(cuts, task, share) if len(cuts) >= FEWEST_WINDOWS else self

    def refit(self, history: History, task: Task) -> Fitted:
        if self.model.training.epochs or self.model.strategy == "recursive":
            # Epochs are a promise of that many passes, and a roll-out does not survive a short second schedule.
            return self.model.fit(history, task)
        return self.update(history, task, FINISHING_SHARE)

    def predict(self, history: History, task: Task) -> Forecast:
        values = bridged(partial(self._values, task), self.model._arranged(history), task.horizon, self.shape.lookback)
        forecast = Forecast.from_quantiles(values) if self.shape.outputs > 1 else Forecast.point(values[..., 0])
        return forecast if self.model.mixes_targets else forecast.regrouped(history.width)

    def _values(self, task: Task, history: History, horizon: int) -> Floats:
        """(views, steps, targets, outputs)"""
        shape, parts = self.shape, []
        steps = math.ceil(horizon / shape.horizon) * shape.horizon
        for encoded, rows, outputs in self._run(windows.forecast, history, steps, task.device):
            # One roll-out that strays must not drag the others with it.
            combined = np.median(outputs, axis=0) if shape.horizon == 1 < steps else outputs.mean(axis=0)
            values = encoded.restored(_widened(np.sort(combined, axis=-1), shape.horizon)[:, :horizon])
            parts.append(np.where(enough_values(rows, shape.targets, shape.lookback)[:, None, :, None], values, np.nan))
            task.progress("Forecasting", 0, 0)
        return np.concatenate(parts)

    def attention(self, history: History) -> Floats | None:
        if type(self.members[0].network).attention is Network.attention:
            return None
        parts = self._run(windows.attention, history, self.shape.horizon, "auto")
        weights = np.concatenate([outputs.mean(axis=0) for _, _, outputs in parts])
        return np.asarray(weights.reshape(len(history), -1, weights.shape[-1]).mean(axis=1))

    def networks(self) -> tuple[NetworkCard, ...]:
        return tuple(self.model.card(self.shape, member) for member in self.members)

    def state(self) -> State:
        networks = [{"weights": named_weights(each.network), "epochs": each.epochs} for each in self.members]
        return {"shape": asdict(self.shape), "encoder": self.encoder.state(), "networks": networks}

    def _run(
        self, function: Callable[..., Any], history: History, steps: int, device: Device
    ) -> Iterator[tuple[Encoded, Floats, Floats]]:
        """Batch by batch: the inputs, their rows as windows, and every member's output."""
        history = self.model._arranged(history)
        scales = self.encoder.scales_of(history)
        size = 1 if len(history) == 1 else 128  # two sizes, so at most two programs
        for start in range(0, len(history), size):
            batch = slice(start, start + size)
            encoded = self.encoder.encode(history.take(batch), scales[batch], self.shape.lookback, steps)
            rows = encoded.rows.values.reshape(len(encoded.rows), self.shape.lookback + steps, -1)
            inputs = padded(rows, size), padded(encoded.static, size)
            outputs = [run(function, self.shape, each.network, *inputs, device=device) for each in self.members]
            yield encoded, rows, np.array(outputs, dtype=float)[:, : len(rows)]


def _train_member(
    examples: windows.Windows,
    pool: Pool,
    training: Training,
    task: Task,
    name: str,
    count: int,
    member: tuple[int, Trained[Network]],
) -> Trained[Network]:
    index, before = member
    rng = np.random.default_rng((task.seed, index, len(before.epochs.get("loss", ()))))
    label = f"{name} {index + 1}" if index else name
    after = train(before.network, examples, pool, training, task.for_job(index, count), rng, label)
    return Trained(after.network, {key: [*before.epochs.get(key, ()), *log] for key, log in after.epochs.items()})


def _widened(quantiles: Floats, block: int) -> Floats:
    """Each block of a roll-out takes on the uncertainty with which those before it ended."""
    if quantiles.shape[1] == block or quantiles.shape[-1] == 1:
        return quantiles
    middle = quantiles[..., quantiles.shape[-1] // 2, None]
    offsets = quantiles - middle
    ends = offsets[:, block - 1 :: block] ** 2
    inherited = np.repeat(np.cumsum(ends, axis=1) - ends, block, axis=1)
    return np.asarray(middle + np.sign(offsets) * np.sqrt(offsets**2 + inherited))
