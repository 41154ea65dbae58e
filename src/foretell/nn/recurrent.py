"""Recurrent layers, with the weight layout and the initialisers of Keras's SimpleRNN, LSTM and GRU."""

from __future__ import annotations

from typing import Any, final

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from foretell.nn.cells import Cell, State, recur
from foretell.nn.layers import Layer, glorot, reserve, zeros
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
        (batch, _, inputs), units = x.shape, len(self.recurrent_kernel)
        if noise is not None and self.dropout:
            x = x * noise.keep((batch, 1, inputs), 1 - self.dropout) / (1 - self.dropout)
        first, weight = jnp.split(self._one_matrix(), [len(self.kernel) - inputs])
        state = state or (jnp.zeros((batch, units)),) * (1 + (self.cell == "lstm"))
        outputs, state = recur(self.cell, x.swapaxes(0, 1), state, weight, None if context is None else context @ first)
        return outputs.swapaxes(0, 1), state

    def _one_matrix(self) -> Array:
        """Rows for the inputs, the bias and the last output. A GRU keeps the two parts of its candidate apart."""
        if self.cell != "gru":
            return jnp.concatenate([self.kernel, self.bias[None], self.recurrent_kernel])
        units = len(self.recurrent_kernel)
        given = jnp.pad(jnp.concatenate([self.kernel, self.bias[:1]]), ((0, units), (0, units)))
        fed = jnp.pad(jnp.concatenate([self.bias[1:], self.recurrent_kernel]), ((len(self.kernel), 0), (0, 0)))
        return given + jnp.concatenate([fed[:, : 2 * units], 0 * fed[:, :units], fed[:, 2 * units :]], axis=1)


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
    ) -> tuple[Float[Array, "batch steps both"], State]:
        onward, last = self.onward.forward(x, noise)
        backward, first = self.backward.forward(x[:, ::-1], noise)
        state = tuple(jnp.concatenate(pair, axis=-1) for pair in zip(last, first, strict=True))
        return jnp.concatenate([onward, backward[:, ::-1]], axis=-1), state


def _orthogonal(rng: np.random.Generator, rows: int, columns: int) -> Any:
    basis, triangle = np.linalg.qr(rng.standard_normal(reserve((columns, rows))))
    return np.ascontiguousarray((basis * np.sign(np.diag(triangle))).T, np.float32)
