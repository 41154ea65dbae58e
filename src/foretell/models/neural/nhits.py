"""N-HiTS: Challu and others, "Neural Hierarchical Interpolation for Time Series Forecasting" (AAAI 2023)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, final

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.core.history import History
from foretell.core.spec import Between
from foretell.errors import OptionError
from foretell.models.neural import FEWEST_STEPS, MANY_WINDOWS, SMALL_BATCH, NeuralModel
from foretell.models.windows.training import short_lookback
from foretell.nn.layers import Dense, Dropout, dense_stack, stack_width
from foretell.nn.layers.readout import Effect
from foretell.nn.layers.sequence import Interpolation, MaxPool
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Activation, Rate, Training, Widths

# On the validation windows, a NeuralModel's default took three times as long as these, for a loss under 1% lower.
WINDOWS_PER_STEP = 64
MOST_STEPS = 1500
LARGE_BATCH = 128
LEARNING_RATE = 4e-3


@final
@dataclass(frozen=True, kw_only=True)
class NHITS(NeuralModel):
    """Blocks that each read the window and forecast at one resolution, from coarse to fine.

    A block hands on the part of the window that it could not explain, and the blocks' forecasts are added up.
    """

    pools: Annotated[tuple[Annotated[int, Between(1, 1024)], ...], Between(1, 64)] = (4, 2, 1)
    spacings: Annotated[tuple[Annotated[int, Between(1, 1024)], ...], Between(1, 64)] = (4, 2, 1)
    hidden: Widths = (128, 128)
    activation: Activation = "relu"
    dropout: Rate = 0.0
    training: Training = Training(optimizer="adamw", clip=1.0)  # noqa: RUF009 (it is frozen)

    mixes_targets: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.pools) != len(self.spacings):
            raise OptionError(
                f"NHITS has {len(self.pools)} pools but {len(self.spacings)} spacings. Give one of each for a block."
            )

    def default_lookback(self, history: History, horizon: int) -> int:
        return short_lookback(history, horizon)

    def default_training(self, windows: int) -> dict[str, Any]:
        batch_size = LARGE_BATCH if windows > MANY_WINDOWS else SMALL_BATCH
        steps = int(np.clip(windows / WINDOWS_PER_STEP, FEWEST_STEPS, MOST_STEPS))
        return {"steps": steps, "batch_size": batch_size, "learning_rate": LEARNING_RATE}

    def network(self, shape: WindowShape, rng: np.random.Generator) -> Network:
        blocks = []
        for number, (size, spacing) in enumerate(zip(self.pools, self.spacings, strict=True), 1):
            pool = MaxPool(size)
            interpolation = Interpolation(spacing)
            inputs = pool.count(shape.lookback) * (shape.channels - shape.ahead + shape.known) + shape.ahead
            width = stack_width(inputs, self.hidden)
            is_last = number == len(self.pools)
            block = _Block(
                pool=pool,
                hidden=dense_stack(inputs, self.hidden, self.activation, rng),
                backcast=None if is_last else Dense(width, interpolation.knots(shape.lookback), rng, gain=0),
                forecast=Dense(width, interpolation.knots(shape.horizon) * shape.outputs, rng, gain=0),
                interpolation=interpolation,
            )
            blocks.append(block)
        return _Hierarchy(tuple(blocks), Dropout(self.dropout), Effect(width, shape, rng) if shape.ahead else None)


@final
class _Block(eqx.Module):
    pool: MaxPool
    hidden: tuple[Dense, ...]
    backcast: Dense | None  # the last block has none, since nothing reads what it leaves
    forecast: Dense
    interpolation: Interpolation


@final
class _Hierarchy(Network):
    blocks: tuple[_Block, ...]
    dropout: Dropout
    effect: Effect | None

    def __call__(self, window: Window, noise: Noise | None) -> Array:
        shape = window.shape
        unexplained = window.targets
        batch = len(unexplained)
        forecast = jnp.zeros((batch, shape.horizon, shape.outputs))
        for block in self.blocks:
            pooled = block.pool(jnp.concatenate([unexplained, _beside_target(window)], axis=-1))
            x = jnp.concatenate([pooled.reshape(batch, -1), window.future()[:, 0]], axis=-1)
            for dense in block.hidden:
                x = self.dropout(dense(x), noise)
            forecast += block.interpolation(block.forecast(x).reshape(batch, -1, shape.outputs), shape.horizon)
            if block.backcast is not None:
                unexplained -= block.interpolation(block.backcast(x)[..., None], shape.lookback)
        if self.effect is not None:
            forecast += self.effect(x, window).reshape(forecast.shape)
        return forecast


def _beside_target(window: Window) -> Float[Array, "batch lookback columns"]:
    """The gaps and the past and known columns. The calendar and the static ones are read once, not at every step."""
    shape = window.shape
    return window.sequence()[..., shape.targets : shape.channels - shape.calendar - shape.static]
