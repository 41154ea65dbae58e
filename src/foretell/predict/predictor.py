"""A fitted model held to the rules: calibrated intervals, a forecast for every series, and a floor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Literal, TypeAlias, final

import numpy as np

from foretell.core.arrays import Bools, Floats
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, Model, State
from foretell.core.ragged import position_keys
from foretell.core.task import Task
from foretell.errors import OptionError, listed
from foretell.models.local.naive import SeasonalNaive
from foretell.predict.calibration import Calibration
from foretell.predict.counts import informative_actuals, with_zeros
from foretell.predict.split import Split, holdout
from foretell.predict.totals import summed

Floor: TypeAlias = Literal["auto", "none"] | float
Point: TypeAlias = Literal["median", "mean"]

SHARD_CELLS = 100_000  # forecast values made at a time, which bounds the memory that an ensemble takes


@final
@dataclass(frozen=True, eq=False)
class Prediction:
    forecast: Forecast  # before the floor
    floors: Floats  # (views, targets), minus infinity where there is none
    fell_back: Bools  # (views, targets) too short for the model, and so forecast by seasonal naive

    @staticmethod
    def joined(parts: Sequence[Prediction]) -> Prediction:
        floors, fell_back = np.concatenate([p.floors for p in parts]), np.concatenate([p.fell_back for p in parts])
        return Prediction(Forecast.joined([part.forecast for part in parts]), floors, fell_back)

    def point(self, kind: Point = "median") -> Floats:
        """(views, steps, targets)"""
        return np.maximum(self.forecast.median if kind == "median" else self.forecast.mean, self.floors[:, None])

    def at(self, levels: Sequence[float]) -> Floats:
        """(views, steps, targets, levels)"""
        return np.maximum(self.forecast.at(levels), self.floors[:, None, :, None])

    def interval(self, level: float) -> Floats:
        """The range that should hold `level` percent: (low and high, views, steps, targets)."""
        return np.moveaxis(self.at([0.5 - level / 200, 0.5 + level / 200]), -1, 0)

    def floored(self) -> Forecast:
        return Forecast(np.maximum(self.forecast.quantiles, self.floors[:, None, :, None]), self.point("mean"))


@final
@dataclass(frozen=True, eq=False)
class Predictor:
    model: Model
    fitted: Fitted
    calibration: Calibration
    totals_calibration: Calibration

    @staticmethod
    def plain(model: Model, history: History, task: Task) -> Predictor:
        """Fitted once, with nothing held out to calibrate on."""
        prior = Calibration.prior(not model.abilities.quantiles)
        return Predictor(model, model.fit(history, task), prior, Calibration.prior(False))

    def predict(self, history: History, task: Task, floor: Floor = "auto") -> Prediction:
        shards = [shard.compact() for shard in history.batches(max(SHARD_CELLS // task.horizon // history.width, 1))]
        return Prediction.joined(task.executor.map(partial(self._predict, task, floor), shards))

    def totals(self, prediction: Prediction, history: History) -> Prediction:
        """The sums over the horizon, as a prediction of one step."""
        total = self.totals_calibration.apply(summed(prediction.floored(), prediction.floors >= 0), history)
        return Prediction(total, prediction.floors * prediction.forecast.horizon, prediction.fell_back)

    def state(self) -> State:
        calibrations = {"steps": asdict(self.calibration), "totals": asdict(self.totals_calibration)}
        return {"model": self.model, "fitted": self.fitted.state(), "calibration": calibrations}

    @staticmethod
    def restore(state: State) -> Predictor:
        model, calibrations = state["model"], state["calibration"]
        steps, totals = Calibration(**calibrations["steps"]), Calibration(**calibrations["totals"])
        return Predictor(model, model.restore(state["fitted"]), steps, totals)

    def _predict(self, task: Task, floor: Floor, history: History) -> Prediction:
        forecast = self.calibration.apply(self.fitted.predict(history, task), history)
        return _completed(self.model, forecast, history, task, floor)


@final
@dataclass(frozen=True, eq=False)
class Validation:
    """A model's forecasts of the end of the data, made before it learned from that part."""

    split: Split
    predictor: Predictor  # as it stood then
    prediction: Prediction  # no cell of it was weighed or calibrated on its own value


def learn(
    model: Model, history: History, task: Task, *, validate: bool = True, floor: Floor = "auto"
) -> tuple[Predictor, Validation | None]:
    """Fits on all but the end of the data, calibrates on that end, and then learns from it too."""
    check_abilities(model, history)
    split = holdout(history, task.horizon, model.held_out_views) if validate else None
    if split is None:
        return Predictor.plain(model, history, task), None

    views, actual = split.views, informative_actuals(split.views, split.actual)
    fitted, raw = model.fit(split.training, task.with_time_share(0.5)).validate(views, actual, task)
    calibration, fair = Calibration.cross_fitted(raw, views, actual, not model.abilities.quantiles)
    prediction = _completed(model, fair, views, task, floor)

    scored = ~np.isnan(actual)
    steps = replace(prediction, forecast=calibration.apply(raw, views)).floored()
    sums = np.where(scored.any(axis=1), np.nansum(actual, axis=1), np.nan)[:, None]
    # Sums that overlap are one piece of evidence, so only cutoffs a horizon apart are used.
    apart = np.unique(position_keys(views.series, (views.lengths - views.trained) // task.horizon), return_index=True)[
        1
    ]
    total = summed(steps, prediction.floors >= 0, scored).take(apart)
    validated = Predictor(model, fitted, calibration, Calibration.learn(total, views.take(apart), sums[apart], False))
    return replace(validated, fitted=fitted.refit(history, task)), Validation(split, validated, prediction)


def check_abilities(model: Model, history: History) -> None:
    schema, abilities = history.schema, model.abilities
    columns = [column.name for column in (*(() if abilities.known else schema.known), *schema.past, *schema.static)]
    if not abilities.covariates and (columns or (history.calendar.country and not abilities.known)):
        what = f"the columns {listed(columns, 5)}" if columns else "holidays"
        options = "--past and --static" if abilities.known else "--known, --past, --static, --future and --holidays"
        raise OptionError(
            f"{model} forecasts from the target{' and known columns' * abilities.known} alone, so it cannot use "
            f"{what}. Leave out {options}, or choose a model that takes them, such as auto, linear or residual-mlp."
        )


def _completed(model: Model, forecast: Forecast, history: History, task: Task, floor: Floor) -> Prediction:
    failed: Bools = ~np.asarray(
        np.isfinite(forecast.quantiles).all(axis=(1, 3)) & np.isfinite(forecast.mean).all(axis=1)
    )
    if failed.any():
        views = np.flatnonzero(failed.any(axis=1))
        simple = SeasonalNaive().fit(history, task).predict(history.take(views), task)
        mended = simple.where(np.broadcast_to(failed[views, None], simple.mean.shape), forecast.take(views))
        forecast = Forecast(forecast.quantiles.copy(), forecast.mean.copy())
        forecast.quantiles[views], forecast.mean[views] = mended.quantiles, mended.mean
    if model.abilities.counts:
        forecast = with_zeros(forecast, history)
    if floor == "auto":
        return Prediction(forecast, np.where(history.never_negative(), 0.0, -np.inf), failed)
    return Prediction(forecast, np.full(failed.shape, -np.inf if floor == "none" else floor), failed)
