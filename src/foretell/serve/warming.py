"""Runs a model on made-up series, so that no request waits for imports or for a network to compile."""

from __future__ import annotations

import numpy as np

from foretell.api.demo import demo_data
from foretell.api.forecaster import Forecaster
from foretell.api.functions import fit
from foretell.core.history import History
from foretell.core.task import Task
from foretell.deploy.arrays import Arrays, history_columns
from foretell.serve.answering import answer
from foretell.serve.bodies import Question
from foretell.serve.settings import Settings

_BATCHES = (1, 2)  # a network has one program for a single series, and one for several
_LEAST_ROWS = 64  # with fewer, some models would hand over to a simpler one and stay cold
_SEASONS = 3
_LEVEL = 10.0  # keeps the noise above zero, for a transform
_LAST_TIME = "2025-06-02"


def warm(forecaster: Forecaster, settings: Settings) -> None:
    _warm_tables(settings)
    layout = forecaster.layout
    task = Task(horizon=forecaster.horizon, seed=forecaster.seed)
    for batch in _BATCHES if layout.schema.ids else (1,):
        panel = _made_up(forecaster, batch).panel(layout, _LAST_TIME if layout.calendar.dated else None)
        forecaster.predictor.predict(History.of(panel), task)


def _warm_tables(settings: Settings) -> None:
    """The way from rows to rows is the same for every model."""
    table = demo_data()
    rows = table.astype({"month": str}).to_dict("records")
    answer(fit(table, 1, model="naive", calibrate=False), Question.model_validate({"data": rows}), settings)


def _made_up(forecaster: Forecaster, batch: int) -> Arrays:
    """Noise for the targets, and 0, which is a number and also a category, for every other column."""
    schema = forecaster.layout.schema
    predictor = forecaster.predictor
    rows = max(_LEAST_ROWS, _SEASONS * forecaster.layout.seasons[0], predictor.fitted.window_length)
    rows = max(rows, predictor.experience.shortest)  # some programs are sized by the length of the history
    history = np.zeros((batch, rows, len(history_columns(schema))))
    history[..., : len(schema.targets)] = np.random.default_rng(0).normal(_LEVEL, 1, (batch, rows, 1))
    future = np.zeros((batch, forecaster.horizon, len(schema.known)))
    return Arrays(history, future, np.zeros((batch, len(schema.static))), None)
