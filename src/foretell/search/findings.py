"""What a search found, as plain data."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias, final, get_args

if TYPE_CHECKING:
    from foretell.core.model import Model

# From the most promising to the least.
Status: TypeAlias = Literal["finished", "out of time", "stopped early", "failed"]


@final
@dataclass(frozen=True)
class Score:
    """Of one training, on the validation part."""

    error: float = math.nan  # what trials are ranked by
    mae: float = math.nan
    failure: str = ""


@final
@dataclass(frozen=True)
class Trial:
    number: int  # from 1
    model: Model
    status: Status
    early: Score | None = None  # after a first look, if it had one
    full: Score | None = None

    @property
    def score(self) -> Score:
        """The latest that it has."""
        return self.full or self.early or Score()

    @property
    def order(self) -> tuple[int, float, int]:
        """A key that puts the best first."""
        error = self.score.error
        return get_args(Status).index(self.status), math.inf if math.isnan(error) else error, self.number


@final
@dataclass(frozen=True, kw_only=True)
class Search:
    space: str  # as a spec
    score: str  # the name of the trials' error
    validation_size: int  # steps
    trials: tuple[Trial, ...]  # the best first
    resumed: int  # trainings whose scores an interrupted run had left
    ending: Literal["trials", "space", "time"]  # what ran out
