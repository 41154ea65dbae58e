"""A residual MLP that corrects simple forecasts instead of starting from nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, final

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.core.history import History
from foretell.core.spec import Between
from foretell.models.neural import NeuralModel
from foretell.nn.layers import Dense, Dropout
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Activation, Rate, Training, Width

RECENT = 12  # steps of the past-only columns that the network reads
EFFECT_WIDTH = 16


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
        """Whole seasons, and fewer than usual, above all for a short horizon. With more it learns the past by heart."""
        usual = super().default_lookback(history, horizon)
        unit = history.season if history.season <= usual else 1
        return max(min(2 * usual // 3, max(2 * unit, 16 * horizon)) // unit, 1) * unit

    def default_training(self, windows: int) -> dict[str, Any]:
        return super().default_training(windows) | {"steps": int(np.clip(windows / 80, 200, 1500))}

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        width, moving = self.width, shape.known + shape.calendar
        inputs = shape.lookback * (1 + shape.masked) + min(RECENT, shape.lookback) * shape.past + shape.ahead
        return _Residual(
            effect=(Dense(moving, EFFECT_WIDTH, rng, "tanh"), Dense(EFFECT_WIDTH + moving, 1, rng, gain=0))
            if moving
            else None,
            embed=Dense(inputs, width, rng),
            blocks=tuple(
                (Dense(width, width, rng, self.activation), Dense(width, width, rng, gain=0.5))
                for _ in range(self.blocks)
            ),
            dropout=Dropout(self.dropout),
            linear=Dense(shape.lookback, shape.horizon, rng, gain=0),
            gates=Dense(width, 2 * (1 + 2 * len(shape.seasons)), rng, gain=0),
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
        shape, effect = window.shape, self._effect(window)
        x = window.targets[..., 0] - effect[:, : shape.lookback]
        gaps = [1 - window.observed[..., 0]] * shape.masked
        past = window.past[:, -RECENT:].reshape(len(x), min(RECENT, shape.lookback) * shape.past)
        hidden = self.embed(jnp.concatenate([x, *gaps, past, window.future()[:, 0]], axis=-1))
        for first, second in self.blocks:
            hidden += self.dropout(second(first(hidden)), noise)
        # Each simple forecast has a gate for the first step and one for the last.
        early, late = jnp.split(self.gates(hidden)[..., None], 2, axis=1)
        gates = early + (late - early) * np.linspace(0, 1, shape.horizon, dtype=np.float32)
        middle = (gates * _simple_forecasts(x, shape)).sum(1) + self.linear(x) + effect[:, shape.lookback :]
        forecast: Array = middle[..., None] + self.output(hidden).reshape(len(x), shape.horizon, -1)
        return forecast

    def _effect(self, window: Window) -> Float[Array, "batch lookback+horizon"]:
        """What the known columns add at each step. It is taken out of the past and put into the future."""
        if self.effect is None:
            return jnp.zeros(window.known.shape[:2])
        shape, columns = window.shape, jnp.concatenate([window.known, window.calendar], axis=-1)
        effect: Array = self.effect[1](jnp.concatenate([self.effect[0](columns), columns], axis=-1))[..., 0]
        if shape.centre:
            effect -= effect[:, shape.lookback - shape.centre : shape.lookback].mean(1, keepdims=True)
        return effect


def _simple_forecasts(x: Float[Array, "batch lookback"], shape: WindowShape) -> Float[Array, "batch kinds horizon"]:
    """The last value, and for each season its last shape and its mean shape."""
    cycles = [x[:, -1:]]
    for season in shape.seasons:
        folded = x[:, shape.lookback % season :].reshape(len(x), -1, season)
        folded -= folded.mean(-1, keepdims=True)
        cycles += [folded[:, -1], folded.mean(1)]
    return jnp.stack([jnp.tile(c, (1, -(-shape.horizon // c.shape[1])))[:, : shape.horizon] for c in cycles], axis=1)
