"""Array in, array out: the point forecast that `predict` would give for the same rows.

A network runs on the CPU as one program, compiled for each new size of input. A call with `end`, and a series that has
a gap in its window or may be at a bound, go the slower way of other models. Without `end`, steps are counted across
clock changes and leap weeks. A series' name is its ids joined by " / ".
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.history import History
from foretell.core.runtime.threads import one_blas_thread
from foretell.core.task import Task
from foretell.deploy.arrays import Arrays, as_numbers, full_scale_by_name
from foretell.deploy.network import obstacle, unwrapped
from foretell.errors import DataError, OptionError
from foretell.evaluate.findings import Output
from foretell.predict.catching_up import caught_up
from foretell.predict.predictor import Predictor
from foretell.tables.layout import Layout

_MOST_HORIZONS = 8  # that a network is kept compiled for


@final
class ValuePredictor:
    """Any model runs on a panel made from the arrays. A network runs as one compiled program wherever that is exact."""

    def __init__(self, predictor: Predictor, layout: Layout, output: Output, task: Task) -> None:
        self._predictor = predictor
        self._layout = layout
        self._output = output
        self._task = task  # as the model was trained
        self._is_network = obstacle(predictor) is None
        self._has_text = any(column.categories is not None for column in layout.schema.covariates)
        self._needs_end = layout.calendar.dated and self._reads_dates()
        self._compiled = lru_cache(maxsize=_MOST_HORIZONS)(self._compile)

    def __call__(self, values: Any, horizon: int, future: Any, static: Any, series: Any, end: Any) -> Floats:
        """The result has as many axes as `values`."""
        given = as_numbers("values", values)
        arrays = Arrays.of(self._layout.schema, horizon, given, future, static, series)
        if self._has_text:
            arrays.check_categories(self._layout.schema)
        if self._needs_end and end is None:
            raise OptionError(f"{self._predictor.model} reads the dates. Give `end`, the time of the last row.")
        if self._is_network and end is None:
            forecast = self._compiled(horizon)(arrays).copy()  # JAX's arrays are read-only
            if math.isnan(forecast.sum()):
                rest = np.flatnonzero(np.isnan(forecast).any(axis=(1, 2)))
                forecast[rest] = self._by_panel(arrays, horizon, end, rest)
        else:
            forecast = self._by_panel(arrays, horizon, end, np.arange(len(arrays.history)))
        if given.ndim == 1:
            return forecast[0, :, 0]
        return forecast[0] if given.ndim == 2 else forecast

    def _reads_dates(self) -> bool:
        if self._is_network:
            network = unwrapped(self._predictor).network
            return network.encoder.holidays or network.shape.calendar > 0
        abilities = self._predictor.model.abilities
        has_holidays = self._layout.calendar.country is not None
        return abilities.dates or abilities.covariates or has_holidays

    def _by_panel(self, arrays: Arrays, horizon: int, end: Any, series: Any) -> Floats:
        history = History.of(arrays.panel(self._layout, end).take(series))
        has_values = history.targets().count().any(axis=1)
        if not has_values.all():
            raise DataError(f"Series {series[has_values.argmin()]} of the batch has no value to forecast from.")
        with one_blas_thread():
            predictor = caught_up(self._predictor, history, self._task)
            prediction = predictor.predict(history, Task(horizon=horizon, seed=self._task.seed), self._output.limits)
        return prediction.point(self._output.point)

    def _compile(self, horizon: int) -> Callable[[Arrays], Floats]:
        from foretell.deploy.compiled import Compiled  # it loads JAX
        from foretell.deploy.program import Program

        program = Program.of(self._predictor, self._layout, self._output, horizon)
        return Compiled(program, full_scale_by_name(self._layout.schema))
