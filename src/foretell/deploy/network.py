"""Finds the one network in a model, or says why there is none."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, cast, final

from foretell.core.model import Model
from foretell.models.unfit import Unfit
from foretell.models.wrappers import Adapter, Wrapped
from foretell.models.wrappers.prepared import Prepared
from foretell.models.wrappers.regressed import Regressed
from foretell.predict.predictor import Predictor

if TYPE_CHECKING:
    from foretell.models.neural.fitted import FittedNeural


@final
class Unwrapped(NamedTuple):
    network: FittedNeural
    preparations: tuple[Prepared, ...]  # the outermost first
    adapters: tuple[Adapter, ...]  # those of the preparations, after any that aligns the calendar


def obstacle(predictor: Predictor) -> str | None:
    """What keeps the model from being a function of one window; None if nothing does."""
    _, model = _preparations(predictor.model)
    if isinstance(model, Regressed):
        return "its regression is worked out from each series' whole history, outside any network"
    if predictor.fitted.weights:
        return "it is an ensemble, whose members each read a series' whole history in their own way"
    if not hasattr(model, "network"):  # to import NeuralModel would load JAX for every model that is saved
        return "it reads a series' history with code of its own, and is not a network trained on windows"
    _, fitted = _adapters(predictor)
    if isinstance(fitted, Unfit):
        return "its data was too short to train the network on, so it forecasts by seasonal naive"
    return None


def unwrapped(predictor: Predictor) -> Unwrapped:
    """For a model with no `obstacle`."""
    preparations, _ = _preparations(predictor.model)
    adapters, fitted = _adapters(predictor)
    return Unwrapped(cast("FittedNeural", fitted), preparations, adapters)


def _preparations(model: Model) -> tuple[tuple[Prepared, ...], Model]:
    found = []
    while isinstance(model, Prepared):
        found.append(model)
        model = model.model
    return tuple(found), model


def _adapters(predictor: Predictor) -> tuple[tuple[Adapter, ...], object]:
    found = []
    fitted = predictor.fitted
    while isinstance(fitted, Wrapped):
        found.append(fitted.adapter)
        fitted = fitted.inner
    return tuple(found), fitted
