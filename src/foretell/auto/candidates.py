"""Which models join `auto`, and with what prior weights. Only the data's shape decides.

Networks are imported where they are chosen, since JAX takes longer to load than the rest takes to run.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

from foretell.auto.ensemble import Ensemble
from foretell.auto.priors import PRIORS, among, shape_of
from foretell.auto.traits import deterministic, has_other_cycle, multiplicative
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.zeros import sparse
from foretell.models.local.ets import ETS
from foretell.models.local.intermittent import Intermittent
from foretell.models.local.naive import Naive
from foretell.models.local.theta import Theta
from foretell.models.pretrained import Pretrained
from foretell.models.tabular.linear import Linear
from foretell.models.tabular.trees.model import Trees
from foretell.models.windows.training import SHORT_SEASON
from foretell.models.wrappers.prepared import Prepared
from foretell.nn.training import Training

Effort: TypeAlias = Literal["fast", "balanced", "best"]

# Members that the table of priors lacks, in times the prior weights of the others together.
DYNAMIC_SHARE = 1.0  # for each of two; where they join, a test has shown that no straight-line rule will do
OWN_COLUMNS_SHARE = 0.25  # for each that reads past and static columns, which a test has shown to tell something
UNUSED = 1e-2  # the weight of `intermittent` on series that are seldom zero

# On less data, a network learns little that the pretrained one does not know.
FEWEST_VALUES = 2000
FEWEST_HORIZONS = 100
FEWEST_WITH_COVARIATES = 200
# The least from which a ridge regression has windows to learn from, in seasons, horizons and values.
LINEAR_SEASONS = 5
LINEAR_HORIZONS = 8
LINEAR_VALUES = 40
CALENDAR_VALUES = 1000  # from which it can afford inputs for the calendar
MANY_SERIES = 5000  # from which forecasting takes most of the time, and two like members are one too many
MOST_FOR_ETS = 5_000_000  # values times the season; past this it is the slowest member, and adds little
# Where the long pretrained network forecasts, one trained here added nothing on the validation windows, and was the
# slowest member, but for the 414 series of M4 hourly.
FEWEST_SERIES_AT_SHORT_STEPS = 100
SOME_SPARSE = 0.05  # of the series, from which those get members of their own


def candidates(history: History, horizon: int, effort: Effort) -> Ensemble:
    """The slowest come first, so that the cores finish together."""
    members = members_for(history, horizon, effort)
    weights = among(PRIORS[shape_of(history)], members)
    total = sum(weights.values())
    if _has_own_columns(history):
        for name in weights.keys() & {"linear", "residual-mlp"}:
            weights[name] += OWN_COLUMNS_SHARE * total
    priors = {model: weight / len(members[name]) for name, weight in weights.items() for model in members[name]}
    if effort != "fast" and deterministic(history):
        from foretell.models.neural.dynamics import DYNAMICS, FAST_DYNAMICS

        priors = dict.fromkeys((DYNAMICS, FAST_DYNAMICS), DYNAMIC_SHARE * total) | priors
    usual = [UNUSED if isinstance(model, Intermittent) else prior for model, prior in priors.items()]
    return Ensemble(members=tuple(priors), weights=tuple(usual), sparse_weights=tuple(priors.values()))


def members_for(history: History, horizon: int, effort: Effort) -> dict[str, tuple[Model, ...]]:
    """Those that have enough data to learn from, each in one form or more, which share its weight."""
    values = int(history.lengths.sum()) * history.width
    season = history.season
    members = {} if effort == "fast" else _trained(history, horizon, values, effort)
    if "fine-tuned" not in members or len(history) * history.width <= MANY_SERIES:
        members["pretrained"] = (Pretrained(),)
    if _has_own_columns(history) or _is_for_linear(history, horizon, values):
        members["linear"] = _linear_forms(history, values)
    if shape_of(history) != "short steps" and values * max(season, SHORT_SEASON) <= MOST_FOR_ETS:
        members["ets"] = (ETS(),)
    if sparse(history).mean() > SOME_SPARSE:
        members["intermittent"] = (Intermittent(),)
    return members | {"theta": (Theta(),), "naive": (Naive(),)}


def has_trees(history: History, effort: Effort) -> bool:
    """Whether trees join if there are known columns, to find what the regression left. Without any they add nothing."""
    return effort != "fast" and int(history.lengths.sum()) * history.width >= FEWEST_VALUES


def _is_for_linear(history: History, horizon: int, values: int) -> bool:
    """At short steps it takes a fifth of the time, and adds only a cycle that is not the calendar's."""
    if values < max(LINEAR_SEASONS * history.season, LINEAR_HORIZONS * horizon, LINEAR_VALUES):
        return False
    return shape_of(history) != "short steps" or has_other_cycle(history)


def _linear_forms(history: History, values: int) -> tuple[Model, ...]:
    if shape_of(history) == "short steps":
        return (Linear(),)
    linear = Linear(calendar=history.calendar.dated and values > CALENDAR_VALUES)
    return (linear, Prepared(model=linear, transform="log")) if multiplicative(history) else (linear,)


def _trained(history: History, horizon: int, values: int, effort: Effort) -> dict[str, tuple[Model, ...]]:
    members: dict[str, tuple[Model, ...]] = {}
    if history.schema.known and has_trees(history, effort):
        members["trees"] = (Trees(),)
    enough = values >= max(FEWEST_VALUES, FEWEST_HORIZONS * horizon)
    shape = shape_of(history)
    many = len(history) * history.width >= FEWEST_SERIES_AT_SHORT_STEPS
    outdone = shape == "days and weeks" or (shape == "short steps" and not many)
    # Only a network trained here finds what past and static columns do, beyond a straight line.
    if (enough and not outdone) or (_has_own_columns(history) and values >= FEWEST_WITH_COVARIATES):
        from foretell.models.neural.residual_mlp import ResidualMLP

        members["residual-mlp"] = (ResidualMLP(networks=3 if effort == "best" else 1),)
    if enough:
        members["fine-tuned"] = (Pretrained(training=Training()),)
    return members


def _has_own_columns(history: History) -> bool:
    """Columns that the regression before the ensemble cannot use."""
    return bool(history.schema.past or history.schema.static)
