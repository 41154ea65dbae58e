"""Losses of one error each. The caller masks and averages them."""

from __future__ import annotations

from typing import Any, TypeVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from numpy.typing import NDArray

from foretell.core.forecast import LEVELS
from foretell.nn.training import Loss

AnyArray = TypeVar("AnyArray", Array, NDArray[Any])

HUBER_DELTA = 1.0  # the error at which the loss turns from squared to linear, as in Keras


def outputs_for(loss: Loss) -> int:
    """How many numbers a network gives for each value that it forecasts."""
    return len(LEVELS) if loss == "quantile" else 1


def middle_output(outputs: AnyArray) -> AnyArray:
    """The point forecast along the last axis: the median of the quantiles, or the only output."""
    return outputs[..., outputs.shape[-1] // 2]


def losses(loss: Loss, predicted: Float[Array, "... outputs"], actual: Float[Array, "..."]) -> Float[Array, "... 3"]:
    """The loss, and the squared and absolute errors of the middle output."""
    errors = actual[..., None] - predicted
    absolute = jnp.abs(middle_output(errors))
    squared = absolute**2
    if loss == "quantile":
        pinball = errors * (np.array(LEVELS, np.float32) - (errors < 0))
        chosen = 2 * pinball.mean(axis=-1)  # doubled, so that at the median it is the absolute error
    elif loss == "huber":
        chosen = jnp.where(absolute < HUBER_DELTA, squared / 2, HUBER_DELTA * (absolute - HUBER_DELTA / 2))
    elif loss == "mse":
        chosen = squared
    else:
        chosen = absolute
    return jnp.stack([chosen, squared, absolute], axis=-1)
