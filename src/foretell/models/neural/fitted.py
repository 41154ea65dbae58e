"""A neural model's networks: training them further, and forecasting with them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, final

import numpy as np

from foretell.core.arrays import Floats, bucket_size, padded
from foretell.core.card import NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, State
from foretell.core.task import Device, Task
from foretell.models.windows.encoder import Encoded, Encoder
from foretell.models.windows.gaps import bridged
from foretell.models.windows.training import FEWEST_WINDOWS, TrainingWindows, enough_values
from foretell.nn import windows
from foretell.nn.compiler import run
from foretell.nn.engine import Pool, Trained, train
from foretell.nn.losses import AnyArray, middle_output
from foretell.nn.network import Network, WindowShape
from foretell.nn.training import Loss, Training
from foretell.nn.weights import named_weights

if TYPE_CHECKING:
    from foretell.models.neural import NeuralModel

REFIT_SHARE = 0.4  # of the usual steps, to take in the held-out part: less than a new fit, since the weights are near
FORECAST_BATCH = 128  # views in a call. A single view is run alone, so there are at most two programs
# The least sizes that the training arrays are padded to. Larger ones compile less often, and take more memory.
_LEAST_ROWS = 4096
_LEAST_SERIES_WITHOUT_STATIC = 1 << 20  # an array with no columns takes no memory at any length


@final
@dataclass(frozen=True, eq=False)
class FittedNeural(Fitted):
    model: NeuralModel
    shape: WindowShape
    encoder: Encoder
    members: tuple[Trained[Network], ...]

    @property
    def window_length(self) -> int:
        return self.shape.lookback

    def trained(self, examples: TrainingWindows, task: Task, share: float = 1.0) -> FittedNeural:
        """Trains every member on from its weights, for this share of the usual steps."""
        training = self.model.training.filled(**self.model.default_training(len(examples)))
        if training.steps is not None:
            training = replace(training, steps=math.ceil(share * training.steps))
        earlier, later = examples.split(training.held_out)
        job = _MemberJob(
            examples=self._padded(examples, training.loss),
            pool=Pool(examples.starts[earlier], examples.where(earlier).chances(), examples.starts[later]),
            training=training,
            task=task,
            name=type(self.model).__name__,
            member_count=len(self.members),
        )
        members = task.executor.map(job, list(enumerate(self.members)))
        return replace(self, members=tuple(members))

    def update(self, history: History, task: Task, share: float = 1.0) -> Fitted:
        history = self.model.arranged(history)
        encoder = self.encoder.extended(history)
        examples = self.model.training_windows(history, encoder, self.shape.lookback, self.shape.horizon)
        if len(examples) < FEWEST_WINDOWS:
            return self
        return replace(self, encoder=encoder).trained(examples, task, share)

    def refit(self, history: History, task: Task) -> Fitted:
        # A roll-out does not survive a short second schedule.
        if self.model.training.follows_keras or self.model.strategy == "recursive":
            return self.model.fit(history, task)
        return self.update(history, task, REFIT_SHARE)

    def predict(self, history: History, task: Task) -> Forecast:
        values = bridged(partial(self._values, task), self.model.arranged(history), task.horizon, self.shape.lookback)
        forecast = Forecast.from_quantiles(values) if self.shape.outputs > 1 else Forecast.point(middle_output(values))
        return forecast if self.model.mixes_targets else forecast.regrouped(history.width)

    def attention(self, history: History) -> Floats | None:
        if type(self.members[0].network).attention is Network.attention:
            return None
        batches = self._run_members(windows.attention, history, self.shape.horizon, "auto")
        weights = np.concatenate([outputs.mean(axis=0) for _, _, outputs in batches])
        by_target = weights.reshape(len(history), -1, weights.shape[-1])
        return np.asarray(by_target.mean(axis=1))

    def networks(self) -> tuple[NetworkCard, ...]:
        return tuple(self.model.card(self.shape, member) for member in self.members)

    def state(self) -> State:
        networks = [{"weights": named_weights(member.network), "epochs": member.epochs} for member in self.members]
        return {"shape": asdict(self.shape), "encoder": self.encoder.state(), "networks": networks}

    def _padded(self, examples: TrainingWindows, loss: Loss) -> windows.Windows:
        rows = examples.encoded.rows
        static = examples.encoded.static
        row_count = bucket_size(len(rows.values), _LEAST_ROWS)
        series_count = bucket_size(len(static), 1 if self.shape.static else _LEAST_SERIES_WITHOUT_STATIC)
        return windows.Windows(
            rows=padded(rows.values, row_count),
            owners=padded(rows.owners(), row_count, np.int32),
            static=padded(static, series_count),
            shape=self.shape,
            steps=examples.steps,
            objective=loss,
        )

    def _values(self, task: Task, history: History, horizon: int) -> Floats:
        """The members' forecasts combined, in the user's units: (views, steps, targets, outputs)."""
        shape = self.shape
        steps = shape.rolled_out(horizon)
        parts = []
        for encoded, rows, outputs in self._run_members(windows.forecast, history, steps, task.device):
            values = encoded.restored(combined(outputs, shape.horizon)[:, :horizon])
            usable = enough_values(rows, shape.targets, shape.lookback)
            parts.append(np.where(usable[:, None, :, None], values, np.nan))
            task.progress("Forecasting", 0, 0)
        return np.concatenate(parts)

    def _run_members(
        self, function: Callable[..., Any], history: History, steps: int, device: Device
    ) -> Iterator[tuple[Encoded, Floats, Floats]]:
        """Batch by batch: the inputs, their rows as windows, and every member's output."""
        history = self.model.arranged(history)
        scales = self.encoder.scales_of(history)
        batch_size = 1 if len(history) == 1 else FORECAST_BATCH
        for start in range(0, len(history), batch_size):
            batch = slice(start, start + batch_size)
            encoded = self.encoder.encode(history.take(batch), scales[batch], self.shape.lookback, steps)
            rows = encoded.rows.values.reshape(len(encoded.rows), self.shape.lookback + steps, -1)
            padded_rows = padded(rows, batch_size)
            padded_static = padded(encoded.static, batch_size)
            outputs = [
                run(function, self.shape, member.network, padded_rows, padded_static, device=device)
                for member in self.members
            ]
            yield encoded, rows, np.array(outputs, dtype=float)[:, : len(rows)]


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class _MemberJob:
    """Trains one member, given with its index, and adds to its log."""

    examples: windows.Windows
    pool: Pool
    training: Training
    task: Task
    name: str
    member_count: int

    def __call__(self, member: tuple[int, Trained[Network]]) -> Trained[Network]:
        index, before = member
        epochs_done = len(before.epochs.get("loss", ()))
        rng = np.random.default_rng((self.task.seed, index, epochs_done))  # further training draws other batches
        label = f"{self.name} {index + 1}" if index else self.name
        task = self.task.for_job(index, self.member_count)
        after = train(before.network, self.examples, self.pool, self.training, task, rng, label)
        epochs = {metric: [*before.epochs.get(metric, ()), *log] for metric, log in after.epochs.items()}
        return Trained(after.network, epochs)


def combined(outputs: AnyArray, block: int) -> AnyArray:
    """From (members, views, steps, targets, outputs) to one forecast, with its quantiles in order."""
    xp: Any = outputs.__array_namespace__()  # NumPy, or JAX's where it is traced
    _, _, steps, _, _ = outputs.shape
    step_by_step = block == 1 and steps > 1
    # One roll-out that strays must not drag the others with it.
    together = xp.median(outputs, axis=0) if step_by_step else outputs.mean(axis=0)
    widened: AnyArray = _widened(xp, xp.sort(together, axis=-1), block)
    return widened


def _widened(xp: Any, quantiles: Any, block: int) -> Any:
    """Each block of a roll-out takes on the uncertainty with which those before it ended."""
    _, steps, _, outputs = quantiles.shape
    if steps == block or outputs == 1:
        return quantiles
    median = middle_output(quantiles)[..., None]
    offsets = quantiles - median
    at_block_ends = offsets[:, block - 1 :: block] ** 2
    from_earlier_blocks = xp.cumsum(at_block_ends, axis=1) - at_block_ends
    inherited = xp.repeat(from_earlier_blocks, block, axis=1)
    return median + xp.sign(offsets) * xp.sqrt(offsets**2 + inherited)
