"""The compiled inner loop: many optimiser steps in one call.

Batches, learning rates and seeds come from the host as arrays, and the number of steps is an argument, so one program
serves every schedule, budget and amount of data.
"""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float, Int, UInt32

from foretell.core.arrays import Floats, Ints, padded
from foretell.core.task import Device
from foretell.nn.compiler import find_device, run
from foretell.nn.noise import Noise
from foretell.nn.training import Optimizer
from foretell.nn.weights import Net

METRICS = ("loss", "mse", "mae")
CALL_SECONDS = 0.25  # a compiled call cannot be interrupted, so Ctrl-C waits about this long
CALL_EXAMPLES = 32_768


class Examples(eqx.Module):
    """Training data that stays on the device. A batch is gathered from it inside the loop."""

    @abstractmethod
    def loss(self, network: Any, index: Int[Array, " batch"], noise: Noise | None) -> Float[Array, "batch 3"]:
        """Each example's METRICS. The first is minimised. There is no noise in validation."""


@final
@dataclass(frozen=True)
class Rule:
    """An optimiser without its learning rate. Adam and RMSprop have Keras's constants."""

    optimizer: Optimizer = "adam"
    weight_decay: float = 0.0
    clip: float | None = None

    def __call__(self) -> Any:
        import optax  # only to compile: a program from the cache does without it

        scalings = {"adam": optax.scale_by_adam, "adamw": optax.scale_by_adam, "rmsprop": optax.scale_by_rms}
        scaling = scalings[self.optimizer](eps=1e-7) if self.optimizer in scalings else optax.identity()

        # All gradients go through as one vector, since compiling takes about as long for each array as for the next.
        def update(gradient: Any, state: Any, network: Any) -> tuple[Any, Any]:
            flat, restore = ravel_pytree(gradient)
            if self.clip:
                flat *= self.clip / jnp.maximum(jnp.sqrt((flat * flat).sum()), self.clip)
            change, state = scaling.update(flat, state)
            return restore(change), state

        parts = [optax.GradientTransformation(lambda network: scaling.init(ravel_pytree(network)[0]), update)]
        return optax.chain(*parts, *[optax.add_decayed_weights(self.weight_decay)] * (self.optimizer == "adamw"))


@final
class Loop(Generic[Net]):
    """A network in training: any tree of float32 arrays. To resume a run, set `network` and `state`.

    `rule` is hashable, and makes an Optax transformation whose output, times the rate, is taken from the weights.
    """

    def __init__(self, network: Net, rule: Callable[[], Any], device: Device = "auto") -> None:
        self.network, self._rule, self._device = network, rule, device
        self.state: list[Array] = run(_start, rule, network, device=device)
        self._pace = 1  # steps a call

    def place(self, examples: Examples) -> Examples:
        """Moves examples to the device once, ahead of many calls."""
        placed: Examples = jax.device_put(examples, find_device(self._device))
        return placed

    def advance(self, examples: Examples, batches: Ints, rates: Floats, seeds: Ints) -> Floats:
        """Takes as many of the steps as fit in a moment, and returns their mean METRICS: (steps taken, 3).

        `batches` is (steps, batch size), with -1 to fill a short batch. How steps fall into calls changes no result.
        """
        room = max(CALL_EXAMPLES // batches.shape[1], 1)
        count = min(len(batches), room, self._pace)
        plan = padded(batches[:count], room, np.int32), padded(rates[:count], room, np.float32)
        began = time.perf_counter()
        weights, self.state, metrics = run(
            _steps,
            self._rule,
            self.network,
            self.state,
            examples,
            *plan,
            padded(seeds[:count], room, np.uint32),
            np.int32(count),
            device=self._device,
        )
        self.network = jax.tree.unflatten(jax.tree.structure(self.network), weights)
        done = np.asarray(metrics)[:count]
        self._pace = max(1, min(int(count * CALL_SECONDS / (time.perf_counter() - began)), 16 * self._pace))
        return done

    def score(self, examples: Examples, index: Ints, size: int = 256) -> Floats:
        """The mean METRICS of these examples, with no noise."""
        batches = padded(index, -(-len(index) // size) * size, np.int32).reshape(-1, size)
        parts = [run(_score, self.network, examples, batch, device=self._device) for batch in batches]
        return np.asarray(np.concatenate(parts)[: len(index)].mean(axis=0, dtype=float))


def _start(rule: Callable[[], Any], network: Any) -> list[Array]:
    return jax.tree.leaves(rule().init(network))


def _score(network: Any, examples: Examples, index: Array) -> Array:
    return examples.loss(network, index, None)


def _steps(
    rule: Callable[[], Any],
    network: Any,
    state: list[Array],
    examples: Examples,
    batches: Int[Array, "room batch"],
    rates: Float[Array, " room"],
    seeds: UInt32[Array, " room"],
    count: Int[Array, ""],
) -> tuple[list[Array], list[Array], Array]:
    """Its results are plain lists, which lets `run` find the program again without tracing it."""
    optimizer = rule()
    resumed = jax.tree.unflatten(jax.tree.structure(jax.eval_shape(optimizer.init, network)), state)

    def objective(network: Any, index: Array, seed: Array) -> tuple[Array, Array]:
        real = index >= 0
        each = examples.loss(network, jnp.where(real, index, index[0]), Noise(seed))
        metrics = (each * real[:, None]).sum(0) / real.sum()
        return metrics[0], metrics

    def step(at: Array, carry: tuple[Any, Any, Array]) -> tuple[Any, Any, Array]:
        network, state, log = carry
        gradient, metrics = jax.grad(objective, has_aux=True)(network, batches[at], seeds[at])
        change, state = optimizer.update(gradient, state, network)
        network = jax.tree.map(lambda weight, delta: weight - rates[at] * delta, network, change)
        return network, state, log.at[at].set(metrics)

    network, resumed, log = jax.lax.fori_loop(0, count, step, (network, resumed, jnp.zeros((len(rates), len(METRICS)))))
    return jax.tree.leaves(network), jax.tree.leaves(resumed), log
