"""A residual MLP that corrects simple forecasts instead of starting from nothing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, final

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.core.history import History
from foretell.core.spec import Between
from foretell.models.neural import NeuralModel
from foretell.models.windows.training import short_lookback
from foretell.nn.layers import Dense, Dropout
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Activation, Rate, Training, Width

# Saved networks have these two sizes.
RECENT = 12  # steps of the past-only columns that the network reads; each step more adds weights for every column
EFFECT_WIDTH = 16  # hidden units for the known columns; they run at every step of the window, so few

BLOCK_GAIN = 0.5  # a block's first output is small beside what it is added to
# It starts from simple forecasts, so it needs fewer steps than a NeuralModel's default gives.
WINDOWS_PER_STEP = 80
FEWEST_STEPS = 200
MOST_STEPS = 1500


@final
@dataclass(frozen=True, kw_only=True)
class ResidualMLP(NeuralModel):
    """Residual blocks that blend and correct seasonal and linear forecasts. The best network for many series."""

    width: Width = 160
    blocks: Annotated[int, Between(0, 64)] = 2
    activation: Activation = "relu"
    dropout: Rate = 0.0
    networks: Annotated[int, Between(1, 64)] = 2
    training: Training = Training(optimizer="adamw", clip=1.0)  # noqa: RUF009 (it is frozen)

    mixes_targets: ClassVar[bool] = False

    def default_lookback(self, history: History, horizon: int) -> int:
        return short_lookback(history, horizon)

    def default_training(self, windows: int) -> dict[str, Any]:
        steps = int(np.clip(windows / WINDOWS_PER_STEP, FEWEST_STEPS, MOST_STEPS))
        return super().default_training(windows) | {"steps": steps}

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        width = self.width
        gap_flags = shape.lookback if shape.masked else 0
        inputs = shape.lookback + gap_flags + _recent_past_width(shape) + shape.ahead
        simple_forecasts = 1 + 2 * len(shape.seasons)  # as `_simple_forecasts` gives them
        return _Residual(
            effect=_effect_layers(shape.known + shape.calendar, rng),
            embed=Dense(inputs, width, rng),
            blocks=tuple(
                (Dense(width, width, rng, self.activation), Dense(width, width, rng, gain=BLOCK_GAIN))
                for _ in range(self.blocks)
            ),
            dropout=Dropout(self.dropout),
            linear=Dense(shape.lookback, shape.horizon, rng, gain=0),
            gates=Dense(width, 2 * simple_forecasts, rng, gain=0),  # see `_blend`
            output=Dense(width, shape.horizon * shape.outputs, rng, gain=0),
        )


@final
class _Residual(Network):
    effect: tuple[Dense, Dense] | None
    embed: Dense
    blocks: tuple[tuple[Dense, Dense], ...]
    dropout: Dropout
    linear: Dense
    gates: Dense
    output: Dense

    def __call__(self, window: Window, noise: Noise | None) -> Array:
        shape = window.shape
        effect = self._effect(window)
        target = window.targets[..., 0] - effect[:, : shape.lookback]
        hidden = self.embed(_inputs(target, window))
        for first, second in self.blocks:
            hidden += self.dropout(second(first(hidden)), noise)
        point = self._blend(hidden, target, shape) + self.linear(target) + effect[:, shape.lookback :]
        forecast: Array = point[..., None] + self.output(hidden).reshape(len(target), shape.horizon, -1)
        return forecast

    def _blend(self, hidden: Array, target: Array, shape: WindowShape) -> Float[Array, "batch horizon"]:
        """Each simple forecast has a gate for the first step and one for the last, with a straight line between."""
        first, last = jnp.split(self.gates(hidden)[..., None], 2, axis=1)
        gates = first + (last - first) * np.linspace(0, 1, shape.horizon, dtype=np.float32)
        return (gates * _simple_forecasts(target, shape)).sum(axis=1)

    def _effect(self, window: Window) -> Float[Array, "batch lookback+horizon"]:
        """What the known columns add at each step. It is taken out of the past and put into the future."""
        shape = window.shape
        if self.effect is None:
            return jnp.zeros((len(window.known), shape.lookback + shape.horizon))
        hidden_layer, output_layer = self.effect
        columns = jnp.concatenate([window.known, window.calendar], axis=-1)
        effect: Array = output_layer(jnp.concatenate([hidden_layer(columns), columns], axis=-1))[..., 0]
        if shape.centre:  # on the same steps as the target
            effect -= effect[:, shape.lookback - shape.centre : shape.lookback].mean(axis=1, keepdims=True)
        return effect


def _effect_layers(columns: int, rng: np.random.Generator) -> tuple[Dense, Dense] | None:
    """A hidden layer, and an output that also reads the columns themselves."""
    if not columns:
        return None
    return Dense(columns, EFFECT_WIDTH, rng, "tanh"), Dense(EFFECT_WIDTH + columns, 1, rng, gain=0)


def _recent_past_width(shape: WindowShape) -> int:
    return min(RECENT, shape.lookback) * shape.past


def _inputs(target: Float[Array, "batch lookback"], window: Window) -> Float[Array, "batch inputs"]:
    """The target, its gaps, the recent past columns, and what is known of the first step ahead."""
    parts = [target]
    if window.shape.masked:
        parts.append(1 - window.observed[..., 0])
    parts.append(window.past[:, -RECENT:].reshape(len(target), _recent_past_width(window.shape)))
    parts.append(window.future()[:, 0])
    return jnp.concatenate(parts, axis=-1)


def _simple_forecasts(target: Float[Array, "batch lookback"], shape: WindowShape) -> Array:
    """The last value, and for each season its last pattern and its mean pattern: (batch, kinds, horizon)."""
    patterns = [target[:, -1:]]
    for season in shape.seasons:
        cycles = target[:, shape.lookback % season :].reshape(len(target), -1, season)
        cycles -= cycles.mean(axis=-1, keepdims=True)
        patterns += [cycles[:, -1], cycles.mean(axis=1)]
    return jnp.stack([_repeated(pattern, shape.horizon) for pattern in patterns], axis=1)


def _repeated(pattern: Float[Array, "batch period"], steps: int) -> Float[Array, "batch steps"]:
    _, period = pattern.shape
    return jnp.tile(pattern, (1, math.ceil(steps / period)))[:, :steps]
