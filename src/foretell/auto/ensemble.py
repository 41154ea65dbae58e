"""Several models as one."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, TypeVar, final

import numpy as np

from foretell.auto.weights import blend, learn_weights
from foretell.core.arrays import Floats, Ints
from foretell.core.card import NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, HeldOut, Model, State
from foretell.core.spec import Between
from foretell.core.task import Task
from foretell.core.text.remarks import Remark
from foretell.core.zeros import KINDS, kinds
from foretell.errors import OptionError, TrainingError
from foretell.models.wrappers.prepared import Prepared
from foretell.models.wrappers.regressed import Regressed
from foretell.predict.calibration import Calibration
from foretell.predict.evidence import prequential

Outcome = TypeVar("Outcome")

LEAST_WEIGHT = 0.02  # a member below this at every step is dropped, and so not trained on


@final
@dataclass(frozen=True, kw_only=True)
class Ensemble(Model):
    """A weighted mean of other models' quantiles. Held-out errors move the weights from those given."""

    members: Annotated[tuple[Model, ...], Between(1, 32)]
    weights: tuple[Annotated[float, Between(1e-6, 1e6)], ...] = ()  # relative; equal if left out
    sparse_weights: tuple[Annotated[float, Between(1e-6, 1e6)], ...] = ()  # for series that are often zero

    def __post_init__(self) -> None:
        super().__post_init__()
        for weights in (self.weights, self.sparse_weights):
            if weights and len(weights) != len(self.members):
                raise OptionError(f"Ensemble has {len(self.members)} members but {len(weights)} weights.")

    @property
    def abilities(self) -> Abilities:
        members = [member.abilities for member in self.members]
        return Abilities(
            covariates=any(each.covariates for each in members),
            known=any(each.known for each in members),
            dates=any(each.dates for each in members),
            trend=all(each.trend for each in members),
            season=any(each.season for each in members),
            chooses=True,
            counts=True,
        )

    def fit(self, history: History, task: Task) -> Fitted:
        usual = self.weights or (1,) * len(self.members)
        priors = np.array([usual, self.sparse_weights or usual], dtype=float)[:, None]
        mix = np.bincount(kinds(history).ravel(), minlength=KINDS) / (len(history) * history.width)
        blank = _FittedEnsemble((), priors / priors.sum(axis=-1, keepdims=True), mix, ())
        return blank.survivors(self.members, _attempts(_fit, self.members, history, task))

    def restore(self, state: State) -> Fitted:
        return restore_ensemble(state)


def restore_ensemble(state: State) -> Fitted:
    members = tuple(
        _Member(each["model"], each["model"].restore(each["fitted"]), Calibration.restore(each["calibration"]))
        for each in state["members"]
    )
    return _FittedEnsemble(members, state["weights"], state["mix"], ())


@final
@dataclass(frozen=True, eq=False)
class _Member:
    model: Model
    fitted: Fitted
    calibration: Calibration  # learned only to give a spread to points; the blend is calibrated, and twice adds noise


@final
@dataclass(frozen=True, eq=False)
class _FittedEnsemble(Fitted):
    members: tuple[_Member, ...]
    shares: Floats  # (KINDS, steps, members)
    mix: Floats  # (KINDS,) the share of each among the series that it learned from
    failures: tuple[str, ...]

    def predict(self, history: History, task: Task) -> Forecast:
        outcomes = _attempts(_predict, self.members, history, task)
        forecasts = [outcome for outcome in outcomes if isinstance(outcome, Forecast)]
        failures = _failures([member.model for member in self.members], outcomes)
        if not forecasts:
            raise TrainingError(" ".join(failures))
        shares = self.shares[..., [isinstance(outcome, Forecast) for outcome in outcomes]]
        remarks = [remark for forecast in forecasts for remark in forecast.remarks]
        remarks += [Remark("{}", failure) for failure in failures]
        return replace(blend(forecasts, shares, kinds(history)), remarks=tuple(remarks))

    def validate(self, history: History, actual: Floats, task: Task) -> HeldOut:
        outcomes = _attempts(partial(_validate, actual), self.members, history, task)
        held_out = [outcome for outcome in outcomes if isinstance(outcome, HeldOut)]
        validated = [
            replace(member, fitted=outcome.fitted) if isinstance(outcome, HeldOut) else outcome
            for member, outcome in zip(self.members, outcomes, strict=True)
        ]
        ensemble = self.survivors([member.model for member in self.members], validated)
        kind = kinds(history)

        def as_weighed_then(known: Floats, views: Ints) -> Forecast:
            weighed, forecasts = ensemble.weighed([each.at_the_time for each in held_out], history, known)
            return blend([forecast.take(views) for forecast in forecasts], weighed.shares, kind[views])

        at_the_time = prequential(history, actual, as_weighed_then)
        weighed, forecasts = ensemble.weighed([each.in_hindsight for each in held_out], history, actual)
        return HeldOut(weighed.pruned(), at_the_time, blend(forecasts, weighed.shares, kind))

    def weighed(self, raw: list[Forecast], history: History, actual: Floats) -> tuple[_FittedEnsemble, list[Forecast]]:
        """With the weights and spreads that these values teach, and each member's forecast with its spread."""
        members = []
        forecasts = []
        for member, forecast in zip(self.members, raw, strict=True):
            if member.calibration.point_only:
                member = replace(member, calibration=Calibration.learn(forecast, history, actual, point_only=True))
                forecast = member.calibration.apply(forecast, history)
            members.append(member)
            forecasts.append(forecast)
        shares = learn_weights(forecasts, history, actual, priors=self.shares[:, 0])
        return replace(self, members=tuple(members), shares=shares), forecasts

    def pruned(self) -> _FittedEnsemble:
        kept = np.flatnonzero(self.shares[self.mix > 0].max(axis=(0, 1)) >= LEAST_WEIGHT)
        return replace(self, members=tuple(self.members[index] for index in kept), shares=self.shares[..., kept])

    def update(self, history: History, task: Task) -> Fitted:
        return self.survivors(
            [member.model for member in self.members], _attempts(_update, self.members, history, task)
        )

    def refit(self, history: History, task: Task) -> Fitted:
        return self.survivors([member.model for member in self.members], _attempts(_refit, self.members, history, task))

    def survivors(self, models: Sequence[Model], outcomes: Sequence[_Member | str]) -> _FittedEnsemble:
        """The members that did not fail, with a note on each that did."""
        failures = _failures(models, outcomes)
        members = tuple(outcome for outcome in outcomes if isinstance(outcome, _Member))
        if not members:
            raise TrainingError(" ".join(failures))
        kept = [isinstance(outcome, _Member) for outcome in outcomes]
        return _FittedEnsemble(members, self.shares[..., kept], self.mix, (*self.failures, *failures))

    def state(self) -> State:
        members = [
            {"model": each.model, "fitted": each.fitted.state(), "calibration": each.calibration.state()}
            for each in self.members
        ]
        return {"members": members, "weights": self.shares, "mix": self.mix}

    @property
    def notes(self) -> tuple[str, ...]:
        return *self.failures, *(note for member in self.members for note in member.fitted.notes)

    @property
    def weights(self) -> Mapping[str, float]:
        weights: dict[str, float] = {}
        for member, share in zip(self.members, self._overall(), strict=True):
            weights[_name(member.model)] = weights.get(_name(member.model), 0.0) + float(share)
        return weights

    @property
    def window_length(self) -> int:
        return max(member.fitted.window_length for member in self.members)

    def networks(self) -> tuple[NetworkCard, ...]:
        heaviest_first = np.argsort(-self._overall(), kind="stable")
        return tuple(card for index in heaviest_first for card in self.members[index].fitted.networks())

    def _overall(self) -> Floats:
        totals = self.mix @ self.shares.sum(axis=1)
        return np.asarray(totals / totals.sum())


def _attempts(
    step: Callable[[History, Task, Any], Outcome], items: Sequence[Any], history: History, task: Task
) -> list[Outcome | str]:
    """The step's outcome for each member, or why it failed."""
    return task.executor.map(partial(_attempt, step, history, task), items)


def _attempt(step: Callable[[History, Task, Any], Outcome], history: History, task: Task, item: Any) -> Outcome | str:
    """One member's failure stays that member's. An option that cannot be honoured is the user's to hear about."""
    try:
        return step(history, task, item)
    except OptionError:
        raise
    except (ValueError, ArithmeticError, LookupError, RuntimeError, MemoryError) as error:
        return str(error) or type(error).__name__


def _failures(models: Sequence[Model], outcomes: Sequence[object]) -> list[str]:
    pairs = zip(models, outcomes, strict=True)
    return [f"{_name(model)} was left out: {why}" for model, why in pairs if isinstance(why, str)]


def _fit(history: History, task: Task, model: Model) -> _Member:
    return _Member(model, model.fit(history, task), Calibration.prior(point_only=not model.abilities.quantiles))


def _update(history: History, task: Task, member: _Member) -> _Member:
    return replace(member, fitted=member.fitted.update(history, task))


def _refit(history: History, task: Task, member: _Member) -> _Member:
    return replace(member, fitted=member.fitted.refit(history, task))


def _predict(history: History, task: Task, member: _Member) -> Forecast:
    return member.calibration.apply(member.fitted.predict(history, task), history)


def _validate(actual: Floats, history: History, task: Task, member: _Member) -> HeldOut:
    return member.fitted.validate(history, actual, task)


def _name(model: Model) -> str:
    """A short name in the presets' manner, such as "residual-mlp" or "linear on logs"."""
    if isinstance(model, Regressed):
        return f"{_name(model.model)} with regression"
    if isinstance(model, Prepared):
        return _name(model.model) + {"log": " on logs", "sqrt": " on roots", None: ""}[model.transform]
    name = re.sub(r"(?<=[a-z])(?=[A-Z]|\d$)", "-", type(model).__name__).lower()
    return "fine-tuned" if name == "pretrained" and getattr(model, "training", None) else name
