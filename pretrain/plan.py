"""What a training run is to do."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Floats


@final
@dataclass(frozen=True, kw_only=True)
class Plan:
    seed: int = 0
    rounds: int
    series: int  # fresh examples a round
    passes: int  # over each round's examples; more save the time to make them, and teach less
    batch_size: int
    learning_rate: float = 3e-3
    width: int
    blocks: int
    decoder_width: int
    decoder_blocks: int


@final
class Layer(NamedTuple):
    inputs: int
    outputs: int
    gain: float = 1.0  # how large its first outputs are


def residual_blocks(stack: str, count: int, width: int, expansion: int = 1) -> dict[str, Layer]:
    """Each starts small, so that a deep stack starts near the identity."""
    layers = {}
    for block in range(count):
        layers[f"{stack}.{block}.inner"] = Layer(width, expansion * width)
        layers[f"{stack}.{block}.outer"] = Layer(expansion * width, width, 0.3)
    return layers


def decoder_layers(plan: Plan, details: int, outputs: int) -> dict[str, Layer]:
    """Those around the decoder's blocks. The outputs start near zero, where a forecast is the mean of its parts."""
    return {
        "details": Layer(details, plan.decoder_width),
        "gain": Layer(plan.width, plan.decoder_width, 0.2),
        "offset": Layer(plan.width, plan.decoder_width, 0.5),
        "output": Layer(plan.decoder_width, outputs, 0.05),
    }


def random_weights(layers: dict[str, Layer], seed: int) -> dict[str, Floats]:
    rng = np.random.default_rng(seed)
    weights = {}
    for name, layer in layers.items():
        size = layer.gain / layer.inputs**0.5
        weights[f"{name}.weight"] = rng.normal(0, size, (layer.inputs, layer.outputs)).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(layer.outputs, np.float32)
    return weights
