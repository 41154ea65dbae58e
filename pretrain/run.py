"""The training run: rounds of fresh series, each round seeded by its number, so that a run resumes exactly."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.models.pretrained.short.network import Inputs, output_sizes
from foretell.nn.loop import LOSS, Loop
from pretrain import short
from pretrain.optimizer import Soap

WARM_UP_STEPS = 60  # while the optimiser has few gradients to go by
DECAY_SHARE = 0.7  # of the steps, at the end, over which the rate falls in a straight line to zero


@final
@dataclass(frozen=True, kw_only=True)
class Plan:
    seed: int = 0
    rounds: int = 100
    series: int = 65_536  # fresh ones a round
    passes: int = 2  # over each round's series
    batch_size: int = 1024
    learning_rate: float = 3e-3
    width: int = 256
    blocks: int = 3
    decoder_width: int = 96
    decoder_blocks: int = 1


def initial(plan: Plan, inputs: Inputs) -> dict[str, Floats]:
    rng = np.random.default_rng(plan.seed)
    trunk = plan.width
    decoder = plan.decoder_width
    layers = {  # inputs, outputs, and how large it starts
        "summary": (inputs.summary.shape[-1], trunk, 1.0),
        "details": (inputs.details.shape[-1], decoder, 1.0),
        "gain": (trunk, decoder, 0.2),
        "offset": (trunk, decoder, 0.5),
        "output": (decoder, sum(output_sizes(inputs).values()), 0.05),
    }
    for stack, width, blocks in (("trunk", trunk, plan.blocks), ("decoder", decoder, plan.decoder_blocks)):
        for block in range(blocks):
            layers |= {f"{stack}.{block}.inner": (width, width, 1.0), f"{stack}.{block}.outer": (width, width, 0.3)}
    weights = {}
    for name, (rows, columns, size) in layers.items():
        weights[f"{name}.weight"] = rng.normal(0, size / rows**0.5, (rows, columns)).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(columns, np.float32)
    return weights


def started(plan: Plan) -> Loop[dict[str, Floats]]:
    return Loop(initial(plan, short.examples(np.random.default_rng(0), short.GROUP).inputs), Soap(), "cpu")


def advance(loop: Loop[dict[str, Floats]], plan: Plan, number: int) -> float:
    """Trains for one round, and returns the mean loss on its series when they were new."""
    rng = np.random.default_rng([plan.seed, number])
    examples = loop.place(short.examples(rng, plan.series))
    batches = np.concatenate([rng.permutation(plan.series) for _ in range(plan.passes)]).reshape(-1, plan.batch_size)
    steps = number * len(batches) + np.arange(len(batches))
    left = 1 - steps / (plan.rounds * len(batches))
    rates = plan.learning_rate * np.minimum((steps + 1) / WARM_UP_STEPS, np.minimum(left / DECAY_SHARE, 1))
    losses: list[float] = []
    while len(losses) < len(batches):
        rest = slice(len(losses), None)
        losses += list(loop.advance(examples, batches[rest], rates[rest], steps[rest])[:, LOSS])
    return float(np.mean(losses[: len(batches) // plan.passes]))
