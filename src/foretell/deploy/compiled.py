"""A network's program, compiled for each size of input that comes. This is the fast way through `predict_values`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, final

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from foretell.core.arrays import LARGEST, Floats, bucket_size, padded
from foretell.core.text.names import NameIndex
from foretell.deploy.arrays import Arrays
from foretell.deploy.program import Inputs, Program
from foretell.deploy.program.finishing import may_be_bounded
from foretell.models.neural.fitted import FORECAST_BATCH
from foretell.nn.compiler import specialised

_MOST_SIZES = 16  # of input that a program is kept for; each holds a copy of the weights


@final
class Compiled:
    def __init__(self, program: Program, full_scale: Floats) -> None:
        self._program = replace(program, fills_gaps=False)
        self._full_scale = full_scale
        self._lookback = program.shape.lookback
        self._index = NameIndex(self._program.memory.names)
        self._executable = lru_cache(maxsize=_MOST_SIZES)(self._compile)

    def __call__(self, arrays: Arrays) -> Floats:
        """(batch, horizon, targets), with NaN for a series that needs more of `predict` than the program has."""
        batch, rows, columns = arrays.history.shape
        length = bucket_size(rows, self._lookback)
        history = arrays.history
        if length > rows:
            history = np.concatenate([np.full((batch, length - rows, columns), np.nan), history], axis=1)
        given: dict[str, Any] = {"history": history}
        if arrays.future is not None:
            given["future"] = arrays.future
        if arrays.static is not None:
            given["static"] = arrays.static
        if self._program.schema.ids and self._program.memory.names:
            given["series"] = self._index.places(np.array(arrays.series or [""] * batch))
        if batch == 1:
            return self._run(given)

        size = min(bucket_size(batch, 1), FORECAST_BATCH)
        parts = [
            self._run({name: padded(array[start : start + size], size) for name, array in given.items()})
            for start in range(0, batch, size)
        ]
        return np.concatenate(parts)[:batch]

    def _run(self, given: dict[str, Any]) -> Floats:
        signature = tuple([(name, array.shape, array.dtype) for name, array in given.items()])
        return self._executable(signature)(*given.values())

    def _compile(self, signature: tuple[tuple[str, tuple[int, ...], Any], ...]) -> Callable[..., Floats]:
        names = [name for name, _, _ in signature]

        def forecast(*arrays: Array) -> Array:
            inputs = Inputs(**dict(zip(names, arrays, strict=True)))
            values = self._program(inputs).forecast
            is_doubtful = may_be_bounded(inputs.history[:, : values.shape[1]], values)
            is_doubtful |= (values > self._full_scale).any()
            is_doubtful |= jnp.isnan(inputs.history[-self._lookback :]).any()
            if inputs.future is not None:
                is_doubtful |= jnp.isnan(inputs.future).any()
            for array in arrays:
                is_doubtful |= (jnp.abs(array) > LARGEST).any()
            return jnp.where(is_doubtful, jnp.nan, values)

        return specialised(jax.vmap(forecast), *(np.empty(shape, dtype) for _, shape, dtype in signature))
