"""Several models as one."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Annotated, Any, final

import numpy as np

from foretell.auto.weights import blend, learn_weights
from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.spec import Between
from foretell.core.task import Task
from foretell.errors import OptionError, TrainingError
from foretell.models.wrappers.prepared import Prepared
from foretell.models.wrappers.regressed import Regressed
from foretell.predict.calibration import Calibration
from foretell.predict.counts import KINDS, kinds
from foretell.predict.split import cross_fitted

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
        each = [member.abilities for member in self.members]
        return Abilities(
            covariates=any(a.covariates for a in each),
            known=any(a.known for a in each),
            trend=all(a.trend for a in each),
            season=all(a.season for a in each),
            chooses=True,
            counts=True,
        )

    @property
    def held_out_views(self) -> int:
        return min(member.held_out_views for member in self.members)

    def fit(self, history: History, task: Task) -> Fitted:
        usual = self.weights or (1,) * len(self.members)
        priors = np.array([usual, self.sparse_weights or usual], dtype=float)[:, None]
        mix = np.bincount(kinds(history).ravel(), minlength=KINDS) / (len(history) * history.width)
        blank = _FittedEnsemble((), priors / priors.sum(axis=-1, keepdims=True), mix, ())
        return blank.survivors(self.members, task.executor.map(partial(_attempt, _fit, history, task), self.members))

    def restore(self, state: State) -> Fitted:
        return restore_ensemble(state)


def restore_ensemble(state: State) -> Fitted:
    members = tuple(
        _Member(each["model"], each["model"].restore(each["fitted"]), Calibration(**each["calibration"]))
        for each in state["members"]
    )
    return _FittedEnsemble(members, state["weights"], state["mix"], ())


@final
@dataclass(frozen=True, eq=False)
class _Member:
    model: Model
    fitted: Fitted
    calibration: Calibration


@final
@dataclass(frozen=True, eq=False)
class _FittedEnsemble(Fitted):
    members: tuple[_Member, ...]
    shares: Floats  # (KINDS, steps, members)
    mix: Floats  # (KINDS,) the share of each among the series that it learned from
    failures: tuple[str, ...]

    def predict(self, history: History, task: Task) -> Forecast:
        return blend(task.executor.map(partial(_predict, history, task), self.members), self.shares, kinds(history))

    def validate(self, history: History, actual: Floats, task: Task) -> tuple[Fitted, Forecast]:
        members, forecasts = zip(
            *task.executor.map(partial(_validate, history, actual, task), self.members), strict=True
        )
        learn = partial(learn_weights, forecasts, history, priors=self.shares[:, 0])
        kind = kinds(history)
        fair = cross_fitted(history, actual, 3, lambda seen: blend(forecasts, learn(seen), kind))
        shares = learn(actual)
        kept = np.flatnonzero(shares[self.mix > 0].max(axis=(0, 1)) >= LEAST_WEIGHT)
        return replace(self, members=tuple(members[i] for i in kept), shares=shares[..., kept]), fair

    def update(self, history: History, task: Task) -> Fitted:
        return self._each(_update, history, task)

    def refit(self, history: History, task: Task) -> Fitted:
        return self._each(_refit, history, task)

    def survivors(self, models: Sequence[Model], outcomes: Sequence[_Member | str]) -> _FittedEnsemble:
        """The members that did not fail, with a note on each that did."""
        pairs = zip(models, outcomes, strict=True)
        failures = [f"{_name(model)} was left out: {why}" for model, why in pairs if isinstance(why, str)]
        members = tuple(outcome for outcome in outcomes if isinstance(outcome, _Member))
        if not members:
            raise TrainingError(" ".join(failures))
        kept = [isinstance(outcome, _Member) for outcome in outcomes]
        return _FittedEnsemble(members, self.shares[..., kept], self.mix, (*self.failures, *failures))

    def state(self) -> State:
        members = [
            {"model": each.model, "fitted": each.fitted.state(), "calibration": asdict(each.calibration)}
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

    def networks(self) -> tuple[NetworkCard, ...]:
        heaviest_first = np.argsort(-self._overall(), kind="stable")
        return tuple(card for index in heaviest_first for card in self.members[index].fitted.networks())

    def _overall(self) -> Floats:
        totals = self.mix @ self.shares.sum(axis=1)
        return np.asarray(totals / totals.sum())

    def _each(self, step: Callable[[History, Task, _Member], _Member], history: History, task: Task) -> Fitted:
        outcomes = task.executor.map(partial(_attempt, step, history, task), self.members)
        return self.survivors([member.model for member in self.members], outcomes)


def _attempt(step: Callable[[History, Task, Any], _Member], history: History, task: Task, item: Any) -> _Member | str:
    """One member's failure stays that member's. An option that cannot be honoured is the user's to hear about."""
    try:
        return step(history, task, item)
    except OptionError:
        raise
    except (ValueError, ArithmeticError, RuntimeError, MemoryError) as error:
        return str(error) or type(error).__name__


def _fit(history: History, task: Task, model: Model) -> _Member:
    return _Member(model, model.fit(history, task), Calibration.prior(not model.abilities.quantiles))


def _update(history: History, task: Task, member: _Member) -> _Member:
    return replace(member, fitted=member.fitted.update(history, task))


def _refit(history: History, task: Task, member: _Member) -> _Member:
    return replace(member, fitted=member.fitted.refit(history, task))


def _predict(history: History, task: Task, member: _Member) -> Forecast:
    return member.calibration.apply(member.fitted.predict(history, task), history)


def _validate(history: History, actual: Floats, task: Task, member: _Member) -> tuple[_Member, Forecast]:
    fitted, raw = member.fitted.validate(history, actual, task)
    if not member.calibration.borrowed:  # the blend is calibrated, and doing it twice only adds noise
        return replace(member, fitted=fitted), raw
    calibration, fair = Calibration.cross_fitted(raw, history, actual, borrowed=True)
    return _Member(member.model, fitted, calibration), fair


def _name(model: Model) -> str:
    """A short name in the presets' manner, such as "residual-mlp" or "linear on logs"."""
    if isinstance(model, Regressed):
        return f"{_name(model.model)} with regression"
    if isinstance(model, Prepared):
        return _name(model.model) + {"log": " on logs", "sqrt": " on roots", None: ""}[model.transform]
    name = re.sub(r"(?<=[a-z])(?=[A-Z]|\d$)", "-", type(model).__name__).lower()
    return "fine-tuned" if name == "pretrained" and getattr(model, "training", None) else name
