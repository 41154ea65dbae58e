"""Losses of one error each. The caller masks and averages them."""

from __future__ import annotations

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.core.forecast import LEVELS
from foretell.nn.training import Loss


def outputs_for(loss: Loss) -> int:
    """How many numbers a network gives for each value that it forecasts."""
    return len(LEVELS) if loss == "quantile" else 1


def losses(loss: Loss, predicted: Float[Array, "... outputs"], actual: Float[Array, "..."]) -> Float[Array, "... 3"]:
    """The loss, and the squared and absolute errors of the middle output."""
    errors = actual[..., None] - predicted
    size = jnp.abs(errors[..., errors.shape[-1] // 2])
    if loss == "quantile":
        chosen = 2 * (errors * (np.array(LEVELS, np.float32) - (errors < 0))).mean(-1)
    elif loss == "huber":
        chosen = jnp.where(size < 1, size**2 / 2, size - 0.5)
    else:
        chosen = size**2 if loss == "mse" else size
    return jnp.stack([chosen, size**2, size], axis=-1)
