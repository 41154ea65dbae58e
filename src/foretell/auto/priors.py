"""The weights that `auto`'s members start from. Held-out errors are few and move them little, so these matter."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Literal, TypeAlias

from foretell.core.history import History
from foretell.models.pretrained.blend import typical_folding

Shape: TypeAlias = Literal["short steps", "days and weeks", "other"]

PRETRAINED_FORMS = ("pretrained", "fine-tuned")

# Percentages, from `python -m benchmarks.accuracy.priors` on the validation windows of 63 tasks and sets, but for three
# things. No member has under 1, so that held-out errors can still raise it. The untuned network has a quarter or more
# of what the two forms have, since a real run tunes twice and the script once. And at steps of a day or more, where one
# task had known columns and gave trees 2, they have 5.
PRIORS: dict[Shape, dict[str, float]] = {
    "short steps": {
        "fine-tuned": 36,
        "pretrained": 12,
        "trees": 27,
        "residual-mlp": 23,
        "intermittent": 1,
        "linear": 1,
        "theta": 1,
        "naive": 1,
    },
    "days and weeks": {
        "fine-tuned": 70,
        "pretrained": 24,
        "trees": 5,
        "residual-mlp": 3,
        "intermittent": 1,
        "linear": 1,
        "ets": 1,
        "theta": 1,
        "naive": 1,
    },
    "other": {
        "fine-tuned": 43,
        "pretrained": 34,
        "trees": 5,
        "residual-mlp": 12,
        "intermittent": 5,
        "linear": 2,
        "ets": 2,
        "theta": 1,
        "naive": 1,
    },
}


def shape_of(history: History) -> Shape:
    """By which pretrained network forecasts the typical series: the long one, both, or the short one."""
    folding = typical_folding(history)
    if folding is None:
        return "other"
    return "days and weeks" if folding.slow else "short steps"


def among(table: Mapping[str, float], members: Collection[str]) -> dict[str, float]:
    """The weights of these members. Where only one form of the pretrained network joins, it has those of both."""
    weights = {name: table.get(name, 0.0) for name in members}
    forms = weights.keys() & PRETRAINED_FORMS
    if len(forms) == 1:
        weights[forms.pop()] = sum(table.get(name, 0.0) for name in PRETRAINED_FORMS)
    return weights
