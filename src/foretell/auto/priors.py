"""The weights that `auto`'s members start from. Held-out errors are few and move them little, so these matter."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Literal, TypeAlias

import numpy as np

from foretell.core.history import History
from foretell.models.pretrained.long.folding import FEWEST_CYCLES, foldings

Shape: TypeAlias = Literal["short steps", "days and weeks", "other"]

PRETRAINED_FORMS = ("pretrained", "fine-tuned")

# Relative weights, as `python -m benchmarks.accuracy.priors` prints them from validation windows.
PRIORS: dict[Shape, dict[str, float]] = {
    "short steps": {
        "fine-tuned": 1.6,
        "pretrained": 1,
        "trees": 2.0,
        "residual-mlp": 0.3,
        "linear": 0.05,
        "theta": 0.02,
        "naive": 0.01,
        "intermittent": 0.03,
    },
    "days and weeks": {
        "fine-tuned": 1.6,
        "pretrained": 1,
        "trees": 0.5,
        "residual-mlp": 0.15,
        "linear": 0.05,
        "theta": 0.04,
        "ets": 0.04,
        "naive": 0.01,
        "intermittent": 0.05,
    },
    "other": {
        "fine-tuned": 1.2,
        "pretrained": 1,
        "trees": 0.3,
        "residual-mlp": 0.6,
        "linear": 0.08,
        "theta": 0.1,
        "ets": 0.15,
        "naive": 0.01,
        "intermittent": 0.4,
    },
}


def shape_of(history: History) -> Shape:
    """By which pretrained network forecasts the typical series: the long one, both, or the short one."""
    length = np.median(history.lengths)
    usable = [each for each in foldings(history.seasons, history.calendar) if length >= FEWEST_CYCLES * each.period]
    if not usable:
        return "other"
    return "days and weeks" if usable[0].slow else "short steps"


def among(table: Mapping[str, float], members: Collection[str]) -> dict[str, float]:
    """The weights of these members. Where only one form of the pretrained network joins, it has those of both."""
    weights = {name: table.get(name, 0.0) for name in members}
    forms = weights.keys() & PRETRAINED_FORMS
    if len(forms) == 1:
        weights[forms.pop()] = sum(table.get(name, 0.0) for name in PRETRAINED_FORMS)
    return weights
