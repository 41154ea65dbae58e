"""Hold out, weigh, calibrate, refit: how a model becomes a predictor whose intervals have been checked."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import position_keys
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.task import Task
from foretell.predict.bounds import AUTOMATIC, Limits
from foretell.predict.calibration import Calibration
from foretell.predict.evidence import informative_actuals, prequential
from foretell.predict.experience import Experience
from foretell.predict.prediction import Prediction
from foretell.predict.predictor import Predictor, check_abilities
from foretell.predict.split import Split, holdout
from foretell.predict.totals import summed

FIRST_FIT = 0.5  # of a time limit; the rest is for the held-out forecasts and the refit


@final
@dataclass(frozen=True, eq=False)
class Validation:
    """A model's forecasts of the end of the data, made before it learned from that part."""

    split: Split
    predictor: Predictor  # trained before that part, and weighed and calibrated on it
    prediction: Prediction  # each cutoff's owes nothing to what came after that cutoff


def learn(
    model: Model, history: History, task: Task, *, validate: bool = True, limits: Limits = AUTOMATIC
) -> tuple[Predictor, Validation | None]:
    """Fits on all but the end of the data, weighs and calibrates on that end, and then learns from it too."""
    check_abilities(model, history)
    split = holdout(history, task.horizon, model.held_out_views) if validate else None
    if split is None:
        return Predictor.plain(model, history, task), None

    views = split.views
    actual = informative_actuals(views, split.actual)
    point_only = not model.abilities.quantiles
    first = Predictor.plain(model, split.training, task.with_time_share(FIRST_FIT))
    held_out = first.fitted.validate(views, actual, task)

    def as_calibrated_then(known: Floats, chosen: Ints) -> Forecast:
        calibration = Calibration.learn(held_out.at_the_time, views, known, point_only)
        return calibration.apply(held_out.at_the_time.take(chosen), views.take(chosen))

    prediction = first.completed(prequential(views, actual, as_calibrated_then), views, task, limits)
    calibration = Calibration.learn(held_out.in_hindsight, views, actual, point_only)
    in_hindsight = replace(prediction, forecast=calibration.apply(held_out.in_hindsight, views))
    validated = replace(
        first,
        fitted=held_out.fitted,
        calibration=calibration,
        totals_calibration=_totals_calibration(in_hindsight, views, actual),
        calibrated=bool((~np.isnan(actual - held_out.in_hindsight.median)).any()),
    )
    refitted = held_out.fitted.refit(history, task)
    final = replace(validated, fitted=refitted, experience=Experience.of(history, task.horizon))
    return final, Validation(split, validated, prediction)


def _totals_calibration(prediction: Prediction, views: History, actual: Floats) -> Calibration:
    scored = ~np.isnan(actual)
    sums = np.where(scored.any(axis=1), np.nansum(actual, axis=1), np.nan)[:, None]
    # Sums that overlap are one piece of evidence, so only cutoffs a horizon apart are used.
    horizons = (views.lengths - views.trained) // actual.shape[1]
    _, apart = np.unique(position_keys(views.series, horizons), return_index=True)
    total = summed(prediction.bounded(), prediction.bounds.floors >= 0, scored).take(apart)
    return Calibration.learn(total, views.take(apart), sums[apart], point_only=False)
