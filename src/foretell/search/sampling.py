"""Optuna's part: which model to try next, and which trial is hopeless."""

from __future__ import annotations

import logging
from functools import partial
from typing import Any, NamedTuple, final

import optuna
from optuna.trial import TrialState

from foretell.core.model import Model
from foretell.core.spec.spaces import Choice, Range, settled
from foretell.errors import OptionError
from foretell.models.wrappers.prepared import Prepared

RANDOM_TRIALS = 5  # that must have a score before the sampler goes by them; Optuna's 10 would be a third of a search
_GUIDED_DRAWS = 3  # of a model that was already tried, after which any other will do
_MOST_DRAWS = 300  # in a row without a new model, after which there is taken to be none
_DIGITS = 3  # significant ones, so that a spec can be read
_SEEDS = 2**32  # that Optuna takes


@final
class Candidate(NamedTuple):
    model: Model
    trial: optuna.Trial | None  # None for one that was not drawn


def pruner() -> optuna.pruners.BasePruner:
    """It stops a trial whose first look, which is step 1, is in the worse half of those so far."""
    return optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2)


@final
class Sampler:
    """Its answers depend only on the seed and on what it was told, in what order."""

    def __init__(self, space: Any, seed: int) -> None:
        self._space = space
        self._guided = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed % _SEEDS)
        self._random = optuna.samplers.RandomSampler(seed=(seed + 1) % _SEEDS)
        self._study = _quiet_study()
        self._seen: set[Model] = set()

    def given(self, model: Model) -> Candidate:
        self._seen.add(model)
        return Candidate(model, None)

    def draw(self) -> Candidate | None:
        """A model that is new, or None if none is left. Fields that cannot go together are drawn again."""
        refusal = None
        for attempt in range(_MOST_DRAWS):
            self._study.sampler = self._guided if attempt < _GUIDED_DRAWS else self._random
            trial = self._study.ask()
            try:
                model = _unwrapped(settled(self._space, partial(_suggest, trial)))
            except OptionError as error:
                refusal = error
            else:
                if model not in self._seen:
                    self._seen.add(model)
                    return Candidate(model, trial)
            self._study.tell(trial, state=TrialState.FAIL)  # which the sampler passes over
        if refusal and not self._seen:
            raise refusal
        return None

    def is_hopeless(self, candidate: Candidate, early_error: float) -> bool:
        if candidate.trial is None:
            return False
        candidate.trial.report(early_error, step=1)
        return candidate.trial.should_prune()

    def tell(self, candidate: Candidate, error: float | None) -> None:
        """With no error, it counts as worse than any that finished."""
        if candidate.trial is not None:
            self._study.tell(candidate.trial, error, TrialState.PRUNED if error is None else TrialState.COMPLETE)


def _quiet_study() -> optuna.Study:
    """Optuna announces a new study on standard error."""

    def refuse(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger(optuna.storages.InMemoryStorage.__module__)
    logger.addFilter(refuse)
    try:
        return optuna.create_study(pruner=pruner())
    finally:
        logger.removeFilter(refuse)


def _suggest(trial: optuna.Trial, path: str, among: Choice | Range) -> Any:
    if isinstance(among, Choice):
        return among.options[trial.suggest_categorical(path, tuple(range(len(among.options))))]
    if isinstance(among.low, int) and isinstance(among.high, int):
        return trial.suggest_int(path, among.low, among.high, log=among.is_logarithmic)
    value = trial.suggest_float(path, among.low, among.high, log=among.is_logarithmic)
    rounded = float(f"{value:.{_DIGITS}g}")
    return rounded if among.low <= rounded <= among.high else value


def _unwrapped(model: Model) -> Model:
    """Without a wrapper that has been left nothing to do."""
    return model.model if isinstance(model, Prepared) and model == Prepared(model=model.model) else model
