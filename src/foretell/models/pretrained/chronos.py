"""Chronos-2, through its makers' package. PyTorch is imported when the first forecast is asked for."""

from __future__ import annotations

import hashlib
import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Annotated, Any, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints, observed_mean, ratio
from foretell.core.arrays.ragged import batches_by_length
from foretell.core.forecast import LEVELS, SCORES, Forecast, normal_scores
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.panel import Column
from foretell.core.runtime.process import shared, warnings_ignored
from foretell.core.spec import Between
from foretell.core.task import Device, Task
from foretell.errors import OptionError

LONGEST_LOOKBACK = 8192  # that it was trained on
_WEIGHTS = "amazon/chronos-2"
# The weights are pinned, so that a saved model forecasts as it did. A mirror of the hub may name its revisions
# otherwise, so its main branch will do too, as long as it holds the same bytes.
_REVISIONS = ("29ec3766d36d6f73f0696f85560a422f50e8498c", "main")
_SHA256 = "ddcda3c7508bf2528087723e98a20707cc04b7f370ae275a9fd88078ddba4f42"
# Values in a batch. A GPU needs many to be kept busy; on a CPU, few bound the memory and keep progress moving.
_BATCH_VALUES = {"cpu": 16_000, "cuda": 500_000}
# Series that inform each other: as many as its makers advise, or fewer where that would take over a gigabyte.
_GROUP_SERIES = 100
_GROUP_VALUES = 70_000
_NEVER_SPLIT = max(_BATCH_VALUES.values())  # a batch size in columns that none of our batches reaches
_PADDING = 32  # values that each column costs beyond its own, in rounding up to patches and in a separator
# PyTorch's random state and the libraries' log levels belong to the whole process, and one job fills every core.
_ONE_AT_A_TIME = threading.Lock()


def require_chronos() -> None:
    """Refuses, with the way to install it, unless the `chronos` extra is there."""
    if find_spec("chronos") is None:
        raise OptionError(
            "Chronos-2 needs the chronos extra, which is not installed. "
            'In a checkout of foretell, run: pip install ".[chronos]"'
        )


@final
@dataclass(frozen=True, kw_only=True)
class Chronos2(Model):
    """Amazon's pretrained Chronos-2. It needs the chronos extra, and downloads its weights once."""

    lookback: Annotated[int, Between(1, LONGEST_LOOKBACK)] = 2048
    cross_learning: bool = False  # series that end together inform each other's forecasts

    @property
    def abilities(self) -> Abilities:
        return Abilities(covariates=True)

    def fit(self, history: History, task: Task) -> Fitted:
        return self.restore({"static": bool(history.schema.static)})

    def restore(self, state: State) -> Fitted:
        require_chronos()
        return _ZeroShot(self, state["static"])

    def costs(self, history: History, horizon: int) -> Ints:
        """How many values each view puts through the network."""
        columns = history.width + len(history.schema.past) + len(history.schema.known)
        return np.asarray(columns * (np.clip(history.lengths, 1, self.lookback) + horizon + _PADDING))


@final
@dataclass(frozen=True)
class _ZeroShot(Fitted):
    model: Chronos2
    static: bool  # whether it was given static columns

    def state(self) -> State:
        return {"static": self.static}

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.static:
            return ()
        return ("Chronos-2 has no input for static columns, so they tell it nothing.",)

    @property
    def reads_other_series(self) -> bool:
        return self.model.cross_learning

    def predict(self, history: History, task: Task) -> Forecast:
        quantiles = np.empty((len(history), task.horizon, history.width, len(LEVELS)))
        lengths = np.clip(history.lengths, 1, self.model.lookback)
        costs = self.model.costs(history, task.horizon)
        groups = _groups(history.cutoffs, costs) if self.model.cross_learning else []
        alone = np.setdiff1d(np.arange(len(history)), np.concatenate([[], *groups]))
        with _ONE_AT_A_TIME, _undisturbed():
            pipeline = _pipeline(task.device)
            batches = batches_by_length(costs[alone], _BATCH_VALUES[pipeline.model.device.type], len(history))
            jobs = [(views, True) for views in groups] + [(alone[batch], False) for batch in batches]
            done = 0
            for views, together in jobs:
                task.progress("Chronos-2", done, len(history))
                quantiles[views] = _quantiles(pipeline, history.take(views), lengths[views], task.horizon, together)
                done += len(views)
        return Forecast.from_quantiles(quantiles)


def _groups(cutoffs: Ints, costs: Ints) -> list[Ints]:
    """Views that are read together, two or more. They share their cutoff, or one would show another its future."""
    order = np.argsort(cutoffs, kind="stable")
    groups = []
    for views in np.split(order, np.flatnonzero(np.diff(cutoffs[order])) + 1):
        size = np.clip(_GROUP_VALUES // costs[views].max(), 1, _GROUP_SERIES)
        groups += np.array_split(views, math.ceil(len(views) / size))
    return [views for views in groups if len(views) > 1]


def _quantiles(pipeline: Any, history: History, lengths: Ints, horizon: int, together: bool) -> Floats:
    """The forecast of one batch, from so many rows of each view: (views, steps, targets, LEVELS)."""
    rows = int(lengths.max())
    schema = history.schema
    targets, centre, deviation = _standardised(history.window(rows), rows)
    past = _covariates("past", schema.past, history.past_window(rows), rows, history.width)
    known = _covariates("known", schema.known, history.known_window(rows, horizon), rows, history.width)
    if history.calendar.country:
        known["holidays"] = history.calendar.holidays(history.cutoffs[:, None] + np.arange(1 - rows, horizon + 1))
    inputs = [
        {
            "target": targets[view, start:].T,
            "past_covariates": {name: values[view, start:rows] for name, values in (past | known).items()},
            "future_covariates": {name: values[view, rows:] for name, values in known.items()},
        }
        for view, start in enumerate(rows - lengths)
    ]
    outputs = pipeline.predict(inputs, prediction_length=horizon, batch_size=_NEVER_SPLIT, cross_learning=together)
    # Each output is (targets, the network's levels, steps).
    native = np.moveaxis(np.stack([output.numpy() for output in outputs]), -1, 1)
    scores = normal_scores(pipeline.quantiles)
    # Quantiles are interpolated along normal scores, which is exact for a normal distribution.
    to_levels = np.array([np.interp(SCORES, scores, row) for row in np.eye(len(scores))])
    return np.asarray(centre[..., None] + deviation[..., None] * (native @ to_levels))


def _standardised(values: Floats, rows: int) -> tuple[Floats, Floats, Floats]:
    """(views, time, columns) standardised by its first rows, with their mean and standard deviation.

    The network has single precision, in which a large level would swamp the changes.
    """
    past = values[:, :rows]
    lowest = np.fmin.reduce(past, axis=1, keepdims=True)  # so that a constant's deviation is exactly zero
    centre = lowest + observed_mean(past - lowest, axis=1)[:, None]
    deviation = np.sqrt(observed_mean((past - centre) ** 2, axis=1))[:, None]
    return (values - centre) * ratio(1.0, deviation, 1.0), centre, deviation


def _covariates(role: str, columns: tuple[Column, ...], values: Floats, rows: int, width: int) -> dict[str, Any]:
    """Each column as (views, time).

    Chronos-2 encodes text by the target's mean in each category. With several targets it would number the categories
    that the batch happens to hold, so it gets the panel's own numbers instead.
    """
    numbers, _, _ = _standardised(values, rows)
    named: dict[str, NDArray[Any]] = {}
    for index, column in enumerate(columns):
        as_text = column.categories is not None and width == 1
        named[f"{role} {index}"] = values[..., index].astype(str) if as_text else numbers[..., index]
    return named


@cache
def _pipeline(device: Device) -> Any:
    import torch
    from chronos import Chronos2Pipeline

    on_gpu = device != "cpu" and torch.cuda.is_available()
    if device == "gpu" and not on_gpu:
        raise OptionError("PyTorch finds no GPU for Chronos-2. Install a CUDA build of torch, or use --device cpu.")
    return Chronos2Pipeline.from_pretrained(_folder(), device_map="cuda" if on_gpu else "cpu")


def _folder() -> str:
    """Where the weights lie. Once they are in the hub's cache, the network is not asked again."""
    from huggingface_hub import snapshot_download

    cause = ""
    for offline, revision in product((True, False), _REVISIONS):
        try:
            files = ["config.json", "model.safetensors"]
            folder = snapshot_download(_WEIGHTS, revision=revision, allow_patterns=files, local_files_only=offline)
            with Path(folder, "model.safetensors").open("rb") as weights:
                if hashlib.file_digest(weights, "sha256").hexdigest() == _SHA256:
                    return str(folder)
            cause = "They are not the ones that foretell was checked with."
        except OSError as error:
            cause = str(error)
    raise OptionError(
        f"The weights of Chronos-2 ({_WEIGHTS}, about 480 MB) could not be downloaded from the Hugging Face Hub: "
        f"{cause} Connect once, or choose another model."
    )


@shared
@contextmanager
def _undisturbed() -> Iterator[None]:
    """Keeps the libraries quiet, and puts back the settings and the random state that they touch."""
    disabled = logging.root.manager.disable
    with warnings_ignored("chronos|huggingface_hub|torch|transformers"):
        import torch
        from transformers.utils import logging as reporting

        had_bars = reporting.is_progress_bar_enabled()
        reporting.disable_progress_bar()
        logging.disable(logging.WARNING)
        try:
            with torch.random.fork_rng(devices=[]):
                yield
        finally:
            logging.disable(disabled)
            if had_bars:
                reporting.enable_progress_bar()
