"""From rows of prepared series to a network's forecast: window scaling, roll-out and the masked loss."""

from __future__ import annotations

from typing import final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from foretell.core.forecast import SCORES
from foretell.nn.loop import Examples
from foretell.nn.losses import losses
from foretell.nn.network import Network, Window, WindowShape
from foretell.nn.noise import Noise
from foretell.nn.training import Loss

LEAST_SPREAD = 0.05  # of a window, in its series' typical errors; keeps a flat stretch from magnifying what follows
BOUND = 1e6  # on values fed back, so that a roll-out that explodes stays finite


def frame(shape: WindowShape, rows: Array, static: Array) -> tuple[Window, Array, Array]:
    """The window for `lookback + horizon` rows, and the centre and spread that undo its scaling.

    A row is the targets, their observed flags, and then the past, known and calendar columns.
    """
    edges = np.cumsum([shape.targets, shape.targets, shape.past, shape.known])
    targets, observed, past, _, _ = jnp.split(rows[:, : shape.lookback], edges, axis=-1)
    _, _, _, known, calendar = jnp.split(rows, edges, axis=-1)
    centre, spread = jnp.zeros_like(targets[:, :1]), jnp.ones_like(targets[:, :1])
    if shape.centre:
        centre = targets[:, -shape.centre :].mean(1, keepdims=True)
        weight = observed / jnp.maximum(observed.sum(1, keepdims=True), 1)
        deviation = targets - (targets * weight).sum(1, keepdims=True)
        spread = jnp.sqrt((deviation**2 * weight).sum(1, keepdims=True) + LEAST_SPREAD**2)
    return Window((targets - centre) / spread, observed, past, known, calendar, static, shape), centre, spread


def _block(shape: WindowShape, network: Network, rows: Array, static: Array, noise: Noise | None) -> Array:
    window, centre, spread = frame(shape, rows, static)
    output = network(window, noise).reshape(len(rows), *shape.result)
    if shape.outputs > 1:
        output += (0.2 * SCORES).astype(np.float32)  # quantiles start out in order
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
        return _block(shape, network, rows, static, noise)
    unknown = 2 * shape.targets + shape.past
    last_past = jnp.repeat(rows[:, shape.lookback - 1, None, 2 * shape.targets : unknown], shape.horizon, axis=1)

    def turn(behind: Array, block: Array) -> tuple[Array, Array]:
        known = jax.lax.dynamic_slice_in_dim(
            rows[..., unknown:], block * shape.horizon, shape.lookback + shape.horizon, axis=1
        )
        given = jnp.concatenate([jnp.pad(behind, ((0, 0), (0, shape.horizon), (0, 0))), known], axis=-1)
        output = _block(shape, network, given, static, noise and noise.fork(block))
        middle = jnp.clip(output[..., shape.outputs // 2], -BOUND, BOUND)
        fed = jnp.concatenate([middle, jnp.ones_like(middle), last_past], axis=-1)
        return jnp.concatenate([behind, fed], axis=1)[:, -shape.lookback :], output

    _, outputs = jax.lax.scan(turn, rows[:, : shape.lookback, :unknown], jnp.arange(blocks))
    return outputs.swapaxes(0, 1).reshape(len(rows), -1, shape.targets, shape.outputs)


def attention(shape: WindowShape, network: Network, rows: Array, static: Array) -> Array | None:
    return network.attention(frame(shape, rows, static)[0])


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
        rows = jax.vmap(lambda at: jax.lax.dynamic_slice_in_dim(self.rows, at, shape.lookback + self.steps))(index)
        predicted = forecast(shape, network, rows, self.static[self.owners[index]], noise)
        actual, observed = jnp.split(rows[:, shape.lookback :, : 2 * shape.targets], 2, axis=-1)
        return (losses(self.objective, predicted, actual) * observed[..., None]).mean(axis=(1, 2))
