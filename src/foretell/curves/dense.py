"""A dense network from x to y, on the shared training engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, final

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from foretell.core.arrays import Floats, bucket_size, first_positive, padded
from foretell.core.card import LayerCard, NetworkCard
from foretell.core.forecast import normal_scores
from foretell.core.task import Device, Task
from foretell.curves.auto import AutoCurve
from foretell.curves.model import Curve, CurveModel, Points, widened
from foretell.errors import OptionError
from foretell.nn.compiler import run
from foretell.nn.engine import Pool, Trained, train
from foretell.nn.layers import Dense, dense_stack
from foretell.nn.loop import Examples
from foretell.nn.losses import losses, outputs_for
from foretell.nn.noise import Noise
from foretell.nn.training import Activation, Loss, Training, Widths
from foretell.nn.weights import layer_cards, within_limit

_BATCH = 1024  # rows estimated in one call, padded so that it compiles once
_LEAST_ROWS = 256  # that the points are padded to, so that all small tables share one compiled program
_FARTHEST = 1e6  # in units of x; the curve is flat beyond, so that single precision does not overflow
# Training, where the user leaves it open. More points need more steps; the limits keep a fit long enough to settle,
# and short enough to repeat for each fold.
_STEPS_PER_POINT = 5
_FEWEST_STEPS = 600
_MOST_STEPS = 4000
_SMALL_BATCH = 32
_LARGE_BATCH = 256  # so that the limited steps still pass over many points often
_MANY_POINTS = 1000


@final
class Perceptron(eqx.Module):
    hidden: tuple[Dense, ...]
    output: Dense

    def __call__(self, x: Float[Array, "batch columns"]) -> Float[Array, "batch outputs"]:
        for layer in (*self.hidden, self.output):
            x = layer(x)
        return x


@final
class Pairs(Examples):
    rows: Float[Array, "points columns+1"]  # scaled, with y last
    kind: Loss = eqx.field(static=True)

    def loss(self, network: Any, index: Int[Array, " batch"], noise: Noise | None) -> Float[Array, "batch 3"]:
        rows = jnp.asarray(self.rows)[index]
        return losses(self.kind, network(rows[:, :-1]), rows[:, -1])


@final
@dataclass(frozen=True, kw_only=True)
class DenseCurve(CurveModel):
    """For curves: dense layers from scaled x to scaled y."""

    hidden: Widths = (20, 40, 35)
    activation: Activation | tuple[Activation, ...] = "relu"
    scaler: Literal["standard", "minmax"] = "standard"
    training: Training = Training(loss="mse")  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.training.rollout > 1:
            raise OptionError("A rollout is for recursive forecasts, and a curve has no steps. Leave it out.")

    def network(self, columns: int, rng: np.random.Generator) -> Perceptron:
        hidden = dense_stack(columns, self.hidden, self.activation, rng)
        last_width = self.hidden[-1] if self.hidden else columns
        return Perceptron(hidden, Dense(last_width, outputs_for(self.training.loss), rng))

    def card(self, columns: int = 1, trained: Trained[Perceptron] | None = None) -> NetworkCard:
        """The layers for this many x columns, with a trained network's weights or else fresh ones."""
        trained = trained or Trained(within_limit(partial(self.network, columns, np.random.default_rng(0))), {})
        layers = layer_cards(trained.network, lambda network: network(jnp.zeros((1, columns))))
        return NetworkCard(type(self).__name__, (LayerCard("x", "Input", (columns,)), *layers), trained.epochs)

    def fit(self, points: Points, task: Task) -> Curve:
        count = len(points)
        values = np.column_stack([points.x, points.y])
        origin, unit = self._scaling(values)
        rows = padded((values - origin) / unit, bucket_size(count, _LEAST_ROWS), np.float32)

        rng = np.random.default_rng(task.seed)
        network = within_limit(partial(self.network, points.x.shape[1], rng))
        order = rng.permutation(count)
        held = min(round(self.training.held_out * count), count - 1)
        pool = Pool(order[held:], validation=order[:held])
        training = self.training.filled(
            steps=int(np.clip(_STEPS_PER_POINT * count, _FEWEST_STEPS, _MOST_STEPS)),
            batch_size=_SMALL_BATCH if count < _MANY_POINTS else _LARGE_BATCH,
        )
        trained = train(network, Pairs(rows, training.loss), pool, training, task, rng, type(self).__name__)
        return _FittedDense(self, trained, origin, unit, points, task.seed, task.device)

    def _scaling(self, values: Floats) -> tuple[Floats, Floats]:
        """The origin and the unit of each column."""
        low = values.min(axis=0)
        width = first_positive(np.ptp(values, axis=0), 1.0)
        if self.scaler == "minmax":
            return low, width
        deviation = ((values - low) / width).std(axis=0)  # in widths, lest tiny squares vanish
        return values.mean(axis=0), width * first_positive(deviation, 1.0)


@final
@dataclass(frozen=True, eq=False)
class _FittedDense(Curve):
    """A network does not know where it is ignorant. Its intervals are the default curve's, moved to its own estimate
    and widened by how far the two disagree.
    """

    model: DenseCurve
    trained: Trained[Perceptron]
    origin: Floats  # (columns + 1,), with y last
    unit: Floats  # (columns + 1,), with y last
    points: Points
    seed: int
    device: Device

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        estimate = self._estimate(x)[:, None]
        if set(levels) == {0.5}:
            return np.repeat(estimate, len(levels), axis=1)
        median, quantiles = np.hsplit(self._default_curve.quantiles(x, [0.5, *levels]), [1])
        return widened(estimate, quantiles - median, np.abs(estimate - median) * normal_scores(levels))

    def _estimate(self, x: Floats) -> Floats:
        x_origin, y_origin = np.split(self.origin, [-1])
        x_unit, y_unit = np.split(self.unit, [-1])
        scaled = (x - x_origin).clip(-_FARTHEST * x_unit, _FARTHEST * x_unit) / x_unit
        padding = -len(x) % _BATCH
        batches = padded(scaled, len(x) + padding, np.float32).reshape(-1, _BATCH, x.shape[1])
        outputs = np.concatenate([run(_outputs, self.trained.network, rows, device=self.device) for rows in batches])
        median = outputs[: len(x), outputs.shape[1] // 2]  # the only output, or the middle quantile
        return np.asarray(y_origin + y_unit * median.astype(float))

    @cached_property
    def _default_curve(self) -> Curve:
        return AutoCurve().fit(self.points, Task(horizon=1, seed=self.seed))

    def networks(self) -> tuple[NetworkCard, ...]:
        return (self.model.card(self.points.x.shape[1], self.trained),)


def _outputs(network: Perceptron, x: Array) -> Array:
    return network(x)
