"""Recurrent layers, with the weight layout and the initialisers of Keras's SimpleRNN, LSTM and GRU."""

from __future__ import annotations

from typing import Any, final

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.nn.layers import Layer, glorot, reserve, zeros
from foretell.nn.layers.cells import Cell, State, recur
from foretell.nn.noise import Noise

GATES: dict[Cell, int] = {"rnn": 1, "lstm": 4, "gru": 3}


@final
class Recurrence(Layer):
    """Gives its output at every step, and its last state."""

    kernel: Float[Array, "all_inputs width"]  # the context's and then a step's; the width is gates * units
    recurrent_kernel: Float[Array, "units width"]
    bias: Float[Array, "... width"]  # a GRU has a second row, for the recurrent product
    cell: Cell = eqx.field(static=True)
    dropout: float = eqx.field(static=True)  # of the inputs; the same ones are dropped at every step

    def __init__(self, cell: Cell, inputs: int, units: int, rng: np.random.Generator, dropout: float = 0.0) -> None:
        width = GATES[cell] * units
        self.kernel = glorot(rng, inputs, width)
        self.recurrent_kernel = _orthogonal(rng, units, width)
        bias = zeros(2, width) if cell == "gru" else zeros(width)
        if cell == "lstm":
            _, forget_bias, _, _ = np.split(bias, GATES[cell])
            forget_bias[:] = 1  # it starts out remembering
        self.bias = bias
        self.cell = cell
        self.dropout = dropout

    @property
    def units(self) -> int:
        return len(self.recurrent_kernel)

    @property
    def kind(self) -> str:
        return self.cell.upper()

    def forward(
        self,
        x: Float[Array, "batch steps inputs"],
        noise: Noise | None = None,
        state: State | None = None,
        context: Float[Array, "batch context"] | None = None,
    ) -> tuple[Float[Array, "batch steps units"], State]:
        """`context` stands before the inputs at every step, and is multiplied only once."""
        batch, _, inputs = x.shape
        if noise is not None and self.dropout:
            x = x * noise.keep((batch, 1, inputs), 1 - self.dropout) / (1 - self.dropout)
        context_weight, weight = jnp.split(self._stacked_weights(), [len(self.kernel) - inputs])
        offset = None if context is None else context @ context_weight
        if state is None:
            state = self._first_state(batch)
        outputs, state = recur(self.cell, x.swapaxes(0, 1), state, weight, offset)
        return outputs.swapaxes(0, 1), state

    def _first_state(self, batch: int) -> State:
        empty = jnp.zeros((batch, self.units))
        return (empty, empty) if self.cell == "lstm" else (empty,)

    def _stacked_weights(self) -> Array:
        """One matrix, with rows for the inputs, the bias and the last output."""
        if self.cell != "gru":
            return jnp.concatenate([self.kernel, self.bias[None], self.recurrent_kernel])
        # A GRU's reset gate acts on the recurrent part of its candidate alone, so that part gets columns of its own.
        input_bias, recurrent_bias = jnp.split(self.bias, 2)
        from_input = jnp.pad(jnp.concatenate([self.kernel, input_bias]), ((0, self.units), (0, self.units)))
        recurrent = jnp.pad(jnp.concatenate([recurrent_bias, self.recurrent_kernel]), ((len(self.kernel), 0), (0, 0)))
        update, reset, candidate = jnp.split(recurrent, GATES["gru"], axis=1)
        from_output = jnp.concatenate([update, reset, jnp.zeros_like(candidate), candidate], axis=1)
        return from_input + from_output


@final
class Bidirectional(Layer):
    """Two layers side by side, one of which reads from the end."""

    onward: Recurrence
    backward: Recurrence

    def __init__(self, cell: Cell, inputs: int, units: int, rng: np.random.Generator, dropout: float = 0.0) -> None:
        self.onward = Recurrence(cell, inputs, units, rng, dropout)
        self.backward = Recurrence(cell, inputs, units, rng, dropout)

    @property
    def kind(self) -> str:
        return f"Bidirectional {self.onward.kind}"

    def forward(
        self, x: Float[Array, "batch steps inputs"], noise: Noise | None = None
    ) -> tuple[Float[Array, "batch steps both"], State]:
        onward, onward_state = self.onward.forward(x, noise)
        backward, backward_state = self.backward.forward(x[:, ::-1], noise)
        state = tuple(jnp.concatenate(pair, axis=-1) for pair in zip(onward_state, backward_state, strict=True))
        return jnp.concatenate([onward, backward[:, ::-1]], axis=-1), state


def _orthogonal(rng: np.random.Generator, rows: int, columns: int) -> Any:
    basis, triangle = np.linalg.qr(rng.standard_normal(reserve((columns, rows))))
    return np.ascontiguousarray((basis * np.sign(np.diag(triangle))).T, np.float32)
