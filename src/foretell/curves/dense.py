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

from foretell.core.arrays import Floats, first_positive
from foretell.core.card import LayerCard, NetworkCard
from foretell.core.forecast import normal_scores
from foretell.core.task import Device, Task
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

_BATCH = 1024  # rows estimated in one call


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
        return Perceptron(hidden, Dense((columns, *self.hidden)[-1], outputs_for(self.training.loss), rng))

    def card(self, columns: int = 1, trained: Trained[Perceptron] | None = None) -> NetworkCard:
        """The layers for this many x columns, with a trained network's weights or else fresh ones."""
        trained = trained or Trained(within_limit(partial(self.network, columns, np.random.default_rng(0))), {})
        layers = layer_cards(trained.network, lambda network: network(jnp.zeros((1, columns))))
        return NetworkCard(type(self).__name__, (LayerCard("x", "Input", (columns,)), *layers), trained.epochs)

    def fit(self, points: Points, task: Task) -> Curve:
        values, rng = np.column_stack([points.x, points.y]), np.random.default_rng(task.seed)
        origin, unit = values.min(axis=0), first_positive(np.ptp(values, axis=0), 1.0)
        if self.scaler == "standard":
            origin, unit = values.mean(axis=0), unit * first_positive(((values - origin) / unit).std(axis=0), 1.0)
        # Rows are added up to a power of four, so that data of a new size seldom compiles again.
        rows: Any = np.zeros((max(4 ** ((len(points).bit_length() + 1) // 2), 256), values.shape[1]), np.float32)
        rows[: len(points)] = (values - origin) / unit
        network = within_limit(partial(self.network, points.x.shape[1], rng))
        order, held = rng.permutation(len(points)), min(round(self.training.held_out * len(points)), len(points) - 1)
        training = self.training.filled(
            steps=int(np.clip(5 * len(points), 600, 4000)), batch_size=32 if len(points) < 1000 else 256
        )
        pool = Pool(order[held:], validation=order[:held])
        trained = train(network, Pairs(rows, training.loss), pool, training, task, rng, type(self).__name__)
        return _FittedDense(self, trained, origin, unit, points, task.seed, task.device)


@final
@dataclass(frozen=True, eq=False)
class _FittedDense(Curve):
    """A network does not know where it is ignorant. Its intervals are the default curve's, moved to its own estimate
    and widened by how far the two disagree.
    """

    model: DenseCurve
    trained: Trained[Perceptron]
    origin: Floats  # (columns + 1,)
    unit: Floats  # (columns + 1,)
    points: Points
    seed: int
    device: Device

    def quantiles(self, x: Floats, levels: Sequence[float]) -> Floats:
        scaled = np.zeros((len(x) + -len(x) % _BATCH, x.shape[1]), np.float32)
        scaled[: len(x)] = (x - self.origin[:-1]).clip(-1e6 * self.unit[:-1], 1e6 * self.unit[:-1]) / self.unit[:-1]
        batches = scaled.reshape(-1, _BATCH, x.shape[1])
        outputs = np.concatenate([run(_outputs, self.trained.network, rows, device=self.device) for rows in batches])
        estimate = self.origin[-1] + self.unit[-1] * outputs[: len(x), outputs.shape[1] // 2, None].astype(float)
        if set(levels) == {0.5}:
            return np.repeat(estimate, len(levels), axis=1)
        guide = self._guide.quantiles(x, [0.5, *levels])
        return widened(estimate, guide[:, 1:] - guide[:, :1], np.abs(estimate - guide[:, :1]) * normal_scores(levels))

    @cached_property
    def _guide(self) -> Curve:
        from foretell.curves.auto import AutoCurve

        return AutoCurve().fit(self.points, Task(horizon=1, seed=self.seed))

    def networks(self) -> tuple[NetworkCard, ...]:
        return (self.model.card(self.points.x.shape[1], self.trained),)


def _outputs(network: Perceptron, x: Array) -> Array:
    return network(x)
