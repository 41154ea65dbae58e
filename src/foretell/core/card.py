"""A network described in plain data, for tables, diagrams and training curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import final

from foretell.core.arrays import Floats


@final
@dataclass(frozen=True, eq=False)
class LayerCard:
    name: str  # its place in the network, such as "hidden.0"; the prefix of its weights in a saved model
    kind: str  # such as "Dense (relu)"
    output: tuple[int, ...]  # without the batch axis
    weights: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.weights.values())


@final
@dataclass(frozen=True, eq=False)
class NetworkCard:
    name: str  # the model's class, such as "Recurrent"
    layers: tuple[LayerCard, ...]  # in the order they run, the input first
    # A value an epoch for "loss", "mse" and "mae" in the network's scaled units, and "val_loss" with validation.
    epochs: Mapping[str, Sequence[float]] = field(default_factory=dict)

    @property
    def parameters(self) -> int:
        return sum(layer.parameters for layer in self.layers)
