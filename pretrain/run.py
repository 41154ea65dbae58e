"""The training run: rounds of fresh series, each round seeded by its number, so that a run resumes exactly."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import final

import jax
import numpy as np

from foretell.core.arrays import Floats
from foretell.models.pretrained.model import LONG_WEIGHTS, SHORT_WEIGHTS
from foretell.nn.loop import LOSS, Examples, Loop
from pretrain import long, short
from pretrain.optimizer import Soap
from pretrain.plan import Plan

WARM_UP_STEPS = 60  # while the optimiser has few gradients to go by
DECAY_SHARE = 0.7  # of the steps, at the end, over which the rate falls in a straight line to zero


@final
@dataclass(frozen=True)
class Recipe:
    """All that differs between the networks."""

    plan: Plan  # the default
    initial: Callable[[Plan], dict[str, Floats]]
    group: Callable[[np.random.Generator], Examples]
    group_size: int
    optimizer: Soap
    shipped: Path

    def examples(self, rng: np.random.Generator, count: int) -> Examples:
        groups = [self.group(rng) for _ in range(count // self.group_size)]
        joined: Examples = jax.tree.map(lambda *parts: np.concatenate(parts), *groups)
        return joined


RECIPES = {
    "short": Recipe(short.PLAN, short.initial, short.group, short.GROUP, Soap(), SHORT_WEIGHTS),
    # Its batches are smaller, so the optimiser's own work is done less often.
    "long": Recipe(
        long.PLAN, long.initial, long.group, long.GROUP, Soap(observe_every=5, rotate_every=120), LONG_WEIGHTS
    ),
}


def advance(loop: Loop[dict[str, Floats]], recipe: Recipe, plan: Plan, number: int) -> float:
    """Trains for one round, and returns the mean loss on its series when they were new."""
    rng = np.random.default_rng([plan.seed, number])
    examples = loop.place(recipe.examples(rng, plan.series))
    batches = np.concatenate([rng.permutation(plan.series) for _ in range(plan.passes)]).reshape(-1, plan.batch_size)
    steps = number * len(batches) + np.arange(len(batches))
    left = 1 - steps / (plan.rounds * len(batches))
    rates = plan.learning_rate * np.minimum((steps + 1) / WARM_UP_STEPS, np.minimum(left / DECAY_SHARE, 1))
    losses: list[float] = []
    while len(losses) < len(batches):
        rest = slice(len(losses), None)
        losses += list(loop.advance(examples, batches[rest], rates[rest], steps[rest])[:, LOSS])
    return float(np.mean(losses[: len(batches) // plan.passes]))
