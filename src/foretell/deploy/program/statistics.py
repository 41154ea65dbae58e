"""Statistics down the rows of (..., rows, columns), gaps aside. Each is NaN for a column with nothing to go by."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jaxtyping import Array

ROWS = -2


def or_else(values: Array, otherwise: Any) -> Array:
    return jnp.where(jnp.isnan(values), otherwise, values)


def first_positive(*choices: Any) -> Array:
    """The last choice where none is."""
    *earlier, result = choices
    for choice in reversed(earlier):
        result = jnp.where(choice > 0, choice, result)
    return jnp.asarray(result)


def count(values: Array) -> Array:
    return (~jnp.isnan(values)).astype(values.dtype).sum(axis=ROWS)


def mean(values: Array) -> Array:
    return or_else(values, 0).sum(axis=ROWS) / count(values)


def deviation(values: Array) -> Array:
    return jnp.sqrt(mean((values - mean(values)[..., None, :]) ** 2))


def lowest(values: Array) -> Array:
    least = or_else(values, jnp.inf).min(axis=ROWS)
    return jnp.where(least < jnp.inf, least, jnp.nan)


def highest(values: Array) -> Array:
    return -lowest(-values)


def median(values: Array) -> Array:
    ordered = jnp.sort(or_else(values, jnp.inf), axis=ROWS)
    middle = (count(values)[..., None, :] - 1) / 2
    ranks = jnp.arange(values.shape[ROWS], dtype=values.dtype)[:, None]
    return mean(jnp.where(jnp.abs(ranks - middle) < 1, ordered, jnp.nan))


def mean_change(values: Array, lag: int) -> Array:
    return mean(jnp.abs(values - _delayed(values, lag)))


def filled(values: Array) -> Array:
    """Each gap holds the value before it, and a gap at the start the first value."""
    forwards = _accumulated(or_else, values)
    return jnp.flip(_accumulated(or_else, jnp.flip(forwards, ROWS)), ROWS)


def highest_so_far(values: Array) -> Array:
    return _accumulated(jnp.fmax, values)


def _accumulated(join: Callable[[Array, Array], Array], values: Array) -> Array:
    """Joins each row with all before it. The reach doubles in each round, so the graph needs no loop."""
    reach = 1
    while reach < values.shape[ROWS]:
        values = join(values, _delayed(values, reach))
        reach *= 2
    return values


def _delayed(values: Array, lag: int) -> Array:
    lag = min(lag, values.shape[ROWS])
    blank = jnp.full_like(values[..., :lag, :], jnp.nan)
    return jnp.concatenate([blank, values[..., :-lag, :]], axis=ROWS)
