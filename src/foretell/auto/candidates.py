"""Which models join `auto`, and with what prior weights. Only the data's shape decides."""

from __future__ import annotations

from typing import Literal, TypeAlias

from foretell.auto.counts import sparse
from foretell.auto.ensemble import Ensemble
from foretell.core.history import History
from foretell.core.model import Model
from foretell.models.ets import ETS
from foretell.models.intermittent import Intermittent
from foretell.models.linear import Linear
from foretell.models.theta import Theta

Effort: TypeAlias = Literal["fast", "balanced", "best"]


def candidates(history: History, horizon: int, effort: Effort) -> Ensemble:
    chosen: dict[Model, float] = {ETS(): 1, Theta(): 1, Linear(): 1}
    if sparse(history).mean() > 0.2:
        chosen[Intermittent()] = 2
    return Ensemble(members=tuple(chosen), weights=tuple(chosen.values()))
