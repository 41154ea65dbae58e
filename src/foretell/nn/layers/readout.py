"""The last layers of a network that has summed up its window in one vector."""

from __future__ import annotations

import math
from typing import final

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Float

from foretell.nn.layers import Dense, Layer
from foretell.nn.network import Window, WindowShape

EFFECT_WIDTH = 32  # hidden units; they run at every step ahead, so few. Saved networks have this many


@final
class Shortcut(Layer):
    """A linear forecast of each target from its own window, which leaves a network only the rest to learn."""

    linear: Dense

    def __init__(self, shape: WindowShape, rng: np.random.Generator) -> None:
        self.linear = Dense(shape.lookback, shape.horizon, rng, gain=0.0)

    def forward(self, window: Window) -> Float[Array, "batch horizon targets 1"]:
        return self.linear.forward(window.targets.swapaxes(1, 2)).swapaxes(1, 2)[..., None]


@final
class Effect(Layer):
    """What the columns known ahead add at each step. All steps share its weights."""

    known: Dense
    context: Dense
    output: Dense

    def __init__(self, width: int, shape: WindowShape, rng: np.random.Generator) -> None:
        self.known = Dense(shape.ahead, EFFECT_WIDTH, rng)
        self.context = Dense(width, EFFECT_WIDTH, rng)
        self.output = Dense(EFFECT_WIDTH, shape.targets * shape.outputs, rng, gain=shape.output_gain)

    def forward(self, summary: Array, window: Window) -> Float[Array, "batch horizon targets outputs"]:
        hidden = jax.nn.relu(self.known.forward(window.future()) + self.context.forward(summary)[:, None])
        return self.output.forward(hidden).reshape(-1, *window.shape.result)


@final
class Readout(eqx.Module):
    """A dense forecast from the summary, plus the effect and the shortcut where there are any."""

    output: Dense
    effect: Effect | None
    shortcut: Shortcut | None

    def __init__(self, width: int, shape: WindowShape, rng: np.random.Generator, *, shortcut: bool) -> None:
        self.output = Dense(width, math.prod(shape.result), rng, gain=shape.output_gain)
        self.effect = Effect(width, shape, rng) if shape.ahead else None
        self.shortcut = Shortcut(shape, rng) if shortcut else None

    def __call__(self, summary: Float[Array, "batch width"], window: Window) -> Array:
        forecast: Array = self.output(summary).reshape(-1, *window.shape.result)
        if self.effect is not None:
            forecast += self.effect(summary, window)
        if self.shortcut is not None:
            forecast += self.shortcut(window)
        return forecast
