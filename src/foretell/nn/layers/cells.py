"""The time loop of a recurrent layer, and its gradient.

On a CPU the loop's cost is mostly memory traffic, so each step is one product and keeps as little as it can. The
weights' gradient is one product after the backward loop. Here `d_name` is the gradient of the loss by `name`.
"""

from __future__ import annotations

from functools import partial
from typing import Literal, NamedTuple, TypeAlias, final

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

Cell: TypeAlias = Literal["rnn", "lstm", "gru"]
State: TypeAlias = tuple[Array, ...]  # the output, and for an LSTM its memory; each (batch, units)

# A sigmoid is (1 + tanh(x / 2)) / 2. With the weights of those gates halved, one tanh serves all of an LSTM's gates.
_SIGMOID = 0.5
_TANH = 1.0
_GATE_FACTORS: dict[Cell, list[float]] = {
    "rnn": [_TANH],
    "lstm": [_SIGMOID, _SIGMOID, _TANH, _SIGMOID],
    "gru": [_SIGMOID, _SIGMOID, _TANH, _TANH],
}


@final
class _Step(NamedTuple):
    """What the forward loop keeps of a step for the backward loop."""

    row: Array  # [x, 1, the last output]
    gates: Array
    memory: State  # an LSTM's, as it was before the step; empty for other cells


_Result: TypeAlias = tuple[Array, State]
_Residuals: TypeAlias = tuple[_Step, Array, Array | None]  # every step, the weight and the offset


def recur(
    cell: Cell,
    x: Float[Array, "steps batch inputs"],
    state: State,
    weight: Float[Array, "inputs+1+units width"],
    offset: Float[Array, "batch width"] | None,
) -> tuple[Float[Array, "steps batch units"], State]:
    """Every step's output, and the last state. A step's gates come from `[x, 1, output] @ weight + offset`."""
    _, units = state[0].shape
    factors = np.repeat(np.array(_GATE_FACTORS[cell], np.float32), units)
    weight = weight * factors
    if offset is not None:
        offset = offset * factors
    outputs, last_state = _recur(cell, x, state, weight, offset)
    return outputs, last_state


def _next_state(cell: Cell, gates: list[Array], state: State) -> State:
    if cell == "lstm":
        return _lstm_state(gates, state)
    if cell == "gru":
        return _gru_state(gates, state)
    (output,) = gates
    return (output,)


def _lstm_state(gates: list[Array], state: State) -> State:
    """The gates have been through tanh, so `(1 + gate) / 2` is a gate's sigmoid."""
    input_gate, forget_gate, candidate, output_gate = gates
    _, last_memory = state
    memory = ((1 + forget_gate) * last_memory + (1 + input_gate) * candidate) / 2
    output = (1 + output_gate) / 2 * jnp.tanh(memory)
    return output, memory


def _gru_state(gates: list[Array], state: State) -> State:
    """The gates have not been through tanh, since the reset gate acts on a part of the candidate before that."""
    update_gate, reset_gate, from_input, from_output = gates
    (last_output,) = state
    reset = (1 + jnp.tanh(reset_gate)) / 2
    candidate = jnp.tanh(from_input + reset * from_output)
    update = (1 + jnp.tanh(update_gate)) / 2
    return (candidate + update * (last_output - candidate),)


def _split(cell: Cell, gates: Array) -> list[Array]:
    return jnp.split(gates, len(_GATE_FACTORS[cell]), axis=-1)


def _forward(cell: Cell, x: Array, state: State, weight: Array, offset: Array | None) -> tuple[_Result, _Residuals]:
    _, batch, _ = x.shape
    _, units = state[0].shape

    def step(state: State, x: Array) -> tuple[State, _Step]:
        output, *memory = state
        row = jnp.concatenate([x, jnp.ones((batch, 1)), output], axis=-1)
        gates = row @ weight
        if offset is not None:
            gates = gates + offset
        if cell != "gru":
            gates = jnp.tanh(gates)
        return _next_state(cell, _split(cell, gates), state), _Step(row, gates, tuple(memory))

    last_state, steps = jax.lax.scan(step, state, x)
    # Each step's output is already kept, at the end of the next step's row.
    outputs = jnp.concatenate([steps.row[1:, :, -units:], last_state[0][None]])
    return (outputs, last_state), (steps, weight, offset)


def _backward(cell: Cell, residuals: _Residuals, d_result: _Result) -> tuple[Array, State, Array, Array | None]:
    steps, weight, offset = residuals
    d_outputs, d_last_state = d_result
    length, batch, units = d_outputs.shape
    input_weight = weight[: -1 - units]  # the rows above those of the bias and the last output
    transposed_recurrent_weight = weight[-units:].T

    def step_back(d_state: State, at_step: tuple[_Step, Array]) -> tuple[State, Array]:
        step, d_step_output = at_step
        d_output, *d_memory = d_state
        gates = _split(cell, step.gates)
        state_before = (step.row[:, -units:], *step.memory)
        _, pull_back = jax.vjp(partial(_next_state, cell), gates, state_before)
        d_each_gate, (d_output_before, *d_memory_before) = pull_back((d_output + d_step_output, *d_memory))
        if cell != "gru":  # back through the tanh
            d_each_gate = [d_gate * (1 - gate * gate) for d_gate, gate in zip(d_each_gate, gates, strict=True)]
        d_gates = jnp.concatenate(d_each_gate, axis=-1)
        d_output_before += d_gates @ transposed_recurrent_weight
        return (d_output_before, *d_memory_before), d_gates

    d_first_state, d_gates = jax.lax.scan(step_back, d_last_state, (steps, d_outputs), reverse=True)
    d_flat_gates = d_gates.reshape(length * batch, -1)
    d_x = (d_flat_gates @ input_weight.T).reshape(length, batch, len(input_weight))
    d_weight = steps.row.reshape(length * batch, -1).T @ d_flat_gates
    d_offset = None if offset is None else d_gates.sum(axis=0)
    return d_x, d_first_state, d_weight, d_offset


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _recur(cell: Cell, x: Array, state: State, weight: Array, offset: Array | None) -> _Result:
    result, _ = _forward(cell, x, state, weight, offset)
    return result


_recur.defvjp(_forward, _backward)
