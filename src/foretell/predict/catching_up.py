"""A model that is given much more history than it learned from estimates its regression again, as ETS does its own."""

from __future__ import annotations

from dataclasses import replace

from foretell.core.history import History
from foretell.core.task import Task
from foretell.predict.predictor import Predictor


def caught_up(predictor: Predictor, history: History, task: Task) -> Predictor:
    """For one forecast. The values that the covariates have taken since are then no longer strange to it."""
    if not predictor.fitted.is_outgrown(history):
        return predictor
    seen = predictor.experience.extended(history)
    experience = replace(predictor.experience, ranges=seen.ranges, categories=seen.categories)
    return replace(predictor, fitted=predictor.fitted.caught_up(history, task), experience=experience)
