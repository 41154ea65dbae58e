"""Recurrent layers, with the weight layout and the initialisers of Keras's SimpleRNN, LSTM and GRU."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal, TypeAlias, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.nn.layers import Layer, glorot, reserve, zeros
from foretell.nn.noise import Noise

Cell: TypeAlias = Literal["rnn", "lstm", "gru"]
State: TypeAlias = tuple[Array, ...]  # the output, and for an LSTM its memory; each (batch, units)

GATES: dict[Cell, int] = {"rnn": 1, "lstm": 4, "gru": 3}


@final
class Recurrence(Layer):
    """Gives its output at every step, and its last state."""

    kernel: Float[Array, "inputs gates*units"]
    recurrent_kernel: Float[Array, "units gates*units"]
    bias: Float[Array, "... gates*units"]  # a GRU has a second row, for the recurrent product
    cell: Cell = eqx.field(static=True)
    dropout: float = eqx.field(static=True)  # of the inputs; the same ones are dropped at every step

    def __init__(self, cell: Cell, inputs: int, units: int, rng: np.random.Generator, dropout: float = 0.0) -> None:
        width = GATES[cell] * units
        self.kernel, self.recurrent_kernel = glorot(rng, inputs, width), _orthogonal(rng, units, width)
        bias = zeros(2, width) if cell == "gru" else zeros(width)
        if cell == "lstm":
            bias[units : 2 * units] = 1  # it starts out remembering
        self.bias, self.cell, self.dropout = bias, cell, dropout

    @property
    def kind(self) -> str:
        return self.cell.upper()

    def forward(
        self,
        x: Float[Array, "batch steps inputs"],
        noise: Noise | None = None,
        state: State | None = None,
        context: Float[Array, "batch first"] | None = None,
    ) -> tuple[Float[Array, "batch steps units"], State]:
        """`context` stands before the inputs at every step, and is multiplied only once."""
        batch, steps, inputs = x.shape
        if noise is not None and self.dropout:
            x = x * noise.keep((batch, 1, inputs), 1 - self.dropout) / (1 - self.dropout)
        first = len(self.kernel) - inputs
        bias, recurrent_bias = (self.bias[0], self.bias[1]) if self.cell == "gru" else (self.bias, None)
        if context is not None:
            bias = bias + context @ self.kernel[:first]
        given = (x.swapaxes(0, 1).reshape(steps * batch, inputs) @ self.kernel[first:]).reshape(steps, batch, -1) + bias
        state = state or (jnp.zeros((batch, len(self.recurrent_kernel))),) * (1 + (self.cell == "lstm"))
        outputs, state = _unrolled(self.cell, given, state, self.recurrent_kernel, recurrent_bias)
        return outputs.swapaxes(0, 1), state


@final
class Bidirectional(Layer):
    """Two layers side by side, one of which reads from the end."""

    onward: Recurrence
    backward: Recurrence

    def __init__(self, cell: Cell, inputs: int, units: int, rng: np.random.Generator, dropout: float = 0.0) -> None:
        self.onward, self.backward = (Recurrence(cell, inputs, units, rng, dropout) for _ in range(2))

    @property
    def kind(self) -> str:
        return f"Bidirectional {self.onward.kind}"

    def forward(
        self, x: Float[Array, "batch steps inputs"], noise: Noise | None = None
    ) -> tuple[Float[Array, "batch steps 2*units"], State]:
        onward, last = self.onward.forward(x, noise)
        backward, first = self.backward.forward(x[:, ::-1], noise)
        state = tuple(jnp.concatenate(pair, axis=-1) for pair in zip(last, first, strict=True))
        return jnp.concatenate([onward, backward[:, ::-1]], axis=-1), state


def _orthogonal(rng: np.random.Generator, rows: int, columns: int) -> Any:
    basis, triangle = np.linalg.qr(rng.standard_normal(reserve((columns, rows))))
    return np.ascontiguousarray((basis * np.sign(np.diag(triangle))).T, np.float32)


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)


def _turn(cell: Cell, given: Array, fed: Array, state: State) -> State:
    """One step, from the inputs' product with the kernel and the last output's with the recurrent kernel."""
    if cell == "rnn":
        return (jnp.tanh(given + fed),)
    if cell == "lstm":
        enter, keep, candidate, show = jnp.split(given + fed, 4, axis=-1)
        memory = _sigmoid(keep) * state[1] + _sigmoid(enter) * jnp.tanh(candidate)
        return _sigmoid(show) * jnp.tanh(memory), memory
    keep, reset, _ = jnp.split(_sigmoid(given + fed), 3, axis=-1)
    candidate = jnp.tanh(jnp.split(given, 3, axis=-1)[2] + reset * jnp.split(fed, 3, axis=-1)[2])
    return (keep * state[0] + (1 - keep) * candidate,)


def _forward(cell: Cell, given: Array, state: State, weight: Array, bias: Array | None) -> Any:
    def step(state: State, given: Array) -> tuple[State, Any]:
        fed = state[0] @ weight + (0 if bias is None else bias)
        after = _turn(cell, given, fed, state)
        return after, (after[0], fed, state)

    last, (outputs, fed, before) = jax.lax.scan(step, state, given)
    return (outputs, last), (given, fed, before, weight, bias)


def _backward(cell: Cell, kept: Any, pulls: tuple[Array, State]) -> Any:
    given, fed, before, weight, bias = kept

    def step(pull: State, each: Any) -> tuple[State, Any]:
        *inputs, output = each
        on_given, on_fed, on_state = jax.vjp(partial(_turn, cell), *inputs)[1]((pull[0] + output, *pull[1:]))
        return (on_state[0] + on_fed @ weight.T, *on_state[1:]), (on_given, on_fed)

    on_state, (on_given, on_fed) = jax.lax.scan(step, pulls[1], (given, fed, before, pulls[0]), reverse=True)
    rows = on_fed.reshape(-1, weight.shape[1])
    return on_given, on_state, before[0].reshape(len(rows), -1).T @ rows, None if bias is None else rows.sum(0)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _unrolled(cell: Cell, given: Array, state: State, weight: Array, bias: Array | None) -> Any:
    return _forward(cell, given, state, weight, bias)[0]


_unrolled.defvjp(_forward, _backward)
