"""A fitted model held to the rules: the local calendar, calibrated intervals, doubt, a fallback and bounds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Ints
from foretell.core.arrays.ragged import offsets_of
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, Model, State
from foretell.core.task import Task
from foretell.errors import OptionError, listed
from foretell.models.local.naive import SeasonalNaive
from foretell.models.wrappers import Wrapped
from foretell.models.wrappers.aligned import Aligned
from foretell.predict.bounds import AUTOMATIC, Bounds, Limits, with_zeros
from foretell.predict.calibration import Calibration
from foretell.predict.experience import Experience
from foretell.predict.prediction import Prediction
from foretell.predict.sums.dependence import Dependence

SHARD_CELLS = 100_000  # forecast values made at a time, which bounds the memory that an ensemble takes
SHARDS_PER_WORKER = 3  # in hand at once, each with a copy of its series; with fewer, workers would wait more often


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Predictor:
    model: Model
    fitted: Fitted
    experience: Experience
    calibration: Calibration
    dependence: Dependence
    calibrated: bool = False  # whether held-out errors set those

    @staticmethod
    def plain(model: Model, history: History, task: Task) -> Predictor:
        """Fitted once, with nothing held out to calibrate on."""
        alignment = _alignment(model)
        return Predictor(
            model=model,
            fitted=Wrapped.fit(alignment, model, history, task) if alignment else model.fit(history, task),
            experience=Experience.of(history, task.horizon),
            calibration=Calibration.prior(point_only=not model.abilities.quantiles),
            dependence=Dependence.prior(history.width),
        )

    def predict(self, history: History, task: Task, limits: Limits = AUTOMATIC) -> Prediction:
        size = max(SHARD_CELLS // task.horizon // history.width, 1)
        shards = _by_cutoff(history, size) if self.fitted.reads_other_series else _in_order(history, size)
        at_once = SHARDS_PER_WORKER * task.workers

        def parts() -> Iterator[tuple[Ints, Prediction]]:
            for start in range(0, len(shards), at_once):
                wave = shards[start : start + at_once]
                jobs = [history.take(views).compact() for views in wave]
                yield from zip(wave, task.executor.map(partial(self._predict, task, limits), jobs), strict=True)

        return Prediction.gathered(len(history), parts())

    def completed(self, calibrated: Forecast, history: History, task: Task, limits: Limits) -> Prediction:
        """Everything that follows calibration."""
        forecast, fell_back = _with_fallback(calibrated, history, task)
        forecast = self.experience.widened(forecast, history, self.fitted)
        if self.model.abilities.counts:
            forecast = with_zeros(forecast, history)
        return Prediction(forecast, Bounds.of(history, limits), fell_back)

    def updated(self, history: History, task: Task) -> Predictor:
        """Trained further, with the same calibration."""
        return replace(self, fitted=self.fitted.update(history, task), experience=self.experience.extended(history))

    def state(self) -> State:
        return {
            "calibrated": self.calibrated,
            "model": self.model,
            "fitted": self.fitted.state(),
            "calibration": {"steps": self.calibration.state()},
            "dependence": self.dependence.state(),
            "experience": self.experience.state(),
        }

    @staticmethod
    def restore(state: State) -> Predictor:
        model = state["model"]
        fitted = model.restore(state["fitted"])
        alignment = _alignment(model)
        return Predictor(
            model=model,
            fitted=Wrapped(alignment, fitted) if alignment else fitted,
            experience=Experience(**state["experience"]),
            calibration=Calibration.restore(state["calibration"]["steps"]),
            dependence=Dependence.restore(state["dependence"]),
            calibrated=bool(state["calibrated"]),
        )

    def _predict(self, task: Task, limits: Limits, history: History) -> Prediction:
        return self.completed(
            self.calibration.apply(self.fitted.predict(history, task), history), history, task, limits
        )


def _in_order(history: History, size: int) -> list[Ints]:
    return np.split(np.arange(len(history)), np.arange(size, len(history), size))


def _by_cutoff(history: History, size: int) -> list[Ints]:
    """Shards of about `size` views that part no two of the same cutoff."""
    _, moments, counts = np.unique(history.cutoffs, return_inverse=True, return_counts=True)
    places = (offsets_of(counts)[:-1] // size)[moments]
    return [np.flatnonzero(places == place) for place in np.unique(places)]


def check_abilities(model: Model, history: History) -> None:
    schema = history.schema
    abilities = model.abilities
    if abilities.covariates:
        return
    if abilities.known:
        columns = (*schema.past, *schema.static)
        reads = "the target and known columns"
        options = "--past and --static"
    else:
        columns = (*schema.known, *schema.past, *schema.static)
        reads = "the target"
        options = "--known, --past, --static, --future and --holidays"
    if columns or (history.calendar.country and not abilities.known):
        what = f"the columns {listed((column.name for column in columns), 5)}" if columns else "holidays"
        raise OptionError(
            f"{model} forecasts from {reads} alone, so it cannot use {what}. Leave out {options}, or choose a model "
            "that takes them, such as auto, linear or residual-mlp."
        )


def _alignment(model: Model) -> Aligned | None:
    """A model that reads the dates itself needs every one of them, and leaves out leap weeks after it has."""
    return Aligned(years=not model.abilities.dates) if model.abilities.season else None


def _with_fallback(forecast: Forecast, history: History, task: Task) -> tuple[Forecast, Bools]:
    """Seasonal naive for each target that the model left unanswered, and which those are."""
    answered = np.isfinite(forecast.quantiles).all(axis=(1, 3)) & np.isfinite(forecast.mean).all(axis=1)
    failed = ~np.asarray(answered)
    if not failed.any():
        return forecast, failed
    views = np.flatnonzero(failed.any(axis=1))
    simple = Wrapped(Aligned(), SeasonalNaive().fit(history, task)).predict(history.take(views), task)
    mended = simple.where(np.broadcast_to(failed[views, None], simple.mean.shape), forecast.take(views))
    forecast = replace(forecast, quantiles=forecast.quantiles.copy(), mean=forecast.mean.copy())
    forecast.quantiles[views] = mended.quantiles
    forecast.mean[views] = mended.mean
    return forecast, failed
