"""From rows of encoded series to a network's forecast: window scaling, roll-out and the masked loss."""

from __future__ import annotations

from typing import NamedTuple, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from foretell.core.forecast import SCORES
from foretell.nn.loop import Examples
from foretell.nn.losses import losses, middle_output
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Loss

# Saved networks were trained with these two, so a change to either changes their forecasts.
LEAST_SPREAD = 0.05  # of a window, in its series' typical errors; keeps a flat window from magnifying what follows
FIRST_DEVIATION = 0.2  # quantiles start out in order, as those of a normal distribution this wide in a window's units

LARGEST_FED_BACK = 1e6  # far beyond any scaled value, so it only keeps a roll-out that explodes finite


@final
class Scaled(NamedTuple):
    """A window, and the centre and spread that undo its scaling: each (batch, 1, targets)."""

    window: Window
    centre: Array
    spread: Array


def scaled_window(shape: WindowShape, rows: Array, static: Array) -> Scaled:
    """The window for `lookback + horizon` rows, each laid out as `shape.columns` says."""
    columns = shape.columns
    behind = rows[:, : shape.lookback]
    targets = behind[..., columns.targets]
    observed = behind[..., columns.observed]
    if shape.centre:
        centre = targets[:, -shape.centre :].mean(axis=1, keepdims=True)
        spread = _spread(targets, observed)
    else:
        centre = jnp.zeros_like(targets[:, :1])
        spread = jnp.ones_like(centre)
    window = Window(
        targets=(targets - centre) / spread,
        observed=observed,
        past=behind[..., columns.past],
        known=rows[..., columns.known],
        calendar=rows[..., columns.calendar],
        static=static,
        shape=shape,
    )
    return Scaled(window, centre, spread)


def _spread(targets: Array, observed: Array) -> Array:
    """The standard deviation of the observed values, and no less than LEAST_SPREAD."""
    weights = observed / jnp.maximum(observed.sum(axis=1, keepdims=True), 1)
    mean = (targets * weights).sum(axis=1, keepdims=True)
    variance = ((targets - mean) ** 2 * weights).sum(axis=1, keepdims=True)
    return jnp.sqrt(variance + LEAST_SPREAD**2)


def _forecast_block(shape: WindowShape, network: Network, rows: Array, static: Array, noise: Noise | None) -> Array:
    """One call of the network, which gives one of its horizons."""
    window, centre, spread = scaled_window(shape, rows, static)
    output = network(window, noise).reshape(len(rows), *shape.result)
    if shape.outputs > 1:
        output += (FIRST_DEVIATION * SCORES).astype(np.float32)
    return centre[..., None] + spread[..., None] * output


def forecast(
    shape: WindowShape,
    network: Network,
    rows: Float[Array, "batch lookback+steps columns"],
    static: Float[Array, "batch static"],
    noise: Noise | None = None,
) -> Float[Array, "batch steps targets outputs"]:
    """A whole number of the network's horizons in one loop, with each one's middle output fed back in."""
    blocks = (rows.shape[1] - shape.lookback) // shape.horizon
    if blocks == 1:
        return _forecast_block(shape, network, rows, static, noise)
    columns = shape.columns
    known_ahead = rows[..., columns.known_ahead]
    at_cutoff = rows[:, shape.lookback - 1, None]
    held_past = jnp.repeat(at_cutoff[..., columns.past], shape.horizon, axis=1)  # past-only columns stay as they were

    def roll_out(behind: Array, block: Array) -> tuple[Array, Array]:
        known = jax.lax.dynamic_slice_in_dim(known_ahead, block * shape.horizon, shape.lookback + shape.horizon, axis=1)
        unknown = jnp.pad(behind, ((0, 0), (0, shape.horizon), (0, 0)))
        block_noise = None if noise is None else noise.fork(block)
        output = _forecast_block(shape, network, jnp.concatenate([unknown, known], axis=-1), static, block_noise)
        targets = jnp.clip(middle_output(output), -LARGEST_FED_BACK, LARGEST_FED_BACK)
        observed = jnp.ones_like(targets)
        fed_back = jnp.concatenate([targets, observed, held_past], axis=-1)
        return jnp.concatenate([behind, fed_back], axis=1)[:, -shape.lookback :], output

    _, outputs = jax.lax.scan(roll_out, rows[:, : shape.lookback, columns.unknown_ahead], jnp.arange(blocks))
    return outputs.swapaxes(0, 1).reshape(len(rows), -1, shape.targets, shape.outputs)


def attention(shape: WindowShape, network: Network, rows: Array, static: Array) -> Array | None:
    return network.attention(scaled_window(shape, rows, static).window)


@final
class Windows(Examples):
    """Every series end to end, with empty rows between. An example is the row at which its window starts."""

    rows: Float[Array, "rows columns"]
    owners: Int[Array, " rows"]  # the series that a window starting here forecasts
    static: Float[Array, "series static"]
    shape: WindowShape = eqx.field(static=True)
    steps: int = eqx.field(static=True)
    objective: Loss = eqx.field(static=True)

    def loss(self, network: Network, index: Int[Array, " batch"], noise: Noise | None) -> Float[Array, "batch 3"]:
        shape = self.shape

        def rows_from(start: Array) -> Array:
            return jax.lax.dynamic_slice_in_dim(self.rows, start, shape.lookback + self.steps)

        rows = jax.vmap(rows_from)(index)
        predicted = forecast(shape, network, rows, self.static[self.owners[index]], noise)
        ahead = rows[:, shape.lookback :]
        actual = ahead[..., shape.columns.targets]
        observed = ahead[..., shape.columns.observed]
        return (losses(self.objective, predicted, actual) * observed[..., None]).mean(axis=(1, 2))
