"""Hold out, weigh, calibrate, refit: how a model becomes a predictor whose intervals have been checked.

1. `holdout` keeps back the end of the data, and puts many cutoffs in it. The model is fitted on the rest.
2. `Fitted.validate` forecasts from every cutoff. An ensemble learns its weights from those forecasts, with no second
   training, and gives two blends: at the time, in which each cutoff's weights know only what had happened by then, and
   in hindsight, under the final weights.
3. The hindsight forecast sets the factors that the intervals will have. The other is calibrated as it could have been
   at the time, by `prequential`, and is what the printed scores are of. So the forecast itself is somewhat better
   calibrated than its scores say.
4. `Fitted.refit` takes in the held-out part, and keeps the weights and the factors.

A backtest runs all four on its training part alone.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.forecast import Forecast
from foretell.core.hierarchy import Hierarchy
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
from foretell.predict.sums.dependence import Dependence

FIRST_FIT = 0.5  # of a time limit; the rest is for the held-out forecasts and the refit


@final
@dataclass(frozen=True, eq=False)
class Validation:
    """A model's forecasts of the end of the data, made before it learned from that part."""

    split: Split
    predictor: Predictor  # trained before that part, and weighed and calibrated on it
    unweighed: Predictor  # the same, before it had seen anything of that part
    prediction: Prediction  # each cutoff's owes nothing to what came after that cutoff


def learn(
    model: Model,
    history: History,
    task: Task,
    *,
    validate: bool = True,
    limits: Limits = AUTOMATIC,
    hierarchy: Hierarchy | None = None,
) -> tuple[Predictor, Validation | None]:
    """Fits on all but the end of the data, weighs and calibrates on that end, and then learns from it too.

    `hierarchy` says which of the panel's series are subtotals.
    """
    check_abilities(model, history)
    split = holdout(history, task.horizon) if validate else None
    if split is None:
        return Predictor.plain(model, history, task), None

    views = split.views
    actual = informative_actuals(views, split.actual)
    point_only = not model.abilities.quantiles
    first = Predictor.plain(model, split.training, task.with_time_share(FIRST_FIT))
    held_out_task = replace(task, horizon=split.horizon)
    held_out = first.fitted.validate(views, actual, held_out_task)

    def as_calibrated_then(known: Floats, chosen: Ints) -> Forecast:
        calibration = Calibration.learn(held_out.at_the_time, views, known, point_only)
        return calibration.apply(held_out.at_the_time.take(chosen), views.take(chosen))

    prediction = first.completed(prequential(views, actual, as_calibrated_then), views, held_out_task, limits)
    calibration = Calibration.learn(held_out.in_hindsight, views, actual, point_only)
    in_hindsight = replace(prediction, forecast=calibration.apply(held_out.in_hindsight, views))
    validated = replace(
        first,
        fitted=held_out.fitted,
        calibration=calibration,
        dependence=Dependence.learn(in_hindsight, views, actual, hierarchy),
        calibrated=bool((~np.isnan(actual - held_out.in_hindsight.median)).any()),
    )
    refitted = held_out.fitted.refit(history, task)
    final = replace(validated, fitted=refitted, experience=Experience.of(history, task.horizon))
    return final, Validation(split, validated, first, prediction)
