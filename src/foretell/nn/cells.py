"""The time loop of a recurrent layer, and its gradient.

On a CPU the loop's cost is mostly memory traffic, so each step is one product and keeps as little as it can. The
weights' gradient is one product after the backward loop.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Literal, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

Cell: TypeAlias = Literal["rnn", "lstm", "gru"]
State: TypeAlias = tuple[Array, ...]  # the output, and for an LSTM its memory; each (batch, units)

# A sigmoid is (1 + tanh(x / 2)) / 2, so with these factors on the weights one tanh serves all of an LSTM's gates.
_FACTORS: dict[Cell, list[float]] = {"rnn": [1], "lstm": [0.5, 0.5, 1, 0.5], "gru": [0.5, 0.5, 1, 1]}


def recur(
    cell: Cell,
    x: Float[Array, "steps batch inputs"],
    state: State,
    weight: Float[Array, "inputs+1+units width"],
    offset: Float[Array, "batch width"] | None,
) -> tuple[Float[Array, "steps batch units"], State]:
    """Every step's output, and the last state. A step's gates come from `[x, 1, output] @ weight + offset`."""
    factors = np.repeat(np.array(_FACTORS[cell], np.float32), state[0].shape[1])
    outputs, last = _recur(cell, x, state, weight * factors, None if offset is None else offset * factors)
    return outputs, last


def _turn(cell: Cell, gates: list[Array], state: State) -> State:
    if cell == "rnn":
        return (gates[0],)
    if cell == "lstm":
        enter, keep, candidate, show = gates
        memory = ((1 + keep) * state[1] + (1 + enter) * candidate) / 2
        return (1 + show) / 2 * jnp.tanh(memory), memory
    keep, reset, given, fed = gates
    candidate = jnp.tanh(given + (1 + jnp.tanh(reset)) / 2 * fed)
    return (candidate + (1 + jnp.tanh(keep)) / 2 * (state[0] - candidate),)


def _forward(cell: Cell, x: Array, state: State, weight: Array, offset: Array | None) -> Any:
    def step(state: State, x: Array) -> tuple[State, Any]:
        row = jnp.concatenate([x, jnp.ones((len(x), 1)), state[0]], axis=-1)
        gates = row @ weight + (0 if offset is None else offset)
        gates = gates if cell == "gru" else jnp.tanh(gates)
        return _turn(cell, jnp.split(gates, len(_FACTORS[cell]), axis=-1), state), (row, gates, state[1:])

    last, (rows, gates, memories) = jax.lax.scan(step, state, x)
    outputs = jnp.concatenate([rows[1:, :, x.shape[-1] + 1 :], last[0][None]])
    return (outputs, last), (rows, gates, memories, weight, offset)


def _backward(cell: Cell, kept: Any, pulls: tuple[Array, State]) -> Any:
    rows, gates, memories, weight, offset = kept
    steps, batch, width = gates.shape
    units = pulls[0].shape[-1]
    back = weight[-units:].T

    def step(pull: State, each: Any) -> tuple[State, Array]:
        row, gates, memory, output = each
        parts = jnp.split(gates, len(_FACTORS[cell]), axis=-1)
        _, pull_back = jax.vjp(partial(_turn, cell), parts, (row[:, -units:], *memory))
        on_parts, on_state = pull_back((pull[0] + output, *pull[1:]))
        if cell != "gru":
            on_parts = [on * (1 - part * part) for on, part in zip(on_parts, parts, strict=True)]
        on_gates = jnp.concatenate(on_parts, axis=-1)
        return (on_state[0] + on_gates @ back, *on_state[1:]), on_gates

    on_state, on_gates = jax.lax.scan(step, pulls[1], (rows, gates, memories, pulls[0]), reverse=True)
    flat = on_gates.reshape(-1, width)
    on_x = (flat @ weight[: -1 - units].T).reshape(steps, batch, len(weight) - 1 - units)
    return on_x, on_state, rows.reshape(len(flat), -1).T @ flat, None if offset is None else on_gates.sum(0)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _recur(cell: Cell, x: Array, state: State, weight: Array, offset: Array | None) -> Any:
    return _forward(cell, x, state, weight, offset)[0]


_recur.defvjp(_forward, _backward)
