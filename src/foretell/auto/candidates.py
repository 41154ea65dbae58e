"""Which models join `auto`, and with what prior weights. Only the data's shape decides.

Networks are imported where they are chosen, since JAX takes longer to load than the rest takes to run.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from foretell.auto.ensemble import Ensemble
from foretell.auto.traits import deterministic, multiplicative
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.zeros import sparse
from foretell.models.local.ets import ETS
from foretell.models.local.intermittent import Intermittent
from foretell.models.local.naive import Naive
from foretell.models.local.theta import Theta
from foretell.models.pretrained import Pretrained
from foretell.models.pretrained.blend import leading_folding
from foretell.models.pretrained.chronos import Chronos2
from foretell.models.tabular.linear import Linear
from foretell.models.tabular.trees.model import Trees
from foretell.models.windows.training import LONG_SEASON, LONGEST_DEFAULT_LOOKBACK, SHORT_SEASON, default_lookback
from foretell.models.wrappers.prepared import Prepared
from foretell.nn.training import Training

Effort: TypeAlias = Literal["fast", "balanced", "best"]

# Relative prior weights, set on the validation parts of the benchmark sets.
PRETRAINED = 4.5
FINE_TUNED = 5.0
DYNAMIC = 4.0
MOST_FOR_NETWORK = 4.0  # it starts at 1, and grows with the root of the data
THETA = 1.2
THETA_IN_LONG_SEASON = 0.3  # smoothing is fitted to one-step errors, which say little about a long season
ETS_TO_THETA = 0.7
LINEAR = 0.7
LINEAR_WITH_COVARIATES = 2.0
NAIVE = 0.1
TREES_SHARE = 0.7  # of the pretrained members together; 0.4 to 1 did best on the leaderboards' validation windows
CHRONOS_SHARE = 0.4  # of the others together; this one is a guess
SPARSE_SHARE = 0.4  # the same, for each of the two that suit sparse series, on those series
UNUSED = 1e-4

# On less data, a network learns little that the pretrained one does not know.
FEWEST_VALUES = 2000
FEWEST_HORIZONS = 100
FEWEST_WITH_COVARIATES = 200
# The least from which a ridge regression has windows to learn from, in seasons, horizons and values.
LINEAR_SEASONS = 5
LINEAR_HORIZONS = 8
LINEAR_VALUES = 40
CALENDAR_VALUES = 1000  # from which it can afford inputs for the calendar
LONG_SERIES = 4000  # steps, from which it can afford the longest window
MANY_SERIES = 5000  # from which forecasting takes most of the time, and two like members are one too many
MOST_FOR_ETS = 5_000_000  # values times the season; past this it is the slowest member, and adds little
# At short steps, a network trained here added nothing to the pretrained one on the leaderboards' validation windows
# of up to 30 series, and was the slowest member. It did add on the 414 of M4 hourly.
FEWEST_SERIES_AT_SHORT_STEPS = 100
SOME_SPARSE = 0.05  # of the series, from which those get members of their own
TUNED = Pretrained(training=Training())


def candidates(history: History, horizon: int, effort: Effort) -> Ensemble:
    """The slowest come first, so that the cores finish together."""
    values = int(history.lengths.sum()) * history.width
    priors = {} if effort == "fast" else _trained(history, horizon, values, effort)
    priors |= _instant(history, horizon, values)
    if TUNED in priors and len(history) * history.width > MANY_SERIES:
        priors[TUNED] += priors.pop(Pretrained())
    if history.schema.known and has_trees(history, effort):
        pretrained = sum(prior for model, prior in priors.items() if isinstance(model, Pretrained))
        priors = {Trees(): TREES_SHARE * pretrained} | priors
    total = sum(priors.values())
    if effort == "best":
        priors = {Chronos2(): CHRONOS_SHARE * total} | priors
    for_sparse = dict(priors)
    if sparse(history).mean() > SOME_SPARSE:
        for model in (Intermittent(), Pretrained()):
            priors.setdefault(model, UNUSED)
            for_sparse[model] = max(for_sparse.get(model, 0), SPARSE_SHARE * total)
    return Ensemble(members=tuple(priors), weights=tuple(priors.values()), sparse_weights=tuple(for_sparse.values()))


def has_trees(history: History, effort: Effort) -> bool:
    """Whether trees join if there are known columns, to find what the regression left. Without any they add nothing."""
    return effort != "fast" and _short_steps(history) and int(history.lengths.sum()) * history.width >= FEWEST_VALUES


def _instant(history: History, horizon: int, values: int) -> dict[Model, float]:
    season = history.season
    smoothing = THETA if season <= SHORT_SEASON else THETA_IN_LONG_SEASON
    priors: dict[Model, float] = {Pretrained(): PRETRAINED, Theta(): smoothing, Naive(): NAIVE}
    if values * max(season, SHORT_SEASON) <= MOST_FOR_ETS:
        priors[ETS()] = ETS_TO_THETA * smoothing
    if _has_own_columns(history) or values >= max(LINEAR_SEASONS * season, LINEAR_HORIZONS * horizon, LINEAR_VALUES):
        calendar = history.calendar.dated and values > CALENDAR_VALUES
        linear = Linear(lookback=_long_lookback(history, horizon), calendar=calendar)
        forms = (linear, Prepared(model=linear, transform="log")) if multiplicative(history) else (linear,)
        prior = LINEAR_WITH_COVARIATES if _has_own_columns(history) else LINEAR
        priors |= dict.fromkeys(forms, prior / len(forms))
    return priors


def _trained(history: History, horizon: int, values: int, effort: Effort) -> dict[Model, float]:
    if deterministic(history):
        from foretell.models.neural.dynamics import DYNAMICS

        return {DYNAMICS: DYNAMIC}
    priors: dict[Model, float] = {}
    enough = values >= max(FEWEST_VALUES, FEWEST_HORIZONS * horizon)
    outdone = effort != "best" and _short_steps(history) and len(history) * history.width < FEWEST_SERIES_AT_SHORT_STEPS
    # Only a network trained here finds what past and static columns do, beyond a straight line.
    if (enough and not outdone) or (_has_own_columns(history) and values >= FEWEST_WITH_COVARIATES):
        from foretell.models.neural.residual_mlp import ResidualMLP

        network = ResidualMLP(networks=3 if effort == "best" else 1)
        priors[network] = float(np.clip(np.sqrt(values / horizon / FEWEST_HORIZONS), 1, MOST_FOR_NETWORK))
    if enough:
        priors[TUNED] = FINE_TUNED
    return priors


def _short_steps(history: History) -> bool:
    """Whether these are series that the long pretrained network forecasts by itself, such as weeks of hours."""
    return leading_folding(history) is not None


def _has_own_columns(history: History) -> bool:
    """Columns that the regression before the ensemble cannot use."""
    return bool(history.schema.past or history.schema.static)


def _long_lookback(history: History, horizon: int) -> int | None:
    """Ridge regression makes use of more of the past than a network can, where there is plenty."""
    if default_lookback(history, horizon) > LONG_SEASON and np.median(history.lengths) > LONG_SERIES:
        return LONGEST_DEFAULT_LOOKBACK
    return None
