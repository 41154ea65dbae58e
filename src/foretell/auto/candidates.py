"""Which models join `auto`, and with what prior weights. Only the data's shape decides.

Networks are imported where they are chosen, since JAX takes longer to load than the rest takes to run.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from foretell.auto.ensemble import Ensemble
from foretell.auto.traits import deterministic, follows_the_month, multiplicative
from foretell.core.history import History
from foretell.core.model import Model
from foretell.models.local.ets import ETS
from foretell.models.local.intermittent import Intermittent
from foretell.models.local.naive import Naive
from foretell.models.local.theta import Theta
from foretell.models.pretrained import Pretrained
from foretell.models.pretrained.chronos import Chronos2
from foretell.models.tabular.linear import Linear
from foretell.models.windows.training import default_lookback
from foretell.models.wrappers.prepared import Prepared
from foretell.models.wrappers.regressed import Regressed
from foretell.nn.training import Training
from foretell.predict.counts import sparse

Effort: TypeAlias = Literal["fast", "balanced", "best"]

# On less data, a network learns little that the pretrained one does not know.
FEWEST_VALUES, FEWEST_HORIZONS = 2000, 100
FEWEST_WITH_COVARIATES = 200
MANY_SERIES = 5000
MOST_FOR_ETS = 5_000_000  # values times the season; past this it is the slowest member, and adds little
TUNED = Pretrained(training=Training())


def candidates(history: History, horizon: int, effort: Effort) -> Ensemble:
    """The slowest come first, so that the cores finish together."""
    values = int(history.lengths.sum()) * history.width
    priors = {} if effort == "fast" else _trained(history, horizon, values, effort)
    priors |= _instant(history, horizon, values)
    if TUNED in priors and len(history) * history.width > MANY_SERIES:
        priors[TUNED] += priors.pop(Pretrained())  # the two are alike, and forecasting takes most of the time
    priors = _informed(priors, history)
    total = sum(priors.values())
    if effort == "best":
        priors = {Chronos2(): 0.4 * total} | priors
    # Taking an effect out of sparse counts blurs their zeros.
    for_sparse = {model: prior * (0.2 if isinstance(model, Regressed) else 1) for model, prior in priors.items()}
    if sparse(history).mean() > 0.05:
        for model in (Intermittent(), Pretrained()):
            priors.setdefault(model, 1e-4)
            for_sparse[model] = max(for_sparse.get(model, 0), 0.4 * total)
    return Ensemble(members=tuple(priors), weights=tuple(priors.values()), sparse_weights=tuple(for_sparse.values()))


def _instant(history: History, horizon: int, values: int) -> dict[Model, float]:
    # Smoothing is fitted to one-step errors, which say little about a long season.
    smoothing = 1.2 if history.season <= 12 else 0.3
    priors: dict[Model, float] = {Pretrained(): 4.5, Theta(): smoothing, Naive(): 0.1}
    if values * max(history.season, 12) <= MOST_FOR_ETS:
        priors[ETS()] = 0.7 * smoothing
    if history.has_covariates or values >= max(5 * history.season, 8 * horizon, 40):
        linear = Linear(lookback=_long_lookback(history, horizon), calendar=history.calendar.dated and values > 1000)
        priors |= _also_on_logs(linear, 2.0 if history.has_covariates else 0.7, history)
    return priors


def _trained(history: History, horizon: int, values: int, effort: Effort) -> dict[Model, float]:
    if deterministic(history):
        from foretell.models.neural.dynamics import DYNAMICS

        return {DYNAMICS: 4.0}
    priors: dict[Model, float] = {}
    enough = values >= max(FEWEST_VALUES, FEWEST_HORIZONS * horizon)
    # Only a network trained here finds what past and static columns do, beyond a straight line.
    if enough or ((history.schema.past or history.schema.static) and values >= FEWEST_WITH_COVARIATES):
        from foretell.models.neural.residual_mlp import ResidualMLP

        network = ResidualMLP(networks=3 if effort == "best" else 1)
        priors[network] = float(np.clip(np.sqrt(values / horizon / FEWEST_HORIZONS), 1, 4))
    return priors | ({TUNED: 5.0} if enough else {})


def _informed(priors: dict[Model, float], history: History) -> dict[Model, float]:
    """Every member gets what is known ahead. One that did not would water a rare event down."""
    month_days = follows_the_month(history)
    dates = month_days or history.calendar.country
    if not (dates or history.schema.known):
        return priors
    informed: dict[Model, float] = {}
    for model, prior in priors.items():
        member = model if model.abilities.covariates and not dates else Regressed(model=model, month_days=month_days)
        informed |= _also_on_logs(member, prior, history) if model == Pretrained() else {member: prior}
    return informed


def _also_on_logs(model: Model, prior: float, history: History) -> dict[Model, float]:
    both = (model, Prepared(model=model, transform="log")) if multiplicative(history) else (model,)
    return dict.fromkeys(both, prior / len(both))


def _long_lookback(history: History, horizon: int) -> int | None:
    """Ridge regression makes use of more of the past than a network can, where there is plenty."""
    lookback = default_lookback(history, horizon)
    return 512 if lookback > 200 and np.median(history.lengths) > 4000 else None
