"""A backtest's models in order, and whether one's lead over another could be chance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, final

import numpy as np

from foretell.core.arrays import ratio
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.verdict import LEAST_GAIN, ScaledErrors
from foretell.predict.prediction import Point

# In standard errors: a two-sided test at 5%, since either model might have come first.
_SURE = 2.0


@final
@dataclass(frozen=True)
class Lead:
    kind: Literal["clear", "unsure", "none"]
    gain: float  # the share by which the error that they are ranked by is lower


@final
@dataclass(frozen=True, eq=False)
class Ranking:
    backtest: Backtest
    point: Point
    score: str  # what they are ranked by
    errors: Mapping[str, float]  # of the models and the baselines, the lowest first

    @staticmethod
    def of(backtest: Backtest, point: Point = "median") -> Ranking:
        """Models that tie stay in the order in which they were given."""
        score = ranking_score(backtest)
        errors = {model: float(backtest.scores(model, "all", point, ())[score][0]) for model in backtest.predictions}
        return Ranking(backtest, point, score, dict(sorted(errors.items(), key=lambda item: item[1])))

    @property
    def models(self) -> list[str]:
        """The user's own, the winner first."""
        return [model for model in self.errors if model in self.backtest.models]

    def rank(self, model: str) -> int:
        """From 1. Models that tie share a rank."""
        return 1 + sum(error < self.errors[model] for error in self.errors.values())

    def lead(self, model: str, rival: str) -> Lead:
        """It is clear only if it holds without wild values and odd series, and is more than their shared luck."""
        own = self.errors[model]
        theirs = self.errors[rival]
        gain = float(1 - ratio(own, theirs, np.inf if own else 1.0))
        if gain < LEAST_GAIN:
            return Lead("none", gain)
        errors = ScaledErrors.of(self.backtest, (model, rival), self.point)
        is_clear = errors.gain(model, rival) >= LEAST_GAIN and errors.leads(model, rival, _SURE)
        return Lead("clear" if is_clear else "unsure", gain)


def ranking_score(backtest: Backtest) -> str:
    """MASE, or MAE where no series has a scale for that."""
    has_actuals = ~np.isnan(backtest.split.actual).all(axis=1)
    return "mase" if (backtest.scale > 0)[has_actuals].any() else "mae"
