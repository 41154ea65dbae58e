"""The default model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

from foretell.auto.candidates import Effort, candidates
from foretell.auto.ensemble import restore_ensemble
from foretell.core.arrays import even_indices
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.task import Task

MOST_SERIES = 20_000  # to learn from; the members would sample more than this anyway


@final
@dataclass(frozen=True, kw_only=True)
class Auto(Model):
    """An ensemble of the models that suit the data's shape, weighed on held-out errors. The default."""

    effort: Effort = "balanced"

    @property
    def abilities(self) -> Abilities:
        return Abilities(covariates=True, chooses=True, counts=True)

    @property
    def held_out_views(self) -> int:
        return 128 if self.effort == "best" else super().held_out_views  # Chronos-2 is slow to ask

    def fit(self, history: History, task: Task) -> Fitted:
        sample = history.take(even_indices(len(history), MOST_SERIES))
        return candidates(sample, task.horizon, self.effort).fit(sample, task)

    def restore(self, state: State) -> Fitted:
        return restore_ensemble(state)
